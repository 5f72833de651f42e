//! Counts one block's forecasts: by probability, and by what the model and each baseline saw in each
//! group of events that the report resamples.

use std::hash::Hash;

use foldhash::HashMap;
use portent_forecast::Symbol;
use portent_results::evidence::{Alike, Fold, Group, Judge, Level};

/// The keys are dealt into this many groups. It is a prime, so that the deal is not in step with
/// that of a split by key.
const KEY_GROUPS: u32 = 41;
/// Keys are resampled unless one group has more than this share of the block's forecasts.
const LARGEST_KEY_GROUP: f64 = 0.15;
/// Beyond this many kinds of forecast, memory is freed by counting each of their parts alone.
const MOST_PENDING: usize = 1 << 14;

/// Forecasts that no match followed, and that one did.
type Outcomes = [u64; 2];

/// All that tells forecasts apart here.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Kind {
    /// Its bits.
    pub probability: u64,
    pub symbol: Option<Symbol>,
    /// The levels of [`Judge::Lately`] and [`Judge::Paper`].
    pub lately: Option<u32>,
    pub paper: Option<u16>,
}

pub struct Counts {
    fold: Fold,
    threshold: f64,
    stretch_length: u64,
    /// The latest kind, with its key's group. Most forecasts are like the one before.
    run: ((u32, Kind), Outcomes),
    stretch: u32,
    left_in_stretch: u64,
    /// All of these are in the present stretch.
    pending: HashMap<(u32, Kind), Outcomes>,
    alike: HashMap<(Option<Symbol>, u64), Outcomes>,
    /// Both ways of grouping are counted, since only the end shows which one fits.
    levels: HashMap<(Group, Judge, Option<u32>), Outcomes>,
}

impl Counts {
    pub fn new(fold: Fold, threshold: f64, stretch_length: u64) -> Self {
        Self {
            fold,
            threshold,
            stretch_length,
            run: Default::default(),
            stretch: 0,
            left_in_stretch: stretch_length,
            pending: HashMap::default(),
            alike: HashMap::default(),
            levels: HashMap::default(),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, key: u32, kind: Kind, is_true: bool) {
        if self.left_in_stretch == 0 {
            self.settle();
            (self.stretch, self.left_in_stretch) = (self.stretch + 1, self.stretch_length);
        }
        if self.run.0 != (key % KEY_GROUPS, kind) {
            self.end_run();
            self.run.0 = (key % KEY_GROUPS, kind);
            if self.pending.len() >= MOST_PENDING {
                self.settle();
            }
        }
        self.run.1[usize::from(is_true)] += 1;
        self.left_in_stretch -= 1;
    }

    fn end_run(&mut self) {
        if self.run.1 != [0, 0] {
            add(
                &mut self.pending,
                self.run.0,
                std::mem::take(&mut self.run.1),
            );
        }
    }

    fn settle(&mut self) {
        self.end_run();
        for ((keys, kind), outcomes) in self.pending.drain() {
            add(&mut self.alike, (kind.symbol, kind.probability), outcomes);
            let is_positive = f64::from_bits(kind.probability) > self.threshold;
            for group in [Group::Keys(keys), Group::Stretch(self.stretch)] {
                for (judge, level) in [
                    (Judge::Model, Some(is_positive.into())),
                    (Judge::Paper, kind.paper.map(u32::from)),
                    (Judge::Symbol, kind.symbol.map(u32::from)),
                    (Judge::Lately, kind.lately),
                ] {
                    add(&mut self.levels, (group, judge, level), outcomes);
                }
            }
        }
    }

    pub fn finish(mut self) -> (Vec<Alike>, Vec<Level>) {
        self.settle();
        let (fold, levels) = (self.fold, sorted(self.levels));
        let mut sizes = [0; KEY_GROUPS as usize];
        for &((group, judge, _), [not_followed, followed]) in &levels {
            if let (Group::Keys(keys), Judge::Model) = (group, judge) {
                sizes[keys as usize] += not_followed + followed;
            }
        }
        let largest = LARGEST_KEY_GROUP * sizes.iter().sum::<u64>() as f64;
        let by_key = sizes.iter().all(|&size| size as f64 <= largest);
        let alike =
            sorted(self.alike)
                .into_iter()
                .map(|((symbol, bits), [not_followed, followed])| Alike {
                    fold,
                    symbol,
                    probability: f64::from_bits(bits),
                    followed,
                    not_followed,
                });
        let kept = levels
            .into_iter()
            .filter(|((group, ..), _)| matches!(group, Group::Keys(_)) == by_key);
        let levels = kept.filter_map(|((group, judge, level), [not_followed, followed])| {
            Some(Level {
                fold,
                group,
                judge,
                level: level?,
                followed,
                not_followed,
            })
        });
        (alike.collect(), levels.collect())
    }
}

fn add<K: Hash + Eq>(counts: &mut HashMap<K, Outcomes>, key: K, more: Outcomes) {
    let held = counts.entry(key).or_default();
    *held = [held[0] + more[0], held[1] + more[1]];
}

pub fn sorted<K: Ord, V: Ord>(map: HashMap<K, V>) -> Vec<(K, V)> {
    let mut pairs = Vec::from_iter(map);
    pairs.sort_unstable();
    pairs
}
