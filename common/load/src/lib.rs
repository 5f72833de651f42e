//! Internal. The load driver sends events on a schedule, and checks and times what comes back.
//!
//! ```text
//! plan ─► schedule ─► source ─► offline replay ─────────► checker ─► report
//!                        └────► sender ─► target ─► receiver ─┘
//! ```
//!
//! A response time runs from the moment at which the event was due, not from when it was sent.
//! So a target that stalls is charged for every event that had to wait, sent or not.

mod checker;
mod kafka;
mod plan;
mod report;
mod schedule;
mod source;
mod target;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use portent_failure::Failure;
use portent_live::kafka::KafkaArgs;
use portent_live::lock;
use portent_model::Deployment;
use portent_queue::RedisArgs;

use self::checker::Checker;
use self::plan::LoadPlan;
use self::report::Report;
use self::schedule::Schedule;
use self::source::Events;
use self::target::{Sender, Target};

/// Keeps the record of when events left fine enough, however far the sender is behind.
const MOST_EVENTS_A_WRITE: usize = 1000;
/// How long to listen on after the last expected output, for any that should not come.
const SETTLING: Duration = Duration::from_millis(200);

/// Send events to a forecaster on a schedule, time its outputs, and check each of them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  forecaster load forecaster/examples/load.toml
  forecaster load plan.toml --redis redis://127.0.0.1 --out results/peak")]
pub struct Args {
    /// A TOML file that names a model, a source, a target and phases
    plan: PathBuf,

    /// A new folder for the tables [default: results/load/<UTC time>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    redis: RedisArgs,

    #[command(flatten)]
    kafka: KafkaArgs,
}

/// What the sender and the receiver have done. Times are since the start of the schedule.
struct Progress {
    checker: Checker,
    /// For each event sent, when its write returned.
    sent: Vec<Duration>,
    /// When an event was last sent, or an output last came.
    moved: Instant,
    /// Why nothing more can be expected.
    breakdown: Option<String>,
}

/// Runs the test until it ends or `interrupted` is set, and prints its table to `out`.
pub fn run(args: Args, out: impl Write, interrupted: &AtomicBool) -> Result<(), Failure> {
    let server = args.redis.url();
    let server = server.map_err(Failure::input)?;
    let plan = LoadPlan::read(&args.plan)?;
    let folder = report::choose_folder(args.out)?;
    let deployment = Arc::new(Deployment::open(&plan.model)?.with(plan.target.extras())?);
    let schedule = Arc::new(Schedule::new(&plan.phases, plan.seed));
    let events = Arc::new(Events::read(&plan, &deployment, schedule.due.len())?);
    let checker = Checker::new(&events, &deployment, plan.target.all)?;

    let (target, sender, receiver) =
        Target::open(&plan, &events, server.as_ref(), &args.kafka, interrupted)?;
    let (count, seconds) = (events.len(), schedule.length().as_secs_f64());
    let source = &events.description;
    tracing::info!("sending {count} events of {source} over {seconds} s");

    let start = Instant::now();
    let progress = Arc::new(Mutex::new(Progress {
        checker,
        sent: Vec::with_capacity(count),
        moved: start,
        breakdown: None,
    }));
    // Neither thread is joined: a target that hangs would keep it for ever.
    let (shared, due, lines) = (progress.clone(), schedule.clone(), events.clone());
    thread::spawn(move || send(sender, &lines, &due, start, &shared));
    let shared = progress.clone();
    thread::spawn(move || {
        let ending = receiver.listen(|numbering, lines| {
            let (arrived, progress) = (Instant::now(), &mut *lock(&shared));
            progress.moved = arrived;
            for line in lines {
                progress.checker.check(line, numbering, arrived - start);
            }
        });
        lock(&shared).breakdown.get_or_insert(ending);
    });

    let end = start + schedule.length();
    let breakdown = wait(&progress, count, end, plan.patience, interrupted);
    drop(target);
    if interrupted.load(Ordering::Relaxed) {
        return Err(Failure::interrupted(""));
    }
    let progress = lock(&progress);
    let report = Report::new(&plan, source, &schedule, &progress.sent, &progress.checker);
    report.write(&folder)?;
    match report.print(out, source, &folder) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error.into()),
        _ => {}
    }
    let faults = progress.checker.faults(&events, &deployment)?;
    match breakdown.into_iter().chain(faults).collect::<Vec<_>>() {
        none if none.is_empty() => Ok(()),
        faults => Err(Failure::run(faults.join("\n"))),
    }
}

fn send(
    mut sender: Sender,
    events: &Events,
    schedule: &Schedule,
    start: Instant,
    progress: &Mutex<Progress>,
) {
    let mut next = 0;
    while let Some(&due) = schedule.due.get(next) {
        thread::sleep(due.saturating_sub(start.elapsed()));
        let (now, coming) = (start.elapsed(), schedule.due[next..].iter());
        let are_due = coming
            .take(MOST_EVENTS_A_WRITE)
            .take_while(|&&due| due <= now);
        let end = next + are_due.count();
        let written = sender.send(events, next..end);
        let progress = &mut *lock(progress);
        if let Err(cause) = written {
            let breakdown = format!("cannot send event {}: {cause}", next + 1);
            progress.breakdown.get_or_insert(breakdown);
            return;
        }
        progress.moved = Instant::now();
        progress.sent.resize(end, start.elapsed());
        next = end;
    }
}

/// Waits until all is sent and answered, or never will be. Returns why not.
fn wait(
    progress: &Mutex<Progress>,
    events: usize,
    end: Instant,
    patience: Duration,
    interrupted: &AtomicBool,
) -> Option<String> {
    while !interrupted.load(Ordering::Relaxed) {
        thread::sleep(Duration::from_millis(20));
        let progress = lock(progress);
        let is_done = progress.sent.len() == events && progress.checker.has_seen_the_last();
        if is_done {
            drop(progress);
            thread::sleep(SETTLING);
            return None;
        } else if progress.breakdown.is_some() {
            return progress.breakdown.clone();
        } else if progress.moved.max(end).elapsed() > patience {
            return Some(format!("the target was silent for {patience:?}"));
        }
    }
    None
}
