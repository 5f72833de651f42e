//! The verdict in the page and the terminal, and the sections that a `[model]` adds.

use std::fs;

use portent_testing::root;
use serde_json::Value;

use crate::{PORT, Page, Place};

const MODEL: &str = "validation = { holdout = 0.4, folds = 3 }\nmodel = { inputs = ['km'] }\n";

impl Place {
    /// Runs the experiment, and returns what it prints.
    #[track_caller]
    fn printed(&self, arguments: &str) -> String {
        let output = self
            .command(&format!("run experiment.toml --out out {arguments}"))
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// The page, which must agree with the terminal and with the manifest's evaluation.
    #[track_caller]
    fn agreed_page(&self, arguments: &str) -> Page {
        let (printed, page) = (self.printed(arguments), self.sound_page());
        assert!(
            page.verdict[0].starts_with("On the holdout"),
            "{:?}",
            page.verdict
        );
        assert!(printed.contains(&page.verdict.join("\n")), "{printed}");
        let manifest: Value =
            serde_json::from_slice(&fs::read(self.path("out/manifest.json")).unwrap()).unwrap();
        for (prefix, part) in [("holdout", "holdout"), ("validation", "cross_validation")] {
            let shown = |name| {
                page.facts[&format!("{prefix}_{name}")]
                    .replace(',', "")
                    .parse::<f64>()
                    .unwrap()
            };
            let stored = |name| manifest["evaluation"][part][name].as_f64().unwrap();
            assert!((shown("mcc") - stored("mcc")).abs() < 5.1e-5);
            assert_eq!(shown("tp") + shown("fn"), stored("positives"));
            assert_eq!(
                ["tp", "fp", "tn", "fn"].map(shown).iter().sum::<f64>(),
                stored("forecasts")
            );
        }
        page
    }

    /// Events of one key, a minute apart, whose `x` is 1 where `is_match` says so.
    fn of_matches(settings: &str, mut is_match: impl FnMut(u64) -> bool) -> Self {
        let place = Self::new(&format!(
            "name = 'x'\nvalidation.holdout = 0.3\n{settings}\n[pattern]\nmatch = '[x == 1]'\nhorizon = 2"
        ));
        let rows = (0..3000)
            .map(|row| format!("{},{}\n", 1_700_000_000 + 60 * row, u8::from(is_match(row))));
        fs::write(
            place.path("x.csv"),
            format!("t,x\n{}", String::from_iter(rows)),
        )
        .unwrap();
        place
    }
}

#[test]
fn a_blend_is_compared_with_all_three_baselines_and_its_search_is_drawn() {
    let study = "[[study]]\nname = 'r'\nstrategy = 'random'\nbudget = 3\n";
    let place = Place::new(&format!("{PORT}{MODEL}{study}"));
    let page = place.agreed_page("--set space.rate=0.3");
    for baseline in ["paper", "symbol", "lately"] {
        assert!(
            page.facts.contains_key(&format!("holdout_{baseline}_low")),
            "{baseline}"
        );
    }
    page.says("It beats “it happened lately”");
    for figure in ["timeline-hit", "eta", "tree", "setting-leaves", "pareto"] {
        assert!(
            page.figures.contains(&figure.into()),
            "no {figure} in {:?}",
            page.figures
        );
    }
    assert!(!page.figures.contains(&"setting-rate".into()));
    assert!(
        page.facts.contains_key("importance_1") && page.facts.contains_key("holdout_eta_coverage")
    );
    assert!(page.text.find("How good it is") < page.text.find("km = distance_km"));
    assert!(!page.text.contains("bins(km, 6, 8) =") && !page.text.contains("used a sample"));

    // No run of a test's size is sampled.
    let evidence = place.path("out/report/evidence.json");
    let sampled = fs::read_to_string(&evidence)
        .unwrap()
        .replace(r#""sampled":null"#, r#""sampled":{"rows":1000,"of":7000}"#);
    fs::write(evidence, sampled).unwrap();
    place.expect(0, "report out");
    assert!(place.html().contains("1,000 of 7,000 forecasts"));
}

#[test]
fn a_horizon_in_time_has_waits_and_leads_in_time_and_no_suffix_tree() {
    let place = Place::new(&format!("{PORT}{MODEL}"));
    let page = place.agreed_page("--set pattern.horizon=15min");
    page.says("will this pattern complete within 15min?");
    page.says("ETA’s median, in min");
    page.says("lead, in min");
    assert!(
        !page.figures.contains(&"tree".into()) && !page.facts.contains_key("holdout_paper_mcc")
    );
    assert!(!page.text.contains("The search for a configuration"));
}

#[test]
fn on_noise_the_model_beats_no_baseline() {
    let noise = |row: u64| blake3::hash(&row.to_le_bytes()).as_bytes()[0] < 40;
    let printed =
        Place::of_matches("data = { path = 'x.csv', time = 't' }\n[model]", noise).printed("");
    assert_eq!(printed.matches("95% interval").count(), 3, "{printed}");
    assert!(!printed.contains("beats"), "{printed}");
}

#[test]
fn no_baseline_sees_a_column_that_is_never_known() {
    let settings = "data = { path = 'x.csv', time = 't', late = { x = 'never' } }";
    let printed = Place::of_matches(settings, |row| row / 20 % 3 == 0).printed("");
    assert!(
        printed.contains("On the holdout") && !printed.contains("which has"),
        "{printed}"
    );
}

#[test]
fn a_holdout_without_a_match_gets_no_mcc() {
    let place = Place::of_matches("data.path = 'x.csv'", |row| row < 2000 && row % 7 == 0);
    let printed = place.printed("");
    assert!(
        printed.contains("In cross-validation its MCC is")
            && printed.contains("The holdout has no match,")
    );
    assert!(!place.html().contains("holdout_mcc\""));
}

#[test]
fn a_folder_of_the_first_release_gets_a_verdict_without_an_interval() {
    let (place, fixture) = (
        Place::new(""),
        root().join("coordinator/tests/fixtures/format-1"),
    );
    for folder in ["", "report"] {
        fs::create_dir(place.path("out").join(folder)).unwrap();
        let files = fs::read_dir(fixture.join(folder))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        for file in files.filter(|path| path.is_file()) {
            fs::copy(
                &file,
                place.path("out").join(file.strip_prefix(&fixture).unwrap()),
            )
            .unwrap();
        }
    }
    place.expect(0, "report out");
    let page = place.sound_page();
    assert!(page.facts.contains_key("validation_symbol_mcc"));
    assert!(page.verdict[1].contains("no interval") && !page.verdict[1].contains("beats"));
}
