//! The meaning of operators and functions, with SQL's three-valued logic.

use std::cmp::Ordering::{Equal, Greater, Less};

use portent_pattern::{Comparison, NodeId, Operation, Type};

use super::EvaluationPlan;
use super::geometry::{arc_km, haversine, in_polygon};
use super::values::{MISSING, Store, Values};

const HOUR: i64 = 3_600_000_000;
const DAY: i64 = 24 * HOUR;

/// Sets a node from its operands, at each event that the store holds.
#[inline]
pub(super) fn evaluate(plan: &EvaluationPlan, node: NodeId, store: &mut impl Store) {
    let truth = |truth: Option<bool>| truth.map_or(MISSING, f64::from);
    match &plan.program.nodes[node].operation {
        &Operation::Negate(x) => store.fill(node, |at| -at.number(x)),
        &Operation::Abs(x) => store.fill(node, |at| at.number(x).abs()),
        &Operation::Arithmetic(operator, x, y) => {
            store.fill(node, |at| operator.apply(at.number(x), at.number(y)));
        }
        Operation::Min(all) => store.fill(node, |at| extreme(at, all, f64::min)),
        Operation::Max(all) => store.fill(node, |at| extreme(at, all, f64::max)),
        Operation::Bins(x, edges) => store.fill(node, |at| bin(at.number(*x), edges)),
        &Operation::DistanceKm([lon, lat, lon0, lat0]) => {
            // The first step has no branch, so by itself it is taken for several events at once.
            store.fill(node, |at| {
                haversine([
                    at.number(lon),
                    at.number(lat),
                    at.number(lon0),
                    at.number(lat0),
                ])
            });
            store.fill(node, |at| arc_km(at.number(node)));
        }
        Operation::InPolygon { lon, lat, corners } => store.fill(node, |at| {
            truth(in_polygon(at.number(*lon), at.number(*lat), corners))
        }),
        &Operation::Compare(comparison, x, y) if plan.program.nodes[x].kind != Type::Text => {
            let [less, equal, greater] = [Less, Equal, Greater].map(|o| comparison.holds(o));
            store.fill(node, |at| {
                let (x, y) = (at.number(x), at.number(y));
                let holds = (less & (x < y)) | (equal & (x == y)) | (greater & (x > y));
                truth((!x.is_nan() & !y.is_nan()).then_some(holds))
            });
        }
        &Operation::Compare(comparison, x, y) => {
            store.fill(node, |at| truth(compare(at, comparison, x, y)));
        }
        Operation::In(x, all) => store.fill(node, |at| {
            let is_equal = |&y: &NodeId| compare(at, Comparison::Equal, *x, y);
            truth(decide(true, all.iter().map(is_equal)))
        }),
        Operation::Or(all) => store.fill(node, |at| {
            truth(decide(true, all.iter().map(|&x| at.truth(x))))
        }),
        Operation::And(all) => store.fill(node, |at| {
            truth(decide(false, all.iter().map(|&x| at.truth(x))))
        }),
        &Operation::Not(x) => store.fill(node, |at| 1.0 - at.number(x)),
        &Operation::Missing(x) => store.fill(node, |at| f64::from(at.is_missing(x))),
        Operation::Hour => store.fill(node, |at| {
            (plan.zone.local(at.time()).rem_euclid(DAY) / HOUR) as f64
        }),
        // 1970 began on a Thursday.
        Operation::Weekday => store.fill(node, |at| {
            ((plan.zone.local(at.time()).div_euclid(DAY) + 3).rem_euclid(7) + 1) as f64
        }),
        // These take their value from the row or from memory, or have it from the start.
        Operation::Column(_)
        | Operation::Number(_)
        | Operation::Text(_)
        | Operation::Truth(_)
        | Operation::Prev(..)
        | Operation::Last(_)
        | Operation::Duration(_)
        | Operation::Elapsed => {}
    }
}

#[inline]
fn bin(number: f64, edges: &[f64]) -> f64 {
    // Counting a few edges is quicker than searching them.
    let passed = match edges.len() {
        ..16 => edges.iter().filter(|&&edge| edge <= number).count(),
        _ => edges.partition_point(|&edge| edge <= number),
    };
    if number.is_nan() {
        MISSING
    } else {
        f64::from(passed as u32)
    }
}

#[inline]
fn compare<'a>(at: impl Values<'a>, comparison: Comparison, x: NodeId, y: NodeId) -> Option<bool> {
    let ordering = match at.kind(x) {
        Type::Text => at.text(x)?.cmp(at.text(y)?),
        _ => at.number(x).partial_cmp(&at.number(y))?,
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
fn extreme<'a>(at: impl Values<'a>, all: &[NodeId], pick: fn(f64, f64) -> f64) -> f64 {
    let pick = |x: f64, y: f64| match x.is_nan() || y.is_nan() {
        true => MISSING,
        false => pick(x, y),
    };
    let numbers = all.iter().map(|&node| at.number(node));
    numbers.reduce(pick).unwrap_or(MISSING)
}
