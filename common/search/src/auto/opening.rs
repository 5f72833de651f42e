//! The first trials of `auto`: a shallow, a middling and a deep tree, none of them hopelessly costly.

use super::ladder::Candidate;
use crate::Knowledge;
use crate::draws::Uniform;

pub(super) const TRIALS: usize = 3;
/// A model is within reach if this much more MCC would make up for its cost.
const REACH: f64 = 0.5;
/// Where the cost is a time, it is if it has at most this share of the greatest work.
const REACH_IN_WORK: f64 = 0.5;
/// How far, as a share of the greatest depth, chance may move a choice.
const PLAY: f64 = 0.1;

/// Picks at least one of the candidates, and none twice.
pub(super) fn choose(
    candidates: &[Candidate],
    knowledge: &dyn Knowledge,
    uniform: &mut Uniform,
) -> Vec<Candidate> {
    let (least_work, most_work) = extremes(candidates.iter().map(|candidate| candidate.work));
    let is_within_reach = |work: f64| match [work, least_work].map(|it| knowledge.score_of_cost(it))
    {
        [Some(its), Some(best)] => best - its <= REACH * knowledge.mcc_weight(),
        _ => work - least_work <= REACH_IN_WORK * (most_work - least_work),
    };
    // Those that are settled from the start have the highest `gamma`, and so the least work.
    let mut left = candidates.to_vec();
    left.retain(|candidate| candidate.is_settled && is_within_reach(candidate.work));
    let (shallowest, deepest) = extremes(left.iter().map(|candidate| candidate.shape.depth));
    let pick = |stratum: usize| {
        let share = (stratum as f64 + uniform.number()) / TRIALS as f64;
        let wanted = shallowest + share * (deepest - shallowest);
        let miss = |tree: &Candidate| (tree.shape.depth - wanted).abs() + PLAY * uniform.number();
        let misses = left.iter().map(miss);
        let (nearest, _) = misses.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(left.remove(nearest))
    };
    (0..TRIALS).map_while(pick).collect()
}

fn extremes(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
        (low.min(value), high.max(value))
    })
}
