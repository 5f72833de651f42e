//! Follows a model through a block event by event, for what counts alone cannot tell: how early a
//! match was warned of, and which positive forecasts belong to one alarm.

use std::mem;

use foldhash::HashMap;
use portent_forecast::{Context, Step, Symbol};
use portent_model::{Forecast, Markov, waits};
use portent_results::evidence::{Alike, Block, Fold, Lead};

use crate::prepare::Observed;

/// The model's forecast after each event of one sequence.
pub fn forecasts(model: &Markov, threshold: f64) -> impl FnMut(Step) -> Option<Forecast> {
    let (mut context, mut forecast) = (Context::default(), None);
    // An event that left the context as it was will leave all as it is if it comes again.
    let mut idle = None;
    move |event| {
        if idle != Some(event) {
            let before = context;
            forecast = model.step(&mut context, event).map(|probability| Forecast {
                probability,
                positive: probability > threshold,
            });
            idle = (context == before).then_some(event);
        }
        forecast
    }
}

pub struct Tally {
    horizon: usize,
    has_time: bool,
    block: Block,
    /// By symbol and the probability's bits: forecasts that no match followed, and that one did.
    forecasts: HashMap<(Option<Symbol>, u64), [u64; 2]>,
    /// Matches by their lead in events and in microseconds.
    leads: HashMap<(usize, i64), u64>,
}

impl Tally {
    pub fn new(fold: Fold, horizon: usize, has_time: bool) -> Self {
        let block = Block {
            fold,
            ..Block::default()
        };
        Self {
            horizon,
            has_time,
            block,
            forecasts: HashMap::default(),
            leads: HashMap::default(),
        }
    }

    pub fn add(
        &mut self,
        sequence: &[Observed],
        mut forecast: impl FnMut(Step) -> Option<Forecast>,
    ) {
        let waits = waits(
            sequence.iter().map(|event| event.step.is_match),
            self.horizon,
        );
        let (mut is_ringing, mut is_false, mut has_warned) = (false, false, false);
        // Most forecasts are like the one before, and a run of them needs only one look-up.
        let (mut run, mut counts) = (None, &mut [0; 2]);
        for (index, (event, wait)) in sequence.iter().zip(waits).enumerate() {
            let Some(Forecast {
                probability,
                positive,
            }) = forecast(event.step)
            else {
                // A forecast is about the next match, so a match ends every alarm and warning.
                (is_ringing, has_warned) = (false, false);
                self.block.matches += 1;
                self.block.sudden_matches +=
                    u64::from(index == 0 || sequence[index - 1].step.is_match);
                continue;
            };
            let alike = (event.step.symbol, probability.to_bits());
            if run.replace(alike) != Some(alike) {
                counts = self.forecasts.entry(alike).or_default();
            }
            counts[usize::from(wait.is_some())] += 1;

            if positive && !is_ringing {
                self.block.alarms += 1;
                self.block.false_alarms += 1;
                is_false = true;
            }
            is_ringing = positive;
            let Some(wait) = wait.filter(|_| positive).map(usize::from) else {
                continue;
            };
            self.block.false_alarms -= u64::from(mem::take(&mut is_false));
            if !mem::replace(&mut has_warned, true) {
                let time = four_digits(sequence[index + wait].time - event.time);
                *self.leads.entry((wait, time)).or_default() += 1;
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
            step: Step {
                symbol: Some(0),
                state: u32::from(letter == '+'),
                is_match: letter == 'M',
            },
        };
        let sequence: Vec<Observed> = story.char_indices().map(event).collect();
        let mut tally = Tally::new(None, horizon, true);
        tally.add(&sequence, |event| {
            (!event.is_match).then_some(Forecast {
                probability: event.state.into(),
                positive: event.state == 1,
            })
        });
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
