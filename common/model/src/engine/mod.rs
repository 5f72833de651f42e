//! Rows in, outputs out: the recogniser of training, then a step of the model for each event.
//!
//! The engine reads and writes no stream. The forecaster drives it, and so does the load driver's
//! offline replay.

mod clock;
mod expiry;
mod key;
mod outlook;
mod output;
mod recent;
mod recognition;
mod snapshot;
mod stray;
mod table;
mod truths;
mod turn;
mod vocabulary;

use std::ops::AddAssign;
use std::sync::Arc;

use portent_events::Symbol;
use portent_events::internal::{Limits, Stream};
use portent_events::read::Batch;
use portent_forecast::Confusion;

use self::clock::Clock;
use self::expiry::Expiry;
use self::key::Key;
pub use self::key::{CoolDownList, CoolDowns};
use self::outlook::Trail;
pub use self::outlook::{Outlook, SeenEvent};
pub use self::output::{Extras, Forecast, Output};
pub use self::recent::Reach;
use self::recent::Recent;
use self::recognition::Recognition;
pub use self::snapshot::{Changes, Snapshot};
use self::table::Table;
use self::truths::Judge;
use self::turn::Turn;
use self::vocabulary::Vocabulary;
use crate::{Deployment, Layout, Present};

pub const DEFAULT_MAX_KEYS: u32 = 2_000_000;
/// Without this limit, a bound on the number of keys would not bound memory.
pub const LONGEST_KEY: usize = 1024;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Its `max_keys` limits the keys too.
    pub limits: Limits,
    /// The longest cool-down in microseconds: an idle key is kept at least that long.
    pub cool_down: i64,
    pub recent: Reach,
    /// Whether [`Engine::likeliest`] and [`Engine::outlook`] will be asked.
    pub is_watched: bool,
}

/// Counts since the engine was made.
#[derive(Default, Clone, Copy)]
pub struct Tally {
    pub ignored: u64,
    pub late: u64,
    pub forecasts: u64,
    pub positives: u64,
    pub matches: u64,
    pub violations: u64,
    /// The partial matches and the instances of workflows that were over their limits.
    pub dropped: u64,
    pub unknown_symbols: u64,
    pub expired_keys: u64,
    pub evicted_keys: u64,
    pub confusion: Confusion,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.ignored += other.ignored;
        self.late += other.late;
        self.forecasts += other.forecasts;
        self.positives += other.positives;
        self.matches += other.matches;
        self.violations += other.violations;
        self.dropped += other.dropped;
        self.unknown_symbols += other.unknown_symbols;
        self.expired_keys += other.expired_keys;
        self.evicted_keys += other.evicted_keys;
        self.confusion += other.confusion;
    }
}

/// What a row brings about. It may be nothing, or several of these: timers and late values that
/// are due come before the row's own.
pub enum Outcome<'a> {
    Output(&'a Output<'a>, CoolDowns<'a>),
    /// An event was skipped, as its time is out of order.
    Late {
        key: &'a str,
        time: i64,
    },
    LongKey,
    /// The first event was a stray, so whatever went by its time must start anew.
    TimeGoesBack,
}

pub struct Engine {
    stream: Stream,
    state: State,
    options: Options,
    expiry: Expiry,
    snapshot: snapshot::Progress,
}

/// What the stream's reports act on.
struct State {
    deployment: Arc<Deployment>,
    judge: Judge,
    vocabulary: Vocabulary,
    keys: Table<Key>,
    present: Present,
    clock: Clock,
    tally: Tally,
    recent: Recent,
    trail: Option<Trail>,
}

impl Engine {
    pub fn new(deployment: Arc<Deployment>, options: Options) -> Self {
        let vocabulary = Vocabulary::new(&deployment.model.symbols);
        let limits = options.limits;
        Self {
            stream: Stream::new(&deployment.recogniser, vocabulary.symbols(), limits),
            options,
            expiry: Expiry::new(&deployment, options.cool_down),
            snapshot: snapshot::Progress::default(),
            state: State {
                judge: Judge::new(&deployment.recogniser),
                deployment,
                vocabulary,
                keys: Table::new(limits.checkpointed),
                present: Present::default(),
                clock: Clock::default(),
                tally: Tally::default(),
                recent: Recent::new(options.recent, Confusion::default()),
                trail: options.is_watched.then(Trail::default),
            },
        }
    }

    pub fn deployment(&self) -> &Arc<Deployment> {
        &self.state.deployment
    }

    pub fn tally(&self) -> Tally {
        let mut tally = self.state.tally;
        tally.dropped += self.stream.dropped();
        tally
    }

    pub fn live_keys(&self) -> usize {
        self.state.keys.len()
    }

    /// The running model's recent truths.
    pub fn recent(&self) -> Confusion {
        self.state.recent.confusion(&self.state.tally.confusion)
    }

