//! What random cases do not reach: zones, limits, refusals, late events and lone conditions.

use std::fmt::Write;

use portent_events::{Dataset, Error, KeyState, Options, Step, Symbol, Test, Value};
use portent_pattern::Problem;

use crate::{Tables, folder_of};

fn tables(data: &str, pattern: &str) -> Tables {
    Tables::parse(&format!(
        "[data]\npath = '0.csv'\n{data}\n[pattern]\nhorizon = 1\n{pattern}"
    ))
}

fn read(file: &str, data: &str, pattern: &str) -> Result<Dataset, Error> {
    tables(data, pattern).dataset(folder_of(&[file]).path())
}

fn problem(result: Result<Dataset, Error>) -> Problem {
    match result.map(|dataset| dataset.summary()) {
        Err(Error::Setting(problem)) => problem,
        other => panic!("no setting is blamed: {other:?}"),
    }
}

/// Each event's features, as JSON.
fn features(dataset: &Dataset) -> String {
    let events = dataset.events.iter();
    let features = events.map(|event| &dataset.symbols[usize::from(event.symbol)].features);
    serde_json::to_string(&features.collect::<Vec<_>>()).unwrap()
}

/// A row a second, in which x counts from 0.
fn counting(rows: usize) -> String {
    (0..rows).fold("t,x\n".to_owned(), |mut file, x| {
        writeln!(file, "{},{x}", 1_700_000_000 + x).unwrap();
        file
    })
}

#[test]
fn hours_and_weekdays_follow_the_zone_through_summer_time() {
    let file = "t,x\n2024-03-30T23:30:00Z,1\n2024-03-31T01:30:00Z,1\n2024-03-31T22:30:00Z,1\n";
    let data = "time = 't'\ntime_zone = 'Europe/Paris'";
    let pattern = "match = '[x > 0]'\nfeatures = ['hour()', 'weekday()']";
    let dataset = read(file, data, pattern).unwrap();
    assert_eq!(features(&dataset), "[[0.0,7.0],[3.0,7.0],[0.0,1.0]]");
}

#[test]
fn places_are_measured_and_enclosed() {
    let file = "lon,lat\n1,1\n1,3\n1,91\n";
    let pattern = "match = '[lon > 0]'\nfeatures = ['in_polygon(lon, lat, 0, 0, 4, 0, 0, 3)', \
                   'bins(distance_km(lon, lat, prev(lon), prev(lat)), 222.3, 222.4)']";
    let dataset = read(file, "", pattern).unwrap();
    assert_eq!(features(&dataset), "[[true,null],[false,1.0],[false,null]]");
}

#[test]
fn symbols_survive_json() {
    let file = "x,name\n0,null\n-0,null\n1e308,\n";
    let pattern = "match = '[x > 0]'\nfeatures = ['x * 10', 'name']";
    let dataset = read(file, "", pattern).unwrap();
    let json = serde_json::to_string(&dataset.symbols).unwrap();
    assert_eq!(
        json,
        r#"[{"conditions":0,"features":[0.0,"null"]},{"conditions":1,"features":[null,null]}]"#
    );
    let loaded: Vec<Symbol> = serde_json::from_str(&json).unwrap();
    assert_eq!(loaded, dataset.symbols);
}

#[test]
fn equal_times_keep_file_order_in_a_large_file() {
    let rows = 40_000;
    let mut file = "t,x\n".to_owned();
    for x in 0..rows {
        writeln!(file, "{},{x}", 1_700_000_000 + x * 7 % 10).unwrap();
    }
    let dataset = read(&file, "time = 't'", "match = '[x != prev(x) + 10]'").unwrap();
    assert_eq!(dataset.summary().matches, 9);
    assert_eq!(dataset.events.len(), rows);
}

#[test]
fn the_limit_on_symbols_blames_the_widest_feature() {
    for feature in ["x", "last(x)"] {
        let pattern = format!("match = '[x > 5]'\nfeatures = ['x > 9', '{feature}']");
        let at_limit = read(&counting(4096), "", &pattern).unwrap();
        assert_eq!(at_limit.symbols.len(), 4096);
        let problem = problem(read(&counting(4097), "", &pattern));
        assert_eq!(problem.setting, ["pattern", "features", "1"]);
        assert!(problem.message.contains("4,096"));
        assert!(problem.help.unwrap().contains("bins"));
    }
}

