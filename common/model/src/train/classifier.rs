//! The trees that tell whether a match will come. Their scores are log-odds.
//!
//! A truth is a noisy target: it holds all the luck of the horizon. But the chance of a match within
//! ten events is also that of one within two, or else of one within eight from there. So a counted
//! horizon is learnt in stages, and each stage's forecasts are the next one's targets. This is
//! Sutton's temporal-difference learning. Only the last stage's trees are kept.

use std::time::Instant;

use portent_boost::{Forest, Loss};
use rayon::prelude::*;

use super::boosting::{Ensemble, Learner, Lesson, TreeSettings, note_gains};
use super::examples::{Examples, Row};
use crate::calibration::logistic;

const STAGES: usize = 4;
/// The last stage's targets keep this much of the truth, against the errors of the earlier ones.
const SHARE_OF_TRUTH: f32 = 0.2;

pub(super) struct Classifier {
    pub settings: TreeSettings,
    pub trees: Ensemble,
    pub seconds: f64,
}

impl Classifier {
    /// The trees learn from a sample as it is, since heavy weights would only add noise. That shifts
    /// their log-odds by a constant, which calibration, with the weights, takes back.
    pub fn fit(examples: &Examples, settings: TreeSettings) -> Self {
        let started = Instant::now();
        let truth = |row: &Row| f32::from(row.wait.is_some());
        let truths = Vec::from_iter(examples.rows.iter().map(truth));
        let mut lessons = Lesson::all(examples, |_| true, &truths);
        // A sample lacks the rows that follow its own, and has truths enough.
        if let (Some(horizon), None) = (examples.counted_horizon, examples.sampled) {
            rehearse(examples, settings, horizon, &mut lessons);
        }
        let suited = settings.suited_to(examples);
        let mut greedy = Learner::new(examples, Loss::Logistic, suited.greedy());
        greedy.columns.retain(|&at| examples.columns[at].is_base);
        let randomised = Learner::new(examples, Loss::Logistic, suited.randomised());
        let fitted = [(1.0 / 3.0, greedy), (2.0 / 3.0, randomised)]
            .into_par_iter()
            .map(|(weight, learner)| (weight, learner.fit(examples, &lessons)));
        Self {
            settings,
            trees: Ensemble::new(examples, &fitted.collect::<Vec<_>>(), &lessons),
            seconds: started.elapsed().as_secs_f64(),
        }
    }
}

/// Fits all stages but the last, and leaves the lessons with that one's targets. A fold's targets
/// come from its own trees, so they know nothing of the truths that it tests.
fn rehearse(examples: &Examples, settings: TreeSettings, horizon: usize, lessons: &mut [Lesson]) {
    let learner = Learner::new(examples, Loss::Logistic, settings.hasty().randomised());
    let rows = &examples.rows;
    let all_rows = Vec::from_iter(0..rows.len() as u32);
    let horizons = horizons_of_stages(horizon);
    let first_truths = truths_within(rows, horizons[0]);
    for lesson in &mut *lessons {
        lesson.targets.clone_from(&first_truths);
    }
    for pair in horizons.windows(2) {
        let truths = truths_within(rows, pair[1]);
        let later = later_rows(rows, pair[1] - pair[0]);
        let share = SHARE_OF_TRUTH * f32::from(pair[1] == horizon);
        let forests = learner.fit(examples, lessons);
        note_gains(lessons, &forests);
        let hand_on = |(lesson, forest): (&mut Lesson, Forest)| {
            let scores = forest.predict_rows(&examples.table, &all_rows);
            lesson.targets.clone_from(&truths);
            for row in lesson.train.iter().map(|&row| row as usize) {
                if let Some(later) = later[row] {
                    let forecast = logistic(scores[later as usize]) as f32;
                    lesson.targets[row] = forecast + share * (truths[row] - forecast);
                }
            }
        };
        lessons.par_iter_mut().zip(forests).for_each(hand_on);
    }
}

/// They rise evenly from at least 1 to the whole.
fn horizons_of_stages(horizon: usize) -> Vec<usize> {
    let stages = STAGES.min(horizon);
    (1..=stages).map(|stage| horizon * stage / stages).collect()
}

fn is_true_within(row: &Row, events: usize) -> bool {
    row.wait.is_some_and(|wait| wait <= events as f64)
}

fn truths_within(rows: &[Row], events: usize) -> Vec<f32> {
    let truth = |row| f32::from(is_true_within(row, events));
    rows.iter().map(truth).collect()
}

/// For each row, the one that comes this many events later in its sequence. There is none if a match
/// or the sequence's end comes first.
fn later_rows(rows: &[Row], events: usize) -> Vec<Option<u32>> {
    let (mut next, mut later) = (vec![None; rows.len()], vec![None; rows.len()]);
    for (number, row) in (0..).zip(rows) {
        row.previous.inspect(|&at| next[at as usize] = Some(number));
    }
    // A row's answer follows its predecessor's by one, so only the first of a run must count.
    let step = |at: u32| next[at as usize];
    for (number, row) in rows.iter().enumerate() {
        later[number] = match row.previous {
            Some(previous) => later[previous as usize].and_then(step),
            None => (0..events).try_fold(number as u32, |at, _| step(at)),
        };
    }
    let before_a_match =
        |(later, row): (Option<u32>, _)| later.filter(|_| !is_true_within(row, events));
    later.into_iter().zip(rows).map(before_a_match).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(portent_testing::seeded!(64))]

        #[test]
        fn a_later_row_is_of_the_same_sequence_and_precedes_its_next_match(
            events in prop::collection::vec((0..3_u32, prop::bool::weighted(0.15)), 0..80),
            steps in 1..5_usize,
        ) {
            // Every event is a row here, as where matches are known late.
            let ahead = |at: usize| {
                let events = &events;
                (at + 1..events.len()).filter(move |&other| events[other].0 == events[at].0)
            };
            let row = |at: usize| Row {
                wait: ahead(at).position(|other| events[other].1).map(|passed| passed as f64 + 1.0),
                previous: (0..at).rfind(|&other| events[other].0 == events[at].0).map(|at| at as u32),
                ..Row::default()
            };
            let later = |at: usize| {
                let is_quiet = ahead(at).take(steps).all(|other| !events[other].1);
                ahead(at).nth(steps - 1).filter(|_| is_quiet).map(|at| at as u32)
            };
            let rows = Vec::from_iter((0..events.len()).map(row));
            prop_assert_eq!(later_rows(&rows, steps), Vec::from_iter((0..rows.len()).map(later)));
        }
    }

    #[test]
    fn stages_rise_to_the_horizon() {
        let stages = [1, 3, 10, 100].map(horizons_of_stages);
        assert_eq!(
            stages,
            [&[1][..], &[1, 2, 3], &[2, 5, 7, 10], &[25, 50, 75, 100]]
        );
    }
}
