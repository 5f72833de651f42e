//! What a run writes and says.

use std::fs;

use crate::workplace::Workplace;

#[test]
fn duckdb_and_polars_find_the_tables_as_documented() {
    let place = Workplace::new();
    place.run("plain", "");
    place.run("precise", "--set score.min_precision=0.7");
    place.run("timed", "--set score.cost=time --set score.cost_target=1ms");
    place.judge("tables plain precise timed");
}

#[test]
fn the_documented_queries_run() {
    let place = Workplace::new();
    for name in ["maritime", "cards"] {
        place
            .coordinator(&format!("run small.toml --no-report --set name={name}"))
            .exits(0);
    }
    place.judge("examples");
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let place = Workplace::new();
    place.run("one", "--threads 1");
    place.run("five", "--threads 5");
    place.coordinator("compare one five").exits(0);
    assert_eq!(place.read("one/model.json"), place.read("five/model.json"));
}

#[test]
fn a_run_writes_its_files_and_says_where() {
    let place = Workplace::new();
    let ended = place
        .coordinator("run small.toml")
        .exits(0)
        .prints("holdout MCC");
    assert_eq!(ended.err, "");
    let folder = ended
        .out
        .lines()
        .last()
        .unwrap()
        .strip_prefix("Results: ")
        .unwrap();
    let manifest = place.manifest(folder);
    assert_eq!(
        folder,
        format!("results/small/{}", manifest["run"].as_str().unwrap())
    );
    assert_eq!(
        (&manifest["format"], &manifest["status"]),
        (&1.into(), &"complete".into())
    );
    assert_eq!(manifest["dataset"]["events"], 1500);
    assert_eq!(manifest["experiment"]["score"]["cost"], "work");
    let files = fs::read_dir(place.path(folder)).unwrap();
    let mut files: Vec<_> = files.map(|file| file.unwrap().file_name()).collect();
    files.sort();
    let expected = "folds.parquet journal.bin manifest.json model.json report report.html \
                    searches.parquet surface.parquet trials.parquet";
    assert_eq!(files.join(" ".as_ref()), expected);
    for study in ["bayes", "sweep", "random", "auto"] {
        assert!(
            ended.out.lines().any(|line| line.starts_with(study)),
            "{}",
            ended.out
        );
    }
}

#[test]
fn nothing_is_overwritten() {
    let place = Workplace::new();
    fs::create_dir(place.path("out")).unwrap();
    place.write("out/notes.txt", "mine");
    place.run("out", "--study random");
    let trials = place.read("out/trials.parquet");
    place
        .coordinator("run small.toml --out out")
        .exits(2)
        .complains("already holds a run");
    assert_eq!(place.read("out/trials.parquet"), trials);
    assert_eq!(place.read("out/notes.txt"), b"mine");

    fs::rename(place.path("out"), place.path("Jo's")).unwrap();
    let quoted = r"coordinator resume 'Jo'\''s'";
    place
        .coordinator("run small.toml --out Jo's")
        .exits(2)
        .complains(quoted);

    place.write("model.json", "mine");
    place
        .coordinator("run small.toml --out .")
        .exits(2)
        .complains("model.json already exists");
    place
        .coordinator("run small.toml --out model.json")
        .exits(2)
        .complains("not a folder");
}

#[test]
fn bad_input_leaves_no_folder() {
    let place = Workplace::new();
    for bad in [
        "--set pattern.match=[x>99]",
        "--study none",
        "--threads 0",
        "--data none.csv",
    ] {
        place.coordinator(&format!("run small.toml {bad}")).exits(2);
    }
    assert!(!place.path("results").exists());
}

#[test]
fn an_unreachable_min_precision_fails_the_run_and_keeps_the_tables() {
    let place = Workplace::new();
    let run = "run small.toml --study sweep --set score.min_precision=1.0 --out out";
    place
        .coordinator(run)
        .exits(1)
        .complains("no trial reaches min_precision = 1");
    assert!(!place.path("out/model.json").exists() && place.path("out/report.html").exists());
    assert_eq!(place.manifest("out")["status"], "failed");
    place.judge("tables out");
}

#[test]
fn a_holdout_that_disagrees_is_warned_of() {
    let place = Workplace::new();
    let steady = place.run("steady", "--study sweep");
    assert!(!steady.out.contains("MCC falls"), "{}", steady.out);

    // A match is announced by a 0, until the holdout, where it follows anything but that.
    let (early, late) = (
        [3, 3, 3, 3, 3, 3, 0, 6, 6, 6],
        [0, 3, 3, 3, 3, 3, 3, 6, 6, 6],
    );
    place.write_events(|row| if row < 1200 { early } else { late }[row / 3 % 10]);
    let warning = "MCC falls on the holdout: sweep from 1.00 to";
    place
        .run("changing", "--study sweep --set pattern.match=[x>5]{3}")
        .prints(warning);
    assert!(
        place.manifest("changing")["warnings"]
            .to_string()
            .contains(warning)
    );

    place.write_events(|row| if row < 700 { early[row / 3 % 10] } else { 3 });
    let ended = place.run("ending", "--study sweep");
    let warns = |of| {
        ended
            .out
            .lines()
            .any(|line| line.starts_with("warning") && line.contains(of))
    };
    assert!(
        warns("fold") && warns("holdout") && !warns("MCC falls"),
        "{}",
        ended.out
    );
}

#[test]
fn skipped_rows_are_counted_and_listed() {
    let place = Workplace::new();
    place.write(
        "events.csv",
        [place.read("events.csv"), b"1700009999,k0,high\n".into()].concat(),
    );
    place
        .run("out", "--study auto --set data.on_bad_row=skip")
        .prints("bad rows skipped: 1");
    let skipped = &place.manifest("out")["reading"]["skipped"][0];
    assert_eq!(
        (&skipped["line"], &skipped["value"]),
        (&1502.into(), &"high".into())
    );
}

#[test]
fn a_trial_too_large_fails_and_the_search_goes_on() {
    let place = Workplace::new();
    let experiment = r#"
        name = "large"
        data = { simulate = { scenario = "cards", events = 20000 } }
        validation = { folds = 2 }
        space = { max_order = { low = 1, high = 12 }, threshold = 0.5, p_min = 0.00001, gamma = 0.0001 }
        study = [{ strategy = "sweep", name = "sweep", values = { max_order = [1, 12] } }]
        [pattern]
        match = "[amount > 25] ; [true]{13} ; [amount > 25]"
        features = ["bins(amount, 10, 50)"]
        horizon = 15
        after_match = "continue"
    "#;
    place.write("small.toml", experiment);
    place
        .run("some", "")
        .prints("1 of 2 trials failed. The first: ")
        .prints("2 GB");
    place.judge("failures some");

    let only_large = "--set study.sweep.values.max_order=[12]";
    let ended = place.coordinator(&format!("run small.toml --out all {only_large}"));
    ended
        .exits(1)
        .complains("every trial failed")
        .complains("2 GB");
    assert!(!place.path("all/model.json").exists());
}
