//! Finds a text's encoding, and turns it into UTF-8.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::Input;
use crate::Encoding;

/// The encoding that a text's first bytes prove: by a byte-order mark, or by the zero that UTF-16
/// has beside every ASCII character.
pub(crate) fn encoding_of_start(head: &[u8]) -> Option<Encoding> {
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(head) {
        return Some(Encoding(encoding));
    }
    let pairs = head.as_chunks::<2>().0;
    let zeros = |side: usize| {
        pairs
            .iter()
            .filter(|p| p[side] == 0 && p[1 - side] != 0)
            .count()
    };
    let is_utf16 = |side: usize| zeros(side) * 4 > pairs.len() && zeros(side) > zeros(1 - side) * 4;
    [(1, UTF_16LE), (0, UTF_16BE)]
        .into_iter()
        .find(|&(side, _)| is_utf16(side))
        .map(|(_, e)| Encoding(e))
}

/// Tells UTF-8 from the older encodings, by the lines that are not ASCII.
pub(crate) fn detect_encoding(input: impl Read) -> Encoding {
    const LONGEST_LINE: u64 = 64 * 1024;
    const ENOUGH: usize = 1024 * 1024;
    let mut input = BufReader::new(input);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let (mut valid, mut invalid, mut fed) = (0_u64, 0_u64, 0);
    let (mut line, mut words) = (Vec::new(), HashSet::new());
    // An error is reported when the rows are read.
    while fed < ENOUGH
        && input
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)
            .is_ok_and(|n| n > 0)
    {
        if !line.is_ascii() {
            // A file may be cut short in the middle of a character.
            let is_valid = str::from_utf8(&line)
                .err()
                .is_none_or(|e| e.error_len().is_none());
            *if is_valid { &mut valid } else { &mut invalid } += 1;
            detector.feed(&line, false);
            fed += line.len();
            let all = line.split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic());
            words.extend(all.filter(|word| !word.is_ascii()).map(<[u8]>::to_vec));
        }
        line.clear();
    }
    // Older text is seldom valid UTF-8 by chance. So if much is valid, the rest is damaged.
    if valid * 10 >= invalid {
        return Encoding::default();
    }
    // The detector needs more than a few words to outweigh the commonest encoding.
    if words.len() < 20 && words.iter().all(|word| looks_western(word)) {
        return Encoding(WINDOWS_1252);
    }
    Encoding(detector.guess(None, Utf8Detection::Deny))
}

/// Whether a word is likely in Windows-1252, where other alphabets show as runs of accents, or as
/// signs and rare letters among the others.
fn looks_western(word: &[u8]) -> bool {
    let is_usual = |c: char| {
        c.is_ascii()
            || "’‘“”–…°²´µ€£®™\u{a0}".contains(c)
            || (('À'..='ü').contains(&c) && !"ÐÝÞð".contains(c))
    };
    // Elsewhere, ³ is more likely the Polish ł.
    let word = word.strip_suffix(b"m\xb3").unwrap_or(word);
    let has_run = word
        .windows(3)
        .any(|run| run.iter().all(|byte| !byte.is_ascii()));
    word.len() == 1 || (!has_run && WINDOWS_1252.decode(word).0.chars().all(is_usual))
}

/// Reads any encoding as UTF-8. What is malformed stays invalid, so that it makes a bad row.
pub(crate) struct Transcoder {
    input: BufReader<Input>,
    /// None once the input has ended.
    decoder: Option<encoding_rs::Decoder>,
    output: io::Cursor<Vec<u8>>,
}

impl Transcoder {
    pub fn new(input: Input, encoding: Encoding) -> Transcoder {
        Transcoder {
            input: BufReader::new(input),
            decoder: Some(encoding.0.new_decoder_with_bom_removal()),
            output: io::Cursor::default(),
        }
    }
}

impl Read for Transcoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.output.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let input = self.input.fill_buf()?;
            let is_last = input.is_empty();
            self.output.set_position(0);
            let output = self.output.get_mut();
            output.resize(input.len() * 3 + 16, 0);
            let (result, used, written) =
                decoder.decode_to_utf8_without_replacement(input, output, is_last);
            output.truncate(written);
            self.input.consume(used);
            match result {
                DecoderResult::Malformed(..) => output.push(0xff),
                DecoderResult::InputEmpty if is_last => self.decoder = None,
                _ => {}
            }
        }
        self.output.read(buffer)
    }
}
