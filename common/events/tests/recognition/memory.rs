//! Spans, the other functions with a memory, and the settings that order and end events.

use std::fmt::Write;

use portent_events::internal::{Holdout, ReadOptions};
use portent_events::{Dataset, Value};

use crate::live::{Heard, stream};
use crate::{Tables, folder_of};

/// The tables for a file with the key `k` and the time `t`. `data` may go on with other tables.
pub fn tables(data: &str, pattern: &str) -> Tables {
    Tables::parse(&format!(
        "[pattern]\nhorizon = 1\n{pattern}\n[data]\npath = '*.csv'\nkey = 'k'\ntime = 't'\n{data}"
    ))
}

fn read(data: &str, expression: &str, file: &str, holdout: Holdout) -> Dataset {
    let mut tables = tables(data, "match = '[true]'");
    tables.0.define.insert("value".into(), expression.into());
    let options = ReadOptions {
        shown: &["value".to_owned()],
        holdout,
        ..ReadOptions::default()
    };
    let dataset = tables
        .compile()
        .and_then(|recogniser| Dataset::read_with(&recogniser, folder_of(&[file]).path(), options));
    dataset.unwrap_or_else(|error| panic!("{expression}: {error}"))
}

/// An expression's value at each event, with spaces between.
fn values(data: &str, expression: &str, file: &str) -> String {
    let shown = read(data, expression, file, Holdout::None).shown;
    Vec::from_iter(shown.iter().map(Value::to_string)).join(" ")
}

#[test]
fn the_reference_expressions_have_their_values() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let cases = std::fs::read_to_string(shared.join("reference/memory.jsonl")).unwrap();
    assert_eq!(cases.lines().count(), 200);
    for case in cases.lines() {
        let case: serde_json::Value = serde_json::from_str(case).unwrap();
        let [expression, file] = ["expression", "file"].map(|name| case[name].as_str().unwrap());
        let expected: Vec<Value> = serde_json::from_value(case["values"].clone()).unwrap();
        let found = read("", expression, file, Holdout::None).shown;
        assert_eq!(found.len(), expected.len());
        for pair in found.iter().zip(&expected) {
            match pair {
                (Value::Number(x), Value::Number(y)) => {
                    assert!((x - y).abs() < 1e-9, "{expression}: {pair:?}")
                }
                (x, y) => assert_eq!(x, y, "{expression}"),
            }
        }
    }
}

#[test]
fn a_huge_value_leaves_no_trace_once_it_has_left_the_span() {
    const SPAN: usize = 300;
    // Tenths round at every step. As whole numbers they can be added exactly.
    let tenths = |row: usize| 10_000_000_000 + (row * 7919 % 1000) as i128;
    let is_huge = |row: usize| row % 1000 == 17;
    let mut file = "k,t,x\n".to_owned();
    for row in 0..3000 {
        let x = if is_huge(row) {
            "1e300".to_owned()
        } else {
            format!("{}e-1", tenths(row))
        };
        writeln!(file, "a,{},{x}", 1_700_000_000 + row).unwrap();
    }
    let [sums, deviations] = ["sum(x, 5min)", "std(x, 300 events)"]
        .map(|span| read("", span, &file, Holdout::None).shown);
    let mut judged = 0;
    for row in (SPAN..3000).filter(|row| !(row + 1 - SPAN..=*row).any(is_huge)) {
        let (Value::Number(sum), Value::Number(deviation)) = (&sums[row], &deviations[row]) else {
            panic!("missing at {row}");
        };
        let (span, count) = ((row + 1 - SPAN..=row).map(tenths), SPAN as i128);
        let (exact, squares): (i128, i128) = (span.clone().sum(), span.map(|x| x * x).sum());
        assert!((sum * 10.0 / exact as f64 - 1.0).abs() < 1e-14, "{row}");
        let variance = (count * squares - exact * exact) as f64 / (count * (count - 1)) as f64;
        assert!(
            (deviation * 10.0 / variance.sqrt() - 1.0).abs() < 1e-7,
            "{row}"
        );
        judged += 1;
    }
    assert!(judged > 1500);
}

