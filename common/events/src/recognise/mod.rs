//! The recogniser: from one event at a time to its symbol, and to whether it is a match.
//!
//! Training, `detect` and the forecaster all run this code, so that they cannot disagree. An event
//! passes three steps:
//!
//! 1. What its row alone decides: the filter, and every expression that does not look back.
//! 2. Its place among its key's events: thinning, and where sequences begin ([`sequence`]).
//! 3. What looks back ([`memory`]), and the automaton.
//!
//! A live [`Stream`](crate::internal::Stream) takes them in one go. A [`Dataset`](crate::Dataset)
//! takes the first on the reading threads, for many rows at once ([`lanes`]), and the others once
//! the events are sorted. Both take the last with a [`Stepper`].

mod calendar;
mod evaluator;
#[expect(missing_docs, reason = "its items are internal")]
mod formula;
pub(crate) mod geometry;
mod lanes;
#[expect(missing_docs, reason = "its items are internal")]
mod ledger;
mod lone_condition;
mod memory;
mod operations;
mod plan;
mod registers;
mod sequence;
mod stepper;
mod supply;
mod symbol;
mod timers;
mod unreadable;
mod values;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use portent_forecast::Transitions;
use portent_pattern::internal::{Compiled, Input, Node, Operation, reached_from};
use portent_pattern::{Automaton, Matcher, Problem, Program, nearest, quote_name};

pub(crate) use calendar::end_of_interval;
pub use calendar::period_of;
pub(crate) use evaluator::Evaluator;
pub use formula::Formula;
pub(crate) use lanes::{LANES, Lanes};
pub use ledger::Ledger;
pub use lone_condition::Test;
pub(crate) use memory::{Arrival, Cell, Lagged};
use operations::Graph;
pub(crate) use plan::{EvaluationPlan, is_from_row};
pub(crate) use registers::Registers;
pub use sequence::KeyState;
pub(crate) use sequence::{Refusal, Sequencer};
pub use stepper::{Recognised, Seen, Step, Stepper};
pub(crate) use supply::Supply;
pub(crate) use symbol::{Alphabet, SymbolNodes};
pub use symbol::{Symbol, Value};
pub(crate) use timers::Timers;
pub(crate) use values::{Values, fingerprint};

use crate::Error;
use crate::attached::Attached;
use crate::read::{self, Duration, Wanted};
use crate::tables::{Delay, Reset, Tables};

