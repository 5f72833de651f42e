//! Columns that a file's path gives: `_file`, and the `name=value` folders of Hive.

/// These are taken off a file's name, however many it has.
const EXTENSIONS: &str = "csv tsv psv tab txt dat log json jsonl ndjson xes xml parquet snappy \
                          xlsx xlsm xls ods gz gzip zst zstd zip";

/// The name and the value of each `name=value` folder in a path.
pub(crate) fn partitions(path: &str) -> impl Iterator<Item = (String, String)> {
    let folders = path.rsplit_once('/').unwrap_or_default().0.split('/');
    folders.filter_map(|folder| match folder.split_once('=')? {
        ("", _) => None,
        (name, "__HIVE_DEFAULT_PARTITION__") => Some((percent_decoded(name), String::new())),
        (name, value) => Some((percent_decoded(name), percent_decoded(value))),
    })
}

/// A file's name without its folder and extensions. The dots of `pump.2.csv.gz` do not all start one.
pub(crate) fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_known = |ending: &str| {
        EXTENSIONS
            .split(' ')
            .any(|known| ending.eq_ignore_ascii_case(known))
    };
    let is_packing = |ending: &str| {
        ["gz", "zst"]
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known))
    };
    let (mut stem, mut may_be_any) = (name, true);
    while let Some((start, ending)) = stem.rsplit_once('.').filter(|(start, _)| !start.is_empty())
        && (is_known(ending)
            || (may_be_any && ending.starts_with(|c: char| c.is_ascii_alphabetic())))
    {
        (stem, may_be_any) = (start, may_be_any && is_packing(ending));
    }
    stem
}

fn percent_decoded(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let digits = part
            .get(..2)
            .filter(|two| two.bytes().all(|b| b.is_ascii_hexdigit()));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part[2..].bytes())),
            None => bytes.extend(b"%".iter().copied().chain(part.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
