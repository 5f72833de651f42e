//! One step of a deployed model: from what the recogniser made of an event to its forecast.

use std::collections::HashMap;

use portent_boost::Forest;
use portent_events::Recogniser;
use portent_events::internal::InputValues;
use portent_failure::Failure;
use portent_forecast::Context;
use serde::{Deserialize, Serialize};

use crate::corrections::{Learning, Placing};
use crate::derive::{self, Adoption, Derivation, Input, Layout, Progress, Seen};
use crate::file::damaged;
use crate::names::Names;
use crate::scorer::{Known, Opinions, Scorer};
use crate::trees::Trees;
use crate::{Assumptions, Eta, Horizon, Markov, ModelFile, Unit};

/// A model of any kind, with its threshold. For each sequence the caller keeps a [`Context`] and a
/// [`Memory`], and starts both from their defaults.
pub struct Predictor {
    pub(crate) scorer: Scorer,
    pub(crate) names: Names,
    /// What the trees see. Without trees, these three are empty.
    pub(crate) inputs: Vec<Input>,
    readings: Vec<Reading>,
    derivation: Option<Derivation>,
    learning: Option<Learning>,
    assumptions: Assumptions,
    threshold: f64,
    horizon: Horizon,
    unit: Unit,
    /// A match that is not known at once cannot stand in for a forecast.
    forecasts_at_matches: bool,
}

/// What the recogniser made of an event.
#[derive(Debug, Clone, Copy)]
pub struct Observed {
    pub time: i64,
    /// `None` outside the model's alphabet.
    pub symbol: Option<u16>,
    pub conditions: u64,
    pub state: u32,
    /// Whether a match becomes known at this event.
    pub is_match: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Forecast {
    /// The probability of a match within the horizon.
    pub probability: f64,
    pub positive: bool,
}

/// What a sequence remembers for the trees. Without trees it takes one word.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Memory(pub(crate) Option<Box<derive::Memory>>);

/// What the model knew at the latest step. Its ETA and reasons are computed from this on request.
#[derive(Debug, Default)]
pub struct Present {
    pub(crate) symbol: Option<u16>,
    pub(crate) opinions: Opinions,
    context: Context,
    state: u32,
    is_ruled_out: bool,
    values: Vec<f32>,
    inputs: Vec<f32>,
}

impl Present {
    pub(crate) fn known(&self) -> Known<'_> {
        Known {
            context: self.context,
            state: self.state,
            inputs: &self.inputs,
            is_ruled_out: self.is_ruled_out,
        }
    }
}

/// How one of the trees' values is read from the recogniser.
enum Reading {
    Unused,
    Number(usize),
    Category(usize, HashMap<String, f32, foldhash::fast::RandomState>),
}

impl Predictor {
    /// `recogniser` is compiled from the model's own tables.
    pub fn new(model: &ModelFile, recogniser: &Recogniser) -> Result<Self, Failure> {
        let (tables, trees) = (&model.tables, model.trees.as_ref());
        let horizon = tables.pattern.horizon;
        let conditions = Vec::from_iter(model.symbols.iter().map(|symbol| symbol.conditions));
        let markov = model.tree.as_ref().map(|tree| {
            let (transitions, events) = (recogniser.transitions(&conditions), horizon.events());
            Markov::new(tree, &transitions, events.unwrap_or(0), model.interval()).map_err(damaged)
        });
        let derivation = trees.map(|trees| {
            let progress = Progress::new(recogniser.automaton(), conditions.iter().copied());
            Derivation::new(
                &trees.inputs,
                progress,
                tables.data.time_zone.clone(),
                horizon,
            )
            .map_err(|name| damaged(format_args!("it has the unknown input `{name}`")))
        });
        let values = trees.map_or(&[][..], |trees| &trees.values);
        Ok(Self {
            scorer: Scorer {
                markov: markov.transpose()?,
                trees: trees.map(|trees| (trees.forest.clone(), trees.waits.clone())),
                calibration: model.calibration.clone(),
            },
            names: Names::new(recogniser, model.symbols.iter(), values),
            inputs: trees.map_or_else(Vec::new, |trees| trees.inputs.clone()),
            readings: trees.map_or(Ok(Vec::new()), |trees| readings(trees, recogniser))?,
            derivation: derivation.transpose()?,
            learning: (model.correction_step()).map(|step| Learning { step, horizon }),
            assumptions: Assumptions::new(recogniser, &model.assumed),
            threshold: model.threshold,
            horizon,
            unit: Unit::of(horizon, tables.data.has_time()),
            forecasts_at_matches: recogniser.match_delay().is_some(),
        })
    }

