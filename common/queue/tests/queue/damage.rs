//! Messages and blobs that are not what was sent.

use portent_queue::JobId;
use portent_testing::Redis;

use crate::rig::{Gate, Job, Run, Worker, await_waiting, command, key, status};

const NONSENSE: [&[&str]; 5] = [
    &["colour", "blue"],
    &["job", "one", "body", "x"],
    &["job", "1", "body", ""],
    &["job", "1", "body", "long enough to hold a checksum"],
    &["job", "999", "body", "\u{1b}[2J", "more", "fields"],
];

#[test]
fn malformed_jobs_and_replies_are_dropped() {
    for stream in ["*:jobs", "*:replies"] {
        let redis = Redis::start();
        let (run, gate) = (Run::on(&redis, &[1]), Gate::new());
        let _worker = Worker::start(&redis, "worker", 2);
        run.submit(1, Job::Wait(gate));
        gate.await_arrivals(1);
        for fields in NONSENSE {
            command::<()>(
                &redis,
                &[&["XADD", &key(&redis, stream), "*"], fields].concat(),
            );
        }
        gate.open();
        run.submit(2, Job::Add(2));
        assert_eq!(run.replies(2)[&2], 3);
        await_waiting(&redis, 0);
    }
}

#[test]
fn a_strangers_entries_are_not_held_against_a_job() {
    let redis = Redis::start();
    let (run, gate) = (Run::on(&redis, &[]), Gate::new());
    let _worker = Worker::start(&redis, "worker", 2);
    run.submit(1, Job::Wait(gate));
    gate.await_arrivals(1);
    for stream in ["*:jobs", "*:replies"].repeat(6) {
        command::<()>(
            &redis,
            &["XADD", &key(&redis, stream), "*", "id", "1", "text", "x"],
        );
    }
    run.submit(2, Job::Add(0));
    assert_eq!(run.finished().job, JobId(2));
    gate.open();
    assert_eq!(run.finished().attempts, 1);
}

#[test]
fn a_damaged_blob_is_refused_and_stored_again() {
    let redis = Redis::start();
    let run = Run::on(&redis, &[1; 100]);
    command::<()>(&redis, &["SETRANGE", &key(&redis, "*:blob:*"), "50", "x"]);
    run.submit(1, Job::Add(0));
    let _worker = Worker::start(&redis, "worker", 1);
    let finished = run.finished();
    assert_eq!((finished.reply, finished.attempts), (100, 2));
}

#[test]
fn a_reply_of_the_wrong_shape_is_never_passed_on() {
    let redis = Redis::start();
    let run = Run::on(&redis, &[]);
    let _worker = Worker::start(&redis, "worker", 1);
    run.submit(1, Job::Misfit);
    let (job, cause) = run.fatal();
    assert!(job == JobId(1) && cause.contains("did not fit"), "{cause}");
}

#[test]
fn status_shows_no_control_character() {
    let redis = Redis::start();
    command::<()>(&redis, &["ZADD", "portent:{pool}:workers", "0", "a\nb"]);
    let fields = ["name", "\u{1b}[2Jx", "threads", "many"];
    command::<()>(
        &redis,
        &[&["HSET", "portent:{pool}:worker:a\nb"][..], &fields].concat(),
    );
    let worker = &status(&redis).workers[0];
    assert_eq!(
        (&*worker.id, &*worker.name, worker.threads),
        ("a b", " [2Jx", 0)
    );
}
