//! The `[space]` table: where every search looks.

use portent_pattern::Problem;
use portent_search::{Parameters, Range, Space};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::choice::OneOr;
use super::problem_in;

/// A table with a key for each of the four parameters, any of which may be left out.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByParameter<T> {
    /// The most symbols that the model remembers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_order: Option<T>,
    /// A forecast is positive above this probability.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<T>,
    /// The least share of the training events that a string must precede, to be a candidate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_min: Option<T>,
    /// Smoothing: the least probability of any symbol.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gamma: Option<T>,
}

impl<T> Default for ByParameter<T> {
    fn default() -> Self {
        Self {
            max_order: None,
            threshold: None,
            p_min: None,
            gamma: None,
        }
    }
}

impl<T> ByParameter<T> {
    /// Gives each parameter's entry, which `resolve` may fill in, with its default.
    pub fn resolve<D, U>(
        &mut self,
        defaults: Parameters<D>,
        resolve: impl Fn(&mut Option<T>, D) -> U,
    ) -> Parameters<U> {
        Parameters {
            max_order: resolve(&mut self.max_order, defaults.max_order),
            threshold: resolve(&mut self.threshold, defaults.threshold),
            p_min: resolve(&mut self.p_min, defaults.p_min),
            gamma: resolve(&mut self.gamma, defaults.gamma),
        }
    }
}

pub type SpaceTable = ByParameter<OneOr<f64, RangeTable>>;

/// Both ends are included. One that is left out keeps its default.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RangeTable {
    low: Option<f64>,
    high: Option<f64>,
    /// Search on a logarithmic scale.
    #[serde(default)]
    log: bool,
}

impl SpaceTable {
    /// Checks the table, and writes its defaults out.
    pub fn checked(&mut self) -> Result<Space, Problem> {
        let ranges = self.resolve(*Space::default().ranges(), |entry, default| {
            match entry.get_or_insert(OneOr::Many(RangeTable::default())) {
                OneOr::One(value) => Range::fixed(*value),
                OneOr::Many(range) => Range {
                    low: *range.low.get_or_insert(default.low),
                    high: *range.high.get_or_insert(default.high),
                    log: range.log,
                },
            }
        });
        Space::new(ranges).map_err(|invalid| problem_in(&["space"], invalid))
    }
}
