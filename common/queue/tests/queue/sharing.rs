//! Several runs and versions on one server, and what they leave behind.

use portent_testing::{Redis, wait_until};

use crate::rig::{
    Gate, Job, Run, Toy, Worker, await_waiting, command, key, keys, settings, status,
};

#[test]
fn runs_take_turns_on_one_thread() {
    let redis = Redis::start();
    let (runs, gate) = ([(); 3].map(|()| Run::on(&redis, &[])), Gate::new());
    gate.open();
    for run in &runs {
        (0..10).for_each(|id| run.submit(id, Job::Wait(gate)));
    }
    await_waiting(&redis, 30);
    let _worker = Worker::start(&redis, "worker", 1);
    for run in &runs {
        // The gate answers with the order of arrival.
        assert!(
            run.replies(10)
                .into_iter()
                .all(|(id, place)| place / 3 == id)
        );
    }
}

#[test]
fn slow_jobs_get_no_more_than_their_share_of_the_threads() {
    let redis = Redis::start();
    let (slow, quick, gate) = (Run::on(&redis, &[]), Run::on(&redis, &[7]), Gate::new());
    (0..10).for_each(|id| slow.submit(id, Job::Wait(gate)));
    (0..100).for_each(|id| quick.submit(id, Job::Add(0)));
    await_waiting(&redis, 110);
    let _worker = Worker::start(&redis, "worker", 2);
    assert!(quick.replies(100).into_values().all(|reply| reply == 7));
    // With nothing else to do, both threads go to the slow run.
    gate.await_arrivals(2);
    gate.open();
    assert_eq!(slow.replies(10).len(), 10);
}

#[test]
fn workers_go_by_the_protocol_and_not_by_the_version() {
    let redis = Redis::start();
    let run = Run::on(&redis, &[]);
    (0..50).for_each(|id| run.submit(id, Job::Add(0)));
    await_waiting(&redis, 50);
    let _newer = Worker::with::<Toy<2>>(&redis, settings("newer", 2));
    let listened = || {
        status(&redis)
            .workers
            .iter()
            .any(|worker| worker.age_seconds >= 1)
    };
    wait_until("the newer worker to listen a while", listened);
    assert_eq!(
        (run.queue.capacity(), status(&redis).runs[0].waiting),
        (0, 50)
    );
    let _same = Worker::with::<Toy<1>>(&redis, settings("same", 1));
    assert!((0..50).all(|_| run.finished().worker.starts_with("same-")));
    let status = status(&redis);
    let versions = status.workers.iter().map(|worker| &worker.version);
    assert_eq!(Vec::from_iter(versions), ["2.0", "1.1"]);
    assert_eq!(status.runs[0].version, "1.0");
}

#[test]
fn every_key_expires_and_a_clean_end_leaves_none() {
    let redis = Redis::start();
    let (run, gate) = (Run::on(&redis, &[1]), Gate::new());
    let worker = Worker::frail(&redis, "worker");
    run.submit(0, Job::Add(0));
    run.submit(1, Job::Wait(gate));
    gate.await_arrivals(1);
    run.submit(2, Job::Add(0));
    await_waiting(&redis, 1);
    let all = keys(&redis, "*");
    assert!(all.len() >= 6, "{all:?}");
    for key in all {
        assert!(key.starts_with("portent:"), "{key}");
        let life: i64 = command(&redis, &["TTL", &key]);
        assert!(life != -1 && life <= 35, "{key} lives for {life}");
    }
    drop(run);
    // The reply that comes after the end must bring no key back.
    gate.open();
    worker.tell_to_stop();
    worker.await_exit();
    assert_eq!(keys(&redis, "*"), [""; 0]);
}

#[test]
fn answered_jobs_and_read_replies_are_freed_and_counted() {
    let redis = Redis::start();
    let run = Run::on(&redis, &[]);
    let _worker = Worker::start(&redis, "worker", 2);
    (0..100).for_each(|id| run.submit(id, Job::Add(0)));
    run.replies(100);
    for stream in ["*:jobs", "*:replies"] {
        let length = || command::<u64>(&redis, &["XLEN", &key(&redis, stream)]);
        wait_until("the stream to empty", || length() == 0);
    }
    wait_until("the counts to show", || {
        let status = status(&redis);
        let (worker, run) = (&status.workers[0], &status.runs[0]);
        (worker.jobs, worker.trials, worker.busy, run.trials) == (100, 300, 0, 300)
            && worker.trials_per_second > 0.0
    });
}
