//! Several models on one input.

use serde_json::Value;

use crate::support::*;

const BOTH: &str = "--also other.json --columns odd";

/// The other model has another key, pattern and definition. Also returns its rows, some of which
/// only the first model can read.
fn two_models() -> (Folder, Vec<String>) {
    let (folder, mut rows) = (Folder::with_model(), rows(50, 1000, 6, 4));
    let settings = [
        "name=other",
        "data.key=x",
        "define.odd=y > 0",
        "pattern.match=[odd]{3}",
    ];
    folder.write("other.json", tune(&rows, &settings));
    for row in rows.iter_mut().step_by(97) {
        row.replace_range(row.len() - 2.., "what\n");
    }
    (folder, rows)
}

#[track_caller]
fn assert_each_as_if_alone(folder: &Folder, rows: &[String], outputs: &[Value]) {
    for (name, arguments) in [
        ("steps", "model.json"),
        ("other", "other.json --columns odd"),
    ] {
        let alone = succeeded(folder.run(&format!("run {arguments} --all"), csv(rows)));
        let mut alone = without_ids(parse(&alone));
        for output in &mut alone {
            output["model"] = name.into();
            output["columns"]["odd"] = output["columns"]["odd"].take();
        }
        assert_same(
            &Vec::from_iter(outputs.iter().filter(|o| o["model"] == name).cloned()),
            &alone,
        );
    }
    assert!(outputs.is_sorted_by_key(|output| output["time"].as_str()));
}

#[test]
fn each_model_gives_what_it_gives_alone_from_a_pipe_or_a_file() {
    let (folder, rows) = two_models();
    for input in ["-", "input"] {
        let output = folder.run(
            &format!("run model.json {input} --all {BOTH} --log-format json"),
            csv(&rows),
        );
        assert_eq!(
            (&summary(&output)["model"], &summary(&output)["bad"]),
            (&"other".into(), &11.into())
        );
        let outputs = parse(&succeeded(output));
        assert_eq!(outputs[outputs.len() - 1]["id"], "1000");
        assert_each_as_if_alone(&folder, &rows, &without_ids(outputs));
    }
}

#[test]
fn both_go_on_after_kills() {
    let (folder, rows) = two_models();
    assert_each_as_if_alone(
        &folder,
        &rows,
        &in_parts(&folder, &rows, 3, BOTH, |_| false),
    );
}

#[test]
fn each_has_its_own_metrics_and_is_reloaded_on_its_own() {
    let (folder, rows) = two_models();
    let mut running = folder.start(BOTH);
    running.feed(&csv(&rows));
    running.wait_for_metric("keys{model=\"steps\"}", 6);
    running.wait_for_metric("keys{model=\"other\"}", 4);
    folder.write(
        "other.json",
        folder.read("other.json").replace("{3}", "{4}"),
    );
    running.wait_for_log("keys start afresh");
    assert_eq!(running.metric("keys{model=\"other\"}"), 0.0);
    assert_eq!(running.metric("keys{model=\"steps\"}"), 6.0);
    failed(
        folder.run("run model.json --also model.json", ""),
        2,
        "two models are called steps",
    );
}
