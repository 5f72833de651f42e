//! Times that read well, but that the rows around them show to mean something else.

use crate::times::{read_times, times};
use crate::{read, refused, rows};

#[test]
fn a_packed_time_may_have_lost_its_leading_zeros() {
    let file = "d,h\n2024-03-13,15\n2024-03-13,130\n2024-03-13,1530\n";
    let joined = "time = ['d', 'h']\non_bad_row = 'skip'\n";
    let line = "time_format = \"%Y-%m-%d %H%M\"";
    refused(read(file, joined, &[]), &["line 2", line]);
    assert_eq!(
        rows(read(file, &format!("{joined}{line}"), &[])),
        ["00:15", "01:30", "15:30"].map(|clock| format!(" 2024-03-13T{clock}:00Z"))
    );
    assert_eq!(times(&["10124"], "time_format = '%d%m%y'"), ["2024-01-01"]);
    refused(read_times(&["2024-03-13"], line), &["does not fit"]);
}

#[test]
fn a_slot_is_not_taken_for_an_offset() {
    let read_all = |date: &str, ends: &[&str], settings| {
        let cells: Vec<_> = ends.iter().map(|end| format!("{date} {end}")).collect();
        read_times(&Vec::from_iter(cells.iter().map(String::as_str)), settings)
    };
    for slots in [
        &["22:00-06:00", "06:00-14:00", "14:00-22:00"][..],
        &["8:15-08:30", "8:30-08:45", "8:15-08:30"],
    ] {
        for date in ["2024-03-13", "13.03.2024"] {
            let outcome = read_all(date, slots, "on_bad_row = 'skip'");
            refused(outcome, &["line 2", "slot", "%H:%M*"]);
        }
    }
    let starts = read_all(
        "2024-03-13",
        &["08:15-08:30"],
        "time_format = '%Y-%m-%d %H:%M*'",
    );
    assert_eq!(rows(starts), [" 2024-03-13T08:15:00Z"]);
    for offsets in [
        &["03:00-05:00", "04:00-05:00"][..],
        &["00:00-04:00", "01:00-04:00", "01:00-05:00"],
        &["00:00-05:00", "00:00-06:00"],
        &["14:00-05:00", "15:00-06:00"],
    ] {
        assert_eq!(
            rows(read_all("2024-03-13", offsets, "")).len(),
            offsets.len()
        );
    }
}

#[test]
fn a_cut_last_row_is_noticed_wherever_the_chunks_end() {
    let row = format!("{};2024-03-13 17:03:05\n", "x".repeat(235));
    for count in 1007..1027 {
        let file = format!("n;t\n{}", row.repeat(count));
        refused(
            read(&file[..file.len() - 4], "time = 't'", &[]),
            &["end its last line"],
        );
    }
}

#[test]
fn a_file_that_ends_inside_its_last_time_has_a_bad_row() {
    let last = |above: &str, end: &str| read(format!("n;t\n1;{above}\n2;{end}"), "time = 't'", &[]);
    for (above, cut) in [
        ("13/03/2024 10:15:00", "14/03/20"),
        ("13.03.2024", "14.03.20"),
        ("1709251200", "170925126"),
        ("3/13/2024 3:00:00 PM", "3/13/2024 4:00"),
        ("2024-03-13 10:15:00", "2024-03-13 10:16:3"),
        ("2024-03-13T10:15:00+05:30", "2024-03-13T10:16:00"),
    ] {
        refused(
            last(above, cut),
            &["line 3", "end its last line", "on_bad_row"],
        );
        assert_eq!(rows(last(above, &format!("{cut}\n"))).len(), 2);
    }
    for (above, whole) in [
        ("2024-03-13 10:15:00.25", "2024-03-13 10:15:01"),
        ("1709251200.125", "1709251201.5"),
        ("12/13/2024 11:00:00 PM", "1/1/2025 1:00:00 AM"),
        ("2024/3/31", "2024/4/1"),
        ("100.5", "7"),
        ("03/13/2024\n1;03/14/2024 23:00", "03/15/2024"),
    ] {
        assert_eq!(rows(last(above, whole)).len(), above.lines().count() + 1);
    }
}

#[test]
fn a_short_number_among_packed_clocks_is_no_hour() {
    let file = "d,c\n2024-03-13,1530\n2024-03-14,0\n2024-03-14,15\n";
    let outcome = read(file, "time = ['d', 'c']\non_bad_row = 'skip'", &[]);
    refused(outcome, &["line 4", "%H%M"]);
    let hours = read(
        file.replace("1530", "9999"),
        "time = ['d', 'c']\non_bad_row = 'skip'",
        &[],
    );
    assert_eq!(rows(hours), [" 2024-03-14", " 2024-03-14T15:00:00Z"]);
    let years = read("d,m,y\n13,3,2024\n14,3,24\n", "time = ['d', 'm', 'y']", &[]);
    assert_eq!(rows(years), [" 2024-03-13", " 2024-03-14"]);
}
