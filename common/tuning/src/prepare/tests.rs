use std::fmt::Write;
use std::fs;

use portent_events::Recogniser;
use portent_forecast::Thresholds;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::Silent;

#[test]
fn each_reference_fold_has_the_expected_model() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let folder = shared.join("reference");
    for name in ["brest", "cards", "sepsis", "suez"] {
        let read = |ending| fs::read_to_string(folder.join(format!("{name}.{ending}"))).unwrap();
        let experiment = Experiment::from_text(name, &read("toml"), folder.clone()).unwrap();
        let training = Training {
            max_order: 3,
            p_min: 0.002575,
            gamma: 0.002575,
        };
        let validator = Prepared::new(&experiment, &Silent)
            .unwrap()
            .markov
            .unwrap()
            .validator;
        let folds = validator
            .cross_validate(training, &Thresholds::Given(Vec::new()))
            .unwrap()
            .folds;
        let sizes = folds.iter().map(|fold| {
            json!({"candidates": fold.candidates, "nodes": fold.nodes, "contexts": fold.contexts, "work": fold.work})
        });
        let summary: Value = serde_json::from_str(&read("summary.json")).unwrap();
        assert_eq!(
            sizes.collect::<Value>(),
            summary["folds_at_order_3_and_0_002575"],
            "{name}"
        );
    }
}

/// Each word of `events` is a key and a value of `x`, a second after the one before.
fn prepare(events: &str, validation: &str) -> Result<(Experiment, Prepared), Failure> {
    let folder = TempDir::new().unwrap();
    let mut csv = "key,x,t\n".to_owned();
    for (second, word) in (1_700_000_000..).zip(events.split(' ')) {
        writeln!(csv, "{},{},{second}", &word[..1], &word[1..]).unwrap();
    }
    fs::write(folder.path().join("events.csv"), csv).unwrap();
    let toml = format!(
        r#"name = "test"
        data = {{ path = "events.csv", key = "key", time = "t" }}
        pattern = {{ match = "[x == 'a'] ; [x == 'b']", features = ["x"], horizon = 1 }}
        validation = {{ {validation} }}"#
    );
    let experiment = Experiment::from_text("test.toml", &toml, folder.path().to_owned())?;
    let prepared = Prepared::new(&experiment, &Silent)?;
    Ok((experiment, prepared))
}

/// A part's sequences, as the places of their events in the file, with `!` after a match.
fn tested((experiment, prepared): &(Experiment, Prepared), part: Part) -> String {
    let mut sequences = Vec::new();
    prepared.replay(experiment, part, |_, sequence| {
        let place = |event: &Observed| {
            let mark = if event.step.is_match { "!" } else { "" };
            format!("{}{mark}", event.time / 1_000_000 - 1_700_000_000)
        };
        sequences.push(sequence.iter().map(place).collect::<Vec<_>>().join(" "));
    });
    let ranks = prepared
        .ranks(part)
        .into_iter()
        .map(|rank| rank.to_string());
    assert_eq!(
        sequences.join(" ").replace('!', ""),
        Vec::from_iter(ranks).join(" ")
    );
    sequences.join(" | ")
}

fn trained_on(prepared: &Prepared, fold: Option<usize>) -> u64 {
    let root = &prepared
        .markov
        .as_ref()
        .unwrap()
        .validator
        .tree(
            fold,
            Training {
                max_order: 1,
                p_min: 0.01,
                gamma: 0.01,
            },
        )
        .nodes[0];
    root.counts.iter().map(|&(_, count)| count).sum()
}

#[test]
fn a_block_cuts_its_sequences_and_starts_the_automaton_afresh() {
    let run = prepare("Aa Ba Aa Ab Bb Aa Ab", "folds = 2").unwrap();
    assert_eq!(tested(&run, Part::Fold(0)), "0 2 | 1");
    assert_eq!(tested(&run, Part::Fold(1)), "3 5 6! | 4");
    assert_eq!(run.1.dataset.summary().matches, 3);
    assert_eq!(run.1.fold_matches, [0, 1]);
    assert!(run.1.warnings(&run.0)[0].starts_with("fold 0 has no matches"));
}

#[test]
fn forward_folds_train_on_the_past_alone() {
    let run = prepare(
        "Aa Ab Aa Ab Aa Ab Aa Ab Aa Ac",
        "folds = 3, split = 'forward', holdout = 0.2",
    )
    .unwrap();
    assert_eq!(
        [0, 1, 2].map(|fold| tested(&run, Part::Fold(fold))),
        ["2 3!", "4 5!", "6 7!"]
    );
    assert_eq!(
        [Some(0), Some(1), Some(2), None].map(|fold| trained_on(&run.1, fold)),
        [2, 4, 6, 8]
    );
    assert_eq!(tested(&run, Part::Holdout), "8 9");
    assert_eq!(run.1.alphabet, [0, 1]);
    assert!(run.1.warnings(&run.0)[0].starts_with("the holdout has no matches"));
}

#[test]
fn keys_take_turns_and_the_last_are_held_out_with_their_symbols() {
    let run = prepare(
        "Aa Ba Ca Dz Da Bb Db Ab Cc",
        "folds = 2, split = 'key', holdout = 0.25",
    )
    .unwrap();
    assert_eq!(tested(&run, Part::Fold(0)), "0 7! | 2 8");
    assert_eq!(tested(&run, Part::Fold(1)), "1 5!");
    assert_eq!(tested(&run, Part::Holdout), "3 4 6!");
    assert_eq!(run.1.alphabet, [0, 2, 3]);
    assert_eq!(
        [Some(0), Some(1), None].map(|fold| trained_on(&run.1, fold)),
        [2, 4, 6]
    );
    assert_eq!(run.1.holdout_matches, Some(1));
}

#[test]
fn data_that_cannot_be_validated_is_refused() {
    for (events, validation, words) in [
        ("Aa Ab Aa", "folds = 4", "too few events for 4 folds"),
        ("Aa Ab Aa", "folds = 2, split = 'key'", "too few keys"),
        ("Aa Ab Aa", "folds = 2, holdout = 0.1", "less than one"),
        ("Aa Ac Aa", "folds = 2", "[x == 'b'] holds for no event"),
        ("Ab Aa Bb", "folds = 2", "never in this order"),
    ] {
        let refusal = prepare(events, validation).err().unwrap().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn a_window_holds_within_each_block() {
    let (mut experiment, prepared) =
        prepare("Aa Ab Ba Cc Cc Bb Aa Ab", "folds = 2, split = 'key'").unwrap();
    assert_eq!(prepared.fold_matches, [2, 1]);
    experiment.tables.pattern.window = Some("2s".parse().unwrap());
    experiment.recogniser = Recogniser::new(experiment.tables.clone()).unwrap();
    assert_eq!(
        Prepared::from_dataset(&experiment, prepared.dataset)
            .unwrap()
            .fold_matches,
        [2, 0]
    );
}
