//! Parses a program's arguments without ever printing a password back.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, io};

use clap::error::ErrorKind;

static OF_SCRIPT: OnceLock<Vec<OsString>> = OnceLock::new();

/// For a script that runs a program inside its interpreter. Its own path is the first argument.
pub fn stand_in_for_program(arguments: Vec<OsString>) {
    _ = OF_SCRIPT.set(arguments);
}

/// What to start to get another process of this program.
pub fn own_program() -> io::Result<PathBuf> {
    let script = OF_SCRIPT.get().and_then(|arguments| arguments.first());
    script.map_or_else(env::current_exe, std::path::absolute)
}

fn arguments() -> impl Iterator<Item = OsString> {
    let all = OF_SCRIPT.get().cloned();
    all.unwrap_or_else(|| env::args_os().collect()).into_iter()
}

/// Parses the arguments of one of our programs. Only `--redis` may hold a Redis URL's password:
/// anywhere else it would become the name of a folder or a stream, or be stored with the results.
pub fn parse_arguments<T: clap::Parser>() -> T {
    let parsed = parse_discreetly();
    let mut arguments = arguments().skip(1);
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        if text == "--redis" {
            arguments.next();
        } else if !text.starts_with("--redis=") && portent_failure::holds_redis_password(&text) {
            let shown = portent_failure::printable(&mask(argument).to_string_lossy());
            let message = format!(
                "the Redis URL in '{shown}' is in the wrong place\n\n  tip: name the server with \
                 --redis URL or PORTENT_REDIS, and a stream on it as redis:STREAM\n"
            );
            clap::Error::raw(ErrorKind::InvalidValue, message).exit();
        }
    }
    parsed
}

/// `clap::Parser::parse`, except that a complaint about a misplaced URL leaves its password out.
pub fn parse_discreetly<T: clap::Parser>() -> T {
    T::try_parse_from(arguments()).unwrap_or_else(|error| {
        let masked = T::try_parse_from(arguments().map(mask));
        masked.err().unwrap_or(error).exit()
    })
}

fn mask(argument: OsString) -> OsString {
    let text = argument.to_string_lossy();
    let start = text.find("://").map_or(0, |scheme| scheme + 3);
    let rest = &text[start..];
    match (rest.find("pass="), rest.rfind('@')) {
        (Some(_), _) => format!("{}***", &text[..start]).into(),
        (None, Some(at)) if start > 0 || rest[..at].contains(':') => {
            format!("{}***{}", &text[..start], &rest[at..]).into()
        }
        _ => argument,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn passwords_are_masked_and_other_arguments_kept() {
        for (argument, masked) in [
            ("redis://me:se@cret@host:1/2", "redis://***@host:1/2"),
            ("--reds=rediss://:secret@host", "--reds=rediss://***@host"),
            ("me:secret@host", "***@host"),
            ("unix:///run/redis?pass=secret", "unix://***"),
            ("redis://host", "redis://host"),
            ("data@home.csv", "data@home.csv"),
        ] {
            assert_eq!(super::mask(argument.into()), masked);
        }
    }
}
