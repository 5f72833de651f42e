//! The text that `check` prints: titled sections of labelled lines.

use std::fmt::{self, Display};

use indicatif::HumanCount;
use portent_events::internal::Horizon;
use portent_events::read::printable;
use portent_events::{Dataset, format_time};
use portent_model::Assumptions;
use portent_pattern::{Automaton, Type};
use portent_tuning::{Experiment, Prepared, Tally};

/// Longer lists are cut to this.
const MOST_LISTED: usize = 5;
/// A larger automaton is easier to read as a drawing.
const MOST_STATES_LISTED: usize = 8;

pub struct Section {
    title: &'static str,
    lines: Vec<(String, String)>,
}

impl Section {
    fn new(title: &'static str) -> Self {
        let lines = Vec::new();
        Self { title, lines }
    }

    fn line(&mut self, label: impl Display, text: impl Display) {
        self.lines.push((label.to_string(), text.to_string()));
    }

    /// The first few of `total` items, under one label.
    fn list(&mut self, mut label: &str, items: &[impl Display], total: u64) {
        for item in items.iter().take(MOST_LISTED) {
            self.line(std::mem::take(&mut label), item);
        }
        if let Some(more @ 1..) = total.checked_sub(MOST_LISTED as u64) {
            self.line("", format_args!("and {} more", HumanCount(more)));
        }
    }
}

impl Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.title)?;
        for (label, text) in &self.lines {
            writeln!(f, "  {:14}  {}", printable(label), printable(text))?;
        }
        Ok(())
    }
}

fn counted(count: u64, one: &str, many: &str) -> String {
    format!(
        "{} {}",
        HumanCount(count),
        if count == 1 { one } else { many }
    )
}

/// Never rounded to none or to all, since those are what a user looks for.
fn percent(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole as f64 {
        _ if part == 0 => "0%".to_owned(),
        _ if part == whole => "100%".to_owned(),
        ..0.1 => "under 0.1%".to_owned(),
        99.9.. => "over 99.9%".to_owned(),
        share => format!("{share:.1}%"),
    }
}

pub fn data(experiment: &Experiment, dataset: &Dataset) -> Section {
    let (table, reading, summary) = (&experiment.tables.data, &dataset.reading, dataset.summary());
    let mut section = Section::new(match table.simulate {
        Some(_) => "Data (simulated)",
        None => "Data",
    });
    section.list("read from", &reading.files, reading.files.len() as u64);
    for (label, fact) in reading.facts() {
        section.line(label, fact);
    }
    match (dataset.events.first(), dataset.events.last()) {
        (Some(first), Some(last)) if dataset.has_time => {
            let [first, last] = [first.time, last.time].map(format_time);
            section.line("time span", format_args!("{first} to {last}"));
        }
        _ => section.line("time span", "none: events are taken in file order"),
    }

    section.line("rows", HumanCount(reading.rows + reading.skipped_rows));
    let dropped = dataset.dropped;
    for (rows, cause) in [
        (reading.skipped_rows, "as bad"),
        (dropped.outside_period, "by `from` and `until`"),
        (dropped.filtered, "by `filter`"),
        (dataset.repeated_rows, "by `unique`"),
        (
            dataset.supplying_rows,
            "after bringing an earlier event its late values",
        ),
        (dropped.thinned, "by `every`"),
        (dropped.stopped, "by after_match = \"stop\""),
    ] {
        if rows > 0 {
            section.line("dropped", format_args!("{} {cause}", HumanCount(rows)));
        }
    }
    let events = counted(summary.events, "event", "events");
    let sequences = counted(summary.sequences, "sequence", "sequences");
    let keys = counted(summary.keys, "key", "keys");
    section.line("kept", format_args!("{events}, in {sequences} of {keys}"));
    section.list("bad rows", &reading.skipped, reading.skipped_rows);
    section
}

pub fn symbols(experiment: &Experiment, dataset: &Dataset, tally: &Tally) -> Section {
    let program = experiment.recogniser.compiled();
    let mut section = Section::new("Symbols");
    let all = dataset.events.len() as u64;
    for (condition, &events) in program.conditions.iter().zip(&tally.conditions) {
        let (count, share) = (counted(events, "event", "events"), percent(events, all));
        let text = format!("[{}] holds at {count} ({share})", one_line(&condition.text));
        section.line("condition", text);
    }
    for (feature, found) in program.features.iter().zip(&tally.features) {
        let values = counted(found.values, "value", "values");
        let (text, share) = (one_line(&feature.text), percent(found.missing, all));
        section.line("feature", format!("{text} has {values}, {share} missing"));
    }
    let symbols = dataset.symbols.len() as u64;
    section.line("together", counted(symbols, "symbol", "symbols"));
    section
}

