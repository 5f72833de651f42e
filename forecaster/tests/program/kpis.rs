//! KPIs, and rules that look back or read the event.

use std::collections::{BTreeMap, BTreeSet};

use portent_testing::Redis;
use serde_json::{Value, json};

use crate::rules::Receivers;
use crate::support::*;

const START: i64 = 1_700_000_000;
const DAY: i64 = 86_400;

fn kpi(name: &str, value: &str, rest: &str) -> String {
    format!("[[kpi]]\nname = '{name}'\nvalue = \"{value}\"\n{rest}\n")
}

/// The name, key, time and value of each KPI's output.
fn readings(outputs: &[Value]) -> Vec<Value> {
    let kpis = outputs.iter().filter(|output| output["kind"] == "kpi");
    kpis.map(|o| json!([o["name"], o["key"], o["time"], o["value"]]))
        .collect()
}

fn run(folder: &Folder, rules: &str, input: &str) -> Vec<Value> {
    folder.write("rules.toml", rules);
    parse(&succeeded(
        folder.run("run model.json --all --rules rules.toml", input),
    ))
}

fn at(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).unwrap().to_string()
}

#[test]
fn each_value_of_by_gets_what_its_events_of_the_period_come_to() {
    let (folder, rows) = (Folder::with_model(), rows(30, 900, 12, 4));
    let every = "every = '20s'\nby = 'id'";
    let rules = [
        kpi("a", "count(matched) + 100 * count(positive)", every),
        kpi("b", "highest(x + y)", every),
        kpi("c", "distinct(y)", "every = '20s'"),
    ];
    let outputs = run(&folder, &rules.concat(), &csv(&rows));

    let plain = folder.expected(&rows);
    let (mut expected, mut seen) = (Vec::new(), BTreeSet::new());
    for (period, (rows, outputs)) in (0..).zip(rows.chunks(20).zip(plain.chunks(20))) {
        let (time, mut events) = (at(START + 20 * period), BTreeMap::<_, Vec<_>>::new());
        for (row, output) in rows.iter().zip(outputs) {
            let cells = Vec::from_iter(row.trim().split(','));
            let [x, y] = [2, 3].map(|at| cells[at].parse::<i64>().unwrap());
            let score =
                i64::from(output["kind"] == "match") + 100 * i64::from(output["positive"] == true);
            events.entry(cells[1]).or_default().push((score, x + y, y));
            seen.insert(cells[1]);
        }
        let of = |key| events.get(key).into_iter().flatten();
        expected.extend(
            seen.iter()
                .map(|key| json!(["a", key, time, of(key).map(|e| e.0).sum::<i64>()])),
        );
        expected.extend(
            seen.iter()
                .map(|key| json!(["b", key, time, of(key).map(|e| e.1).max()])),
        );
        let kinds = BTreeSet::from_iter(events.values().flatten().map(|e| e.2));
        expected.push(json!(["c", "", time, kinds.len()]));
    }
    assert_same(&readings(&outputs), &expected);
    assert_same(
        &Vec::from_iter(outputs.into_iter().filter(|o| o["kind"] != "kpi")),
        &plain,
    );
}

#[test]
fn days_are_those_of_the_model_s_zone_and_an_empty_one_has_a_value() {
    let folder = Folder::new();
    folder.write(
        "model.json",
        tune(&rows(1, 500, 5, 4), &["data.time_zone=Europe/Paris"]),
    );
    let input = "t,id,x,Lot size\n2024-03-30T22:59:59Z,a,0,4\n2024-03-30T23:00:00Z,a,0,oops\n\
                 2024-03-31T21:59:59Z,a,0,2.5\n2024-04-02T10:00:00Z,a,0,1\n";
    let rules = kpi("n", "count(true)", "every = 'day'")
        + &kpi("size", "mean(`Lot size`)", "every = 'month'");
    let expected = json!([
        ["n", "", "2024-03-29T23:00:00Z", 1],
        ["n", "", "2024-03-30T23:00:00Z", 2],
        ["n", "", "2024-03-31T22:00:00Z", 0],
        ["size", "", "2024-02-29T23:00:00Z", 3.25],
        ["n", "", "2024-04-01T22:00:00Z", 1],
        ["size", "", "2024-03-31T22:00:00Z", 1],
    ]);
    assert_eq!(json!(readings(&run(&folder, &rules, input))), expected);
}

#[test]
fn a_wrong_time_ends_no_period() {
    let (folder, rows) = (Folder::with_model(), rows(31, 100, 3, 4));
    let rules = kpi("n", "count(true)", "every = '20s'");
    let expected = readings(&run(&folder, &rules, &csv(&rows)));
    for place in [0, 1, 50] {
        let mut with_stray = rows.clone();
        with_stray.insert(place, format!("{},k1,0,0\n", START + 400 * DAY));
        let found = readings(&run(&folder, &rules, &csv(&with_stray)));
        assert_same(&found, &expected);
    }
}

