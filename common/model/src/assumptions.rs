//! What no training event breaks is assumed, and rules some matches out.

use portent_events::internal::{InputValues, Prospects};
use portent_events::{Dataset, Recogniser};
use portent_pattern::{AfterMatch, Problem};

pub struct Assumptions {
    prospects: Prospects,
    /// The input that says where a sequence stands in the workflows and constraints.
    situation: Option<usize>,
    horizon: Option<usize>,
}

impl Assumptions {
    /// The names of the constraints that none of the events for training breaks.
    pub fn names(dataset: &Dataset, is_for_training: impl Fn(usize) -> bool) -> Vec<String> {
        let counts = dataset.violation_counts(is_for_training).into_iter();
        counts.filter(|it| it.1 == 0).map(|it| it.0).collect()
    }

    pub fn new(recogniser: &Recogniser, names: &[String]) -> Self {
        let (domain, automaton) = (&recogniser.compiled().domain, recogniser.automaton());
        let situation = recogniser.inputs().iter().position(|it| it.is_situation);
        Self {
            prospects: Prospects::new(domain, automaton, continues(recogniser), names),
            situation: situation.filter(|_| !names.is_empty()),
            horizon: recogniser.tables().pattern.horizon.events(),
        }
    }

    /// Whether only a violation could bring a match within the horizon, in a sequence with none yet.
    #[inline]
    pub(crate) fn rule_out(&self, state: u32, values: &impl InputValues) -> bool {
        let rules_out =
            |input| (self.prospects).rules_out(state, values.number(input), self.horizon);
        self.situation.is_some_and(rules_out)
    }

    /// The parts of the pattern that they make pointless.
    pub fn warnings(&self, recogniser: &Recogniser) -> Vec<Problem> {
        let domain = &recogniser.compiled().domain;
        (self.prospects).warnings(domain, recogniser.automaton(), continues(recogniser))
    }

    /// The name of each that is not used, or not wholly, and why.
    pub fn unused(&self) -> &[(String, String)] {
        &self.prospects.unused
    }
}

fn continues(recogniser: &Recogniser) -> bool {
    recogniser.tables().pattern.after_match == AfterMatch::Continue
}
