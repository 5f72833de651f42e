//! One parameter of a space: its name, its range, and the values that it can ever have.

use crate::Invalid;

/// An axis of whole numbers that is narrower than this is walked one number at a time.
const FEW_NUMBERS: f64 = 12.0;

/// The values of one parameter, both ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The lowest value.
    pub low: f64,
    /// The highest value.
    pub high: f64,
    /// Whether equal ratios, rather than equal differences, are equally far apart.
    pub log: bool,
}

impl Range {
    /// A range of one value.
    pub fn fixed(value: f64) -> Self {
        Self::linear(value, value)
    }

    /// A range in which equal differences are equally far apart.
    pub fn linear(low: f64, high: f64) -> Self {
        Self {
            low,
            high,
            log: false,
        }
    }

    /// Whether it has only one value.
    pub fn is_fixed(&self) -> bool {
        self.low == self.high
    }

    /// The value at a position from 0 to 1. The ends are exact.
    pub(crate) fn at(&self, position: f64) -> f64 {
        if position <= 0.0 {
            self.low
        } else if position >= 1.0 {
            self.high
        } else {
            let scaled = self.scale(self.low) + position * self.width();
            if self.log { libm::exp(scaled) } else { scaled }.clamp(self.low, self.high)
        }
    }

    /// The inverse of [`Range::at`]; 0 for a fixed parameter.
    pub(crate) fn position(&self, value: f64) -> f64 {
        let width = self.width();
        if width > 0.0 {
            (self.scale(value) - self.scale(self.low)) / width
        } else {
            0.0
        }
    }

    /// At most `count` distinct values, evenly spaced from end to end.
    pub(crate) fn spread(&self, count: usize) -> Vec<f64> {
        let mut values: Vec<f64> = (0..count)
            .map(|i| self.tidy(self.at(i as f64 / (count - 1) as f64)))
            .collect();
        values[0] = self.low;
        values[count - 1] = self.high;
        values.dedup();
        values
    }

    /// Rounds to 12 decimals, so that three steps of 0.1 give 0.3, without leaving the range.
    pub(crate) fn tidy(&self, value: f64) -> f64 {
        round_to_12_decimals(value).clamp(self.low, self.high)
    }

    fn scale(&self, value: f64) -> f64 {
        if self.log { libm::log(value) } else { value }
    }

    fn width(&self) -> f64 {
        self.scale(self.high) - self.scale(self.low)
    }
}

pub(crate) fn round_to_12_decimals(value: f64) -> f64 {
    libm::round(value * 1e12) / 1e12
}

/// A parameter that a search may vary.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub(crate) name: &'static str,
    pub(crate) range: Range,
    domain: Domain,
}

/// The values that a parameter can have in any space.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Domain {
    Whole { least: u32, most: u32 },
    Share,
    Probability,
}

impl Axis {
    fn new(name: &'static str, range: Range, domain: Domain) -> Self {
        Self {
            name,
            range,
            domain,
        }
    }

    /// A whole number, whose range must lie from `least` to `most`.
    pub fn whole(name: &'static str, range: Range, least: u32, most: u32) -> Self {
        Self::new(name, range, Domain::Whole { least, most })
    }

    /// A number above 0 and at most 1.
    pub fn share(name: &'static str, range: Range) -> Self {
        Self::new(name, range, Domain::Share)
    }

    pub(crate) fn probability(name: &'static str, range: Range) -> Self {
        Self::new(name, range, Domain::Probability)
    }

    /// The parameter's key in `[space]`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The values that a search may try.
    pub fn range(&self) -> Range {
        self.range
    }

    /// At most `count` distinct values, evenly spaced from end to end. `count` is at least 2.
    pub fn spread(&self, count: usize) -> Vec<f64> {
        let mut values = self.range.spread(count);
        if self.is_whole() {
            values.iter_mut().for_each(|value| *value = value.round());
            values.dedup();
        }
        values
    }

    pub(crate) fn is_whole(&self) -> bool {
        matches!(self.domain, Domain::Whole { .. })
    }

    /// Turns a uniform number into a uniform value. Every whole number has a share of its own,
    /// where rounding would give the lowest and the highest only half of one.
    pub(crate) fn sample(&self, uniform: f64) -> f64 {
        if !self.is_whole() {
            return self.range.at(uniform);
        }
        let high = self.range.high + 1.0;
        libm::floor(Range { high, ..self.range }.at(uniform)).min(self.range.high)
    }

    /// The value that lies `step` of the range further on. A whole number moves by at least 1.
    pub(crate) fn moved(&self, value: f64, step: f64) -> f64 {
        let Range { low, high, .. } = self.range;
        let moved = || self.range.at(self.range.position(value) + step);
        let distance = match self.domain {
            Domain::Whole { .. } if high - low < FEW_NUMBERS => 1.0,
            Domain::Whole { .. } => (moved() - value).abs().round().max(1.0),
            _ => return moved(),
        };
        (value + distance.copysign(step)).clamp(low, high)
    }

    pub(crate) fn check(&self) -> Result<(), Invalid> {
        let (name, Range { low, high, log }) = (self.name, self.range);
        if low.to_bits() == high.to_bits() {
            self.check_domain(low, &[name])?;
        } else {
            self.check_domain(low, &[name, "low"])?;
            self.check_domain(high, &[name, "high"])?;
        }
        if low > high {
            let message = format!("{name} has low = {low} above high = {high}");
            return Err(Invalid::new(&[name], message).help("swap the two"));
        }
        if log && low == 0.0 {
            let message = format!("a log range of {name} cannot start at 0");
            return Err(
                Invalid::new(&[name, "low"], message).help("raise `low`, or remove `log = true`")
            );
        }
        Ok(())
    }

    /// Refuses a value that is not on this axis.
    pub fn check_value(&self, value: f64) -> Result<(), Invalid> {
        let (name, Range { low, high, .. }) = (self.name, self.range);
        if (low..=high).contains(&value) {
            return self.check_domain(value, &[name]);
        }
        let allowed = if low == high {
            format!("fixes it at {low}")
        } else {
            format!("allows {low} to {high}")
        };
        let message = format!("{name} is {value}, but [space] {allowed}");
        let help = format!("use a value inside the space, or widen `space.{name}`");
        Err(Invalid::new(&[name], message).help(help))
    }

    fn check_domain(&self, value: f64, key: &[&'static str]) -> Result<(), Invalid> {
        let (allowed, rule) = match self.domain {
            Domain::Whole { least, most } => (
                (least.into()..=most.into()).contains(&value) && value.fract() == 0.0,
                format!("a whole number from {least} to the limit of {most}"),
            ),
            Domain::Probability => ((0.0..=1.0).contains(&value), "from 0 to 1".to_owned()),
            Domain::Share => (
                value > 0.0 && value <= 1.0,
                "above 0 and at most 1".to_owned(),
            ),
        };
        let refusal = || Invalid::new(key, format!("{} must be {rule}, not {value}", self.name));
        allowed.then_some(()).ok_or_else(refusal)
    }
}
