//! Follows a model through sequences event by event, for what counts alone cannot tell: how early a
//! match was warned of, which positive forecasts belong to one alarm, and how lately a match came.

use std::collections::VecDeque;

use foldhash::HashMap;
use portent_forecast::Symbol;
use portent_results::evidence::{Block, Fold, Forecaster, Lead, Story};

use super::counts::{Counts, Kind, sorted};
use super::stories::{Focus, Stories};

/// An event, as validation saw it.
#[derive(Clone, Copy)]
pub struct Moment {
    pub time: i64,
    /// The place of its block among those of the tally.
    pub block: usize,
    pub is_match: bool,
    /// It is about the next match, even at a match.
    pub forecast: Option<Judged>,
}

#[derive(Clone, Copy)]
pub struct Judged {
    pub probability: f64,
    pub is_true: bool,
    /// `None` if it is new, or not known in time.
    pub symbol: Option<Symbol>,
    /// The probability of the paper's model, where that is only a part of the model.
    pub paper: Option<f32>,
}

#[derive(Clone, Copy)]
pub struct Setup {
    pub threshold: f64,
    pub has_time: bool,
    /// How many microseconds after its event a match is known; `None` if it never is.
    pub delay: Option<i64>,
    /// How many forecasts are resampled together, where keys cannot be.
    pub stretch_length: u64,
}

pub struct Tally {
    setup: Setup,
    blocks: Vec<BlockTally>,
    stories: Stories,
}

struct BlockTally {
    totals: Block,
    counts: Counts,
    /// Matches by their lead in events and in microseconds.
    leads: HashMap<(usize, i64), u64>,
}

/// An unbroken run of positive forecasts.
struct Alarm {
    start: usize,
    block: usize,
    is_false: bool,
}

impl Tally {
    pub fn new(folds: impl IntoIterator<Item = Fold>, setup: Setup) -> Self {
        let block = |fold| BlockTally {
            totals: Block {
                fold,
                ..Block::default()
            },
            counts: Counts::new(fold, setup.threshold, setup.stretch_length),
            leads: HashMap::default(),
        };
        Self {
            setup,
            blocks: folds.into_iter().map(block).collect(),
            stories: Stories::default(),
        }
    }

    pub fn add(&mut self, key: u32, sequence: impl Iterator<Item = Moment> + Clone) {
        let mut candidates = [None; 3];
        let mut alarm = None;
        // The index and time of the first true positive forecast since the last match.
        let mut warning: Option<(usize, i64)> = None;
        let mut follows_a_forecast = false;
        // A match that ends a silence longer than the horizon is no miss to learn from.
        let mut was_foreseeable = false;
        let mut recency = Recency::default();
        for (index, moment) in sequence.clone().enumerate() {
            let positive = moment
                .forecast
                .filter(|forecast| forecast.probability > self.setup.threshold);
            if moment.is_match || positive.is_none() {
                self.end(alarm.take(), &mut candidates);
            }
            let block = &mut self.blocks[moment.block];
            if moment.is_match {
                block.totals.matches += 1;
                block.totals.sudden_matches += u64::from(!follows_a_forecast);
                if let Some((at, time)) = warning.take() {
                    let lead = (index - at, four_digits(moment.time.saturating_sub(time)));
                    *block.leads.entry(lead).or_default() += 1;
                    Focus {
                        story: Story::Hit,
                        index,
                    }
                    .offer(&mut candidates);
                } else if was_foreseeable {
                    Focus {
                        story: Story::Miss,
                        index,
                    }
                    .offer(&mut candidates);
                }
            }
            let lately = self
                .setup
                .delay
                .and_then(|delay| recency.step(index, &moment, delay));
            follows_a_forecast = moment.forecast.is_some();
            was_foreseeable = moment.forecast.is_some_and(|forecast| forecast.is_true);
            if let Some(forecast) = moment.forecast {
                let kind = Kind {
                    probability: forecast.probability.to_bits(),
                    symbol: forecast.symbol,
                    lately,
                    paper: forecast
                        .paper
                        .map(|probability| (probability * 1000.0) as u16),
                };
                block.counts.add(key, kind, forecast.is_true);
            }
            if let Some(Judged { is_true, .. }) = positive {
                let new = Alarm {
                    start: index,
                    block: moment.block,
                    is_false: true,
                };
                alarm.get_or_insert(new).is_false &= !is_true;
                warning = warning.or(is_true.then_some((index, moment.time)));
            }
        }
        self.end(alarm, &mut candidates);
        for focus in candidates.into_iter().flatten() {
            self.stories.consider(focus, key, sequence.clone());
        }
    }

    #[inline]
    fn end(&mut self, alarm: Option<Alarm>, candidates: &mut [Option<Focus>; 3]) {
        let Some(Alarm {
            start,
            block,
            is_false,
        }) = alarm
        else {
            return;
        };
        let totals = &mut self.blocks[block].totals;
        totals.alarms += 1;
        if is_false {
            totals.false_alarms += 1;
            Focus {
                story: Story::FalseAlarm,
                index: start,
            }
            .offer(candidates);
        }
    }

    /// Adds the blocks to the forecaster's record.
    pub fn finish(self, forecaster: &mut Forecaster) -> Stories {
        for BlockTally {
            totals,
            counts,
            leads,
        } in self.blocks
        {
            let (forecasts, levels) = counts.finish();
            forecaster.forecasts.extend(forecasts);
            forecaster.levels.extend(levels);
            let lead = |((events, microseconds), matches): ((usize, i64), u64)| Lead {
                fold: totals.fold,
                events: events as i64,
                seconds: self.setup.has_time.then_some(microseconds as f64 / 1e6),
                matches,
            };
            forecaster.leads.extend(sorted(leads).into_iter().map(lead));
            forecaster.blocks.push(totals);
        }
        self.stories
    }
}

/// One sequence's matches, as they become known.
#[derive(Default)]
struct Recency {
    /// The index and time of those that are not known yet.
    unknown: VecDeque<(usize, i64)>,
    latest: Option<usize>,
}

impl Recency {
    /// The events since the latest known match, rounded up to 1, 2, 3, 4, 6, 8, 12, 16 and so on.
    #[inline]
    fn step(&mut self, index: usize, moment: &Moment, delay: i64) -> Option<u32> {
        if moment.is_match {
            self.unknown.push_back((index, moment.time));
        }
        let is_known =
            |&mut (_, time): &mut (usize, i64)| time.saturating_add(delay) <= moment.time;
        while let Some((at, _)) = self.unknown.pop_front_if(is_known) {
            self.latest = Some(at);
        }
        let before = (index - self.latest?).saturating_sub(1) as u32;
        let step = 1 << (before | 2).ilog2() >> 1;
        Some((before | (step - 1)).saturating_add(1))
    }
}

fn four_digits(value: i64) -> i64 {
    let unit = 10i64.pow(value.max(1).ilog10().saturating_sub(3));
    value.saturating_add(unit / 2) / unit * unit
}

#[cfg(test)]
mod tests;
