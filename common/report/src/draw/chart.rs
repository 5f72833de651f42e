//! A plot with two axes and a legend. Its methods take values, not coordinates.

use std::collections::BTreeSet;
use std::fmt::Write;

use maud::html;

use super::axis::Axis;
use super::style::{FAINT, GREY, INK, LIGHT, Style};
use super::{Drawing, Hover, LINE_HEIGHT, WIDTH, path, px, text_width};
use crate::text::clip;

const TOP: f64 = 10.0;
const BOTTOM: f64 = 240.0;
const RIGHT: f64 = WIDTH - 14.0;
const BEAD: f64 = 2.6;
const DASHES: Option<&str> = Some("5 4");

pub type Point = (f64, f64);

/// How a series appears in the legend.
pub enum Key {
    Marker(Style),
    Line(&'static str),
    Dashes,
    Bead(&'static str),
    Upright(&'static str),
    Patch(&'static str),
}

pub struct Chart {
    x: Axis,
    y: Axis,
    left: f64,
    drawing: Drawing,
    legend: Vec<(Key, String)>,
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Self {
        let left = y
            .ticks
            .iter()
            .map(|(_, label)| 30.0 + text_width(label))
            .fold(56.0, f64::max);
        let mut drawing = Drawing {
            width: WIDTH,
            height: BOTTOM + 44.0,
            ..Drawing::default()
        };
        for (tick, label) in &y.ticks {
            let at = BOTTOM - y.share(*tick) * (BOTTOM - TOP);
            drawing.stroke([(left, at), (RIGHT, at)], FAINT, 1.0, None);
            drawing.label((left - 6.0, at), "end", 11.0, label);
        }
        for (tick, label) in &x.ticks {
            let at = left + x.share(*tick) * (RIGHT - left);
            drawing.stroke([(at, BOTTOM), (at, BOTTOM + 4.0)], GREY, 1.0, None);
            drawing.label(
                (at.min(WIDTH - text_width(label) / 2.0), BOTTOM + 13.0),
                "middle",
                11.0,
                label,
            );
        }
        drawing.stroke(
            [(left, TOP), (left, BOTTOM), (RIGHT, BOTTOM)],
            GREY,
            1.0,
            None,
        );
        drawing.label(
            (left.midpoint(RIGHT), BOTTOM + 32.0),
            "middle",
            12.0,
            &x.title,
        );
        drawing.turned_label((10.0, TOP.midpoint(BOTTOM)), -90, 12.0, &y.title);
        Self {
            x,
            y,
            left,
            drawing,
            legend: Vec::new(),
        }
    }

    fn place(&self, (x, y): Point) -> Point {
        (
            self.left + self.x.share(x) * (RIGHT - self.left),
            BOTTOM - self.y.share(y) * (BOTTOM - TOP),
        )
    }

    fn places(&self, points: impl IntoIterator<Item = Point>) -> Vec<Point> {
        points.into_iter().map(|point| self.place(point)).collect()
    }

    pub fn key(&mut self, key: Key, label: &str) {
        self.legend.push((key, clip(label, 54)));
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = Point>, colour: &str) {
        self.drawing.stroke(self.places(points), colour, 1.8, None);
    }

    /// A dashed line to judge the values by.
    pub fn guide(&mut self, from: Point, to: Point) {
        self.drawing
            .stroke(self.places([from, to]), INK, 1.0, DASHES);
    }

    /// A guide across the whole chart.
    pub fn level(&mut self, y: f64) {
        self.guide((self.x.low, y), (self.x.high, y));
    }

    /// Parts two categories.
    pub fn divide(&mut self, x: f64) {
        self.drawing.stroke(
            self.places([(x, self.y.low), (x, self.y.high)]),
            FAINT,
            1.0,
            None,
        );
    }

    /// A line from the bottom to the top, for something that happens at `x`.
    pub fn upright(&mut self, x: f64, colour: &str, hover: Hover) {
        let left = self.place((x, 0.0)).0 - 1.0;
        self.drawing
            .rectangle((left, TOP), (2.0, BOTTOM - TOP), colour, Some(hover));
    }

    /// Fills the whole height between two values of x.
    pub fn shade(&mut self, from: f64, to: f64, colour: &str) {
        let [left, right] = [from, to].map(|x| self.place((x, 0.0)).0);
        self.drawing.rectangle(
            (left, TOP),
            (right - left, BOTTOM - TOP - 0.5),
            colour,
            None,
        );
    }

    /// Fills between a low and a high value at each x.
    pub fn band(&mut self, spans: &[(f64, f64, f64)], colour: &str) {
        let lower = spans.iter().map(|&(x, low, _)| (x, low));
        let upper = spans.iter().rev().map(|&(x, _, high)| (x, high));
        let outline = path(self.places(lower.chain(upper)));
        self.drawing.add(
            html! { path d=(outline) fill=(colour) fill-opacity="0.2" pointer-events="none" {} },
        );
    }

    pub fn marker(&mut self, point: Point, style: Style, hover: Hover) {
        let outline = style.marker(self.place(point));
        self.drawing.add(html! { path d=(outline) fill=(style.colour) stroke="#fff" stroke-width="0.7" { (hover) } });
    }

    /// A small point on a line, with a wider rim for the pointer to find.
    pub fn dot(&mut self, point: Point, colour: &str, hover: Hover) {
        self.circle(point, 1.7, colour, hover);
    }

    /// A dot that is large enough for its colour to show.
    pub fn bead(&mut self, point: Point, colour: &str, hover: Hover) {
        self.circle(point, BEAD, colour, hover);
    }

    fn circle(&mut self, point: Point, radius: f64, colour: &str, hover: Hover) {
        let (x, y) = self.place(point);
        self.drawing.add(html! {
            circle cx=(px(x)) cy=(px(y)) r=(radius) fill=(colour) stroke=(colour) stroke-width="7" stroke-opacity="0" { (hover) }
        });
    }

    /// Many points as one path, at most one to every other pixel.
    pub fn cloud(&mut self, points: &[Point]) {
        let even = |value: f64| (value / 2.0).round() as i32 * 2;
        let places = points.iter().map(|&point| self.place(point));
        let mut dots = String::new();
        for (x, y) in places
            .map(|(x, y)| (even(x), even(y)))
            .collect::<BTreeSet<_>>()
        {
            let _ = write!(dots, "M{x} {y}h0");
        }
        self.drawing.add(
            html! { path d=(dots) stroke=(LIGHT) stroke-width="3.5" stroke-linecap="round" {} },
        );
    }

    /// From zero up to `top`.
    pub fn bar(&mut self, top: Point, width: f64, colour: &str, hover: Hover) {
        let corner = self.place((top.0 - width / 2.0, top.1));
        let foot = self.place((top.0 + width / 2.0, 0.0));
        self.drawing.rectangle(
            corner,
            (foot.0 - corner.0, foot.1 - corner.1),
            colour,
            Some(hover),
        );
    }

    pub fn finish(self) -> Drawing {
        let mut drawing = self.drawing;
        let mut x = f64::INFINITY;
        for (key, label) in self.legend {
            let width = 22.0 + 0.88 * text_width(&label);
            if x + width > WIDTH {
                x = self.left;
                drawing.height += LINE_HEIGHT;
            }
            let y = drawing.height - LINE_HEIGHT / 2.0;
            let ends = [(x, y), (x + 16.0, y)];
            match key {
                Key::Marker(style) => drawing
                    .add(html! { path d=(style.marker((x + 8.0, y))) fill=(style.colour) {} }),
                Key::Line(colour) => drawing.stroke(ends, colour, 2.2, None),
                Key::Dashes => drawing.stroke(ends, INK, 1.0, DASHES),
                Key::Bead(colour) => drawing
                    .add(html! { circle cx=(px(x + 8.0)) cy=(px(y)) r=(BEAD) fill=(colour) {} }),
                Key::Upright(colour) => {
                    drawing.rectangle((x + 7.0, y - 6.0), (2.0, 12.0), colour, None)
                }
                Key::Patch(colour) => {
                    drawing.rectangle((x + 3.0, y - 5.0), (10.0, 10.0), colour, None)
                }
            }
            drawing.label((x + 20.0, y), "start", 11.0, &label);
            x += width + 8.0;
        }
        drawing
    }
}
