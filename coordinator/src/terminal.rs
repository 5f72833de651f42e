//! The terminal's side of a library call: progress bars, warnings and Ctrl-C.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use portent_events::format_time;
use portent_failure::{Failure, printable};
use portent_results::adaptation::Decision;
use portent_tuning::{Observer, StudyProgress};

/// Most files are read before a bar would be of use, and one that flashes by only distracts.
const READING_DELAY: Duration = Duration::from_millis(200);

/// With more studies than this, they share one bar.
const MOST_BARS: usize = 12;

const TEMPLATE: &str = "{prefix} {wide_bar} {human_pos:>9}/{human_len:9} {msg:11} {eta:>4} left";

/// Its bars go when it does.
#[derive(Default)]
pub struct Terminal {
    reading: OnceLock<ProgressBar>,
    studies: OnceLock<Vec<ProgressBar>>,
    is_writing: Arc<AtomicBool>,
    is_cancelled: Arc<AtomicBool>,
}

impl Terminal {
    /// Once a run is writing, the first signal asks for an orderly stop. Before that, or the
    /// second time, the program ends at once, which loses nothing that the journal holds.
    pub fn with_signals() -> Result<Self, Failure> {
        let terminal = Self::default();
        let (is_writing, is_cancelled) =
            (terminal.is_writing.clone(), terminal.is_cancelled.clone());
        portent_cli::on_signals(move |_| {
            if !is_writing.load(Relaxed) || is_cancelled.swap(true, Relaxed) {
                process::exit(130)
            }
        })?;
        Ok(terminal)
    }
}

impl Observer for Terminal {
    fn reading(&self, bytes: u64, total: u64) {
        let bar = self.reading.get_or_init(ProgressBar::no_length);
        if bar.elapsed() < READING_DELAY {
            return;
        }
        if bar.length() != Some(total) {
            bar.set_style(style(match total {
                0 => "reading {spinner} {decimal_bytes}",
                _ => "reading {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
            }));
            bar.set_length(total);
        }
        bar.set_position(bytes);
    }

    fn reading_ended(&self) {
        self.reading.get().inspect(|bar| bar.finish_and_clear());
    }

    fn warning(&self, warning: Failure) {
        let _ = writeln!(io::stderr(), "{}", warning.as_warning());
    }

    fn writing(&self) {
        self.is_writing.store(true, Relaxed);
    }

    fn progress(&self, folder: &Path, studies: &[StudyProgress]) {
        if !io::stderr().is_terminal() {
            return;
        }
        let merged = (studies.len() > MOST_BARS).then(|| [merge(studies)]);
        let studies = merged.as_ref().map_or(studies, |merged| merged);
        for (bar, study) in self
            .studies
            .get_or_init(|| bars(folder, studies))
            .iter()
            .zip(studies)
        {
            bar.update(|state| {
                state.set_len(study.planned);
                state.set_pos(study.finished);
            });
            if let Some(best) = study.best_score {
                bar.set_message(format!("best {best:.4}"));
            }
        }
    }

    fn decided(&self, decision: &Decision, _left: usize) {
        let (at, action) = (format_time(decision.at), decision.action.name());
        let version = decision.version.map_or("-".to_owned(), |it| it.to_string());
        let reason = printable(&decision.reason);
        let _ = writeln!(
            io::stdout(),
            "{at}  {action:7}  version {version}  {reason}"
        );
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

fn merge(studies: &[StudyProgress]) -> StudyProgress {
    StudyProgress {
        name: "trials".to_owned(),
        finished: studies.iter().map(|study| study.finished).sum(),
        planned: studies.iter().map(|study| study.planned).sum(),
        best_score: studies
            .iter()
            .filter_map(|study| study.best_score)
            .reduce(f64::max),
    }
}

fn bars(folder: &Path, studies: &[StudyProgress]) -> Vec<ProgressBar> {
    // This line stays on the screen, for whoever must resume the run after a crash.
    let _ = writeln!(
        io::stderr(),
        "Running in {}",
        printable(&folder.to_string_lossy())
    );
    let all = MultiProgress::new();
    let widths = studies.iter().map(|study| study.name.chars().count());
    let width = widths.max().unwrap_or(0).min(20);
    let bar = |study: &StudyProgress| {
        let bar = ProgressBar::new(study.planned)
            .with_style(style(TEMPLATE))
            .with_prefix(format!("{:width$.width$}", printable(&study.name)))
            .with_position(study.finished);
        // Trials from the journal must not count towards the rate.
        bar.reset_eta();
        all.add(bar)
    };
    let bars = studies.iter().map(bar).collect();
    portent_cli::logs::print_through(move |print| all.suspend(print));
    bars
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

/// Sets the first column to the left, and the others to the right.
pub fn table<'a>(
    header: impl IntoIterator<Item = &'a str>,
    rows: impl Iterator<Item = impl IntoIterator<Item = String>>,
) -> String {
    let mut all = vec![Vec::from_iter(header.into_iter().map(String::from))];
    all.extend(rows.map(Vec::from_iter));
    let width = |column: usize| all.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..all[0].len()).filter_map(width).collect();
    let line = |row: &Vec<String>| -> String {
        let cells = row.iter().zip(&widths).enumerate();
        let cell = |(column, (cell, &width))| match column {
            0 => format!("{cell:<width$}"),
            _ => format!("  {cell:>width$}"),
        };
        cells.map(cell).collect()
    };
    all.iter().map(line).collect::<Vec<_>>().join("\n")
}
