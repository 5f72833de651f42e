//! From text to trees. Every part of a tree knows where it was written, so later stages can point at it.

mod cursor;
pub mod duration;
mod excerpt;
pub(crate) mod expression;
pub(crate) mod pattern;
mod tokens;
mod tree;

pub(crate) use excerpt::{Excerpt, Setting, quoted};
pub use tokens::{quote_name, quote_text};
pub(crate) use tree::{Form, Tree};
