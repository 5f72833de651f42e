//! Patterns with names and time limits, judged by trying every way of reading every stretch.

use std::collections::BTreeSet;

use portent_events::Step;
use proptest::prelude::*;

use crate::{Tables, folder_of};

#[derive(Debug, Clone, Copy)]
struct Event {
    second: u32,
    x: u8,
    v: Option<u8>,
}

/// The value of `v` at the events named `p` and `q`.
type Names = [Option<u8>; 2];
const NAMES: [&str; 2] = ["p", "q"];
const SIGNS: [&str; 3] = ["==", "<", "!="];

#[derive(Debug, Clone)]
enum Pattern {
    Bracket {
        x: Option<u8>,
        /// Which sign compares `v` with which name's.
        against: Option<(usize, usize)>,
        name: Option<usize>,
    },
    Then(Box<[Pattern; 2]>),
    Either(Box<[Pattern; 2]>),
    Both(Box<[Pattern; 2]>),
    Any(Box<[Pattern; 2]>),
    Next(Box<[Pattern; 2]>),
    Not(Box<Pattern>),
    Star(Box<Pattern>),
    Events(Box<Pattern>, usize),
    Seconds(Box<Pattern>, u32),
}

impl Pattern {
    fn text(&self) -> String {
        let both =
            |parts: &[Pattern; 2], sign| format!("({}{sign}{})", parts[0].text(), parts[1].text());
        match self {
            Self::Bracket { x, against, name } => {
                let compared =
                    against.map(|(sign, name)| format!("v {} {}.v", SIGNS[sign], NAMES[name]));
                let tests =
                    Vec::from_iter(x.map(|x| format!("x == {x}")).into_iter().chain(compared));
                let test = if tests.is_empty() {
                    "true".into()
                } else {
                    tests.join(" and ")
                };
                let name = name.map_or(String::new(), |name| format!(" as {}", NAMES[name]));
                format!("([{test}]{name})")
            }
            Self::Then(parts) => both(parts, " ; "),
            Self::Either(parts) => both(parts, " | "),
            Self::Both(parts) => both(parts, " & "),
            Self::Any(parts) => format!("any{}", both(parts, ", ")),
            Self::Next(parts) => format!("next{}", both(parts, ", ")),
            Self::Not(part) => format!("(!{})", part.text()),
            Self::Star(part) => format!("({}*)", part.text()),
            Self::Events(part, events) => format!("({} within {events} events)", part.text()),
            Self::Seconds(part, seconds) => format!("({} within {seconds}s)", part.text()),
        }
    }

    /// Where each stretch that begins at `from` and fits ends, with the names after it.
    fn ends(&self, all: &[Event], from: usize, names: Names) -> BTreeSet<(usize, Names)> {
        let fits = |part: &Pattern, to| part.ends(all, from, names).iter().any(|end| end.0 == to);
        let stretches = (from..=all.len()).map(|to| (to, names));
        match self {
            &Self::Bracket { x, against, name } => {
                let compare = |event: &Event, (sign, name): (usize, usize)| {
                    (event.v.zip(names[name])).is_some_and(|(v, w)| [v == w, v < w, v != w][sign])
                };
                let event = all.get(from).filter(|event| {
                    x.is_none_or(|x| x == event.x) && against.is_none_or(|it| compare(event, it))
                });
                let named = |event: &Event| {
                    [0, 1].map(|n| if name == Some(n) { event.v } else { names[n] })
                };
                event
                    .map(|event| (from + 1, named(event)))
                    .into_iter()
                    .collect()
            }
            Self::Then(parts) | Self::Any(parts) | Self::Next(parts) => {
                let mut ends = BTreeSet::new();
                for (middle, names) in parts[0].ends(all, from, names) {
                    for start in middle..=all.len() {
                        let passed = |at| parts[1].ends(&all[..start], at, names).first().is_some();
                        let may_skip = match self {
                            Self::Then(_) => start == middle,
                            Self::Next(_) => !(middle..=start).any(passed),
                            _ => true,
                        };
                        if may_skip {
                            ends.extend(parts[1].ends(all, start, names));
                        }
                    }
                }
                ends
            }
            Self::Either(parts) => parts
                .iter()
                .flat_map(|it| it.ends(all, from, names))
                .collect(),
            Self::Both(parts) => stretches
                .filter(|end| parts.iter().all(|it| fits(it, end.0)))
                .collect(),
            Self::Not(part) => stretches.filter(|end| !fits(part, end.0)).collect(),
            Self::Star(part) => {
                let (mut ends, mut pending) = (BTreeSet::new(), vec![(from, names)]);
                while let Some((from, names)) = pending.pop() {
                    if ends.insert((from, names)) {
                        pending.extend(part.ends(all, from, names));
                    }
                }
                ends
            }
            Self::Events(part, events) => {
                part.ends(&all[..all.len().min(from + events)], from, names)
            }
            Self::Seconds(part, seconds) => {
                let is_inside = |it: &&Event| it.second <= all[from].second + seconds;
                let inside = all[from..].iter().take_while(is_inside).count();
                part.ends(&all[..from + inside], from, names)
            }
        }
    }
}

