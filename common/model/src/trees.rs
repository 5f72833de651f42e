//! The boosted trees as `model.json` holds them, with the inputs that they use.

use std::collections::BTreeSet;

use portent_boost::Forest;
use portent_events::internal;
use serde::{Deserialize, Serialize};

use crate::Eta;
use crate::derive::{Input, Source};
use crate::train::TreeSettings;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trees {
    pub settings: TreeSettings,
    /// What [`Source::Value`] refers to.
    pub values: Vec<NamedValue>,
    /// The columns of both forests.
    pub inputs: Vec<Input>,
    /// Gives the log-odds of a match within the horizon.
    pub forest: Forest,
    pub waits: Waits,
    /// Without one, sequences do not correct the trees.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction_step: Option<f32>,
}

/// One of the recogniser's inputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct NamedValue {
    pub name: String,
    /// For text, the values that training saw most often. Any other is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub categories: Option<Vec<String>>,
}

impl NamedValue {
    pub fn new(input: &internal::Input, categories: Option<Vec<String>>) -> Self {
        Self {
            name: input.name.clone(),
            categories,
        }
    }

    pub fn categories(&self) -> &[String] {
        self.categories.as_deref().unwrap_or_default()
    }
}

/// Estimates the wait of a forecast, given that it is true.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Waits {
    /// Scores a longer wait higher.
    forest: Forest,
    /// By rising score. The last takes all above.
    bands: Vec<Band>,
}

/// The waits of the forecasts whose scores lie in one range.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Band {
    pub up_to: f64,
    pub eta: Eta,
    pub mean: f64,
}

impl Waits {
    pub fn new(forest: Forest, bands: Vec<Band>) -> Self {
        Self { forest, bands }
    }

    pub fn band(&self, inputs: &[f32]) -> Band {
        let score = self.forest.predict(inputs);
        let band = self.bands.iter().find(|band| score <= band.up_to);
        band.or(self.bands.last()).copied().unwrap_or_default()
    }
}

impl Trees {
    /// The columns that either forest uses.
    fn columns(&self) -> BTreeSet<usize> {
        let forests = [&self.forest, &self.waits.forest];
        forests.into_iter().flat_map(Forest::columns).collect()
    }

    /// Drops the inputs that no tree uses, and the categories of values that no input does.
    pub fn pruned(mut self) -> Self {
        let used = Vec::from_iter(self.columns());
        for forest in [&mut self.forest, &mut self.waits.forest] {
            forest.renumber(|column| used.partition_point(|&other| other < column));
        }
        self.inputs = used.iter().map(|&at| self.inputs[at].clone()).collect();
        let used = self.used_values();
        for (index, value) in self.values.iter_mut().enumerate() {
            value.categories.take_if(|_| !used.contains(&index));
        }
        self
    }

    pub fn used_values(&self) -> BTreeSet<usize> {
        let index = |input: &Input| match input.series.source() {
            Some(Source::Value(index)) => Some(index),
            _ => None,
        };
        self.inputs.iter().filter_map(index).collect()
    }

    /// Whether every tree's inputs, and every input's value, are listed.
    pub fn are_whole(&self) -> bool {
        self.columns()
            .last()
            .is_none_or(|&last| last < self.inputs.len())
            && (self.used_values().last()).is_none_or(|&last| last < self.values.len())
    }
}
