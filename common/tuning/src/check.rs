//! Looks at the data without a trial: its matches, how conditions and features behave, and what
//! about that looks like a slip.

use std::collections::HashSet;

use portent_events::internal::ReadOptions;
use portent_events::{Dataset, Recogniser, Value};
use portent_failure::Failure;
use portent_model::Assumptions;
use portent_pattern::Problem;

use crate::{Experiment, Observer, Prepared};

/// Reads the data for its matches, keeping the values of `columns` at each.
pub fn detect(
    experiment: &Experiment,
    columns: &[String],
    observer: &dyn Observer,
) -> Result<Dataset, Failure> {
    experiment.warn(observer);
    let options = ReadOptions {
        shown: columns,
        ..ReadOptions::default()
    };
    let dataset = experiment.read(options, observer)?;
    warn(observer, &dataset.reading.notes);
    if let skipped @ 1.. = dataset.reading.skipped_rows {
        let warning = format!("bad rows skipped: {skipped}. `coordinator check` lists the first");
        warn(observer, &[warning]);
    }
    Ok(dataset)
}

/// Does all that a run does before its first trial. `show` gets the data even if it then proves
/// unfit for a run, since it tells why a pattern has no matches.
pub fn check(
    experiment: &Experiment,
    observer: &dyn Observer,
    show: impl FnOnce(&Dataset, &Tally) -> Result<(), Failure>,
) -> Result<Prepared, Failure> {
    experiment.warn(observer);
    let dataset = experiment.dataset(observer)?;
    let tally = Tally::of(&dataset, &experiment.recogniser);
    show(&dataset, &tally)?;
    warn(observer, &dataset.reading.notes);
    for problem in tally.warnings(&experiment.recogniser) {
        observer.warning(experiment.blame(&problem));
    }
    // A pattern that only a violation could complete has no matches, and so no folds to ask.
    if dataset.summary().matches == 0 {
        doubt(
            experiment,
            &Assumptions::names(&dataset, |_| true),
            observer,
        );
    }
    let prepared = Prepared::from_dataset(experiment, dataset)?;
    doubt(experiment, &prepared.assumed(), observer);
    warn(observer, &prepared.warnings(experiment));
    for (input, auc) in prepared
        .task(experiment)
        .iter()
        .flat_map(|(trainer, task)| trainer.giveaways(task))
    {
        let message = format!("`{input}` alone predicts the truth almost perfectly (AUC {auc:.3})");
        let help = "if it is filled in later, or describes the whole case, a live stream will not \
                    have it: remove it, or name it in `late`";
        observer.warning(experiment.blame(&Problem::new(&["model", "inputs"], message).help(help)));
    }
    Ok(prepared)
}

/// Warns of the parts of the pattern that the assumptions make pointless.
fn doubt(experiment: &Experiment, assumed: &[String], observer: &dyn Observer) {
    let recogniser = &experiment.recogniser;
    for problem in Assumptions::new(recogniser, assumed).warnings(recogniser) {
        observer.warning(experiment.blame(&problem));
    }
}

pub(crate) fn warn(observer: &dyn Observer, warnings: &[String]) {
    for warning in warnings {
        observer.warning(Failure::input(warning));
    }
}

pub struct Tally {
    events: u64,
    sequences: u64,
    matches: u64,
    /// The matches whose sequence's previous event is a match too.
    repeated_matches: u64,
    /// For each condition, the events at which it holds.
    pub conditions: Vec<u64>,
    /// The conditions that never hold, for a reason that no other warning gives.
    unexplained: Vec<usize>,
    pub features: Vec<Feature>,
}

pub struct Feature {
    /// How many values it takes, not counting missing.
    pub values: u64,
    /// At how many events it is missing.
    pub missing: u64,
}

impl Tally {
    fn of(dataset: &Dataset, recogniser: &Recogniser) -> Self {
        let program = recogniser.compiled();
        let mut uses = vec![0; dataset.symbols.len()];
        let mut just_matched = vec![false; dataset.key_of_sequence.len()];
        let mut repeated_matches = 0;
        for event in &dataset.events {
            uses[usize::from(event.symbol)] += 1;
            let just_matched = &mut just_matched[event.sequence as usize];
            repeated_matches += u64::from(event.is_match && *just_matched);
            *just_matched = event.is_match;
        }

        let symbols = || dataset.symbols.iter().zip(&uses);
        let feature = |place: usize| {
            let (mut values, mut missing) = (HashSet::new(), 0);
            for (symbol, events) in symbols() {
                match &symbol.features[place] {
                    Value::Missing => missing += events,
                    value => drop(values.insert(value.to_string())),
                }
            }
            let values = values.len() as u64;
            Feature { values, missing }
        };
        let (summary, conditions) = (dataset.summary(), dataset.condition_counts());
        let is_unexplained =
            |&index: &usize| conditions[index] == 0 && dataset.why_never(index).is_none();
        Self {
            events: summary.events,
            sequences: summary.sequences,
            matches: summary.matches,
            repeated_matches,
            unexplained: (0..conditions.len()).filter(is_unexplained).collect(),
            conditions,
            features: (0..program.features.len()).map(feature).collect(),
        }
    }

    fn warnings(&self, recogniser: &Recogniser) -> Vec<Problem> {
        let program = recogniser.compiled();
        let mut warnings = Vec::new();
        let mut warn = |setting: &[&str], message: String, help: &str| {
            warnings.push(Problem::new(setting, message).help(help));
        };
        if self.events > 1 && self.sequences == self.events {
            warn(
                &["data"],
                "every sequence has just one event, so there is nothing to forecast".to_owned(),
                "`key` should name whose event a row is, not the row itself, \
                 and `max_gap` and `reset` should be longer than the time between events",
            );
        }
        for &index in &self.unexplained {
            warn(
                &["pattern", "match"],
                format!(
                    "[{}] holds at no event of this data",
                    program.conditions[index].text
                ),
                "check its units and spelling: `coordinator init` lists each column's values",
            );
        }
        for (place, feature) in self.features.iter().enumerate() {
            let fault = match (feature.values, feature.missing) {
                (0, _) => "is missing",
                (1, 0) => "has the same value",
                _ => continue,
            };
            warn(
                &["pattern", "features", &place.to_string()],
                format!("this feature {fault} at every event, so it tells the model nothing"),
                "`coordinator init` lists each column's values",
            );
        }
        if self.repeated_matches * 2 > self.matches {
            warn(
                &["pattern", "match"],
                format!(
                    "{} of the {} matches directly follow another, and forecasting those is trivial",
                    self.repeated_matches, self.matches
                ),
                "match the change and not the state, as in `[not x] ; [x]`, \
                 or keep each sequence's first match with after_match = \"stop\"",
            );
        }
        warnings
    }
}
