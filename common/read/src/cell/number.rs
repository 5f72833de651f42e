//! Numbers as people write them: `-4.5`, `1.204,50 €`, `($99)`, `1 234`, `2.5e-3`.

use crate::DecimalMark;

/// Codes and abbreviations that stand beside an amount as a currency sign does.
const CURRENCIES: [&str; 44] = [
    "USD", "EUR", "GBP", "JPY", "CNY", "CHF", "CAD", "AUD", "NZD", "SEK", "NOK", "DKK", "PLN",
    "CZK", "HUF", "RON", "RUB", "TRY", "INR", "BRL", "MXN", "ZAR", "KRW", "SGD", "HKD", "US$",
    "AU$", "CA$", "NZ$", "HK$", "A$", "C$", "R$", "S$", "kr.", "kr", "Fr.", "Rs.", "Rs", "zł",
    "Kč", "Ft", "円", "元",
];

/// The cell's value, if it is a finite number with this decimal mark.
#[inline(always)]
pub(crate) fn number(cell: &[u8], mark: DecimalMark) -> Option<f64> {
    let plain = match mark {
        DecimalMark::Point => fast_float2::parse(cell).ok(),
        DecimalMark::Comma => with_comma(cell),
    };
    (plain.or_else(|| with_sign_and_currency(str::from_utf8(cell).ok()?, mark)))
        .filter(|value| value.is_finite())
}

/// The library reads only decimal points, so the two marks change places.
fn with_comma(cell: &[u8]) -> Option<f64> {
    let mut buffer = [0; 32];
    let with_point = buffer.get_mut(..cell.len())?;
    for (swapped, &byte) in with_point.iter_mut().zip(cell) {
        *swapped = match byte {
            b',' => b'.',
            b'.' => b',',
            _ => byte,
        };
    }
    fast_float2::parse(with_point).ok()
}

/// Peels one sign and one currency off the ends, in whatever order they come.
fn with_sign_and_currency(mut text: &str, mark: DecimalMark) -> Option<f64> {
    const MINUS: [char; 3] = ['-', '\u{2212}', '\u{2013}'];
    let (mut sign, mut has_currency) = (None, false);
    loop {
        text = text.trim();
        // In the prices `12,-` and `12.--`, dashes stand for no cents.
        if let Some(whole) = (text.trim_end_matches(MINUS)).strip_suffix(char::from(mark as u8))
            && text.ends_with(MINUS)
            && whole.ends_with(|c: char| c.is_ascii_digit())
        {
            text = whole;
        }
        let negative = (text
            .strip_prefix(MINUS)
            .or_else(|| text.strip_suffix(MINUS)))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
        if let (None, Some(rest)) = (sign, negative) {
            (sign, text) = (Some(-1.0), rest);
        } else if let (None, Some(rest)) = (sign, text.strip_prefix('+')) {
            (sign, text) = (Some(1.0), rest);
        } else if !has_currency && let Some(rest) = without_currency(text) {
            (has_currency, text) = (true, rest);
        } else if text.is_empty() && has_currency && sign == Some(-1.0) {
            // The accounting format of spreadsheets shows zero as `$ -`.
            return Some(0.0);
        } else {
            return Some(sign.unwrap_or(1.0) * grouped(text, mark)?);
        }
    }
}

fn without_currency(text: &str) -> Option<&str> {
    let is_sign = |c| matches!(c, '$' | '£' | '¥' | '￥' | '฿' | '\u{20a0}'..='\u{20bf}');
    let is_digit = |c: char| c.is_ascii_digit();
    if text.starts_with(is_digit) && text.ends_with(is_digit) {
        return None;
    }
    // `US$` must go whole from the end too.
    (text.strip_prefix(is_sign))
        .or_else(|| {
            CURRENCIES
                .iter()
                .find_map(|code| text.strip_prefix(code).or(text.strip_suffix(code)))
        })
        .or_else(|| text.strip_suffix(is_sign))
}

