//! What only a live stream has: its time, its limits, and late values that come by themselves.

use std::fmt::Write;

use portent_events::Value;
use portent_events::internal::Stream;

use crate::live::{Heard, Live};
use crate::memory::tables;

const DAY: i64 = 86_400;
const TIMER: &str = "[timer]\nafter = '10s'";

fn live(data: &str, pattern: &str, max_keys: usize) -> Live {
    let tables = tables(
        &format!("time_format = 'epoch_seconds'\n{data}"),
        &format!("match = '{pattern}'"),
    );
    Live::new(&tables.compile().unwrap(), &[], max_keys)
}

/// Takes what was heard: `key@second`, with `!` for a match and the first input in brackets.
fn heard(live: &mut Live) -> String {
    let word = |heard| match heard {
        Heard::Violation(name) => name,
        Heard::Event {
            key,
            time,
            seen,
            inputs,
            ..
        } => {
            let input = inputs.first().map(|input: &Value| format!("({input})"));
            format!(
                "{key}@{}{}{}",
                time / 1_000_000,
                input.unwrap_or_default(),
                if seen.is_match { "!" } else { "" }
            )
        }
        Heard::Match(key, time) => format!("match:{key}@{}", time / 1_000_000),
        Heard::Other(what, key, time) => format!("{what}:{key}@{}", time / 1_000_000),
    };
    Vec::from_iter(live.caller.heard.drain(..).map(word)).join(" ")
}

fn rows(rows: &[(&str, i64)]) -> String {
    rows.iter().fold("k,t\n".to_owned(), |file, (key, time)| {
        format!("{file}{key},{time}\n")
    })
}

#[test]
fn one_wrong_time_costs_one_event() {
    let far = 900 * DAY;
    for (times, expected) in [
        (
            &[("a", 0), ("b", far), ("a", 5), ("b", 16)][..],
            format!("a@0 late:b@{far} a@5 a@15! b@16"),
        ),
        (
            &[("a", 9), ("b", 10), ("b", -far), ("a", 11)],
            format!("a@9 b@10 late:b@-{far} a@11"),
        ),
        (
            &[("a", 9), ("b", -far), ("a", 11)],
            format!("a@9 late:b@-{far} a@11"),
        ),
        (
            &[("a", far), ("a", 0), ("b", 1), ("b", 12)],
            format!("a@{far} a@0 b@1 a@10! b@11! b@12"),
        ),
        // A row that is itself late says nothing of the jump, which the next one bears out.
        (
            &[("a", 8), ("a", 9), ("b", far), ("a", 1), ("b", far)],
            format!("a@8 a@9 late:a@1 a@19! b@{far} b@{far}"),
        ),
    ] {
        let mut live = live(TIMER, "[timer()]", 10);
        live.push(&rows(times));
        assert_eq!(heard(&mut live), expected);
    }
}

#[test]
fn a_jump_waits_for_the_end_or_the_clock_only_where_order_matters() {
    let file = rows(&[("a", 0), ("b", 2 * DAY)]);
    let mut ended = live(TIMER, "[timer()]", 10);
    ended.push(&file);
    assert_eq!(heard(&mut ended), "a@0");
    ended.run(Stream::finish);
    assert_eq!(heard(&mut ended), "a@10! b@172800");

    let mut clocked = live(TIMER, "[timer()]", 10);
    clocked.push(&file);
    clocked.run(|stream, keys| stream.advance_to(11_000_000, keys));
    assert_eq!(heard(&mut clocked), "a@0 a@10!");
    clocked.run(|stream, keys| stream.advance_to((2 * DAY + 11) * 1_000_000, keys));
    assert_eq!(heard(&mut clocked), "b@172800 b@172810!");

    let mut unordered = live("", "[count(true, 1h) > 5]", 10);
    unordered.push(&rows(&[("a", 0), ("b", 2 * DAY), ("c", -5)]));
    assert_eq!(heard(&mut unordered), "a@0 b@172800 c@-5");
}

#[test]
fn a_late_value_is_held_back_until_it_is_due() {
    let data = "late = { bad = '10s' }\n[inputs]\nlisted = ['count(bad, 1h, by = shop)']";
    let mut live = live(data, "[bad]", 10);
    live.push(
        "k,t,shop,bad\na,0,s,\nb,1,s,\nb,4,s,\na,0,,1\nb,9,s,\nb,10,s,\nb,12,s,\nb,1,,1\nb,20,s,\n",
    );
    assert_eq!(
        heard(&mut live),
        "a@0(0) b@1(0) b@4(0) supplied:a@0 b@9(0) match:a@0 b@10(1) b@12(1) supplied:b@1 b@20(1)"
    );
}

