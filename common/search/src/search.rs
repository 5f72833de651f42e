//! One running search, whatever its strategy.

use std::marker::PhantomData;
use std::sync::Arc;

use portent_forecast::is_precise_enough;
use serde::{Deserialize, Serialize};

use crate::auto::Auto;
use crate::bayes::Bayes;
use crate::draws::Draws;
use crate::guided::Guided;
use crate::plan::Method;
use crate::{Estimate, Knowledge, Outcome, Phase, Plan, Point, Proposal, Setting, SurfacePoint};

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
    /// The word in the `stop_reason` column.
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
///
/// `P` is how it gives a configuration: as a [`Point`], or as a whole [`Setting`].
pub struct Search<P = Point> {
    source: Source,
    min_precision: Option<f64>,
    /// How many more trials the plan allows.
    left: u64,
    /// How many trials were asked for and not yet told.
    open: u64,
    /// The reason to give once `left` is 0.
    when_spent: StopReason,
    ended: Option<StopReason>,
    form: PhantomData<P>,
}

enum Source {
    /// The trials do not depend on any outcome.
    Listed(Box<dyn Iterator<Item = Proposal<Setting>> + Send>),
    Guided(Guided),
}

impl Search {
    /// Starts a search of the paper's parameters. Only `auto` consults `knowledge`.
    pub fn new(plan: &Plan, min_precision: Option<f64>, knowledge: Arc<dyn Knowledge>) -> Self {
        Self::start(plan, min_precision, knowledge)
    }
}

impl<P: From<Setting>> Search<P> {
    /// Starts a search whose space may have further axes. Only `auto` consults `knowledge`.
    pub fn start(plan: &Plan, min_precision: Option<f64>, knowledge: Arc<dyn Knowledge>) -> Self {
        // A minimum that every trial meets must not steer the search.
        let min_precision = min_precision.filter(|&least| !is_precise_enough(None, Some(least)));
        let (space, seed) = (plan.space(), plan.seed);
        let source = match plan.method.clone() {
            Method::Sweep(sweep) => {
                Source::Listed(Box::new((0..sweep.trials()).map(move |trial| Proposal {
                    point: sweep.setting(trial),
                    phase: Phase::Grid,
                    prediction: None,
                })))
            }
            Method::Random => {
                Source::Listed(Box::new(Draws::new(space, seed).map(Proposal::initial)))
            }
            Method::Bayes {
                n0,
                guidance,
                is_focused,
            } => {
                let bayes = Bayes::new(space, seed, n0, guidance, min_precision, is_focused);
                Source::Guided(Guided::new(Box::new(bayes), guidance))
            }
            Method::Auto(guidance) => {
                let auto = Auto::new(space, seed, guidance, min_precision, knowledge);
                Source::Guided(Guided::new(Box::new(auto), guidance))
            }
        };
        Self {
            source,
            left: plan.trials(),
            open: 0,
            when_spent: (plan.as_sweep()).map_or(StopReason::Budget, |_| StopReason::Complete),
            ended: None,
            min_precision,
            form: PhantomData,
        }
    }

    /// The next trials, in order. Empty while a guided search awaits outcomes, and once the search
    /// is over.
    pub fn ask(&mut self) -> Vec<Proposal<P>> {
        if self.ended.is_some() {
            return Vec::new();
        }
        let most = self.left as usize;
        let (proposals, if_none): (Vec<_>, _) = match &mut self.source {
            _ if most == 0 => (Vec::new(), self.when_spent),
            Source::Listed(list) => (list.take(most.min(CHUNK)).collect(), StopReason::Exhausted),
            Source::Guided(_) if self.open > 0 => return Vec::new(),
            Source::Guided(guided) if guided.has_converged() => (Vec::new(), StopReason::Converged),
            Source::Guided(guided) => (guided.next_round(most), StopReason::Exhausted),
        };
        self.left -= proposals.len() as u64;
        self.open += proposals.len() as u64;
        self.ended = proposals.is_empty().then_some(if_none);
        let in_form = |proposal: Proposal<Setting>| Proposal {
            point: P::from(proposal.point),
            phase: proposal.phase,
            prediction: proposal.prediction,
        };
        proposals.into_iter().map(in_form).collect()
    }

    /// Gives the outcome of the oldest open trial, or `None` if it failed. Returns the highest
    /// posterior mean after that trial, where there is a posterior.
    ///
    /// Panics if no trial is open.
    pub fn tell(&mut self, outcome: Option<Outcome>) -> Option<f64> {
        let precision = outcome.and_then(|outcome| outcome.precision);
        self.observe(outcome, is_precise_enough(precision, self.min_precision))
    }

    /// Like [`Search::tell`], for a trial that breaks some limit and so cannot be the best.
    pub fn tell_ineligible(&mut self, outcome: Outcome) -> Option<f64> {
        self.observe(Some(outcome), false)
    }

    fn observe(&mut self, outcome: Option<Outcome>, is_eligible: bool) -> Option<f64> {
        assert!(
            self.open > 0,
            "an outcome belongs to a trial that was asked"
        );
        self.open -= 1;
        if let Source::Guided(guided) = &mut self.source {
            guided.observe(outcome, is_eligible);
        }
        self.estimate().map(|estimate| estimate.score)
    }

    /// `Some` once an `ask` has found the search over and every outcome is told.
    pub fn stop_reason(&self) -> Option<StopReason> {
        self.ended.filter(|_| self.open == 0)
    }

    /// The highest posterior mean of `bayes` or `auto`.
    pub fn estimate(&self) -> Option<Estimate<P>> {
        match &self.source {
            Source::Listed(_) => None,
            Source::Guided(guided) => guided.estimate.map(|Estimate { point, score }| Estimate {
                point: point.into(),
                score,
            }),
        }
    }

    /// The posterior of `bayes` at every order × 11 thresholds × 5 `p_min` × 5 `gamma`. Any
    /// further axes are as at the best trial. It is empty for the other strategies.
    pub fn surface(&self) -> Vec<SurfacePoint<P>> {
        let in_form = |SurfacePoint { point, mean, sd }| SurfacePoint {
            point: P::from(point),
            mean,
            sd,
        };
        match &self.source {
            Source::Listed(_) => Vec::new(),
            Source::Guided(guided) => guided.guide.surface().into_iter().map(in_form).collect(),
        }
    }
}
