//! The figures of a load test: a table on the terminal, and two Parquet files.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use portent_failure::Failure;
use portent_results::parquet::{self, Columns, Row, Writer};

use crate::checker::{Answer, Checker, Verdict};
use crate::plan::{LoadPlan, Phase};
use crate::schedule::{Schedule, Stretch};

/// Each percentile's name, and its share in thousandths.
const PERCENTILES: [(&str, usize); 5] = [
    ("p50", 500),
    ("p90", 900),
    ("p99", 990),
    ("p999", 999),
    ("max", 1000),
];

pub struct Report<'a> {
    schedule: &'a Schedule,
    sent: &'a [Duration],
    answers: &'a [Answer],
    rows: Vec<PhaseRow>,
}

/// An output counts for the phase in which its event was due.
struct PhaseRow {
    name: String,
    source: String,
    phase: Phase,
    events: usize,
    outputs: usize,
    lost: usize,
    wrong: usize,
    repeated: usize,
    /// Events a second, until the last was sent and answered.
    throughput: f64,
    /// The response times in seconds, which a phase without outputs does not have.
    percentiles: [Option<f64>; PERCENTILES.len()],
    /// The longest that an event left after it was due.
    behind_seconds: Option<f64>,
}

/// The folder is checked before the test, so that a long one is not run in vain.
pub fn choose_folder(given: Option<PathBuf>) -> Result<PathBuf, Failure> {
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S%.3fZ");
    let folder = given.unwrap_or_else(|| format!("results/load/{now}").into());
    let cause = match fs::read_dir(&folder).map(|mut files| files.next()) {
        Ok(Some(_)) => "it is not empty, and results are never overwritten".into(),
        Err(error) if error.kind() != io::ErrorKind::NotFound => error.to_string(),
        _ => return Ok(folder),
    };
    Err(Failure::input(cause).about(folder.display()))
}

impl<'a> Report<'a> {
    pub fn new(
        plan: &LoadPlan,
        source: &str,
        schedule: &'a Schedule,
        sent: &'a [Duration],
        checker: &'a Checker,
    ) -> Self {
        let mut report = Self {
            schedule,
            sent,
            answers: &checker.answers,
            rows: Vec::new(),
        };
        for (position, (phase, stretch)) in plan.phases.iter().zip(&schedule.phases).enumerate() {
            let name = phase.name.clone().unwrap_or((position + 1).to_string());
            report.rows.push(report.row(name, source, phase, stretch));
        }
        report
    }

    fn row(&self, name: String, source: &str, phase: &Phase, stretch: &Stretch) -> PhaseRow {
        let events = stretch.events.clone();
        let answers = &self.answers[events.clone()];
        let count = |verdict| answers.iter().filter(|a| a.verdict == verdict).count();
        let mut responses: Vec<f64> = events.clone().filter_map(|e| self.response(e)).collect();
        responses.sort_unstable_by(f64::total_cmp);
        // Percentiles go by nearest rank, so that each is a time that was measured.
        let rank = |share: usize| (responses.len() * share).div_ceil(1000).checked_sub(1);
        let sent = events
            .clone()
            .filter_map(|event| self.sent.get(event).copied());
        let moments = answers.iter().filter_map(|a| a.arrived).chain(sent.clone());
        let taken = moments.fold(stretch.time.end, Duration::max) - stretch.time.start;
        let done = sent.count().saturating_sub(count(Verdict::Lost));
        PhaseRow {
            name,
            source: source.to_owned(),
            phase: phase.clone(),
            events: events.len(),
            outputs: responses.len(),
            lost: count(Verdict::Lost),
            wrong: count(Verdict::Wrong),
            repeated: answers.iter().map(|a| a.repeats as usize).sum(),
            throughput: done as f64 / taken.as_secs_f64(),
            percentiles: PERCENTILES.map(|(_, share)| rank(share).map(|rank| responses[rank])),
            behind_seconds: events
                .filter_map(|event| self.behind(event))
                .reduce(f64::max),
        }
    }

    fn response(&self, event: usize) -> Option<f64> {
        Some(self.since_due(event, self.answers[event].arrived?))
    }

    fn behind(&self, event: usize) -> Option<f64> {
        Some(self.since_due(event, *self.sent.get(event)?))
    }

