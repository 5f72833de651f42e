//! Delimiters, titles, headers, quotes and line ends.

use crate::{KEYED, read, refused, rows};

const CLEAN: [&str; 2] = ["a 2024-03-01 9.5", "b 2024-03-02 1"];

#[test]
fn every_layout_gives_the_clean_rows() {
    let preamble = "# a line of an instrument's preamble, with a comma\n".repeat(300);
    let long = format!("{preamble}id,t,v\na,2024-03-01,9.5\nb,2024-03-02,1\n");
    for file in [
        "id,t,v\na,2024-03-01,9.5\nb,2024-03-02,1\n",
        "id,t,v\r\na,2024-03-01,9.5\r\nb,2024-03-02,1",
        "id,t,v\ra,2024-03-01,9.5\rb,2024-03-02,1\r",
        "id,t,v\r\r\na,2024-03-01,9.5\rb,2024-03-02,1\n\x1a",
        "id;t;v\na;2024-03-01;9,5\nb;2024-03-02;1\n",
        "id\tt\tv\na\t2024-03-01\t9.5\nb\t2024-03-02\t1\n",
        "id|t|v\na|2024-03-01|9.5\nb|2024-03-02|1\n",
        "| id | t | v |\n| a | 2024-03-01 | 9.5 |\n| b | 2024-03-02 | 1 |\n",
        "  id   t           v\n   a   2024-03-01  9.5\n   b\t2024-03-02  1  \n",
        "id t v\n\"a\" \"2024-03-01 00:00\" 9.5\nb 2024-03-02 1\n",
        "id, t, v\na, 2024-03-01, \"9.5\" \n b , 2024-03-02,\u{a0}1\n",
        "\u{feff}\"id\",\"t\",\"v\"\n\"a\",\"2024-03-01\",\"9.5\"\n\"b\",\"2024-03-02\",\"1\"\n",
        "sep=;\nid;t;v\na;2024-03-01;9.5\nb;2024-03-02;1\n",
        "Report, March\nby: id; t\n\nid;t;v\na;2024-03-01;9,5\n;;\n \nb;2024-03-02;1\n;;\n",
        "Report,,\n,,\nDetails,,Values\nid,t,v\na,2024-03-01,9.5\nb,2024-03-02,1\n",
        "\"A title\nof two lines\"\nid,t,v\na,2024-03-01,9.5\nb,2024-03-02,1\n",
        "The 5\" report\n\"unclosed title\nid,t,v\na,2024-03-01,9.5\nb,2024-03-02,1\n",
        "id,t,v\na,2024-03-01,9.5\nid,t,v\n\u{feff}\"ID\", T ,V\nb,2024-03-02,1\n",
        "# ID, T , V \na,2024-03-01,9.5\nb,2024-03-02,1\n",
        "id,t,v,\na,2024-03-01,9.5,\nb,2024-03-02,1,\n",
        "id,t,v,,\na,2024-03-01,9.5\nb,2024-03-02,1\n",
        "id,t,v\na,2024-03-01,9.5,\nb,2024-03-02,1\n",
        "id,t,v,x\na,2024-03-01,9.5,,\nb,2024-03-02,1,,\n",
        ",v,x,x,t,id\n0,9.5,1,2,2024-03-01,a\n1,1,3,4,2024-03-02,b\n",
        "id,t,V,v\na,2024-03-01,0,9.5\nb,2024-03-02,0,1\n",
        "id,note,t,v\na,\"x, \"\"y\"\"\nb,z,2024-03-05,7\n\",2024-03-01,9.5\nb,5\" nail,2024-03-02,1\n",
        "id,note,t,v\na,\"Big\" Joe,2024-03-01,9.5\nb,a;b;c;d;e|f|g,2024-03-02,1\n",
        " id | t | v\n----+---+---\n a | 2024-03-01 | 9.5\n b | 2024-03-02 | 1\n(2 rows)\n",
        "id,t,v\n--,-,-\na,2024-03-01,9.5\nb,2024-03-02,1\n\n(2 rows affected)\n",
        "| id | t | v |\n|:--|---|--:|\n| a | 2024-03-01 | 9.5 |\n| b | 2024-03-02 | 1 |\n",
        "\"id\" \"t\" \"v\"\n\"1\" \"a\" 2024-03-01 9.5\n\"2\" \"b\" 2024-03-02 1\n",
        "id,t,v\na,2024-03-01,9.5\nb,2024-03-02,1\n\nCompletion time: 2024-03-02T10:00:00\n",
        "+--+--+\n| id | t | v |\n+--+--+\n| a | 2024-03-01 | 9.5 |\n| b | 2024-03-02 | 1 |\n+--+--+\n",
        &long,
    ] {
        assert_eq!(read(file, KEYED, &["v"]).expect(file).0, CLEAN, "{file:?}");
    }
}

