//! A toy workload whose jobs can be held at a gate, and handles on a run and on a worker.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use portent_queue::{Event, Finished, JobId, Queue, RedisUrl, Status, Work, WorkerSettings};
use portent_testing::{Redis, wait_until};
use redis::FromRedisValue;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Toy<const RELEASE: usize = 0>(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Answered with this number plus the sum of the blob's bytes.
    Add(u64),
    Wait(Gate),
    Panic,
    /// Answered with a reply that does not fit.
    Misfit,
}

impl<const RELEASE: usize> Work for Toy<RELEASE> {
    type Job = Job;
    type Reply = u64;

    const VERSION: &'static str = ["1.0", "1.1", "2.0"][RELEASE];
    const PROTOCOL: &'static str = ["1", "1", "2"][RELEASE];

    fn to_blob(&self) -> Vec<u8> {
        self.0.clone()
    }

    fn from_blob(blob: &[u8]) -> Result<Self, String> {
        Ok(Self(blob.to_vec()))
    }

    fn bytes(&self) -> usize {
        self.0.len()
    }

    fn run(&self, job: &Job) -> Result<u64, String> {
        Ok(match job {
            Job::Add(number) => self
                .0
                .iter()
                .fold(*number, |sum, &byte| sum + u64::from(byte)),
            Job::Wait(gate) => gate.pass(),
            Job::Panic => panic!("the toy broke"),
            Job::Misfit => u64::MAX,
        })
    }

    fn fits(&self, _: &Job, reply: &u64) -> bool {
        *reply != u64::MAX
    }

    fn trials(_: &Job) -> u64 {
        3
    }
}

/// Holds jobs until it is opened. It travels as a number, since the workers are in this process.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Gate(usize);

static GATES: Mutex<Vec<Arc<(AtomicUsize, AtomicBool)>>> = Mutex::new(Vec::new());

impl Gate {
    pub fn new() -> Self {
        let mut gates = GATES.lock().unwrap();
        gates.push(Arc::default());
        Self(gates.len() - 1)
    }

    fn state(self) -> Arc<(AtomicUsize, AtomicBool)> {
        Arc::clone(&GATES.lock().unwrap()[self.0])
    }

    fn pass(self) -> u64 {
        let place = self.state().0.fetch_add(1, SeqCst);
        wait_until("the gate to open", || self.state().1.load(SeqCst));
        place as u64
    }

    pub fn arrivals(self) -> usize {
        self.state().0.load(SeqCst)
    }

    pub fn await_arrivals(self, count: usize) {
        wait_until("jobs to reach the gate", || self.arrivals() >= count);
    }

    pub fn open(self) {
        self.state().1.store(true, SeqCst);
    }
}

pub struct Run {
    pub queue: Queue<Toy>,
    pub events: mpsc::Receiver<Event<u64>>,
}

impl Run {
    pub fn on_threads(blob: &[u8], threads: usize) -> Self {
        let (sender, events) = mpsc::channel();
        let queue = Queue::threads(Toy(blob.into()), threads, move |event| {
            drop(sender.send(event))
        });
        Self { queue, events }
    }

    pub fn on(redis: &Redis, blob: &[u8]) -> Self {
        let (sender, events) = mpsc::channel();
        let listener = move |event| drop(sender.send(event));
        let queue = Queue::redis(&url(redis), "toy", Toy(blob.into()), listener).unwrap();
        Self { queue, events }
    }

    pub fn submit(&self, id: u64, job: Job) {
        self.queue.submit(JobId(id), job);
    }

    pub fn next(&self) -> Event<u64> {
        self.events.recv_timeout(PATIENCE).expect("an event")
    }

    pub fn finished(&self) -> Finished<u64> {
        match self.next() {
            Event::Finished(finished) => finished,
            Event::Fatal { cause, .. } => panic!("{cause}"),
        }
    }

    pub fn fatal(&self) -> (JobId, String) {
        match self.next() {
            Event::Fatal { job, cause } => (job, cause),
            Event::Finished(finished) => panic!("{finished:?}"),
        }
    }

    /// The next `count` replies by job, none of which may come twice.
    pub fn replies(&self, count: usize) -> BTreeMap<u64, u64> {
        let replies = (0..count).map(|_| self.finished());
        let replies: BTreeMap<_, _> = replies.map(|done| (done.job.0, done.reply)).collect();
        assert_eq!(replies.len(), count, "a job ended twice");
        replies
    }
}

/// Dropping it is a crash: its heartbeat stops, and it tells nobody.
pub struct Worker {
    // Dropped first, so that the closing of `signals` is never taken for a signal.
    _alive: UnboundedSender<()>,
    signals: UnboundedSender<()>,
    thread: JoinHandle<()>,
}

/// So long that only what a test does can make a worker lose its jobs, however slow the machine.
pub fn settings(name: &str, threads: usize) -> WorkerSettings {
    WorkerSettings {
        name: name.to_owned(),
        threads,
        lease: PATIENCE,
        grace: PATIENCE,
        cache_bytes: 1 << 30,
    }
}

impl Worker {
    pub fn start(redis: &Redis, name: &str, threads: usize) -> Self {
        Self::with::<Toy>(redis, settings(name, threads))
    }

    /// A worker whose crash is soon noticed.
    pub fn frail(redis: &Redis, name: &str) -> Self {
        let lease = Duration::from_millis(500);
        Self::with::<Toy>(
            redis,
            WorkerSettings {
                lease,
                ..settings(name, 1)
            },
        )
    }

    pub fn with<W: Work>(redis: &Redis, settings: WorkerSettings) -> Self {
        let url = url(redis);
        let (signals, mut signalled) = unbounded_channel();
        let (_alive, mut crashed) = unbounded_channel();
        let thread = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build();
            let told_to_stop = async || _ = signalled.recv().await;
            runtime.unwrap().block_on(async {
                tokio::select! {
                    biased;
                    _ = crashed.recv() => {}
                    served = portent_queue::serve::<W>(&url, settings, told_to_stop) => served.unwrap(),
                }
            });
        });
        Self {
            signals,
            thread,
            _alive,
        }
    }

    pub fn tell_to_stop(&self) {
        self.signals.send(()).unwrap();
    }

    pub fn await_exit(self) {
        self.thread.join().unwrap();
    }
}

pub fn url(redis: &Redis) -> RedisUrl {
    redis.url().parse().unwrap()
}

pub fn status(redis: &Redis) -> Status {
    portent_queue::status(&url(redis)).unwrap()
}

pub fn await_waiting(redis: &Redis, jobs: u64) {
    let waiting = || {
        status(redis)
            .runs
            .iter()
            .map(|run| run.waiting)
            .sum::<u64>()
    };
    wait_until("jobs to reach Redis", || waiting() == jobs);
}

pub fn command<T: FromRedisValue>(redis: &Redis, words: &[&str]) -> T {
    let mut connection = url(redis).connect().unwrap();
    redis::cmd(words[0])
        .arg(&words[1..])
        .query(&mut connection)
        .unwrap()
}

pub fn keys(redis: &Redis, pattern: &str) -> Vec<String> {
    command(redis, &["KEYS", pattern])
}

pub fn key(redis: &Redis, pattern: &str) -> String {
    let mut keys = keys(redis, pattern);
    assert_eq!(keys.len(), 1, "{keys:?}");
    keys.remove(0)
}