    fn since_due(&self, event: usize, moment: Duration) -> f64 {
        moment
            .saturating_sub(self.schedule.due[event])
            .as_secs_f64()
    }

    pub fn print(&self, mut out: impl Write, source: &str, folder: &Path) -> io::Result<()> {
        let head = "phase,rate,events,outputs,events/s,p50 ms,p90 ms,p99 ms,p99.9 ms,max ms,\
                    behind ms,lost,wrong,repeated";
        let mut table: Vec<Vec<String>> = vec![head.split(',').map(String::from).collect()];
        for row in &self.rows {
            let rate = match (row.phase.rate.shape(), row.phase.rate.ends()) {
                ("ramp", [from, to]) => format!("{from} to {to}"),
                (shape, [rate, _]) => format!("{shape} {rate}"),
            };
            let times = row.percentiles.into_iter().chain([row.behind_seconds]);
            let mut cells = vec![row.name.escape_debug().to_string(), rate];
            cells.extend([row.events, row.outputs].map(|count| count.to_string()));
            cells.push(format!("{:.0}", row.throughput));
            cells.extend(times.map(|time| time.map_or("-".into(), |s| format!("{:.2}", s * 1e3))));
            cells.extend([row.lost, row.wrong, row.repeated].map(|count| count.to_string()));
            table.push(cells);
        }

        let mut text = String::new();
        for cells in &table {
            for (column, cell) in cells.iter().enumerate() {
                let widths = table.iter().map(|cells| cells[column].chars().count());
                let width = widths.max().unwrap_or(0);
                text += &match column {
                    0 => format!("{cell:<width$}"),
                    1 => format!("  {cell:<width$}"),
                    _ => format!("  {cell:>width$}"),
                };
            }
            text.push('\n');
        }
        let folder = folder.display();
        writeln!(out, "{text}\nSource: {source}\nResults: {folder}")
    }

    pub fn write(&self, folder: &Path) -> Result<(), Failure> {
        fs::create_dir_all(folder).map_err(|error| Failure::file(folder, error))?;
        let mut events = Writer::create(&folder.join("events.parquet"))?;
        for (row, stretch) in self.rows.iter().zip(&self.schedule.phases) {
            for event in stretch.events.clone() {
                events.push(EventRow {
                    phase: &row.name,
                    number: event as u64 + 1,
                    due: self.schedule.due[event],
                    behind_seconds: self.behind(event),
                    response_seconds: self.response(event),
                    verdict: self.answers[event].verdict,
                })?;
            }
        }
        events.finish()?;
        parquet::write(&folder.join("phases.parquet"), &self.rows)
    }
}

impl Row for &PhaseRow {
    fn columns(table: &mut Columns<Self>) {
        table.add("phase", |row| &*row.name);
        table.add("source", |row| &*row.source);
        table.add("shape", |row| row.phase.rate.shape());
        table.add("rate_from", |row| row.phase.rate.ends()[0]);
        table.add("rate_to", |row| row.phase.rate.ends()[1]);
        table.add("duration_seconds", |row| row.phase.duration.seconds());
        table.add("events", |row| row.events as u64);
        table.add("outputs", |row| row.outputs as u64);
        table.add("lost", |row| row.lost as u64);
        table.add("wrong", |row| row.wrong as u64);
        table.add("repeated", |row| row.repeated as u64);
        table.add("throughput", |row| row.throughput);
        table.add("behind_seconds", |row| row.behind_seconds);
        for (position, (name, _)) in PERCENTILES.iter().enumerate() {
            table.add(&format!("{name}_seconds"), |row| row.percentiles[position]);
        }
    }
}

struct EventRow<'a> {
    phase: &'a str,
    number: u64,
    due: Duration,
    behind_seconds: Option<f64>,
    response_seconds: Option<f64>,
    verdict: Verdict,
}

impl Row for EventRow<'_> {
    fn columns(table: &mut Columns<Self>) {
        table.add("phase", |row| row.phase);
        table.add("event", |row| row.number);
        table.add("due_seconds", |row| row.due.as_secs_f64());
        table.add("behind_seconds", |row| row.behind_seconds);
        table.add("response_seconds", |row| row.response_seconds);
        table.add("verdict", |row| match row.verdict {
            Verdict::Silent => None,
            Verdict::Lost => Some("lost"),
            Verdict::Right => Some("right"),
            Verdict::Wrong => Some("wrong"),
        });
    }
}
