//! The box that every configuration lies in, and its mapping to the unit cube.

use serde::{Deserialize, Serialize};

use crate::Invalid;

pub(crate) const HIGHEST_ORDER: f64 = 12.0;

/// The parameters' names, in the order of every `[_; 4]` in this crate.
pub(crate) const NAMES: [&str; 4] = ["max_order", "threshold", "p_min", "gamma"];
/// Where the only whole-numbered parameter stands in that order.
pub(crate) const ORDER: usize = 0;

/// One value for each parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Parameters<T> {
    pub max_order: T,
    pub threshold: T,
    pub p_min: T,
    pub gamma: T,
}

impl<T> Parameters<T> {
    pub(crate) fn into_array(self) -> [T; 4] {
        [self.max_order, self.threshold, self.p_min, self.gamma]
    }
}

/// A configuration to try.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub max_order: u32,
    /// `None` asks for the best threshold inside the space.
    pub threshold: Option<f64>,
    pub p_min: f64,
    pub gamma: f64,
}

impl Point {
    pub(crate) fn from_values([max_order, threshold, p_min, gamma]: [f64; 4]) -> Self {
        Self {
            max_order: max_order as u32,
            threshold: Some(threshold),
            p_min,
            gamma,
        }
    }

    fn values(&self) -> [Option<f64>; 4] {
        [
            Some(self.max_order.into()),
            self.threshold,
            Some(self.p_min),
            Some(self.gamma),
        ]
    }

    /// Equal for equal points, and fit for a set.
    pub(crate) fn identity(&self) -> [u64; 4] {
        // Adding zero turns -0.0 into 0.0.
        self.values()
            .map(|value| value.map_or(u64::MAX, |value| (value + 0.0).to_bits()))
    }
}

/// The values of one parameter, both ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    /// Whether equal ratios, rather than equal differences, are equally far apart.
    pub log: bool,
}

impl Range {
    pub fn fixed(value: f64) -> Self {
        Self::linear(value, value)
    }

    pub fn linear(low: f64, high: f64) -> Self {
        Self {
            low,
            high,
            log: false,
        }
    }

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

/// The checked ranges of all four parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Space(Parameters<Range>);

impl Default for Space {
    fn default() -> Self {
        Self(Parameters {
            max_order: Range::linear(1.0, 5.0),
            threshold: Range::linear(0.0, 1.0),
            p_min: Range::linear(0.0001, 0.01),
            gamma: Range::linear(0.0001, 0.01),
        })
    }
}

impl Space {
    pub fn new(ranges: Parameters<Range>) -> Result<Self, Invalid> {
        for (name, range) in NAMES.into_iter().zip(ranges.into_array()) {
            check_range(name, range)?;
        }
        Ok(Self(ranges))
    }

    pub fn ranges(&self) -> &Parameters<Range> {
        &self.0
    }

    pub fn highest_order(&self) -> u32 {
        self.0.max_order.high as u32
    }

    /// The point with these values, if it lies inside the space.
    pub fn point(
        &self,
        max_order: f64,
        threshold: Option<f64>,
        p_min: f64,
        gamma: f64,
    ) -> Result<Point, Invalid> {
        for (axis, value) in [Some(max_order), threshold, Some(p_min), Some(gamma)]
            .into_iter()
            .enumerate()
        {
            value.map_or(Ok(()), |value| self.check_value(axis, value))?;
        }
        Ok(Point {
            max_order: max_order as u32,
            threshold,
            p_min,
            gamma,
        })
    }

    pub(crate) fn check_value(&self, axis: usize, value: f64) -> Result<(), Invalid> {
        let (name, Range { low, high, .. }) = (NAMES[axis], self.axes()[axis]);
        if (low..=high).contains(&value) {
            return check_domain(name, value, &[name]);
        }
        let allowed = if low == high {
            format!("fixes it at {low}")
        } else {
            format!("allows {low} to {high}")
        };
        Err(
            Invalid::new(&[name], format!("{name} is {value}, but [space] {allowed}")).help(
                format!("use a value inside the space, or widen `space.{name}`"),
            ),
        )
    }

    pub(crate) fn axes(&self) -> [Range; 4] {
        self.0.into_array()
    }

    pub(crate) fn orders(&self) -> std::ops::RangeInclusive<u32> {
        self.0.max_order.low as u32..=self.highest_order()
    }

    /// Turns four uniform numbers into a uniform point: every order has a share of its own,
    /// where rounding would give the lowest and the highest only half of one.
    pub(crate) fn sample(&self, uniform: [f64; 4]) -> Point {
        let axes = self.axes();
        let mut values: [f64; 4] = std::array::from_fn(|axis| axes[axis].at(uniform[axis]));
        let orders = axes[ORDER];
        let widened = Range {
            high: orders.high + 1.0,
            ..orders
        };
        values[ORDER] = libm::floor(widened.at(uniform[ORDER])).min(orders.high);
        Point::from_values(values)
    }

    /// Where a point lies in the unit cube. An open threshold counts as the lowest.
    pub(crate) fn position(&self, point: &Point) -> [f64; 4] {
        let (axes, values) = (self.axes(), point.values());
        std::array::from_fn(|axis| values[axis].map_or(0.0, |value| axes[axis].position(value)))
    }

    /// The points one step away along one axis: `step` of the range, or a single order.
    pub(crate) fn neighbours(&self, point: &Point, step: f64) -> Vec<Point> {
        let values = point.values().map(Option::unwrap_or_default);
        let mut neighbours = Vec::with_capacity(8);
        for (axis, range) in self.axes().into_iter().enumerate() {
            for direction in [-1.0, 1.0] {
                let mut moved = values;
                moved[axis] = match axis {
                    ORDER => (values[axis] + direction).clamp(range.low, range.high),
                    _ => range.at(range.position(values[axis]) + direction * step),
                };
                if moved != values {
                    neighbours.push(Point::from_values(moved));
                }
            }
        }
        neighbours
    }
}

fn check_range(name: &'static str, range: Range) -> Result<(), Invalid> {
    let Range { low, high, log } = range;
    if low.to_bits() == high.to_bits() {
        check_domain(name, low, &[name])?;
    } else {
        check_domain(name, low, &[name, "low"])?;
        check_domain(name, high, &[name, "high"])?;
    }
    if low > high {
        return Err(Invalid::new(
            &[name],
            format!("{name} has low = {low} above high = {high}"),
        )
        .help("swap the two"));
    }
    if log && low == 0.0 {
        return Err(Invalid::new(
            &[name, "low"],
            format!("a log range of {name} cannot start at 0"),
        )
        .help("raise `low`, or remove `log = true`"));
    }
    Ok(())
}

/// Refuses a value that the parameter can have in no space.
fn check_domain(name: &str, value: f64, key: &[&'static str]) -> Result<(), Invalid> {
    let (allowed, rule) = match name {
        "max_order" => (
            (1.0..=HIGHEST_ORDER).contains(&value) && value.fract() == 0.0,
            format!("a whole number from 1 to the limit of {HIGHEST_ORDER}"),
        ),
        "threshold" => ((0.0..=1.0).contains(&value), "from 0 to 1".to_owned()),
        _ => (
            value > 0.0 && value <= 1.0,
            "above 0 and at most 1".to_owned(),
        ),
    };
    if allowed {
        Ok(())
    } else {
        Err(Invalid::new(
            key,
            format!("{name} must be {rule}, not {value}"),
        ))
    }
}
