//! Seeded stand-ins for the paper's two data sets.

pub use portent_simulate::{Scenario, Simulation};
