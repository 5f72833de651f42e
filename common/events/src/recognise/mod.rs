//! The recogniser: from one event at a time to its symbol, and to whether it is a match.
//!
//! Training, `detect` and the forecaster all run this code, so that they cannot disagree. An event
//! passes three steps:
//!
//! 1. What its row alone decides: the filter, and every expression that does not look back.
//! 2. Its place among its key's events: thinning, and where sequences begin ([`sequence`]).
//! 3. What looks back ([`memory`]), and the automaton.
//!
//! A [`Stepper`] takes them in one go. A [`Dataset`](crate::Dataset) takes the first on the reading
//! threads, for many rows at once ([`lanes`]), and the others once the events are sorted.

mod evaluator;
mod geometry;
mod lanes;
mod lone_condition;
mod memory;
mod operations;
mod plan;
mod registers;
mod sequence;
mod stepper;
mod symbol;
mod values;

use std::ops::Range;
use std::sync::Arc;

use portent_forecast::Transitions;
use portent_pattern::{Automaton, Matcher, Problem, Program, Source};

pub(crate) use evaluator::Evaluator;
pub(crate) use lanes::{LANES, Lanes};
pub use lone_condition::Test;
pub(crate) use plan::EvaluationPlan;
pub(crate) use registers::Registers;
pub use sequence::KeyState;
pub(crate) use sequence::{Placement, Sequencer, end_of_interval};
pub use stepper::{Recognised, Step, Stepper};
pub(crate) use symbol::{Alphabet, SymbolNodes};
pub use symbol::{Symbol, Value};
pub(crate) use values::Values;

use crate::Error;
use crate::read::{self, Duration, Wanted};
use crate::tables::Tables;

/// An experiment's `[data]`, `[define]` and `[pattern]`, checked and compiled. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Recogniser {
    tables: Arc<Tables>,
    pub(crate) plan: Arc<EvaluationPlan>,
    pub(crate) sequencer: Sequencer,
    /// The times that `from` and `until` keep.
    pub(crate) period: Range<i64>,
}

impl Recogniser {
    /// Checks and compiles the tables. It reads no data.
    #[doc(hidden)]
    pub fn new(tables: Tables) -> Result<Self, Problem> {
        Self::with_shown(Arc::new(tables), &[])
    }

    /// A recogniser that also evaluates the columns or definitions named in `shown`.
    #[doc(hidden)]
    pub fn showing(&self, shown: &[String]) -> Result<Self, Problem> {
        match shown {
            [] => Ok(self.clone()),
            _ => Self::with_shown(self.tables.clone(), shown),
        }
    }

    fn with_shown(tables: Arc<Tables>, shown: &[String]) -> Result<Self, Problem> {
        tables.check()?;
        let (data, define, pattern) = (&tables.data, &tables.define, &tables.pattern);
        let shown: Vec<&str> = shown.iter().map(String::as_str).collect();
        let source = Source {
            define: define.iter().map(|(n, e)| (&**n, &**e)).collect(),
            filter: data.filter.as_deref(),
            pattern: &pattern.r#match,
            features: pattern.features.iter().map(String::as_str).collect(),
            has_time: data.has_time(),
        };
        let program = portent_pattern::compile_with(&source, &shown)?;
        Ok(Self {
            sequencer: Sequencer::new(data, pattern, program.automaton.clone()),
            plan: Arc::new(EvaluationPlan::new(program, data.time_zone.clone())),
            period: data.period()?,
            tables,
        })
    }

    #[doc(hidden)]
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    #[doc(hidden)]
    pub fn compiled(&self) -> &Program {
        &self.plan.program
    }

    /// After how many idle microseconds a key has nothing left to remember. Its sequence is over
    /// after `max_gap` or `reset`, but its last time matters while `every` would thin an event.
    #[doc(hidden)]
    pub fn key_lifetime(&self) -> Option<i64> {
        let data = &self.tables.data;
        let sequence_ends = data.max_gap.into_iter().chain(data.reset).min()?;
        Some(sequence_ends)
            .max(data.every)
            .map(Duration::microseconds)
    }

    /// The pattern's automaton.
    pub fn automaton(&self) -> &Automaton {
        &self.compiled().automaton
    }

    /// The automaton with `after_match` and `window` applied.
    pub fn matcher(&self) -> &Matcher {
        &self.sequencer.matcher
    }

    /// The automaton as a model sees it, given which conditions hold in each of its symbols.
    pub fn transitions(&self, conditions_of_symbol: &[u64]) -> Transitions {
        let automaton = self.automaton();
        Transitions::new(
            automaton.states(),
            conditions_of_symbol,
            |state| automaton.is_match(state),
            |state, conditions| automaton.next(state, conditions),
        )
    }

    /// The columns that a batch must hold, in this order.
    pub fn columns(&self) -> &[Wanted] {
        &self.plan.wanted
    }

    /// Recognises live events, and numbers their symbols by their place in `alphabet`.
    pub fn stepper(&self, alphabet: &[Symbol]) -> Stepper {
        Stepper::new(self, alphabet)
    }

    /// A symbol for people: the conditions that hold, then each feature's value.
    pub fn describe(&self, symbol: &Symbol) -> String {
        let program = self.compiled();
        let conditions = (program.conditions.iter().enumerate())
            .filter(|(bit, _)| symbol.holds(*bit))
            .map(|(_, condition)| format!("[{}]", condition.text));
        let features =
            (program.features.iter().zip(&symbol.features)).map(|(feature, value)| match value {
                Value::Missing => format!("{} is missing", feature.text),
                _ => format!("{} = {value}", feature.text),
            });
        let parts: Vec<String> = conditions.chain(features).collect();
        if parts.is_empty() {
            return "no condition holds".to_owned();
        }
        parts.join(", ")
    }

    /// Blames a column that the data lacks on the expression that names it.
    pub fn explain(&self, error: read::Error) -> Error {
        match error {
            read::Error::Setting(problem) => Error::Setting(problem),
            read::Error::Data(error) => Error::Data(error),
            read::Error::UnknownColumn { column, header, .. } => {
                let program = self.compiled();
                Error::Setting(program.unknown_column(&program.columns[column], &header))
            }
        }
    }
}
