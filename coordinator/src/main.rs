//! The `coordinator` program.

fn main() -> std::process::ExitCode {
    portent_coordinator::main().into()
}
