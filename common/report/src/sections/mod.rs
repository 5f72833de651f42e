//! The page, section by section. A section or figure that the run has nothing for is left out.

mod analyst;
mod baselines;
mod claims;
mod domain;
mod eta;
mod experiment;
mod inputs;
mod model;
mod search;
mod space;
mod summary;
mod timelines;
mod trees;

use maud::{Markup, html};

use super::draw::Drawing;
use super::numbers::Run;
use super::page;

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
        ("domain", "Workflows and constraints", domain::section(run)),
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
    let header = html! {
        p.quiet { "Run " (manifest.run) " · Portent " (manifest.version) }
        nav { @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } } }
    };
    let main = html! {
        section #summary { (summary::section(run, &claims)) }
        @for (id, title, body) in &sections {
            section id=(id) { h2 { (title) } (body) }
        }
    };
    page::frame(manifest.name(), run.is_simulated(), header, main)
}

/// `name` is also that of the figure's query in `scripts/sql/`, and of its saved file. Figures that
/// share a query have a hyphen after its name.
fn figure(run: &Run, name: &str, title: &str, caption: &str, drawing: Drawing) -> Markup {
    page::figure(run.is_simulated(), name, title, caption, drawing)
}

/// Side by side where there is room; nothing if every one is missing.
fn figures(figures: impl IntoIterator<Item = Option<Markup>>) -> Markup {
    let figures: Vec<Markup> = figures.into_iter().flatten().collect();
    html! { @if !figures.is_empty() { div.figures { @for figure in figures { (figure) } } } }
}
