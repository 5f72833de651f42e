//! The commands and the links of the README and the manual. The tutorial has a test of its own.

use std::fs;
use std::path::PathBuf;

use portent_testing::root;

use crate::Desk;

/// These are run by the scripts that `.ci/run` calls, by the test of the compose file, or are not ours.
const ELSEWHERE: [&str; 9] = [
    "cargo ", "docker ", "pip ", "redis-", "scripts/", "tar ", "export ", "python3 ", "duckdb",
];
/// A command with one of these needs a server or never ends. Only its arguments are checked here.
const SERVICES: [&str; 4] = ["redis:", "kafka:", "tcp:", "coordinator adapt"];

fn pages() -> Vec<(PathBuf, String)> {
    let manual = fs::read_dir(root().join("docs")).unwrap();
    let paths = manual
        .map(|entry| entry.unwrap().path())
        .chain([root().join("README.md")]);
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "md"));
    paths
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn every_command_works() {
    for (path, page) in pages()
        .iter()
        .filter(|(path, _)| !path.ends_with("tutorial.md"))
    {
        let desk = Desk::new();
        // Smaller copies of what the pages refer to.
        desk.shell(&format!(
            "mkdir -p forecaster results && cp -R {0}/experiments . && cp -R {0}/forecaster/examples forecaster
             sed -i -E 's/events = [0-9_]+/events = 30000/' experiments/*
             sed -i 's/\"5s\"/\"0.1s\"/' forecaster/examples/load.toml
             coordinator simulate cards --events 5000 | tee events.csv > new.csv",
            root().display()
        ));
        let blocks = page
            .split("```sh\n")
            .skip(1)
            .map(|it| it.split("```").next().unwrap());
        for line in blocks.flat_map(str::lines) {
            let line = line
                .split(" # ")
                .next()
                .unwrap()
                .replace("cargo run --release --", "coordinator");
            if SERVICES.iter().any(|it| line.contains(it)) && !line.starts_with("redis-") {
                desk.shell(&format!("{line} --help"));
            } else if !ELSEWHERE.iter().any(|it| line.contains(it)) {
                println!("{}: {line}", path.display());
                desk.shell(&line);
            }
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| {
        let kept = heading
            .chars()
            .filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        String::from_iter(kept)
            .trim()
            .to_lowercase()
            .replace(' ', "-")
    };
    for (path, page) in pages() {
        let links = page
            .split("](")
            .skip(1)
            .map(|it| it.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            assert!(target.exists(), "{}: {link}", path.display());
            if !section.is_empty() {
                let text = fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(
                    headings.any(|it| anchor(it) == section),
                    "{}: {link}",
                    path.display()
                );
            }
        }
    }
}
