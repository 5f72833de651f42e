//! The tables `[workflow.NAME]` and `[[constraint]]`.

use portent_pattern::internal::{ConstraintSettings, StepSettings, WorkflowSettings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::read::{Duration, Names};

/// The order in which events may come. An event for which no workflow takes a step is a violation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkflowTable {
    /// The state in which an instance begins.
    pub start: String,
    /// The states that take no more steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<Names>,
    /// It lives only while another workflow is in a state, such as "auction.selling".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inside: Option<String>,
    /// It has an instance for each value of this expression. Events without one pass it by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub per: Option<String>,
    /// An instance takes the first that fits.
    pub steps: Vec<StepTable>,
}

/// A way from one state to another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StepTable {
    /// A state or a list.
    pub from: Names,
    /// The condition that the event must meet.
    pub on: String,
    /// The state that it leads to.
    pub to: String,
    /// The event comes at most this long after the instance's last step, such as "30s".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<Duration>,
}

/// A rule of the domain. It has either `always` or `never`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConstraintTable {
    /// What its violations are called.
    pub name: String,
    /// A condition. The constraint is broken where it is false, and a missing value passes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub always: Option<String>,
    /// A pattern. The constraint is broken at each match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub never: Option<String>,
}

impl WorkflowTable {
    pub(super) fn settings<'a>(&'a self, name: &'a str) -> WorkflowSettings<'a> {
        let steps = self.steps.iter().map(|step| StepSettings {
            from: &step.from,
            on: &step.on,
            to: &step.to,
            within: step.within.map(Duration::microseconds),
        });
        WorkflowSettings {
            name,
            start: &self.start,
            end: self.end.as_deref(),
            inside: self.inside.as_deref(),
            per: self.per.as_deref(),
            steps: steps.collect(),
        }
    }
}

impl ConstraintTable {
    pub(super) fn settings(&self) -> ConstraintSettings<'_> {
        ConstraintSettings {
            name: &self.name,
            always: self.always.as_deref(),
            never: self.never.as_deref(),
        }
    }
}
