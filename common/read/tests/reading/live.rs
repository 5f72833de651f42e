//! Input for a model, under the format of its training data.

use portent_read::{DataTable, Decoder, Error, Feed, Format, Reader, Scan, Trained};

use crate::{KEYED, read, spell, wanted};

fn trained() -> Format {
    let format = read("id;t;v;x\na;13/06/2018;1,5;0\n", KEYED, &["v"])
        .unwrap()
        .1
        .format;
    serde_json::from_str(&serde_json::to_string(&format).unwrap()).unwrap()
}

/// The rows, and the lines of the bad ones.
fn decode(text: &str) -> Result<(Vec<String>, Vec<u64>), Error> {
    let first = text.lines().next().unwrap().as_bytes();
    let table = toml::from_str(KEYED).unwrap();
    let mut decoder = Decoder::open("client", &table, &wanted(&["v"]), &trained(), first, false)?;
    let decoded = decoder.decode(text.as_bytes(), 1);
    Ok((
        spell(&decoded.batch),
        decoded.bad.iter().filter_map(|bad| bad.line).collect(),
    ))
}

#[test]
fn lines_are_read_as_the_training_data_was() {
    for text in [
        "a;01/06/2018;1,234;0\n",
        "V;t;ID\n1,234;01/06/2018;a\nV;t;ID\n\n",
        "id,t,v\na,2018-06-01,1.234\n",
        "{\"id\": \"a\", \"t\": 1527811200, \"v\": 1.234}\n",
        "{\"id\": \"a\", \"t\": \"01/06/2018\", \"v\": \"1,2340\"}\n",
    ] {
        assert_eq!(
            decode(text),
            Ok((vec!["a 2018-06-01 1.234".to_owned()], vec![])),
            "{text}"
        );
    }
}

#[test]
fn a_bad_line_costs_only_itself() {
    let text = "nonsense\na;01/06/2018;1;\"open\nb;01/06/2018;2;shut\"\nc;13/13/2018;3;0\n";
    assert_eq!(
        decode(text),
        Ok((vec!["b 2018-06-01 2".to_owned()], vec![1, 2, 4]))
    );
}

#[test]
fn a_missing_column_is_refused_at_once() {
    for text in ["id;t;w\n", "{\"id\": \"a\", \"t\": 1}\n"] {
        assert!(
            matches!(decode(text), Err(Error::UnknownColumn { column: 0, .. })),
            "{text}"
        );
    }
}

#[test]
fn a_file_takes_from_the_model_what_it_cannot_show() {
    for file in [
        "a;01/06/2018;1,234;0\nbad\n",
        "v,id,t\n1.234,a,2018-06-01\nbad\n",
    ] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("new.csv"), file).unwrap();
        let table: DataTable = toml::from_str(&format!("{KEYED}path = 'new.csv'")).unwrap();
        let reader = Reader {
            table: &table,
            folder: folder.path(),
            wanted: &wanted(&["v"]),
            progress: None,
        };
        let mut seen = Vec::new();
        let each = |decoded: portent_read::Decoded| {
            seen.push((spell(&decoded.batch), decoded.bad.len()));
            true
        };
        reader.stream(&trained(), false, each).unwrap();
        assert_eq!(seen, [(vec!["a 2018-06-01 1.234".to_owned()], 1)]);
    }
}

#[test]
fn json_must_have_the_keys_that_the_training_data_started_with() {
    let format = read("{\"v\": 1}\n", "", &["v"]).unwrap().1.format;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("new"), "{\"w\": 1}\n").unwrap();
    let table = toml::from_str("path = 'new'").unwrap();
    let reader = Reader {
        table: &table,
        folder: folder.path(),
        wanted: &wanted(&["v"]),
        progress: None,
    };
    assert!(matches!(
        reader.stream(&format, false, |_| true),
        Err(Error::UnknownColumn { .. })
    ));
}

#[test]
fn a_file_without_a_header_is_told_which_column_it_lacks() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("new"), "a;01/06/2018\n").unwrap();
    let settings = format!("{KEYED}path = 'new'\ncolumns = ['id', 't', 'v', 'x']");
    let (table, wanted, format) = (
        toml::from_str(&settings).unwrap(),
        wanted(&["v"]),
        trained(),
    );
    let outcome =
        Scan::new(&table, folder.path(), &wanted).stream(Trained::new(&format, false), |_| true);
    assert!(matches!(outcome, Err(Error::UnknownColumn { name, .. }) if name == "v"));
}

#[test]
fn a_late_column_may_be_absent() {
    let (table, wanted, format) = (
        toml::from_str(KEYED).unwrap(),
        wanted(&["v", "x"]),
        trained(),
    );
    let scan = Scan::new(&table, "".as_ref(), &wanted);
    let trained = Trained {
        optional: &[1],
        ..Trained::new(&format, false)
    };
    let json = "{\"id\": \"a\", \"t\": \"2018-06-01\", \"v\": 1}\n";
    for (first, rest, expected) in [
        ("id,t,v\n", "a,2018-06-01,1\n", "a 2018-06-01 1 -"),
        (json, json, "a 2018-06-01 1 -"),
        (json, &json.replace("\"v\"", "\"x\""), "a 2018-06-01 - 1"),
    ] {
        let mut feed = Feed::of_lines(&scan, trained, "client", first.as_bytes()).unwrap();
        assert_eq!(
            spell(&feed.decode_lines(rest.as_bytes(), 1).decoded.batch),
            [expected]
        );
    }
}
