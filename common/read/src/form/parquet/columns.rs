//! Finds the columns in use among Arrow's fields. A struct's fields are `outer.inner`.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, NullArray};
use arrow_schema::{DataType, Field, Fields};

use super::arrow::is_plain;
use super::units::Count;
use crate::header::Header;
use crate::request::Request;
use crate::{DataError, Error};

/// For each column in use that there is: the way down to it, and what its integers count.
pub(crate) struct Columns(Vec<Option<(Vec<usize>, Option<Count>)>>);

impl Columns {
    /// `written` are the fields as their writer described them.
    pub fn find(
        request: &Request,
        file: &str,
        fields: &Fields,
        written: &Fields,
    ) -> Result<(Header, Self), Error> {
        let (names, paths): (Vec<_>, Vec<_>) = leaves(fields).into_iter().unzip();
        let header = Header::new(names);
        let column = |at: usize| {
            let count = field_at(written, &paths[at]).map_or(Ok(None), Count::of);
            let count = count.map_err(|frequency| {
                let name = &header[at];
                let cause = format!("column {name} holds periods of the frequency {frequency:?}");
                DataError::new(file, cause)
                    .help("save their starts instead, with .dt.to_timestamp()")
            });
            count.map(|count| (paths[at].clone(), count))
        };
        let positions = request.locate(file, &header)?.into_iter();
        let columns = positions.map(|at| at.map(column).transpose());
        let columns = Self(columns.collect::<Result<_, _>>()?);
        Ok((header, columns))
    }

    /// The outermost fields that hold them, each once and in order.
    pub fn roots(&self) -> Vec<usize> {
        let mut roots = Vec::from_iter(self.0.iter().flatten().map(|(path, _)| path[0]));
        roots.sort_unstable();
        roots.dedup();
        roots
    }

    /// An array for each, from those of the outermost fields.
    pub fn of(&self, root: impl Fn(usize) -> ArrayRef, rows: usize) -> Vec<ArrayRef> {
        let array = |column: &Option<(Vec<usize>, Option<Count>)>| -> ArrayRef {
            let Some((path, count)) = column else {
                return Arc::new(NullArray::new(rows));
            };
            // A required field has no nulls of its own, so it takes those of its struct.
            let field =
                |outer: ArrayRef, &at: &usize| outer.as_struct().flatten().1.swap_remove(at);
            let array = path[1..].iter().fold(root(path[0]), field);
            count.map_or(array.clone(), |count| count.apply(array))
        };
        self.0.iter().map(array).collect()
    }
}

fn field_at<'a>(fields: &'a Fields, path: &[usize]) -> Option<&'a Field> {
    let field = fields.get(*path.first()?)?;
    match field.data_type() {
        DataType::Struct(inner) => field_at(inner, &path[1..]),
        _ => Some(field),
    }
}

/// The name of each plain column, and the indices of the fields on the way down to it.
fn leaves(fields: &Fields) -> Vec<(String, Vec<usize>)> {
    let mut found = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let DataType::Struct(inner) = field.data_type() else {
            found.extend(is_plain(field.data_type()).then(|| (field.name().clone(), vec![index])));
            continue;
        };
        for (name, mut path) in leaves(inner) {
            path.insert(0, index);
            found.push((format!("{}.{name}", field.name()), path));
        }
    }
    found
}
