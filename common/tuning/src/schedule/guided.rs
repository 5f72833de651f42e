//! A search that learns: it proposes a batch, awaits all of it, and then takes a turn to observe
//! the outcomes in trial order and propose the next. So the order of replies cannot matter.

use std::collections::BTreeMap;
use std::mem;

use portent_failure::Failure;
use portent_results::journal::{Proposal, Record};
use portent_results::{Configuration, Totals};
use portent_search::{Search, Setting};

use super::request::Request;
use super::stored;
use crate::experiment::Models;

/// The trials that an earlier coordinator finished, with their outcomes (`None`: failed).
pub type Journalled = BTreeMap<usize, (Configuration, Option<Totals>)>;

pub struct Guided {
    id: usize,
    models: Models,
    search: Search<Setting>,
    journalled: Journalled,
    observed: usize,
    /// The present batch's outcomes, by trial.
    outcomes: BTreeMap<usize, Option<Totals>>,
    batch: usize,
}

/// What a search made of its turn.
pub struct Turn {
    pub(super) search: Box<Guided>,
    pub(super) records: Vec<Record>,
    /// Empty if the search is over.
    pub(super) proposals: Vec<Proposal>,
}

impl Guided {
    pub(super) fn new(
        id: usize,
        models: Models,
        search: Search<Setting>,
        journalled: Journalled,
    ) -> Box<Self> {
        Box::new(Self {
            id,
            models,
            search,
            journalled,
            observed: 0,
            outcomes: BTreeMap::new(),
            batch: 0,
        })
    }

    pub(super) fn id(&self) -> usize {
        self.id
    }

    /// Fits Gaussian processes, so it belongs on a thread other than the scheduler's.
    pub fn take_turn(mut self: Box<Self>) -> Turn {
        let mut records = Vec::new();
        for (trial, outcome) in mem::take(&mut self.outcomes) {
            records.extend(
                stored::tell(&mut self.search, outcome).map(|score| Record::Estimate {
                    search: self.id,
                    trial,
                    score,
                }),
            );
        }
        self.observed += self.batch;
        let proposals = Vec::from_iter(
            self.search
                .ask()
                .into_iter()
                .map(|it| stored::proposal(self.models, it)),
        );
        self.batch = proposals.len();
        if proposals.is_empty() {
            records.push(Record::End(stored::end(self.models, self.id, &self.search)));
        }
        Turn {
            search: self,
            records,
            proposals,
        }
    }

    /// Answers what it can of a batch from the journal, and asks workers for the rest.
    pub(super) fn requests(&mut self, proposals: Vec<Proposal>) -> Result<Vec<Request>, Failure> {
        let mut requests = Vec::new();
        for (trial, proposal) in (self.observed..).zip(proposals) {
            match self.journalled.remove(&trial) {
                None => requests.push(Request {
                    search: self.id,
                    trials: vec![(trial, proposal)],
                }),
                Some((tried, outcome)) if tried == proposal.configuration => {
                    self.observe(trial, outcome)
                }
                Some(_) => {
                    let cause = "a search proposes other trials than those in the journal";
                    return Err(super::other_results(cause));
                }
            }
        }
        Ok(requests)
    }

    pub(super) fn observe(&mut self, trial: usize, outcome: Option<Totals>) {
        self.outcomes.insert(trial, outcome);
    }

    /// Whether the whole batch is in.
    pub(super) fn is_due(&self) -> bool {
        self.outcomes.len() == self.batch
    }
}
