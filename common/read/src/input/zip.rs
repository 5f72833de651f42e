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
use crate::error::refusal;

const DATA_EXTENSIONS: [&str; 9] = [
    "csv", "tsv", "psv", "tab", "jsonl", "ndjson", "parquet", "gz", "zst",
];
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

/// The members that hold data, in name order, and the names of the others.
pub(super) fn members(
    mut file: impl Read + Seek,
    size: u64,
) -> io::Result<(Vec<Member>, Vec<String>)> {
    let Ok(mut archive) = ZipArchive::new(&mut file) else {
        let first = first_member(file, size).ok_or(ErrorKind::UnexpectedEof)?;
        return Ok((vec![first], Vec::new()));
    };
    let has = |name| archive.index_for_name(name).is_some();
    if has("[Content_Types].xml") || has("content.xml") {
        return Err(refusal("this is a workbook: save the sheet as CSV"));
    }
    let mut members = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        let is_hidden =
            |part: &str| part == "__MACOSX" || (part.starts_with('.') && part.len() > 2);
        if !entry.is_dir() && !entry.name()?.split('/').any(is_hidden) {
            members.push(Member::of(&entry)?);
        }
    }
    members.sort_by(|a, b| a.name.cmp(&b.name));
    let best = members.iter().map(Member::rank).max();
    let best = best.ok_or(refusal("this zip holds no file"))?;
    let (data, others): (Vec<_>, Vec<_>) = members.into_iter().partition(|m| m.rank() == best);
    Ok((data, others.into_iter().map(|member| member.name).collect()))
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

    /// The members of the highest rank are taken for the data.
    fn rank(&self) -> (bool, bool) {
        let name = self.name.rsplit('/').next().unwrap_or("").to_lowercase();
        let extension = name.rsplit_once('.').unwrap_or_default().1;
        let is_prose = PROSE.iter().any(|start| name.starts_with(start));
        (!is_prose, DATA_EXTENSIONS.contains(&extension))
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