fn pattern() -> impl Strategy<Value = Pattern> {
    let bracket = (
        prop::option::weighted(0.7, 0..3_u8),
        prop::option::weighted(0.5, (0..3_usize, 0..2_usize)),
        prop::option::weighted(0.4, 0..2_usize),
    );
    let bracket = bracket.prop_map(|(x, against, name)| Pattern::Bracket { x, against, name });
    bracket.prop_recursive(4, 8, 2, |part| {
        (0..11, part.clone(), part, 1..5_u32).prop_map(|(operator, a, b, size)| match operator {
            0 | 1 => Pattern::Then([a, b].into()),
            2 => Pattern::Either([a, b].into()),
            3 => Pattern::Both([a, b].into()),
            4 | 5 => Pattern::Any([a, b].into()),
            6 => Pattern::Next([a, b].into()),
            7 => Pattern::Not(a.into()),
            8 => Pattern::Star(a.into()),
            9 => Pattern::Events(a.into(), size as usize),
            _ => Pattern::Seconds(a.into(), size),
        })
    })
}

fn tables(pattern: &str, more: &str) -> Tables {
    Tables::parse(&format!(
        "[data]\npath = '0.csv'\ntime = 't'\n[pattern]\nhorizon = 1\nmatch = '{pattern}'\n{more}"
    ))
}

proptest! {
    #![proptest_config(portent_testing::seeded!(1500))]

    #[test]
    fn matches_are_those_of_the_definition(
        rest in pattern(),
        rows in prop::collection::vec((0..3_u32, 0..3_u8, prop::option::weighted(0.9, 0..3_u8)), 1..14),
        (restarts, window) in (any::<bool>(), prop::option::weighted(0.3, 2..9_u32)),
    ) {
        // The beginning gives both names, and keeps the empty stretch out.
        let first = |x, name| Pattern::Bracket { x, against: None, name: Some(name) };
        let first = Pattern::Either([first(Some(0), 0), first(Some(1), 1)].into());
        let pattern = Pattern::Then([first, rest].into());
        let (mut events, mut file) = (Vec::<Event>::new(), "t,x,v\n".to_owned());
        for (wait, x, v) in rows {
            let second = events.last().map_or(1_700_000_000, |last| last.second) + wait;
            events.push(Event { second, x, v });
            file += &format!("{second},{x},{}\n", v.map_or(String::new(), |v| v.to_string()));
        }
        let mut settings = format!("after_match = '{}'\n", if restarts { "restart" } else { "continue" });
        settings.extend(window.map(|seconds| format!("window = '{seconds}s'")));
        let (tables, folder) = (tables(&pattern.text(), &settings), folder_of(&[file]));
        // Without a name that is read or a time limit, a pattern that nothing can match is refused.
        if let Err(refusal) = tables.compile() {
            prop_assert!(!pattern.text().contains(".v"), "{refusal}");
            return Ok(());
        }

        let whole = Pattern::Seconds(pattern.clone().into(), window.unwrap_or(1000));
        let (mut expected, mut earliest) = (Vec::new(), 0);
        for to in 1..=events.len() {
            let fits = |from| whole.ends(&events, from, [None; 2]).iter().any(|end| end.0 == to);
            expected.push((earliest..to).any(fits));
            if restarts && expected[to - 1] {
                earliest = to;
            }
        }
        let trained = tables.dataset(folder.path()).unwrap().events;
        prop_assert_eq!(&Vec::from_iter(trained.iter().map(|it| it.is_match)), &expected, "{}", pattern.text());
        let live = tables.steps(folder.path(), &[]);
        let live = Vec::from_iter(live.iter().map(|it| matches!(it, Step::Event(it) if it.is_match)));
        prop_assert_eq!(live, expected);
    }
}

fn counting(events: usize, value: impl Fn(usize) -> usize) -> String {
    let row = |n| format!("{},0,{}\n", 1_700_000_000 + n, value(n));
    "t,x,v\n".to_owned() + &String::from_iter((0..events).map(row))
}

#[test]
fn partial_matches_that_differ_in_nothing_that_is_read_are_one() {
    let tables = tables(
        "any([x == 0] as p, [x == 1 and v == p.v]) within 30d",
        "[inputs]\nlisted = []",
    );
    let folder = folder_of(&[counting(30_000, |n| n % 7)]);
    let dataset = tables.dataset(folder.path()).unwrap();
    let mut inputs = dataset.recogniser().inputs().iter().zip(&dataset.inputs);
    let (_, column) = inputs
        .find(|(input, _)| input.name == "partial matches")
        .unwrap();
    let portent_events::internal::InputColumn::Numbers(counts) = column else {
        panic!("a count is a number");
    };
    // One for each value, and one that has not yet come to wait.
    assert_eq!(counts[29_999], 8.0);
}

#[test]
fn too_many_partial_matches_stop_training_and_cost_a_stream_its_oldest() {
    let tables = tables(
        "any([x == 0] as p, [x == 1 and v == p.v])",
        "after_match = 'continue'",
    );
    let enough = folder_of(&[counting(10_000, |n| n)]);
    assert!(tables.dataset(enough.path()).is_ok());

    let file = counting(10_005, |n| n) + "1800000000,1,4\n1800000000,1,5\n";
    let refusal = tables.dataset(folder_of(&[&file]).path()).unwrap_err();
    assert!(
        refusal
            .to_string()
            .contains("10,000 different partial matches"),
        "{refusal}"
    );
    let mut live = crate::live::Live::new(&tables.compile().unwrap(), &[], 10);
    let mut matches = Vec::new();
    let batches = crate::live::batches(&tables.compile().unwrap(), &file);
    live.run(|stream, caller| {
        for batch in &batches {
            (0..batch.len()).for_each(|row| stream.push(batch, row, caller));
        }
        assert_eq!(stream.dropped(), 5);
    });
    for heard in &live.caller.heard[10_005..] {
        matches.push(matches!(heard, crate::live::Heard::Event { seen, .. } if seen.is_match));
    }
    assert_eq!(matches, [false, true]);
}
