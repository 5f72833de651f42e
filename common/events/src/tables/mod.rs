//! The tables of an experiment that say what an event is and what is to be recognised, as the
//! experiment file and `model.json` hold them.

mod data;
mod pattern;

use std::collections::BTreeMap;

use portent_pattern::Problem;
use serde::{Deserialize, Serialize};

pub use data::DataSettings;
pub use pattern::{Horizon, PatternSettings};

use crate::read::Names;

/// Named expressions. They may use each other, in any order, and hide columns of the same name.
pub type DefineTable = BTreeMap<String, String>;

/// All that a recogniser is compiled from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tables {
    pub data: DataSettings,
    #[serde(default)]
    pub define: DefineTable,
    pub pattern: PatternSettings,
}

impl Tables {
    /// The tables without the settings that chose the training data.
    #[must_use]
    pub fn for_model(&self) -> Self {
        let mut tables = self.clone();
        let data = &mut *tables.data;
        (data.path, data.simulate) = (Names::default(), None);
        (data.from, data.until) = (None, None);
        tables
    }

    pub(crate) fn check(&self) -> Result<(), Problem> {
        self.data.check()?;
        self.pattern.check(self.data.has_time())
    }
}
