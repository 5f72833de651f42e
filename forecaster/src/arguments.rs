//! The arguments of `forecaster run`.

use std::path::PathBuf;

use portent_events::Duration;
use portent_events::internal::Limits;
use portent_failure::Failure;
use portent_live::kafka::KafkaArgs;
use portent_live::{Address, Endpoint};
use portent_model::Deployment;
use portent_model::engine::{self, Extras, Reach};
use portent_queue::RedisArgs;
use portent_results::recording::Recording;

use crate::console::ConsoleArgs;
use crate::rules::Rules;

/// Forecast on a stream of events, and print matches and forecasts as JSON lines
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  forecaster run model.json new.csv --all
  tail -n +1 -f feed.csv | forecaster run model.json
  forecaster run model.json tcp:9000 --rules rules.toml --metrics 9100 --console 8000
  forecaster run model.json redis:events --output redis:forecasts --redis redis://127.0.0.1
  forecaster run model.json kafka:events --output kafka:forecasts --kafka 127.0.0.1:9092")]
pub struct Args {
    /// The model.json of a run. On a live input, a new one at this path is picked up
    pub(crate) model: PathBuf,

    /// A file, - for standard input, tcp:[HOST:]PORT, redis:STREAM or kafka:TOPIC
    #[arg(default_value = "-")]
    pub(crate) input: String,

    /// One more model on the same input. Outputs then name their model
    #[arg(long, value_name = "MODEL")]
    pub(crate) also: Vec<PathBuf>,

    /// Hold events this long, in the stream's time, and take them in time order
    #[arg(long, value_name = "DURATION")]
    lateness: Option<Duration>,

    /// While the input is silent, let the wall clock move the stream's time on
    #[arg(long)]
    pub(crate) clock: bool,

    /// What recent_mcc covers: a duration, or a number of truths
    #[arg(long, value_name = "DURATION|N", default_value = "10000")]
    pub(crate) recent: Reach,

    /// Give every forecast, not only those with which a key's turns positive
    #[arg(long)]
    pub(crate) all: bool,

    /// Add these columns or definitions to every output
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) columns: Vec<String>,

    /// Add to each forecast the three values that moved its probability most
    #[arg(long)]
    pub(crate) explain: bool,

    /// - for standard output, redis:STREAM or kafka:TOPIC
    #[arg(long, default_value = "-")]
    pub(crate) output: String,

    /// A TOML file of KPIs, and of rules that call a webhook, send mail, or add to a stream or topic
    #[arg(long, value_name = "FILE")]
    pub(crate) rules: Option<PathBuf>,

    /// Also store the events in this folder, as Parquet that [data] can name
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,

    /// Delete recorded events once they are this old, in the stream's time
    #[arg(long, value_name = "DURATION", requires = "record")]
    keep: Option<Duration>,

    /// Serve /metrics and /health here
    #[arg(long, value_name = "[HOST:]PORT")]
    pub(crate) metrics: Option<Address>,

    #[command(flatten)]
    pub(crate) console: ConsoleArgs,

    /// Past this many live keys, forget the one that has been silent longest. It also limits the
    /// groups of each `by`, the values of `unique`, and the events that --lateness holds
    #[arg(long, value_name = "N", default_value_t = engine::DEFAULT_MAX_KEYS)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000_000))]
    pub(crate) max_keys: u32,

    /// Past this many TCP clients, the next waits for one to leave
    #[arg(long, value_name = "N", default_value_t = 1000)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    pub(crate) max_clients: u16,

    /// Accept a first JSON record or Redis entry that leaves out a column in use
    #[arg(long)]
    pub(crate) sparse: bool,

    /// The consumer group of a Redis or Kafka input, which also names its checkpoint
    #[arg(long, value_name = "NAME", default_value = "forecaster")]
    pub(crate) group: String,

    #[command(flatten)]
    pub(crate) redis: RedisArgs,

    #[command(flatten)]
    pub(crate) kafka: KafkaArgs,
}

impl Args {
    /// The input, and the output.
    pub(crate) fn endpoints(&self) -> Result<(Endpoint, Endpoint), Failure> {
        let endpoint = |name: &str, text: &str| {
            let parsed = text.parse::<Endpoint>();
            parsed.map_err(|cause| Failure::input(cause).about(name))
        };
        let (from, to) = (
            endpoint("INPUT", &self.input)?,
            endpoint("--output", &self.output)?,
        );
        let cause = match (&from, &to) {
            _ if from == to && to != Endpoint::Standard => "it must differ from the input",
            (Endpoint::Kafka(_), Endpoint::Kafka(topic)) if *topic == self.state_topic() => {
                "the group keeps its state in this topic"
            }
            _ => return Ok((from, to)),
        };
        Err(Failure::input(cause).about("--output"))
    }

    pub(crate) fn state_topic(&self) -> String {
        format!("{}-state", self.group)
    }

    /// Whether the options can work with these models.
    pub(crate) fn check(&self, models: &[Deployment]) -> Result<(), Failure> {
        let timed = [
            ("--lateness", self.lateness.is_some()),
            ("--clock", self.clock),
            ("--record", self.record.is_some()),
            (
                "--recent with a duration",
                matches!(self.recent, Reach::Time(_)),
            ),
        ];
        let timed = timed.into_iter().find(|&(_, is_given)| is_given);
        for (index, Deployment { model, .. }) in models.iter().enumerate() {
            let name = &model.name;
            if let Some((option, _)) = timed.filter(|_| !model.tables.data.has_time()) {
                let cause =
                    format!("{option} needs a time, and the model {name} has no time column");
                return Err(Failure::input(cause));
            }
            if models[..index]
                .iter()
                .any(|earlier| earlier.model.name == *name)
            {
                let cause =
                    format!("two models are called {name}, so their outputs would look alike");
                let help = "run one experiment under another name, with --set name=NAME";
                return Err(Failure::input(cause).about("--also").help(help));
            }
        }
        Ok(())
    }

    pub(crate) fn recording(&self) -> Result<Option<Recording>, Failure> {
        let open = |folder| Recording::open(folder, self.keep.map(Duration::microseconds));
        self.record.as_deref().map(open).transpose()
    }

    pub(crate) fn limits(&self, input: &Endpoint) -> Limits {
        Limits {
            max_keys: self.max_keys as usize,
            checkpointed: matches!(input, Endpoint::Redis(_) | Endpoint::Kafka(_)),
            lateness: self.lateness.map_or(0, Duration::microseconds),
            time_matters: false,
        }
    }

    pub(crate) fn extras(&self, models: &[Deployment], rules: Option<&Rules>) -> Extras {
        let is_named = models.len() > 1;
        let definitions = models.iter().flat_map(|one| one.model.tables.define.keys());
        Extras {
            columns: self.columns.iter().map(|name| name.trim().into()).collect(),
            unprinted: rules.map_or_else(Vec::new, |rules| rules.event_columns.clone()),
            defined_elsewhere: definitions.filter(|_| is_named).cloned().collect(),
            explain: self.explain,
            is_named,
            records: self.record.is_some(),
        }
    }
}
