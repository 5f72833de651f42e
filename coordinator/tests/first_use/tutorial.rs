//! Follows docs/tutorial.md as a reader would.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::{Desk, assert_holds};

#[test]
fn every_command_works_and_prints_what_the_page_shows() {
    let page = fs::read_to_string(portent_testing::root().join("docs/tutorial.md")).unwrap();
    let forecaster = portent_testing::program("forecaster");
    let programs = forecaster.parent().map(Path::to_owned);
    let inherited = env::var_os("PATH").unwrap();
    let path = env::join_paths(programs.into_iter().chain(env::split_paths(&inherited))).unwrap();

    let desk = Desk::new();
    let mut printed = String::new();
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => {
                let mut shell = Command::new("bash");
                shell.args(["-euo", "pipefail", "-c", commands]);
                let result = desk.execute(shell.env("PATH", &path));
                assert_eq!(result.code, 0, "{commands}{}", result.errors);
                printed = result.out + &result.errors;
            }
            ("toml", experiment) => desk.write("payments.toml", experiment),
            // An ellipsis stands for what the page leaves out.
            ("text", shown) => assert_holds(&printed, &shown.split('…').collect::<Vec<_>>()),
            (kind, _) => panic!("a block of {kind:?} would go untested"),
        }
    }
    assert!(desk.0.path().join("tuned/model.json").is_file());
}
