//! Guesses which columns hold an event's time.

use std::cmp::Reverse;
use std::ops::Range;

use jiff::fmt::strtime::BrokenDownTime;
use portent_events::read::Profile;
use portent_pattern::Type;

use super::column::{is_whole, mentions, words};
use super::sample::Sample;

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
pub const RECENT: Range<i64> = 1_000_000_000_000_000..4_102_444_800_000_000;

/// Times that the reader does not detect: a web server's, which spaces may cut in two, and a date
/// beside a spreadsheet's clock time.
const SPELLINGS: [&str; 6] = [
    "[%d/%b/%Y:%H:%M:%S %z]",
    "[%d/%b/%Y:%H:%M:%S]",
    "[%d/%b/%Y:%H:%M:%S",
    "[%a %b %d %H:%M:%S %Y]",
    "%Y-%m-%d 1899-12-30 %H:%M:%S",
    "%Y-%m-%d 1899-12-31 %H:%M:%S",
];

/// The columns of the time, and its format if that must be given.
pub fn guess<'a>(
    sample: &Sample,
    columns: &[&'a Profile],
) -> (Vec<&'a Profile>, Option<&'static str>) {
    let spelt = columns
        .windows(2)
        .chain(columns.windows(1))
        .find_map(|parts| {
            let cells = Vec::from_iter(parts.iter().map(|part| sample.cells(part).get(0)));
            let text = cells.join(" ");
            let fits = |format: &&str| BrokenDownTime::parse(format, &text).is_ok();
            Some((parts.to_vec(), Some(SPELLINGS.into_iter().find(fits)?)))
        });
    spelt.unwrap_or_else(|| (detected(sample, columns), None))
}

/// Whether a web server's log was cut at some other sign than its spaces.
pub fn is_inside_a_cell(sample: &Sample) -> bool {
    let first = sample.description.columns.first();
    let after_bracket = first.and_then(|first| sample.cells(first).get(0).split_once(" ["));
    after_bracket
        .is_some_and(|(_, rest)| BrokenDownTime::parse_prefix(&SPELLINGS[0][1..], rest).is_ok())
}

fn detected<'a>(sample: &Sample, columns: &[&'a Profile]) -> Vec<&'a Profile> {
    let clock = |date: &Profile| clock(sample, columns, date);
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
            Type::Number if is_day_of_month(column) => return None,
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
    let date: Option<Vec<&Profile>> = ["year", "month", "day"]
        .into_iter()
        .map(|name| named(columns, name))
        .collect();
    match (single.min_by_key(|(rank, ..)| *rank), date) {
        (Some(((0, _), column, true)), _) => [vec![column], clock(column)].concat(),
        (Some(((0, _), column, _)), _) | (Some((_, column, _)), None) => vec![column],
        (_, Some(date)) => [&date[..], &clock(date[2])].concat(),
        (None, None) => Vec::new(),
    }
}

fn is_day_of_month(column: &Profile) -> bool {
    words(&column.name) == ["date"] && column.numbers.last().is_some_and(|&last| last <= 31.0)
}

fn named<'a>(columns: &[&'a Profile], name: &str) -> Option<&'a Profile> {
    columns.iter().copied().find(|c| words(&c.name) == [name])
}

/// The columns that give the time of day on that date.
fn clock<'a>(sample: &Sample, columns: &[&'a Profile], date: &Profile) -> Vec<&'a Profile> {
    let is_half = |value: &str| ["am", "pm"].contains(&&*value.to_lowercase());
    let half = columns
        .iter()
        .copied()
        .find(|column| all_common(column, is_half));
    // A duration looks like a clock time too, so the name and the place decide.
    let place = columns
        .iter()
        .position(|column| column.name == date.name)
        .unwrap_or(0);
    let clocks = columns
        .iter()
        .copied()
        .enumerate()
        .filter(|&(other, column)| {
            other != place && (is_clock(column) || is_clock_in_digits(sample, column))
        });
    let rank = |&(other, column): &(usize, &Profile)| {
        (mentions(column, TIMES).is_none(), other.abs_diff(place + 1))
    };
    if let Some((_, clock)) = clocks.min_by_key(rank) {
        return [clock].into_iter().chain(half).collect();
    }
    let part = |(names, most): ([&str; 2], f64)| {
        let is_in_range = |c: &&Profile| c.numbers.last().is_some_and(|&last| last <= most);
        (names.into_iter().find_map(|name| named(columns, name)))
            .filter(|column| is_whole(column))
            .filter(is_in_range)
    };
    let parts = [
        (["hour", "hr"], 24.0),
        (["minute", "minutes"], 59.0),
        (["second", "seconds"], 59.0),
    ];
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

/// Whether a column named for a time holds hours, or values like `0930` or `093005`. Without their
/// leading zeros, `15` could be either an hour or a quarter past midnight.
fn is_clock_in_digits(sample: &Sample, column: &Profile) -> bool {
    let is_named = words(&column.name)
        .last()
        .is_some_and(|word| word == "time");
    let values = || {
        sample
            .cells(column)
            .dictionary
            .iter()
            .filter(|value| !value.is_empty())
    };
    let fits = |(widths, most): (&[usize], f64)| {
        column.numbers.last().is_some_and(|&last| last <= most)
            && values().all(|value| {
                widths.contains(&value.len()) && value.bytes().all(|byte| byte.is_ascii_digit())
            })
    };
    let is_hour = words(&column.name).len() == 1 && fits((&[1, 2], 24.0));
    is_named && (is_hour || fits((&[4], 2400.0)) || fits((&[6], 240_000.0)))
}

fn all_common(column: &Profile, holds: impl Fn(&str) -> bool) -> bool {
    !column.common.is_empty() && column.common.iter().all(|(value, _)| holds(value))
}
