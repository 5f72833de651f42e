//! A worker's end: threads that take and answer jobs, and a heartbeat that vouches for them all.
//!
//! The heartbeat has its own thread and connection, so a slow job never looks like a dead worker.

use std::collections::{HashSet, VecDeque};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use redis::ScriptInvocation;
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};
use tracing::{debug, info, warn};

use super::cache::Cache;
use super::link::{BLOCK, Backoff, Link, Outage, block_on, inspect};
use super::message::{Answer, job_id, seal, unseal};
use super::scripts::{BEAT, EXCHANGE, LEAVE, bell_key};
use super::{Error, RedisUrl, blob, printable, random};
use crate::{JobId, Work, without_panic};

const BEATS_PER_LEASE: u32 = 5;
/// This holds however long the lease is, since an emptied Redis learns of a worker only from a beat.
const LONGEST_BEAT: Duration = Duration::from_secs(1);
const RATE_WINDOW: Duration = Duration::from_secs(10);
const LEAVE_TIMEOUT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(50);
const AWAKE: Duration = Duration::from_millis(2);

/// The settings of one worker process.
#[derive(Clone, Debug)]
pub struct WorkerSettings {
    /// The name that results, logs and a [`Status`](crate::Status) give it.
    pub name: String,
    /// How many jobs it runs at once.
    pub threads: usize,
    /// After this long without a heartbeat, the worker's jobs go to others.
    pub lease: Duration,
    /// How long the jobs in hand may still take once the worker is told to stop.
    pub grace: Duration,
    /// How much memory the shared data of earlier runs may hold.
    pub cache_bytes: usize,
}

/// Answers the jobs of every run on the server, until `told_to_stop` returns.
///
/// The jobs in hand are then finished, or handed back when the grace ends or `told_to_stop` returns
/// again. A server that is out of reach is waited for; one that turns us away at first is an error.
pub async fn serve<W: Work>(
    url: &RedisUrl,
    settings: WorkerSettings,
    mut told_to_stop: impl AsyncFnMut(),
) -> Result<(), Error> {
    let worker = Arc::new(Worker::<W> {
        url: url.clone(),
        id: format!("{}-{:06x}", settings.name, random() >> 40),
        cache: Cache::new(settings.cache_bytes, W::bytes),
        settings,
        outage: Outage::default(),
        started: Instant::now(),
        stopping: AtomicBool::new(false),
        busy: AtomicU64::new(0),
        jobs: AtomicU64::new(0),
        trials: AtomicU64::new(0),
    });
    let mut link = Link::new(url, &worker.outage);
    tokio::select! {
        joined = worker.join(&mut link) => joined?,
        () = told_to_stop() => return Ok(()),
    }
    let (id, threads) = (&worker.id, worker.settings.threads);
    info!(
        worker = id,
        threads,
        version = W::VERSION,
        protocol = W::PROTOCOL,
        "listening at {url}"
    );

    // The threads end when `_alive` is dropped.
    let (_alive, gone) = watch::channel(());
    let (report, mut failures) = mpsc::unbounded_channel();
    for number in 1..=threads {
        let (worker, mut gone, report) = (Arc::clone(&worker), gone.clone(), report.clone());
        let body = move || {
            let ended = block_on(async {
                tokio::select! {
                    () = worker.take_jobs(number) => {}
                    _ = gone.changed() => {}
                }
            });
            drop(ended.map_err(|error| report.send(error)));
        };
        let spawned = thread::Builder::new()
            .name(format!("thread-{number}"))
            .spawn(body);
        spawned
            .map_err(|error| Error::lasting(format!("cannot start {threads} threads: {error}")))?;
    }
    let outcome = tokio::select! {
        never = worker.keep_beating(&mut link) => match never {},
        Some(error) = failures.recv() => Err(error),
        () = worker.wind_down(told_to_stop) => Ok(()),
    };
    worker.leave(&mut link).await;
    outcome
}

