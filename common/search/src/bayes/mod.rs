//! Bayesian optimisation of the score as a black box: `n0` uniform draws, then a Gaussian process
//! and an acquisition function. It sees configurations and what they scored, and nothing else.

mod focus;
mod hazards;

use std::collections::HashSet;

use focus::{Focus, Lens};
use hazards::Hazards;

use crate::acquisition::Standing;
use crate::draws::{Draws, Uniform};
use crate::gaussian::{Belief, Normal, Prior};
use crate::guided::Guide;
use crate::point::{MOST_AXES, Values};
use crate::surrogate::{Expectation, Posterior, Surrogate};
use crate::{
    Acquisition, Estimate, Guidance, Outcome, Proposal, Setting, Space, SurfacePoint, Sweep,
};

/// A point of the space, in the unit cube.
type Position = Values;

const SCORE: Expectation = Expectation {
    prior: Prior {
        // As a rule the score changes fastest with the threshold, and slowest with `gamma`.
        length_scales: [
            Belief::new(0.6, 1.0),
            Belief::new(0.35, 1.0),
            Belief::new(1.0, 1.0),
            Belief::new(2.5, 1.0),
        ],
        further: 0,
        signal: Belief::new(2.0, 1.0),
        noise: Belief::new(1e-4, 2.0),
    },
    least_sd: 0.0,
    // Trials gather where scores are high, so their mean flatters the rest of the space.
    pessimism: 1.0,
};

/// Through the lens, poor scores lie close to the mean, so the unexplored must lie further below it.
const FOCUSED: Expectation = Expectation {
    pessimism: 2.0,
    ..SCORE
};

/// How many of the best candidates start a local search.
const CLIMBS: usize = 3;
/// A local search takes steps of these shares of a range, in turn.
const STEPS: [f64; 5] = [0.1, 0.04, 0.016, 0.006, 0.002];
const MOST_MOVES_PER_STEP: usize = 8;

pub(crate) struct Bayes {
    space: Space,
    n0: usize,
    acquisition: Acquisition,
    draws: Draws,
    uniform: Uniform,
    proposed: HashSet<[u64; MOST_AXES]>,
    score: Surrogate<Position>,
    hazards: Hazards,
    /// The best trial that counts.
    best: Option<Setting>,
    standing: Standing,
    focus: Option<Focus>,
    lens: Lens,
}

/// A setting, with what a climb maximises as its score: a posterior mean, or an acquisition value.
type Rated = Estimate<Setting>;

impl Bayes {
    pub(crate) fn new(
        space: &Space,
        seed: u64,
        n0: u64,
        guidance: Guidance,
        min_precision: Option<f64>,
        is_focused: bool,
    ) -> Self {
        let expectation = if is_focused { FOCUSED } else { SCORE };
        Self {
            space: *space,
            n0: n0 as usize,
            acquisition: guidance.acquisition,
            draws: Draws::new(space, seed),
            uniform: Uniform::for_choices(seed),
            proposed: HashSet::new(),
            score: Surrogate::new(guidance.kernel, expectation, space.further()),
            hazards: Hazards::new(guidance.kernel, min_precision, space.further()),
            best: None,
            standing: Standing::default(),
            focus: is_focused.then(Focus::default),
            lens: Lens::default(),
        }
    }

    fn draw(&mut self, count: usize) -> Vec<Setting> {
        let is_new = |point: &Setting| self.proposed.insert(point.identity());
        self.draws.by_ref().filter(is_new).take(count).collect()
    }

    /// The new point with the highest acquisition value.
    fn choose(
        &mut self,
        posterior: &Posterior<Position>,
        standing: Standing,
    ) -> Option<Proposal<Setting>> {
        let count = posterior.affordable_ratings();
        let positions = self.uniform.quasi_random(self.space.axes().len());
        let candidates = positions.take(count).map(|at| self.space.sample(at));
        let best = self.maximise(candidates, |point| {
            (!self.proposed.contains(&point.identity())).then(|| {
                let input = self.space.position(point);
                let log_chance = self.hazards.log_chance(&input);
                self.acquisition
                    .merit(posterior.predict(&input), log_chance, standing)
            })
        })?;
        self.proposed.insert(best.point.identity());
        let score = posterior.predict(&self.space.position(&best.point));
        let prediction = self
            .acquisition
            .prediction(self.lens.undo(score), best.score);
        Some(Proposal::guided(best.point, prediction))
    }

