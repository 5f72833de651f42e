//! One event in, one output out: the recogniser of training, then a look-up in the model's tables.
//!
//! The engine reads and writes no stream, so the load driver's offline replay runs it too.

mod awaiting;
mod clock;
mod key;
mod output;
mod recognition;
mod snapshot;
mod table;
mod vocabulary;

use std::sync::Arc;

use portent_events::read::Batch;
use portent_events::{Recognised, Step, Stepper};
use portent_forecast::{Confusion, Context};

use self::clock::Clock;
pub use self::key::CoolDowns;
use self::key::{History, Key};
pub use self::output::{Forecast, Output};
use self::recognition::Recognition;
pub use self::snapshot::{Changes, Snapshot};
use self::table::{Slot, Table};
use self::vocabulary::Vocabulary;
use crate::Deployment;

pub const DEFAULT_MAX_KEYS: u32 = 2_000_000;
/// Without this limit, a bound on the number of keys would not bound memory.
pub const LONGEST_KEY: usize = 1024;

#[derive(Clone, Copy)]
pub struct Options {
    pub max_keys: u32,
    /// The longest cool-down in microseconds: an idle key is kept at least that long.
    pub cool_down: i64,
    /// Whether snapshots will be taken.
    pub checkpointed: bool,
}

/// Counts since the program started.
#[derive(Default, Clone, Copy)]
pub struct Tally {
    pub ignored: u64,
    pub forecasts: u64,
    pub positives: u64,
    pub matches: u64,
    pub unknown_symbols: u64,
    pub expired_keys: u64,
    pub evicted_keys: u64,
    pub confusion: Confusion,
}

pub enum Outcome<'a> {
    Output(Output<'a>, &'a mut CoolDowns),
    /// Left out as in training: by `filter`, by `every`, or after a match that stops the sequence.
    Ignored,
    /// Older than its key's latest event.
    Late,
    LongKey,
}

pub struct Engine {
    deployment: Arc<Deployment>,
    vocabulary: Vocabulary,
    stepper: Stepper,
    keys: Table<Key>,
    options: Options,
    tally: Tally,
    clock: Clock,
    /// After how many idle microseconds a key has nothing left to remember.
    lifetime: Option<i64>,
    /// The slot that was last checked for expiry.
    swept: Slot,
    snapshot: snapshot::Progress,
}

impl Engine {
    pub fn new(deployment: Arc<Deployment>, options: Options) -> Self {
        let vocabulary = Vocabulary::new(&deployment.model.symbols);
        Self {
            stepper: deployment.recogniser.stepper(vocabulary.symbols()),
            vocabulary,
            keys: Table::new(options.checkpointed),
            options,
            tally: Tally::default(),
            clock: Clock::default(),
            lifetime: lifetime(&deployment, options),
            swept: 0,
            snapshot: snapshot::Progress::default(),
            deployment,
        }
    }

    pub fn deployment(&self) -> &Arc<Deployment> {
        &self.deployment
    }

    pub fn tally(&self) -> Tally {
        self.tally
    }

    pub fn live_keys(&self) -> usize {
        self.keys.len()
    }

    pub fn step<'a>(&'a mut self, batch: &'a Batch, row: usize) -> Outcome<'a> {
        let (name, time) = (batch.key(row), batch.times[row]);
        if name.len() > LONGEST_KEY {
            return Outcome::LongKey;
        }
        self.expire_idle_keys();

        let (slot, step) = self.recognise(name, batch, row);
        match (slot, step) {
            (Some(slot), Step::Event(event)) => {
                self.clock.observe(time);
                let forecast = self.forecast(slot, event);
                let output = Output {
                    key: name,
                    time: self.deployment.model.tables.data.has_time().then_some(time),
                    forecast,
                };
                Outcome::Output(output, &mut self.keys.value(slot).cool_downs)
            }
            (_, Step::Late) => Outcome::Late,
            _ => {
                self.tally.ignored += 1;
                Outcome::Ignored
            }
        }
    }

    /// Changes the model. Returns whether the keys carry over, or start afresh.
    pub fn deploy(&mut self, deployment: Arc<Deployment>) -> bool {
        let alike =
            Recognition::of(&deployment.model).continues(&Recognition::of(&self.deployment.model));
        self.lifetime = lifetime(&deployment, self.options);
        self.deployment = deployment;
        let known = alike.then(|| self.vocabulary.symbols().to_vec());
        self.adopt(known)
    }

