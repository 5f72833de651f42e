//! Advances all of a run's searches side by side.
//!
//! The scheduler is a plain state machine: replies and finished turns go in; jobs, turns to take
//! and journal records come out. It has no thread, clock or file, so a test can feed it any order
//! of events. That order decides when a trial runs, and never what the trial is.

mod guided;
mod pace;
mod request;
#[cfg(test)]
mod simulation;
pub mod stored;
mod unguided;

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::Arc;

use portent_failure::Failure;
use portent_queue::{Finished, JobId};
use portent_results::Scoring;
use portent_results::journal::{Delivery, Record, Trial};
use portent_search::{Knowledge, Plan, Search, Setting};
use portent_worker::internal::{Answer, Order};

pub use self::guided::Turn;
use self::guided::{Guided, Journalled};
use self::pace::Pace;
pub use self::request::measure;
use self::request::{Request, duration};
use self::unguided::Unguided;
use crate::Experiment;
use crate::experiment::Studies;

/// So many searches of each kind are under way at once, or more if that keeps workers busy. The
/// others wait, so that memory does not follow their number.
const SIDE_BY_SIDE: usize = 256;

/// How much can happen at once.
#[derive(Debug, Clone, Copy)]
pub enum Capacity {
    /// Jobs and turns share this many threads.
    Shared(usize),
    /// Workers are elsewhere, and the threads are for turns.
    Apart { workers: usize, threads: usize },
}

pub enum Task {
    /// For a worker. Its answer goes to [`Scheduler::finish_job`].
    Job(JobId, Vec<Order>),
    /// For one of our threads. What `take_turn` returns goes to [`Scheduler::finish_turn`].
    Turn(Box<Guided>),
}

pub struct Scheduler<'a> {
    experiment: &'a Experiment,
    studies: &'a Studies,
    scoring: Scoring,
    knowledge: Arc<dyn Knowledge>,
    waiting_guided: Waiting<'a, Journalled>,
    waiting_unguided: Waiting<'a, Vec<bool>>,
    /// Which searches have ended, and how many have not.
    has_ended: Vec<bool>,
    unended: usize,
    unguided: BTreeMap<usize, Unguided>,
    /// The unguided searches that have trials left, in the order in which they are served.
    rota: VecDeque<usize>,
    /// A guided search awaits its batch, is due for a turn, or is away taking it.
    awaiting: BTreeMap<usize, Box<Guided>>,
    due: VecDeque<Box<Guided>>,
    away: usize,
    proposed: VecDeque<Request>,
    open: BTreeMap<JobId, Vec<Request>>,
    jobs: u64,
    pace: Pace,
    records: Vec<Record>,
}

/// Searches that have not begun, with what the journal holds of them.
struct Waiting<'a, J> {
    numbers: Box<dyn Iterator<Item = usize> + 'a>,
    journalled: BTreeMap<usize, J>,
}

impl<'a, J: Default> Waiting<'a, J> {
    fn new(numbers: impl Iterator<Item = usize> + 'a) -> Self {
        Self {
            numbers: Box::new(numbers),
            journalled: BTreeMap::new(),
        }
    }

    fn next(&mut self, has_ended: &[bool]) -> Option<(usize, J)> {
        let id = self.numbers.find(|&id| !has_ended[id])?;
        Some((id, self.journalled.remove(&id).unwrap_or_default()))
    }
}

impl<'a> Scheduler<'a> {
    pub fn new(
        experiment: &'a Experiment,
        studies: &'a Studies,
        scoring: Scoring,
        knowledge: Arc<dyn Knowledge>,
    ) -> Self {
        Self {
            experiment,
            studies,
            scoring,
            knowledge,
            waiting_guided: Waiting::new(studies.numbers(true)),
            waiting_unguided: Waiting::new(studies.numbers(false)),
            has_ended: vec![false; studies.searches()],
            unended: studies.searches(),
            unguided: BTreeMap::new(),
            rota: VecDeque::new(),
            awaiting: BTreeMap::new(),
            due: VecDeque::new(),
            away: 0,
            proposed: VecDeque::new(),
            open: BTreeMap::new(),
            jobs: 0,
            pace: Pace::default(),
            records: Vec::new(),
        }
    }

    /// Takes a record of an earlier coordinator as done. All come before the first task.
    pub fn recall(&mut self, record: &Record) {
        let studies = self.studies;
        match record {
            Record::Trial(trial) if studies[studies.index_of(trial.search)].is_guided() => {
                let journalled = self.waiting_guided.journalled.entry(trial.search);
                let found = (trial.proposal.configuration, trial.totals(&self.scoring));
                journalled.or_default().insert(trial.index, found);
            }
            Record::Trial(trial) => {
                let journalled = self
                    .waiting_unguided
                    .journalled
                    .entry(trial.search)
                    .or_default();
                journalled.resize(journalled.len().max(trial.index + 1), false);
                journalled[trial.index] = true;
            }
            Record::Estimate { .. } => {}
            Record::End(end) => self.end(end.search),
        }
    }

