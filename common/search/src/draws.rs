//! Seeded points. Bits become numbers here, not in a library whose distributions may change
//! between versions.

use std::collections::HashSet;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::point::{MOST_AXES, Values};
use crate::{Setting, Space};

/// This many repeats in a row mean that the space has run out. The rarest of 12 orders on a log
/// scale comes up once in 32 draws, and is missed this often with a probability of 1e-28.
const REPEATS_AT_EXHAUSTION: usize = 2_000;

/// A stream of uniform numbers.
pub(crate) struct Uniform(ChaCha8Rng);

impl Uniform {
    /// The stream for a strategy's own choices, which leaves its [`Draws`] undisturbed.
    pub(crate) fn for_choices(seed: u64) -> Self {
        Self::stream(seed, 1)
    }

    fn stream(seed: u64, stream: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        let mut generator = ChaCha8Rng::from_seed(key);
        generator.set_stream(stream);
        Self(generator)
    }

    /// The number is at least 0 and below 1.
    pub(crate) fn number(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    #[cfg(test)]
    pub(crate) fn numbers<const N: usize>(&mut self) -> [f64; N] {
        std::array::from_fn(|_| self.number())
    }

    /// A point of the unit cube.
    fn position(&mut self, dimensions: usize) -> Values {
        let mut position = [0.0; MOST_AXES];
        position[..dimensions].fill_with(|| self.number());
        position
    }

    /// Points that fill the unit cube of d dimensions evenly from a random start: the additive
    /// recurrence whose steps are the inverse powers of the root of xᵈ⁺¹ = x + 1.
    pub(crate) fn quasi_random(
        &mut self,
        dimensions: usize,
    ) -> impl Iterator<Item = Values> + use<> {
        let mut steps = [0.0; MOST_AXES];
        let root = root(dimensions);
        for (axis, step) in steps[..dimensions].iter_mut().enumerate() {
            *step = libm::pow(root, -1.0 - axis as f64);
        }
        std::iter::successors(Some(self.position(dimensions)), move |last: &Values| {
            Some(std::array::from_fn(|axis| {
                (last[axis] + steps[axis]).fract()
            }))
        })
    }
}

/// Solves xᵈ⁺¹ = x + 1. Each round gains more than two bits.
fn root(dimensions: usize) -> f64 {
    (0..32).fold(1.0, |x, _| {
        libm::pow(x + 1.0, 1.0 / (dimensions + 1) as f64)
    })
}

/// Uniform points of a space, without repeats. The i-th depends on the seed, the space and i alone.
pub(crate) struct Draws {
    space: Space,
    uniform: Uniform,
    /// It keeps fingerprints, because ten million whole points would take 500 MB. A collision only
    /// skips a draw, the same one every time.
    drawn: HashSet<u64>,
}

impl Draws {
    pub(crate) fn new(space: &Space, seed: u64) -> Self {
        Self {
            space: *space,
            uniform: Uniform::stream(seed, 0),
            drawn: HashSet::new(),
        }
    }
}

impl Iterator for Draws {
    type Item = Setting;

    fn next(&mut self) -> Option<Setting> {
        let dimensions = self.space.axes().len();
        (0..REPEATS_AT_EXHAUSTION)
            .map(|_| self.space.sample(self.uniform.position(dimensions)))
            .find(|point| {
                self.drawn
                    .insert(fingerprint(&point.identity()[..dimensions]))
            })
    }
}

fn fingerprint(identity: &[u64]) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    identity.iter().fold(0, |hash, word| {
        (hash ^ word).wrapping_mul(ODD).rotate_left(29)
    })
}

#[test]
fn the_root_for_four_axes_is_exact() {
    assert_eq!(root(4), 1.167_303_978_261_418_7);
}
