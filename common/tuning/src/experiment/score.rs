//! The `[score]` table, and the score that it defines.

use std::borrow::Cow;

use portent_events::read::Duration;
use portent_pattern::Problem;
use portent_results::Scoring;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// score = mcc_weight · MCC − cost_weight · tanh(cost / cost_target − 1)
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ScoreTable {
    pub mcc_weight: f64,
    pub cost_weight: f64,
    pub cost: Cost,
    /// "costliest" or a number for work; a duration, such as "2ms", for time.
    cost_target: CostTarget,
    /// A trial with a lower precision is never the best.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_precision: Option<f64>,
    /// A trial whose forecasts turn positive more often, over all keys, is never the best.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alerts_per_day: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Cost {
    /// The size of the model, which is the same on every machine.
    Work,
    /// The time to train the model, on which no two runs agree.
    Time,
}

#[derive(Debug, Clone, Copy)]
enum CostTarget {
    Costliest,
    Work(f64),
    Time(Duration),
}

impl ScoreTable {
    /// `costliest` is the work of the costliest configuration in the space.
    pub(crate) fn scoring(&self, costliest: f64) -> Scoring {
        Scoring {
            mcc_weight: self.mcc_weight,
            cost_weight: self.cost_weight,
            cost_is_time: self.cost == Cost::Time,
            cost_target: match self.cost_target {
                CostTarget::Costliest => costliest,
                CostTarget::Work(work) => work,
                CostTarget::Time(time) => time.seconds(),
            },
            min_precision: self.min_precision,
            alerts_per_day: self.alerts_per_day,
        }
    }

    pub(super) fn check(&self, has_time: bool) -> Result<(), Problem> {
        let fault =
            |key, message: &str| Problem::new(&["score", key], format!("`{key}` {message}"));
        for (key, weight) in [
            ("mcc_weight", self.mcc_weight),
            ("cost_weight", self.cost_weight),
        ] {
            if !(0.0..=1e6).contains(&weight) {
                return Err(fault(key, "must be between 0 and 1,000,000"));
            }
        }
        if self
            .min_precision
            .is_some_and(|least| !(0.0..=1.0).contains(&least))
        {
            return Err(fault("min_precision", "must be between 0 and 1"));
        }
        match self.alerts_per_day {
            Some(..=0.0) => {
                return Err(fault("alerts_per_day", "must be above 0")
                    .help("0.5 allows an alert every other day"));
            }
            Some(_) if !has_time => {
                return Err(fault("alerts_per_day", "needs the events' time")
                    .help("name the column with `time` in [data]"));
            }
            _ => {}
        }
        match (self.cost, self.cost_target) {
            (Cost::Time, CostTarget::Time(_)) | (Cost::Work, CostTarget::Costliest) => Ok(()),
            (Cost::Work, CostTarget::Work(work)) if work > 0.0 => Ok(()),
            (Cost::Work, CostTarget::Work(_)) => Err(fault("cost_target", "must be above 0")),
            (Cost::Work, CostTarget::Time(_)) => {
                Err(fault("cost_target", "is a duration, but the cost is work")
                    .help("add cost = \"time\", or give a number or \"costliest\""))
            }
            (Cost::Time, _) => Err(fault(
                "cost",
                "is \"time\", so `cost_target` must be a duration",
            )
            .help("for example, cost_target = \"2ms\"")),
        }
    }
}

impl Default for ScoreTable {
    fn default() -> Self {
        Self {
            mcc_weight: 0.5,
            cost_weight: 0.5,
            cost: Cost::Work,
            cost_target: CostTarget::Costliest,
            min_precision: None,
            alerts_per_day: None,
        }
    }
}

impl Serialize for CostTarget {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Costliest => "costliest".serialize(serializer),
            Self::Work(work) => work.serialize(serializer),
            Self::Time(time) => time.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for CostTarget {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let target = match Value::deserialize(deserializer)? {
            Value::String(text) if text == "costliest" => Some(Self::Costliest),
            Value::String(text) => text.parse().ok().map(Self::Time),
            other => other.as_f64().map(Self::Work),
        };
        target.ok_or_else(|| {
            D::Error::custom(
                "`cost_target` must be \"costliest\", a number, or a duration such as \"2ms\"",
            )
        })
    }
}

impl JsonSchema for CostTarget {
    fn schema_name() -> Cow<'static, str> {
        "CostTarget".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number"], "examples": ["costliest", 20000, "2ms"] })
    }
}
