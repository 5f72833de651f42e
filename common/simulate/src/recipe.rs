//! What to simulate, as an experiment file says it. The released [`Scenario`] and [`Simulation`]
//! cannot grow without breaking the programs that match on them.

use std::io::Read;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::crowd::Crowd;
use super::{Drift, Scenario, Simulation, auction, cards, port};

/// What is simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum World {
    /// Positions of vessels around the port of Brest.
    Port,
    /// Card payments, with runs of fraud among them.
    Cards,
    /// Auctions, with their enrolments, items, bids and beats of the hammer.
    Auction,
}

/// Simulated data, in place of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// What is simulated.
    pub scenario: World,
    /// The same seed gives the same rows on every machine.
    #[serde(default = "Simulation::default_seed")]
    pub seed: u64,
    /// How many rows. More rows continue the same stream.
    #[serde(default = "Simulation::default_events")]
    pub events: u64,
}

impl World {
    pub const ALL: [Self; 3] = [Self::Port, Self::Cards, Self::Auction];

    pub fn name(self) -> &'static str {
        match self {
            Self::Port => "port",
            Self::Cards => "cards",
            Self::Auction => "auction",
        }
    }
}

impl Recipe {
    /// A header and `events` rows in time order, made as they are read.
    pub fn csv(self, drift: Drift) -> Box<dyn Read + Send> {
        let Self { seed, events, .. } = self;
        match self.scenario {
            World::Port => Box::new(Crowd::<port::Vessel>::new(seed, events, drift)),
            World::Cards => Box::new(Crowd::<cards::Card>::new(seed, events, drift)),
            World::Auction => Box::new(Crowd::<auction::House>::new(seed, events, drift)),
        }
    }
}

impl From<Scenario> for World {
    fn from(scenario: Scenario) -> Self {
        match scenario {
            Scenario::Port => Self::Port,
            Scenario::Cards => Self::Cards,
        }
    }
}

impl From<Simulation> for Recipe {
    fn from(simulation: Simulation) -> Self {
        Self {
            scenario: simulation.scenario.into(),
            seed: simulation.seed,
            events: simulation.events,
        }
    }
}
