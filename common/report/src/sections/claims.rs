//! The paper's claims, each put to a fixed test on this run. One that the run cannot test is left out.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::search::describe;
use crate::numbers::Run;
use crate::numbers::grid::PARAMETERS;
use crate::numbers::searches::Search;
use crate::numbers::statistics::{Sample, share_interval};
use crate::numbers::trials::Region;
use crate::text::{count, counted, fact, number, percent, score};

/// The paper says only "comparable". At equal weights, this much score is 0.02 of MCC.
const CLOSE: f64 = 0.01;

pub struct Claim {
    /// The prefix of its facts in `scripts/sql/claims.sql`.
    name: &'static str,
    statement: String,
    holds: bool,
    evidence: Markup,
    test: String,
}

pub fn assess(run: &Run) -> Vec<Claim> {
    // The paper claims nothing of boosted trees.
    if run.has_trees() {
        return Vec::new();
    }
    let regions = run
        .trials
        .regions
        .iter()
        .map(|region| best_region(run, region));
    let claims = [close_to_the_sweep(run), beats_random(run), best_n0(run)];
    claims.into_iter().chain(regions).flatten().collect()
}

/// "4 of 6 hold"
pub fn tally(claims: &[Claim]) -> String {
    let holding = claims.iter().filter(|claim| claim.holds).count();
    let verb = if holding == 1 { "holds" } else { "hold" };
    format!("{holding} of {} {verb}", claims.len())
}

pub fn section(run: &Run, claims: &[Claim]) -> Markup {
    html! {
        @if !claims.is_empty() {
            p {
                "The paper is " cite { "Optimizing Complex Event Forecasting" } ". It made these claims of its own data and engine. On this run’s "
                @if run.is_simulated() { "simulated " } "data, "
                (tally(claims)) "."
                @if run.min_precision().is_some() {
                    " Only trials that reach " code { "min_precision" } " count, and a seed without one has no part in a median or a gain."
                }
            }
            ul.claims {
                @for claim in claims {
                    li {
                        span.verdict.bad[!claim.holds] { (fact(claim.name, if claim.holds { "Holds" } else { "Does not hold" }.into())) }
                        div { h3 { (claim.statement) } p { (claim.evidence) } p.quiet { "It holds if " (claim.test) "." } }
                    }
                }
            }
        }
    }
}

/// "0.003 (95% interval: 0.001 to 0.004)"
fn median(name: &str, sample: &Sample) -> Markup {
    html! {
        (fact(&format!("{name}_median"), score(sample.median())))
        @if let Some(interval) = sample.median_interval() {
            " (" ((100.0 * interval.confidence).round()) "% interval: "
            (fact(&format!("{name}_median_low"), score(interval.low))) " to "
            (fact(&format!("{name}_median_high"), score(interval.high))) ")"
        }
    }
}

/// "4 of 5 seeds (95% interval: 37.6% to 96.4%)"
fn seeds(name: &str, hits: u64, tries: u64) -> Markup {
    html! {
        (fact(&format!("{name}_seeds"), count(hits))) " of " (counted(tries, "seed"))
        @if let Some(interval) = share_interval(hits, tries) {
            " (95% interval: " (fact(&format!("{name}_seeds_low"), percent(interval.low))) " to "
            (fact(&format!("{name}_seeds_high"), percent(interval.high))) ")"
        }
    }
}

fn close_to_the_sweep(run: &Run) -> Option<Claim> {
    let (group, sweep) = (run.searches.optimiser()?, run.searches.sweep_score()?);
    let differences = Sample::of(
        group
            .searches
            .iter()
            .filter_map(|search| Some(search.score()? - sweep)),
    )?;
    Some(Claim {
        name: "close",
        statement: format!(
            "A guided search of {} comes close to the sweep.",
            counted(group.budget as u64, "trial")
        ),
        holds: differences.median() >= -CLOSE,
        evidence: html! {
            "The sweep’s best score is " (fact("sweep_score", score(sweep))) ". That of " (describe(group))
            " differs from it by a median of " (median("close", &differences)) ", and is as high or higher on "
            (seeds("close", differences.count(|difference| difference >= 0.0), group.searches.len() as u64)) "."
        },
        test: format!("the median seed is at most {CLOSE} below the sweep"),
    })
}

