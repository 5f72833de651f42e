//! The log flags and set-up that all the programs share. Logs go to standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, PoisonError};

use tracing::level_filters::LevelFilter;

#[derive(Clone, Debug, clap::Args)]
pub struct LogArgs {
    /// The least serious log lines to show
    #[arg(long, global = true, help_heading = "Logs")]
    #[arg(value_name = "LEVEL", env = "PORTENT_LOG_LEVEL")]
    log_level: Option<Level>,

    /// Plain lines, or one JSON object a line
    #[arg(long, global = true, help_heading = "Logs")]
    #[arg(
        value_name = "FORMAT",
        env = "PORTENT_LOG_FORMAT",
        default_value = "text"
    )]
    log_format: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Level {
    Error,
    Warn,
    Info,
    Debug,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl LogArgs {
    /// Starts logging, at `default` unless the user chose a level. Call it once.
    pub fn init(&self, default: Level) {
        let level = match self.log_level.unwrap_or(default) {
            Level::Error => LevelFilter::ERROR,
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
        };
        let logs = tracing_subscriber::fmt()
            .with_max_level(level)
            .with_target(false)
            .with_writer(|| Console)
            // Its report of a closed standard error would go there too, and panic.
            .log_internal_errors(false);
        match self.log_format {
            Format::Text => logs.with_ansi(wants_colour()).init(),
            Format::Json => logs.json().flatten_event(true).init(),
        }
    }
}

fn wants_colour() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

type Hook = Arc<dyn Fn(&mut dyn FnMut()) + Send + Sync>;

static HOOK: Mutex<Option<Hook>> = Mutex::new(None);

/// Has `hook` do the printing of each log line, so that it can move progress bars out of the way.
pub fn print_through(hook: impl Fn(&mut dyn FnMut()) + Send + Sync + 'static) {
    *HOOK.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(hook));
}

struct Console;

impl Write for Console {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut written = Ok(());
        let masked = portent_failure::without_passwords(&String::from_utf8_lossy(line));
        let mut print = || written = io::stderr().write_all(masked.as_bytes());
        let hook = HOOK.lock().unwrap_or_else(PoisonError::into_inner).clone();
        match hook {
            Some(hook) => hook(&mut print),
            None => print(),
        }
        written.map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
