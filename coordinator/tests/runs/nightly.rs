//! `scripts/nightly`, its baseline and workflow, and results of earlier formats.

use std::fs;
use std::path::Path;
use std::process::Command;

use portent_testing::root;

use crate::workplace::{COORDINATOR, Ended, Workplace};

fn copy(from: &Path, to: &Path) {
    let copied = Command::new("cp").arg("-R").args([from, to]).status();
    assert!(copied.unwrap().success());
}

#[test]
fn nightly_passes_on_its_baseline_and_fails_on_drift() {
    let place = Workplace::new();
    for folder in ["scripts", "experiments"] {
        fs::create_dir(place.path(folder)).unwrap();
    }
    copy(&root().join("scripts/nightly"), &place.path("scripts"));
    let experiment = String::from_utf8(place.read("small.toml")).unwrap();
    let experiment = experiment.replace("events.csv", "../events.csv");
    place.write("experiments/a.toml", &experiment);
    place.write("experiments/b.toml", &experiment);
    let nightly = |arguments: &[&str]| {
        let mut script = place.here(Command::new(place.path("scripts/nightly")));
        script.env("PORTENT_BIN", Path::new(COORDINATOR).parent().unwrap());
        Ended::from(script.args(arguments).output().unwrap())
    };

    nightly(&["--what"]).exits(2);
    nightly(&["--renew"]).exits(0);
    nightly(&[]).exits(0).prints("No drift");

    place.write(
        "experiments/a.toml",
        experiment.replace("horizon = 3", "horizon = 4"),
    );
    place.write("experiments/broken.toml", "name = 1");
    place.write("experiments/new.toml", &experiment);
    nightly(&[])
        .exits(1)
        .prints("pattern.horizon is 3, then 4")
        .complains("Drifted or failed: a broken new.");
}

#[test]
fn the_workflow_passes_actionlint() {
    if !portent_testing::installed("actionlint") {
        return;
    }
    let mut lint = Command::new("actionlint");
    let linted = lint
        .arg(root().join(".github/workflows/nightly.yml"))
        .output();
    Ended::from(linted.unwrap()).exits(0);
}

#[test]
fn every_shipped_experiment_has_a_baseline_that_opens() {
    let place = Workplace::new();
    copy(&root().join("scripts/baseline"), &place.path("baseline"));
    for file in fs::read_dir(root().join("experiments")).unwrap() {
        if let Some(name) = file
            .unwrap()
            .file_name()
            .to_str()
            .unwrap()
            .strip_suffix(".toml")
        {
            let both = format!("baseline/{name} baseline/{name}");
            place
                .coordinator(&format!("compare {both} --table trials --table searches"))
                .exits(0);
        }
    }
}

#[test]
fn the_maritime_experiment_gives_its_baseline() {
    let place = Workplace::new();
    copy(
        &root().join("scripts/baseline/maritime"),
        &place.path("baseline"),
    );
    copy(
        &root().join("experiments/maritime.toml"),
        &place.path("maritime.toml"),
    );
    place
        .coordinator("run maritime.toml --out now --no-report")
        .exits(0);
    place
        .coordinator("compare baseline now --table trials --table searches")
        .exits(0);
}

#[test]
fn a_folder_of_the_first_format_still_opens() {
    let place = Workplace::new();
    copy(
        &root().join("coordinator/tests/fixtures/format-1"),
        &place.path("old"),
    );
    place.coordinator("report old").exits(0);
    assert!(place.path("old/report.html").exists());
    place.run("new", "--study random");
    let compared = place.coordinator("compare old new").exits(1);
    compared
        .prints("The experiment changed")
        .prints("name is \"fixture\", then \"small\"");
    portent_events::model::Model::from_json(&place.read("old/model.json")).unwrap();
}
