//! `run`, `resume`, `compare` and adapting, as a user runs them.

mod adapt;
mod compare;
mod faults;
mod leaks;
mod model;
mod nightly;
mod questions;
mod released;
mod results;
mod resume;
mod workplace;
