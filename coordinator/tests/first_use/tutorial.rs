//! Follows docs/tutorial.md as a reader would.

use std::fs;

use crate::{Desk, assert_holds};

#[test]
fn every_command_works_and_prints_what_the_page_shows() {
    let page = fs::read_to_string(portent_testing::root().join("docs/tutorial.md")).unwrap();
    let desk = Desk::new();
    let mut printed = String::new();
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => printed = desk.shell(commands),
            ("toml", experiment) => desk.write("payments.toml", experiment),
            // An ellipsis stands for what the page leaves out.
            ("text", shown) => assert_holds(&printed, &shown.split('…').collect::<Vec<_>>()),
            (kind, _) => panic!("a block of {kind:?} would go untested"),
        }
    }
    assert!(desk.0.path().join("tuned/model.json").is_file());
}
