//! The plan of a load test, as its TOML file gives it.

use std::path::{Path, PathBuf};
use std::time;

use portent_events::read::Duration;
use portent_events::simulate::Scenario;
use portent_failure::Failure;
use portent_live::{Address, Endpoint, SettingsFile};
use portent_model::engine::Extras;
use serde::Deserialize;
use toml::Spanned;

/// Every event is held in memory, with some 80 bytes of records beside it.
const MOST_EVENTS: f64 = 20e6;
const PATIENCE: time::Duration = time::Duration::from_secs(10);

/// Checked, with paths that hold from the working folder.
pub struct LoadPlan {
    pub folder: PathBuf,
    pub model: PathBuf,
    pub source: EventSource,
    pub target: TargetTable,
    pub phases: Vec<Phase>,
    pub seed: u64,
    pub patience: time::Duration,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlanFile {
    model: PathBuf,
    #[serde(default = "first_seed")]
    seed: u64,
    patience: Option<Duration>,
    source: EventSource,
    target: Spanned<TargetTable>,
    phase: Vec<Spanned<Phase>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum EventSource {
    Path(PathBuf),
    Simulate {
        scenario: Scenario,
        #[serde(default = "first_seed")]
        seed: u64,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetTable {
    pub input: Input,
    #[serde(default)]
    pub output: Output,
    /// Whether the forecaster runs with `--all`.
    #[serde(default = "yes")]
    pub all: bool,
    /// What to start in place of this program.
    #[serde(default)]
    pub command: Vec<String>,
    /// More arguments for `run`.
    #[serde(default)]
    pub arguments: Vec<String>,
}

#[derive(Deserialize, PartialEq)]
#[serde(try_from = "String")]
pub enum Input {
    File,
    Stdin,
    Tcp,
    Redis,
    Kafka,
    /// The port of a forecaster that is running already.
    RunningTcp(Address),
    /// The stream of a forecaster that is running already.
    RunningRedis(String),
    RunningKafka(String),
}

impl TryFrom<String> for Input {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match (&*text, text.parse()?) {
            ("file", _) => Ok(Self::File),
            ("stdin", _) => Ok(Self::Stdin),
            ("tcp", _) => Ok(Self::Tcp),
            ("redis", _) => Ok(Self::Redis),
            ("kafka", _) => Ok(Self::Kafka),
            (_, Endpoint::Kafka(topic)) => Ok(Self::RunningKafka(topic)),
            (_, Endpoint::Tcp(address)) => Ok(Self::RunningTcp(address)),
            (_, Endpoint::Redis(stream)) => Ok(Self::RunningRedis(stream)),
            _ => Err("the input is file, stdin, tcp, redis or kafka; \
                      for a running forecaster, tcp:[HOST:]PORT, redis:STREAM or kafka:TOPIC"
                .into()),
        }
    }
}

#[derive(Deserialize, Default)]
#[serde(try_from = "String")]
pub enum Output {
    #[default]
    Stdout,
    Redis,
    Kafka,
    RunningRedis(String),
    RunningKafka(String),
}

impl TryFrom<String> for Output {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match (&*text, text.parse()?) {
            ("stdout", _) => Ok(Self::Stdout),
            ("redis", _) => Ok(Self::Redis),
            (_, Endpoint::Redis(stream)) => Ok(Self::RunningRedis(stream)),
            ("kafka", _) => Ok(Self::Kafka),
            (_, Endpoint::Kafka(topic)) => Ok(Self::RunningKafka(topic)),
            _ => Err("the output is stdout, redis or kafka; \
                      for a running forecaster, redis:STREAM or kafka:TOPIC"
                .into()),
        }
    }
}

impl TargetTable {
    /// What `arguments` add to the outputs.
    pub fn extras(&self) -> Extras {
        let words = Vec::from_iter(self.arguments.iter().flat_map(|word| word.splitn(2, '=')));
        let lists = words.windows(2).filter(|pair| pair[0] == "--columns");
        Extras {
            columns: lists
                .flat_map(|pair| pair[1].split(','))
                .map(String::from)
                .collect(),
            explain: words.contains(&"--explain"),
            ..Extras::default()
        }
    }

    pub fn is_running(&self) -> bool {
        matches!(
            self.input,
            Input::RunningTcp(_) | Input::RunningRedis(_) | Input::RunningKafka(_)
        )
    }
}

#[derive(Deserialize, Clone)]
#[serde(deny_unknown_fields)]
pub struct Phase {
    pub name: Option<String>,
    pub duration: Duration,
    pub rate: Rate,
}

/// In events a second.
#[derive(Deserialize, Clone, Copy)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a rate is 1000, { from = 0, to = 1000 } or { poisson = 1000 }")]
pub enum Rate {
    Constant(f64),
    Ramp { from: f64, to: f64 },
    Poisson { poisson: f64 },
}

impl Rate {
    /// At the start and at the end of the phase.
    pub fn ends(self) -> [f64; 2] {
        match self {
            Self::Constant(rate) | Self::Poisson { poisson: rate } => [rate, rate],
            Self::Ramp { from, to } => [from, to],
        }
    }

    pub fn shape(self) -> &'static str {
        match self {
            Self::Constant(_) => "constant",
            Self::Ramp { .. } => "ramp",
            Self::Poisson { .. } => "poisson",
        }
    }
}

impl Phase {
    /// For a Poisson phase, the mean.
    pub fn events(&self) -> f64 {
        self.rate.ends().iter().sum::<f64>() / 2.0 * self.duration.seconds()
    }
}

impl LoadPlan {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let settings = SettingsFile::read(path)?;
        let file: PlanFile = settings.parse()?;
        let (mut events, mut seconds) = (0.0, 0.0);
        for phase in &file.phase {
            let rates = phase.get_ref().rate.ends();
            events += phase.get_ref().events();
            seconds += phase.get_ref().duration.seconds();
            let cause = if !rates.iter().all(|rate| *rate >= 0.0) {
                "a rate is a number of events a second, 0 or more"
            } else if events > MOST_EVENTS {
                "the limit is 20,000,000 events in a plan: shorten a phase, or lower its rate"
            } else if seconds > 366.0 * 86_400.0 {
                "the limit is a year for a plan"
            } else {
                continue;
            };
            return Err(settings.blame(phase.span(), cause));
        }
        if events < 1.0 {
            return Err(Failure::input("its phases send no event").about(path.display()));
        }

        let target = file.target.get_ref();
        let is_named = matches!(
            target.output,
            Output::RunningRedis(_) | Output::RunningKafka(_)
        );
        let cause = if target.is_running() != is_named {
            Some(
                "for a running forecaster, name its input and its output = \"redis:STREAM\" or \"kafka:TOPIC\"",
            )
        } else if target.is_running() && target.command.len() + target.arguments.len() > 0 {
            Some("a running forecaster takes no command and no arguments")
        } else {
            None
        };
        if let Some(cause) = cause {
            return Err(settings.blame(file.target.span(), cause));
        }

        let folder = settings.folder();
        Ok(Self {
            folder: folder.to_owned(),
            model: folder.join(file.model),
            source: match file.source {
                EventSource::Path(path) => EventSource::Path(folder.join(path)),
                simulated => simulated,
            },
            target: file.target.into_inner(),
            phases: file.phase.into_iter().map(Spanned::into_inner).collect(),
            seed: file.seed,
            patience: file.patience.map_or(PATIENCE, Into::into),
        })
    }
}

fn first_seed() -> u64 {
    1
}

fn yes() -> bool {
    true
}
