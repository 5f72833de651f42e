//! Drives the scheduler through seeded schedules in which jobs are lost, replies come late, twice
//! and out of order, and the coordinator dies with part of its journal. The judge is a loop that
//! runs one trial at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use jiff::Timestamp;
use portent_forecast::{Confusion, Cut, FoldModel, Thresholds, Training, Validation};
use portent_model::train::Trial;
use portent_queue::{Finished, JobId};
use portent_results::Scoring;
use portent_results::journal::{End, Proposal, Record};
use portent_search::{NoKnowledge, Outcome, Point, Search, Setting};
use portent_worker::internal::{Answer, Order};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use rayon::prelude::*;

use super::pace::JOB_TRIALS;
use super::{Capacity, SIDE_BY_SIDE, Scheduler, Task, Turn, stored};
use crate::Experiment;

const EVERY_STRATEGY: &str = r#"
    [score]
    min_precision = 0.3
    [space]
    max_order = { low = 1, high = 3 }
    threshold = { low = 0.1, high = 0.9 }
    p_min = { low = 0.001, high = 0.002 }
    gamma = 0.001
    [[study]]
    name = "bayes"
    strategy = "bayes"
    n0 = 3
    budget = 5
    batch = 2
    [[study]]
    name = "sweep"
    strategy = "sweep"
    step = { max_order = 1, threshold = 0.4, p_min = 0.001 }
    [[study]]
    name = "random"
    strategy = "random"
    seeds = [1, 2]
    budget = 6
    [[study]]
    name = "auto"
    strategy = "auto"
    budget = 3
"#;

#[test]
fn a_thousand_schedules_give_the_same_results() {
    let world = World::new(EVERY_STRATEGY);
    let expected = world.one_at_a_time();
    assert!(
        expected.trials.values().any(|trial| trial.1.is_none()),
        "some trials fail"
    );
    let faults: Vec<Faults> = (0..1000)
        .into_par_iter()
        .map(|seed| {
            let (journal, faults) = world.schedule(seed);
            assert_eq!(world.results(&journal), expected, "seed {seed}");
            faults
        })
        .collect();
    let often = |count: fn(&Faults) -> u32| faults.iter().map(count).sum::<u32>() > 300;
    assert!(often(|faults| faults.lost) && often(|faults| faults.doubled));
    assert!(often(|faults| faults.deaths));
}

#[test]
fn more_searches_and_thresholds_than_fit_at_once_all_run() {
    let world = World::new(&format!(
        r#"
        [space]
        max_order = 1
        p_min = 0.001
        gamma = 0.001
        [[study]]
        name = "fine"
        strategy = "sweep"
        step = {{ threshold = {} }}
        [[study]]
        name = "random"
        strategy = "random"
        seeds = {{ low = 0, high = {SIDE_BY_SIDE} }}
        budget = 2
        [[study]]
        name = "auto"
        strategy = "auto"
        seeds = {{ low = 0, high = {SIDE_BY_SIDE} }}
        budget = 1
        "#,
        1.0 / JOB_TRIALS as f64
    ));
    assert_eq!(world.results(&world.schedule(1).0), world.one_at_a_time());
}

#[test]
fn a_journal_of_other_proposals_is_refused() {
    let (journal, _) = World::new(EVERY_STRATEGY).schedule(1);
    let other = World::new(&EVERY_STRATEGY.replace("batch = 2", "seeds = 2"));
    let mut scheduler = other.scheduler();
    let trials = journal
        .iter()
        .filter(|record| matches!(record, Record::Trial(_)));
    trials.for_each(|record| scheduler.recall(record));
    let Some(Task::Turn(search)) = scheduler.next_task(Capacity::Shared(1)) else {
        panic!("a guided search begins");
    };
    let refusal = scheduler.finish_turn(search.take_turn()).unwrap_err();
    assert!(refusal.to_string().contains("other trials"), "{refusal}");
}

/// All that is not volatile, by search and trial.
#[derive(Debug, Default, PartialEq)]
struct Results {
    trials: BTreeMap<(usize, usize), (Proposal, Option<Outcome>)>,
    estimates: BTreeMap<(usize, usize), f64>,
    ends: BTreeMap<usize, End>,
}

