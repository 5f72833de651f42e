//! The coordinator's end: one thread that sends jobs, reads replies and mends what Redis loses.
//!
//! It works in sessions. A session puts the whole run in Redis from the ledger and serves it until
//! anything at all goes wrong; then the next one starts. So there is one way to recover, and it is
//! the way that every run begins.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc as blocking};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use redis::{RedisError, RedisResult, ScriptInvocation};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{MissedTickBehavior, interval, timeout};
use tracing::{debug, warn};

use super::blob::Blob;
use super::link::{BLOCK, Backoff, Connection, Outage, REMINDER, block_on, connect, inspect};
use super::message::{Answer, contents, job_id, seal, unseal};
use super::scripts::{CLOSE, OPEN, SEND, Step, UPKEEP, replies_key};
use super::{Error, RedisUrl, printable, random};
use crate::ledger::{Ledger, Setback, Verdict};
use crate::{Carrier, JobId, Listener, Work};

const UPKEEP_INTERVAL: Duration = Duration::from_millis(200);
/// This is long enough for workers that start with the run, or return after an outage.
const PATIENCE_FOR_WORKERS: Duration = Duration::from_secs(3);
/// Shorter sessions are one trouble that keeps coming back, so the pauses between them keep growing.
const SOUND_SESSION: Duration = Duration::from_secs(10);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// The most jobs or replies in one command.
const BATCH: usize = 64;

type Submission<Job> = (JobId, Job, Instant);

pub(crate) struct Streams<Job> {
    submissions: mpsc::UnboundedSender<Submission<Job>>,
    capacity: Arc<AtomicUsize>,
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl<Job: Send + Sync + 'static> Streams<Job> {
    pub(crate) fn open<W: Work<Job = Job>>(
        url: &RedisUrl,
        name: &str,
        work: W,
        listener: Listener<W::Reply>,
    ) -> Result<Self, Error> {
        let (submissions, incoming) = mpsc::unbounded_channel();
        let capacity = Arc::new(AtomicUsize::new(0));
        let run = Run {
            url: url.clone(),
            id: format!("{:016x}", random()),
            name: name.to_owned(),
            blob: Blob::new(work.to_blob()),
            work,
            listener,
            incoming,
            ledger: Ledger::new(),
            capacity: Arc::clone(&capacity),
            started: Instant::now(),
            trials: 0,
            next_warning: Instant::now() + PATIENCE_FOR_WORKERS,
        };
        let (report, opened) = blocking::channel();
        let (close, closed) = oneshot::channel();
        let thread = thread::spawn(move || {
            let lived = block_on(run.live(|| drop(report.send(Ok(()))), closed));
            drop(report.send(lived.flatten()));
        });
        opened.recv().expect("the thread reports before it ends")?;
        Ok(Self {
            submissions,
            capacity,
            thread: Some((close, thread)),
        })
    }
}

impl<Job: Send + Sync> Carrier<Job> for Streams<Job> {
    fn submit(&self, id: JobId, job: Job) {
        let sent = self.submissions.send((id, job, Instant::now()));
        assert!(sent.is_ok(), "the thread that talks to Redis has panicked");
    }

    fn capacity(&self) -> usize {
        self.capacity.load(Relaxed)
    }
}

impl<Job> Drop for Streams<Job> {
    fn drop(&mut self) {
        if let Some((close, thread)) = self.thread.take() {
            drop(close);
            drop(thread.join());
        }
    }
}

/// The reason why a session ended.
enum Break {
    Failed(RedisError),
    /// Redis answers, but lacks some of the run.
    Forgotten,
}

impl From<RedisError> for Break {
    fn from(error: RedisError) -> Self {
        Self::Failed(error)
    }
}

struct Session {
    commands: Connection,
    /// A blocking read holds up its connection, so it has one of its own.
    reads: Connection,
    last_read: String,
}

/// A stream entry has its id, and then its fields and values in turn.
type Entry = (String, Vec<Vec<u8>>);

struct Run<W: Work> {
    url: RedisUrl,
    id: String,
    name: String,
    work: W,
    blob: Blob,
    listener: Listener<W::Reply>,
    incoming: mpsc::UnboundedReceiver<Submission<W::Job>>,
    ledger: Ledger<W::Job>,
    capacity: Arc<AtomicUsize>,
    started: Instant,
    trials: u64,
    /// When to say that no worker listens, unless one turns up.
    next_warning: Instant,
}

