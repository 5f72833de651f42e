//! The nearest edge on the globe.
//!
//! Points are vectors on the unit sphere, where the antimeridian and the poles are nothing special,
//! and a longer chord means a longer arc. An edge is a curve there. Its own chord stands in for it,
//! and it is halved for as long as the two may lie too far apart for the accuracy that is wanted.

use super::tree::{Cuboid, SLACK, Tree, Vector, WIDTH, around, take_least};
use super::{Feature, Point};
use crate::recognise::geometry::{arc_km, unit_vector};

/// The most that a distance may be off, as a share of it.
const ACCURACY: f64 = 1e-3;
/// On the Earth this is six micrometres.
const NEGLIGIBLE: f64 = 1e-12;

pub(super) struct Outlines {
    corners: Vec<Point>,
    stretches: Tree<Stretch>,
}

#[derive(Clone, Copy)]
struct Corner {
    point: Point,
    vector: Vector,
}

/// A few consecutive edges of one ring, in two cache lines.
#[repr(align(64))]
struct Stretch {
    feature: u32,
    /// The place of its first corner among all.
    first: u32,
    edges: u32,
    /// No edge strays further than this from its chord in `rough`.
    bulge: f32,
    /// For each axis, the corners in single precision, which is enough to rule out most edges.
    rough: [[f32; WIDTH + 1]; 3],
}

/// The chord to the nearest edge so far, and that edge's feature. Of equals, the first is least.
type Nearest = (f64, u32);

impl Outlines {
    pub fn new(features: &[Feature]) -> Self {
        let (mut corners, mut stretches) = (Vec::new(), Vec::new());
        for (feature, Feature { polygons, .. }) in (0..).zip(features) {
            for ring in polygons.iter().flatten() {
                let own = Vec::from_iter(ring.iter().copied().map(Corner::new));
                for start in (0..own.len().saturating_sub(1)).step_by(WIDTH) {
                    let some = &own[start..own.len().min(start + WIDTH + 1)];
                    stretches.push(Stretch::new(feature, corners.len() + start, some));
                }
                corners.extend(ring);
            }
        }
        let stretches = Tree::new(stretches);
        Self { corners, stretches }
    }

    /// The feature with the nearest edge, and the kilometres to that.
    pub fn nearest(&self, point: Point) -> Option<(u32, f64)> {
        let mut nearest = (f64::INFINITY, 0);
        let from = unit_vector(point);
        self.stretches.search(from, |stretch| {
            self.measure(stretch, from, &mut nearest);
            nearest.0
        });
        let (chord, feature) = nearest;
        chord
            .is_finite()
            .then(|| (feature, arc_km(chord * chord / 4.0)))
    }

    fn measure(&self, stretch: &Stretch, from: Vector, nearest: &mut Nearest) {
        let rough = |corner: usize| std::array::from_fn(|axis| stretch.rough[axis][corner].into());
        let mut squares =
            std::array::from_fn(|edge| square_to_chord(from, [rough(edge), rough(edge + 1)]));
        squares[stretch.edges as usize..].fill(f64::INFINITY);
        while let Some(edge) = take_least(&mut squares, nearest.0 + f64::from(stretch.bulge)) {
            let [a, b] =
                [0, 1].map(|end| Corner::new(self.corners[stretch.first as usize + edge + end]));
            // Neighbours list a shared edge in opposite directions, and must round it alike.
            let edge = if a.point <= b.point {
                [&a, &b]
            } else {
                [&b, &a]
            };
            let distance = square_to_chord(from, edge.map(|end| end.vector)).sqrt();
            approach(from, edge, distance, stretch.feature, nearest);
        }
    }
}

/// Lowers `nearest` to the distance of an edge, whose chord is `distance` away.
fn approach(from: Vector, edge: [&Corner; 2], distance: f64, feature: u32, nearest: &mut Nearest) {
    let bulge = bulge(edge);
    if distance - bulge > nearest.0 + NEGLIGIBLE {
        return;
    }
    // Towards the far side of the globe, a small change in the chord is a large one in the arc.
    let scale = distance * (1.0 - distance * distance / 4.0).max(ACCURACY);
    if bulge > ACCURACY * scale + NEGLIGIBLE {
        let [a, b] = edge;
        let middle = Corner::new([0, 1].map(|axis| a.point[axis].midpoint(b.point[axis])));
        let mut halves = [[a, &middle], [&middle, b]]
            .map(|half| (square_to_chord(from, half.map(|end| end.vector)), half));
        halves.sort_by(|one, other| one.0.total_cmp(&other.0));
        for (square, half) in halves {
            approach(from, half, square.sqrt(), feature, nearest);
        }
    } else if (distance, feature) < *nearest {
        *nearest = (distance, feature);
    }
}

/// How far an edge can stray from its chord: an eighth of a bound on its second derivative.
fn bulge([a, b]: [&Corner; 2]) -> f64 {
    let [east, north] = [0, 1].map(|axis| (a.point[axis] - b.point[axis]).abs().to_radians());
    let parallel = |&Corner {
                        vector: [x, y, _], ..
                    }| x * x + y * y;
    let widest_parallel = match a.point[1] * b.point[1] < 0.0 {
        true => 1.0,
        false => parallel(a).max(parallel(b)).sqrt(),
    };
    (east * east * widest_parallel + 2.0 * east * north + north * north) / 8.0
}

#[inline]
fn square_to_chord(from: Vector, [a, b]: [Vector; 2]) -> f64 {
    let minus = |u: Vector, v: Vector| [u[0] - v[0], u[1] - v[1], u[2] - v[2]];
    let dot = |u: Vector, v: Vector| u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
    let (chord, offset) = (minus(b, a), minus(from, a));
    let share = dot(offset, chord) / dot(chord, chord).max(f64::MIN_POSITIVE);
    let gap = minus(offset, chord.map(|part| part * share.clamp(0.0, 1.0)));
    dot(gap, gap)
}

impl Corner {
    fn new(point: Point) -> Self {
        let vector = unit_vector(point);
        Self { point, vector }
    }
}

impl Stretch {
    /// The stretch, and a box that holds its curves.
    fn new(feature: u32, first: usize, corners: &[Corner]) -> (Cuboid, Self) {
        let bulges = corners.array_windows().map(|[a, b]| bulge([a, b]));
        let bulge = bulges.fold(0.0, f64::max);
        let [low, high] = around(corners.iter().map(|corner| corner.vector));
        let cuboid = [low.map(|low| low - bulge), high.map(|high| high + bulge)];
        let rough = |axis: usize, corner: usize| {
            corners.get(corner).map_or(0.0, |at| at.vector[axis] as f32)
        };
        let stretch = Self {
            feature,
            first: first as u32,
            edges: corners.len() as u32 - 1,
            bulge: (bulge + SLACK) as f32,
            rough: std::array::from_fn(|axis| std::array::from_fn(|corner| rough(axis, corner))),
        };
        (cuboid, stretch)
    }
}
