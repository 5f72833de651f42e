//! Errors and warnings: the text that each points at, and what it says.

use portent_pattern::{Problem, Source, compile};

use crate::{compiled, refused, source};

/// In `marked`, «» surround the text that must be blamed.
fn unmarked(marked: &str) -> String {
    marked.replace(['«', '»'], "")
}

#[track_caller]
fn assert_blames(problem: &Problem, marked: &str, words: &str) {
    let (mut blamed, span) = (unmarked(marked), problem.span.clone().unwrap());
    blamed.insert(span.end, '»');
    blamed.insert(span.start, '«');
    assert_eq!(blamed, marked, "{problem}");
    assert!(problem.to_string().contains(words), "{marked}: {problem}");
}

#[track_caller]
fn assert_errors(cases: &[(&str, &str)]) {
    for (marked, words) in cases {
        assert_blames(&refused(&source(&unmarked(marked))), marked, words);
    }
}

#[test]
fn errors_in_patterns() {
    assert_errors(&[
        (
            "«»",
            "expected `[`, `(`, `!`, `any`, `next` or `all`, found nothing more",
        ),
        ("[a] ;«» ", "found nothing more"),
        ("«speed» > 5", "goes in square brackets"),
        ("«nxt»([a], [b])", "did you mean `next`?"),
        ("«not» [a]", "`[not x]`"),
        ("any «[»a]", "expected `(`"),
        ("[a] «[»b]", "put `;` between"),
        ("[a] «-»> [b]", "put `;` between"),
        ("[a] ; «.»* ; [b]", "`[true]*` any stretch"),
        ("«SEQ»([a], [b])", "`any([a], [b])`"),
        ("[a] «or» [b]", "did you mean `|`?"),
        ("[a] «witin» 5 events", "did you mean `within`?"),
        ("([a] ; [b]«»", "or `)`"),
        ("[a] within «1.5» events", "within 10min"),
        ("[a]+ «as» x", "right after its bracket"),
        ("[a] as «1»", "expected a name"),
        ("[a] as x ; [«prev(x.v)» > 1]", "cannot read a named event"),
        ("[a] within 5 «rows»", "expected `events`"),
        ("[a] within 5 events «;» [b]", "put it in parentheses"),
        ("[a]«{5,2}»", "did you mean `{2,5}`?"),
        ("[a]{«-»1}", "expected a whole number"),
        ("[a]{«1.5»}", "expected a whole number"),
        ("[a]{2«]»", "expected `}`"),
        ("«all([a], [b], [c], [d], [e], [f], [g])»", "the limit is 6"),
    ]);
}

#[test]
fn errors_in_expressions() {
    assert_errors(&[
        (
            "[«]»",
            "expected a number, 'text', a name or `(`, found `]`",
        ),
        ("[a > 5 «;» [b]", "expected an operator or `]`"),
        ("[a «=» 5]", "did you mean `==`?"),
        ("[a «&&» b]", "did you mean `and`?"),
        ("[a «AND» b]", "did you mean `and`?"),
        ("[a «≥» 5]", "did you mean `>=`?"),
        ("[a «is» null]", "`missing(x)`"),
        ("[a «between» 1 and 5]", "`x >= 1 and x <= 5`"),
        ("[a «like» 'b%']", "contains(x, 'a')"),
        ("[a «%» 2 == 0]", "the arithmetic operators are"),
        ("[«!»a]", "did you mean `not`?"),
        ("[é == «\"»x\"]", "single quotes"),
        ("[a == «'x]»", "expected a closing '"),
        ("[wind «speed» > 5]", "backticks"),
        ("[1 < a «<» 5]", "do not chain"),
        ("[a in «5»]", "expected `(`"),
        ("[elapsed() > «5mn»]", "the units are"),
        ("[sum(x, «10») > 1]", "has no unit"),
        ("[sum(x, «y») > 1]", "expected a span"),
        ("[sum(x, «0s») > 1]", "holds no event"),
        ("[sum(x, «1.5 events») > 1]", "whole number of events"),
        ("[sum(x, «by = g») > 1]", "needs a span"),
        ("[sum(x, 1h, «g») > 1]", "expected `by = …`"),
        ("[x > «5 events»]", "belongs to a span"),
        ("[«max(x, 5 events)» > 1]", "`highest`"),
        ("[«avg»(x, 1h) > 1]", "did you mean `mean`?"),
        ("[mean(«x > 1», 1h) > 0.5]", "`if(c, 1, 0)`"),
        ("[if(a, 1, «'b'») == 1]", "expected a number"),
        ("[text(«x + 1») == '1']", "expected a column"),
        ("[x > 1 and contains(«x», '1')]", "`text(x)`"),
        ("[matches(x, «y»)]", "regex in single quotes"),
        ("[matches(x, «'(a'»)]", "unclosed group"),
        ("[matches(x, «'(a{1000}){1000}'»)]", "too large"),
        ("[a > «1e999»]", "too large"),
        (
            "[«distance»(a, b, 1, 2) < 5]",
            "did you mean `distance_km`?",
        ),
        ("[«sqrt»(a) < 5]", "the functions are prev, last,"),
        (
            "[«abs(a, b)» < 5]",
            "expected 1 argument for `abs`, found 2",
        ),
        (
            "[«in_polygon(a, b, 0, 0, 1, 1)»]",
            "expected 8 or more arguments",
        ),
        (
            "[in_polygon(a, b, 0, 0, 1, 1, 1, 0, «2»)]",
            "expected a latitude",
        ),
        ("[bins(a, 1, 5, «5») == 1]", "expected an edge above 5"),
        ("[bins(a, «b») == 1]", "expected a constant number"),
        ("[prev(a, «0») == 1]", "from 1 to"),
        ("[prev(a, «1.5») == 1]", "whole number"),
        ("[prev(a, «1e9») == 1]", "the limit of 10,000"),
        ("[id == «3527213246127876953»]", "single quotes"),
    ]);
}