impl<W: Work> Run<W> {
    async fn live(
        mut self,
        opened: impl FnOnce(),
        closed: oneshot::Receiver<()>,
    ) -> Result<(), Error> {
        let first = match self.begin().await {
            Err(error) if !error.passing => return Err(error),
            first => first,
        };
        opened();
        tokio::select! {
            never = self.serve_for_ever(first) => match never {},
            _ = closed => {}
        }
        if !matches!(timeout(CLOSE_TIMEOUT, self.close()).await, Ok(Ok(()))) {
            debug!("the run's keys are left to expire");
        }
        Ok(())
    }

    async fn begin(&mut self) -> Result<Session, Error> {
        inspect(&self.url).await?;
        self.restore().await.map_err(|ended| self.explain(&ended))
    }

    fn explain(&self, ended: &Break) -> Error {
        match ended {
            Break::Failed(error) => Error::explain(&self.url, error),
            Break::Forgotten => {
                Error::passing(format!("Redis at {} lost part of this run", self.url))
            }
        }
    }

    async fn serve_for_ever(&mut self, mut attempt: Result<Session, Error>) -> Infallible {
        let (outage, mut backoff) = (Outage::default(), Backoff::new());
        loop {
            let error = match attempt {
                Ok(session) => {
                    outage.end();
                    let began = Instant::now();
                    let Err(ended) = self.serve(session).await;
                    if began.elapsed() > SOUND_SESSION {
                        backoff = Backoff::new();
                    }
                    self.explain(&ended)
                }
                Err(error) => error,
            };
            outage.report(&error);
            backoff.pause().await;
            attempt = self.restore().await.map_err(|ended| self.explain(&ended));
        }
    }

    async fn restore(&mut self) -> Result<Session, Break> {
        let (commands, reads) = tokio::try_join!(connect(&self.url), connect(&self.url))?;
        let mut session = Session {
            commands,
            reads,
            last_read: "0-0".into(),
        };
        self.blob.store(&mut session.commands, &self.id).await?;
        let mut open = self.prepare(&OPEN);
        open.arg((&self.name, W::VERSION));
        open.invoke_async::<()>(&mut session.commands).await?;
        self.send(&mut session, self.ledger.ids().collect()).await?;
        self.next_warning = Instant::now() + PATIENCE_FOR_WORKERS;
        self.upkeep(&mut session).await?;
        Ok(session)
    }

    async fn serve(&mut self, mut session: Session) -> Result<Infallible, Break> {
        let mut rounds = interval(UPKEEP_INTERVAL);
        rounds.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut submitted = Vec::new();
        // The read outlives each `select!`, so it is never abandoned half way.
        let mut reading = pin!(read(&session, &self.id));
        loop {
            tokio::select! {
                entries = &mut reading => {
                    let mut again = Vec::new();
                    for (entry_id, fields) in entries? {
                        again.extend(self.receive(&fields));
                        session.last_read = entry_id;
                    }
                    reading.set(read(&session, &self.id));
                    if !again.is_empty() {
                        // Damage to the blob is the one cause of a refusal that can be mended.
                        self.blob.store(&mut session.commands, &self.id).await?;
                        self.send(&mut session, again).await?;
                    }
                }
                1.. = self.incoming.recv_many(&mut submitted, BATCH) => {
                    let ids = submitted.iter().map(|(id, ..)| *id).collect();
                    for (id, job, when) in submitted.drain(..) {
                        self.ledger.open(id, job, when);
                    }
                    self.send(&mut session, ids).await?;
                }
                _ = rounds.tick() => self.upkeep(&mut session).await?,
            }
        }
    }

    async fn send(&mut self, session: &mut Session, ids: Vec<JobId>) -> Result<(), Break> {
        for batch in ids.chunks(BATCH) {
            let mut send = SEND.prepare();
            send.arg((&self.id, W::PROTOCOL));
            for &id in batch {
                if let Some(job) = self.ledger.attempt(id) {
                    send.arg(id.0).arg(seal(id, &*job));
                }
            }
            if !send.invoke_async::<bool>(&mut session.commands).await? {
                return Err(Break::Forgotten);
            }
        }
        Ok(())
    }

