//! What is printed for each event, judged by definition from `model.json`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

/// The model by its definition, with no automaton and no tables.
struct Naive {
    /// The value of x in each symbol.
    values: Vec<u64>,
    gamma: f64,
    /// For each string of the tree, the count of each next symbol.
    counts: BTreeMap<Vec<usize>, Vec<(usize, f64)>>,
}

impl Naive {
    fn new(model: &Value) -> Self {
        let list = |value: &Value| value.as_array().unwrap().clone();
        let value = |symbol: &Value| symbol["features"][0].as_f64().unwrap() as u64;
        let node = |node: &Value| serde_json::from_value(json!([node["string"], node["counts"]]));
        let nodes = list(&model["tree"]["nodes"]);
        Self {
            values: list(&model["symbols"]).iter().map(value).collect(),
            gamma: model["tree"]["gamma"].as_f64().unwrap(),
            counts: nodes.iter().map(|n| node(n).unwrap()).collect(),
        }
    }

    fn chance_of(&self, next: usize, past: &[u64]) -> f64 {
        let symbol = |x| self.values.iter().position(|value| value == x);
        let mut history: Vec<usize> = past.iter().rev().take(12).map_while(symbol).collect();
        history.reverse();
        let longest = (0..=history.len()).find_map(|start| self.counts.get(&history[start..]));
        let counts = longest.unwrap().iter();
        let total: f64 = counts.clone().map(|(_, count)| count).sum();
        let count: f64 = counts
            .filter(|(symbol, _)| *symbol == next)
            .map(|(_, n)| n)
            .sum();
        count / total * (1.0 - self.values.len() as f64 * self.gamma) + self.gamma
    }

    /// Over every path: the chance of a match by the third step, and that chance times the step.
    fn ahead(&self, past: &[u64], step: u32) -> (f64, f64) {
        let (mut chance, mut weighted) = (0.0, 0.0);
        for (symbol, &x) in self.values.iter().enumerate() {
            let longer = [&past[past.len().saturating_sub(12)..], &[x]].concat();
            let further = match step {
                _ if longer.ends_with(&[0, 1, 2]) => (1.0, f64::from(step)),
                3 => (0.0, 0.0),
                _ => self.ahead(&longer, step + 1),
            };
            chance += self.chance_of(symbol, past) * further.0;
            weighted += self.chance_of(symbol, past) * further.1;
        }
        (chance, weighted)
    }
}

#[test]
fn every_event_gets_the_models_probability_even_after_unknown_symbols() {
    let folder = Folder::with_model();
    let naive = Naive::new(&serde_json::from_str(&folder.read("model.json")).unwrap());
    // Training never saw x = 4.
    let rows = rows(2, 600, 3, 5);
    let outputs = folder.expected(&rows);
    assert_eq!(outputs.len(), rows.len());

    let mut pasts = BTreeMap::<&str, Vec<u64>>::new();
    for (row, output) in rows.iter().zip(&outputs) {
        let cells: Vec<&str> = row.split(',').collect();
        let past = pasts.entry(cells[1]).or_default();
        past.push(cells[2].parse().unwrap());
        let time = jiff::Timestamp::from_second(cells[0].parse().unwrap()).unwrap();
        assert_eq!(
            (&output["key"], &output["time"]),
            (&json!(cells[1]), &json!(time))
        );
        assert_eq!(
            output["kind"] == "match",
            past.ends_with(&[0, 1, 2]),
            "{output}"
        );
        if output["kind"] == "forecast" {
            let (probability, weighted) = naive.ahead(past, 1);
            let off = |name: &str, by: f64| (output[name].as_f64().unwrap() - by).abs();
            assert!(
                off("probability", probability) < 1e-12,
                "{output} {probability}"
            );
            assert!(
                off("expected_events", weighted / probability) < 1e-9,
                "{output}"
            );
            assert_eq!(output["positive"], probability > 0.3);
        }
    }
}

#[test]
fn without_all_a_forecast_is_printed_only_when_it_turns_positive() {
    let (folder, rows) = (Folder::with_model(), rows(3, 2000, 4, 4));
    let mut expected = folder.expected(&rows);
    let mut was_positive = BTreeMap::new();
    expected.retain(|output| {
        let is_positive = output["positive"] == true;
        let before = was_positive.insert(output["key"].to_string(), is_positive);
        output["kind"] == "match" || is_positive && before != Some(true)
    });
    assert!(expected.iter().any(|output| output["kind"] == "forecast"));
    assert_same(
        &parse(&succeeded(folder.run("run model.json", csv(&rows)))),
        &expected,
    );
}

#[test]
fn a_gap_ends_a_partial_match_and_a_key_stays_text() {
    let input = "t,id,x\n1700000000,007,0\n1700000001,7,0\n1700000002,007,1\n1700000003,7,1\n\
                 1700000004,007,2\n1700009000,7,2\n1700009001,\"a\"\"\\\u{1b}[2J\",0\n";
    let outputs = parse(&succeeded(
        Folder::with_model().run("run model.json --all", input),
    ));
    let expected =
        json!({"kind": "match", "key": "007", "time": "2023-11-14T22:13:24Z", "id": "5"});
    assert_eq!(outputs[4], expected);
    assert_eq!(outputs[5]["kind"], "forecast");
    assert_eq!(outputs[6]["key"], "a\"\\\u{1b}[2J");
}

#[test]
fn a_model_that_cannot_run_is_refused_with_its_cause() {
    let folder = Folder::with_model();
    let text = folder.read("model.json");
    let changed = |pointer: &str, value: Value| {
        let mut model: Value = serde_json::from_str(&text).unwrap();
        *model.pointer_mut(pointer).unwrap() = value;
        model.to_string()
    };
    for (model, words) in [
        (text[..text.len() / 2].to_owned(), "not a whole model"),
        ("{}".into(), "missing field `format`"),
        (r#"{"format": 99}"#.into(), "has format 99"),
        (changed("/threshold", json!(7)), "threshold"),
        (changed("/symbols", json!([])), "number of symbols"),
        (changed("/symbols/0/features", json!([])), "features"),
        (changed("/pattern/match", json!("[x ==")), "pattern.match"),
        (changed("/pattern/horizon", json!(0)), "horizon"),
        (changed("/tree/nodes", json!([])), "damaged"),
        (changed("/tree/nodes/1/string", json!([99])), "damaged"),
    ] {
        folder.write("broken.json", model);
        let log = failed(folder.run("run broken.json", HEADER), 2, words);
        assert!(log.contains("broken.json"), "{log}");
    }
}
