//! Random draws made from raw bits, so that no library's update can change a simulation.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

pub(super) struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// Uniform in [0, 1).
    fn unit(&mut self) -> f64 {
        f64::from(self.0.next_u32()) / (1u64 << 32) as f64
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.unit()
    }

    /// Uniform over `low..=high`.
    pub fn whole(&mut self, low: i64, high: i64) -> i64 {
        low + ((high - low + 1) as f64 * self.unit()) as i64
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[(choices.len() as f64 * self.unit()) as usize]
    }

    /// Nearly normal around zero: the sum of four uniform bytes, whose deviation is 147.8.
    pub fn noise(&mut self, deviation: f64) -> f64 {
        let bytes = self.0.next_u32().to_le_bytes();
        let sum: i32 = bytes.into_iter().map(i32::from).sum();
        f64::from(sum - 510) / 147.8 * deviation
    }

    /// Log-normal, with `spread` the deviation of the logarithm.
    pub fn around(&mut self, median: f64, spread: f64) -> f64 {
        median * libm::exp(self.noise(spread))
    }

    /// The wait for the next event of a Poisson process.
    pub fn wait(&mut self, mean: f64) -> f64 {
        -mean * libm::log(1.0 - self.unit())
    }
}
