//! Seeded mutations of small files of every form. Whatever the bytes, a reader must end without a
//! panic, and stopping and skipping must agree. `PORTENT_FUZZ_ROUNDS` sets a longer run.

use std::panic::catch_unwind;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, RecordBatch, StringArray, TimestampMillisecondArray};
use portent_read::{DataTable, Decoder, Format, describe};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::files::{gzip, utf16, zip, zstd};
use crate::{KEYED, read_folder, wanted};

const TEXTS: [&str; 11] = [
    "[{\"id\":\"a]\",\"t\":1709251200,\"v\":1,\"l\":[[1],{}]},\n{\"id\":7,\"t\":1709251201,\"v\":2}]",
    "<log><trace><string key='x' value='a'/><event><id key='id' value='&amp;'/>\n<date key='t' value='2024-03-01T10:00:00Z'/><int key='v' value='1'/></event></trace></log>",
    "id,t,v\n,UTC,m/s\na,2024-03-01,1\nTotal,,1\n",
    "id,t,v\na,2024-03-01T10:00:00+01:00,9.5\n\"b\n\"\"c\",2024-W09-5 3:04 pm CET,\"$1,204.50\"\n",
    "Title\r\n\r\nid;t;v\r\nä;01.03.2024 10:00;1.204,5 €\r\n;;\r\nb;13.03.24;(3)\r\n",
    "id\tt\tv\na\t1709251200.25\t1e3\nb\t1.709251201e9\tNA\n",
    "id t v\na \"Fri Mar  1 12:00:00 UTC 2024\" 1\nb 20240301T120000Z 2\n",
    "a|1709251200000000000|1\nb|-1709251200000|2\n",
    "{\"id\":\"a\\u00e9\",\"t\":1709251200,\"v\":NaN,\"o\":{\"p\":[1]}}\n{\"id\":7,\"t\":\"1 March 2024\",\"v\":\"1,5\"}\n",
    "id,t,v,d\na,2024-03-31 01:30 Europe/Paris,1,9998-12-31\nb,0001-01-01,2,10:00\n",
    "id,t,v,d\na,45352.5,1,\nb,240301,2,\n",
];
const TOKENS: &str = "\"~\"\"~,~;~\t~ ~|~\n~\r~\r\n~\0~\u{feff}~é~€~\u{a0}~-~.~:~/~e~E+99~{~}~[~\\~%~0~9~\
                      99999999999999999999~id~t~v~NaN~ PM~Z~+18:59~W53~Mar~年";
const SETTINGS: [&str; 8] = [
    KEYED,
    KEYED,
    "key = ['id', 'v']\ntime = ['t', 'd']\n",
    "key = 'id'\ntime = 't'\ncolumns = ['id', 't', 'v']\n",
    "time = 't'\ntime_zone = 'Europe/Paris'\nmissing = { v = [1] }\n",
    "time = 't'\ntime_format = '%Y-%m-%dT%H:%M:%S%z'\ndecimal = ','\n",
    "time = 't'\ntime_format = 'spreadsheet'\ndelimiter = ','\n",
    "encoding = 'shift_jis'\n",
];

