//! The experiment file and `--set`, as a user meets them.

use std::fs;
use std::io::Read;
use std::process::{Command, Output, Stdio};

use portent_testing::{program, python, root};
use serde_json::{Value, json};
use tempfile::TempDir;

const FILE: &str = r#"name = "test"

[data]
path = "events.csv"
time = "t"

[pattern]
match = "[x > 7]"
horizon = 2
"#;

/// A folder with `inner/test.toml`, and its data beside it.
fn folder(toml: impl AsRef<[u8]>) -> TempDir {
    let folder = TempDir::new().unwrap();
    let inner = folder.path().join("inner");
    fs::create_dir(&inner).unwrap();
    fs::write(inner.join("test.toml"), toml).unwrap();
    let rows: String = (0..60)
        .map(|n| format!("{},{}\n", 1_700_000_000 + n, n * 7 % 10))
        .collect();
    fs::write(inner.join("events.csv"), format!("t,x\n{rows}")).unwrap();
    folder
}

fn run(folder: &TempDir, arguments: &[&str]) -> Output {
    let mut command = Command::new(program("coordinator"));
    command
        .args(["run", "inner/test.toml", "--out", "out"])
        .args(arguments);
    command.current_dir(folder).output().unwrap()
}

fn manifest(folder: &TempDir, arguments: &[&str]) -> Value {
    let output = run(folder, arguments);
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&fs::read(folder.path().join("out/manifest.json")).unwrap()).unwrap()
}

fn assert_refused(toml: impl AsRef<[u8]>, arguments: &[&str], words: &[&str]) {
    let folder = folder(toml);
    let output = run(&folder, arguments);
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{words:?}: {message}");
    for word in words {
        assert!(message.contains(word), "no {word:?} in:\n{message}");
    }
    assert!(
        !folder.path().join("out").exists(),
        "a refused run left a folder"
    );
}

#[test]
fn a_fault_is_shown_at_its_line_with_the_way_out() {
    // Each is added to the file, from line 10.
    let cases: &[(&str, &[&str])] = &[
        (
            "horizn = 3",
            &[
                "test.toml:10:1",
                "unknown key `horizn`",
                "did you mean `horizon`?",
            ],
        ),
        ("[scor]", &["test.toml:10:2", "did you mean `score`?"]),
        ("horizon = 3", &["test.toml:10:1", "not TOML"]),
        (
            "after_match = 'restrat'",
            &[":10:15", "did you mean `restart`?"],
        ),
        ("features = 'x'", &[":10:12", "must be a list"]),
        ("features = ['x', \"bins(x,\\t1,, 2)\"]", &[":10:30"]),
        ("[validation]\nfolds = 1", &[":11:9", "at least 2"]),
        ("[validation]\nfolds = 101", &[":11:9", "limit of 100"]),
        ("[validation]\nfolds = 2.5", &[":11:9", "a whole number"]),
        ("[validation]\nholdout = 20", &[":11:11", "below 1"]),
        ("[score]\nmcc_weight = nan", &[":11:14", "finite"]),
        (
            "[score]\ncost = 'time'",
            &[":11:8", "cost_target = \"2ms\""],
        ),
        (
            "[score]\ncost_target = '2ms'",
            &[":11:15", "cost = \"time\""],
        ),
        ("[score]\ncost_target = 0", &[":11:15", "above 0"]),
        (
            "[space]\nmax_order = [1, 3]",
            &[":11:13", "not a list", "low ="],
        ),
        ("[space]\nmax_order = 13", &[":11:13", "12"]),
        (
            "[space]\np_min = { low = 0, high = 0.1 }",
            &[":11:17", "above 0"],
        ),
        (
            "[space]\ngamma = { lo = 0.1 }",
            &[":11:11", "did you mean `low`?"],
        ),
        ("[study]\nname = 'a'", &[":10:", "must be a list"]),
        (
            "[[study]]\nstrategy = 'bays'",
            &[":11:12", "did you mean `bayes`?"],
        ),
        (
            "[[study]]\nstrategy = 'random'\nn0 = 4",
            &[":12:6", "no use for `n0`"],
        ),
        (
            "[[study]]\nstrategy = 'bayes'\nn0 = [4, 40]",
            &[":12:6", "budget"],
        ),
        ("[[study]]\nseeds = [1, 2, 1]", &[":11:9", "1 twice"]),
        ("[[study]]\nseeds = [1, -2]", &[":11:13", "a whole number"]),
        ("[[study]]\nbudget = 1001", &[":11:10", "1,000"]),
        (
            "[[study]]\nseeds = { low = 0, high = 9000000000000000000 }",
            &[":10:1", "10,000,000"],
        ),
        (
            "[[study]]\n[[study]]",
            &[":11:1", "two studies are named `auto`"],
        ),
        (
            "[[study]]\nstrategy = 'sweep'\nstep = { gamma = 0 }",
            &[":12:18"],
        ),
    ];
    for (added, words) in cases {
        assert_refused(format!("{FILE}{added}\n"), &[], words);
    }
}

