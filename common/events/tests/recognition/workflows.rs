//! Workflows and constraints, judged by a naive reading of their rules, and what assuming them does.

use std::collections::HashMap;

use portent_events::Dataset;
use portent_events::internal::{InputColumn, Prospects};
use proptest::prelude::*;

use crate::live::{Heard, Live};
use crate::{Tables, folder_of};

/// From, the value of `x`, to, and `within` in seconds. State 3 is the end.
type Step = (u8, u8, u8, Option<u32>);
/// Its wait, key, `x` and `item`.
type Row = (u32, u8, u8, Option<u8>);

const PATTERNS: [&str; 4] = [
    "[x == 0]",
    "[x == 1] ; [x == 2]",
    "any([x == 2], [x == 0])",
    "[x != 0]{3}",
];
const NEVER: [&str; 3] = [
    "[x == 1] ; [x == 1]",
    "[x == 0] ; [true] ; [x == 2]",
    "any([x == 3], [x == 0])",
];

#[derive(Debug)]
struct Case {
    outer: Vec<Step>,
    /// It lives in the outer one's state 1, and has an instance for each item if `has_items`.
    inner: Vec<Step>,
    has_items: bool,
    pattern: usize,
    never: usize,
    rows: Vec<Row>,
}

fn case() -> impl Strategy<Value = Case> {
    let steps = || {
        let step = (
            0..3_u8,
            0..4_u8,
            0..4_u8,
            prop::option::weighted(0.2, 1..4_u32),
        );
        // The first steps name every state.
        prop::collection::vec(step, 2..8).prop_map(|more| {
            [
                vec![(0, 0, 1, None), (1, 1, 2, None), (2, 2, 3, None)],
                more,
            ]
            .concat()
        })
    };
    let row = (
        0..3_u32,
        0..3_u8,
        0..4_u8,
        prop::option::weighted(0.8, 0..2_u8),
    );
    let rows = prop::collection::vec(row, 1..60);
    (
        steps(),
        steps(),
        any::<bool>(),
        0..4_usize,
        0..3_usize,
        rows,
    )
        .prop_map(|(outer, inner, has_items, pattern, never, rows)| Case {
            outer,
            inner,
            has_items,
            pattern,
            never,
            rows,
        })
}

impl Case {
    fn tables(&self) -> Tables {
        let workflow = |steps: &[Step]| {
            let step = |&(from, x, to, within): &Step| {
                let within = within.map_or(String::new(), |it| format!(", within = '{it}s'"));
                format!("{{ from = 's{from}', on = 'x == {x}', to = 's{to}'{within} }},")
            };
            format!(
                "start = 's0'\nend = 's3'\nsteps = [{}]",
                String::from_iter(steps.iter().map(step))
            )
        };
        Tables::parse(&format!(
            "[data]\npath = '0.csv'\ntime = 't'\nkey = 'k'\n[pattern]\nhorizon = 2\nmatch = '{}'\n\
             [inputs]\nlisted = []\n[workflow.outer]\n{}\n[workflow.inner]\ninside = 'outer.s1'\n{}\n{}\n\
             [[constraint]]\nname = 'never'\nnever = '{}'",
            PATTERNS[self.pattern],
            workflow(&self.outer),
            if self.has_items { "per = 'item'" } else { "" },
            workflow(&self.inner),
            NEVER[self.never],
        ))
    }

    fn file(&self) -> String {
        let (mut second, mut file) = (1_700_000_000, "t,k,x,item\n".to_owned());
        for &(wait, key, x, item) in &self.rows {
            second += wait;
            file += &format!(
                "{second},{key},{x},{}\n",
                item.map_or(String::new(), |it| it.to_string())
            );
        }
        file
    }

    /// For each row: whether no workflow takes a step, and how many inner instances are then open.
    fn naive(&self) -> Vec<(bool, usize)> {
        type Instance = (u8, Option<u32>);
        let take = |steps: &[Step], (state, last): &mut Instance, x: u8, now: u32| {
            let is_in_time =
                |within: Option<u32>| within.zip(*last).is_none_or(|(it, last)| now - last <= it);
            let step = steps
                .iter()
                .find(|it| it.0 == *state && it.1 == x && is_in_time(it.3));
            step.map(|step| (*state, *last) = (step.2, Some(now)))
                .is_some()
        };
        let (mut keys, mut now) = (HashMap::<u8, (Instance, HashMap<u8, Instance>)>::new(), 0);
        let row = |&(wait, key, x, item): &Row| {
            now += wait;
            let (outer, inner) = keys.entry(key).or_default();
            let mut has_moved = take(&self.outer, outer, x, now);
            match if self.has_items { item } else { Some(0) } {
                _ if outer.0 != 1 => inner.clear(),
                Some(item) => {
                    has_moved |= take(&self.inner, inner.entry(item).or_default(), x, now)
                }
                None => {}
            }
            (
                !has_moved,
                inner
                    .values()
                    .filter(|it| it.1.is_some() && it.0 != 3)
                    .count(),
            )
        };
        self.rows.iter().map(row).collect()
    }
}

