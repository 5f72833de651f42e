//! The type of each node, and the errors for one that has the wrong type.

use super::Checker;
use super::operation::{AreaQuestion, Operation, Question};
use crate::syntax::{Excerpt, Form, Tree};
use crate::{NodeId, Problem, Type};

#[derive(Clone, Copy)]
pub(super) enum Inferred {
    Known(Type),
    /// Whatever this column turns out to be.
    OfColumn(usize),
}

impl<'a> Checker<'a> {
    /// Adds `tree`, which is tested for equality with `left` and so must have its type.
    pub(super) fn comparable(
        &mut self,
        (left, left_tree): (NodeId, &Tree<'a>),
        tree: &Tree<'a>,
        context: Excerpt<'a>,
    ) -> Result<NodeId, Problem> {
        refuse_long_identifier(left_tree)?;
        refuse_long_identifier(tree)?;
        self.of_same_type((left, left_tree), tree, context)
    }

    /// Adds `tree`, which must have the type of `left`.
    pub(super) fn of_same_type(
        &mut self,
        (left, left_tree): (NodeId, &Tree<'a>),
        tree: &Tree<'a>,
        context: Excerpt<'a>,
    ) -> Result<NodeId, Problem> {
        let right = self.value(tree)?;
        // A column that another use gave its type is blamed, so that the message names that use.
        let is_from_elsewhere = matches!(self.drafts[left].inferred, Inferred::OfColumn(column)
            if self.columns.settled(column).is_some_and(|(_, by)| by != context));
        match (self.inferred(left), self.inferred(right)) {
            (Inferred::OfColumn(one), Inferred::OfColumn(other)) => self.columns.join(one, other),
            (Inferred::Known(_), Inferred::Known(kind)) if is_from_elsewhere => {
                self.require(left, left_tree.excerpt, kind, context)?;
            }
            (Inferred::Known(kind), _) => self.require(right, tree.excerpt, kind, context)?,
            (_, Inferred::Known(kind)) => self.require(left, left_tree.excerpt, kind, context)?,
        }
        Ok(right)
    }

    pub(super) fn inferred(&mut self, node: NodeId) -> Inferred {
        match self.drafts[node].inferred {
            Inferred::OfColumn(column) if let Some((kind, _)) = self.columns.settled(column) => {
                Inferred::Known(kind)
            }
            inferred => inferred,
        }
    }

    pub(super) fn require(
        &mut self,
        node: NodeId,
        excerpt: Excerpt<'a>,
        wanted: Type,
        context: Excerpt<'a>,
    ) -> Result<(), Problem> {
        let (found, settled_by) = match self.drafts[node].inferred {
            Inferred::Known(found) => (found, None),
            Inferred::OfColumn(column) => match self.columns.settled(column) {
                Some((found, by)) => (found, Some(by)),
                None => {
                    self.columns.settle(column, wanted, context);
                    return Ok(());
                }
            },
        };
        if found == wanted {
            return Ok(());
        }
        let subject = excerpt.quoted();
        let problem = excerpt.problem(format!("expected {wanted}, but {subject} is {found}"));
        let way_out = match wanted {
            Type::Truth => "; `not missing(x)` is true where it has a value",
            Type::Text => "; `text(x)` gives it as it was written",
            _ => "",
        };
        Err(match (settled_by, wanted, found) {
            (Some(by), ..) => problem.help(format!(
                "a column has one type, and {} in {} uses this one as {found}{way_out}",
                by.quoted(),
                by.setting.path().join(".")
            )),
            (None, Type::Truth, _) => problem.help("compare it with something, as in `x > 5`"),
            (None, Type::Number, Type::Text) => {
                problem.help("write a number without quotes; text has no order and no arithmetic")
            }
            (None, Type::Number, Type::Truth) => problem
                .help("`count(c)` counts where c is true, and `if(c, 1, 0)` makes it a number"),
            _ => problem,
        })
    }

    pub(super) fn result_type(&self, operation: &Operation) -> Inferred {
        use Operation::*;
        Inferred::Known(match *operation {
            Column(column)
            | LookupCell {
                typed_as: column, ..
            } => return Inferred::OfColumn(column),
            Prev(x, _) | Last(x) | First(x) | Known(x) | If(_, x, _) | Named(_, x) => {
                return self.drafts[x].inferred;
            }
            Coalesce(ref list) => return self.drafts[list[0]].inferred,
            Area { question, .. } => match question {
                AreaQuestion::HolderName | AreaQuestion::NearestName => Type::Text,
                AreaQuestion::IsInside => Type::Truth,
                AreaQuestion::Kilometres => Type::Number,
            },
            Answer(of, Question::Slot(slot)) if let Pattern(_, tests) = self.operation(of) => {
                return self.drafts[tests.slots[slot].source].inferred;
            }
            Answer(_, Question::State(_)) => Type::Text,
            Answer(_, Question::IsMatch) | Pattern(..) | Workflows(..) => Type::Truth,
            LookupRow { .. } | Answer(..) | Automaton(..) => Type::Number,
            Text(_) | Lower(_) => Type::Text,
            Truth(_) | Compare(..) | In(..) | And(_) | Or(_) | Not(_) | Missing(_) => Type::Truth,
            InPolygon { .. } | Contains(..) | StartsWith(..) | Matches(..) | Timer => Type::Truth,
            Number(_) | Negate(_) | Arithmetic(..) | Abs(_) | Min(_) | Max(_) => Type::Number,
            DistanceKm(_) | Bearing(_) | Bins(..) | ReadNumber { .. } => Type::Number,
            Elapsed | Duration(_) | Since(_) | Span(_) | Hour | Weekday => Type::Number,
        })
    }
}

/// Beyond 2⁵³ neighbouring whole numbers are one `f64`, so equality would confuse identifiers.
fn refuse_long_identifier(tree: &Tree) -> Result<(), Problem> {
    let digits = tree.excerpt.text();
    match &tree.form {
        Form::Negate(operand) => refuse_long_identifier(operand),
        Form::Number(number)
            if *number >= (1u64 << 53) as f64 && digits.bytes().all(|b| b.is_ascii_digit()) =>
        {
            let subject = tree.excerpt.quoted();
            Err(tree
                .excerpt
                .problem(format!(
                    "{subject} has too many digits to be compared exactly as a number"
                ))
                .help("put it in single quotes, to compare the column as text"))
        }
        _ => Ok(()),
    }
}
