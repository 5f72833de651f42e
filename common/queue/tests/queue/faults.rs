//! Workers and servers that fail.

use std::time::Duration;

use portent_queue::{JobId, Queue, WorkerSettings};
use portent_testing::{Redis, installed, wait_until};

use crate::rig::{
    Gate, Job, Run, Toy, Worker, await_waiting, command, key, keys, settings, status, url,
};

fn on_both_servers(case: impl Fn(Redis)) {
    case(Redis::start());
    if installed("valkey-server") {
        case(Redis::start_with("valkey-server", &[]));
    }
}

#[test]
fn a_dead_workers_job_goes_to_another() {
    on_both_servers(|redis| {
        let (run, gate) = (Run::on(&redis, &[]), Gate::new());
        let doomed = Worker::frail(&redis, "doomed");
        run.submit(1, Job::Wait(gate));
        gate.await_arrivals(1);
        drop(doomed);
        await_waiting(&redis, 1);
        let _heir = Worker::start(&redis, "heir", 1);
        gate.await_arrivals(2);
        gate.open();
        // The dead worker's thread replies late, and either reply may be first.
        assert_eq!(run.finished().attempts, 2);
        wait_until("both replies", || status(&redis).runs[0].in_hand == 0);
        run.submit(2, Job::Add(0));
        assert_eq!(run.finished().job, JobId(2));
    });
}

#[test]
fn a_worker_that_is_stuck_with_a_job_lets_its_lease_end() {
    let redis = Redis::start();
    let run = Run::on(&redis, &[3]);
    command::<()>(&redis, &["ACL", "SETUSER", "default", "-mget"]);
    let _stuck = Worker::frail(&redis, "stuck");
    run.submit(1, Job::Add(0));
    wait_until("the blob to be refused", || {
        command::<String>(&redis, &["INFO", "errorstats"]).contains("NOPERM")
    });
    await_waiting(&redis, 1);
    command::<()>(&redis, &["ACL", "SETUSER", "default", "+mget"]);
    assert_eq!(run.finished().reply, 3);
}

#[test]
fn a_job_that_outlasts_the_lease_stays_with_its_worker() {
    let redis = Redis::start();
    let (run, gate) = (Run::on(&redis, &[]), Gate::new());
    let lease = Duration::from_secs(4);
    let _worker = Worker::with::<Toy>(
        &redis,
        WorkerSettings {
            lease,
            ..settings("slow", 2)
        },
    );
    run.submit(1, Job::Wait(gate));
    gate.await_arrivals(1);
    let age = || status(&redis).workers[0].age_seconds;
    let taken = age();
    wait_until("a lease to pass", || age() > taken + lease.as_secs());
    gate.open();
    assert_eq!((run.finished().attempts, gate.arrivals()), (1, 1));
}

#[test]
fn a_job_that_kills_five_workers_is_fatal() {
    let redis = Redis::start();
    let (run, gate) = (Run::on(&redis, &[]), Gate::new());
    run.submit(1, Job::Wait(gate));
    for number in 1..=5 {
        await_waiting(&redis, 1);
        assert!(run.events.try_recv().is_err());
        let _doomed = Worker::frail(&redis, &format!("doomed{number}"));
        gate.await_arrivals(number);
    }
    let (job, cause) = run.fatal();
    assert_eq!(job, JobId(1));
    assert!(
        cause.contains("5 workers died") && cause.contains("doomed5"),
        "{cause}"
    );
    assert_eq!(status(&redis).runs[0].waiting, 0);
    gate.open();
}

#[test]
fn a_worker_told_to_stop_finishes_its_job_and_takes_no_other() {
    let redis = Redis::start();
    let (run, gate) = (Run::on(&redis, &[]), Gate::new());
    let worker = Worker::start(&redis, "leaving", 1);
    (0..2).for_each(|id| run.submit(id, Job::Wait(gate)));
    gate.await_arrivals(1);
    worker.tell_to_stop();
    let age = || status(&redis).workers[0].age_seconds;
    let told = age();
    wait_until("the worker to hear", || age() > told + 1);
    gate.open();
    worker.await_exit();
    assert_eq!((run.finished().job, gate.arrivals()), (JobId(0), 1));
    let status = status(&redis);
    assert_eq!((status.workers.len(), status.runs[0].waiting), (0, 1));
}

#[test]
fn a_job_handed_back_is_never_blamed() {
    on_both_servers(|redis| {
        let (run, gate) = (Run::on(&redis, &[]), Gate::new());
        run.submit(1, Job::Wait(gate));
        for number in 1..=6 {
            let mut settings = settings("leaving", 1);
            let by_second_signal = number % 2 == 0;
            if !by_second_signal {
                settings.grace = Duration::ZERO;
            }
            let worker = Worker::with::<Toy>(&redis, settings);
            gate.await_arrivals(number);
            worker.tell_to_stop();
            if by_second_signal {
                worker.tell_to_stop();
            }
            worker.await_exit();
            assert_eq!(status(&redis).runs[0].waiting, 1);
        }
        gate.open();
        let _last = Worker::start(&redis, "last", 1);
        assert_eq!(run.finished().attempts, 1);
    });
}

