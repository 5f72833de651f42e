//! Walks the values of a JSON object, without parsing them.

use std::borrow::Cow;
use std::fmt::{self, Write};

use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer as _};
use serde_json::value::RawValue;

use crate::header::loosely;
use crate::request::Request;

/// How deep inner objects and lists are followed.
const DEEPEST: usize = 16;
/// Where no column is asked for, a list shows this many of its items.
const ITEMS_SHOWN: usize = 4;

/// The lists whose items are in use. Others are passed over, since they may be long.
pub(super) struct Lists {
    /// The path of each, spelt loosely. It is None if no column is asked for.
    paths: Option<Vec<String>>,
}

impl Lists {
    pub fn of(request: &Request) -> Lists {
        let paths = request.names.iter().flat_map(|name| {
            let is_item =
                |&(at, _): &(usize, _)| name[at + 1..].starts_with(|c: char| c.is_ascii_digit());
            name.match_indices('.')
                .filter(is_item)
                .map(|(at, _)| loosely(&name[..at]))
        });
        let mut paths: Vec<_> = paths.collect();
        paths.sort();
        let paths = (!request.names.is_empty()).then_some(paths);
        Lists { paths }
    }

    /// How many items of the list at this path are visited.
    fn items(&self, path: &str) -> usize {
        match &self.paths {
            None => ITEMS_SHOWN,
            Some(paths) if !paths.is_empty() && paths.binary_search(&loosely(path)).is_ok() => {
                usize::MAX
            }
            Some(_) => 0,
        }
    }
}

/// Calls `visit` with the path and the text of each value, inner ones too.
pub(super) fn each_value<'a>(
    object: &'a [u8],
    path: &mut String,
    lists: &Lists,
    visit: &mut impl FnMut(&str, &'a str),
) -> serde_json::Result<()> {
    let mut parser = serde_json::Deserializer::from_slice(object);
    let (depth, items) = (0, 0);
    parser.deserialize_map(&mut Walk {
        path,
        depth,
        items,
        lists,
        visit,
    })?;
    parser.end()
}

struct Walk<'w, F> {
    path: &'w mut String,
    depth: usize,
    /// How many items to visit, if this is a list.
    items: usize,
    lists: &'w Lists,
    visit: &'w mut F,
}

impl<'a, F: FnMut(&str, &'a str)> Walk<'_, F> {
    /// Visits the value at the present path, and then those inside it.
    fn value(&mut self, value: &'a str) -> serde_json::Result<()> {
        (self.visit)(self.path, value);
        let items = if value.starts_with('[') {
            self.lists.items(self.path)
        } else {
            0
        };
        if self.depth == DEEPEST || (items == 0 && !value.starts_with('{')) {
            return Ok(());
        }
        self.path.push('.');
        serde_json::Deserializer::from_str(value).deserialize_any(&mut Walk {
            path: self.path,
            depth: self.depth + 1,
            items,
            lists: self.lists,
            visit: self.visit,
        })
    }
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a, F: FnMut(&str, &'a str)> Visitor<'a> for &mut Walk<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        let outer = self.path.len();
        while let Some((Key(key), value)) = map.next_entry::<Key, &RawValue>()? {
            self.path.push_str(&key);
            self.value(value.get()).map_err(Error::custom)?;
            self.path.truncate(outer);
        }
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut list: S) -> Result<(), S::Error> {
        let (outer, mut index) = (self.path.len(), 0);
        while let Some(value) = list.next_element::<&RawValue>()? {
            if index < self.items {
                write!(self.path, "{index}").map_err(Error::custom)?;
                self.value(value.get()).map_err(Error::custom)?;
                self.path.truncate(outer);
            }
            index += 1;
        }
        Ok(())
    }
}
