//! The binned table, stored by column at one byte a cell.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Bins;

/// Columns of equal length, each with its bins and a code for every row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<(Bins, Codes)>")]
pub struct Table(Vec<(Bins, Codes)>);

impl Table {
    /// # Panics
    /// If the columns differ in length, or a code does not come from its column's bins.
    pub fn new(columns: Vec<(Bins, Vec<u8>)>) -> Self {
        let columns = columns
            .into_iter()
            .map(|(bins, codes)| (bins, Codes(codes)));
        Self::try_from(columns.collect::<Vec<_>>()).unwrap_or_else(|cause| panic!("{cause}"))
    }

    /// The number of rows. A table without columns has none.
    pub fn rows(&self) -> usize {
        self.0.first().map_or(0, |(_, codes)| codes.0.len())
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.0.len()
    }

    /// The memory that the codes take.
    pub fn bytes(&self) -> usize {
        self.rows() * self.columns()
    }

    /// The bins of a column.
    pub fn bins(&self, column: usize) -> &Bins {
        &self.0[column].0
    }

    /// The codes of a column, by row.
    pub fn codes(&self, column: usize) -> &[u8] {
        &self.0[column].1.0
    }
}

impl TryFrom<Vec<(Bins, Codes)>> for Table {
    type Error = String;

    fn try_from(columns: Vec<(Bins, Codes)>) -> Result<Self, String> {
        let table = Self(columns);
        for (column, (bins, Codes(codes))) in table.0.iter().enumerate() {
            if codes.len() != table.rows() {
                return Err(format!("column {column} differs in length from the first"));
            }
            if usize::from(codes.iter().copied().fold(0, u8::max)) >= bins.codes() {
                return Err(format!("column {column} has a code without a bin"));
            }
        }
        Ok(table)
    }
}

/// Codes that are stored as one block of bytes, since serde would visit a vector's one by one.
#[derive(Clone, Debug, PartialEq)]
struct Codes(Vec<u8>);

impl Serialize for Codes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Codes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Block;

        impl de::Visitor<'_> for Block {
            type Value = Codes;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a block of codes")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Codes, E> {
                Ok(Codes(bytes.to_vec()))
            }
        }

        deserializer.deserialize_bytes(Block)
    }
}
