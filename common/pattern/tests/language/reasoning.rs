//! Reasoning about conditions, judged by evaluating them at every kind of event.

use std::fmt;

use portent_pattern::compile;
use proptest::prelude::*;

use crate::{seeded, source};

/// Two numbers and a truth value. The constants are 1, 3 and 5, so 0 to 6 covers every region.
type Event = ([Option<u8>; 2], Option<bool>);

fn every_event() -> Vec<Event> {
    let numbers = || (0..=6).map(Some).chain([None]);
    let pairs = numbers().flat_map(|a| numbers().map(move |b| [a, b]));
    pairs
        .flat_map(|pair| [None, Some(false), Some(true)].map(|flag| (pair, flag)))
        .collect()
}

#[derive(Clone)]
enum Test {
    Flag,
    Compare {
        column: usize,
        sign: &'static str,
        constant: u8,
        constant_first: bool,
    },
    In(usize, Vec<u8>),
    MissingNumber(usize),
    Missing(Box<Test>),
    Not(Box<Test>),
    Pair(Box<Test>, &'static str, Box<Test>),
}

impl Test {
    fn value(&self, event: Event) -> Option<bool> {
        match self {
            Test::Flag => event.1,
            &Test::Compare {
                column,
                sign,
                constant,
                constant_first,
            } => {
                let x = event.0[column]?;
                let (a, b) = if constant_first {
                    (constant, x)
                } else {
                    (x, constant)
                };
                Some(match sign {
                    "<" => a < b,
                    "<=" => a <= b,
                    ">" => a > b,
                    ">=" => a >= b,
                    "==" => a == b,
                    _ => a != b,
                })
            }
            Test::In(column, list) => Some(list.contains(&event.0[*column]?)),
            Test::MissingNumber(column) => Some(event.0[*column].is_none()),
            Test::Missing(test) => Some(test.value(event).is_none()),
            Test::Not(test) => Some(!test.value(event)?),
            Test::Pair(a, sign, b) => match (*sign, a.value(event), b.value(event)) {
                ("and", Some(false), _) | ("and", _, Some(false)) => Some(false),
                ("or", Some(true), _) | ("or", _, Some(true)) => Some(true),
                ("==", a, b) => Some(a? == b?),
                ("!=", a, b) => Some(a? != b?),
                (_, a, b) => a.and(b),
            },
        }
    }

    fn holds(&self, event: Event) -> bool {
        self.value(event) == Some(true)
    }
}

impl fmt::Debug for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Test::Flag => write!(f, "not not flag"),
            Test::Compare {
                column,
                sign,
                constant,
                constant_first: true,
            } => write!(f, "{constant} {sign} n{column}"),
            Test::Compare {
                column,
                sign,
                constant,
                ..
            } => write!(f, "n{column} {sign} {constant}"),
            Test::In(column, list) => {
                let list: Vec<String> = list.iter().map(u8::to_string).collect();
                write!(f, "n{column} in ({})", list.join(", "))
            }
            Test::MissingNumber(column) => write!(f, "missing(n{column})"),
            Test::Missing(test) => write!(f, "missing({test:?})"),
            Test::Not(test) => write!(f, "not ({test:?})"),
            Test::Pair(a, sign, b) => write!(f, "({a:?}) {sign} ({b:?})"),
        }
    }
}

fn tests() -> impl Strategy<Value = Test> {
    let constant = || prop::sample::select(&[1u8, 3, 5][..]);
    let sign = prop::sample::select(&["<", "<=", ">", ">=", "==", "!="][..]);
    let simple = prop_oneof![
        1 => Just(Test::Flag),
        8 => (0..2usize, sign, constant(), any::<bool>())
            .prop_map(|(column, sign, constant, constant_first)| Test::Compare { column, sign, constant, constant_first }),
        1 => (0..2usize, prop::collection::vec(constant(), 1..3)).prop_map(|(c, list)| Test::In(c, list)),
        1 => (0..2usize).prop_map(Test::MissingNumber),
    ];
    simple.prop_recursive(3, 8, 2, |inner| {
        let sign = prop::sample::select(&["and", "and", "and", "or", "or", "==", "!="][..]);
        prop_oneof![
            8 => (inner.clone(), sign, inner.clone()).prop_map(|(a, s, b)| Test::Pair(a.into(), s, b.into())),
            3 => inner.clone().prop_map(|test| Test::Not(test.into())),
            1 => inner.prop_map(|test| Test::Missing(test.into())),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_condition_is_refused_just_when_no_event_satisfies_it(test in tests()) {
        let can_hold = every_event().into_iter().any(|event| test.holds(event));
        match compile(&source(&format!("[{test:?}]"))) {
            Ok(_) => prop_assert!(can_hold),
            Err(problem) => prop_assert!(!can_hold && problem.message.contains("can never hold"), "{problem}"),
        }
    }

    #[test]
    fn reasoning_changes_no_match(tests in [tests(), tests(), tests()]) {
        let [a, b, c] = &tests;
        let is_match = |event| a.holds(event) && b.holds(event) && !c.holds(event);
        let events = every_event();
        let Ok(program) = compile(&source(&format!("[{a:?}] & [{b:?}] & ![{c:?}]"))) else {
            let is_dead = |test: &Test| !events.iter().any(|&event| test.holds(event));
            prop_assert!(is_dead(c) || !events.iter().any(|&event| is_match(event)));
            return Ok(());
        };
        prop_assert!(events.iter().any(|&event| is_match(event)));
        let conditions: Vec<&Test> = (program.conditions.iter())
            .map(|condition| tests.iter().find(|test| format!("{test:?}") == condition.text).unwrap())
            .collect();
        for event in events {
            let bits = (0..).zip(&conditions).map(|(bit, test)| u64::from(test.holds(event)) << bit).sum();
            let state = program.automaton.next(program.automaton.start(), bits);
            prop_assert_eq!(program.automaton.is_match(state), is_match(event), "{:?}", event);
        }
    }

    #[test]
    fn an_operand_is_called_redundant_just_when_it_is(a in tests(), b in tests(), is_and: bool) {
        let whole = Test::Pair(a.clone().into(), if is_and { "and" } else { "or" }, b.clone().into());
        let pattern = format!("[{whole:?}]");
        let Ok(program) = compile(&source(&pattern)) else { return Ok(()) };
        let suffices = |test: &Test| every_event().into_iter().all(|e| test.holds(e) == whole.holds(e));
        let (first, second) = (2..2 + format!("{a:?}").len(), pattern.len() - 2 - format!("{b:?}").len()..pattern.len() - 2);
        let is_blamed = |span| program.warnings.iter().any(|w| w.span.as_ref() == Some(span));
        prop_assert_eq!(is_blamed(&second), suffices(&a));
        prop_assert_eq!(is_blamed(&first), suffices(&b) && !suffices(&a));
    }
}
