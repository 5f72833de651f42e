//! Internal. The forecaster runs a tuned model on live streams.
//!
//! ```text
//! input ─► service ─► engine ─► sink
//!                       └─► rules ─► outbox ─► webhook, mail, Redis
//! ```

mod arguments;
mod input;
mod kafka;
mod metrics;
mod outputs;
mod reload;
mod rules;
mod service;
mod sink;
mod stop;
mod throttle;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use portent_failure::Failure;
use portent_live::{Endpoint, lock};
use portent_model::engine::{self, Engine};

pub use self::arguments::Args;
use self::input::{Input, InputKind};
use self::kafka::Kafka;
use self::metrics::Metrics;
use self::reload::Watch;
use self::rules::{Outbox, Rules};
use self::service::Service;
pub use self::stop::Stop;

/// How long a failing receiver may hold up an input whose senders are waiting: a pipe, or TCP.
const SENDERS_PATIENCE: Duration = Duration::from_secs(10);

/// An input, a model, a sink and the rules, joined and ready to run.
pub struct Forecaster {
    input: Box<dyn Input>,
    watch: Watch,
    shared: Shared,
    outbox: Option<Outbox>,
    /// Serves the metrics until it is dropped.
    _http: Option<tokio::runtime::Runtime>,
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

impl Forecaster {
    /// Checks the arguments, the model and the rules. It reads no event.
    pub fn new(args: &Args, stop: &Stop) -> Result<Self, Failure> {
        let server = args.redis.url().map_err(Failure::input)?;
        let kafka = Kafka::new(args.kafka.cluster()?);
        let endpoint = |name: &str, text: &str| {
            let parsed = text.parse::<Endpoint>();
            parsed.map_err(|cause| Failure::input(cause).about(name))
        };
        let (from, to) = (
            endpoint("INPUT", &args.input)?,
            endpoint("--output", &args.output)?,
        );
        if from == to && to != Endpoint::Standard {
            return Err(Failure::input("--output: it must differ from the input"));
        }

        let extras = engine::Extras {
            columns: args.columns.iter().map(|name| name.trim().into()).collect(),
            explain: args.explain,
        };
        let watch = Watch::new(&args.model, extras);
        let deployment = watch.open()?;
        let start = |path| Rules::start(path, &deployment.model, server.as_ref(), stop);
        let mut rules = args.rules.as_deref().map(start).transpose()?;
        let outbox = rules.as_ref().map(|rules| rules.outbox().clone());
        let input = input::open(from, args, server.as_ref())?;
        if let Some(rules) = &mut rules
            && matches!(input.kind(), InputKind::Pipe | InputKind::Clients)
        {
            rules.patience = SENDERS_PATIENCE;
        }

        let metrics = Metrics::new(&deployment, outbox.clone());
        let sink = sink::open(to, server.as_ref(), &kafka, input.kind(), &metrics, stop)?;
        let http = args.metrics.as_ref().map(|address| metrics.serve(address));
        let options = engine::Options {
            max_keys: args.max_keys,
            cool_down: rules.as_ref().map_or(0, Rules::longest_cool_down),
            checkpointed: input.kind() == InputKind::Log,
        };
        let service = Service::new(
            Engine::new(deployment, options),
            rules,
            sink,
            &metrics,
            args,
        );
        Ok(Self {
            input,
            watch,
            shared: Shared {
                service: Arc::new(Mutex::new(service)),
                metrics,
                stop: stop.clone(),
            },
            outbox,
            _http: http.transpose()?,
        })
    }

    /// Returns a call that moves all waiting notices to their file, for a program that is about to
    /// end without waiting for [`Self::run`].
    pub fn last_act(&self) -> impl FnOnce() + Send + use<> {
        let outbox = self.outbox.clone();
        move || outbox.iter().for_each(Outbox::abandon)
    }

    /// Runs until the input ends, something fails, or a stop is requested.
    pub fn run(self) -> Result<(), Failure> {
        let (shared, stop) = (&self.shared, &self.shared.stop);
        if self.input.kind() != InputKind::File {
            self.watch.start(shared);
        }
        stop.on_failure(|| self.input.read(shared));
        let ending = stop.wait();
        if shared.service.is_poisoned() {
            self.outbox.iter().for_each(Outbox::abandon);
        } else {
            lock(&shared.service).close();
        }
        ending
    }
}
