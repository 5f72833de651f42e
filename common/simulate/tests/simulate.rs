//! The simulators are repeatable, and their data has the traits that the docs promise.

use std::collections::HashMap;
use std::io::{Read, read_to_string};

use portent_simulate::{Scenario, Simulation};

fn simulate(scenario: Scenario, seed: u64, events: u64) -> String {
    read_to_string(
        Simulation {
            scenario,
            seed,
            events,
        }
        .csv(),
    )
    .unwrap()
}

/// Each key's rows, as numbers; text becomes NaN.
fn by_key(text: &str, key: usize) -> Vec<Vec<Vec<f64>>> {
    let mut keys: HashMap<u64, Vec<Vec<f64>>> = HashMap::new();
    for line in text.lines().skip(1) {
        let row: Vec<f64> = line
            .split(',')
            .map(|cell| cell.parse().unwrap_or(f64::NAN))
            .collect();
        keys.entry(row[key] as u64).or_default().push(row);
    }
    keys.into_values().collect()
}

#[test]
fn a_seed_gives_the_same_bytes_on_every_machine() {
    let hashes = Scenario::ALL.map(|scenario| {
        blake3::hash(simulate(scenario, 1, 20_000).as_bytes()).to_hex()[..16].to_owned()
    });
    assert_eq!(hashes, ["f7ba49c322201c89", "ab2e9cd93303f889"]);
}

#[test]
fn rows_are_whole_in_time_order_and_as_many_as_asked_for() {
    for (scenario, time) in [(Scenario::Port, 8), (Scenario::Cards, 0)] {
        let text = simulate(scenario, 7, 5_000);
        let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
        assert_eq!(rows.len(), 5_001);
        assert!(rows.iter().all(|row| row.len() == rows[0].len()));
        assert!(
            rows[1..]
                .iter()
                .map(|row| row[time].parse::<i64>().unwrap())
                .is_sorted()
        );
        assert!(text.starts_with(&simulate(scenario, 7, 1_234)));
        assert_ne!(text, simulate(scenario, 8, 5_000));
        assert_eq!(simulate(scenario, 7, 0).lines().count(), 1);
    }
}

#[test]
fn the_size_of_reads_does_not_matter() {
    let mut csv = Simulation {
        scenario: Scenario::Port,
        seed: 3,
        events: 3_000,
    }
    .csv();
    let (mut bytes, mut buffer) = (Vec::new(), [0; 7]);
    while let count @ 1.. = csv.read(&mut buffer).unwrap() {
        bytes.extend_from_slice(&buffer[..count]);
    }
    assert_eq!(bytes, simulate(Scenario::Port, 3, 3_000).as_bytes());
}

#[test]
fn the_port_has_arrivals_near_misses_anchoring_and_gaps() {
    let kilometres =
        |row: &Vec<f64>| ((row[6] + 4.4753) * 73.85).hypot((row[7] - 48.38273) * 111.2);
    let (mut arrivals, mut near_misses, mut anchored_crossings, mut gaps) = (0, 0, 0, 0);
    for vessel in by_key(&simulate(Scenario::Port, 2, 100_000), 0) {
        let closest = vessel.iter().map(kilometres).fold(f64::MAX, f64::min);
        near_misses += usize::from((5.0..6.0).contains(&closest));
        for pair in vessel.windows(2) {
            let enters = kilometres(&pair[0]) >= 5.0 && kilometres(&pair[1]) < 5.0;
            arrivals += usize::from(enters && pair[1][1] == 0.0);
            anchored_crossings += usize::from(enters && pair[1][1] == 1.0);
            gaps += usize::from((300.0..3_600.0).contains(&(pair[1][8] - pair[0][8])));
        }
        assert!(
            vessel
                .iter()
                .all(|row| (0.0..25.0).contains(&row[3]) && kilometres(row) < 50.0)
        );
        assert!(vessel.iter().all(|row| (0.0..360.0).contains(&row[4])));
    }
    let counts = [arrivals, near_misses, anchored_crossings, gaps];
    assert!(counts.iter().all(|&count| count >= 10), "{counts:?}");
}

#[test]
fn most_long_rises_are_fraud_and_most_short_ones_are_not() {
    // By the number of rises so far: honest payments, then fraudulent ones.
    let mut reached = [[0; 2]; 9];
    for card in by_key(&simulate(Scenario::Cards, 2, 100_000), 1) {
        let mut rises = 0;
        for pair in card.windows(2) {
            rises = if pair[1][2] > pair[0][2] {
                rises + 1
            } else {
                0
            };
            if let Some(counts) = reached.get_mut(rises) {
                counts[pair[1][5] as usize] += 1;
            }
        }
    }
    assert!(reached[4][0] > 2 * reached[4][1], "{reached:?}");
    assert!(
        reached[8][1] > 2 * reached[8][0] && reached[8][1] > 50,
        "{reached:?}"
    );
}