    /// Climbs from the best few candidates, and from the best trial. `rate` gives `None` for a
    /// point that is ruled out.
    fn maximise(
        &self,
        candidates: impl Iterator<Item = Setting>,
        rate: impl Fn(&Setting) -> Option<f64>,
    ) -> Option<Rated> {
        let rated = |point: Setting| rate(&point).map(|score| Rated { point, score });
        let mut starts: Vec<Rated> = candidates.filter_map(rated).collect();
        starts.sort_by(|a, b| b.score.total_cmp(&a.score));
        starts.truncate(CLIMBS);
        let best_neighbour = |point: &Setting, step: f64| {
            highest(self.space.neighbours(point, step).filter_map(rated))
        };
        starts.extend(self.best.and_then(|best| best_neighbour(&best, STEPS[2])));
        highest(starts.into_iter().map(|mut at| {
            for step in STEPS {
                for _ in 0..MOST_MOVES_PER_STEP {
                    match best_neighbour(&at.point, step) {
                        Some(next) if next.score > at.score => at = next,
                        _ => break,
                    }
                }
            }
            at
        }))
    }
}

fn highest(rated: impl Iterator<Item = Rated>) -> Option<Rated> {
    rated.max_by(|a, b| a.score.total_cmp(&b.score))
}

impl Guide for Bayes {
    fn opening(&mut self, most: usize) -> Vec<Setting> {
        self.draw(self.n0.min(most))
    }

    fn propose(&mut self, size: usize) -> Vec<Proposal<Setting>> {
        let Some(mut posterior) = self.score.posterior().cloned() else {
            // Every trial so far has failed.
            return self.draw(size).into_iter().map(Proposal::initial).collect();
        };
        let (mut standing, mut round) = (self.standing.map(|it| self.lens.apply(it)), Vec::new());
        while round.len() < size
            && let Some(proposal) = self.choose(&posterior, standing)
        {
            let input = self.space.position(&proposal.point);
            standing.record(posterior.mean(&input), self.hazards.allow(&input));
            posterior.believe(&input);
            round.push(proposal);
        }
        round
    }

    fn observe(&mut self, point: &Setting, outcome: Option<Outcome>, is_eligible: bool) {
        let input = self.space.position(point);
        self.hazards.observe(input, outcome, is_eligible);
        let Some(outcome) = outcome else { return };
        match &mut self.focus {
            None => self.score.observe(input, outcome.score),
            Some(focus) => {
                let seen;
                (self.lens, seen) = focus.observe(input, outcome.score);
                self.score.replace(seen);
            }
        }
        if self.standing.record(outcome.score, is_eligible) {
            self.best = Some(*point);
        }
    }

    fn estimate(&self) -> Option<Estimate<Setting>> {
        let posterior = self.score.posterior()?;
        let surface = Sweep::surface(&self.space, self.best);
        let candidates = surface.settings().chain(self.best);
        let mean = |input| posterior.mean(&input);
        let score = |input| {
            self.lens
                .undo(Normal {
                    mean: mean(input),
                    sd: 0.0,
                })
                .mean
        };
        self.maximise(candidates, |point| {
            let input = self.space.position(point);
            self.hazards.allow(&input).then(|| score(input))
        })
    }

    fn surface(&self) -> Vec<SurfacePoint<Setting>> {
        let Some(posterior) = self.score.posterior() else {
            return Vec::new();
        };
        let at = |point| {
            let Normal { mean, sd } = self
                .lens
                .undo(posterior.predict(&self.space.position(&point)));
            SurfacePoint { point, mean, sd }
        };
        let surface = Sweep::surface(&self.space, self.best);
        surface.settings().map(at).collect()
    }
}
