//! The one form in which times are printed: RFC 3339, in UTC, with a fraction only where there is
//! one.

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;

/// Appends a time given in microseconds since 1970.
pub fn write_time(out: &mut Vec<u8>, microseconds: i64) {
    let printed = Timestamp::from_microsecond(microseconds)
        .and_then(|time| DateTimePrinter::new().print_timestamp(&time, &mut *out));
    // RFC 3339 ends with the year 9999.
    if printed.is_err() {
        out.extend_from_slice(microseconds.to_string().as_bytes());
    }
}

/// [`write_time`], as a string.
pub fn format_time(microseconds: i64) -> String {
    let mut text = Vec::new();
    write_time(&mut text, microseconds);
    String::from_utf8_lossy(&text).into_owned()
}
