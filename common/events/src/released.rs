//! What exists only for programs that were written against release 0.1.

use portent_pattern::{AfterMatch, Problem, Program};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::tables::{PatternSettings, Tables};
use crate::{DataTable, DefineTable, Duration, Recogniser};

/// The `[pattern]` table, with a horizon that is a count.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PatternTable {
    /// The pattern.
    pub r#match: String,
    /// Forecast a match within this many events of the same sequence.
    #[schemars(range(min = 1, max = 1000))]
    pub horizon: usize,
    /// Expressions that the model sees beside the pattern's conditions.
    #[serde(default)]
    pub features: Vec<String>,
    /// What follows a match.
    #[serde(default)]
    pub after_match: AfterMatch,
    /// The most time between a match's first and last events.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<Duration>,
}

impl Recogniser {
    /// Checks and compiles an experiment's tables. It reads no data.
    pub fn compile(
        data: &DataTable,
        define: &DefineTable,
        pattern: &PatternTable,
    ) -> Result<Self, Problem> {
        Self::new(Tables {
            data: data.clone().into(),
            define: define.clone(),
            pattern: PatternSettings {
                r#match: pattern.r#match.clone(),
                horizon: pattern.horizon.into(),
                features: pattern.features.clone(),
                after_match: pattern.after_match,
                window: pattern.window,
            },
            ..Tables::default()
        })
    }

    /// The compiled expressions and pattern.
    pub fn program(&self) -> &Program {
        self.released.get_or_init(|| self.compiled().released())
    }
}