pub fn violations(dataset: &Dataset) -> Section {
    let mut section = Section::new("Violations");
    for (constraint, count) in dataset.violation_counts(|_| true) {
        section.line(constraint, counted(count, "violation", "violations"));
    }
    section
}

pub fn assumptions(experiment: &Experiment, prepared: &Prepared) -> Section {
    let (mut section, assumed) = (Section::new("Assumptions"), prepared.assumed());
    if assumed.is_empty() {
        section.line(
            "assumed",
            "nothing, since the training events break every constraint",
        );
    }
    for name in &assumed {
        section.line("assumed", name);
    }
    for (name, cause) in Assumptions::new(&experiment.recogniser, &assumed).unused() {
        section.line("not used", format_args!("{name}: {cause}"));
    }
    if experiment.recogniser.compiled().has_program && !assumed.is_empty() {
        section.line(
            "not used",
            "the order of the pattern's events: it reads names or limits time",
        );
    }
    section
}

pub fn automaton(automaton: &Automaton) -> Section {
    let mut section = Section::new("Automaton");
    section.line("states", HumanCount(automaton.states() as u64));
    if automaton.states() > MOST_STATES_LISTED {
        return section;
    }
    for state in 0..automaton.states() as u32 {
        let role = match state {
            _ if state == automaton.start() => " (start)",
            _ if automaton.is_match(state) => " (match)",
            _ => "",
        };
        let edges: Vec<String> = (automaton.edges(state).iter())
            .map(|edge| format!("to {}: {}", edge.to, one_line(&edge.label)))
            .collect();
        section.list(&format!("from {state}{role}"), &edges, edges.len() as u64);
    }
    section
}

pub fn matches(experiment: &Experiment, prepared: &Prepared) -> Section {
    let mut section = Section::new("Matches");
    let summary = prepared.dataset.summary();
    let (matches, share) = (summary.matches, percent(summary.matches, summary.events));
    section.line(
        "in all",
        format!("{} ({share} of events)", HumanCount(matches)),
    );
    let folds: Vec<String> = prepared.fold_matches.iter().map(u64::to_string).collect();
    section.line("in each fold", folds.join(", "));
    if let Some(matches) = prepared.holdout_matches {
        section.line("in the holdout", HumanCount(matches));
    }
    let horizon = match experiment.tables.pattern.horizon {
        Horizon::Events(events) => counted(events as u64, "event", "events"),
        Horizon::Time(time) => time.to_string(),
        Horizon::End => "the end of the sequence".to_owned(),
    };
    section.line("horizon", horizon);
    section
}

pub fn model(experiment: &Experiment, prepared: &Prepared) -> Section {
    let mut section = Section::new("Model");
    let kind = match (experiment.models.markov, experiment.models.trees) {
        (true, true) => "a blend of the paper's model and boosted trees",
        (true, false) => "the paper's model",
        (false, _) => "boosted trees",
    };
    section.line("kind", format_args!("{kind}, calibrated"));
    let inputs = prepared.dataset.recogniser().inputs().iter();
    for input in
        inputs.filter(|input| experiment.models.trees && !input.is_margin && !input.is_situation)
    {
        let kind = match input.kind {
            Type::Text => "a category",
            Type::Number => "a number",
            _ => "true or false",
        };
        section.line("input", format_args!("{} is {kind}", one_line(&input.name)));
    }
    section
}

pub fn run(experiment: &Experiment, prepared: &Prepared) -> Section {
    let mut section = Section::new("Run");
    for study in experiment.studies.iter() {
        let text = format!(
            "{} ({}): {}, {}",
            study.name(),
            study.strategy().name(),
            counted(study.searches() as u64, "search", "searches"),
            counted(study.trials(), "trial", "trials"),
        );
        section.line("study", text);
    }
    let trials = experiment.studies.iter().map(|study| study.trials()).sum();
    let trials = counted(trials, "trial", "trials");
    let folds = counted(prepared.fold_matches.len() as u64, "fold", "folds");
    section.line("in all", format_args!("at most {trials}, each of {folds}"));
    section.line("cost target", prepared.scoring.cost_target);
    section
}

/// An expression may be written over several lines.
fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}
