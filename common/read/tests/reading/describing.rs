//! What a file's columns hold, before any is chosen.

use portent_pattern::Type;
use portent_read::{Description, describe};

fn described(file: &str) -> Description {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("data"), file).unwrap();
    describe(&toml::from_str("path = 'data'").unwrap(), folder.path()).unwrap()
}

#[test]
fn columns_get_their_kinds_and_values() {
    let file = "Report, June\n\nid;t;v;ok;x;x\na;02/06/2018;2,5;yes;;\nNA;01/06/2018;NA;no;;\na;03/06/2018;1;;;\n";
    let Description {
        has_header,
        rows,
        complete,
        columns,
    } = described(file);
    assert_eq!((has_header, rows, complete), (true, 3, true));
    let summary: Vec<_> = columns
        .iter()
        .map(|c| (&*c.name, c.kind, c.missing, c.distinct))
        .collect();
    assert_eq!(
        summary,
        [
            ("id", Type::Text, 0, 2),
            ("t", Type::Text, 0, 3),
            ("v", Type::Number, 1, 2),
            ("ok", Type::Truth, 1, 2)
        ]
    );
    assert_eq!(
        columns[0].common,
        [("a".to_owned(), 2), ("NA".to_owned(), 1)]
    );
    assert_eq!(columns[2].numbers, [1.0, 2.5]);
    let choices = &columns[1].times.as_ref().unwrap().choices;
    assert_eq!(
        choices.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["%d/%m/%Y", "%m/%d/%Y"]
    );
}

#[test]
fn the_header_is_found_without_knowing_a_name() {
    for (file, expected) in [
        ("1443677401,7,-4.5\n1443677461,7,-4.25\n", "c1 c2 c3"),
        ("1,5;2,5\n3,5;4,5\n", "c1 c2"),
        ("a,,2024-03-01 10:00\nb,x,2024-03-01 11:00\n", "c1 c2 c3"),
        ("id,value,2024\na,1,2\nb,3,4\n", "id value 2024"),
        (",id,v\n0,a,1\n1,b,2\n", "id v"),
        ("Report,,\n,,\nDetails,,Values\nid,t,v\na,1,2\n", "id t v"),
        (
            "# Exported: 2024-03-01\n# Source: the harbour\nid,t,v\na,1,2\nb,1,2\n",
            "id t v",
        ),
        ("id,name,note\na,b c,\nd,e f,g;h\n", "id name note"),
        ("id,t,v\na,2024-03-01,1\n", "id t v"),
        ("speed\n1.5\n2\n", "speed"),
        ("id  v\na   1\n", "id v"),
        ("{\"id\": 1, \"at\": {\"lon\": 2}}\n", "id at.lon"),
    ] {
        let names: Vec<_> = described(file)
            .columns
            .into_iter()
            .map(|column| column.name)
            .collect();
        assert_eq!(names.join(" "), expected, "{file:?}");
    }
}

#[test]
fn units_are_passed_over_and_lists_show_their_first_items() {
    let logger =
        described("TOA5,Station\nt,n,v\nTS,RN,m/s\n,,Avg\n2024-03-01,0,1.5\n2024-03-02,1,2\n");
    assert_eq!(
        (logger.rows, &logger.columns[2].numbers[..]),
        (2, &[1.5, 2.0][..])
    );
    let array = described("[{\"at\": [9, 50]}]");
    assert_eq!(
        Vec::from_iter(array.columns.iter().map(|c| &*c.name)),
        ["at", "at.0", "at.1"]
    );
}

/// With time quadratic in the columns, this would take many minutes.
#[test]
fn very_many_columns_are_described() {
    let names: Vec<_> = (0..20_000).map(|n| format!("f{n}")).collect();
    let json = format!("{{\"{}\": 1}}\n", names.join("\": 1, \"")).repeat(3);
    let csv = names.join(",") + "\n" + &("1,".repeat(19_999) + "1\n").repeat(3);
    for file in [json, csv] {
        assert_eq!(described(&file).columns.len(), 20_000);
    }
}
