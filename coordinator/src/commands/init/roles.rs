//! Guesses which columns are the key and the time, from their names and their values.

use std::cmp::Reverse;
use std::ops::Range;

use portent_events::read::{Description, Profile};
use portent_pattern::Type;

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
const IDENTIFIERS: &[&str] = &["id", "uuid", "no", "number", "num", "name", "code", "nr"];
const TIMES: &[&str] = &[
    "timestamp",
    "datetime",
    "time",
    "date",
    "t",
    "ts",
    "epoch",
    "datum",
    "zeit",
    "fecha",
];
/// Words for a time that belongs to the key, and not to the event.
const LIFELONG: &[&str] = &["birth", "dob", "born", "expiry", "expires", "signup"];
/// From 2001 to 2100, in microseconds. An unnamed number is a time only in here.
const RECENT: Range<i64> = 1_000_000_000_000_000..4_102_444_800_000_000;

/// The names of columns; none where nothing fits.
pub struct Roles {
    pub key: Vec<String>,
    pub time: Vec<String>,
}

impl Roles {
    pub fn guess(description: &Description) -> Self {
        let names = |columns: Vec<&Profile>| -> Vec<String> {
            columns.iter().map(|column| column.name.clone()).collect()
        };
        // A row without its key or its time is a bad row.
        let is_filled = |column: &&Profile| column.missing * 100 <= description.rows;
        let columns = description.columns.iter();
        let time = names(time(&Vec::from_iter(columns.clone().filter(is_filled))));
        // A key is text, so a `-` among its numbers is a key like any other.
        let others = columns
            .filter(|column| is_filled(column) || !column.unknowns.is_empty())
            .filter(|column| !time.contains(&column.name));
        let key = names(key(&Vec::from_iter(others), description.rows));
        Self { key, time }
    }

    pub fn has(&self, column: &Profile) -> bool {
        self.key.contains(&column.name) || self.time.contains(&column.name)
    }
}

/// The words of `TX_DATETIME`, `BaseDateTime` or `# Timestamp`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for c in name.chars() {
        if c.is_uppercase() && after_lower_case {
            spaced.push(' ');
        }
        after_lower_case = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphabetic());
    words
        .filter(|word| !word.is_empty())
        .map(Into::into)
        .collect()
}

/// The place of the first of `known` that is in the column's name. The longer ones may also be
/// part of a word, as in `sourcemmsi`.
pub fn mentions(column: &Profile, known: &[&str]) -> Option<usize> {
    let words = words(&column.name);
    known.iter().position(|known| {
        let is_part = |word: &String| word.starts_with(known) || word.ends_with(known);
        (words.iter()).any(|word| word == known || known.len() > 3 && is_part(word))
    })
}

pub fn is_whole(column: &Profile) -> bool {
    column.numbers.iter().all(|number| number.fract() == 0.0)
}

/// Whether the name ends as `TERMINAL_ID` and `Merchant Name` do.
pub fn is_identifier(column: &Profile) -> bool {
    (words(&column.name).last()).is_some_and(|word| IDENTIFIERS.contains(&word.as_str()))
}

fn time<'a>(columns: &[&'a Profile]) -> Vec<&'a Profile> {
    let clock = clock(columns);
    let single = columns.iter().copied().filter_map(|column| {
        let times = column.times.as_ref()?;
        let name = mentions(column, TIMES);
        let is_recent = RECENT.contains(&times.first) && RECENT.contains(&times.last);
        let is_in_order = times.in_order > 0.9 && column.distinct > 1;
        let rank = match column.kind {
            _ if mentions(column, LIFELONG).is_some() => return None,
            // Most years and months say when a thing was built, or expires.
            _ if times.lacks_days => {
                let is_period = column.kind == Type::Text && words(&column.name) == ["month"];
                (name.is_some() || is_period).then_some(2)?
            }
            Type::Text if !is_clock(column) => 0,
            Type::Number if is_recent && (name.is_some() || is_in_order) => 0,
            Type::Number if name.is_some() && is_in_order => 1,
            _ => return None,
        };
        // An event's own time takes more values than one that belongs to its key.
        let rank = (
            rank,
            (name.unwrap_or(usize::MAX), Reverse(column.distinct.ilog2())),
        );
        Some((rank, column, times.lacks_clock))
    });
    let date = ["year", "month", "day"]
        .into_iter()
        .map(|name| named(columns, name))
        .collect();
    match (single.min_by_key(|(rank, ..)| *rank), date) {
        (Some(((0, _), column, true)), _) => [column].into_iter().chain(clock).collect(),
        (Some(((0, _), column, _)), _) | (Some((_, column, _)), None) => vec![column],
        (_, Some(date)) => Vec::into_iter(date).chain(clock).collect(),
        (None, None) => Vec::new(),
    }
}

fn named<'a>(columns: &[&'a Profile], name: &str) -> Option<&'a Profile> {
    columns.iter().copied().find(|c| words(&c.name) == [name])
}

/// The columns that give the time of day.
fn clock<'a>(columns: &[&'a Profile]) -> Vec<&'a Profile> {
    let is_half = |value: &str| ["am", "pm"].contains(&&*value.to_lowercase());
    let half = columns
        .iter()
        .copied()
        .find(|column| all_common(column, is_half));
    if let Some(clock) = columns.iter().copied().find(|column| is_clock(column)) {
        return [clock].into_iter().chain(half).collect();
    }
    let part = |(name, most): (&str, f64)| {
        let is_in_range = |c: &&Profile| c.numbers.last().is_some_and(|&last| last <= most);
        named(columns, name)
            .filter(|column| is_whole(column))
            .filter(is_in_range)
    };
    let parts = [("hour", 24.0), ("minute", 59.0), ("second", 59.0)];
    parts.into_iter().map_while(part).collect()
}

/// Whether the values are like `6:21`, `18:05:59` or `18.05.59`.
fn is_clock(column: &Profile) -> bool {
    let is_named = words(&column.name) == ["time"];
    all_common(column, |value| {
        let is_dotted = is_named && value.len() == 8 && value.matches('.').count() == 2;
        let hour = value.split_once(if is_dotted { '.' } else { ':' });
        matches!(hour.map(|(hour, _)| hour.parse::<u8>()), Some(Ok(0..=24)))
    })
}

fn all_common(column: &Profile, holds: impl Fn(&str) -> bool) -> bool {
    !column.common.is_empty() && column.common.iter().all(|(value, _)| holds(value))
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
        value.starts_with(char::is_alphabetic) && value.ends_with(|c: char| c.is_ascii_digit())
    };
    match (column.numbers.first(), column.numbers.last()) {
        (Some(&least), Some(&most)) => least >= 1e5 && most < 10.0 * least,
        _ => column.common.iter().all(|(value, _)| is_code(value)),
    }
}
