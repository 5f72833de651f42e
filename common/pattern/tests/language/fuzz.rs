//! Both parsers and all that follows them, on noise: no panic, and every blame inside its text.

use portent_pattern::{Problem, Source, compile};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::seeded;

const EXPRESSIONS: [&str; 6] = [
    "x > 5 and not (y <= -1.5e3 or `odd name` == 'it''s')",
    "distance_km(lon, lat, -4.4, 48.3) < 5 or x not in (1, 2 * 3)",
    "duration(last(flag) and hour() >= 6) > elapsed() / 0",
    "bins(abs(x - prev(x, 2)), 1, 2) == min(y, max(weekday(), 3))",
    "in_polygon(lon, lat, 0, 0, 1, 0, 1, 1) != missing(x)",
    "flag",
];

const PATTERNS: [&str; 4] = [
    "[not d]* ; [x < 5]{2} ; [d]",
    "any([x > 1]+, !([d] | [true]?), [x == 2]{1,3}) within 6 events",
    "next([x in (1, 2)], all([d], [flag]{2,})) & [true]* | [d]",
    "([d] within 1 event) ; [prev(x) < x]",
];

const PIECES: [&str; 48] = [
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ",",
    ";",
    "&",
    "|",
    "!",
    "*",
    "+",
    "?",
    "-",
    "/",
    "'",
    "`",
    "\"",
    "==",
    "<",
    ">=",
    "=",
    ".",
    "0",
    "1",
    "1e",
    "e9",
    "4294967295",
    " ",
    "\n",
    "é",
    "\u{1b}",
    "\u{2003}",
    " and ",
    " or ",
    " not ",
    " in ",
    "true",
    "false",
    "x",
    "d",
    "prev(",
    "any(",
    "all(",
    "[d]",
    " within 2 events",
    "{0}",
];

/// A valid text after a few random edits, which reaches further into a parser than pure noise.
fn mutated(valid: &'static [&'static str]) -> impl Strategy<Value = String> {
    let insertion = prop_oneof![
        6 => select(&PIECES[..]).prop_map(String::from),
        2 => Just(String::new()),
        1 => select(valid).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    let edits = prop::collection::vec((any::<Index>(), 0..4usize, insertion), 0..4);
    (select(valid), edits).prop_map(|(text, edits)| {
        let mut text: Vec<char> = text.chars().collect();
        for (at, removed, inserted) in edits {
            let at = at.index(text.len() + 1);
            text.splice(at..text.len().min(at + removed), inserted.chars());
        }
        text.into_iter().collect()
    })
}

fn noise() -> impl Strategy<Value = String> {
    prop::collection::vec(select(&PIECES[..]), 0..12).prop_map(|pieces| pieces.concat())
}

fn assert_survives(expression: &str, pattern: &str) {
    let source = Source {
        define: vec![("d", expression)],
        filter: None,
        pattern,
        features: vec![expression],
        has_time: true,
    };
    let problems: Vec<Problem> = match compile(&source) {
        Ok(program) => {
            let automaton = &program.automaton;
            assert!(!automaton.is_match(automaton.start()) && !automaton.edges(0).is_empty());
            for (id, node) in program.nodes.iter().enumerate() {
                assert!(
                    node.operation
                        .operands()
                        .iter()
                        .all(|&operand| operand < id)
                );
            }
            program.warnings
        }
        Err(problem) => vec![problem],
    };
    for problem in problems {
        let text = if problem.setting == ["pattern", "match"] {
            pattern
        } else {
            expression
        };
        assert!(
            text.get(problem.span.clone().unwrap()).is_some(),
            "{problem}"
        );
        assert!(
            !problem.to_string().contains(char::is_control),
            "{problem:?}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(10_000))]

    #[test]
    fn expressions(text in prop_oneof![4 => mutated(&EXPRESSIONS), 1 => noise()]) {
        assert_survives(&text, "[d] ; [x > 5]");
    }

    #[test]
    fn patterns(text in prop_oneof![4 => mutated(&PATTERNS), 1 => noise()]) {
        assert_survives("x > 3", &text);
    }
}
