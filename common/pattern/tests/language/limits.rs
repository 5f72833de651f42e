//! Large patterns: those whose automaton is small must compile, and the rest must be refused.

use portent_pattern::{Source, compile};

use crate::{compiled, refused, source};

fn joined(count: usize, separator: &str, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect::<Vec<_>>().join(separator)
}

#[track_caller]
fn assert_states(pattern: &str, states: usize) {
    assert_eq!(
        compiled(pattern).automaton.states(),
        states,
        "{pattern:.200}"
    );
}

#[track_caller]
fn assert_refused(pattern: &str, limit: &str) {
    let problem = refused(&source(pattern));
    assert!(
        problem.message.contains(limit) && problem.help.is_some(),
        "{pattern:.200}: {problem}"
    );
}

#[test]
fn nested_repeats_collapse() {
    for pattern in [
        "([a]*)*",
        "(([a]+)?)+",
        "([a]* ; [a]*)*",
        "([a]?){1000000000}",
        "(([a]{0,9999}){9999}){9999}",
    ] {
        assert_states(pattern, 2);
    }
    assert_states("([a]* | [b]*)* ; [c]", 2);
}

#[test]
fn counts_cost_only_the_states_that_they_need() {
    assert_states("[a]{99999}", 100_000);
    assert_states("([a]{100}){100}", 10_001);
    assert_states("([x == 1] ; [x == 2]){2000}", 4_001);
    assert_states("[a] ; [true]{13}", 1 << 14);
    assert_states("[a] ; [true]{40,} ; [b]", 43);
    assert_states("any([a] ; [true]{40}, [b])", 43);
    assert_states("[x == 1] ; [true]{0,999} ; [x == 2]", 2_001);
    assert_states("[x == 1] ; [true]{20,500} ; [x == 2]", 3_873);
    assert_states("any([x == 1], [x == 2]) within 1000 events", 1_999);
    assert_states("any([a], [b]) within 1000 events", 2_000);
    assert_states("next([x == 1], [x == 2]) within 1000 events", 1_001);
    assert_states(
        "next([x == 1], [x == 2], [x == 3]) within 100 events",
        5_048,
    );
    assert_states(
        "any([x == 1], [x == 2], [x == 3]) within 100 events",
        99 * 99,
    );
    assert_states(
        "(any([x == 1], [x == 2]) within 100 events) ; [x == 3]",
        297,
    );
    assert_states("[x == 1] ; [x == 2]* ; [x == 3] within 1000 events", 1_001);
    assert_states(
        "[x == 1] ; ([x == 2] | [x == 1])* ; [x == 3] within 1000 events",
        1_001,
    );
    assert_states(
        "any([x == 1], [x == 2]) & !([true]* ; [x == 3] ; [true]*) within 1000 events",
        1_999,
    );
}

#[test]
fn many_conditions_cost_only_the_transitions_that_they_need() {
    assert_states(&joined(64, " | ", |i| format!("[c{i}]")), 2);
    assert_states(&joined(64, " | ", |i| format!("[c{i}]+")), 2);
    assert_states(&joined(64, " & ", |i| format!("[c{i}]")), 2);
    assert_states(&joined(63, " | ", |i| format!("[c{i}] ; [last]")), 4);
    assert_states(
        &joined(32, " | ", |i| {
            format!("[c{i} < 1] & [c{} > 1]", (i + 1) % 32)
        }),
        2,
    );
    assert_states(&joined(64, " ; ", |i| format!("[x == {i}]")), 65);
    assert_states(&joined(64, " | ", |i| format!("[x == {i}]{{2}}")), 129);
    assert_states(
        &format!("any({})", joined(64, ", ", |i| format!("[c{i}]"))),
        65,
    );
    assert_states(&joined(12, " ; ", |i| format!("[c{i}]")), 4_096);
    assert_states(
        &format!("all({})", joined(6, ", ", |i| format!("[x == {i}]"))),
        65,
    );
    assert_states(
        &format!("all({})", joined(6, ", ", |i| format!("[c{i}]"))),
        3_762,
    );
    assert_states(
        &format!(
            "all({})",
            joined(6, ", ", |i| format!("[x == {i}] ; [x == -{i}.5]"))
        ),
        263,
    );
    assert_states(
        &format!("all({})", joined(6, ", ", |i| format!("[x == {i}]{{3}}"))),
        466,
    );
    assert_refused(
        &joined(65, " | ", |i| format!("[c{i}]")),
        "limit of 64 distinct conditions",
    );
}