/// Strikes while one job is in hand and others wait. A new worker then needs the blob again.
fn survives(mut redis: Redis, fault: impl Fn(&mut Redis)) {
    let (run, gate) = (Run::on(&redis, &[4]), Gate::new());
    let _old = Worker::start(&redis, "old", 1);
    run.submit(0, Job::Wait(gate));
    gate.await_arrivals(1);
    (1..=10).for_each(|id| run.submit(id, Job::Add(id)));
    await_waiting(&redis, 10);
    fault(&mut redis);
    (11..=20).for_each(|id| run.submit(id, Job::Add(id)));
    let _new = Worker::start(&redis, "new", 2);
    assert_eq!(run.replies(20), (1..=20).map(|id| (id, id + 4)).collect());
    gate.open();
    assert_eq!(run.finished().job, JobId(0));
    wait_until("both workers to be back", || run.queue.capacity() == 3);
    assert!(run.events.try_recv().is_err());
}

#[test]
fn a_restart_costs_only_time() {
    on_both_servers(|redis| survives(redis, Redis::restart));
}

#[test]
fn a_flush_costs_only_time() {
    on_both_servers(|redis| {
        survives(redis, |redis| {
            command::<()>(redis, &["FLUSHALL"]);
            command::<()>(redis, &["SCRIPT", "FLUSH"]);
        });
    });
}

#[test]
fn broken_connections_cost_only_time() {
    survives(Redis::start(), |redis| {
        command(redis, &["CLIENT", "KILL", "TYPE", "normal"])
    });
}

#[test]
fn the_loss_or_overwriting_of_any_one_key_costs_only_time() {
    for pattern in ["*:jobs", "*:replies", "*:blob:*", "*:run:????????????????"] {
        survives(Redis::start(), |redis| {
            command(redis, &["DEL", &key(redis, pattern)])
        });
        survives(Redis::start(), |redis| {
            command(redis, &["SET", &key(redis, pattern), "x"])
        });
    }
    survives(Redis::start(), |redis| {
        command(redis, &["DEL", &key(redis, "*:runs")])
    });
}

#[test]
fn jobs_or_their_group_removed_by_hand_come_back() {
    for (before, after) in [
        (&["XTRIM"][..], &["MAXLEN", "0"][..]),
        (&["XGROUP", "DESTROY"], &["workers"]),
    ] {
        survives(Redis::start(), |redis| {
            command(redis, &[before, &[&key(redis, "*:jobs")], after].concat())
        });
    }
}

#[test]
fn a_full_server_is_waited_for() {
    let redis = Redis::start();
    let run = Run::on(&redis, &[]);
    let _worker = Worker::start(&redis, "worker", 1);
    command::<()>(&redis, &["CONFIG", "SET", "maxmemory", "1"]);
    run.submit(1, Job::Add(5));
    let errors = || command::<String>(&redis, &["INFO", "errorstats"]);
    wait_until("a write to be refused", || errors().contains("OOM"));
    command::<()>(&redis, &["CONFIG", "SET", "maxmemory", "0"]);
    assert_eq!(run.finished().reply, 5);
}

#[test]
fn a_job_whose_delivery_was_cut_is_delivered_again() {
    let redis = Redis::start();
    let (run, gate) = (Run::on(&redis, &[]), Gate::new());
    let _worker = Worker::start(&redis, "worker", 1);
    run.submit(0, Job::Wait(gate));
    gate.await_arrivals(1);
    run.submit(1, Job::Add(5));
    await_waiting(&redis, 1);
    // Redis holds the job as delivered to a living thread, which never saw it.
    let (thread, jobs) = (
        format!("{}/1", status(&redis).workers[0].id),
        key(&redis, "*:jobs"),
    );
    command::<()>(
        &redis,
        &[
            "XREADGROUP",
            "GROUP",
            "workers",
            &thread,
            "STREAMS",
            &jobs,
            ">",
        ],
    );
    gate.open();
    assert_eq!(run.replies(2)[&1], 5);
}

#[test]
fn a_run_that_opens_during_an_outage_waits_for_its_end() {
    let mut redis = Redis::start();
    redis.kill();
    let run = Run::on(&redis, &[2]);
    run.submit(1, Job::Add(5));
    redis.restart();
    let _worker = Worker::start(&redis, "worker", 1);
    assert_eq!(run.finished().reply, 7);
}

#[test]
fn a_run_that_is_turned_away_does_not_wait() {
    let redis = Redis::start_with("redis-server", &["--requirepass", "secret"]);
    let opened = Queue::<Toy>::redis(&url(&redis), "toy", Toy(Vec::new()), drop);
    let error = opened.err().unwrap().to_string();
    assert!(error.contains("needs a password"), "{error}");
}

#[test]
fn a_worker_waits_for_a_server_that_is_not_up_yet() {
    let mut redis = Redis::start();
    redis.kill();
    let worker = Worker::start(&redis, "early", 1);
    redis.restart();
    wait_until("the worker to join", || status(&redis).workers.len() == 1);
    worker.tell_to_stop();
    worker.await_exit();
    assert_eq!(keys(&redis, "*"), [""; 0]);
}

#[test]
fn a_server_that_takes_no_writes_at_the_start_is_waited_for() {
    for setting in ["min-replicas-to-write", "maxmemory"] {
        let redis = Redis::start();
        command::<()>(&redis, &["CONFIG", "SET", setting, "1"]);
        let _worker = Worker::start(&redis, "worker", 1);
        let run = Run::on(&redis, &[]);
        run.submit(0, Job::Add(7));
        command::<()>(&redis, &["CONFIG", "SET", setting, "0"]);
        assert_eq!(run.finished().reply, 7);
    }
}
