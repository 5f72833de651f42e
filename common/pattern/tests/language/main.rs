//! The language, through the crate's public interface.

mod automata;
mod expressions;
mod fuzz;
mod limits;
mod matching;
mod messages;
mod reasoning;

use portent_pattern::{Problem, Program, Source, compile};
use proptest::test_runner::{Config, RngSeed};

fn source(pattern: &str) -> Source<'_> {
    Source {
        pattern,
        has_time: true,
        ..Source::default()
    }
}

fn compiled(pattern: &str) -> Program {
    compile(&source(pattern)).unwrap_or_else(|problem| panic!("{pattern:.200}: {problem}"))
}

fn refused(source: &Source) -> Problem {
    match compile(source) {
        Ok(_) => panic!("accepted: {:.200}", source.pattern),
        Err(problem) => problem,
    }
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override these, for a longer search.
fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
