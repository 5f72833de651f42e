//! Every combination of four lists of values. Trials are computed from their index, so ten
//! million of them take no more room than the lists.

use crate::space::{NAMES, ORDER, round_to_12_decimals};
use crate::{Invalid, MAX_TRIALS, Parameters, Point, Range, Space};

/// Steps are rounded to 12 decimals, so a smaller one would repeat values.
const SMALLEST_STEP: f64 = 1e-12;

/// A grid of configurations. All indices start at 0.
///
/// Trials run through `max_order`, `threshold`, `p_min` and `gamma`, the last fastest. Those that
/// differ only in threshold share a *model*, and models run through the other three likewise.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    orders: Vec<f64>,
    thresholds: Vec<f64>,
    p_mins: Vec<f64>,
    gammas: Vec<f64>,
}

impl Sweep {
    pub(crate) fn new(
        space: &Space,
        step: Parameters<f64>,
        values: Parameters<Option<Vec<f64>>>,
    ) -> Result<Self, Invalid> {
        let (ranges, steps, values) = (space.axes(), step.into_array(), values.into_array());
        let mut trials = 1.0;
        for (axis, listed) in values.iter().enumerate() {
            trials *= match listed {
                Some(listed) => check_values(space, axis, listed).map(|()| listed.len() as f64)?,
                None => check_step(axis, steps[axis]).map(|()| count(ranges[axis], steps[axis]))?,
            };
        }
        if trials > MAX_TRIALS as f64 {
            let message = format!("this sweep has {trials} trials, and the limit is 10,000,000");
            return Err(Invalid::new(&["step"], message)
                .help("take larger steps, narrow [space], or use `strategy = \"auto\"`"));
        }
        Ok(Self::over(std::array::from_fn(|axis| {
            values[axis]
                .clone()
                .unwrap_or_else(|| stepped(ranges[axis], steps[axis]))
        })))
    }

    /// The grid on which a posterior is reported: every order, 11 thresholds, and 5 values each
    /// of `p_min` and `gamma`.
    pub(crate) fn surface(space: &Space) -> Self {
        let Parameters {
            max_order,
            threshold,
            p_min,
            gamma,
        } = *space.ranges();
        Self::over([
            stepped(max_order, 1.0),
            threshold.spread(11),
            p_min.spread(5),
            gamma.spread(5),
        ])
    }

    fn over([orders, thresholds, p_mins, gammas]: [Vec<f64>; 4]) -> Self {
        Self {
            orders,
            thresholds,
            p_mins,
            gammas,
        }
    }

    pub fn trials(&self) -> u64 {
        self.models() * self.thresholds.len() as u64
    }

    pub fn models(&self) -> u64 {
        self.orders.len() as u64 * self.models_per_order()
    }

    pub fn thresholds(&self) -> &[f64] {
        &self.thresholds
    }

    /// The configuration of a trial. Panics past the last.
    pub fn point(&self, trial: u64) -> Point {
        let (model, threshold) = self.locate(trial);
        Point {
            threshold: Some(self.thresholds[threshold]),
            ..self.model(model)
        }
    }

    /// A model's configuration, without a threshold. Panics past the last.
    pub fn model(&self, model: u64) -> Point {
        let (order, rest) = divide(model, self.models_per_order());
        let (p_min, gamma) = divide(rest, self.gammas.len() as u64);
        Point {
            max_order: self.orders[order as usize] as u32,
            threshold: None,
            p_min: self.p_mins[p_min as usize],
            gamma: self.gammas[gamma as usize],
        }
    }

    /// The trial that tests a model at one of [`Sweep::thresholds`].
    pub fn trial(&self, model: u64, threshold: usize) -> u64 {
        let (order, rest) = divide(model, self.models_per_order());
        (order * self.thresholds.len() as u64 + threshold as u64) * self.models_per_order() + rest
    }

    /// The inverse of [`Sweep::trial`].
    pub fn locate(&self, trial: u64) -> (u64, usize) {
        let (row, rest) = divide(trial, self.models_per_order());
        let (order, threshold) = divide(row, self.thresholds.len() as u64);
        (order * self.models_per_order() + rest, threshold as usize)
    }

    pub(crate) fn points(&self) -> impl Iterator<Item = Point> {
        (0..self.trials()).map(|trial| self.point(trial))
    }

    fn models_per_order(&self) -> u64 {
        (self.p_mins.len() * self.gammas.len()) as u64
    }
}

fn divide(index: u64, by: u64) -> (u64, u64) {
    (index / by, index % by)
}

/// How many steps lie in the range. A float, because a mistaken step can give very many.
fn count(range: Range, step: f64) -> f64 {
    // The quotient can fall a hair short of a whole number; the rounded value decides.
    let last = libm::round((range.high - range.low) / step);
    let inside = round_to_12_decimals(range.low + last * step) <= round_to_12_decimals(range.high);
    if inside { last + 1.0 } else { last }
}

fn stepped(range: Range, step: f64) -> Vec<f64> {
    let mut values: Vec<f64> = (0..count(range, step) as u64)
        .map(|i| range.tidy(range.low + i as f64 * step))
        .collect();
    values.dedup();
    values
}

fn check_step(axis: usize, step: f64) -> Result<(), Invalid> {
    let (allowed, rule) = match axis {
        ORDER => (step >= 1.0 && step.fract() == 0.0, "a whole number above 0"),
        _ => (
            step >= SMALLEST_STEP && step.is_finite(),
            "a number above 0 (at least 1e-12)",
        ),
    };
    if allowed {
        return Ok(());
    }
    let name = NAMES[axis];
    Err(Invalid::new(
        &["step", name],
        format!("the step of {name} must be {rule}, not {step}"),
    )
    .help(format!(
        "to try one value only, write `values = {{ {name} = [...] }}`"
    )))
}

fn check_values(space: &Space, axis: usize, values: &[f64]) -> Result<(), Invalid> {
    let name = NAMES[axis];
    let key = ["values", name];
    if values.is_empty() {
        return Err(
            Invalid::new(&key, format!("the list of values of {name} is empty"))
                .help("list at least one, or remove the list to use the step"),
        );
    }
    for &value in values {
        space.check_value(axis, value).map_err(|invalid| Invalid {
            key: key.to_vec(),
            ..invalid
        })?;
    }
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(
            Invalid::new(&key, format!("{name} lists {} twice", pair[0]))
                .help("remove one: a search never repeats a configuration"),
        ),
        None => Ok(()),
    }
}
