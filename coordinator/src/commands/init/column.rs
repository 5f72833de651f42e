//! What a column's name and values say about it.

use portent_events::read::Profile;

const IDENTIFIERS: &[&str] = &[
    "id", "uuid", "no", "number", "num", "name", "code", "nr", "index", "idx",
];
/// Words for a verdict on an event, which someone usually gives later.
const LABELS: &[&str] = &[
    "fraud",
    "label",
    "target",
    "class",
    "outcome",
    "anomaly",
    "churn",
    "chargeback",
    "laundering",
];

/// The words of `TX_DATETIME`, `BaseDateTime` or `# Timestamp`, in lower case.
pub fn words(name: &str) -> Vec<String> {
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

/// Whether the column is like `TX_FRAUD`: it is named for a verdict, and has few values.
pub fn is_label(column: &Profile) -> bool {
    let words = words(&column.name);
    // A vessel's class describes it, while a column called only `Class` is a verdict.
    let is_verdict = |label: usize| LABELS[label] != "class" || words.len() == 1;
    mentions(column, LABELS).is_some_and(is_verdict) && column.distinct <= 10
}