    /// Returns the job if it must be sent again.
    fn receive(&mut self, fields: &[Vec<u8>]) -> Option<JobId> {
        let Some((id, body)) = contents(fields) else {
            warn!("dropped a malformed reply");
            return None;
        };
        let Some(answer) = unseal::<Answer<W::Reply>>(id, body) else {
            warn!(job = id.0, "dropped a malformed reply");
            let (worker, cause) = ("a worker".into(), "its reply was malformed".into());
            return self.set_back(id, Setback::Refused { worker, cause });
        };
        let Some(job) = self.ledger.job(id) else {
            debug!(job = id.0, "dropped a late or doubled reply");
            return None;
        };
        let worker = printable(&answer.worker);
        let busy_seconds = Duration::from_micros(answer.busy_microseconds).as_secs_f64();
        let cause = match answer.outcome {
            Ok(reply) if self.work.fits(job, &reply) => {
                self.trials += W::trials(job);
                (self.listener)(self.ledger.finish(id, reply, worker, busy_seconds)?);
                return None;
            }
            Ok(_) => "its reply did not fit the job".to_owned(),
            Err(cause) => printable(cause),
        };
        warn!(job = id.0, worker, "a job failed because {cause}");
        self.set_back(id, Setback::Refused { worker, cause })
    }

    fn set_back(&mut self, id: JobId, setback: Setback) -> Option<JobId> {
        match self.ledger.set_back(id, setback) {
            Verdict::SendAgain => return Some(id),
            Verdict::GiveUp(event) => (self.listener)(event),
            Verdict::AlreadyEnded => {}
        }
        None
    }

    async fn upkeep(&mut self, session: &mut Session) -> Result<(), Break> {
        type Round = (usize, usize, Option<Vec<u8>>, Vec<(Vec<u8>, Vec<u8>)>);
        let mut upkeep = self.prepare(&UPKEEP);
        let seconds = self.started.elapsed().as_secs();
        upkeep.arg((&session.last_read, self.trials, seconds));
        let round: Option<Round> = upkeep.invoke_async(&mut session.commands).await?;
        let (held, threads, other_protocol, lost) = round.ok_or(Break::Forgotten)?;
        // A worker swaps a job for its reply in one step, so each open job is one or the other.
        if held < self.ledger.ids().len() {
            return Err(Break::Forgotten);
        }
        self.count_workers(threads, other_protocol.map(printable));
        let mut again = Vec::new();
        for (job, worker) in lost {
            let (Some(id), worker) = (job_id(&job), printable(worker)) else {
                continue;
            };
            warn!(
                job = id.0,
                worker, "a worker fell silent; taking its job back"
            );
            again.extend(self.set_back(id, Setback::Lost { worker }));
        }
        self.send(session, again).await
    }

    fn count_workers(&mut self, threads: usize, other_protocol: Option<String>) {
        self.capacity.store(threads, Relaxed);
        let now = Instant::now();
        if threads > 0 {
            self.next_warning = now + PATIENCE_FOR_WORKERS;
        } else if now >= self.next_warning {
            self.next_warning = now + REMINDER;
            let (url, protocol) = (&self.url, W::PROTOCOL);
            match other_protocol {
                None => warn!(
                    "no worker is listening at {url}; waiting for one. Start it with `worker --redis URL`"
                ),
                Some(other) => warn!(
                    "no worker of protocol {protocol} is listening at {url}, and one of protocol \
                     {other} refuses this run; waiting for one. Start the `worker` that came with this program"
                ),
            }
        }
    }

    async fn close(&self) -> RedisResult<()> {
        let mut connection = connect(&self.url).await?;
        self.prepare(&CLOSE).invoke_async(&mut connection).await
    }

    /// Gives a script the arguments that name all of the run's keys.
    fn prepare(&self, step: &'static Step) -> ScriptInvocation<'static> {
        let mut script = step.prepare();
        script.arg((&self.id, W::PROTOCOL, &self.blob.hash, self.blob.chunks()));
        script
    }
}

/// Reads the next replies, or none if it waits in vain. They stay in Redis until the next upkeep.
fn read(session: &Session, run: &str) -> impl Future<Output = RedisResult<Vec<Entry>>> + use<> {
    let mut connection = session.reads.clone();
    let mut read = redis::cmd("XREAD");
    read.arg(("COUNT", BATCH, "BLOCK", BLOCK.as_millis() as u64));
    read.arg(("STREAMS", replies_key(run), &session.last_read));
    async move {
        let streams: Option<((String, Vec<Entry>),)> = read.query_async(&mut connection).await?;
        Ok(streams.map(|((_, entries),)| entries).unwrap_or_default())
    }
}
