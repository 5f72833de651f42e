use portent_pattern::{Source, compile};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::File;

fn imported(pattern: &str, declarations: &str) -> Result<toml::Table, String> {
    let file = |text: &str| File {
        name: "some.sre".to_owned(),
        text: text.to_owned(),
    };
    let text = super::experiment(&file(pattern), Some(&file(declarations)));
    Ok(text
        .map_err(|failure| failure.to_string())?
        .parse()
        .unwrap())
}

#[test]
fn parentheses_keep_the_structure() {
    for (wayeb, ours) in [
        (
            ";(+(A,B),*(;(A,B)),!*(A),*(!A))",
            "([A] | [B]) ; ([A] ; [B])* ; ![A]* ; (![A])*",
        ),
        ("+( ;(A, B) ,\n !(+(A,B)) )", "[A] ; [B] | !([A] | [B])"),
        (
            "#(;(+(A,B),@(;(A,-B)))){window:9}",
            "any([A] | [B], next([A], [not B])) within 9 events",
        ),
        ("#(;(A,;(A,B)))", "any([A], [A] ; [B])"),
        ("#(A,B)", "any([A], [B])"),
        ("#(*(+(A,B)))", "(([A] | [B]) ; ([true]* ; ([A] | [B]))*)?"),
        (
            ";(TruePredicate,TruePredicate(),-IsEventTypePredicate(RESET))",
            "[true] ; [true] ; [not false]",
        ),
        (
            "^(|(A,B),-(^(A,B)),--A){window:0}",
            "[(A or B) and not (A and B) and not not A]",
        ),
    ] {
        let wayeb = wayeb.replace('A', "GT(a,1.0)").replace('B', "LT(b,-2)");
        let ours = ours.replace('A', "a > 1").replace('B', "b < -2");
        assert_eq!(
            imported(&wayeb, "").unwrap()["pattern"]["match"].as_str(),
            Some(&*ours)
        );
    }
}

#[test]
fn a_distance_hides_no_attribute() {
    let table = imported(
        "^(WithinCirclePredicate(1,2,3),GT( km ,1))",
        "+(WithinCirclePredicate(3,4,5))",
    )
    .unwrap();
    assert_eq!(
        table["pattern"]["match"].as_str(),
        Some("[km_ < 3 and km > 1]")
    );
    assert_eq!(
        table["define"]["km2"].as_str(),
        Some("distance_km(lon, lat, 3, 4)")
    );
}

#[test]
fn reset_is_no_feature() {
    let table = imported("GT(a,1)", "+(IsEventTypePredicate(RESET),LT(a,0))").unwrap();
    assert_eq!(table["pattern"]["features"].to_string(), r#"["a < 0"]"#);
}

#[test]
fn errors_name_their_cause_and_place() {
    let deep = "!".repeat(100_000);
    let repeats = format!("{}GT(a,1){}", "@(*(".repeat(40), "))".repeat(40));
    for (pattern, declarations, words, place) in [
        ("#(+(GT(a,1),GT(a,2)))", "", "`#(;(A,B))`", ":1:1"),
        (&repeats, "", "limit of 1 MB", ":1:"),
        ("", "", "expected a predicate", "some.sre"),
        (
            "^(GT(a,1)[\"x\"],GT(b,1))",
            "",
            "from inside a condition",
            ":1:11",
        ),
        (
            "GT(a,1){order:1}\n&\nGT(a,2)",
            "",
            "several patterns joined by `&`",
            ":2:1",
        ),
        (
            ";(GT(a,1),HeadingTowards(1,2))",
            "",
            "unknown predicate `HeadingTowards`",
            ":1:11",
        ),
        (
            "WithinCirclePredicat(1,2,3)",
            "",
            "did you mean `WithinCirclePredicate`?",
            ":1:1",
        ),
        ("BT(a,1)", "", "`BT(attribute, low, high)`", ":1:1"),
        (
            "EQ(a,cargo)",
            "",
            "expected a number, found `cargo`",
            ":1:6",
        ),
        ("GT(a,NaN)", "", "expected a number", ":1:6"),
        (
            "*(GT(a,1),GT(a,2))",
            "",
            "expected one argument for `*`",
            ":1:1",
        ),
        (
            "^(GT(a,1),*(GT(a,2)))",
            "",
            "expected a predicate, found `*`",
            ":1:11",
        ),
        (";(GT(a,1)\n", "", "expected `,` or `)`", ":1:10"),
        ("GT(a,1){oder:1}", "", "did you mean `order`?", ":1:9"),
        ("GT(a,1){order:1}{order:2}", "", "given twice", ":1:18"),
        ("GT(a,1){windowType:days}", "", "`count` or `time`", ":1:20"),
        (&deep, "", "limit of 100", ":1:102"),
        (
            "GT(a,1)",
            "~(Odd(1),Even(1)),+(Odd(1))",
            "unknown predicate `Odd`",
            ":1:21",
        ),
        ("GT(a,1)", "GT(a,1)", "expected a declaration", ":1:1"),
    ] {
        let message = imported(pattern, declarations).unwrap_err();
        assert!(
            message.contains(words) && message.contains(place),
            "{message:.500}"
        );
    }
}

/// `valid` after a few random edits.
fn mutated(valid: &'static str) -> impl Strategy<Value = String> {
    let signs: Vec<String> = "();+*!#@^|-~,{}[]:&\"'`\\ \n\t\0é9e."
        .chars()
        .map(String::from)
        .collect();
    let insertion =
        prop_oneof![4 => select(signs), 1 => Just(String::new()), 1 => Just("LT(b,2),".to_owned())];
    prop::collection::vec((any::<Index>(), 0..3usize, insertion), 0..3).prop_map(move |edits| {
        edits
            .into_iter()
            .fold(valid.to_owned(), |mut text, (at, removed, inserted)| {
                let start = text.floor_char_boundary(at.index(text.len() + 1));
                text.replace_range(start..text.ceil_char_boundary(start + removed), &inserted);
                text
            })
    })
}

proptest! {
    #![proptest_config(portent_testing::seeded!(3_000))]

    #[test]
    fn whatever_is_imported_is_well_formed(
        pattern in mutated(";(*(-BT(a,1,2)),#(;(EQStr(name,x y),!|(GT(a,5),WithinCirclePredicate(1,2,3))))){partitionBy:id}{window:9}"),
        declarations in mutated("~(GT(a,1),LT(a,0)),+(IsEventTypePredicate(A))"),
    ) {
        let table = match imported(&pattern, &declarations) {
            Ok(table) => table,
            Err(message) => {
                prop_assert!(message.contains("some.sre"), "{message}");
                return Ok(());
            }
        };
        let features = table["pattern"].get("features").and_then(toml::Value::as_array);
        let source = Source {
            pattern: table["pattern"]["match"].as_str().unwrap(),
            features: features.into_iter().flatten().filter_map(toml::Value::as_str).collect(),
            ..Source::default()
        };
        // An edit may make the pattern senseless, but never its translation unreadable.
        if let Err(problem) = compile(&source) {
            let causes = ["can never", "100,000", "a column has one type"];
            prop_assert!(causes.iter().any(|cause| problem.to_string().contains(cause)), "{problem}");
        }
    }
}
