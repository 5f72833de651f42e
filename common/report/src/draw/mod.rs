//! Figures as SVG. They use attributes and no style sheet, so each can be saved as a file of its own.

pub mod automaton;
pub mod axis;
pub mod chart;
pub mod heat;
pub mod seeds;
pub mod style;
pub mod tree;

use std::fmt::{self, Write};

use maud::{Markup, PreEscaped, Render, html};
use style::{GREY, INK};

use super::text::{clip, number};

/// The width of a figure that shares a row with another.
pub const WIDTH: f64 = 440.0;
/// A generous mean width of a character at the usual size.
const CHARACTER: f64 = 6.4;
const LINE_HEIGHT: f64 = 17.0;

fn text_width(text: &str) -> f64 {
    text.chars().count() as f64 * CHARACTER
}

/// A coordinate in tenths, which keeps the page small and is quicker to print than a float.
#[derive(Clone, Copy)]
struct Pixels(i32);

fn px(value: f64) -> Pixels {
    Pixels((value * 10.0).round() as i32)
}

impl fmt::Display for Pixels {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, tenths) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        write!(formatter, "{sign}{}.{}", tenths / 10, tenths % 10)
    }
}

impl Render for Pixels {
    fn render_to(&self, buffer: &mut String) {
        let _ = write!(buffer, "{self}");
    }
}

#[derive(Default)]
pub struct Drawing {
    width: f64,
    height: f64,
    body: String,
}

impl Drawing {
    fn add(&mut self, markup: Markup) {
        self.body.push_str(&markup.0);
    }

    /// `anchor` is `start`, `middle` or `end`; `y` is the text's middle.
    fn label(&mut self, (x, y): (f64, f64), anchor: &str, size: f64, text: &str) {
        self.add(html! {
            text x=(px(x)) y=(px(y + 0.35 * size)) text-anchor=(anchor) font-size=(size) { (text) }
        });
    }

    fn turned_label(&mut self, (x, y): (f64, f64), degrees: i32, size: f64, text: &str) {
        self.add(html! {
            text transform={ "translate(" (px(x)) " " (px(y)) ") rotate(" (degrees) ")" }
                y=(px(0.35 * size)) text-anchor="middle" font-size=(size) { (text) }
        });
    }

    fn rectangle(
        &mut self,
        (x, y): (f64, f64),
        (width, height): (f64, f64),
        fill: &str,
        hover: Option<Hover>,
    ) {
        self.add(html! {
            rect x=(px(x)) y=(px(y)) width=(px(width)) height=(px(height)) fill=(fill) { @if let Some(hover) = hover { (hover) } }
        });
    }

    fn stroke(
        &mut self,
        points: impl IntoIterator<Item = (f64, f64)>,
        colour: &str,
        width: f64,
        dashes: Option<&str>,
    ) {
        self.add(html! {
            path d=(path(points)) fill="none" stroke=(colour) stroke-width=(width)
                stroke-linejoin="round" stroke-dasharray=[dashes] {}
        });
    }

    /// Adds a line of explanation under the drawing, wrapped to its width.
    fn footnote(&mut self, indent: f64, text: &str) {
        let room = ((self.width - indent) / (CHARACTER * 0.9)) as usize;
        let characters: Vec<char> = clip(text, 3 * room).chars().collect();
        let mut rest = &characters[..];
        while !rest.is_empty() {
            let space = rest
                .get(..=room)
                .map(|line| line.iter().rposition(|&c| c == ' '));
            let end = space.map_or(rest.len(), |space| {
                space.filter(|&at| at > room / 2).unwrap_or(room)
            });
            let line: String = rest[..end].iter().collect();
            self.label(
                (indent, self.height + LINE_HEIGHT / 2.0),
                "start",
                11.0,
                line.trim(),
            );
            self.height += LINE_HEIGHT;
            rest = &rest[end..];
        }
    }

    pub fn is_wide(&self) -> bool {
        self.width > WIDTH
    }

    /// `stamp` goes in a corner, so that it stays with a saved figure.
    pub fn svg(self, title: &str, stamp: Option<&str>) -> Markup {
        let (width, height) = (self.width.ceil(), self.height.ceil() + 14.0);
        html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (width) " " (height) }
                width=(width) height=(height) role="img" aria-label=(title)
                font-family="Helvetica, Arial, sans-serif" font-size="12" fill=(INK)
            {
                rect width=(width) height=(height) fill="#fff" {}
                (PreEscaped(self.body))
                @if let Some(stamp) = stamp {
                    text x=(width - 4.0) y=(height - 3.0) text-anchor="end" font-size="10"
                        font-style="italic" fill=(GREY) { (stamp) }
                }
            }
        }
    }
}

fn path(points: impl IntoIterator<Item = (f64, f64)>) -> String {
    let mut path = String::new();
    for (x, y) in points {
        let command = if path.is_empty() { 'M' } else { 'L' };
        let _ = write!(path, "{command}{} {}", px(x), px(y));
    }
    path
}

/// A mark's values, a line each, named like the columns of its query in `scripts/sql/`.
#[derive(Clone)]
pub struct Hover(String);

impl Default for Hover {
    fn default() -> Self {
        Self(String::with_capacity(128))
    }
}

impl Hover {
    pub fn text(mut self, name: &str, text: &str) -> Self {
        let separator = if self.0.is_empty() { "" } else { "\n" };
        self.0.extend([separator, name, ": ", text]);
        self
    }

    pub fn number(self, name: &str, value: f64) -> Self {
        self.text(name, &number(value))
    }
}

impl Render for Hover {
    fn render_to(&self, buffer: &mut String) {
        buffer.push_str("<title>");
        self.0.render_to(buffer);
        buffer.push_str("</title>");
    }
}
