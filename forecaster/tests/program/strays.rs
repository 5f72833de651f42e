//! One wrong time costs one event, and a client that is ahead costs the others nothing.

use std::io::Write;

use portent_testing::Redis;
use serde_json::Value;

use crate::restart::wait_for_checkpoint;
use crate::support::*;

/// The outputs but for those of the event that is dated 2025.
fn of_sound_times(outputs: Vec<Value>) -> Vec<Value> {
    let is_sound = |output: &Value| output["time"].as_str().unwrap().starts_with("2023");
    outputs.into_iter().filter(is_sound).collect()
}

#[test]
fn an_event_dated_years_ahead_costs_only_itself_even_over_a_restart() {
    let by_all = ["pattern.features=['count(x == 1, 3 events, by = true)']"];
    for settings in [&[][..], &by_all] {
        let (folder, mut rows) = (Folder::new(), rows(80, 200, 4, 4));
        folder.write("model.json", tune(&rows, settings));
        let expected = without_ids(folder.expected(&rows));
        rows.insert(20, "1760000000,new,1,0\n".into());
        // The second part begins after this one.
        rows.insert(100, "1760000000,k1,1,0\n".into());
        assert_same(
            &of_sound_times(without_ids(folder.expected(&rows))),
            &expected,
        );
        assert_same(
            &of_sound_times(in_parts(&folder, &rows, 2, "", |_| false)),
            &expected,
        );
    }
}

#[test]
fn a_stream_may_begin_with_a_time_that_has_not_come_yet() {
    let (folder, mut rows) = (Folder::with_model(), rows(81, 20, 1, 4));
    let expected = without_ids(folder.expected(&rows));
    rows.insert(0, "7000000000,k0,1,0\n".into());
    assert_same(&without_ids(folder.expected(&rows))[1..], &expected);
}

/// A match of the key `slow` whose last event comes after 140,000 of another key, a day ahead.
fn overtaken(events_a_second: u32) -> [Vec<String>; 3] {
    let slow = |x| format!("170000000{x},slow,{x},0\n");
    let fast = |n| format!("{},fast,3,0\n", 1_700_086_400 + n / events_a_second);
    [
        vec![slow(0), slow(1)],
        (0..140_000).map(fast).collect(),
        vec![slow(2)],
    ]
}

#[test]
fn a_client_that_is_a_day_ahead_expires_no_key_of_another() {
    let (folder, [before, ahead, after]) = (Folder::with_model(), overtaken(1));
    let running = folder.start("tcp:0");
    let mut slow = running.connect();
    slow.write_all(csv(&before).as_bytes()).unwrap();
    running.wait_for_metric("events_total", 2);
    running.send(csv(&ahead));
    slow.write_all(after.concat().as_bytes()).unwrap();
    finish(slow);
    assert_eq!(running.metric("matches_total"), 1.0);
}

#[test]
fn nor_does_a_producer_in_a_stream_that_they_share() {
    let (folder, redis) = (Folder::with_model(), Redis::start());
    let running = folder.start(&format!("redis:events --redis {}", redis.url()));
    wait_for_checkpoint(&redis, &add_rows(&redis, &overtaken(1000).concat()));
    assert_eq!(running.metric("matches_total"), 1.0);
}
