//! The figures of a load test: a table on the terminal, and two Parquet files.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use portent_failure::Failure;

use crate::checker::{Answer, Checker, Verdict};
use crate::plan::{LoadPlan, Phase};
use crate::schedule::{Schedule, Stretch};

/// Each with its share in thousandths.
const PERCENTILES: [(&str, usize); 5] = [
    ("p50", 500),
    ("p90", 900),
    ("p99", 990),
    ("p999", 999),
    ("max", 1000),
];
const ROWS_AT_ONCE: usize = 1 << 16;

pub struct Report<'a> {
    schedule: &'a Schedule,
    sent: &'a [Duration],
    answers: &'a [Answer],
    rows: Vec<Row<'a>>,
}

/// An output counts for the phase in which its event was due.
struct Row<'a> {
    name: String,
    phase: &'a Phase,
    events: usize,
    outputs: usize,
    lost: usize,
    wrong: usize,
    repeated: usize,
    /// Events a second, until the last was sent and answered.
    throughput: f64,
    /// None without outputs.
    percentiles: [Option<f64>; PERCENTILES.len()],
    /// The longest that an event left after it was due.
    behind_seconds: Option<f64>,
}

/// Checked before the test, so that a long one is not run in vain.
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
        plan: &'a LoadPlan,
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
            report.rows.push(report.row(name, phase, stretch));
        }
        report
    }

    fn row(&self, name: String, phase: &'a Phase, stretch: &Stretch) -> Row<'a> {
        let (events, answers) = (
            stretch.events.clone(),
            &self.answers[stretch.events.clone()],
        );
        let count = |verdict| answers.iter().filter(|a| a.verdict == verdict).count();
        let mut responses: Vec<f64> = events.clone().filter_map(|e| self.response(e)).collect();
        responses.sort_unstable_by(f64::total_cmp);
        // By nearest rank, so that each is a time that was measured.
        let rank = |share: usize| (responses.len() * share).div_ceil(1000).checked_sub(1);
        let sent = events
            .clone()
            .filter_map(|event| self.sent.get(event).copied());
        let moments = answers.iter().filter_map(|a| a.arrived).chain(sent.clone());
        let taken = moments.fold(stretch.time.end, Duration::max) - stretch.time.start;
        let done = sent.count().saturating_sub(count(Verdict::Lost));
        Row {
            name,
            phase,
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

    pub fn write(&self, folder: &Path, source: &str) -> Result<(), Failure> {
        let failed = |error| Failure::file(folder, error);
        fs::create_dir_all(folder).map_err(|error| failed(error.into()))?;
        write_table(&folder.join("phases.parquet"), [self.phase_columns(source)])
            .map_err(failed)?;
        let pieces = self
            .rows
            .iter()
            .zip(&self.schedule.phases)
            .flat_map(|(row, stretch)| {
                let firsts = stretch.events.clone().step_by(ROWS_AT_ONCE);
                let piece = |first| first..stretch.events.end.min(first + ROWS_AT_ONCE);
                firsts.map(move |first| self.event_columns(&row.name, piece(first)))
            });
        write_table(&folder.join("events.parquet"), pieces).map_err(failed)
    }

    fn phase_columns(&self, source: &str) -> Columns {
        let rows = || self.rows.iter();
        let mut columns = vec![
            texts("phase", rows().map(|row| Some(&*row.name))),
            texts("source", rows().map(|_| Some(source))),
            texts("shape", rows().map(|row| Some(row.phase.rate.shape()))),
            numbers(
                "rate_from",
                rows().map(|row| Some(row.phase.rate.ends()[0])),
            ),
            numbers("rate_to", rows().map(|row| Some(row.phase.rate.ends()[1]))),
            numbers(
                "duration_seconds",
                rows().map(|r| Some(r.phase.duration.seconds())),
            ),
            counts("events", rows().map(|row| row.events)),
            counts("outputs", rows().map(|row| row.outputs)),
            counts("lost", rows().map(|row| row.lost)),
            counts("wrong", rows().map(|row| row.wrong)),
            counts("repeated", rows().map(|row| row.repeated)),
            numbers("throughput", rows().map(|row| Some(row.throughput))),
            numbers("behind_seconds", rows().map(|row| row.behind_seconds)),
        ];
        for (position, (name, _)) in PERCENTILES.iter().enumerate() {
            let values = rows().map(|row| row.percentiles[position]);
            columns.push(numbers(&format!("{name}_seconds"), values));
        }
        columns
    }

    fn event_columns(&self, phase: &str, events: std::ops::Range<usize>) -> Columns {
        let events = || events.clone();
        let verdict = |event: usize| match self.answers[event].verdict {
            Verdict::Silent => None,
            Verdict::Lost => Some("lost"),
            Verdict::Right => Some("right"),
            Verdict::Wrong => Some("wrong"),
        };
        vec![
            texts("phase", events().map(|_| Some(phase))),
            counts("event", events().map(|event| event + 1)),
            numbers(
                "due_seconds",
                events().map(|e| Some(self.schedule.due[e].as_secs_f64())),
            ),
            numbers("behind_seconds", events().map(|event| self.behind(event))),
            numbers(
                "response_seconds",
                events().map(|event| self.response(event)),
            ),
            texts("verdict", events().map(verdict)),
        ]
    }
}

/// A name, the values, and whether one may be null.
type Column = (String, ArrayRef, bool);
type Columns = Vec<Column>;

fn texts<'a>(name: &str, values: impl Iterator<Item = Option<&'a str>>) -> Column {
    (name.into(), Arc::new(StringArray::from_iter(values)), true)
}

fn numbers(name: &str, values: impl Iterator<Item = Option<f64>>) -> Column {
    (name.into(), Arc::new(Float64Array::from_iter(values)), true)
}

fn counts(name: &str, values: impl Iterator<Item = usize>) -> Column {
    let values = Int64Array::from_iter_values(values.map(|count| count as i64));
    (name.into(), Arc::new(values), false)
}

fn write_table(
    path: &Path,
    pieces: impl IntoIterator<Item = Columns>,
) -> Result<(), Box<dyn Error>> {
    let mut batches = pieces
        .into_iter()
        .map(RecordBatch::try_from_iter_with_nullable);
    let first = batches.next().ok_or("there are no events")??;
    let compression = Compression::ZSTD(Default::default());
    let properties = WriterProperties::builder().set_compression(compression);
    let mut writer = ArrowWriter::try_new(
        File::create(path)?,
        first.schema(),
        Some(properties.build()),
    )?;
    writer.write(&first)?;
    for batch in batches {
        writer.write(&batch?)?;
    }
    writer.close()?;
    Ok(())
}
