//! The graph that expressions compile to.

use portent_pattern::{
    Operation, Program, Source, Type, compile, compile_with, quote_name, quote_text,
};
use proptest::prelude::*;

use crate::{compiled, seeded, source};

fn columns(program: &Program) -> Vec<(&str, Type)> {
    program
        .columns
        .iter()
        .map(|column| (column.name.as_str(), column.kind))
        .collect()
}

#[test]
fn operators_bind_as_in_sql() {
    for (bare, grouped) in [
        ("a or b and not c", "a or (b and (not c))"),
        ("not x < 5", "not (x < 5)"),
        (
            "x - y - z * w / 2 > -v + 1",
            "((x - y) - ((z * w) / 2)) > ((-v) + 1)",
        ),
        ("x + 1 not in (1, 2)", "not ((x + 1) in (1, 2))"),
        ("prev(x) > 5 * 60 - -0", "prev(`x`, 1) > 3e2"),
    ] {
        assert_eq!(
            compiled(&format!("[{bare}] ; [{grouped}]"))
                .conditions
                .len(),
            1,
            "{bare}"
        );
    }
    assert_eq!(
        compiled("[x - y - z > 0] ; [x - (y - z) > 0] ; [true]")
            .conditions
            .len(),
        2
    );
}

#[test]
fn a_column_takes_its_type_from_any_of_its_uses() {
    use Type::{Number, Text, Truth};
    let program =
        compiled("[a == b and c != prev(c)] ; [last(b) == d] ; [e and missing(f)] ; [d > 1]");
    assert_eq!(
        columns(&program),
        [
            ("a", Number),
            ("b", Number),
            ("c", Text),
            ("d", Number),
            ("e", Truth),
            ("f", Text)
        ]
    );
}

#[test]
fn only_what_is_used_reaches_the_graph() {
    let source = Source {
        define: vec![
            ("fast", "speed > limit"),
            ("limit", "2 * 5"),
            ("unused", "a + kind"),
        ],
        features: vec!["bins(speed, limit, 20)", " kind "],
        ..source("[fast]")
    };
    let program = compile(&source).unwrap();
    assert_eq!(
        columns(&program),
        [("speed", Type::Number), ("kind", Type::Number)]
    );
    assert_eq!(program.nodes.len(), 5);
    assert_eq!(program.features[1].text, "kind");
    let bins = &program.nodes[program.features[0].node].operation;
    assert!(matches!(bins, Operation::Bins(_, edges) if edges == &[10.0, 20.0]));

    let program = compile_with(&source, &["unused", "odd name"]).unwrap();
    assert_eq!(program.columns.len(), 4);
    assert_eq!(program.nodes[program.extra[1].node].kind, Type::Text);
}

#[test]
fn looking_back_spreads_to_whatever_uses_it() {
    let program = compiled("[abs(x - prev(x)) > 1] ; [hour() < 6] ; [duration(x > 1) > 5]");
    let looks_back = program
        .conditions
        .iter()
        .map(|c| program.nodes[c.node].looks_back);
    assert_eq!(looks_back.collect::<Vec<_>>(), [true, false, true]);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_name_and_text_can_be_quoted(name in "and|true|any|[a-z`' _1é\\]]{0,5}", text in "[a`'\"\\\\\n]{0,5}") {
        let program = compiled(&format!("[{} == {}]", quote_name(&name), quote_text(&text)));
        prop_assert_eq!(&program.columns[0].name, &name);
        prop_assert_eq!(&program.nodes[1].operation, &Operation::Text(text));
    }
}

#[test]
fn a_duration_is_its_seconds() {
    let program =
        compiled("[x > 5400] ; [x > 90min] ; [x > 1.5h] ; [x > 1h30min] ; [x > 90 minutes]");
    assert_eq!(program.conditions.len(), 1);
}

#[test]
fn the_words_of_spans_still_name_columns() {
    let program = compiled("[sum(sum, 2 events, by = by) > events and min(by, h) > count]");
    assert_eq!(
        Vec::from_iter(columns(&program).iter().take(5).map(|column| column.0)),
        ["sum", "by", "events", "h", "count"]
    );
}
