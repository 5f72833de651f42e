//! How data is written. Each part is detected unless `[data]` gives it, and a model stores the
//! outcome, so that live input is read as the training data was.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// How a file was read.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Format {
    /// The kind of file.
    pub form: Form,
    /// What separates the cells of a CSV with several columns.
    pub delimiter: Option<Delimiter>,
    /// The encoding of its text.
    pub encoding: Encoding,
    /// The columns, in the file's order.
    pub header: Vec<String>,
    /// How its times are written, if it has any.
    pub time_format: Option<TimeFormat>,
    /// The decimal mark of each number column in which it is known.
    pub decimal: BTreeMap<String, DecimalMark>,
}

impl Format {
    /// What users call the form.
    pub(crate) fn form_name(&self) -> &'static str {
        match (self.form, self.delimiter) {
            (Form::Delimited, Some(Delimiter::SHEET)) => "workbook",
            (Form::Delimited, _) => "CSV",
            (Form::JsonLines, Some(Delimiter::JSON_ARRAY)) => "JSON array",
            (Form::JsonLines, Some(Delimiter::XES)) => "XES",
            (Form::JsonLines, _) => "JSON Lines",
            (Form::Parquet, _) => "Parquet",
        }
    }

    pub(crate) fn csv_delimiter(&self) -> Option<Delimiter> {
        self.delimiter.filter(|_| self.form_name() == "CSV")
    }
}

/// A kind of file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// CSV and its kin, or a workbook.
    #[default]
    Delimited,
    /// Rows that name their fields: JSON Lines, a JSON array or XES.
    JsonLines,
    /// Apache Parquet.
    Parquet,
}

/// The character between cells. A space stands for any run of spaces and tabs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Delimiter(pub(crate) u8);

stored_as_text!(
    Delimiter,
    "one character, such as \",\", \";\", \"\\t\", \"|\" or \" \""
);

impl Delimiter {
    pub(crate) const COMMA: Delimiter = Delimiter(b',');
    pub(crate) const SEMICOLON: Delimiter = Delimiter(b';');
    pub(crate) const SPACES: Delimiter = Delimiter(b' ');
    /// These three mark the forms that [`Form`] cannot name, since it is released and cannot grow. A
    /// sheet is read as delimited text, and the others as objects.
    pub(crate) const SHEET: Delimiter = Delimiter(0x1f);
    pub(crate) const JSON_ARRAY: Delimiter = Delimiter(0x1e);
    pub(crate) const XES: Delimiter = Delimiter(b'<');
    /// The delimiters that are detected, with their names.
    pub(crate) const USUAL: [(Delimiter, &str); 5] = [
        (Delimiter(b'\t'), "tab"),
        (Delimiter::SEMICOLON, "semicolon"),
        (Delimiter(b'|'), "bar"),
        (Delimiter::COMMA, "comma"),
        (Delimiter::SPACES, "spaces"),
    ];

    pub(crate) fn name(self) -> String {
        match Delimiter::USUAL.iter().find(|(usual, _)| *usual == self) {
            Some((_, name)) => (*name).to_owned(),
            None => format!("{:?}", char::from(self.0)),
        }
    }
}

impl FromStr for Delimiter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((usual, _)) = Delimiter::USUAL.iter().find(|(_, name)| *name == text) {
            return Ok(*usual);
        }
        match text.as_bytes() {
            b"\\t" => Ok(Delimiter(b'\t')),
            &[byte] if !byte.is_ascii_alphanumeric() && !b"\"\r\n".contains(&byte) => {
                Ok(Delimiter(byte))
            }
            _ => Err(format!(
                "{text:?} cannot be a delimiter: give one ASCII sign, such as \";\" or \"\\t\""
            )),
        }
    }
}

impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        char::from(self.0).fmt(f)
    }
}

/// What stands before a number's fraction. The other mark may group its thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum DecimalMark {
    /// `1,234.5`.
    Point = b'.',
    /// `1.234,5`.
    Comma = b',',
}

stored_as_text!(DecimalMark, "\".\" or \",\"");

impl FromStr for DecimalMark {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "." => Ok(DecimalMark::Point),
            "," => Ok(DecimalMark::Comma),
            _ => Err(format!(
                "{text:?} is not a decimal mark: give \".\" or \",\""
            )),
        }
    }
}

impl fmt::Display for DecimalMark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        char::from(*self as u8).fmt(f)
    }
}

/// A text encoding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

stored_as_text!(
    Encoding,
    "an encoding, such as \"utf-8\", \"utf-16le\" or \"windows-1252\""
);

impl Encoding {
    pub(crate) const UTF_8: Encoding = Encoding(encoding_rs::UTF_8);

