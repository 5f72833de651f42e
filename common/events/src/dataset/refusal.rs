//! Why data that was read well makes no dataset, and the way out.

use std::collections::HashSet;

use portent_pattern::internal::Compiled;
use portent_pattern::{Problem, Type, quote_text};

use super::Dropped;
use crate::Error;
use crate::read::{DataError, Reading};
use crate::recognise::{Alphabet, SymbolNodes};

/// `slip` is a misspelt text in the filter.
pub(super) fn no_events(reading: &Reading, dropped: Dropped, slip: Option<String>) -> Error {
    let rows = reading.rows;
    if dropped.filtered > 0 {
        let message = match dropped.outside_period {
            0 => format!("no events are left: `filter` is true for none of the {rows} rows"),
            outside => format!(
                "no events are left: {outside} rows lie outside `from` and `until`, \
                 and `filter` is true for none of the other {}",
                dropped.filtered
            ),
        };
        let help = "a comparison with a missing value is not true, and text must match exactly";
        return Problem::new(&["data", "filter"], message)
            .help(slip.unwrap_or(help.to_owned()))
            .into();
    }
    let (cause, help) = match reading.skipped.first() {
        _ if rows > 0 => (
            format!("no events are left: all {rows} rows lie outside `from` and `until`"),
            Some("without them, `coordinator check` shows the times that the data spans".into()),
        ),
        Some(first) => (
            format!(
                "no events are left: all {} rows are bad, and the first is {first}",
                reading.skipped_rows
            ),
            first.help.clone(),
        ),
        None => ("there are no events: the data has no rows".to_owned(), None),
    };
    Error::Data(DataError {
        file: match &reading.files[..] {
            [first, _, ..] => format!("{first} and {} more", reading.files.len() - 1),
            files => files.concat(),
        },
        line: None,
        column: None,
        value: None,
        cause,
        help,
    })
}

pub(super) fn too_many_events() -> Problem {
    let message = "the data has more than 4,294,967,295 events, which is the limit";
    Problem::new(&["data"], message).help("keep fewer, with `filter`, `from`, `until` or `every`")
}

/// `is_pattern` tells too many partial matches from too many instances of workflows.
pub(super) fn crowded(key: &str, is_pattern: bool) -> Problem {
    let whose = match key {
        "" => "the data".to_owned(),
        _ => format!("the key {}", quote_text(key)),
    };
    if is_pattern {
        let message =
            format!("{whose} has more than the limit of 10,000 different partial matches");
        return Problem::new(&["pattern", "match"], message)
            .help("let them run out, with `within`, `window` or `max_gap`, or name fewer events");
    }
    let message = format!("{whose} has more than the limit of 100,000 instances of workflows");
    Problem::new(&["workflow"], message)
        .help("make `per` the data's `key`, or end sequences with `ends`, `max_gap` or `reset`")
}

/// Blames the feature that has shown the most values in `alphabet`, whose symbols are `selection`'s.
#[cold]
pub(super) fn too_many_symbols(
    compiled: &Compiled,
    selection: &SymbolNodes,
    alphabet: &Alphabet,
) -> Problem {
    const LIMIT: &str = "the data has more than 4,096 symbols, which is the limit";
    let symbols = alphabet.symbols.iter();
    let combinations: HashSet<u64> = symbols.clone().map(|symbol| symbol.conditions).collect();
    let widest = (compiled.features.iter().enumerate())
        .filter_map(|(number, feature)| {
            let place = selection.features.iter().position(|&n| n == feature.node)?;
            let values = symbols.clone().map(|s| s.features[place].to_string());
            Some((values.collect::<HashSet<_>>().len(), number, feature))
        })
        .max_by_key(|&(values, number, _)| (values, number));

    match widest {
        Some((values, number, feature)) if values >= combinations.len() => {
            let message = format!("{LIMIT}: this feature alone takes at least {values} values");
            let help = match compiled.nodes[feature.node].kind {
                Type::Number => "cut it into a few ranges with bins(x, 10, 20, 50), or drop it",
                Type::Text => "test for the values that matter with x in ('a', 'b'), or drop it",
                Type::Truth => "every combination of features is a symbol: use fewer of them",
            };
            Problem::new(&["pattern", "features", &number.to_string()], message).help(help)
        }
        _ => {
            let count = combinations.len();
            let message = format!("{LIMIT}: the conditions hold in at least {count} combinations");
            Problem::new(&["pattern", "match"], message).help("use fewer conditions or features")
        }
    }
}
