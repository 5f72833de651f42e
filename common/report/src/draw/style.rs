//! Colours that colour-blind readers can tell apart, each with a shape for print in grey.

use super::px;

pub const INK: &str = "#1c2128";
pub const GREY: &str = "#6a737d";
pub const LIGHT: &str = "#c4cad1";
pub const FAINT: &str = "#e9ecef";

/// Pale fills, to lie behind marks.
pub const WASH: &str = "#fbeccb";
pub const SKY: &str = "#cce3f0";

/// Okabe and Ito's palette, less its yellow, which is too pale for a line.
pub const COLOURS: [&str; 7] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000",
];

/// Outlines around the point, as relative SVG paths.
const SHAPES: [&str; 5] = [
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.5-3.5h7v7h-7z",
    "m0-5l4.7 8h-9.4z",
    "m0-5l5 5l-5 5l-5-5z",
    "m0 5l4.7-8h-9.4z",
];

/// How one series looks.
#[derive(Clone, Copy)]
pub struct Style {
    pub colour: &'static str,
    shape: &'static str,
}

impl Style {
    pub fn nth(index: usize) -> Self {
        Self {
            colour: COLOURS[index % COLOURS.len()],
            shape: SHAPES[index % SHAPES.len()],
        }
    }

    pub fn coloured(self, colour: &'static str) -> Self {
        Self { colour, ..self }
    }

    pub fn marker(self, (x, y): (f64, f64)) -> String {
        format!("M{} {}{}", px(x), px(y), self.shape)
    }
}

/// Viridis from light to dark, for a share from 0 to 1: darker is better, as in the paper.
pub fn shade(share: f64) -> String {
    const STOPS: [u32; 9] = [
        0xfde725, 0xaddc30, 0x5ec962, 0x28ae80, 0x21918c, 0x2c728e, 0x3b528b, 0x472d7b, 0x440154,
    ];
    // Squared, to spend more of the colours on the best scores.
    let share = share.clamp(0.0, 1.0);
    let place = share * share * (STOPS.len() - 1) as f64;
    let [from, to] =
        [place, place.ceil()].map(|stop| STOPS[stop as usize].to_be_bytes().map(f64::from));
    let [red, green, blue] =
        [1, 2, 3].map(|part| (from[part] + (to[part] - from[part]) * place.fract()) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}
