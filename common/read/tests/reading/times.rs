//! Times as people write them.

use portent_read::{DataTable, Duration};

use crate::{Outcome, read, read_files, refused, rows};

pub fn read_times(cells: &[&str], settings: &str) -> Outcome {
    read(
        format!("n\tt\n1\t{}\n", cells.join("\n1\t")),
        &format!("time = 't'\n{settings}"),
        &[],
    )
}

#[track_caller]
pub fn times(cells: &[&str], settings: &str) -> Vec<String> {
    let outcome = read_times(cells, settings).unwrap_or_else(|error| panic!("{cells:?}: {error}"));
    outcome.0.iter().map(|row| row.trim().to_owned()).collect()
}

#[test]
fn one_instant_in_many_spellings() {
    for cell in [
        "2024-03-13T15:04:05Z",
        "2024-03-13 15:04:05",
        "2024-3-13 15:4:5",
        "2024/03/13 15:04:05.000",
        "2024.03.13 15.04.05",
        "2024-03-13t15:04:05z",
        "2024-03-13 15:04:05 UTC",
        "2024-03-13 16:04:05+01",
        "2024-03-13T20:34:05+0530",
        "2024-03-13T10:04:05-05:00",
        "2024-03-13 16:04:05 +0100 CET",
        "2024-03-13 11:04:05 EDT",
        "2024-03-13 16:04:05 Europe/Paris",
        "2024-03-13T16:04:05+01:00[Europe/Paris]",
        "2024. 03. 13. 15:04:05",
        "13.03.2024, 15:04:05 Uhr",
        "13MAR24:15:04:05",
        "2024-W11-3T15:04:05",
        "2024-073T15:04:05",
        "2024年3月13日 15:04:05",
        "20240313150405",
        "20240313T150405Z",
        "20240313 15:04:05",
        "20240313_150405",
        "20240313150405000",
        "13032024 150405",
        "13/03/2024 15:04:05",
        "13-03-2024, 15:04:05",
        "13. 3. 2024 15:04:05",
        "13.03.24 15:04:05",
        "3/13/2024 3:04:05 PM",
        "3/13/24 3:04:05\u{202f}p.m.",
        "13 Mar 2024 15:04:05",
        "13-MAR-24 03.04.05.000000 PM",
        "13MAR2024:15:04:05",
        "Mar 13 2024  3:04:05:000PM",
        "\u{200e}2024-03-13 15:04:05\u{200b}",
        "13/Mar/2024:08:04:05 -0700",
        "13. März 2024 15:04:05",
        "2024-Mar-13 15:04:05",
        "Wed, 13 Mar 2024 15:04:05 GMT",
        "Wednesday, March 13th, 2024 at 3:04:05pm",
        "Wed Mar 13 15:04:05 2024",
        "Wed Mar 13 15:04:05 +0000 2024",
        "Wed Mar 13 2024 16:04:05 GMT+0100 (Central European Standard Time)",
        "1710342245",
        "1710342245.0",
        "1.710342245e9",
        "1710342245000",
        "1710342245000000",
        "1710342245000000000",
    ] {
        assert_eq!(times(&[cell], ""), ["2024-03-13T15:04:05Z"], "{cell}");
    }
}

#[test]
fn edges_of_the_clock() {
    for (cell, expected) in [
        ("2024-03-13 12:00 AM", "2024-03-13"),
        ("2024-03-13 12:30 PM", "2024-03-13T12:30:00Z"),
        ("2024-03-13 3pm", "2024-03-13T15:00:00Z"),
        ("2024-03-13 24:00:00", "2024-03-14"),
        ("2016-12-31T23:59:60Z", "2016-12-31T23:59:59Z"),
        (
            "2024-03-13T00:00:00,123456789",
            "2024-03-13T00:00:00.123456Z",
        ),
        ("1710288000.123456", "2024-03-13T00:00:00.123456Z"),
        ("1710288000123456789", "2024-03-13T00:00:00.123456Z"),
        ("-631152000", "1950-01-01"),
        ("13/03/2024 15h04", "2024-03-13T15:04:00Z"),
        ("20240313", "2024-03-13"),
        ("20240313.0", "2024-03-13"),
        ("202403131504", "2024-03-13T15:04:00Z"),
        ("201003011200", "2010-03-01T12:00:00Z"),
        ("1709251200", "2024-03-01"),
        ("2024-03-13 15:00-05:00", "2024-03-13T20:00:00Z"),
        ("2024-03-13T04:00-05:00", "2024-03-13T09:00:00Z"),
        ("2024-03-13 04:00:00-05:00", "2024-03-13T09:00:00Z"),
        ("05/05/2024", "2024-05-05"),
        ("7.5", "1970-01-01T00:00:07.5Z"),
    ] {
        assert_eq!(times(&[cell], ""), [expected], "{cell}");
    }
}

