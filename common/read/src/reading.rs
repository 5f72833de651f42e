//! The record of a finished read.

use serde::{Deserialize, Serialize};

use super::{DataError, DecimalMark, Delimiter, Format, TimeFormat};

/// How the data was read, and what was left out.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Reading {
    /// The first file's format, completed by what the others show.
    pub format: Format,
    /// The files' names, in the order in which they were read.
    pub files: Vec<String>,
    /// How many rows were read, without the skipped ones.
    pub rows: u64,
    /// How many bad rows were skipped.
    pub skipped_rows: u64,
    /// The first 10,000 of those.
    pub skipped: Vec<DataError>,
    /// Warnings.
    pub notes: Vec<String>,
    /// BLAKE3 of the files' bytes, in hexadecimal.
    pub hash: String,
}

impl Reading {
    /// The format in words, as pairs of a label and a value.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let format = &self.format;
        let form = format.form_name();
        let has = |mark| format.decimal.values().any(|&found| found == mark);
        let decimal = match (has(DecimalMark::Point), has(DecimalMark::Comma)) {
            (true, true) => Some("point in some columns, comma in others"),
            (true, false) => Some("point"),
            (false, true) => Some("comma"),
            (false, false) => None,
        };
        let time = format.time_format.as_ref().map(|format| match format {
            TimeFormat::Written => "ISO 8601, or with the month's name".to_owned(),
            TimeFormat::Pattern(pattern) if pattern.contains('%') => pattern.clone(),
            named => named.to_string().replace('_', " "),
        });
        let encoding =
            (!matches!(form, "Parquet" | "workbook")).then(|| format.encoding.to_string());
        let facts = [
            ("form", Some(form.to_owned())),
            ("delimiter", format.csv_delimiter().map(Delimiter::name)),
            ("encoding", encoding),
            ("time format", time),
            ("decimal mark", decimal.map(str::to_owned)),
        ];
        let known = |(label, value): (_, Option<_>)| Some((label, value?));
        facts.into_iter().filter_map(known).collect()
    }
}
