//! What happens to events once they are decoded, whichever input they came from.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use portent_events::read::Decoded;
use portent_failure::Failure;
use portent_live::Entry;
use portent_model::Deployment;
use portent_model::engine::{Engine, Tally};

use crate::Args;
use crate::metrics::{Counts, Metrics};
use crate::outputs::{Id, Outputs};
use crate::rules::{Outbox, Rules};
use crate::sink::Sink;
use crate::throttle::Throttle;

/// The share of unknown symbols is looked at after this many events, and at the end.
const SYMBOLS_A_CHECK: u64 = 1000;
/// Unknown symbols are common where more than one event in this many has one.
const COMMON_UNKNOWN: u64 = 10;

pub struct Service {
    pub engine: Engine,
    outputs: Outputs,
    pub sparse: bool,
    sink: Box<dyn Sink>,
    metrics: Metrics,
    counts: Counts,
    /// The latest time of each open pipe or client, and when it was heard from.
    senders: HashMap<String, (i64, Instant)>,
    samples: Vec<Weak<Sample>>,
    /// The counts when the share of unknown symbols was last looked at.
    symbols_checked: Tally,
    unknown_symbols: Throttle,
    pub closed: bool,
    /// Why the sink takes no more.
    pub broken: Option<Failure>,
}

/// A line that shows which columns an open input has.
pub struct Sample {
    pub input: String,
    pub line: Vec<u8>,
}

impl Service {
    pub fn new(
        engine: Engine,
        rules: Option<Rules>,
        sink: Box<dyn Sink>,
        metrics: &Metrics,
        args: &Args,
    ) -> Self {
        Self {
            engine,
            outputs: Outputs {
                rules,
                all: args.all,
                ..Outputs::default()
            },
            sparse: args.sparse,
            sink,
            metrics: metrics.clone(),
            counts: Counts::default(),
            senders: HashMap::new(),
            samples: Vec::new(),
            symbols_checked: Tally::default(),
            unknown_symbols: Throttle::default(),
            closed: false,
            broken: None,
        }
    }

    /// Runs the events. An output's id is that of its row in `entries`, or without those
    /// its row's number since the start.
    pub fn take(&mut self, Decoded { batch, bad, .. }: Decoded, entries: Option<&[Entry]>) {
        if self.closed {
            return;
        }
        for error in bad {
            self.skip(error);
        }
        for row in 0..batch.len() {
            self.counts.events += 1;
            let id = entries.map_or(Id::Number(self.counts.events), |all| {
                Id::Entry(&all[row].id)
            });
            self.engine
                .step(&batch, row, |outcome| self.outputs.take(outcome, id));
        }
    }

    pub fn skip(&mut self, cause: impl Display) {
        self.outputs.skip(cause);
    }

    pub fn outbox(&self) -> Option<&Outbox> {
        self.outputs.rules.as_ref().map(Rules::outbox)
    }

    /// Notes the time that a sender has reached, or None once it has gone. No key expires by a later
    /// time than that of the slowest, unless it has been silent for as long as a key lives.
    pub fn follow_sender(&mut self, name: &str, time: Option<i64>) {
        let (Some(lifetime), now) = (self.engine.key_lifetime(), Instant::now()) else {
            return;
        };
        match time {
            Some(time) => self.senders.insert(name.to_owned(), (time, now)),
            None => self.senders.remove(name),
        };
        let lifetime = Duration::from_micros(lifetime.unsigned_abs());
        let awake = self
            .senders
            .values()
            .filter(|(_, heard)| now - *heard < lifetime);
        self.engine.hold_clock(awake.map(|&(time, _)| time).min());
    }

    /// Counts events that the input lost before they could be read.
    pub fn miss(&mut self, count: u64, input: impl Display) {
        self.counts.deleted += count;
        tracing::warn!("{input}: {count} entries were trimmed or deleted before they were read");
    }

    /// Writes out all that is due to the events which `arrived` then, however long that takes.
    pub fn flush(&mut self, arrived: Instant) -> Result<(), Failure> {
        if let Some(failure) = &self.broken {
            return Err(failure.clone());
        }
        if !self.outputs.lines.is_empty() {
            self.metrics.start_writing();
            let written = self.sink.write(&self.outputs.lines, &self.metrics);
            self.outputs.lines.clear();
            self.broken = written.clone().err();
            written?;
        }
        let (tally, keys) = (self.engine.tally(), self.engine.live_keys());
        if tally.evicted_keys > 0 && self.counts.tally.evicted_keys == 0 {
            tracing::warn!("past --max-keys {keys}, the oldest keys lose their partial matches");
        }
        self.check_symbols(SYMBOLS_A_CHECK);
        (self.counts.tally, self.counts.keys, self.counts.bad) = (tally, keys, self.outputs.bad);
        self.metrics.publish(self.counts, arrived.elapsed());
        Ok(())
    }

