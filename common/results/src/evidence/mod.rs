//! What the report needs from the data, kept in the results folder's `report/` so that the page
//! can be made again without the data.

mod comparison;
mod files;
mod insight;

use portent_forecast::Symbol;
use serde::{Deserialize, Serialize};

pub use self::comparison::{Group, Judge, Level};
pub use self::insight::{EtaBand, Etas, Importance, Point, Sampled, Story, Timeline};
use crate::Configuration;

/// A fold's test block, or with `None` the holdout.
pub type Fold = Option<i64>;

#[derive(Serialize, Deserialize)]
pub struct Evidence {
    pub automaton: Automaton,
    /// `None` if the run has no best trial.
    pub forecaster: Option<Forecaster>,
    /// `None` without workflows or constraints.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<Domain>,
}

#[derive(Serialize, Deserialize)]
pub struct Domain {
    pub workflows: Vec<Workflow>,
    /// Each constraint's name, and how often it is broken.
    pub violations: Vec<(String, u64)>,
    /// The names of those that no training event breaks.
    pub assumed: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Workflow {
    pub title: String,
    /// Its ends stand as matches.
    pub automaton: Automaton,
}

/// The best configuration at work: each fold's model on its test block, and the final model.
#[derive(Default, Serialize, Deserialize)]
pub struct Forecaster {
    pub configuration: Configuration,
    /// What each of the model's symbols stands for.
    pub symbols: Vec<String>,
    /// This and the next two are of the paper's model, and empty without it.
    pub nodes: u64,
    pub tree: Vec<Branch>,
    pub waits: Vec<Wait>,
    pub blocks: Vec<Block>,
    #[serde(default)]
    pub has_time: bool,
    #[serde(default)]
    pub timelines: Vec<Timeline>,
    /// The largest first. Only boosted trees have them.
    #[serde(default)]
    pub importances: Vec<Importance>,
    pub sampled: Option<Sampled>,
    /// Whether each sequence corrects the trees by their errors on it.
    #[serde(default)]
    pub is_corrected: bool,
    pub etas: Option<Etas>,
    // These three grow with the data, and have Parquet files of their own.
    #[serde(skip)]
    pub forecasts: Vec<Alike>,
    #[serde(skip)]
    pub leads: Vec<Lead>,
    /// Version 0.1.0 stored none.
    #[serde(skip)]
    pub levels: Vec<Level>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub fold: Fold,
    pub matches: u64,
    /// Matches that open a sequence or follow a match, so that no forecast came before them.
    pub sudden_matches: u64,
    /// Unbroken runs of positive forecasts.
    pub alarms: u64,
    pub false_alarms: u64,
}

/// The forecasts of a block that share a present symbol and a probability.
#[derive(Debug, PartialEq)]
pub struct Alike {
    pub fold: Fold,
    pub symbol: Option<Symbol>,
    pub probability: f64,
    /// How many of them a match followed within the horizon, and how many not.
    pub followed: u64,
    pub not_followed: u64,
}

/// The matches of a block whose first true warning came equally long before them.
#[derive(Debug, PartialEq)]
pub struct Lead {
    pub fold: Fold,
    pub events: i64,
    /// It has four significant digits, which bounds how many leads there can be.
    pub seconds: Option<f64>,
    pub matches: u64,
}

/// The states nearest the start, in that order, and the edges among them.
#[derive(Serialize, Deserialize)]
pub struct Automaton {
    pub all_states: u64,
    pub states: Vec<State>,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    pub state: u32,
    /// Only a workflow's states have names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub is_match: bool,
    pub edges: Vec<Edge>,
}

#[derive(Serialize, Deserialize)]
pub struct Edge {
    pub to: u32,
    pub label: String,
}

/// A node of the final model's tree.
#[derive(Serialize, Deserialize)]
pub struct Branch {
    /// Oldest symbol first.
    pub string: Vec<Symbol>,
    /// How often each symbol followed it.
    pub next: Vec<Next>,
}

#[derive(Serialize, Deserialize)]
pub struct Next {
    pub symbol: Symbol,
    pub events: u64,
}

impl Branch {
    pub fn events(&self) -> u64 {
        self.next.iter().map(|next| next.events).sum()
    }
}

/// The final model's waiting-time distribution in one situation.
#[derive(Serialize, Deserialize)]
pub struct Wait {
    pub state: u32,
    pub context: Vec<Symbol>,
    /// The probability that the first match comes 1, 2, … events later.
    pub probabilities: Vec<f64>,
}

/// Cuts text to a length, and drops the control characters that would spoil a saved SVG file.
pub fn clip(text: &str, longest: usize) -> String {
    let harmless = text.chars().map(|c| match c {
        '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if c.is_control() => ' ',
        _ => c,
    });
    match text.chars().nth(longest) {
        Some(_) => harmless.take(longest - 1).chain(['…']).collect(),
        None => harmless.collect(),
    }
}