#[test]
fn errors_in_types() {
    assert_errors(&[
        (
            "[«a + 1»]",
            "expected a truth value, but `a + 1` is a number",
        ),
        ("[a > «'5'»]", "expected a number, but `'5'` is text"),
        ("[a in (1, «'b'»)]", "expected a number"),
        (
            "[a > 5] ; [«a» == 'x']",
            "`a > 5` in pattern.match uses this one as a number",
        ),
        ("[a == b and a and «prev(b)» > 1]", "is a truth value"),
        ("[duration(«a * 2») > 1]", "expected a truth value"),
        ("[abs(«a > 1») > 1]", "expected a number"),
        ("[hour() == «'noon'»]", "expected a number"),
    ]);
}

#[test]
fn what_can_never_hold_is_an_error_that_names_the_clash() {
    assert_errors(&[
        (
            "[«speed > 20 and b and speed < 10»]",
            "`speed > 20` and `speed < 10` exclude each other",
        ),
        ("[a] | [«x == 'a' and x in ('b', 'c')»]", "can never hold"),
        (
            "[«b and (x >= 1 and x != 1 and x <= 1)»]",
            "`x >= 1` and `x != 1` and `x <= 1` exclude",
        ),
        ("[«missing(x) and not x > 1»]", "exclude each other"),
        ("[«x > prev(x) and prev(x) > x»]", "exclude each other"),
        ("[«hour() > 23»]", "`hour() > 23` is never true"),
        ("[«weekday() == 0»]", "never true"),
        ("[«abs(x) < 0»]", "never true"),
        ("[«false»]", "never true"),
        (
            "[a] ; («[x > 20] & [b] & [x < 10]»)",
            "`[x > 20]` and `[x < 10]` never match the same stretch",
        ),
        ("«[a]{5} within 3 events»", "`[a]{5}` is always longer"),
        (
            "([a]{2} & [a])? ; («[x > 2] & [x < 1]»)",
            "the pattern can never match",
        ),
        ("«next([a], [b]*)»", "matches the empty stretch"),
        ("[a] ; «![true]*»", "matches every stretch"),
        ("«[a]{0}»", "no stretch of one event or more"),
    ]);
}

#[test]
fn errors_blame_their_own_setting() {
    let check = |source: Source, setting: &str, marked: &str, words: &str| {
        let problem = refused(&source);
        assert_eq!(problem.setting.join("."), setting);
        assert_blames(&problem, marked, words);
    };
    let defining = |define: &[(&'static str, &'static str)], pattern| Source {
        define: define.to_vec(),
        ..source(pattern)
    };
    let filtering = |filter| Source {
        filter: Some(filter),
        ..defining(&[("rise", "x - prev(x)")], "[a]")
    };

    check(
        defining(&[("unused", "1 +")], "[a]"),
        "define.unused",
        "1 +«»",
        "expected a number",
    );
    check(
        defining(&[("a", "b + 1"), ("b", "2 * a")], "[c]"),
        "define.b",
        "2 * «a»",
        "`a` → `b` → `a`",
    );
    check(
        defining(&[("a", "a * 2")], "[a > 1]"),
        "define.a",
        "«a» * 2",
        "hides the column",
    );
    check(
        defining(
            &[("fast", "v > top"), ("slow", "v < 10"), ("top", "20")],
            "[fast and slow]",
        ),
        "pattern.match",
        "[«fast and slow»]",
        "`fast` (`v > top`) and `slow` (`v < 10`) exclude each other",
    );
    check(
        filtering("last(x) > 1"),
        "data.filter",
        "«last(x)» > 1",
        "looks back",
    );
    check(
        filtering("rise > 1"),
        "data.filter",
        "«rise» > 1",
        "looks back",
    );
    check(
        filtering("x > 1 and x < 0"),
        "data.filter",
        "«x > 1 and x < 0»",
        "filter can never hold",
    );
    check(
        Source {
            features: vec!["a", "bin(b, 1)"],
            ..source("[a]")
        },
        "pattern.features.1",
        "«bin»(b, 1)",
        "`bins`",
    );
    for call in ["elapsed()", "duration(a)", "hour()", "weekday()"] {
        let marked = format!("[«{call}» > 1]");
        check(
            Source {
                has_time: false,
                ..source(&unmarked(&marked))
            },
            "pattern.match",
            &marked,
            "needs a time",
        );
    }
}

