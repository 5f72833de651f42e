//! Which inputs the boosted trees rely on.

use maud::{Markup, html};

use crate::numbers::Run;
use crate::text::{counted, fact, percent};

const MOST_SHOWN: usize = 15;

pub fn section(run: &Run) -> Markup {
    let all = run
        .forecaster
        .as_ref()
        .map_or(&[][..], |found| &found.0.importances);
    let Some(first) = all.first() else {
        return html! {};
    };
    let (shown, others) = all.split_at(all.len().min(MOST_SHOWN));
    html! {
        p {
            "Portent derives these from the columns that the experiment names. An input’s share is its part of all that the trees gained in training. "
            "Inputs that say the same thing split their share, and a large one shows use, not cause."
        }
        table.shares {
            tr { th scope="col" { "input" } th scope="col" { "share" } td {} }
            @for (rank, importance) in (1..).zip(shown) {
                tr {
                    th scope="row" { (importance.input) }
                    td { (fact(&format!("importance_{rank}"), percent(importance.share))) }
                    td { div.bar style={ "width: " (percent(importance.share / first.share)) } {} }
                }
            }
            @if !others.is_empty() {
                tr.quiet {
                    th scope="row" { (counted(others.len() as u64, "other input")) }
                    td { (percent(others.iter().map(|importance| importance.share).sum())) }
                    td {}
                }
            }
        }
    }
}
