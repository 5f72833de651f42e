//! Runs every example in the pages about the language: their files and commands, and each row of
//! the tables that show a pattern or an expression.

use std::collections::HashMap;
use std::fs;

use crate::{Folder, KINDS, time};

fn page(name: &str) -> String {
    fs::read_to_string(portent_testing::root().join("docs").join(name)).unwrap()
}

fn language_pages() -> String {
    ["patterns.md", "memory.md"].map(page).join("\n")
}

/// The rows of the tables that have this column, each as its cells by heading.
fn rows(page: &str, column: &str) -> Vec<HashMap<String, String>> {
    let cells = |line: &str| -> Vec<String> {
        let line = line.replace("\\|", "\0");
        line.split('|')
            .map(|cell| cell.trim().replace('\0', "|"))
            .collect()
    };
    let mut rows = Vec::new();
    for table in page
        .split("\n\n")
        .filter(|paragraph| paragraph.starts_with('|'))
    {
        let headings = cells(table.lines().next().unwrap());
        if headings.iter().any(|heading| heading == column) {
            let row = |line| headings.iter().cloned().zip(cells(line)).collect();
            rows.extend(table.lines().skip(2).map(row));
        }
    }
    assert!(!rows.is_empty(), "no table has the column {column}");
    rows
}

fn code(cell: &str) -> &str {
    cell.trim_matches('`')
}

/// Events written as `value` or `value@second`, in the columns `kind` and `x` alike.
fn write_events(folder: &Folder, events: &str) {
    let mut text = "t,kind,x,position\n".to_owned();
    for (position, event) in (0..).zip(events.replace(['*', '_'], "").split(' ')) {
        let (value, second) = event
            .split_once('@')
            .map_or((event, position), |(v, s)| (v, s.parse().unwrap()));
        text += &format!("{},{value},{value},{position}\n", time(second));
    }
    folder.write("events.csv", &text);
}

/// A fenced block is a command with its output, or else a file named just above it.
#[test]
fn commands_print_what_the_pages_show() {
    for name in [
        "areas.md",
        "patterns.md",
        "recipes.md",
        "wayeb.md",
        "workflows.md",
    ] {
        let (folder, page) = (Folder::new(), page(name));
        let pieces: Vec<&str> = page.split("```").collect();
        assert!(page.contains("```console"));
        for &[before, block] in pieces.as_chunks().0 {
            let (language, body) = block.split_once('\n').unwrap();
            if language == "console" {
                let (command, expected) = body.split_once('\n').unwrap();
                let arguments: Vec<&str> = command
                    .strip_prefix("$ coordinator ")
                    .unwrap()
                    .split(' ')
                    .collect();
                assert_eq!(
                    folder.run(&arguments).succeeded(),
                    expected,
                    "{name}: {command}"
                );
            } else {
                let caption = before.lines().last().unwrap();
                folder.write(code(caption.strip_suffix(':').unwrap()), body);
            }
        }
    }
}

#[test]
fn the_bold_events_are_the_matches() {
    let folder = Folder::new();
    for row in rows(&language_pages(), "events") {
        write_events(&folder, &row["events"]);
        folder.experiment(code(&row["pattern"]), KINDS);
        let with = row.get("with").map_or("", String::as_str);
        let settings: Vec<&str> = with.split('`').skip(1).step_by(2).collect();
        let bold = row["events"]
            .split(' ')
            .enumerate()
            .filter(|(_, event)| event.starts_with("**"));
        let bold: Vec<String> = bold.map(|(position, _)| position.to_string()).collect();
        assert_eq!(folder.detect("position", &settings), bold, "{row:?}");
    }
}

#[test]
fn expressions_have_the_values_shown() {
    let folder = Folder::new();
    for row in rows(&language_pages(), "expression") {
        write_events(&folder, &row["x"]);
        let expression = toml::Value::from(code(&row["expression"]));
        folder.experiment("[true]", &format!("value = {expression}"));
        let values = folder.detect("value", &["pattern.horizon=1"]).join(" ");
        assert_eq!(values, row["value"].replace('_', ""), "{row:?}");
    }
}

#[test]
fn mistakes_get_the_messages_shown() {
    let folder = Folder::new();
    let events = "2024-01-01,a,1\n2024-01-01,b,30\n2024-01-01,c,2\n".repeat(10);
    folder.write("events.csv", &format!("t,kind,x\n{events}"));
    for row in rows(&page("patterns.md"), "message") {
        folder.experiment(code(&row["pattern"]), KINDS);
        let outcome = folder.run(&["check", "test.toml"]);
        assert_eq!(
            outcome.code,
            Some(if row["mistake"] == "error" { 2 } else { 0 }),
            "{row:?}"
        );
        for words in [&row["mistake"], &row["message"], "test.toml:7:"] {
            assert!(
                outcome.errors.contains(words),
                "{row:?}: {}",
                outcome.errors
            );
        }
    }
}

#[test]
fn automata_have_the_sizes_shown() {
    let folder = Folder::new();
    write_events(&folder, "a b c");
    for row in rows(&page("patterns.md"), "states") {
        folder.experiment(code(&row["pattern"]), KINDS);
        let dot = folder.run(&["check", "test.toml", "--dot"]).succeeded();
        let sources = dot
            .lines()
            .filter_map(|line| line.split_once(" -> ")?.0.trim().parse::<usize>().ok());
        assert_eq!(
            (sources.max().unwrap() + 1).to_string(),
            row["states"].replace(',', ""),
            "{row:?}"
        );
    }
}

#[test]
fn wayeb_patterns_become_what_is_shown() {
    let folder = Folder::new();
    for row in rows(&page("wayeb.md"), "Wayeb") {
        folder.write("pattern.sre", code(&row["Wayeb"]));
        let experiment = folder.run(&["import", "pattern.sre"]).succeeded();
        let shown = code(&row["Portent"]);
        let is_shown =
            |line: &str| line.starts_with(shown) || line == format!("match = \"{shown}\"");
        assert!(experiment.lines().any(is_shown), "{row:?}: {experiment}");
    }
}
