//! The forecasts outside the holdout as rows of a table: all that a trial needs of the events.

use std::collections::HashSet;

use portent_boost::{Bins, Table};
use portent_forecast::Fold;
use portent_pattern::Problem;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Task;
use super::offer::{MOST_CATEGORIES, Offer};
use super::sample::{Sample, Sampled};
use super::steadiness::{drift, steadiness};
use super::truths::{Truths, known_at};
use super::walk::{Visit, walk};
use crate::derive::Source;
use crate::markov::History;

const BINS: usize = 48;
/// The edges of bins come from about this many rows.
const ROWS_FOR_EDGES: usize = 5_000;

#[derive(Serialize, Deserialize)]
pub(super) struct Examples {
    /// In event order.
    pub rows: Vec<Row>,
    pub table: Table,
    pub columns: Vec<Column>,
    pub folds: Vec<Fold>,
    pub blocks: usize,
    pub forward: bool,
    /// In events.
    pub counted_horizon: Option<usize>,
    /// How many days of all keys the tested forecasts amount to, or 0 without a time.
    pub days: f64,
    pub sampled: Option<Sampled>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Row {
    /// `None` if the truth is false.
    pub wait: Option<f64>,
    /// How many forecasts it stands for. At 0 it is there only to come before another.
    pub weight: f32,
    pub block: u8,
    /// The first block by whose end a model may train on it.
    pub known_in: u8,
    pub sequence: u32,
    /// The row of the sequence's previous event, if that has one.
    pub previous: Option<u32>,
    /// Rows that wait for one match share this number.
    pub spell: u32,
    pub state: u32,
    pub history: History,
    pub is_ruled_out: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Column {
    /// In the offer.
    pub input: usize,
    pub is_base: bool,
    /// Above 0. Trees draw a steadier column more often.
    pub steadiness: f64,
}

impl Examples {
    pub fn new(task: &Task, offer: &Offer) -> Self {
        let truths = Truths::of(task);
        let sample = Sample::draw(task, &truths, offer.inputs.len());
        let visit = |visit: Visit| {
            let truth = truths.truth(visit.event);
            let row = Row {
                wait: truth.wait(),
                weight: sample.weight(visit.event, truth),
                block: task.split.block_of_event[visit.event],
                known_in: 0,
                sequence: task.dataset.events[visit.event].sequence,
                previous: None,
                spell: 0,
                state: visit.state,
                history: visit.history.clone(),
                is_ruled_out: visit.is_ruled_out,
            };
            (row, (visit.event, visit.position), visit.inputs.to_vec())
        };
        let visits = walk((task, offer, &truths), |event| sample.is_row(event), visit);
        let (mut rows, places, inputs): (Vec<_>, Vec<_>, Vec<_>) = visits.into_iter().collect();
        link(task, &mut rows, &places);
        if task.split.forward {
            note_when_known(task, &mut rows, &places);
        }
        let (table, columns) = tabulate(task, offer, &rows, &inputs);
        Self {
            rows,
            table,
            columns,
            folds: task.split.folds.clone(),
            blocks: task.split.blocks,
            forward: task.split.forward,
            counted_horizon: task.horizon().events(),
            days: tested_days(task),
            sampled: sample.sampled,
        }
    }

    /// The rows that a fold trains on, or for `None` the final model.
    pub fn trained_on(&self, fold: Option<usize>) -> Vec<u32> {
        let all = Vec::from_iter(0..self.blocks);
        let blocks = fold.map_or(&all, |fold| &self.folds[fold].train);
        self.select(|row| {
            row.weight > 0.0
                && blocks.contains(&row.block.into())
                && blocks.last() >= Some(&row.known_in.into())
        })
    }

    pub fn tested_by(&self, fold: usize) -> Vec<u32> {
        self.select(|row| usize::from(row.block) == self.folds[fold].test)
    }

    fn select(&self, is_in: impl Fn(&Row) -> bool) -> Vec<u32> {
        let rows = (0..).zip(&self.rows).filter(|(_, row)| is_in(row));
        rows.map(|(number, _)| number).collect()
    }

    /// Refuses examples that nothing can be learnt from.
    pub fn check(&self) -> Result<(), Problem> {
        let trained_on = self.trained_on(None);
        let is_true = |&number: &u32| self.rows[number as usize].wait.is_some();
        let (cause, help) = if self.rows.is_empty() {
            (
                "no event outside the holdout gets a forecast whose truth is known",
                "a match gets none, nor does an event whose horizon runs past the end of the data",
            )
        } else if !trained_on.iter().any(is_true) {
            (
                "no forecast outside the holdout is known to come true, so there is nothing to learn",
                "a match must follow an event of its own sequence within the horizon: lengthen \
                 `horizon` or `max_gap`, or lower `holdout`",
            )
        } else {
            return Ok(());
        };
        Err(Problem::new(&["pattern", "horizon"], cause).help(help))
    }

    /// Whether examples from elsewhere are safe to train on.
    pub fn are_sound(&self, states: usize) -> bool {
        let rows = self.rows.len();
        let is_sound = |row: &Row| {
            row.previous.is_none_or(|at| (at as usize) < rows)
                && (row.state as usize) < states
                && (0.0..f32::INFINITY).contains(&row.weight)
        };
        self.columns.len() == self.table.columns()
            && (self.columns.is_empty() || self.table.rows() == rows)
            && self.blocks <= usize::from(u8::MAX)
            && !self.folds.is_empty()
            && self.counted_horizon != Some(0)
            && self.rows.iter().all(is_sound)
    }
}

/// Ties each row to the one before it in its sequence, and to the others that await its match.
fn link(task: &Task, rows: &mut [Row], places: &[(usize, u32)]) {
    let sequences = task.dataset.key_of_sequence.len();
    let mut latest: Vec<Option<(u32, u32)>> = vec![None; sequences];
    let mut spells = Vec::from_iter(0..sequences as u32);
    let (mut counted, mut next_spell) = (0, sequences as u32);
    for (number, (row, &(event, position))) in (0..).zip(rows.iter_mut().zip(places)) {
        let passed = &task.dataset.events[std::mem::replace(&mut counted, event + 1)..=event];
        for matched in passed.iter().filter(|event| event.is_match) {
            spells[matched.sequence as usize] = next_spell;
            next_spell = next_spell.wrapping_add(1);
        }
        row.spell = spells[row.sequence as usize];
        let before = latest[row.sequence as usize].replace((number, position));
        row.previous = before.and_then(|(row, at)| (at + 1 == position).then_some(row));
    }
}

fn note_when_known(task: &Task, rows: &mut [Row], places: &[(usize, u32)]) {
    for block in 0..task.split.blocks as u8 {
        let end = (task.split.block_of_event).partition_point(|&other| other <= block);
        let is_known = known_at(task.dataset, end, task.dataset.events[end - 1].time);
        for (row, &(event, position)) in rows.iter_mut().zip(places) {
            if row.block > block || !is_known(event, position) {
                row.known_in = block + 1;
            }
        }
    }
}

fn tested_days(task: &Task) -> f64 {
    let (events, split) = (&task.dataset.events, task.split);
    let untested = match split.forward {
        true => split.block_of_event.partition_point(|&block| block == 0),
        false => 0,
    };
    let (first, last) = task.training_span();
    let days = last.saturating_sub(first.max(events[untested].time)) as f64 / 86_400e6;
    // The keys of the holdout will raise alerts too.
    let all = events.len() - task.dataset.lead_in();
    match split.by_key {
        true => days * task.training_events().count() as f64 / all as f64,
        false => days,
    }
}

/// Bins the inputs, and leaves out those that are constant or repeat an earlier one.
fn tabulate(task: &Task, offer: &Offer, rows: &[Row], inputs: &[Vec<f32>]) -> (Table, Vec<Column>) {
    // Both truths weigh alike in the edges, so that the rare one gets fine bins too.
    let of_truth = |truth: bool| {
        let members = Vec::from_iter((0..rows.len()).filter(|&r| rows[r].wait.is_some() == truth));
        let step = members.len().div_ceil(ROWS_FOR_EDGES / 2).max(1);
        let weight = step as f32 / members.len() as f32;
        members.into_iter().step_by(step).map(move |r| (r, weight))
    };
    let for_edges: Vec<_> = of_truth(false).chain(of_truth(true)).collect();
    let states = task.progress().states();
    let bins_of = |input: usize| match offer.inputs[input].categories_of() {
        Some(source) => Bins::categories(MOST_CATEGORIES.min(match source {
            Source::Value(index) => offer.values[index].categories().len(),
            Source::Symbol => task.alphabet.len(),
            Source::State | Source::EventsToGo => states,
        })),
        None => {
            let sample = for_edges.iter().map(|&(row, w)| (inputs[row][input], w));
            Bins::numbers(&Vec::from_iter(sample), BINS)
        }
    };
    // Sixteen inputs share a cache line, so they are binned together.
    let all = Vec::from_iter(0..offer.inputs.len());
    let binned = all.par_chunks(16).flat_map_iter(|some| {
        let empty = |&input: &usize| (bins_of(input), Vec::with_capacity(rows.len()));
        let mut columns: Vec<(Bins, Vec<u8>)> = some.iter().map(empty).collect();
        for values in inputs {
            for ((bins, codes), &value) in columns.iter_mut().zip(&values[some[0]..]) {
                codes.push(bins.code(value));
            }
        }
        columns
    });
    let binned: Vec<_> = binned.collect();

    let mut seen = HashSet::new();
    let is_new =
        Vec::from_iter((binned.iter()).map(|(_, codes)| {
            codes.iter().any(|&code| code != codes[0]) && seen.insert(&codes[..])
        }));
    let kept = binned.into_iter().enumerate().filter(|&(at, _)| is_new[at]);
    let (inputs, table): (Vec<usize>, Vec<_>) = kept.unzip();
    let drifts = (table.par_iter()).map(|(_, codes)| drift(codes, rows, task.split.blocks));
    let plain = inputs.partition_point(|&input| input < offer.plain);
    let column = |(&input, steadiness): (&usize, f64)| Column {
        input,
        is_base: offer.is_base[input],
        steadiness,
    };
    let columns = inputs.iter().zip(steadiness(drifts.collect(), plain));
    (Table::new(table), columns.map(column).collect())
}
