//! The default strategy. A trial solves the threshold, so the search has three dimensions.

use std::sync::Arc;

use crate::bayes::Bayes;
use crate::guided::Guide;
use crate::{Estimate, Guidance, Knowledge, Outcome, Parameters, Point, Proposal, Range, Space};

pub(crate) struct Auto {
    inner: Bayes,
    threshold: f64,
}

impl Auto {
    pub(crate) fn new(
        space: &Space,
        seed: u64,
        guidance: Guidance,
        min_precision: Option<f64>,
        _: Arc<dyn Knowledge>,
    ) -> Self {
        let threshold = space.ranges().threshold.low;
        let ranges = Parameters {
            threshold: Range::fixed(threshold),
            ..*space.ranges()
        };
        let space = Space::new(ranges).expect("part of a checked space");
        Self {
            inner: Bayes::new(&space, seed, 4, guidance, min_precision),
            threshold,
        }
    }
}

impl Guide for Auto {
    fn opening(&mut self, most: usize) -> Vec<Point> {
        self.inner
            .opening(most)
            .into_iter()
            .map(|p| Point {
                threshold: None,
                ..p
            })
            .collect()
    }

    fn propose(&mut self, size: usize) -> Vec<Proposal> {
        let mut round = self.inner.propose(size);
        round
            .iter_mut()
            .for_each(|proposal| proposal.point.threshold = None);
        round
    }

    fn observe(&mut self, point: &Point, outcome: Option<Outcome>) {
        self.inner.observe(
            &Point {
                threshold: Some(self.threshold),
                ..*point
            },
            outcome,
        );
    }

    fn estimate(&self) -> Option<Estimate> {
        None
    }
}
