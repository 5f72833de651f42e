//! Imported experiments, put to use.

use crate::Folder;

#[test]
fn the_port_pattern_finds_the_matches_that_wayeb_finds() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let folder = Folder::new();
    let circle = |side| format!("{side}CirclePredicate(-4.47530,48.38273,5.0)");
    let (outside, inside) = (circle("Outside"), circle("Within"));
    let ring = |km| {
        format!(
            "DistanceBetweenPredicate(-4.47530,48.38273,{km}.0,{}.0)",
            km + 1
        )
    };
    let rings = (5..10).map(ring).collect::<Vec<_>>().join(",\r\n");
    folder.write(
        "port.sre",
        &format!("\u{feff};(*({outside}),{outside},{outside},{inside}){{order:2}}{{partitionBy:mmsi}}\r\n"),
    );
    folder.write(
        "declarations.sre",
        &format!("~({inside},{outside}),\r\n+({rings})\r\n"),
    );
    folder.write(
        "port.toml",
        &folder
            .run(&["import", "port.sre", "declarations.sre"])
            .succeeded(),
    );

    let data = shared.join("data/brest_one_vessel.csv");
    let columns = "data.columns=['t','mmsi','lon','lat','speed','heading','cog','annotation']";
    let arguments = [
        "check",
        "port.toml",
        "--json",
        "--data",
        data.to_str().unwrap(),
        "--set",
        columns,
    ];
    let found: serde_json::Value =
        serde_json::from_str(&folder.run(&arguments).succeeded()).unwrap();
    assert_eq!(
        (&found["matches"], &found["symbols"]),
        (&506.into(), &7.into())
    );
}

#[test]
fn a_time_window_excludes_its_edge_and_a_partition_applies() {
    let folder = Folder::new();
    let pattern = "@(;(IsEventTypePredicate(A),IsEventTypePredicate(B))){partitionBy:id}{window:10}{windowType:time}";
    folder.write("pattern.sre", pattern);
    folder.write(
        "test.toml",
        &folder.run(&["import", "pattern.sre"]).succeeded(),
    );
    let events =
        "type,timestamp,id\nA,1700000000,p\nA,1700000005,q\nB,1700000010,p\nB,1700000014,q\n";
    folder.write("events.csv", events);
    assert_eq!(folder.detect("id", &["pattern.horizon=1"]), ["q"]);
}

#[test]
fn selection_strategies_skip_between_parts_and_between_repeats() {
    let events = "A,x,B,x,B,C,A,B,C".split(',').enumerate();
    let events: String = events.map(|(n, kind)| format!("{kind},{n}\n")).collect();
    for (wayeb, matches) in [
        (";(A,B)", &["7"][..]),
        ("#(;(A,B))", &["2", "4", "7"]),
        ("@(;(A,B))", &["2", "7"]),
        (";(x,*(B),C)", &["5"]),
        (";(A,x,*(B),C)", &[]),
        (";(A,x,#(*(B)),C)", &["5", "8"]),
        (";(A,x,@(*(B)),C)", &["5", "8"]),
        (";(A,#(*(x)),B,C)", &["5", "8"]),
        (";(A,@(*(;(x,B))),TruePredicate,A)", &["6"]),
    ] {
        let folder = Folder::new();
        let predicate = |c: char| match c {
            'A'..='C' | 'x' => format!("IsEventTypePredicate({c})"),
            _ => c.to_string(),
        };
        folder.write("p.sre", &wayeb.chars().map(predicate).collect::<String>());
        folder.write("test.toml", &folder.run(&["import", "p.sre"]).succeeded());
        folder.write("events.csv", &format!("type,n\n{events}"));
        let found = folder.detect("n", &["pattern.after_match=continue"]);
        assert_eq!(found, matches, "{wayeb}");
    }
}

#[test]
fn registers_become_names() {
    for (wayeb, matches) in [
        (
            r#";(IsEventTypePredicate(A)["x"],GTAttr(price,"x"))"#,
            &["1"][..],
        ),
        (
            r#"#(;(^(IsEventTypePredicate(A),GT(price,1))["x"],EQAttr(price,"x")))"#,
            &["3"],
        ),
        (
            r#"#(;(-IsEventTypePredicate(A)["in"],EQAttrStr(type,"in")))"#,
            &["3", "4"],
        ),
        // An empty register makes its comparison false, and so its negation true.
        (
            r#";(+(IsEventTypePredicate(A)["x"],GT(price,6)),-LTAttr(price,"x"))"#,
            &["1", "2"],
        ),
    ] {
        let folder = Folder::new();
        folder.write("p.sre", wayeb);
        folder.write("test.toml", &folder.run(&["import", "p.sre"]).succeeded());
        folder.write(
            "events.csv",
            "type,price,n\nA,5,0\nB,7,1\nA,6,2\nB,5.0,3\nB,1,4\n",
        );
        assert_eq!(
            folder.detect("n", &["pattern.after_match=continue"]),
            matches,
            "{wayeb}"
        );
    }
}

#[test]
fn an_experiment_that_is_refused_is_still_printed() {
    let folder = Folder::new();
    folder.write("pattern.sre", "^(GT(speed,20),LT(speed,10))");
    let outcome = folder.run(&["import", "pattern.sre"]);
    outcome.assert_refused("exclude each other");
    assert!(outcome.output.contains("[speed > 20 and speed < 10]"));
}

#[test]
fn a_file_that_cannot_be_a_pattern_is_named() {
    let folder = Folder::new();
    folder
        .run(&["import", "absent.sre"])
        .assert_refused("absent.sre");
    folder.write("data.csv", &"1,2\n".repeat(300_000));
    folder
        .run(&["import", "data.csv"])
        .assert_refused("data.csv is over the limit of 1 MB");
}
