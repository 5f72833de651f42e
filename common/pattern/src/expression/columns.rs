//! The type of each column, inferred from its uses.
//!
//! `a > 5` makes `a` a number. `a == b` says only that both have one type, so such columns share
//! a class, which any later use of either can settle. A class that nothing settles is text.

use foldhash::HashMap;

use crate::syntax::Excerpt;
use crate::{Column, Type};

#[derive(Default)]
pub(super) struct Columns<'a> {
    /// A column that is read as a stated type has an entry apart from its other uses.
    index_of: HashMap<(String, Option<Type>), usize>,
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    name: String,
    first_named: Excerpt<'a>,
    /// A column of the same class. Following these leads to the one that speaks for the class.
    same_as: usize,
    /// The class's type, and the use that settled it.
    settled: Option<(Type, Excerpt<'a>)>,
}

impl<'a> Columns<'a> {
    pub(super) fn named(
        &mut self,
        name: &str,
        stated: Option<Type>,
        excerpt: Excerpt<'a>,
    ) -> usize {
        *self
            .index_of
            .entry((name.to_owned(), stated))
            .or_insert_with(|| {
                let index = self.entries.len();
                self.entries.push(Entry {
                    name: name.to_owned(),
                    first_named: excerpt,
                    same_as: index,
                    settled: stated.map(|kind| (kind, excerpt)),
                });
                index
            })
    }

    pub(super) fn name(&self, column: usize) -> &str {
        &self.entries[column].name
    }

    pub(super) fn settled(&mut self, column: usize) -> Option<(Type, Excerpt<'a>)> {
        let class = self.class(column);
        self.entries[class].settled
    }

    pub(super) fn settle(&mut self, column: usize, kind: Type, by: Excerpt<'a>) {
        let class = self.class(column);
        self.entries[class].settled = Some((kind, by));
    }

    /// Gives two unsettled columns one type.
    pub(super) fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.class(one), self.class(other));
        self.entries[one].same_as = other;
    }

    pub(super) fn finish(mut self) -> Vec<Column> {
        (0..self.entries.len())
            .map(|index| {
                let kind = self.settled(index).map_or(Type::Text, |(kind, _)| kind);
                let entry = &mut self.entries[index];
                Column {
                    name: std::mem::take(&mut entry.name),
                    kind,
                    setting: entry.first_named.setting.path(),
                    span: entry.first_named.span(),
                }
            })
            .collect()
    }

    fn class(&mut self, mut column: usize) -> usize {
        while self.entries[column].same_as != column {
            // Skipping every other link keeps later searches short.
            let next = self.entries[self.entries[column].same_as].same_as;
            self.entries[column].same_as = next;
            column = next;
        }
        column
    }
}
