//! Matches that an independent implementation found.

use std::fs;

use serde::Deserialize;

use crate::{Folder, time};

#[derive(Deserialize)]
struct Case {
    r#match: String,
    after_match: String,
    window: Option<String>,
    x: String,
    #[serde(default)]
    v: Vec<i64>,
    seconds: Vec<i64>,
    matches_at: Vec<usize>,
}

#[test]
fn every_reference_pattern_has_its_matches() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let read = |name| fs::read_to_string(shared.join("reference").join(name)).unwrap();
    let cases = read("patterns.jsonl") + &read("names.jsonl");
    assert_eq!(cases.lines().count(), 600);
    let folder = Folder::new();
    for line in cases.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let mut events = "t,x,v,position\n".to_owned();
        for (position, (x, &second)) in case.x.chars().zip(&case.seconds).enumerate() {
            let v = case.v.get(position).unwrap_or(&0);
            events += &format!("{},{x},{v},{position}\n", time(second));
        }
        folder.write("events.csv", &events);
        folder.experiment(&case.r#match, "");
        let mut settings = vec![format!("pattern.after_match={}", case.after_match)];
        settings.extend(case.window.map(|window| format!("pattern.window={window}")));
        let expected: Vec<String> = case.matches_at.iter().map(usize::to_string).collect();
        assert_eq!(folder.detect("position", &settings), expected, "{line}");
    }
}
