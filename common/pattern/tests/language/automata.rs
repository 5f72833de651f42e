//! What particular automata look like.

use std::io::Write;
use std::process::{Command, Stdio};

use portent_pattern::{AfterMatch, Matcher, Progress};

use crate::compiled;

fn labels(pattern: &str, from: u32) -> Vec<String> {
    compiled(pattern)
        .automaton
        .edges(from)
        .into_iter()
        .map(|edge| edge.label)
        .collect()
}

#[test]
fn conditions_that_exclude_each_other_need_fewer_states() {
    let states = |pattern| compiled(pattern).automaton.states();
    assert_eq!(states("[a] ; [b] ; [c] ; [d]"), 16);
    assert_eq!(
        states("[x < 1] ; [x == 1] ; [x > 1 and x < 2] ; [x >= 2]"),
        5
    );
    assert_eq!(states("[x > prev(x)] ; [x == prev(x)] ; [prev(x) > x]"), 4);
}

#[test]
fn edges_name_only_the_conditions_that_decide() {
    assert_eq!(
        labels("[x == 'a'] ; [x == 'b']", 1),
        ["otherwise", "[x == 'a']", "[x == 'b']"]
    );
    assert_eq!(
        labels("[a] & ![b] | [c]", 0),
        ["otherwise", "[c] or [a] and not [b]"]
    );
    assert_eq!(labels("[true]{2}", 0), ["always"]);
}

#[test]
fn graphviz_draws_the_text_of_a_condition_as_written() {
    let dot = compiled(r#"[x == '"];\N &lt; <b>']{2}"#).automaton.dot();
    let mut graphviz = Command::new("dot")
        .arg("-Tsvg")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    graphviz
        .stdin
        .take()
        .unwrap()
        .write_all(dot.as_bytes())
        .unwrap();
    let svg = String::from_utf8(graphviz.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(
        svg.matches(r"&quot;];\N &amp;lt; &lt;b&gt;").count(),
        3,
        "{svg}"
    );
}

#[test]
fn a_window_keeps_a_reading_for_each_state_and_not_for_each_event() {
    let automaton = compiled("any([a], [b], [c])").automaton;
    let matcher = Matcher::new(automaton.clone(), AfterMatch::Continue, Some(1_000_000));
    let mut progress = Progress::default();
    for time in 0..10_000 {
        matcher.step(&mut progress, (time * 5 % 8) as u64, time);
        let stored = serde_json::to_value(&progress).unwrap();
        assert!(stored["readings"].as_array().unwrap().len() < automaton.states());
    }
}

#[test]
fn progress_from_a_larger_automaton_is_not_accepted() {
    for window in [None, Some(100)] {
        let matcher =
            |pattern| Matcher::new(compiled(pattern).automaton, AfterMatch::Restart, window);
        let (large, mut progress) = (matcher("[a]{9}"), Progress::default());
        for time in 0..5 {
            large.step(&mut progress, 1, time);
        }
        assert!(large.accepts(&progress) && !matcher("[a]").accepts(&progress));
    }
}
