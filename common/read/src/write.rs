//! Cells for the CSV that Portent prints, safe to open in a spreadsheet.

/// Appends a cell, in quotes if it needs them. Text that a spreadsheet would run as a formula gets
/// a leading apostrophe.
///
/// ```
/// let mut line = Vec::new();
/// for text in ["-1.5", "=1+1", "a,\"b\""] {
///     portent_read::write_cell(&mut line, text);
///     line.push(b' ');
/// }
/// assert_eq!(line, br#"-1.5 '=1+1 "a,""b""" "#);
/// ```
pub fn write_cell(out: &mut Vec<u8>, text: &str) {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && !text.parse().is_ok_and(f64::is_finite);
    // Where spreadsheets split at semicolons or tabs, a formula could start after one.
    let is_quoted = text.contains(['"', ',', ';', '\t', '\r', '\n']);
    out.extend(is_quoted.then_some(b'"'));
    out.extend(is_formula.then_some(b'\''));
    if is_quoted {
        out.extend(text.replace('"', "\"\"").bytes());
        out.push(b'"');
    } else {
        out.extend(text.bytes());
    }
}
