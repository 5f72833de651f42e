//! How an input shows its form and its columns, and what is refused when it lacks one.

use portent_testing::Redis;
use redis::Commands;

use crate::restart::wait_for_checkpoint;
use crate::support::*;

fn json(row: &str) -> String {
    let cells: Vec<_> = row.split(',').collect();
    let (t, id, x) = (cells[0], cells[1], cells[2]);
    format!("{{\"t\":{t},\"id\":\"{id}\",\"x\":{x}}}\n")
}

/// The same rows, with their columns from last to first.
fn reversed(rows: &[String]) -> String {
    let reverse = |line: &str| line.rsplit(',').collect::<Vec<_>>().join(",") + "\n";
    csv(rows).lines().map(reverse).collect()
}

#[test]
fn a_bad_first_line_is_only_a_bad_event() {
    let (folder, rows) = (Folder::with_model(), rows(30, 20, 2, 4));
    let expected = folder.expected(&rows);
    let json: String = rows.iter().map(|row| json(row)).collect();
    for good in [json, reversed(&rows), rows.concat()] {
        for bad in [
            "garbage",
            "{\"t\":17",
            "\"id\":\"a\",\"x\":1}",
            "{}",
            "k1,2,0",
        ] {
            let output = folder.run("run model.json --all", format!("{bad}\n{good}"));
            let log = String::from_utf8_lossy(&output.stderr).into_owned();
            assert!(log.contains("bad=1 "), "{bad}: {log}");
            assert_same(&parse(&succeeded(output)), &expected);
        }
    }
}

#[test]
fn a_pipe_follows_a_new_header_with_any_line_ends() {
    let (folder, rows) = (Folder::with_model(), rows(31, 30, 2, 4));
    let parts = csv(&rows[..10]) + "\n" + &reversed(&rows[10..20]) + &csv(&rows[20..]);
    for end in ["\n", "\r\n", "\r"] {
        let found = succeeded(folder.run("run model.json --all", parts.replace('\n', end)));
        assert_same(&parse(&found), &folder.expected(&rows));
    }
}

#[test]
fn a_file_is_read_by_its_own_header_even_if_training_had_none() {
    let (folder, rows) = (Folder::with_model(), rows(32, 20, 2, 4));
    let expected = folder.expected(&rows);
    let mut model: serde_json::Value = serde_json::from_str(&folder.read("model.json")).unwrap();
    model["data"]["columns"] = serde_json::json!(["t", "id", "x", "y"]);
    folder.write("headerless.json", model.to_string());
    let needed = |line: &str| line.rsplit_once(',').unwrap().0.to_owned() + "\n";
    for model in ["model.json", "headerless.json"] {
        let run = |text: String| {
            folder.write("new.csv", text);
            folder.run(&format!("run {model} new.csv --all"), "")
        };
        let narrow = csv(&rows).lines().map(needed).collect();
        for text in [narrow, reversed(&rows), rows.concat()] {
            assert_same(&parse(&succeeded(run(text))), &expected);
        }
        failed(run("when,who,what,why\n".to_owned() + &rows[0]), 2, "`id`");
        failed(run("t,id,z,y\n".to_owned() + &rows[0]), 2, "`x`");
    }
}

#[test]
fn a_json_file_that_lacks_a_column_needs_sparse() {
    let folder = Folder::with_model();
    let mut model: serde_json::Value = serde_json::from_str(&folder.read("model.json")).unwrap();
    model["layout"]["form"] = "json_lines".into();
    folder.write("of_json.json", model.to_string());
    folder.write("lacking", "{\"t\": 1700000000, \"id\": \"a\"}\n");
    for model in ["model.json", "of_json.json"] {
        failed(folder.run(&format!("run {model} lacking"), ""), 2, "`x`");
        let sparse = folder.run(&format!("run {model} lacking --all --sparse"), "");
        assert_eq!(parse(&succeeded(sparse)).len(), 1);
    }
}

#[test]
fn a_restart_refuses_a_new_column_but_not_a_value_left_out() {
    let (folder, redis, rows) = (Folder::with_model(), Redis::start(), rows(33, 1, 1, 4));
    let arguments = format!("redis:events --all --redis {}", redis.url());
    let sparse = || add_rows(&redis, &["{\"t\": 1700000009, \"id\": \"a\"}".into()]);
    let running = folder.start(&arguments);
    let first = ["{\"t\":17".into(), json(&rows[0])];
    for entry in first.chunks(1) {
        wait_for_checkpoint(&redis, &add_rows(&redis, entry));
    }
    drop(running);

    let running = folder.start(&arguments);
    wait_for_checkpoint(&redis, &sparse());
    assert_eq!(running.outputs().len(), 1);
    drop(running);

    // The old model stays, though this process has seen no entry yet.
    let running = folder.start(&arguments);
    let reading_y = folder.read("model.json").replace("[x == 2]", "[y == 2]");
    folder.write("model.json", reading_y);
    running.wait_for_log("the old model stays");
    drop(running);

    let ids = add_rows(&redis, &[json(&rows[0])]);
    let refused = folder.run(&format!("run model.json {arguments}"), "");
    assert!(failed(refused, 2, "`y`").contains("XDEL"));
    let () = connect(&redis).xdel("events", &ids).unwrap();
    let running = folder.start(&arguments);
    let mended = "{\"t\": 1700000009, \"id\": \"a\", \"x\": 0, \"y\": 0}";
    wait_for_checkpoint(&redis, &add_rows(&redis, &[mended.into()]));
    assert_eq!(running.outputs().len(), 1);
}

#[test]
fn a_redis_stream_of_csv_in_another_order_is_refused() {
    let (folder, redis) = (Folder::with_model(), Redis::start());
    add_rows(&redis, &["t,id,y,x".into(), "1700000000,a,0,1".into()]);
    let arguments = format!("run model.json redis:events --redis {}", redis.url());
    failed(folder.run(&arguments, ""), 2, "order t, id, x, y");
}

#[test]
fn a_url_in_place_of_the_model_is_not_quoted() {
    let refused = Folder::new().run("run redis://:hunter2@127.0.0.1 model.json", "");
    assert!(!failed(refused, 2, "wrong place").contains("hunter2"));
}
