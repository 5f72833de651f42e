//! Validation forecasts the same matches that `detect` finds, whatever the operator or window.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::process::Command;

use crate::{COORDINATOR, Folder, KINDS, time};

const EVENTS: i64 = 3_000;
const KEYS: i64 = 5;
/// As `Folder::experiment` sets it.
const HORIZON: usize = 3;

/// One event a second, from each key in turn.
fn events() -> String {
    let mut text = "t,id,kind,second\n".to_owned();
    for second in 0..EVENTS {
        let kind =
            b"abcccc"[blake3::hash(&second.to_le_bytes()).as_bytes()[0] as usize % 6] as char;
        text += &format!("{},{},{kind},{second}\n", time(second), second % KEYS);
    }
    text
}

/// `period` and `reset` repeat, in seconds, what the settings say.
fn assert_agrees(pattern: &str, settings: &[&str], period: Range<i64>, reset: i64) {
    let folder = Folder::new();
    folder.write("events.csv", &events());
    folder.experiment(pattern, KINDS);
    // Split by key, no sequence is cut at the edge of a block.
    let settings = [settings, &["data.key=id", "validation.split=key"]].concat();
    let matches = folder.detect("second", &settings);
    let stops = settings.contains(&"pattern.after_match=stop");

    let mut sequences: BTreeMap<(i64, i64), Vec<bool>> = BTreeMap::new();
    for second in period {
        let sequence = sequences
            .entry((second % KEYS, second / reset))
            .or_default();
        if !(stops && sequence.contains(&true)) {
            sequence.push(matches.contains(&second.to_string()));
        }
    }
    let (mut before_a_match, mut others) = (0, 0);
    for sequence in sequences.values() {
        for at in (0..sequence.len()).filter(|&at| !sequence[at]) {
            let is_before = sequence[at + 1..]
                .iter()
                .take(HORIZON)
                .any(|&is_match| is_match);
            *(if is_before {
                &mut before_a_match
            } else {
                &mut others
            }) += 1;
        }
    }

    folder.write(
        "trial.jsonl",
        r#"{"max_order": 2, "p_min": 0.001, "gamma": 0.001}"#,
    );
    let mut evaluate = Command::new(COORDINATOR);
    evaluate
        .args(["evaluate", "test.toml"])
        .args(settings.iter().flat_map(|s| ["--set", s]));
    evaluate.stdin(File::open(folder.0.path().join("trial.jsonl")).unwrap());
    let trial: serde_json::Value =
        serde_json::from_str(&folder.finish(&mut evaluate).succeeded()).unwrap();
    let count = |name: &str| trial[name].as_u64().unwrap();
    let found = (count("tp") + count("fn"), count("fp") + count("tn"));
    assert_eq!(found, (before_a_match, others), "{pattern} {settings:?}");
    assert!(
        trial["mcc"].as_f64().unwrap() > 0.1,
        "{pattern} {settings:?}: {trial}"
    );
}

#[test]
fn with_every_operator() {
    for pattern in [
        "all([a], [b], [a])",
        "any([a], [b]) within 4 events",
        "next([a], [b]+) ; [c]{2,3} | [b]{2} & !([true]* ; [a])",
    ] {
        assert_agrees(pattern, &[], 0..EVENTS, EVENTS);
    }
}

#[test]
fn with_every_window_and_policy() {
    let pattern = "any([a], [b], [c])";
    assert_agrees(pattern, &["pattern.window=20s"], 0..EVENTS, EVENTS);
    assert_agrees(
        pattern,
        &["pattern.window=20s", "pattern.after_match=continue"],
        0..EVENTS,
        EVENTS,
    );
    assert_agrees(
        pattern,
        &["data.reset=100s", "pattern.after_match=stop"],
        0..EVENTS,
        100,
    );
    let (from, until) = (
        format!("data.from='{}'", time(500)),
        format!("data.until='{}'", time(2_500)),
    );
    assert_agrees(pattern, &[&from, &until], 500..2_500, EVENTS);
}
