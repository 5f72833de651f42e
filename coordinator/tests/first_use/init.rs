use std::fmt::Write;

use crate::{Desk, assert_holds};

/// The starter for a file, which is also saved as e.toml, and what `init` had to say.
fn init(desk: &Desk, file: &str) -> (toml::Table, String) {
    let printed = desk.run(&["init", file]);
    desk.write("e.toml", &printed.out);
    (printed.out.parse().unwrap(), printed.errors)
}

/// The columns of a `[data]` setting, joined with commas.
fn columns(starter: &toml::Table, setting: &str) -> String {
    match starter["data"].get(setting) {
        None => String::new(),
        Some(toml::Value::String(column)) => column.clone(),
        Some(list) => list.clone().try_into::<Vec<String>>().unwrap().join(","),
    }
}

#[track_caller]
fn assert_runs(desk: &Desk, more: &[&str]) {
    let arguments = ["run", "e.toml", "--out", "out", "--no-report"];
    desk.run(&[&arguments[..], more].concat());
    assert!(desk.0.path().join("out/model.json").is_file());
}

fn file(header: &str, row: impl Fn(u32) -> String) -> String {
    (0..60).fold(format!("{header}\n"), |mut file, number| {
        writeln!(file, "{}", row(number)).unwrap();
        file
    })
}

#[test]
fn every_public_file_gets_an_experiment_that_runs() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    for (name, key, time) in [
        ("brest_nari_dynamic_head", "sourcemmsi", "t"),
        ("brest_one_vessel", "c2", "c1"),
        ("dma_aisdk_header", "MMSI", "# Timestamp"),
        ("handbook_200_customers", "CUSTOMER_ID", "TX_DATETIME"),
        ("nab_machine_temperature", "", "timestamp"),
        ("noaa_20230101_head", "MMSI", "BaseDateTime"),
        ("sepsis", "case_id", "timestamp"),
        ("suez_positions", "ID", "ais_pos_timestamp"),
        ("tabformer_user0", "User,Card", "Year,Month,Day,Time"),
    ] {
        let desk = Desk::new();
        let path = shared.join(format!("data/{name}.csv"));
        let (starter, errors) = init(&desk, path.to_str().unwrap());
        assert_eq!(columns(&starter, "key"), key, "{name}");
        assert_eq!(columns(&starter, "time"), time, "{name}");
        assert_eq!(starter["validation"]["holdout"].as_float(), Some(0.2));
        // The heads of files have about one event for each vessel, which is too few to train on.
        assert_eq!(
            starter.contains_key("model"),
            !name.contains("_head"),
            "{name}"
        );
        assert_holds(&starter["pattern"]["features"].to_string(), &["bins("]);
        if name == "dma_aisdk_header" {
            assert_holds(&errors, &["time_format"]);
            assert_eq!(desk.attempt(&["check", "e.toml"]).code, 2);
            assert_runs(&desk, &["--set", "data.time_format=%d/%m/%Y %H:%M:%S"]);
        } else {
            assert_eq!(errors, "", "{name}");
            assert_runs(&desk, &[]);
        }
    }
}

#[test]
fn keys_and_times_are_guessed_from_names_and_values() {
    type Row = fn(u32) -> String;
    let cases: [(&str, Row, &str, &str); 13] = [
        (
            "timestamp,hour,v",
            |n| {
                format!(
                    "2024-03-{0:02} {1:02}:00,{1},{2}",
                    1 + n / 2,
                    n % 59 % 2,
                    n % 7
                )
            },
            "",
            "timestamp",
        ),
        (
            "user,time_since_epoch,v",
            |n| {
                format!(
                    "{},{},{}",
                    ["1", "2", "-"][n as usize % 3],
                    1_709_251_200 + n,
                    n % 7
                )
            },
            "user",
            "time_since_epoch",
        ),
        (
            "Date,Time,AM/PM,v",
            |n| {
                format!(
                    "2024-03-01,10:{n:02},{},{}",
                    ["AM", "PM"][n as usize / 30],
                    n % 7
                )
            },
            "",
            "Date,Time,AM/PM",
        ),
        (
            "patient,birth_date,first_date,visit_date,v",
            |n| {
                format!(
                    "{0},195{0}-01-01,2020-01-1{0},2024-03-{1:02},{2}",
                    n % 2,
                    n / 2 + 1,
                    n % 7
                )
            },
            "patient",
            "visit_date",
        ),
        (
            "Date;Time;v",
            |n| format!("13/03/2024;18.{n:02}.00;{}", n % 7),
            "",
            "Date,Time",
        ),
        (
            "year,month,day,hour,v",
            |n| format!("2024,3,{},{},{}", 1 + n / 24, n % 24, n % 7),
            "",
            "year,month,day,hour",
        ),
        (
            "Kunde;Datum;Betrag",
            |n| {
                format!(
                    "{};13.03.2024 10:{n:02};{},5",
                    ["Ott", "Abt"][n as usize % 2],
                    n % 7
                )
            },
            "Kunde",
            "Datum",
        ),
        (
            "Date,Time,customer_age,deviceId,v",
            |n| format!("2024-03-01,10:{n:02},{},d{},{}", n % 3, n % 2, n % 7),
            "deviceId",
            "Date,Time",
        ),
        (
            "id,when,pump,v",
            |n| format!("{n},2024-03-01 10:{n:02},P-{},{}", n % 3, n % 7),
            "pump",
            "when",
        ),
        (
            "order_id,shop_id,at,v",
            |n| format!("{n},{},{},{}", n % 4, 1_709_251_200 + n, n % 7),
            "shop_id",
            "at",
        ),
        (
            "t,colour",
            |n| format!("{n},{}", ["red", "red", "blue"][n as usize % 3]),
            "",
            "t",
        ),
        ("on,off", |n| format!("{},no", n % 4 == 0), "", ""),
        ("v,w", |_| "1,2".to_owned(), "", ""),
    ];
    for (header, row, key, time) in cases {
        let desk = Desk::new();
        desk.write("data.csv", &file(header, row));
        let (starter, errors) = init(&desk, "data.csv");
        assert_eq!(columns(&starter, "key"), key, "{header}");
        assert_eq!(columns(&starter, "time"), time, "{header}");
        assert_eq!(errors, "", "{header}");
        assert_runs(&desk, &[]);
    }
}

