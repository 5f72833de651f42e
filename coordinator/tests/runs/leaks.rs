//! Nothing that a model or a forecast should not know changes it.

use crate::model::{model, place};
use crate::workplace::Workplace;

const INPUTS: &str = "model.inputs = ['x', 'noise', 'mean(noise, 20s)']";

/// Each looks at the future in its own way.
const SETTINGS: [&str; 3] = [
    "--set pattern.horizon=3",
    "--set pattern.horizon=10s --set validation.split=forward",
    "--set pattern.horizon=10s --set data.late.x=6s",
];

/// The usual events with a column of noise, each as `change` makes it of its number and its line.
fn write_events(place: &Workplace, change: impl Fn(usize, String) -> Option<String>) {
    let usual = String::from_utf8(Workplace::new().read("events.csv")).unwrap();
    let rows = usual.lines().skip(1).enumerate();
    let rows = rows.filter_map(|(row, line)| change(row, format!("{line},{}", row * 7 % 13)));
    let rows = Vec::from_iter(rows).join("\n");
    place.write("events.csv", format!("t,key,x,noise\n{rows}\n"));
}

#[track_caller]
fn assert_only_the_holdout_differs(place: &Workplace, first: &str, second: &str) {
    assert!(model(place, first) == model(place, second), "{second}");
    let holdout = |folder| place.manifest(folder)["evaluation"]["holdout"].take();
    assert_ne!(holdout(first), holdout(second));
}

#[test]
fn changing_the_holdout_changes_no_model() {
    let place = place(INPUTS);
    for (case, settings) in SETTINGS.into_iter().enumerate() {
        let [first, second] = ["first", "second"].map(|name| format!("{name}{case}"));
        write_events(&place, |_, line| Some(line));
        place.run(&first, settings);
        // It has other keys, times, values and matches.
        write_events(&place, |row, line| {
            let (time, key, x) = (1_700_000_000 + 2 * row, row % 5, row * 31 % 40);
            let other = format!("{time},k{key},{x},{}", row * row);
            Some(if row < 1200 { line } else { other })
        });
        place.run(&second, settings);
        assert_only_the_holdout_differs(&place, &first, &second);
    }
}

#[test]
fn text_in_the_holdout_does_not_make_a_category_of_a_number() {
    let place = place("model.inputs = ['noise']");
    write_events(&place, |_, line| Some(line));
    place.run("numbers", "");
    write_events(&place, |row, line| {
        Some(if row < 1200 { line } else { line + "th" })
    });
    place.run("text", "");
    assert!(model(&place, "numbers") == model(&place, "text"));
}

#[test]
fn changing_the_held_out_keys_changes_no_model() {
    let place = place(INPUTS);
    for (folder, factor) in [("first", 7), ("second", 29)] {
        // Each of 100 cases has 15 events. The last 20 cases are held out, and overlap the others.
        write_events(&place, |row, _| {
            let case = row % 100;
            let x = (row * row / 9 + row * if case < 80 { 3 } else { factor }) % 8;
            Some(format!("{},c{case},{x},{}", 1_700_000_000 + row, x * case))
        });
        place.run(folder, "--set pattern.horizon=end");
    }
    assert_only_the_holdout_differs(&place, "first", "second");
}

#[test]
fn deleting_later_events_changes_no_earlier_forecast() {
    let place = place(INPUTS);
    for (case, settings) in SETTINGS.into_iter().enumerate() {
        write_events(&place, |_, line| Some(line));
        place.run(
            &format!("whole{case}"),
            &format!("{settings} --predictions"),
        );
        // The holdout begins at the same event, and is half as long.
        write_events(&place, |row, line| (row < 1350).then_some(line));
        let settings = format!("{settings} --predictions --set validation.holdout=0.1112");
        place.run(&format!("shorter{case}"), &settings);
        place.judge(&format!("same_beginning whole{case} shorter{case}"));
    }
}
