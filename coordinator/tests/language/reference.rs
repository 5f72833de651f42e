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
    seconds: Vec<i64>,
    matches_at: Vec<usize>,
}

#[test]
fn every_reference_pattern_has_its_matches() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let cases = fs::read_to_string(shared.join("reference/patterns.jsonl")).unwrap();
    assert_eq!(cases.lines().count(), 300);
    let folder = Folder::new();
    for line in cases.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let mut events = "t,x,position\n".to_owned();
        for (position, (x, &second)) in case.x.chars().zip(&case.seconds).enumerate() {
            events += &format!("{},{x},{position}\n", time(second));
        }
        folder.write("events.csv", &events);
        folder.experiment(&case.r#match, "");
        let mut settings = vec![format!("pattern.after_match={}", case.after_match)];
        settings.extend(case.window.map(|window| format!("pattern.window={window}")));
        let expected: Vec<String> = case.matches_at.iter().map(usize::to_string).collect();
        assert_eq!(folder.detect("position", &settings), expected, "{line}");
    }
}
