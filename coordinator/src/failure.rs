//! Why a command ended early: what to tell the user, and the exit code.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use annotate_snippets::{Group, Level, Renderer};

use crate::snippet::Snippet;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Cause {
    /// Whoever read our output has what they wanted, as `head` does.
    ClosedPipe = 0,
    Run = 1,
    Input = 2,
    Interrupted = 130,
}

#[derive(Debug)]
pub struct Failure {
    cause: Cause,
    message: String,
    snippet: Option<Box<Snippet>>,
    help: Option<String>,
}

impl Failure {
    /// Bad arguments, experiment or data.
    pub fn input(message: impl Display) -> Self {
        Self::new(Cause::Input, message)
    }

    /// A failed run, or a difference between two runs.
    pub fn run(message: impl Display) -> Self {
        Self::new(Cause::Run, message)
    }

    pub fn interrupted(message: impl Display) -> Self {
        Self::new(Cause::Interrupted, message)
    }

    /// A file of our own that could not be written or read.
    pub fn file(path: impl AsRef<Path>, error: impl Display) -> Self {
        Self::run(format_args!("{}: {error}", path.as_ref().display()))
    }

    /// Adds the way out.
    pub fn help(self, help: impl Display) -> Self {
        self.help_if_any(Some(help))
    }

    pub fn help_if_any(mut self, help: Option<impl Display>) -> Self {
        self.help = help.map(|help| help.to_string());
        self
    }

    /// Shows the text that is at fault.
    pub fn at(mut self, snippet: Snippet) -> Self {
        self.snippet = Some(Box::new(snippet));
        self
    }

    /// The same words and snippet, for something that does not stop the command.
    pub fn as_warning(&self) -> String {
        self.render(Level::WARNING, Renderer::plain())
    }

    /// Prints the failure, in colour where that is wanted.
    pub fn exit(&self) -> ExitCode {
        if self.cause != Cause::ClosedPipe {
            let text = self.render(Level::ERROR, Renderer::styled());
            let _ = writeln!(anstream::stderr(), "{text}");
        }
        ExitCode::from(self.cause as u8)
    }

    fn new(cause: Cause, message: impl Display) -> Self {
        Self {
            cause,
            message: message.to_string(),
            snippet: None,
            help: None,
        }
    }

    fn render(&self, level: Level<'static>, renderer: Renderer) -> String {
        let mut text = renderer.render(&[level
            .primary_title(printable(&self.message))
            .elements(self.snippet.iter().map(|snippet| snippet.annotated()))]);
        if let Some(help) = &self.help {
            let help = Level::HELP.primary_title(printable(help));
            text = format!("{text}\n{}", renderer.render(&[Group::with_title(help)]));
        }
        text
    }
}

/// Messages quote users' text, which must not steer the terminal.
pub fn printable(text: &str) -> String {
    let harmless = |c: char| {
        if c.is_control() && c != '\n' {
            '\u{fffd}'
        } else {
            c
        }
    };
    text.replace('\t', " ").chars().map(harmless).collect()
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(Level::ERROR, Renderer::plain()))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::new(Cause::ClosedPipe, error),
            _ => Self::run(error),
        }
    }
}
