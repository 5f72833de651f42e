//! The top of the suffix tree as an outline, each node with a bar of the symbols that followed it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use maud::html;
use portent_forecast::Symbol;
use portent_results::evidence::{Branch, Forecaster};

use super::style::{COLOURS, GREY, LIGHT};
use super::{Drawing, Hover, LINE_HEIGHT, WIDTH, px};
use crate::text::count;

const TOP: f64 = 22.0;
const INDENT: f64 = 16.0;
/// The colours on which a letter must be dark.
const PALE: [&str; 3] = [COLOURS[3], COLOURS[4], COLOURS[5]];
/// The width of a bar that has room for its letter.
const LETTERED: f64 = 14.0;
const BARS: (f64, f64) = (130.0, WIDTH - 72.0);

/// A, B, … Z, AA, AB and so on, like a spreadsheet's columns.
pub fn letter(symbol: Symbol) -> String {
    let last = char::from(b'A' + (symbol % 26) as u8);
    match symbol / 26 {
        0 => last.into(),
        rest => format!("{}{last}", letter(rest - 1)),
    }
}

pub fn letters(string: &[Symbol]) -> String {
    match string {
        [] => "ε".into(),
        _ => Vec::from_iter(string.iter().copied().map(letter)).join(" "),
    }
}

pub fn tree(forecaster: &Forecaster) -> Drawing {
    let mut branches: Vec<&Branch> = forecaster.tree.iter().collect();
    // A child adds an older symbol, so the reversed strings sort as an outline does.
    branches.sort_by(|a, b| a.string.iter().rev().cmp(b.string.iter().rev()));
    let mut commonest = branches
        .first()
        .map_or(Vec::new(), |root| root.next.iter().collect());
    commonest.sort_by_key(|next| Reverse(next.events));
    let coloured = commonest.iter().map(|next| next.symbol).zip(COLOURS);
    let colours: BTreeMap<Symbol, &str> = coloured.collect();

    let y = |row: usize| TOP + (row as f64 + 0.5) * LINE_HEIGHT;
    let x = |branch: &Branch| 8.0 + INDENT * branch.string.len() as f64;
    let mut drawing = Drawing {
        width: WIDTH,
        height: y(branches.len()),
        ..Drawing::default()
    };
    drawing.label((8.0, 10.0), "start", 12.0, "after");
    drawing.label(
        (BARS.0.midpoint(BARS.1), 10.0),
        "middle",
        12.0,
        "share of each next symbol",
    );
    drawing.label((WIDTH - 4.0, 10.0), "end", 12.0, "events");
    for (row, &branch) in branches.iter().enumerate() {
        let is_parent = |other: &&Branch| branch.string.get(1..) == Some(&other.string[..]);
        if let Some(parent) = branches.iter().position(is_parent) {
            let stem = x(branches[parent]) + 4.0;
            let (top, end) = ((stem, y(parent) + 7.0), (x(branch) - 3.0, y(row)));
            drawing.stroke([top, (stem, y(row)), end], GREY, 0.8, None);
        }
        drawing.label((x(branch), y(row)), "start", 11.0, &letters(&branch.string));
        drawing.label((WIDTH - 4.0, y(row)), "end", 11.0, &count(branch.events()));
        bar(&mut drawing, branch, y(row), &colours);
    }

    // The key explains every letter that shows, here or with the waiting times.
    let mut named: BTreeSet<Symbol> = colours.keys().copied().collect();
    named.extend(forecaster.waits.iter().flat_map(|wait| &wait.context));
    for branch in &branches {
        let least = branch.events() as f64 * LETTERED / (BARS.1 - BARS.0);
        let lettered = branch.next.iter().filter(|next| next.events as f64 > least);
        named.extend(lettered.map(|next| &next.symbol).chain(&branch.string));
    }
    for symbol in named {
        let meaning = forecaster
            .symbols
            .get(usize::from(symbol))
            .map_or("", String::as_str);
        let colour = colours.get(&symbol).unwrap_or(&LIGHT);
        drawing.rectangle((8.0, drawing.height + 3.5), (10.0, 10.0), colour, None);
        drawing.footnote(24.0, &format!("{}: {meaning}", letter(symbol)));
    }
    drawing
}

/// Symbols without a colour are grey, and those too rare to see are left to the background.
fn bar(drawing: &mut Drawing, branch: &Branch, y: f64, colours: &BTreeMap<Symbol, &str>) {
    let (mut x, events) = (BARS.0, branch.events());
    drawing.rectangle((x, y - 6.5), (BARS.1 - x, 13.0), LIGHT, None);
    let least_visible = events.div_ceil(1_000);
    for next in branch
        .next
        .iter()
        .filter(|next| next.events >= least_visible)
    {
        let share = next.events as f64 / events.max(1) as f64;
        let width = share * (BARS.1 - BARS.0);
        let hover = Hover::default()
            .text("after", &letters(&branch.string))
            .text("next", &letter(next.symbol))
            .number("share", share);
        let colour = colours.get(&next.symbol).copied();
        let fill = colour.unwrap_or(LIGHT);
        drawing.rectangle((x, y - 6.5), (width, 13.0), fill, Some(hover));
        if x > BARS.0 {
            drawing.stroke([(x, y - 6.5), (x, y + 6.5)], "#fff", 0.5, None);
        }
        if width > LETTERED {
            drawing.add(html! {
                text x=(px(x + width / 2.0)) y=(px(y + 3.5)) text-anchor="middle" font-size="10"
                    fill=[colour.filter(|colour| !PALE.contains(colour)).map(|_| "#fff")] pointer-events="none" { (letter(next.symbol)) }
            });
        }
        x += width;
    }
}
