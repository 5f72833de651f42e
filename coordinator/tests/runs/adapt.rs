//! `backtest`, `adapt` and the commands of a model store.

use std::fs;
use std::process::{Command, Stdio};

use portent_testing::{Process, Redis, program, root, wait_until};
use serde_json::Value;

use crate::workplace::Workplace;

const EXPERIMENT: &str = r#"
name = "turning"
data = { path = "events.csv", key = "key", time = "t" }
pattern = { match = "[alarm == 1]", features = ["sign"], horizon = 1 }
adapt = { every = "300s", train_on = "600s" }
study = [{ budget = 2 }]
"#;
const TREES: &str = "--set model.kind=boosted --set study.auto.budget=1";

/// Simulated events, a second apart. An alarm mostly follows the sign that `herald` gives.
fn events(count: usize, herald: impl Fn(usize) -> u32) -> String {
    let (mut noise, mut signs) = (7_u32, [0; 2]);
    let row = |row: usize| {
        noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let sign = std::mem::replace(&mut signs[row % 2], (noise >> 16) % 4);
        let alarm = u8::from((sign == herald(row)) != ((noise >> 8).is_multiple_of(25)));
        format!(
            "{},k{},{},{alarm}\n",
            1_700_000_000 + row,
            row % 2,
            signs[row % 2]
        )
    };
    format!(
        "t,key,sign,alarm\n{}",
        String::from_iter((0..count).map(row))
    )
}

fn turning(row: usize) -> u32 {
    if row < 1200 { 1 } else { 3 }
}

fn place(events: &str) -> Workplace {
    let place = Workplace::new();
    place.write("small.toml", EXPERIMENT);
    place.write("events.csv", events);
    place
}

fn json(place: &Workplace, file: &str) -> Value {
    serde_json::from_slice(&place.read(file)).unwrap()
}

fn decisions(place: &Workplace, store: &str) -> Vec<Value> {
    let index = json(place, &format!("{store}/store.json"));
    index["adaptation"]["decisions"]
        .as_array()
        .cloned()
        .unwrap_or_default()
}

fn backtest(place: &Workplace, out: &str, arguments: &str) -> Vec<Value> {
    place
        .coordinator(&format!("backtest small.toml --out {out} {arguments}"))
        .exits(0);
    decisions(place, &format!("{out}/store"))
}

/// The current version, which must be the one in `model.json`.
#[track_caller]
fn current(place: &Workplace, store: &str) -> u64 {
    let listed = place
        .coordinator(&format!("models {store} --json"))
        .exits(0)
        .out;
    let mut versions: Vec<Value> = serde_json::from_str(&listed).unwrap();
    versions.retain(|version| version["current"] == true);
    let hash = blake3::hash(&place.read(&format!("{store}/model.json"))).to_hex();
    assert_eq!(
        (versions.len(), &versions[0]["hash"]),
        (1, &hash[..12].into())
    );
    versions[0]["version"].as_u64().unwrap()
}

#[test]
fn every_kind_of_model_and_horizon_recovers_from_a_change() {
    let place = place(&events(2500, turning));
    let settings = [
        String::new(),
        "--set model.kind=markov".to_owned(),
        "--set model.kind=blend --set validation.holdout=0.5".to_owned(),
        format!("{TREES} --set pattern.horizon=2s"),
        format!("{TREES} --set data.late.alarm=20s"),
        format!(
            "{TREES} --set pattern.horizon=end --set data.reset=4s --set validation.split=blocks"
        ),
    ];
    for (case, settings) in settings.iter().enumerate() {
        backtest(&place, &format!("out{case}"), settings);
        place.judge(&format!("backtest out{case}"));
    }
}

#[test]
fn nothing_after_a_period_bears_on_its_decision_and_adapt_decides_alike() {
    let settings = [String::new(), format!("{TREES} --set data.late.alarm=20s")];
    for settings in settings {
        let place = place(&events(2200, turning));
        let whole = backtest(&place, "whole", &settings);
        for (count, decided) in [(600, 0), (601, 1), (1501, 4), (2200, 6)] {
            // The last event only ends a period, so it may be anything.
            let other = format!("{},k9,77,1\n", 1_700_000_000 + count - 1);
            place.write("events.csv", events(count - 1, turning) + &other);
            place
                .coordinator(&format!("adapt small.toml --store store --once {settings}"))
                .exits(0);
            assert_eq!(decisions(&place, "store"), whole[..decided]);
        }
        assert!(place.read("store/model.json") == place.read("whole/store/model.json"));
    }
}

