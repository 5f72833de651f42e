//! An expression as it was written.

use super::Excerpt;
use crate::{Arithmetic, Comparison};

#[derive(Debug)]
pub(crate) struct Tree<'a> {
    pub(crate) form: Form<'a>,
    pub(crate) excerpt: Excerpt<'a>,
}

/// Chains of one operator are flat, so a tree is no deeper than its nesting allows.
#[derive(Debug)]
pub(crate) enum Form<'a> {
    Number(f64),
    /// A length of time, in microseconds.
    Duration(i64),
    /// `N events`, which only a span can be.
    Events(f64),
    /// `by = expression`, which only a function's last argument can be.
    By(Box<Tree<'a>>),
    Text(String),
    Truth(bool),
    /// A definition or a column.
    Name(String),
    Call(Excerpt<'a>, Vec<Tree<'a>>),
    Negate(Box<Tree<'a>>),
    Arithmetic(Box<Tree<'a>>, Vec<(Arithmetic, Tree<'a>)>),
    Compare(Comparison, Box<Tree<'a>>, Box<Tree<'a>>),
    In(Box<Tree<'a>>, Vec<Tree<'a>>),
    Not(Box<Tree<'a>>),
    And(Vec<Tree<'a>>),
    Or(Vec<Tree<'a>>),
}

impl<'a> Tree<'a> {
    /// Every name in the expression, from left to right.
    pub(crate) fn names(&self) -> Vec<(&str, Excerpt<'a>)> {
        let mut names = Vec::new();
        for tree in self.all_parts() {
            if let Form::Name(name) = &tree.form {
                names.push((name.as_str(), tree.excerpt));
            }
        }
        names
    }

    /// This tree and all inside it, from left to right.
    pub(crate) fn all_parts(&self) -> Vec<&Self> {
        let (mut parts, mut pending) = (Vec::new(), vec![self]);
        while let Some(tree) = pending.pop() {
            parts.push(tree);
            match &tree.form {
                Form::Number(_) | Form::Text(_) | Form::Truth(_) => {}
                Form::Duration(_) | Form::Events(_) | Form::Name(_) => {}
                Form::Negate(x) | Form::Not(x) | Form::By(x) => pending.push(x),
                Form::Compare(_, left, right) => pending.extend([&**right, left]),
                Form::Arithmetic(first, rest) => {
                    pending.extend(rest.iter().rev().map(|(_, x)| x).chain([&**first]));
                }
                Form::In(x, list) => pending.extend(list.iter().rev().chain([&**x])),
                Form::Call(_, list) | Form::And(list) | Form::Or(list) => {
                    pending.extend(list.iter().rev());
                }
            }
        }
        parts
    }
}
