//! What to do at a period's end. It is a state machine without clocks, files or models: figures go
//! in, and a plan comes out.

use portent_events::Duration;
use portent_results::Configuration;
use portent_results::adaptation::{Action, Memory};

use super::review::{Estimate, Review};
use crate::experiment::{AdaptTable, When};

/// The errors have changed once they differ from the promised ones by so many standard errors,
const ERRORS_OF_A_CHANGE: f64 = 3.0;
/// and by this share, since cross-validation is itself a little off.
const SHARE_OF_A_CHANGE: f64 = 0.05;
/// A challenger is worse once its errors on the same events are so by this many standard errors.
const ERRORS_OF_A_LOSS: f64 = 2.0;
/// A win takes more, since a new challenger tries its luck in every period.
const ERRORS_OF_A_WIN: f64 = 3.0;
/// An input has shifted once this share of its values has moved, beyond what chance explains.
const SHIFT: f64 = 0.1;
/// So many times the events that the running model had are worth a new one.
const GROWTH: f64 = 1.2;
/// A model disappoints if its MCC is this far below the cross-validated one.
const SHORTFALL: f64 = 0.1;
/// After so many in a row, the settings are in doubt.
const DISAPPOINTMENTS: u32 = 3;
/// A retune opens with so many configurations of earlier searches.
const PROMISING: usize = 3;

pub struct Policy {
    pub table: AdaptTable,
    pub memory: Memory,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    /// Unless it is to keep the model, a challenger is trained.
    pub action: Action,
    pub reason: String,
    /// Whether newer data is known to be worth more than what the running model had.
    is_outdated: bool,
}

impl Plan {
    fn keep(reason: impl Into<String>) -> Self {
        Self {
            action: Action::Keep,
            reason: reason.into(),
            is_outdated: false,
        }
    }

    /// Whether the challenger takes over, given by how much its squared errors exceed the running
    /// model's. Against an outdated model it need only be no worse, as far as the events can tell.
    /// Any other it must beat, so that steady data keeps a steady model.
    pub fn admits(&self, excess: Estimate) -> bool {
        match self.is_outdated {
            true => excess.mean <= ERRORS_OF_A_LOSS * excess.error,
            false => excess.mean < -ERRORS_OF_A_WIN * excess.error,
        }
    }
}

impl Policy {
    /// Takes the review of the running model at the time `now`.
    pub fn plan(&mut self, now: i64, review: &Review) -> Plan {
        let (matches, least) = (review.matches, self.table.min_matches);
        if self.table.when == When::Never {
            return Plan::keep("`when` is \"never\"");
        }
        if matches < least {
            return Plan::keep(format!(
                "too few matches to judge by: {matches} of min_matches = {least}"
            ));
        }
        let Some(brier) = review.brier else {
            return Plan::keep("no forecast's truth has become known");
        };
        self.memory.judged_until = Some(now);
        let change = self.change(now, review, brier);
        let is_short = review
            .promised
            .is_some_and(|it| review.mcc < it.mcc - SHORTFALL);
        self.memory.disappointments = u32::from(is_short) * (self.memory.disappointments + 1);
        let is_outdated = change.is_some() || self.table.when != When::Needed;
        let (action, cause) = match self.table.when {
            When::AlwaysRetrain => (Action::Retrain, "it is always retrained".to_owned()),
            When::AlwaysRetune => (Action::Retune, "it is always retuned".to_owned()),
            _ if self.memory.disappointments >= DISAPPOINTMENTS => {
                self.memory.disappointments = 0;
                (
                    Action::Retune,
                    format!("it fell short {DISAPPOINTMENTS} times in a row"),
                )
            }
            _ => (
                Action::Retrain,
                change.unwrap_or("no sign of change".to_owned()),
            ),
        };
        let promised = review
            .promised
            .map(|it| format!(" (expected {:.3})", it.mcc));
        Plan {
            action,
            reason: format!(
                "MCC {:.3}{}; {cause}",
                review.mcc,
                promised.unwrap_or_default()
            ),
            is_outdated,
        }
    }

