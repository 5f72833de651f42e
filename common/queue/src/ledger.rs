//! The jobs that await a reply. Both carriers keep one, so both end a job once and in the same way.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use crate::{Event, Finished, JobId};

/// A job that goes wrong this often is taken to be the cause.
const MOST_SETBACKS: usize = 5;

/// Why an attempt brought no reply.
#[derive(Debug, PartialEq)]
pub(crate) enum Setback {
    /// The worker fell silent with the job in hand.
    Lost {
        worker: String,
    },
    Refused {
        worker: String,
        cause: String,
    },
}

/// What to do about a setback.
#[derive(Debug, PartialEq)]
pub(crate) enum Verdict<Reply> {
    SendAgain,
    GiveUp(Event<Reply>),
    AlreadyEnded,
}

struct Open<Job> {
    job: Arc<Job>,
    submitted: Instant,
    attempts: u32,
    setbacks: Vec<Setback>,
}

pub(crate) struct Ledger<Job> {
    open: BTreeMap<JobId, Open<Job>>,
}

impl<Job> Ledger<Job> {
    pub(crate) fn new() -> Self {
        Self {
            open: BTreeMap::new(),
        }
    }

    pub(crate) fn open(&mut self, id: JobId, job: Job, submitted: Instant) {
        let open = Open {
            job: Arc::new(job),
            submitted,
            attempts: 0,
            setbacks: Vec::new(),
        };
        self.open.insert(id, open);
    }

    pub(crate) fn ids(&self) -> impl ExactSizeIterator<Item = JobId> {
        self.open.keys().copied()
    }

    pub(crate) fn job(&self, id: JobId) -> Option<&Job> {
        Some(&self.open.get(&id)?.job)
    }

    /// Counts an attempt, and gives the job to send.
    pub(crate) fn attempt(&mut self, id: JobId) -> Option<Arc<Job>> {
        let open = self.open.get_mut(&id)?;
        open.attempts += 1;
        Some(Arc::clone(&open.job))
    }

    /// Ends the job, unless an earlier reply did.
    pub(crate) fn finish<Reply>(
        &mut self,
        id: JobId,
        reply: Reply,
        worker: String,
        busy_seconds: f64,
    ) -> Option<Event<Reply>> {
        let open = self.open.remove(&id)?;
        Some(Event::Finished(Finished {
            job: id,
            reply,
            worker,
            attempts: open.attempts,
            queue_seconds: (open.submitted.elapsed().as_secs_f64() - busy_seconds).max(0.0),
            busy_seconds,
        }))
    }

    pub(crate) fn set_back<Reply>(&mut self, id: JobId, setback: Setback) -> Verdict<Reply> {
        let Some(open) = self.open.get_mut(&id) else {
            return Verdict::AlreadyEnded;
        };
        // A worker that is lost twice came back in between, so the job did not kill it.
        if matches!(setback, Setback::Lost { .. }) && open.setbacks.contains(&setback) {
            return Verdict::SendAgain;
        }
        open.setbacks.push(setback);
        if open.setbacks.len() < MOST_SETBACKS {
            return Verdict::SendAgain;
        }
        let cause = cause(&open.setbacks);
        self.open.remove(&id);
        Verdict::GiveUp(Event::Fatal { job: id, cause })
    }
}

fn cause(setbacks: &[Setback]) -> String {
    let mut lost = Vec::new();
    for setback in setbacks.iter().rev() {
        match setback {
            Setback::Lost { worker } => lost.insert(0, worker.as_str()),
            Setback::Refused { worker, cause } => {
                return format!("it failed {MOST_SETBACKS} times, on {worker} because {cause}");
            }
        }
    }
    format!(
        "{MOST_SETBACKS} workers died while they held it ({}). They may have run out of memory: \
         see their logs, and give them more of it or fewer --threads",
        lost.join(", ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lose(ledger: &mut Ledger<()>, worker: &str) -> Verdict<()> {
        let worker = worker.to_owned();
        ledger.set_back(JobId(1), Setback::Lost { worker })
    }

    #[test]
    fn only_different_workers_count_as_killed() {
        let mut ledger = Ledger::new();
        ledger.open(JobId(1), (), Instant::now());
        for worker in ["a", "a", "a", "a", "a", "b", "c", "d"] {
            assert_eq!(lose(&mut ledger, worker), Verdict::SendAgain);
        }
        let Verdict::GiveUp(Event::Fatal { cause, .. }) = lose(&mut ledger, "e") else {
            panic!("the fifth worker must end the job");
        };
        assert!(cause.contains("(a, b, c, d, e)"), "{cause}");
        assert_eq!(lose(&mut ledger, "f"), Verdict::AlreadyEnded);
    }

    #[test]
    fn a_second_reply_is_dropped() {
        let mut ledger = Ledger::new();
        ledger.open(JobId(1), (), Instant::now());
        assert!(ledger.finish(JobId(1), 7, "a".into(), 0.0).is_some());
        assert!(ledger.finish(JobId(1), 7, "b".into(), 0.0).is_none());
    }
}
