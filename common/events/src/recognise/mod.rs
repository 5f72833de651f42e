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
pub(crate) use plan::Plan;
pub(crate) use registers::Registers;
pub use sequence::KeyState;
pub(crate) use sequence::{Place, Sequencer, end_of_interval};
pub use stepper::{Recognised, Step, Stepper};
pub(crate) use symbol::{Alphabet, Selection};
pub use symbol::{Symbol, Value};
pub(crate) use values::Values;

use crate::read::{self, DataTable, Wanted};
use crate::{DefineTable, Error, PatternTable};

/// An experiment's `[data]`, `[define]` and `[pattern]`, checked and compiled. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Recogniser {
    pub(crate) tables: Arc<Tables>,
    pub(crate) plan: Arc<Plan>,
    pub(crate) sequencer: Sequencer,
    /// From `from` to `until`.
    pub(crate) period: Range<i64>,
}

#[derive(Debug)]
pub(crate) struct Tables {
    pub data: DataTable,
    pub define: DefineTable,
    pub pattern: PatternTable,
}

impl Recogniser {
    /// Reads no data.
    pub fn compile(
        data: &DataTable,
        define: &DefineTable,
        pattern: &PatternTable,
    ) -> Result<Self, Problem> {
        let tables = Tables {
            data: data.clone(),
            define: define.clone(),
            pattern: pattern.clone(),
        };
        Self::showing(Arc::new(tables), &[])
    }

    /// A recogniser that also evaluates the columns or definitions named in `shown`.
    pub(crate) fn showing(tables: Arc<Tables>, shown: &[&str]) -> Result<Self, Problem> {
        let Tables {
            data,
            define,
            pattern,
        } = &*tables;
        data.check()?;
        pattern.check(data.has_time())?;
        let source = Source {
            define: define.iter().map(|(n, e)| (&**n, &**e)).collect(),
            filter: data.filter.as_deref(),
            pattern: &pattern.r#match,
            features: pattern.features.iter().map(String::as_str).collect(),
            has_time: data.has_time(),
        };
        let program = portent_pattern::compile_with(&source, shown)?;
        Ok(Self {
            sequencer: Sequencer::new(data, pattern, program.automaton.clone()),
            plan: Arc::new(Plan::new(program, data.time_zone.clone())),
            period: data.period()?,
            tables,
        })
    }

    pub fn program(&self) -> &Program {
        &self.plan.program
    }

    pub fn automaton(&self) -> &Automaton {
        &self.program().automaton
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
        let program = self.program();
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
                let program = self.program();
                Error::Setting(program.unknown_column(&program.columns[column], &header))
            }
        }
    }
}
