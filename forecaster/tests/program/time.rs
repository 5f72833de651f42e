//! `--lateness`, `--clock` and `--recent`.

use portent_testing::{Redis, wait_until};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use serde_json::json;

use crate::support::*;

/// A model with a timer, so that all its keys must be in one order.
fn with_timer(after: &str) -> Folder {
    let (folder, after) = (Folder::new(), format!("timer.after={after}"));
    let pattern = "pattern.match=[x == 0] ; [x == 1] ; [x == 2] | [x == 3] ; [timer()]";
    folder.write("model.json", tune(&rows(1, 2000, 5, 4), &[&after, pattern]));
    folder
}

/// Each row comes up to 20 seconds late.
fn delayed(rows: &[String]) -> Vec<String> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut due = Vec::from_iter(
        (0..)
            .zip(rows)
            .map(|(at, row)| (at + random.next_u32() % 21, row)),
    );
    due.sort_by_key(|&(at, _)| at);
    due.into_iter().map(|(_, row)| row.clone()).collect()
}

#[test]
fn events_within_the_lateness_give_what_they_give_in_order() {
    let rows = rows(40, 1500, 6, 4);
    for folder in [Folder::with_model(), with_timer("8s")] {
        let expected = without_ids(folder.expected(&rows));
        for stray in [None, Some(0), Some(1), Some(700)] {
            let mut input = delayed(&rows);
            stray.inspect(|&at| input.insert(at, "1900000000,k1,0,0\n".into()));
            let output = folder.run(
                "run model.json --all --lateness 20s --log-format json",
                csv(&input),
            );
            assert_eq!(summary(&output)["late"], usize::from(stray.is_some()));
            assert_same(&without_ids(parse(&succeeded(output))), &expected);
        }
        let output = folder.run(
            "run model.json --lateness 15s --log-format json",
            csv(&delayed(&rows)),
        );
        assert!(summary(&output)["late"].as_u64() > Some(0));
    }
}

#[test]
fn held_events_outlast_kills() {
    let (folder, rows) = (with_timer("8s"), rows(41, 1200, 6, 4));
    let mut input = delayed(&rows);
    input.push("1700002000,last,0,0\n".into());
    let mut expected = without_ids(folder.expected(&[&rows[..], &input[1200..]].concat()));
    // The last event is still held.
    expected.pop();
    assert_same(
        &in_parts(&folder, &input, 4, "--lateness 20s", |_| false),
        &expected,
    );
}

#[test]
fn a_stop_answers_the_events_that_a_pipe_has_held() {
    let folder = Folder::with_model();
    let mut running = folder.start("--all --lateness 1h");
    running.feed(&csv(&rows(42, 10, 2, 4)));
    running.wait_for_metric("events_total", 10);
    assert!(running.outputs().is_empty());
    running.process.signal("TERM");
    wait_until("the outputs", || running.outputs().len() == 10);
}

#[test]
fn the_wall_clock_fires_timers_and_ends_periods_in_a_silence() {
    let (folder, redis) = (with_timer("1s"), Redis::start());
    folder.write(
        "rules.toml",
        "[[kpi]]\nname = 'n'\nvalue = 'count(x == 3)'\nevery = '2s'",
    );
    let row = "1700000000,a,3,1\n".to_owned();
    let mut without = folder.start("--rules rules.toml");
    without.feed(&row);
    for input in [
        "-",
        "- --lateness 1s",
        &format!("redis:events --redis {}", redis.url()),
    ] {
        let mut running = folder.start(&format!("{input} --clock --rules rules.toml"));
        running.feed(&row);
        if input.starts_with("redis") {
            add_rows(&redis, std::slice::from_ref(&row));
        }
        let due = || {
            Vec::from_iter(
                running
                    .outputs()
                    .into_iter()
                    .filter(|o| o["kind"] != "forecast"),
            )
        };
        wait_until("a timer and a period", || due().len() >= 2);
        let found = Vec::from_iter(
            due()[..2]
                .iter()
                .map(|o| json!([o["kind"], o["time"], o["value"]])),
        );
        let expected = json!([
            ["match", "2023-11-14T22:13:21Z", null],
            ["kpi", "2023-11-14T22:13:20Z", 1]
        ]);
        assert_eq!(json!(found), expected, "{input}");
    }
    assert!(
        without
            .outputs()
            .iter()
            .all(|output| output["kind"] == "forecast")
    );
}

#[test]
fn a_silence_makes_no_event_late_unless_a_timer_has_fired() {
    let folder = with_timer("30min");
    let mut running = folder.start("--clock --all");
    running.feed("1700000000,a,0,0\n");
    running.wait_for_metric("events_total", 1);
    std::thread::sleep(std::time::Duration::from_millis(400));
    running.feed("1700000000,b,0,0\n");
    wait_until("both forecasts", || running.outputs().len() == 2);
    // Only the clock can bear out an event two days ahead that no other follows.
    running.feed("1700200000,c,0,0\n");
    wait_until("the third", || {
        running.outputs().iter().any(|output| output["key"] == "c")
    });
}

#[test]
fn the_recent_mcc_covers_what_it_is_told_to() {
    let (folder, learnt) = (Folder::with_model(), rows(43, 3000, 5, 4));
    // From here on x never reaches 2, so no forecast comes true.
    let drifted = rows(44, 3400, 5, 2).split_off(3000);
    for (recent, sees_old_truths) in [
        ("200", false),
        ("5min", false),
        ("1000", true),
        ("20min", true),
    ] {
        let mut running = folder.start(&format!("--recent {recent}"));
        running.feed(&csv(&[&learnt[..], &drifted].concat()));
        running.wait_for_metric("events_total", 3400);
        assert_eq!(
            running.metric("recent_mcc") > 0.0,
            sees_old_truths,
            "{recent}"
        );
    }
    failed(
        folder.run("run model.json --recent 0", ""),
        2,
        "a number of truths above 0",
    );
}