#[test]
fn dropped_events_do_not_count_towards_the_limit_on_symbols() {
    let pattern = "match = '[x > 5]'\nfeatures = ['x']\nafter_match = 'stop'";
    assert_eq!(read(&counting(5000), "", pattern).unwrap().symbols.len(), 7);
}

#[test]
fn having_no_events_names_what_dropped_them() {
    for (file, data, cause) in [
        ("t,x\n", "", "no rows"),
        ("t,x\n1700000000,1\n", "filter = 'x > 1'", "`filter`"),
        ("t,x\n1700000000,1\n", "from = '2030-01-01'", "`from`"),
        ("t,x\n1700000000,high\n", "on_bad_row = 'skip'", "high"),
    ] {
        let error = read(file, &format!("time = 't'\n{data}"), "match = '[x > 0]'").unwrap_err();
        let message = error.to_string();
        assert!(message.contains("no events"), "{message}");
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn settings_out_of_range_are_refused() {
    let windowed = read(&counting(1), "", "match = '[x > 0]'\nwindow = '1h'");
    assert_eq!(problem(windowed).setting, ["pattern", "window"]);
    let mut tables = tables("", "match = '[x > 0]'");
    for (horizon, is_allowed) in [(0, false), (1, true), (1000, true), (1001, false)] {
        tables.0.pattern.horizon = horizon.into();
        assert_eq!(tables.compile().is_ok(), is_allowed, "horizon {horizon}");
    }
}

#[test]
fn shown_values_are_those_of_the_matches() {
    let folder = folder_of(&["t,x,note\n1700000003,9,c\n1700000001,1,a\n1700000002,4,b\n"]);
    let mut tables = tables("time = 't'", "match = '[x > 2]'");
    tables.0.define.insert("rise".into(), "x - prev(x)".into());
    let options = Options {
        shown: &["note".into(), "rise".into(), "x".into()],
        ..Options::default()
    };
    let dataset = Dataset::read(&tables.compile().unwrap(), folder.path(), options).unwrap();
    let shown = serde_json::to_string(&dataset.shown).unwrap();
    assert_eq!(shown, r#"["b",3.0,4.0,"c",5.0,9.0]"#);
}

#[test]
fn a_late_event_leaves_no_trace_and_an_unknown_symbol_still_matches() {
    let folder = folder_of(&["t,x\n1700000005,1\n1700000004,9\n1700000005,2\n"]);
    let known = Symbol {
        conditions: 0,
        features: Vec::new(),
    };
    let steps = tables("time = 't'", "match = '[x > prev(x)]'").steps(folder.path(), &[known]);
    let [Step::Event(first), Step::Late, Step::Event(last)] = steps[..] else {
        panic!("{steps:?}");
    };
    assert_eq!((first.symbol, first.is_match), (Some(0), false));
    assert_eq!((last.symbol, last.is_match), (None, true));
}

#[test]
fn a_state_from_another_recogniser_does_not_fit() {
    let plain = tables("", "match = '[x > 0]'").compile().unwrap();
    let remembering = tables("", "match = '[last(x) > 0]'").compile().unwrap();
    let mut batch = portent_events::read::Batch::default();
    batch.times.push(0);
    (batch.columns).push(portent_events::read::Column::Numbers(vec![1.0]));
    let mut state = KeyState::default();
    plain.stepper(&[]).step(&batch, 0, &mut state);
    assert!(plain.stepper(&[]).fits(&state));
    assert!(!remembering.stepper(&[]).fits(&state));
}

#[test]
fn a_lone_condition_takes_the_callers_values() {
    let setting = vec!["rule".to_owned(), "when".to_owned()];
    let mut test = Test::compile("kind == 'forecast' and p > 0.5", setting.clone()).unwrap();
    let names: Vec<&str> = test.columns().iter().map(|column| &*column.name).collect();
    assert_eq!(names, ["kind", "p"]);
    let forecast = || Value::Text("forecast".to_owned());
    assert!(test.holds(0, &[forecast(), Value::Number(0.6)]));
    assert!(!test.holds(0, &[forecast(), Value::Number(0.5)]));
    assert!(!test.holds(0, &[forecast(), Value::Missing]));
    let problem = Test::compile("prev(p) > 0", setting.clone()).unwrap_err();
    assert_eq!(problem.setting, setting);
}
