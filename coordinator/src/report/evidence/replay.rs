//! Follows a model through a block event by event, for what counts alone cannot tell: how early a
//! match was warned of, and which positive forecasts belong to one alarm.

use foldhash::HashMap;
use portent_forecast::{Context, Forecasts, Symbol};

use super::{Alike, Block, Fold, Lead};
use crate::prepare::Observed;

/// The model's forecast after each event of one sequence.
pub fn probabilities(model: &Forecasts) -> impl FnMut(&Observed) -> f64 {
    let (mut context, mut probability) = (Context::default(), 0.0);
    // An event that left the context as it was, and so will leave all as it is if it comes again.
    let mut idle = None;
    move |event| {
        if idle != Some((event.symbol, event.state)) {
            let next = model.advance(context, event.symbol);
            idle = (next == context).then_some((event.symbol, event.state));
            (context, probability) = (next, model.probability(next, event.state));
        }
        probability
    }
}

pub struct Tally {
    threshold: f64,
    horizon: usize,
    has_time: bool,
    block: Block,
    /// By symbol and the probability's bits: forecasts that no match followed, and that one did.
    forecasts: HashMap<(Option<Symbol>, u64), [u64; 2]>,
    /// Matches by their lead in events and in microseconds.
    leads: HashMap<(usize, i64), u64>,
}

impl Tally {
    pub fn new(fold: Fold, threshold: f64, horizon: usize, has_time: bool) -> Self {
        let block = Block {
            fold,
            ..Block::default()
        };
        Self {
            threshold,
            horizon,
            has_time,
            block,
            forecasts: HashMap::default(),
            leads: HashMap::default(),
        }
    }

    pub fn add(&mut self, sequence: &[Observed], mut probability: impl FnMut(&Observed) -> f64) {
        // A forecast is about the next match, so a match ends every alarm and every warning.
        for stretch in sequence.split_inclusive(|event| event.is_match) {
            match stretch {
                [before @ .., last] if last.is_match => {
                    self.block.matches += 1;
                    self.block.sudden_matches += u64::from(before.is_empty());
                    self.add_forecasts(before, Some(last.time), &mut probability);
                    probability(last);
                }
                _ => self.add_forecasts(stretch, None, &mut probability),
            }
        }
    }

    fn add_forecasts(
        &mut self,
        events: &[Observed],
        match_time: Option<i64>,
        probability: &mut impl FnMut(&Observed) -> f64,
    ) {
        let (mut is_ringing, mut is_false, mut has_warned) = (false, false, false);
        // Most forecasts are like the one before, and a run of them needs only one look-up.
        let (mut run, mut counts) = (None, &mut [0; 2]);
        for (event, distance) in events.iter().zip((1..=events.len()).rev()) {
            let probability = probability(event);
            let coming = match_time.filter(|_| distance <= self.horizon);
            let alike = (event.symbol, probability.to_bits());
            if run.replace(alike) != Some(alike) {
                counts = self.forecasts.entry(alike).or_default();
            }
            counts[usize::from(coming.is_some())] += 1;

            let is_positive = probability > self.threshold;
            if is_positive && !is_ringing {
                self.block.alarms += 1;
                self.block.false_alarms += 1;
                is_false = true;
            }
            is_ringing = is_positive;
            let Some(time) = coming.filter(|_| is_positive) else {
                continue;
            };
            self.block.false_alarms -= u64::from(std::mem::take(&mut is_false));
            if !std::mem::replace(&mut has_warned, true) {
                *self
                    .leads
                    .entry((distance, four_digits(time - event.time)))
                    .or_default() += 1;
            }
        }
    }

    pub fn finish(self, forecasts: &mut Vec<Alike>, leads: &mut Vec<Lead>) -> Block {
        let mut groups: Vec<_> = self.forecasts.into_iter().collect();
        groups.sort_unstable();
        forecasts.extend(
            groups
                .into_iter()
                .map(|((symbol, bits), [not_followed, followed])| Alike {
                    fold: self.block.fold,
                    symbol,
                    probability: f64::from_bits(bits),
                    followed,
                    not_followed,
                }),
        );
        let mut groups: Vec<_> = self.leads.into_iter().collect();
        groups.sort_unstable();
        leads.extend(
            groups
                .into_iter()
                .map(|((events, microseconds), matches)| Lead {
                    fold: self.block.fold,
                    events: events as i64,
                    seconds: self.has_time.then_some(microseconds as f64 / 1e6),
                    matches,
                }),
        );
        self.block
    }
}

fn four_digits(value: i64) -> i64 {
    let unit = 10i64.pow(value.max(1).ilog10().saturating_sub(3));
    (value + unit / 2) / unit * unit
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// `+` is a positive forecast, `-` a negative one and `M` a match, a minute apart.
    fn tally(story: &str, horizon: usize) -> (Block, Vec<Alike>, Vec<Lead>) {
        let event = |(index, letter)| Observed {
            time: index as i64 * 60_000_000,
            symbol: Some(0),
            state: u32::from(letter == '+'),
            is_match: letter == 'M',
        };
        let sequence: Vec<Observed> = story.char_indices().map(event).collect();
        let mut tally = Tally::new(None, 0.5, horizon, true);
        tally.add(&sequence, |event| event.state.into());
        let (mut forecasts, mut leads) = (Vec::new(), Vec::new());
        (tally.finish(&mut forecasts, &mut leads), forecasts, leads)
    }

    #[test]
    fn a_warning_that_comes_too_early_is_a_false_alarm() {
        let (block, _, leads) = tally("++---M++++MM-+", 3);
        let expected = Block {
            fold: None,
            matches: 3,
            sudden_matches: 1,
            alarms: 3,
            false_alarms: 2,
        };
        assert_eq!(block, expected);
        assert_eq!(
            leads,
            [Lead {
                fold: None,
                events: 3,
                seconds: Some(180.0),
                matches: 1
            }]
        );
    }

    proptest! {
        #![proptest_config(portent_testing::seeded!(256))]

        #[test]
        fn the_tally_follows_the_definitions(story in prop::collection::vec(prop::sample::select(&b"++--M"[..]), 0..40), horizon in 1..6usize) {
            let is_true = |at: usize| story[at + 1..].iter().take(horizon).any(|&letter| letter == b'M');
            let places: Vec<usize> = (0..story.len()).collect();
            let runs = places.split(|&at| story[at] != b'+').filter(|run| !run.is_empty());
            let false_alarms = runs.clone().filter(|run| !run.iter().any(|&at| is_true(at)));
            let lead = |&at: &usize| {
                let reach = (1..=horizon.min(at)).take_while(|back| story[at - back] != b'M');
                reach.filter(|back| story[at - back] == b'+').max()
            };
            let mut expected: Vec<usize> = places.iter().filter(|&&at| story[at] == b'M').filter_map(lead).collect();
            expected.sort_unstable();
            let followed = places.iter().filter(|&&at| story[at] != b'M' && is_true(at));

            let (block, forecasts, leads) = tally(str::from_utf8(&story).unwrap(), horizon);
            prop_assert_eq!(block.false_alarms as usize, false_alarms.count());
            prop_assert_eq!(block.alarms as usize, runs.count());
            prop_assert_eq!(leads.iter().flat_map(|lead| vec![lead.events as usize; lead.matches as usize]).collect::<Vec<_>>(), expected);
            prop_assert_eq!(forecasts.iter().map(|alike| alike.followed as usize).sum::<usize>(), followed.count());
        }
    }
}
