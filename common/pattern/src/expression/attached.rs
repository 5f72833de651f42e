//! How expressions refer to `[areas]` and to the columns of a `[lookup]`.

use super::Checker;
use super::arguments::Call;
use super::operation::{AreaQuestion, Operation};
use crate::syntax::{Excerpt, Setting, quoted};
use crate::{NodeId, Problem, Type, nearest, quote_text};

impl<'a> Checker<'a> {
    /// The node of a column of the data or, if it is named like `vessels.type`, of a lookup.
    pub(super) fn column_or_cell(
        &mut self,
        name: &str,
        stated: Option<Type>,
        excerpt: Excerpt<'a>,
    ) -> NodeId {
        let entry = self.columns.named(name, stated, excerpt);
        let mut lookups = self.settings.lookups.iter().enumerate();
        let found = lookups.find_map(|(lookup, (table, on))| {
            Some((
                lookup,
                *table,
                on,
                name.strip_prefix(table)?.strip_prefix('.')?,
            ))
        });
        let Some((lookup, table, on, column)) = found else {
            return self.add(Operation::Column(entry), excerpt);
        };
        let key = on.iter().map(|&name| {
            let excerpt = Excerpt::whole(Setting::On(table), name).at(0..0);
            let column = self.columns.named(name, Some(Type::Text), excerpt);
            self.add(Operation::Column(column), excerpt)
        });
        let key = key.collect();
        let cell = Operation::LookupCell {
            lookup,
            row: self.add(Operation::LookupRow { lookup, key }, excerpt),
            column: column.to_owned(),
            typed_as: entry,
        };
        self.add(cell, excerpt)
    }
}

impl Call<'_, '_> {
    /// `function(lon, lat, 'ports')`.
    pub(super) fn area(&mut self, question: AreaQuestion) -> Result<Operation, Problem> {
        let (lon, lat, third) = (self.number(0)?, self.number(1)?, self.any(2)?);
        let (known, excerpt) = (&self.checker.settings.areas, self.arguments[2].excerpt);
        let Operation::Text(name) = self.checker.operation(third) else {
            let message = format!(
                "expected the name of some areas in single quotes, found {}",
                excerpt.quoted()
            );
            return Err(excerpt
                .problem(message)
                .help("for [areas.ports], write 'ports'"));
        };
        let Some(areas) = known.iter().position(|known| known == name) else {
            let help = match nearest(name, known) {
                Some(near) => format!("did you mean {}?", quote_text(near)),
                None => {
                    format!("add a table [areas.{name:.60}], with the `path` of a GeoJSON file")
                }
            };
            return Err(excerpt
                .problem(format!("no areas are named {}", quoted(name)))
                .help(help));
        };
        Ok(Operation::Area {
            question,
            areas,
            lon,
            lat,
        })
    }
}
