//! The hour that the clocks repeat in autumn.

use jiff::Timestamp;
use portent_read::{Decoder, Format};

use crate::{read, rows, spell};

const PARIS: &str = "key = 'id'\ntime = 't'\ntime_zone = 'Europe/Paris'";

/// Rows from 22:00 UTC to 04:00 on the night that Paris goes back, as written and as they should read.
fn log(step: i64, keys: i64, copies: usize) -> Vec<(String, String)> {
    let paris = jiff::tz::TimeZoneDatabase::bundled()
        .get("Europe/Paris")
        .unwrap();
    let start: Timestamp = "2024-10-26T22:00:00Z".parse().unwrap();
    let ticks = (0..6 * 3600 / step).flat_map(|tick| (0..keys).map(move |key| (tick, key)));
    let row = |(tick, key)| {
        let time = Timestamp::from_second(start.as_second() + tick * step + key + 1).unwrap();
        let wall = paris.to_datetime(time);
        vec![(format!("k{key},{wall}\n"), format!("k{key} {time}")); copies]
    };
    ticks.flat_map(row).collect()
}

#[test]
fn each_key_s_order_shows_which_pass_a_time_belongs_to() {
    // The last log has several chunks.
    for (step, keys, copies) in [
        (3600, 1, 1),
        (3600, 3, 2),
        (1800, 2, 1),
        (600, 2, 3),
        (10, 9, 1),
    ] {
        let in_order = log(step, keys, copies);
        let mut by_key = in_order.clone();
        by_key.sort_by_key(|(line, _)| line[..2].to_owned());
        let newest_first = in_order.iter().rev().cloned().collect();
        for log in [in_order, by_key, newest_first] {
            let (lines, expected): (String, Vec<_>) = log.into_iter().unzip();
            assert!(
                rows(read(format!("id,t\n{lines}"), PARIS, &[])) == expected,
                "{step} s"
            );
        }
    }
}

#[test]
fn live_input_shows_it_a_row_at_a_time() {
    for step in [3600, 600] {
        let table = toml::from_str(PARIS).unwrap();
        let mut decoder =
            Decoder::open("", &table, &[], &Format::default(), b"id,t", false).unwrap();
        for (line, expected) in log(step, 2, 1) {
            assert_eq!(spell(&decoder.decode(line.as_bytes(), 1).batch), [expected]);
        }
    }
}

#[test]
fn equal_times_and_slight_disorder_stay_in_the_first_pass() {
    let clocks = ["01:59:00", "02:15:07", "02:15:07", "02:15:05", "02:20:00"];
    let lines: String = clocks
        .map(|clock| format!("a,2024-10-27 {clock}\n"))
        .concat();
    let found = rows(read(format!("id,t\n{lines}"), PARIS, &[]));
    assert!(
        found[1..].iter().all(|row| row.contains("T00:")),
        "{found:?}"
    );
}

#[test]
fn a_key_stays_in_the_second_pass_however_seldom_it_reports() {
    let lines = ["02:40:00", "02:00:10", "02:59:50"].map(|at| format!("a,2024-10-27 {at}\n"));
    assert_eq!(
        rows(read(format!("id,t\n{}", lines.concat()), PARIS, &[])),
        ["00:40:00", "01:00:10", "01:59:50"].map(|at| format!("a 2024-10-27T{at}Z"))
    );
}
