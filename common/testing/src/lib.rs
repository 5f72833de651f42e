//! What tests share: real servers, real processes and the public data.

mod places;
mod process;
mod redis;

pub use places::{installed, program, python, root, shared, skip};
pub use process::{Process, free_port, wait_until};
pub use redis::Redis;

/// Settings for a property test that tries the same cases in every run. It is a macro so that this
/// crate needs no proptest, whose features would reach the programs in a build of the workspace.
#[macro_export]
macro_rules! seeded {
    ($cases:expr) => {
        proptest::test_runner::Config {
            cases: $cases,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        }
    };
}