#[test]
fn a_missing_or_unreadable_part_is_named() {
    assert_refused(
        FILE.replace("horizon = 2", ""),
        &[],
        &["test.toml:7:1", "lacks `horizon`"],
    );
    assert_refused(
        FILE.replace("name = \"test\"", ""),
        &[],
        &["test.toml", "lacks `name`"],
    );
    assert_refused(
        FILE.replace("path =", "#"),
        &[],
        &[":3:1", "`path` or `simulate`"],
    );
    assert_refused(
        FILE.replace("x > 7", "x > 70"),
        &[],
        &[":8:", "never matches"],
    );
    assert_refused(
        [FILE.as_bytes(), b"# caf\xe9"].concat(),
        &[],
        &["line 10", "UTF-8"],
    );
    assert_refused(format!("{FILE}#{}", "-".repeat(1_000_000)), &[], &["1 MB"]);
    assert_refused(
        format!("{FILE}features = {}", "[".repeat(100_000)),
        &[],
        &["not TOML"],
    );
}

#[test]
fn a_fault_on_the_command_line_is_shown_there() {
    let cases: &[(&str, &[&str])] = &[
        ("horizon", &["expected section.key=VALUE"]),
        (
            "pattern.horizn=3",
            &["--set", "pattern.horizn=3", "did you mean `horizon`?"],
        ),
        ("patern.horizon=3", &["--set", "did you mean `pattern`?"]),
        ("pattern.horizon=-1", &["--set:1:17", "not `-1`"]),
        ("pattern.match=[x >]", &["--set:1:19"]),
        ("pattern.match='[x >]'", &["--set:1:20"]),
        (
            "study.atuo.budget=3",
            &["no study is named `atuo`", "did you mean `auto`?"],
        ),
        ("name.first=3", &["must be text"]),
    ];
    for (set, words) in cases {
        assert_refused(FILE, &["--set", set], words);
    }
    assert_refused(
        FILE,
        &["--study", "sweep"],
        &["no study is named `sweep`", "`auto`"],
    );
}

#[test]
fn set_takes_toml_or_bare_text_and_the_manifest_spells_out_the_defaults() {
    let sets = [
        "name=2024",
        "pattern.match=[true]",
        "pattern.features=['x']",
        "define.\"a.b\"=x + 1",
        "data.from=2023-11-14",
        "space.max_order.high=2",
        "study.auto.budget=[2, 3]",
    ];
    let arguments: Vec<&str> = sets.iter().flat_map(|set| ["--set", set]).collect();
    let experiment = &manifest(&folder(FILE), &arguments)["experiment"];
    assert_eq!(experiment["name"], "2024");
    assert_eq!(experiment["pattern"]["match"], "[true]");
    assert_eq!(experiment["pattern"]["features"], json!(["x"]));
    assert_eq!(experiment["define"]["a.b"], "x + 1");
    assert_eq!(
        experiment["space"]["max_order"],
        json!({"low": 1.0, "high": 2.0, "log": false})
    );
    assert_eq!(
        experiment["validation"],
        json!({"folds": 5, "split": "blocks", "holdout": 0.0})
    );
    assert_eq!(experiment["study"][0]["budget"], json!([2, 3]));
    assert_eq!(experiment["study"][0]["seeds"], 1);
}

#[test]
fn a_path_on_the_command_line_is_relative_to_the_working_folder() {
    let simulated = FILE.replace("path = \"events.csv\"", "simulate = { scenario = 'port' }");
    for arguments in [
        ["--data", "inner/events.csv"],
        ["--set", "data.path=inner/*.csv"],
    ] {
        assert_eq!(
            manifest(&folder(&simulated), &arguments)["dataset"]["events"],
            60
        );
    }
}

#[test]
fn a_file_saved_on_windows_is_read() {
    let text = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        assert_eq!(manifest(&folder(bytes), &[])["dataset"]["matches"], 12);
    }
}

