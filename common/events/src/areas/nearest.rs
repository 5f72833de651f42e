//! The nearest edge on the globe.
//!
//! Points are vectors on the unit sphere, where the antimeridian and the poles are nothing special,
//! and a longer chord means a longer arc. An edge is a curve there. Its own chord stands in for it,
//! and it is halved for as long as the two may lie too far apart for the accuracy that is wanted.

use rstar::{AABB, ParentNode, RTree, RTreeNode, RTreeObject};

use super::{Feature, Point};
use crate::recognise::geometry::{arc_km, unit_vector};

/// The most that a distance may be off, as a share of it.
const ACCURACY: f64 = 1e-3;
/// On the Earth this is six micrometres.
const NEGLIGIBLE: f64 = 1e-12;
const EDGES_A_STRETCH: usize = 8;

type Vector = [f64; 3];

pub(super) struct Outlines {
    corners: Vec<Corner>,
    stretches: RTree<Stretch>,
}

#[derive(Clone, Copy)]
struct Corner {
    point: Point,
    vector: Vector,
}

/// A few consecutive edges of one ring.
struct Stretch {
    feature: u32,
    corners: std::ops::Range<usize>,
    /// No edge of it strays further than this from its chord.
    bulge: f64,
    envelope: AABB<Vector>,
}

impl RTreeObject for Stretch {
    type Envelope = AABB<Vector>;

    fn envelope(&self) -> AABB<Vector> {
        self.envelope
    }
}

/// The chord to the nearest edge so far, and that edge's feature. Of equals, the first is least.
type Nearest = (f64, u32);

impl Outlines {
    pub fn new(features: &[Feature]) -> Self {
        let (mut corners, mut stretches) = (Vec::new(), Vec::new());
        for (feature, Feature { polygons, .. }) in (0..).zip(features) {
            for ring in polygons.iter().flatten() {
                let first = corners.len();
                corners.extend(ring.iter().copied().map(Corner::new));
                for start in (first..corners.len().saturating_sub(1)).step_by(EDGES_A_STRETCH) {
                    let end = corners.len().min(start + EDGES_A_STRETCH + 1);
                    stretches.push(Stretch::new(feature, &corners, start..end));
                }
            }
        }
        let stretches = RTree::bulk_load(stretches);
        Self { corners, stretches }
    }

    /// The feature with the nearest edge, and the kilometres to that.
    pub fn nearest(&self, point: Point) -> Option<(u32, f64)> {
        let mut nearest = (f64::INFINITY, 0);
        self.search(self.stretches.root(), unit_vector(point), &mut nearest);
        let (chord, feature) = nearest;
        chord
            .is_finite()
            .then(|| (feature, arc_km(chord * chord / 4.0)))
    }

    /// The tree's own search needs envelopes without slack, which those of curves cannot be.
    fn search(&self, node: &ParentNode<Stretch>, from: Vector, nearest: &mut Nearest) {
        const AT_ONCE: usize = 8;
        for children in node.children().chunks(AT_ONCE) {
            let mut squares = [f64::INFINITY; AT_ONCE];
            for (square, child) in squares.iter_mut().zip(children) {
                *square = child.envelope().distance_2(&from);
            }
            while let Some(next) = take_least(&mut squares[..children.len()], nearest.0) {
                match &children[next] {
                    RTreeNode::Parent(node) => self.search(node, from, nearest),
                    RTreeNode::Leaf(stretch) => self.measure(stretch, from, nearest),
                }
            }
        }
    }

    fn measure(&self, stretch: &Stretch, from: Vector, nearest: &mut Nearest) {
        for [a, b] in self.corners[stretch.corners.clone()].array_windows() {
            // Neighbours list a shared edge in opposite directions, and must round it alike.
            let edge = if a.point <= b.point { [a, b] } else { [b, a] };
            let reach = nearest.0 + stretch.bulge + NEGLIGIBLE;
            let square = square_to_chord(from, edge);
            if square <= reach * reach {
                approach(from, edge, square.sqrt(), stretch.feature, nearest);
            }
        }
    }
}

/// Takes the least of the squared distances, unless it is out of reach, and gives its place.
fn take_least(squares: &mut [f64], reach: f64) -> Option<usize> {
    let (mut place, mut least) = (0, f64::INFINITY);
    for (index, &square) in squares.iter().enumerate() {
        if square < least {
            (place, least) = (index, square);
        }
    }
    squares[place] = f64::INFINITY;
    (least.is_finite() && least <= reach * reach).then_some(place)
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
        let mut halves =
            [[a, &middle], [&middle, b]].map(|half| (square_to_chord(from, half), half));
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
fn square_to_chord(from: Vector, [a, b]: [&Corner; 2]) -> f64 {
    let minus = |u: Vector, v: Vector| [u[0] - v[0], u[1] - v[1], u[2] - v[2]];
    let dot = |u: Vector, v: Vector| u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
    let (chord, offset) = (minus(b.vector, a.vector), minus(from, a.vector));
    let (along, length) = (dot(offset, chord), dot(chord, chord));
    let gap = if along <= 0.0 {
        offset
    } else if along >= length {
        minus(from, b.vector)
    } else {
        minus(offset, chord.map(|part| part * (along / length)))
    };
    dot(gap, gap)
}

impl Corner {
    fn new(point: Point) -> Self {
        let vector = unit_vector(point);
        Self { point, vector }
    }
}

impl Stretch {
    fn new(feature: u32, all: &[Corner], corners: std::ops::Range<usize>) -> Self {
        let own = &all[corners.clone()];
        let bulges = own.array_windows().map(|[a, b]| bulge([a, b]));
        let bulge = bulges.fold(0.0, f64::max);
        let tight = AABB::from_points(own.iter().map(|corner| &corner.vector));
        let slack = bulge + NEGLIGIBLE;
        let lower = tight.lower().map(|low| low - slack);
        let upper = tight.upper().map(|high| high + slack);
        Self {
            feature,
            corners,
            bulge,
            envelope: AABB::from_corners(lower, upper),
        }
    }
}
