//! Which feature holds a point, by the even-odd rule on the plane.

use super::grid::{Bounds, Grid};
use super::{Feature, Point, Ring};

const EDGES_A_BAND: usize = 32;

pub(super) struct Polygons {
    /// They are in the order of their features.
    all: Vec<Polygon>,
    grid: Grid<(Bounds, u32)>,
}

struct Polygon {
    feature: u32,
    /// The edges of all its rings, in bands of latitude, since a ray meets only those of one band.
    edges: Grid<[Point; 2]>,
}

impl Polygons {
    pub fn new(features: &[Feature]) -> Self {
        let (mut all, mut placed) = (Vec::new(), Vec::new());
        for (feature, Feature { polygons, .. }) in (0..).zip(features) {
            for rings in polygons {
                let bounds = Bounds::of(rings.iter().flatten());
                placed.push((bounds, (bounds, all.len() as u32)));
                all.push(Polygon::new(feature, rings));
            }
        }
        let grid = Grid::new(&placed, [all.len().isqrt() + 1; 2]);
        Self { all, grid }
    }

    #[inline]
    pub fn first_holding(&self, point: Point) -> Option<u32> {
        let near = self.grid.near(point).iter();
        near.filter(|(bounds, _)| bounds.hold(point))
            .map(|&(_, polygon)| &self.all[polygon as usize])
            .find(|polygon| polygon.holds(point))
            .map(|polygon| polygon.feature)
    }
}

impl Polygon {
    fn new(feature: u32, rings: &[Ring]) -> Self {
        let edges = rings.iter().flat_map(|ring| ring.array_windows());
        // Neighbours list a shared edge in opposite directions, and must round it alike.
        let upwards = |&[a, b]: &[Point; 2]| if a[1] <= b[1] { [a, b] } else { [b, a] };
        let edges = Vec::from_iter(edges.map(|edge| (Bounds::of(edge), upwards(edge))));
        let edges = Grid::new(&edges, [1, edges.len().div_ceil(EDGES_A_BAND)]);
        Self { feature, edges }
    }

    fn holds(&self, point @ [x, y]: Point) -> bool {
        let mut is_inside = false;
        for edge @ [low, high] in self.edges.near(point) {
            // This is positive where the edge's line passes to the east of the point.
            let side = (high[0] - low[0]) * (y - low[1]) - (x - low[0]) * (high[1] - low[1]);
            if side == 0.0 && Bounds::of(edge).hold(point) {
                return true;
            }
            is_inside ^= (low[1] <= y) & (y < high[1]) & (side > 0.0);
        }
        is_inside
    }
}