#[test]
fn the_schema_accepts_the_shipped_experiments_and_catches_a_slip() {
    let script = r#"
import json, pathlib, subprocess, sys, tomllib, jsonschema
schema = json.loads(subprocess.check_output([sys.argv[1], "schema"]))
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)
for path in sorted(pathlib.Path("experiments").glob("*.toml")):
    experiment = tomllib.loads(path.read_text())
    validator.validate(experiment)
    experiment["pattern"]["horizons"] = 1
    print(path.stem, validator.is_valid(experiment))
"#;
    let mut command = python();
    command
        .args(["-c", script])
        .arg(program("coordinator"))
        .current_dir(root());
    assert_cmd::Command::from(command).assert().stdout(
        "arrivals False\nauction False\ncards False\ndrift False\nmaritime False\nscale False\n",
    );
}

#[test]
fn colour_follows_the_environment() {
    let folder = folder("name =");
    let coloured = |variables: &[(&str, &str)]| {
        let mut command = Command::new(program("coordinator"));
        command
            .args(["check", "inner/test.toml"])
            .current_dir(&folder);
        command
            .env_clear()
            .envs(variables.iter().copied())
            .output()
            .unwrap()
            .stderr
            .contains(&0x1b)
    };
    assert!(!coloured(&[]));
    assert!(coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let mut child = Command::new(program("coordinator"))
        .args(["simulate", "cards", "--events", "1000000", "--seed", "1"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 100])
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let output = |arguments: &[&str]| {
        let output = Command::new(program("coordinator"))
            .args(arguments)
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let (help, completions) = (output(&["--help"]), output(&["completions", "bash"]));
    let listed = help
        .lines()
        .skip_while(|&line| line != "Commands:")
        .take_while(|line| !line.is_empty());
    let names: Vec<&str> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(names.len() >= 12, "{help}");
    for name in names {
        assert!(output(&[name, "--help"]).contains("Example"), "{name}");
        assert!(
            completions.contains(&format!("coordinator,{name})")),
            "{name}"
        );
    }
}

#[test]
fn no_break_spaces_are_spaces_outside_strings() {
    let pasted = FILE.replace(' ', "\u{a0}").replace("test", "it's\u{a0}a")
        + "\u{200b}\u{202f}window\u{2009}=\u{a0}'1h'\u{a0}#\u{a0}\"";
    let experiment = &manifest(&folder(pasted), &[])["experiment"];
    assert_eq!(experiment["name"], "it's\u{a0}a");
    assert_eq!(experiment["pattern"]["window"], "1h");
}

/// `check`, with this much memory at most.
fn check_within(megabytes: u32, folder: &TempDir, settings: &str) -> Output {
    let script = format!(
        "ulimit -d {}; exec \"$0\" check inner/test.toml {settings}",
        megabytes * 1024
    );
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).arg(program("coordinator"));
    shell
        .env("RAYON_NUM_THREADS", "2")
        .current_dir(folder)
        .output()
        .unwrap()
}

#[test]
fn nine_million_seeds_take_no_memory() {
    let study = "[[study]]\nstrategy = 'random'\nbudget = 1\nseeds = { low = 1, high = 9000000 }";
    let output = check_within(200, &folder(format!("{FILE}{study}")), "");
    assert!(output.status.success(), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stdout).contains("9,000,000 searches"));
}

#[test]
fn the_limit_on_counts_includes_the_folds() {
    let folder = folder(format!(
        "{FILE}features = ['y']\n[space]\nmax_order = 12\np_min = 1e-6"
    ));
    let y = |row: u32| blake3::hash(&row.to_le_bytes()).as_bytes()[0] % 100;
    let rows =
        (0..200_000).map(|row| format!("{},{},{}\n", 1_700_000_000 + row, row % 2 * 8, y(row)));
    fs::write(
        folder.path().join("inner/events.csv"),
        format!("t,x,y\n{}", rows.collect::<String>()),
    )
    .unwrap();
    let output = check_within(2_000, &folder, "--set validation.folds=100");
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(
        message.contains("2 GB") && message.contains("fewer validation.folds"),
        "{message}"
    );
}

#[test]
fn a_pattern_that_matches_every_event_is_warned_of() {
    let warns = |pattern| {
        let manifest = manifest(&folder(FILE), &["--set", pattern]);
        manifest["warnings"]
            .to_string()
            .contains("matches every event")
    };
    assert!(warns("pattern.match=[x >= 0]") && !warns("pattern.match=[x >= 1]"));
}
