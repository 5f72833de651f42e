//! The report of real runs, in a real browser, against the SQL that real DuckDB runs.

mod verdicts;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use portent_testing::{Process, python, root, shared, wait_until};
use serde::Deserialize;
use tempfile::TempDir;

const TIMELINES: [&str; 3] = ["timeline-hit", "timeline-miss", "timeline-false_alarm"];
const FORECASTER: [&str; 7] = [
    "precision_recall",
    "calibration",
    "folds",
    "leads",
    "automaton",
    "tree",
    "waiting_times",
];
const SEARCHES: [&str; 8] = [
    "sweep",
    "surface",
    "best_scores",
    "gains",
    "initial_trials",
    "convergence",
    "best_so_far",
    "pareto",
];
const CLAIMS: [&str; 6] = [
    "close",
    "beats_random",
    "n0",
    "max_order",
    "threshold",
    "gamma",
];

const PORT: &str = r#"
name = "port"
data = { simulate = { scenario = "port", events = 12000 }, key = "sourcemmsi", time = "t" }
define = { km = "distance_km(lon, lat, -4.4753, 48.38273)" }
pattern = { match = "[km >= 5]{2} ; [km < 5]", features = ["bins(km, 6, 8)"], horizon = 10 }
"#;
const SMALL_SWEEP: &str = r#"
[[study]]
name = "sweep"
strategy = "sweep"
step = { max_order = 1, threshold = 0.25, p_min = 0.0099, gamma = 0.00495 }
"#;

/// What `judge.py` saw.
#[derive(Deserialize)]
struct Page {
    text: String,
    /// A sentence each.
    verdict: Vec<String>,
    elements: Vec<String>,
    figures: Vec<String>,
    facts: BTreeMap<String, String>,
    faults: Vec<String>,
}

impl Page {
    #[track_caller]
    fn says(&self, words: &str) {
        assert!(self.text.contains(words), "no {words:?} in:\n{}", self.text);
    }

    /// Which timelines there are depends on how the model fares.
    fn constant_figures(&self) -> Vec<&str> {
        self.figures
            .iter()
            .map(String::as_str)
            .filter(|name| !TIMELINES.contains(name))
            .collect()
    }

    fn claims(&self) -> Vec<&str> {
        CLAIMS
            .into_iter()
            .filter(|&claim| self.facts.contains_key(claim))
            .collect()
    }
}

struct Place(TempDir);

impl Place {
    fn new(experiment: &str) -> Self {
        let place = Self(TempDir::new().unwrap());
        fs::write(place.path("experiment.toml"), experiment).unwrap();
        place
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_coordinator"));
        command
            .current_dir(&self.0)
            .args(arguments.split_whitespace());
        command
    }

    /// Returns the standard error.
    #[track_caller]
    fn expect(&self, code: i32, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(code), "{errors}");
        errors
    }

    #[track_caller]
    fn run(&self, arguments: &str) {
        self.expect(0, &format!("run experiment.toml --out out {arguments}"));
    }

    fn html(&self) -> String {
        fs::read_to_string(self.path("out/report.html")).unwrap()
    }

    fn judge(&self) -> Page {
        let script = root().join("coordinator/tests/report/judge.py");
        let output = python().arg(script).arg(self.path("out")).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        serde_json::from_slice(&output.stdout).unwrap()
    }

    #[track_caller]
    fn sound_page(&self) -> Page {
        let page = self.judge();
        assert!(page.faults.is_empty(), "{:#?}", page.faults);
        assert!(!self.html().contains("NaN"));
        page
    }
}

fn studies(seeds: u32, budget: u32, n0: &str) -> String {
    let study = |name: &str| {
        format!(
            "[[study]]\nname = '{name}'\nstrategy = '{name}'\nseeds = {{ low = 1, high = {seeds} }}\nbudget = {budget}\n"
        )
    };
    format!(
        "{}{}{}n0 = {n0}\n",
        study("random"),
        study("auto"),
        study("bayes")
    )
}

