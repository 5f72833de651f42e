//! Rows as their readers' callers get them: typed, and a column at a time.

use portent_pattern::Type;

use super::Dictionary;

/// A column in use, and what it is used as.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wanted {
    /// Its name, which finds a column as the settings' names do.
    pub name: String,
    /// The type that its cells are read as.
    pub kind: Type,
}

/// Some consecutive rows.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    /// Each row's time, in microseconds since 1970, UTC. All are 0 where the data has no time.
    pub times: Vec<i64>,
    /// Each row's key. All are empty where the data has no key.
    pub keys: Texts,
    /// The values of each wanted column.
    pub columns: Vec<Column>,
}

/// A batch's values of one column.
#[derive(Debug, Clone)]
pub enum Column {
    /// Numbers, with NaN for missing. Truth values are 0 and 1.
    Numbers(Vec<f64>),
    /// Texts.
    Texts(Texts),
}

/// A text for each row, with each distinct one stored once. The empty text is missing.
#[derive(Debug, Clone, Default)]
pub struct Texts {
    /// Each row's text, as its number in the dictionary.
    pub ids: Vec<u32>,
    /// The texts, perhaps with some that no row uses.
    pub dictionary: Dictionary,
}

impl Texts {
    /// A row's text.
    #[inline]
    pub fn get(&self, row: usize) -> &str {
        self.dictionary.get(self.ids[row])
    }
}

impl Batch {
    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.times.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.times.is_empty()
    }

    /// A row's key.
    #[inline]
    pub fn key(&self, row: usize) -> &str {
        self.keys.get(row)
    }

    /// A column's numbers. It panics if the column was wanted as text.
    #[inline]
    pub fn numbers(&self, column: usize) -> &[f64] {
        match &self.columns[column] {
            Column::Numbers(numbers) => numbers,
            Column::Texts(_) => panic!("column {column} was wanted as text"),
        }
    }

    /// A column's texts. It panics unless the column was wanted as text.
    #[inline]
    pub fn texts(&self, column: usize) -> &Texts {
        match &self.columns[column] {
            Column::Texts(texts) => texts,
            Column::Numbers(_) => panic!("column {column} was not wanted as text"),
        }
    }

    /// A row's text in a column. It panics unless the column was wanted as text.
    #[inline]
    pub fn text(&self, column: usize, row: usize) -> &str {
        self.texts(column).get(row)
    }

    pub(crate) fn retain(&mut self, keep: &[bool]) {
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

pub(crate) fn retain<T>(values: &mut Vec<T>, keep: &[bool]) {
    let mut keep = keep.iter();
    values.retain(|_| keep.next() == Some(&true));
}