#[test]
fn too_many_states_are_refused() {
    for pattern in [
        "[a]{100000}",
        "[a]{1000000000}",
        "[a]{99999999999999999999999}",
        "(([a]{99999}){99999}){99999}",
        "[a] ; [true]{40}",
        "any([a], [b], [c]) within 1000 events",
        "any([a], [b]) within 1000000000 events",
        &joined(64, " ; ", |i| format!("[c{i}]")),
        &joined(32, " | ", |i| format!("[c{i}] ; [d{i}]")),
    ] {
        assert_refused(pattern, "100,000");
    }
}

#[test]
fn nesting_stops_at_a_hundred() {
    let nestings: [fn(usize) -> String; 8] = [
        |n| format!("{}[a]{}", "(".repeat(n), ")".repeat(n)),
        |n| {
            format!(
                "{}[a]{}",
                "!(".repeat(n),
                ")+ ; [b] & [true]* | [c] within 2 events".repeat(n)
            )
        },
        |n| format!("{}[a]{}", "any([a], ".repeat(n), ")".repeat(n)),
        |n| format!("[b] ; {}[a]", "!".repeat(n + 1)),
        |n| format!("[a]{}", "+".repeat(n + 1)),
        |n| format!("[{}a{}]", "not (".repeat(n), ")".repeat(n)),
        |n| format!("[{}a{} > 1]", "abs(1 + 2 * -".repeat(n), ")".repeat(n)),
        |n| format!("[{}a > 1]", "-".repeat(n + 1)),
    ];
    for nesting in nestings {
        compiled(&nesting(100));
        assert_refused(&nesting(101), "limit of 100");
        assert_refused(&nesting(20_000), "limit of 100");
    }
}

#[test]
fn long_flat_chains_need_no_deep_stack() {
    const LONG: usize = 30_000;
    let chain = |separator, part: &str| vec![part; LONG].join(separator);
    assert_states(&chain(";", "[a]"), LONG + 1);
    assert_states(&chain("|", "[a]"), 2);
    assert_states(&chain("&", "[a]"), 2);
    assert_states(&format!("{} ; [c]", chain(";", "[a]? ; [b]?")), 2);
    assert_refused(&format!("[c] ; {}", chain(";", "[a]? ; [b]?")), "100,000");
    assert_states(&format!("[{} > 1]", chain("+", "a")), 2);
    assert_states(&format!("[{}]", chain(" and ", "a")), 2);
    assert_states(
        &format!("[{}]", joined(LONG, " or ", |i| format!("c{i}"))),
        2,
    );
    assert_states(
        &format!("[{}]", joined(LONG, " or ", |i| format!("x == {i}"))),
        2,
    );
    assert_states(
        &format!(
            "[x in ({})] ; [x == -1]",
            joined(3_000, ",", |i| i.to_string())
        ),
        3,
    );
}

#[test]
fn long_chains_of_definitions_work_unless_they_double_or_loop() {
    let with_definitions = |count: usize, last: &str, step: fn(usize) -> String| {
        let texts: Vec<(String, String)> =
            (0..count).map(|i| (format!("d{i}"), step(i + 1))).collect();
        let last_name = format!("d{count}");
        let mut define: Vec<(&str, &str)> = texts
            .iter()
            .map(|(n, t)| (n.as_str(), t.as_str()))
            .collect();
        define.push((&last_name, last));
        compile(&Source {
            define,
            ..source("[d0]")
        })
        .map(|_| ())
        .map_err(|problem| problem.message)
    };
    assert_eq!(
        with_definitions(30_000, "x", |next| format!("not d{next}")),
        Ok(())
    );
    let looping = with_definitions(30_000, "d0", |next| format!("not d{next}")).unwrap_err();
    assert!(
        looping.contains("cycle") && looping.len() < 200,
        "{looping}"
    );
    let doubling =
        with_definitions(200, "x", |next| format!("d{next} or not d{next}")).unwrap_err();
    assert!(doubling.contains("limit of 1,000,000"), "{doubling}");
}