#[test]
fn an_unknown_column_suggests_a_column_or_a_definition() {
    for (marked, words) in [
        ("[«sped» > 5]", "did you mean `speed`?"),
        ("[«insde»]", "did you mean `inside`?"),
        ("[«NULL» == speed]", "`missing(x)`"),
        ("[«True»]", "write `true` in lower case"),
        ("[«hour» > 5]", "is written hour()"),
        (
            "[«wind_speed» > 5]",
            "did you mean `Wind speed`, with the backticks?",
        ),
        (
            "[«cargo» == cargo]",
            "the columns are `speed`, `Wind speed`; text goes in single quotes",
        ),
    ] {
        let program = compile(&Source {
            define: vec![("inside", "true")],
            ..source(&unmarked(marked))
        })
        .unwrap();
        assert_blames(
            &program.unknown_column(&program.columns[0], &["speed", "Wind speed"]),
            marked,
            words,
        );
    }
}

#[test]
fn a_condition_knows_its_first_place_in_the_pattern() {
    let program = compiled("[a] ; [ x > 1 ] ; [a]");
    let spans = program.conditions.iter().map(|c| c.span.clone());
    assert_eq!(spans.collect::<Vec<_>>(), [1..2, 8..13]);
}

#[test]
fn warnings() {
    for (marked, words) in [
        (
            "[x > 20 and «x > 10»]",
            "`x > 10` is redundant: `x > 20` alone gives the same result",
        ),
        ("[«x > 20» or x > 10]", "redundant"),
        (
            "[a or «x > 2 and x < 1»]",
            "it can never hold, as `x > 2` and `x < 1` exclude each other",
        ),
        ("[«not missing(x)» and x > 1]", "redundant"),
        (
            "[a] ; [«missing(x) or x < 1 or x >= 1»]",
            "holds at every event",
        ),
        (
            "[a] | «[x > 2] & [x < 1]»",
            "alternative can never match: `[x > 2]` and `[x < 1]`",
        ),
        ("[a] ; («[b]{3} within 2 events»)?", "can never match"),
        (
            "[x > 10] | «[x > 20]»",
            "the alternative `[x > 20]` is redundant",
        ),
        ("[a] | «[a]»", "redundant"),
        ("«[b] ; [a]» | [a]", "redundant"),
        ("([a] | «[b]{3}») ; [c] within 3 events", "redundant"),
        ("«[x > 10]» & [x > 20]", "the part `[x > 10]` is redundant"),
        ("«[true]»", "matches every event"),
        ("«[a]* ; ![b] ; [true]»", "matches every event"),
        (
            "«[x < 5] | [not x < 5]»",
            "matches every event, unless a value is missing",
        ),
    ] {
        let warnings = compiled(&unmarked(marked)).warnings;
        assert_eq!(warnings.len(), 1, "{marked}: {warnings:?}");
        assert_blames(&warnings[0], marked, words);
    }
    let filtered = compile(&Source {
        filter: Some("x < 50"),
        ..source("[a] | [x > 60]")
    })
    .unwrap();
    assert_blames(
        &filtered.warnings[0],
        "[a] | [«x > 60»]",
        "the filter `x < 50`",
    );
}

#[test]
fn sound_patterns_get_no_warning() {
    for pattern in [
        "[not km < 5]* ; [not km < 5]{2} ; [km < 5]",
        "[x > 10 and x < 20] | [x > 30]",
        "[a]* ; ([a] | [b]) ; [c]",
        "[a] ; [x < 5 or x >= 5]",
        "[not (not missing(x) and x > 1)]",
        "[x > 1 and prev(x) < 1 and prev(x > 1, 2)]",
        "any([a], [b]) & !([true]* ; [c] ; [true]*)",
    ] {
        assert_eq!(compiled(pattern).warnings, [], "{pattern}");
    }
}

#[test]
fn a_definition_that_uses_itself_is_told_what_it_meant() {
    for (name, text, help) in [
        ("total", "x + prev(total)", "a running total is `sum(x)`"),
        ("peak", "max(x, last( peak ))", "its own earlier values"),
        ("x", "last(x)", "another name"),
        ("x", "x - prev(x)", "another name"),
    ] {
        let problem = refused(&Source {
            define: vec![(name, text)],
            ..source("[true]")
        });
        assert!(problem.to_string().contains(help), "{problem}");
    }
}
