//! Internal to Portent. What its programs have in common: arguments, logs, signals and exit codes.

mod arguments;
pub mod logs;
mod signals;

use std::io::Write;

use portent_failure::{Cause, Failure};

pub use arguments::{own_program, parse_arguments, parse_discreetly, stand_in_for_program};
pub use signals::{Signal, on_signals};

/// Prints a failure, in colour where that is wanted, and returns the program's exit code.
pub fn exit_code(ending: Result<(), Failure>) -> u8 {
    let Err(failure) = ending else {
        return 0;
    };
    if !failure.is_silent() {
        let _ = writeln!(anstream::stderr(), "{}", failure.in_colour());
    }
    code_of(&failure)
}

/// The exit code alone, for a program that logs its failure.
pub fn code_of(failure: &Failure) -> u8 {
    match failure.cause() {
        Cause::ClosedPipe => 0,
        Cause::Run => 1,
        Cause::Input => 2,
        Cause::Interrupted => 130,
    }
}
