//! The `[timer]` table.

use portent_pattern::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::data::DataSettings;
use crate::read::Duration;

/// Makes an event when nothing has happened. `timer()` is true at that event.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimerTable {
    /// How long after it was set the timer fires, such as "2h".
    pub after: Duration,
    /// Each real event where this expression is true sets the key's one timer anew.
    #[serde(default = "always")]
    pub when: String,
}

fn always() -> String {
    "true".to_owned()
}

impl TimerTable {
    pub(super) fn check(&self, data: &DataSettings) -> Result<(), Problem> {
        let after = self.after;
        let dies = |setting: String| {
            let message = format!(
                "a timer after {after} would never fire: it dies with its sequence, which {setting} ends sooner"
            );
            Err(Problem::new(&["timer", "after"], message)
                .help("shorten `after`, or lengthen or remove that setting"))
        };
        match (data.max_gap, data.reset) {
            _ if !data.has_time() => Err(Problem::new(&["timer"], "[timer] needs a time")
                .help("name the column that holds it: add time = \"…\" under [data]")),
            (Some(gap), _) if after > gap => dies(format!("max_gap = \"{gap}\"")),
            (_, Some(reset)) if after.microseconds() >= reset.longest() => {
                dies(format!("reset = \"{reset}\""))
            }
            _ => Ok(()),
        }
    }
}
