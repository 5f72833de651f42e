//! One row's turn: the stream finds its keys here, and its reports become outputs.

use std::ptr;

use portent_events::internal::{Keys, Report, Seen, Shown};
use portent_events::{KeyState, Recognised};

use super::key::{History, Key};
use super::outlook::Note;
use super::table::Slot;
use super::{CoolDowns, Forecast, Outcome, Output, State};
use crate::{Memory, Observed};

pub(super) struct Turn<'a, Listener> {
    state: &'a mut State,
    /// The row's own key, if it has been found already.
    own: Option<(&'a str, Slot)>,
    /// The stream's time before the row.
    now: Option<i64>,
    /// The key that was last found or inserted, which a report is about.
    slot: Slot,
    listener: Listener,
}

impl<'a, Listener: FnMut(Outcome)> Turn<'a, Listener> {
    pub fn new(
        state: &'a mut State,
        own: Option<(&'a str, Slot)>,
        now: Option<i64>,
        listener: Listener,
    ) -> Self {
        Self {
            state,
            own,
            now,
            slot: 0,
            listener,
        }
    }

    /// Steps the model. A match gets no forecast, unless it is known only later.
    #[inline]
    fn forecast(
        &mut self,
        time: i64,
        event: Recognised,
        seen: Seen,
        shown: &Shown,
    ) -> Option<Forecast> {
        let State {
            deployment,
            judge,
            vocabulary,
            keys,
            present,
            tally,
            ..
        } = &mut *self.state;
        let key = keys.value(self.slot);
        if event.starts_sequence {
            (key.history, key.context) = Default::default();
        }
        let known = event.symbol.unwrap_or(History::UNKNOWN);
        key.history.push(known);
        let observed = Observed {
            time,
            symbol: vocabulary.in_model(known),
            conditions: seen.conditions,
            state: seen.state,
            is_match: seen.learns_of_match,
        };
        let predictor = &deployment.predictor;
        let memory = match deployment.model.trees {
            Some(_) => &mut key.more.parts().memory,
            None => &mut Memory::default(),
        };
        if event.starts_sequence {
            *memory = Memory::default();
        }
        let forecast = predictor.step(&mut key.context, memory, present, observed, shown);

        let was_positive = !event.starts_sequence && key.latest_is_positive();
        let positive = forecast.map(|forecast| forecast.positive);
        judge.follow(
            key,
            time,
            event.starts_sequence,
            positive,
            &mut tally.confusion,
        );
        tally.unknown_symbols += u64::from(observed.symbol.is_none());
        forecast.map(|forecast| Forecast {
            probability: forecast.probability,
            positive: forecast.positive,
            turned_positive: forecast.positive && !was_positive,
        })
    }

    #[inline]
    fn emit(
        &mut self,
        (key, time): (&str, i64),
        forecast: Option<Forecast>,
        violation: Option<&str>,
        shown: Shown,
    ) {
        let State {
            deployment,
            keys,
            present,
            tally,
            recent,
            ..
        } = &mut *self.state;
        tally.matches += u64::from(forecast.is_none() && violation.is_none());
        tally.violations += u64::from(violation.is_some());
        tally.forecasts += u64::from(forecast.is_some());
        tally.positives += u64::from(forecast.is_some_and(|forecast| forecast.positive));
        let output = Output {
            key,
            time: deployment.model.tables.data.has_time().then_some(time),
            forecast,
            violation,
            deployment,
            recent: (recent, &tally.confusion),
            present,
            shown,
        };
        (self.listener)(Outcome::Output(
            &output,
            CoolDowns(&mut keys.value(self.slot).more),
        ));
    }

    fn learn(&mut self, is_match: bool) {
        let State {
            judge, keys, tally, ..
        } = &mut *self.state;
        judge.learn(keys.value(self.slot), is_match, &mut tally.confusion);
    }
}

impl<Listener: FnMut(Outcome)> Keys for Turn<'_, Listener> {
    #[inline]
    fn find(&mut self, key: &str) -> Option<&mut KeyState> {
        let keys = &mut self.state.keys;
        match self.own {
            Some((name, slot)) if ptr::eq(name, key) => self.slot = slot,
            _ => {
                self.slot = keys.find(key)?;
                // A timer or a late value may change the key without a report.
                keys.touch(self.slot);
            }
        }
        Some(&mut keys.value(self.slot).recognition)
    }

    /// A key enters the table only with an event that counts, so filtered rows take no memory.
    fn insert(&mut self, key: &str, recognition: KeyState) {
        let new = Key {
            recognition,
            ..Key::default()
        };
        self.slot = self.state.keys.insert(key, new);
        if let Some(trail) = &mut self.state.trail {
            trail.clear(self.slot);
        }
    }

    #[inline]
    fn report(&mut self, key: &str, time: i64, report: Report) {
        match report {
            Report::Event(event, seen, shown) => {
                self.state.keys.touch(self.slot);
                self.state.clock.observe(time, self.now);
                let forecast = self.forecast(time, event, seen, &shown);
                if let Some(trail) = &mut self.state.trail {
                    let note = Note {
                        time,
                        state: seen.state,
                        symbol: event.symbol,
                        probability: forecast.map(|forecast| forecast.probability as f32),
                        previous: None,
                    };
                    trail.add(self.slot, note);
                }
                self.emit((key, time), forecast, None, shown);
            }
            Report::Match(shown) => {
                self.learn(true);
                self.emit((key, time), None, None, shown);
            }
            Report::Violation(name, shown) => self.emit((key, time), None, Some(name), shown),
            Report::NoMatch => self.learn(false),
            Report::Stopped => {
                self.state.keys.touch(self.slot);
                self.state.tally.ignored += 1;
            }
            Report::Ignored => self.state.tally.ignored += 1,
            Report::Late => {
                self.state.tally.late += 1;
                (self.listener)(Outcome::Late { key, time });
            }
            Report::Supplied => {}
            Report::TimeGoesBack => (self.listener)(Outcome::TimeGoesBack),
        }
    }
}
