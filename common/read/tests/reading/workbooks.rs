//! Workbooks, as openpyxl, xlwt and odfpy write them.

use std::sync::LazyLock;

use portent_read::Scan;

use crate::files::{gzip, zip};
use crate::{Outcome, read, refused, rows, spell, wanted, written_by};

fn book(name: &str) -> Vec<u8> {
    static BOOKS: LazyLock<Vec<(std::ffi::OsString, Vec<u8>)>> = LazyLock::new(|| {
        let folder = written_by(include_str!("workbooks.py"));
        let files = folder.path().read_dir().unwrap().flatten();
        files
            .map(|file| (file.file_name(), std::fs::read(file.path()).unwrap()))
            .collect()
    });
    BOOKS
        .iter()
        .find(|(other, _)| other == name)
        .unwrap()
        .1
        .clone()
}

fn read_sheet(name: &str, sheet: &str, settings: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), book(name)).unwrap();
    let table = toml::from_str(&format!("path = '{name}'\nkey = 'id'\n{settings}")).unwrap();
    let wanted = wanted(&["v"]);
    let mut scan = Scan::new(&table, folder.path(), &wanted);
    scan.sheet = Some(sheet);
    let add = |all: &mut Vec<_>, more: Vec<_>| {
        all.extend(more);
        Ok(())
    };
    scan.read(Vec::new, |batch| Ok(spell(&batch)), add)
}

#[test]
fn the_first_sheet_with_the_columns_gives_typed_rows() {
    let mut files = Vec::from(["book.xlsx", "mac.xlsx", "book.xls", "book.ods"].map(book));
    files.extend([
        gzip(&files[0]),
        zip(&[("README", b"hi"), ("a.xlsx", &files[0])]),
    ]);
    for (number, file) in files.iter().enumerate() {
        for time in ["'t'", "['day', 'clock']"] {
            let settings = format!("key = 'id'\ntime = {time}");
            let (found, reading) = read(file, &settings, &["v", "as text", "ok:truth"]).unwrap();
            let expected = [
                "a \"b\" 2024-03-13T15:04:00Z 1.234 5.5 1",
                "7 2024-03-14 - 1.234 0",
            ];
            assert_eq!(found, expected, "file {number}, {time}");
            assert_eq!(reading.facts()[0].1, "workbook");
            let notes = reading.notes.concat();
            assert!(
                notes.contains("line 4 looks like units") && notes.contains("totals"),
                "{notes}"
            );
        }
    }
    refused(
        read(&files[0], "key = 'idd'", &["v"]),
        &["did you mean `id`"],
    );
}

#[test]
fn a_sheet_can_be_named() {
    for name in ["book.xlsx", "book.xls", "book.ods"] {
        assert_eq!(
            rows(read_sheet(name, "april", "on_bad_row = 'skip'")),
            ["c d 1970-01-01 5"]
        );
        refused(
            read_sheet(name, "April", ""),
            &["sheet April, line 3", "\"high\""],
        );
        refused(read_sheet(name, "Aprl", ""), &["data.sheet", "\"April\""]);
    }
}

#[test]
fn a_workbook_that_is_damaged_or_too_large_is_refused() {
    refused(read(book("huge.xlsx"), "", &["v"]), &["limit of 1 GB"]);
    refused(read(book("repeats.ods"), "", &["v"]), &["20 million cells"]);
    let stray = read(book("stray.xlsx"), "", &["v"]);
    assert_eq!(rows(stray)[0], " 1970-01-01 1");
    for name in ["book.xlsx", "book.xls", "book.ods"] {
        let whole = book(name);
        assert!(
            read(&whole[..whole.len() / 2], "key = 'id'", &["v"]).is_err(),
            "{name}"
        );
        // Whatever the damage, there is no panic.
        for at in (0..whole.len()).step_by(97) {
            let mut damaged = whole.clone();
            damaged[at] ^= 0x55;
            let _ = read(damaged, "key = 'id'", &["v"]);
        }
    }
}
