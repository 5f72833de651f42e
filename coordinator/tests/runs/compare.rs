//! What `compare` finds, and what it blames.

use std::fs;

use crate::workplace::Workplace;

#[test]
fn it_names_the_first_differences_and_what_changed() {
    let place = Workplace::new();
    let sweep = "--study sweep";
    place.run("first", sweep);
    fs::copy(place.path("events.csv"), place.path("copy.csv")).unwrap();
    place.run("again", &format!("{sweep} --data copy.csv"));
    place.edit_manifest("again", |manifest| manifest["version"] = "9.0.0".into());
    place
        .coordinator("compare first again")
        .exits(0)
        .prints("trials.parquet: the same in all 60 rows")
        .prints("The data is the same\nThe experiment is the same\nThe version changed:")
        .prints("then \"9.0.0\"");

    place.run("weighted", &format!("{sweep} --set score.mcc_weight=1"));
    place
        .coordinator("compare first weighted")
        .exits(1)
        .prints("of 60 rows differ, in score, best_so_far\n  search \"sweep\", trial ")
        .prints("folds.parquet: the same")
        .prints("The experiment changed:\n  score.mcc_weight is 0.5, then 1.0\nThe version is");
    place
        .coordinator("compare first weighted --table folds")
        .exits(0);

    place.write_events(|row| row as u32 / 3 % 11);
    place.run("other", sweep);
    place
        .coordinator("compare first other")
        .exits(1)
        .prints("search \"sweep\", trial 1, fold 0: tp is")
        .prints("The data changed:")
        .prints("The experiment is the same");
}

#[test]
fn missing_rows_are_a_difference_in_either_direction() {
    let place = Workplace::new();
    place.run("one", "--study random");
    place.run("two", "--study random --set study.random.seeds=[1,2]");
    let extra = "search \"random/seed=2/budget=20\", trial 1";
    place
        .coordinator("compare one two")
        .exits(1)
        .prints(&format!(
            "after 20 rows, the first has no more rows; the second has {extra}"
        ))
        .prints("study.random.seeds is");
    let reversed = place.coordinator("compare two one").exits(1);
    reversed.prints(&format!(
        "the first has {extra}; the second has no more rows"
    ));
}

#[test]
fn every_column_counts_to_the_last_bit_unless_it_is_volatile() {
    let place = Workplace::new();
    place.run("out", "");
    place.judge(&format!("tampering out {}", crate::workplace::COORDINATOR));
}

#[test]
fn a_folder_that_cannot_be_compared_is_bad_input() {
    let place = Workplace::new();
    place.run("out", "--study random");
    place
        .coordinator("compare out nowhere")
        .exits(2)
        .complains("no manifest.json");
    let folds = place.read("out/folds.parquet");
    place.write("out/folds.parquet", &folds[..folds.len() / 2]);
    place
        .coordinator("compare out out")
        .exits(2)
        .complains("folds.parquet is damaged");
    fs::remove_file(place.path("out/folds.parquet")).unwrap();
    place
        .coordinator("compare out out")
        .exits(2)
        .complains("coordinator resume out");
}
