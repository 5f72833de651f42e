//! Columns of numbers and of truth values. NaN is missing.

use super::{Converter, missing_setting};
use crate::DecimalMark::{self, Comma, Point};
use crate::error::excerpt;
use crate::form::{Fault, Severity, Typed};
use crate::{cell, printable};

impl Converter<'_> {
    pub(super) fn numbers(&mut self, column: usize) -> Vec<f64> {
        let cells = self.cells;
        let mark = self.notation.marks[column - cells.request.wanted_columns().start];
        // Until the mark is known, a point passes only where it is the custom. On live input an
        // unknown mark may be one that was contradicted, so custom does not count.
        let custom = cells
            .layout
            .customary_mark()
            .filter(|_| !cells.request.is_live());
        let is_in_doubt = |&byte: &u8| byte == b',' || (byte == b'.' && custom.is_none());
        let number = |row| {
            let cell = cells.get(row, column);
            let applied = match mark {
                _ if cell.is_empty() => return f64::NAN,
                _ if cells.grid.is_canonical(row, column) => Some(Point),
                None if cell.iter().any(is_in_doubt) => None,
                _ => mark.or(Some(Point)),
            };
            let number = applied.and_then(|mark| cell::number(cell, mark));
            number.unwrap_or_else(|| self.unusual_number(row, column, mark))
        };
        let mut numbers = match cells.grid.typed(column) {
            Some(Typed::Numbers(numbers)) => numbers.clone(),
            _ => (0..cells.grid.rows()).map(number).collect(),
        };
        let placeholders = cells.layout.placeholders[column].iter();
        for placeholder in placeholders.filter_map(|text| text.parse::<f64>().ok()) {
            for number in numbers.iter_mut().filter(|number| **number == placeholder) {
                *number = f64::NAN;
            }
        }
        // Whole numbers of 16 to 20 digits are mostly identifiers, which must not run together.
        let is_rounded = |number: &f64| (9_007_199_254_740_992.0..1e20).contains(&number.abs());
        if numbers.iter().any(is_rounded) {
            let name = cells.name(column);
            self.notes.push(format!(
                "`{name}` has numbers of 16 digits or more, which are rounded: \
                 compare identifiers as text"
            ));
        }
        numbers
    }

    /// Reads or rejects a cell that the column's mark does not read.
    #[cold]
    fn unusual_number(&mut self, row: usize, column: usize, mark: Option<DecimalMark>) -> f64 {
        let (cell, is_live) = (self.cells.get(row, column), self.cells.request.is_live());
        let cause = match (cell::number(cell, Point), cell::number(cell, Comma), mark) {
            (None, None, _) => return self.missing_or_not("a number", row, column),
            (Some(point), Some(comma), _) if point == comma => return point,
            (Some(only), None, None) | (None, Some(only), None) if is_live => return only,
            (.., Some(mark)) => format!("is not a number with decimal = \"{mark}\""),
            (.., None) => "does not show which sign is the decimal mark".to_owned(),
        };
        self.reject(row, column, cell, Fault::new(Severity::Doubt, cause));
        f64::NAN
    }

    pub(super) fn truths(&mut self, column: usize) -> Vec<f64> {
        const KIND: &str = "a truth value (true or false, yes or no, 1 or 0)";
        let rows = 0..self.cells.grid.rows();
        let truth = |row| match cell::truth(self.cells.get(row, column)) {
            Some(truth) => truth.into(),
            None => self.missing_or_not(KIND, row, column),
        };
        rows.map(truth).collect()
    }

    /// Rejects a cell that is not of this kind, unless it is a word for "unknown".
    fn missing_or_not(&mut self, kind: &str, row: usize, column: usize) -> f64 {
        let cell = self.cells.get(row, column);
        if !cell::is_missing(cell) {
            let setting = missing_setting(&self.cells.name(column), &excerpt(cell));
            let help = printable(&format!("if it stands for unknown, add {setting}"));
            let fault = Fault::bad_row(format!("is not {kind}")).help(help);
            self.reject(row, column, cell, fault);
        }
        f64::NAN
    }
}
