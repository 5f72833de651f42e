use std::fs;
use std::time::Duration;

use portent_forecast::Confusion;
use tempfile::TempDir;

use super::*;
use crate::Configuration;

const FINGERPRINT: &[u8] = b"this run";

fn trial(search: usize, index: usize) -> Trial {
    let fold = Fold {
        confusion: Confusion::default(),
        nodes: 3,
        work: 1000 * index as u64,
        train_time: Duration::from_micros(20),
        test_time: Duration::from_micros(5),
    };
    let measurement = Measurement {
        threshold: 0.25,
        folds: vec![fold; 2],
        alerts_per_day: Some(1.5),
    };
    let configuration = Configuration {
        max_order: Some(2),
        threshold: None,
        p_min: Some(0.001),
        gamma: Some(0.002),
        leaves: Some(24),
        ..Configuration::default()
    };
    Trial {
        search,
        index,
        proposal: Proposal {
            configuration,
            phase: Phase::Initial,
            prediction: None,
        },
        result: (index != 1)
            .then_some(measurement)
            .ok_or("too large".to_owned()),
        delivery: Delivery {
            worker: "somewhere".to_owned(),
            attempts: 1,
            queue_time: Duration::ZERO,
            finished_at: 1,
        },
    }
}

fn records() -> Vec<Record> {
    vec![
        Record::Trial(trial(1, 2)),
        Record::Trial(trial(0, 1)),
        Record::Trial(trial(1, 0)),
        Record::Estimate {
            search: 1,
            trial: 0,
            score: 0.5,
        },
        Record::End(End {
            search: 1,
            reason: StopReason::Budget,
            estimate: None,
            surface: Vec::new(),
        }),
    ]
}

fn open(folder: &Path) -> Result<(Journal, Vec<Record>), Failure> {
    let mut recalled = Vec::new();
    let recall = |record: &Record| recalled.push(record.clone());
    let journal = Journal::open(Lock::take(folder)?, Format::Model, FINGERPRINT, recall)?;
    Ok((journal, recalled))
}

/// The whole journal, and its length after each record.
fn written(folder: &Path) -> (Vec<u8>, Vec<usize>) {
    let (mut journal, _) = open(folder).unwrap();
    let ends = records().into_iter().map(|record| {
        journal.append(&[record]).unwrap();
        journal.length as usize
    });
    let ends = ends.collect();
    (fs::read(folder.join(FILE_NAME)).unwrap(), ends)
}

#[test]
fn trials_come_back_in_their_own_order() {
    let folder = TempDir::new().unwrap();
    written(folder.path());
    let (journal, _) = open(folder.path()).unwrap();
    let trials = |search| {
        journal
            .trials(search)
            .map(Result::unwrap)
            .collect::<Vec<_>>()
    };
    assert_eq!(trials(0), [trial(0, 1)]);
    assert_eq!(trials(1), [trial(1, 0), trial(1, 2)]);
    assert_eq!(trials(2), []);
    assert_eq!(journal.estimate(&trial(1, 0)), Some(0.5));
    assert_eq!(journal.estimate(&trial(1, 2)), None);
    assert!(journal.end(0).unwrap().is_none() && journal.end(1).unwrap().is_some());
}

#[test]
fn cut_at_any_byte_it_keeps_the_whole_records_and_goes_on() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(FILE_NAME);
    let (whole, ends) = written(folder.path());
    for cut in 0..=whole.len() {
        fs::write(&path, &whole[..cut]).unwrap();
        let (mut journal, recalled) = open(folder.path()).unwrap();
        let kept = ends.partition_point(|&end| end <= cut);
        assert_eq!(recalled, records()[..kept], "cut at {cut}");
        journal.append(&records()[kept..]).unwrap();
        assert_eq!(fs::read(&path).unwrap(), whole, "cut at {cut}");
    }
}

#[test]
fn a_damaged_byte_is_never_believed() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(FILE_NAME);
    let (whole, ends) = written(folder.path());
    for at in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x80;
        fs::write(&path, &damaged).unwrap();
        match open(folder.path()) {
            Ok((_, recalled)) => {
                let kept = ends.partition_point(|&end| end <= at);
                assert_eq!(recalled, records()[..kept], "byte {at}");
            }
            Err(_) => {
                assert!(at <= SIGNATURE.len() + FINGERPRINT.len(), "byte {at}");
                assert_eq!(
                    fs::read(&path).unwrap(),
                    damaged,
                    "a refused file is left alone"
                );
            }
        }
    }
}

#[test]
fn the_zeros_that_a_power_failure_leaves_are_dropped() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(FILE_NAME);
    let (whole, _) = written(folder.path());
    fs::write(&path, [whole.as_slice(), &[0; 4096]].concat()).unwrap();
    assert_eq!(open(folder.path()).unwrap().1, records());
    assert_eq!(fs::read(&path).unwrap(), whole);
}