    /// The next thing to start, while there is one and room for it.
    pub fn next_task(&mut self, capacity: Capacity) -> Option<Task> {
        let (Capacity::Shared(workers) | Capacity::Apart { workers, .. }) = capacity;
        self.begin_guided(SIDE_BY_SIDE.max(4 * workers));
        // A job in reserve for each worker spares it the wait for our next one.
        let with_reserve = 2 * workers + 2;
        let (turns, jobs) = match capacity {
            Capacity::Apart { threads, .. } => (threads, with_reserve),
            Capacity::Shared(_) if self.away == 0 && self.due.is_empty() => (0, with_reserve),
            Capacity::Shared(threads) => (
                threads.saturating_sub(self.open.len()),
                threads.saturating_sub(self.away),
            ),
        };
        if self.away < turns
            && let Some(search) = self.due.pop_front()
        {
            self.away += 1;
            return Some(Task::Turn(search));
        }
        (self.open.len() < jobs).then(|| self.next_job())?
    }

    /// Takes a worker's reply, which came at `now`. A late or doubled one is dropped.
    pub fn finish_job(&mut self, finished: Finished<Vec<Answer>>, now: jiff::Timestamp) {
        let Some(requests) = self.open.remove(&finished.job) else {
            return;
        };
        let delivery = Delivery {
            worker: finished.worker,
            attempts: finished.attempts,
            queue_time: duration(finished.queue_seconds),
            finished_at: now.as_microsecond(),
        };
        for (request, result) in requests.into_iter().zip(&finished.reply) {
            if let Ok(found) = result {
                self.pace.learn(&request, &found.validation);
            }
            for trial in request.answer(result, &delivery) {
                self.finish_trial(trial);
            }
        }
    }

    pub fn finish_turn(&mut self, turn: Turn) -> Result<(), Failure> {
        self.away -= 1;
        self.records.extend(turn.records);
        if turn.proposals.is_empty() {
            self.end(turn.search.id());
        } else {
            let mut search = turn.search;
            self.proposed.extend(search.requests(turn.proposals)?);
            self.keep(search);
        }
        Ok(())
    }

    /// Takes the records that the journal lacks.
    pub fn take_records(&mut self) -> Vec<Record> {
        mem::take(&mut self.records)
    }

    pub fn is_finished(&self) -> bool {
        self.unended == 0
    }

    fn end(&mut self, id: usize) {
        self.waiting_guided.journalled.remove(&id);
        self.waiting_unguided.journalled.remove(&id);
        self.unended -= usize::from(!mem::replace(&mut self.has_ended[id], true));
    }

    /// How many guided searches are under way.
    fn guided(&self) -> usize {
        self.awaiting.len() + self.due.len() + self.away
    }

    fn new_search(&self, plan: &Plan) -> Search<Setting> {
        Search::start(
            plan,
            self.scoring.min_precision,
            Arc::clone(&self.knowledge),
        )
    }

    fn begin_guided(&mut self, at_once: usize) {
        while self.guided() < at_once
            && let Some((id, journalled)) = self.waiting_guided.next(&self.has_ended)
        {
            let search = self.new_search(&self.studies.plan(id));
            self.keep(Guided::new(id, self.experiment.models, search, journalled));
        }
    }

    fn keep(&mut self, search: Box<Guided>) {
        if search.is_due() {
            self.due.push_back(search);
        } else {
            self.awaiting.insert(search.id(), search);
        }
    }

    /// Guided and unguided trials take turns, so that neither kind holds up the other. They share
    /// no job, since a guided search stands still until its own is done.
    fn next_job(&mut self) -> Option<Task> {
        let pace = mem::take(&mut self.pace);
        let mut requests = Vec::new();
        if self.proposed.is_empty() || self.jobs.is_multiple_of(2) {
            requests = pace.fill(|| self.next_unguided());
        }
        if requests.is_empty() {
            requests = pace.fill(|| self.proposed.pop_front());
        }
        self.pace = pace;
        if requests.is_empty() {
            return None;
        }
        let orders = requests
            .iter()
            .map(|request| request.order(self.experiment))
            .collect();
        self.jobs += 1;
        self.open.insert(JobId(self.jobs), requests);
        Some(Task::Job(JobId(self.jobs), orders))
    }

    fn next_unguided(&mut self) -> Option<Request> {
        loop {
            while self.rota.len() < SIDE_BY_SIDE
                && let Some((id, journalled)) = self.waiting_unguided.next(&self.has_ended)
            {
                let plan = self.studies.plan(id);
                let search = self.new_search(&plan);
                self.unguided.insert(
                    id,
                    Unguided::new(id, plan, self.experiment.models, search, journalled),
                );
                self.rota.push_back(id);
            }
            let id = self.rota.pop_front()?;
            if let Some(request) = self.unguided.get_mut(&id)?.request() {
                self.rota.push_back(id);
                return Some(request);
            }
            self.end_if_over(id);
        }
    }

    fn finish_trial(&mut self, trial: Trial) {
        let id = trial.search;
        if let Some(search) = self.unguided.get_mut(&id) {
            search.finish_trial();
        } else if let Some(mut search) = self.awaiting.remove(&id) {
            search.observe(trial.index, trial.totals(&self.scoring));
            self.keep(search);
        }
        self.records.push(Record::Trial(trial));
        self.end_if_over(id);
    }

    fn end_if_over(&mut self, id: usize) {
        if let Some(end) = self.unguided.get(&id).and_then(Unguided::end) {
            self.unguided.remove(&id);
            self.end(id);
            self.records.push(Record::End(end));
        }
    }
}

/// Refuses to go on with a run that this version would not have begun in the same way.
pub fn other_results(cause: &str) -> Failure {
    Failure::input(format_args!(
        "{cause}, so this version of Portent would not give the same results"
    ))
    .help("resume the run with the version that began it, or start a new run")
}
