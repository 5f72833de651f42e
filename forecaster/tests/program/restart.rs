//! With a Redis input, no crash of either side loses a forecast or a partial match.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};

use portent_testing::{Redis, wait_until};
use redis::Commands;
use redis::streams::StreamPendingReply;
use serde_json::Value;

use crate::support::*;

pub const STATE: &str = "portent:forecaster:{events}:forecaster:state";
pub const KEYS: &str = "portent:forecaster:{events}:forecaster:keys";

fn arguments(redis: &Redis) -> String {
    format!("redis:events --all --redis {}", redis.url())
}

pub fn wait_for_checkpoint(redis: &Redis, ids: &[String]) {
    let mut connection = connect(redis);
    wait_until("a checkpoint", || {
        let position: Option<String> = connection.hget(STATE, "position").unwrap();
        position.as_ref() == ids.last()
    });
}

/// In the order of `ids`, without repeats, each of which must equal the first with its id.
fn once_each(outputs: Vec<Value>, ids: &[String]) -> Vec<Value> {
    let mut by_id = BTreeMap::new();
    for output in outputs {
        let id = output["id"].as_str().unwrap().to_owned();
        assert_eq!(by_id.entry(id).or_insert(output.clone()), &output);
    }
    assert_eq!(by_id.len(), ids.len());
    without_ids(ids.iter().map(|id| by_id.remove(id).unwrap()).collect())
}

#[test]
fn kill_9_loses_nothing_and_repeats_with_the_same_ids() {
    let (folder, redis, rows) = (Folder::with_model(), Redis::start(), rows(10, 8000, 300, 4));
    let ids = add_rows(&redis, &rows);
    let mut outputs = Vec::new();
    // A full pipe holds the forecaster between writing outputs and acknowledging their entries.
    for lines in [10, 1200, 1, 2345, 999, 1001] {
        let mut running = folder.start_piped(&arguments(&redis));
        let mut printed = BufReader::new(running.process.stdout.take().unwrap()).lines();
        outputs.extend(
            printed
                .by_ref()
                .take(lines)
                .flat_map(|line| parse(&line.unwrap())),
        );
        running.process.kill().unwrap();
        // The kill may tear the last line.
        outputs.extend(printed.filter_map(|line| line.unwrap().parse::<Value>().ok()));
    }
    let running = folder.start(&arguments(&redis));
    wait_for_checkpoint(&redis, &ids);
    outputs.extend(running.outputs());

    assert!(
        outputs.len() > rows.len(),
        "no kill came before a checkpoint"
    );
    assert!(
        running.outputs().len() < rows.len(),
        "no checkpoint was used"
    );
    assert_same(
        &once_each(outputs, &ids),
        &without_ids(folder.expected(&rows)),
    );
    let pending: StreamPendingReply = connect(&redis).xpending("events", "forecaster").unwrap();
    assert_eq!(pending.count(), 0);
}

#[test]
fn look_back_windows_and_the_order_of_eviction_survive_a_restart() {
    let (folder, redis, rows) = (Folder::new(), Redis::start(), rows(11, 3000, 12, 4));
    let pattern = "pattern.match=[x > prev(x)]{2} ; [true]* ; [y == prev(y, 2)]";
    folder.write("model.json", tune(&rows, &[pattern, "pattern.window=50s"]));
    let unbroken = folder.run("run model.json --all --max-keys 10", csv(&rows));

    let (mut outputs, mut ids) = (Vec::new(), Vec::new());
    for part in rows.chunks(500) {
        let running = folder.start(&(arguments(&redis) + " --max-keys 10"));
        ids.extend(add_rows(&redis, part));
        wait_for_checkpoint(&redis, &ids);
        outputs.extend(running.outputs());
    }
    assert_same(
        &once_each(outputs, &ids),
        &without_ids(parse(&succeeded(unbroken))),
    );
    assert_eq!(connect(&redis).hlen(KEYS), Ok(10));
}

