//! A row that `filter` removes need not read.

use std::sync::Arc;

use portent_read::{Batch, Scan};

use crate::{KEYED, Outcome, refused, rows, spell, wanted};

/// Reads with the filter `kind == 'plug'`.
fn read(rows: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("data"), format!("id;t;kind;v\n{rows}")).unwrap();
    let table = toml::from_str(&format!("{KEYED}path = 'data'")).unwrap();
    let wanted = wanted(&["kind:text", "v"]);
    let mut scan = Scan::new(&table, folder.path(), &wanted);
    scan.filter = Some(Arc::new(|batch: &Batch, row, unreadable: &[usize], _| {
        !unreadable.contains(&0) && batch.text(0, row) != "plug"
    }));
    let add = |all: &mut Vec<String>, more: Vec<String>| {
        all.extend(more.into_iter().filter(|row| row.contains("plug")));
        Ok(())
    };
    scan.read(Vec::new, |batch| Ok(spell(&batch)), add)
}

#[test]
fn a_row_that_the_filter_removes_is_not_bad() {
    let kept = "a;2024-03-01;plug;9.5\n";
    for other in [
        "a;2024-03-01;door;on",
        ";2024-03-01;door;1",
        "a;;door;1",
        ";soon;door;on",
        "a;2024-03-01;door;1,5",
    ] {
        let (found, reading) = read(&format!("{kept}{other}\n{kept}")).expect(other);
        assert_eq!((found.len(), reading.rows, reading.skipped_rows), (2, 3, 0));
    }
    assert_eq!(rows(read(kept)), ["a 2024-03-01 plug 9.5"]);
    refused(
        read(&format!(
            "a;2024-03-01;door;on\na;2024-03-01;plug;on\n{kept}"
        )),
        &["line 3", "\"on\""],
    );
}
