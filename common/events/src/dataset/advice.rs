//! Warnings about data that reads well, but that the experiment seems to mistake.

use portent_pattern::internal::{Compiled, Operation, reached_from};
use portent_pattern::{NodeId, nearest, quote_name, quote_text};

use crate::read::{Batch, Dictionary, printable};

/// A slip in a text is looked for among this many of its column's values.
const MOST_VALUES: usize = 2000;
/// Of one column's texts that never occur, this many are looked into.
const MOST_SLIPS: usize = 20;
/// AIS writes this for a longitude that is unknown.
const UNKNOWN_LONGITUDE: f64 = 181.0;

/// The columns whose values may show a mistake.
pub(super) struct Watch {
    /// Each text column, with the texts that it is compared with.
    texts: Vec<(usize, Vec<String>)>,
    /// Each column of longitudes, and whether the place that it is held to counts up to 360.
    longitudes: Vec<(usize, bool)>,
}

/// What some rows hold in the watched columns.
#[derive(Default)]
pub(super) struct Sightings {
    /// For each text column, which of its texts occur, and some of its values.
    texts: Vec<(Vec<bool>, Dictionary)>,
    /// For each column of longitudes, one that is counted the other way.
    longitudes: Vec<Option<f64>>,
}

/// A text that a column is compared with and never has, and the value that is most like it.
#[derive(Debug)]
pub(super) struct Slip {
    pub column: usize,
    pub written: String,
    pub meant: String,
}

impl Watch {
    pub fn new(compiled: &Compiled) -> Self {
        let column_at = |node: NodeId| match compiled.nodes[node].operation {
            Operation::Column(column) => Some(column),
            _ => None,
        };
        let mut longitudes = Vec::new();
        for node in &compiled.nodes {
            let (points, counts_to_360) = match &node.operation {
                Operation::DistanceKm(points) | Operation::Bearing(points) => {
                    ([points[0], points[2]], false)
                }
                Operation::Area { lon, .. } => ([*lon; 2], false),
                Operation::InPolygon { lon, corners, .. } => {
                    // A polygon on another plane than the globe's may have any coordinates.
                    if corners
                        .iter()
                        .any(|&(x, y)| x.abs() > 360.0 || y.abs() > 90.0)
                    {
                        continue;
                    }
                    ([*lon; 2], corners.iter().any(|&(x, _)| x > 180.0))
                }
                _ => continue,
            };
            longitudes.extend(
                points
                    .into_iter()
                    .filter_map(column_at)
                    .map(|column| (column, counts_to_360)),
            );
        }
        longitudes.sort_unstable();
        longitudes.dedup();
        Self {
            texts: compiled
                .compared_texts()
                .into_iter()
                .map(|(column, texts)| (column, texts.into_iter().map(str::to_owned).collect()))
                .collect(),
            longitudes,
        }
    }

    pub fn look_at(&self, batch: &Batch) -> Sightings {
        let text = |(column, texts): &(usize, Vec<String>)| {
            let values = &batch.texts(*column).dictionary;
            let occur = Vec::from_iter(texts.iter().map(|text| values.find(text).is_some()));
            let mut some = Dictionary::default();
            for value in values.iter().take(if occur.contains(&false) {
                MOST_VALUES
            } else {
                0
            }) {
                some.intern(value);
            }
            (occur, some)
        };
        let longitude = |&(column, counts_to_360): &(usize, bool)| {
            let is_other = |lon: f64| match counts_to_360 {
                true => (-180.0..0.0).contains(&lon),
                false => (180.0 < lon) & (lon <= 360.0) & (lon != UNKNOWN_LONGITUDE),
            };
            // Without an early exit, the usual search that finds nothing runs on several rows at once.
            let numbers = batch.numbers(column);
            let has_any = numbers.iter().fold(false, |any, &lon| any | is_other(lon));
            has_any.then(|| numbers.iter().copied().find(|&lon| is_other(lon)))?
        };
        Sightings {
            texts: self.texts.iter().map(text).collect(),
            longitudes: self.longitudes.iter().map(longitude).collect(),
        }
    }