/// Keeps the thread on its core through a round trip, while giving way to any other. One that sleeps
/// between jobs often wakes on an idle, cold core, and then trains about a tenth slower.
async fn stay_awake() -> Infallible {
    let start = Instant::now();
    while start.elapsed() < AWAKE {
        thread::yield_now();
        tokio::task::yield_now().await;
    }
    std::future::pending().await
}

struct Worker<W> {
    url: RedisUrl,
    id: String,
    settings: WorkerSettings,
    cache: Cache<W>,
    outage: Outage,
    started: Instant,
    stopping: AtomicBool,
    /// The threads that hold a job, or an answer that Redis has not got yet.
    busy: AtomicU64,
    jobs: AtomicU64,
    trials: AtomicU64,
}

/// A job as Redis hands it over.
struct Delivery {
    run: String,
    blob_hash: String,
    blob_chunks: usize,
    entry: String,
    job: Vec<u8>,
    body: Vec<u8>,
}

impl<W: Work> Worker<W> {
    async fn join(&self, link: &mut Link<'_>) -> Result<(), Error> {
        let mut backoff = Backoff::new();
        while let Err(error) = inspect(&self.url).await {
            if !error.passing {
                return Err(error);
            }
            self.outage.report(&error);
            backoff.pause().await;
        }
        self.outage.end();
        let beat = self.beat(0.0);
        let first = link.once(async |connection| beat.invoke_async::<()>(connection).await);
        match first.await {
            Err(error) if !error.passing => Err(error),
            _ => Ok(()),
        }
    }

