//! The page, section by section. A section or figure that the run has nothing for is left out.

mod analyst;
mod baselines;
mod claims;
mod eta;
mod experiment;
mod inputs;
mod model;
mod search;
mod space;
mod summary;
mod timelines;
mod trees;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::draw::Drawing;
use super::numbers::Run;

/// The page may load nothing, whatever it holds.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub fn page(run: &Run) -> Markup {
    let claims = claims::assess(run);
    let sections = [
        (
            "forecasts",
            "Is the forecaster any use?",
            analyst::section(run),
        ),
        ("timelines", "What it looks like", timelines::section(run)),
        ("when", "When will it happen?", eta::section(run)),
        ("inputs", "Which inputs matter", inputs::section(run)),
        ("model", "The model", model::section(run)),
        (
            "searches",
            "The search for a configuration",
            search::section(run),
        ),
        (
            "claims",
            "The paper’s claims",
            claims::section(run, &claims),
        ),
    ];
    let sections: Vec<_> = sections
        .iter()
        .filter(|(_, _, body)| !body.0.is_empty())
        .collect();
    let manifest = &run.manifest;
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (manifest.name()) " · Portent" }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("../page.css"))) }
            }
            body {
                header {
                    h1 { (manifest.name()) @if run.is_simulated() { " " span.badge { "simulated data" } } }
                    p.quiet { "Run " (manifest.run) " · Portent " (manifest.version) }
                    nav { @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } } }
                }
                main {
                    section #summary { (summary::section(run, &claims)) }
                    @for (id, title, body) in &sections {
                        section id=(id) { h2 { (title) } (body) }
                    }
                }
                script { (PreEscaped(include_str!("../page.js"))) }
            }
        }
    }
}

/// `name` is also that of the figure's query in `scripts/sql/`, and of its saved file. Figures that
/// share a query have a hyphen after its name.
fn figure(run: &Run, name: &str, title: &str, caption: &str, drawing: Drawing) -> Markup {
    html! {
        figure id=(name) .wide[drawing.is_wide()] {
            div.drawing { (drawing.svg(title, run.is_simulated().then_some("simulated data"))) }
            figcaption { strong { (title) "." } " " (caption) }
        }
    }
}

/// Side by side where there is room; nothing if every one is missing.
fn figures(figures: impl IntoIterator<Item = Option<Markup>>) -> Markup {
    let figures: Vec<Markup> = figures.into_iter().flatten().collect();
    html! { @if !figures.is_empty() { div.figures { @for figure in figures { (figure) } } } }
}
