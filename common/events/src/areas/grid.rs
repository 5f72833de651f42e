//! Rectangles on the plane, filed under every cell of a grid that they touch.
//!
//! The grid's lines follow the quantiles of the rectangles, so a crowded region has finer cells.
//! A look-up is two binary searches in short lists, where a tree would miss the cache at each level.

use super::Point;

/// Large rectangles touch many cells, so the grid is made coarser until the mean is at most this.
const MOST_COPIES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    low: Point,
    high: Point,
}

impl Bounds {
    pub fn of<'a>(points: impl IntoIterator<Item = &'a Point>) -> Self {
        let (mut low, mut high) = ([f64::INFINITY; 2], [f64::NEG_INFINITY; 2]);
        for point in points {
            low = [0, 1].map(|axis| low[axis].min(point[axis]));
            high = [0, 1].map(|axis| high[axis].max(point[axis]));
        }
        Self { low, high }
    }

    #[inline]
    pub fn hold(&self, [x, y]: Point) -> bool {
        (self.low[0] <= x) & (x <= self.high[0]) & (self.low[1] <= y) & (y <= self.high[1])
    }
}

pub(super) struct Grid<T> {
    lines: Lines,
    /// Where each cell's items start, and where the last cell's end.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Grid<T> {
    /// Makes a grid of at most that many columns and rows.
    pub fn new(items: &[(Bounds, T)], mut shape: [usize; 2]) -> Self {
        let ends = [0, 1].map(|axis| {
            let ends = items
                .iter()
                .flat_map(|(at, _)| [at.low[axis], at.high[axis]]);
            let mut ends = Vec::from_iter(ends.filter(|_| shape[axis] > 1));
            ends.sort_unstable_by(f64::total_cmp);
            ends
        });
        let lines = loop {
            let lines = Lines([0, 1].map(|axis| quantiles(&ends[axis], shape[axis])));
            let mut copies = items.iter().flat_map(|(bounds, _)| lines.touched(bounds));
            if copies.nth(MOST_COPIES * items.len()).is_none() {
                drop(copies);
                break lines;
            }
            shape = shape.map(|parts| parts.div_ceil(2));
        };
        let mut cells = vec![Vec::new(); lines.cells()];
        for (bounds, item) in items {
            lines
                .touched(bounds)
                .for_each(|cell| cells[cell].push(*item));
        }
        let mut starts = vec![0];
        for cell in &cells {
            starts.push(starts[starts.len() - 1] + cell.len() as u32);
        }
        let items = cells.concat();
        Self {
            lines,
            starts,
            items,
        }
    }

    /// The items of the point's cell, in their first order. All whose bounds hold it are there.
    #[inline]
    pub fn near(&self, point: Point) -> &[T] {
        // A small polygon's grid has one cell, and this spares it a wait for memory.
        if self.lines.cells() == 1 {
            return &self.items;
        }
        let cell = self.lines.cell(self.lines.place(point));
        &self.items[self.starts[cell] as usize..self.starts[cell + 1] as usize]
    }
}

fn quantiles(sorted: &[f64], parts: usize) -> Vec<f64> {
    let cuts = (1..parts).filter_map(|part| sorted.get(part * sorted.len() / parts));
    let mut cuts = Vec::from_iter(cuts.copied());
    cuts.dedup();
    cuts
}

/// The lines between the columns, and those between the rows.
struct Lines([Vec<f64>; 2]);

impl Lines {
    fn cells(&self) -> usize {
        (self.0[0].len() + 1) * (self.0[1].len() + 1)
    }

    #[inline]
    fn place(&self, point: Point) -> [usize; 2] {
        [0, 1].map(|axis| self.0[axis].partition_point(|&line| line <= point[axis]))
    }

    #[inline]
    fn cell(&self, [column, row]: [usize; 2]) -> usize {
        row * (self.0[0].len() + 1) + column
    }

    fn touched(&self, bounds: &Bounds) -> impl Iterator<Item = usize> + use<'_> {
        let ([left, bottom], [right, top]) = (self.place(bounds.low), self.place(bounds.high));
        (bottom..=top).flat_map(move |row| self.cell([left, row])..=self.cell([right, row]))
    }
}