    /// Whether it is older than Unicode, and writes ASCII as ASCII.
    pub(crate) fn is_legacy(self) -> bool {
        self != Encoding::UTF_8 && self.0.is_ascii_compatible()
    }
}

impl Default for Encoding {
    fn default() -> Self {
        Encoding::UTF_8
    }
}

impl FromStr for Encoding {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Python spells them `latin-1` and `utf_8`.
        let find = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        let found = find(text)
            .or(find(&text.replace('-', "")))
            .or(find(&text.replace('_', "-")));
        found.map(Encoding).ok_or_else(|| {
            format!("{text:?} is not an encoding such as \"utf-8\" or \"windows-1252\"")
        })
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}

/// A way to read a time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TimeFormat {
    /// Dates that explain themselves: ISO 8601, or with the month's name.
    Written,
    /// `20240301`, `20240301120000`.
    Compact,
    /// `13/03/2024`.
    DayFirst,
    /// `03/13/2024`.
    MonthFirst,
    /// `24-03-13`, with a year of two digits.
    YearFirst,
    /// A month or a year, without a day.
    Month,
    /// Seconds since 1970.
    EpochSeconds,
    /// Milliseconds since 1970.
    EpochMilliseconds,
    /// Microseconds since 1970.
    EpochMicroseconds,
    /// Nanoseconds since 1970.
    EpochNanoseconds,
    /// Seconds from any start, which is taken to be 1970.
    Seconds,
    /// Days since the end of 1899, as spreadsheets count them.
    Spreadsheet,
    /// A pattern, as for `strptime`.
    Pattern(String),
}

stored_as_text!(
    TimeFormat,
    "a pattern such as \"%d/%m/%Y %H:%M\", or a name such as \"day_first\""
);

impl TimeFormat {
    /// The formats that are detected, with their names, the likelier first.
    pub(crate) const NAMED: [(TimeFormat, &str); 12] = [
        (TimeFormat::Written, "iso_8601"),
        (TimeFormat::Compact, "compact"),
        (TimeFormat::DayFirst, "day_first"),
        (TimeFormat::MonthFirst, "month_first"),
        (TimeFormat::YearFirst, "year_first"),
        (TimeFormat::Month, "month"),
        (TimeFormat::EpochSeconds, "epoch_seconds"),
        (TimeFormat::EpochMilliseconds, "epoch_milliseconds"),
        (TimeFormat::EpochMicroseconds, "epoch_microseconds"),
        (TimeFormat::EpochNanoseconds, "epoch_nanoseconds"),
        (TimeFormat::Seconds, "seconds"),
        (TimeFormat::Spreadsheet, "spreadsheet"),
    ];

    /// Days since 1970. This type is released and cannot grow, so the name is held as a pattern.
    pub(crate) const EPOCH_DAYS: &str = "epoch_days";

    /// The formats that a survey tries: the named ones, and a year with the day of that year.
    pub(crate) fn candidates() -> impl Iterator<Item = TimeFormat> {
        let named = TimeFormat::NAMED.into_iter().map(|(format, _)| format);
        named.chain(std::iter::once_with(|| {
            TimeFormat::Pattern("%Y%j".to_owned())
        }))
    }
}

impl FromStr for TimeFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((named, _)) = TimeFormat::NAMED.iter().find(|(_, name)| *name == text) {
            return Ok(named.clone());
        }
        if text == "%s" {
            return Ok(TimeFormat::EpochSeconds);
        }
        if !text.contains('%') && text != TimeFormat::EPOCH_DAYS {
            let names = TimeFormat::NAMED.map(|(_, name)| name).join(", ");
            return Err(format!(
                "{text:?} is not a time format: give a pattern such as \"%d/%m/%Y %H:%M\", \
                 or one of {names}, epoch_days"
            ));
        }
        // Either slip would read without complaint, and give the wrong times.
        let has = |fields: &[&str]| fields.iter().any(|field| text.contains(field));
        if has(&["%I", "%l"]) && !has(&["%p", "%P"]) {
            return Err(format!(
                "{text:?} has a twelve-hour clock but no %p: use %H for hours"
            ));
        }
        let is_doubled = |field: &&str| text.matches(field).count() > 1;
        if let Some(field) = ["%m", "%M"].into_iter().find(is_doubled) {
            return Err(format!(
                "{text:?} has {field} twice: %m is the month, and %M the minute"
            ));
        }
        Ok(TimeFormat::Pattern(text.to_owned()))
    }
}

impl fmt::Display for TimeFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let TimeFormat::Pattern(pattern) = self {
            return f.write_str(pattern);
        }
        let named = TimeFormat::NAMED
            .into_iter()
            .find(|(named, _)| named == self);
        f.write_str(named.map_or("", |(_, name)| name))
    }
}
