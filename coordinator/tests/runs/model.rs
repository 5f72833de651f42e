//! Experiments with a `[model]`.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::resume::crashed;
use crate::workplace::{Ended, Workplace};

const PLAIN: &str = r#"
name = "small"
data = { path = "events.csv", key = "key", time = "t" }
pattern = { match = "[x <= 5] ; [x > 5]", features = ["bins(x, 2, 8)"], horizon = 3 }
validation = { folds = 3, holdout = 0.2 }
"#;

const EVERY_STRATEGY: &str = r#"
model = {}
space = { max_order = { high = 2 }, leaves = { low = 4, high = 12 }, rate = { low = 0.3, high = 0.6 } }

[[study]]
strategy = "bayes"
n0 = 2
budget = 3

[[study]]
strategy = "sweep"
values = { max_order = [2], threshold = [0.3, 0.5], p_min = [0.01], gamma = [0.01], rate = [0.4, 0.6] }
step = { leaves = 8 }

[[study]]
strategy = "random"
budget = 2

[[study]]
strategy = "auto"
budget = 5
"#;

pub fn place(more: &str) -> Workplace {
    let place = Workplace::new();
    place.write("small.toml", format!("{PLAIN}{more}"));
    place
}

/// The model without what names its run or judges it on the holdout.
pub fn model(place: &Workplace, folder: &str) -> Value {
    let mut model: Value =
        serde_json::from_slice(&place.read(&format!("{folder}/model.json"))).unwrap();
    assert_eq!(model["run"].take(), place.manifest(folder)["run"]);
    model["evaluation"]["holdout"].take();
    model
}

#[test]
fn predictions_bear_out_the_evaluation_of_every_kind_of_model() {
    let place = place("");
    for (folder, arguments, trials) in [
        ("plain", "--set study.auto.budget=3", 3),
        (
            "markov",
            "--set model.kind=markov --set study.auto.budget=3",
            3,
        ),
        ("boosted", "--set model.kind=boosted", 1),
        ("blend", "--set model.interval=0.5", 1),
        ("timed", "--set pattern.horizon=10s", 1),
    ] {
        place.run(folder, &format!("--predictions {arguments}"));
        let manifest = place.manifest(folder);
        let best = &manifest["best"]["configuration"];
        assert_eq!(manifest["trials"], trials);
        assert_eq!(
            best["max_order"].is_null(),
            ["boosted", "timed"].contains(&folder)
        );
        assert_eq!(
            best["leaves"].is_null(),
            ["plain", "markov"].contains(&folder)
        );
        assert_eq!(
            manifest["experiment"]["score"]["cost_weight"] == 0.0,
            folder != "plain"
        );
    }
    place.judge("predictions plain markov boosted blend timed");
}

#[test]
fn every_strategy_searches_the_trees_alike_on_any_threads_and_after_a_crash() {
    let place = place(EVERY_STRATEGY);
    place.run("one", "--threads 1 --predictions");
    place.judge("trees_are_searched one");
    place.run("three", "--threads 3 --predictions");
    let half = place.read("one/journal.bin").len() / 2;
    crashed(&place, "one", "resumed", half);
    place.coordinator("resume resumed --no-report").exits(0);
    for other in ["three", "resumed"] {
        place.coordinator(&format!("compare one {other}")).exits(0);
        assert!(model(&place, "one") == model(&place, other));
        let predictions = place.read(&format!("{other}/predictions.parquet"));
        assert!(place.read("one/predictions.parquet") == predictions);
    }
}

#[test]
fn an_alert_budget_binds_as_min_precision_does() {
    let place = place("score.alerts_per_day = 1500");
    place.run("within", "--predictions");
    place.judge("alerts within 1500");
    place.run("free", "--set score.alerts_per_day=1e9");
    let recall = |folder| place.manifest(folder)["best"]["recall"].as_f64();
    assert!(recall("within") < recall("free"));
    place
        .coordinator("run small.toml --no-report --set space.threshold=0.1")
        .exits(1)
        .complains("no trial keeps within alerts_per_day = 1500");
}

#[test]
fn a_holdout_that_breaks_the_alert_budget_is_warned_of() {
    // In busy rows each key repeats 0, 0, 4, 9, so that a match follows each 4.
    let place = place("score.alerts_per_day = 3000");
    let warnings = |folder: &str, is_busy: fn(usize) -> bool| {
        place.write_events(|row| [0, 0, 4, 9][row / 3 % 4] * u32::from(is_busy(row)));
        place.run(folder, "--set pattern.horizon=1");
        place.manifest(folder)["warnings"].to_string()
    };
    assert!(!warnings("steady", |row| row % 120 < 12).contains("alerts a day"));
    // That is 75 alerts in the 296 seconds from the holdout's first forecast to its last.
    let busier = warnings("busier", |row| row % 120 < 12 || row >= 1200);
    assert!(
        busier.contains("the holdout has 21891.9 alerts a day"),
        "{busier}"
    );
}

#[test]
fn the_end_as_horizon_splits_by_key() {
    let place = place("");
    let arguments = "--set pattern.horizon=end --set data.reset=30s --set validation.holdout=0";
    place.run("end", arguments).prints("ETA error (s)");
    assert_eq!(
        place.manifest("end")["experiment"]["validation"]["split"],
        "key"
    );
}

