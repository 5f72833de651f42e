//! Column names, and how a name in the settings finds its column among them.

use std::collections::HashMap;
use std::ops::Deref;

use unicode_normalization::UnicodeNormalization;

use crate::cell;

/// A list of names that can be searched in constant time, since a file may have thousands.
#[derive(Clone, Default)]
pub(crate) struct Header {
    names: Vec<String>,
    by_loose_spelling: HashMap<String, Vec<usize>>,
}

impl Header {
    pub fn new(names: Vec<String>) -> Header {
        let mut by_loose_spelling = HashMap::<_, Vec<_>>::new();
        for (position, name) in names.iter().enumerate() {
            let positions = by_loose_spelling.entry(loosely(name)).or_default();
            positions.push(position);
        }
        Header {
            names,
            by_loose_spelling,
        }
    }

    /// The positions of the names that differ from this one only in case, spaces and underscores.
    pub fn similar(&self, name: &str) -> &[usize] {
        self.by_loose_spelling
            .get(&loosely(name))
            .map_or(&[], |p| p)
    }

    /// The positions that a name means: those spelt exactly so, or else in another case, or else
    /// all similar ones.
    pub fn find(&self, name: &str) -> Vec<usize> {
        let similar = self.similar(name);
        let spellings: [fn(&str) -> String; 2] = [|name| name.trim().to_owned(), caseless];
        let spelt_alike = spellings.into_iter().map(|spell| {
            let is_alike = |&position: &usize| spell(&self.names[position]) == spell(name);
            similar.iter().copied().filter(is_alike).collect()
        });
        let mut matches = spelt_alike.chain([similar.to_vec()]);
        matches.find(|found| !found.is_empty()).unwrap_or_default()
    }

    pub fn has(&self, name: &str) -> bool {
        !self.similar(name).is_empty()
    }
}

impl Deref for Header {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.names
    }
}

fn caseless(name: &str) -> String {
    if name.is_ascii() {
        return name.trim().to_ascii_lowercase();
    }
    let name = String::from_utf8_lossy(cell::trim(name.as_bytes()));
    name.nfkc().collect::<String>().to_lowercase()
}

/// Spells `# Timestamp`, `time_stamp` and `Time Stamp` all as `timestamp`.
pub fn loosely(name: &str) -> String {
    let mut name = caseless(name.trim_start().trim_start_matches('#'));
    name.retain(|c| c != '_' && !c.is_whitespace());
    name
}

/// The names that are offered for the columns of a file without a header.
pub(crate) fn numbered_names(count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("c{number}")).collect()
}