#[test]
fn a_stream_gives_the_bits_of_training_though_its_groups_expire() {
    let mut file = "k,t,g,x\n".to_owned();
    for row in 0..400_u64 {
        let time = 1_700_000_000 + row + row / 50 * 100;
        writeln!(
            file,
            "{},{time},{},{}",
            row % 3,
            row * row % 5,
            (row * 7919 % 1000) as f64 / 7.0
        )
        .unwrap();
    }
    // A symbol holds a feature's exact value, so other bits would be an unknown symbol.
    let features = "features = ['std(x, 40s, by = g)', 'mean(x, 17 events)', 'sum(x, 1min)']";
    let dataset = tables("", &format!("match = '[x > 5]'\n{features}"))
        .dataset(folder_of(&[&file]).path())
        .unwrap();
    let symbols = stream(dataset.recogniser(), &file, &dataset.symbols)
        .into_iter()
        .map(|heard| match heard {
            Heard::Event { symbol, .. } => symbol,
            _ => None,
        });
    assert!(symbols.eq(dataset.events.iter().map(|event| Some(event.symbol))));
}

#[test]
fn training_s_groups_leave_out_the_holdout_s_keys() {
    let file = "k,t\na,1700000001\nb,1700000002\nheld,1700000003\na,1700000004\nheld,1700000005\n";
    let counts = |holdout| {
        Vec::from_iter(
            read("", "count(true, 1h, by = true)", file, holdout)
                .shown
                .iter()
                .map(Value::to_string),
        )
    };
    assert_eq!(counts(Holdout::Keys(0.34)), ["1", "2", "3", "3", "5"]);
    assert_eq!(counts(Holdout::Events(0.4)), ["1", "2", "3", "4", "5"]);
}

#[test]
fn text_is_the_cell_as_written_even_where_it_is_also_a_number() {
    let file = "k,t,code\na,1700000001,007\na,1700000002,7.0\na,1700000003,\n";
    assert_eq!(
        values("", "if(code == 7, text(code), 'other')", file),
        "007 7.0 other"
    );
    assert_eq!(
        values("", "distinct(text(code)) + distinct(code * 1)", file),
        "2 3 3"
    );
    assert_eq!(
        values("", "matches(code, '^0+\\d$')", file),
        "true false missing"
    );
}

#[test]
fn a_bearing_runs_clockwise_from_north() {
    let file = "k,t,lon,lat\na,1,0,10\na,2,10,0\na,3,0,-10\na,4,-10,0\na,5,-1e-17,10\na,6,0,91\n";
    assert_eq!(
        values("", "bearing(0, 0, lon, lat)", file),
        "0 90 180 270 0 missing"
    );
    // The great circle from Baghdad to Osaka, which lie on one parallel, sets out at 60°.
    let course: f64 = values("", "bearing(45, 35, 135, 35)", "k,t\na,1\n")
        .parse()
        .unwrap();
    assert!((course - 60.16).abs() < 0.01, "{course}");
}

#[test]
fn a_calendar_reset_follows_the_local_clock() {
    let times = [
        "03-30 23:59",
        "03-31 00:00",
        "03-31 23:59",
        "04-01 00:00",
        "04-07 23:59",
        "04-08 00:00",
    ];
    let file = format!("k,t\na,2024-{}\n", times.join("\na,2024-"));
    let counts = |reset: &str| {
        values(
            &format!("time_zone = 'Europe/Paris'\nreset = '{reset}'"),
            "count(true)",
            &file,
        )
    };
    assert_eq!(counts("day"), "1 1 2 1 1 1");
    assert_eq!(counts("week"), "1 2 3 1 2 1");
    assert_eq!(counts("month"), "1 2 3 1 2 3");
}

