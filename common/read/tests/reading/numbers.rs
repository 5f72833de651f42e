//! Decimal marks, missing values and truth values.

use crate::{Outcome, read, read_files, refused, rows};

#[track_caller]
fn values(outcome: Outcome) -> String {
    outcome.unwrap().0.join("|").replace(" 1970-01-01 ", "")
}

#[test]
fn the_data_shows_the_decimal_mark() {
    for (file, expected) in [
        ("k;v\na;1,234\na;5,5\n", "1.234|5.5"),
        ("k;v\na;1,234\na;5.5\n", "1234|5.5"),
        ("k;v\na;1.234\na;1.234.567\n", "1234|1234567"),
        ("k;v\na;1.234\na;0.125\n", "1.234|0.125"),
        ("k;v\na;1.204,50 €\na;-3 €\n", "1204.5|-3"),
        ("k;v;w\na;1.234;2,5\n", "1234"),
        ("k;v;w\na;1.234;2.5\n", "1.234"),
        ("k;v;w\na;2,5;2.5\n", "2.5"),
        ("k,v\na,1.234\n", "1.234"),
        ("k,v\na,\"1,234\"\n", "1234"),
        ("k,v\na,\"1,234\"\na,\"5,5\"\n", "1.234|5.5"),
        ("k,v,w\na,\"1,234\",\"5,5\"\n", "1.234"),
        ("k\tv\na\t1.234\n", "1.234"),
    ] {
        assert_eq!(values(read(file, "", &["v"])), expected, "{file:?}");
    }
}

#[test]
fn the_last_of_many_numbers_decides() {
    for (header, row, last, first) in [
        ("k;v", "a;1,234", "a;5,5", " 1.234"),
        ("k;v", "a;1,234", "a;5.5", " 1234"),
        ("k,v", "a,\"1,234\"", "a,\"5,5\"", " 1.234"),
        ("k,v", "a,1.234", "a,\"1.234,5\"", " 1234"),
        ("w;v", "7;1.234", "5,5;1", " 1234"),
        ("w,v", "7,\"1,234\"", "\"5,5\",1", " 1.234"),
    ] {
        let file = format!("{header}\n{}{last}\n", format!("{row}\n").repeat(40_000));
        let (rows, _) = read(file, "", &["v"]).unwrap();
        assert!(
            rows[0].ends_with(first) && rows.len() == 40_001,
            "{last}: {}",
            rows[0]
        );
    }
}

#[test]
fn an_ambiguous_mark_is_refused_until_it_is_given() {
    for (file, with_point, with_comma) in [
        ("k;v\na;7\na;1.234\n", "7|1.234", "7|1234"),
        ("k;v\na;7\na;1,234\n", "7|1234", "7|1.234"),
        ("k\tv\na\t7\na\t1,234\n", "7|1234", "7|1.234"),
    ] {
        refused(
            read(file, "", &["v"]),
            &["line 3", "1234", "1.234", "decimal = \",\""],
        );
        assert_eq!(values(read(file, "decimal = '.'", &["v"])), with_point);
        assert_eq!(values(read(file, "decimal = ','", &["v"])), with_comma);
    }
}

#[test]
fn both_marks_in_one_column_are_refused() {
    let file = "k;v\na;1.5\na;2.5\na;3,5\n";
    refused(
        read(file, "", &["v"]),
        &["line 4", "3,5", "1.5", "decimal = \".\"", "on_bad_row"],
    );
    assert_eq!(values(read(file, "on_bad_row = 'skip'", &["v"])), "1.5|2.5");
    refused(
        read(format!("{file}a;1,234\n"), "on_bad_row = 'skip'", &["v"]),
        &["decimal"],
    );
}

#[test]
fn each_file_has_its_own_mark_or_takes_the_others() {
    let comma = ("a", &b"k;v\na;1,5\n"[..]);
    let point = ("b", &b"v,k\n2.5,a\n"[..]);
    let unclear = ("c", &b"k;v\na;1,234\n"[..]);
    assert_eq!(values(read_files(&[comma, point], "", &["v"])), "1.5|2.5");
    assert_eq!(
        values(read_files(&[comma, unclear], "", &["v"])),
        "1.5|1.234"
    );
    refused(
        read_files(&[comma, point, unclear], "", &["v"]),
        &["c, line 2", "decimal"],
    );
}

#[test]
fn missing_values() {
    let file = "k,v\na,\na,NA\na,n/a\na,NaN\na,NULL\na,91.0\na,?\na,5\n";
    let settings = "missing = { V = [91, '?'], k = ['x'] }";
    assert_eq!(values(read(file, settings, &["v"])), "-|-|-|-|-|-|-|5");
    assert_eq!(
        values(read(file, settings, &["v:text"])),
        "|NA|n/a|NaN|NULL|91.0||5"
    );
    assert_eq!(
        values(read(
            "k;v\na;-999.9\na;1,5\n",
            "missing = { v = [-999.9] }",
            &["v"]
        )),
        "-|1.5"
    );
    for cell in ["inf", "#DIV/0!", "12%", "about 5"] {
        refused(
            read(format!("k,v\na,{cell}\n"), "", &["v"]),
            &[cell, "not a number"],
        );
    }
}

#[test]
fn truth_values() {
    let file = "k,v\na,TRUE\na,no\na,1\na,0.0\na,Yes\na,NA\n";
    assert_eq!(values(read(file, "", &["v:truth"])), "1|0|1|0|1|-");
    refused(
        read("k,v\na,2\n", "", &["v:truth"]),
        &["\"2\" is not a truth value"],
    );
}

#[test]
fn identifiers_read_as_numbers_get_a_warning() {
    let notes = |column| {
        read("v\n9007199254740993\n", "", &[column])
            .unwrap()
            .1
            .notes
    };
    assert!(notes("v")[0].contains("rounded") && notes("v:text").is_empty());
}

#[test]
fn a_gap_in_numbers_that_are_used_as_text_gets_a_warning() {
    let notes = |file: &str| read(file, "", &["v:text"]).unwrap().1.notes.concat();
    assert!(notes("v\n5\nNA\n").contains(r#"missing = { "v" = ["NA"] }"#));
    assert_eq!(notes("v\nZA\nNA\n") + &notes("v\n5\n6\n"), "");
}

#[test]
fn a_spreadsheet_s_truth_values_are_read_in_its_language() {
    let file = "v\nWAHR\nFALSCH\nVRAI\nFAUX\nVERO\nFALSO\nWAAR\nONWAAR\n";
    let last = |row: &String| row.chars().last().unwrap();
    let truths: String = rows(read(file, "", &["v:truth"]))
        .iter()
        .map(last)
        .collect();
    assert_eq!(truths, "10101010");
}
