//! The `[pattern]` table.

use portent_pattern::{AfterMatch, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lengths::{Horizon, LONGEST_HORIZON};
use crate::read::Duration;

/// What to forecast, and what the model may see.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PatternTable")]
pub struct PatternSettings {
    /// The pattern, such as "[speed > 5]{2} ; [speed < 1]".
    pub r#match: String,
    /// Forecast a match within this many events of the same sequence, within a time such as
    /// "30min", or at all ("end").
    pub horizon: Horizon,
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

impl PatternSettings {
    pub(super) fn check(&self, has_time: bool) -> Result<(), Problem> {
        if let Horizon::Events(events) = self.horizon
            && !(1..=LONGEST_HORIZON).contains(&events)
        {
            let message = format!("`horizon` is {events}, and the limit is from 1 to 1,000 events");
            let problem = Problem::new(&["pattern", "horizon"], message);
            return Err(match events {
                0 => problem.help("`horizon = 1` forecasts a match at the very next event"),
                _ => problem.help("to see further ahead, give a time such as \"2h\", or thin the events with `every` in [data]"),
            });
        }
        if matches!(self.horizon, Horizon::Time(_)) && !has_time {
            return Err(Problem::new(
                &["pattern", "horizon"],
                "this `horizon` needs the events' time",
            )
            .help("name the column with `time` in [data], or count events: horizon = 10"));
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
