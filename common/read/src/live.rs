//! Input for a deployed model. There is no second pass, so what the input cannot show for itself
//! is taken from the training data's format, and a bad row never ends it.

use super::convert::{Converted, Style, convert};
use super::form::{Chunk, EncodingFrom, Layout, Severity};
use super::pass::{Lines, Pass};
use super::request::{Request, positions_of};
use super::source::Source;
use super::{
    Batch, DataError, DataTable, DecimalMark, Encoding, Error, Form, Format, Reader, TimeFormat,
    Wanted, cell,
};

/// Some rows, and those among them that could not be read.
#[derive(Debug, Default)]
pub struct Decoded {
    pub batch: Batch,
    pub bad: Vec<DataError>,
    /// How many lines stand above a header with the columns in another order, if there is one.
    /// The rows below it are misread, unless a decoder is opened on it.
    pub new_header: Option<usize>,
}

impl Decoded {
    fn new(Converted { batch, faults, .. }: Converted, first_line: u64) -> Decoded {
        let fatal = faults.iter().find(|f| f.severity == Severity::Fatal);
        Decoded {
            batch,
            new_header: fatal.and_then(|f| f.error.line).map(|line| line as usize),
            bad: faults
                .into_iter()
                .map(|fault| fault.placed(first_line))
                .collect(),
        }
    }
}

fn trained_style(request: &Request, format: &Format, layout: &Layout) -> Style {
    let mark = |wanted: &Wanted| {
        // Input with another delimiter comes from another program, so commas are not assumed.
        let applies =
            |mark: &_| *mark == DecimalMark::Point || layout.delimiter == format.delimiter;
        request
            .table
            .decimal
            .or(format.decimal.get(&wanted.name).copied().filter(applies))
    };
    Style {
        time: request
            .table
            .time_format
            .clone()
            .or(format.time_format.clone()),
        marks: request.wanted.iter().map(mark).collect(),
        is_live: true,
    }
}

/// Refuses JSON whose first objects lack a column in use, unless the training data's did too.
fn require_all(request: &Request, layout: &Layout, trained: &Format) -> Result<(), Error> {
    let is_in = |slot: usize, header| !positions_of(&request.names[slot], header).is_empty();
    let is_sparse = |slot| trained.form == Form::JsonLines && !is_in(slot, &trained.header);
    let lacks = |&slot: &usize| !is_in(slot, &layout.header) && !is_sparse(slot);
    match (0..request.slots())
        .find(lacks)
        .filter(|_| !layout.header.is_empty())
    {
        Some(slot) => Err(request.unknown(slot, &layout.file, &layout.header)),
        None => Ok(()),
    }
}

impl Reader<'_> {
    /// Reads once, on the calling thread, until `each` returns false. If `sparse`, the first
    /// JSON objects may lack a column in use.
    pub fn stream(
        &self,
        format: &Format,
        sparse: bool,
        mut each: impl FnMut(Decoded) -> bool,
    ) -> Result<(), Error> {
        let request = &Request::for_model(self.table, self.wanted);
        let (sources, _) = Source::list(self.table, self.folder)?;
        let pass = Pass {
            known_columns: &format.header,
            ..Pass::new(request, &sources)
        };
        let style = |_, layout: &Layout, guess: Style| {
            let mut style = trained_style(request, format, layout);
            // Dates that explain themselves do not rule out the trained order for later ones.
            style.time = guess
                .time
                .filter(|time| *time != TimeFormat::Written)
                .or(style.time);
            for (mark, own) in style.marks.iter_mut().zip(guess.marks) {
                *mark = own.or(*mark);
            }
            style
        };
        let is_legacy = format.encoding != Encoding::default();
        let encoding = if is_legacy {
            EncodingFrom::Whole
        } else {
            EncodingFrom::Start
        };
        let mut lines = Lines::default();
        for chunk in pass.chunks(|_| encoding, style) {
            let (file, chunk) = chunk?;
            if lines.is_new(&file) && !sparse {
                require_all(request, &file.layout, format)?;
            }
            let mut grid = chunk.grid(request, &file.layout, false);
            let converted = convert(request, &file.layout, &file.style, &mut grid);
            let fatal = converted
                .faults
                .iter()
                .position(|fault| fault.severity == Severity::Fatal);
            let mut decoded = Decoded::new(converted, lines.pass(&file, grid.line_count));
            self.report(&pass);
            if let Some(fatal) = fatal {
                return Err(decoded.bad.swap_remove(fatal).into());
            }
            if !each(decoded) {
                break;
            }
        }
        Ok(())
    }
}

/// Decodes one connection's lines, of CSV or JSON.
#[derive(Clone)]
pub struct Decoder {
    request: Request,
    layout: Layout,
    style: Style,
    /// Of lines that are not UTF-8.
    encoding: Encoding,
    has_header: bool,
}

impl Decoder {
    /// The first line shows what follows: JSON, CSV below this header, or CSV in the training
    /// data's column order. It is an error if it lacks a column in use, unless it is JSON and
    /// `sparse`.
    pub fn open(
        source: &str,
        table: &DataTable,
        wanted: &[Wanted],
        format: &Format,
        first_line: &[u8],
        sparse: bool,
    ) -> Result<Decoder, Error> {
        let request = Request::for_model(table, wanted);
        let first_line = as_utf8(first_line, format.encoding);
        let (layout, has_header) =
            Layout::of_line(&request, source, cell::trim(&first_line), format)?;
        if !sparse {
            require_all(&request, &layout, format)?;
        }
        let style = trained_style(&request, format, &layout);
        Ok(Decoder {
            request,
            layout,
            style,
            encoding: format.encoding,
            has_header,
        })
    }

    pub fn has_header(&self) -> bool {
        self.has_header
    }

    /// Decodes whole lines, a record each. Blank lines and repeated headers are passed over.
    pub fn decode(&mut self, lines: &[u8], first_line: u64) -> Decoded {
        let chunk = Chunk::Text(as_utf8(lines, self.encoding));
        let mut grid = chunk.grid(&self.request, &self.layout, false);
        Decoded::new(
            convert(&self.request, &self.layout, &self.style, &mut grid),
            first_line,
        )
    }
}

fn as_utf8(text: &[u8], trained: Encoding) -> Vec<u8> {
    let is_legacy = trained != Encoding::default() && trained.0.is_ascii_compatible();
    if is_legacy && str::from_utf8(text).is_err() {
        trained
            .0
            .decode_without_bom_handling(text)
            .0
            .into_owned()
            .into_bytes()
    } else {
        text.to_vec()
    }
}
