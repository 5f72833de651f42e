//! Past a limit the program refuses, within 2 GB and 5 s, and before it looks for the data.

use std::process::Command;

use crate::{COORDINATOR, Folder};

/// The cap is on processor time, which other work on the machine does not use up.
const CAPPED: &str = r#"ulimit -v 2000000 && ulimit -t 5 && exec "$0" check test.toml"#;

#[track_caller]
fn assert_refused(pattern: &str, define: &str, limit: &str) {
    let folder = Folder::new();
    folder.experiment(pattern, define);
    let outcome = folder.finish(Command::new("bash").args(["-c", CAPPED, COORDINATOR]));
    for words in [limit, "test.toml:", "help"] {
        outcome.assert_refused(words);
    }
    assert!(outcome.errors.len() < 3_000, "{:.3000}", outcome.errors);
}

#[test]
fn automaton_states() {
    for pattern in [
        "[a] ; [true]{40}",
        "[a]{1000000000}",
        "[a]{123456789012345678901234567890}",
        "(([a]{1000}){1000}){1000}",
        "any([a], [b]) within 1000000 events",
    ] {
        assert_refused(pattern, "", "100,000");
    }
}

#[test]
fn conditions() {
    let conditions = |count| {
        (0..count)
            .map(|i| format!("[c{i}]"))
            .collect::<Vec<_>>()
            .join(" ; ")
    };
    assert_refused(&conditions(65), "", "limit of 64");
    assert_refused(&conditions(64), "", "100,000");
}

#[test]
fn nesting() {
    let nested = |inner| format!("{}{inner}{}", "(".repeat(100_000), ")".repeat(100_000));
    assert_refused(&nested("[a]"), "", "limit of 100");
    assert_refused("[a]", &format!("a = '{}'", nested("b")), "limit of 100");
}

#[test]
fn definitions() {
    assert_refused("[a]", "a = 'b'\nb = 'not a'", "cycle");
    let doubling: String = (0..64)
        .map(|i| format!("d{} = 'd{i} + d{i}'\n", i + 1))
        .collect();
    assert_refused("[d64 > 0]", &doubling, "limit of 1,000,000");
}

#[test]
fn what_is_long_but_simple_is_evaluated() {
    let folder = Folder::new();
    folder.write("events.csv", "t,x\n2024-01-01,1\n2024-01-02,2\n");
    let chain: String = (0..5_000)
        .map(|i| format!("d{} = 'd{i} + 1'\n", i + 1))
        .collect();
    let sum = vec!["x"; 50_000].join("+");
    folder.experiment("([d5000 == 105000]*)*", &format!("d0 = '{sum}'\n{chain}"));
    assert_eq!(folder.detect("x", &["pattern.horizon=1"]), ["2"]);
}
