//! Guesses which columns are the key and the time, from their names and their values.

use std::cmp::Reverse;

use portent_events::read::{Description, Profile};
use portent_pattern::Type;

use super::column::{is_identifier, is_whole, mentions, words};
use super::sample::Sample;
use super::time;

/// Words for something that has a history of its own, the likeliest key first.
const OWNERS: &[&str] = &[
    "key",
    "mmsi",
    "case",
    "caseid",
    "customer",
    "user",
    "userid",
    "patient",
    "client",
    "account",
    "card",
    "vessel",
    "ship",
    "vehicle",
    "device",
    "sensor",
    "machine",
    "host",
    "session",
    "ip",
    "subject",
    "station",
    "meter",
    "unit",
    "ticker",
    "symbol",
    "store",
    "shop",
    "member",
    "player",
    "kunde",
    "konto",
    "cliente",
    "usuario",
    "utilisateur",
];

/// The names of columns; none where nothing fits.
pub struct Roles {
    pub key: Vec<String>,
    pub time: Vec<String>,
    pub time_format: Option<&'static str>,
}

impl Roles {
    pub fn guess(sample: &Sample) -> Self {
        let Description {
            columns,
            rows,
            has_header,
            ..
        } = &sample.description;
        let names = |columns: Vec<&Profile>| -> Vec<String> {
            columns.iter().map(|column| column.name.clone()).collect()
        };
        // A row without its key or its time is a bad row, so a column with gaps is a last resort.
        let is_filled = |column: &Profile, percent| column.missing * 100 <= rows * percent;
        let mut guesses = [1, 20].into_iter().map(|percent| {
            let filled = columns.iter().filter(|column| is_filled(column, percent));
            time::guess(sample, &Vec::from_iter(filled))
        });
        let found = guesses.find(|(time, _)| !time.is_empty());
        let (time, time_format) = found.unwrap_or_default();
        let time = names(time);
        // A key is text, so a `-` among its numbers is a key like any other.
        let others = (columns.iter())
            .filter(|column| is_filled(column, 1) || !column.unknowns.is_empty())
            .filter(|column| !time.contains(&column.name));
        let others = Vec::from_iter(others);
        let mut key = key(&others, *rows);
        if key.is_empty() && !has_header {
            key.extend(unnamed_key(&others, *rows));
        }
        Self {
            key: names(key),
            time,
            time_format,
        }
    }

    pub fn has(&self, column: &Profile) -> bool {
        self.key.contains(&column.name) || self.time.contains(&column.name)
    }
}

/// Without a header, the place and the values must tell: the first column, things that are counted
/// from 0 or 1 right after the time, or else the words with the most variety.
fn unnamed_key<'a>(columns: &[&'a Profile], rows: u64) -> Option<&'a Profile> {
    let could_be = |column: &&Profile| {
        let is_word = |(value, _): &(String, u64)| !value.contains([' ', '/']);
        column.kind != Type::Truth
            && is_whole(column)
            && column.distinct * 2 <= rows
            && column.common.iter().all(is_word)
    };
    let is_counted = |column: &Profile| match column.numbers[..] {
        [first, .., last] => {
            (0.0..=1.0).contains(&first)
                && last - first + 1.0 == column.distinct as f64
                && column.distinct > 2
        }
        _ => false,
    };
    let first = columns.first().copied().filter(could_be);
    let first = first.filter(|column| column.name == "c1" || is_counted(column));
    let words = columns.iter().copied().filter(could_be);
    let words = words.filter(|column| column.kind == Type::Text && column.distinct > 3);
    first.or(words.min_by_key(|column| Reverse(column.distinct)))
}

fn key<'a>(columns: &[&'a Profile], rows: u64) -> Vec<&'a Profile> {
    let rank = |column: &Profile| {
        if column.kind == Type::Truth || !is_whole(column) {
            return None;
        }
        let words = words(&column.name);
        // `customer` and `customer_id` name the customer; `customer_age` does not.
        let owner = mentions(column, OWNERS).filter(|&owner| {
            is_identifier(column) || words.last().is_some_and(|w| w.ends_with(OWNERS[owner]))
        });
        let repeats = column.distinct * 2 <= rows;
        match owner {
            // A snapshot has one row for each vessel, but a `key` that never repeats is a row's.
            Some(owner) if column.distinct < rows || OWNERS[owner] != "key" => Some((0, owner)),
            _ if words == ["id"] && column.distinct < rows => Some((1, 0)),
            _ if repeats && words.last().is_some_and(|word| word == "id") => Some((2, 0)),
            _ if repeats && has_values_of_identifiers(column) => Some((3, 0)),
            _ => None,
        }
    };
    let ranked = (columns.iter().enumerate()).filter_map(|(i, c)| Some((rank(c)?, i)));
    let Some((_, best)) = ranked.min() else {
        return Vec::new();
    };
    // As in `User, Card`, where each user's cards are numbered from 0.
    let counts_within = |column: &&&Profile| {
        matches!(rank(column), Some((0, _))) && column.numbers.last().is_some_and(|&n| n < 20.0)
    };
    let next = columns.get(best + 1).filter(counts_within);
    [columns[best]].into_iter().chain(next.copied()).collect()
}

/// Whether the values are like `227592820` or `pump-07`.
fn has_values_of_identifiers(column: &Profile) -> bool {
    let is_code = |value: &str| {
        value.starts_with(char::is_alphabetic)
            && value.ends_with(|c: char| c.is_ascii_digit())
            && !value.contains('/')
    };
    match (column.numbers.first(), column.numbers.last()) {
        (Some(&least), Some(&most)) => least >= 1e5 && most < 10.0 * least,
        _ => column.common.iter().all(|(value, _)| is_code(value)),
    }
}