#[test]
fn late_values_need_no_order_between_keys() {
    let mut live = live(
        "late = { bad = '10s' }\n[inputs]\nlisted = ['count(bad)']",
        "[bad]",
        10,
    );
    live.push("k,t,bad\na,0,1\na,5,0\na,900000,0\nb,1,1\nb,10,0\nb,11,0\n");
    assert_eq!(
        heard(&mut live),
        "a@0(0) a@5(0) match:a@0 a@900000(1) b@1(0) b@10(0) match:b@1 b@11(1)"
    );
}

#[test]
fn groups_and_unique_values_are_capped_and_groups_expire() {
    let mut file = "k,t,g\n".to_owned();
    (0..100).for_each(|row| writeln!(file, "a,{row},{row}").unwrap());
    let records = |data, pattern, max_keys, table: &str| {
        let mut live = live(data, pattern, max_keys);
        live.push(&file);
        live.records
            .keys()
            .filter(|name| name.starts_with(table))
            .count()
    };
    assert_eq!(
        records("", "[count(true, 10s, by = g) > 1]", 1000, "group"),
        11
    );
    assert_eq!(
        records("", "[count(true, 10 events, by = g) > 1]", 1000, "group"),
        100
    );
    assert_eq!(
        records("", "[count(true, 10 events, by = g) > 1]", 7, "group"),
        7
    );
    assert_eq!(records("unique = 'g'", "[true]", 7, "unique"), 7);

    let mut live = live("unique = 'g'", "[g == 0]", 2);
    live.push("k,t,g\na,1,1\na,2,2\nb,3,1\na,4,3\na,5,2\n");
    assert_eq!(heard(&mut live), "a@1 a@2 ignored:b@3 a@4 a@5");
}

#[test]
fn a_key_holds_only_what_its_spans_cover_and_holds_that_once() {
    let bytes = |pattern: &str, last: i64| {
        let mut file = "k,t,x\n".to_owned();
        (0..5000)
            .chain([last])
            .for_each(|time| writeln!(file, "a,{time},{}", time % 97).unwrap());
        let mut live = live("", pattern, 10);
        for batch in crate::live::batches(
            &tables(
                "time_format = 'epoch_seconds'",
                &format!("match = '{pattern}'"),
            )
            .compile()
            .unwrap(),
            &file,
        ) {
            live.run(|stream, keys| {
                (0..batch.len()).for_each(|row| stream.push(&batch, row, keys))
            });
        }
        postcard::to_stdvec(&live.caller.states["a"]).unwrap().len()
    };
    let one = bytes("[sum(x, 1h) > 1]", 5000);
    assert!(
        bytes(
            "[sum(x, 1h) + std(x, 1h) + lowest(x, 50min) + highest(x, 3000 events) > 1]",
            5000
        ) < one * 5 / 4
    );
    assert!(bytes("[sum(x, 1h) > 1]", 10_000) < 100);
    assert!(bytes("[sum(x) + std(x) > 1]", 5000) < 150);
}

#[test]
fn an_idle_key_s_spans_are_freed_once_they_cover_nothing() {
    let data = "time_format = 'epoch_seconds'\n[inputs]\n\
                listed = ['sum(x, 10s)', 'sum(x + 1, 1h)', 'sum(x + 2, 3 events)']";
    let recogniser = tables(data, "match = '[true]'").compile().unwrap();
    assert_eq!(recogniser.span_lifetime(), Some(3_600_000_000));
    for (second, is_freed) in [(14, false), (15, true), (4000, true)] {
        let [kept, freed] = [false, true].map(|frees| {
            let mut live = Live::new(&recogniser, &[], 10);
            live.push("k,t,x\na,0,0.1\na,5,0.2\n");
            let state = live.caller.states.get_mut("a").unwrap();
            if frees {
                recogniser.free_spans(state, second * 1_000_000);
            }
            let bytes = postcard::to_stdvec(state).unwrap().len();
            live.push(&format!("k,t,x\na,{second},0.3\na,{},0.4\n", second + 1));
            (bytes, live.caller.heard)
        });
        assert_eq!(freed.0 < kept.0, is_freed, "{second}");
        assert_eq!(freed.1, kept.1);
    }
}