#[test]
fn what_cannot_work_is_refused_with_its_reason() {
    let place = place("");
    for (settings, reason) in [
        (
            "model.kind=markov pattern.horizon=1min",
            "no number of events",
        ),
        ("model.kind=markov data.late.x=1min", "late column"),
        ("model.kind=boost", "did you mean `boosted`?"),
        ("model.interval=80", "below 1"),
        ("model.inputs=['y']", "`y`"),
        ("space.leaves=8", "has no [model]"),
        ("model.kind=blend space.leaves=1000", "limit of 256"),
        ("model.kind=blend space.rate=[0.1,0.2]", "not a list"),
        ("score.alerts_per_day=0", "above 0"),
        ("pattern.horizon=end validation.split=forward", "`max_gap`"),
        ("data.late.x=never validation.split=forward", "never known"),
    ] {
        let arguments = format!(
            "check small.toml --set {}",
            settings.replace(' ', " --set ")
        );
        place.coordinator(&arguments).exits(2).complains(reason);
    }
}

#[test]
fn check_warns_of_an_input_that_gives_the_truth_away() {
    let place = place("model.inputs = ['x', 'soon']");
    let x = |row: usize| if row / 3 % 7 == 6 { 9 } else { row % 5 };
    let row = |row| {
        format!(
            "{},k{},{},{}\n",
            1_700_000_000 + row,
            row % 3,
            x(row),
            row / 3 % 7 >= 3
        )
    };
    let rows: String = (0..1500).map(row).collect();
    place.write("events.csv", format!("t,key,x,soon\n{rows}"));
    let checked = place.coordinator("check small.toml").exits(0);
    let checked = checked
        .prints("x is a number")
        .complains("`soon` alone predicts");
    assert!(!checked.err.contains("`x` alone"));
}

#[test]
fn evaluate_gives_the_trial_of_a_run() {
    let place = place("[model]");
    place.run("run", "");
    place.write("lines", "{}\n{\"leaves\": 8}\n{\"leaves\": 2}\n");
    let mut evaluate = place.command("evaluate small.toml --holdout");
    evaluate.stdin(Stdio::from(fs::File::open(place.path("lines")).unwrap()));
    let ended = Ended::from(evaluate.output().unwrap())
        .exits(2)
        .complains("allows 8 to 64");
    let answers: Vec<Value> = ended
        .out
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    let best = &place.manifest("run")["best"];
    for key in ["mcc", "score", "holdout_mcc"] {
        assert_eq!(answers[0][key], best[key]);
    }
    assert_eq!(
        (&answers[0]["leaves"], &answers[1]["leaves"]),
        (&best["configuration"]["leaves"], &json!(8))
    );
    assert!(answers[1]["work"].as_f64() < answers[0]["work"].as_f64());
}

#[test]
fn misleading_figures_are_warned_of() {
    let place = place("study = [{ budget = 3 }]");
    let (calibration, recall) = ("the true rate is", "only at a recall of");
    let sound = place
        .run("sound", "--set score.min_precision=0.3")
        .prints("holdout MCC");
    assert!(!sound.out.contains(calibration) && !sound.out.contains(recall));

    // Sequences end long before the horizon does, which the paper's model does not know.
    let short = "--set data.reset=6s --set pattern.horizon=100";
    place.run("short", short).prints(calibration);
    let calibrated = place.run("calibrated", &format!("{short} --set model.kind=markov"));
    assert!(!calibrated.out.contains(calibration));

    // A 0 comes before one match in 25, and the others come at random. The holdout has none.
    place.write_events(|row| match row / 3 {
        400.. => 3,
        step if step % 100 == 50 => 0,
        step if step % 100 == 51 => 7,
        _ => 3 + 4 * u32::from(blake3::hash(&row.to_le_bytes()).as_bytes()[0] < 128),
    });
    let rare = place.run(
        "rare",
        "--set score.min_precision=0.99 --set pattern.horizon=1",
    );
    let rare = rare.prints(recall).prints("the holdout has no matches");
    assert!(!rare.out.contains("holdout MCC"));
}

#[test]
fn the_reference_tasks_have_the_same_forecasts_and_truths() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let (place, folder) = (Workplace::new(), shared.join("reference/accuracy"));
    let expected = fs::read_to_string(folder.join("lightgbm.csv")).unwrap();
    for line in expected.lines().skip(1) {
        let [task, forecasts, positives, ..] = line.split(',').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        // Which forecasts count does not depend on the model, so this is the least that trains.
        let mut run = place.command(&format!(
            "run --no-report --out {task} --set model.kind=boosted --set model.inputs=[] \
             --set validation.folds=2 --set space.leaves=2 --set space.rate=1 \
             --set space.input_share=0.01"
        ));
        Ended::from(
            run.arg(folder.join(format!("{task}.toml")))
                .output()
                .unwrap(),
        )
        .exits(0);
        let holdout = &place.manifest(task)["evaluation"]["holdout"];
        let found = [&holdout["forecasts"], &holdout["positives"]].map(Value::to_string);
        assert_eq!(found, [forecasts, positives], "{task}");
    }
}