#[test]
fn keys_with_few_events_keep_their_memories_apart() {
    let file = "k,t,x\na,1,1\nb,2,10\na,3,2\nc,4,100\nb,5,20\nd,6,1000\nc,7,200\n";
    assert_eq!(values("", "sum(x)", file), "1 10 3 100 30 1000 300");
}

#[test]
fn data_that_the_experiment_mistakes_gets_a_warning() {
    let falling = "k,t,x\na,2024-03-02,1\na,2024-03-01,2\na,2024-03-01,3\n";
    let east = "k,t,x\na,2024-03-01,355\n";
    let wards = "k,t,x\na,2024-03-01,Admission IC\na,2024-03-02,Release A\n";
    for (data, expression, file, words) in [
        ("", "x > 1", falling, Some("newest_first = true")),
        ("newest_first = true", "x > 1", falling, None),
        ("order = 'x'", "x > 1", falling, None),
        ("", "x > 1", "k,t,x\na,2024-03-02,1\na,2024-03-01,2\n", None),
        (
            "",
            "distance_km(x, 0, 0, 0)",
            east,
            Some("if(x > 180, x - 360, x)"),
        ),
        (
            "",
            "distance_km(x, 0, 0, 0)",
            "k,t,x\na,2024-03-01,181\n",
            None,
        ),
        ("", "in_polygon(x, 1, 350, 0, 359, 0, 355, 5)", east, None),
        (
            "",
            "in_polygon(x, 1, 350, 0, 359, 0, 355, 5)",
            "k,t,x\na,2024-03-01,-5\n",
            Some("from -180 to 180"),
        ),
        (
            "",
            "x == 'Admision IC'",
            wards,
            Some("`x` is never 'Admision IC': did you mean 'Admission IC'?"),
        ),
        ("", "prev(x) == 'Admision IC'", wards, Some("did you mean")),
        ("", "x in ('Release A', 'Release B')", wards, None),
    ] {
        let notes = read(data, expression, file, Holdout::None).reading.notes;
        assert_eq!(
            notes.len(),
            usize::from(words.is_some()),
            "{expression}: {notes:?}"
        );
        assert!(
            notes.concat().contains(words.unwrap_or_default()),
            "{notes:?}"
        );
    }
    let misspelt = tables("filter = \"x == 'release a'\"", "match = '[true]'")
        .dataset(folder_of(&[wards]).path());
    assert!(
        misspelt
            .unwrap_err()
            .to_string()
            .contains("did you mean 'Release A'?")
    );
}

