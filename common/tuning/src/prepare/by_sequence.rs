//! A block's events, regrouped from time order into one sequence after another.

use std::ops::Range;

use portent_events::Event;

pub struct BySequence {
    symbols: Vec<u16>,
    /// Times are kept only if they were asked for: they take four times the memory of the rest.
    times: Vec<i64>,
    /// Where each of the dataset's sequences ends.
    ends: Vec<u32>,
}

impl BySequence {
    /// A counting sort, which keeps each sequence in time order.
    pub fn sort<'a>(
        events: impl Iterator<Item = &'a Event> + Clone,
        sequences: usize,
        with_times: bool,
    ) -> Self {
        let mut places = vec![0u32; sequences];
        for event in events.clone() {
            places[event.sequence as usize] += 1;
        }
        let mut total = 0;
        for place in &mut places {
            total += std::mem::replace(place, total);
        }
        let mut symbols = vec![0; total as usize];
        let mut times = vec![0; if with_times { symbols.len() } else { 0 }];
        for event in events {
            let place = &mut places[event.sequence as usize];
            symbols[*place as usize] = event.symbol;
            if with_times {
                times[*place as usize] = event.time;
            }
            *place += 1;
        }
        Self {
            symbols,
            times,
            ends: places,
        }
    }

    pub fn len(&self) -> usize {
        self.symbols.len()
    }

    /// Each sequence's number, symbols and times. Times that were not asked for are 0.
    pub fn sequences(&self) -> impl Iterator<Item = (usize, impl Iterator<Item = (u16, i64)>)> {
        let event = |place: usize| {
            (
                self.symbols[place],
                self.times.get(place).map_or(0, |&time| time),
            )
        };
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let all = starts
            .zip(&self.ends)
            .map(|(start, &end)| start as usize..end as usize);
        all.enumerate()
            .filter(|(_, places)| !Range::is_empty(places))
            .map(move |(number, places)| (number, places.map(event)))
    }
}
