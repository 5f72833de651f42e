//! The recent values of one expression, stored once for all the spans over it.

use std::collections::VecDeque;

use portent_pattern::internal::{Extent, Statistic};
use portent_pattern::{NodeId, Type};
use serde::{Deserialize, Serialize};

use super::window::Window;
use crate::recognise::registers::Registers;
use crate::recognise::values::{MISSING, Values};

/// The spans that have the same expression and the same `by`.
#[derive(Debug)]
pub(super) struct Spans {
    pub of: NodeId,
    pub by: Option<NodeId>,
    /// How many microseconds before the present event they end.
    pub lag: i64,
    pub each: Vec<(NodeId, Statistic, Extent)>,
    /// For how many microseconds an event may matter. One that is counted does for ever.
    pub reach: i64,
}

impl Spans {
    pub fn add(&mut self, node: NodeId, statistic: Statistic, extent: Extent) {
        self.each.push((node, statistic, extent));
        self.reach = self.reach.max(match extent {
            Extent::Microseconds(length) => length.saturating_add(self.lag),
            Extent::Events(_) | Extent::Sequence => i64::MAX,
        });
    }
}

/// Events have positions, which count from the first that the series ever held.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Series {
    /// The time and the value of each event that a span covers, or will.
    events: VecDeque<(i64, f64)>,
    /// The position of the first of those.
    first: u64,
    /// Where the spans end. Only a late value lies beyond.
    end: u64,
    windows: Vec<Window>,
}

impl Series {
    /// Adds the present event.
    #[inline]
    pub(super) fn push(&mut self, spans: &Spans, time: i64, registers: &Registers) {
        let value = match registers.kind(spans.of) {
            Type::Text => registers.text(spans.of).map_or(MISSING, text_as_number),
            _ => match registers.number(spans.of) {
                // Adding zero makes one value of -0 and 0.
                number if number.is_finite() => number + 0.0,
                _ => MISSING,
            },
        };
        self.events.push_back((time, value));
    }

    /// Sets each span's node to its value at `time`, and forgets what no span covers any more.
    #[inline]
    pub(super) fn read(&mut self, spans: &Spans, time: i64, registers: &mut Registers) {
        let Self {
            events,
            first,
            end,
            windows,
        } = self;
        if windows.len() != spans.each.len() {
            *windows = vec![Window::default(); spans.each.len()];
        }
        let at = |position: u64| events[(position - *first) as usize];
        let (until, old_end) = (time.saturating_sub(spans.lag), *end);
        while *end < *first + events.len() as u64 && (spans.lag == 0 || at(*end).0 <= until) {
            *end += 1;
        }

        let mut needed_from = *end;
        for (window, &(node, statistic, extent)) in windows.iter_mut().zip(&spans.each) {
            let mut start = window.start;
            match extent {
                Extent::Sequence => {}
                Extent::Events(count) => start = start.max(end.saturating_sub(count)),
                Extent::Microseconds(length) => {
                    while start < *end && at(start).0 <= until.saturating_sub(length) {
                        start += 1;
                    }
                }
            }
            registers.set(
                node,
                window.slide(statistic, start, old_end..*end, |position| at(position).1),
            );
            if extent != Extent::Sequence {
                needed_from = needed_from.min(start);
            }
        }
        while *first < needed_from {
            events.pop_front();
            *first += 1;
        }
        if events.capacity() > 4 * events.len() + 8 {
            events.shrink_to(2 * events.len());
        }
    }

    /// Whether no span at `time` or later covers any of the events, so that a new series would do.
    pub(super) fn is_spent(&self, spans: &Spans, time: i64) -> bool {
        let latest = self.events.back();
        spans.reach != i64::MAX
            && latest.is_none_or(|&(latest, _)| latest.saturating_add(spans.reach) <= time)
    }

    /// Whether a stored series is safe to read with these spans.
    pub(super) fn fits(&self, spans: &Spans) -> bool {
        let stored = self.first..=self.first.saturating_add(self.events.len() as u64);
        let fits = |(window, &(.., extent)): (&Window, &(NodeId, Statistic, Extent))| {
            window.fits(self.end)
                && match extent {
                    Extent::Sequence => window.start == 0,
                    _ => window.start >= self.first,
                }
        };
        let is_unread = self.windows.is_empty() && self.end == 0;
        stored.contains(&self.end)
            && (is_unread || self.windows.len() == spans.each.len())
            && self.windows.iter().zip(&spans.each).all(fits)
    }
}

/// A number that stands for a text in `distinct`: the text itself if it is short, and else 62 bits
/// of its hash. Among a million texts, two are taken for one with a chance of 1 in 9 million.
fn text_as_number(text: &str) -> f64 {
    let bits = match text.as_bytes() {
        short if short.len() < size_of::<u64>() => short
            .iter()
            .fold(short.len() as u64, |all, &byte| all << 8 | u64::from(byte)),
        long => {
            let hash = blake3::hash(long);
            hash.as_bytes()[..8]
                .iter()
                .fold(0, |all, &byte| all << 8 | u64::from(byte))
                >> 2
        }
    };
    f64::from_bits(bits)
}
