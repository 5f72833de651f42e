//! Every kind of model and horizon gives live the forecasts that were judged, and the same truths.

use serde_json::{Value, json};

use crate::support::*;

const EXPERIMENT: &str = r#"
name = "judged"
[data]
path = "training.csv"
key = "id"
time = "t"
max_gap = "90s"
[pattern]
match = "[x == 0] ; [x == 1] ; [x == 2]"
horizon = 3
[model]
inputs = ["x", "mean(x, 1min)"]
[validation]
split = "key"
holdout = 0.25
folds = 2
"#;
const LATE: [&str; 3] = [
    "data.late={ y = '30s' }",
    "pattern.match=[x == 0] ; [y == 1]",
    "model.inputs=['x', 'mean(y, 1min)']",
];

/// A model with a holdout of keys, which are whole sequences as a live stream has them.
struct Judged {
    folder: Folder,
    /// The holdout's rows, and its part of `predictions.parquet`.
    rows: Vec<String>,
    predictions: Vec<Value>,
}

impl Judged {
    fn new(settings: &[&str]) -> Self {
        let (folder, mut rows) = (Folder::new(), rows(90, 2400, 16, 4));
        // Two events a second, so that some of one key have equal times.
        for (number, row) in rows.iter_mut().enumerate() {
            row.replace_range(..10, &(1_700_000_000 + number / 2 * 3).to_string());
        }
        folder.write("training.csv", csv(&rows));
        folder.tune(&folder.write("judged.toml", EXPERIMENT), settings);
        let predictions = folder.holdout_predictions();
        let end = rows[rows.len() - 1][..10].to_owned();
        rows.retain(|row| {
            predictions
                .iter()
                .any(|p| p["key"] == row.split(',').nth(1).unwrap())
        });
        // The holdout ends where all the data does.
        rows.push(format!("{end},last,3,0\n"));
        Self {
            folder,
            rows,
            predictions,
        }
    }

    /// Checks the forecasts against the predictions, and returns the outputs and the totals.
    fn check_forecasts(&self, unit: &str) -> (Vec<Value>, Value) {
        let run = self
            .folder
            .run("run model.json --all --log-format json", csv(&self.rows));
        let (totals, outputs) = (summary(&run), without_ids(parse(&succeeded(run))));
        let forecasts = Vec::from_iter(outputs.iter().filter(|o| o["kind"] == "forecast"));
        assert!(self.predictions.len() > 300 && forecasts.len() > self.predictions.len());
        for (live, judged) in forecasts.iter().zip(&self.predictions) {
            for name in ["key", "probability", "positive"] {
                assert_eq!(live[name], judged[name], "{live} {judged}");
            }
            let [low, median, high] = ["eta_low", "eta_median", "eta_high"].map(|n| &judged[n]);
            assert_eq!(
                live["eta"],
                json!({"unit": unit, "low": low, "median": median, "high": high})
            );
            assert!(unit == "events" || live["expected_events"].is_null());
        }
        (outputs, totals)
    }

    /// True positives, false positives, true negatives and false negatives.
    fn confusion(predictions: &[Value]) -> [usize; 4] {
        [(true, true), (true, false), (false, false), (false, true)].map(|(positive, truth)| {
            let is_such = |p: &&Value| p["positive"] == positive && p["truth"] == truth;
            predictions.iter().filter(is_such).count()
        })
    }
}

fn counted(totals: &Value) -> [usize; 4] {
    ["tp", "fp", "tn", "fn"].map(|name| totals[name].as_u64().unwrap() as usize)
}

#[test]
fn each_horizon_gives_the_judged_forecasts_and_truths_even_over_restarts() {
    for (horizon, unit) in [("3", "events"), ("'45s'", "seconds"), ("'end'", "seconds")] {
        let judged = Judged::new(&[&format!("pattern.horizon={horizon}")]);
        let (outputs, totals) = judged.check_forecasts(unit);
        let mut expected = Judged::confusion(&judged.predictions);
        // The forecast of the row that was added is false, unless its horizon has yet to pass.
        if horizon != "'45s'" {
            expected[if outputs[outputs.len() - 1]["positive"] == true {
                1
            } else {
                2
            }] += 1;
        }
        assert_eq!(counted(&totals), expected, "{horizon}");
        assert_same(
            &in_parts(&judged.folder, &judged.rows, 2, "", |_| false),
            &outputs,
        );
    }
}

