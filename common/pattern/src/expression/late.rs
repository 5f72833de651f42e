//! Late columns: what may not depend on one, and how the model sees what does.

use super::Checker;
use super::operation::{NEVER, Operation, Span};
use crate::syntax::{Excerpt, Setting, quoted};
use crate::{NodeId, Problem};

/// Whether two names may mean one column. The reader forgives case, spaces and underscores, and a
/// late column must stay late however it is spelt.
pub fn is_same_name(one: &str, other: &str) -> bool {
    let letters = |name: &str| {
        let name = name.trim_start_matches('#').to_lowercase();
        name.replace(|c: char| c == '_' || c.is_whitespace(), "")
    };
    letters(one) == letters(other)
}

impl<'a> Checker<'a> {
    /// The delay that `late` gives an operation, if that reads a column of the data or of a lookup.
    pub(super) fn own_delay(&self, operation: &Operation) -> i64 {
        let (Operation::Column(column)
        | Operation::LookupCell {
            typed_as: column, ..
        }) = *operation
        else {
            return 0;
        };
        let (column, late) = (self.columns.name(column), self.settings.late.iter());
        let delays = late.filter(|(name, _)| is_same_name(name, column));
        delays.map(|&(_, delay)| delay).max().unwrap_or(0)
    }

    /// The node of each column that `late` names.
    pub(crate) fn late_columns(&mut self) -> Result<Vec<NodeId>, Problem> {
        let late = self.settings.late.iter();
        let node = |&(name, _): &(&'a str, i64)| {
            if self.definitions.contains_key(name) {
                let message = format!(
                    "{} is a definition, and only a column is late",
                    quoted(name)
                );
                return Err(Problem::new(&["data", "late", name], message)
                    .help("name the columns that it is made from"));
            }
            Ok(self.name(name, Excerpt::whole(Setting::Late(name), name).at(0..0)))
        };
        late.map(node).collect()
    }

    /// Refuses a value that `user` needs at its own event, if it is known only later.
    pub(super) fn refuse_late(
        &self,
        node: NodeId,
        excerpt: Excerpt,
        user: &str,
    ) -> Result<(), Problem> {
        if self.drafts[node].delay == 0 {
            return Ok(());
        }
        let subject = excerpt.quoted();
        Err(excerpt
            .problem(format!(
                "{user} cannot depend on a late column, as {subject} does"
            ))
            .help("this is decided when the event arrives, before a column in `late` is known"))
    }

    /// A condition is seen whole, as it held at the latest event at which all of it is known.
    pub(crate) fn condition_as_seen(
        &mut self,
        node: NodeId,
        excerpt: Excerpt<'a>,
    ) -> Result<NodeId, Problem> {
        if self.settings.stops {
            self.refuse_late(node, excerpt, "a pattern with after_match = \"stop\"")?;
        }
        Ok(match self.drafts[node].delay {
            0 => node,
            _ => self.add(Operation::Known(node), excerpt),
        })
    }

    /// For each node so far, the node that the model sees in its place.
    pub(crate) fn nodes_as_seen(&mut self) -> Vec<NodeId> {
        let mut as_seen = Vec::with_capacity(self.drafts.len());
        for node in 0..self.drafts.len() {
            let draft = &self.drafts[node];
            if draft.delay == 0 {
                as_seen.push(node);
                continue;
            }
            let seen = match draft.operation.clone() {
                Operation::Span(span) if draft.delay != NEVER => Operation::Span(Span {
                    is_known_part: true,
                    ..span
                }),
                operation if operation.looks_back() || self.own_delay(&operation) > 0 => {
                    Operation::Known(node)
                }
                mut operation => {
                    operation
                        .operands_mut()
                        .into_iter()
                        .for_each(|x| *x = as_seen[*x]);
                    operation
                }
            };
            as_seen.push(self.add(seen, draft.excerpt));
        }
        as_seen
    }
}