fn beats_random(run: &Run) -> Option<Claim> {
    let group = run.searches.optimiser()?;
    let gains = Sample::of(run.searches.gains(group).into_iter().map(|(_, gain)| gain))?;
    let wins = gains.count(|gain| gain > 0.0);
    Some(Claim {
        name: "beats_random",
        statement: "A guided search beats a random one on every seed.".into(),
        holds: wins == gains.size(),
        evidence: html! {
            "The study " (describe(group)) " wins on " (seeds("beats_random", wins, gains.size())) ", ties on "
            (fact("beats_random_ties", count(gains.count(|gain| gain == 0.0)))) " and loses on "
            (fact("beats_random_losses", count(gains.count(|gain| gain < 0.0)))) ". The median gain is "
            (median("beats_random", &gains)) "."
        },
        test: "its best score is higher on every seed, at the same budget".into(),
    })
}

fn best_n0(run: &Run) -> Option<Claim> {
    let is_claimed = |n0: i64| n0 == 8 || n0 == 16;
    let groups = run.searches.by_n0();
    let mut wins: BTreeMap<i64, u64> = groups
        .iter()
        .filter_map(|group| Some((group.n0?, 0)))
        .collect();
    let mut estimates: BTreeMap<i64, Vec<(i64, f64)>> = BTreeMap::new();
    for group in &groups {
        for (seed, estimate) in group.by_seed(|search| search.estimated_score) {
            estimates
                .entry(seed)
                .or_default()
                .push((group.n0?, estimate));
        }
    }
    estimates.retain(|_, estimates| estimates.len() == groups.len());
    for estimates in estimates.values() {
        let (n0, _) = estimates
            .iter()
            .reduce(|best, other| if other.1 > best.1 { other } else { best })?;
        *wins.entry(*n0).or_default() += 1;
    }
    estimates.first_key_value()?;
    let side = |claimed| {
        wins.iter()
            .filter(move |(n0, _)| is_claimed(**n0) == claimed)
            .map(|(_, &wins)| wins)
    };
    let (claimed, other) = (side(true).max()?, side(false).max()?);
    let leaders = wins.iter().filter(|(_, wins)| **wins == claimed.max(other));
    let leaders: Vec<String> = leaders.map(|(n0, _)| n0.to_string()).collect();
    Some(Claim {
        name: "n0",
        statement: "The best number of initial trials is 8 or 16.".into(),
        holds: claimed > other,
        evidence: html! {
            "Here the best is n0 = " (leaders.join(" or ")) ". Counting the seeds on which each has the highest estimate, "
            @for (index, (n0, wins)) in wins.iter().take(20).enumerate() {
                @if index > 0 { ", " }
                "n0\u{a0}=\u{a0}" (n0) " wins " (fact(&format!("n0_{n0}_wins"), count(*wins)))
            }
            ". So 8 or 16 leads on " (seeds("n0", side(true).sum(), estimates.len() as u64)) "."
        },
        test: "8 or 16 has the highest estimate on more seeds than any other value. The paper found 8 for its vessels and 16 for its cards".into(),
    })
}

fn best_region(run: &Run, region: &Region) -> Option<Claim> {
    let (_, best) = run
        .searches
        .sweep
        .as_ref()
        .filter(|sweep| sweep.is_finished)?
        .best?;
    let (inside, outside) = region.inside.zip(region.outside)?;
    let (name, best) = (PARAMETERS[region.axis], best?[region.axis]);
    let (statement, place) = match name {
        "max_order" => ("The best order is 3.", "at order 3".into()),
        "threshold" => (
            "The best threshold lies from 0.1 to 0.5.",
            "in that range".into(),
        ),
        _ => (
            "A higher gamma is better.",
            format!("above the middle of the range ({})", number(region.low)),
        ),
    };
    let side = |side, best: f64| match best.is_finite() {
        true => fact(&format!("{name}_{side}"), score(best)),
        false => html! { "none, as no trial there is precise enough" },
    };
    let guided = run
        .searches
        .optimiser()
        .map_or(&[][..], |group| &group.searches);
    let agrees = |search: &&Search| {
        search
            .best
            .is_some_and(|(_, place)| place.is_some_and(|place| region.contains(place)))
    };
    Some(Claim {
        name,
        statement: statement.into(),
        holds: inside > outside,
        evidence: html! {
            "The sweep’s best has " code { (name) } " = " (fact(&format!("{name}_best"), number(best)))
            ". Its highest score " (place) " is " (side("inside", inside))
            ", and elsewhere " (side("outside", outside)) "."
            @if !guided.is_empty() {
                " The guided search ends " (place) " on " (seeds(name, guided.iter().filter(agrees).count() as u64, guided.len() as u64)) "."
            }
        },
        test:
            "the sweep scores higher there than anywhere else. The paper says this of its vessels"
                .into(),
    })
}
