//! The parameters that searches tune, and the forms that a configuration takes on its way from a
//! search to a worker and into the results.

use portent_model::{Settings, TreeSettings};
use portent_results::Configuration;
use portent_search::{Point, Range, Setting, Space};

use super::model::Models;

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub user: User,
    /// The default range.
    pub range: Range,
    /// A sweep's default step. Those of the paper's model give the paper's grid.
    pub step: Option<f64>,
}

/// The model that a parameter belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum User {
    Markov,
    Trees,
    Both,
}

const fn paper(name: &'static str, user: User, low: f64, high: f64, step: f64) -> Parameter {
    let (range, step) = (
        Range {
            low,
            high,
            log: false,
        },
        Some(step),
    );
    Parameter {
        name,
        user,
        range,
        step,
    }
}

const fn trees(name: &'static str, low: f64, high: f64, log: bool) -> Parameter {
    let (user, range) = (User::Trees, Range { low, high, log });
    Parameter {
        name,
        user,
        range,
        step: None,
    }
}

/// In the order of a space's axes.
pub const PARAMETERS: [Parameter; 8] = [
    paper("max_order", User::Markov, 1.0, 5.0, 1.0),
    paper("threshold", User::Both, 0.0, 1.0, 0.1),
    paper("p_min", User::Markov, 0.0001, 0.01, 0.002475),
    paper("gamma", User::Markov, 0.0001, 0.01, 0.002475),
    trees("leaves", 8.0, 64.0, true),
    trees("rate", 0.03, 0.3, true),
    trees("rows_per_leaf", 5.0, 200.0, true),
    trees("input_share", 0.1, 0.6, false),
];

/// The values that usually do well under `[model]`, each brought inside the space.
pub fn usual_values(space: &Space) -> Vec<f64> {
    values_near(space, &Configuration::default())
}

/// A configuration's values, or else the usual ones, each brought inside the space.
pub fn values_near(space: &Space, wanted: &Configuration) -> Vec<f64> {
    let trees = TreeSettings::default();
    let values = [
        wanted.max_order.unwrap_or(3).into(),
        0.5,
        wanted.p_min.unwrap_or(0.001),
        wanted.gamma.unwrap_or(0.0001),
        wanted.leaves.unwrap_or(trees.leaves).into(),
        wanted.rate.unwrap_or(trees.rate),
        wanted.rows_per_leaf.unwrap_or(trees.rows_per_leaf).into(),
        wanted.input_share.unwrap_or(trees.input_share),
    ];
    let ranges = space.axes().iter().map(|axis| axis.range());
    ranges
        .zip(values)
        .map(|(range, value)| value.clamp(range.low, range.high))
        .collect()
}

/// From a value on each axis. The threshold among them gives way to `threshold`.
pub fn setting(values: &[f64], threshold: Option<f64>) -> Setting {
    let point = Point {
        max_order: values[0] as u32,
        threshold,
        p_min: values[2],
        gamma: values[3],
    };
    Setting::new(point, &values[4..])
}

/// What a worker trains.
pub fn settings(configuration: &Configuration) -> Settings {
    let trees = || {
        Some(TreeSettings {
            leaves: configuration.leaves?,
            rate: configuration.rate?,
            rows_per_leaf: configuration.rows_per_leaf?,
            input_share: configuration.input_share?,
        })
    };
    Settings {
        markov: configuration.training(),
        trees: trees(),
    }
}

/// The reverse of [`settings`].
pub fn configuration_of(Settings { markov, trees }: Settings) -> Configuration {
    Configuration {
        max_order: markov.map(|it| it.max_order),
        threshold: None,
        p_min: markov.map(|it| it.p_min),
        gamma: markov.map(|it| it.gamma),
        leaves: trees.map(|it| it.leaves),
        rate: trees.map(|it| it.rate),
        rows_per_leaf: trees.map(|it| it.rows_per_leaf),
        input_share: trees.map(|it| it.input_share),
    }
}

impl Models {
    pub(crate) fn use_parameter(self, parameter: &Parameter) -> bool {
        match parameter.user {
            User::Markov => self.markov,
            User::Trees => self.trees,
            User::Both => true,
        }
    }

    /// What the results hold of a search's setting.
    pub(crate) fn configuration(self, setting: Setting) -> Configuration {
        let markov = self.markov.then_some(setting.point);
        let trees = self.trees.then(|| setting.further());
        Configuration {
            max_order: markov.map(|point| point.max_order),
            threshold: setting.point.threshold,
            p_min: markov.map(|point| point.p_min),
            gamma: markov.map(|point| point.gamma),
            leaves: trees.map(|values| values[0] as u32),
            rate: trees.map(|values| values[1]),
            rows_per_leaf: trees.map(|values| values[2] as u32),
            input_share: trees.map(|values| values[3]),
        }
    }
}
