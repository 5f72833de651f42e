//! Random experiments on random rows. The dataset and the live stream must both give what the
//! definitions give.

use portent_events::internal::InputColumn;
use portent_events::{Dataset, Error, Value};

use crate::case::{Case, Expected, csv};
use crate::dice::Dice;
use crate::live::{Heard, stream};
use crate::naive::NEVER;
use crate::{Tables, folder_of};

const CASES: u64 = 600;

fn in_order_of_appearance<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

/// Whether the case could be judged.
fn judge(case: &Case) -> bool {
    let experiment = case.experiment();
    let tables = Tables::parse(&experiment);
    let (expected, end) = case.expected();
    let files: Vec<String> = case.rows.chunks(25).map(csv).collect();
    let dataset = match tables.dataset(folder_of(&files).path()) {
        Ok(dataset) => dataset,
        Err(error) => {
            let never_holds = matches!(&error, Error::Setting(p) if p.message.contains("can never hold"))
                && expected.iter().all(|event| event.symbol.conditions == 0);
            assert!(never_holds || expected.is_empty(), "{error}\n{experiment}");
            return false;
        }
    };
    judge_dataset(&dataset, &expected, &experiment);
    let dropped = dataset.dropped;
    let dropped = dropped.outside_period + dropped.filtered + dropped.thinned + dropped.stopped;
    let rows = (dropped + dataset.repeated_rows + dataset.supplying_rows) as usize + expected.len();
    assert!(rows == case.rows.len() || experiment.contains("[timer]") && rows > case.rows.len());

    let heard = stream(dataset.recogniser(), &csv(&case.sorted()), &dataset.symbols);
    let delay = case.match_delay();
    let mut sequences = 0;
    let offline = (dataset
        .replay(0..expected.len())
        .zip(&dataset.events)
        .enumerate())
    .map(|(index, (mut seen, event))| {
        let starts = event.sequence == sequences;
        sequences += u32::from(starts);
        seen.is_match &= delay == 0;
        let inputs = dataset
            .inputs
            .iter()
            .map(|column| input_at(column, index))
            .collect();
        let (key, symbol) = (dataset.key_of(event).to_owned(), Some(event.symbol));
        Heard::Event {
            key,
            time: event.time,
            symbol,
            starts,
            seen,
            inputs,
        }
    });
    let (late_matches, events): (Vec<_>, Vec<_>) = (heard.into_iter())
        .filter(|heard| !matches!(heard, Heard::Other(..)))
        .partition(|heard| matches!(heard, Heard::Match(..)));
    assert_same(&events, &Vec::from_iter(offline), &experiment);
    let is_due = |event: &&Expected| {
        event.is_match && (1..NEVER).contains(&delay) && event.time / 1_000_000 + delay <= end
    };
    let due = expected
        .iter()
        .filter(is_due)
        .map(|event| Heard::Match(event.key.clone(), event.time));
    assert_same(&late_matches, &Vec::from_iter(due), &experiment);
    true
}

fn judge_dataset(dataset: &Dataset, expected: &[Expected], experiment: &str) {
    let found = (dataset
        .events
        .iter()
        .zip(dataset.replay(0..dataset.events.len())))
    .map(|(event, seen)| {
        assert_eq!(seen.is_match, event.is_match, "{experiment}");
        Expected {
            time: event.time,
            key: dataset.key_of(event).to_owned(),
            sequence: event.sequence as usize,
            symbol: dataset.symbols[usize::from(event.symbol)].clone(),
            is_match: event.is_match,
            learns_of_match: seen.learns_of_match,
        }
    });
    assert_same(&Vec::from_iter(found), expected, experiment);
    let symbols = in_order_of_appearance(expected.iter().map(|event| event.symbol.clone()));
    assert_eq!(dataset.symbols, symbols, "{experiment}");
    let keys: Vec<&str> = (0..dataset.keys() as u32).map(|k| dataset.key(k)).collect();
    assert_eq!(
        keys,
        in_order_of_appearance(expected.iter().map(|e| &*e.key))
    );
}

fn assert_same<T: PartialEq + std::fmt::Debug>(found: &[T], expected: &[T], experiment: &str) {
    for index in 0..found.len().max(expected.len()) {
        assert_eq!(
            found.get(index),
            expected.get(index),
            "at {index} of\n{experiment}"
        );
    }
}

pub fn input_at(column: &InputColumn, event: usize) -> Value {
    match column {
        InputColumn::Numbers(numbers) if !numbers[event].is_nan() => {
            Value::Number(numbers[event].into())
        }
        InputColumn::Texts(texts) if !texts.get(event).is_empty() => {
            Value::Text(texts.get(event).into())
        }
        _ => Value::Missing,
    }
}

#[test]
fn datasets_and_live_streams_agree_with_the_definitions() {
    let cases = std::env::var("PROPTEST_CASES").map_or(CASES, |cases| cases.parse().unwrap());
    let judged = (0..cases)
        .filter(|&seed| judge(&Case::new(&mut Dice::new(seed))))
        .count() as u64;
    assert!(judged > cases * 3 / 4, "only {judged} cases had events");
}
