//! Carries out the policy on a timeline, and keeps each decision in a store.

use std::ops::Range;

use portent_events::internal::{Holdout, ReadOptions, Timeline};
use portent_events::{Dataset, Duration, format_time};
use portent_failure::Failure;
use portent_model::ModelFile;
use portent_read::Form;
use portent_results::adaptation::{Action, Adaptation, Decision};
use portent_results::store::Store;

use super::fit::{Fit, Search, fit};
use super::periods::Periods;
use super::policy::{Plan, Policy};
use super::review::{Estimate, Promised, Record, Review};
use super::shift::shifts;
use crate::Experiment;
use crate::experiment::AdaptTable;
use crate::experiment::parameters::configuration_of;
use crate::machine::Machine;

pub struct Adapter<'a> {
    pub experiment: &'a Experiment,
    pub table: AdaptTable,
    pub machine: &'a Machine<'a>,
    pub timeline: Timeline,
}

/// What came of a period's end.
struct Outcome {
    action: Action,
    reason: String,
    model: Option<ModelFile>,
    /// The time up to which a search had the data, and its scores.
    search: Option<(i64, Vec<Option<f64>>)>,
}

impl Outcome {
    fn keep(reason: String) -> Self {
        Self {
            action: Action::Keep,
            reason,
            model: None,
            search: None,
        }
    }
}

impl<'a> Adapter<'a> {
    /// Reads the data.
    pub fn new(experiment: &'a Experiment, machine: &'a Machine<'a>) -> Result<Self, Failure> {
        let table = experiment.adapt_table()?;
        let options = ReadOptions {
            inputs: experiment.model.is_some(),
            holdout: Holdout::After(table.start()),
            ..ReadOptions::default()
        };
        let dataset = (machine.pool).install(|| experiment.read(options, machine.observer))?;
        Ok(Self {
            experiment,
            table,
            machine,
            timeline: Timeline::new(dataset),
        })
    }

    /// Decides each period that has ended since the store's last decision.
    pub fn catch_up(&self, store: &Store) -> Result<(), Failure> {
        let mut change = store.change()?;
        let adaptation = change.index.adaptation.get_or_insert_with(|| Adaptation {
            origin: self.timeline.dataset.events[0].time,
            memory: Default::default(),
            decisions: Vec::new(),
        });
        let mut adaptation = adaptation.clone();
        change.commit()?;

        let periods = Periods::new(&self.table, adaptation.origin);
        let since = (adaptation.decisions.last()).map_or(adaptation.origin, |last| last.at);
        let ends = periods.ended(&self.timeline, since);
        let ends = ends.map_err(|problem| self.experiment.blame(&problem))?;
        for (done, &end) in (1..).zip(&ends) {
            if self.machine.observer.is_cancelled() {
                return Err(Failure::interrupted("interrupted"));
            }
            let decision = self.decide(store, &mut adaptation, end)?;
            self.machine.observer.decided(&decision, ends.len() - done);
        }
        Ok(())
    }

    fn decide(&self, store: &Store, state: &mut Adaptation, now: i64) -> Result<Decision, Failure> {
        let version = store.index()?.current();
        let running = version.map(|version| ModelFile::from_json(&store.model(version)?));
        let running = running.transpose()?;
        let mut policy = Policy {
            table: self.table,
            memory: state.memory.clone(),
        };
        let mut outcome = match &running {
            None => self.train(&mut policy, now, "the first model".to_owned())?,
            Some(running) => self.follow(&mut policy, running, now)?,
        };

        let mut change = store.change()?;
        if change.index.current() != version {
            outcome = Outcome::keep("another version was made current meanwhile".to_owned());
        }
        if let Some(mut model) = outcome.model {
            // A recording does not show how the live events are written.
            if let Some(running) = running.filter(|_| model.layout.form == Form::Parquet) {
                model.layout = running.layout;
            }
            let (action, at) = (outcome.action.name(), format_time(now));
            change.add(
                &model.to_json(),
                format!("{action} at {at}: {}", outcome.reason),
            )?;
        }
        let (searched_at, scores) = outcome.search.unzip();
        let decision = Decision {
            at: now,
            action: outcome.action,
            version: change.index.current(),
            reason: outcome.reason,
            searched_at,
            scores: scores.unwrap_or_default(),
        };
        state.memory = policy.memory;
        state.decisions.push(decision.clone());
        change.index.adaptation = Some(state.clone());
        change.commit().map(|()| decision)
    }

