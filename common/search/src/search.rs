//! One running search, whatever its strategy.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::auto::Auto;
use crate::bayes::Bayes;
use crate::draws::Draws;
use crate::guided::Guided;
use crate::plan::Method;
use crate::{Estimate, Knowledge, Outcome, Phase, Plan, Proposal, SurfacePoint};

/// How many trials one `ask` takes from a strategy that never waits for outcomes.
const CHUNK: usize = 1_024;

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StopReason {
    /// A sweep tried all its points.
    Complete,
    /// The budget is spent.
    Budget,
    /// The `stop` rule held.
    Converged,
    /// The space has nothing left to try.
    Exhausted,
}

impl StopReason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Budget => "budget",
            Self::Converged => "converged",
            Self::Exhausted => "exhausted",
        }
    }
}

/// Proposes trials through [`Search::ask`] and learns of them through [`Search::tell`].
pub struct Search {
    source: Source,
    /// How many more trials the plan allows.
    left: u64,
    /// How many trials were asked for and not yet told.
    open: u64,
    /// The reason to give once `left` is 0.
    when_spent: StopReason,
    ended: Option<StopReason>,
}

enum Source {
    /// The trials do not depend on any outcome.
    Listed(Box<dyn Iterator<Item = Proposal> + Send>),
    Guided(Guided),
}

impl Search {
    /// Only `auto` consults `knowledge`.
    pub fn new(plan: &Plan, min_precision: Option<f64>, knowledge: Arc<dyn Knowledge>) -> Self {
        let space = plan.space();
        let source = match plan.method.clone() {
            Method::Sweep(sweep) => {
                Source::Listed(Box::new((0..sweep.trials()).map(move |trial| Proposal {
                    point: sweep.point(trial),
                    phase: Phase::Grid,
                    prediction: None,
                })))
            }
            Method::Random { seed, .. } => {
                Source::Listed(Box::new(Draws::new(space, seed).map(Proposal::initial)))
            }
            Method::Bayes {
                seed, n0, guidance, ..
            } => {
                let bayes = Bayes::new(space, seed, n0, guidance, min_precision);
                Source::Guided(Guided::new(Box::new(bayes), guidance, min_precision))
            }
            Method::Auto { seed, guidance, .. } => {
                let auto = Auto::new(space, seed, guidance, min_precision, knowledge);
                Source::Guided(Guided::new(Box::new(auto), guidance, min_precision))
            }
        };
        let when_spent = plan
            .as_sweep()
            .map_or(StopReason::Budget, |_| StopReason::Complete);
        Self {
            source,
            left: plan.trials(),
            open: 0,
            when_spent,
            ended: None,
        }
    }

    /// The next trials, in order. Empty while a guided search awaits outcomes, and once the search
    /// is over.
    pub fn ask(&mut self) -> Vec<Proposal> {
        if self.ended.is_some() {
            return Vec::new();
        }
        let most = self.left as usize;
        let (proposals, if_none) = match &mut self.source {
            _ if most == 0 => (Vec::new(), self.when_spent),
            Source::Listed(list) => (list.take(most.min(CHUNK)).collect(), StopReason::Exhausted),
            Source::Guided(_) if self.open > 0 => return Vec::new(),
            Source::Guided(guided) if guided.has_converged() => (Vec::new(), StopReason::Converged),
            Source::Guided(guided) => (guided.next_round(most), StopReason::Exhausted),
        };
        self.left -= proposals.len() as u64;
        self.open += proposals.len() as u64;
        self.ended = proposals.is_empty().then_some(if_none);
        proposals
    }

    /// Gives the outcome of the oldest open trial, or `None` if it failed. Returns the highest
    /// posterior mean after that trial, where there is a posterior.
    ///
    /// Panics if no trial is open.
    pub fn tell(&mut self, outcome: Option<Outcome>) -> Option<f64> {
        self.open = self
            .open
            .checked_sub(1)
            .expect("an outcome belongs to a trial that was asked");
        if let Source::Guided(guided) = &mut self.source {
            guided.observe(outcome);
        }
        self.estimate().map(|estimate| estimate.score)
    }

    /// `Some` once an `ask` has found the search over and every outcome is told.
    pub fn stop_reason(&self) -> Option<StopReason> {
        self.ended.filter(|_| self.open == 0)
    }

    /// The highest posterior mean of `bayes` or `auto`.
    pub fn estimate(&self) -> Option<Estimate> {
        match &self.source {
            Source::Listed(_) => None,
            Source::Guided(guided) => guided.estimate(),
        }
    }

    /// The posterior of `bayes` at every order × 11 thresholds × 5 `p_min` × 5 `gamma`. Empty for
    /// the other strategies.
    pub fn surface(&self) -> Vec<SurfacePoint> {
        match &self.source {
            Source::Listed(_) => Vec::new(),
            Source::Guided(guided) => guided.surface(),
        }
    }
}