#[test]
fn a_run_of_every_study_has_every_figure_and_claim() {
    let place = Place::new(&format!("{PORT}{SMALL_SWEEP}{}", studies(5, 10, "[4, 8]")));
    place.run("--set validation.holdout=0.2");
    let page = place.sound_page();
    assert_eq!(
        page.constant_figures(),
        [&FORECASTER[..], &SEARCHES].concat()
    );
    assert_eq!(page.claims(), CLAIMS);
    assert!(
        page.facts.contains_key("holdout_lead_seconds")
            && page.facts.contains_key("close_median_low")
    );
    assert_eq!(
        place.html().matches(">simulated data</text>").count(),
        page.figures.len()
    );

    // The replay of the events and the trial, which used counts, must agree.
    let manifest = fs::read(place.path("out/manifest.json")).unwrap();
    let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap();
    for (fact, key) in [("validation_mcc", "mcc"), ("holdout_mcc", "holdout_mcc")] {
        let shown: f64 = page.facts[fact].parse().unwrap();
        assert!((shown - manifest["best"][key].as_f64().unwrap()).abs() < 5.1e-5);
    }

    let first = place.html();
    for needless in ["experiment.toml", "out/report.html", "out/journal.bin"] {
        fs::remove_file(place.path(needless)).unwrap();
    }
    place.expect(0, "report out");
    assert!(
        place.html() == first,
        "the page differs when it is made again"
    );
}

#[test]
fn many_seeds_become_bands_and_a_large_sweep_shares_cells() {
    let sweep = SMALL_SWEEP
        .replace("0.25", "0.02")
        .replace("0.0099", "0.001");
    let place = Place::new(&format!(
        "{PORT}{sweep}{}stop = {{ window = 2, gain = 0.01 }}",
        studies(12, 9, "[2, 8]")
    ));
    place.run("--set score.cost=time --set score.cost_target=1ms --set score.min_precision=0.6 --set space.max_order=3");
    let page = place.sound_page();
    assert_eq!(
        page.constant_figures(),
        [&FORECASTER[..], &SEARCHES].concat()
    );
    page.says("the median of 12 seeds");
    page.says("Neighbouring values share a cell");
    assert!(!page.claims().contains(&"max_order"));
}

#[test]
fn a_thousand_seeds_make_no_larger_page_than_ten() {
    let sizes = [10, 1_000].map(|seeds| {
        let study = format!("[[study]]\nname = 'r'\nstrategy = 'random'\nbudget = 3\nseeds = {{ low = 1, high = {seeds} }}");
        let place = Place::new(&format!("{PORT}{study}"));
        place.run("--set space.max_order=1");
        place.html().len()
    });
    assert!(sizes[1] < sizes[0] + 20_000, "{sizes:?}");
}

#[test]
fn markup_stays_text_and_data_without_times_has_no_lead_in_time() {
    const MARKUP: &str = "</title></svg></script><img src=x onerror=alert(1)><i>&amp;";
    let place = Place::new(&format!(
        "name = '{MARKUP}'\ndata = {{ path = '<i>.csv', key = '<i>key' }}\n\
         pattern = {{ match = \"[x != '<i>']{{2}} ; [x == '<i>']\", features = ['x'], horizon = 30 }}\n\
         [[study]]\nname = '<i>study'\nstrategy = 'bayes'\nbudget = 4\nn0 = 2"
    ));
    let values = [MARKUP, "\u{1b}]]>", "<i>", MARKUP, "b", "<i>", "b"];
    let rows: Vec<String> = (0..900)
        .map(|row| format!("<i>{},{}", row / 20, values[row * row / 3 % 7]))
        .collect();
    fs::write(
        place.path("<i>.csv"),
        format!("<i>key,x\n{}\n", rows.join("\n")),
    )
    .unwrap();
    place.run("");
    let page = place.sound_page();
    for words in [MARKUP, "<i>key", "<i>.csv", "<i>study", "<i>&amp;"] {
        page.says(words);
    }
    assert!(
        !page
            .elements
            .iter()
            .any(|element| element == "img" || element == "i")
    );
    assert!(page.facts.contains_key("validation_lead_events"));
    assert!(!page.facts.contains_key("validation_lead_seconds"));
    assert!(page.claims().is_empty() && !page.text.contains("imulated"));
}

#[test]
fn a_model_that_cannot_beat_the_present_symbol_is_called_no_better() {
    let place = Place::new(&format!("{PORT}{SMALL_SWEEP}"));
    // With only the condition to see and one event to look ahead, the automaton knows all there is.
    place.run("--set pattern.features=[] --set pattern.horizon=1 --set pattern.match='[km<5]' --set validation.folds=10");
    let page = place.sound_page();
    assert_eq!(
        page.facts["validation_mcc"],
        page.facts["validation_symbol_mcc"]
    );
    page.says("no better");
}