    /// Trains a model that has no rival.
    fn train(&self, policy: &mut Policy, now: i64, reason: String) -> Result<Outcome, Failure> {
        Ok(match self.fit(now, Search::Fresh)? {
            Err(cause) => Outcome::keep(format!("no model can be trained yet: {cause}")),
            Ok(fit) => {
                policy.memory.judged_until = Some(now);
                Outcome {
                    action: Action::Train,
                    reason,
                    search: Some((now, learn(policy, &fit))),
                    model: Some(fit.model),
                }
            }
        })
    }

    /// Judges the running model, and replaces it if the policy says so.
    fn follow(
        &self,
        policy: &mut Policy,
        running: &ModelFile,
        now: i64,
    ) -> Result<Outcome, Failure> {
        self.check_same_question(running)?;
        let trained_on = running.span.as_ref().and_then(|span| span.times());
        let judged_until = policy.memory.judged_until;
        let since = judged_until.unwrap_or(now - self.table.every.microseconds());
        let since = since.max(trained_on.as_ref().map_or(since, |times| times.end));
        if since >= now {
            let reason = "the running model was trained on these events";
            return Ok(Outcome::keep(reason.to_owned()));
        }
        let recent = self.timeline.excerpt(self.recent_times(since, now));
        let Ok(record) = self.record(running, &recent, since) else {
            let reason = "the running model has an input that the experiment lacks";
            return self.train(policy, now, reason.to_owned());
        };
        let review = self.review(running, trained_on, &record, since..now);
        let plan = policy.plan(now, &review);
        let mut outcome = Outcome::keep(plan.reason.clone());
        if plan.action == Action::Keep {
            return Ok(outcome);
        }
        match self.challenge(policy, (running, &recent), &plan, since..now, &mut outcome)? {
            Ok(model) => {
                policy.replaced(now, &plan);
                (outcome.action, outcome.model) = (plan.action, Some(model));
            }
            Err(cause) => outcome.reason += &format!("; {cause}"),
        }
        Ok(outcome)
    }

    /// Trains a challenger up to the middle of the recent times, and tests both models on the rest.
    /// If it passes, it is trained again on all. The inner error says why it does not take over.
    fn challenge(
        &self,
        policy: &mut Policy,
        (running, recent): (&ModelFile, &Dataset),
        plan: &Plan,
        times: Range<i64>,
        outcome: &mut Outcome,
    ) -> Result<Result<ModelFile, String>, Failure> {
        let same = |model: &ModelFile| configuration_of(model.settings());
        let mut opening = vec![same(running)];
        opening.extend((policy.memory.promising.iter()).filter(|&&other| other != same(running)));
        let search = match plan.action {
            Action::Retune => Search::Warm {
                opening: &opening,
                trials: self.table.trials,
                seed: times.end.unsigned_abs(),
            },
            _ => Search::None(same(running)),
        };
        let middle = self.middle(times.clone());
        let challenger = match self.fit(middle, search)? {
            Ok(challenger) => challenger,
            Err(cause) => return Ok(Err(format!("no challenger can be trained: {cause}"))),
        };
        if plan.action == Action::Retune {
            outcome.search = Some((middle, learn(policy, &challenger)));
        }
        let [old, new] = [running, &challenger.model].map(|it| self.record(it, recent, middle));
        let (old, new) = (old?, new?);
        let Some(excess) = new.excess_over(&old) else {
            return Ok(Err(
                "too few truths are known to test a challenger".to_owned()
            ));
        };
        let briers = format!("Brier {:.4} against {:.4}", new.brier(), old.brier());
        if !plan.admits(excess) {
            let verdict = if excess.mean > 0.0 {
                "worse"
            } else {
                "not clearly better"
            };
            return Ok(Err(format!("the challenger was {verdict} ({briers})")));
        }
        outcome.reason += &format!("; the challenger passed ({briers})");
        let refit = self.fit(times.end, Search::None(same(&challenger.model)))?;
        Ok(refit
            .map(|fit| fit.model)
            .map_err(|cause| format!("its refit failed: {cause}")))
    }

