//! The forecaster as its users run it: real processes, real servers on loopback, real files.

mod awkward;
mod forecasts;
mod forms;
mod inputs;
mod load;
mod metrics;
mod released;
mod reload;
mod restart;
mod rules;
mod support;
