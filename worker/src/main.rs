//! The `worker` program.

fn main() -> std::process::ExitCode {
    portent_worker::internal::main().into()
}
