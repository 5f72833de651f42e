//! How numbers, and users' text, are written on the page.

use maud::{Markup, html};
pub use portent_results::evidence::clip;

/// Rounded to four significant digits, but never short of its whole part.
pub fn number(value: f64) -> String {
    significant(value, 4)
}

pub fn significant(value: f64, digits: i32) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let places = digits - 1 - libm::log10(value.abs()).floor() as i32;
    if places <= 0 || value.fract() == 0.0 {
        return grouped(&format!("{value:.0}"));
    }
    if places > digits + 5 {
        return format!("{value:.*e}", digits as usize - 1);
    }
    let scale = libm::exp10(places.into());
    ((value * scale).round() / scale).to_string()
}

/// A score or an MCC, at the same length as those around it.
pub fn score(value: f64) -> String {
    format!("{value:.4}")
}

pub fn count(value: u64) -> String {
    grouped(&value.to_string())
}

/// "1 event", "1,375 trials", "2 matches".
pub fn counted(value: u64, noun: &str) -> String {
    let ending = match value {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(value))
}

fn grouped(whole: &str) -> String {
    let mut text = whole.to_owned();
    let first_digit = usize::from(whole.starts_with('-'));
    for place in (first_digit + 1..whole.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// The name and the seconds of the unit that suits a duration.
pub fn time_unit(seconds: f64) -> (&'static str, f64) {
    let units = [("days", 86_400.0), ("h", 3_600.0), ("min", 60.0)];
    let fitting = units.into_iter().find(|(_, size)| seconds >= 2.0 * size);
    fitting.unwrap_or(("s", 1.0))
}

pub fn duration(seconds: f64) -> String {
    let (unit, size) = time_unit(seconds);
    format!("{} {unit}", significant(seconds / size, 3))
}

pub fn capitalised(words: &str) -> String {
    let (before, rest) = words.split_at(words.find(|c: char| c.is_ascii_lowercase()).unwrap_or(0));
    let (first, rest) = rest.split_at_checked(1).unwrap_or(("", rest));
    format!("{before}{}{rest}", first.to_uppercase())
}

/// A number in prose or in a table, under the name that it has in `scripts/sql/`.
pub fn fact(name: &str, text: String) -> Markup {
    html! { span data-fact=(name) { (text) } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_four_digits_at_every_size() {
        let values = [
            0.0,
            -0.0,
            0.6,
            0.665_350_9,
            -0.002_575,
            99.996,
            3_857.4,
            -123_456.0,
            1.5e-9,
        ];
        let expected = [
            "0",
            "0",
            "0.6",
            "0.6654",
            "-0.002575",
            "100",
            "3,857",
            "-123,456",
            "1.500e-9",
        ];
        assert_eq!(values.map(number), expected);
        assert_eq!(
            [999, 1_000, 18_648_556].map(count),
            ["999", "1,000", "18,648,556"]
        );
        assert_eq!(
            [90.0, 300.0, 9_000.0].map(duration),
            ["90 s", "5 min", "2.5 h"]
        );
    }

    #[test]
    fn clipped_text_is_cut_between_characters() {
        assert_eq!(clip("é\u{1b}éé", 4), "é éé");
        assert_eq!(clip("ééééé", 4), "ééé…");
    }
}
