//! Runs, called as another program would call them.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use portent_failure::{Cause, Failure};
use portent_results::compare::Comparison;
use portent_results::{Status, Table};
use portent_tuning::{Experiment, Observer, Options, Silent, StudyProgress, resume, run};
use tempfile::TempDir;

fn experiment(seed: u64) -> Experiment {
    let text = format!(
        r#"name = "cards"
        data.simulate = {{ scenario = "cards", seed = {seed}, events = 5000 }}
        pattern = {{ match = "[amount > prev(amount)]{{3}}", horizon = 3 }}
        study = [{{ strategy = "bayes", n0 = 4, budget = 8 }}, {{ strategy = "random" }}]"#
    );
    Experiment::from_text("cards.toml", &text, "".into()).unwrap()
}

fn on(threads: usize) -> Options {
    Options {
        threads: Some(threads),
        ..Options::default()
    }
}

fn are_alike(first: &Path, second: &Path) -> bool {
    let differs = |&table| Comparison::new(table, [first, second]).unwrap().differs();
    !Table::ALL.iter().any(differs)
}

#[test]
fn two_runs_at_once_give_what_each_gives_alone() {
    let folder = TempDir::new().unwrap();
    let run = |seed, name: &str, threads| {
        let out = folder.path().join(name);
        let outcome = run(&experiment(seed), Some(&out), &on(threads), &Silent).unwrap();
        assert_eq!(outcome.manifest.status, Status::Complete);
        out
    };
    let together = thread::scope(|scope| {
        let runs = [
            scope.spawn(|| run(1, "a", 1)),
            scope.spawn(|| run(2, "b", 3)),
        ];
        runs.map(|run| run.join().unwrap())
    });
    assert!(are_alike(&together[0], &run(1, "c", 2)));
    assert!(are_alike(&together[1], &run(2, "d", 2)));
    assert!(!are_alike(&together[0], &together[1]));
    let global = rayon::ThreadPoolBuilder::new().build_global();
    assert!(global.is_ok(), "a run used the global pool");
}

/// Cancels as soon as the trials begin.
#[derive(Default)]
struct Impatient {
    has_seen_progress: AtomicBool,
    warnings: Mutex<Vec<String>>,
}

impl Observer for Impatient {
    fn warning(&self, warning: Failure) {
        self.warnings.lock().unwrap().push(warning.one_line());
    }

    fn progress(&self, _: &Path, studies: &[StudyProgress]) {
        assert_eq!([studies[0].planned, studies[1].planned], [8, 32]);
        self.has_seen_progress.store(true, Ordering::Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.has_seen_progress.load(Ordering::Relaxed)
    }
}

#[test]
fn the_caller_cancels_a_run_and_resumes_it() {
    let folder = TempDir::new().unwrap();
    let [cut, whole] = ["cut", "whole"].map(|name| folder.path().join(name));
    let outcome = run(&experiment(1), Some(&cut), &on(1), &Impatient::default()).unwrap();
    assert_eq!(outcome.failure.unwrap().cause(), Cause::Interrupted);
    assert_eq!(outcome.manifest.status, Status::Interrupted);
    assert!(
        resume(&cut, portent_tuning::Data::OWN, &on(2), &Silent)
            .unwrap()
            .failure
            .is_none()
    );
    run(&experiment(1), Some(&whole), &on(1), &Silent).unwrap();
    assert!(are_alike(&cut, &whole));

    std::fs::remove_file(whole.join("journal.bin")).unwrap();
    let observer = Impatient::default();
    resume(&whole, portent_tuning::Data::OWN, &on(1), &observer).unwrap();
    assert!(observer.warnings.lock().unwrap()[0].contains("run again"));
}
