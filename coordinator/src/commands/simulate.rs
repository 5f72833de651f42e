//! `coordinator simulate`: simulated data as a file, to look at or to feed to other programs.

use std::io;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use portent_events::internal::{Drift, Recipe, World};
use portent_events::simulate::Simulation;
use portent_failure::Failure;

/// Print simulated events as CSV
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coordinator simulate port --events 100000 --seed 7 > positions.csv
  coordinator simulate cards | head")]
pub struct Args {
    /// Vessels around the port of Brest, card payments with runs of fraud, or auctions
    #[arg(value_parser = one_of(&World::ALL, World::name))]
    scenario: World,
    /// How many rows to print
    #[arg(long, value_name = "N", default_value_t = Simulation::default_events())]
    events: u64,
    /// The same seed gives the same rows on every machine
    #[arg(long, value_name = "S", default_value_t = Simulation::default_seed())]
    seed: u64,
    /// How the behaviour changes with time
    #[arg(long, value_parser = one_of(&Drift::ALL, Drift::name), default_value = "none")]
    drift: Drift,
}

fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let find = move |given: String| all.iter().copied().find(|&one| name(one) == given);
    PossibleValuesParser::new(all.iter().copied().map(name))
        .try_map(move |given| find(given).ok_or("it is unknown"))
}

pub fn run(args: Args) -> Result<(), Failure> {
    let simulation = Recipe {
        scenario: args.scenario,
        seed: args.seed,
        events: args.events,
    };
    io::copy(&mut simulation.csv(args.drift), &mut io::stdout().lock())?;
    Ok(())
}
