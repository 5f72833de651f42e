//! What happens to events once they are decoded, whichever input they came from.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use portent_failure::Failure;
use portent_model::Deployment;
use portent_model::engine::{Engine, Options, Tally};
use portent_results::recording::Recording;

use crate::Args;
use crate::input::Rows;
use crate::metrics::{Counts, Metrics, ModelCounts};
use crate::outputs::{Ids, Outputs};
use crate::partition::Partition;
use crate::recorder::recorded;
use crate::rules::{Outbox, Rules};
use crate::sink::Sink;
use crate::summary::Summary;

pub struct Service {
    /// The first is the main one.
    pub models: Vec<Arc<Deployment>>,
    /// An input other than Kafka has the one partition 0.
    pub partitions: BTreeMap<i32, Partition>,
    options: Options,
    outputs: Outputs,
    pub sparse: bool,
    follows_clock: bool,
    sink: Box<dyn Sink>,
    pub recording: Option<Recording>,
    metrics: Metrics,
    counts: Counts,
    /// For each model, the counts of the partitions that have gone.
    retired: Vec<Tally>,
    summary: Summary,
    /// The latest time of each open pipe or client, and when it was heard from.
    senders: HashMap<String, (i64, Instant)>,
    samples: Vec<Weak<Sample>>,
    pub closed: bool,
    /// Why the sink or the recording takes no more.
    pub broken: Option<Failure>,
}

/// A line that shows which columns an open input has.
pub struct Sample {
    pub input: String,
    pub line: Vec<u8>,
}

impl Service {
    pub fn new(
        models: Vec<Arc<Deployment>>,
        options: Options,
        rules: Option<Rules>,
        sink: Box<dyn Sink>,
        metrics: &Metrics,
        args: &Args,
    ) -> Self {
        let mut service = Self {
            retired: vec![Tally::default(); models.len()],
            summary: Summary::new(&models),
            models,
            partitions: BTreeMap::new(),
            options,
            outputs: Outputs::new(rules, args.all),
            sparse: args.sparse,
            follows_clock: args.clock,
            sink,
            recording: None,
            metrics: metrics.clone(),
            counts: Counts::default(),
            senders: HashMap::new(),
            samples: Vec::new(),
            closed: false,
            broken: None,
        };
        // The inputs with checkpoints open their own.
        if !options.limits.checkpointed {
            service.open(0);
        }
        service
    }

    /// Starts a partition afresh.
    pub fn open(&mut self, number: i32) -> &mut Partition {
        self.release(number);
        self.record(Recording::expect_repeats);
        let tracker = self
            .outputs
            .rules
            .as_ref()
            .map(|rules| rules.tracker.clone());
        let partition = Partition::new(&self.models, self.options, tracker.unwrap_or_default());
        self.partitions.entry(number).or_insert(partition)
    }

    pub fn release(&mut self, number: i32) {
        let engines = self
            .partitions
            .remove(&number)
            .into_iter()
            .flat_map(|p| p.engines);
        for (retired, engine) in self.retired.iter_mut().zip(engines) {
            *retired += engine.tally();
        }
    }

    /// A model's engine in each partition.
    pub fn engines(&self, model: usize) -> impl Iterator<Item = &Engine> + Clone {
        self.partitions
            .values()
            .map(move |partition| &partition.engines[model])
    }

    pub fn take(&mut self, mut rows: Rows, ids: Ids) {
        if self.recording.is_some() && !self.closed {
            let recorded = recorded(&self.models[0], rows.main(), ids);
            self.record(|recording| recording.append(recorded));
        }
        let partition = self.partitions.get_mut(&ids.partition());
        let Some(partition) = partition.filter(|_| !self.closed) else {
            return;
        };
        for error in rows.take_bad() {
            self.outputs.skip(error);
        }
        let before = self.counts.events;
        self.counts.events += rows.for_each(|line, count, model, batch, row| {
            partition.step(
                model,
                batch,
                row,
                ids.of(line, before + count),
                &mut self.outputs,
            );
        });
        if let Some((line, _)) = rows.last() {
            (ids.of(line, self.counts.events)).spell(&mut partition.latest_id);
            partition.heard = Instant::now();
        }
    }

    /// A failure fails the next flush, so that no checkpoint passes a row that was not recorded.
    pub fn record(&mut self, act: impl FnOnce(&mut Recording) -> Result<(), Failure>) {
        if let Some(Err(failure)) = self.recording.as_mut().map(act) {
            self.recording = None;
            self.broken.get_or_insert(failure.about("--record"));
        }
    }

    /// Notes that a partition has no more events for now, which counts under `--clock`.
    pub fn pass_silence(&mut self, number: i32) {
        let partition = self.partitions.get_mut(&number);
        if let Some(partition) = partition.filter(|_| self.follows_clock && !self.closed) {
            partition.pass_silence(&mut self.outputs);
        }
    }

    pub fn skip(&mut self, cause: impl Display) {
        self.outputs.skip(cause);
    }

    pub fn outbox(&self) -> Option<&Outbox> {
        self.outputs.rules.as_ref().map(|rules| &rules.outbox)
    }

