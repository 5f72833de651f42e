//! The meaning of operators and functions, with SQL's three-valued logic.

use std::cmp::Ordering::{Equal, Greater, Less};

use portent_pattern::internal::duration::DAY;
use portent_pattern::internal::{AreaQuestion, Compiled, Operation};
use portent_pattern::{Comparison, NodeId, Type};
use portent_read::{is_missing, number_or_missing};

use super::geometry::{arc_km, bearing, haversine, in_polygon, on_globe};
use super::values::{MISSING, Store, Values};
use crate::areas::Areas;
use crate::attached::Attached;
use crate::read::{Column, DecimalMark, Zone};

const HOUR: i64 = DAY / 24;

/// The expressions, and all that they refer to beyond an event.
#[derive(Debug)]
pub(crate) struct Graph {
    pub compiled: Compiled,
    pub zone: Zone,
    pub attached: Attached,
}

/// Sets a node from its operands, at each event that the store holds.
#[inline]
pub(super) fn evaluate(graph: &Graph, node: NodeId, store: &mut impl Store) {
    let truth = |truth: Option<bool>| truth.map_or(MISSING, f64::from);
    let nodes = &graph.compiled.nodes;
    match &nodes[node].operation {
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
        Operation::Bearing(points) => store.fill(node, |at| bearing(points.map(|x| at.number(x)))),
        Operation::InPolygon { lon, lat, corners } => store.fill(node, |at| {
            truth(in_polygon(at.number(*lon), at.number(*lat), corners))
        }),
        &Operation::Area {
            question,
            areas,
            lon,
            lat,
        } => {
            ask(
                &graph.attached.areas[areas],
                question,
                [lon, lat],
                node,
                store,
            );
        }
        Operation::LookupRow { lookup, key } => store.fill(node, |at| {
            let cells = key.iter().map(|&cell| at.text(cell).unwrap_or_default());
            graph.attached.lookups[*lookup]
                .row(cells)
                .map_or(MISSING, f64::from)
        }),
        Operation::LookupCell {
            lookup,
            row,
            column,
            ..
        } => {
            let column = graph.attached.lookups[*lookup].column(column, nodes[node].kind);
            look_up(column, *row, node, store);
        }
        &Operation::Compare(comparison, x, y) if nodes[x].kind != Type::Text => {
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
            (graph.zone.local(at.time()).rem_euclid(DAY) / HOUR) as f64
        }),
        // 1970 began on a Thursday.
        Operation::Weekday => store.fill(node, |at| {
            ((graph.zone.local(at.time()).div_euclid(DAY) + 3).rem_euclid(7) + 1) as f64
        }),
        &Operation::If(condition, then, otherwise) => {
            choose(store, node, nodes[node].kind, |at| {
                if at(condition) == 1.0 {
                    Some(then)
                } else {
                    otherwise
                }
            });
        }
        Operation::Coalesce(all) => choose(store, node, nodes[node].kind, |at| {
            all.iter().copied().find(|&x| !at(x).is_nan())
        }),
        &Operation::Lower(x) => store.fill_text(node, |at, lower| {
            lower.push_str(&at.text(x).unwrap_or_default().to_lowercase());
        }),
        &Operation::Contains(x, y) => store.fill(node, |at| {
            truth(at.text(x).zip(at.text(y)).map(|(x, y)| x.contains(y)))
        }),
        &Operation::StartsWith(x, y) => store.fill(node, |at| {
            truth(at.text(x).zip(at.text(y)).map(|(x, y)| x.starts_with(y)))
        }),
        Operation::Matches(x, pattern) => store.fill(node, |at| {
            truth(at.text(*x).map(|text| pattern.0.is_match(text)))
        }),
        &Operation::ReadNumber {
            text,
            has_decimal_comma,
        } => store.fill(node, |at| {
            at.text(text)
                .map_or(MISSING, |text| read_number(text, has_decimal_comma))
        }),
        // These have their value from the start, or from the event.
        Operation::Number(_) | Operation::Text(_) | Operation::Truth(_) => {}
        Operation::Column(_) | Operation::Timer => {}
        // These have it from memory.
        Operation::Prev(..) | Operation::Last(_) | Operation::First(_) | Operation::Known(_) => {}
        Operation::Elapsed | Operation::Duration(_) | Operation::Since(_) | Operation::Span(_) => {}
        Operation::Named(..) | Operation::Pattern(..) | Operation::Automaton(..) => {}
        Operation::Workflows(..) | Operation::Answer(..) => {}
    }
}

/// Every answer is missing for a point that is missing or off the globe.
fn ask(
    areas: &Areas,
    question: AreaQuestion,
    [lon, lat]: [NodeId; 2],
    node: NodeId,
    store: &mut impl Store,
) {
    match question {
        AreaQuestion::HolderName => store.fill_text(node, |at, name| {
            name.extend(
                areas
                    .find(at.number(lon), at.number(lat))
                    .map(|found| areas.name(found)),
            );
        }),
        AreaQuestion::IsInside => store.fill(node, |at| match (at.number(lon), at.number(lat)) {
            (lon, lat) if on_globe(lon, lat) => f64::from(areas.find(lon, lat).is_some()),
            _ => MISSING,
        }),
        AreaQuestion::NearestName => store.fill_text(node, |at, name| {
            name.extend(
                areas
                    .nearest(at.number(lon), at.number(lat))
                    .map(|(found, _)| areas.name(found)),
            );
        }),
        AreaQuestion::Kilometres => store.fill(node, |at| {
            areas
                .nearest(at.number(lon), at.number(lat))
                .map_or(MISSING, |(_, km)| km)
        }),
    }
}

/// Sets a node to a lookup's cell, in the row whose number the node `row` has.
fn look_up(column: Option<&Column>, row: NodeId, node: NodeId, store: &mut impl Store) {
    let index = |row: f64| (!row.is_nan()).then_some(row as usize);
    match column {
        Some(Column::Numbers(numbers)) => {
            store.fill(node, |at| {
                index(at.number(row)).map_or(MISSING, |row| numbers[row])
            });
        }
        Some(Column::Texts(texts)) => store.fill_text(node, |at, text| {
            text.extend(index(at.number(row)).map(|row| texts.get(row)));
        }),
        None => {}
    }
}

/// Sets a node to the operand that `choice` picks, given the number of each node.
fn choose(
    store: &mut impl Store,
    node: NodeId,
    kind: Type,
    choice: impl Fn(&dyn Fn(NodeId) -> f64) -> Option<NodeId>,
) {
    match kind {
        Type::Text => store.fill_text(node, |at, text| {
            text.extend(choice(&|x| at.number(x)).and_then(|x| at.text(x)));
        }),
        _ => store.fill(node, |at| {
            choice(&|x| at.number(x)).map_or(MISSING, |x| at.number(x))
        }),
    }
}

fn read_number(text: &str, has_decimal_comma: bool) -> f64 {
    let mark = if has_decimal_comma {
        DecimalMark::Comma
    } else {
        DecimalMark::Point
    };
    match number_or_missing(text, mark) {
        misfit if misfit.is_nan() && !is_missing(text.as_bytes()) => f64::INFINITY,
        number => number,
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