#[test]
fn settings_that_cannot_be_meant_are_named() {
    let late = "late = { bad = '1d' }";
    for (data, pattern, words) in [
        (
            "max_gap = '1h'\n[timer]\nafter = '2h'",
            "[timer()]",
            "timer.after: a timer after 2h would never fire",
        ),
        ("", "[timer()]", "there is no timer"),
        (
            &format!("{late}\nfilter = 'not BAD'"),
            "[x]",
            "data.filter: `filter` cannot depend on a late column",
        ),
        (
            &format!("{late}\nends = 'prev(bad)'"),
            "[x]",
            "data.ends: `ends` cannot depend",
        ),
        (
            &format!("{late}\n[timer]\nafter = '1h'\nwhen = 'bad'"),
            "[x]",
            "timer.when: the timer's `when` cannot",
        ),
        (late, "[count(x, 1h, by = bad) > 1]", "`by` cannot depend"),
        (
            late,
            "[bad]'\nafter_match = 'stop",
            "after_match = \"stop\" cannot depend",
        ),
        (
            &format!("{late}\n[define]\nbad = 'x > 1'"),
            "[bad]",
            "data.late.bad: `bad` is a definition",
        ),
        (
            "late = { bda = '1d' }",
            "[bad]",
            "data.late.bda: no column or definition is named `bda`",
        ),
        ("unique = 'y'", "[x]", "data.unique: no column"),
        ("", "[prev(x, 1min) > 1]", "expected a plain number"),
        ("", "[max(x, 3 events) > 1]", "write `highest`"),
    ] {
        let folder = folder_of(&["k,t,x,bad\na,1,1,0\n"]);
        let error = tables(data, &format!("match = '{pattern}'"))
            .dataset(folder.path())
            .unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    for (data, pattern, words) in [
        (
            "max_gap = '30min'",
            "[elapsed() > 2h]",
            "max_gap = \"30min\" starts a new sequence",
        ),
        (
            "reset = '1h'",
            "[since(x) > 2h]",
            "reset = \"1h\" starts a new sequence",
        ),
        (
            "reset = '1d'\ntime_zone = 'Europe/Paris'",
            "[x]",
            "write reset = \"day\"",
        ),
        (
            "",
            "[in_polygon(x, y, 178, 0, -178, 0, -178, 2)]",
            "over 180° long",
        ),
        (
            "",
            "[min(x, 1h) < 5]",
            "`1h` is the number 3600, and no span",
        ),
        ("", "[min(elapsed(), 1h) < max(x, 1h)]", "write `highest`"),
        (
            "[timer]\nafter = '1h'",
            "[timer() and last(x) > 1] | [timer() and missing(y)] | [timer() and not abs(y) > 1]",
            "`timer() and not abs(y) > 1` can never hold: a timer's event has no value",
        ),
    ] {
        let recogniser = tables(data, &format!("match = '{pattern}'"))
            .compile()
            .unwrap();
        let [warning] = &recogniser.compiled().warnings[..] else {
            panic!("{pattern}")
        };
        assert!(warning.to_string().contains(words), "{warning}");
    }
}

#[test]
fn a_filter_excuses_an_unreadable_cell_only_if_it_cannot_matter() {
    for (filter, is_removed) in [
        ("k == 'plug'", true),
        ("k == 'door'", false),
        ("k == 'plug' and v > 5", true),
        ("k == 'plug' or v > 5", false),
        ("not (k == 'door' or v > 5)", true),
        ("not missing(v)", false),
        ("k == 'door' and hour() > 5", false),
    ] {
        let recogniser = tables(&format!("filter = \"{filter}\""), "match = '[v > 1]'")
            .compile()
            .unwrap();
        let v = recogniser
            .columns()
            .iter()
            .position(|column| column.name == "v")
            .unwrap();
        let batch = &crate::live::batches(&recogniser, "k,t,v\ndoor,2024-03-01,\n")[0];
        assert_eq!(
            recogniser.removes(batch, 0, &[v], true),
            is_removed,
            "{filter}"
        );
    }
}

#[test]
fn a_lookup_s_column_may_be_late() {
    let events = "k,t,id\na,1700000000,p\na,1700000005,q\na,1700000010,r\na,1700000015,s\n";
    let folder = folder_of(&[events]);
    std::fs::write(folder.path().join("labels.txt"), "id,bad\np,1\nq,0\nr,1\n").unwrap();
    let tables = tables(
        "late = { 'labels.bad' = '10s' }\n[lookup.labels]\npath = 'labels.txt'\non = { id = 'id' }",
        "match = '[`labels.bad`]'\nfeatures = ['`labels.bad`', 'count(`labels.bad`, 1h)']",
    );
    let dataset = tables.dataset(folder.path()).unwrap();
    let seen = dataset.events.iter().map(|event| {
        let features = &dataset.symbols[usize::from(event.symbol)].features;
        format!("{} {} {}", event.is_match, features[0], features[1])
    });
    let expected = [
        "true missing 0",
        "false missing 0",
        "true true 1",
        "false false 1",
    ];
    assert_eq!(Vec::from_iter(seen), expected);

    let live = stream(dataset.recogniser(), events, &dataset.symbols);
    let symbols = live.iter().filter_map(|heard| match heard {
        Heard::Event { symbol, .. } => *symbol,
        _ => None,
    });
    assert!(symbols.eq(dataset.events.iter().map(|event| event.symbol)));
    assert!(live.contains(&Heard::Match("a".into(), 1_700_000_000_000_000)));
}
