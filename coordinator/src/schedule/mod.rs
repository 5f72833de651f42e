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
mod unguided;

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::Arc;

use portent_forecast::Thresholds;
use portent_search::{Knowledge, Outcome, Search, Strategy};
use portent_worker::{Finished, JobId, Model};

pub use self::guided::Turn;
use self::guided::{Guided, Journalled};
use self::pace::Pace;
use self::request::{Request, duration};
use self::unguided::Unguided;
use crate::experiment::{PlannedSearch, Scoring};
use crate::journal::{Delivery, Record, Trial};
use portent_failure::Failure;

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
    Job(JobId, Vec<Model>),
    /// For one of our threads. What `take_turn` returns goes to [`Scheduler::finish_turn`].
    Turn(Box<Guided>),
}

pub struct Scheduler<'a> {
    searches: &'a [PlannedSearch],
    scoring: Scoring,
    min_precision: Option<f64>,
    knowledge: Arc<dyn Knowledge>,
    /// Searches that have not begun, with what the journal holds of them.
    waiting_guided: BTreeMap<usize, Journalled>,
    waiting_unguided: BTreeMap<usize, Vec<bool>>,
    unguided: BTreeMap<usize, Unguided<'a>>,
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

impl<'a> Scheduler<'a> {
    pub fn new(
        searches: &'a [PlannedSearch],
        scoring: Scoring,
        min_precision: Option<f64>,
        knowledge: Arc<dyn Knowledge>,
    ) -> Self {
        let (guided, unguided): (Vec<_>, Vec<_>) = (0..searches.len()).partition(|&id| {
            matches!(
                searches[id].plan.strategy(),
                Strategy::Bayes | Strategy::Auto
            )
        });
        Self {
            searches,
            scoring,
            min_precision,
            knowledge,
            waiting_guided: guided.into_iter().map(|id| (id, [].into())).collect(),
            waiting_unguided: unguided.into_iter().map(|id| (id, [].into())).collect(),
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
        match record {
            Record::Trial(trial) => {
                if let Some(journalled) = self.waiting_guided.get_mut(&trial.search) {
                    let outcome = outcome(trial, &self.scoring);
                    journalled.insert(trial.index, (trial.proposal.point, outcome));
                } else if let Some(journalled) = self.waiting_unguided.get_mut(&trial.search) {
                    journalled.resize(journalled.len().max(trial.index + 1), false);
                    journalled[trial.index] = true;
                }
            }
            Record::Estimate { .. } => {}
            Record::End(end) => {
                self.waiting_guided.remove(&end.search);
                self.waiting_unguided.remove(&end.search);
            }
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
    pub fn finish_job(&mut self, finished: Finished, now: jiff::Timestamp) {
        let Some(requests) = self.open.remove(&finished.job) else {
            return;
        };
        let delivery = Delivery {
            worker: finished.worker,
            attempts: finished.attempts,
            queue_time: duration(finished.queue_seconds),
            finished_at: now.as_microsecond(),
        };
        for (request, result) in requests.into_iter().zip(&finished.reply.results) {
            if let Ok(validation) = result {
                self.pace.learn(&request, validation);
            }
            for trial in request.answer(result, &delivery) {
                self.finish_trial(trial);
            }
        }
    }

    pub fn finish_turn(&mut self, turn: Turn) -> Result<(), Failure> {
        self.away -= 1;
        self.records.extend(turn.records);
        if !turn.proposals.is_empty() {
            let mut search = turn.search;
            self.proposed.extend(search.requests(turn.proposals)?);
            self.keep(search);
        }
        Ok(())
    }

    /// What the journal lacks.
    pub fn take_records(&mut self) -> Vec<Record> {
        mem::take(&mut self.records)
    }

    pub fn is_finished(&self) -> bool {
        let waiting = self.waiting_guided.len() + self.waiting_unguided.len();
        waiting + self.unguided.len() + self.guided() == 0
    }

    /// How many guided searches are under way.
    fn guided(&self) -> usize {
        self.awaiting.len() + self.due.len() + self.away
    }

    fn new_search(&self, id: usize) -> Search {
        let knowledge = Arc::clone(&self.knowledge);
        Search::new(&self.searches[id].plan, self.min_precision, knowledge)
    }

    fn begin_guided(&mut self, at_once: usize) {
        while self.guided() < at_once
            && let Some((id, journalled)) = self.waiting_guided.pop_first()
        {
            self.keep(Guided::new(id, self.new_search(id), journalled));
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
        let models = requests.iter().map(|request| self.model(request)).collect();
        self.jobs += 1;
        self.open.insert(JobId(self.jobs), requests);
        Some(Task::Job(JobId(self.jobs), models))
    }

    fn model(&self, request: &Request) -> Model {
        let space = self.searches[request.search].plan.space();
        request.model(Thresholds::Solved {
            low: space.ranges().threshold.low,
            high: space.ranges().threshold.high,
            min_precision: self.min_precision,
        })
    }

    fn next_unguided(&mut self) -> Option<Request> {
        loop {
            while self.rota.len() < SIDE_BY_SIDE
                && let Some((id, journalled)) = self.waiting_unguided.pop_first()
            {
                let search = match self.searches[id].plan.as_sweep() {
                    Some(sweep) => Unguided::sweep(id, sweep, journalled),
                    None => Unguided::random(id, self.new_search(id), journalled),
                };
                self.unguided.insert(id, search);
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
            search.observe(trial.index, outcome(&trial, &self.scoring));
            self.keep(search);
        }
        self.records.push(Record::Trial(trial));
        self.end_if_over(id);
    }

    fn end_if_over(&mut self, id: usize) {
        if let Some(end) = self.unguided.get(&id).and_then(Unguided::end) {
            self.unguided.remove(&id);
            self.records.push(Record::End(end));
        }
    }
}

fn outcome(trial: &Trial, scoring: &Scoring) -> Option<Outcome> {
    trial.totals(scoring).map(|totals| totals.outcome())
}
