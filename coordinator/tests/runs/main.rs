//! `run`, `resume` and `compare`, as a user runs them.

mod compare;
mod faults;
mod model;
mod nightly;
mod released;
mod results;
mod resume;
mod workplace;