    /// Whether anything depends on the events of other keys.
    pub fn is_shared_across_keys(&self) -> bool {
        let limits = self.options.limits;
        let is_shared = |model: &Arc<Deployment>| {
            Engine::new(model.clone(), self.options).is_ordered()
                || !model.model.tables.data.unique.is_empty()
        };
        limits.time_matters || limits.lateness > 0 || self.models.iter().any(is_shared)
    }

    /// Notes the time that a sender has reached, or None once it has gone. No key expires by a later
    /// time than that of the slowest, unless it has been silent for as long as a key lives.
    pub fn follow_sender(&mut self, name: &str, time: Option<i64>) {
        let now = Instant::now();
        match time {
            Some(time) => self.senders.insert(name.to_owned(), (time, now)),
            None => self.senders.remove(name),
        };
        for engine in self.partitions.values_mut().flat_map(|p| &mut p.engines) {
            if let Some(lifetime) = engine.key_lifetime() {
                let lifetime = Duration::from_micros(lifetime.unsigned_abs());
                let awake = self
                    .senders
                    .values()
                    .filter(|(_, heard)| now - *heard < lifetime);
                engine.hold_clock(awake.map(|&(time, _)| time).min());
            }
        }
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
            let began = Instant::now();
            let written = self.sink.write(&self.outputs.lines, &self.metrics);
            self.outputs.lines.clear();
            self.broken = written.clone().err();
            written?;
            // An input that is held up is not silent.
            let held_up = began.elapsed();
            self.partitions
                .values_mut()
                .for_each(|partition| partition.heard += held_up);
        }
        self.update_counts();
        self.summary.warn(&self.counts);
        (self.metrics).publish(
            &self.counts,
            self.outputs.readings.drain(..),
            arrived.elapsed(),
        );
        Ok(())
    }

    fn update_counts(&mut self) {
        let of_model = |(model, &tally): (usize, &Tally)| {
            let mut counts = ModelCounts {
                tally,
                ..ModelCounts::default()
            };
            for engine in self.engines(model) {
                counts.keys += engine.live_keys();
                counts.tally += engine.tally();
                counts.recent += engine.recent();
            }
            counts
        };
        self.counts.models = self.retired.iter().enumerate().map(of_model).collect();
        (self.counts.bad, self.counts.lines) = (self.outputs.bad, self.outputs.line_count);
    }

    /// For as long as the result is kept, no model is deployed that this input could not feed.
    pub fn hold(&mut self, sample: Sample) -> Arc<Sample> {
        let sample = Arc::new(sample);
        self.samples.retain(|held| held.strong_count() > 0);
        self.samples.push(Arc::downgrade(&sample));
        sample
    }

    /// Changes a model between two events. Returns whether the keys carry over.
    pub fn deploy(&mut self, model: usize, new: &Arc<Deployment>) -> Result<bool, Failure> {
        for sample in self.samples.iter().filter_map(Weak::upgrade) {
            let read =
                |model: &Deployment, sparse| model.decoder(&sample.input, &sample.line, sparse);
            // A record that leaves out values of the old model's proves nothing about the new.
            let sparse = self.sparse || read(&self.models[model], false).is_err();
            read(new, sparse)?;
        }
        if let Some(rules) = &self.outputs.rules {
            rules.check(&new.model)?;
        }
        let mut carries_over = true;
        for partition in self.partitions.values_mut() {
            // Only the old model can answer the rows that were read for it.
            let reads_alike = self.models[model].recogniser.columns() == new.recogniser.columns();
            if !(reads_alike && partition.engines[model].is_alike(new)) {
                partition.finish(model, &mut self.outputs);
            }
            carries_over &= partition.engines[model].deploy(new.clone());
        }
        self.models[model] = new.clone();
        Ok(carries_over)
    }

    /// Answers the events that are waiting for later ones, since none will come.
    pub fn finish(&mut self) -> Result<(), Failure> {
        for partition in self.partitions.values_mut() {
            (0..self.models.len()).for_each(|model| partition.finish(model, &mut self.outputs));
        }
        self.flush(Instant::now())
    }

    /// The end of a file or pipe: no forecast can still come true. `help` is for an input of which
    /// nothing could be read.
    pub fn end_input(&mut self, name: &str, help: Option<&str>) -> Result<(), Failure> {
        self.finish()?;
        for partition in self.partitions.values_mut() {
            partition.end(&mut self.outputs);
        }
        self.flush(Instant::now())?;
        let is_ordered = (0..self.models.len())
            .flat_map(|m| self.engines(m))
            .any(Engine::is_ordered);
        let counts = [self.counts.events, self.counts.late(), self.counts.bad];
        crate::judge_input(counts, is_ordered, help).map_err(|failure| failure.about(name))
    }

    /// Takes no more events, gives the rules' notices their last chance, and sums up.
    pub fn close(&mut self) {
        if std::mem::replace(&mut self.closed, true) {
            return;
        }
        if let Some(outbox) = self.outbox() {
            outbox.close();
        }
        self.update_counts();
        self.summary.log(&self.counts);
    }
}