#[test]
fn split_times_server_logs_and_files_without_a_header_are_read() {
    type Row = fn(u32) -> String;
    fn request(n: u32) -> String {
        let time = format!("[13/Mar/2024:10:{n:02}:00 +0100]");
        format!(
            "192.0.2.{} - - {time} \"GET /{} HTTP/1.1\" 200 {}",
            n % 3,
            n % 2,
            n % 7 * 100
        )
    }
    const NAMES: [&str; 4] = ["ann", "bob", "cy", "di"];
    let cases: [(&str, Row, &str, &str); 10] = [
        (
            "Date,Time,v",
            |n| format!("20240313,09{n:02}00,{}", n % 7),
            "",
            "Date,Time",
        ),
        (
            "Date,Time,v",
            |n| format!("2024-03-13,09{n:02},{}", n % 7),
            "",
            "Date,Time",
        ),
        (
            "Date,Time,v",
            |n| format!("2024-03-13,1899-12-30 09:{n:02}:00,{}", n % 7),
            "",
            "Date,Time",
        ),
        (
            "Lap,Date,Time,v",
            |n| format!("0:{n:02},13/03/2024,9:{n:02},{}", n % 7),
            "",
            "Date,Time",
        ),
        (
            "ip,time,v",
            |n| {
                format!(
                    "192.0.2.{},[13/Mar/2024:09:{n:02}:00 +0000],{}",
                    n % 3,
                    n % 7
                )
            },
            "ip",
            "time",
        ),
        ("", request, "c1", "c4,c5"),
        (
            "",
            |n| request(n) + " \"-\" \"Mozilla/5.0 (X11; Linux)\"",
            "c1",
            "c4,c5",
        ),
        (
            "",
            |n| format!("{},2024-03-13 09:{n:02},{}.5", n / 20 + 11, n % 7),
            "c1",
            "c2",
        ),
        (
            "",
            |n| format!("2024-03-13 09:{n:02},{},{}.5", NAMES[n as usize % 4], n % 7),
            "c2",
            "c1",
        ),
        (
            "",
            |n| format!("2024-03-13 09:{n:02},{},{}.5", n % 9 + 15, n % 7),
            "",
            "c1",
        ),
    ];
    for (header, row, key, time) in cases {
        let desk = Desk::new();
        desk.write("data.csv", file(header, row).trim_start());
        let (starter, errors) = init(&desk, "data.csv");
        let guessed = [columns(&starter, "key"), columns(&starter, "time"), errors];
        assert_eq!(guessed, [key, time, ""], "{}", row(0));
        let checked = desk.run(&["check", "e.toml"]).out;
        assert_holds(&checked, &["2024-03-13T09:00:00Z to 2024-03-13T09:59:00Z"]);
    }
}