#[test]
fn a_claim_fails_where_no_trial_in_its_range_is_precise_enough() {
    let sweep = format!("{SMALL_SWEEP}values = {{ threshold = [0.1, 0.55] }}")
        .replace("threshold = 0.25, ", "");
    let place = Place::new(&format!("{PORT}{sweep}"));
    place.run("--set score.min_precision=0.5 --set pattern.features=['bins(km,6,7,8,9,10)']");
    let page = place.sound_page();
    assert_eq!(page.facts["threshold"], "Does not hold");
    page.says("no trial there is precise enough");
    page.says("among those with a precision of at least 50.0%");
}

#[test]
fn a_run_without_a_model_still_shows_its_trials() {
    let place = Place::new(&format!("{PORT}{SMALL_SWEEP}{}", studies(2, 3, "2")));
    let settings = "--set score.min_precision=1 --set pattern.features=[]";
    place.expect(1, &format!("run experiment.toml --out out {settings}"));
    let page = place.sound_page();
    page.says("no trial reaches min_precision");
    assert!(
        page.figures
            .starts_with(&["automaton".into(), "sweep".into()])
    );
    assert!(page.claims().is_empty());
}

#[test]
fn a_run_that_was_killed_or_interrupted_says_so() {
    let sweep = SMALL_SWEEP
        .replace("0.0099", "0.00002")
        .replace("0.00495", "0.00002");
    let endless = format!("{PORT}{sweep}");
    for (signal, words) in [("KILL", "or was killed"), ("INT", "was interrupted")] {
        let place = Place::new(&endless);
        let mut command = place.command("run experiment.toml --out out --threads 1");
        let mut run = Process::spawn(command.stdout(Stdio::null()).stderr(Stdio::null()));
        let journal = place.path("out/journal.bin");
        wait_until("some trials", || {
            journal.metadata().is_ok_and(|file| file.len() > 20_000)
        });
        run.signal(signal);
        run.wait().unwrap();
        place.expect(0, "report out");
        let page = place.sound_page();
        page.says(words);
        page.says("coordinator resume");
        assert_eq!(page.figures.contains(&"sweep".into()), signal == "INT");
        assert!(page.claims().is_empty());
    }
}

#[test]
fn the_brest_sweep_shows_the_reference_counts_and_the_judge_sees_a_wrong_one() {
    let Some(shared) = shared() else { return };
    let place = Place::new("");
    let run = place
        .command("run --out out")
        .arg(shared.join("reference/brest.toml"))
        .output();
    assert!(run.unwrap().status.success());
    let html = place.html();
    let tampered = html
        .replacen("score: 0.6654", "score: 0.6664", 1)
        .replace(">2,501<", ">2,511<");
    fs::write(place.path("out/report.html"), tampered).unwrap();
    let page = place.judge();
    let blamed: Vec<&str> = page
        .faults
        .iter()
        .filter_map(|fault| fault.split(':').next())
        .collect();
    assert_eq!(
        blamed,
        ["validation_tp", "sweep", "sweep"],
        "{:#?}",
        page.faults
    );
    let counts = ["fp", "tn", "fn"].map(|count| &page.facts[&format!("validation_{count}")]);
    assert_eq!(counts, ["112", "24,523", "2,551"]);
    // The best trial has order 3, a threshold of 0.6 and a gamma of 0.002575.
    let verdicts = ["max_order", "threshold", "gamma"].map(|claim| &page.facts[claim]);
    assert_eq!(verdicts, ["Holds", "Does not hold", "Does not hold"]);
}

#[test]
fn a_folder_that_is_not_whole_is_refused_by_name() {
    let place = Place::new(&format!("{PORT}{SMALL_SWEEP}"));
    assert!(place.expect(2, "report .").contains("manifest.json"));
    place.run("");
    for file in [
        "report/evidence.json",
        "report/leads.parquet",
        "report/baselines.parquet",
        "trials.parquet",
    ] {
        let path = place.path("out").join(file);
        let whole = fs::read(&path).unwrap();
        fs::write(&path, &whole[..whole.len() / 2]).unwrap();
        assert!(place.expect(2, "report out").contains(file));
        fs::write(&path, whole).unwrap();
    }
    fs::write(place.path("out/report/evidence.json"), r#"{"format": 2}"#).unwrap();
    assert!(place.expect(2, "report out").contains("format 2"));
    fs::remove_dir_all(place.path("out/report")).unwrap();
    place.expect(0, "report out");
    assert!(place.html().contains("kept no record of its forecasts"));
}
