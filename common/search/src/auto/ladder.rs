//! The models worth a trial: each distinct tree once, at a few values of `gamma`.

use std::collections::HashSet;
use std::sync::Arc;

use super::shape::Shape;
use crate::draws::Uniform;
use crate::point::PAPER_AXES;
use crate::{Knowledge, Point, Range, Setting, Space};

/// The steps of `p_min`, on a log scale, and of `gamma`, by square roots, before any refinement.
const P_MIN_STEPS: usize = 48;
const GAMMA_STEPS: usize = 3;
/// Each refinement halves the steps. These many give more values of `gamma` than any budget.
const MOST_REFINEMENTS: u32 = 9;
/// A step of `p_min` costs a look at the counts, so a tree that lies between these is not tried.
const MOST_P_MIN_STEPS: usize = 1_536;
/// At `gamma` = 1/|Σ| the model is uniform and has forgotten the data, so the ladder stops short.
const MOST_SMOOTHING: f64 = 0.9;
/// A space with further axes is covered by at least this many candidates.
const SPREAD: usize = 1_024;

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) setting: Setting,
    pub(super) shape: Shape,
    /// The work at the highest `gamma`, which is the least, until [`Ladder::settle`] is called.
    pub(super) work: f64,
    pub(super) is_settled: bool,
}

impl Candidate {
    /// A finer ladder may reach the same tree by another `p_min`.
    pub(super) fn is_same_model(&self, other: &Self) -> bool {
        let tree = |candidate: &Self| Shape {
            smoothing: 0.0,
            ..candidate.shape
        };
        self.setting.point.gamma == other.setting.point.gamma && tree(self) == tree(other)
    }
}

pub(super) struct Ladder {
    space: Space,
    seed: u64,
    knowledge: Arc<dyn Knowledge>,
    gammas: Range,
    refinements: u32,
}

impl Ladder {
    pub(super) fn new(space: &Space, seed: u64, knowledge: Arc<dyn Knowledge>) -> Self {
        let Range { low, high, .. } = space.ranges().gamma;
        let uniform = 1.0 / knowledge.symbols() as f64;
        let high = if high < uniform {
            high
        } else {
            low.max(MOST_SMOOTHING * uniform)
        };
        Self {
            space: *space,
            seed,
            knowledge,
            gammas: Range::linear(low, high),
            refinements: 0,
        }
    }

    pub(super) fn refinements(&self) -> u32 {
        self.refinements
    }

    /// Returns false if the ladder is as fine as it gets.
    pub(super) fn refine(&mut self) -> bool {
        let can = self.refinements < MOST_REFINEMENTS;
        self.refinements += u32::from(can);
        can
    }

    pub(super) fn candidates(&self) -> Vec<Candidate> {
        let trees = self.trees();
        if self.space.further() == 0 {
            return trees;
        }
        // A grid would grow with every axis, so the trees take turns at evenly spread positions.
        let positions = Uniform::for_choices(self.seed).quasi_random(self.space.axes().len());
        let count = trees.len().max(SPREAD) << self.refinements.min(2);
        let mut seen = HashSet::new();
        let pairs = trees.iter().cycle().zip(positions).take(count);
        let candidates =
            pairs.map(|(&tree, position)| self.extend(tree, self.space.sample(position)));
        candidates
            .filter(|new| seen.insert(new.setting.identity()))
            .collect()
    }

    /// Any setting of the space, on the ladder or not.
    pub(super) fn candidate(&self, setting: Setting) -> Candidate {
        let point = setting.point;
        let works = self.works(point.max_order, point.p_min);
        let mut shape = Shape::of_tree(&works).relative_to(&self.largest());
        shape.smoothing = self.roots().position(point.gamma.sqrt());
        let tree = Candidate {
            setting,
            shape,
            work: self.knowledge.work(&point),
            is_settled: true,
        };
        self.extend(tree, setting)
    }

    /// Gives a tree the values that `setting` has on the further axes.
    fn extend(&self, mut tree: Candidate, setting: Setting) -> Candidate {
        tree.setting.further = setting.further;
        tree.shape.further[PAPER_AXES..]
            .copy_from_slice(&self.space.position(&setting)[PAPER_AXES..]);
        tree.work += self.knowledge.further_work(&tree.setting);
        tree
    }

    fn largest(&self) -> Shape {
        Shape::of_tree(&self.works(self.space.highest_order(), self.space.ranges().p_min.low))
    }

    fn trees(&self) -> Vec<Candidate> {
        let p_mins = Range {
            log: true,
            ..self.space.ranges().p_min
        };
        let largest = self.largest();
        let rungs = p_mins.spread((P_MIN_STEPS << self.refinements).min(MOST_P_MIN_STEPS) + 1);
        let (gammas, orders) = (self.gammas(), self.space.orders());
        let mut candidates = Vec::new();
        for max_order in orders.clone() {
            let mut previous = None;
            for &p_min in rungs.iter().rev() {
                let works = self.works(max_order, p_min);
                let work = works[max_order as usize];
                // A tree that grows takes more work, so equal work means the same tree.
                let as_at_higher_p_min = previous.replace(work) == Some(work);
                let as_at_lower_order =
                    max_order > *orders.start() && works[max_order as usize - 1] == work;
                if as_at_higher_p_min || as_at_lower_order {
                    continue;
                }
                let mut shape = Shape::of_tree(&works).relative_to(&largest);
                for &(gamma, smoothing) in &gammas {
                    shape.smoothing = smoothing;
                    candidates.push(Candidate {
                        setting: Setting::new(model(max_order, p_min, gamma), &[]),
                        shape,
                        work,
                        is_settled: gamma == self.gammas.high,
                    });
                }
            }
        }
        candidates
    }

    /// Finds a candidate's own work. Most never come near a trial, and are spared that.
    pub(super) fn settle(&self, candidate: &mut Candidate) {
        candidate.work = self.knowledge.work(&candidate.setting.point)
            + self.knowledge.further_work(&candidate.setting);
        candidate.is_settled = true;
    }

    /// The ladder's values of `gamma` are evenly spaced by their square roots.
    fn roots(&self) -> Range {
        Range::linear(self.gammas.low.sqrt(), self.gammas.high.sqrt())
    }

    /// Each value, with its position on the ladder.
    fn gammas(&self) -> Vec<(f64, f64)> {
        let (roots, steps) = (self.roots(), GAMMA_STEPS << self.refinements);
        let between = (1..steps).map(|step| step as f64 / steps as f64);
        let mut gammas = vec![(self.gammas.low, 0.0)];
        gammas.extend(between.map(|at| (self.gammas.tidy(roots.at(at) * roots.at(at)), at)));
        gammas.push((self.gammas.high, 1.0));
        gammas.dedup_by_key(|&mut (gamma, _)| gamma);
        gammas
    }

    /// The work at each order from 0 up to this one.
    fn works(&self, highest: u32, p_min: f64) -> Vec<f64> {
        let models = (0..=highest).map(|order| model(order, p_min, self.gammas.high));
        models.map(|model| self.knowledge.work(&model)).collect()
    }
}

fn model(max_order: u32, p_min: f64, gamma: f64) -> Point {
    Point {
        max_order,
        threshold: None,
        p_min,
        gamma,
    }
}