/// An experiment's `[data]`, `[define]` and `[pattern]`, checked and compiled. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Recogniser {
    tables: Arc<Tables>,
    pub(crate) plan: Arc<EvaluationPlan>,
    pub(crate) sequencer: Sequencer,
    /// The times that `from` and `until` keep.
    pub(crate) period: Range<i64>,
    /// What [`Self::program`] gives, once it is asked for.
    pub(crate) released: Arc<OnceLock<Program>>,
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

    pub(crate) fn with_shown(tables: Arc<Tables>, shown: &[String]) -> Result<Self, Problem> {
        tables.check()?;
        let mut compiled = Compiled::new(&tables.settings(shown))?;
        compiled.warnings.extend(tables.warning());
        let zone = tables.data.time_zone.clone();
        let attached = Attached::new(&tables, &compiled)?;
        Ok(Self {
            sequencer: Sequencer::new(&tables, compiled.automaton.clone()),
            plan: Arc::new(EvaluationPlan::new(Graph {
                compiled,
                zone,
                attached,
            })),
            period: tables.data.period()?,
            released: Arc::default(),
            tables,
        })
    }

    #[doc(hidden)]
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    #[doc(hidden)]
    #[inline]
    pub fn compiled(&self) -> &Compiled {
        &self.plan.graph.compiled
    }

    /// The values that the boosted trees are given, if the tables have inputs.
    #[doc(hidden)]
    pub fn inputs(&self) -> &[Input] {
        &self.compiled().inputs
    }

    /// How long after its event a match is known, if the pattern depends on a late column.
    #[doc(hidden)]
    pub fn match_delay(&self) -> Option<Delay> {
        let delay = self.plan.stages[self.plan.automaton_stage].delay;
        let mut delays = self.tables.data.late.values().copied();
        delays.find(|late| late.microseconds() == delay)
    }

    /// The longest delay of any late column.
    #[doc(hidden)]
    pub fn longest_delay(&self) -> Option<Delay> {
        self.tables.data.late.values().copied().max()
    }

    /// Whether a condition or a feature depends on a late column.
    #[doc(hidden)]
    pub fn symbol_is_late(&self) -> bool {
        let Compiled {
            nodes, features, ..
        } = self.compiled();
        let reached = reached_from(nodes, features.iter().map(|feature| feature.node));
        let is_late = |(node, is_reached): (&Node, bool)| is_reached && node.delay > 0;
        self.plan.automaton_stage > 0 || nodes.iter().zip(reached).any(is_late)
    }

    /// The indexes of the late ones among [`Self::columns`].
    #[doc(hidden)]
    pub fn late_columns(&self) -> Vec<usize> {
        let is_late = |&&(node, _): &&(usize, usize)| self.compiled().nodes[node].delay > 0;
        self.plan
            .columns
            .iter()
            .filter(is_late)
            .map(|&(_, column)| column)
            .collect()
    }

    /// After how many idle microseconds a key has nothing left to remember. Its sequence is over
    /// after `max_gap` or `reset`, but it matters while `every` would thin its next event, and until
    /// its late values are due.
    #[doc(hidden)]
    pub fn key_lifetime(&self) -> Option<i64> {
        let data = &self.tables.data;
        let ends = [
            data.max_gap.map(Duration::microseconds),
            data.reset.map(Reset::longest),
        ];
        let sequence = ends.into_iter().flatten().min()?;
        let delays = data.late.values().filter(|&&delay| delay != Delay::Never);
        let delay = delays.max().map_or(0, |delay| delay.microseconds());
        Some((sequence + delay).max(data.every.map_or(0, Duration::microseconds)))
    }

    /// After how many idle microseconds [`Self::free_spans`] frees all that it ever can.
    #[doc(hidden)]
    pub fn span_lifetime(&self) -> Option<i64> {
        self.plan.stages[0].longest_reach()
    }

    /// Frees an idle key's values that no span at `time` or later covers.
    #[doc(hidden)]
    pub fn free_spans(&self, key: &mut KeyState, time: i64) {
        let stages = &self.plan.stages;
        stages[0].free_spent(key.memory.of_stage(0, stages.len()), time);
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
        Stepper::new(self, alphabet, usize::MAX, false)
    }

    /// A symbol for people: the conditions that hold, then each feature's value or range.
    pub fn describe(&self, symbol: &Symbol) -> String {
        let compiled = self.compiled();
        let conditions = (compiled.conditions.iter().enumerate())
            .filter(|(bit, _)| symbol.holds(*bit))
            .map(|(_, condition)| format!("[{}]", condition.text));
        let features = (compiled.features.iter().zip(&compiled.binned)).zip(&symbol.features);
        let features = features.map(|((feature, binned), value)| {
            match (&compiled.nodes[feature.node].operation, binned, value) {
                (_, _, Value::Missing) => {
                    format!("{} is missing", binned.as_ref().unwrap_or(&feature.text))
                }
                (Operation::Bins(_, edges), Some(name), &Value::Number(bin)) => {
                    let low = (bin as usize)
                        .checked_sub(1)
                        .and_then(|below| edges.get(below));
                    match (low, edges.get(bin as usize)) {
                        (Some(low), Some(high)) => format!("{low} <= {name} < {high}"),
                        (Some(low), None) => format!("{name} >= {low}"),
                        (None, _) => format!("{name} < {}", edges[0]),
                    }
                }
                _ => format!("{} = {value}", feature.text),
            }
        });
        let parts: Vec<String> = conditions.chain(features).collect();
        if parts.is_empty() {
            return "no condition holds".to_owned();
        }
        parts.join(", ")
    }

    /// Blames a column that the data lacks, or cannot give, on the expression that names it.
    pub fn explain(&self, error: read::Error) -> Error {
        match error {
            read::Error::Setting(problem) => Error::Setting(problem),
            read::Error::Data(mut error) => {
                let column = error.column.as_deref();
                if let Some(name) = column.filter(|name| self.compiled().is_counted(name)) {
                    let name = quote_name(name);
                    error.help = Some(format!(
                        "`count({name})` counts where {name} is true, and \
                         `count(not missing({name}))` where it has a value. Or, {}",
                        error.help.as_deref().unwrap_or("mend the row")
                    ));
                }
                Error::Data(error)
            }
            read::Error::UnknownColumn { column, header, .. } => {
                let column = &self.compiled().columns[column];
                let problem = self.compiled().unknown_column(column, &header);
                let in_lookup = column.name.split_once('.').and_then(|(table, rest)| {
                    let tables = self.tables.lookup.keys().map(String::as_str);
                    Some(format!(
                        "did you mean `{}.{rest}`?",
                        nearest(table, tables)?
                    ))
                });
                let help = in_lookup.or(problem.help);
                Error::Setting(Problem { help, ..problem })
            }
        }
    }
}
