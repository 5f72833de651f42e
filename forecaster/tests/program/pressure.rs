//! A Redis that is full, busy or trimmed, and a consumer that has gone, lose nothing in silence.

use std::io::{Read, Write};

use portent_testing::{Redis, wait_until};
use redis::{Commands, InfoDict, ToRedisArgs};

use crate::restart::wait_for_checkpoint;
use crate::support::*;

const DELETED: &str = "skipped_events_total{reason=\"deleted\"}";

fn order(redis: &Redis, command: &str, arguments: impl ToRedisArgs) {
    redis::cmd(command)
        .arg(arguments)
        .exec(&mut connect(redis))
        .unwrap();
}

fn used_memory(redis: &Redis) -> u64 {
    let info: InfoDict = redis::cmd("INFO").query(&mut connect(redis)).unwrap();
    info.get("used_memory").unwrap()
}

#[test]
fn a_server_that_the_input_has_filled_is_worked_off_once() {
    let (folder, rows) = (Folder::with_model(), rows(60, 5000, 2000, 4));
    let expected = without_ids(folder.expected(&rows));
    // With some room left, it is the checkpoint or the outputs that fill the server.
    for (room, output) in [
        (-100_000, "redis:out"),
        (150_000, "-"),
        (150_000, "redis:out"),
    ] {
        let redis = Redis::start();
        let ids = add_rows(&redis, &rows);
        let limit = used_memory(&redis).saturating_add_signed(room);
        order(&redis, "CONFIG", ("SET", "maxmemory", limit));
        let url = redis.url();
        let running = folder.start(&format!(
            "redis:events --all --output {output} --redis {url}"
        ));
        wait_for_checkpoint(&redis, &ids);
        let found = [running.outputs(), stream_outputs(&redis, "out")].concat();
        assert_same(&without_ids(found), &expected);
        assert!(used_memory(&redis) > limit, "the server never was full");
        order(&redis, "XTRIM", ("events", "MINID", ids.last()));
        assert_eq!(connect(&redis).xlen("events"), Ok(1));
    }
}

#[test]
fn entries_that_were_trimmed_unread_are_counted() {
    let (folder, redis, rows) = (Folder::with_model(), Redis::start(), rows(61, 900, 5, 4));
    let arguments = format!("redis:events --redis {}", redis.url());
    let running = folder.start(&arguments);
    wait_for_checkpoint(&redis, &add_rows(&redis, &rows[..300]));
    order(&redis, "XTRIM", ("events", "MAXLEN", 0));
    wait_for_checkpoint(&redis, &add_rows(&redis, &rows[300..400]));
    assert_eq!(running.metric(DELETED), 0.0);
    drop(running);

    let ids = add_rows(&redis, &rows[400..]);
    order(&redis, "XTRIM", ("events", "MAXLEN", 380));
    order(&redis, "XDEL", ("events", &ids[300]));
    let running = folder.start(&arguments);
    wait_for_checkpoint(&redis, &ids);
    running.wait_for_metric(DELETED, 121);
    running.wait_for_log("before they were read");
}

#[test]
fn large_entries_are_read_a_few_at_a_time() {
    let (folder, redis) = (Folder::with_model(), Redis::start());
    let padded = |row: &String| format!("{}{}", row.trim_end(), "0".repeat(300_000));
    let ids = add_rows(
        &redis,
        &Vec::from_iter(rows(62, 300, 5, 4).iter().map(padded)),
    );
    let running = folder.start(&format!("redis:events --redis {}", redis.url()));
    wait_for_checkpoint(&redis, &ids);
    assert_eq!(running.metric("events_total"), 300.0);
    assert!(
        running.peak_kilobytes() < Some(80_000),
        "{:?}",
        running.peak_kilobytes()
    );
}

#[test]
fn a_server_that_refuses_writes_at_the_start_is_waited_for() {
    let (folder, rows, primary) = (Folder::with_model(), rows(63, 10, 2, 4), Redis::start());
    let follow = format!("REPLICAOF 127.0.0.1 {}", primary.port());
    let replicas = |count| format!("CONFIG SET min-replicas-to-write {count}");
    for (refuse, accept) in [
        (follow, "REPLICAOF NO ONE".into()),
        (replicas(1), replicas(0)),
    ] {
        let redis = Redis::start();
        let say = |line: &str| {
            let (command, rest) = line.split_once(' ').unwrap();
            order(&redis, command, Vec::from_iter(rest.split(' ')));
        };
        say(&refuse);
        let arguments = format!(
            "redis:events --all --output redis:out --redis {}",
            redis.url()
        );
        let running = Running::spawn(&folder, &arguments, None);
        running.wait_for_log("trying again");
        assert!(running.get("/health").starts_with("HTTP/1.1 503"));
        say(&accept);
        wait_for_checkpoint(&redis, &add_rows(&redis, &rows));
        assert_eq!(stream_outputs(&redis, "out").len(), rows.len());
    }
}

#[test]
fn a_service_whose_output_is_closed_fails_and_tells_its_client() {
    let (folder, redis, rows) = (Folder::with_model(), Redis::start(), rows(64, 3, 1, 4));
    let mut running = folder.start_piped("tcp:0 --all");
    running.process.stdout = None;
    assert!(
        running
            .send(csv(&rows))
            .starts_with("error: standard output")
    );
    assert_eq!(running.wait(), Some(1));

    let mut running = folder.start_piped(&format!("redis:events --all --redis {}", redis.url()));
    running.process.stdout = None;
    add_rows(&redis, &rows);
    assert_eq!(running.wait(), Some(1));
}

#[test]
fn a_client_that_is_cut_off_does_not_see_an_orderly_end() {
    let folder = Folder::with_model();
    let mut running = folder.start("tcp:0");
    let mut client = running.connect();
    client
        .write_all(csv(&rows(65, 3, 1, 4)).as_bytes())
        .unwrap();
    wait_until("the events", || running.metric("events_total") == 3.0);
    running.process.signal("TERM");
    assert_eq!(running.wait(), Some(0));
    assert!(client.read(&mut [0]).is_err());
}

#[test]
fn a_file_in_the_wrong_order_is_an_error() {
    let (folder, mut rows) = (Folder::with_model(), rows(66, 200, 5, 4));
    rows.swap(10, 30);
    succeeded(folder.run("run model.json", csv(&rows)));
    rows.reverse();
    folder.write("reversed.csv", csv(&rows));
    for input in ["-", "reversed.csv"] {
        failed(
            folder.run(&format!("run model.json {input}"), csv(&rows)),
            2,
            "sort them by time",
        );
    }
}
