//! `focus = true`: the Gaussian process looks closely at the best scores, and at few trials.
//!
//! Most of a space scores far below its best. A process that must explain those cliffs takes the
//! small differences near the top for noise, though they are what the search is about.

use super::Position;
use crate::gaussian::Normal;

/// The pole lies above the best score by this share of that score's lead over the median.
const SOFTNESS: f64 = 0.5;
/// Past this many trials, the process sees the best, the latest and a spread of the rest. So a
/// proposal's cost does not grow with the budget.
const MOST_SEEN: usize = 48;

/// Stretches scores by the logarithm of their distance from the best.
#[derive(Clone, Copy, Default)]
pub(super) struct Lens {
    /// A little above the best score. Without it, scores stay as they are.
    pole: Option<f64>,
}

#[derive(Default)]
pub(super) struct Focus(Vec<(Position, f64)>);

impl Focus {
    /// Returns what the process is now to see, through the lens.
    pub(super) fn observe(&mut self, input: Position, score: f64) -> (Lens, Vec<(Position, f64)>) {
        self.0.push((input, score));
        let trials = &self.0;
        let mut ranked = Vec::from_iter(0..trials.len());
        ranked.sort_by(|&a, &b| trials[b].1.total_cmp(&trials[a].1));
        let [best, middle] = [0, ranked.len() / 2].map(|rank| trials[ranked[rank]].1);
        let pole = best + SOFTNESS * (best - middle);
        let lens = Lens {
            pole: (pole > best).then_some(pole),
        };

        let mut seen = ranked;
        if seen.len() > MOST_SEEN {
            let third = MOST_SEEN / 3;
            seen.truncate(third);
            seen.extend(trials.len() - third..trials.len());
            seen.extend((0..third).map(|part| part * trials.len() / third));
        }
        seen.sort_unstable();
        seen.dedup();
        let through = |at: usize| (trials[at].0, lens.apply(trials[at].1));
        (lens, seen.into_iter().map(through).collect())
    }
}

impl Lens {
    pub(super) fn apply(self, score: f64) -> f64 {
        self.pole.map_or(score, |pole| -libm::log(pole - score))
    }

    /// Back to the units of the score: the median, and the deviation at its slope.
    pub(super) fn undo(self, Normal { mean, sd }: Normal) -> Normal {
        let Some(pole) = self.pole else {
            return Normal { mean, sd };
        };
        let distance = libm::exp(-mean);
        Normal {
            mean: pole - distance,
            sd: sd * distance,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_process_sees_few_trials_and_the_best_among_them_in_units_that_can_be_undone() {
        let (mut focus, mut best) = (Focus::default(), f64::MIN);
        for trial in 0..300 {
            let score = libm::sin(trial.into());
            best = best.max(score);
            let (lens, seen) = focus.observe([score; 8], score);
            assert!(seen.len() <= MOST_SEEN && seen.iter().any(|it| it.0[0] == best));
            for (input, mean) in seen {
                assert!((lens.undo(Normal { mean, sd: 0.0 }).mean - input[0]).abs() < 1e-12);
            }
        }
    }
}
