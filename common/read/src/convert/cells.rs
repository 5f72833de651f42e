//! A grid as the settings see it.

use crate::cell::ShortCell;
use crate::form::{Grid, Layout, Span};
use crate::request::Request;

#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    pub request: &'a Request,
    pub layout: &'a Layout,
    pub grid: &'a Grid,
}

impl<'a> Cells<'a> {
    /// What messages call a column. The key and the time are called by all their parts.
    pub fn name(self, column: usize) -> String {
        let joined = [self.request.key_columns(), self.request.time_columns()];
        let parts = joined.into_iter().find(|parts| parts.contains(&column));
        self.request.names[parts.unwrap_or(column..column + 1)].join(", ")
    }

    /// A cell, which is empty if it stands for "unknown".
    #[inline(always)]
    pub fn get(self, row: usize, column: usize) -> &'a [u8] {
        let cell = self.grid.cell(row, column);
        match is_among(cell, &self.layout.placeholders[column]) {
            true => &[],
            false => cell,
        }
    }

    /// Reads a column: its short cells with `quickly`, and all that this leaves with `carefully`,
    /// which is given the row.
    #[inline(always)]
    pub fn read<T: Default + Clone>(
        self,
        column: usize,
        quickly: impl Fn(ShortCell) -> Option<T>,
        carefully: &mut dyn FnMut(usize) -> T,
    ) -> Vec<T> {
        let (mut values, mut left) = (vec![T::default(); self.grid.rows()], Vec::new());
        for (row, (value, cell)) in values.iter_mut().zip(self.short(column)).enumerate() {
            match cell.and_then(&quickly) {
                Some(read) => *value = read,
                None => left.push(row),
            }
        }
        for row in left {
            values[row] = carefully(row);
        }
        values
    }

    /// For each row, its cell if that is short, and neither canonical nor a placeholder.
    #[inline(always)]
    pub fn short(self, column: usize) -> impl ExactSizeIterator<Item = Option<ShortCell<'a>>> {
        let (text, placeholders) = (&self.grid.text[..], &self.layout.placeholders[column][..]);
        let short = move |row: &[Span]| {
            let (start, end) = (row[column].start as usize, row[column].end as usize);
            let cell = ShortCell::at_end_of(text.get(..end)?, end - start)?;
            (!row[column].is_canonical && !is_among(cell.bytes(), placeholders)).then_some(cell)
        };
        let rows = self.grid.cells.chunks_exact(self.grid.width.max(1));
        rows.map(short)
    }

    /// A row's time as one text, unless a part of it is missing.
    #[inline(always)]
    pub fn time<'j>(self, row: usize, joined: &'j mut Vec<u8>) -> Option<&'j [u8]>
    where
        'a: 'j,
    {
        let part = |column| Some(self.get(row, column)).filter(|cell| !cell.is_empty());
        let columns = self.request.time_columns();
        if columns.len() == 1 {
            return part(columns.start);
        }
        joined.clear();
        for column in columns {
            let part = part(column)?;
            // A column of whole numbers with a hole in it is saved as 2024.0.
            joined.extend_from_slice(part.strip_suffix(b".0").unwrap_or(part));
            joined.push(b' ');
        }
        Some(joined.trim_ascii_end())
    }
}

#[inline(always)]
fn is_among(cell: &[u8], placeholders: &[String]) -> bool {
    placeholders.iter().any(|text| text.as_bytes() == cell)
}
