//! Rows of units below the header, and of totals at the end.

use crate::{KEYED, read, refused, rows};

const ROWS: &str = "a,2024-03-01,9,1\nb,2024-03-02,1,2\n";
const CLEAN: [&str; 2] = ["a 2024-03-01 9", "b 2024-03-02 1"];

#[test]
fn rows_of_units_are_left_out_with_a_warning() {
    for units in [
        ",UTC,m/s,1",
        ",,m/s,",
        ",,knots,",
        ",,-,",
        "-,yyyy-mm-dd,,",
        "text,TS,Volts,mm\n,,Min,Tot",
        "ID,,[°C],",
    ] {
        let (found, reading) =
            read(format!("id,t,v,w\n{units}\n{ROWS}"), KEYED, &["v"]).expect(units);
        assert_eq!(found, CLEAN);
        assert_eq!(reading.notes.len(), units.lines().count());
        assert!(
            reading.notes[0].contains("line 2 looks like units"),
            "{units}"
        );
    }
    let file = format!("id,t,v,w\n,UTC,m/s,\n{ROWS}c,2024-03-03,high,3\n");
    refused(read(file, KEYED, &["v"]), &["line 5"]);
}

#[test]
fn a_first_row_that_is_bad_or_sparse_is_not_taken_for_units() {
    refused(
        read(
            format!("id,t,v,w\nc,2024-03-01,high,low\n{ROWS}"),
            KEYED,
            &["v"],
        ),
        &["line 2"],
    );
    refused(
        read("id,v\na,high\nb,5\n", "key = 'id'", &["v"]),
        &["line 2"],
    );
    refused(
        read("id,v\na,#DIV/0!\nb,5\n", "key = 'id'", &["v"]),
        &["line 2"],
    );
    let unknown = "missing = { v = ['none'], w = ['none'] }";
    for (first, settings) in [("a,NA,n/a", ""), ("a,none,none", unknown), ("a,1,1", "")] {
        let file = format!("id,v,w\n{first}\nb,5,6\n");
        assert_eq!(rows(read(file, settings, &["v"])).len(), 2, "{first}");
    }
}

#[test]
fn last_rows_of_totals_are_left_out_with_a_warning() {
    let many = ROWS.repeat(20_000);
    for totals in [
        "Total,,10,3",
        ",Grand Total:,10,",
        "Summe,-,10",
        ",,10,3",
        "Total,,10,3\n,,,\nAverage,,5,",
    ] {
        for (above, end) in [(ROWS, ""), (ROWS, "\r\n,,,\r\n"), (&many, "\n")] {
            let (found, reading) =
                read(format!("id,t,v,w\n{above}{totals}{end}"), KEYED, &["v"]).expect(totals);
            assert_eq!(found.len(), above.lines().count());
            assert!(reading.notes[0].contains("looks like totals"), "{totals}");
        }
    }
    assert_eq!(
        rows(read("id,v\na,1\nTotal,1\n", "key = 'id'", &["v"])).len(),
        1
    );
}

#[test]
fn other_last_rows_are_not_taken_for_totals() {
    let with = |rows: &str| read(format!("id,t,v,w\n{ROWS}{rows}\n"), KEYED, &["v"]);
    assert_eq!(rows(with("Total,2024-03-03,10,3")).len(), 3);
    refused(with("c,,10,3"), &["line 4"]);
    refused(with("Total,,10,3\nc,2024-03-03,1,1"), &["line 4"]);
    for file in [
        "id,v\nTotal,1\na,1\nTotal,1\n",
        "id,v\na,1\nb,1\nTotal Oil,1\n",
    ] {
        assert_eq!(rows(read(file, "key = 'id'", &["v"])).len(), 3);
    }
}