#[test]
fn a_file_without_a_header_takes_the_given_names() {
    let settings = format!("{KEYED}columns = ['id', 't', 'v']");
    for file in [
        "a,2024-03-01,9.5\nb,2024-03-02,1\n",
        "a;2024-03-01;9,5\nb;2024-03-02;1\n",
        "a 2024-03-01 9.5\nb 2024-03-02 1\n",
        "id,t,v\na,2024-03-01,9.5\nb,2024-03-02,1\n",
        "v,t,id\n9.5,2024-03-01,a\n1,2024-03-02,b\n",
    ] {
        assert_eq!(
            read(file, &settings, &["v"]).expect(file).0,
            CLEAN,
            "{file:?}"
        );
    }
    refused(
        read("a,2024-03-01,9,4\n", &settings, &["v"]),
        &["3 columns", "have 4"],
    );
    refused(
        read("a,2024-03-01,9\nb,2024-03-02,1\n", KEYED, &["v"]),
        &["line 1", "columns = ["],
    );
}

#[test]
fn a_single_column_is_not_split() {
    let values = |file, column| {
        rows(read(file, "", &[column]))
            .join("|")
            .replace(" 1970-01-01 ", "")
    };
    assert_eq!(values("v\n5,5\n4,25\n", "v"), "5.5|4.25");
    assert_eq!(values("Readings of v\n\nv\n5\n4\n", "v"), "5|4");
    assert_eq!(values("v\n5\n\"\"\n\n4\n", "v"), "5|-|4");
    assert_eq!(values("wind speed\n5\n4\n", "wind speed"), "5|4");
    assert_eq!(
        values("step\nER Triage\nER Exit\n", "step:text"),
        "ER Triage|ER Exit"
    );
    assert_eq!(values("speed\nid,speed\na,5\nb,4\n", "speed"), "5|4");
    assert_eq!(
        values("speed,,\nid,speed,x\na,5,1\nb,4,1\n", "speed"),
        "5|4"
    );
}

#[test]
fn a_given_delimiter_is_used() {
    let file = "id^t^v\na^2024-03-01^9.5\nb^2024-03-02^1\n";
    assert_eq!(
        rows(read(file, &format!("{KEYED}delimiter = '^'"), &["v"])),
        CLEAN
    );
}

#[test]
fn no_line_is_a_comment() {
    assert_eq!(
        rows(read("id,t,v\n#a,2024-03-01,9\n", KEYED, &["v"])),
        ["#a 2024-03-01 9"]
    );
}

#[test]
fn a_name_must_mean_one_column() {
    let file = "id,t,v,v,speed\na,2024-03-01,1,2,3\n";
    refused(read(file, KEYED, &["v"]), &["columns 3 and 4", "\"v\""]);
    refused(read(file, KEYED, &["sped"]), &["sped", "speed"]);
    refused(
        read(file, "key = 'spead'", &[]),
        &["data.key", "did you mean `speed`"],
    );
    refused(
        read(file, "missing = { sped = [1] }", &["speed"]),
        &["data.missing.sped", "`speed`"],
    );
    refused(
        read("Report, March\nid;speed\na;1,5\nb;2,5\n", "", &["sped"]),
        &["[\"id\", \"speed\"]"],
    );
}

