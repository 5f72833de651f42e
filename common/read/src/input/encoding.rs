//! Turns text into UTF-8. The encoding is that of a byte-order mark, or else the stated or the
//! trained one, or else one guess.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::events::Event;

use super::{InputFile, Peeked, Stream};
use crate::{Encoding, Format};

/// How to learn the encoding of a text that has no byte-order mark, and none stated.
#[derive(Clone, Copy)]
pub(crate) enum EncodingFrom {
    /// It is UTF-8 if its start is valid as that.
    Start,
    /// The whole text is searched for lines that are not ASCII.
    Whole,
    /// It is a model's input, and the training data had this encoding.
    Training(Encoding),
    Known(Encoding),
}

impl EncodingFrom {
    /// `start` is the start of `file`, which is opened again if that does not suffice.
    pub fn decide(
        self,
        file: &InputFile,
        start: &[u8],
        stated: Option<Encoding>,
    ) -> io::Result<Encoding> {
        let marked = encoding_rs::Encoding::for_bom(start).map(|(marked, _)| Encoding(marked));
        let trained = match (
            marked
                .or(unmarked_utf16(start))
                .or(stated)
                .or(declared(start)),
            self,
        ) {
            (Some(encoding), _) | (None, Self::Known(encoding)) => return Ok(encoding),
            (None, Self::Training(trained)) if trained.is_legacy() => Some(trained),
            (None, Self::Start | Self::Training(_)) if is_utf8(start) => {
                return Ok(Encoding::UTF_8);
            }
            _ => None,
        };
        Ok(guess(file.open(&Default::default())?, trained))
    }
}

/// The older encoding that XML's first line may name.
fn declared(start: &[u8]) -> Option<Encoding> {
    match quick_xml::Reader::from_reader(start).read_event() {
        Ok(Event::Decl(line)) => line
            .encoding()?
            .ok()?
            .parse()
            .ok()
            .filter(|e: &Encoding| e.is_legacy()),
        _ => None,
    }
}

/// UTF-16 has a zero beside each ASCII character. Databases export it without a mark, and the
/// detector does not know it, so such files would be refused.
fn unmarked_utf16(start: &[u8]) -> Option<Encoding> {
    let pairs = start.as_chunks::<2>().0;
    let zeros = |side: usize| (pairs.iter().filter(|p| p[side] == 0 && p[1 - side] != 0)).count();
    let fits = |side: usize| zeros(side) * 4 > pairs.len().max(zeros(1 - side) * 16);
    let found = [UTF_16BE, UTF_16LE].into_iter().zip(0..);
    found
        .filter(|&(_, side)| fits(side))
        .map(|(encoding, _)| Encoding(encoding))
        .next()
}

/// A text may be cut in the middle of its last character.
fn is_utf8(text: &[u8]) -> bool {
    str::from_utf8(text)
        .err()
        .is_none_or(|error| error.error_len().is_none())
}

/// The first line that is not ASCII shows whether a text is UTF-8.
fn guess(text: impl Read, trained: Option<Encoding>) -> Encoding {
    const SAMPLE: usize = 1024 * 1024;
    let (mut text, mut line, mut sample) = (BufReader::new(text), Vec::new(), Vec::new());
    // An error is reported when the rows are read.
    let mut read = |line: &mut _| (&mut text).take(SAMPLE as u64).read_until(b'\n', line);
    while sample.len() < SAMPLE && read(&mut line).is_ok_and(|length| length > 0) {
        match line.is_ascii() {
            true => line.clear(),
            false if sample.is_empty() && is_utf8(&line) => break,
            false => sample.append(&mut line),
        }
    }
    if sample.is_empty() {
        return Encoding::UTF_8;
    }
    trained.unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&sample, false);
        // Up to three different accents are too few to go by: `µg/m³` would become Czech, and its
        // column not be found. So the detector is then told to expect a Western European text.
        let accents: HashSet<_> = sample.iter().filter(|byte| !byte.is_ascii()).collect();
        let domain = (accents.len() <= 3).then_some(&b"de"[..]);
        Encoding(detector.guess(domain, Utf8Detection::Deny))
    })
}

/// The text in UTF-8, without a byte-order mark. What is not valid in UTF-8 text stays as it is.
pub(crate) fn as_utf8(text: Peeked, encoding: Encoding) -> Stream {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(Some(encoding.0).filter(|_| encoding != Encoding::UTF_8));
    Box::new(builder.utf8_passthru(true).strip_bom(true).build(text))
}

/// Decodes a model's input as it arrives, by the rule for files: unless an encoding is stated, the
/// first line that is not ASCII shows whether it is UTF-8 or the training data's.
#[derive(Clone)]
pub(crate) struct LineDecoder {
    legacy: Option<Encoding>,
    is_utf8: Option<bool>,
}

impl LineDecoder {
    pub fn new(stated: Option<Encoding>, trained: &Format) -> LineDecoder {
        LineDecoder {
            legacy: Some(stated.unwrap_or(trained.encoding)).filter(|e| e.is_legacy()),
            is_utf8: stated.map(|_| false),
        }
    }

    pub fn decode<'a>(&mut self, lines: &'a [u8]) -> Cow<'a, [u8]> {
        let Some(legacy) = self.legacy.filter(|_| !lines.is_ascii()) else {
            return lines.into();
        };
        let mut decoded = Vec::with_capacity(lines.len());
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            if line.starts_with("\u{feff}".as_bytes()) {
                self.is_utf8 = Some(true);
            }
            let is_valid = str::from_utf8(line).is_ok();
            if line.is_ascii() || (*self.is_utf8.get_or_insert(is_valid) && is_valid) {
                decoded.extend_from_slice(line);
            } else {
                decoded.extend(legacy.0.decode_without_bom_handling(line).0.bytes());
            }
        }
        decoded.into()
    }
}
