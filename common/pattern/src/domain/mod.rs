//! What the domain allows: workflows and constraints, and what follows where nothing breaks them.
//!
//! | module | job |
//! | --- | --- |
//! | `workflow` | a workflow's states and steps, checked |
//! | `letters` | the kinds of event that the pattern, the steps and the constraints can tell apart |
//! | `product` | the pattern's automaton together with those of the assumptions |
//! | `advice` | the parts of a pattern that the assumptions make pointless |

mod advice;
mod letters;
mod product;
mod workflow;

use std::sync::Arc;

pub(crate) use advice::Doubt;
pub(crate) use letters::Letters;
pub use product::Prospects;
pub use workflow::{Step, Workflow};
pub(crate) use workflow::{tracked, warn_of_dead_parts, workflows};

use crate::{Automaton, NodeId};

/// The name of the constraint that the workflows make.
pub const WORKFLOW: &str = "workflow";

#[derive(Debug, Clone, Default)]
pub struct Domain {
    /// The outer ones come first.
    pub workflows: Arc<Vec<Workflow>>,
    /// [`WORKFLOW`] comes first.
    pub constraints: Vec<Constraint>,
    /// The nodes of the steps. Like those of a [`Form`], they are numbered as the checker has them.
    pub(crate) operands: Vec<NodeId>,
    pub(crate) letters: Letters,
    pub(crate) doubts: Vec<Doubt>,
}

#[derive(Debug, Clone)]
pub struct Constraint {
    pub name: String,
    /// It is true at each violation.
    pub node: NodeId,
    pub(crate) form: Form,
    /// How many values each of its digits in a situation has.
    pub(crate) radices: Vec<u64>,
}

impl Domain {
    /// Whether there is no workflow and no constraint.
    pub fn is_empty(&self) -> bool {
        self.constraints.is_empty()
    }
}

/// How a constraint enters the product.
#[derive(Debug, Clone)]
pub(crate) enum Form {
    /// It has a digit for each workflow that is [`tracked`].
    Workflows,
    /// The node is true where it is broken.
    Always(NodeId),
    /// With the automaton's conditions. Its state is a digit.
    Never(Arc<Automaton>, Vec<NodeId>),
    /// It does not, for this reason.
    Beyond(&'static str),
}
