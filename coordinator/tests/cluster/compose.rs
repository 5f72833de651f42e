//! The shipped Dockerfile and compose file, run for real on stand-in base images.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;

use portent_testing::{free_port, root, skip, wait_until};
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
  adapter: { build: { context: ., network: none } }
  recorder: { build: { context: ., network: none } }
";

fn docker(arguments: &[&str]) -> String {
    output(Command::new("docker").args(arguments))
}

fn works(words: &[&str]) -> bool {
    let outcome = Command::new(words[0]).args(&words[1..]).output();
    outcome.is_ok_and(|output| output.status.success())
}

/// The words that start Compose. Without it, the test skips.
fn compose_tool() -> Option<&'static [&'static str]> {
    let tools: [&[&str]; 2] = [&["docker", "compose"], &["docker-compose"]];
    let is_there = |tool: &&[&str]| works(&[tool, &["version"][..]].concat());
    let tool = tools.into_iter().find(is_there);
    let tool = tool.filter(|_| cfg!(target_os = "linux") && works(&["docker", "info"]));
    if tool.is_none() {
        skip("Docker and Compose on Linux are needed");
    }
    tool
}

/// A compose project that removes its containers, network, volume and images when dropped.
struct Project {
    tool: &'static [&'static str],
    name: String,
    folder: TempDir,
}

impl Project {
    fn new() -> Option<Self> {
        let tool = compose_tool()?;
        let (name, folder) = (
            format!("portent-test-{}", std::process::id()),
            TempDir::new().unwrap(),
        );
        fs::write(folder.path().join("isolation.yml"), ISOLATION).unwrap();
        let results = folder.path().join("results");
        fs::create_dir(&results).unwrap();
        // Only root may do this, and only for root does the owner prove nothing without it.
        drop(chown(&results, Some(4242), Some(4242)));
        let project = Self { tool, name, folder };
        // Docker's commands are slow to strike, so this run has more trials than the others.
        let usual = fs::read_to_string(experiment()).unwrap();
        let longer = usual.replace("gamma = 0.0011", "gamma = 0.0003");
        assert_ne!(longer, usual);
        fs::create_dir(project.experiment().parent().unwrap()).unwrap();
        fs::write(project.experiment(), longer).unwrap();
        Some(project)
    }

