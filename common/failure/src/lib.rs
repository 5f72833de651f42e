//! Internal to Portent. Why a call failed: what to tell the user, and what kind of fault it was.
//!
//! A [`Failure`] is a plain value. Printing it and choosing an exit code are left to a program.

mod passwords;

use std::fmt::{self, Display};
use std::io;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer};

pub use passwords::{holds_redis_password, without_passwords};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// Bad arguments, settings or data.
    Input,
    /// A failed run, or a difference between two runs.
    Run,
    Interrupted,
    /// Whoever read our output has what they wanted, as `head` does.
    ClosedPipe,
}

#[derive(Debug, Clone)]
pub struct Failure {
    cause: Cause,
    message: String,
    snippet: Option<Box<Snippet>>,
    help: Option<String>,
}

/// The piece of a file, or of an argument, that a message points at.
#[derive(Debug, Clone)]
pub struct Snippet {
    /// The file's name, or the flag that gave the text.
    pub origin: String,
    pub text: String,
    pub span: Range<usize>,
}

impl Failure {
    pub fn input(message: impl Display) -> Self {
        Self::new(Cause::Input, message)
    }

    pub fn run(message: impl Display) -> Self {
        Self::new(Cause::Run, message)
    }

    pub fn interrupted(message: impl Display) -> Self {
        Self::new(Cause::Interrupted, message)
    }

    /// A file of our own that could not be written or read.
    pub fn file(path: impl AsRef<Path>, error: impl Display) -> Self {
        Self::run(error).about(path.as_ref().display())
    }

    /// Names the file or stream that is at fault.
    pub fn about(mut self, name: impl Display) -> Self {
        self.message = format!("{name}: {}", self.message);
        self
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

    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// Whether there is nothing to tell the user.
    pub fn is_silent(&self) -> bool {
        self.cause == Cause::ClosedPipe || self.message.is_empty()
    }

    /// The message and the way out, for a log.
    pub fn one_line(&self) -> String {
        let help = self.help.iter().map(|help| format!("; help: {help}"));
        printable(&help.fold(self.message.clone(), |line, help| line + &help)).replace('\n', "; ")
    }

    /// The same words and snippet, for something that does not stop the command.
    pub fn as_warning(&self) -> String {
        self.render(Level::WARNING, Renderer::plain())
    }

    /// What `Display` gives, with a terminal's colour codes.
    pub fn in_colour(&self) -> String {
        self.render(Level::ERROR, Renderer::styled())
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
        let snippet = self
            .snippet
            .as_deref()
            .map(|Snippet { origin, text, span }| {
                let (text, origin) = (without_passwords(text), without_passwords(origin));
                let start = text.floor_char_boundary(span.start);
                let end = text.ceil_char_boundary(span.end.max(start));
                let source = annotate_snippets::Snippet::source(text).path(origin);
                source.annotation(AnnotationKind::Primary.span(start..end))
            });
        let title = level.primary_title(printable(&self.message));
        let mut text = renderer.render(&[title.elements(snippet)]);
        if let Some(help) = &self.help {
            let help = Level::HELP.primary_title(printable(help));
            text = format!("{text}\n{}", renderer.render(&[Group::with_title(help)]));
        }
        text
    }
}

/// Messages quote users' text, which must not steer the terminal or give a password away.
pub fn printable(text: &str) -> String {
    let steers = |c: char| c.is_control() && c != '\n';
    without_passwords(text)
        .replace('\t', " ")
        .replace(steers, "\u{fffd}")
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
