//! A sweep or a random search: its trials do not depend on each other, so they are made only as
//! workers have room for them, and may finish in any order.

use std::ops::Range;
use std::vec;

use portent_search::{Phase, Point, Proposal, Search, StopReason, Sweep};

use super::pace::JOB_TRIALS;
use super::request::Request;
use crate::journal::End;

pub struct Unguided<'a> {
    id: usize,
    source: Source<'a>,
    /// Which trials an earlier coordinator finished.
    journalled: Vec<bool>,
    awaited: usize,
    /// Set once the source has run dry.
    reason: Option<StopReason>,
}

enum Source<'a> {
    /// Model by model, so that each is trained once for all its thresholds.
    Sweep {
        sweep: &'a Sweep,
        model: u64,
        threshold: usize,
    },
    Random {
        search: Box<Search>,
        drawn: vec::IntoIter<Proposal>,
        trial: usize,
    },
}

impl<'a> Unguided<'a> {
    pub fn sweep(id: usize, sweep: &'a Sweep, journalled: Vec<bool>) -> Self {
        let source = Source::Sweep {
            sweep,
            model: 0,
            threshold: 0,
        };
        Self::new(id, source, journalled)
    }

    pub fn random(id: usize, search: Search, journalled: Vec<bool>) -> Self {
        let source = Source::Random {
            search: Box::new(search),
            drawn: vec::IntoIter::default(),
            trial: 0,
        };
        Self::new(id, source, journalled)
    }

    fn new(id: usize, source: Source<'a>, journalled: Vec<bool>) -> Self {
        Self {
            id,
            source,
            journalled,
            awaited: 0,
            reason: None,
        }
    }

    /// `None` once every trial has been asked for.
    pub fn request(&mut self) -> Option<Request> {
        loop {
            let mut trials = match self.source.next() {
                Ok(trials) => trials,
                Err(reason) => {
                    self.reason = Some(reason);
                    return None;
                }
            };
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
        let reason = self.reason.filter(|_| self.awaited == 0)?;
        Some(End {
            search: self.id,
            reason,
            estimate: None,
            surface: Vec::new(),
        })
    }
}

impl Source<'_> {
    /// The trials of the next model, or why there is none.
    fn next(&mut self) -> Result<Vec<(usize, Proposal)>, StopReason> {
        match self {
            Self::Sweep {
                sweep,
                model,
                threshold,
            } => {
                if *model == sweep.models() {
                    return Err(StopReason::Complete);
                }
                let count = sweep.thresholds().len();
                let end = count.min(*threshold + JOB_TRIALS);
                let trials = grid(sweep, *model, *threshold..end);
                *model += u64::from(end == count);
                *threshold = end % count;
                Ok(trials)
            }
            Self::Random {
                search,
                drawn,
                trial,
            } => {
                if drawn.len() == 0 {
                    *drawn = search.ask().into_iter();
                    // It learns nothing from outcomes, so it need not wait for the real ones.
                    for _ in 0..drawn.len() {
                        search.tell(None);
                    }
                }
                let ended = || search.stop_reason().unwrap_or(StopReason::Budget);
                let proposal = drawn.next().ok_or_else(ended)?;
                *trial += 1;
                Ok(vec![(*trial - 1, proposal)])
            }
        }
    }
}

fn grid(sweep: &Sweep, model: u64, thresholds: Range<usize>) -> Vec<(usize, Proposal)> {
    let point = sweep.model(model);
    let trial = |threshold: usize| {
        let proposal = Proposal {
            point: Point {
                threshold: Some(sweep.thresholds()[threshold]),
                ..point
            },
            phase: Phase::Grid,
            prediction: None,
        };
        (sweep.trial(model, threshold) as usize, proposal)
    };
    thresholds.map(trial).collect()
}
