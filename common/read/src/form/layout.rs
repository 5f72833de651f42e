//! What a file's start says about the rest: its form, its columns, and where its rows begin.

use super::csv::Csv;
use crate::header::Header;
use crate::request::Request;
use crate::{DecimalMark, Delimiter, Encoding, Form};

#[derive(Default)]
pub(crate) struct Layout {
    pub file: String,
    pub form: Form,
    pub encoding: Encoding,
    pub delimiter: Option<Delimiter>,
    pub header: Header,
    /// Whether a row of CSV named the columns.
    pub has_header: bool,
    /// For each column, the values that stand for "unknown".
    pub placeholders: Vec<Vec<String>>,
    /// The columns that the file lacks but that have a value all the same, such as `_file`.
    pub constants: Vec<(usize, String)>,
    /// How the records are split, if the file is CSV.
    pub(super) csv: Option<Csv>,
    /// The line on which the first chunk starts.
    pub first_line: u64,
    /// Whether the first row seems to be data, although the settings name no columns.
    pub lacks_names: bool,
    pub notes: Vec<String>,
}

impl Layout {
    pub fn new(request: &Request, file: &str, form: Form, header: Header) -> Layout {
        let lacking = (0..request.width()).filter(|&column| !header.has(&request.names[column]));
        let constant = |column| Some((column, request.constant(file, column)?));
        Layout {
            constants: lacking.filter_map(constant).collect(),
            file: file.to_owned(),
            form,
            placeholders: request.placeholders(&header),
            header,
            first_line: 1,
            ..Layout::default()
        }
    }

    /// Whether a column of the request has no value here, as far as the header shows.
    pub fn lacks(&self, request: &Request, column: usize) -> bool {
        let is_constant = self.constants.iter().any(|(other, _)| *other == column);
        !self.header.is_empty() && !self.header.has(&request.names[column]) && !is_constant
    }

    /// Programs that separate cells with commas write decimal points.
    pub fn customary_mark(&self) -> Option<DecimalMark> {
        (self.delimiter == Some(Delimiter::COMMA)).then_some(DecimalMark::Point)
    }
}
