//! The `[data]` table.

use std::ops::{Deref, DerefMut};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::read::DataTable;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct DataSettings {
    table: DataTable,
}

impl From<DataTable> for DataSettings {
    fn from(table: DataTable) -> Self {
        Self { table }
    }
}

impl Deref for DataSettings {
    type Target = DataTable;

    fn deref(&self) -> &DataTable {
        &self.table
    }
}

impl DerefMut for DataSettings {
    fn deref_mut(&mut self) -> &mut DataTable {
        &mut self.table
    }
}
