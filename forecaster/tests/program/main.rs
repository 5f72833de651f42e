//! The forecaster as its users run it: real processes, real servers on loopback, real files.

mod also;
mod awkward;
mod console;
mod corrections;
mod delivery;
mod forecasts;
mod forms;
mod inputs;
mod kafka;
mod kpis;
mod load;
mod memory;
mod metrics;
mod models;
mod pressure;
mod recording;
mod released;
mod reload;
mod restart;
mod rules;
mod strays;
mod support;
mod time;
mod workflows;
