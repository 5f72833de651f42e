//! A grid as the settings see it.

use crate::form::{Grid, Layout};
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
        let is_cell = |placeholder: &String| placeholder.as_bytes() == cell;
        match self.layout.placeholders[column].iter().any(is_cell) {
            true => &[],
            false => cell,
        }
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
