//! The `worker` program.

use std::time::Duration;

use crate::default_threads;
use crate::internal::Material;
use portent_cli::logs::{Level, LogArgs};
use portent_failure::Failure;
use portent_queue::{RedisArgs, RedisUrl, WorkerSettings};
use tracing::error;

/// Runs the trials of every Portent run on a Redis server.
///
/// A worker needs no file, and may join or leave at any time. On SIGTERM or Ctrl-C it finishes the
/// jobs in hand or hands them back; a second signal hands them back at once.
#[derive(clap::Parser)]
#[command(name = "worker", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(flatten)]
    redis: RedisArgs,

    /// How many jobs to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,

    /// What results, logs and `coordinator status` call this worker [default: the host's name]
    #[arg(long, value_parser = name)]
    name: Option<String>,

    /// How long this worker may be silent before its jobs go to others
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = lease)]
    lease: Duration,

    /// How long the jobs in hand may still take after a signal to stop
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    grace: Duration,

    /// How much memory the counts and tables of earlier runs may hold
    #[arg(long, value_name = "MEGABYTES", default_value_t = 512)]
    cache: usize,

    /// Take no job, but exit 0 if a worker of this name is alive, and 1 if not
    #[arg(long)]
    health: bool,

    #[command(flatten)]
    logs: LogArgs,
}

const EXAMPLES: &str = "\
Examples:
  worker --redis redis://localhost
  worker --redis rediss://portent@redis.example.org --redis-password-file secret --threads 8";

fn name(text: &str) -> Result<String, &'static str> {
    let plain = (1..=100).contains(&text.chars().count()) && !text.contains(char::is_control);
    plain
        .then(|| text.to_owned())
        .ok_or("give 1 to 100 printable characters")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.strip_suffix('s').unwrap_or(text).parse().ok();
    let number = number.filter(|number| (0.0..=86_400.0).contains(number));
    number
        .map(Duration::from_secs_f64)
        .ok_or("give a number of seconds, up to 86400")
}

fn lease(text: &str) -> Result<Duration, &'static str> {
    match seconds(text)? {
        lease if lease < Duration::from_millis(500) => Err("give 0.5 seconds or more"),
        lease => Ok(lease),
    }
}

/// glibc returns freed memory to the system, to fault it in again for the next model, until it has
/// seen a larger block freed. The coordinator's data shows it one; a worker has none.
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(30 << 20)));
}

/// The whole program. Returns its exit code.
pub fn main() -> u8 {
    keep_freed_memory();
    let arguments: Arguments = portent_cli::parse_arguments();
    arguments.logs.init(Level::Info);
    // Whatever collects a worker's logs should also get the cause of its end.
    let Err(failure) = run(arguments) else {
        return 0;
    };
    error!("{}", failure.one_line());
    portent_cli::code_of(&failure)
}

fn run(arguments: Arguments) -> Result<(), Failure> {
    let url = arguments.redis.required_url().map_err(Failure::input)?;
    let settings = WorkerSettings {
        name: arguments.name.unwrap_or_else(host_name),
        threads: arguments.threads.map_or_else(default_threads, usize::from),
        lease: arguments.lease,
        grace: arguments.grace,
        cache_bytes: arguments.cache.saturating_mul(1_000_000),
    };
    if arguments.health {
        check_health(&url, &settings.name)
    } else {
        serve(&url, settings)
    }
}

fn host_name() -> String {
    let host = hostname::get().ok();
    let host = host.and_then(|host| name(&host.to_string_lossy()).ok());
    host.unwrap_or_else(|| "worker".to_owned())
}

fn check_health(url: &RedisUrl, name: &str) -> Result<(), Failure> {
    let workers = portent_queue::status(url).map_err(Failure::run)?.workers;
    if workers.iter().any(|worker| worker.name == name) {
        return Ok(());
    }
    Err(Failure::run(format!(
        "no worker named {name} is listening at {url}"
    )))
}

fn serve(url: &RedisUrl, settings: WorkerSettings) -> Result<(), Failure> {
    // Each thread needs five descriptors, so the usual soft limit is too low for a large machine.
    // If it cannot be raised, the thread that runs short says so.
    drop(rlimit::increase_nofile_limit(u64::MAX));
    // The jobs in hand share these threads to fit their trees.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads);
    pool.build_global().map_err(Failure::run)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let (sender, mut signals) = tokio::sync::mpsc::unbounded_channel();
    portent_cli::on_signals(move |signal| _ = sender.send(signal))?;
    let told_to_stop = async move || _ = signals.recv().await;
    let outcome = runtime.block_on(portent_queue::serve::<Material>(
        url,
        settings,
        told_to_stop,
    ));
    // Dropping it would wait for a name look-up that has already timed out.
    runtime.shutdown_background();
    outcome.map_err(Failure::run)
}
