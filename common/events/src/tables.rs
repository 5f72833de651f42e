//! The `[define]` and `[pattern]` tables, as the experiment file and `model.json` hold them.

use std::collections::BTreeMap;

use portent_pattern::{AfterMatch, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::read::Duration;

const LONGEST_HORIZON: usize = 1000;

/// Named expressions. They may use each other, in any order, and hide columns of the same name.
pub type DefineTable = BTreeMap<String, String>;

/// What to forecast, and what the model may see.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PatternTable {
    /// The pattern, such as "[speed > 5]{2} ; [speed < 1]".
    pub r#match: String,
    /// Forecast a match within this many events of the same sequence.
    #[schemars(range(min = 1, max = LONGEST_HORIZON))]
    pub horizon: usize,
    /// Expressions with few values, such as "bins(speed, 1, 5, 10)", which the model sees beside
    /// the pattern's conditions.
    #[serde(default)]
    pub features: Vec<String>,
    /// Whether the next match must begin after this one ("restart"), may overlap it ("continue"),
    /// or the rest of the sequence is dropped ("stop").
    #[serde(default)]
    pub after_match: AfterMatch,
    /// The most time between a match's first and last events, such as "10min".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<Duration>,
}

impl PatternTable {
    pub(crate) fn check(&self, has_time: bool) -> Result<(), Problem> {
        if !(1..=LONGEST_HORIZON).contains(&self.horizon) {
            let message = format!(
                "`horizon` is {}, and the limit is from 1 to 1,000 events",
                self.horizon
            );
            let problem = Problem::new(&["pattern", "horizon"], message);
            return Err(match self.horizon {
                0 => problem.help("`horizon = 1` forecasts a match at the very next event"),
                _ => problem.help("to see further ahead, thin the events with `every` in [data]"),
            });
        }
        if self.window.is_some() && !has_time {
            return Err(
                Problem::new(&["pattern", "window"], "`window` needs the events' time").help(
                    "name the column with `time` in [data], or count events: `… within 5 events`",
                ),
            );
        }
        Ok(())
    }
}
