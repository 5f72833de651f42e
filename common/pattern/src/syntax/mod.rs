//! From text to trees. Every part of a tree knows its place, so later stages can point at it.

mod cursor;
pub(crate) mod expression;
pub(crate) mod pattern;
mod place;
mod tokens;

pub(crate) use place::{Place, Setting, quoted};
pub use tokens::{quote_name, quote_text};
