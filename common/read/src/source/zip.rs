//! The data files in a zip archive, each as a stream of its own.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::sync::Arc;

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::{Input, Meter};

const DATA_ENDINGS: [&str; 9] = [
    ".csv", ".tsv", ".psv", ".tab", ".jsonl", ".ndjson", ".parquet", ".gz", ".zst",
];
const PROSE: [&str; 3] = ["readme", "license", "licence"];

pub(super) struct Member {
    pub name: String,
    /// As stored.
    pub size: u64,
    start: u64,
    is_deflated: bool,
    /// None in an archive that is cut short.
    checksum: Option<u32>,
}

pub(super) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

fn unsupported(message: &str) -> io::Error {
    io::Error::new(ErrorKind::Unsupported, message)
}

/// The members that hold data, in name order, and the names of the others.
pub(super) fn members(
    mut file: impl Read + Seek,
    size: u64,
) -> io::Result<(Vec<Member>, Vec<String>)> {
    let Ok(mut archive) = ZipArchive::new(&mut file) else {
        return Ok((vec![first_member(file, size)?], Vec::new()));
    };
    if archive
        .file_names()
        .flatten()
        .any(|name| name == "[Content_Types].xml" || name == "content.xml")
    {
        return Err(unsupported("this is a workbook: save the sheet as CSV"));
    }
    let mut members = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        let is_hidden =
            |part: &str| part == "__MACOSX" || (part.starts_with('.') && part.len() > 2);
        if entry.is_dir() || entry.name()?.split('/').any(is_hidden) {
            continue;
        }
        let is_deflated = entry.compression() == CompressionMethod::DEFLATE;
        if entry.encrypted() || !(is_deflated || entry.compression() == CompressionMethod::STORE) {
            return Err(unsupported(
                "this zip has a password or an unusual compression: unpack it",
            ));
        }
        members.push(Member {
            name: entry.name()?.into_owned(),
            size: entry.compressed_size(),
            start: entry.data_start().ok_or(ErrorKind::InvalidData)?,
            is_deflated,
            checksum: Some(entry.crc32()),
        });
    }
    members.sort_by(|a, b| a.name.cmp(&b.name));
    let likelihood = |member: &Member| {
        let name = member
            .name
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let is_prose = PROSE.iter().any(|start| name.starts_with(start));
        (
            !is_prose,
            DATA_ENDINGS.iter().any(|ending| name.ends_with(ending)),
        )
    };
    let best = members
        .iter()
        .map(likelihood)
        .max()
        .ok_or(unsupported("this zip holds no file"))?;
    let (data, others): (Vec<_>, Vec<_>) = members.into_iter().partition(|m| likelihood(m) == best);
    Ok((data, others.into_iter().map(|member| member.name).collect()))
}

/// The list of members stands at an archive's end. Without it, the first can still be read.
fn first_member(mut file: impl Read + Seek, size: u64) -> io::Result<Member> {
    let mut header = [0; 30];
    file.rewind()?;
    file.read_exact(&mut header)?;
    let field = |at: usize| u64::from(u16::from_le_bytes([header[at], header[at + 1]]));
    let mut name = vec![0; field(26) as usize];
    file.read_exact(&mut name)?;
    let start = 30 + field(26) + field(28);
    let (is_encrypted, is_deflated) = (field(6) & 1 == 1, field(8) == 8);
    if is_encrypted || !is_deflated {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    let name = String::from_utf8_lossy(&name).into_owned();
    Ok(Member {
        name,
        size: size.saturating_sub(start),
        start,
        is_deflated,
        checksum: None,
    })
}

impl Member {
    pub fn unpack(
        &self,
        mut file: impl Read + Seek + Send + 'static,
        meter: &Arc<Meter>,
    ) -> io::Result<Input> {
        file.seek(SeekFrom::Start(self.start))?;
        let stored = meter.watch(file.take(self.size));
        let unpacked = if self.is_deflated {
            Box::new(DeflateDecoder::new(stored))
        } else {
            stored
        };
        Ok(Box::new(Checked {
            input: CrcReader::new(unpacked),
            checksum: self.checksum,
        }))
    }
}

struct Checked {
    input: CrcReader<Input>,
    checksum: Option<u32>,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match (self.input.read(buffer)?, self.checksum) {
            (0, _) if buffer.is_empty() => Ok(0),
            (0, None) => Err(ErrorKind::UnexpectedEof.into()),
            (0, Some(sum)) if sum != self.input.crc().sum() => Err(io::Error::new(
                ErrorKind::InvalidData,
                "the archive is damaged",
            )),
            (count, _) => Ok(count),
        }
    }
}
