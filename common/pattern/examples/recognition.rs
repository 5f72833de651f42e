//! Times the matcher alone, for `scripts/bench recognition`.
//!
//! `recognition PATTERN [WINDOW]` reads events one time unit apart, at which each condition holds
//! at random, and prints the automaton's states and the nanoseconds that an event took.

use std::error::Error;
use std::hash::BuildHasher;
use std::hint::black_box;
use std::time::Instant;

use portent_pattern::{AfterMatch, Matcher, Progress, Source, compile};

const EVENTS: u32 = 4_000_000;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let pattern = arguments
        .next()
        .ok_or("usage: recognition PATTERN [WINDOW]")?;
    let window = arguments.next().map(|window| window.parse()).transpose()?;
    let program = compile(&Source {
        pattern: &pattern,
        ..Source::default()
    })?;
    // Without restarts, the events wander over all the states.
    let matcher = Matcher::new(program.automaton, AfterMatch::Continue, window);
    let random = foldhash::quality::FixedState::default();
    let events: Vec<u64> = (0..EVENTS).map(|index| random.hash_one(index)).collect();

    let mut progress = Progress::default();
    let start = Instant::now();
    for (time, &conditions) in (0..).zip(&events) {
        black_box(matcher.step(&mut progress, conditions, time));
    }
    let nanoseconds = start.elapsed().as_secs_f64() * 1e9 / f64::from(EVENTS);
    println!("{} {nanoseconds}", matcher.automaton().states());
    Ok(())
}
