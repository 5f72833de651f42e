//! The box that every configuration lies in, and its mapping to the unit cube.

use portent_forecast::MAX_ORDER;

use crate::point::{MOST_AXES, PAPER_AXES, Values};
use crate::{Axis, Invalid, Point, Range, Setting};

/// One value for each of the paper's parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Parameters<T> {
    /// The value for [`Point::max_order`].
    pub max_order: T,
    /// The value for [`Point::threshold`].
    pub threshold: T,
    /// The value for [`Point::p_min`].
    pub p_min: T,
    /// The value for [`Point::gamma`].
    pub gamma: T,
}

impl<T> Parameters<T> {
    pub(crate) fn into_array(self) -> [T; PAPER_AXES] {
        [self.max_order, self.threshold, self.p_min, self.gamma]
    }
}

/// The checked axes of a search: the paper's four, and then any further ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Space {
    ranges: Parameters<Range>,
    axes: [Axis; MOST_AXES],
    dimensions: usize,
}

impl Default for Space {
    fn default() -> Self {
        let ranges = Parameters {
            max_order: Range::linear(1.0, 5.0),
            threshold: Range::linear(0.0, 1.0),
            p_min: Range::linear(0.0001, 0.01),
            gamma: Range::linear(0.0001, 0.01),
        };
        Self::new(ranges).expect("the defaults are valid")
    }
}

impl Space {
    /// The space of the paper's parameters.
    pub fn new(ranges: Parameters<Range>) -> Result<Self, Invalid> {
        let order = Axis::whole("max_order", ranges.max_order, 1, MAX_ORDER);
        let empty = Self {
            ranges,
            axes: [order; MOST_AXES],
            dimensions: 0,
        };
        (empty.with(order)?)
            .with(Axis::probability("threshold", ranges.threshold))?
            .with(Axis::share("p_min", ranges.p_min))?
            .with(Axis::share("gamma", ranges.gamma))
    }

    /// Adds an axis, which every strategy then searches too.
    pub fn with(mut self, axis: Axis) -> Result<Self, Invalid> {
        axis.check()?;
        if self.dimensions == MOST_AXES {
            let message = format!("a space has at most {MOST_AXES} axes");
            return Err(Invalid::new(&[axis.name], message));
        }
        self.axes[self.dimensions] = axis;
        self.dimensions += 1;
        Ok(self)
    }

    /// All the axes, in the order of a sweep.
    pub fn axes(&self) -> &[Axis] {
        &self.axes[..self.dimensions]
    }

    /// The ranges of the paper's parameters.
    pub fn ranges(&self) -> &Parameters<Range> {
        &self.ranges
    }

    /// The highest `max_order`.
    pub fn highest_order(&self) -> u32 {
        self.ranges.max_order.high as u32
    }

    /// The point with these values, if it lies inside the space.
    pub fn point(
        &self,
        max_order: f64,
        threshold: Option<f64>,
        p_min: f64,
        gamma: f64,
    ) -> Result<Point, Invalid> {
        let values = [Some(max_order), threshold, Some(p_min), Some(gamma)];
        for (axis, value) in self.axes.iter().zip(values) {
            value.map_or(Ok(()), |value| axis.check_value(value))?;
        }
        Ok(Point {
            max_order: max_order as u32,
            threshold,
            p_min,
            gamma,
        })
    }

    /// How many axes follow the paper's.
    pub(crate) fn further(&self) -> usize {
        self.dimensions - PAPER_AXES
    }

    pub(crate) fn orders(&self) -> std::ops::RangeInclusive<u32> {
        self.ranges.max_order.low as u32..=self.highest_order()
    }

    /// Turns uniform numbers into a uniform setting.
    pub(crate) fn sample(&self, uniform: Values) -> Setting {
        Setting::from_values(self.map(uniform, Axis::sample))
    }

    /// Where a setting lies in the unit cube.
    pub(crate) fn position(&self, setting: &Setting) -> Values {
        self.map(setting.values(), |axis, value| axis.range.position(value))
    }

    /// The settings one step away along one axis.
    pub(crate) fn neighbours(&self, setting: &Setting, step: f64) -> impl Iterator<Item = Setting> {
        let values = setting.values();
        let moves = (0..self.dimensions).flat_map(move |axis| [(axis, -step), (axis, step)]);
        moves.filter_map(move |(axis, step)| {
            let mut moved = values;
            moved[axis] = self.axes[axis].moved(values[axis], step);
            (moved != values).then(|| Setting::from_values(moved))
        })
    }

    fn map(&self, mut values: Values, change: impl Fn(&Axis, f64) -> f64) -> Values {
        for (value, axis) in values.iter_mut().zip(self.axes()) {
            *value = change(axis, *value);
        }
        values
    }
}
