//! Internal to Portent: seeded stand-ins for the papers' data sets, which cannot be shipped.
//!
//! A scenario is a crowd of actors (vessels, cards) who take turns in time order. It comes out as
//! CSV, so simulated data passes through the same reader as real data.
//!
//! ```
//! use portent_simulate::{Scenario, Simulation};
//!
//! let simulation = Simulation { scenario: Scenario::Cards, seed: 1, events: 10 };
//! let text = std::io::read_to_string(simulation.csv())?;
//! assert_eq!(text.lines().count(), 11);
//! # Ok::<(), std::io::Error>(())
//! ```

mod auction;
mod cards;
mod crowd;
mod dice;
mod drift;
mod port;
mod recipe;
mod voyages;

use std::fmt;
use std::io::Read;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use drift::Drift;
pub use recipe::{Recipe, World};

/// What is simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scenario {
    /// Positions of vessels around the port of Brest.
    Port,
    /// Card payments, with runs of fraud among them.
    Cards,
}

impl Scenario {
    pub const ALL: [Self; 2] = [Self::Port, Self::Cards];

    pub fn name(self) -> &'static str {
        World::from(self).name()
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Scenario {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL
            .into_iter()
            .find(|scenario| scenario.name() == name);
        found.ok_or("the scenarios are `port` and `cards`")
    }
}

/// Simulated data, in place of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Simulation {
    /// What is simulated.
    pub scenario: Scenario,
    /// The same seed gives the same rows on every machine.
    #[serde(default = "Simulation::default_seed")]
    pub seed: u64,
    /// How many rows. More rows continue the same stream.
    #[serde(default = "Simulation::default_events")]
    pub events: u64,
}

impl Simulation {
    pub fn default_seed() -> u64 {
        1
    }

    pub fn default_events() -> u64 {
        500_000
    }

    /// A header and `events` rows in time order, made as they are read.
    pub fn csv(&self) -> impl Read + Send + use<> {
        Recipe::from(*self).csv(Drift::None)
    }
}
