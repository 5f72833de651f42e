//! How conditions, features and matches behave in the data, and what about that looks like a slip.

use std::collections::HashSet;

use portent_events::{Dataset, Value};
use portent_pattern::{Problem, Program};

pub struct Tally {
    events: u64,
    sequences: u64,
    matches: u64,
    /// The matches whose sequence's previous event is a match too.
    repeated_matches: u64,
    /// For each condition, the events at which it holds.
    pub conditions: Vec<u64>,
    pub features: Vec<Feature>,
}

pub struct Feature {
    /// How many there are, not counting missing.
    pub values: u64,
    /// At how many events.
    pub missing: u64,
}

impl Tally {
    pub fn of(dataset: &Dataset, program: &Program) -> Self {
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
        let condition = |bit| symbols().filter(|(s, _)| s.holds(bit)).map(|s| s.1).sum();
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
        let summary = dataset.summary();
        Self {
            events: summary.events,
            sequences: summary.sequences,
            matches: summary.matches,
            repeated_matches,
            conditions: (0..program.conditions.len()).map(condition).collect(),
            features: (0..program.features.len()).map(feature).collect(),
        }
    }

    pub fn warnings(&self, program: &Program) -> Vec<Problem> {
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
        for (condition, &events) in program.conditions.iter().zip(&self.conditions) {
            if events == 0 {
                warn(
                    &["pattern", "match"],
                    format!("[{}] holds at no event of this data", condition.text),
                    "check its units and spelling: `coordinator init` lists each column's values",
                );
            }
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
