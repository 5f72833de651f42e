//! Cuts stretches of time out of a dataset, each as it would have been known at its end.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use super::{Dataset, Event, InputColumn, Violation};
use crate::read::{Dictionary, Texts};
use crate::recognise::Seen;

/// An excerpt has up to this many earlier events of each sequence, for the inputs that look back.
/// The slowest of their means has forgotten all before. The bound keeps an excerpt's cost from
/// growing with the age of the stream.
const LEAD_IN: usize = 2000;

/// What sets a stretch of time apart from a whole dataset.
#[derive(Debug, Clone)]
pub struct Excerpt {
    /// So many of its events, from the first, lie before the stretch.
    pub lead_in: usize,
    /// The end of the stretch, which is not part of it.
    pub until: i64,
    /// How many sequences lack their beginning.
    pub cut_sequences: usize,
    /// The automaton is not started afresh.
    pub(super) seen: Vec<Seen>,
}

/// A dataset with an index of its sequences.
pub struct Timeline {
    /// All the events.
    pub dataset: Dataset,
    seen: Vec<Seen>,
    /// For each event, the rank of its sequence's previous one.
    previous: Vec<Option<u32>>,
    /// For each sequence, the rank of its last event.
    last: Vec<Option<u32>>,
}

impl Timeline {
    /// Runs the automaton over all events once.
    pub fn new(dataset: Dataset) -> Self {
        let mut last = vec![None; dataset.key_of_sequence.len()];
        let link = |(rank, event): (u32, &Event)| last[event.sequence as usize].replace(rank);
        Self {
            previous: (0..).zip(&dataset.events).map(link).collect(),
            seen: dataset.replay(0..dataset.events.len()).collect(),
            last,
            dataset,
        }
    }

    /// The ranks of the events at these times.
    pub fn ranks(&self, times: Range<i64>) -> Range<usize> {
        let rank = |time| (self.dataset.events).partition_point(|event| event.time < time);
        rank(times.start)..rank(times.end.max(times.start))
    }

    /// The events at these times, after their lead-in. Nothing in it depends on later events.
    pub fn excerpt(&self, times: Range<i64>) -> Dataset {
        let (whole, stretch) = (&self.dataset, self.ranks(times.clone()));
        let (mut ranks, cut_sequences) = self.lead_in(&stretch);
        let lead_in = ranks.len();
        ranks.extend(stretch.clone());

        let mut part = Dataset::empty(&whole.recogniser, whole.reading.clone());
        let (mut sequences, mut keys, mut symbols) = Default::default();
        let mut ends = Vec::new();
        for &rank in &ranks {
            let event = whole.events[rank];
            let sequence = renumbered(&mut sequences, event.sequence, || {
                let key = whole.key_of_sequence[event.sequence as usize];
                part.key_of_sequence.push(renumbered(&mut keys, key, || {
                    part.name_of_key.push(part.names.intern(whole.key(key)));
                }));
                let is_over = self.last[event.sequence as usize] < Some(stretch.end as u32);
                let end = whole.end_of(event.sequence).filter(|_| is_over);
                ends.push(end.unwrap_or(i64::MAX));
            });
            let symbol = renumbered(&mut symbols, event.symbol, || {
                (part.symbols).push(whole.symbols[usize::from(event.symbol)].clone());
            });
            part.matches += u64::from(event.is_match);
            part.events.push(Event {
                sequence,
                symbol: symbol as u16,
                ..event
            });
        }
        let first = ranks.first().map_or(0, |&rank| rank as u32);
        let from = whole.violations.partition_point(|it| it.event < first);
        let inside = whole.violations[from..].iter();
        for violation in inside.take_while(|it| (it.event as usize) < stretch.end) {
            let place = ranks.binary_search(&(violation.event as usize));
            part.violations.extend(place.map(|event| Violation {
                event: event as u32,
                ..*violation
            }));
        }
        part.sequence_ends = Some(ends);
        part.inputs = (whole.inputs.iter().map(|all| select(all, &ranks))).collect();
        part.excerpt = Some(Excerpt {
            lead_in,
            until: times.end,
            cut_sequences,
            seen: ranks.iter().map(|&rank| self.seen[rank]).collect(),
        });
        part
    }

    /// The rising ranks of the earlier events of a stretch's sequences, and how many are cut short.
    fn lead_in(&self, stretch: &Range<usize>) -> (Vec<usize>, usize) {
        let before = |rank: &usize| self.previous[*rank].map(|rank| rank as usize);
        let latest = stretch.clone().filter_map(|rank| before(&rank));
        let (mut ranks, mut cut) = (Vec::new(), 0);
        for latest in latest.filter(|&rank| rank < stretch.start) {
            let mut earlier = std::iter::successors(Some(latest), before);
            ranks.extend(earlier.by_ref().take(LEAD_IN));
            cut += usize::from(earlier.next().is_some());
        }
        ranks.sort_unstable();
        (ranks, cut)
    }
}

/// Numbers things by their first appearance, at which it calls `add`.
fn renumbered<T: Eq + Hash>(
    numbers: &mut HashMap<T, u32, foldhash::fast::RandomState>,
    old: T,
    add: impl FnOnce(),
) -> u32 {
    let next = numbers.len() as u32;
    *numbers.entry(old).or_insert_with(|| {
        add();
        next
    })
}

fn select(column: &InputColumn, ranks: &[usize]) -> InputColumn {
    match column {
        InputColumn::Numbers(all) => InputColumn::Numbers(ranks.iter().map(|&r| all[r]).collect()),
        InputColumn::Texts(all) => {
            let mut dictionary = Dictionary::default();
            let ids = ranks.iter().map(|&r| dictionary.intern(all.get(r)));
            InputColumn::Texts(Texts {
                ids: ids.collect(),
                dictionary,
            })
        }
    }
}
