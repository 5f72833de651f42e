//! The default strategy, which uses what it knows of the problem.
//!
//! - A trial solves the threshold, so the search is over models.
//! - Settings that give the same tree are one candidate ([`ladder`]).
//! - Candidates are alike as far as their trees are ([`shape`]).
//! - The cost is known in advance, so the Gaussian process learns only the MCC ([`outlook`]).
//!
//! The constants in these modules were chosen on the tasks that docs/search.md describes.

mod ladder;
mod opening;
mod outlook;
mod shape;

use std::f64::consts::LN_2;
use std::sync::Arc;

use ladder::{Candidate, Ladder};
use outlook::{Evidence, Outlook};

use crate::acquisition::Standing;
use crate::draws::Uniform;
use crate::guided::Guide;
use crate::{Acquisition, Estimate, Guidance, Knowledge, Outcome, Proposal, Setting, Space};

/// The ladder is first refined after this many trials, and again whenever they have quadrupled.
const TRIALS_BEFORE_REFINING: usize = 48;

pub(crate) struct Auto {
    knowledge: Arc<dyn Knowledge>,
    acquisition: Acquisition,
    /// Whether some trials may prove ineligible.
    has_limits: bool,
    uniform: Uniform,
    ladder: Ladder,
    untried: Vec<Candidate>,
    proposed: Vec<Candidate>,
    /// The trials that may be the best, with their solved thresholds.
    eligible: Vec<Candidate>,
    evidence: Evidence,
    standing: Standing,
    /// A trial fails when its tables are too large, so larger ones are tried last.
    least_failed_work: f64,
}

impl Auto {
    pub(crate) fn new(
        space: &Space,
        seed: u64,
        guidance: Guidance,
        min_precision: Option<f64>,
        knowledge: Arc<dyn Knowledge>,
    ) -> Self {
        Self {
            acquisition: guidance.acquisition,
            has_limits: min_precision.is_some(),
            uniform: Uniform::for_choices(seed),
            ladder: Ladder::new(space, seed, Arc::clone(&knowledge)),
            untried: Vec::new(),
            proposed: Vec::new(),
            eligible: Vec::new(),
            evidence: Evidence::new(guidance.kernel, Arc::clone(&knowledge), space.further()),
            standing: Standing::default(),
            least_failed_work: f64::INFINITY,
            knowledge,
        }
    }

    /// Refines the ladder when that is due, or when nothing on it is left.
    fn replenish(&mut self) {
        while (self.untried.is_empty()
            || self.proposed.len() >= TRIALS_BEFORE_REFINING << (2 * self.ladder.refinements()))
            && self.ladder.refine()
        {
            self.untried = self.ladder.candidates();
            self.untried
                .retain(|new| !self.proposed.iter().any(|old| old.is_same_model(new)));
        }
    }

    fn take(&mut self, mut candidate: Candidate) -> Setting {
        self.untried
            .retain(|other| other.setting != candidate.setting);
        self.ladder.settle(&mut candidate);
        self.proposed.push(candidate);
        candidate.setting
    }

    /// The untried candidate with the highest acquisition value, and its merit.
    fn choose(&mut self, outlook: &Outlook, standing: Standing) -> Option<(Candidate, f64)> {
        self.replenish();
        let rate = |candidate: &Candidate| {
            let (score, log_chance) = (outlook.predict(candidate), outlook.log_chance(candidate));
            let merit = self.acquisition.merit(score, log_chance, standing);
            (candidate.work < self.least_failed_work, merit)
        };
        // If there are too many to rate, one from each group of neighbours is.
        let affordable = outlook.mcc.affordable_ratings();
        let group = self.untried.len().div_ceil(affordable).max(1);
        let mut rated: Vec<_> = (self.untried.chunks_mut(group))
            .map(|group| &mut group[(self.uniform.number() * group.len() as f64) as usize])
            .map(|candidate| (rate(candidate), candidate))
            .collect();
        // An unsettled candidate is rated at the least work that it may have, which flatters it.
        loop {
            let (rating, candidate) = rated
                .iter_mut()
                .max_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
            if candidate.is_settled {
                return Some((**candidate, rating.1));
            }
            self.ladder.settle(candidate);
            *rating = rate(candidate);
        }
    }

    fn take_cheapest(&mut self) -> Option<Setting> {
        self.replenish();
        let cheapest = self.untried.iter().min_by(|a, b| a.work.total_cmp(&b.work));
        Some(self.take(*cheapest?))
    }
}

impl Guide for Auto {
    fn opening(&mut self, most: usize) -> Vec<Setting> {
        self.untried = self.ladder.candidates();
        let mut chosen = opening::choose(&self.untried, &*self.knowledge, &mut self.uniform);
        let given = self.knowledge.first_trials();
        if given.len() >= opening::TRIALS {
            chosen.clear();
        }
        for first in given.into_iter().rev() {
            let first = self.ladder.candidate(first);
            self.untried.retain(|other| !first.is_same_model(other));
            chosen.retain(|other| !first.is_same_model(other));
            chosen.insert(0, first);
        }
        chosen.truncate(most);
        chosen.into_iter().map(|tree| self.take(tree)).collect()
    }

    fn propose(&mut self, size: usize) -> Vec<Proposal<Setting>> {
        let Some(mut outlook) = self.evidence.outlook() else {
            // Every trial so far has failed.
            return (0..size)
                .map_while(|_| self.take_cheapest())
                .map(Proposal::initial)
                .collect();
        };
        let (mut standing, mut round) = (self.standing, Vec::new());
        while round.len() < size
            && let Some((candidate, merit)) = self.choose(&outlook, standing)
        {
            let score = outlook.predict(&candidate);
            let prediction = self.acquisition.prediction(score, merit);
            round.push(Proposal::guided(self.take(candidate), prediction));
            standing.record(score.mean, outlook.log_chance(&candidate) > -LN_2);
            outlook.mcc.believe(&candidate.shape);
        }
        round
    }

    fn observe(&mut self, point: &Setting, outcome: Option<Outcome>, is_eligible: bool) {
        let found = self.proposed.iter().rfind(|tried| tried.setting == *point);
        let mut candidate = *found.expect("only proposals are observed");
        let Some(outcome) = outcome else {
            self.least_failed_work = self.least_failed_work.min(candidate.work);
            return;
        };
        let score_of_cost = outcome.score - self.knowledge.mcc_weight() * outcome.mcc;
        self.has_limits |= !is_eligible;
        if self.has_limits {
            self.evidence.observe_eligibility(&candidate, is_eligible);
        }
        if is_eligible {
            self.evidence
                .observe(&candidate, outcome.mcc, score_of_cost);
            self.standing.record(outcome.score, true);
            candidate.setting.point.threshold = Some(outcome.threshold);
            self.eligible.push(candidate);
        } else {
            // As a model gets worse, ever fewer of its forecasts are precise enough, and the MCC
            // at its solved threshold sinks to 0. One that has none left is the end of that road.
            self.evidence.observe(&candidate, 0.0, score_of_cost);
            self.standing.record(score_of_cost, false);
        }
    }

    /// Among the trials, since no other model has a threshold.
    fn estimate(&self) -> Option<Estimate<Setting>> {
        let outlook = self.evidence.outlook()?;
        let estimate = |tried: &Candidate| Estimate {
            point: tried.setting,
            score: outlook.mean(tried),
        };
        self.eligible
            .iter()
            .map(estimate)
            .max_by(|a, b| a.score.total_cmp(&b.score))
    }
}
