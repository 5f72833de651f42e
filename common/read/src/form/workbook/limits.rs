//! Refuses a small workbook that would unpack to more than memory holds.

use std::io::{self, BufReader, Read, Seek};

use quick_xml::events::Event;
use zip::ZipArchive;

use crate::error::refusal;

/// The most bytes that a workbook's parts, or a sheet's text, may come to.
pub(crate) const MOST_BYTES: u64 = 1 << 30;
/// The library holds all of an ods sheet's rectangle in memory.
const MOST_ODS_CELLS: u64 = 20_000_000;

pub(super) fn check_size(archive: &mut ZipArchive<impl Read + Seek>) -> io::Result<()> {
    // The sizes that an archive states make for a quick refusal, but they may be false.
    within_limit(
        archive
            .decompressed_size()
            .map_or(0, |size| size.min(u64::MAX.into()) as u64),
    )?;
    let mut unpacked = 0;
    for index in 0..archive.len() {
        unpacked += io::copy(
            &mut archive.by_index(index)?.take(MOST_BYTES + 1),
            &mut io::sink(),
        )?;
        within_limit(unpacked)?;
    }
    Ok(())
}

pub(super) fn within_limit(bytes: u64) -> io::Result<()> {
    let cause = "this workbook unpacks to more than the limit of 1 GB: save the sheet as CSV";
    (bytes <= MOST_BYTES)
        .then_some(())
        .ok_or_else(|| refusal(cause))
}

/// In ods, a few bytes can repeat a cell over the whole sheet.
pub(super) fn check_ods_repeats(content: impl Read) -> io::Result<()> {
    let (mut xml, mut buffer) = (
        quick_xml::Reader::from_reader(BufReader::new(content)),
        Vec::new(),
    );
    // Each is the index after the present row or cell, and how often that is repeated.
    let (mut row, mut column) = ((0_u64, 1), (0_u64, 1));
    let (mut height, mut width, mut earlier_cells, mut bytes) = (0_u64, 0, 0_u64, 0_u64);
    loop {
        buffer.clear();
        let (element, mut length) =
            match xml.read_event_into(&mut buffer).map_err(io::Error::other)? {
                Event::Start(element) | Event::Empty(element) => (Some(element), 0),
                Event::Text(text) => (None, text.trim().len() as u64),
                Event::Eof => return Ok(()),
                _ => continue,
            };
        let attribute = |name| element.as_ref()?.try_get_attribute(name).ok()?;
        let repeats = |name| {
            attribute(name)
                .and_then(|a| a.value.parse::<u32>().ok())
                .map_or(1, u64::from)
        };
        match element.as_ref().map(|element| element.name().0) {
            Some("table:table") => {
                earlier_cells += height * width;
                (row, height, width) = ((0, 1), 0, 0);
            }
            Some("table:table-row") => {
                let count = repeats("table:number-rows-repeated");
                (row, column) = ((row.0 + count, count), (0, 1));
            }
            Some("table:table-cell" | "table:covered-table-cell") => {
                let count = repeats("table:number-columns-repeated");
                column = (column.0 + count, count);
                if attribute("office:value-type").is_some() || attribute("table:formula").is_some()
                {
                    (height, width) = (row.0, width.max(column.0));
                    length = attribute("office:string-value").map_or(0, |a| a.value.len() as u64);
                }
            }
            Some("text:s") => length = repeats("text:c"),
            _ => {}
        }
        bytes = bytes.saturating_add(length.saturating_mul(row.1.saturating_mul(column.1)));
        within_limit(bytes)?;
        if height.saturating_mul(width).saturating_add(earlier_cells) > MOST_ODS_CELLS {
            let cause = "this workbook spans more than the limit of 20 million cells: save the sheet as CSV";
            return Err(refusal(cause));
        }
    }
}