    fn experiment(&self) -> PathBuf {
        self.folder.path().join("experiments/longer.toml")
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
        command.env("PORTENT_EXPERIMENTS", self.experiment().parent().unwrap());
        command.env("PORTENT_EXPERIMENT", self.experiment().file_name().unwrap());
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
        let mut down = self.compose(&["--profile", "live", "--profile", "adapt", "down"]);
        drop(
            down.args(["--timeout", "0", "--volumes", "--rmi", "local"])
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

/// Runs a command of `redis-cli` inside the server's container, with the password.
fn ask(redis: &str, words: &[&str]) -> String {
    let script = r#"REDISCLI_AUTH=$(cat /data/password) exec redis-cli "$@""#;
    docker(&[&["exec", redis, "sh", "-c", script, "sh"], words].concat())
}

fn await_health(container: &str) {
    wait_until("a healthy container", || {
        inspect(container, ".State.Health.Status") == "healthy"
    });
}

#[test]
fn unset_variables_give_the_dockerfile_s_base_images() {
    let Some(tool) = compose_tool() else { return };
    let mut config = Command::new(tool[0]);
    config.current_dir(root()).args(&tool[1..]).arg("config");
    let resolved = output(config.env_remove("BUILD_IMAGE").env_remove("RUNTIME_IMAGE"));
    let dockerfile = fs::read_to_string(root().join("Dockerfile")).unwrap();
    let defaults = Vec::from_iter(
        dockerfile
            .lines()
            .filter_map(|line| line.strip_prefix("ARG ")),
    );
    assert_eq!(defaults.len(), 2);
    for default in defaults {
        assert!(resolved.contains(&default.replace('=', ": ")), "{resolved}");
    }
}

/// One test, because the stages share images and containers that are slow to make.
#[test]
fn the_compose_file_survives_a_killed_and_a_cut_off_container() {
    let Some(project) = Project::new() else {
        return;
    };
    stand_ins::build_image(&project.image("build"));
    stand_ins::runtime_image(&project.image("runtime"));
    stand_ins::redis_image(&project.image("redis"));
    output(&mut project.compose(&["build", "worker", "coordinator"]));
    output(&mut project.compose(&["up", "--detach", "--scale", "worker=3", "worker"]));
    let redis = project.containers("redis").remove(0);
    let workers: [String; 3] = project.containers("worker").try_into().unwrap();
    let workers @ [killed, cut_off, survivor] = workers.each_ref().map(String::as_str);

    // Not waited for, since the run may begin before Compose returns.
    let mut up =
        Logged::spawn(&mut project.compose(&["up", "--detach", "--no-deps", "coordinator"]));
    pause_in_mid_run(&project, &redis, workers);
    let network = format!("{}_default", project.name);
    docker(&["kill", killed]);
    docker(&["network", "disconnect", &network, cut_off]);
    up.await_exit(0);
    let coordinator = project.containers("coordinator").remove(0);
    let mut visible = [&redis, &coordinator, survivor]
        .map(|id| docker(&["top", id]))
        .concat();
    docker(&["unpause", cut_off, survivor]);

    assert_eq!(docker(&["wait", &coordinator]), "0");
    let logs = output(&mut project.compose(&["logs", "--no-color"]));
    for victim in [killed, cut_off] {
        let reclaimed = |line: &str| line.contains("fell silent") && line.contains(victim);
        assert!(logs.lines().any(reclaimed), "{logs}");
    }
    let run = project.run_folder().unwrap();
    docker(&["network", "connect", &network, cut_off]);
    assert_same_as_on_threads(&run, &project.experiment(), &[]);
    let owner = |path: &Path| fs::metadata(path).unwrap().uid();
    assert_eq!(owner(&run), owner(&project.folder.path().join("results")));

    let password = docker(&["exec", &redis, "cat", "/data/password"]);
    visible += &(logs + &docker(&["inspect", &redis, &coordinator, survivor]));
    assert!(password.len() >= 32 && !visible.contains(&password));
    assert!(docker(&["exec", &redis, "redis-cli", "ping"]).contains("NOAUTH"));
    assert_eq!(inspect(&redis, ".HostConfig.PortBindings | len"), "0");
    assert_eq!(inspect(survivor, ".Config.User"), "65532:65532");

    deploy_the_model(&project, &redis, &run);
    close_the_loop(&project, &redis);
    await_health(survivor);
    wait_until("the worker to return", || {
        works(&["docker", "exec", cut_off, "worker", "--health"])
    });
}

/// Pauses the workers after some trials, at a moment when the first two hold a job each.
fn pause_in_mid_run(project: &Project, redis: &str, workers: [&str; 3]) {
    wait_until("the first trials", || {
        project
            .run_folder()
            .is_some_and(|run| journal_length(&run) > SOME_TRIALS)
    });
    wait_until("both victims to hold a job", || {
        docker(&[&["pause"], &workers[..]].concat());
        // A worker is named after its host, which is its container's id.
        let holders = ask(redis, &["EVAL", HOLDERS, "0"]);
        let both = workers[..2].iter().all(|worker| holders.contains(worker));
        if !both {
            docker(&[&["unpause"], &workers[..]].concat());
        }
        both
    });
}

/// The `live` profile must forecast with the model that the run has just written.
fn deploy_the_model(project: &Project, redis: &str, run: &Path) {
    for amount in ["10", "20", "30", "40", "500"] {
        let command =
            format!("XADD events * t 1709285400 card 4011 channel online amount {amount}");
        ask(redis, &command.split(' ').collect::<Vec<_>>());
    }
    let mut up = project.compose(&["up", "--detach", "--no-deps", "forecaster"]);
    output(
        up.env("PORTENT_MODEL", run)
            .env("PORTENT_METRICS_PORT", free_port().to_string()),
    );
    wait_until("a match", || {
        ask(redis, &["XRANGE", "forecasts", "-", "+"]).contains("match")
    });
    await_health(&project.containers("forecaster")[0]);
}

/// The `adapt` profile must train on the history, and again on what its forecaster records.
fn close_the_loop(project: &Project, redis: &str) {
    output(&mut project.compose(&["stop", "--timeout", "0", "forecaster"]));
    ask(redis, &["FLUSHALL"]);
    let experiment = "name = 'loop'\ndata = { path = 'unused.csv', time = 't' }\n\
        pattern = { match = '[x == 2]', features = ['x'], horizon = 1 }\n\
        adapt = { every = '60s', start = '60s', when = 'always_retrain' }\n\
        study = [{ budget = 1 }]";
    fs::write(project.experiment(), experiment).unwrap();
    let results = project.folder.path().join("results");
    let rows = String::from_iter((0..90).map(|at| format!("{},{}\n", 1_700_000_000 + at, at % 3)));
    fs::write(results.join("history.csv"), format!("t,x\n{rows}")).unwrap();
    let mut up = project.compose(&["up", "--detach", "--no-deps", "adapter", "recorder"]);
    output(up.env("PORTENT_METRICS_PORT", free_port().to_string()));
    let add = "for at = 90, 130 do redis.call('XADD', 'events', '*', 't', 1700000000 + at, 'x', at % 3) end";
    ask(redis, &["EVAL", add, "0"]);
    wait_until("a second version", || {
        results.join("store/versions/2.json").exists()
    });
}