fn input<'a>(dataset: &'a Dataset, name: &str) -> &'a [f32] {
    let mut inputs = dataset.recogniser().inputs().iter().zip(&dataset.inputs);
    match inputs.find(|(input, _)| input.name == name) {
        Some((_, InputColumn::Numbers(numbers))) => numbers,
        _ => panic!("no number is named {name}"),
    }
}

proptest! {
    #![proptest_config(portent_testing::seeded!(300))]

    #[test]
    fn violations_and_instances_are_those_of_the_rules(case in case()) {
        let dataset = case.tables().dataset(folder_of(&[case.file()]).path()).unwrap();
        let breaks = |event| dataset.violations.iter().any(|it| (it.event, it.constraint) == (event, 0));
        let open = input(&dataset, "instances('inner')");
        let found = Vec::from_iter((0..).zip(open).map(|(event, &open)| (breaks(event), open as usize)));
        prop_assert_eq!(found, case.naive());
    }

    #[test]
    fn no_match_is_ruled_out_in_a_sequence_without_a_violation(mut case in case()) {
        // Few random sequences are clean for long, so the rows that break something are taken out.
        let tables = case.tables();
        let read = |case: &Case| tables.dataset(folder_of(&[case.file()]).path()).unwrap();
        case.rows.insert(0, (0, 0, 0, None));
        while let Some(violation) = read(&case).violations.first() {
            case.rows.remove(violation.event as usize);
        }
        let dataset = read(&case);
        let (recogniser, events) = (dataset.recogniser(), &dataset.events);
        let assumed = ["workflow", "never"].map(String::from);
        let prospects = Prospects::new(&recogniser.compiled().domain, recogniser.automaton(), false, &assumed);
        for (rank, seen) in dataset.replay(0..events.len()).enumerate() {
            let mut later = events[rank + 1..].iter().filter(|it| it.sequence == events[rank].sequence);
            if let Some(wait) = later.position(|it| it.is_match) {
                let situation = input(&dataset, "the situation")[rank];
                prop_assert!(!situation.is_nan());
                prop_assert!(!prospects.rules_out(seen.state, situation, Some(wait + 1)));
            }
        }
    }

    #[test]
    fn a_stream_that_retires_keys_reports_what_training_finds(case in case()) {
        let (tables, file) = (case.tables(), case.file());
        let dataset = tables.dataset(folder_of(&[&file]).path()).unwrap();
        let mut live = Live::new(dataset.recogniser(), &[], 100);
        for line in file.lines().skip(1) {
            live.push(&format!("t,k,x,item\n{line}\n"));
            live.run(|stream, caller| caller.states.retain(|key, state| !stream.retire(key, state)));
        }
        let (mut violations, mut matches) = (Vec::new(), Vec::new());
        for heard in live.caller.heard {
            match heard {
                Heard::Violation(name) => violations.push((matches.len() as u32, u32::from(name == "never"))),
                Heard::Event { seen, .. } => matches.push(seen.is_match),
                other => panic!("{other:?}"),
            }
        }
        prop_assert_eq!(violations, Vec::from_iter(dataset.violations.iter().map(|it| (it.event, it.constraint))));
        prop_assert_eq!(matches, Vec::from_iter(dataset.events.iter().map(|it| it.is_match)));
    }
}

#[test]
fn too_many_instances_are_refused() {
    let tables = Tables::parse(
        "[data]\npath = '0.csv'\n[pattern]\nhorizon = 1\nmatch = '[x == 1]'\n\
         [workflow.each]\nper = 'x'\nstart = 'a'\nsteps = [{ from = 'a', on = 'true', to = 'b' }]",
    );
    let file = |rows| "x\n".to_owned() + &String::from_iter((0..rows).map(|n| format!("{n}\n")));
    assert!(tables.dataset(folder_of(&[file(100_000)]).path()).is_ok());
    let refusal = tables
        .dataset(folder_of(&[file(100_001)]).path())
        .unwrap_err();
    assert!(
        refusal.to_string().contains("100,000 instances"),
        "{refusal}"
    );
}
