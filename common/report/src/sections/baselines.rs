//! What each baseline is, and how the intervals are found.

use maud::{Markup, html};
use portent_results::evidence::{Forecaster, Group, Judge};

use crate::numbers::baselines::Rule;
use crate::text::{capitalised, counted, number};
use crate::verdict::baseline_name;

const MOST_SYMBOLS: usize = 5;

pub fn explained(forecaster: &Forecaster, rules: &[Rule]) -> Markup {
    let has = |by_key| {
        forecaster
            .levels
            .iter()
            .any(|row| matches!(row.group, Group::Keys(_)) == by_key)
    };
    let groups = match (has(true), has(false)) {
        (true, true) => {
            Some("groups of keys, or blocks of events where a few keys hold most of them")
        }
        (true, false) => Some("groups of keys"),
        (false, true) => Some("blocks of consecutive events"),
        (false, false) => None,
    };
    html! {
        @if !rules.is_empty() {
            h3.caption { "The baselines" }
            p.quiet {
                "Each is set to its highest MCC on the folds, and the holdout uses it unchanged."
                @if let Some(groups) = groups {
                    " Neighbouring forecasts are not independent, so the intervals come from resampling whole " (groups) "."
                }
            }
            dl.summary.terms {
                @for rule in rules { dt { (capitalised(baseline_name(rule.judge))) } dd { (meaning(forecaster, rule)) } }
            }
        }
    }
}

fn meaning(forecaster: &Forecaster, rule: &Rule) -> Markup {
    let Some((&lowest, &highest)) = rule.levels.first().zip(rule.levels.last()) else {
        return html! { "No such rule does better than guessing." };
    };
    let symbols = rule
        .levels
        .iter()
        .filter_map(|&symbol| forecaster.symbols.get(symbol as usize));
    html! {
        @match rule.judge {
            Judge::Lately => { "Forecasts a match for " (counted(highest.into(), "event")) " after the last one, once that is known." }
            Judge::Paper | Judge::Model => {
                "The suffix tree of this configuration without the boosted trees. It forecasts a match from a probability of "
                (number(f64::from(lowest) / 1000.0)) "."
            }
            Judge::Symbol => {
                "Forecasts a match after:"
                ul {
                    @for meaning in symbols.take(MOST_SYMBOLS) { li { code { (meaning) } } }
                    @if rule.levels.len() > MOST_SYMBOLS { li { "and " (rule.levels.len() - MOST_SYMBOLS) " more" } }
                }
            }
        }
    }
}
