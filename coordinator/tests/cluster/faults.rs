//! Each fault strikes in mid-run, and the results are still those of a run on threads.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use portent_testing::{Redis, wait_until};
use tempfile::TempDir;

use crate::rig::{
    Logged, SOME_TRIALS, assert_same_as_on_threads, coordinator, experiment, holds_job,
    journal_length, output, redis_cli, resume, start_run, worker,
};

/// One undisturbed run serves all these tests.
static ON_ONE_THREAD: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("faults-on-one-thread");
    drop(fs::remove_dir_all(&folder));
    let mut run = coordinator(&["run", "--no-report", "--threads", "1", "--out"]);
    output(run.args([&folder, &experiment()]));
    folder
});

struct Cluster {
    coordinator: Logged,
    workers: BTreeMap<&'static str, Logged>,
    redis: Redis,
    results: TempDir,
    /// The journal's length at the latest fault.
    struck_at: u64,
}

impl Cluster {
    fn start(names: &[&'static str]) -> Self {
        Self::start_on(&experiment(), names)
    }

    fn start_on(experiment: &Path, names: &[&'static str]) -> Self {
        let (redis, results) = (Redis::start(), TempDir::new().unwrap());
        Self {
            workers: names
                .iter()
                .map(|&name| (name, worker(&redis.url(), name)))
                .collect(),
            coordinator: start_run(&redis.url(), experiment, results.path(), &[]),
            redis,
            results,
            struck_at: SOME_TRIALS,
        }
    }

    fn assert_running(&mut self) {
        assert!(
            self.coordinator.is_running(),
            "too late:\n{}",
            self.coordinator.log()
        );
    }

    /// Waits for trials that finished after the latest fault.
    fn await_progress(&mut self) {
        wait_until("more trials", || {
            self.assert_running();
            journal_length(self.results.path()) > self.struck_at
        });
    }

    fn mark_fault(&mut self) {
        self.struck_at = journal_length(self.results.path());
    }

    /// Leaves the worker stopped with a job in hand, so the run cannot end unless it is reclaimed.
    fn freeze(&mut self, name: &str) {
        self.await_progress();
        wait_until("the worker to hold a job", || {
            self.assert_running();
            self.workers[name].process.signal("STOP");
            let holds = holds_job(&self.redis, name);
            if !holds {
                self.workers[name].process.signal("CONT");
            }
            holds
        });
        self.mark_fault();
    }

    /// The others stand still meanwhile, to leave some of the run for later faults.
    fn await_reclaim(&self, name: &str) {
        let others = || self.workers.iter().filter(|(other, _)| **other != name);
        others().for_each(|(_, other)| other.process.signal("STOP"));
        wait_until("the job to be taken back", || !holds_job(&self.redis, name));
        self.coordinator
            .await_line(&["fell silent", &format!("{name}-")]);
        others().for_each(|(_, other)| other.process.signal("CONT"));
    }

    fn kill_worker(&mut self, name: &str) {
        self.freeze(name);
        self.workers.remove(name);
        self.await_reclaim(name);
    }

    fn stop_and_continue_worker(&mut self, name: &str) {
        self.freeze(name);
        self.await_reclaim(name);
        self.workers[name].process.signal("CONT");
    }

    fn restart_redis(&mut self) {
        self.await_progress();
        self.redis.kill();
        self.coordinator.await_line(&["cannot reach Redis"]);
        self.mark_fault();
        self.redis.restart();
        self.coordinator.await_line(&["Redis is back"]);
    }

    fn kill_and_resume_coordinator(&mut self) {
        self.await_progress();
        self.coordinator.process.kill().unwrap();
        self.coordinator.process.wait().unwrap();
        self.mark_fault();
        self.coordinator = resume(&self.redis.url(), self.results.path());
    }

    fn assert_unharmed(mut self) {
        self.coordinator.await_exit(0);
        let length = journal_length(self.results.path());
        assert!(length > self.struck_at, "the last fault came too late");
        output(coordinator(&["compare"]).args([&ON_ONE_THREAD, self.results.path()]));
        for worker in self.workers.values_mut() {
            worker.process.signal("TERM");
            worker.await_exit(0);
        }
    }
}

#[test]
fn a_worker_is_killed() {
    let mut cluster = Cluster::start(&["killed", "other"]);
    cluster.kill_worker("killed");
    cluster.assert_unharmed();
}

#[test]
fn a_worker_is_stopped_and_continued() {
    let mut cluster = Cluster::start(&["stopped", "other"]);
    cluster.stop_and_continue_worker("stopped");
    cluster.assert_unharmed();
}

#[test]
fn redis_is_killed_and_restarted_empty() {
    let mut cluster = Cluster::start(&["one", "other"]);
    cluster.restart_redis();
    cluster.assert_unharmed();
}

#[test]
fn the_coordinator_is_killed_and_resumed() {
    let mut cluster = Cluster::start(&["one", "other"]);
    cluster.kill_and_resume_coordinator();
    cluster.assert_unharmed();
}

#[test]
fn all_of_these_strike_one_run() {
    let mut cluster = Cluster::start(&["killed", "stopped"]);
    cluster.kill_worker("killed");
    cluster.stop_and_continue_worker("stopped");
    cluster.restart_redis();
    cluster.kill_and_resume_coordinator();
    cluster.assert_unharmed();
}

#[test]
fn a_worker_leaves_on_sigterm_and_another_joins() {
    let mut cluster = Cluster::start(&["leaving"]);
    cluster.await_progress();
    let mut leaving = cluster.workers.remove("leaving").unwrap();
    leaving.process.signal("TERM");
    leaving.await_exit(0);
    assert!(!holds_job(&cluster.redis, "leaving"));
    cluster.mark_fault();
    cluster
        .workers
        .insert("joining", worker(&cluster.redis.url(), "joining"));
    cluster.assert_unharmed();
}

#[test]
fn a_job_that_kills_five_workers_stops_a_run_that_can_be_resumed() {
    let (redis, results) = (Redis::start(), TempDir::new().unwrap());
    // One trial, so that every worker gets the same job.
    let one_trial = [
        "--study=bayes",
        "--set=study.bayes.n0=1",
        "--set=study.bayes.budget=1",
    ];
    let mut run = start_run(&redis.url(), &experiment(), results.path(), &one_trial);
    // A worker that may not read the counts cannot finish before it is killed.
    redis_cli(&redis, &["ACL", "SETUSER", "default", "-mget"]);
    for name in ["first", "second", "third", "fourth", "fifth"] {
        assert!(run.is_running());
        worker(&redis.url(), name).await_line(&["NOPERM"]);
        run.await_line(&["fell silent", name]);
    }
    let log = run.await_exit(1);
    assert!(
        log.contains("5 workers died") && log.contains("resume"),
        "{log}"
    );

    redis_cli(&redis, &["ACL", "SETUSER", "default", "+mget"]);
    let _healthy = worker(&redis.url(), "healthy");
    resume(&redis.url(), results.path()).await_exit(0);
    assert_same_as_on_threads(results.path(), &experiment(), &one_trial);
}

#[test]
fn boosted_trials_survive_the_same_faults() {
    let experiment = experiment().with_file_name("model.toml");
    let mut cluster = Cluster::start_on(&experiment, &["a", "b", "c"]);
    cluster.kill_worker("a");
    cluster.stop_and_continue_worker("b");
    cluster.restart_redis();
    cluster.kill_and_resume_coordinator();
    cluster.coordinator.await_exit(0);
    assert!(journal_length(cluster.results.path()) > cluster.struck_at);
    assert_same_as_on_threads(cluster.results.path(), &experiment, &[]);
}
