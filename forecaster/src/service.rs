//! What happens to events once they are decoded, whichever input they came from.

use std::fmt::Display;
use std::sync::{Arc, Weak};
use std::time::Instant;

use portent_events::format_time;
use portent_events::read::Decoded;
use portent_failure::Failure;
use portent_live::Entry;
use portent_model::Deployment;
use portent_model::engine::{Engine, LONGEST_KEY, Outcome, Tally};

use crate::Args;
use crate::metrics::{Counts, Metrics};
use crate::rules::Rules;
use crate::sink::Sink;
use crate::throttle::Throttle;

/// The share of unknown symbols is looked at after this many events, and at the end.
const SYMBOLS_A_CHECK: u64 = 1000;
/// Unknown symbols are common where more than one event in this many has one.
const COMMON_UNKNOWN: u64 = 10;

pub struct Service {
    pub engine: Engine,
    pub rules: Option<Rules>,
    all: bool,
    pub sparse: bool,
    sink: Box<dyn Sink>,
    metrics: Metrics,
    /// Output lines that the sink has not had yet.
    lines: Vec<u8>,
    counts: Counts,
    skips: Throttle,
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
            rules,
            all: args.all,
            sparse: args.sparse,
            sink,
            metrics: metrics.clone(),
            lines: Vec::new(),
            counts: Counts::default(),
            skips: Throttle::default(),
            samples: Vec::new(),
            symbols_checked: Tally::default(),
            unknown_symbols: Throttle::default(),
            closed: false,
            broken: None,
        }
    }

    /// Runs the events. An output's id is that of its row in `entries`, or without those
    /// its event's number since the start.
    pub fn take(&mut self, Decoded { batch, bad, .. }: Decoded, entries: Option<&[Entry]>) {
        if self.closed {
            return;
        }
        for error in bad {
            self.skip(error);
        }
        let mut digits = itoa::Buffer::new();
        for row in 0..batch.len() {
            self.counts.events += 1;
            match self.engine.step(&batch, row) {
                Outcome::Output(output, cool_downs) => {
                    let is_wanted = self.all || output.is_news();
                    if !is_wanted && self.rules.is_none() {
                        continue;
                    }
                    let id = match entries {
                        Some(entries) => &entries[row].id,
                        None => digits.format(self.counts.events),
                    };
                    if is_wanted {
                        output.write(id, &mut self.lines);
                        self.lines.push(b'\n');
                    }
                    if let Some(rules) = &mut self.rules {
                        rules.apply(&output, id, cool_downs);
                    }
                }
                Outcome::Ignored => {}
                Outcome::Late => {
                    self.counts.late += 1;
                    self.skips.warn(format_args!(
                        "skipped a late event: key {:?} has had a later one than {}",
                        batch.key(row),
                        format_time(batch.times[row])
                    ));
                }
                Outcome::LongKey => self.skip(format_args!("its key is over {LONGEST_KEY} bytes")),
            }
        }
    }

    pub fn skip(&mut self, cause: impl Display) {
        self.counts.bad += 1;
        self.skips
            .warn(format_args!("skipped a bad event: {cause}"));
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
        if !self.lines.is_empty() {
            self.metrics.start_writing();
            let written = self.sink.write(&self.lines, &self.metrics);
            self.lines.clear();
            self.broken = written.clone().err();
            written?;
        }
        let (tally, keys) = (self.engine.tally(), self.engine.live_keys());
        if tally.evicted_keys > 0 && self.counts.tally.evicted_keys == 0 {
            tracing::warn!("past --max-keys {keys}, the oldest keys lose their partial matches");
        }
        self.check_symbols(SYMBOLS_A_CHECK);
        (self.counts.tally, self.counts.keys) = (tally, keys);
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
        if let Some(rules) = &self.rules {
            rules.check(&deployment.model)?;
        }
        Ok(self.engine.deploy(deployment.clone()))
    }

    /// The end of a file or pipe: no forecast can still come true.
    pub fn end_input(&mut self, name: &str) -> Result<(), Failure> {
        self.engine.end_sequences();
        let Counts { events, late, .. } = self.counts;
        // A few late events are a fact of life, and a small file says little by its share.
        if late > events / 2 || late > (events / 4).max(10) {
            let cause = format!("{late} of its {events} events are late, and were skipped");
            let help = "the forecaster takes events as they stand: sort them by time, oldest first";
            return Err(Failure::input(cause).about(name).help(help));
        }
        if events == 0 && self.counts.bad > 0 {
            return Err(Failure::input("no event could be read").about(name));
        }
        Ok(())
    }

    /// Takes no more events, gives the rules' notices their last chance, and sums up.
    pub fn close(&mut self) {
        if std::mem::replace(&mut self.closed, true) {
            return;
        }
        if let Some(rules) = &self.rules {
            rules.outbox().close();
        }
        self.check_symbols(COMMON_UNKNOWN);
        let Counts {
            events, bad, late, ..
        } = self.counts;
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
            late,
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
