//! Every combination of a list of values for each axis. Trials are computed from their index, so ten
//! million of them take no more room than the lists.

use crate::axis::round_to_12_decimals;
use crate::point::{MOST_AXES, PAPER_AXES, THRESHOLD};
use crate::{Axis, Invalid, MAX_TRIALS, Point, Range, Setting, Space};

/// Steps are rounded to 12 decimals, so a smaller one would repeat values.
const SMALLEST_STEP: f64 = 1e-12;

/// How a sweep goes along one axis.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Walk {
    /// From the low end, in steps of this length.
    Step(f64),
    /// Through these values.
    Values(Vec<f64>),
}

/// A grid of configurations. All indices start at 0.
///
/// Trials run through the space's axes in order, the last fastest. Those that differ only in
/// threshold share a *model*, and models run through the other axes likewise.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    values: Vec<Vec<f64>>,
}

impl Sweep {
    /// An axis without a walk stays at its low end.
    pub(crate) fn new(space: &Space, mut walks: Vec<Walk>) -> Result<Self, Invalid> {
        let rest = space.axes().iter().skip(walks.len());
        walks.extend(rest.map(|axis| Walk::Values(vec![axis.range.low])));
        let mut trials = 1.0;
        for (axis, walk) in space.axes().iter().zip(&walks) {
            trials *= match *walk {
                Walk::Values(ref values) => {
                    check_values(axis, values).map(|()| values.len() as f64)?
                }
                Walk::Step(step) => check_step(axis, step).map(|()| count(axis.range, step))?,
            };
        }
        if trials > MAX_TRIALS as f64 {
            let message = format!("this sweep has {trials} trials, and the limit is 10,000,000");
            return Err(Invalid::new(&["step"], message)
                .help("take larger steps, narrow [space], or use `strategy = \"auto\"`"));
        }
        let values = space
            .axes()
            .iter()
            .zip(walks)
            .map(|(axis, walk)| match walk {
                Walk::Values(values) => values,
                Walk::Step(step) => stepped(axis.range, step),
            });
        Ok(Self {
            values: values.collect(),
        })
    }

    /// The grid on which a posterior is reported: every order, 11 thresholds, and 5 values each
    /// of `p_min` and `gamma`. The further axes stay as they are at `through`, or else low.
    pub(crate) fn surface(space: &Space, through: Option<Setting>) -> Self {
        let ranges = space.ranges();
        let mut values = vec![
            stepped(ranges.max_order, 1.0),
            ranges.threshold.spread(11),
            ranges.p_min.spread(5),
            ranges.gamma.spread(5),
        ];
        let through = through
            .unwrap_or_else(|| space.sample([0.0; MOST_AXES]))
            .values();
        values.extend(
            through[PAPER_AXES..space.axes().len()]
                .iter()
                .map(|&value| vec![value]),
        );
        Self { values }
    }

    /// How many trials there are.
    pub fn trials(&self) -> u64 {
        self.models() * self.thresholds().len() as u64
    }

    /// How many models there are.
    pub fn models(&self) -> u64 {
        self.values[0].len() as u64 * self.models_per_order()
    }

    /// How many combinations the further axes have. So many models in a row differ only in those.
    pub fn further_settings(&self) -> u64 {
        self.values[PAPER_AXES..]
            .iter()
            .map(|values| values.len() as u64)
            .product()
    }

    /// The thresholds at which each model is tested.
    pub fn thresholds(&self) -> &[f64] {
        &self.values[THRESHOLD]
    }

    /// The configuration of a trial. Panics past the last.
    pub fn setting(&self, mut trial: u64) -> Setting {
        let mut values = [0.0; MOST_AXES];
        for (value, choices) in values.iter_mut().zip(&self.values).rev() {
            let index;
            (trial, index) = divide(trial, choices.len() as u64);
            *value = choices[index as usize];
        }
        assert_eq!(trial, 0, "the sweep has no such trial");
        Setting::from_values(values)
    }

    /// The paper's parameters of a trial. Panics past the last.
    pub fn point(&self, trial: u64) -> Point {
        self.setting(trial).point
    }

    /// The paper's parameters of a model, without a threshold. Panics past the last.
    pub fn model(&self, model: u64) -> Point {
        Point {
            threshold: None,
            ..self.point(self.trial(model, 0))
        }
    }

    /// The trial that tests a model at one of [`Sweep::thresholds`].
    pub fn trial(&self, model: u64, threshold: usize) -> u64 {
        let (order, rest) = divide(model, self.models_per_order());
        (order * self.thresholds().len() as u64 + threshold as u64) * self.models_per_order() + rest
    }

    /// The inverse of [`Sweep::trial`].
    pub fn locate(&self, trial: u64) -> (u64, usize) {
        let (row, rest) = divide(trial, self.models_per_order());
        let (order, threshold) = divide(row, self.thresholds().len() as u64);
        (order * self.models_per_order() + rest, threshold as usize)
    }

    pub(crate) fn settings(&self) -> impl Iterator<Item = Setting> {
        (0..self.trials()).map(|trial| self.setting(trial))
    }

    fn models_per_order(&self) -> u64 {
        let later = self.values[THRESHOLD + 1..].iter();
        later.map(|values| values.len() as u64).product()
    }
}

fn divide(index: u64, by: u64) -> (u64, u64) {
    (index / by, index % by)
}

/// How many steps lie in the range. It is a float, because a mistaken step can give very many.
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

fn check_step(axis: &Axis, step: f64) -> Result<(), Invalid> {
    let (allowed, rule) = match axis.is_whole() {
        true => (step >= 1.0 && step.fract() == 0.0, "a whole number above 0"),
        false => (
            step >= SMALLEST_STEP && step.is_finite(),
            "a number above 0 (at least 1e-12)",
        ),
    };
    if allowed {
        return Ok(());
    }
    let name = axis.name;
    Err(Invalid::new(
        &["step", name],
        format!("the step of {name} must be {rule}, not {step}"),
    )
    .help(format!(
        "to try one value only, write `values = {{ {name} = [...] }}`"
    )))
}

fn check_values(axis: &Axis, values: &[f64]) -> Result<(), Invalid> {
    let name = axis.name;
    let key = ["values", name];
    if values.is_empty() {
        return Err(
            Invalid::new(&key, format!("the list of values of {name} is empty"))
                .help("list at least one, or remove the list to use the step"),
        );
    }
    for &value in values {
        axis.check_value(value).map_err(|invalid| Invalid {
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
