//! Internal. The forecaster runs tuned models on live streams.
//!
//! ```text
//! input ─► service ─► partition ─► engines ─► outputs ─► sink
//!             └─► recording                     └─► KPIs, rules ─► outbox ─► webhook, mail, Redis, Kafka
//! ```
//!
//! The metrics and the console look on from the side.

mod arguments;
mod console;
mod http;
mod input;
mod kafka;
mod metrics;
mod outputs;
mod partition;
mod program;
mod recorder;
mod reload;
mod rules;
mod service;
mod sink;
mod stop;
mod summary;
mod throttle;

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use portent_failure::Failure;
use portent_live::lock;
use portent_model::Deployment;
use portent_model::engine::{self, Extras};
use portent_results::recording::Recording;

pub use self::arguments::Args;
use self::input::{Input, InputKind};
use self::kafka::Kafka;
use self::metrics::Metrics;
pub use self::program::main;
use self::reload::Watch;
use self::rules::{Outbox, Rules, Surroundings};
use self::service::Service;
pub use self::stop::Stop;
pub use self::summary::judge_input;

/// How long a failing receiver may hold up an input whose senders are waiting: a pipe, or TCP.
const SENDERS_PATIENCE: Duration = Duration::from_secs(10);
/// How often `--clock` looks at such an input.
const TICK: Duration = Duration::from_millis(100);
/// How soon readers of a recording see its new rows.
const PUBLISH_EVERY: Duration = Duration::from_secs(1);

/// An input, the models, a sink and the rules, joined and ready to run.
pub struct Forecaster {
    input: Box<dyn Input>,
    watches: Vec<Watch>,
    extras: Extras,
    follows_clock: bool,
    shared: Shared,
    outbox: Option<Outbox>,
    /// They serve the metrics and the console until they are dropped.
    _servers: [Option<tokio::runtime::Runtime>; 2],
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
    /// Checks the arguments, the models and the rules. It reads no event.
    pub fn new(args: &Args, stop: &Stop) -> Result<Self, Failure> {
        let server = args.redis.url().map_err(Failure::input)?;
        let kafka = Kafka::new(args.kafka.cluster()?);
        let (from, to) = args.endpoints()?;
        let watches = Vec::from_iter([&args.model].into_iter().chain(&args.also).map(Watch::new));
        let models: Vec<Deployment> = watches.iter().map(Watch::open).collect::<Result<_, _>>()?;
        args.check(&models)?;

        let mut limits = args.limits(&from);
        let surroundings = Surroundings {
            model: &models[0].model,
            limits,
            redis: server.as_ref(),
            kafka: &kafka.cluster,
            stop,
        };
        let read_rules = |path| Rules::read(path, &surroundings);
        let mut rules = args.rules.as_deref().map(read_rules).transpose()?;
        for (rules, model) in rules
            .iter()
            .flat_map(|r| models.iter().map(move |m| (r, m)))
        {
            rules.check(&model.model)?;
        }
        let extras = args.extras(&models, rules.as_ref());
        let with_extras = |model: Deployment| model.with(extras.clone()).map(Arc::new);
        let models: Vec<_> = models
            .into_iter()
            .map(with_extras)
            .collect::<Result<_, _>>()?;

        let input = input::open(from, args, server.as_ref(), &kafka)?;
        if let Some(rules) = rules.as_mut().filter(|_| input.kind().has_senders()) {
            rules.patience = SENDERS_PATIENCE;
        }
        let outbox = rules.as_ref().map(|rules| rules.outbox.clone());
        let metrics = Metrics::new(&models, outbox.clone());
        let sink = sink::open(to, server.as_ref(), &kafka, input.kind(), &metrics, stop)?;
        limits.time_matters = rules
            .as_ref()
            .is_some_and(|rules| rules.tracker.time_matters());
        let options = engine::Options {
            limits,
            cool_down: rules.as_ref().map_or(0, Rules::longest_cool_down),
            recent: args.recent,
            is_watched: args.console.console.is_some(),
        };
        let layout = console::Layout::new(args, rules.as_ref());
        let mut service = Service::new(models, options, rules, sink, &metrics, args);
        service.recording = args.recording()?;
        let shared = Shared {
            service: Arc::new(Mutex::new(service)),
            metrics,
            stop: stop.clone(),
        };
        let serve_metrics = |address| shared.metrics.serve(address);
        Ok(Self {
            _servers: [
                args.metrics.as_ref().map(serve_metrics).transpose()?,
                console::serve(&args.console, layout, &shared)?,
            ],
            input,
            watches,
            extras,
            follows_clock: args.clock,
            shared,
            outbox,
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
        let (shared, stop, kind) = (&self.shared, &self.shared.stop, self.input.kind());
        if kind != InputKind::File {
            for (model, watch) in self.watches.into_iter().enumerate() {
                watch.start(model, self.extras.clone(), shared);
            }
        }
        // Redis and Kafka know for themselves when they have nothing more.
        if self.follows_clock && kind.has_senders() {
            let own = shared.clone();
            stop.spawn(move || own.stop.on_failure(|| own.follow_clock()));
        }
        if lock(&shared.service).recording.is_some() {
            let own = shared.clone();
            stop.spawn(move || own.stop.on_failure(|| own.publish_recording()));
        }
        stop.on_failure(|| self.input.read(shared));
        let ending = stop.wait();
        if shared.service.is_poisoned() {
            self.outbox.iter().for_each(Outbox::abandon);
            return ending;
        }
        let service = &mut *lock(&shared.service);
        // No checkpoint keeps the events that wait for later ones.
        let finished = if kind.has_senders() {
            service.finish()
        } else {
            Ok(())
        };
        let was_whole = service.broken.is_none();
        service.record(Recording::finish_file);
        let recorded = service
            .broken
            .clone()
            .filter(|_| was_whole)
            .map_or(Ok(()), Err);
        service.close();
        ending.and(finished).and(recorded)
    }
}

impl Shared {
    fn publish_recording(&self) -> Result<(), Failure> {
        while !self.stop.is_requested() {
            thread::sleep(PUBLISH_EVERY);
            let service = &mut *lock(&self.service);
            service.record(Recording::publish);
            service.broken.clone().map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    fn follow_clock(&self) -> Result<(), Failure> {
        while !self.stop.is_requested() {
            thread::sleep(TICK);
            let service = &mut *lock(&self.service);
            service.pass_silence(0);
            service.flush(Instant::now())?;
        }
        Ok(())
    }
}
