//! All partial matches of a sequence, for a pattern with names or time limits.
//!
//! Most of them wait, at a point that any event leads back to. Those are left untouched unless the
//! event could move them, and are then found by the values that it must equal.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use portent_pattern::NodeId;
use portent_pattern::internal::{Action, Limit, Program, Question};
use serde::{Deserialize, Serialize};

use super::functions::seconds;
use super::partial::{Moment, Partial, Reader, Stored};
use crate::recognise::registers::Registers;
use crate::recognise::values::MISSING;

const MOST_PARTIALS: usize = 10_000;
/// The same, with those that they carry inside `!` and `&`.
const MOST_WEIGHT: usize = 20 * MOST_PARTIALS;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Record", into = "Record")]
pub(crate) struct Partials {
    latest: Moment,
    /// By point. None is empty between events.
    places: BTreeMap<usize, Place>,
}

type Record = (Moment, Vec<Partial>);

#[derive(Debug, Clone, Default, PartialEq)]
struct Place {
    all: BTreeSet<Arc<Partial>>,
    /// In the order in which their innermost limit runs out, and then by age.
    queue: BTreeSet<(Option<i64>, Moment, Arc<Partial>)>,
    weight: usize,
}

impl Partials {
    /// Takes the event in the registers, and returns whether the pattern completes at it.
    pub(super) fn read(&mut self, reader: &mut Reader) -> bool {
        let (program, mut arrivals) = (reader.program, Vec::new());
        reader.now.event = self.latest.event.saturating_add(1);
        let before = std::mem::replace(&mut self.latest, reader.now);
        let first = Partial {
            point: program.start,
            began: reader.now,
            ..Partial::default()
        };
        reader.follow(&first, &mut arrivals);
        let mut is_match = false;
        for (&point, place) in &mut self.places {
            match program.points[point].stay {
                Some(stay) => is_match |= place.wait((point, stay), before, reader, &mut arrivals),
                None => (std::mem::take(place).all.iter())
                    .for_each(|partial| reader.follow(partial, &mut arrivals)),
            }
        }
        is_match |= arrivals.iter().any(|it| program.points[it.point].accepts);
        if is_match && program.restarts {
            self.places.clear();
            return true;
        }
        for partial in arrivals {
            if !program.points[partial.point].moves.is_empty() {
                self.places.entry(partial.point).or_default().add(partial);
            }
        }
        reader.registers.counts.dropped += self.drop_oldest();
        self.places.retain(|_, place| !place.all.is_empty());
        is_match
    }

    pub(super) fn answer(
        &self,
        (program, question): (&Program, Question),
        registers: &mut Registers,
        node: NodeId,
    ) {
        let to_go = |point: usize| program.points[point].to_go;
        let furthest = || self.places.iter().min_by_key(|&(&point, _)| to_go(point));
        let number = match question {
            Question::ToGo => to_go(furthest().map_or(program.start, |(&point, _)| point)).into(),
            Question::Slot(slot) => match furthest().and_then(|(_, place)| place.queue.last()) {
                Some((.., newest)) => return newest.load(slot, registers, node),
                None => MISSING,
            },
            Question::Age {
                of_oldest,
                has_time,
            } => {
                let queues = self.places.values().map(|place| &place.queue);
                let began = match of_oldest {
                    true => queues.filter_map(|queue| Some(queue.first()?.1)).min(),
                    false => queues.filter_map(|queue| Some(queue.last()?.1)).max(),
                };
                began.map_or(MISSING, |began| match has_time {
                    true => seconds(began.time, self.latest.time),
                    false => self.latest.event.abs_diff(began.event) as f64,
                })
            }
            _ => self.size().0 as f64,
        };
        registers.set(node, number);
    }

    pub(super) fn fits(&self, program: &Program) -> bool {
        let mut all = self.places.values().flat_map(|place| &place.all);
        all.all(|partial| partial.fits(program))
    }

    /// How many there are, and their weight.
    fn size(&self) -> (usize, usize) {
        (self.places.values()).fold((0, 0), |(count, weight), place| {
            (count + place.all.len(), weight + place.weight)
        })
    }

    /// Gets back under the limits, and returns how many that cost.
    fn drop_oldest(&mut self) -> u64 {
        let mut dropped = 0;
        while let (count, weight) = self.size()
            && (count > MOST_PARTIALS || weight > MOST_WEIGHT)
        {
            let places = self.places.values_mut();
            let fronts = places.filter_map(|place| Some((place.queue.first()?.clone(), place)));
            if let Some(((.., oldest), place)) = fronts.min_by_key(|(front, _)| front.1) {
                place.remove(&oldest);
            }
            dropped += 1;
        }
        dropped
    }
}

