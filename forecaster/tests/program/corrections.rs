//! Each sequence corrects the trees by their errors on it, live just as when it was judged.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use serde_json::{Value, json};

use crate::support::*;

const EXPERIMENT: &str = r#"
name = "habits"
[data]
path = "training.csv"
key = "id"
time = "t"
[pattern]
match = "[x == 1]"
horizon = 1
[model]
kind = "boosted"
inputs = ["y"]
[validation]
holdout = 0.25
"#;
const KEYS: usize = 3;

/// In tenths: the chance that a key's next x is 1, for each y.
const HABITS: [[u32; 3]; 3] = [[0, 8, 0], [0, 2, 5], [9, 9, 0]];

/// Two habits alternate in training, and the holdout has a new one.
fn drifting(row: usize) -> usize {
    if row < 6000 { row / 1500 % 2 } else { 2 }
}

/// Simulated rows, whose keys take turns.
fn rows_with_habits(seed: u64, habit_at: fn(usize) -> usize) -> Vec<String> {
    let (mut random, mut latest) = (ChaCha8Rng::seed_from_u64(seed), [0; KEYS]);
    let row = |number: usize| {
        let (key, y) = (number % KEYS, random.next_u32() as usize % 3);
        let tenths = HABITS[habit_at(number)][latest[key]];
        let x = u8::from(random.next_u32() % 10 < tenths);
        latest[key] = y;
        let y = ["a", "b", "c"][y];
        format!("{},k{key},{x},{y}\n", 1_700_000_000 + number)
    };
    (0..8000).map(row).collect()
}

fn trained(rows: &[String], settings: &[&str]) -> (Folder, Value) {
    let folder = Folder::new();
    folder.write("training.csv", csv(rows));
    folder.tune(&folder.write("habits.toml", EXPERIMENT), settings);
    let model = serde_json::from_str(&folder.read("model.json")).unwrap();
    (folder, model)
}

fn with_step(model: &Value, step: Value) -> String {
    let mut model = model.clone();
    model["trees"]["correction_step"] = step;
    model.to_string()
}

#[test]
fn the_holdout_is_judged_by_the_corrections_that_a_forecaster_would_have_made() {
    let rows = rows_with_habits(1, drifting);
    for horizon in ["pattern.horizon=1", "pattern.horizon='4s'"] {
        let (folder, model) = trained(&rows, &[horizon]);
        let (judged, corrected) = (folder.holdout_predictions(), folder.expected(&rows));
        assert!(judged.len() > 700);
        let output = |row: &Value| row["event"].as_u64().unwrap() as usize;
        for row in &judged {
            assert_eq!(corrected[output(row)]["probability"], row["probability"]);
        }
        let restarted = in_parts(&folder, &rows, 2, "", |_| false);
        assert_same(&restarted, &without_ids(corrected.clone()));

        folder.write("model.json", with_step(&model, Value::Null));
        let [with, without] = [corrected, folder.expected(&rows)].map(|outputs| {
            let error = |row: &Value| {
                let probability = outputs[output(row)]["probability"].as_f64().unwrap();
                (probability - f64::from(row["truth"] == true)).powi(2)
            };
            judged.iter().map(error).sum::<f64>()
        });
        assert!(with < 0.95 * without, "{horizon}: {with} {without}");
    }
}

#[test]
fn the_step_is_chosen_without_the_holdout_and_only_where_it_serves() {
    let (drifting, steady) = (rows_with_habits(2, drifting), rows_with_habits(2, |_| 0));
    let (_, model) = trained(&drifting, &[]);
    assert!(model["trees"]["correction_step"].is_number());
    let (_, other) = trained(&[&drifting[..6000], &steady[6000..]].concat(), &[]);
    assert!(model["trees"] == other["trees"] && model["evaluation"] != other["evaluation"]);

    for (rows, settings) in [
        (&steady, &[][..]),
        (
            &drifting,
            &["pattern.horizon='end'", "validation.split='blocks'"],
        ),
        (&drifting, &["data.late={ x = '3s' }"]),
        (&drifting, &["score.alerts_per_day=1e9"]),
    ] {
        assert!(trained(rows, settings).1["trees"]["correction_step"].is_null());
    }
}

#[test]
fn corrections_outlast_a_swap_only_if_the_trees_do() {
    let rows = rows_with_habits(3, drifting);
    let (folder, model) = trained(&rows, &[]);
    let corrections_after_swap_to = |next: Value| {
        folder.write("model.json", model.to_string());
        let swap = |_| folder.write("model.json", next.to_string()).exists();
        let outputs = in_parts(&folder, &rows[..2000], 1, "--explain", swap);
        // In its first event after the swap, a key can have learnt nothing new.
        let is_correction =
            |reason: &&Value| reason["input"].as_str().unwrap().starts_with("correction");
        let reasons = |output: &Value| output["reasons"].as_array().cloned().unwrap_or_default();
        let reasons = Vec::from_iter(outputs[1000..1000 + KEYS].iter().flat_map(reasons));
        reasons.iter().filter(is_correction).count()
    };
    let (mut stricter, mut other) = (model.clone(), model.clone());
    stricter["threshold"] = json!(0.99);
    other["trees"]["forest"]["base"] = json!(-1.0);
    assert!(corrections_after_swap_to(stricter) > 0);
    assert_eq!(corrections_after_swap_to(other), 0);
}

#[test]
fn a_step_out_of_range_is_damage() {
    let rows = rows_with_habits(4, drifting);
    let (folder, model) = trained(&rows[..1000], &[]);
    folder.write("model.json", with_step(&model, json!(-0.1)));
    failed(
        folder.run("run model.json", csv(&rows)),
        2,
        "its correction step",
    );
}
