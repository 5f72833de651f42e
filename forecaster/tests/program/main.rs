//! The forecaster as its users run it: real processes, real servers on loopback, real files.

mod awkward;
mod delivery;
mod forecasts;
mod forms;
mod inputs;
mod load;
mod memory;
mod metrics;
mod models;
mod pressure;
mod released;
mod reload;
mod restart;
mod rules;
mod strays;
mod support;
