//! Expressions, patterns and their automata. Nothing here reads data.
//!
//! [`compile`] takes the text of an experiment through one-way stages:
//!
//! | module | makes |
//! | --- | --- |
//! | `syntax` | trees that remember where each part was written |
//! | `expression` | one typed graph of all expressions, and the type of each column |
//! | `reasoning` | the combinations of conditions that can occur |
//! | `automaton` | the minimal automaton that reads those combinations |
//! | `program` | in its place, for a pattern with names or time limits: an automaton with registers |
//! | `domain` | workflows and constraints, and what follows from them |
//!
//! A [`Matcher`] then runs the automaton over a sequence.
//!
//! ```
//! use portent_pattern::{AfterMatch, Matcher, Progress, Source, compile};
//!
//! let program = compile(&Source { pattern: "[speed > 5]{2}", ..Source::default() })?;
//! let matcher = Matcher::new(program.automaton, AfterMatch::Restart, None);
//! let mut progress = Progress::default();
//! let matches = [7, 8, 9, 2].map(|speed| matcher.step(&mut progress, u64::from(speed > 5), 0).is_match);
//! assert_eq!(matches, [false, true, false, false]);
//! # Ok::<(), portent_pattern::Problem>(())
//! ```

#![warn(missing_docs)]

mod automaton;
#[expect(missing_docs, reason = "its items are internal")]
mod compiled;
mod diagram;
#[expect(missing_docs, reason = "its items are internal")]
mod domain;
mod expression;
mod limits;
mod matcher;
mod problem;
#[expect(missing_docs, reason = "its items are internal")]
mod program;
mod reasoning;
mod released;
#[expect(missing_docs, reason = "its items are internal")]
mod settings;
mod syntax;
mod unknown;

pub use automaton::{Automaton, Edge};
pub use expression::graph::{Arithmetic, Column, Comparison, Expression, NodeId, Type};
pub use matcher::{AfterMatch, Matcher, Progress, Step};
pub use problem::{Problem, nearest};
pub use released::{Node, Operation, Program, Source, compile, compile_with};
pub use syntax::{quote_name, quote_text};

/// Internal to Portent: these items may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::compiled::Compiled;
    pub use crate::domain::{
        Constraint, Domain, Prospects, Step as WorkflowStep, WORKFLOW, Workflow,
    };
    pub use crate::expression::operation::{
        AreaQuestion, Extent, NEVER, Node, Operation, Question, Span, Statistic, reached_from,
    };
    pub use crate::expression::{Input, is_same_name};
    pub use crate::program::{Action, Limit, Point, Program, Slot, Step, Test, Tests};
    pub use crate::settings::{
        Bound, ConstraintSettings, ListedInput, Settings, StepSettings, WorkflowSettings,
    };
    pub use crate::syntax::duration;
    pub use crate::syntax::pattern::has_names_or_times;
}
