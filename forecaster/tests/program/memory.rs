//! Spans, groups, timers, lookups and areas give live what they give in training.

use std::fs;

use portent_testing::shared;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use serde_json::{Value, json};

use crate::support::*;

const EXPERIMENT: &str = r#"
name = "orders"
[data]
path = "orders.csv"
key = "id"
time = "t"
max_gap = "10min"
ends = "x == 9"
unique = "ref"
[lookup.shops]
path = "shops.csv"
on = { shop = "code" }
[areas.zones]
path = "zones.geojson"
name = "name"
[timer]
after = "40s"
when = "x > 2"
[define]
spent = "sum(x, 2min)"
busy = "count(true, 30s, by = shop)"
kinds = "distinct(x, 5 events)"
size = "`shops.size`"
zone = "area(x, x, 'zones')"
[pattern]
match = "[spent > 12 or zone == 'low'] ; [timer()] | [busy > 3 and size == 'big' and kinds > 2]"
horizon = 3
[space]
max_order = 2
threshold = 0.3
p_min = 0.001
gamma = 0.001
[[study]]
name = "one"
strategy = "random"
budget = 1
"#;
const COLUMNS: &str = "spent,busy,kinds,size,zone";
const HEAD: &str = "t,id,x,shop,ref\n";

/// A folder with a model of simulated orders, and those orders. Some have equal times, some come
/// twice, and now and then two days pass.
fn orders() -> (Folder, Vec<String>) {
    let (folder, mut random, mut time) =
        (Folder::new(), ChaCha8Rng::seed_from_u64(70), 1_700_000_000);
    let mut draw = |below: u32| random.next_u32() % below;
    let row = |number: u32| {
        time += if number % 100 == 99 { 172_800 } else { draw(8) };
        let (id, x, shop, reference) = (draw(12), draw(10), draw(4), number + draw(2) * draw(2));
        format!("{time},k{id},{x},s{shop},{reference}\n")
    };
    let rows: Vec<String> = (0..1200).map(row).collect();
    folder.write("orders.csv", HEAD.to_owned() + &rows.concat());
    folder.write("shops.csv", "code,size\ns0,big\ns1,small\ns2,big\n");
    let ring = [
        [-0.5, -0.5],
        [3.5, -0.5],
        [3.5, 3.5],
        [-0.5, 3.5],
        [-0.5, -0.5],
    ];
    let geometry = json!({"type": "Polygon", "coordinates": [ring]});
    let zone = json!({"type": "Feature", "properties": {"name": "low"}, "geometry": geometry});
    folder.write("zones.geojson", zone.to_string());
    folder.tune(&folder.write("orders.toml", EXPERIMENT), &[]);
    (folder, rows)
}

#[test]
fn the_matches_are_those_of_detect_through_every_input_and_a_kill_and_a_reload() {
    let (folder, rows) = orders();
    let detected = folder.detect("orders.toml", COLUMNS);
    for file in ["shops.csv", "zones.geojson"] {
        fs::remove_file(folder.path(file)).unwrap();
    }
    let arguments = format!("--columns {COLUMNS}");
    let printed =
        succeeded(folder.run(&format!("run model.json orders.csv --all {arguments}"), ""));
    let outputs = parse(&printed);
    let as_csv = |output: &Value| {
        let shown = COLUMNS.split(',').map(|name| &output["columns"][name]);
        let cell = |value: &Value| match value {
            Value::Number(number) => number.as_f64().unwrap().to_string(),
            text => text.as_str().unwrap_or_default().to_owned(),
        };
        Vec::from_iter(
            [&output["key"], &output["time"]]
                .into_iter()
                .chain(shown)
                .map(cell),
        )
        .join(",")
    };
    let matches = outputs.iter().filter(|output| output["kind"] == "match");
    assert_eq!(Vec::from_iter(matches.map(as_csv)), detected);
    assert!(detected.len() > 100 && outputs.len() > rows.len());

    let piped = folder.run(
        &format!("run model.json --all {arguments}"),
        folder.read("orders.csv"),
    );
    assert!(succeeded(piped) == printed);
    let mut running = folder.start(&format!("tcp:0 --all {arguments}"));
    running.send(folder.read("orders.csv"));
    running.process.signal("TERM");
    assert_eq!(running.wait(), Some(0));
    assert_same(&running.outputs(), &outputs);

    // Each part ends with a row that waits for the next one to bear out its time.
    let reload = |_| {
        folder
            .write("model.json", folder.read("model.json") + " ")
            .exists()
    };
    let restarted = in_parts(&folder, &rows, 6, &arguments, reload);
    let last_row = json!(rows.len().to_string());
    let before_it = outputs.iter().filter(|output| output["id"] != last_row);
    assert_same(&restarted, &without_ids(before_it.cloned().collect()));
}

#[test]
fn a_load_test_checks_every_output_of_an_event() {
    let (folder, _) = orders();
    let plan = "model = 'model.json'\nsource.path = 'orders.csv'\n\
                target = { input = 'stdin', arguments = ['--explain', '--columns=spent,x'] }\n\
                phase = [{ duration = '1s', rate = 450 }]";
    folder.write("plan.toml", plan);
    succeeded(folder.run("load plan.toml --out load", ""));
}

#[test]
fn ended_keys_are_freed_and_groups_are_capped_with_the_keys() {
    let (folder, _) = orders();
    let running = folder.start("tcp:0");
    // All within `max_gap`, so only `ends` can free a key.
    let closed = |n: u32| format!("{},once{n},9,s0,{n}\n", 1_700_000_000 + n / 500);
    running.send(HEAD.to_owned() + &String::from_iter((0..140_000).map(closed)));
    assert!(running.metric("keys") < 135_000.0);

    let shops = [0, 1, 2, 0].into_iter().enumerate();
    let rows = String::from_iter(shops.map(|(n, shop)| format!("170000000{n},a,1,s{shop},{n}\n")));
    for (most, busy) in [(3, 2.0), (2, 1.0)] {
        let arguments = format!("run model.json --all --columns busy --max-keys {most}");
        let outputs = parse(&succeeded(folder.run(&arguments, HEAD.to_owned() + &rows)));
        assert_eq!(outputs[3]["columns"]["busy"], busy);
    }
}

#[test]
fn every_reference_expression_has_its_values() {
    let Some(shared) = shared() else { return };
    let cases = parse(&fs::read_to_string(shared.join("reference/memory.jsonl")).unwrap());
    let folder = Folder::new();
    folder.write("events.csv", cases[0]["file"].as_str().unwrap());
    let experiment = "name = 'pairs'\ndata = { path = 'events.csv', key = 'k', time = 't' }\n\
                      pattern = { match = '[true]{2}', horizon = 1 }\nvalidation.folds = 2";
    folder.tune(&folder.write("pairs.toml", experiment), &[]);
    let mut model: Value = folder.read("model.json").parse().unwrap();
    for case in &cases {
        model["define"]["v"] = case["expression"].clone();
        folder.write("model.json", model.to_string());
        let file = case["file"].as_str().unwrap();
        let outputs = parse(&succeeded(
            folder.run("run model.json --all --columns v", file),
        ));
        let expected = case["values"].as_array().unwrap();
        assert_eq!(outputs.len(), expected.len());
        for (output, expected) in outputs.iter().zip(expected) {
            let found = &output["columns"]["v"];
            let numbers = found.as_f64().zip(expected.as_f64());
            let is_near = numbers.is_some_and(|(a, b)| (a - b).abs() < 1e-9);
            assert!(
                is_near || found == expected,
                "{found} for {expected} in {case}"
            );
        }
    }
}
