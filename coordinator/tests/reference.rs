//! The four reference sweeps, against the numbers of an independent implementation.

use std::fs;
use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use portent_testing::{python, shared};
use serde_json::Value;
use tempfile::TempDir;

/// Prints how many trials agree with their expected row, and how many there are on either side.
/// In a near tie, a probability is within rounding of the threshold, and the counts may differ.
const JUDGE: &str = r#"
import sys, duckdb
print(*duckdb.execute("""
    select count(*) filter (
               abs(t.nodes - e.nodes) < 1e-9 and abs(t.work - e.work) < 1e-9
               and t.tp + t.fn = e.tp + e.fn and t.fp + t.tn = e.fp + e.tn
               and (e.near_tie or t.tp = e.tp and t.fp = e.fp
                    and abs(t.mcc - e.mcc) < 1e-12 and abs(t.score - e.score) < 1e-12)
               and (t.max_order, t.threshold, t.p_min, t.gamma)
                   = (e.max_order, e.threshold, e.p_min, e.gamma)),
           count(t.trial), count(e.tp)
    from read_parquet(?) t positional join read_csv(?) e
""", sys.argv[1:]).fetchone())
"#;

fn json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn reproduces(name: &str) {
    let Some(shared) = shared() else { return };
    let file = |ending: &str| shared.join(format!("reference/{name}.{ending}"));
    let out = TempDir::new().unwrap();
    let mut run = cargo_bin_cmd!("coordinator");
    run.arg("run")
        .arg(file("toml"))
        .arg("--out")
        .arg(out.path())
        .assert()
        .success();

    let mut judge = python();
    judge
        .args(["-c", JUDGE])
        .arg(out.path().join("trials.parquet"))
        .arg(file("expected.csv"));
    assert_cmd::Command::from(judge)
        .assert()
        .success()
        .stdout("1375 1375 1375\n");

    let (summary, manifest) = (
        json(&file("summary.json")),
        json(&out.path().join("manifest.json")),
    );
    for count in ["events", "keys", "sequences", "symbols", "matches"] {
        assert_eq!(manifest["dataset"][count], summary[count], "{count}");
    }
    assert_eq!(
        manifest["cost_target"].as_f64(),
        summary["cost_target"].as_f64()
    );
    for parameter in ["max_order", "threshold", "p_min", "gamma"] {
        let best = &manifest["best"]["configuration"];
        assert_eq!(
            best[parameter].as_f64(),
            summary["best"][parameter].as_f64(),
            "{parameter}"
        );
    }
}

#[test]
fn brest() {
    reproduces("brest");
}

#[test]
fn cards() {
    reproduces("cards");
}

#[test]
fn sepsis() {
    reproduces("sepsis");
}

#[test]
fn suez() {
    reproduces("suez");
}

#[test]
fn a_holdout_shows_how_much_the_suez_winner_flatters() {
    let Some(shared) = shared() else { return };
    let out = TempDir::new().unwrap();
    let mut run = cargo_bin_cmd!("coordinator");
    run.arg("run")
        .arg(shared.join("reference/suez.toml"))
        .args(["--set", "validation.holdout=0.2"]);
    run.arg("--out").arg(out.path()).assert().success();
    let best = &json(&out.path().join("manifest.json"))["best"];
    let rounded = |figure: &str| format!("{:.2}", best[figure].as_f64().unwrap());
    assert_eq!([rounded("mcc"), rounded("holdout_mcc")], ["0.52", "0.14"]);
}
