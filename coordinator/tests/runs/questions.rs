//! Questions as analysts put them, to which the paper's model alone gives a misleading answer.

use std::process::Command;

use serde_json::Value;

use crate::workplace::{Ended, Workplace};

/// Every forecast of the model in the folder `out` on these events.
fn forecasts(place: &Workplace, events: &str) -> Vec<Value> {
    place.write("live.csv", events);
    let mut forecaster = place.here(Command::new(portent_testing::program("forecaster")));
    forecaster.args(["run", "out/model.json", "live.csv", "--all"]);
    let printed = Ended::from(forecaster.output().unwrap()).exits(0).out;
    let outputs = printed.lines().map(|line| line.parse::<Value>().unwrap());
    outputs.filter(|it| it["kind"] == "forecast").collect()
}

#[test]
fn the_starter_experiment_gives_true_probabilities() {
    let place = Workplace::new();
    let events = place.coordinator("simulate cards --events 8000").exits(0);
    place.write("payments.csv", events.out);
    place.write("small.toml", place.coordinator("init payments.csv").out);
    place.run("out", "--predictions");
    place.judge("calibrated out");
}

#[test]
fn a_case_that_has_ended_well_is_not_forecast_to_end_badly() {
    for horizon in ["100", "'1d'", "'end'"] {
        let place = Workplace::new();
        let case = |case: usize| {
            let (start, end) = (1_700_000_000 + 3600 * case, ["ok", "bad"]);
            let end = end[usize::from(case * 7 % 61 < 6)];
            format!("{start},c{case},start\n{},c{case},{end}\n", start + 600)
        };
        let cases: String = (0..200).map(case).collect();
        place.write("events.csv", format!("t,case,step\n{cases}"));
        let experiment = format!(
            "name = 'cases'\ndata = {{ path = 'events.csv', key = 'case', time = 't' }}\n\
             pattern = {{ match = \"[step == 'bad']\", horizon = {horizon} }}\n[model]"
        );
        place.write("small.toml", experiment);
        place.run("out", "");
        let said = forecasts(&place, "t,case,step\n1800000000,a,start\n1800000600,a,ok\n");
        let [started, ended] = [0, 1].map(|event| said[event]["probability"].as_f64().unwrap());
        assert!((0.06..0.14).contains(&started), "{horizon}: {started}");
        assert!(ended < 0.03, "{horizon}: {ended}");
    }
}

#[test]
fn a_reading_that_sticks_is_forecast_by_how_long_it_has_stuck() {
    let place = Workplace::new();
    // Each level holds for 21 to 30 events, and only the longest hold ends in a fault.
    let holds = (0..200).map(|hold: usize| (hold * hold % 997, 21 + hold * hold % 101 % 10));
    let rows = holds.flat_map(|(level, length)| (1..=length).map(move |at| (level, at == 30)));
    let row = |(t, (level, fault))| format!("{t},{level},{}\n", u8::from(fault));
    let rows: String = rows.enumerate().map(row).collect();
    place.write("events.csv", format!("t,level,fault\n{rows}"));
    let experiment = "name = 'stuck'\ndata = { path = 'events.csv', time = 't' }\n\
        pattern = { match = '[fault == 1]', horizon = 2 }\nmodel.inputs = ['level']";
    place.write("small.toml", experiment);
    place.coordinator("run small.toml --out out").exits(0);
    let report = String::from_utf8(place.read("out/report.html")).unwrap();
    assert!(report.contains("events since level changed"));
    let evaluation = &place.manifest("out")["evaluation"]["cross_validation"];
    assert!(evaluation["auc"].as_f64().unwrap() > 0.995, "{evaluation}");
}

#[test]
fn a_label_that_the_live_feed_lacks_is_forecast_without_it() {
    let place = Workplace::new();
    let experiment = "name = 'fraud'\npattern = { match = '[is_fraud == 1]', horizon = 2 }\n\
        model.inputs = ['amount', 'channel']\nvalidation = { folds = 3, holdout = 0.3 }\n\
        [data]\npath = 'payments.csv'\nkey = 'card'\ntime = 't'\nlate = { is_fraud = 'never' }";
    place.write("small.toml", experiment);
    let labelled = place.coordinator("simulate cards --events 8000").out;
    place.write("payments.csv", &labelled);
    place.run("out", "");

    let unlabelled = labelled.lines().map(|row| row.rsplit_once(',').unwrap().0);
    let said = forecasts(&place, &Vec::from_iter(unlabelled).join("\n"));
    assert_eq!(said.len(), 8000);
    assert!(said.iter().any(|forecast| forecast["positive"] == true));
    assert!(said == forecasts(&place, &labelled));
}

#[test]
fn arrivals_are_forecast_within_their_30_minutes() {
    let place = Workplace::new();
    place.write("small.toml", place.coordinator("example arrivals").out);
    place.run(
        "out",
        "--set data.simulate.events=8000 --set validation.folds=3",
    );
    let holdout = &place.manifest("out")["evaluation"]["holdout"];
    assert!(holdout["mcc"].as_f64() > Some(0.5), "{holdout}");

    let events = place.coordinator("simulate port --events 1000 --seed 2");
    let said = forecasts(&place, &events.out);
    assert!(said.iter().any(|forecast| forecast["positive"] == true));
    for eta in said.iter().map(|forecast| &forecast["eta"]) {
        assert_eq!(eta["unit"], "seconds");
        let [low, median, high] = ["low", "median", "high"].map(|end| eta[end].as_f64().unwrap());
        assert!([0.0, low, median, high, 1800.0].is_sorted(), "{eta}");
    }
}
