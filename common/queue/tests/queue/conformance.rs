//! What every carrier must do, run on each of them.

use std::sync::mpsc::RecvTimeoutError;
use std::time::Instant;

use portent_queue::JobId;
use portent_testing::{Redis, installed, wait_until};

use crate::rig::{Gate, Job, PATIENCE, Run, Worker};

/// Starts a run on this blob with this many threads, and gives whatever must live as long.
type Start = fn(&[u8], usize) -> (Run, Option<(Worker, Redis)>);

fn on_server(program: &str, blob: &[u8], threads: usize) -> (Run, Option<(Worker, Redis)>) {
    let redis = Redis::start_with(program, &[]);
    let worker = Worker::start(&redis, "worker", threads);
    (Run::on(&redis, blob), Some((worker, redis)))
}

macro_rules! suite {
    ($($case:ident),* $(,)?) => {
        $(mod $case {
            use super::*;

            #[test]
            fn on_threads() {
                $case(|blob, threads| (Run::on_threads(blob, threads), None));
            }

            #[test]
            fn on_redis() {
                $case(|blob, threads| on_server("redis-server", blob, threads));
            }

            #[test]
            fn on_valkey() {
                if installed("valkey-server") {
                    $case(|blob, threads| on_server("valkey-server", blob, threads));
                }
            }
        })*
    };
}

suite!(
    every_job_ends_once_with_its_own_reply,
    one_thread_takes_jobs_in_order,
    a_blob_of_any_size_arrives_whole,
    threads_work_side_by_side,
    a_slow_job_holds_no_other_up,
    time_is_split_between_queue_and_worker,
    a_job_that_panics_is_fatal_and_harms_no_other,
    dropping_the_queue_waits_for_no_job,
);

fn every_job_ends_once_with_its_own_reply(start: Start) {
    let (run, _rest) = start(&[1, 2], 3);
    (0..1000).for_each(|id| run.submit(id, Job::Add(id * 10)));
    assert_eq!(
        run.replies(1000),
        (0..1000).map(|id| (id, id * 10 + 3)).collect()
    );
    run.submit(u64::MAX, Job::Add(0));
    let last = run.finished();
    assert_eq!((last.job, last.attempts), (JobId(u64::MAX), 1));
}

fn one_thread_takes_jobs_in_order(start: Start) {
    let (run, _rest) = start(&[], 1);
    let ids = [5, 3, 9, 1];
    ids.iter().for_each(|&id| run.submit(id, Job::Add(0)));
    assert_eq!(ids.map(|_| run.finished().job.0), ids);
}

fn a_blob_of_any_size_arrives_whole(start: Start) {
    for length in [0, 1 << 20, (2 << 20) + 1] {
        let (run, _rest) = start(&vec![2; length], 1);
        run.submit(1, Job::Add(0));
        assert_eq!(run.finished().reply, 2 * length as u64);
    }
}

fn threads_work_side_by_side(start: Start) {
    let (run, _rest) = start(&[], 3);
    wait_until("three threads", || run.queue.capacity() == 3);
    let gate = Gate::new();
    (0..4).for_each(|id| run.submit(id, Job::Wait(gate)));
    gate.await_arrivals(3);
    assert_eq!(gate.arrivals(), 3);
    gate.open();
    assert_eq!(run.replies(4)[&3], 3);
}

fn a_slow_job_holds_no_other_up(start: Start) {
    let (run, _rest) = start(&[], 2);
    let gate = Gate::new();
    run.submit(0, Job::Wait(gate));
    (1..=20).for_each(|id| run.submit(id, Job::Add(0)));
    assert!(run.replies(20).into_keys().eq(1..=20));
    gate.open();
    assert_eq!(run.finished().job, JobId(0));
}

fn time_is_split_between_queue_and_worker(start: Start) {
    let (run, _rest) = start(&[], 1);
    let (gate, began) = (Gate::new(), Instant::now());
    run.submit(0, Job::Wait(gate));
    run.submit(1, Job::Add(0));
    gate.await_arrivals(1);
    let holding = Instant::now();
    wait_until("time to pass", || holding.elapsed().as_millis() > 50);
    gate.open();
    let (slow, behind) = (run.finished(), run.finished());
    assert!(slow.busy_seconds >= 0.05 && behind.queue_seconds >= 0.05);
    assert!(slow.busy_seconds + slow.queue_seconds <= began.elapsed().as_secs_f64());
    assert!(!slow.worker.is_empty() && slow.worker == behind.worker);
}

fn a_job_that_panics_is_fatal_and_harms_no_other(start: Start) {
    let (run, _rest) = start(&[], 1);
    run.submit(7, Job::Panic);
    let (job, cause) = run.fatal();
    assert_eq!(job, JobId(7));
    assert!(
        cause.contains("5 times") && cause.contains("the toy broke"),
        "{cause}"
    );
    run.submit(8, Job::Add(1));
    assert_eq!(run.finished().reply, 1);
}

fn dropping_the_queue_waits_for_no_job(start: Start) {
    let (run, _rest) = start(&[], 1);
    let gate = Gate::new();
    (0..5).for_each(|id| run.submit(id, Job::Wait(gate)));
    gate.await_arrivals(1);
    drop(run.queue);
    gate.open();
    assert_eq!(
        run.events.recv_timeout(PATIENCE),
        Err(RecvTimeoutError::Disconnected)
    );
    assert_eq!(gate.arrivals(), 1);
}