    /// Ends every sequence, as the end of a block does in validation.
    pub fn end_sequences(&mut self) {
        for key in self.keys.values() {
            key.awaiting.end(&mut self.tally.confusion);
        }
    }

    /// Makes the running model take over keys whose histories refer to the symbols `known`.
    /// Without those it cannot, and all keys are forgotten.
    fn adopt(&mut self, known: Option<Vec<portent_events::Symbol>>) -> bool {
        let alphabet = &self.deployment.model.symbols;
        let extended = known.and_then(|known| Vocabulary::extended(known, alphabet));
        let carried_over = extended.is_some();
        self.vocabulary = extended.unwrap_or_else(|| Vocabulary::new(alphabet));
        self.stepper = (self.deployment.recogniser).stepper(self.vocabulary.symbols());
        self.snapshot.header_is_saved = false;
        if !carried_over {
            self.keys.clear();
            self.clock = Clock::default();
            self.snapshot = snapshot::Progress::default();
        }
        for key in self.keys.values() {
            key.context = self.vocabulary.context(&key.history, &self.deployment);
        }
        carried_over
    }

    /// A key enters the table only with an event that counts: filtered rows take no memory.
    fn recognise(&mut self, name: &str, batch: &Batch, row: usize) -> (Option<Slot>, Step) {
        if let Some(slot) = self.keys.find(name) {
            let state = &mut self.keys.value(slot).recognition;
            let step = self.stepper.step(batch, row, state);
            if matches!(step, Step::Event(_) | Step::Stopped) {
                self.keys.touch(slot);
            }
            return (Some(slot), step);
        }
        let mut key = Key::default();
        let step = self.stepper.step(batch, row, &mut key.recognition);
        let slot = matches!(step, Step::Event(_)).then(|| {
            self.evict_down_to(self.options.max_keys - 1);
            self.keys.insert(name, key)
        });
        (slot, step)
    }

    fn forecast(&mut self, slot: Slot, event: Recognised) -> Option<Forecast> {
        let Deployment {
            model, predictor, ..
        } = &*self.deployment;
        let (key, tally) = (self.keys.value(slot), &mut self.tally);
        if event.starts_sequence {
            key.awaiting.end(&mut tally.confusion);
            (key.history, key.context) = (History::default(), Context::default());
        }
        let known = event.symbol.unwrap_or(History::UNKNOWN);
        let symbol = self.vocabulary.in_model(known);
        tally.unknown_symbols += u64::from(symbol.is_none());
        key.history.push(known);

        let (state, is_match) = (event.state, event.is_match);
        let step = portent_forecast::Step {
            symbol,
            state,
            is_match,
        };
        let forecast = predictor.step(&mut key.context, step);
        let was_positive = key.awaiting.latest_is_positive();
        let positive = forecast.map(|forecast| forecast.positive);
        key.awaiting.step(
            positive,
            model.tables.pattern.horizon.events().unwrap_or(1),
            &mut tally.confusion,
        );
        tally.matches += u64::from(is_match);
        tally.forecasts += u64::from(!is_match);
        tally.positives += u64::from(positive == Some(true));
        forecast.map(|forecast| Forecast {
            probability: forecast.probability,
            positive: forecast.positive,
            turned_positive: forecast.positive && !was_positive,
            expected_events: predictor.forecasts().expected_events(key.context, state),
        })
    }

    /// Checks two slots an event. That outpaces new keys, and never pauses the stream for a scan.
    fn expire_idle_keys(&mut self) {
        let Some(lifetime) = self.lifetime else {
            return;
        };
        let cut_off = self.clock.now().saturating_sub(lifetime);
        for _ in 0..2 {
            self.swept = (self.swept.checked_sub(1)).unwrap_or(self.keys.slots() - 1);
            let key = self.keys.peek(self.swept);
            if key.is_some_and(|key| key.recognition.latest() < Some(cut_off)) {
                let mut key = self.keys.remove(self.swept);
                key.awaiting.end(&mut self.tally.confusion);
                self.tally.expired_keys += 1;
            }
        }
    }

    /// The truths that an evicted key awaited stay unknown, so they are not counted.
    fn evict_down_to(&mut self, keys: u32) {
        while self.keys.len() > keys as usize {
            self.keys.remove(self.keys.oldest());
            self.tally.evicted_keys += 1;
        }
    }
}

/// A silent key is kept for as long as the recogniser needs it, or a rule may be cooling down.
fn lifetime(deployment: &Deployment, options: Options) -> Option<i64> {
    Some(deployment.recogniser.key_lifetime()?.max(options.cool_down))
}
