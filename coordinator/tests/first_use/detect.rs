use crate::{Desk, assert_holds};

const KEYED: &str = "key = 'id'\ntime = 't'";

#[test]
fn matches_come_in_time_order_with_the_columns_asked_for() {
    let file = "id,t,v,odd note\n\
                b,2024-03-01T10:00:00.25+02:00,-7.5,\"x, y\"\n\
                a,2024-03-01T07:00:00Z,-9,\n\
                a,2024-03-01T07:30:00Z,3,never\n";
    let desk = Desk::with(file, KEYED, "match = '[v < 0]'\n[define]\ntwice = '2 * v'");
    assert_eq!(
        desk.run(&["detect", "e.toml"]).out,
        "key,time\na,2024-03-01T07:00:00Z\nb,2024-03-01T08:00:00.25Z\n"
    );
    let arguments = ["detect", "e.toml", "--columns", "twice, odd note,id"];
    assert_eq!(
        desk.run(&arguments).out,
        "key,time,twice,odd note,id\n\
         a,2024-03-01T07:00:00Z,-18,,a\n\
         b,2024-03-01T08:00:00.25Z,-15,\"x, y\",b\n"
    );
}

#[test]
fn no_cell_is_a_formula() {
    let file = "id,t,v,=note\n=1+1,2024-03-01,1,@SUM(A1)\n-5,2024-03-02,1,+x\n";
    let desk = Desk::with(file, KEYED, "match = '[v > 0]'");
    assert_eq!(
        desk.run(&["detect", "e.toml", "--columns", "=note"]).out,
        "key,time,'=note\n\
         '=1+1,2024-03-01T00:00:00Z,'@SUM(A1)\n\
         -5,2024-03-02T00:00:00Z,'+x\n"
    );
}

#[test]
fn a_missing_key_or_time_prints_empty_and_no_match_prints_the_header() {
    let desk = Desk::with("v,w\n1,0\n9,0\n", "", "match = '[v > 5]'");
    assert_eq!(desk.run(&["detect", "e.toml"]).out, "key,time\n,\n");
    let none = desk.run(&["detect", "e.toml", "--set", "pattern.match=[v > 9]"]);
    assert_eq!(none.out, "key,time\n");
}

#[test]
fn a_misspelt_column_is_refused() {
    let desk = Desk::with("v,speed\n9,1\n", "", "match = '[v > 5]'");
    let printed = desk.attempt(&["detect", "e.toml", "--columns", "sped"]);
    assert_eq!((printed.code, &*printed.out), (2, ""));
    assert_holds(&printed.errors, &["--columns", "sped", "speed"]);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let desk = Desk::new();
    desk.write("e.toml", &desk.run(&["example", "maritime"]).out);
    let detect = |threads| {
        let size = "data.simulate.events=60000";
        desk.run(&["detect", "e.toml", "--set", size, "--threads", threads])
    };
    let alone = detect("1").out;
    assert!(alone.lines().count() > 1);
    assert_eq!(alone, detect("5").out);
}
