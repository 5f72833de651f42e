//! Signals, rivals and full disks, in mid-run.
#![cfg(unix)]

use std::io;
use std::process::{Command, Stdio};

use portent_testing::{Process, skip, wait_until};

use crate::workplace::{COORDINATOR, Ended, Workplace};

/// Far more trials than a test waits for, so that a signal always comes in mid-run.
const ENDLESS: &str = "run small.toml --out out --threads 1 --set study.random.budget=5000000";

/// Starts the coordinator, and returns once it has journalled some hundreds of trials.
fn under_way(place: &Workplace, arguments: &str) -> Process {
    let journalled = || {
        place
            .path("out/journal.bin")
            .metadata()
            .map_or(0, |file| file.len())
    };
    let before = journalled();
    let mut command = place.command(arguments);
    let mut process = Process::spawn(command.stdout(Stdio::null()).stderr(Stdio::piped()));
    wait_until("trials to finish", || {
        assert!(
            process.try_wait().unwrap().is_none(),
            "{}",
            stop(&mut process).1
        );
        journalled() > before + 150_000
    });
    process
}

fn stop(process: &mut Process) -> (Option<i32>, String) {
    let said = io::read_to_string(process.stderr.take().unwrap()).unwrap();
    (process.wait().unwrap().code(), said)
}

#[test]
fn a_run_outlives_ctrl_c_a_kill_and_a_rival() {
    let place = Workplace::new();
    place.run("short", "");

    let mut first = under_way(&place, ENDLESS);
    place
        .coordinator("resume out")
        .exits(2)
        .complains("another coordinator is writing");
    place
        .coordinator(ENDLESS)
        .exits(2)
        .complains("already holds a run");
    // Twice, as `timeout` does.
    let twice = Command::new("sh")
        .args(["-c", "kill -s INT $0 $0", &first.id().to_string()])
        .status();
    assert!(twice.unwrap().success());
    let (code, said) = stop(&mut first);
    assert_eq!(code, Some(130), "{said}");
    assert!(said.contains("coordinator resume out"), "{said}");
    assert_eq!(place.manifest("out")["status"], "interrupted");
    assert!(!place.path("out/model.json").exists());
    place.write("first.parquet", place.read("out/trials.parquet"));

    drop(under_way(&place, "resume out --threads 2"));
    assert_eq!(place.manifest("out")["status"], "running");

    let mut third = under_way(&place, "resume out --threads 1");
    third.signal("TERM");
    assert_eq!(stop(&mut third).0, Some(130));
    place.judge("interrupted out first.parquet short");
    place
        .coordinator("compare short out")
        .exits(1)
        .complains("not finished");
}

/// The journal fills the disk first, and with more room a table does. Then room is made.
const ON_A_SMALL_DISK: &str = r#"
    mount -t tmpfs -o size=32k tmpfs disk || exit
    "$0" run small.toml --out disk/out --no-report
    echo "exit $?"
    mount -o remount,size="$1" disk
    "$0" resume disk/out --no-report
    echo "exit $?"
    ls -A disk/out
    mount -o remount,size=16m disk
    "$0" resume disk/out --no-report && "$0" compare whole disk/out
"#;

#[test]
fn a_full_disk_stops_the_run_and_loses_nothing() {
    let place = Workplace::new();
    std::fs::create_dir(place.path("disk")).unwrap();
    // A mount namespace of its own is gone with the process.
    let in_namespace = |flags: &str, script: &str, size: usize| {
        let mut command = place.here(Command::new("unshare"));
        command.args(flags.split(' '));
        command.args(["sh", "-c", script, COORDINATOR, &size.to_string()]);
        command.output()
    };
    // Root needs no user namespace, which some systems forbid.
    let probe = "mount -t tmpfs tmpfs disk && mount -o remount,size=1m disk";
    let works = |flags: &&str| in_namespace(flags, probe, 0).is_ok_and(|run| run.status.success());
    let Some(flags) = ["--mount", "--map-root-user --mount"]
        .into_iter()
        .find(works)
    else {
        return skip("this system gives no mount namespace");
    };
    place.run("whole", "");
    let room_for_the_journal = place.read("whole/journal.bin").len() + 20_000;
    let ended = Ended::from(in_namespace(flags, ON_A_SMALL_DISK, room_for_the_journal).unwrap())
        .exits(0)
        .prints("exit 1\nexit 1\njournal.bin\nmanifest.json\n")
        .complains("journal.bin: No space left on device")
        .complains(".parquet: No space left on device")
        .complains("coordinator resume disk/out");
    assert!(!ended.out.contains(".part"), "{}", ended.out);
}

#[test]
fn a_limit_on_file_size_stops_the_run_and_loses_nothing() {
    let place = Workplace::new();
    let script = r#"trap '' XFSZ; ulimit -f 40; exec "$0" run small.toml --out out"#;
    let limited = place
        .here(Command::new("sh"))
        .args(["-c", script, COORDINATOR])
        .output();
    Ended::from(limited.unwrap())
        .exits(1)
        .complains("coordinator resume out");
    place.coordinator("resume out --no-report").exits(0);
    place.run("whole", "");
    place.coordinator("compare whole out").exits(0);
}
