//! What can be said against the data before any trial.

use portent_events::Dataset;
use portent_pattern::Problem;

use super::Prepared;
use crate::Experiment;

impl Prepared {
    /// Says what makes this run's figures worth less than they seem.
    pub fn warnings(&self, experiment: &Experiment) -> Vec<String> {
        let mut warnings = Vec::new();
        let summary = self.dataset.summary();
        if summary.matches == summary.events {
            warnings.push(
                "the pattern matches every event, and a match gets no forecast, \
                 so the model is of no use: tighten the pattern"
                    .into(),
            );
        }
        let folds = self.fold_matches.iter().enumerate();
        let empty: Vec<String> = folds
            .filter(|(_, n)| **n == 0)
            .map(|(f, _)| f.to_string())
            .collect();
        if !empty.is_empty() {
            let (folds, have) = if empty.len() == 1 {
                ("fold", "has")
            } else {
                ("folds", "have")
            };
            warnings.push(format!(
                "{folds} {} {have} no matches to test on: use fewer folds, another split or more data",
                empty.join(", ")
            ));
        }
        if self.holdout_matches == Some(0) {
            warnings.push(
                "the holdout has no matches, so holdout_mcc says nothing: raise `holdout`".into(),
            );
        }
        let (symbols, gamma) = (self.alphabet.len(), experiment.space.ranges().gamma.high);
        if self.markov.is_some() && gamma >= 1.0 / symbols as f64 {
            warnings.push(format!(
                "gamma reaches 1/{symbols}, one over the number of symbols, where the model is uniform \
                 and has learnt nothing: lower space.gamma, or use fewer features"
            ));
        }
        warnings
    }
}

pub(super) fn never_matches(experiment: &Experiment, dataset: &Dataset) -> Problem {
    let events = dataset.events.len();
    let message = format!(
        "the pattern never matches in the {events} events, so there is nothing to forecast"
    );
    let problem = Problem::new(&["pattern", "match"], message);
    match dataset
        .condition_counts()
        .iter()
        .position(|&count| count == 0)
    {
        Some(index) => {
            let condition = &experiment.recogniser.compiled().conditions[index];
            let cause = dataset
                .why_never(index)
                .map_or(String::new(), |cause| format!(": {cause}"));
            (problem.at(condition.span.clone()))
                .help(format!("[{}] holds for no event{cause}", condition.text))
        }
        None => problem
            .help("each condition holds somewhere, but never in this order within one sequence"),
    }
}
