//! What the pages of a run and of a backtest share.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::draw::Drawing;

/// The page may load nothing, whatever it holds.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub fn frame(name: &str, is_simulated: bool, header: Markup, main: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (name) " · Portent" }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { (name) @if is_simulated { " " span.badge { "simulated data" } } }
                    (header)
                }
                main { (main) }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    }
}

pub fn figure(
    is_simulated: bool,
    id: &str,
    title: &str,
    caption: &str,
    drawing: Drawing,
) -> Markup {
    html! {
        figure id=(id) .wide[drawing.is_wide()] {
            div.drawing { (drawing.svg(title, is_simulated.then_some("simulated data"))) }
            figcaption { strong { (title) "." } " " (caption) }
        }
    }
}
