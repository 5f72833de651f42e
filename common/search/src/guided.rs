//! The rounds of a guided search: propose a batch, observe it in trial order, test the stop rule.
//! Nothing here depends on when outcomes arrive, so neither do the results.

use std::collections::VecDeque;

use crate::{Estimate, Guidance, Outcome, Phase, Point, Proposal, SurfacePoint};

/// A strategy that learns from outcomes. It never proposes a point twice.
pub(crate) trait Guide: Send {
    /// The first round, which needs no outcome: at most `most` trials, and at least one.
    fn opening(&mut self, most: usize) -> Vec<Point>;

    /// A later round of `size` trials, or fewer if the space runs out.
    fn propose(&mut self, size: usize) -> Vec<Proposal>;

    /// Learns of a trial. `None` means that it failed.
    fn observe(&mut self, point: &Point, outcome: Option<Outcome>);

    fn estimate(&self) -> Option<Estimate>;

    fn surface(&self) -> Vec<SurfacePoint> {
        Vec::new()
    }
}

pub(crate) struct Guided {
    guide: Box<dyn Guide>,
    guidance: Guidance,
    min_precision: Option<f64>,
    open: VecDeque<Proposal>,
    /// The best score after each trial; minus infinity until one may be the best.
    best_so_far: Vec<f64>,
    guided_trials: u64,
    estimate: Option<Estimate>,
}

impl Guided {
    pub(crate) fn new(
        guide: Box<dyn Guide>,
        guidance: Guidance,
        min_precision: Option<f64>,
    ) -> Self {
        Self {
            guide,
            guidance,
            min_precision,
            open: VecDeque::new(),
            best_so_far: Vec::new(),
            guided_trials: 0,
            estimate: None,
        }
    }

    pub(crate) fn next_round(&mut self, most: usize) -> Vec<Proposal> {
        let round: Vec<Proposal> = if self.best_so_far.is_empty() {
            self.guide
                .opening(most)
                .into_iter()
                .map(Proposal::initial)
                .collect()
        } else {
            self.guide
                .propose(self.guidance.batch.min(most as u64) as usize)
        };
        self.open.extend(&round);
        round
    }

    pub(crate) fn observe(&mut self, outcome: Option<Outcome>) {
        let Proposal { point, phase, .. } = self.open.pop_front().expect("a trial is open");
        let outcome = outcome.filter(|outcome| outcome.score.is_finite());
        let score = (outcome.filter(|outcome| outcome.meets(self.min_precision)))
            .map_or(f64::NEG_INFINITY, |outcome| outcome.score);
        self.best_so_far.push(
            self.best_so_far
                .last()
                .map_or(score, |best| best.max(score)),
        );
        self.guided_trials += u64::from(phase == Phase::Guided);
        self.guide.observe(&point, outcome);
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

    pub(crate) fn estimate(&self) -> Option<Estimate> {
        self.estimate
    }

    pub(crate) fn surface(&self) -> Vec<SurfacePoint> {
        self.guide.surface()
    }
}
