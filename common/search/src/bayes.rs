//! Bayesian optimisation of the score as a black box: `n0` uniform draws, then a Gaussian process
//! and an acquisition function. It knows nothing of what the parameters mean.

use std::collections::HashSet;

use crate::acquisition::Standing;
use crate::draws::{Draws, Uniform};
use crate::gaussian::{Belief, Prior};
use crate::guided::Guide;
use crate::surrogate::{Fitted, Hazards, Surrogate};
use crate::{
    Acquisition, Estimate, Guidance, Outcome, Point, Proposal, Space, SurfacePoint, Sweep,
};

const PRIOR: Prior = Prior {
    length_scales: [Belief {
        median: 0.6,
        spread: 1.0,
    }; 4],
    signal: Belief {
        median: 1.0,
        spread: 1.0,
    },
    noise: Belief {
        median: 1e-3,
        spread: 2.0,
    },
};

/// How many quasi-random points are rated for a proposal.
const CANDIDATES: usize = 2_000;
/// A rating costs the square of the observations, so past this many, fewer points are rated.
const OBSERVATIONS_AT_FULL_EFFORT: usize = 50;
/// How many of the best candidates start a local search.
const CLIMBS: usize = 3;
/// A local search takes steps of these shares of a range, in turn.
const STEPS: [f64; 5] = [0.1, 0.04, 0.016, 0.006, 0.002];
const MOST_MOVES_PER_STEP: usize = 8;

pub(crate) struct Bayes {
    space: Space,
    n0: usize,
    acquisition: Acquisition,
    min_precision: Option<f64>,
    draws: Draws,
    uniform: Uniform,
    proposed: HashSet<[u64; 4]>,
    score: Surrogate,
    hazards: Hazards,
    /// The best trial that counts.
    best: Option<Rated>,
    worst_score: f64,
}

#[derive(Clone, Copy)]
struct Rated {
    point: Point,
    rating: f64,
}

impl Bayes {
    pub(crate) fn new(
        space: &Space,
        seed: u64,
        n0: u64,
        guidance: Guidance,
        min_precision: Option<f64>,
    ) -> Self {
        Self {
            space: *space,
            n0: n0 as usize,
            acquisition: guidance.acquisition,
            min_precision,
            draws: Draws::new(space, seed),
            uniform: Uniform::for_choices(seed),
            proposed: HashSet::new(),
            score: Surrogate::new(guidance.kernel, PRIOR),
            hazards: Hazards::new(guidance.kernel, PRIOR, min_precision),
            best: None,
            worst_score: f64::INFINITY,
        }
    }

    fn draw(&mut self, count: usize) -> Vec<Point> {
        let fresh = self
            .draws
            .by_ref()
            .filter(|point| self.proposed.insert(point.identity()));
        fresh.take(count).collect()
    }

    /// The new point with the highest acquisition value.
    fn choose(&mut self, posterior: &Fitted, standing: Standing) -> Option<Proposal> {
        let effort = OBSERVATIONS_AT_FULL_EFFORT as f64 / self.proposed.len() as f64;
        let count = (CANDIDATES as f64 * effort.min(1.0)) as usize;
        let candidates = self
            .uniform
            .quasi_random()
            .take(count)
            .map(|u| self.space.sample(u));
        let Rated { point, rating } = self.maximise(candidates, |point| {
            (!self.proposed.contains(&point.identity())).then(|| {
                let input = self.space.position(point);
                let log_chance = self.hazards.log_chance(&input);
                self.acquisition
                    .merit(posterior.predict(&input), log_chance, standing)
            })
        })?;
        self.proposed.insert(point.identity());
        let score = posterior.predict(&self.space.position(&point));
        Some(Proposal::guided(
            point,
            self.acquisition.prediction(score, rating),
        ))
    }

    /// Climbs from the best few candidates, and from the best trial. `rate` gives `None` for a
    /// point that is ruled out.
    fn maximise(
        &self,
        candidates: impl Iterator<Item = Point>,
        rate: impl Fn(&Point) -> Option<f64>,
    ) -> Option<Rated> {
        let rated = |point: Point| rate(&point).map(|rating| Rated { point, rating });
        let mut starts: Vec<Rated> = candidates.filter_map(rated).collect();
        starts.sort_by(|a, b| b.rating.total_cmp(&a.rating));
        starts.truncate(CLIMBS);
        let best_neighbour = |point: &Point, step: f64| {
            highest(
                self.space
                    .neighbours(point, step)
                    .into_iter()
                    .filter_map(rated),
            )
        };
        starts.extend(
            self.best
                .and_then(|best| best_neighbour(&best.point, STEPS[2])),
        );
        highest(starts.into_iter().map(|mut at| {
            for step in STEPS {
                for _ in 0..MOST_MOVES_PER_STEP {
                    match best_neighbour(&at.point, step) {
                        Some(next) if next.rating > at.rating => at = next,
                        _ => break,
                    }
                }
            }
            at
        }))
    }
}

fn highest(rated: impl Iterator<Item = Rated>) -> Option<Rated> {
    rated.max_by(|a, b| a.rating.total_cmp(&b.rating))
}

impl Guide for Bayes {
    fn opening(&mut self, most: usize) -> Vec<Point> {
        self.draw(self.n0.min(most))
    }

    fn propose(&mut self, size: usize) -> Vec<Proposal> {
        let Some(mut posterior) = self.score.posterior().cloned() else {
            // Every trial so far has failed.
            return self.draw(size).into_iter().map(Proposal::initial).collect();
        };
        let worst = self.worst_score;
        let mut standing = Standing {
            best: self.best.map_or(worst, |best| best.rating),
            worst,
        };
        let mut round = Vec::with_capacity(size);
        while round.len() < size
            && let Some(proposal) = self.choose(&posterior, standing)
        {
            let input = self.space.position(&proposal.point);
            let believed = posterior.mean(&input);
            posterior.add(&input, believed);
            if self.hazards.allow(&input) {
                standing.best = standing.best.max(believed);
            }
            round.push(proposal);
        }
        round
    }

    fn observe(&mut self, point: &Point, outcome: Option<Outcome>) {
        let input = self.space.position(point);
        self.hazards.observe(input, outcome);
        let Some(outcome) = outcome else { return };
        self.score.observe(input, outcome.score);
        self.worst_score = self.worst_score.min(outcome.score);
        if outcome.meets(self.min_precision) && self.best.is_none_or(|b| outcome.score > b.rating) {
            self.best = Some(Rated {
                point: *point,
                rating: outcome.score,
            });
        }
    }

    fn estimate(&self) -> Option<Estimate> {
        let posterior = self.score.posterior()?;
        let surface = Sweep::surface(&self.space);
        let candidates = surface.points().chain(self.best.map(|best| best.point));
        let Rated { point, rating } = self.maximise(candidates, |point| {
            let input = self.space.position(point);
            self.hazards.allow(&input).then(|| posterior.mean(&input))
        })?;
        Some(Estimate {
            point,
            score: rating,
        })
    }

    fn surface(&self) -> Vec<SurfacePoint> {
        let Some(posterior) = self.score.posterior() else {
            return Vec::new();
        };
        let at = |point| {
            let score = posterior.predict(&self.space.position(&point));
            SurfacePoint {
                point,
                mean: score.mean,
                sd: score.sd,
            }
        };
        Sweep::surface(&self.space).points().map(at).collect()
    }
}