    fn review(
        &self,
        running: &ModelFile,
        trained_on: Option<Range<i64>>,
        record: &Record,
        times: Range<i64>,
    ) -> Review {
        let (timeline, delay) = (&self.timeline, self.delay());
        let known = timeline.ranks(times.start - delay..times.end - delay);
        let matches = timeline.dataset.events[known]
            .iter()
            .filter(|it| it.is_match);
        let trained_on = trained_on.map_or(0..0, |times| timeline.ranks(times));
        let available = timeline.ranks(self.training_times(times.end));
        let recent = timeline.ranks(times);
        let shifts = shifts(&timeline.dataset, trained_on.clone(), recent.clone());
        Review {
            events: recent.len(),
            matches: matches.count() as u64,
            mcc: record.confusion.mcc(),
            brier: Estimate::of(&record.squared_errors),
            promised: Promised::by(running),
            shift: shifts.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)),
            growth: available.len() as f64 / trained_on.len().max(1) as f64,
        }
    }

    /// The time that halves the events whose matches become known at these times.
    fn middle(&self, times: Range<i64>) -> i64 {
        let delay = self.delay();
        let ranks = self.timeline.ranks(times.start - delay..times.end - delay);
        let events = &self.timeline.dataset.events[ranks];
        (events.get(events.len() / 2)).map_or(times.start, |event| event.time + delay)
    }

    fn fit(&self, now: i64, search: Search) -> Result<Result<Fit, String>, Failure> {
        let excerpt = self.timeline.excerpt(self.training_times(now));
        fit(self.experiment, self.machine, excerpt, search)
    }

    fn record(&self, model: &ModelFile, recent: &Dataset, since: i64) -> Result<Record, Failure> {
        self.machine
            .pool
            .install(|| Record::of(model, recent, since))
    }

    /// `train_on` counts back from the latest events whose matches are known.
    fn training_times(&self, now: i64) -> Range<i64> {
        let span = (self.table.train_on).map_or(i64::MAX, Duration::microseconds);
        (now - self.delay()).saturating_sub(span)..now
    }

    /// A truth that is news at `since` may be that of a much earlier event.
    fn recent_times(&self, since: i64, now: i64) -> Range<i64> {
        self.training_times(since).start..now
    }

    /// How long after its event a match is known.
    fn delay(&self) -> i64 {
        (self.experiment.recogniser.match_delay()).map_or(0, |delay| delay.microseconds())
    }

    fn check_same_question(&self, running: &ModelFile) -> Result<(), Failure> {
        let [old, new] = [&running.tables.pattern, &self.experiment.tables.pattern];
        if (&old.r#match, old.horizon) == (&new.r#match, new.horizon) {
            return Ok(());
        }
        let (pattern, horizon) = (&old.r#match, old.horizon);
        let cause = format!("the store's model forecasts {pattern} at the horizon {horizon}");
        Err(Failure::input(format_args!(
            "{cause}, and this experiment asks something else"
        ))
        .help(
            "give another store, or bring in a run of this experiment with `coordinator promote`",
        ))
    }
}

/// Tells the policy what a search found, and returns the scores of its trials.
fn learn(policy: &mut Policy, fit: &Fit) -> Vec<Option<f64>> {
    policy.learn(fit.ranked());
    fit.trials
        .iter()
        .map(|trial| Some(trial.as_ref()?.score))
        .collect()
}
