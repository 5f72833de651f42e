//! Finds how fast sequences should correct the trees, and what they have learnt by the holdout.

use portent_boost::{Forest, Loss};
use rayon::prelude::*;

use super::offer::Offer;
use super::walk::{Visit, walk};
use super::{Task, Truths};
use crate::Horizon;
use crate::corrections::{Corrections, Learning, Placing};

const STEPS: [f32; 5] = [0.025, 0.05, 0.1, 0.2, 0.4];
/// The folds overrate long steps: their trees are worse than the deployed ones, and their sequences
/// must learn all within one block.
const SHARE_OF_STEP: f32 = 0.5;
/// Corrections take memory for every key, so they must lower the loss by this share.
const LEAST_GAIN: f64 = 0.001;

/// An event, and what one of the forests makes of it.
#[derive(Default)]
struct Scored {
    event: usize,
    forest: usize,
    /// `None` at a match.
    placing: Option<Placing>,
}

/// The step that serves the folds' `forests` best on the events that they test, if any serves.
pub(super) fn choose_step(task: &Task, offer: &Offer, forests: &[Forest]) -> Option<f32> {
    // A sequence can learn only if it finds out, as it goes, which forecasts were true and which false.
    let learns_truths = task.horizon() != Horizon::End && task.recogniser().match_delay().is_none();
    // The threshold keeps the budget for uncorrected forecasts, and corrected ones cross it more often.
    if !learns_truths || task.has_alert_budget {
        return None;
    }
    let (truths, fold_of) = (Truths::of(task), task.split.fold_of_event());
    let tested_by = |event: usize| fold_of(event).filter(|_| event >= task.dataset.lead_in());
    let scored = score((task, offer, &truths), forests, tested_by);
    let loss = |step: f32| {
        let mut sum = 0.0;
        replay(task, step, &scored, |event, log_odds, correction| {
            let loss = |truth: bool| Loss::Logistic.of(log_odds + correction, truth.into());
            sum += truths.is_true(event).map_or(0.0, loss);
        });
        sum
    };
    let losses = STEPS.into_par_iter().map(|step| (step, loss(step)));
    let (step, lowest) = losses.min_by(|a, b| a.1.total_cmp(&b.1))?;
    (lowest < (1.0 - LEAST_GAIN) * loss(0.0)).then_some(SHARE_OF_STEP * step)
}

/// Each event's correction, which is 0 outside the holdout. It is the one that a forecaster would
/// have, after reading all the data as one stream.
pub(super) fn of_holdout(task: &Task, offer: &Offer, deployed: &Forest, step: f32) -> Vec<f64> {
    let events = &task.dataset.events;
    let mut reaches_holdout = vec![false; task.dataset.key_of_sequence.len()];
    for (rank, event) in events.iter().enumerate() {
        reaches_holdout[event.sequence as usize] |= task.split.is_held_out(rank);
    }
    let scored = score(
        (task, offer, &Truths::of_stream(task.dataset)),
        std::slice::from_ref(deployed),
        |event| reaches_holdout[events[event].sequence as usize].then_some(0),
    );
    let mut corrections = vec![0.0; events.len()];
    replay(task, step, &scored, |event, _, correction| {
        if task.split.is_held_out(event) {
            corrections[event] = correction;
        }
    });
    corrections
}

/// The events that have a forest, sequence after sequence.
fn score(
    (task, offer, truths): (&Task, &Offer, &Truths),
    forests: &[Forest],
    forest_of: impl Fn(usize) -> Option<usize> + Sync,
) -> Vec<Scored> {
    let visit = |Visit { event, inputs, .. }: Visit| {
        let forest = forest_of(event).expect("only events with a forest are visited");
        let placing = || Placing::new(&forests[forest], inputs, forests[forest].predict(inputs));
        Scored {
            event,
            forest,
            placing: (!truths.learns_of_match[event]).then(placing),
        }
    };
    let mut scored = walk((task, offer, truths), |at| forest_of(at).is_some(), visit);
    scored.sort_by_key(|scored| task.dataset.events[scored.event].sequence);
    scored
}

/// Gives `take` each forecast's event, log-odds and correction. A sequence starts afresh with each forest.
fn replay(task: &Task, step: f32, scored: &[Scored], mut take: impl FnMut(usize, f64, f64)) {
    let (events, horizon) = (&task.dataset.events, task.horizon());
    let learning = Learning { step, horizon };
    let learner = |scored: &Scored| (events[scored.event].sequence, scored.forest);
    for run in scored.chunk_by(|a, b| learner(a) == learner(b)) {
        let mut corrections = Corrections::default();
        for &Scored { event, placing, .. } in run {
            let is_match = placing.is_none();
            corrections.learn(learning, events[event].time, is_match);
            if let Some(placing) = placing {
                let correction = corrections.correct(learning, placing);
                take(event, placing.log_odds, correction);
            }
        }
    }
}
