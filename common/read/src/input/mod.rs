//! From `path` or `simulate` to streams of bytes, unpacked. A file can be opened again, since it is
//! read twice if its end overturns what its start suggested.

mod encoding;
mod name;
mod paths;
mod unpack;
mod zip;

use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek};
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use portent_simulate::{Drift, Recipe};

pub(crate) use self::encoding::{EncodingFrom, LineDecoder, as_utf8};
pub(crate) use self::name::{partitions, stem};
pub use self::paths::has_files;
pub(crate) use self::unpack::{Meter, Peeked, Stream};
pub(crate) use self::zip::is_workbook;
use crate::error::{refusal, unreadable};
use crate::{Error, Frame, Scan};

/// The most bytes of a line, or of any other record.
pub(crate) const LONGEST_LINE: usize = 16 * 1024 * 1024;

/// A file, a member of an archive, a simulation or a data frame.
pub(crate) struct InputFile {
    /// What messages call it.
    pub name: String,
    /// In bytes as stored, a frame's in rows, or 0 if that is unknown.
    pub size: u64,
    content: Content,
}

enum Content {
    Stored(Storage),
    Zipped(Storage, zip::Member),
    Simulated(Recipe, Drift),
    Frame(Frame),
}

/// Bytes that can be read from any position.
#[derive(Clone)]
pub(crate) enum Storage {
    File(PathBuf),
    /// They came through a pipe, or out of an archive.
    Memory(Bytes),
}

pub(crate) trait Seekable: Read + Seek + Send {}
impl<T: Read + Seek + Send> Seekable for T {}

impl Storage {
    pub fn open(&self) -> io::Result<Box<dyn Seekable>> {
        Ok(match self {
            Storage::File(path) => Box::new(File::open(path)?),
            Storage::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }

    pub fn start(&self) -> io::Result<Peeked> {
        Ok(Peeked::new(self.open()?, 8))
    }
}

impl InputFile {
    /// The scan's files in name order, and notes on what was left out.
    pub fn list(scan: &Scan) -> Result<(Vec<InputFile>, Vec<String>), Error> {
        let (mut files, mut notes) = (Vec::new(), Vec::new());
        if let Some(frame) = scan.frame {
            let content = Content::Frame(frame.clone());
            files.push(InputFile::new(
                Frame::NAME.to_owned(),
                frame.rows(),
                content,
            ));
            return Ok((files, notes));
        }
        if let Some(simulation) = scan.simulated {
            let name = format!("the simulated {} data", simulation.scenario.name());
            files.push(InputFile::new(
                name,
                0,
                Content::Simulated(simulation, scan.drift),
            ));
            return Ok((files, notes));
        }
        for path in paths::paths(scan.table, scan.folder, &mut notes)? {
            let name = path.strip_prefix(scan.folder).unwrap_or(&path);
            let name = name.display().to_string();
            let found = InputFile::at(path, &name, &mut notes);
            files.extend(found.map_err(|error| unreadable(&name, &error))?);
        }
        Ok((files, notes))
    }

    fn new(name: String, size: u64, content: Content) -> InputFile {
        InputFile {
            name,
            size,
            content,
        }
    }

    /// The file at a path, or its members if it is a zip archive.
    fn at(path: PathBuf, name: &str, notes: &mut Vec<String>) -> io::Result<Vec<InputFile>> {
        let metadata = fs::metadata(&path)?;
        let (size, storage) = if metadata.is_file() {
            (metadata.len(), Storage::File(path))
        } else {
            let bytes = read_pipe(File::open(path)?)?;
            (bytes.len() as u64, Storage::Memory(bytes.into()))
        };
        let members = match unpack::is_zip(storage.start()?.start()) {
            true => zip::members(storage.open()?, size)?,
            false => None,
        };
        let Some((members, others)) = members else {
            let content = Content::Stored(storage);
            return Ok(vec![InputFile::new(name.to_owned(), size, content)]);
        };
        if !others.is_empty() {
            let others = others.join(", ");
            notes.push(format!("{name}: left out, as not data: {others}"));
        }
        let file = |member: zip::Member| {
            let (name, size) = (format!("{name}/{}", member.name), member.size);
            InputFile::new(name, size, Content::Zipped(storage.clone(), member))
        };
        Ok(members.into_iter().map(file).collect())
    }

    pub fn frame(&self) -> Option<&Frame> {
        match &self.content {
            Content::Frame(frame) => Some(frame),
            _ => None,
        }
    }

    /// The unpacked bytes, with their start at hand.
    pub fn open(&self, meter: &Arc<Meter>) -> io::Result<Peeked> {
        unpack::unpack(match &self.content {
            Content::Stored(storage) => meter.watch(storage.open()?),
            Content::Zipped(storage, member) => member.unpack(storage.open()?, meter)?,
            Content::Simulated(simulation, drift) => meter.watch(simulation.csv(*drift)),
            Content::Frame(_) => Box::new(io::empty()),
        })
    }

    /// The bytes of a form that is not read from start to end. `opened` has not been read yet. The
    /// meter sees all of them here, and what is packed is held in memory.
    pub fn storage(&self, opened: Peeked, most_bytes: u64) -> io::Result<Storage> {
        if let Content::Stored(storage) = &self.content
            && opened.start().starts_with(storage.start()?.start())
        {
            io::copy(
                &mut io::BufReader::with_capacity(1 << 18, opened),
                &mut io::sink(),
            )?;
            return Ok(storage.clone());
        }
        let mut bytes = Vec::new();
        if opened.take(most_bytes).read_to_end(&mut bytes)? as u64 == most_bytes {
            let limit = most_bytes >> 30;
            return Err(refusal(format!(
                "this unpacks to more than the limit of {limit} GB"
            )));
        }
        Ok(Storage::Memory(bytes.into()))
    }
}

/// Holds what a pipe gives, so that it can be read twice. An endless line is refused on the way.
fn read_pipe(mut pipe: impl Read) -> io::Result<Vec<u8>> {
    let (mut bytes, mut checked) = (Vec::new(), 0);
    while (&mut pipe)
        .take(LONGEST_LINE as u64 + 2)
        .read_to_end(&mut bytes)?
        > LONGEST_LINE + 1
    {
        // A JSON array or XML may stand on one line. Packed and binary forms have line ends by chance.
        let start = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let end = match start.trim_ascii_start() {
            [b'[', ..] => b'}',
            [b'<', ..] => b'>',
            [b'P', b'A', b'R', b'1', ..] => 0,
            _ => b'\r',
        };
        if memchr::memchr3(b'\n', b'\r', end, &bytes[checked..]).is_none() {
            return Err(line_too_long());
        }
        checked = bytes.len();
    }
    Ok(bytes)
}

pub(crate) fn line_too_long() -> io::Error {
    refusal("this line is longer than the limit of 16 MB: is it text, with line ends?")
}
