//! A sweep or a random search: its trials do not depend on each other, so they are made only as
//! workers have room for them, and may finish in any order.

use std::vec;

use portent_results::journal::{End, Phase, Proposal, StopReason};
use portent_search::{Plan, Search, Setting};

use super::pace::JOB_TRIALS;
use super::request::Request;
use super::stored;
use crate::experiment::Models;

pub struct Unguided {
    id: usize,
    plan: Plan,
    models: Models,
    search: Search<Setting>,
    /// A random search's trials that have yet to be handed out.
    drawn: vec::IntoIter<portent_search::Proposal<Setting>>,
    /// How many trials have been handed out, or passed over.
    taken: usize,
    /// Which trials an earlier coordinator finished.
    journalled: Vec<bool>,
    awaited: usize,
    is_spent: bool,
}

impl Unguided {
    pub fn new(
        id: usize,
        plan: Plan,
        models: Models,
        search: Search<Setting>,
        journalled: Vec<bool>,
    ) -> Self {
        Self {
            id,
            plan,
            models,
            search,
            drawn: vec::IntoIter::default(),
            taken: 0,
            journalled,
            awaited: 0,
            is_spent: false,
        }
    }

    /// `None` once every trial has been asked for.
    pub fn request(&mut self) -> Option<Request> {
        loop {
            let mut trials = self.next_model();
            if trials.is_empty() {
                self.is_spent = true;
                return None;
            }
            self.taken += trials.len();
            trials.retain(|&(index, _)| self.journalled.get(index) != Some(&true));
            if !trials.is_empty() {
                self.awaited += trials.len();
                let search = self.id;
                return Some(Request { search, trials });
            }
        }
    }

    pub fn finish_trial(&mut self) {
        self.awaited -= 1;
    }

    /// `None` while there is a trial to ask or wait for.
    pub fn end(&self) -> Option<End> {
        (self.is_spent && self.awaited == 0).then(|| {
            let end = stored::end(self.models, self.id, &self.search);
            let reason = self
                .plan
                .as_sweep()
                .map_or(end.reason, |_| StopReason::Complete);
            End { reason, ..end }
        })
    }

    /// A sweep goes model by model, so that each is trained once for all its thresholds.
    fn next_model(&mut self) -> Vec<(usize, Proposal)> {
        let Some(sweep) = self.plan.as_sweep() else {
            return Vec::from_iter(self.draw());
        };
        if self.taken as u64 == sweep.trials() {
            return Vec::new();
        }
        let count = sweep.thresholds().len();
        let (turn, first) = ((self.taken / count) as u64, self.taken % count);
        // Models that have the same trees come together, since a worker remembers its last fits.
        let (trees, others) = (
            sweep.further_settings(),
            sweep.models() / sweep.further_settings(),
        );
        let model = turn % others * trees + turn / others;
        let trial = |threshold| {
            let trial = sweep.trial(model, threshold);
            let configuration = self.models.configuration(sweep.setting(trial));
            let proposal = Proposal {
                configuration,
                phase: Phase::Grid,
                prediction: None,
            };
            (trial as usize, proposal)
        };
        (first..count).take(JOB_TRIALS).map(trial).collect()
    }

    fn draw(&mut self) -> Option<(usize, Proposal)> {
        if self.drawn.len() == 0 {
            self.drawn = self.search.ask().into_iter();
            // It learns nothing from outcomes, so it need not wait for the real ones.
            for _ in 0..self.drawn.len() {
                self.search.tell(None);
            }
        }
        Some((
            self.taken,
            stored::proposal(self.models, self.drawn.next()?),
        ))
    }
}
