//! Areas and lookups, from the experiment file to the forecaster.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::Folder;

#[test]
fn the_seas_hold_the_known_numbers_of_rows() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let data = shared.join("data");
    let brest = "columns = ['t', 'mmsi', 'lon', 'lat', 'a', 'b', 'c', 'd']";
    for (file, columns, point, sea, rows) in [
        (
            "suez_positions.csv",
            "",
            "longitude, latitude",
            "Mediterranean Sea",
            4876,
        ),
        (
            "brest_one_vessel.csv",
            brest,
            "lon, lat",
            "Bay of Biscay",
            11_945,
        ),
    ] {
        let folder = Folder::new();
        let [file, seas] = [file, "seas.geojson"].map(|name| json!(data.join(name)));
        let experiment = format!(
            "name = 'seas'\n[data]\npath = {file}\n{columns}\n[areas.seas]\npath = {seas}\nname = 'name'\n\
             [define]\nkm = \"km_to_area({point}, 'seas')\"\n\
             [pattern]\nhorizon = 1\nmatch = \"[area({point}, 'seas') == '{sea}']\""
        );
        folder.write("test.toml", &experiment);
        assert_eq!(folder.detect("km", &[""; 0]), vec!["0"; rows], "{sea}");
    }
}

const EXPERIMENT: &str = r#"
name = "arrivals"
[data]
path = "events.csv"
key = "id"
time = "t"
[areas.ports]
path = "ports.geojson"
name = "name"
[lookup.vessels]
path = "vessels.csv"
on = { id = "MMSI" }
[define]
inside = "in_area(lon, lat, 'ports')"
[pattern]
match = "[not inside] ; [inside and `vessels.length` > 50]"
features = ["`vessels.type`", "bins(km_to_area(lon, lat, 'ports'), 150, 300)"]
horizon = 2
[[study]]
name = "few"
strategy = "random"
budget = 2
"#;

fn ports(east: f64) -> String {
    let ring = json!([[0, 0], [east, 0], [east, 1], [0, 1], [0, 0]]);
    let geometry = json!({ "type": "Polygon", "coordinates": [ring] });
    json!({ "type": "Feature", "properties": { "name": "Brest" }, "geometry": geometry })
        .to_string()
}

/// Each of three simulated vessels is in port at every fifth event. Only the first is long enough.
fn project() -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.0.path().join("project")).unwrap();
    let row = |n: i64| format!("{},{},{}.5,0.5\n", crate::time(n), n % 3 + 1, 4 - n / 3 % 5);
    let events = format!("t,id,lon,lat\n{}", String::from_iter((0..300).map(row)));
    folder.write("project/events.csv", &events);
    folder.write("project/ports.geojson", &ports(1.0));
    folder.write(
        "project/vessels.csv",
        "MMSI,owner,type,length\n1,Ott,tanker,90\n2,Abt,tug,20\n",
    );
    folder.write("project/test.toml", EXPERIMENT);
    folder
}

#[test]
fn a_model_carries_its_areas_and_the_columns_in_use() {
    let folder = project();
    let detected = folder.run(&["detect", "project/test.toml"]).succeeded();
    assert_eq!(
        detected
            .lines()
            .skip(1)
            .filter(|line| line.starts_with("1,"))
            .count(),
        20
    );
    folder
        .run(&["run", "project/test.toml", "--out", "out"])
        .succeeded();
    let read = |name| fs::read_to_string(folder.0.path().join(name)).unwrap();
    let model = read("out/model.json");
    assert!(model.contains("tanker") && !model.contains("Ott") && !model.contains("vessels.csv"));
    assert!(!read("out/manifest.json").contains("polygons"));

    folder.write("live.csv", &read("project/events.csv"));
    fs::remove_dir_all(folder.0.path().join("project")).unwrap();
    let mut forecaster = Command::new(portent_testing::program("forecaster"));
    let live = folder.finish(forecaster.args(["run", "out/model.json", "live.csv", "--all"]));
    assert!(!live.errors.contains("WARN"), "{}", live.errors);
    let mut matches = "key,time\n".to_owned();
    for line in live.succeeded().lines() {
        let output: Value = serde_json::from_str(line).unwrap();
        let [kind, key, time] =
            ["kind", "key", "time"].map(|field| output[field].as_str().unwrap());
        match kind {
            "match" => matches += &format!("{key},{time}\n"),
            _ => assert!(key == "1" || output["positive"] == false, "{line}"),
        }
    }
    assert_eq!(matches, detected);
}

#[test]
fn resume_finds_the_files_and_refuses_a_change_to_either() {
    let folder = project();
    // With `--data`, only the data is relative to the working folder.
    let run = [
        "run",
        "project/test.toml",
        "--no-report",
        "--data",
        "project/events.csv",
        "--out",
        "out",
    ];
    folder.run(&run).succeeded();
    let resume = || folder.run(&["resume", "out", "--no-report"]);
    resume().succeeded();
    folder.write("project/ports.geojson", &ports(1.1));
    resume().assert_refused("has changed");
    folder.write("project/ports.geojson", &ports(1.0));
    resume().succeeded();
    folder.write("project/vessels.csv", "MMSI,type,length\n1,tanker,91\n");
    resume().assert_refused("has changed");
}

#[test]
fn check_names_each_slip_and_its_place() {
    let folder = project();
    for (setting, code, words) in [
        (
            "define.inside=in_area(lon, lat, 'port')",
            2,
            "did you mean 'ports'?",
        ),
        (
            "define.inside=in_area(lon, lat, ports)",
            2,
            "in single quotes",
        ),
        ("lookup.vessels.on={ di = 'MMSI' }", 2, "did you mean `id`?"),
        ("lookup.vessels.on={}", 2, "names no column"),
        ("lookup.vessels.on={ MMSI = 'id' }", 2, "on the left"),
        (
            "lookup.vessels.on={ inside = 'MMSI' }",
            2,
            "is a definition",
        ),
        ("data.unique=inside", 2, "is a definition"),
        ("pattern.features=['vessels.0']", 2, "expected"),
        (
            "pattern.features=['`vesels.type`']",
            2,
            "did you mean `vessels.type`?",
        ),
        ("pattern.features=['count(lat, 1h)']", 2, "`not missing(x)`"),
        (
            r#"pattern.features=["prev(area(lon, lat, 'ports')) == 'Brets'"]"#,
            0,
            "did you mean 'Brest'?",
        ),
        ("areas.ports={}", 2, "needs `path`"),
        ("areas.ports.path=absent.geojson", 2, "absent.geojson"),
        (
            "pattern.features=['`vessels.tpye`']",
            2,
            "did you mean `vessels.type`?",
        ),
        ("lookup.vessels.on={ id = 'owner' }", 2, "fits no event"),
        (
            r#"pattern.features=["area(lon, lat, 'ports') == 'Brets'"]"#,
            0,
            "did you mean 'Brest'?",
        ),
        (
            r#"pattern.features=["`vessels.type` == 'Tanker'"]"#,
            0,
            "did you mean 'tanker'?",
        ),
    ] {
        let checked = folder.run(&["check", "project/test.toml", "--set", setting]);
        assert!(
            checked.errors.contains(words),
            "{setting}: {}",
            checked.errors
        );
        assert_eq!(checked.code, Some(code), "{setting}: {}", checked.errors);
    }
}
