//! `run`, `resume` and `compare`, as a user runs them.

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