/// Reads digits in groups, then perhaps a fraction and an exponent.
fn grouped(text: &str, mark: DecimalMark) -> Option<f64> {
    let mark = char::from(mark as u8);
    let (whole, rest) = text.split_at(text.find([mark, 'e', 'E']).unwrap_or(text.len()));
    let mut plain = String::with_capacity(text.len());
    match whole.chars().find(|c| !c.is_ascii_digit()) {
        None => plain.push_str(whole),
        Some(separator @ (',' | '.' | '\'' | '’' | ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}')) => {
            let (leading, last) = whole.rsplit_once(separator)?;
            let (first, middle) = leading.split_once(separator).unwrap_or((leading, "000"));
            // Groups have three digits, or two as in India's 12,34,567.
            let fits = |size| {
                (1..=size).contains(&first.len())
                    && middle.split(separator).all(|group| group.len() == size)
            };
            let is_regular = fits(3) || (separator == ',' && fits(2));
            if !is_regular || last.len() != 3 || first.starts_with('0') {
                return None;
            }
            plain.extend(whole.split(separator));
            if !plain.bytes().all(|byte| byte.is_ascii_digit()) {
                return None;
            }
        }
        Some(_) => return None,
    }
    match rest.strip_prefix(mark) {
        Some(fraction) => plain.extend([".", fraction]),
        None => plain.push_str(rest),
    }
    fast_float2::parse(plain).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use DecimalMark::{Comma, Point};

    #[test]
    fn each_mark_reads_its_own_numbers() {
        let both = |value| (Some(value), Some(value));
        for (text, expected) in [
            ("-12", both(-12.0)),
            ("+007", both(7.0)),
            ("1e3", both(1000.0)),
            ("(12)", both(-12.0)),
            ("12-", both(-12.0)),
            ("−12", both(-12.0)),
            ("1 234", both(1234.0)),
            ("12 US$", both(12.0)),
            ("1.234", (Some(1.234), Some(1234.0))),
            ("1,234", (Some(1234.0), Some(1.234))),
            ("0.123", (Some(0.123), None)),
            ("1234.567", (Some(1234.567), None)),
            (".5", (Some(0.5), None)),
            ("$-99.00", (Some(-99.0), None)),
            ("-$1,204.50", (Some(-1204.5), None)),
            ("($1,204.50)", (Some(-1204.5), None)),
            ("CHF 1'204.50", (Some(1204.5), None)),
            ("₹12,34,567", (Some(1_234_567.0), None)),
            ("1.204,50 €", (None, Some(1204.5))),
            ("1\u{a0}204,5", (None, Some(1204.5))),
            ("1.234.567", (None, Some(1_234_567.0))),
            ("2,5E-1", (None, Some(0.25))),
            ("12,-", (None, Some(12.0))),
            ("1.200,-- €", (None, Some(1200.0))),
            ("-12,-", (None, Some(-12.0))),
            ("Fr. 12.–", (Some(12.0), None)),
            ("12,50-", (None, Some(-12.5))),
            ("$ -", both(0.0)),
        ] {
            let cell = text.as_bytes();
            assert_eq!(
                (number(cell, Point), number(cell, Comma)),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn near_misses_are_no_numbers() {
        let misses = "|-|.|,|$|--1|(-1)|$1€|1,23,4|1.2.3|13.03.2024|12 34|1,234 567|12%|5 km|inf|\
                      -Infinity|1e999|0x10|1e|e5|1_000|2024-03|1/2";
        for text in misses.split('|') {
            let cell = text.as_bytes();
            assert_eq!(
                (number(cell, Point), number(cell, Comma)),
                (None, None),
                "{text}"
            );
        }
    }

    proptest! {
        #![proptest_config(portent_testing::seeded!(256))]

        #[test]
        fn plain_numbers_have_the_standard_library_s_bits(text in r"-?[0-9]{1,12}(\.[0-9]{0,12})?") {
            let expected = Some(text.parse::<f64>().unwrap().to_bits());
            prop_assert_eq!(number(text.as_bytes(), Point).map(f64::to_bits), expected);
            let with_comma = text.replace('.', ",");
            prop_assert_eq!(number(with_comma.as_bytes(), Comma).map(f64::to_bits), expected);
        }
    }
}
