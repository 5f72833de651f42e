//! From users' files to symbols and matches.

pub mod simulate;

pub mod read;