#[test]
fn the_forecaster_gives_the_probabilities_of_the_backtest() {
    let place = place(&events(2000, turning));
    backtest(&place, "out", TREES);
    for version in 1..=current(&place, "out/store") {
        let mut forecaster = place.here(Command::new(program("forecaster")));
        let model = format!("out/store/versions/{version}.json");
        let output = forecaster
            .args(["run", &model, "events.csv", "--all"])
            .output()
            .unwrap();
        place.write(&format!("{version}.jsonl"), output.stdout);
    }
    place.judge("backtest_as_live out");
}

#[test]
fn a_model_stays_where_matches_are_few_or_its_challenger_is_worse() {
    // The first half of the second period misleads, and the fourth has no alarm.
    let misleading = events(1900, |row| if (900..1050).contains(&row) { 3 } else { 1 });
    let quiet = |(row, line): (usize, &str)| match row {
        1501..=1800 => format!("{}0\n", &line[..line.len() - 1]),
        _ => format!("{line}\n"),
    };
    let place = place(&String::from_iter(
        misleading.lines().enumerate().map(quiet),
    ));
    let settings =
        "--set adapt.when=always_retrain --set adapt.train_on=150s --set adapt.start=600s";
    let decided = backtest(&place, "out", settings);
    for (period, action, words) in [
        (1, "retrain", "the challenger passed"),
        (2, "keep", "the challenger was worse"),
        (4, "keep", "too few matches to judge by: 0"),
    ] {
        assert_eq!(decided[period]["action"], action, "{decided:#?}");
        assert!(
            decided[period]["reason"].as_str().unwrap().contains(words),
            "{decided:#?}"
        );
    }
}

#[test]
fn a_failed_fit_keeps_the_model() {
    let place = place(&events(700, turning));
    place
        .coordinator("adapt small.toml --store store --once")
        .exits(0);
    place.write("events.csv", events(1600, turning));
    let impossible =
        "--set score.min_precision=1 --set space.threshold=0 --set adapt.when=always_retune";
    let adapted = place.coordinator(&format!(
        "adapt small.toml --store store --once {impossible}"
    ));
    adapted
        .exits(0)
        .prints("no challenger can be trained: no trial reaches min_precision");
    assert_eq!(current(&place, "store"), 1);
}

#[test]
fn workers_and_a_killed_backtest_give_the_same_tables() {
    let place = place(&events(2200, turning));
    let settings = format!("{TREES} --set adapt.when=always_retune --set adapt.trials=2");
    let whole = backtest(&place, "whole", &format!("{settings} --threads 1"));
    assert_eq!(whole[1]["scores"].as_array().unwrap().len(), 2);

    let redis = Redis::start();
    let mut worker = Command::new(program("worker"));
    let _worker = Process::spawn(worker.args(["--redis", &redis.url()]).stderr(Stdio::null()));
    let arguments = format!("{settings} --redis {}", redis.url());
    for decided in [1, 3] {
        let mut command = place.command(&format!("backtest small.toml --out killed {arguments}"));
        let running = Process::spawn(command.stdout(Stdio::null()));
        wait_until("a decision", || {
            place.path("killed/store/model.json").exists()
                && decisions(&place, "killed/store").len() >= decided
        });
        drop(running);
    }
    place
        .coordinator("resume killed")
        .exits(0)
        .prints("left alone");
    for file in [
        "periods.parquet",
        "predictions.parquet",
        "store/model.json",
        "report.html",
    ] {
        let [whole, killed] = ["whole", "killed"].map(|out| place.read(&format!("{out}/{file}")));
        assert!(whole == killed, "{file}");
    }
    let other = place.coordinator("backtest small.toml --out killed");
    other.exits(2).complains("already holds a run");
    place.write("events.csv", events(2201, turning));
    place
        .coordinator("resume killed")
        .exits(2)
        .complains("the data has changed");
}

