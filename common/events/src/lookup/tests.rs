use std::fs;

use proptest::prelude::*;
use serde_json::json;

use super::*;

/// Loads `type` as text and `length` as a number.
fn load(file: &str, settings: &str) -> Result<LookupTable, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("vessels.csv"), file).unwrap();
    let mut table: LookupTable =
        toml::from_str(&format!("path = 'vessels.csv'\n{settings}")).unwrap();
    let wanted = [("type", Type::Text), ("length", Type::Number)];
    let wanted = wanted.map(|(name, kind)| Wanted {
        name: name.into(),
        kind,
    });
    match table.load("vessels", folder.path(), &wanted) {
        Ok(_) => Ok(table),
        Err(Error::Data(error)) => Err(format!("{error} ({:?})", error.help)),
        Err(error) => Err(error.to_string()),
    }
}

fn values(table: &LookupTable, key: &[&str]) -> Option<(String, Option<f64>)> {
    let rows = table.rows().unwrap();
    let row = rows.row(key.iter().copied())? as usize;
    match (
        rows.column("type", Type::Text),
        rows.column("length", Type::Number),
    ) {
        (Some(Column::Texts(kinds)), Some(Column::Numbers(lengths))) => Some((
            kinds.get(row).into(),
            Some(lengths[row]).filter(|length| !length.is_nan()),
        )),
        _ => panic!("a column in use is gone"),
    }
}

const ON: &str = "on = { mmsi = 'MMSI' }";

#[test]
fn any_form_gives_the_same_rows_and_only_those_in_use_are_stored() {
    let stored = json!({ "on": { "mmsi": "MMSI" }, "rows": { "keys": ["007", "7"], "columns": [
        { "name": "type", "values": { "texts": ["tug", ""] } },
        { "name": "length", "values": { "numbers": [20.5, null] } },
    ]}});
    for file in [
        "MMSI,owner,type,length\n007,a,tug,20.5\n,b,none,1\n,c,none,2\n7,d,,\n",
        "\u{feff}length;MMSI;type\r\n20,5; 007 ;tug\r\n\r\nNA;7;\r\n",
        "{\"MMSI\":\"007\",\"type\":\"tug\",\"length\":20.5}\n{\"MMSI\":7}\n",
    ] {
        assert_eq!(json!(load(file, ON).unwrap()), stored, "{file}");
    }
    let table: LookupTable = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(values(&table, &["007"]), Some(("tug".into(), Some(20.5))));
    assert_eq!(
        (values(&table, &["07"]), values(&table, &[""])),
        (None, None)
    );

    let mut damaged = stored;
    damaged["rows"]["keys"][1] = "007".into();
    assert!(serde_json::from_value::<LookupTable>(damaged).is_err());
}

#[test]
fn a_fault_gives_the_file_the_place_and_the_way_out() {
    for (file, settings, words) in [
        (
            "MMSI,type,length\n1,a,1\n\n2,b,2\n1,c,3\n",
            ON,
            &["vessels.csv, line 5", "\"1\"", "line 2", "remove"][..],
        ),
        (
            "MMSI,type,length\n1,a,1\n2,b,long\n",
            ON,
            &["vessels.csv, line 3", "long", "[lookup.vessels]"],
        ),
        (
            "MMSI,type,lenght\n1,a,1\n",
            ON,
            &["vessels.csv", "`vessels.lenght`?"],
        ),
        (
            "MMSI,type,length\n1,a,1\n",
            "on = { mmsi = 'MSI' }",
            &["lookup.vessels.on", "\"MMSI\"?"],
        ),
    ] {
        let message = load(file, settings).unwrap_err();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}

#[test]
fn a_lookup_that_fits_no_event_is_warned_of() {
    let table = load("MMSI,type,length\n31,a,1\n", ON).unwrap();
    assert_eq!(values(&table, &["31.0"]), None);
    let warning = table.unfit_warning("vessels").unwrap();
    assert!(
        warning.contains("mmsi = \"31.0\", and a row has MMSI = \"31\""),
        "{warning}"
    );
    values(&table, &["31"]).unwrap();
    assert_eq!(table.unfit_warning("vessels"), None);
}

proptest! {
    #![proptest_config(portent_testing::seeded!(60))]

    #[test]
    fn a_key_of_two_columns_finds_what_a_search_finds(
        rows in prop::collection::vec(("[a/]{0,2}", "[a/]{0,2}"), 1..8),
        any_key in ("[a/]{0,2}", "[a/]{0,2}"),
    ) {
        let lines = (0..).zip(&rows).map(|(row, (a, b))| format!("{a},{b},x,{row}\n"));
        let file = format!("A,B,type,length\n{}", String::from_iter(lines));
        let search = |key: &(String, String)| {
            let is_whole = !key.0.is_empty() && !key.1.is_empty();
            Vec::from_iter((0..rows.len()).filter(|&row| is_whole && rows[row] == *key))
        };
        let table = load(&file, "on = { a = 'A', b = 'B' }");
        prop_assert_eq!(table.is_err(), rows.iter().any(|key| search(key).len() > 1));
        if let Ok(table) = table {
            for key in rows.iter().chain([&any_key]) {
                let found = values(&table, &[&key.0, &key.1]).and_then(|(_, row)| row);
                prop_assert_eq!(found, search(key).first().map(|&row| row as f64));
            }
        }
    }
}
