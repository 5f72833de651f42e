//! The arguments of `forecaster run`.

use std::path::PathBuf;

use portent_live::Address;
use portent_live::kafka::KafkaArgs;
use portent_model::engine;
use portent_queue::RedisArgs;

/// Forecast on a stream of events, and print matches and forecasts as JSON lines
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  forecaster run model.json new.csv --all
  tail -n +1 -f feed.csv | forecaster run model.json
  forecaster run model.json tcp:9000 --rules rules.toml --metrics 9100
  forecaster run model.json redis:events --output redis:forecasts --redis redis://127.0.0.1
  forecaster run model.json kafka:events --output kafka:forecasts --kafka 127.0.0.1:9092")]
pub struct Args {
    /// The model.json of a run. On a live input, a new one at this path is picked up
    pub(crate) model: PathBuf,

    /// A file, - for standard input, tcp:[HOST:]PORT, redis:STREAM or kafka:TOPIC
    #[arg(default_value = "-")]
    pub(crate) input: String,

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

    /// A TOML file that says when to call a webhook, send mail or add to a stream
    #[arg(long, value_name = "FILE")]
    pub(crate) rules: Option<PathBuf>,

    /// Serve /metrics and /health here
    #[arg(long, value_name = "[HOST:]PORT")]
    pub(crate) metrics: Option<Address>,

    /// Past this many live keys, forget the one that has been silent longest. It also limits the
    /// groups of each `by`, and the values of `unique`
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