#[test]
fn a_rollback_stands_until_the_next_period_ends() {
    let place = place(&events(1000, turning));
    let adapt = "adapt small.toml --store store --set adapt.when=always_retrain";
    let mut running = Process::spawn(place.command(adapt).stdout(Stdio::null()));
    let wait_for = |count| {
        wait_until("a decision", || {
            place.path("store/model.json").exists() && decisions(&place, "store").len() == count
        });
    };
    wait_for(2);
    place
        .coordinator(adapt)
        .exits(2)
        .complains("another coordinator is adapting store");
    place
        .coordinator("rollback store")
        .exits(0)
        .prints("Version 1 is current");
    place
        .coordinator("rollback store")
        .exits(2)
        .complains("none to go back to");
    running.signal("TERM");
    assert!(running.wait().unwrap().success());
    place.coordinator(&format!("{adapt} --once")).exits(0);
    assert_eq!(current(&place, "store"), 1);

    place.write("events.csv", events(1250, turning));
    place.coordinator(&format!("{adapt} --once")).exits(0);
    assert_eq!(current(&place, "store"), 3);
    place.coordinator("promote store 2").exits(0);
    place
        .coordinator("promote store 9")
        .exits(2)
        .complains("has no version 9");
    place.run("run", "");
    place
        .coordinator("promote store run")
        .exits(0)
        .prints("Version 4");
    assert!(place.read("store/model.json") == place.read("run/model.json"));
    place.coordinator("rollback store").exits(0);
    assert_eq!(current(&place, "store"), 2);
    place
        .coordinator("models store")
        .exits(0)
        .prints("2 (current)")
        .prints("promoted from run");
}

#[test]
fn a_write_that_fails_or_is_cut_short_leaves_a_whole_store() {
    let place = place(&events(700, turning));
    let adapt = format!("adapt small.toml --store store --once {TREES}");
    place.coordinator(&adapt).exits(0);
    place.write("events.csv", events(1600, turning));
    let first = place.read("store/model.json");
    // The signal for a file that is too large ends the process in the middle of the write.
    for signal in ["trap '' XFSZ", ":"] {
        let script = format!("{signal}; ulimit -f 4; exec \"$0\" {adapt}");
        let mut limited = place.here(Command::new("sh"));
        let ended = limited
            .args(["-c", &script, crate::workplace::COORDINATOR])
            .output()
            .unwrap();
        assert!(!ended.status.success());
        assert_eq!(current(&place, "store"), 1);
    }
    place.coordinator(&adapt).exits(0);
    // This is a crash between the two renames.
    place.write("store/model.json", first);
    place.coordinator(&adapt).exits(0);
    assert!(current(&place, "store") > 1);
}

#[test]
fn what_cannot_adapt_is_refused_with_the_way_out() {
    let place = place(&events(700, turning));
    place.run("run", "");
    place.coordinator("promote store run").exits(0);
    place.write("events.csv", events(1000, turning));
    for (arguments, words) in [
        (
            "backtest small.toml --set adapt.start=1h",
            "ends before the first model is due",
        ),
        (
            "backtest small.toml --set adapt.every=1ms",
            "limit of 10,000 periods",
        ),
        (
            "backtest small.toml --set adapt.evry=1h",
            "did you mean `every`?",
        ),
        (
            "backtest small.toml --set data.time=[]",
            "[adapt] needs a time",
        ),
        (
            "backtest small.toml --set pattern.horizon=end",
            "add `ends`",
        ),
        (
            "backtest small.toml --set data.late.alarm=never",
            "never known",
        ),
        (
            "backtest small.toml --set data.drift=sudden",
            "is not simulated",
        ),
        (
            "adapt small.toml --store run --once",
            "would be overwritten",
        ),
        (
            "adapt small.toml --store new --once --data none.csv",
            "there is no file",
        ),
        (
            "adapt small.toml --store store --once --set pattern.horizon=2",
            "asks something else",
        ),
        ("promote store small.toml", "not a whole model file"),
        ("models run", "is not a model store"),
    ] {
        place.coordinator(arguments).exits(2).complains(words);
    }
    assert!(!fs::exists(place.path("results")).unwrap());
}

/// The fixture was made by `backtest` on the first 1,600 of these events, and is never made again.
#[test]
fn a_store_of_format_1_goes_on_and_its_backtest_gets_a_report() {
    let place = place(&events(2200, turning));
    place.copy(&root().join("coordinator/tests/fixtures/backtest-1"), "old");
    place.coordinator("report old").exits(0);
    assert!(
        String::from_utf8(place.read("old/report.html"))
            .unwrap()
            .contains("its errors grew")
    );
    let before = current(&place, "old/store");
    place.coordinator("rollback old/store").exits(0);
    place
        .coordinator(&format!(
            "adapt small.toml --store old/store --once {TREES}"
        ))
        .exits(0);
    assert_eq!(decisions(&place, "old/store").len(), 6);
    assert!(current(&place, "old/store") > before);
}
