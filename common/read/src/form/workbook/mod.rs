//! Workbooks: xlsx, xls and ods. A sheet is written out as delimited text, so that its titles, units
//! and totals are found as in any CSV. Text cells are quoted there, and typed ones are bare.

mod limits;
mod sheet;

use std::io::{self, BufReader, Cursor};
use std::sync::Arc;

use calamine::{Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsx};
use portent_pattern::{Problem, nearest};
use zip::ZipArchive;

pub(super) use self::limits::MOST_BYTES;
use self::sheet::sheet_text;
use super::text::Text;
use super::{OpenFile, csv};
use crate::error::{catch_panic, printable, refusal, unreadable};
use crate::header::Header;
use crate::input::{Seekable, Storage, is_workbook};
use crate::request::Request;
use crate::{DataError, Delimiter, Error};

const OLD_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";

type Book = Sheets<BufReader<Box<dyn Seekable>>>;

/// Any zip archive that is still whole at this stage is taken for a workbook.
pub(super) fn is_one(start: &[u8]) -> bool {
    start.starts_with(OLD_MAGIC) || start.starts_with(b"PK\x03\x04")
}

/// Opens the stated sheet, or else the first that has the columns in use.
pub(super) fn open(
    file: &str,
    storage: &Storage,
    request: &Arc<Request>,
) -> Result<Option<OpenFile>, Error> {
    let mut book = guarded(file, || open_book(storage))?;
    let names = sheets_to_try(file, &book, request)?;
    // A sheet with a header outranks one without, and that outranks an error. Among equals, the
    // largest is likelier to be the data than a cover is.
    let mut best = (Ok(None), (0, 0));
    for name in names {
        let text = guarded(file, || sheet_text(&mut book, &name))?;
        let size = text.len();
        let text = Text::new(Box::new(Cursor::new(text)));
        let mut outcome = csv::open(file, text, request, Some(Delimiter::SHEET));
        let rank = match &mut outcome {
            Ok(None) => continue,
            Ok(Some(opened)) => {
                opened.layout.file = format!("{file}, sheet {name}");
                2 + u8::from(opened.layout.has_header)
            }
            Err(_) => 1,
        };
        if rank == 3 && !request.names.is_empty() {
            return outcome;
        }
        if (rank, size) > best.1 {
            best = (outcome, (rank, size));
        }
    }
    best.0
}

fn sheets_to_try(file: &str, book: &Book, request: &Request) -> Result<Vec<String>, Problem> {
    let mut sheets = book.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    sheets.sort_by_key(|sheet| sheet.visible != SheetVisible::Visible);
    let names: Vec<_> = sheets.into_iter().map(|sheet| sheet.name).collect();
    let Some(stated) = &request.sheet else {
        return Ok(names);
    };
    match Header::new(names.clone()).find(stated)[..] {
        [found, ..] => Ok(vec![names[found].clone()]),
        // A model's input may be next month's workbook, whose sheet has another name.
        [] if request.is_live() => Ok(names),
        [] => {
            let help = match nearest(stated, &names) {
                Some(nearest) => format!("did you mean {nearest:?}?"),
                None => format!("its sheets are {names:?}"),
            };
            let message = format!("{} has no sheet {stated:?}", printable(file));
            Err(Problem::new(&["data", "sheet"], message).help(help))
        }
    }
}

/// The library panics on some damaged files.
fn guarded<T>(file: &str, call: impl FnOnce() -> io::Result<T>) -> Result<T, DataError> {
    let reason = match catch_panic(call) {
        Some(Ok(value)) => return Ok(value),
        Some(Err(error)) if error.kind() == io::ErrorKind::Unsupported => {
            return Err(unreadable(file, &error));
        }
        Some(Err(error)) => error.to_string(),
        None => "its parts are inconsistent".to_owned(),
    };
    let help = "it may be damaged, or have a password: save it again as xlsx or CSV";
    Err(DataError::new(file, format!("cannot be read as a workbook: {reason}")).help(help))
}

fn open_book(storage: &Storage) -> io::Result<Book> {
    let bytes = || storage.open().map(BufReader::new);
    if storage.start()?.start().starts_with(OLD_MAGIC) {
        return Ok(Sheets::Xls(Xls::new(bytes()?).map_err(io::Error::other)?));
    }
    let mut archive = ZipArchive::new(bytes()?)?;
    if !is_workbook(&archive) {
        return Err(refusal("this is a zip inside an archive: unpack it"));
    }
    if archive.index_for_name("xl/workbook.bin").is_some() {
        return Err(refusal("this is a binary workbook (xlsb): save it as xlsx"));
    }
    limits::check_size(&mut archive)?;
    let Ok(content) = archive.by_name("content.xml") else {
        return Ok(Sheets::Xlsx(Xlsx::new(bytes()?).map_err(io::Error::other)?));
    };
    limits::check_ods_repeats(content)?;
    Ok(Sheets::Ods(Ods::new(bytes()?).map_err(io::Error::other)?))
}
