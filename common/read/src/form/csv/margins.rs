//! Rows that stand among the data but are no events: units below the header, and totals at the end.

use std::ops::ControlFlow;

use super::Csv;
use super::header::{Row, is_value};
use crate::cell::{self, TimeParser};
use crate::error::excerpt;
use crate::header::{Header, loosely};
use crate::request::Request;

const MOST_ROWS_OF_UNITS: usize = 4;
const MOST_ROWS_OF_TOTALS: usize = 4;

/// The words for a total, in the languages whose months are read.
const TOTALS: &str = "total totals totale totales totaal totaux gesamt gesamtergebnis gesamtsumme";
/// Words that an event might have too, so they count only in a row without a time.
const SUMMARIES: &str = "subtotal sum summe somme suma somma razem celkem average mean";

/// How many rows directly below the header hold units. Such a row has no value of its own, and has
/// words where the first row of data has numbers or times.
pub(super) fn count_units(request: &Request, header: &Header, below: &[Row]) -> usize {
    let table = &request.table;
    let parser = TimeParser::of(table);
    let is_datum = |cell: &String| {
        let is_clock = |three: &[u8]| matches!(three, [b'0'..=b'9', b':', b'0'..=b'9']);
        let fits = |format| parser.read(cell.as_bytes(), format).is_ok();
        // A quantity without a dimension has the unit 1.
        (cell != "1" && (is_value(cell) || table.time_format.as_ref().is_some_and(fits)))
            || (cell.starts_with(|c: char| c.is_ascii_digit())
                && cell.as_bytes().windows(3).any(is_clock))
    };
    let mut first_rows = below.iter().take(MOST_ROWS_OF_UNITS + 1);
    let Some(count) = first_rows.position(|row| row.cells.iter().any(is_datum)) else {
        return 0;
    };
    let placeholders = table.missing.values().flatten().map(ToString::to_string);
    let placeholders: Vec<_> = placeholders
        .chain(["?", "-", "1"].map(String::from))
        .collect();
    let times: Vec<_> = table
        .time
        .iter()
        .flat_map(|name| header.find(name))
        .collect();
    let holds_units = |row: &Row| {
        let pairs = row.cells.iter().zip(&below[count].cells).enumerate();
        let mut words = pairs.filter(|(_, (word, value))| {
            is_datum(value) && !cell::is_missing(word.as_bytes()) && !placeholders.contains(word)
        });
        // One word alone may be a bad value, unless it stands for the time or is drawn like a unit.
        match (words.next(), words.next()) {
            (Some((position, (word, _))), None) => {
                let is_alone = row.cells.iter().filter(|cell| !cell.is_empty()).count() == 1;
                times.contains(&position)
                    || (is_alone && header.len() > 1)
                    || (!word.starts_with('#') && word.contains(['/', '°', '%', '[', '(']))
            }
            (first, _) => first.is_some(),
        }
    };
    let (units, data) = (&below[..count], &below[count]);
    // Where the time is in a column, no row without one is an event.
    let lacks_time = |row: &Row| {
        let cell = |row: &Row, at: usize| row.cells.get(at).is_some_and(is_datum);
        times.iter().any(|&at| cell(data, at) && !cell(row, at))
    };
    let all_fit = units.iter().all(|row| holds_units(row) || lacks_time(row));
    // Plain counts have no unit, which is written as a dash.
    let is_dashes = |row: &Row| row.cells.iter().all(|cell| matches!(&cell[..], "" | "-"));
    if all_fit && units.iter().any(|row| holds_units(row) || is_dashes(row)) {
        count
    } else {
        0
    }
}

impl Csv {
    /// Takes the rows of totals off the end of a file, and gives a note on each.
    pub(super) fn strip_totals(&self, request: &Request, text: &mut Vec<u8>) -> Vec<String> {
        let (mut notes, mut end) = (Vec::new(), text.len());
        while end > 0 && notes.len() < MOST_ROWS_OF_TOTALS {
            let start = memchr::memrchr2(b'\n', b'\r', &text[..end - 1]).map_or(0, |at| at + 1);
            let (above, line) = text[..end].split_at(start);
            let mut cells = Vec::new();
            self.splitter.split(line, |record| {
                cells = record.names();
                ControlFlow::Break(())
            });
            end = start;
            if cells.iter().all(String::is_empty) {
                continue;
            }
            // With an odd number of quotes, this is only the end of a record.
            let is_whole = memchr::memchr_iter(b'"', line).count().is_multiple_of(2);
            if !is_whole || !self.is_total(request, &cells, above) {
                break;
            }
            cells.retain(|cell| !cell.is_empty());
            let row = excerpt(cells.join(", ").as_bytes());
            notes.push(format!(
                "a row at the end looks like totals, and is left out: {row}"
            ));
            text.truncate(start);
        }
        notes
    }

    fn is_total(&self, request: &Request, cells: &[String], above: &[u8]) -> bool {
        let cell = |column: usize| {
            // A column such as `_file` has no cell of its own.
            let position = self.positions[column];
            let is_own = self.names[position] == loosely(&request.names[column]);
            cells
                .get(position)
                .filter(|_| is_own)
                .map_or("", String::as_str)
        };
        let label = cells
            .iter()
            .find(|cell| !cell.is_empty() && !cell::is_number(cell.as_bytes()))
            .map_or("", String::as_str);
        let lower = label.to_lowercase();
        let words = || {
            lower
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
        };
        let is_among = |list: &str| words().any(|word| list.split(' ').any(|known| known == word));
        let (mut keys, mut times) = (
            request.key_columns().map(cell),
            request.time_columns().map(cell),
        );
        if !request.table.has_time() {
            let is_only_label = words().all(|word| word == "grand" || TOTALS.contains(word));
            let is_new = memchr::memmem::find(above, label.as_bytes()).is_none();
            return is_among(TOTALS) && is_only_label && is_new;
        }
        if is_among(TOTALS) || is_among(SUMMARIES) {
            return times.all(|time| time == label || !time.contains(|c: char| c.is_ascii_digit()));
        }
        // Totals without a label are numbers alone, with neither a key nor a time.
        let is_number = |cell: &String| cell.is_empty() || cell::is_number(cell.as_bytes());
        keys.len() > 0
            && (keys.all(str::is_empty) && times.all(str::is_empty))
            && cells.len() >= self.names.len()
            && cells.iter().all(is_number)
    }
}