#[test]
fn a_bad_row_is_placed_and_can_be_skipped() {
    for (bad, words) in [
        (
            "c,x,2024-03-05,high",
            &["column v", "\"high\" is not a number", "missing = "][..],
        ),
        (
            "c,x,2024-02-30,1",
            &["column t", "\"2024-02-30\" is not a time"],
        ),
        ("c,x,,1", &["column t", "missing"]),
        (",x,2024-03-05,1", &["column id", "missing"]),
        ("c,x,2024-0", &["has 3 cells", "4 columns"]),
        ("c,x,2024-03-05,1,204", &["has 5 cells"]),
        ("c,\"x,2024-03-05,1", &["opens a quote"]),
        ("c,x,2024-03-05,\x1b[2J", &["\\u{1b}[2J"]),
    ] {
        let file = format!(
            "Title\r\n\r\nid,note,t,v\r\na,\"two\r\nlines\",2024-03-01,9.5\r\n{bad}\r\nb,\"y\",2024-03-02,1\r\n"
        );
        let message = refused(read(&file, KEYED, &["v"]), words);
        assert!(
            message.starts_with("data.csv, line 6") && message.contains("on_bad_row"),
            "{message}"
        );
        let (rows, reading) = read(&file, &format!("{KEYED}on_bad_row = 'skip'"), &["v"]).unwrap();
        assert_eq!(rows, CLEAN);
        assert_eq!(
            (reading.rows, reading.skipped_rows, reading.skipped[0].line),
            (2, 1, Some(6))
        );
    }
}

#[test]
fn a_delimiter_too_many_is_noticed_before_an_empty_last_cell() {
    let file = "id,t,v,note\na,2024-03-01,5,\nb,2024-03-02,1,204,\n";
    refused(read(file, KEYED, &["v"]), &["line 3", "has 5 cells"]);
}

#[test]
fn a_later_header_in_another_order_is_never_skipped() {
    let file = "id,t,v,w\na,2024-03-01,1,2\nid,t,w,v\nb,2024-03-02,2,1\n";
    refused(
        read(file, &format!("{KEYED}on_bad_row = 'skip'"), &["v"]),
        &["line 3", "header"],
    );
}

#[test]
fn data_above_the_header_is_mentioned() {
    let (_, reading) = read("z,2024-02-01,3\nid,t,v\na,2024-03-01,9\n", KEYED, &["v"]).unwrap();
    assert!(reading.notes[0].contains("line 1 looks like data"));
}

#[test]
fn an_empty_file_has_no_rows() {
    for file in ["", "\n \n", "\u{feff}", "id,t,v", "id,t,v\n,,\n"] {
        assert!(read(file, KEYED, &["v"]).expect(file).0.is_empty());
    }
}

#[test]
fn keys_of_several_columns_stay_apart() {
    let file = "x,y\na/b,c\na,b/c\n007,\n";
    let keys = rows(read(file, "key = ['x', 'y']", &[]))
        .join("")
        .replace(" 1970-01-01", " ");
    assert_eq!(keys, "a\\/b/c a/b/c 007/ ");
}

#[test]
fn a_line_has_a_limit() {
    let file = format!("id,t,v\na,2024-03-01,1\n{}\n", "x".repeat(17 << 20));
    refused(read(file, KEYED, &["v"]), &["line 3", "16 MB"]);
}

#[test]
fn what_may_have_lost_rows_or_keys_gets_a_warning() {
    let notes = |file: &str| read(file, "key = 'id'", &["v"]).unwrap().1.notes.concat();
    assert!(notes("id,v,x\na,1,\"big\nb,2,y\nc,3,12\"\n").contains("look like rows"));
    assert_eq!(notes("id,v,x\na,1,\"12 Quay\nBrest, France\"\n"), "");
    assert!(notes("id,v\n1.23457E+15,1\n").contains("may have become one"));
    assert!(notes("{\"id\":1,\"v\":1}\n{\"id\":1,\"V\":2}\n").contains("\"V\""));
}

#[test]
fn a_unit_does_not_make_western_text_polish() {
    let outcome = read(b"id,\xb5g/m\xb3\na,5\n", "key = 'id'", &["µg/m³"]);
    assert_eq!(rows(outcome), ["a 1970-01-01 5"]);
}
