//! Carries a sequence's memory over from one model to the next, which may follow other series.

use portent_boost::Forest;
use serde::{Deserialize, Serialize};

use super::{Derivation, MISSING, Series};
use crate::Memory;
use crate::corrections::Corrections;
use crate::names::Names;

/// The series that a model follows, by their names, in the order of their memories.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    numbers: Vec<String>,
    /// Each with the names of its values.
    categories: Vec<(String, Vec<String>)>,
    occurrences: Vec<String>,
    /// A hash of the trees that sequences correct, since corrections fit no others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    corrected: Option<String>,
}

/// For each series of the new model, its place in the old one's memory. A new series starts empty,
/// and so do the corrections.
#[derive(Debug)]
pub struct Adoption {
    numbers: Vec<Option<usize>>,
    /// Each with the new number of each old value.
    categories: Vec<Option<(usize, Vec<f32>)>>,
    occurrences: Vec<Option<usize>>,
}

impl Derivation {
    pub(crate) fn layout(&self, names: &Names, corrected: Option<&Forest>) -> Layout {
        let hash = |forest| {
            let bytes = postcard::to_stdvec(forest).expect("a forest is plain data");
            blake3::hash(&bytes).to_string()
        };
        let category = |&source| (names.source(source), names.categories(source).to_vec());
        let occurrence = |&event| names.series(Series::Occurrence(event));
        Layout {
            numbers: self
                .numbers
                .series
                .iter()
                .map(|&s| names.source(s))
                .collect(),
            categories: self.categories.series.iter().map(category).collect(),
            occurrences: self.occurrences.series.iter().map(occurrence).collect(),
            corrected: corrected.map(hash),
        }
    }
}

impl Adoption {
    pub(crate) fn new(old: &Layout, new: &Layout) -> Self {
        let places = |old: &[String], new: &[String]| -> Vec<Option<usize>> {
            let place = |name| old.iter().position(|other| other == name);
            new.iter().map(place).collect()
        };
        let category = |(name, values): &(String, Vec<String>)| {
            let place = old.categories.iter().position(|(other, _)| other == name)?;
            let numbers = places(values, &old.categories[place].1).into_iter();
            Some((
                place,
                numbers.map(|n| n.map_or(MISSING, |n| n as f32)).collect(),
            ))
        };
        Self {
            numbers: places(&old.numbers, &new.numbers),
            categories: new.categories.iter().map(category).collect(),
            occurrences: places(&old.occurrences, &new.occurrences),
        }
    }

    pub fn apply(&self, memory: &mut Memory) {
        fn moved<M: Clone + Default>(old: &[M], place: Option<usize>) -> M {
            place
                .and_then(|at| old.get(at))
                .cloned()
                .unwrap_or_default()
        }
        let Some(memory) = &mut memory.0 else {
            return;
        };
        let category = |from: &Option<(usize, Vec<f32>)>| {
            let mut category = moved(&memory.categories, from.as_ref().map(|from| from.0));
            // The states have no names, and keep their numbers.
            if let Some((_, numbers)) = from.as_ref().filter(|from| !from.1.is_empty()) {
                category.renumber(numbers);
            }
            category
        };
        memory.corrections = Corrections::default();
        memory.categories = self.categories.iter().map(category).collect();
        memory.numbers = (self.numbers.iter().map(|&at| moved(&memory.numbers, at))).collect();
        let occurrences = self.occurrences.iter();
        memory.occurrences = occurrences
            .map(|&at| moved(&memory.occurrences, at))
            .collect();
    }
}
