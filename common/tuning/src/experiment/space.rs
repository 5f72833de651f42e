//! The `[space]` table: where every search looks.

use portent_pattern::Problem;
use portent_search::{Axis, Parameters, Range, Space};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::choice::OneOr;
use super::model::Models;
use super::parameters::{PARAMETERS, Parameter, User};
use super::problem_in;

/// A table with a key for each parameter, any of which may be left out.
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
    /// The most leaves of a boosted tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leaves: Option<T>,
    /// The share of each boosted tree's step that is taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<T>,
    /// The fewest training rows in a leaf.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_per_leaf: Option<T>,
    /// The share of the inputs that a boosted tree sees.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_share: Option<T>,
}

impl<T> Default for ByParameter<T> {
    fn default() -> Self {
        Self {
            max_order: None,
            threshold: None,
            p_min: None,
            gamma: None,
            leaves: None,
            rate: None,
            rows_per_leaf: None,
            input_share: None,
        }
    }
}

impl<T> ByParameter<T> {
    /// Each parameter's entry, in the order of [`PARAMETERS`].
    pub(super) fn entries(&mut self) -> [&mut Option<T>; 8] {
        [
            &mut self.max_order,
            &mut self.threshold,
            &mut self.p_min,
            &mut self.gamma,
            &mut self.leaves,
            &mut self.rate,
            &mut self.rows_per_leaf,
            &mut self.input_share,
        ]
    }

    /// Refuses the trees' keys in an experiment without a `[model]`. `table` is this table's path.
    pub(super) fn refuse_trees(&mut self, table: &[&str]) -> Result<(), Problem> {
        let mut entries = PARAMETERS.iter().zip(self.entries());
        match entries.find(|(parameter, entry)| parameter.user == User::Trees && entry.is_some()) {
            None => Ok(()),
            Some((Parameter { name, .. }, _)) => {
                let message = format!(
                    "`{name}` is a setting of the boosted trees, and the experiment has no [model]"
                );
                Err(Problem::new(&[table, &[name]].concat(), message)
                    .help("add a [model] table; it may be empty"))
            }
        }
    }
}

pub type SpaceTable = ByParameter<OneOr<f64, RangeTable>>;

/// Both ends are included. A key that is left out keeps its default.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RangeTable {
    low: Option<f64>,
    high: Option<f64>,
    /// Search on a logarithmic scale.
    log: Option<bool>,
}

/// The most leaves that a tree can have.
const MOST_LEAVES: u32 = 256;
const MOST_ROWS_PER_LEAF: u32 = 1_000_000;

impl SpaceTable {
    /// Which parameters the file gives a range.
    pub(super) fn are_ranges(&mut self) -> [bool; 8] {
        self.entries()
            .map(|entry| matches!(entry, Some(OneOr::Many(_))))
    }

    /// Checks the table, and writes its defaults out. The settings of a model that is not trained
    /// are passed over, so that one file serves for every kind and horizon.
    pub(super) fn checked(&mut self, models: Models) -> Result<Space, Problem> {
        let mut ranges = PARAMETERS.map(|parameter| Range::fixed(parameter.range.low));
        for ((parameter, entry), range) in PARAMETERS.iter().zip(self.entries()).zip(&mut ranges) {
            if !models.use_parameter(parameter) {
                continue;
            }
            let default = parameter.range;
            *range = match entry.get_or_insert(OneOr::Many(RangeTable::default())) {
                OneOr::One(value) => Range::fixed(*value),
                OneOr::Many(written) => Range {
                    low: *written.low.get_or_insert(default.low),
                    high: *written.high.get_or_insert(default.high),
                    log: *written.log.get_or_insert(default.log),
                },
            };
        }
        let [
            max_order,
            threshold,
            p_min,
            gamma,
            leaves,
            rate,
            rows,
            share,
        ] = ranges;
        let trees = [
            Axis::whole("leaves", leaves, 2, MOST_LEAVES),
            Axis::share("rate", rate),
            Axis::whole("rows_per_leaf", rows, 1, MOST_ROWS_PER_LEAF),
            Axis::share("input_share", share),
        ];
        let mut further = trees.into_iter().filter(|_| models.trees);
        Space::new(Parameters {
            max_order,
            threshold,
            p_min,
            gamma,
        })
        .and_then(|paper| further.try_fold(paper, Space::with))
        .map_err(|invalid| problem_in(&["space"], invalid))
    }
}
