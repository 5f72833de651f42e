//! `forecaster run`: joins an input, the engine, an output and the rules, until told to stop.

mod http;
mod input;
mod metrics;
mod reload;
mod service;
mod sink;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;

use portent_queue::RedisArgs;

use self::input::Input;
pub use self::input::checkpoint_keys;
use self::metrics::Metrics;
use self::reload::Watch;
use self::service::Service;
use self::sink::Sink;
use crate::endpoint::{Address, Endpoint, RedisStream};
use crate::engine::Deployed;
use crate::engine::{self, Deployment, Engine};
use crate::failure::Failure;
use crate::rules::{Outbox, Rules};
use crate::stop::Stop;

/// Opens the log line that says that events may be sent. The input's name follows.
pub const READY: &str = "ready for events from ";

/// Forecast on a stream of events, and print matches and forecasts as JSON lines
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  forecaster run model.json new.csv --all
  tail -n +1 -f feed.csv | forecaster run model.json
  forecaster run model.json tcp:9000 --rules rules.toml --metrics 9100
  forecaster run model.json redis:events --output redis:forecasts --redis redis://127.0.0.1")]
pub struct Args {
    /// The model.json of a run. On a live input, a new one at this path is picked up
    model: PathBuf,

    /// A file, - for standard input, tcp:[HOST:]PORT or redis:STREAM
    #[arg(default_value = "-")]
    input: String,

    /// Give every forecast, not only those with which a key's turns positive
    #[arg(long)]
    all: bool,

    /// - for standard output, or redis:STREAM
    #[arg(long, default_value = "-")]
    output: String,

    /// A TOML file that says when to call a webhook, send mail or add to a stream
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,

    /// Serve /metrics and /health here
    #[arg(long, value_name = "[HOST:]PORT")]
    metrics: Option<Address>,

    /// Past this many live keys, forget the one that has been silent longest
    #[arg(long, value_name = "N", default_value_t = engine::DEFAULT_MAX_KEYS)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000_000))]
    max_keys: u32,

    /// Past this many TCP clients, the next waits for one to leave
    #[arg(long, value_name = "N", default_value_t = 1000)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    max_clients: u16,

    /// Accept a first JSON record or Redis entry that leaves out a column in use
    #[arg(long)]
    sparse: bool,

    /// The consumer group of a Redis input, which also names its checkpoint
    #[arg(long, value_name = "NAME", default_value = "forecaster")]
    group: String,

    #[command(flatten)]
    redis: RedisArgs,
}

/// What the threads of a running forecaster share.
#[derive(Clone)]
struct Shared {
    /// Whoever has events takes the lock until their outputs are written. So a slow consumer
    /// holds up every input, and no queue can grow.
    service: Arc<Mutex<Service>>,
    metrics: Metrics,
    stop: Stop,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let server = args.redis.url();
    let server = server.map_err(|error| Failure::Input(error.to_string()))?;
    let stream = |name: String| RedisStream::new(server.as_ref(), &name);
    let parse = |what, text: &str| text.parse().map_err(|cause| Failure::input(what, cause));
    let (from, to): (Endpoint, Endpoint) = (
        parse("INPUT", &args.input)?,
        parse("--output", &args.output)?,
    );
    if from == to && to != Endpoint::Standard {
        return Err(Failure::input("--output", "it must differ from the input"));
    }

    let watch = Watch::new(&args.model);
    let deployment = Arc::new(Deployment::open(&args.model)?);
    let rules = args.rules.as_deref();
    let rules = rules.map(|path| Rules::start(path, &deployment.model, server.as_ref()));
    let rules = rules.transpose()?;
    let input = match from {
        Endpoint::Standard => Input::Standard,
        Endpoint::File(path) => Input::at(path),
        Endpoint::Tcp(address) => Input::Tcp(address, args.max_clients.into()),
        Endpoint::Redis(name) => Input::Redis(stream(name)?, args.group),
    };
    let sink = match to {
        Endpoint::Standard => Sink::Standard,
        Endpoint::Redis(name) => Sink::redis(stream(name)?)?,
        _ => return Err(Failure::input("--output", "give - or redis:STREAM")),
    };

    let metrics = Metrics::new(&deployment, rules.as_ref().map(Rules::outbox));
    if let Some(address) = args.metrics {
        http::serve(&address, metrics.clone())?;
    }
    let options = engine::Options {
        max_keys: args.max_keys,
        cool_down: rules.as_ref().map_or(0, Rules::longest_cool_down),
        checkpointed: matches!(input, Input::Redis(..)),
    };
    let outbox = rules.as_ref().map(|rules| rules.outbox().clone());
    let mut service = Service::new(Engine::new(deployment, options), rules, sink, &metrics);
    (service.all, service.sparse) = (args.all, args.sparse);
    let shared = Shared {
        service: Arc::new(Mutex::new(service)),
        metrics,
        stop: Stop::on_signals(move || outbox.iter().for_each(Outbox::abandon))?,
    };

    if !matches!(input, Input::File(_)) {
        watch.start(shared.clone());
    }
    // Signals go to the main thread, where they would break off an exchange with Redis.
    thread::scope(|scope| {
        scope.spawn(|| {
            if let Err(failure) = input.read(&shared) {
                shared.stop.request(Err(failure));
            }
        });
    });
    let ending = shared.stop.wait();
    crate::lock(&shared.service).close(&shared.stop);
    if shared.stop.is_forced() {
        return Err(Failure::Interrupted);
    }
    ending
}
