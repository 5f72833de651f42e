//! Columns of text, the key among them.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use unicode_normalization::UnicodeNormalization;

use super::{Cells, Complaint, Rejects, missing_line};
use crate::DecimalMark::{Comma, Point};
use crate::Texts;
use crate::cell::{self, Short};

pub(super) fn read(
    cells: Cells,
    column: usize,
    rejects: &mut Rejects,
    notes: &mut Vec<String>,
) -> Texts {
    let (slot, name) = (
        cells.request.slot_of(column),
        &cells.request.wanted[column].name,
    );
    let mut texts = Texts::default();
    let mut id = |row| intern(&mut texts, cells.get(row, slot), row, name, rejects);
    texts.ids = remembering(cells, slot, &mut id);
    notes.extend(gap_among_numbers(&texts).map(|gap| {
        let line = missing_line(name, gap);
        let (name, gap) = (serde_json::json!(name), serde_json::json!(gap));
        format!(
            "column {name} has {gap} among numbers, but is used only as text, in which that is not missing: \
             add {line}, or use the column as a number"
        )
    }));
    texts
}

/// A word such as `NA`, if all other values are numbers.
fn gap_among_numbers(texts: &Texts) -> Option<&str> {
    let is_gap = |text: &&str| cell::is_missing(text.as_bytes());
    let is_number = |text: &str| {
        [Point, Comma]
            .iter()
            .any(|&mark| cell::number(text.as_bytes(), mark).is_some())
    };
    let filled = || texts.dictionary.iter().filter(|text| !text.is_empty());
    let gap = filled().find(is_gap)?;
    let mut others = filled().filter(|text| !is_gap(text)).peekable();
    (others.peek().is_some() && others.all(is_number)).then_some(gap)
}

pub(super) fn keys(cells: Cells, rejects: &mut Rejects, notes: &mut Vec<String>) -> Texts {
    let (rows, slots) = (cells.grid.rows(), cells.request.key_slots());
    let mut keys = Texts::default();
    if slots.is_empty() {
        keys.ids = vec![keys.dictionary.intern(""); rows];
        return keys;
    }
    let (name, mut joined) = (cells.request.table.key.join(", "), Vec::new());
    let mut id = |row| {
        let key = match slots.len() {
            1 => cells.get(row, slots.start),
            _ => join(slots.clone().map(|slot| cells.get(row, slot)), &mut joined),
        };
        if key.is_empty() {
            rejects.add(row, &name, key, Complaint::new("the key is missing"));
        }
        intern(&mut keys, key, row, &name, rejects)
    };
    keys.ids = match slots.len() {
        1 => remembering(cells, slots.start, &mut id),
        _ => (0..rows).map(id).collect(),
    };
    notes.extend(keys.dictionary.iter().any(is_rounded).then(|| {
        format!(
            "column {name} has keys written like 1.23457E+15, so different keys may have become \
             one: export the data again, with that column as text"
        )
    }));
    keys
}

/// Asks for the id of each row, unless a recent row had the same short cell.
fn remembering(cells: Cells, slot: usize, id: &mut dyn FnMut(usize) -> u32) -> Vec<u32> {
    const MOST_REMEMBERED: usize = 1024;
    let size = cells.grid.rows().next_power_of_two().min(MOST_REMEMBERED);
    let (mut recent, hasher) = (vec![(0, 0); size], FixedState::default());
    // Bytes that are not text must reject their row each time.
    const NOT_ASCII: u128 = u128::from_le_bytes([0x80; 16]);
    let id = |(row, cell): (usize, Option<Short>)| match cell.map(Short::identity) {
        Some(cell) if cell & NOT_ASCII == 0 => {
            let known = &mut recent[hasher.hash_one(cell) as usize & (size - 1)];
            if known.0 != cell {
                *known = (cell, id(row));
            }
            known.1
        }
        _ => id(row),
    };
    cells.shorts(slot).enumerate().map(id).collect()
}

/// Whether a key looks as a long number does after a spreadsheet, or R, has saved it.
fn is_rounded(key: &str) -> bool {
    matches!(
        key.as_bytes(),
        [
            b'1'..=b'9',
            b'.' | b',',
            ..,
            b'E' | b'e',
            b'+',
            b'1'..=b'9',
            b'0'..=b'9'
        ]
    )
}

/// Empty if every part is.
fn join<'a, 'j>(
    parts: impl ExactSizeIterator<Item = &'a [u8]>,
    joined: &'j mut Vec<u8>,
) -> &'j [u8] {
    let last = parts.len() - 1;
    joined.clear();
    for (index, part) in parts.enumerate() {
        // Or else a/b with c, and a with b/c, would be one key.
        let needs_escapes = index < last && part.iter().any(|byte| b"/\\".contains(byte));
        for &byte in part {
            joined.extend((needs_escapes && b"/\\".contains(&byte)).then_some(b'\\'));
            joined.push(byte);
        }
        joined.extend((index < last).then_some(b'/'));
    }
    if joined.len() == last { &[] } else { joined }
}

#[inline]
fn intern(texts: &mut Texts, cell: &[u8], row: usize, column: &str, rejects: &mut Rejects) -> u32 {
    let dictionary = &mut texts.dictionary;
    dictionary
        .find_bytes(cell)
        .unwrap_or_else(|| match str::from_utf8(cell) {
            Ok(text) if text.is_ascii() => dictionary.intern(text),
            // macOS stores é as two characters.
            Ok(text) => dictionary.intern(&text.nfc().collect::<String>()),
            Err(_) => {
                rejects.add(row, column, cell, Complaint::new("is not text"));
                dictionary.intern("")
            }
        })
}
