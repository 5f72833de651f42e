//! A grid of scores as small heat maps: a row for each order and a column for each gamma, with the
//! threshold across each map and `p_min` up it.

use maud::html;

use super::axis::Axis;
use super::style::{FAINT, GREY, shade};
use super::{Drawing, Hover, WIDTH, px};
use crate::numbers::grid::{Grid, PARAMETERS};
use crate::text::number;

const LEFT: f64 = 58.0;
const RIGHT: f64 = WIDTH - 34.0;
const TOP: f64 = 36.0;
const GAP: f64 = 6.0;

/// `scale` runs from the lightest colour to the darkest, and its title names the values.
pub fn heat_maps(grid: &Grid, scale: &Axis) -> Drawing {
    let [orders, thresholds, p_mins, gammas] = grid.shape();
    let width = (RIGHT - LEFT + GAP) / gammas as f64 - GAP;
    let height = (270.0 / orders as f64).clamp(34.0, 110.0);
    let cell = (width / thresholds as f64, height / p_mins as f64);
    let left = |gamma: usize| LEFT + gamma as f64 * (width + GAP);
    let top = |order: usize| TOP + order as f64 * (height + GAP);
    let corner = |[order, threshold, p_min, gamma]: [usize; 4]| {
        let x = left(gamma) + threshold as f64 * cell.0;
        (x, top(order) + (p_mins - 1 - p_min) as f64 * cell.1)
    };
    let bottom = top(orders) - GAP;
    let labels: [Vec<String>; 4] = std::array::from_fn(|axis| {
        (0..grid.shape()[axis])
            .map(|index| number(grid.label(axis, index)))
            .collect()
    });

    let mut cells = Drawing::default();
    for (order, gamma) in (0..orders).flat_map(|order| (0..gammas).map(move |gamma| (order, gamma)))
    {
        cells.rectangle((left(gamma), top(order)), (width, height), FAINT, None);
    }
    for (indices, score) in grid.cells() {
        let hover = (0..4).fold(Hover::default(), |hover, axis| {
            hover.text(PARAMETERS[axis], &labels[axis][indices[axis]])
        });
        // A little overlap leaves no hairline between cells.
        let size = (cell.0 + 0.2, cell.1 + 0.2);
        let (fill, hover) = (shade(scale.share(score)), hover.number(&scale.title, score));
        cells.rectangle(corner(indices), size, &fill, Some(hover));
    }
    let mut drawing = Drawing {
        width: WIDTH,
        height: bottom + 84.0,
        ..Drawing::default()
    };
    drawing.add(html! { g shape-rendering="crispEdges" { (maud::PreEscaped(cells.body)) } });
    if let Some((best, _)) = grid
        .cells()
        .reduce(|best, other| if other.1 > best.1 { other } else { best })
    {
        let (x, y) = corner(best);
        drawing.add(html! {
            circle cx=(px(x + cell.0 / 2.0)) cy=(px(y + cell.1 / 2.0)) r="4" fill="none" stroke="#fff"
                stroke-width="1.6" pointer-events="none" {}
        });
    }

    // Every map has the same ticks for the threshold: its ends, and its middle if there is room.
    let mut ticks = match thresholds {
        1 => Vec::new(),
        _ => vec![(0, "start", 1.0), (thresholds - 1, "end", width - 1.0)],
    };
    let has_room = |label: &String| label.len() * 19 < width as usize;
    if thresholds == 1 || (thresholds % 2 == 1 && labels[1].iter().all(has_room)) {
        ticks.push((thresholds / 2, "middle", width / 2.0));
    }
    for (gamma, label) in labels[3].iter().enumerate() {
        let middle = left(gamma) + width / 2.0;
        drawing.label((middle, TOP - 8.0), "middle", 11.0, label);
        for &(index, anchor, offset) in &ticks {
            let at = (left(gamma) + offset, bottom + 9.0);
            drawing.label(at, anchor, 10.0, &labels[1][index]);
        }
    }
    for (order, label) in labels[0].iter().enumerate() {
        let middle = top(order) + height / 2.0;
        drawing.label((RIGHT + 9.0, middle), "middle", 11.0, label);
        for p_min in (0..p_mins).filter(|&p_min| p_min == 0 || p_min == p_mins - 1) {
            let y = corner([order, 0, p_min, 0]).1 + cell.1 / 2.0;
            drawing.label((LEFT - 4.0, y), "end", 10.0, &labels[2][p_min]);
        }
    }
    let middle = (LEFT.midpoint(RIGHT), TOP.midpoint(bottom));
    drawing.label((middle.0, 10.0), "middle", 12.0, "gamma");
    drawing.label((middle.0, bottom + 25.0), "middle", 12.0, "threshold");
    drawing.turned_label((7.0, middle.1), -90, 12.0, "p_min");
    drawing.turned_label((WIDTH - 9.0, middle.1), 90, 12.0, "max_order");
    colour_bar(&mut drawing, scale, bottom + 42.0);
    drawing
}

fn colour_bar(drawing: &mut Drawing, scale: &Axis, top: f64) {
    const STEPS: u32 = 58;
    let x = |share: f64| LEFT + share * (RIGHT - LEFT);
    for step in (0..STEPS).map(f64::from) {
        let from = x(step / f64::from(STEPS));
        let colour = shade((step + 0.5) / f64::from(STEPS));
        let width = ((RIGHT - LEFT) / f64::from(STEPS) + 1.0).min(RIGHT - from);
        drawing.rectangle((from, top), (width, 10.0), &colour, None);
    }
    for (tick, label) in &scale.ticks {
        let at = x(scale.share(*tick));
        drawing.stroke([(at, top + 10.0), (at, top + 13.0)], GREY, 1.0, None);
        drawing.label((at, top + 20.0), "middle", 10.0, label);
    }
    drawing.label((x(0.5), top + 36.0), "middle", 12.0, &scale.title);
}
