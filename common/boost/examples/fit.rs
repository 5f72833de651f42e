//! Times one fit on one thread, and its predictions, for `scripts/bench boost`.
//!
//! The arguments are a file of little-endian `f32`, which holds the targets and then each column,
//! and a [`Job`] as JSON. The last fifth of the rows is watched, and the rest trains.

use std::error::Error;
use std::hint::black_box;

use std::{env, fs};

use portent_boost::{Bins, Booster, Loss, Problem, Settings, Table};
use serde::Deserialize;

#[derive(Deserialize)]
struct Job {
    rows: usize,
    /// The first few columns hold categories: this many each.
    categories: Vec<usize>,
    bins: usize,
    trees: usize,
    loss: Loss,
    settings: Settings,
}

/// The time that this thread has run, which other work on the machine does not lengthen.
fn cpu_seconds() -> Result<f64, Box<dyn Error>> {
    // Linux brings the figure up to date when the thread yields.
    std::thread::yield_now();
    let figures = fs::read_to_string("/proc/thread-self/schedstat")?;
    Ok(figures
        .split(' ')
        .next()
        .unwrap_or_default()
        .parse::<f64>()?
        / 1e9)
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, job] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: fit FILE JOB".into());
    };
    let job: Job = serde_json::from_str(job)?;
    let cells: Vec<f32> = fs::read(file)?
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(f32::from_le_bytes)
        .collect();
    let (targets, cells) = cells.split_at(job.rows);
    let rows: Vec<u32> = (0..job.rows as u32).collect();
    let (train, watched) = rows.split_at(job.rows * 4 / 5);

    let start = cpu_seconds()?;
    let binned = cells.chunks(job.rows).enumerate().map(|(column, values)| {
        let bins = match job.categories.get(column) {
            Some(&count) => Bins::categories(count),
            None => {
                let sample: Vec<_> = values[..train.len()]
                    .iter()
                    .map(|&value| (value, 1.0))
                    .collect();
                Bins::numbers(&sample, job.bins)
            }
        };
        let codes = values.iter().map(|&value| bins.code(value)).collect();
        (bins, codes)
    });
    let table = Table::new(binned.collect());
    let binning = cpu_seconds()? - start;

    let start = cpu_seconds()?;
    let columns: Vec<usize> = (0..table.columns()).collect();
    let problem = Problem {
        table: &table,
        columns: &columns,
        targets,

        loss: job.loss,
    };
    let mut booster = Booster::new(problem, job.settings, train, watched);
    for _ in 0..job.trees {
        booster.grow();
        // Early stopping asks for this after every tree.
        black_box(booster.watched_loss());
    }
    let forest = booster.forest(job.trees);
    let fitting = cpu_seconds()? - start;

    let values_of = |&row: &u32| {
        cells
            .chunks(job.rows)
            .map(|values| values[row as usize])
            .collect()
    };
    let events: Vec<Vec<f32>> = watched.iter().map(values_of).collect();
    let start = cpu_seconds()?;
    let scores: Vec<f64> = events.iter().map(|values| forest.predict(values)).collect();
    let predictions_per_second = scores.len() as f64 / (cpu_seconds()? - start);
    assert_eq!(scores, booster.watched_scores());

    let figures = serde_json::json!({
        "binning": binning,
        "fitting": fitting,
        "loss": booster.watched_loss() / watched.len() as f64,
        "predictions_per_second": predictions_per_second,
    });
    println!("{figures}");
    Ok(())
}
