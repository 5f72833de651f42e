//! The first rows of the data, which every guess goes by.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use portent_events::read::{DataTable, Description, Error, Profile, Texts};
use portent_read::Scan;

pub struct Sample {
    pub description: Description,
    cells: HashMap<String, Texts>,
}

impl Sample {
    pub fn read(table: &DataTable) -> Result<Self, Error> {
        let (description, cells) = Scan::new(table, Path::new(""), &[]).sample()?;
        let names = description.columns.iter().map(|column| column.name.clone());
        let cells = names.zip(cells).collect();
        Ok(Self { description, cells })
    }

    pub fn cells(&self, column: &Profile) -> &Texts {
        &self.cells[&column.name]
    }

    /// The columns that never change within a key. There are none unless several keys repeat.
    pub fn fixed_within(&self, key: &[String]) -> HashSet<&str> {
        let mut first_rows = HashMap::new();
        let with_first_row = |row: usize| {
            let key = Vec::from_iter(key.iter().map(|name| self.cells[name].ids[row]));
            (*first_rows.entry(key).or_insert(row), row)
        };
        let pairs = (0..self.description.rows as usize).map(with_first_row);
        let pairs = Vec::from_iter(pairs.filter(|(first, row)| first != row));
        let has_several_keys = pairs.iter().any(|pair| pair.0 != pairs[0].0);
        let is_fixed = |ids: &[u32]| pairs.iter().all(|&(first, row)| ids[first] == ids[row]);
        let fixed =
            (self.cells.iter()).filter(|(_, cells)| has_several_keys && is_fixed(&cells.ids));
        fixed.map(|(name, _)| name.as_str()).collect()
    }
}