fn parquet() -> Vec<u8> {
    let batch = RecordBatch::try_from_iter([
        (
            "id",
            Arc::new(StringArray::from(vec!["a", "b", "a"])) as ArrayRef,
        ),
        (
            "t",
            Arc::new(TimestampMillisecondArray::from(vec![1, 2, 3])),
        ),
        (
            "v",
            Arc::new(Float64Array::from(vec![Some(1.0), None, Some(2.0)])),
        ),
    ]);
    let batch = batch.unwrap();
    let mut writer =
        ::parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

struct Mutator(ChaCha8Rng);

impl Mutator {
    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn mutate(&mut self, mut bytes: Vec<u8>) -> Vec<u8> {
        let tokens: Vec<_> = TOKENS.split('~').collect();
        for _ in 0..self.below(5) {
            let start = self.below(bytes.len() + 1);
            let end = bytes.len().min(start + self.below(12));
            let (range, new) = match self.below(9) {
                0 => (start..end, Vec::new()),
                1 => (start..bytes.len(), Vec::new()),
                2 => (start..start, bytes[start..end].repeat(1 + self.below(9))),
                3..=5 => (start..end.min(start + 1), vec![self.below(256) as u8]),
                _ => (start..start, tokens[self.below(tokens.len())].into()),
            };
            bytes.splice(range, new);
        }
        bytes
    }

    fn file(&mut self) -> Vec<u8> {
        let text = TEXTS[self.below(TEXTS.len())];
        let file = match self.below(16) {
            0 => gzip(text.as_bytes()),
            1 => zstd(text.as_bytes()),
            2 => zip(&[("a.csv", text.as_bytes())]),
            3 => utf16(text, u16::to_le_bytes),
            4 | 5 => parquet(),
            _ => text.into(),
        };
        self.mutate(file)
    }
}

/// Whether the file was read without a bad row.
fn exercise(folder: &Path, file: &[u8], settings: &str) -> bool {
    // Some file systems flush a file that is overwritten.
    let _ = std::fs::remove_file(folder.join("data"));
    std::fs::write(folder.join("data"), file).unwrap();
    let settings = format!("path = 'data'\n{settings}");
    let stopping = read_folder(folder, &settings, &["v"]);
    let skipping = read_folder(folder, &format!("{settings}on_bad_row = 'skip'"), &["v"]);
    let is_clean = skipping
        .as_ref()
        .is_ok_and(|(_, reading)| reading.skipped_rows == 0);
    assert_eq!(stopping.is_ok(), is_clean);
    assert!(!is_clean || stopping == skipping);
    if let Err(error) = &stopping {
        assert!(
            !error.to_string().contains(|c: char| c.is_control()),
            "{error:?}"
        );
    }

    let table: DataTable = toml::from_str(&settings).unwrap();
    if let Ok(description) = describe(&table, folder) {
        assert!(
            description
                .columns
                .iter()
                .all(|column| column.missing <= description.rows)
        );
    }
    let format = skipping.map_or_else(|_| Format::default(), |(_, reading)| reading.format);
    let first = file.split(|&byte| byte == b'\n').next().unwrap();
    if let Ok(mut decoder) = Decoder::open("", &table, &wanted(&["v"]), &format, first, true) {
        let decoded = decoder.decode(file, 1);
        assert_eq!(decoded.batch.numbers(0).len(), decoded.batch.len());
    }
    is_clean
}

#[test]
fn mutated_files_are_read_or_refused() {
    let rounds = std::env::var("PORTENT_FUZZ_ROUNDS").map_or(2000, |n| n.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let (mut clean, mut failures) = (0, Vec::new());
    pool.install(|| {
        for seed in 0..rounds {
            let mut mutator = Mutator(ChaCha8Rng::seed_from_u64(seed));
            let (file, settings) = (mutator.file(), SETTINGS[mutator.below(SETTINGS.len())]);
            match catch_unwind(|| exercise(folder.path(), &file, settings)) {
                Ok(is_clean) => clean += u64::from(is_clean),
                Err(_) => failures.push(format!("{seed} {settings:?} {}", file.escape_ascii())),
            }
        }
    });
    assert!(
        failures.is_empty(),
        "{:#?}",
        &failures[..failures.len().min(10)]
    );
    assert!(
        clean * 20 > rounds,
        "the mutations leave too little to read: {clean}"
    );
}

#[test]
fn damage_that_makes_the_parquet_library_panic_is_an_error() {
    let whole = parquet();
    let is_caught = |at: usize| {
        let mut damaged = whole.clone();
        damaged[at] = 0x7f;
        let outcome = crate::read(damaged, KEYED, &["v"]);
        outcome.is_err_and(|error| error.to_string().contains("its pages are inconsistent"))
    };
    assert!((4..300).any(is_caught));
}
