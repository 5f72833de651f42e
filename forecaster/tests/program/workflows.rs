//! Names, workflows and constraints, live.

use std::collections::BTreeSet;

use portent_testing::root;
use serde_json::Value;

use crate::reload::LOADED;
use crate::support::*;

/// A model of the shipped auctions, and other auctions in which every fiftieth event comes twice.
fn auctions(settings: &[&str]) -> (Folder, String, String) {
    let folder = Folder::new();
    let settings = [
        settings,
        &["data.simulate.events=4000", "validation.folds=2"],
    ]
    .concat();
    folder.tune(&root().join("experiments/auction.toml"), &settings);
    let recipe = portent_events::internal::Recipe {
        scenario: portent_events::internal::World::Auction,
        seed: 2,
        events: 6000,
    };
    let clean = std::io::read_to_string(recipe.csv(Default::default())).unwrap();
    let repeat = |(number, line)| format!("{line}\n").repeat(1 + usize::from(number % 50 == 49));
    let broken = clean.lines().enumerate().map(repeat).collect();
    (folder, clean, broken)
}

#[test]
fn a_forecast_is_zero_where_only_a_violation_could_bring_a_match_until_there_is_one() {
    let (folder, _, broken) = auctions(&[]);
    let outputs = parse(&succeeded(
        folder.run("run model.json --all --columns kind --explain", broken),
    ));
    let (mut has_violation, mut zeros, mut freed) = (BTreeSet::new(), 0, 0);
    for output in &outputs {
        let key = output["key"].as_str().unwrap();
        if output["kind"] == "violation" {
            assert!(output["name"].is_string() && output["time"].is_string());
            has_violation.insert(key);
        } else if output["kind"] == "forecast" {
            // A sale needs three beats, which leave no room in three events unless one has come.
            let is_ruled_out = output["columns"]["kind"] != "beat" && !has_violation.contains(key);
            assert_eq!(output["probability"] == 0.0, is_ruled_out, "{output}");
            assert_eq!(
                output["reasons"][0]["input"] == "the workflows and constraints",
                is_ruled_out
            );
            zeros += usize::from(is_ruled_out);
            freed += usize::from(!is_ruled_out && output["columns"]["kind"] != "beat");
        }
    }
    assert!(zeros > 500 && freed > 100, "{zeros} {freed}");
}

#[test]
fn a_key_is_freed_when_its_workflow_ends_and_a_later_violation_is_still_reported() {
    let (folder, clean, _) = auctions(&[]);
    let ended = Vec::from_iter(clean.lines().filter(|line| line.contains(",end,")));
    let (_, first) = ended[0].split_once(',').unwrap();
    let again = format!("1500000000,{}\n", first.replace("end", "begin"));
    let run = folder.run("run model.json --log-format json", clean.clone() + &again);
    let freed = summary(&run)["expired_keys"].as_u64().unwrap() as usize;
    assert!(
        freed + 5 > ended.len() && freed <= ended.len() + 1,
        "{freed} of {}",
        ended.len()
    );
    let outputs = parse(&succeeded(run));
    let violations = Vec::from_iter(outputs.iter().filter(|it| it["kind"] == "violation"));
    assert_eq!(violations.len(), 1);
    assert_eq!(violations[0]["name"], "workflow");
    assert_eq!(violations[0]["key"], first.split(',').next().unwrap());
}

#[test]
fn partial_matches_and_instances_survive_a_reload() {
    let pattern = "pattern.match=any([kind == 'item'] as lot, [kind == 'sell' and item == lot.item \
                   and price > 1.5 * lot.price]) within 10min";
    let (folder, _, broken) = auctions(&[pattern]);
    let is_no_forecast = |output: &Value| output["kind"] != "forecast";
    let mut expected = without_ids(parse(&succeeded(folder.run("run model.json", &broken))));
    expected.retain(is_no_forecast);
    assert!(expected.iter().filter(|it| it["kind"] == "match").count() > 50);

    let mut running = folder.start("");
    for (number, part) in (1..).zip(Vec::from_iter(broken.lines()).chunks(2000)) {
        running.feed(&(part.join("\n") + "\n"));
        running.wait_for_metric(
            "events_total",
            (number * 2000).min(broken.lines().count()) - 1,
        );
        folder.write("model.json", folder.read("model.json") + " ");
        running.wait_for_metric(LOADED, number + 1);
    }
    assert_eq!(running.wait(), Some(0));
    let mut found = without_ids(running.outputs());
    found.retain(is_no_forecast);
    assert_same(&found, &expected);
}
