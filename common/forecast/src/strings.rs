//! A set of strings that holds every prefix and suffix of its members, with links to both.
//!
//! Strings are numbered shortest first, then by prefix, then by newest symbol. So links point to
//! lower numbers, and the extensions of one string stand together. ε is number 0.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::{Malformed, require};
use crate::{MAX_ORDER, Symbol};

/// A string, as a shorter one and the symbol that follows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Extension {
    pub prefix: u32,
    pub newest: Symbol,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Links {
    /// The string less its newest symbol.
    pub prefix: u32,
    /// The string less its oldest symbol.
    pub suffix: u32,
    pub newest: Symbol,
    pub length: u16,
}

#[derive(Debug, Clone)]
pub(crate) struct Strings {
    links: Vec<Links>,
    /// Where each string's extensions start, and one more entry for the end.
    first_extension: Vec<u32>,
}

impl Strings {
    /// ε and the given strings, which take the numbers from 1.
    pub fn new(extensions: &[Extension]) -> Result<Self, Malformed> {
        require(
            extensions.is_sorted_by(|a, b| a < b),
            "strings are out of order",
        )?;
        let prefixes = extensions.iter().map(|extension| extension.prefix);
        let mut strings = Self {
            links: vec![Links::default()],
            first_extension: first_extensions(prefixes, extensions.len() + 1),
        };
        for &Extension { prefix, newest } in extensions {
            let shorter = strings.links.get(prefix as usize);
            let shorter = *shorter.ok_or(Malformed("a string comes before its prefix"))?;
            let length = shorter.length + 1;
            require(u32::from(length) <= MAX_ORDER, "a string is too long")?;
            let suffix = match prefix {
                0 => Some(0),
                _ => strings.extension(shorter.suffix, newest),
            };
            let suffix = suffix.ok_or(Malformed("a string's suffix is absent"))?;
            strings.links.push(Links {
                prefix,
                suffix,
                newest,
                length,
            });
        }
        Ok(strings)
    }

    /// The members of a subset that is itself closed, numbered anew. `number` gives the new
    /// number of each member.
    pub fn subset(&self, members: &[u32], number: &[u32]) -> Self {
        let renumber = |&member: &u32| {
            let links = self.links[member as usize];
            Links {
                prefix: number[links.prefix as usize],
                suffix: number[links.suffix as usize],
                ..links
            }
        };
        let links: Vec<Links> = members.iter().map(renumber).collect();
        let prefixes = links[1..].iter().map(|links| links.prefix);
        Self {
            first_extension: first_extensions(prefixes, links.len()),
            links,
        }
    }

    pub fn len(&self) -> usize {
        self.links.len()
    }

    pub fn links(&self) -> &[Links] {
        &self.links
    }

    /// How many strings have at most this length. They come first.
    pub fn up_to(&self, length: u32) -> usize {
        self.links
            .partition_point(|links| u32::from(links.length) <= length)
    }

    /// The number of `string` followed by `symbol`, if that is a member.
    pub fn extension(&self, string: u32, symbol: Symbol) -> Option<u32> {
        let range = self.extensions(string);
        let found = self
            .links
            .get(range.clone())?
            .binary_search_by_key(&symbol, |l| l.newest);
        found.ok().map(|offset| (range.start + offset) as u32)
    }

    /// The longest member that is a suffix of `string` followed by `symbol`.
    pub fn advance(&self, mut string: u32, symbol: Symbol) -> u32 {
        loop {
            match self.extension(string, symbol) {
                Some(longer) => return longer,
                None if string == 0 => return 0,
                None => string = self.links[string as usize].suffix,
            }
        }
    }

    /// The symbols of a string, oldest first.
    pub fn spell(&self, mut string: u32) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        while string != 0 {
            let links = self.links[string as usize];
            symbols.push(links.newest);
            string = links.prefix;
        }
        symbols.reverse();
        symbols
    }

    fn extensions(&self, string: u32) -> Range<usize> {
        let string = string as usize;
        self.first_extension[string] as usize..self.first_extension[string + 1] as usize
    }
}

fn first_extensions(prefixes: impl Iterator<Item = u32>, strings: usize) -> Vec<u32> {
    let mut prefixes = prefixes.peekable();
    let mut next = 1;
    let first_of = |string| {
        let earlier = || prefixes.next_if(|&prefix| (prefix as usize) < string);
        next += std::iter::from_fn(earlier).count() as u32;
        next
    };
    (0..=strings).map(first_of).collect()
}