#[derive(Default)]
struct Faults {
    lost: u32,
    doubled: u32,
    deaths: u32,
}

/// What has left the scheduler and not come back.
enum Away {
    Job { id: JobId, models: Vec<Order> },
    Turn(Turn),
}

struct World {
    experiment: Experiment,
    scoring: Scoring,
}

impl World {
    fn new(tables: &str) -> Self {
        let text = format!(
            "name = 'simulation'\ndata.simulate.scenario = 'cards'\n\
             pattern = {{ match = '[amount > 1]', horizon = 1 }}\n{tables}"
        );
        let experiment = Experiment::from_text("simulation.toml", &text, "".into());
        let experiment = experiment.unwrap_or_else(|failure| panic!("{failure}"));
        Self {
            scoring: experiment.score.scoring(100.0),
            experiment,
        }
    }

    fn scheduler(&self) -> Scheduler<'_> {
        let knowledge = Arc::new(NoKnowledge);
        Scheduler::new(
            &self.experiment,
            &self.experiment.studies,
            self.scoring,
            knowledge,
        )
    }

    fn one_at_a_time(&self) -> Results {
        let mut results = Results::default();
        for id in 0..self.experiment.studies.searches() {
            let plan = self.experiment.studies.plan(id);
            let mut search =
                Search::<Setting>::start(&plan, self.scoring.min_precision, Arc::new(NoKnowledge));
            let range = plan.space().ranges().threshold;
            let mut trials = 0..;
            while let proposals @ [_, ..] = search.ask().as_slice() {
                for (&proposal, trial) in proposals.iter().zip(&mut trials) {
                    let outcome =
                        self.outcome(proposal.point.point, (range.low + range.high) / 2.0);
                    results.trials.insert(
                        (id, trial),
                        (stored::proposal(self.experiment.models, proposal), outcome),
                    );
                    let estimate = search.tell(outcome).map(|score| ((id, trial), score));
                    results.estimates.extend(estimate);
                }
            }
            results
                .ends
                .insert(id, stored::end(self.experiment.models, id, &search));
        }
        results
    }

    fn outcome(&self, point: Point, solved: f64) -> Option<Outcome> {
        let threshold = point.threshold.unwrap_or(solved);
        let training = Training {
            max_order: point.max_order,
            p_min: point.p_min,
            gamma: point.gamma,
        };
        let validation = validate(training, &[threshold], 0.0).ok()?;
        let total = validation.cuts[0].total();
        Some(Outcome {
            threshold,
            score: self.scoring.score(total.mcc(), validation.work(), 0.0),
            mcc: total.mcc(),
            precision: total.precision(),
        })
    }

    fn results(&self, journal: &[Record]) -> Results {
        let mut results = Results::default();
        for record in journal {
            let (search, is_new) = match record.clone() {
                Record::Trial(trial) => {
                    let found = (
                        trial.proposal,
                        trial.totals(&self.scoring).map(stored::outcome),
                    );
                    let before = results.trials.insert((trial.search, trial.index), found);
                    (trial.search, before.is_none())
                }
                Record::Estimate {
                    search,
                    trial,
                    score,
                } => {
                    let before = results.estimates.insert((search, trial), score);
                    (search, before.is_none_or(|before| before == score))
                }
                Record::End(end) => {
                    assert!(results.ends.insert(end.search, end).is_none());
                    continue;
                }
            };
            assert!(is_new, "a journalled trial was repeated: {record:?}");
            assert!(
                !results.ends.contains_key(&search),
                "a record after its end"
            );
        }
        results
    }

    /// The journal once the run is finished.
    fn schedule(&self, seed: u64) -> (Vec<Record>, Faults) {
        let mut dice = Dice(ChaCha8Rng::seed_from_u64(seed));
        let (mut journal, mut faults) = (Vec::new(), Faults::default());
        while !self.live(&mut journal, &mut dice, &mut faults) {
            faults.deaths += 1;
            journal.truncate(journal.len().saturating_sub(dice.below(8)));
        }
        (journal, faults)
    }

    /// One coordinator's life. Returns whether it finished the run.
    fn live(&self, journal: &mut Vec<Record>, dice: &mut Dice, faults: &mut Faults) -> bool {
        let mut scheduler = self.scheduler();
        journal.iter().for_each(|record| scheduler.recall(record));
        let (mut away, mut open) = (Vec::new(), BTreeSet::new());
        let (threads, is_shared) = (1 + dice.below(4), dice.below(2) == 0);
        loop {
            // Workers elsewhere come and go.
            let workers = if is_shared { threads } else { dice.below(6) };
            let capacity = match is_shared {
                true => Capacity::Shared(threads),
                false => Capacity::Apart { workers, threads },
            };
            while let Some(task) = scheduler.next_task(capacity) {
                away.push(match task {
                    Task::Turn(search) => Away::Turn(search.take_turn()),
                    Task::Job(id, models) => {
                        assert!(open.insert(id) && open.len() <= 2 * workers + 2);
                        Away::Job { id, models }
                    }
                });
                let turns = away.iter().filter(|it| matches!(it, Away::Turn(_))).count();
                let beside = if is_shared && turns > 0 {
                    open.len()
                } else {
                    0
                };
                assert!(
                    turns + beside <= threads,
                    "more at work than there are threads"
                );
            }
            journal.extend(scheduler.take_records());
            if scheduler.is_finished() {
                return true;
            }
            // A life must be long enough to take every search up again.
            if dice.below(8 * self.experiment.studies.searches()) == 0 {
                return false;
            }
            assert!(!away.is_empty(), "the scheduler waits for nothing");
            match away.swap_remove(dice.below(away.len())) {
                Away::Turn(turn) => scheduler.finish_turn(turn).unwrap(),
                // The queue gives a lost job to another worker, later.
                lost if dice.below(5) == 0 => {
                    faults.lost += 1;
                    away.push(lost);
                }
                Away::Job { id, models } => {
                    open.remove(&id);
                    scheduler.finish_job(work(id, &models, dice), Timestamp::UNIX_EPOCH);
                    if dice.below(4) == 0 {
                        faults.doubled += 1;
                        away.push(Away::Job { id, models });
                    }
                }
            }
        }
    }
}