    pub fn slips(&self, sightings: &Sightings) -> Vec<Slip> {
        let mut slips = Vec::new();
        for ((column, texts), (occur, values)) in self.texts.iter().zip(&sightings.texts) {
            // A value that the experiment also names is not what another text was meant to be.
            let others = Vec::from_iter(values.iter().filter(|value| {
                !value.is_empty()
                    && texts
                        .binary_search_by(|text| text.as_str().cmp(value))
                        .is_err()
            }));
            let absent = texts.iter().zip(occur).filter(|(_, occurs)| !**occurs);
            slips.extend(absent.take(MOST_SLIPS).filter_map(|(written, _)| {
                let meant = (*nearest(written, &others)?).to_owned();
                Some(Slip {
                    column: *column,
                    written: written.clone(),
                    meant,
                })
            }));
        }
        slips
    }

    pub fn longitude_warnings(&self, compiled: &Compiled, sightings: &Sightings) -> Vec<String> {
        let warning = |(&(column, counts_to_360), found): (&(usize, bool), &Option<f64>)| {
            let (name, found) = (quote_name(&compiled.columns[column].name), (*found)?);
            Some(match counts_to_360 {
                true => format!(
                    "`{name}` has the longitude {found}, but a polygon's count from 0 to 360: write its corners from -180 to 180"
                ),
                false => format!(
                    "`{name}` has the longitude {found}, so it seems to count from 0 to 360, and not from -180 to 180: use `if({name} > 180, {name} - 360, {name})` in its place"
                ),
            })
        };
        self.longitudes
            .iter()
            .zip(&sightings.longitudes)
            .filter_map(warning)
            .collect()
    }
}

impl Sightings {
    pub fn merge(&mut self, more: Self) {
        if self.texts.is_empty() && self.longitudes.is_empty() {
            *self = more;
            return;
        }
        for ((occur, values), (also, more)) in self.texts.iter_mut().zip(more.texts) {
            occur
                .iter_mut()
                .zip(also)
                .for_each(|(occurs, also)| *occurs |= also);
            if values.len() < MOST_VALUES {
                values.absorb(&more);
            }
        }
        for (found, also) in self.longitudes.iter_mut().zip(more.longitudes) {
            *found = found.or(also);
        }
    }
}

impl Slip {
    pub fn describe(&self, compiled: &Compiled) -> String {
        let name = &compiled.columns[self.column].name;
        let [written, meant] = [&self.written, &self.meant].map(|text| quote_text(text));
        printable(&format!(
            "`{name}` is never {written}: did you mean {meant}?"
        ))
    }
}

/// Describes the first of the slips that an expression has.
pub(super) fn slip_in(compiled: &Compiled, slips: &[Slip], root: NodeId) -> Option<String> {
    let reached = reached_from(&compiled.nodes, [root]);
    let nodes = compiled
        .nodes
        .iter()
        .zip(&reached)
        .filter(|(_, reached)| **reached);
    let has = |operation: Operation| nodes.clone().any(|(node, _)| node.operation == operation);
    let is_inside = |slip: &&Slip| {
        has(Operation::Column(slip.column)) && has(Operation::Text(slip.written.clone()))
    };
    slips
        .iter()
        .find(is_inside)
        .map(|slip| slip.describe(compiled))
}

/// The warning for a file whose times fall within each key, if some of them are equal. It is given
/// each row's key and time.
pub(super) fn newest_first_warning(
    rows: impl Iterator<Item = (u32, i64)>,
    keys: usize,
) -> Option<String> {
    /// Times must fall this many times as often as they rise.
    const CLEAR: u64 = 10;
    let mut latest = vec![i64::MIN; keys];
    let (mut rises, mut ties, mut falls) = (0, 0, 0);
    for (key, time) in rows {
        match std::mem::replace(&mut latest[key as usize], time) {
            i64::MIN => {}
            before if before < time => rises += 1,
            before if before == time => ties += 1,
            _ => falls += 1,
        }
        if rises > falls + 100 || rises > 10_000 && rises * CLEAR > falls {
            return None;
        }
    }
    (ties > 0 && falls > 0 && falls >= CLEAR * rises).then(|| format!(
        "the file lists the newest rows first, but equal times of a key ({ties} of them) are taken from the top down: \
         to take them from the bottom up, set newest_first = true in [data], or name a column that orders them with `order`"
    ))
}
