//! Parses a program's arguments without ever printing a password back.

use std::env;
use std::ffi::OsString;

/// `clap::Parser::parse`, except that a complaint about a misplaced URL leaves its password out.
pub fn parse_arguments<T: clap::Parser>() -> T {
    T::try_parse().unwrap_or_else(|error| {
        let masked = T::try_parse_from(env::args_os().map(mask));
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
