//! The data files in a zip archive, each as a stream of its own.
//!
//! The zip crate finds the members, but does not unpack them. Its readers borrow their archive, so
//! they cannot pass between threads, and they do not show the stored bytes, whose hash a journal
//! keeps.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::sync::Arc;

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::read::{ZipFile, read_zipfile_from_stream_with_compressed_size};
use zip::{CompressionMethod, ZipArchive};

use super::{Meter, Stream};
use crate::cell;
use crate::error::refusal;

const PROSE: [&str; 3] = ["readme", "license", "licence"];

pub(super) struct Member {
    pub name: String,
    /// In bytes as stored.
    pub size: u64,
    start: u64,
    is_deflated: bool,
    /// An archive that is cut short has none.
    checksum: Option<u32>,
}

pub(crate) fn is_workbook(archive: &ZipArchive<impl Read + Seek>) -> bool {
    let has = |name| archive.index_for_name(name).is_some();
    has("[Content_Types].xml") || has("content.xml")
}

/// The members that hold data, in name order, and the names of the others. A workbook gives None.
pub(super) fn members(
    mut file: impl Read + Seek,
    size: u64,
) -> io::Result<Option<(Vec<Member>, Vec<String>)>> {
    let Ok(mut archive) = ZipArchive::new(&mut file) else {
        let is_data =
            |first: &Member| !first.name.ends_with(".xml") && !first.name.ends_with(".rels");
        let first = first_member(file, size).filter(is_data);
        return Ok(Some((
            vec![first.ok_or(ErrorKind::UnexpectedEof)?],
            Vec::new(),
        )));
    };
    if is_workbook(&archive) {
        return Ok(None);
    }
    let mut members = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        let is_hidden =
            |part: &str| part == "__MACOSX" || (part.starts_with('.') && part.len() > 2);
        if !entry.is_dir() && !entry.name()?.split('/').any(is_hidden) {
            let member = Member::of(&entry)?;
            drop(entry);
            let start = || {
                let mut start = Vec::new();
                // An error is reported when the rows are read.
                let _ = archive
                    .by_index(index)
                    .map(|entry| entry.take(1 << 16).read_to_end(&mut start));
                start
            };
            members.push((Kind::of(&member.name, start), member));
        }
    }
    members.sort_by(|a, b| a.1.name.cmp(&b.1.name));
    let best = members.iter().map(|(kind, _)| *kind).max();
    let best = best.ok_or(refusal("this zip holds no file"))?;
    // Where no name shows a table, any file may be one.
    let is_data =
        |(kind, _): &(Kind, _)| *kind == best || (best, *kind) == (Kind::Text, Kind::Unknown);
    let (data, others): (Vec<_>, Vec<_>) = members.into_iter().partition(is_data);
    let names = others.into_iter().map(|(_, member)| member.name);
    Ok(Some((
        data.into_iter().map(|(_, member)| member).collect(),
        names.collect(),
    )))
}

/// What a member seems to be. Those of the last kind that an archive has are taken for its data.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Prose,
    Unknown,
    /// A workbook, XES or a JSON array. Beside another table, it is mostly a copy or a description.
    Document,
    Text,
    Table,
}

impl Kind {
    fn of(path: &str, start: impl FnOnce() -> Vec<u8>) -> Kind {
        let name = path.rsplit('/').next().unwrap_or("").to_lowercase();
        let unpacked = name.trim_end_matches(".gz").trim_end_matches(".zst");
        match unpacked.rsplit_once('.').unwrap_or_default().1 {
            _ if PROSE.iter().any(|start| name.starts_with(start)) => Kind::Prose,
            "xes" | "xlsx" | "xlsm" | "xls" | "ods" => Kind::Document,
            "csv" | "tsv" | "psv" | "tab" | "jsonl" | "ndjson" | "parquet" => Kind::Table,
            _ if unpacked.len() < name.len() => Kind::Table,
            "txt" | "dat" | "data" | "log" | "" => Kind::Text,
            "json" => {
                let start = start();
                let mut lines = start.split(|&byte| byte == b'\n').map(cell::trim);
                match (lines.next(), lines.next()) {
                    (Some([b'[', ..]), _) => Kind::Document,
                    (Some([b'{', .., b'}']), Some([b'{', ..])) => Kind::Text,
                    _ => Kind::Unknown,
                }
            }
            _ => Kind::Unknown,
        }
    }
}

/// The list of members stands at an archive's end. Without it, the first can still be read.
fn first_member(mut file: impl Read + Seek, size: u64) -> Option<Member> {
    file.rewind().ok()?;
    let entry = read_zipfile_from_stream_with_compressed_size(&mut file, size).ok()??;
    let member = Member::of(&entry);
    // Dropping the entry would move the file on to its end.
    std::mem::forget(entry);
    let start = file.stream_position().ok()?;
    Some(Member {
        start,
        size: size.saturating_sub(start),
        checksum: None,
        ..member.ok().filter(|member| member.is_deflated)?
    })
}

impl Member {
    fn of(entry: &ZipFile<impl Read>) -> io::Result<Member> {
        let is_deflated = entry.compression() == CompressionMethod::DEFLATE;
        if entry.encrypted() || !(is_deflated || entry.compression() == CompressionMethod::STORE) {
            let cause = "this zip has a password or an unusual compression: unpack it";
            return Err(refusal(cause));
        }
        Ok(Member {
            name: entry.name()?.into_owned(),
            size: entry.compressed_size(),
            start: entry.data_start().unwrap_or(0),
            is_deflated,
            checksum: Some(entry.crc32()),
        })
    }

    pub fn unpack(
        &self,
        mut file: impl Read + Seek + Send + 'static,
        meter: &Arc<Meter>,
    ) -> io::Result<Stream> {
        file.seek(SeekFrom::Start(self.start))?;
        let mut stream = meter.watch(file.take(self.size));
        if self.is_deflated {
            stream = Box::new(DeflateDecoder::new(stream));
        }
        Ok(Box::new(Checked(CrcReader::new(stream), self.checksum)))
    }
}

/// Compares a member with its checksum at its end.
struct Checked(CrcReader<Stream>, Option<u32>);

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match (self.0.read(buffer)?, self.1) {
            (0, _) if buffer.is_empty() => Ok(0),
            (0, None) => Err(ErrorKind::UnexpectedEof.into()),
            (0, Some(sum)) if sum != self.0.crc().sum() => {
                Err(io::Error::other("the archive is damaged"))
            }
            (count, _) => Ok(count),
        }
    }
}