#[test]
fn late_values_may_come_with_their_events_or_in_records_of_their_own() {
    let judged = Judged::new(&[&LATE[..], &["pattern.horizon='45s'"]].concat());
    let (outputs, totals) = judged.check_forecasts("seconds");
    let (folder, end) = (&judged.folder, &outputs[outputs.len() - 1]["time"]);
    let second = |time: &Value| {
        time.as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .unwrap()
            .as_second()
    };
    let forecasts = outputs.iter().filter(|o| o["kind"] == "forecast");
    let known = forecasts
        .filter(|o| second(&o["time"]) + 45 + 30 <= second(end))
        .count();
    assert_eq!(
        counted(&totals),
        Judged::confusion(&judged.predictions[..known])
    );

    let mut records = Vec::new();
    for row in &judged.rows {
        let [t, id, x, y] = Vec::from_iter(row.trim().split(','))[..] else {
            unreachable!()
        };
        records.push(format!("{}\n", json!({"t": t, "id": id, "x": x})));
        records.push(format!("{}\n", json!({"t": t, "id": id, "y": y})));
    }
    let piped = parse(&succeeded(
        folder.run("run model.json --all", records.concat()),
    ));
    assert_same(&without_ids(piped), &outputs);
    assert_same(&in_parts(folder, &records, 3, "", |_| false), &outputs);
    assert!(outputs.iter().any(|output| output["kind"] == "match"));
}

#[test]
fn a_boosted_model_hands_its_memories_to_the_next_and_to_a_checkpoint() {
    let [large, small] =
        ["24", "2"].map(|n| Judged::new(&["model.kind=boosted", &format!("space.leaves={n}")]));
    let (folder, rows) = (&large.folder, &large.rows);
    let (first, second) = (folder.read("model.json"), small.folder.read("model.json"));
    let expected = without_ids(small.folder.expected(rows));
    let switch = |part| part == 0 && folder.write("model.json", &second).exists();
    let restarted = in_parts(folder, rows, 2, "", switch);

    folder.write("model.json", first);
    let (mut running, at) = (folder.start("--all"), rows.len().div_ceil(2) / 2);
    running.feed(&csv(&rows[..at]));
    running.wait_for_metric("events_total", at);
    folder.write("model.json", second);
    running.wait_for_log("the keys carry over");
    running.feed(&rows[at..].concat());
    assert_eq!(running.wait(), Some(0));
    assert_same(&restarted, &without_ids(running.outputs()));
    assert_ne!(restarted[..at], expected[..at]);
    // A series that only the new model follows starts empty, so the two agree from a new sequence on.
    assert_eq!(restarted.last(), expected.last());
}

#[test]
fn keys_keep_their_partial_matches_and_spans_for_a_model_with_other_inputs() {
    let pattern = "pattern.match=[x == 0] ; [x == 1] ; [sum(x, 1min) > 3]";
    let [first, second] = ["[]", "['y', 'x * 2']"]
        .map(|inputs| Judged::new(&[pattern, &format!("model.inputs={inputs}")]));
    let (folder, rows) = (&first.folder, &first.rows);
    let kinds = |all: Vec<Value>| Vec::from_iter(all.iter().map(|one| one["kind"].clone()));
    let expected = kinds(folder.expected(rows));
    let models = [second.folder.read("model.json"), folder.read("model.json")];
    let switch = |part: usize| folder.write("model.json", &models[part % 2]).exists();
    assert_same(&kinds(in_parts(folder, rows, 3, "", switch)), &expected);
}

#[test]
fn a_released_model_gives_an_eta_and_on_request_reasons_and_columns() {
    let folder = Folder::with_model();
    let input = csv(&rows(91, 300, 3, 4));
    let outputs = parse(&succeeded(
        folder.run("run model.json --all --explain --columns y,x", &input),
    ));
    for (output, row) in outputs.iter().zip(input.lines().skip(1)) {
        let cells = Vec::from_iter(row.split(','));
        assert_eq!(
            output["columns"],
            json!({"x": cells[2].parse::<f64>().unwrap(), "y": cells[3]})
        );
        if output["kind"] == "forecast" {
            let [low, median, high] =
                ["low", "median", "high"].map(|n| output["eta"][n].as_f64().unwrap());
            assert!([1.0, low, median, high, 3.0].is_sorted() && output["eta"]["unit"] == "events");
            let effects = output["reasons"].as_array().unwrap().iter();
            let effects = Vec::from_iter(effects.map(|r| -r["effect"].as_f64().unwrap().abs()));
            assert!(effects.len() == 3 && effects.is_sorted(), "{output}");
        } else {
            assert!(output["eta"].is_null() && output["reasons"].is_null());
        }
    }
    failed(folder.run("run model.json --columns z", &input), 2, "`z`");
}
