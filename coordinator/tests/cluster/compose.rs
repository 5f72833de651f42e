//! The shipped Dockerfile and compose file, run for real on stand-in base images.

use std::env;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;

use portent_testing::{root, wait_until};
use tempfile::TempDir;

use crate::rig::{
    HOLDERS, Logged, SOME_TRIALS, assert_same_as_on_threads, experiment, journal_length, output,
};
use crate::stand_ins;

/// The containers can reach each other and nothing else, and the build has no network.
const ISOLATION: &str = "
networks: { default: { internal: true } }
services:
  worker: { build: { context: ., network: none } }
  coordinator: { build: { context: ., network: none } }
  forecaster: { build: { context: ., network: none } }
";

fn docker(arguments: &[&str]) -> String {
    output(Command::new("docker").args(arguments))
}

fn works(words: &[&str]) -> bool {
    let outcome = Command::new(words[0]).args(&words[1..]).output();
    outcome.is_ok_and(|output| output.status.success())
}

/// A compose project that removes its containers, network, volume and images when dropped.
struct Project {
    tool: &'static [&'static str],
    name: String,
    folder: TempDir,
}

impl Project {
    fn new() -> Option<Self> {
        let tools: [&[&str]; 2] = [&["docker", "compose"], &["docker-compose"]];
        let tool = tools
            .into_iter()
            .find(|tool| works(&[tool, &["version"][..]].concat()));
        let Some(tool) = tool.filter(|_| cfg!(target_os = "linux") && works(&["docker", "info"]))
        else {
            assert!(env::var_os("CI").is_none(), "Docker and Compose are needed");
            drop(writeln!(
                io::stderr(),
                "skipped: Docker and Compose on Linux are needed"
            ));
            return None;
        };
        let (name, folder) = (
            format!("portent-test-{}", std::process::id()),
            TempDir::new().unwrap(),
        );
        fs::write(folder.path().join("isolation.yml"), ISOLATION).unwrap();
        fs::create_dir(folder.path().join("results")).unwrap();
        Some(Self { tool, name, folder })
    }

    fn image(&self, role: &str) -> String {
        format!("{}-{role}-base", self.name)
    }

    fn compose(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.tool[0]);
        command.current_dir(root()).args(&self.tool[1..]);
        command.args(["-p", &self.name, "-f", "docker-compose.yml", "-f"]);
        command
            .arg(self.folder.path().join("isolation.yml"))
            .args(arguments);
        command.env("BUILD_IMAGE", self.image("build"));
        command.env("RUNTIME_IMAGE", self.image("runtime"));
        command.env("REDIS_IMAGE", self.image("redis"));
        command.env("PORTENT_EXPERIMENTS", experiment().parent().unwrap());
        command.env("PORTENT_EXPERIMENT", experiment().file_name().unwrap());
        command.env("PORTENT_RESULTS", self.folder.path().join("results"));
        command
    }

    fn containers(&self, service: &str) -> Vec<String> {
        let project = format!("label=com.docker.compose.project={}", self.name);
        let service = format!("label=com.docker.compose.service={service}");
        let ids = docker(&["ps", "-aq", "-f", &project, "-f", &service]);
        ids.lines().map(str::to_owned).collect()
    }

    fn run_folder(&self) -> Option<PathBuf> {
        let runs = fs::read_dir(self.folder.path().join("results/faults"));
        Some(runs.ok()?.next()?.ok()?.path())
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        drop(
            self.compose(&["down", "--timeout", "0", "--volumes", "--rmi", "local"])
                .output(),
        );
        // The build's first stage is an image without a name.
        let label = format!("label=stand-in={}", self.image("build"));
        works(&["docker", "image", "prune", "--force", "--filter", &label]);
        for role in ["build", "runtime", "redis"] {
            works(&["docker", "rmi", &self.image(role)]);
        }
    }
}

fn inspect(container: &str, field: &str) -> String {
    docker(&[
        "inspect",
        "--format",
        &format!("{{{{{field}}}}}"),
        container,
    ])
}

#[test]
fn a_killed_and_a_cut_off_container_change_nothing() {
    let Some(project) = Project::new() else {
        return;
    };
    stand_ins::build_image(&project.image("build"));
    stand_ins::runtime_image(&project.image("runtime"));
    stand_ins::redis_image(&project.image("redis"));
    output(&mut project.compose(&["build"]));
    output(&mut project.compose(&["up", "--detach", "--scale", "worker=3", "worker"]));
    let redis = project.containers("redis").remove(0);
    let [killed, cut_off, survivor] = project.containers("worker").try_into().unwrap();
    let workers = [&*killed, &cut_off, &survivor];

    // The run starts at once, without waiting for Compose to return.
    let mut up =
        Logged::spawn(&mut project.compose(&["up", "--detach", "--no-deps", "coordinator"]));
    wait_until("the first trials", || {
        project
            .run_folder()
            .is_some_and(|run| journal_length(&run) > SOME_TRIALS)
    });
    // A worker is named after its host, which is its container's id.
    wait_until("both victims to be paused with a job", || {
        docker(&[&["pause"], &workers[..]].concat());
        let ask = r#"REDISCLI_AUTH=$(cat /data/password) redis-cli EVAL "$0" 0"#;
        let holders = docker(&["exec", &redis, "sh", "-c", ask, HOLDERS]);
        let both = holders.contains(&killed) && holders.contains(&cut_off);
        if !both {
            docker(&[&["unpause"], &workers[..]].concat());
        }
        both
    });
    let network = format!("{}_default", project.name);
    docker(&["kill", &killed]);
    docker(&["network", "disconnect", &network, &cut_off]);
    docker(&["unpause", &cut_off, &survivor]);
    up.await_exit(0);

    let coordinator = project.containers("coordinator").remove(0);
    let password = docker(&["exec", &redis, "cat", "/data/password"]);
    let mut visible = [&redis, &coordinator, &survivor]
        .map(|container| docker(&["top", container]))
        .concat();
    assert_eq!(docker(&["wait", &coordinator]), "0");
    let logs = output(&mut project.compose(&["logs", "--no-color"]));
    for victim in [&killed, &cut_off] {
        let reclaimed = |line: &str| line.contains("fell silent") && line.contains(victim);
        assert!(logs.lines().any(reclaimed), "{logs}");
    }
    let run = project.run_folder().unwrap();
    assert_same_as_on_threads(&run, &experiment(), &[]);

    visible += &(logs + &docker(&["inspect", &redis, &coordinator, &survivor]));
    assert!(password.len() >= 32 && !visible.contains(&password));
    assert!(docker(&["exec", &redis, "redis-cli", "ping"]).contains("NOAUTH"));
    assert_eq!(docker(&["port", &redis]), "");
    assert_eq!(inspect(&survivor, ".Config.User"), "65532:65532");
    let owner = |path: &std::path::Path| fs::metadata(path).unwrap().uid();
    assert_eq!(owner(&run), owner(project.folder.path()));

    docker(&["network", "connect", &network, &cut_off]);
    wait_until("the worker to return", || {
        works(&["docker", "exec", &cut_off, "worker", "--health"])
    });
    wait_until("a healthy worker", || {
        inspect(&survivor, ".State.Health.Status") == "healthy"
    });
}
