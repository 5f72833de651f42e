//! The names of months and weekdays. Three letters or more name one, if they begin no other's name.

/// The months in English, German, French, Spanish, Italian, Portuguese and Dutch.
pub(super) const MONTHS: [&str; 12] = [
    "january januari jänner janvier enero gennaio janeiro",
    "february februari février febrero febbraio fevereiro",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may maio mayo maggio mei",
    "june junio juin giugno junho",
    "july julio juillet luglio julho",
    "augustus août agosto",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
];
pub(super) const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

pub(super) fn begins_one_of(word: &str, names: &str) -> bool {
    let mut names = names.split_ascii_whitespace();
    names.any(|name| name.starts_with(word))
}
