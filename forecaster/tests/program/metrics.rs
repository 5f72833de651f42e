//! The metrics, and the bounds on live keys that they show.

use portent_testing::python;

use crate::support::*;

const EXPIRED: &str = "forgotten_keys_total{reason=\"expired\"}";

#[test]
fn prometheus_reads_the_page_and_its_counts_follow_the_truths() {
    let (folder, rows) = (Folder::with_model(), rows(30, 1000, 1, 5));
    let running = folder.start("tcp:0 --all");
    running.send(csv(&rows));
    let outputs = running.outputs();

    let mut counts = [[0.0_f64; 2]; 2];
    for (position, output) in outputs.iter().enumerate() {
        let ahead = &outputs[position + 1..outputs.len().min(position + 4)];
        let truth = ahead.iter().any(|output| output["kind"] == "match");
        if output["kind"] == "forecast" && (truth || ahead.len() == 3) {
            counts[usize::from(output["positive"] == true)][usize::from(truth)] += 1.0;
        }
    }
    let [[tn, fn_], [fp, tp]] = counts;
    for (outcome, count) in [("tp", tp), ("fp", fp), ("tn", tn), ("fn", fn_)] {
        assert_eq!(
            running.metric(&format!("confusion_total{{outcome=\"{outcome}\"}}")),
            count
        );
    }
    let mcc = (tp * tn - fp * fn_) / ((tp + fp) * (tp + fn_) * (tn + fp) * (tn + fn_)).sqrt();
    assert!((running.metric("mcc") - mcc).abs() < 1e-12);
    let unknown = rows.iter().filter(|row| row.contains(",4,")).count();
    running.wait_for_metric("unknown_symbols_total", unknown);
    running.wait_for_metric(
        "matches_total",
        outputs.iter().filter(|o| o["kind"] == "match").count(),
    );
    running.wait_for_metric("latency_seconds_count", 1000);

    let response = running.get("/metrics");
    let script = "import sys; from prometheus_client.parser import text_string_to_metric_families as f; \
                  print(*(family.name + ':' + family.type for family in f(sys.argv[1])))";
    let page = response.split_once("\r\n\r\n").unwrap().1;
    let families = succeeded(python().args(["-c", script, page]).output().unwrap());
    assert!(
        families.contains("portent_latency_seconds:histogram"),
        "{families}"
    );
    assert!(!families.contains(":unknown"), "{families}");
    assert!(running.get("/").starts_with("HTTP/1.1 404"));
}

#[test]
fn drift_shows_in_the_recent_mcc_first() {
    let folder = Folder::with_model();
    let running = folder.start("tcp:0");
    running.send(csv(&rows(31, 30_000, 5, 4)));
    assert!(running.metric("recent_mcc") > 0.3);
    // The pattern's start now comes often, and its end never.
    for part in 0..12 {
        let row = |n: u32| {
            format!(
                "{},new{part},{},0\n",
                1_700_030_000 + n,
                [3, 0, 1][n as usize % 3]
            )
        };
        running.send(csv(&(0..1100).map(row).collect::<Vec<_>>()));
    }
    assert!(running.metric("mcc") > 0.1);
    assert_eq!(running.metric("recent_mcc"), 0.0);
}

#[test]
fn past_the_limit_the_key_that_has_been_silent_longest_goes() {
    let folder = Folder::with_model();
    let running = folder.start("tcp:0 --max-keys 2");
    let events = ["a,0", "b,0", "b,1", "a,1", "c,0", "a,2", "b,2"];
    running.send(csv(&events.map(|event| format!("1700000000,{event},0\n"))));
    let matches = running
        .outputs()
        .into_iter()
        .filter(|o| o["kind"] == "match");
    assert_eq!(matches.map(|o| o["key"].clone()).collect::<Vec<_>>(), ["a"]);
    running.wait_for_log("--max-keys 2");
    assert_eq!(running.metric("keys"), 2.0);
    assert_eq!(
        running.metric("forgotten_keys_total{reason=\"evicted\"}"),
        2.0
    );
}

#[test]
fn idle_keys_expire_and_a_stray_time_ends_no_sequence() {
    let folder = Folder::with_model();
    let running = folder.start("tcp:0");
    let row = |n: u64| match (n % 1000, 1_700_000_000 + n) {
        (0, time) => format!("{time},steady,{},0\n", n / 1000 % 3),
        (1, time) => format!("{},stray{n},3,0\n", 2 * time),
        (_, time) => format!("{time},once{n},3,0\n"),
    };
    running.send(csv(&(0..180_000).map(row).collect::<Vec<_>>()));
    assert!(
        running.metric(EXPIRED) > 40_000.0,
        "{}",
        running.metric(EXPIRED)
    );
    assert_eq!(
        running.metric("keys") + running.metric(EXPIRED),
        180_000.0 - 179.0
    );
    assert_eq!(running.metric("matches_total"), 60.0);
}

#[test]
fn unknown_symbols_earn_a_warning_once_they_are_common() {
    let folder = Folder::with_model();
    let warns = |rows: &[String]| {
        let log = folder.run("run model.json", csv(rows)).stderr;
        String::from_utf8(log)
            .unwrap()
            .contains("training never saw")
    };
    let mut mostly_known = rows(32, 3000, 5, 4);
    mostly_known.insert(0, "1600000000,k0,9,0\n".into());
    assert!(!warns(&mostly_known));
    assert!(warns(&rows(32, 3000, 5, 8)) && warns(&rows(32, 50, 5, 8)));
}
