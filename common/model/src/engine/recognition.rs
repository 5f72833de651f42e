//! The settings that give a key's state its meaning. Models that agree on them can take over each
//! other's keys, whatever their trees, alphabets and thresholds.
//!
//! Every setting counts unless it is listed here, so that a new one cannot be forgotten.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Deployment;

/// These say how the training data was spelt, or how far ahead to look, and not what an event is.
const IRRELEVANT: [&str; 9] = [
    "columns",
    "decimal",
    "delimiter",
    "encoding",
    "horizon",
    "on_bad_row",
    "sheet",
    "time",
    "time_format",
];

const HELD: &str = "held_columns";

/// The serialised form is part of the checkpoint format.
#[derive(Serialize, Deserialize)]
pub struct Recognition(Map<String, Value>);

impl Recognition {
    pub fn of(deployment: &Deployment) -> Self {
        let model = &deployment.model;
        let Value::Object(mut settings) = json!(model.tables) else {
            unreachable!("the tables are a struct");
        };
        for name in ["data", "pattern"] {
            if let Some(Value::Object(table)) = settings.remove(name) {
                settings.extend(table);
            }
        }
        // The contents of a lookup or of areas are facts that change, as the events' own values do.
        for (section, contents) in [("lookup", "rows"), ("areas", "features")] {
            let tables = settings.get_mut(section).and_then(Value::as_object_mut);
            for table in tables.into_iter().flat_map(Map::values_mut) {
                table[contents] = Value::Null;
            }
        }
        // An input that its row alone decides leaves nothing in a key's state.
        let compiled = deployment.recogniser.compiled();
        let inputs = compiled.inputs.iter();
        let remembering = inputs.filter(|input| compiled.nodes[input.node].looks_back);
        let listed = model.tables.inputs.iter().flat_map(|inputs| &inputs.listed);
        let is_listed = |name: &&str| listed.clone().any(|text| text.trim() == *name);
        let names = Vec::from_iter(remembering.map(|input| &*input.name).filter(is_listed));
        settings.insert("inputs".into(), json!((!names.is_empty()).then_some(names)));
        settings.insert("has_time".into(), model.tables.data.has_time().into());
        settings.retain(|name, _| !IRRELEVANT.contains(&name.as_str()));
        if deployment.remembers_for_extras {
            let shown = deployment.recogniser.compiled().shown.iter();
            settings.insert("shown".into(), shown.map(|shown| &*shown.text).collect());
        }
        Self(settings)
    }

    /// For a checkpoint with rows that `--lateness` holds, whose cells are stored by position.
    pub fn with_held_rows(mut self, deployment: &Deployment, holds_rows: bool) -> Self {
        let columns = deployment.recogniser.columns().iter();
        let names = columns.map(|column| &*column.name).collect();
        self.0.extend(holds_rows.then(|| (HELD.into(), names)));
        self
    }

    /// Whether a model with these settings can go on with keys that were made under `earlier`.
    pub fn continues(&self, Self(earlier): &Self) -> bool {
        // The first release's checkpoints do not record these two, so they are taken on trust.
        let unrecorded = |name: &str| {
            !earlier.contains_key("time_zone") && ["time_zone", "missing"].contains(&name)
        };
        let agrees = |name: &String| {
            let [before, now] = [earlier, &self.0].map(|all| all.get(name).unwrap_or(&Value::Null));
            before == now || unrecorded(name) || (name == HELD && before.is_null())
        };
        earlier.keys().chain(self.0.keys()).all(agrees)
    }
}
