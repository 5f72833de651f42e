//! JSON Lines.

use crate::{KEYED, read, refused, rows};

#[test]
fn objects_are_rows() {
    let file = concat!(
        "\u{feff}{\"id\": 9007199254740993, \"t\": 1709251200000, \"v\": 1.234, \"at\": {\"lat\": 5}}\r\n",
        "\n",
        "{\"v\": \"2,5\", \"t\": \"1709337600000\", \"\\u0069d\": \" G\\u00f6teborg \", \"list\": [{}]}\n",
        "{\"id\": \"007\", \"t\": 1709424000000, \"v\": null, \"at\": null}",
    );
    assert_eq!(
        rows(read(file, KEYED, &["v", "at.lat"])),
        [
            "9007199254740993 2024-03-01 1.234 5",
            "Göteborg 2024-03-02 2.5 -",
            "007 2024-03-03 - -"
        ]
    );
}

#[test]
fn a_key_may_first_appear_late_but_must_appear() {
    let file = format!(
        "{}{{\"n\": 1, \"Flag\": true}}\n",
        "{\"n\": 1}\n".repeat(40_000)
    );
    assert_eq!(
        rows(read(&file, "", &["flag:truth"]))[39_999..],
        [" 1970-01-01 -", " 1970-01-01 1"]
    );
    refused(read(&file, "", &["flog"]), &["no column", "flog"]);
    refused(read(&file, "key = 'm'", &[]), &["no column `m`"]);
}

#[test]
fn a_bad_line_is_placed_and_can_be_skipped() {
    for (bad, cause) in [
        (r#"{"v": 2"#, "not one JSON object"),
        (r#"{"v": 2} {"v": 3}"#, "not one JSON object"),
        ("[2]", "not one JSON object"),
        (r#"{"v": 2, "v": 3}"#, "twice"),
        (r#"{"v": "high"}"#, "not a number"),
        (r#"{"v": [2]}"#, "not a number"),
        (r#"{"v": {"x": 2}}"#, "not a number"),
    ] {
        let file = format!("{{\"v\": 1}}\n\n{bad}\n{{\"v\": 4}}\n");
        refused(read(&file, "", &["v"]), &["line 3", cause, "on_bad_row"]);
        assert_eq!(rows(read(&file, "on_bad_row = 'skip'", &["v"])).len(), 2);
    }
}

#[test]
fn python_s_nan_is_missing() {
    let file =
        "{\"v\": NaN, \"s\": \"NaN, \\\": NaN\", \"w\": -Infinity}\n{\"v\": 1, \"s\": NaN}\n";
    assert_eq!(
        rows(read(file, "", &["v", "s:text"])),
        [" 1970-01-01 - NaN, \": NaN", " 1970-01-01 1 "]
    );
    refused(read(file, "", &["w"]), &["line 1", "not a number"]);
}

#[test]
fn a_comment_above_the_objects_is_a_bad_row() {
    let file = "// exported today\n{\"v\": 1}\n";
    refused(read(file, "", &["v"]), &["line 1", "not one JSON object"]);
    assert_eq!(rows(read(file, "on_bad_row = 'skip'", &["v"])).len(), 1);
}

#[test]
fn an_array_of_objects_reads_as_its_lines_would() {
    let objects: Vec<_> = (0..20_000)
        .map(|n| format!(r#"{{"id": "a],\\\"{n}", "v": {n}, "l": [{{"x": [1, 2]}}]}}"#))
        .collect();
    let read_all = |text: String| rows(read(text, "key = 'id'", &["v"]));
    let expected = read_all(objects.join("\n"));
    let spread = objects.join(",\r\n").replace(", ", ",\r\n  ");
    for text in [objects.join(","), spread] {
        assert!(read_all(format!("\u{feff}[ {text} ]\n")) == expected);
    }
    assert!(rows(read("[]", "", &["v"])).is_empty());
}

#[test]
fn a_fault_in_an_array_has_its_line() {
    let good = " {\n  \"v\": 1\n },\n".repeat(30_000);
    for (end, words) in [
        (" {\n  \"v\": \"high\"\n }\n]", "not a number"),
        (" 7\n]", "not one JSON object"),
    ] {
        refused(
            read(format!("[\n{good}{end}"), "", &["v"]),
            &["line 90002", words],
        );
    }
    let cut = format!("[\n{good} {{\n  \"v\": 1");
    refused(read(&cut, "", &["v"]), &["cut short", "on_bad_row"]);
    assert_eq!(
        rows(read(&cut, "on_bad_row = 'skip'", &["v"])).len(),
        30_000
    );
}

#[test]
fn a_list_is_a_text_and_its_items_are_columns() {
    let file = "{\"at\": [9, 50], \"l\": [{\"x\": [1, 2]}]}\n{\"at\": [8], \"l\": []}\n";
    assert_eq!(
        rows(read(file, "key = 'AT.0'", &["at.1", "at:text", "l.0.x.1"])),
        ["9 1970-01-01 50 [9, 50] 2", "8 1970-01-01 - [8] -"]
    );
    refused(read(file, "", &["at.2"]), &["no column"]);
}
