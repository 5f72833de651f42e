//! Workflows and constraints: `violations`, and what `check` makes of them.

use std::fs;

use crate::Folder;

const ORDERS: &str = r#"
name = "orders"
[data]
path = "events.csv"
key = "id"
[pattern]
match = "[kind == 'ship']"
horizon = 1
[validation]
folds = 2
[workflow.order]
start = "new"
end = "shipped"
steps = [
  { from = "new", on = "kind == 'place'", to = "placed" },
  { from = "placed", on = "kind == 'pay'", to = "paid" },
  { from = "paid", on = "kind == 'ship'", to = "shipped" },
]
[[constraint]]
name = "positive"
always = "amount > 0"
"#;

/// The experiment with some text replaced, on orders that keep the rules and then the rows `more`.
fn orders(changes: &[(&str, &str)], more: &str) -> Folder {
    let folder = Folder::new();
    let order = |id| format!("{id},place,\n{id},pay,5\n{id},ship,\n");
    let rows = String::from_iter((0..30).map(order));
    folder.write("events.csv", &format!("id,kind,amount\n{rows}{more}"));
    let change = |text: String, (old, new): &(&str, &str)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    };
    folder.write("test.toml", &changes.iter().fold(ORDERS.to_owned(), change));
    folder
}

#[test]
fn the_reference_auction_has_its_violations() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let experiment = shared.join("reference/auction.toml");
    let found = Folder::new().run(&["violations", experiment.to_str().unwrap()]);
    let expected = fs::read_to_string(shared.join("reference/auction.violations.csv")).unwrap();
    assert!(found.succeeded().lines().eq(expected.lines()));
}

#[test]
fn every_command_counts_the_violations() {
    let folder = orders(&[], "x,pay,-1\nx,place,\n3,ship,\n");
    assert_eq!(
        folder.run(&["violations", "test.toml"]).succeeded(),
        "key,time,constraint\nx,,workflow\nx,,positive\n3,,workflow\n"
    );
    let counts = folder.run(&["check", "test.toml", "--json"]).succeeded();
    assert!(
        counts.contains(r#""violations":{"positive":1,"workflow":2}"#),
        "{counts}"
    );
    let drawing = folder.run(&["check", "test.toml", "--dot"]).succeeded();
    for label in [
        "31 × kind == 'place'",
        "30 × kind == 'pay'",
        "workflow: broken 2 times",
    ] {
        assert!(drawing.contains(label), "{drawing}");
    }
    let closing = folder
        .run(&["run", "test.toml", "--out", "run"])
        .succeeded();
    assert!(closing.contains("violations of `workflow`: 2"), "{closing}");
    let page = fs::read_to_string(folder.0.path().join("run/report.html")).unwrap();
    assert!(page.contains("Workflow order") && page.contains("30 × kind"));
}

#[test]
fn check_names_the_assumption_that_makes_a_part_pointless() {
    for (pattern, words) in [
        ("[kind == 'ship'] ; [kind == 'pay']", "`workflow`"),
        ("[kind == 'ship'] | [kind == 'place']{2}", "`workflow`"),
        ("[kind == 'ship'] | [amount < 0]", "`positive`"),
        ("[kind == 'pay'] ; [kind == 'ship']", "redundant"),
    ] {
        let change = ("\"[kind == 'ship']\"", &*format!("\"{pattern}\""));
        let errors = orders(&[change], "").run(&["check", "test.toml"]).errors;
        assert!(errors.contains(words), "{pattern}: {errors}");
        // What the data breaks is not assumed.
        let errors = orders(&[change], "x,pay,-1\n")
            .run(&["check", "test.toml"])
            .errors;
        assert!(!errors.contains(words), "{pattern}: {errors}");
    }
}

#[test]
fn check_finds_the_slips_in_a_workflow() {
    let inside = "[workflow.other]\nstart = 'a'\ninside = 'order.paid'\n\
                  steps = [{ from = 'a', on = 'true', to = 'b' }]\n[workflow.order]\ninside = 'other.a'";
    for (change, words, is_refused) in [
        (
            ("end = \"shipped\"", "end = \"shiped\""),
            "did you mean",
            true,
        ),
        (("[workflow.order]", inside), "inside", true),
        (
            ("\"[kind == 'ship']\"", "\"[state('order') == 'payd']\""),
            "has no state",
            true,
        ),
        (
            ("from = \"placed\"", "from = \"plaiced\""),
            "reached",
            false,
        ),
        (
            ("kind == 'pay'", "amount > 2 and amount < 1"),
            "can never be taken",
            false,
        ),
        (
            ("to = \"paid\"", "to = \"paid\", within = \"1h\""),
            "needs a time",
            true,
        ),
        (
            ("[workflow.order]", "[[workflow.order]]"),
            "a table, not a list",
            true,
        ),
        (
            ("[workflow.order]", "[workflow.'an.order']"),
            "or hold a dot",
            true,
        ),
        (("always", "allways"), "did you mean `always`", true),
    ] {
        let outcome = orders(&[change], "").run(&["check", "test.toml"]);
        assert!(
            outcome.errors.contains(words),
            "{words}: {}",
            outcome.errors
        );
        assert_eq!(outcome.code == Some(2), is_refused, "{}", outcome.errors);
    }
}