#[test]
fn an_orderly_stop_repeats_nothing() {
    let (folder, redis, rows) = (Folder::with_model(), Redis::start(), rows(12, 100, 3, 4));
    for part in rows.chunks(50) {
        let mut running = folder.start(&(arguments(&redis) + " --output redis:out"));
        add_rows(&redis, part);
        running.wait_for_metric("events_total", 50);
        running.process.signal("TERM");
        assert_eq!(running.wait(), Some(0));
    }
    let found = stream_outputs(&redis, "out");
    assert_same(&without_ids(found), &without_ids(folder.expected(&rows)));
}

#[test]
fn dropped_connections_and_a_second_forecaster_lose_nothing() {
    let (folder, redis, rows) = (Folder::with_model(), Redis::start(), rows(13, 4000, 50, 4));
    let arguments = arguments(&redis) + " --output redis:out";
    let mut first = folder.start(&arguments);
    let mut ids = Vec::new();
    for part in rows[..3000].chunks(1000) {
        ids.extend(add_rows(&redis, part));
        let mut disconnect = redis::cmd("CLIENT");
        disconnect
            .arg(("KILL", "TYPE", "normal"))
            .exec(&mut connect(&redis))
            .unwrap();
        wait_for_checkpoint(&redis, &ids);
    }
    // The first wakes up to find its group taken, with entries waiting that it must not take.
    first.process.signal("STOP");
    let second = folder.start(&arguments);
    second.process.signal("STOP");
    ids.extend(add_rows(&redis, &rows[3000..]));
    first.process.signal("CONT");
    assert_eq!(first.wait(), Some(1));
    assert!(first.log().contains("taken over"), "{}", first.log());
    second.process.signal("CONT");
    wait_for_checkpoint(&redis, &ids);
    let found = once_each(stream_outputs(&redis, "out"), &ids);
    assert_same(&found, &without_ids(folder.expected(&rows)));
}

#[test]
fn a_server_that_is_down_shows_in_the_health_check_and_is_waited_for() {
    let (folder, mut redis, rows) = (Folder::with_model(), Redis::start(), rows(14, 20, 2, 4));
    let running = folder.start(&arguments(&redis));
    wait_for_checkpoint(&redis, &add_rows(&redis, &rows));
    assert!(running.get("/health").starts_with("HTTP/1.1 200"));
    redis.kill();
    wait_until("503", || running.get("/health").starts_with("HTTP/1.1 503"));

    // The server comes back empty, so the same events are not late.
    redis.restart();
    wait_for_checkpoint(&redis, &add_rows(&redis, &rows));
    assert!(running.get("/health").starts_with("HTTP/1.1 200"));
    assert_same(
        &without_ids(running.outputs())[20..],
        &without_ids(folder.expected(&rows)),
    );
}

#[test]
fn a_damaged_or_later_checkpoint_is_refused() {
    let (folder, redis) = (Folder::with_model(), Redis::start());
    let running = folder.start(&arguments(&redis));
    wait_for_checkpoint(&redis, &add_rows(&redis, &rows(15, 5, 1, 4)));
    drop(running);
    for (key, field, words) in [(KEYS, "k0", "damaged"), (STATE, "format", "format \"9\"")] {
        let () = connect(&redis).hset(key, field, "9").unwrap();
        failed(
            folder.run(&format!("run model.json {}", arguments(&redis)), ""),
            1,
            words,
        );
    }
}

#[test]
fn the_documented_user_has_all_the_rights_that_are_needed() {
    let mut lines = include_str!("../../../docs/forecaster.md").lines();
    let rights = lines.find_map(|line| line.trim().strip_prefix("user "));
    let (folder, redis, rows) = (Folder::with_model(), Redis::start(), rows(3, 50, 5, 4));
    let mut command = redis::cmd("ACL");
    command
        .arg("SETUSER")
        .arg(Vec::from_iter(rights.unwrap().split(' ')));
    command.exec(&mut connect(&redis)).unwrap();
    // The second start restores a checkpoint.
    for half in rows.chunks(25) {
        let _running = folder.start(&arguments(&redis).replace("//", "//forecaster:PASSWORD@"));
        wait_for_checkpoint(&redis, &add_rows(&redis, half));
    }
}
