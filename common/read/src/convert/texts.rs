//! Columns of text, the key among them.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use unicode_normalization::UnicodeNormalization;

use super::{Cells, Converter, missing_setting};
use crate::cell;
use crate::form::{Fault, Span};
use crate::{Dictionary, Texts};

impl Converter<'_> {
    pub(super) fn texts(&mut self, column: usize) -> Texts {
        let (cells, mut dictionary) = (self.cells, Dictionary::default());
        let spellings =
            (cells.request.truth_spellings).get(column - cells.request.wanted_columns().start);
        let ids = cached_ids(cells, column, &mut |row| {
            let cell = match (cells.get(row, column), spellings) {
                (b"false", Some([Some(text), _])) | (b"true", Some([_, Some(text)]))
                    if cells.grid.is_canonical(row, column) =>
                {
                    text.as_bytes()
                }
                (cell, _) => cell,
            };
            self.intern(&mut dictionary, cell, row, column)
        });
        if let Some(word) = missing_word_among_numbers(&dictionary)
            && !cells.request.is_only_recorded(column)
        {
            let name = cells.name(column);
            let setting = missing_setting(&name, word);
            let (name, word) = (serde_json::json!(name), serde_json::json!(word));
            self.notes.push(format!(
                "column {name} has {word} among numbers, but is used only as text, in which that \
                 is not missing: add {setting}, or use the column as a number"
            ));
        }
        Texts { ids, dictionary }
    }

    pub(super) fn keys(&mut self) -> Texts {
        let (cells, columns) = (self.cells, self.cells.request.key_columns());
        let (mut dictionary, mut joined) = (Dictionary::default(), Vec::new());
        let mut id = |row| {
            let key = match columns.len() {
                1 => cells.get(row, 0),
                _ => join(columns.clone().map(|at| cells.get(row, at)), &mut joined),
            };
            if key.is_empty() {
                self.reject(row, 0, key, Fault::bad_row("the key is missing"));
            }
            self.intern(&mut dictionary, key, row, 0)
        };
        let ids = match columns.len() {
            0 => vec![dictionary.intern(""); cells.grid.rows()],
            1 => cached_ids(cells, 0, &mut id),
            _ => (0..cells.grid.rows()).map(id).collect(),
        };
        if dictionary.iter().any(looks_rounded) {
            let name = cells.name(0);
            self.notes.push(format!(
                "column {name} has keys written like 1.23457E+15, so different keys may have \
                 become one: export the data again, with that column as text"
            ));
        }
        Texts { ids, dictionary }
    }

    #[inline]
    fn intern(&mut self, texts: &mut Dictionary, cell: &[u8], row: usize, column: usize) -> u32 {
        let known = texts.find_bytes(cell);
        known.unwrap_or_else(|| match self.text_of(cell) {
            Some(text) if text.is_ascii() => texts.intern(text),
            // macOS stores é as two characters.
            Some(text) => texts.intern(&text.nfc().collect::<String>()),
            None if self.cells.request.is_only_recorded(column) => {
                texts.intern(&String::from_utf8_lossy(cell))
            }
            None => {
                self.reject(row, column, cell, Fault::bad_row("is not text"));
                texts.intern("")
            }
        })
    }
}

/// A word such as `NA`, if all other values are numbers.
fn missing_word_among_numbers(texts: &Dictionary) -> Option<&str> {
    let is_missing = |text: &&str| cell::is_missing(text.as_bytes());
    let word = texts.iter().find(|t| !t.is_empty() && is_missing(t))?;
    let mut others = texts.iter().filter(|text| !is_missing(text)).peekable();
    (others.peek().is_some() && others.all(|text| cell::is_number(text.as_bytes()))).then_some(word)
}

/// Calls `id` with each row, unless a recent row had the same short cell. Such a cell is compared as
/// one number, which is much quicker than a look-up in the dictionary.
fn cached_ids(cells: Cells, column: usize, id: &mut dyn FnMut(usize) -> u32) -> Vec<u32> {
    const LARGEST_CACHE: usize = 1024;
    // Bytes that are not text must reject their row each time, so only ASCII is cached.
    const NOT_ASCII: u128 = u128::from_le_bytes([0x80; 16]);
    let grid = cells.grid;
    let as_number = |span: Span| {
        let (end, length) = (span.end as usize, span.end - span.start);
        let bytes = u128::from_le_bytes(*grid.text[..end].last_chunk()?);
        let is_cached = (1..16).contains(&length) && !span.is_canonical;
        // The bytes before the cell make way for its length.
        let number = is_cached.then(|| bytes & !(u128::MAX >> (8 * length)) | u128::from(length));
        number.filter(|number| number & NOT_ASCII == 0)
    };
    let size = grid.rows().next_power_of_two().min(LARGEST_CACHE);
    let (mut cache, hasher) = (vec![(0, 0); size], FixedState::default());
    let id = |(row, spans): (usize, &[Span])| {
        let Some(cell) = as_number(spans[column]) else {
            return id(row);
        };
        let cached = &mut cache[hasher.hash_one(cell) as usize & (size - 1)];
        if cached.0 != cell {
            *cached = (cell, id(row));
        }
        cached.1
    };
    let rows = grid.cells.chunks_exact(grid.width.max(1));
    rows.enumerate().map(id).collect()
}

/// Whether a key looks as a long number does after a spreadsheet, or R, has saved it.
fn looks_rounded(key: &str) -> bool {
    let [b'1'..=b'9', b'.' | b',', rest @ ..] = key.as_bytes() else {
        return false;
    };
    matches!(rest, [.., b'E' | b'e', b'+', b'1'..=b'9', b'0'..=b'9'])
}

/// Joins a key's parts with slashes. The key is empty if every part is.
fn join<'a, 'j>(
    parts: impl ExactSizeIterator<Item = &'a [u8]>,
    joined: &'j mut Vec<u8>,
) -> &'j [u8] {
    let last = parts.len() - 1;
    joined.clear();
    for (index, part) in parts.enumerate() {
        for &byte in part {
            // Without escapes, a/b with c and a with b/c would be one key.
            joined.extend((index < last && matches!(byte, b'/' | b'\\')).then_some(b'\\'));
            joined.push(byte);
        }
        joined.extend((index < last).then_some(b'/'));
    }
    if joined.len() == last { &[] } else { joined }
}
