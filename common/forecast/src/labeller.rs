//! Which forecasts come true: those that a match follows within the horizon.

use serde::{Deserialize, Serialize};

/// Counts the forecasts of one sequence whose truth is still open. They are settled oldest first.
///
/// The serialised form is part of the forecaster's checkpoint format.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Labeller {
    open: u16,
}

impl Labeller {
    /// Takes the next event, which gets a forecast unless it is a match. Returns how many earlier
    /// forecasts it settles: as true if it is a match, and otherwise as false.
    #[inline]
    pub fn step(&mut self, is_match: bool, horizon: usize) -> usize {
        if is_match {
            return self.end();
        }
        let expired = self.open().saturating_sub(horizon - 1);
        self.open = self.open - expired as u16 + 1;
        expired
    }

    /// Ends the sequence. Returns how many forecasts that leaves false.
    #[inline]
    pub fn end(&mut self) -> usize {
        std::mem::take(&mut self.open).into()
    }

    /// How many of the latest forecasts are open.
    #[inline]
    pub fn open(&self) -> usize {
        self.open.into()
    }
}

/// For each event of a sequence, how many events later the match comes, if its forecast is true.
pub fn waits(matches: impl IntoIterator<Item = bool>, horizon: usize) -> Vec<Option<u16>> {
    let (mut labeller, matches) = (Labeller::default(), matches.into_iter());
    let mut waits = Vec::with_capacity(matches.size_hint().0);
    for is_match in matches {
        let settled = labeller.step(is_match, horizon);
        if is_match {
            for (wait, events) in waits.iter_mut().rev().take(settled).zip(1..) {
                *wait = Some(events);
            }
        }
        waits.push(None);
    }
    waits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_sequence_is_labelled_as_by_looking_ahead() {
        for (bits, horizon) in (0..1024).flat_map(|bits| (1..5).map(move |h| (bits, h))) {
            let matches: Vec<bool> = (0..10).map(|bit| bits >> bit & 1 == 1).collect();
            let look_ahead = |at: usize| {
                let ahead = matches[at + 1..].iter().take(horizon).position(|&m| m);
                ahead.filter(|_| !matches[at]).map(|gap| gap as u16 + 1)
            };
            let expected: Vec<_> = (0..10).map(look_ahead).collect();
            assert_eq!(waits(matches.iter().copied(), horizon), expected);
        }
    }
}