impl Place {
    /// Takes an event at a point with a step `stay`. Returns whether one that stays is a match.
    fn wait(
        &mut self,
        (number, stay): (usize, usize),
        before: Moment,
        reader: &mut Reader,
        arrivals: &mut Vec<Partial>,
    ) -> bool {
        let (point, steps) = (&reader.program.points[number], &reader.program.steps);
        let limits = &steps[stay].limits[..];
        for &way in point
            .moves
            .iter()
            .filter(|&&way| way != (stay, limits.len()))
        {
            let test = match steps[way.0].action {
                Action::Event { test, .. } => test,
                Action::Group { .. } => None,
            };
            // Only the innermost limit is watched, so an outer one may have run out unnoticed.
            for partial in self.candidates(test, &point.index, reader) {
                if before.is_within(limits, &partial.starts) {
                    reader.take(way, &partial, arrivals);
                }
            }
        }
        if let Action::Event { test, unless, .. } = &steps[stay].action {
            if test.is_some_and(|test| !reader.holds(test, &Partial::default())) {
                *self = Self::default();
            }
            for &test in unless {
                let mut ended = self.candidates(Some(test), &point.index, reader);
                ended.retain(|partial| reader.holds(test, partial));
                ended.iter().for_each(|partial| self.remove(partial));
            }
        }
        self.expire(limits, reader.now);
        let mut newest_first = self.queue.iter().rev();
        point.accepts && newest_first.any(|(.., it)| reader.now.is_within(limits, &it.starts))
    }

    fn expire(&mut self, limits: &[Limit], now: Moment) {
        while let Some((.., oldest)) = self.queue.first()
            && !now.is_within(limits, &oldest.starts)
        {
            self.remove(&Arc::clone(oldest));
        }
    }

    /// Those for which a bracket may hold.
    fn candidates(&self, test: Option<usize>, index: &[usize], at: &Reader) -> Vec<Arc<Partial>> {
        if test.is_some_and(|test| !at.may_hold(test)) {
            return Vec::new();
        }
        let wanted = |&slot: &usize| {
            let mut equalities = at.tests.brackets[test?].equalities.iter();
            let &(_, present) = equalities.find(|&&(equal, _)| equal == slot)?;
            Some(Stored::of(at.registers, present))
        };
        let key: Option<Vec<Stored>> = index.iter().map(wanted).collect();
        match (key, self.all.first()) {
            (Some(key), _) if key.contains(&Stored::Missing) => Vec::new(),
            (Some(key), Some(any)) => {
                let least = Partial {
                    point: any.point,
                    key,
                    ..Partial::default()
                };
                let from = self.all.range::<Partial, _>(&least..);
                from.take_while(|it| it.key == least.key).cloned().collect()
            }
            _ => self.all.iter().cloned().collect(),
        }
    }

    /// Of partial matches that are alike, only those are kept that no other outlasts.
    fn add(&mut self, mut partial: Partial) {
        let starts = std::mem::take(&mut partial.starts);
        let began = std::mem::take(&mut partial.began);
        let from = self.all.range::<Partial, _>(&partial..);
        let alike = Vec::from_iter(from.take_while(|it| it.is_like(&partial)).cloned());
        (partial.starts, partial.began) = (starts, began);
        let is_better = |it: &Partial| it.outlasts(&partial) && *it >= partial;
        if alike.iter().any(|it| is_better(it)) {
            return;
        }
        for outlasted in alike.iter().filter(|it| partial.outlasts(it)) {
            self.remove(outlasted);
        }
        let partial = Arc::new(partial);
        self.weight += partial.weight();
        self.queue.insert(queued(&partial));
        self.all.insert(partial);
    }

    fn remove(&mut self, partial: &Arc<Partial>) {
        self.weight -= partial.weight();
        self.queue.remove(&queued(partial));
        self.all.remove(partial);
    }
}

fn queued(partial: &Arc<Partial>) -> (Option<i64>, Moment, Arc<Partial>) {
    let innermost = partial.starts.last().copied();
    (innermost, partial.began, Arc::clone(partial))
}

impl From<Record> for Partials {
    fn from((latest, all): Record) -> Self {
        let mut places = BTreeMap::<usize, Place>::new();
        for partial in all {
            places.entry(partial.point).or_default().add(partial);
        }
        Self { latest, places }
    }
}

impl From<Partials> for Record {
    fn from(partials: Partials) -> Self {
        let all = partials.places.into_values().flat_map(|place| place.all);
        (partials.latest, all.map(Arc::unwrap_or_clone).collect())
    }
}
