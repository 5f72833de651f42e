//! Every version must make the same tables of the first format's journal as its writer did.

use std::fs;

use portent_results::compare::Comparison;
use portent_results::journal::{self, Journal, Lock};
use portent_results::tables::Tables;
use portent_results::{Manifest, Table};
use tempfile::TempDir;

use crate::Experiment;

#[test]
fn its_journal_still_gives_its_tables() {
    let kept = portent_testing::root().join("coordinator/tests/fixtures/format-1");
    let copy = TempDir::new().unwrap();
    let copy = copy.path();
    fs::copy(kept.join(journal::FILE_NAME), copy.join(journal::FILE_NAME)).unwrap();
    let manifest = Manifest::read(&kept).unwrap();
    let experiment = Experiment::from_resolved(manifest.experiment.clone(), kept.clone()).unwrap();
    let journal = Journal::open(
        Lock::take(copy).unwrap(),
        manifest.journal_format(),
        &manifest.fingerprint(),
        |_| {},
    );
    let tables = Tables {
        manifest: &manifest,
        journal: &journal.unwrap(),
        scoring: experiment.score.scoring(manifest.cost_target),
    };
    tables
        .write(copy, experiment.studies.labels(), |_| {})
        .unwrap();
    for table in Table::ALL {
        let mut comparison = Comparison::new(table, [&kept, copy]).unwrap();
        // That one column comes from the data.
        comparison
            .differing_columns
            .retain(|column| column != "holdout_mcc");
        assert_eq!(comparison.differing_columns, [""; 0], "{table:?}");
        assert!(
            comparison.rows > 0 && comparison.parting.is_none(),
            "{table:?}"
        );
    }
}