    pub fn recent_mcc(&self) -> Option<f64> {
        self.state.recent.mcc(&self.state.tally.confusion)
    }

    /// The stream's time.
    pub fn time(&self) -> Option<i64> {
        self.stream.reached()
    }

    /// Whether the events of all keys must come in time order, and not only those of each.
    pub fn is_ordered(&self) -> bool {
        self.stream.is_ordered()
    }

    /// Takes one row of a batch that holds the recogniser's columns.
    pub fn step(&mut self, batch: &Batch, row: usize, mut listener: impl FnMut(Outcome)) {
        let (name, time) = (batch.key(row), batch.times[row]);
        if name.len() > LONGEST_KEY {
            return listener(Outcome::LongKey);
        }
        self.sweep();
        let slot = self.state.keys.find(name);
        if let Some(slot) = slot.filter(|_| !self.stream.holds_rows()) {
            self.guard_against_strays(slot, name, time);
        }
        let (own, now) = (slot.map(|slot| (name, slot)), self.stream.time());
        self.stream.push(
            batch,
            row,
            &mut Turn::new(&mut self.state, own, now, listener),
        );
        self.end_turn();
    }

    /// Moves the stream's time on by the microseconds since the last row.
    pub fn pass_silence(&mut self, silence: i64, listener: impl FnMut(Outcome)) {
        let mut turn = Turn::new(&mut self.state, None, None, listener);
        (self.stream).pass_silence(silence, stray::wall_clock(), &mut turn);
        self.end_turn();
    }

    #[inline(always)]
    fn end_turn(&mut self) {
        self.evict();
        (self.state.recent).update(&self.state.tally.confusion, self.stream.time());
    }

    /// Ends the input, so that no row waits any longer for a later one.
    pub fn finish(&mut self, listener: impl FnMut(Outcome)) {
        self.stream
            .finish(&mut Turn::new(&mut self.state, None, None, listener));
        self.end_turn();
    }

    /// Counts the truths that the end of the data decides, as validation does.
    pub fn end_sequences(&mut self) {
        let State {
            keys, judge, tally, ..
        } = &mut self.state;
        let last = self.stream.time().unwrap_or(i64::MIN);
        for key in keys.values() {
            judge.end(key, last, &mut tally.confusion);
        }
    }

    /// Whether the keys would carry over to this model.
    pub fn is_alike(&self, deployment: &Deployment) -> bool {
        Recognition::of(deployment).continues(&Recognition::of(self.deployment()))
    }

    /// Changes the model. Returns whether the keys carry over, or start afresh.
    pub fn deploy(&mut self, deployment: Arc<Deployment>) -> bool {
        let old = self.deployment().clone();
        self.state.recent = Recent::new(self.options.recent, self.state.tally.confusion);
        let known = self.state.vocabulary.symbols().to_vec();
        if !self.is_alike(&deployment) || !self.take_over(deployment.clone(), known) {
            self.start_afresh(deployment);
            return false;
        }
        self.fit_keys(&old.predictor.layout());
        true
    }

    fn start_afresh(&mut self, deployment: Arc<Deployment>) {
        let tally = self.tally();
        *self = Self::new(deployment, self.options);
        self.state.tally = tally;
        self.state.recent = Recent::new(self.options.recent, tally.confusion);
    }

    /// Runs the model on keys whose histories refer to the symbols `known`, if it can.
    fn take_over(&mut self, deployment: Arc<Deployment>, known: Vec<Symbol>) -> bool {
        let Some(vocabulary) = Vocabulary::extended(known, &deployment.model.symbols) else {
            return false;
        };
        self.stream
            .switch(&deployment.recogniser, vocabulary.symbols());
        self.expiry = Expiry::new(&deployment, self.options.cool_down);
        self.snapshot.header_is_saved = false;
        self.state.judge = Judge::new(&deployment.recogniser);
        (self.state.vocabulary, self.state.deployment) = (vocabulary, deployment);
        true
    }

    /// Brings the keys in line with the running model, from one whose memories had this layout.
    fn fit_keys(&mut self, layout: &Layout) {
        let State {
            deployment,
            vocabulary,
            keys,
            judge,
            ..
        } = &mut self.state;
        let predictor = &deployment.predictor;
        let adoption = (*layout != predictor.layout()).then(|| predictor.adoption(layout));
        for key in keys.values() {
            key.for_each_version(|key| {
                key.context = vocabulary.context(&key.history, deployment);
                if let Some((adoption, parts)) = adoption.as_ref().zip(key.more.existing()) {
                    adoption.apply(&mut parts.memory);
                }
                judge.fit(key);
            });
        }
        if adoption.is_some() {
            keys.mark_all_changed();
        }
    }
}
