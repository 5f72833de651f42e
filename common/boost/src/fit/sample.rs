//! The rows that choose one tree's splits, each with its slope packed into one integer.
//!
//! A histogram then takes one addition for a cell, and its sums are exact in any order. Slopes are
//! rounded up or down at random, so that the rounding has no bias.

use super::loss::Slope;
use super::random::Random;

/// More rows would leave too few bits for the slopes, so a larger table is always sampled.
const MOST_ROWS: usize = (1 << 20) - 1;

/// How many rows are looked at to find the size of slope from which a row is always drawn.
const PROBES: usize = 2048;

/// A gradient, a hessian and a count of rows, from the highest bits to the lowest.
pub(super) type Packed = i64;

/// The widths and units of the parts of a [`Packed`], chosen so that no sum of rows overflows.
#[derive(Clone, Copy, Default)]
pub(super) struct Packing {
    hessian_shift: u32,
    gradient_shift: u32,
    pub gradient_unit: f64,
    pub hessian_unit: f64,
}

impl Packing {
    /// For this many rows, with these sums of their absolute gradients and their hessians.
    fn new(rows: usize, gradients: f64, hessians: f64) -> Self {
        let count_bits = usize::BITS - rows.leading_zeros();
        let hessian_bits = ((63 - count_bits) / 2).min(30);
        let gradient_bits = (63 - count_bits - hessian_bits).min(30);
        // Rounding adds up to 1 for each row, and the floats have an error of their own.
        let room = |bits: u32| ((1 << bits) - rows) as f64 * 0.99;
        Self {
            hessian_shift: count_bits,
            gradient_shift: count_bits + hessian_bits,
            gradient_unit: (gradients / room(gradient_bits)).max(1e-30),
            hessian_unit: (hessians / room(hessian_bits)).max(1e-30),
        }
    }

    #[inline]
    pub fn count(&self, sum: Packed) -> i32 {
        sum as i32 & ((1 << self.hessian_shift) - 1)
    }

    /// In units of `hessian_unit`.
    #[inline]
    pub fn hessian(&self, sum: Packed) -> i32 {
        (sum as u64 >> self.hessian_shift) as i32
            & ((1 << (self.gradient_shift - self.hessian_shift)) - 1)
    }

    /// In units of `gradient_unit`.
    #[inline]
    pub fn gradient(&self, sum: Packed) -> i32 {
        (sum >> self.gradient_shift) as i32
    }
}

#[derive(Default)]
pub(super) struct Sample {
    pub rows: Vec<u32>,
    pub packed: Vec<Packed>,
    pub packing: Packing,
    slopes: Vec<Slope>,
}

impl Sample {
    /// Draws about `share` of the rows.
    pub fn draw(&mut self, rows: &[u32], slopes: &[Slope], share: f64, random: &mut Random) {
        let share = share.min(0.8 * MOST_ROWS as f64 / rows.len() as f64);
        rows.clone_into(&mut self.rows);
        slopes.clone_into(&mut self.slopes);
        if share < 1.0 && !rows.is_empty() {
            self.thin(share, random);
        }
        self.pack(random);
    }

    /// Keeps each row with a chance in proportion to the size of its slope, and divides the slope
    /// by that chance. This is Ibragimov and Gusev's minimal variance sampling.
    fn thin(&mut self, share: f64, random: &mut Random) {
        let (gradients, hessians) = totals(&self.slopes);
        // The hessian gives a row without a gradient some chance, which bounds its weight.
        let blend = (0.1 * gradients / hessians.max(f64::MIN_POSITIVE)) as f32;
        let size = |slope: Slope| slope.gradient.abs() + blend * slope.hessian;
        let probes: Vec<f32> = (0..PROBES)
            .map(|_| size(self.slopes[random.below(self.slopes.len())]))
            .collect();
        let certain = certain_size(&probes, share).max(f32::MIN_POSITIVE);
        let mut kept = 0;
        for index in 0..self.rows.len() {
            let slope = self.slopes[index];
            (self.rows[kept], self.slopes[kept]) = (self.rows[index], slope);
            kept += usize::from(fraction(random.bits()) * certain < size(slope));
        }
        self.rows.truncate(kept.min(MOST_ROWS));
        self.slopes.truncate(kept.min(MOST_ROWS));
        for slope in &mut self.slopes {
            let weight = (certain / size(*slope)).max(1.0);
            slope.gradient *= weight;
            slope.hessian *= weight;
        }
    }

    fn pack(&mut self, random: &mut Random) {
        let (gradients, hessians) = totals(&self.slopes);
        let packing = Packing::new(self.rows.len(), gradients, hessians);
        // Slopes are scaled to 16 binary places, which a random fraction then rounds away.
        let scale = |unit: f64| (65536.0 / unit) as f32;
        let (gradient_scale, hessian_scale) =
            (scale(packing.gradient_unit), scale(packing.hessian_unit));
        self.packing = packing;
        self.packed.clear();
        self.packed.extend(self.slopes.iter().map(|slope| {
            let bits = random.bits();
            let round = |scaled: f32, dither: u64| (scaled as i64 + i64::from(dither as u16)) >> 16;
            let gradient = round(slope.gradient * gradient_scale, bits);
            let hessian = round(slope.hessian * hessian_scale, bits >> 16);
            gradient << packing.gradient_shift | hessian << packing.hessian_shift | 1
        }));
    }
}

/// The sums of the absolute gradients and of the hessians.
fn totals(slopes: &[Slope]) -> (f64, f64) {
    let add = |sum: (f64, f64), slope: &Slope| {
        (
            sum.0 + f64::from(slope.gradient.abs()),
            sum.1 + f64::from(slope.hessian),
        )
    };
    slopes.iter().fold((0.0, 0.0), add)
}

/// The size `s` at which chances of `min(1, size / s)` have about the mean `share`.
fn certain_size(sizes: &[f32], share: f64) -> f32 {
    let wanted = share as f32 * sizes.len() as f32;
    (0..5).fold(f32::INFINITY, |certain, _| {
        let large = sizes.iter().filter(|&&size| size >= certain).count();
        let small: f32 = sizes
            .iter()
            .map(|&size| size * f32::from(size < certain))
            .sum();
        small / (wanted - large as f32).max(1.0)
    })
}

/// From 0 up to 1.
#[inline]
fn fraction(bits: u64) -> f32 {
    (bits >> 40) as f32 / (1 << 24) as f32
}
