//! What `resume` takes up, and what it refuses.

use std::fs;

use crate::workplace::Workplace;

/// Copies a finished run as a crash might have left it: a manifest, and the journal's first bytes.
pub fn crashed(place: &Workplace, from: &str, to: &str, bytes: usize) {
    fs::create_dir(place.path(to)).unwrap();
    place.write(
        &format!("{to}/manifest.json"),
        place.manifest(from).to_string(),
    );
    place.edit_manifest(to, |manifest| {
        manifest["status"] = "running".into();
        manifest["finished_at"].take();
    });
    let journal = place.read(&format!("{from}/journal.bin"));
    place.write(&format!("{to}/journal.bin"), &journal[..bytes]);
}

#[test]
fn a_journal_cut_anywhere_ends_in_the_same_results() {
    let place = Workplace::new();
    place.run("whole", "");
    let length = place.read("whole/journal.bin").len();
    let mut folders = String::new();
    for cut in [
        0,
        5,
        41,
        2_000,
        6_001,
        11_000,
        length / 2,
        length - 1,
        length,
    ] {
        let folder = format!("cut-{cut}");
        crashed(&place, "whole", &folder, cut);
        place
            .coordinator(&format!("resume {folder} --no-report"))
            .exits(0);
        place
            .coordinator(&format!("compare whole {folder}"))
            .exits(0);
        assert_eq!(
            place.read("whole/model.json"),
            place.read(&format!("{folder}/model.json"))
        );
        assert_eq!(place.manifest(&folder)["status"], "complete");
        folders += &format!(" {folder}");
    }
    place.judge(&format!("repeats whole {folders}"));
}

#[test]
fn a_finished_run_gets_its_tables_back_and_is_otherwise_unchanged() {
    let place = Workplace::new();
    place.run("out", "");
    let files = ["out/trials.parquet", "out/journal.bin", "out/manifest.json"];
    let before = files.map(|name| place.read(name));
    fs::remove_file(place.path(files[0])).unwrap();
    place.coordinator("resume out --no-report").exits(0);
    assert!(files.map(|name| place.read(name)) == before);
}

#[test]
fn the_experiment_comes_from_the_manifest() {
    let place = Workplace::new();
    place.run("whole", "--study random --set pattern.horizon=5");
    crashed(&place, "whole", "cut", 500);
    fs::remove_file(place.path("small.toml")).unwrap();
    let mut elsewhere = place.command("resume .");
    assert!(
        elsewhere
            .current_dir(place.path("cut"))
            .output()
            .unwrap()
            .status
            .success()
    );
    place.coordinator("compare whole cut").exits(0);
}

#[test]
fn changed_data_is_refused_and_moved_data_is_found() {
    let place = Workplace::new();
    place.run("whole", "--study random");
    crashed(&place, "whole", "cut", 500);
    fs::rename(place.path("events.csv"), place.path("moved.csv")).unwrap();
    place
        .coordinator("resume cut")
        .exits(2)
        .complains("events.csv")
        .complains("--data");
    place.write_events(|row| row as u32 / 3 % 11);
    place
        .coordinator("resume cut")
        .exits(2)
        .complains("the data has changed");
    assert_eq!(place.read("cut/journal.bin").len(), 500);
    place
        .coordinator("resume cut --no-report --data moved.csv")
        .exits(0);
    place.coordinator("compare whole cut").exits(0);
}

#[test]
fn anything_but_the_run_that_was_begun_is_refused() {
    let place = Workplace::new();
    place.run("whole", "--study random");
    place
        .coordinator("resume .")
        .exits(2)
        .complains("no manifest.json");
    assert!(!place.path("journal.bin").exists());
    let edits = [
        ("/version", "0.0.1".into(), "not this run's journal"),
        ("/dataset/matches", 1.into(), "not give the same results"),
        ("/format", 2.into(), "format 2"),
        ("/dataset", "none".into(), "is damaged"),
        (
            "/experiment/pattern/horizon",
            9.into(),
            "not this run's journal",
        ),
    ];
    for (case, (key, value, complaint)) in edits.into_iter().enumerate() {
        let folder = format!("edit-{case}");
        crashed(&place, "whole", &folder, 500);
        place.edit_manifest(&folder, |manifest| {
            *manifest.pointer_mut(key).unwrap() = value
        });
        place
            .coordinator(&format!("resume {folder}"))
            .exits(2)
            .complains(complaint);
    }
}

#[test]
fn a_finished_run_without_its_journal_is_repeated_only_if_that_changes_nothing() {
    let place = Workplace::new();
    place.run("work", "--study random");
    place.run(
        "time",
        "--study random --set score.cost=time --set score.cost_target=1ms",
    );
    let before = place.read("time/trials.parquet");
    for run in ["work", "time"] {
        fs::remove_file(place.path(&format!("{run}/journal.bin"))).unwrap();
    }
    place
        .coordinator("resume work --no-report")
        .exits(0)
        .complains("run again");
    place
        .coordinator("resume time")
        .exits(2)
        .complains("start a new run");
    assert!(place.read("time/trials.parquet") == before);
}