    /// Moves a sequence over its next event. A match gets no forecast, unless it is known late.
    #[inline]
    pub fn step(
        &self,
        context: &mut Context,
        memory: &mut Memory,
        present: &mut Present,
        event: Observed,
        values: &impl InputValues,
    ) -> Option<Forecast> {
        self.pass(context, memory, present, event, values);
        if let Some((derivation, memory)) = self.derivation.as_ref().zip(memory.0.as_deref()) {
            present.inputs.resize(self.inputs.len(), 0.0);
            derivation.derive(memory, &mut present.inputs);
        }
        if event.is_match && !self.forecasts_at_matches {
            return None;
        }
        (present.context, present.state, present.symbol) = (*context, event.state, event.symbol);
        present.is_ruled_out = self.assumptions.rule_out(event.state, values);
        present.opinions = self.scorer.opinions(present.known());
        if let (Some(learning), Some(placing), Some(memory)) =
            (self.learning, self.placing(present), &mut memory.0)
        {
            present.opinions.correction = memory.corrections.correct(learning, placing);
        }
        let probability = self.scorer.probability(present.opinions);
        Some(Forecast {
            probability,
            positive: probability > self.threshold,
        })
    }

    /// What the model knew at a sequence's latest step, from what the sequence has kept.
    pub(crate) fn recall(
        &self,
        context: Context,
        state: u32,
        symbol: Option<u16>,
        memory: Option<&Memory>,
    ) -> Present {
        let mut present = Present {
            context,
            state,
            symbol,
            inputs: vec![f32::NAN; self.inputs.len()],
            ..Present::default()
        };
        let memory = memory.and_then(|memory| memory.0.as_deref());
        if let Some((derivation, memory)) = self.derivation.as_ref().zip(memory) {
            derivation.derive(memory, &mut present.inputs);
        }
        present.opinions = self.scorer.opinions(present.known());
        if let Some((placing, memory)) = self.placing(&present).zip(memory) {
            present.opinions.correction = memory.corrections.at(placing);
        }
        present
    }

    /// The trees, if sequences correct them.
    fn corrected(&self) -> Option<&Forest> {
        (self.learning.and(self.scorer.trees.as_ref())).map(|(forest, _)| forest)
    }

    fn placing(&self, present: &Present) -> Option<Placing> {
        let log_odds = present.opinions.log_odds_of_trees;
        Some(Placing::new(self.corrected()?, &present.inputs, log_odds))
    }

    /// The context of the paper's model after one more symbol.
    #[inline]
    pub fn advance(&self, context: Context, symbol: Option<u16>) -> Context {
        (self.scorer.markov.as_ref()).map_or(context, |m| m.forecasts.advance(context, symbol))
    }

    /// Moves a sequence over an event without a forecast, so no correction will come of this one.
    #[inline]
    pub(crate) fn pass(
        &self,
        context: &mut Context,
        memory: &mut Memory,
        present: &mut Present,
        event: Observed,
        values: &impl InputValues,
    ) {
        *context = self.advance(*context, event.symbol);
        let Some(derivation) = &self.derivation else {
            return;
        };
        let read = |reading: &Reading| match reading {
            Reading::Unused => f32::NAN,
            Reading::Number(input) => values.number(*input),
            Reading::Category(input, categories) => (values.text(*input))
                .and_then(|text| categories.get(text))
                .map_or(f32::NAN, |&category| category),
        };
        present.values.clear();
        present.values.extend(self.readings.iter().map(read));
        let seen = Seen {
            time: event.time,
            state: event.state,
            symbol: event.symbol,
            conditions: event.conditions,
            is_match: event.is_match,
            values: &present.values,
        };
        let memory = memory.0.get_or_insert_default();
        derivation.remember(memory, &seen);
        if let Some(learning) = self.learning {
            (memory.corrections).learn(learning, event.time, event.is_match);
        }
    }

    pub fn eta(&self, present: &Present) -> Eta {
        self.scorer.eta(present.known())
    }

    /// What the ETA is measured in.
    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// The mean wait, if the horizon is counted and a match can come within it.
    pub fn expected_events(&self, present: &Present) -> Option<f64> {
        self.horizon.events()?;
        self.scorer.mean_wait(present.known())
    }

    /// What this model's memories hold. Whoever stores memories stores this with them.
    pub fn layout(&self) -> Layout {
        let layout = |derivation: &Derivation| derivation.layout(&self.names, self.corrected());
        (self.derivation.as_ref()).map_or_else(Layout::default, layout)
    }

    /// Makes this model's memories from those of a model with the layout `old`.
    pub fn adoption(&self, old: &Layout) -> Adoption {
        Adoption::new(old, &self.layout())
    }
}

/// Finds each value in use by its name, so that a later version may list the inputs otherwise.
fn readings(trees: &Trees, recogniser: &Recogniser) -> Result<Vec<Reading>, Failure> {
    let used = trees.used_values();
    let reading = |index: usize| {
        let value = &trees.values[index];
        if !used.contains(&index) {
            return Ok(Reading::Unused);
        }
        let is_text = value.categories.is_some();
        let input = (recogniser.inputs().iter())
            .position(|i| {
                i.name == value.name && (i.kind == portent_pattern::Type::Text) == is_text
            })
            .ok_or_else(|| damaged(format_args!("nothing gives its input `{}`", value.name)))?;
        let numbered = (value.categories().iter().cloned()).zip((0_u16..).map(f32::from));
        Ok(match is_text {
            true => Reading::Category(input, numbered.take(256).collect()),
            false => Reading::Number(input),
        })
    };
    (0..trees.values.len()).map(reading).collect()
}
