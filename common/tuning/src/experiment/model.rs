//! The `[model]` table, and which models an experiment's trials train.

use portent_events::Recogniser;
use portent_events::internal::{Delay, Horizon};
use portent_pattern::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Split, ValidationTable};

/// What forecasts. Even an empty table adds boosted trees and calibrates the probabilities.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModelTable {
    pub kind: Kind,
    /// Columns or expressions that the boosted trees see, beside those of the pattern and features.
    pub inputs: Vec<String>,
    /// The share of true forecasts whose wait an ETA's range is to hold.
    pub interval: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Both models, weighed by cross-validation; the trees alone where the paper's cannot serve.
    Blend,
    /// The paper's model.
    Markov,
    /// Gradient-boosted trees.
    Boosted,
}

/// Which models a trial trains. It is at least one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Models {
    pub markov: bool,
    pub trees: bool,
}

impl Models {
    pub(super) const PAPER: Self = Self {
        markov: true,
        trees: false,
    };
}

impl Default for ModelTable {
    fn default() -> Self {
        Self {
            kind: Kind::Blend,
            inputs: Vec::new(),
            interval: 0.8,
        }
    }
}

impl ModelTable {
    pub(super) fn check(
        &self,
        recogniser: &Recogniser,
        validation: &ValidationTable,
    ) -> Result<Models, Problem> {
        if !(self.interval > 0.0 && self.interval < 1.0) {
            return Err(Problem::new(
                &["model", "interval"],
                "`interval` must be above 0 and below 1",
            )
            .help("it is a share: at 0.8, four of five waits lie inside their ETA's range"));
        }
        if validation.split == Split::Forward {
            check_truths_become_known(recogniser).map_err(|(cause, help)| {
                let message = format!(
                    "a forward split trains only on truths that were known by then, and {cause}"
                );
                Problem::new(&["validation", "split"], message)
                    .help(format!("{help}, or use another split"))
            })?;
        }
        let obstacle = obstacle_to_markov(recogniser);
        if let (Kind::Markov, Some(obstacle)) = (self.kind, obstacle) {
            let message = format!("the paper's model cannot serve here: {obstacle}");
            return Err(Problem::new(&["model", "kind"], message)
                .help("write kind = \"boosted\", or leave `kind` out"));
        }
        Ok(Models {
            markov: self.kind != Kind::Boosted && obstacle.is_none(),
            trees: self.kind != Kind::Markov,
        })
    }
}

fn obstacle_to_markov(recogniser: &Recogniser) -> Option<&'static str> {
    if recogniser.tables().pattern.horizon.events().is_none() {
        Some("it counts events, and `horizon` is no number of events")
    } else {
        let late = "it reads each event's symbol at once, and a condition or feature depends on a late column";
        recogniser.symbol_is_late().then_some(late)
    }
}

/// Fails with the cause and the way out, if some truths are known only once the data has ended.
pub(super) fn check_truths_become_known(
    recogniser: &Recogniser,
) -> Result<(), (&'static str, &'static str)> {
    let tables = recogniser.tables();
    let can_end =
        tables.data.ends.is_some() || tables.data.max_gap.is_some() || tables.data.reset.is_some();
    if recogniser.match_delay() == Some(Delay::Never) {
        Err((
            "the pattern depends on a column that is never known",
            "give the column's delay in `late`",
        ))
    } else if tables.pattern.horizon == Horizon::End && !can_end {
        Err((
            "nothing says when a sequence has ended",
            "add `ends`, `max_gap` or `reset` to [data]",
        ))
    } else {
        Ok(())
    }
}