struct Dice(ChaCha8Rng);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }
}

/// A worker whose speed varies, so that jobs are cut differently in each schedule.
fn work(job: JobId, models: &[Order], dice: &mut Dice) -> Finished<Vec<Answer>> {
    let seconds = [0.0, 0.001, 0.1][dice.below(3)];
    let results = models.iter().map(|model| match model.thresholds {
        Thresholds::Given(ref thresholds) => {
            validate(model.settings.markov.unwrap(), thresholds, seconds)
        }
        Thresholds::Solved { low, high, .. } => validate(
            model.settings.markov.unwrap(),
            &[(low + high) / 2.0],
            seconds,
        ),
    });
    Finished {
        job,
        reply: results
            .map(|result| {
                result.map(|validation| Trial {
                    validation,
                    alerts_per_day: Vec::new(),
                })
            })
            .collect(),
        worker: format!("worker {}", dice.below(9)),
        attempts: 1,
        queue_seconds: seconds,
        busy_seconds: seconds,
    }
}

/// Made-up counts that depend on the whole configuration and nothing else.
fn validate(training: Training, thresholds: &[f64], seconds: f64) -> Result<Validation, String> {
    if training.max_order == 3 && training.p_min > 0.0015 {
        return Err("too large".to_owned());
    }
    let noise = |threshold: f64, salt: u64| {
        let mut hasher = DefaultHasher::new();
        let numbers = [training.p_min, training.gamma, threshold].map(f64::to_bits);
        (training.max_order, numbers, salt).hash(&mut hasher);
        hasher.finish() % 200
    };
    let model = |fold| FoldModel {
        candidates: 1,
        nodes: 1,
        contexts: 1,
        work: noise(0.0, fold),
        train_seconds: seconds,
        test_seconds: seconds,
    };
    let cut = |&threshold: &f64| Cut {
        threshold,
        folds: Vec::from([0, 4].map(|fold| Confusion {
            tp: noise(threshold, fold),
            fp: noise(threshold, fold + 1),
            tn: noise(threshold, fold + 2),
            fn_: noise(threshold, fold + 3),
        })),
    };
    Ok(Validation {
        folds: vec![model(0), model(1)],
        cuts: thresholds.iter().map(cut).collect(),
    })
}