    /// Warns if unknown symbols were common since the last look, once `enough` events have come.
    fn check_symbols(&mut self, enough: u64) {
        let (now, before) = (self.engine.tally(), self.symbols_checked);
        let events = now.forecasts + now.matches - before.forecasts - before.matches;
        if events < enough {
            return;
        }
        self.symbols_checked = now;
        let unknown = now.unknown_symbols - before.unknown_symbols;
        if unknown * COMMON_UNKNOWN > events {
            self.unknown_symbols.warn(format_args!(
                "{unknown} of the last {events} events have a symbol that training never saw, so \
                 their forecasts are poor: spell the features' values as in the training data, or \
                 train again"
            ));
        }
    }

    /// For as long as the result is kept, no model is deployed that this input could not feed.
    pub fn hold(&mut self, sample: Sample) -> Arc<Sample> {
        let sample = Arc::new(sample);
        self.samples.retain(|held| held.strong_count() > 0);
        self.samples.push(Arc::downgrade(&sample));
        sample
    }

    /// Changes the model between two events. Returns whether the keys carry over.
    pub fn deploy(&mut self, deployment: &Arc<Deployment>) -> Result<bool, Failure> {
        for sample in self.samples.iter().filter_map(Weak::upgrade) {
            let read =
                |model: &Deployment, sparse| model.decoder(&sample.input, &sample.line, sparse);
            // A record that leaves out values of the old model's proves nothing about the new.
            let sparse = self.sparse || read(self.engine.deployment(), false).is_err();
            read(deployment, sparse)?;
        }
        if let Some(rules) = &self.outputs.rules {
            rules.check(&deployment.model)?;
        }
        Ok(self.engine.deploy(deployment.clone()))
    }

    /// Answers an event that is waiting for the next to bear out its time, since none will come.
    pub fn finish(&mut self) -> Result<(), Failure> {
        let id = Id::Number(self.counts.events);
        self.engine.finish(|outcome| self.outputs.take(outcome, id));
        self.flush(Instant::now())
    }

    /// The end of a file or pipe: no forecast can still come true. `help` is for an input of which
    /// nothing could be read.
    pub fn end_input(&mut self, name: &str, help: Option<&str>) -> Result<(), Failure> {
        self.finish()?;
        self.engine.end_sequences();
        let (events, late) = (self.counts.events, self.engine.tally().late);
        // A few late events are a fact of life, and a small file says little by its share.
        if late > events / 2 || late > (events / 4).max(10) {
            let cause = format!("{late} of its {events} events are late, and were skipped");
            let help = match self.engine.is_ordered() {
                true => {
                    "a timer or `by` needs the events of all keys in one order: sort them by time"
                }
                false => {
                    "the forecaster takes events as they stand: sort them by time, oldest first"
                }
            };
            return Err(Failure::input(cause).about(name).help(help));
        }
        if events == 0 && self.outputs.bad > 0 {
            return Err(Failure::input("no event could be read")
                .about(name)
                .help_if_any(help));
        }
        Ok(())
    }

    /// Takes no more events, gives the rules' notices their last chance, and sums up.
    pub fn close(&mut self) {
        if std::mem::replace(&mut self.closed, true) {
            return;
        }
        if let Some(outbox) = self.outbox() {
            outbox.close();
        }
        self.check_symbols(COMMON_UNKNOWN);
        let (events, bad) = (self.counts.events, self.outputs.bad);
        let tally = self.engine.tally();
        if events + bad == 0 {
            return;
        }
        let confusion = tally.confusion;
        tracing::info!(
            events,
            forecasts = tally.forecasts,
            matches = tally.matches,
            bad,
            late = tally.late,
            expired_keys = tally.expired_keys,
            evicted_keys = tally.evicted_keys,
            tp = confusion.tp,
            fp = confusion.fp,
            tn = confusion.tn,
            "fn" = confusion.fn_,
            mcc = confusion.mcc(),
            "finished"
        );
    }
}