#[test]
fn a_rule_looks_back_over_the_values_of_one_kpi_and_key() {
    let when = "kind == 'kpi' and name == 'invalid' and value > prev(mean(value, 2 events))";
    let rules = kpi(
        "invalid",
        "count(state == 'INVALID')",
        "every = 'day'\nby = 'line'",
    ) + &kpi("all", "count(true)", "every = 'day'\nby = 'line'")
        + &format!("[[rule]]\nname = 'worse'\nwhen = \"{when}\"\nwebhook.url = 'WEB/hook'");
    let receivers = Receivers::start(&rules);
    let mut input = "t,id,x,line,state\n".to_owned();
    for (day, counts) in (19_700..).zip([[4, 1], [2, 1], [4, 1], [3, 2], [0, 1]]) {
        for (line, count) in ["north", "south"].into_iter().zip(counts) {
            input += &format!("{},a,0,{line},INVALID\n", day * DAY).repeat(count);
        }
    }
    succeeded(
        receivers
            .folder
            .run("run model.json --rules rules.toml", input),
    );
    let expected = json!([
        ["invalid", "north", at(19_702 * DAY), 4],
        ["invalid", "south", at(19_703 * DAY), 2]
    ]);
    assert_eq!(json!(readings(&receivers.accepted("/hook"))), expected);
}

#[test]
fn a_rule_reads_the_event_the_eta_and_the_recent_mcc() {
    let when = "event.y == 1 and event.id == 'k2' and eta.median <= 2 and recent_mcc > -1";
    let receivers = Receivers::start(&format!(
        "[[rule]]\nname = 'r'\nwhen = \"{when}\"\nwebhook.url = 'WEB/hook'"
    ));
    let rows = rows(32, 1500, 3, 4);
    succeeded(
        receivers
            .folder
            .run("run model.json --rules rules.toml", csv(&rows)),
    );
    let fits = |(row, output): &(&String, Value)| {
        row.contains(",k2,")
            && row.ends_with(",1\n")
            && output["eta"]["median"].as_f64().is_some_and(|m| m <= 2.0)
    };
    let expected = rows
        .iter()
        .zip(receivers.folder.expected(&rows))
        .filter(fits);
    let expected = Vec::from_iter(expected.map(|(_, output)| output["id"].clone()));
    let found = Vec::from_iter(
        receivers
            .accepted("/hook")
            .iter()
            .map(|notice| notice["id"].clone()),
    );
    // The first few come before any forecast is known to be true.
    assert!(
        found.len() > 20 && expected.ends_with(&found),
        "{found:?} {expected:?}"
    );
}

#[test]
fn kpis_and_what_rules_remember_outlast_kills() {
    let (folder, rows, notices) = (Folder::with_model(), rows(33, 1200, 6, 4), Redis::start());
    let rules = |stream: &str| {
        let action = format!(
            "redis = {{ stream = '{stream}', server = '{}' }}",
            notices.url()
        );
        let when = "value > prev(value) or probability > highest(prev(probability), 5 events) \
                    and count(positive, 10s, by = true) > 3";
        kpi("sum", "sum(x)", "every = '70s'\nby = 'y'")
            + &format!("[[rule]]\nname = 'r'\nwhen = '{when}'\n{action}")
    };
    let mut expected = without_ids(run(&folder, &rules("calm"), &csv(&rows)));
    // Only a file's end closes the last period.
    expected.truncate(expected.len() - 2);
    folder.write("rules.toml", rules("killed"));
    let found = in_parts(&folder, &rows, 4, "--rules rules.toml", |_| false);
    assert_same(&found, &expected);

    let of_events = |stream| {
        let all = without_ids(stream_outputs(&notices, stream)).into_iter();
        BTreeSet::from_iter(
            all.filter(|n| n["time"].as_str() < Some(&at(START + 900)))
                .map(|n| n.to_string()),
        )
    };
    assert!(of_events("calm").len() > 20);
    assert_eq!(of_events("killed"), of_events("calm"));
}

#[test]
fn a_kpi_that_cannot_work_is_refused_with_its_line() {
    let folder = Folder::with_model();
    for (rules, words) in [
        (
            kpi("k", "x + 1", "every = 'day'"),
            "line 3: a KPI sums up a period",
        ),
        (
            kpi("k", "count(x > 1) > 2", "every = 'day'"),
            "line 3: expected a number",
        ),
        (kpi("k", "avg(x)", "every = 'day'"), "did you mean `mean`?"),
        (
            kpi("k", "sum(x, 1h, by = y)", "every = 'day'"),
            "give `by` as a key",
        ),
        (kpi("k", "sum(x)", "every = 'daily'"), "line 4"),
        (
            kpi("k", "sum(x)", "every = 'day'\nby = 'prev(y)'"),
            "line 5: `by` cannot look back",
        ),
        (
            kpi("k", "sum(x)", "every = 'day'").repeat(2),
            "a name of its own",
        ),
        (
            kpi("k", "sum(z)", "every = 'day'"),
            "the column `z`, which is missing",
        ),
        (String::new(), "no [[rule]] and no [[kpi]]"),
    ] {
        folder.write("rules.toml", rules);
        failed(
            folder.run("run model.json --rules rules.toml", HEADER),
            2,
            words,
        );
    }
}
