//! The automaton and the matcher, judged by trying every stretch against the definitions.

use std::collections::HashSet;
use std::fmt;

use portent_pattern::{AfterMatch, Automaton, Matcher, Program, Progress, compile};
use proptest::prelude::*;

use crate::{seeded, source};

#[derive(Debug, Clone, Copy)]
struct Event {
    x: Option<char>,
    v: Option<u8>,
}

type Condition = (&'static str, fn(Event) -> bool);

/// Some exclude or imply each other, some are independent, and all fail on a missing value.
const CONDITIONS: [Condition; 8] = [
    ("true", |_| true),
    ("x == 'a'", |e| e.x == Some('a')),
    ("x == 'b'", |e| e.x == Some('b')),
    ("x != 'a'", |e| e.x.is_some_and(|x| x != 'a')),
    ("v < 2", |e| e.v.is_some_and(|v| v < 2)),
    ("not v < 2", |e| e.v.is_some_and(|v| v >= 2)),
    ("v < 1", |e| e.v.is_some_and(|v| v < 1)),
    ("missing(v) or x == 'b'", |e| {
        e.v.is_none() || e.x == Some('b')
    }),
];

fn every_event() -> Vec<Event> {
    let with = |x| [None, Some(0), Some(1), Some(2)].map(|v| Event { x, v });
    [None, Some('a'), Some('b'), Some('c')]
        .into_iter()
        .flat_map(with)
        .collect()
}

fn conditions(program: &Program, event: Event) -> u64 {
    let holds = |text: &str| {
        CONDITIONS
            .iter()
            .any(|(known, test)| *known == text && test(event))
    };
    (0..)
        .zip(&program.conditions)
        .map(|(bit, c)| u64::from(holds(&c.text)) << bit)
        .sum()
}

#[derive(Clone)]
enum Pattern {
    Event(usize),
    Call(&'static str, Vec<Pattern>),
    Chain(&'static str, Vec<Pattern>),
    Repeat(Box<Pattern>, usize, Option<usize>),
    Not(Box<Pattern>),
    Within(Box<Pattern>, usize),
}

impl Pattern {
    /// With only the parentheses that the order of binding needs.
    fn written(&self, context: u8) -> String {
        let list = |parts: &[Pattern], context, separator: &str| {
            parts
                .iter()
                .map(|part| part.written(context))
                .collect::<Vec<_>>()
                .join(separator)
        };
        let (binding, text) = match self {
            Pattern::Event(index) => (6, format!("[{}]", CONDITIONS[*index].0)),
            Pattern::Call(name, parts) => (6, format!("{name}({})", list(parts, 0, ", "))),
            Pattern::Repeat(part, min, max) => {
                let suffix = match (min, max) {
                    (0, None) => "*".to_owned(),
                    (1, None) => "+".to_owned(),
                    (0, Some(1)) => "?".to_owned(),
                    (_, None) => format!("{{{min},}}"),
                    (_, Some(max)) if min == max => format!("{{{min}}}"),
                    (_, Some(max)) => format!("{{{min},{max}}}"),
                };
                (5, part.written(5) + &suffix)
            }
            Pattern::Not(part) => (4, format!("!{}", part.written(4))),
            Pattern::Chain(sign, parts) => {
                let binding = 1 + "|&;".find(sign).unwrap() as u8;
                (binding, list(parts, binding, &format!(" {sign} ")))
            }
            Pattern::Within(part, most) => (0, format!("{} within {most} events", part.written(0))),
        };
        if binding < context {
            format!("({text})")
        } else {
            text
        }
    }

    fn stretches(&self, events: &[Event]) -> Stretches {
        let n = events.len();
        let everything = Stretches::of(n, |_, _| true);
        let each = |parts: &[Pattern]| {
            parts
                .iter()
                .map(|p| p.stretches(events))
                .collect::<Vec<_>>()
        };
        let fold = |parts: &[Pattern], join: &dyn Fn(Stretches, Stretches) -> Stretches| {
            each(parts).into_iter().reduce(join).unwrap()
        };
        match self {
            Pattern::Event(index) => {
                Stretches::of(n, |i, j| j == i + 1 && CONDITIONS[*index].1(events[i]))
            }
            Pattern::Chain(";", parts) => fold(parts, &|p, q| p.then(&q)),
            Pattern::Chain("&", parts) => fold(parts, &|p, q| {
                Stretches::of(n, |i, j| p.has(i, j) && q.has(i, j))
            }),
            Pattern::Chain(_, parts) => fold(parts, &|p, q| p.or(&q)),
            Pattern::Call("any", parts) => fold(parts, &|p, q| p.then(&everything).then(&q)),
            Pattern::Call("next", parts) => fold(parts, &|p, q| {
                p.then(&everything.then(&q).then(&everything).not())
                    .then(&q)
            }),
            Pattern::Call(_, parts) => in_some_order(&each(parts), &everything),
            Pattern::Repeat(part, min, max) => {
                let part = part.stretches(events);
                let powers =
                    std::iter::successors(Some(Stretches::of(n, |i, j| i == j)), |power| {
                        Some(power.then(&part))
                    });
                powers
                    .take(max.unwrap_or(min + n) + 1)
                    .skip(*min)
                    .reduce(|p, q| p.or(&q))
                    .unwrap()
            }
            Pattern::Not(part) => part.stretches(events).not(),
            Pattern::Within(part, most) => {
                let part = part.stretches(events);
                Stretches::of(n, |i, j| part.has(i, j) && j - i <= *most)
            }
        }
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written(0))
    }
}

fn in_some_order(parts: &[Stretches], everything: &Stretches) -> Stretches {
    let starting_with = |first: usize| {
        let mut rest = parts.to_vec();
        let first = rest.remove(first);
        if rest.is_empty() {
            first
        } else {
            first
                .then(everything)
                .then(&in_some_order(&rest, everything))
        }
    };
    (0..parts.len())
        .map(starting_with)
        .reduce(|p, q| p.or(&q))
        .unwrap()
}

/// Bit `j` of row `i`: the events from `i` up to but not including `j` match.
#[derive(Clone)]
struct Stretches(Vec<u32>);

impl Stretches {
    fn of(events: usize, has: impl Fn(usize, usize) -> bool) -> Stretches {
        let row = |i| (i..=events).map(|j| u32::from(has(i, j)) << j).sum();
        Stretches((0..=events).map(row).collect())
    }

    fn has(&self, i: usize, j: usize) -> bool {
        self.0[i] >> j & 1 == 1
    }

    fn or(&self, other: &Stretches) -> Stretches {
        Stretches(self.0.iter().zip(&other.0).map(|(a, b)| a | b).collect())
    }

    fn not(&self) -> Stretches {
        Stretches::of(self.0.len() - 1, |i, j| !self.has(i, j))
    }

    fn then(&self, other: &Stretches) -> Stretches {
        let rows = self.0.len();
        let row = |i| {
            (i..rows)
                .filter(|&k| self.has(i, k))
                .fold(0, |ends, k| ends | other.0[k])
        };
        Stretches((0..rows).map(row).collect())
    }
}

fn patterns() -> impl Strategy<Value = Pattern> {
    let event = (0..CONDITIONS.len()).prop_map(Pattern::Event);
    event.prop_recursive(4, 12, 3, |inner| {
        let parts = || prop::collection::vec(inner.clone(), 2..=3);
        let one_of = |names: &'static [&'static str]| prop::sample::select(names);
        let counts = (0..4usize, prop::option::of(0..4usize));
        prop_oneof![
            4 => (one_of(&[";", ";", ";", "|", "|", "&"]), parts()).prop_map(|(s, p)| Pattern::Chain(s, p)),
            2 => (one_of(&["any", "next", "all"]), parts()).prop_map(|(s, p)| Pattern::Call(s, p)),
            4 => (inner.clone(), counts)
                .prop_map(|(p, (min, more))| Pattern::Repeat(p.into(), min, more.map(|more| min + more))),
            1 => inner.clone().prop_map(|p| Pattern::Not(p.into())),
            2 => (inner.clone(), 1..8usize).prop_map(|(p, most)| Pattern::Within(p.into(), most)),
        ]
    })
}

/// Events, each with the time since the one before.
fn sequences() -> impl Strategy<Value = Vec<Vec<(Event, i64)>>> {
    let event = (prop::sample::select(every_event()), 0..4i64);
    prop::collection::vec(prop::collection::vec(event, 18), 4)
}

/// None for the few random patterns that pass the limit on states.
fn compiled_or_dead(pattern: &Pattern) -> Option<Result<Program, String>> {
    match compile(&source(&pattern.written(0))) {
        Err(problem) if problem.message.contains("100,000") => None,
        result => Some(result.map_err(|problem| problem.message)),
    }
}

/// How many classes of states no letters can tell apart, by Moore's algorithm.
fn classes(automaton: &Automaton, letters: &[u64]) -> usize {
    let states = 0..automaton.states() as u32;
    let mut class: Vec<usize> = states
        .clone()
        .map(|s| automaton.is_match(s).into())
        .collect();
    let mut count = 0;
    loop {
        let signature = |state: u32| -> Vec<usize> {
            let targets = letters.iter().map(|&letter| automaton.next(state, letter));
            targets
                .chain([state])
                .map(|target| class[target as usize])
                .collect()
        };
        let signatures: Vec<_> = states.clone().map(signature).collect();
        let mut distinct = signatures.clone();
        distinct.sort();
        distinct.dedup();
        if std::mem::replace(&mut count, distinct.len()) == distinct.len() {
            return count;
        }
        class = signatures
            .iter()
            .map(|s| distinct.binary_search(s).unwrap())
            .collect();
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn matches_and_states_follow_the_definitions(
        pattern in patterns(),
        sequences in sequences(),
        window in prop::option::of(0..12i64),
        after_match in prop::sample::select(&[AfterMatch::Restart, AfterMatch::Continue, AfterMatch::Stop][..]),
    ) {
        let Some(program) = compiled_or_dead(&pattern) else { return Err(TestCaseError::reject("too large")) };
        for sequence in sequences {
            let (events, gaps): (Vec<Event>, Vec<i64>) = sequence.into_iter().unzip();
            let times: Vec<i64> = (1..=gaps.len()).map(|count| gaps[..count].iter().sum()).collect();
            let stretches = pattern.stretches(&events);
            let mut progress = Progress::default();
            let mut earliest = 0;
            for (end, &time) in times.iter().enumerate() {
                let starts = (earliest..=end).filter(|&i| window.is_none_or(|w| time - times[i] <= w));
                let is_match = starts.clone().any(|start| stretches.has(start, end + 1));
                match &program {
                    Err(message) => prop_assert!(message.contains("never match") && !is_match, "{message}"),
                    Ok(program) => {
                        let automaton = &program.automaton;
                        let replayed = starts.fold(automaton.start(), |state, index| {
                            automaton.next(state, conditions(program, events[index]))
                        });
                        let matcher = Matcher::new(automaton.clone(), after_match, window);
                        let step = matcher.step(&mut progress, conditions(program, events[end]), time);
                        prop_assert_eq!((step.is_match, step.state), (is_match, replayed), "at {}", end);
                        prop_assert!(matcher.accepts(&progress));
                    }
                }
                if is_match && after_match != AfterMatch::Continue {
                    earliest = end + 1;
                }
            }
        }
    }

    #[test]
    fn automata_are_minimal_for_the_events_that_can_occur_and_total_for_the_rest(pattern in patterns()) {
        let Some(Ok(program)) = compiled_or_dead(&pattern) else { return Ok(()) };
        let automaton = &program.automaton;
        if automaton.states() > 200 {
            return Ok(());
        }
        let letters: Vec<u64> = every_event().into_iter().map(|e| conditions(&program, e)).collect();
        prop_assert_eq!(classes(automaton, &letters), automaton.states());
        for state in 0..automaton.states() as u32 {
            let targets = |letters: &mut dyn Iterator<Item = u64>| -> HashSet<u32> {
                letters.map(|letter| automaton.next(state, letter)).collect()
            };
            let real = targets(&mut letters.iter().copied());
            prop_assert_eq!(&targets(&mut (0..1 << program.conditions.len())), &real);
            prop_assert_eq!(&automaton.edges(state).iter().map(|e| e.to).collect::<HashSet<_>>(), &real);
        }
    }
}
