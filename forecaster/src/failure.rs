//! Why the program ended early: what to tell the user, and the exit code.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use portent_events::read;
use portent_pattern::nearest;

#[derive(Debug)]
pub enum Failure {
    /// Bad arguments, model, rules, plan or data.
    Input(String),
    Run(String),
    Interrupted,
    /// Whoever read our output has what they wanted, as `head` does.
    ClosedPipe,
}

impl Failure {
    /// A fault in the file or stream called `name`.
    pub fn input(name: impl Display, cause: impl Display) -> Self {
        Self::Input(format!("{name}: {cause}"))
    }

    pub fn run(name: impl Display, cause: impl Display) -> Self {
        Self::Run(format!("{name}: {cause}"))
    }

    /// A failure to write to standard output.
    pub fn printing(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::run("standard output", error),
        }
    }

    /// Adds the way out.
    pub fn help(mut self, help: Option<impl Display>) -> Self {
        if let (Self::Input(message) | Self::Run(message), Some(help)) = (&mut self, help) {
            *message = format!("{message}\nhelp: {help}");
        }
        self
    }

    /// The message, which may quote users' text, made unable to steer a terminal.
    pub fn message(&self) -> String {
        match self {
            Self::Input(message) | Self::Run(message) => {
                message.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
            }
            Self::Interrupted | Self::ClosedPipe => String::new(),
        }
    }

    pub fn one_line(&self) -> String {
        self.message().replace('\n', "; ")
    }

    pub fn exit(&self) -> ExitCode {
        let code = match self {
            Self::ClosedPipe => return ExitCode::SUCCESS,
            Self::Interrupted => return ExitCode::from(130),
            Self::Run(_) => 1,
            Self::Input(_) => 2,
        };
        let _ = writeln!(io::stderr(), "error: {}", self.message());
        ExitCode::from(code)
    }
}

impl From<read::Error> for Failure {
    fn from(error: read::Error) -> Self {
        match error {
            read::Error::Data(error) => Self::Input(error.to_string()).help(error.help),
            read::Error::Setting(problem) => Self::Input(problem.message).help(problem.help),
            read::Error::UnknownColumn {
                name, file, header, ..
            } => {
                let cause = format!("the model reads the column `{name}`, which is missing");
                let near = nearest(&name, &header).map(|near| format!("is it `{near}`?"));
                Self::input(file, cause).help(near)
            }
        }
    }
}
