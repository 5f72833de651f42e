//! `scripts/nightly`, its baseline and its workflow.

use std::fs;
use std::path::Path;
use std::process::Command;

use portent_testing::root;

use crate::workplace::{COORDINATOR, Ended, Workplace};

#[test]
fn nightly_passes_on_its_baseline_and_fails_on_drift() {
    let place = Workplace::new();
    for folder in ["scripts", "experiments"] {
        fs::create_dir(place.path(folder)).unwrap();
    }
    place.copy(&root().join("scripts/nightly"), "scripts");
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
    place.copy(&root().join("scripts/baseline"), "baseline");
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
    place.copy(&root().join("scripts/baseline/maritime"), "baseline");
    place.copy(&root().join("experiments/maritime.toml"), "maritime.toml");
    place
        .coordinator("run maritime.toml --out now --no-report")
        .exits(0);
    place
        .coordinator("compare baseline now --table trials --table searches")
        .exits(0);
}
