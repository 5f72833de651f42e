//! The meaning of operators and functions, with SQL's three-valued logic.

use std::sync::Arc;

use portent_pattern::{Comparison, NodeId, Operation, Type};

use super::geometry::{Sphere, in_polygon};
use super::memory::{Memory, seconds};
use super::registers::MISSING;
use super::{Plan, Registers};
use crate::read::{Batch, Column};

const HOUR: i64 = 3_600_000_000;
const DAY: i64 = 24 * HOUR;

/// Runs a plan over one event at a time, in the order of its methods.
#[derive(Debug, Clone)]
pub(crate) struct Evaluator {
    plan: Arc<Plan>,
    sphere: Sphere,
    pub registers: Registers,
}

impl Evaluator {
    pub fn new(plan: &Arc<Plan>) -> Self {
        Self {
            plan: plan.clone(),
            sphere: Sphere::default(),
            registers: Registers::new(&plan.program.nodes),
        }
    }

    #[inline]
    pub fn load(&mut self, batch: &Batch, row: usize) {
        for &(node, column) in &self.plan.inputs {
            match &batch.columns[column] {
                Column::Numbers(numbers) => self.registers.set(node, numbers[row]),
                Column::Texts(texts) => self.registers.set_cell(node, texts.get(row)),
            }
        }
    }

    #[inline]
    pub fn passes_filter(&mut self, time: i64) -> bool {
        let plan = &*self.plan;
        plan.program.filter.as_ref().is_none_or(|filter| {
            for &node in &plan.for_filter {
                evaluate(plan, node, time, &mut self.sphere, &mut self.registers);
            }
            self.registers.is_true(filter.node)
        })
    }

    /// Evaluates the rest of what the row alone decides.
    #[inline]
    pub fn evaluate_row(&mut self, time: i64) {
        let plan = &*self.plan;
        for &node in &plan.from_row {
            evaluate(plan, node, time, &mut self.sphere, &mut self.registers);
        }
    }

    /// Evaluates what looks back, and remembers this event. `previous` is the time of the
    /// sequence's previous event, if it has one.
    pub fn look_back(&mut self, memory: &mut Memory, time: i64, previous: Option<i64>) {
        let (plan, registers) = (&*self.plan, &mut self.registers);
        let recall = &plan.recall;
        if previous.is_none() {
            recall.begin(memory);
        }
        for &node in &plan.looking_back {
            match plan.program.nodes[node].operation {
                Operation::Prev(_, steps) => recall.previous(memory, node, steps, registers),
                Operation::Last(of) => recall.last(memory, node, of, registers),
                Operation::Duration(of) => {
                    let duration = recall.duration(memory, node, registers.is_true(of), time);
                    registers.set(node, duration);
                }
                Operation::Elapsed => {
                    registers.set(node, previous.map_or(MISSING, |from| seconds(from, time)));
                }
                _ => evaluate(plan, node, time, &mut self.sphere, registers),
            }
        }
        recall.record(memory, registers);
    }
}

/// Sets a node from its operands.
#[inline]
fn evaluate(plan: &Plan, node: NodeId, time: i64, sphere: &mut Sphere, registers: &mut Registers) {
    let number = |node: &NodeId| registers.number(*node);
    let truth = |truth: Option<bool>| truth.map_or(MISSING, f64::from);
    let value = match &plan.program.nodes[node].operation {
        Operation::Negate(x) => -number(x),
        Operation::Abs(x) => number(x).abs(),
        Operation::Arithmetic(operator, x, y) => operator.apply(number(x), number(y)),
        Operation::Min(all) => extreme(all.iter().map(number), f64::min),
        Operation::Max(all) => extreme(all.iter().map(number), f64::max),
        Operation::Bins(x, _) if registers.is_missing(*x) => MISSING,
        Operation::Bins(x, edges) => edges.partition_point(|edge| *edge <= number(x)) as f64,
        Operation::DistanceKm(coordinates) => {
            sphere.distance_km(coordinates.each_ref().map(number))
        }
        Operation::InPolygon { lon, lat, corners } => {
            truth(in_polygon(number(lon), number(lat), corners))
        }
        Operation::Compare(comparison, x, y) => truth(compare(registers, comparison, *x, *y)),
        Operation::In(x, all) => truth(decide(
            true,
            all.iter()
                .map(|y| compare(registers, &Comparison::Equal, *x, *y)),
        )),
        Operation::Or(all) => truth(decide(true, all.iter().map(|x| registers.truth(*x)))),
        Operation::And(all) => truth(decide(false, all.iter().map(|x| registers.truth(*x)))),
        Operation::Not(x) => 1.0 - number(x),
        Operation::Missing(x) => f64::from(registers.is_missing(*x)),
        Operation::Hour => (plan.zone.local(time).rem_euclid(DAY) / HOUR) as f64,
        // 1970 began on a Thursday.
        Operation::Weekday => {
            ((plan.zone.local(time).div_euclid(DAY) + 3).rem_euclid(7) + 1) as f64
        }
        // These take their value from the row or from memory, or have it from the start.
        Operation::Column(_)
        | Operation::Number(_)
        | Operation::Text(_)
        | Operation::Truth(_)
        | Operation::Prev(..)
        | Operation::Last(_)
        | Operation::Duration(_)
        | Operation::Elapsed => return,
    };
    registers.set(node, value);
}

#[inline]
fn compare(registers: &Registers, comparison: &Comparison, x: NodeId, y: NodeId) -> Option<bool> {
    let ordering = match registers.kind(x) {
        Type::Text => registers.text(x)?.cmp(registers.text(y)?),
        _ => registers.number(x).partial_cmp(&registers.number(y))?,
    };
    Some(comparison.holds(ordering))
}

/// `or` where true is decisive, and `and` where false is: a decisive part outweighs a missing one.
#[inline]
fn decide(decisive: bool, parts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(!decisive);
    for part in parts {
        match part {
            Some(truth) if truth == decisive => return part,
            Some(_) => {}
            None => result = None,
        }
    }
    result
}

/// Unlike `f64::min` and `f64::max`, missing if any number is.
fn extreme(numbers: impl Iterator<Item = f64>, pick: fn(f64, f64) -> f64) -> f64 {
    let pick = |x: f64, y: f64| match x.is_nan() || y.is_nan() {
        true => MISSING,
        false => pick(x, y),
    };
    numbers.reduce(pick).unwrap_or(MISSING)
}
