//! One ordered stream of events, and all that is remembered of it: an engine for each model, and
//! what the rules and KPIs have seen. A Kafka topic has several. Every other input is one.

mod checkpoint;

use std::sync::Arc;
use std::time::Instant;

use portent_model::Deployment;
use portent_model::engine::{Engine, Options, Outcome};
use portent_read::Batch;

pub use self::checkpoint::{AddRecord, NOTICES};
use crate::outputs::{Id, Outputs};
use crate::rules::Tracker;

pub struct Partition {
    /// The KPIs follow the events of the first.
    pub engines: Vec<Engine>,
    tracker: Tracker,
    /// What a silence or the end makes due has the id of the latest row.
    pub latest_id: String,
    /// When the latest rows were answered.
    pub heard: Instant,
    stored: checkpoint::Progress,
}

impl Partition {
    pub fn new(models: &[Arc<Deployment>], options: Options, tracker: Tracker) -> Self {
        let engine = |model: &Arc<Deployment>| Engine::new(model.clone(), options);
        Self {
            engines: models.iter().map(engine).collect(),
            tracker,
            latest_id: "0".into(),
            heard: Instant::now(),
            stored: checkpoint::Progress::new(models),
        }
    }

    #[inline]
    pub fn step(&mut self, model: usize, batch: &Batch, row: usize, id: Id, outputs: &mut Outputs) {
        let (engine, tracker) = (&mut self.engines[model], &mut self.tracker);
        engine.step(batch, row, |outcome| {
            outputs.take(outcome, model == 0, id, tracker);
        });
        if model == 0 && tracker.has_kpis() {
            outputs.end_periods(engine.time(), || engine.recent_mcc(), id, tracker);
        }
    }

    /// Lets the time since the latest rows pass in the stream too.
    pub fn pass_silence(&mut self, outputs: &mut Outputs) {
        let silence = self.heard.elapsed().as_micros() as i64;
        for model in 0..self.engines.len() {
            self.drive(model, outputs, |engine, listener| {
                engine.pass_silence(silence, listener)
            });
        }
    }

    /// Answers the rows that a model holds back for later ones.
    pub fn finish(&mut self, model: usize, outputs: &mut Outputs) {
        self.drive(model, outputs, |engine, listener| engine.finish(listener));
    }

    /// The end of the data ends every sequence and every period.
    pub fn end(&mut self, outputs: &mut Outputs) {
        self.engines.iter_mut().for_each(Engine::end_sequences);
        let (id, recent_mcc) = (Id::Entry(&self.latest_id), self.engines[0].recent_mcc());
        outputs.end_last_periods(recent_mcc, id, &mut self.tracker);
    }

    fn drive(
        &mut self,
        model: usize,
        outputs: &mut Outputs,
        act: impl FnOnce(&mut Engine, &mut dyn FnMut(Outcome)),
    ) {
        let (engine, tracker) = (&mut self.engines[model], &mut self.tracker);
        let id = Id::Entry(&self.latest_id);
        act(engine, &mut |outcome| {
            outputs.take(outcome, model == 0, id, tracker)
        });
        if model == 0 {
            outputs.end_periods(engine.time(), || engine.recent_mcc(), id, tracker);
        }
    }
}