#[test]
fn what_is_no_time_is_refused() {
    for cell in [
        "2024-02-30",
        "2024-13-01",
        "2024-03-1",
        "2024-03-13 15:04.5",
        "2024-03-13 15:04:05:12",
        "2024-03-13 1",
        "2024-03-13 25:00",
        "2024-03-13 13:00 PM",
        "2024-03-13 12:00:",
        "2024-03-13 12:00+",
        "2024-03-13 12:00 CST",
        "13/13/2024",
        "13/03/202",
        "15:04:05",
        "0000-00-00",
        "1.71034E+12",
        "yesterday",
        "NA",
        "13 Jui 2024",
        "Mar 13 10:15:20",
        "13 Mar 10:15:20",
        "03/14 09:20:21",
    ] {
        refused(read_times(&[cell], ""), &["line 2", cell]);
    }
}

/// Each line that the help offers must settle the matter.
#[test]
fn ambiguous_times_are_refused_with_lines_that_work() {
    for (cell, meanings) in [
        ("01/06/2018", &["2018-06-01", "2018-01-06"][..]),
        ("1.6.2018 0:00", &["2018-06-01", "2018-01-06"]),
        ("1/6/2018 12:00:00 AM", &["2018-06-01", "2018-01-06"]),
        ("01-06-2018 02:00:00+02:00", &["2018-06-01", "2018-01-06"]),
        ("24/03/01", &["2001-03-24", "2024-03-01"]),
        (
            "240315",
            &["2015-03-24", "2024-03-15", "1970-01-03T18:45:15Z"],
        ),
        (
            "2403011000",
            &["2024-03-01T10:00:00Z", "2046-02-23T15:03:20Z"],
        ),
        (
            "240301100000",
            &["2024-03-01T10:00:00Z", "1977-08-13T06:18:20Z"],
        ),
        ("2024031300", &["2024-03-13", "2034-02-20T06:55:00Z"]),
        (
            "45364.5",
            &["1970-01-01T12:36:04.5Z", "2024-03-13T12:00:00Z"],
        ),
    ] {
        let message = refused(
            read_times(&[cell], "on_bad_row = 'skip'"),
            &[cell, "line 2"],
        );
        let lines = message
            .lines()
            .filter(|line| line.starts_with("time_format"));
        assert_eq!(
            lines
                .flat_map(|line| times(&[cell], line))
                .collect::<Vec<_>>(),
            meanings
        );
    }
    refused(
        read_times(&["01/06/2018 10:00"], ""),
        &["time_format = \"%d/%m/%Y %H:%M\""],
    );
}

#[test]
fn the_last_of_many_dates_decides() {
    for (last, first) in [("13/06/2018", "2018-06-01"), ("06/13/2018", "2018-01-06")] {
        let cells = [
            vec!["01/01/2018"; 30_000],
            vec!["01/06/2018"; 30_000],
            vec![last],
        ]
        .concat();
        assert_eq!(times(&cells, "")[30_000], first);
    }
}

#[test]
fn another_file_decides_unless_the_files_disagree() {
    let unclear = ("a", &b"t\n01/06/2018\n"[..]);
    let (day, month) = (
        ("b", &b"t\n13/06/2018\n"[..]),
        ("c", &b"t\n06/14/2018\n"[..]),
    );
    assert_eq!(
        rows(read_files(&[unclear, day], "time = 't'", &[]))[0],
        " 2018-06-01"
    );
    assert_eq!(
        rows(read_files(&[day, month], "time = 't'", &[])),
        [" 2018-06-13", " 2018-06-14"]
    );
    refused(
        read_files(&[unclear, day, month], "time = 't'", &[]),
        &["a, line 2", "time_format"],
    );
}

#[test]
fn a_column_written_in_two_ways_is_refused() {
    let mixed = ["13/06/2018", "01/06/2018", "06/14/2018"];
    for settings in ["", "on_bad_row = 'skip'"] {
        refused(
            read_times(&mixed, settings),
            &["line 4", "13/06/2018", "time_format"],
        );
    }
    for odd in ["1710288000000", "0", "17102"] {
        let cells = ["1710288000", "1710288000", odd];
        refused(read_times(&cells, ""), &["line 4", odd, "on_bad_row"]);
        assert_eq!(times(&cells, "on_bad_row = 'skip'"), ["2024-03-13"; 2]);
    }
}

#[test]
fn a_count_that_passes_through_dates_stays_a_count() {
    assert_eq!(
        times(&["20240313", "20240399"], "")[0],
        "1970-08-23T06:18:33Z"
    );
}

