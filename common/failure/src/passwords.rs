//! Finds the passwords of URLs in a text, so that no message or log line shows one.

use std::ops::Range;

const REDIS_SCHEMES: [&str; 5] = ["redis", "rediss", "valkey", "valkeys", "unix"];

/// Puts stars in place of the user and password of each URL. The length stays, so that a span into
/// the text still fits.
pub fn without_passwords(text: &str) -> String {
    let is_break = |c: char| c.is_whitespace() || c == '"';
    let mut masked = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_break) {
        let (start, word) = (masked.len(), piece.trim_end_matches(is_break));
        masked.push_str(piece);
        if let Some(secret) = credentials(word) {
            let stars = "*".repeat(secret.len());
            masked.replace_range(start + secret.start..start + secret.end, &stars);
        }
    }
    masked
}

/// The bytes of the credentials, if the text holds a URL that has some.
fn credentials(text: &str) -> Option<Range<usize>> {
    let (at, query) = (text.rfind('@'), text.find("pass="));
    let last_colon = text[..at.unwrap_or(0)].rfind(':');
    let secret = text.match_indices(':').find_map(|(colon, _)| {
        let start = text.len() - text[colon + 1..].trim_start_matches('/').len();
        let (is_redis, slashes) = (ends_with_redis_scheme(&text[..colon]), start - colon - 1);
        let has_password = last_colon.is_some_and(|last| last >= start);
        match (query, at) {
            (Some(query), _) if is_redis && query > start => Some(start..text.len()),
            // A path loses one of the slashes, and `redis://secret@host` is a common slip.
            (_, Some(at)) if is_redis && at > start && (slashes > 0 || has_password) => {
                Some(start..at)
            }
            (_, Some(at)) if slashes > 1 && has_password => Some(start..at),
            _ => None,
        }
    })?;
    // Our own advice shows where a password goes.
    (!text[secret.clone()].ends_with(":PASSWORD")).then_some(secret)
}

fn ends_with_redis_scheme(text: &str) -> bool {
    let ends_with = |scheme: &str| {
        let end = &text.as_bytes()[text.len().saturating_sub(scheme.len())..];
        end.eq_ignore_ascii_case(scheme.as_bytes())
    };
    REDIS_SCHEMES.into_iter().any(ends_with)
}

/// Whether the text holds a Redis URL with credentials, whatever signs and spaces those have.
pub fn holds_redis_password(text: &str) -> bool {
    text.match_indices("://")
        .any(|(colon, _)| ends_with_redis_scheme(&text[..colon]) && credentials(text).is_some())
}

#[cfg(test)]
mod tests {
    use super::without_passwords;

    #[test]
    fn credentials_are_masked_and_all_else_is_kept() {
        for (text, masked) in [
            (
                "cannot read redis://me:p@ß@host:1: gone",
                "cannot read redis://*******@host:1: gone",
            ),
            ("/home/REDISS:/:pw@host", "/home/REDISS:/***@host"),
            ("path = \"redis://pw@host\"", "path = \"redis://**@host\""),
            ("redis:me:pw@host", "redis:*****@host"),
            ("unix:///a?pass=pw x", "unix:///********* x"),
            ("smtp://me:pw@host", "smtp://*****@host"),
        ] {
            assert_eq!(without_passwords(text), masked);
        }
        for text in [
            "redis://host:1/2, then mail me@example.org",
            "redis:events@eu",
            "redis://[[USER]:PASSWORD@]HOST",
            "at 10:30@home.csv",
            "https://example.org/@me",
        ] {
            assert_eq!(without_passwords(text), text);
        }
    }
}
