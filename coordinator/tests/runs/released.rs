//! What a release stored is run to the end, and gives that release's answers.
//!
//! Its programs made the fixtures from simulated data, and they are never made again.

use std::fs;

use portent_testing::root;
use serde_json::Value;

use crate::workplace::Workplace;

/// The fixture as `folder`, for today's programs to change.
fn copy(place: &Workplace, fixture: &str, folder: &str) {
    let fixtures = root().join("coordinator/tests/fixtures");
    place.copy(&fixtures.join(fixture), folder);
}

/// Later versions may add fields, at any depth.
#[track_caller]
fn assert_keeps(today: &Value, released: &Value, path: &str) {
    match released {
        Value::Object(fields) => {
            for (name, field) in fields {
                assert_keeps(&today[name], field, &format!("{path}.{name}"));
            }
        }
        _ => assert_eq!(today, released, "{path}"),
    }
}

#[track_caller]
fn assert_same_answers(place: &Workplace, today: &str, released: &str) {
    let compared = place.coordinator(&format!("compare {released} {today}"));
    compared.exits(0).prints("The data is the same");
    let model = |folder| serde_json::from_slice(&place.read(&format!("{folder}/model.json")));
    assert_keeps(&model(today).unwrap(), &model(released).unwrap(), "model");
    let manifests = [today, released].map(|folder| place.manifest(folder));
    for field in ["status", "trials", "best", "cost_target", "dataset"] {
        assert_keeps(&manifests[0][field], &manifests[1][field], field);
    }
}

#[test]
fn a_results_folder_gets_its_report_and_is_compared() {
    let place = Workplace::new();
    copy(&place, "format-1", "old");
    place.coordinator("report old").exits(0);
    let page = String::from_utf8(place.read("old/report.html")).unwrap();
    assert!(page.contains("auto/seed=1/budget=4") && page.contains("<svg"));

    place.run("new", "--study random");
    place
        .coordinator("compare old new")
        .exits(1)
        .prints("name is \"fixture\", then \"small\"");
}

#[test]
fn a_results_folder_is_made_again_with_its_journal_or_without() {
    let place = Workplace::new();
    copy(&place, "format-1", "released");
    for (folder, lost) in [("read", "trials.parquet"), ("repeated", "journal.bin")] {
        copy(&place, "format-1", folder);
        for file in [lost, "searches.parquet", "surface.parquet", "model.json"] {
            fs::remove_file(place.path(folder).join(file)).unwrap();
        }
        place.coordinator(&format!("resume {folder}")).exits(0);
        assert_same_answers(&place, folder, "released");
    }
    assert!(place.read("read/journal.bin") == place.read("released/journal.bin"));
}

/// Ctrl-C came when each guided search had made some of its guided trials.
#[test]
fn an_interrupted_run_ends_as_the_release_ends_it() {
    let place = Workplace::new();
    copy(&place, "format-1-interrupted/stopped", "run");
    copy(&place, "format-1-interrupted/resumed", "released");
    let events = place.coordinator("simulate port --events 20000 --seed 3");
    place.write("port.csv", events.exits(0).out);
    let journal = place.read("run/journal.bin");

    place.coordinator("resume run").exits(0);
    assert_same_answers(&place, "run", "released");
    assert!(place.read("run/journal.bin").starts_with(&journal));
    assert!(place.path("run/report.html").is_file());
}

/// A run with a `[model]` has a journal and a model of format 2.
#[test]
fn a_boosted_run_is_made_again_from_its_journal() {
    let place = Workplace::new();
    copy(&place, "format-2", "released");
    copy(&place, "format-2", "run");
    for file in ["trials.parquet", "model.json"] {
        fs::remove_file(place.path("run").join(file)).unwrap();
    }
    place.coordinator("resume run").exits(0);
    assert_same_answers(&place, "run", "released");
    assert!(place.read("run/journal.bin") == place.read("released/journal.bin"));
}