#[test]
fn a_given_format_is_followed() {
    for (format, cell, expected) in [
        ("%d/%m/%Y %H:%M", "1/6/2018 5:07", "2018-06-01T05:07:00Z"),
        (
            "%m/%d/%y %I:%M %p",
            "1/6/18 5:07 pm",
            "2018-01-06T17:07:00Z",
        ),
        (
            "%Y-%m-%d %H:%M:%S.%f",
            "2018-06-01 00:00:00.25",
            "2018-06-01T00:00:00.25Z",
        ),
        (
            "%Y-%m-%dT%H:%M:%S%z",
            "2018-06-01T02:00:00+02:00",
            "2018-06-01",
        ),
        ("%Y-%m-%dT%H:%M:%S%z", "2018-06-01T00:00:00Z", "2018-06-01"),
        ("%Y-%m-%d %H:%M %Z", "2018-06-01 02:00 CEST", "2018-06-01"),
        ("%d %B %Y", "1 June 2018", "2018-06-01"),
        ("%y%m%d%H", "18060105", "2018-06-01T05:00:00Z"),
        ("%Y%m", "201806", "2018-06-01"),
        ("%Y %j", "2018 32", "2018-02-01"),
        ("%H:%M:%S", "05:07:00", "1970-01-01T05:07:00Z"),
        ("%s", "5", "1970-01-01T00:00:05Z"),
        ("epoch_milliseconds", "5", "1970-01-01T00:00:00.005Z"),
    ] {
        assert_eq!(
            times(&[cell], &format!("time_format = '{format}'")),
            [expected],
            "{format}"
        );
    }
    for cell in ["06/13/2018", "01/06/18", "01/06/2018 10:00"] {
        refused(
            read_times(&[cell], "time_format = '%d/%m/%Y'"),
            &[cell, "%d/%m/%Y"],
        );
    }
    for format in ["dd/mm/yyyy", "%Y-%m-%d %H:%m", "%Y-%m-%d %I:%M"] {
        assert!(toml::from_str::<DataTable>(&format!("time_format = '{format}'")).is_err());
    }
}

#[test]
fn several_columns_make_one_time() {
    for (file, columns) in [
        ("a,b\n2024-03-13,15:00\n", "'a', 'b'"),
        ("a,b\n13/03/2024,3:00 PM\n", "'a', 'b'"),
        ("a,b\n20240313,150000\n", "'a', 'b'"),
        ("a,b\n2024-03-13,15\n", "'a', 'b'"),
        ("a,b\n2024-03-13 00:00:00.000,15:00:00\n", "'a', 'b'"),
        ("a,b\n3/13/2024 12:00:00 AM,3:00 PM\n", "'a', 'b'"),
        ("a,b,c,d\n2024,3,13,15:00\n", "'a', 'b', 'c', 'd'"),
        ("a,b,c,d\n13,March,2024.0,15\n", "'a', 'b', 'c', 'd'"),
        (
            "a,b,c,d,e,f\n2024,3,13,15,0,0\n",
            "'a', 'b', 'c', 'd', 'e', 'f'",
        ),
    ] {
        let settings = format!("time = [{columns}]");
        assert_eq!(
            read(file, &settings, &[]).expect(file).0,
            [" 2024-03-13T15:00:00Z"]
        );
    }
    refused(
        read("a,b\n2024-03-13,\n", "time = ['a', 'b']", &[]),
        &["line 2", "missing"],
    );
}

#[test]
fn the_zone_places_times_without_an_offset() {
    let paris = "time_zone = 'Europe/Paris'";
    let cells = [
        "2023-01-01 01:00",
        "2023-07-01 02:00",
        "2023-07-01T00:00Z",
        "2023-10-29 02:00 CET",
    ];
    assert_eq!(
        times(&cells, paris),
        [
            "2023-01-01",
            "2023-07-01",
            "2023-07-01",
            "2023-10-29T01:00:00Z"
        ]
    );
    assert_eq!(times(&["1710288000"], paris), ["2024-03-13"]);
    assert_eq!(
        times(&["2024-01-01 18:00 CST"], "time_zone = 'America/Chicago'"),
        ["2024-01-02"]
    );
    assert_eq!(
        times(&["2024-01-01 05:30"], "time_zone = '+05:30'"),
        ["2024-01-01"]
    );
    refused(
        read_times(&["2023-03-26 02:30"], paris),
        &["clocks went forward"],
    );
    let (rows, reading) = read_times(&["2023-10-29 02:00"], paris).unwrap();
    assert_eq!(rows, [" 2023-10-29"]);
    assert!(reading.notes[0].contains("earlier instant"));
}

