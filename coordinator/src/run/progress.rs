//! How far each study has got, and its best score so far: bars on a terminal, and log lines.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use portent_failure::printable;

use crate::experiment::{PlannedSearch, Scoring};
use crate::journal::Record;

/// With more studies than this, they share one bar.
const BARS: usize = 12;

const TEMPLATE: &str = "{prefix} {wide_bar} {human_pos:>9}/{human_len:9} {msg:11} {eta:>4} left";

pub struct Progress<'a> {
    searches: &'a [PlannedSearch],
    scoring: Scoring,
    min_precision: Option<f64>,
    lines: Vec<Line<'a>>,
    /// How many trials of each search have finished.
    finished: Vec<u32>,
}

struct Line<'a> {
    name: &'a str,
    first_search: usize,
    finished: u64,
    /// Falls when a search ends early.
    planned: u64,
    best: Option<f64>,
    bar: Option<ProgressBar>,
}

impl<'a> Progress<'a> {
    pub fn new(
        searches: &'a [PlannedSearch],
        scoring: Scoring,
        min_precision: Option<f64>,
    ) -> Self {
        let mut studies: Vec<_> = searches.chunk_by(|a, b| a.study == b.study).collect();
        let are_merged = studies.len() > BARS;
        if are_merged {
            studies = vec![searches];
        }
        let mut next_search = 0;
        let lines = studies.into_iter().map(|study| {
            next_search += study.len();
            Line {
                name: if are_merged {
                    "trials"
                } else {
                    &study[0].study
                },
                first_search: next_search - study.len(),
                finished: 0,
                planned: study.iter().map(|search| search.plan.trials()).sum(),
                best: None,
                bar: None,
            }
        });
        Self {
            searches,
            scoring,
            min_precision,
            lines: lines.collect(),
            finished: vec![0; searches.len()],
        }
    }

    pub fn count(&mut self, record: &Record) {
        match record {
            Record::Trial(trial) => {
                self.finished[trial.search] += 1;
                let score = trial
                    .totals(&self.scoring)
                    .filter(|totals| totals.confusion.meets(self.min_precision))
                    .map(|totals| totals.score);
                let line = self.line(trial.search);
                line.finished += 1;
                if score > line.best {
                    line.best = score;
                }
            }
            Record::Estimate { .. } => {}
            Record::End(end) => {
                let planned = self.searches[end.search].plan.trials();
                let spared = planned.saturating_sub(self.finished[end.search].into());
                self.line(end.search).planned -= spared;
            }
        }
    }

    pub fn finished(&self) -> u64 {
        self.lines.iter().map(|line| line.finished).sum()
    }

    pub fn planned(&self) -> u64 {
        self.lines.iter().map(|line| line.planned).sum()
    }

    /// Puts up the bars, if standard error is a terminal. They go when `self` does.
    pub fn show(&mut self, folder: &Path) {
        if !io::stderr().is_terminal() {
            return;
        }
        // It stays on the screen, for whoever must resume the run after a crash.
        let folder = printable(&folder.to_string_lossy());
        let _ = writeln!(io::stderr(), "Running in {folder}");
        let bars = MultiProgress::new();
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        let widths = self.lines.iter().map(|line| line.name.chars().count());
        let width = widths.max().unwrap_or(0).min(20);
        for line in &mut self.lines {
            let bar = ProgressBar::new(line.planned)
                .with_style(style.clone())
                .with_prefix(format!("{:width$.width$}", printable(line.name)))
                .with_position(line.finished);
            // Trials from the journal must not count towards the rate.
            bar.reset_eta();
            line.bar = Some(bars.add(bar));
        }
        portent_queue::logs::print_through(move |print| bars.suspend(print));
        self.draw();
    }

    pub fn draw(&self) {
        for line in &self.lines {
            let Some(bar) = &line.bar else { continue };
            bar.update(|state| {
                state.set_len(line.planned);
                state.set_pos(line.finished);
            });
            if let Some(best) = line.best {
                bar.set_message(format!("best {best:.4}"));
            }
        }
    }

    pub fn log(&self) {
        let best = self.lines.iter().filter_map(|line| line.best);
        let (finished, planned) = (self.finished(), self.planned());
        tracing::info!(finished, planned, best = best.reduce(f64::max), "trials");
    }

    fn line(&mut self, search: usize) -> &mut Line<'a> {
        let after = self
            .lines
            .partition_point(|line| line.first_search <= search);
        &mut self.lines[after - 1]
    }
}
