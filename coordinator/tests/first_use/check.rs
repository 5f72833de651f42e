use std::fmt::Write;
use std::process::Command;

use crate::{Desk, assert_holds};

const KEYED: &str = "key = 'id'\ntime = 't'";

/// A hundred rows a minute apart, of two keys in turn. v counts from 0 to 9 over and over, and w
/// is missing where v is 0.
fn file() -> String {
    (0..100).fold("id;t;v;w\n".to_owned(), |mut file, row| {
        let (key, time, v) = (row % 2, 1_709_251_200 + 60 * row, row % 10);
        let w = if v == 0 { "" } else { "7" };
        writeln!(file, "k{key};{time};{v};{w}").unwrap();
        file
    })
}

#[test]
fn it_shows_what_was_read_and_found() {
    let data =
        format!("{KEYED}\nfilter = 'v != 5'\nuntil = '2024-03-01T01:30:00Z'\non_bad_row = 'skip'");
    let pattern = "match = '[v == 8]'\nfeatures = ['w']\n\
                   [validation]\nfolds = 2\nholdout = 0.2\n\
                   [[study]]\nname = 'r'\nstrategy = 'random'\nseeds = [1, 2, 3]\nbudget = 7";
    let desk = Desk::with(&(file() + "k0;1709251200;high;\n"), &data, pattern);
    let printed = desk.run(&["check", "e.toml"]);
    assert_holds(
        &printed.out,
        &[
            "delimiter semicolon",
            "time format epoch",
            "2024-03-01T00:00:00Z to 2024-03-01T01:29:00Z",
            "rows 101",
            "dropped 1 as bad",
            "line 102",
            "dropped 10 by `from` and `until`",
            "dropped 9 by `filter`",
            "81 events, in 2 sequences of 2 keys",
            "[v == 8] holds at 9 events (11.1%)",
            "w has 1 value, 11.1% missing",
            "3 symbols",
            "states 2",
            "in each fold 3, 4",
            "in the holdout 2",
            "r (random): 3 searches, 21 trials",
        ],
    );
    assert!(!printed.errors.contains("trivial"), "{}", printed.errors);

    let json = desk.run(&["check", "e.toml", "--json"]).out;
    assert_eq!(
        json.trim(),
        r#"{"events":81,"keys":2,"sequences":2,"symbols":3,"matches":9,"skipped_rows":1}"#
    );
}

#[test]
fn it_warns_of_likely_slips() {
    for (data, pattern, warning) in [
        (
            KEYED,
            "match = '[v > 1]'",
            "60 of the 80 matches directly follow another",
        ),
        (
            KEYED,
            "match = '[v == 8] | [v > 20]'",
            "[v > 20] holds at no event",
        ),
        (
            KEYED,
            "match = '[v == 8]'\nfeatures = ['bins(v, 50)']",
            "same value at every event",
        ),
        (
            KEYED,
            "match = '[v == 8]'\nfeatures = ['prev(v, 60)']",
            "missing at every event",
        ),
        (
            "key = 't'",
            "match = '[v == 8]'",
            "every sequence has just one event",
        ),
        (KEYED, "match = '[v == 8]'\n[space]\ngamma = 0.5", "uniform"),
        (KEYED, "match = '[v > 8 and v > 3]'", "v > 3"),
    ] {
        let printed = Desk::with(&file(), data, pattern).run(&["check", "e.toml"]);
        assert_holds(&printed.errors, &["warning", warning]);
    }
    let sound = Desk::with(&file(), KEYED, "match = '[v == 8]'\nfeatures = ['w']");
    assert_eq!(sound.run(&["check", "e.toml"]).errors, "");
}

#[test]
fn a_pattern_without_matches_is_refused_after_its_conditions_are_shown() {
    let desk = Desk::with(&file(), KEYED, "match = '[v == 8] ; [v == 1]'");
    let printed = desk.attempt(&["check", "e.toml"]);
    assert_eq!(printed.code, 2);
    assert_holds(&printed.out, &["[v == 1] holds at 10 events"]);
    assert_holds(&printed.errors, &["e.toml", "match"]);
}

#[test]
fn graphviz_draws_the_automaton_without_any_data() {
    let desk = Desk::with("", "", r#"match = '''[v == 'a"\'] ; [w > 1]'''"#);
    desk.write("e.dot", &desk.run(&["check", "e.toml", "--dot"]).out);
    let drawn = desk.execute(Command::new("dot").args(["-Tsvg", "e.dot"]));
    assert_eq!((drawn.code, &*drawn.errors), (0, ""));
    assert_holds(&drawn.out, &["<svg", "w &gt; 1"]);
}

#[test]
fn check_and_detect_pass_on_what_reading_warns_of() {
    let file = file() + "1,23457E+15;1709251200;1;1\ncut;17\n";
    let data = format!("{KEYED}\non_bad_row = 'skip'");
    let desk = Desk::with(&file, &data, "match = '[v == 8]'");
    let errors = |command| desk.run(&[command, "e.toml"]).errors;
    assert_holds(&errors("check"), &["may have become one"]);
    assert_holds(&errors("detect"), &["may have become one", "skipped: 1"]);
}