#[test]
fn the_period_is_in_the_table_s_zone() {
    let table =
        |settings: &str| toml::from_str::<DataTable>(&format!("time = 't'\n{settings}")).unwrap();
    let hour = "1h".parse::<Duration>().unwrap().microseconds();
    let period =
        table("time_zone = '+01:00'\nfrom = 1970-01-02\nuntil = '1970-01-03T00:00Z'").period();
    assert_eq!(period, Ok(23 * hour..48 * hour));
    assert!(table("from = '01/06/2018'").check().is_err());
    assert!(
        table("from = '2018-06-01'\nuntil = '2018-06-01'")
            .check()
            .is_err()
    );
}

#[test]
fn months_and_years_are_not_seconds() {
    for cell in ["2024-03", "202403", "03/2024", "March 2024", "2024-Mar"] {
        assert_eq!(times(&[cell], ""), ["2024-03-01"], "{cell}");
    }
    assert_eq!(times(&["1999", "2024"], ""), ["1999-01-01", "2024-01-01"]);
    assert_eq!(times(&["2024", "2100"], "")[0], "1970-01-01T00:33:44Z");
    refused(read_times(&["200312"], ""), &["time_format = \"month\""]);
    for cut in ["2024-03", "2024"] {
        refused(
            read_times(&["2024-03-13", cut], ""),
            &["line 3", "on_bad_row"],
        );
    }
}

#[test]
fn nanoseconds_that_may_be_ticks_get_a_warning() {
    let notes = |cell| read_times(&[cell], "").unwrap().1.notes;
    assert!(notes("638459390450000000")[0].contains("ticks"));
    assert!(notes("1710342245000000000").is_empty());
}

#[test]
fn a_form_that_is_never_assumed_gets_a_line_that_reads_it() {
    for (cell, expected) in [
        ("Feb 29 10:15:20", "1972-02-29T10:15:20Z"),
        ("03/14 09:20:21.5", "1972-03-14T09:20:21.5Z"),
        ("10:00:05", "1970-01-01T10:00:05Z"),
        ("2024-03-01-10.15.30.25", "2024-03-01T10:15:30.25Z"),
        ("2024-03-13 22:00-23:00", "2024-03-13T22:00:00Z"),
    ] {
        let message = refused(read_times(&[cell], ""), &[cell, "time_format"]);
        let pattern = message.split_once("time_format = \"").unwrap().1;
        let line = format!("time_format = '{}'", pattern.split_once('"').unwrap().0);
        assert_eq!(times(&[cell], &line), [expected]);
        let notes = read_times(&[cell], &line).unwrap().1.notes.concat();
        assert_eq!(
            notes.contains("no year"),
            expected.starts_with("1972"),
            "{cell}"
        );
    }
}

#[test]
fn an_order_that_shows_midway_is_still_checked_against_the_rest() {
    let open = vec!["01/02/2024 10:00:00"; 20_000];
    let cells = |last| [&open[..], &["13/02/2024 10:00:00"], &open, &[last]].concat();
    let read = times(&cells("14/02/2024 10:00:00"), "");
    assert_eq!(
        [&read[0], &read[40_001]],
        ["2024-02-01T10:00:00Z", "2024-02-14T10:00:00Z"]
    );
    let torn = read_times(&cells("02/14/2024 10:00:00"), "on_bad_row = 'skip'");
    refused(torn, &["line 40003", "line 20002"]);
}

#[test]
fn numbers_that_may_not_be_seconds_are_refused_or_warned_of() {
    refused(
        read_times(&["2023365", "2024061"], ""),
        &["time_format = \"%Y%j\"", "\"seconds\""],
    );
    assert_eq!(times(&["2024061"], "time_format = '%Y%j'"), ["2024-03-01"]);
    assert_eq!(
        times(&["2024061", "2024400"], "")[0],
        "1970-01-24T10:14:21Z"
    );

    let notes = |cells: &[&str], settings| read_times(cells, settings).unwrap().1.notes.concat();
    for cells in [&["19783", "19784"], &["1", "31"], &["0", "0.5"]] {
        assert!(notes(cells, "").contains("epoch_days"), "{cells:?}");
        assert_eq!(notes(cells, "time_format = 'seconds'"), "");
    }
    assert_eq!(notes(&["0", "31536000"], ""), "");
}

#[test]
fn days_since_1970_are_dates_in_the_zone() {
    let days = "time_format = 'epoch_days'";
    assert_eq!(
        times(&["19783", "19783.5", "-1"], days),
        ["2024-03-01", "2024-03-01T12:00:00Z", "1969-12-31"]
    );
    let in_paris = format!("{days}\ntime_zone = 'Europe/Paris'");
    assert_eq!(times(&["19783"], &in_paris), ["2024-02-29T23:00:00Z"]);
}