#[test]
fn inputs_leave_out_what_may_tell_the_future() {
    let desk = Desk::new();
    let header = "Case ID,Activity,Complete Timestamp,Variant index,agent_id,row,due,cost,TX_FRAUD";
    let row = |n: u32| {
        let activity = ["Open", "Wait", "Wait", "Close"][n as usize % 4];
        let time = format!("2024-03-13 09:{n:02}");
        let others = format!("{},{},{n},2024-04-{:02}", n / 4 % 5, n % 3, n % 9 + 1);
        format!(
            "{},{activity},{time},{others},{}.5,{}",
            n / 4,
            n % 7,
            n % 11 / 10
        )
    };
    desk.write("d.csv", &file(header, row));
    let (starter, errors) = init(&desk, "d.csv");
    assert_eq!(errors, "");
    assert_holds(&starter["pattern"]["match"].to_string(), &["Activity =="]);
    assert_eq!(
        starter["model"]["inputs"].to_string(),
        r#"["Activity", "cost"]"#
    );
    let text = desk.run(&["init", "d.csv"]).out;
    assert_holds(
        &text,
        &[
            "# \"text(`Variant index`)\", # never changes within a key",
            "# \"text(agent_id)\", # an identifier",
            "# \"row\", # only rises",
            "# \"due\", # a time",
            "# \"TX_FRAUD\", # a label",
        ],
    );
    // What is commented out must work once it is put in.
    desk.write(
        "e.toml",
        &text.replace("# late", "late").replace("    # \"", "    \""),
    );
    desk.run(&["check", "e.toml"]);
}

#[test]
fn thousands_of_columns_give_a_short_experiment() {
    let desk = Desk::new();
    let fields = |n: u32| (0..5000).map(move |field| format!("\"f{field}\":{}", (n + field) % 7));
    let lines = (0..30).map(|n| format!("{{{}}}\n", Vec::from_iter(fields(n)).join(",")));
    desk.write("wide.jsonl", &String::from_iter(lines));
    let printed = desk.run(&["init", "wide.jsonl"]).out;
    assert!(printed.lines().count() < 500 && printed.contains("and 4,800 more"));
}

#[test]
fn odd_names_and_values_stay_text() {
    let header = "\"a`b\"\"\n[score]\\\",\"not\u{1b}[31m\u{7f}\"";
    let kinds = ["it's", "it's", "\"'\"\"\n[data]\\ #\u{7}\""];
    let rows: [&dyn Fn(u32) -> String; 2] = [&|n| format!("{},x", n % 7), &|n| {
        format!("1,{}", kinds[n as usize % 3])
    }];
    for row in rows {
        let desk = Desk::new();
        let name = "we\"ird' [1] #\\.csv";
        desk.write(name, &file(header, row));
        let (starter, errors) = init(&desk, name);
        assert_eq!(errors, "");
        assert_ne!(starter["pattern"]["match"].as_str(), Some("[true]"));
        let text = desk.run(&["init", name]).out + &desk.run(&["check", "e.toml"]).out;
        assert!(
            !text.contains(|c: char| c.is_control() && c != '\n'),
            "{text:?}"
        );
        assert_runs(&desk, &[]);
    }
}

#[test]
fn a_bad_row_names_the_setting_that_skips_it() {
    let desk = Desk::new();
    let rows = file("t,v", |n| format!("2024-03-01 10:{n:02},{}", n % 7));
    desk.write("data.csv", &(rows + "2024-0"));
    let (_, errors) = init(&desk, "data.csv");
    assert_holds(&errors, &["line 62", "on_bad_row"]);
    assert_runs(&desk, &["--set", "data.on_bad_row=skip"]);
}

#[test]
fn a_file_without_rows_is_refused() {
    let desk = Desk::new();
    desk.write("empty.csv", "");
    desk.write("header.csv", "t,v\n");
    for name in ["empty.csv", "header.csv", "absent.csv"] {
        let printed = desk.attempt(&["init", name]);
        assert_eq!((printed.code, &*printed.out), (2, ""));
        assert_holds(&printed.errors, &[name]);
    }
}

#[test]
fn months_are_the_time_only_if_named_so_and_nothing_is_finer() {
    let guess = |header: &str, first: fn(u32) -> String| {
        let desk = Desk::new();
        let row = |n| format!("{},{}-{:02},{}", first(n), 2020 + n / 12, n % 12 + 1, n % 7);
        desk.write("d.csv", &file(header, row));
        columns(&init(&desk, "d.csv").0, "time")
    };
    let year = |n: u32| (2001 + n).to_string();
    assert_eq!(guess("built,month,v", year), "month");
    assert_eq!(guess("built,expires,v", year), "");
    assert_eq!(
        guess("at,date,v", |n| format!("2024-03-13 10:{n:02}")),
        "at"
    );
}

#[test]
fn a_sign_among_numbers_is_taken_for_unknown() {
    let desk = Desk::new();
    let power = |n: u32| {
        if n % 20 == 5 {
            "?".to_owned()
        } else {
            (n % 7).to_string()
        }
    };
    desk.write(
        "d.csv",
        &file("t,power,note", |n| format!("{n},{},?", power(n))),
    );
    let (starter, errors) = init(&desk, "d.csv");
    assert_eq!(
        starter["data"]["missing"].to_string(),
        r#"{ power = ["?"] }"#
    );
    assert_holds(&starter["pattern"]["match"].to_string(), &["power >"]);
    assert_eq!(errors, "");
    assert_runs(&desk, &[]);
}
