//! The tables of an experiment that say what an event is and what is to be recognised, as the
//! experiment file and `model.json` hold them.

mod data;
mod domain;
mod lengths;
mod pattern;
mod timer;

use std::collections::BTreeMap;

use portent_pattern::internal::duration::DAY;
use portent_pattern::internal::{Bound, ListedInput, Settings};
use portent_pattern::{AfterMatch, Problem};
use serde::{Deserialize, Serialize};

pub use data::DataSettings;
pub use domain::{ConstraintTable, WorkflowTable};
pub use lengths::{Delay, Horizon, Reset};
pub use pattern::PatternSettings;
pub use timer::TimerTable;

use crate::areas::AreaTable;
use crate::lookup::LookupTable;
use crate::read::{DecimalMark, Duration, Names, Zone};

/// Named expressions. They may use each other, in any order, and hide columns of the same name.
pub type DefineTable = BTreeMap<String, String>;

/// All that a recogniser is compiled from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tables {
    pub data: DataSettings,
    #[serde(default)]
    pub define: DefineTable,
    pub pattern: PatternSettings,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lookup: BTreeMap<String, LookupTable>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub areas: BTreeMap<String, AreaTable>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timer: Option<TimerTable>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub workflow: BTreeMap<String, WorkflowTable>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub constraint: Vec<ConstraintTable>,
    /// An experiment has inputs if it has a `[model]`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Inputs>,
}

/// The columns and expressions that `[model]` lists.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub listed: Vec<String>,
    /// Those whose type no use decides and that training found to be numbers, each with its decimal
    /// mark. The others of that kind are categories.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub numbers: BTreeMap<String, DecimalMark>,
}

impl Inputs {
    pub fn new(listed: Vec<String>) -> Self {
        let numbers = BTreeMap::new();
        Self { listed, numbers }
    }

    fn as_listed(&self) -> Vec<ListedInput<'_>> {
        let is_comma = |mark: &DecimalMark| *mark == DecimalMark::Comma;
        (self.listed.iter())
            .map(|text| ListedInput {
                text,
                has_decimal_comma: self.numbers.get(text.trim()).map(is_comma),
            })
            .collect()
    }
}

impl Tables {
    /// The tables without the settings that chose and ordered the training data.
    #[must_use]
    pub fn for_model(&self) -> Self {
        let mut tables = self.clone();
        let data = &mut tables.data;
        (data.path, data.simulate, data.drift) = (Names::default(), None, None);
        (data.from, data.until) = (None, None);
        (data.order, data.newest_first) = (None, false);
        tables
    }

    /// The paths of the lookups and the areas, each with its table's section and name.
    pub fn attached_paths(&mut self) -> impl Iterator<Item = ([&str; 2], &mut String)> {
        let lookups = self.lookup.iter_mut().flat_map(|(name, table)| {
            table
                .path
                .0
                .iter_mut()
                .map(move |path| (["lookup", &**name], path))
        });
        let areas = self.areas.iter_mut();
        lookups.chain(
            areas.filter_map(|(name, table)| Some((["areas", &**name], table.path.as_mut()?))),
        )
    }

    pub(crate) fn check(&self) -> Result<(), Problem> {
        self.data.check()?;
        self.pattern.check(self.data.has_time())?;
        self.timer
            .iter()
            .try_for_each(|timer| timer.check(&self.data))
    }

    /// The warning for an interval that looks like a part of the local calendar, and is none.
    pub(crate) fn warning(&self) -> Option<Problem> {
        let zone = &self.data.time_zone;
        let Some(Reset::Every(interval)) = self.data.reset.filter(|_| *zone != Zone::default())
        else {
            return None;
        };
        let (day, meant) = match interval.microseconds() {
            DAY => ("", Reset::Day),
            week if week == 7 * DAY => (" on Thursday", Reset::Week),
            _ => return None,
        };
        let message =
            format!("reset = \"{interval}\" cuts at midnight UTC{day}, and not in {zone}");
        let help = format!("for the local calendar's {meant}, write reset = \"{meant}\"");
        Some(Problem::new(&["data", "reset"], message).help(help))
    }

    /// What the compiler needs of the tables.
    pub(crate) fn settings<'a>(&'a self, shown: &'a [String]) -> Settings<'a> {
        let Self { data, pattern, .. } = self;
        let texts = |texts: &'a [String]| texts.iter().map(String::as_str).collect();
        Settings {
            define: self.define.iter().map(|(n, e)| (&**n, &**e)).collect(),
            filter: data.filter.as_deref(),
            ends: data.ends.as_deref(),
            sets_timer: self.timer.as_ref().map(|timer| &*timer.when),
            pattern: &pattern.r#match,
            features: texts(&pattern.features),
            inputs: self.inputs.as_ref().map(Inputs::as_listed),
            shown: texts(shown),
            order: data.order.as_deref(),
            unique: texts(&data.unique),
            late: (data
                .late
                .iter()
                .map(|(n, delay)| (&**n, delay.microseconds())))
            .collect(),
            areas: self.areas.keys().map(String::as_str).collect(),
            lookups: (self.lookup.iter())
                .map(|(name, table)| (&**name, table.on.keys().map(String::as_str).collect()))
                .collect(),
            has_time: data.has_time(),
            stops: pattern.after_match == AfterMatch::Stop,
            continues: pattern.after_match == AfterMatch::Continue,
            window: pattern.window.map(Duration::microseconds),
            workflows: (self.workflow.iter().map(|(name, it)| it.settings(name))).collect(),
            constraints: self.constraint.iter().map(|it| it.settings()).collect(),
            max_gap: data.max_gap.map(|gap| Bound {
                written: format!("max_gap = \"{gap}\""),
                seconds: gap.seconds(),
            }),
            reset: data.reset.map(|reset| Bound {
                written: format!("reset = \"{reset}\""),
                seconds: reset.longest() as f64 / 1e6,
            }),
        }
    }
}
