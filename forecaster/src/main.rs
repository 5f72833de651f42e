//! The `forecaster` program.

fn main() -> std::process::ExitCode {
    portent_forecaster::main().into()
}
