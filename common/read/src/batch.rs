//! Rows as their readers' callers get them: typed, and a column at a time.

use portent_pattern::Type;

use super::Dictionary;

/// A column in use, and what it is used as.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wanted {
    pub name: String,
    pub kind: Type,
}

/// Some consecutive rows.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    /// Microseconds since 1970, UTC. All 0 where the data has no time.
    pub times: Vec<i64>,
    /// All empty where the data has no key.
    pub keys: Texts,
    /// One for each wanted column.
    pub columns: Vec<Column>,
}

/// A batch's values of one column.
#[derive(Debug, Clone)]
pub enum Column {
    /// NaN is missing. Truth values are 0 and 1.
    Numbers(Vec<f64>),
    Texts(Texts),
}

/// A text for each row, with each distinct one stored once. The empty text is missing.
#[derive(Debug, Clone, Default)]
pub struct Texts {
    pub ids: Vec<u32>,
    /// It may hold texts that no row uses.
    pub dictionary: Dictionary,
}

impl Texts {
    #[inline]
    pub fn get(&self, row: usize) -> &str {
        self.dictionary.get(self.ids[row])
    }
}

impl Batch {
    pub fn len(&self) -> usize {
        self.times.len()
    }

    pub fn is_empty(&self) -> bool {
        self.times.is_empty()
    }

    #[inline]
    pub fn key(&self, row: usize) -> &str {
        self.keys.get(row)
    }

    /// # Panics
    /// If the column was wanted as text.
    #[inline]
    pub fn numbers(&self, column: usize) -> &[f64] {
        match &self.columns[column] {
            Column::Numbers(numbers) => numbers,
            Column::Texts(_) => panic!("column {column} was wanted as text"),
        }
    }

    /// # Panics
    /// If the column was not wanted as text.
    #[inline]
    pub fn texts(&self, column: usize) -> &Texts {
        match &self.columns[column] {
            Column::Texts(texts) => texts,
            Column::Numbers(_) => panic!("column {column} was not wanted as text"),
        }
    }

    #[inline]
    pub fn text(&self, column: usize, row: usize) -> &str {
        self.texts(column).get(row)
    }

    pub(super) fn retain(&mut self, keep: &[bool]) {
        fn retain<T>(values: &mut Vec<T>, keep: &[bool]) {
            let mut keep = keep.iter();
            values.retain(|_| keep.next() == Some(&true));
        }
        retain(&mut self.times, keep);
        retain(&mut self.keys.ids, keep);
        for column in &mut self.columns {
            match column {
                Column::Numbers(numbers) => retain(numbers, keep),
                Column::Texts(texts) => retain(&mut texts.ids, keep),
            }
        }
    }
}