    fn beat(&self, rate: f64) -> ScriptInvocation<'static> {
        let (settings, mut beat) = (&self.settings, BEAT.prepare());
        beat.arg((&self.id, W::PROTOCOL, settings.lease.as_millis() as u64))
            .arg(("name", &settings.name))
            .arg(("threads", settings.threads))
            .arg(("busy", self.busy.load(Relaxed)))
            .arg(("jobs", self.jobs.load(Relaxed)))
            .arg(("trials", self.trials.load(Relaxed)))
            .arg(("rate", rate))
            .arg(("seconds", self.started.elapsed().as_secs()))
            .arg(("release", W::VERSION));
        beat
    }

    async fn keep_beating(&self, link: &mut Link<'_>) -> Infallible {
        let mut samples = VecDeque::new();
        let mut known = HashSet::new();
        loop {
            // Vouching for a job that cannot be answered would keep it from others for ever.
            while self.outage.holds_up_a_job() {
                sleep(POLL).await;
            }
            let (now, trials) = (Instant::now(), self.trials.load(Relaxed));
            samples.push_back((now, trials));
            samples.retain(|&(then, _)| now - then <= RATE_WINDOW);
            let (then, earlier) = samples[0];
            let beat = self.beat((trials - earlier) as f64 / (now - then).as_secs_f64().max(1e-3));
            let refused: Vec<(Vec<u8>, Vec<u8>, Vec<u8>)> = link
                .persist(async |connection| beat.invoke_async(connection).await)
                .await;
            for (_, name, protocol) in refused.iter().filter(|(run, ..)| !known.contains(run)) {
                let (name, protocol) = (printable(name), printable(protocol));
                warn!(
                    "refusing the run {name}: it has protocol {protocol}, and this worker {}",
                    W::PROTOCOL
                );
            }
            known = refused.into_iter().map(|(run, ..)| run).collect();
            sleep(LONGEST_BEAT.min(self.settings.lease / BEATS_PER_LEASE)).await;
        }
    }

    async fn wind_down(&self, mut told_to_stop: impl AsyncFnMut()) {
        told_to_stop().await;
        self.stopping.store(true, Relaxed);
        info!(jobs_in_hand = self.busy.load(Relaxed), "stopping");
        let finished = async {
            while self.busy.load(Relaxed) > 0 {
                sleep(POLL).await;
            }
        };
        tokio::select! {
            _ = timeout(self.settings.grace, finished) => {}
            () = told_to_stop() => {}
        }
    }

    async fn leave(&self, link: &mut Link<'_>) {
        let mut leave = LEAVE.prepare();
        leave.arg((&self.id, W::PROTOCOL));
        let left = link.persist(async |connection| leave.invoke_async::<u64>(connection).await);
        let (jobs, trials) = (self.jobs.load(Relaxed), self.trials.load(Relaxed));
        match timeout(LEAVE_TIMEOUT, left).await {
            Ok(handed_back) => info!(jobs, trials, handed_back, "stopped"),
            Err(_) => warn!(jobs, trials, "stopped, but could not tell Redis"),
        }
    }

    /// Takes and answers jobs. They block the thread, which has nothing else to do.
    async fn take_jobs(&self, thread: usize) {
        type Taken = (Vec<u8>, Vec<u8>, usize, String, Vec<u8>, Vec<u8>);
        let mut link = Link::new(&self.url, &self.outage);
        let mut answered: Option<(Delivery, Vec<u8>)> = None;
        loop {
            let wants_job = !self.stopping.load(Relaxed);
            let mut exchange = EXCHANGE.prepare();
            exchange.arg((&self.id, thread, W::PROTOCOL, wants_job));
            if let Some((delivery, answer)) = &answered {
                exchange.arg((&delivery.run, &delivery.entry, &delivery.job, answer));
            }
            let exchanged =
                link.persist(async |connection| exchange.invoke_async(connection).await);
            let (leased, taken): (bool, Option<Taken>) = tokio::select! {
                exchanged = exchanged => exchanged,
                never = stay_awake(), if answered.is_some() => match never {},
            };
            self.busy.fetch_add(taken.is_some().into(), Relaxed);
            self.busy
                .fetch_sub(answered.take().is_some().into(), Relaxed);
            link.holds_job = taken.is_some();
            match taken {
                Some((run, blob_hash, blob_chunks, entry, job, body)) => {
                    let delivery = Delivery {
                        run: printable(run),
                        blob_hash: printable(blob_hash),
                        blob_chunks,
                        entry,
                        job,
                        body,
                    };
                    let answer = self.answer(&mut link, &delivery).await;
                    answered = Some((delivery, answer));
                }
                None if !wants_job => return,
                None if !leased => sleep(POLL).await,
                None => {
                    let wait = redis::Cmd::blpop(bell_key(W::PROTOCOL), BLOCK.as_secs_f64());
                    let rang = link.once(async |connection| wait.exec_async(connection).await);
                    // The bell only saves time, and the next exchange reports any real trouble.
                    if rang.await.is_err() {
                        sleep(POLL).await;
                    }
                }
            }
        }
    }

    async fn answer(&self, link: &mut Link<'_>, delivery: &Delivery) -> Vec<u8> {
        let started = Instant::now();
        let id = job_id(&delivery.job);
        let outcome = self.attempt(link, id, delivery).await;
        let (run, job, busy) = (&delivery.run, id.map(|id| id.0), started.elapsed());
        match &outcome {
            Ok(_) => debug!(run, job, seconds = busy.as_secs_f64(), "finished a job"),
            Err(cause) => warn!(run, job, "refused a job because {cause}"),
        }
        let answer = Answer {
            worker: self.id.clone(),
            busy_microseconds: busy.as_micros() as u64,
            outcome,
        };
        id.map(|id| seal(id, &answer)).unwrap_or_default()
    }

    async fn attempt(
        &self,
        link: &mut Link<'_>,
        id: Option<JobId>,
        delivery: &Delivery,
    ) -> Result<W::Reply, String> {
        let job: W::Job = id
            .and_then(|id| unseal(id, &delivery.body))
            .ok_or("its message is malformed")?;
        let load = async {
            let Delivery { run, blob_hash, .. } = delivery;
            let bytes = blob::fetch(link, run, blob_hash, delivery.blob_chunks).await?;
            info!(run, bytes = bytes.len(), "fetched a run's data");
            without_panic(|| W::from_blob(&bytes))
        };
        let work = self.cache.get_or_load(&delivery.blob_hash, load).await?;
        let reply = without_panic(|| work.run(&job))?;
        self.jobs.fetch_add(1, Relaxed);
        self.trials.fetch_add(W::trials(&job), Relaxed);
        Ok(reply)
    }
}
