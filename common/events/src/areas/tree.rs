//! Boxes in space, in a tree that visits the nearest first.
//!
//! A node has the boxes of its eight children side by side in single precision, so that one look
//! measures them all and touches three cache lines. Its children's places follow from its own.

use std::array::from_fn;

pub(super) const WIDTH: usize = 8;
/// This is more than single precision loses within the unit sphere.
pub(super) const SLACK: f64 = 1e-6;

pub(super) type Vector = [f64; 3];
/// The lowest and the highest corner.
pub(super) type Cuboid = [Vector; 2];

const EMPTY: Cuboid = [[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]];

pub(super) struct Tree<T> {
    items: Vec<T>,
    /// From the parents of the items up to the root.
    levels: Vec<Vec<Node>>,
}

/// For each corner and axis, each child's coordinate.
#[repr(align(64))]
struct Node([[[f32; WIDTH]; 3]; 2]);

impl<T> Tree<T> {
    pub fn new(mut items: Vec<(Cuboid, T)>) -> Self {
        gather_neighbours(&mut items);
        let (mut boxes, items): (Vec<_>, _) = items.into_iter().unzip();
        let mut levels = Vec::new();
        while boxes.len() > 1 || levels.is_empty() {
            levels.push(boxes.chunks(WIDTH).map(Node::new).collect());
            boxes = Vec::from_iter(boxes.chunks(WIDTH).map(|some| around(some.concat())));
        }
        Self { items, levels }
    }

    /// Visits every item within reach of a point. Each visit returns the reach from then on.
    pub fn search(&self, from: Vector, mut visit: impl FnMut(&T) -> f64) {
        let (from, mut reach) = (from.map(|part| part as f32), f64::INFINITY);
        if !self.items.is_empty() {
            self.descend(self.levels.len() - 1, 0, from, &mut reach, &mut visit);
        }
    }

    fn descend(
        &self,
        level: usize,
        node: usize,
        from: [f32; 3],
        reach: &mut f64,
        visit: &mut impl FnMut(&T) -> f64,
    ) {
        let Node([low, high]) = &self.levels[level][node];
        let positive = |gap: f32| if gap > 0.0 { gap } else { 0.0 };
        let mut squares = from_fn(|child| {
            let [x, y, z] = from_fn(|axis| {
                positive(low[axis][child] - from[axis]) + positive(from[axis] - high[axis][child])
            });
            f64::from(x * x + y * y + z * z)
        });
        while let Some(child) = take_least(&mut squares, *reach) {
            match level.checked_sub(1) {
                Some(below) => self.descend(below, node * WIDTH + child, from, reach, visit),
                None => *reach = visit(&self.items[node * WIDTH + child]),
            }
        }
    }
}

impl Node {
    fn new(children: &[Cuboid]) -> Self {
        let at = |corner: usize, axis: usize, child: usize| {
            (children.get(child).unwrap_or(&EMPTY)[corner][axis] + [-SLACK, SLACK][corner]) as f32
        };
        Self(from_fn(|corner| {
            from_fn(|axis| from_fn(|child| at(corner, axis, child)))
        }))
    }
}

/// Takes the least of the squared distances, unless it is out of reach, and gives its place.
#[inline]
pub(super) fn take_least(squares: &mut [f64; WIDTH], reach: f64) -> Option<usize> {
    // Such numbers are ordered as their bits are, which are compared without a branch.
    let bits = squares.iter().map(|square| square.to_bits()).enumerate();
    let (place, _) = bits.min_by_key(|&(_, bits)| bits)?;
    let least = std::mem::replace(&mut squares[place], f64::INFINITY);
    (least.is_finite() && least <= reach * reach).then_some(place)
}

pub(super) fn around(points: impl IntoIterator<Item = Vector>) -> Cuboid {
    points.into_iter().fold(EMPTY, |[low, high], point| {
        [
            from_fn(|axis| low[axis].min(point[axis])),
            from_fn(|axis| high[axis].max(point[axis])),
        ]
    })
}

/// Halves the items across their widest axis again and again, at the bounds between subtrees.
fn gather_neighbours<T>(items: &mut [(Cuboid, T)]) {
    if items.len() <= WIDTH {
        return;
    }
    let centre = |([low, high], _): &(Cuboid, T)| from_fn(|axis| low[axis].midpoint(high[axis]));
    let [low, high] = around(items.iter().map(centre));
    let width = |axis: usize| high[axis] - low[axis];
    let axis = (1..3).fold(0, |widest, axis| {
        if width(axis) > width(widest) {
            axis
        } else {
            widest
        }
    });
    let half = items.len().next_power_of_two() / 2;
    items.select_nth_unstable_by(half, |a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
    let (first, second) = items.split_at_mut(half);
    gather_neighbours(first);
    gather_neighbours(second);
}
