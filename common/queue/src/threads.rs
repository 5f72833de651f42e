//! The carrier that needs nothing installed: workers are threads of this process.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Instant;

use crate::ledger::{Ledger, Setback, Verdict};
use crate::{Carrier, JobId, Listener, Work, lock, without_panic};

pub(crate) struct Threads<W: Work> {
    shared: Arc<Shared<W>>,
    threads: usize,
}

struct Shared<W: Work> {
    work: W,
    listener: Listener<W::Reply>,
    state: Mutex<State<W::Job>>,
    changed: Condvar,
}

struct State<Job> {
    ledger: Ledger<Job>,
    waiting: VecDeque<JobId>,
    closed: bool,
}

impl<W: Work> Threads<W> {
    pub(crate) fn start(work: W, threads: usize, listener: Listener<W::Reply>) -> Self {
        let state = Mutex::new(State {
            ledger: Ledger::new(),
            waiting: VecDeque::new(),
            closed: false,
        });
        let shared = Arc::new(Shared {
            work,
            listener,
            state,
            changed: Condvar::new(),
        });
        let spawn = |number: &usize| {
            let (shared, name) = (Arc::clone(&shared), format!("thread-{number}"));
            let builder = thread::Builder::new().name(name.clone());
            builder.spawn(move || shared.serve(&name)).is_ok()
        };
        // Results do not depend on the number of threads, so as many as the system grants will do.
        let threads = (1..=threads.max(1)).take_while(spawn).count();
        assert!(threads > 0, "the system refuses to start a thread");
        Self { shared, threads }
    }
}

impl<W: Work> Shared<W> {
    fn serve(&self, name: &str) {
        while let Some((id, job)) = self.take() {
            let started = Instant::now();
            let outcome = without_panic(|| self.work.run(&job));
            let busy_seconds = started.elapsed().as_secs_f64();
            let worker = name.to_owned();
            let mut state = lock(&self.state);
            let event = match outcome {
                _ if state.closed => None,
                Ok(reply) => state.ledger.finish(id, reply, worker, busy_seconds),
                Err(cause) => match state
                    .ledger
                    .set_back(id, Setback::Refused { worker, cause })
                {
                    Verdict::SendAgain => {
                        state.waiting.push_front(id);
                        None
                    }
                    Verdict::GiveUp(event) => Some(event),
                    Verdict::AlreadyEnded => None,
                },
            };
            // The listener may submit a job.
            drop(state);
            if let Some(event) = event {
                (self.listener)(event);
            }
        }
    }

    fn take(&self) -> Option<(JobId, Arc<W::Job>)> {
        let idle = |state: &mut State<W::Job>| state.waiting.is_empty() && !state.closed;
        let state = self.changed.wait_while(lock(&self.state), idle);
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        let id = state.waiting.pop_front()?;
        Some((id, state.ledger.attempt(id)?))
    }
}

impl<W: Work> Carrier<W::Job> for Threads<W> {
    fn submit(&self, id: JobId, job: W::Job) {
        let mut state = lock(&self.shared.state);
        state.ledger.open(id, job, Instant::now());
        state.waiting.push_back(id);
        drop(state);
        self.shared.changed.notify_one();
    }

    fn capacity(&self) -> usize {
        self.threads
    }
}

impl<W: Work> Drop for Threads<W> {
    /// Does not wait for the jobs in hand: one may take minutes, and Ctrl-C must not.
    fn drop(&mut self) {
        let mut state = lock(&self.shared.state);
        state.closed = true;
        state.waiting.clear();
        self.shared.changed.notify_all();
    }
}
