//! The rounds of a guided search: propose a batch, observe it in trial order, test the stop rule.
//! Nothing here depends on when outcomes arrive, so neither do the results.

use std::collections::VecDeque;

use crate::{Estimate, Guidance, Outcome, Phase, Proposal, Setting, SurfacePoint};

/// A strategy that learns from outcomes. It never proposes a point twice.
pub(crate) trait Guide: Send {
    /// The first round, which needs no outcome: at most `most` trials, and at least one.
    fn opening(&mut self, most: usize) -> Vec<Setting>;

    /// A later round of `size` trials, or fewer if the space runs out.
    fn propose(&mut self, size: usize) -> Vec<Proposal<Setting>>;

    /// Learns of a trial. `None` means that it failed, and only an eligible one may be the best.
    fn observe(&mut self, point: &Setting, outcome: Option<Outcome>, is_eligible: bool);

    fn estimate(&self) -> Option<Estimate<Setting>>;

    fn surface(&self) -> Vec<SurfacePoint<Setting>> {
        Vec::new()
    }
}

pub(crate) struct Guided {
    pub(crate) guide: Box<dyn Guide>,
    guidance: Guidance,
    open: VecDeque<Proposal<Setting>>,
    /// The best score after each trial; minus infinity until one may be the best.
    best_so_far: Vec<f64>,
    guided_trials: u64,
    pub(crate) estimate: Option<Estimate<Setting>>,
}

impl Guided {
    pub(crate) fn new(guide: Box<dyn Guide>, guidance: Guidance) -> Self {
        Self {
            guide,
            guidance,
            open: VecDeque::new(),
            best_so_far: Vec::new(),
            guided_trials: 0,
            estimate: None,
        }
    }

    pub(crate) fn next_round(&mut self, most: usize) -> Vec<Proposal<Setting>> {
        let round: Vec<Proposal<Setting>> = if self.best_so_far.is_empty() {
            let opening = self.guide.opening(most);
            opening.into_iter().map(Proposal::initial).collect()
        } else {
            let size = self.guidance.batch.min(most as u64);
            self.guide.propose(size as usize)
        };
        self.open.extend(&round);
        round
    }

    pub(crate) fn observe(&mut self, outcome: Option<Outcome>, is_eligible: bool) {
        let Proposal { point, phase, .. } = self.open.pop_front().expect("a trial is open");
        let outcome = outcome.filter(|outcome| outcome.score.is_finite());
        let score =
            (outcome.filter(|_| is_eligible)).map_or(f64::NEG_INFINITY, |outcome| outcome.score);
        let before = self.best_so_far.last().unwrap_or(&score);
        self.best_so_far.push(before.max(score));
        self.guided_trials += u64::from(phase == Phase::Guided);
        self.guide.observe(&point, outcome, is_eligible);
        // An estimate from part of the opening would guide nothing.
        if phase == Phase::Guided || self.open.is_empty() {
            self.estimate = self.guide.estimate();
        }
    }

    /// A search that has no best trial yet has not converged.
    pub(crate) fn has_converged(&self) -> bool {
        self.guidance.stop.is_some_and(|stop| {
            self.guided_trials >= stop.window && {
                let last = self.best_so_far.len() - 1;
                let before = self.best_so_far[last - stop.window as usize];
                before.is_finite() && self.best_so_far[last] - before < stop.gain
            }
        })
    }
}