    /// The sign that the running model is outdated, if there is one.
    fn change(&mut self, now: i64, review: &Review, brier: Estimate) -> Option<String> {
        let Some(promised) = review.promised else {
            return Some("it does not say how well it should do".to_owned());
        };
        let excess = brier.mean - promised.brier;
        let chance = ERRORS_OF_A_CHANGE * brier.error;
        if excess.abs() > chance + SHARE_OF_A_CHANGE * promised.brier {
            self.memory.changed_at = Some(now);
            return Some(format!(
                "its errors {}",
                if excess > 0.0 { "grew" } else { "shrank" }
            ));
        }
        let chance = 2.0 / (review.events as f64).sqrt();
        if let Some((input, _)) = review.shift.as_ref().filter(|it| it.1 > SHIFT + chance) {
            return Some(format!("`{input}` shifted"));
        }
        if review.growth >= GROWTH {
            return Some(format!("there is {:.1} times the data", review.growth));
        }
        let reach = (self.table.train_on).map_or(self.table.start(), Duration::microseconds);
        let is_recent = self.memory.changed_at.is_some_and(|at| now - at <= reach);
        is_recent.then(|| "it was trained across a change".to_owned())
    }

    /// Hears that a challenger took over. If it had to win for that, the data has changed after all.
    pub fn replaced(&mut self, now: i64, plan: &Plan) {
        if !plan.is_outdated {
            self.memory.changed_at = Some(now);
        }
    }

    /// Takes a search's configurations, the best first.
    pub fn learn(&mut self, ranked: impl Iterator<Item = Configuration>) {
        let mut promising = Vec::new();
        for mut configuration in ranked.chain(self.memory.promising.drain(..)) {
            configuration.threshold = None;
            if promising.len() < PROMISING && !promising.contains(&configuration) {
                promising.push(configuration);
            }
        }
        self.memory.promising = promising;
    }
}

#[cfg(test)]
mod tests {
    use super::super::review::Promised;
    use super::*;

    const DAY: i64 = 86_400_000_000;

    /// What a challenger that does just as well leads to, on days with these Brier scores and MCCs.
    fn actions(settings: &str, days: &[(f64, f64)], change: impl Fn(&mut Review)) -> String {
        let table = toml::from_str(&format!("every = '1d'\ntrain_on = '2d'\n{settings}")).unwrap();
        let memory = Memory::default();
        let mut policy = Policy { table, memory };
        let act = |(day, &(brier, mcc))| {
            let mut review = Review {
                events: 10_000,
                matches: 50,
                mcc,
                brier: Some(Estimate {
                    mean: brier,
                    error: 0.01,
                }),
                promised: Some(Promised {
                    mcc: 0.7,
                    brier: 0.1,
                }),
                shift: Some(("x".to_owned(), 0.02)),
                growth: 1.0,
            };
            change(&mut review);
            let (plan, level) = (
                policy.plan(day * DAY, &review),
                Estimate {
                    mean: 0.0,
                    error: 0.01,
                },
            );
            match plan.action {
                _ if !plan.admits(level) => '.',
                Action::Retrain => 'r',
                _ => 'T',
            }
        };
        (1..).zip(days).map(act).collect()
    }

    const STEADY: (f64, f64) = (0.105, 0.68);
    const POOR: (f64, f64) = (0.2, 0.3);

    #[test]
    fn a_change_is_followed_until_training_has_passed_it() {
        let days = [STEADY, POOR, STEADY, STEADY, STEADY];
        assert_eq!(actions("", &days, |_| {}), ".rrr.");
    }

    #[test]
    fn a_steady_model_yields_only_to_a_clear_win() {
        let admits = |mean| Plan::keep("").admits(Estimate { mean, error: 0.01 });
        assert!(!admits(-0.025) && admits(-0.035));
    }

    #[test]
    fn a_model_that_keeps_falling_short_is_retuned() {
        assert_eq!(actions("", &[POOR; 7], |_| {}), "rrTrrTr");
    }

    #[test]
    fn shifted_inputs_and_more_data_each_call_for_a_new_model() {
        assert_eq!(
            actions("", &[STEADY], |it| it.shift = Some(("x".into(), 0.15))),
            "r"
        );
        assert_eq!(actions("", &[STEADY], |it| it.growth = 1.25), "r");
    }

    #[test]
    fn too_few_matches_keep_any_model() {
        assert_eq!(
            actions("when = 'always_retune'", &[POOR; 2], |it| it.matches = 4),
            ".."
        );
        assert_eq!(
            actions("when = 'always_retune'", &[STEADY], |it| it.matches = 5),
            "T"
        );
        assert_eq!(actions("when = 'never'", &[POOR], |_| {}), ".");
    }
}
