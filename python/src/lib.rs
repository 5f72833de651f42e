//! Internal to Portent. `portent._native`: Python's arguments in, a library call, Arrow or text out.

mod call;
mod experiments;
mod forecasts;
mod frames;

use std::ffi::OsString;
use std::io::{self, Write};

use pyo3::prelude::*;

/// Runs one of the three programs in this process, and returns its exit code.
#[pyfunction]
fn program(python: Python, name: &str, arguments: Vec<OsString>) -> u8 {
    portent_cli::stand_in_for_program(arguments);
    let code = python.detach(match name {
        "coordinator" => portent_coordinator::main,
        "forecaster" => portent_forecaster::main,
        _ => portent_worker::internal::main,
    });
    _ = io::stdout().flush();
    code
}

#[pymodule(name = "_native")]
mod native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        call::{ExperimentError, RunError},
        experiments::{backtest, detect, is_backtest, resume, run},
        forecasts::{Model, Stream},
        program,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        // The hook is this library's own, so no other part of the process is affected.
        portent_read::hide_caught_panics();
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
