//! How the strategies fared: the paper's figures 6 to 9.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{figure, figures, space, trees};
use crate::draw::Hover;
use crate::draw::axis::{Axis, extent};
use crate::draw::chart::{Chart, Key};
use crate::draw::seeds::{Comparison, FEW_SEEDS, Series};
use crate::draw::style::{COLOURS, Style};
use crate::numbers::Run;
use crate::numbers::searches::{BySeed, Group, Search};
use crate::numbers::statistics::Sample;
use crate::numbers::trials::Measure;
use crate::text::{clip, count, counted, fact, score};

const MOST_ROWS: usize = 60;
const SWEEP: &str = "the sweep’s best";

pub fn section(run: &Run) -> Markup {
    if run.manifest.trials == 1 {
        return html! {};
    }
    html! {
        (figures([
            space::sweep(run),
            space::surface(run),
            best_scores(run),
            gains(run),
            initial_trials(run),
            convergence(run),
            best_so_far(run),
            space::trade_off(run),
        ].into_iter().chain(trees::settings(run))))
        @if !run.searches.groups.is_empty() { (table(run)) }
    }
}

/// A series for each study that has values. A study looks the same in every figure.
fn studies(run: &Run, values: impl Fn(&Group) -> BySeed) -> Vec<Series> {
    let series = run
        .searches
        .shown()
        .into_iter()
        .enumerate()
        .map(|(index, group)| Series {
            label: group.study.clone(),
            style: Style::nth(index),
            hover: Hover::default().text("study", &clip(&group.study, 200)),
            values: values(group),
        });
    series.filter(|series| !series.values.is_empty()).collect()
}

/// "bayes (32 trials, n0 = 8)"
pub fn describe(group: &Group) -> String {
    let n0 = group
        .n0
        .map(|n0| format!(", n0 = {n0}"))
        .unwrap_or_default();
    format!(
        "{} ({}{n0})",
        clip(&group.study, 60),
        counted(group.budget as u64, "trial")
    )
}

fn compare(
    run: &Run,
    name: &str,
    title: &str,
    caption: &str,
    comparison: Comparison<'_>,
) -> Option<Markup> {
    Some(figure(
        run,
        name,
        title,
        &format!("{caption}{}", comparison.explanation()),
        comparison.draw()?,
    ))
}

fn best_scores(run: &Run) -> Option<Markup> {
    let shown: Vec<String> = run.searches.shown().into_iter().map(describe).collect();
    let caption = format!(
        "What each search found (the paper’s figures 6a and 8a): {}.",
        shown.join(", ")
    );
    compare(
        run,
        "best_scores",
        "Best scores",
        &caption,
        Comparison {
            kind: "study",
            measure: "best score",
            series: studies(run, |group| group.by_seed(Search::score)),
            level: run.searches.sweep_score().map(|score| (score, SWEEP)),
        },
    )
}

fn gains(run: &Run) -> Option<Markup> {
    let caption = "A search’s best score, less that of the random search with the same seed and budget (the paper’s figures 6b and 8b).";
    compare(
        run,
        "gains",
        "Gain over random",
        caption,
        Comparison {
            kind: "study",
            measure: "gain in score",
            series: studies(run, |group| run.searches.gains(group)),
            level: Some((0.0, "level with random")),
        },
    )
}

fn initial_trials(run: &Run) -> Option<Markup> {
    let groups = run.searches.by_n0();
    groups.get(1)?;
    let series = groups.iter().take(12).enumerate().map(|(index, group)| {
        let n0 = group.n0.unwrap_or(0);
        Series {
            label: if groups.len() > 7 {
                n0.to_string()
            } else {
                format!("n0 = {n0}")
            },
            style: Style::nth(index),
            hover: Hover::default().number("n0", n0 as f64),
            values: group.by_seed(|search| search.estimated_score),
        }
    });
    let caption = format!(
        "The highest score that the Gaussian process expects after {}, of which n0 were drawn at random (the paper’s figures 7a and 9a).",
        counted(groups[0].budget as u64, "trial")
    );
    compare(
        run,
        "initial_trials",
        "Estimated best by n0",
        &caption,
        Comparison {
            kind: "initial trials",
            measure: "estimated best",
            series: series.collect(),
            level: run.searches.sweep_score().map(|score| (score, SWEEP)),
        },
    )
}

/// The lower quartile, median and upper quartile of some searches, by trial.
struct Curve {
    label: String,
    hover: Hover,
    quartiles: Vec<(f64, [f64; 3])>,
    is_of_one_search: bool,
}

impl Curve {
    fn of(run: &Run, searches: &[Search], measure: Measure, label: String, hover: Hover) -> Self {
        let mut by_trial: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
        let progress = searches
            .iter()
            .filter_map(|search| run.trials.progress.get(&search.name));
        for (trial, value) in progress.flat_map(|progress| progress.curve(measure)) {
            by_trial.entry(trial).or_default().push(value);
        }
        let quartiles = by_trial.into_iter().filter_map(|(trial, values)| {
            let sample = Sample::of(values)?;
            Some((
                trial as f64,
                [0.25, 0.5, 0.75].map(|share| sample.quantile(share)),
            ))
        });
        Self {
            label,
            hover,
            quartiles: quartiles.collect(),
            is_of_one_search: searches.len() == 1,
        }
    }
}

fn curves(
    run: &Run,
    name: &str,
    title: &str,
    caption: &str,
    measure: &str,
    curves: &[Curve],
) -> Option<Markup> {
    let points = curves.iter().flat_map(|curve| &curve.quartiles);
    points.clone().nth(1)?;
    let sweep = run.searches.sweep_score();
    let (first, last) = extent(points.clone().map(|point| point.0));
    let x = Axis::wholes("trials", first, last);
    let mut chart = Chart::new(
        x,
        Axis::linear(measure, points.flat_map(|point| point.1).chain(sweep)),
    );
    sweep.into_iter().for_each(|score| chart.level(score));
    for (curve, colour) in curves.iter().zip(COLOURS) {
        let spans: Vec<_> = curve
            .quartiles
            .iter()
            .map(|&(trial, [low, _, high])| (trial, low, high))
            .collect();
        chart.band(&spans, colour);
        chart.line(
            curve
                .quartiles
                .iter()
                .map(|&(trial, [_, median, _])| (trial, median)),
            colour,
        );
        for &(trial, [low, median, high]) in &curve.quartiles {
            let hover = curve.hover.clone().number("trial", trial);
            chart.dot(
                (trial, median),
                colour,
                match curve.is_of_one_search {
                    true => hover.number(measure, median),
                    false => hover
                        .number("p75", high)
                        .number("median", median)
                        .number("p25", low),
                },
            );
        }
        chart.key(Key::Line(colour), &curve.label);
    }
    if sweep.is_some() {
        chart.key(Key::Dashes, SWEEP);
    }
    let bands = match curves.iter().all(|curve| curve.is_of_one_search) {
        true => "",
        false => " A line is the median over seeds, and its band holds the middle half of them.",
    };
    Some(figure(
        run,
        name,
        title,
        &format!("{caption}{bands}"),
        chart.finish(),
    ))
}

fn convergence(run: &Run) -> Option<Markup> {
    let group = run.searches.optimiser()?;
    let curve =
        |searches, label, hover| Curve::of(run, searches, Measure::EstimatedScore, label, hover);
    let lines: Vec<Curve> = match group.searches.len() {
        ..=FEW_SEEDS => (group.searches.chunks(1))
            .map(|one| {
                curve(
                    one,
                    format!("seed {}", one[0].seed),
                    Hover::default().text("seed", &one[0].seed.to_string()),
                )
            })
            .collect(),
        _ => vec![curve(
            &group.searches,
            group.study.clone(),
            Hover::default(),
        )],
    };
    let caption = format!(
        "The highest score that {} expects after each trial (the paper’s figures 7b and 9b).",
        describe(group)
    );
    curves(
        run,
        "convergence",
        "Convergence",
        &caption,
        "estimated best",
        &lines,
    )
}

fn best_so_far(run: &Run) -> Option<Markup> {
    let curve = |group: &Group| {
        let hover = Hover::default().text("study", &clip(&group.study, 200));
        let mut curve = Curve::of(
            run,
            &group.searches,
            Measure::BestSoFar,
            group.study.clone(),
            hover,
        );
        // The first few draws are so poor that they would flatten all the rest.
        curve
            .quartiles
            .retain(|(trial, _)| 8.0 * trial >= group.budget as f64);
        curve
    };
    let lines: Vec<Curve> = run.searches.shown().into_iter().map(curve).collect();
    curves(
        run,
        "best_so_far",
        "Best score so far",
        "What a search would return if it stopped there, from an eighth of its budget on.",
        "best so far",
        &lines,
    )
}

fn table(run: &Run) -> Markup {
    let (groups, sweep) = (&run.searches.groups, run.searches.sweep_score());
    let optional = |value: Option<i64>| value.map_or("–".into(), |value| value.to_string());
    html! {
        p.quiet.caption {
            "The best score of a search, over the seeds that found a qualifying trial."
            @if let Some(sweep) = sweep { " The sweep’s is " (fact("sweep_score", score(sweep))) "." }
            @if groups.len() > MOST_ROWS { " These are the first " (MOST_ROWS) " of " (groups.len()) " rows." }
        }
        div.scroll {
            table {
                tr {
                    @for heading in ["study", "budget", "n0", "seeds", "lowest", "median", "highest"] { th scope="col" { (heading) } }
                    @if sweep.is_some() { th scope="col" { "reach the sweep" } }
                }
                @for (row, group) in (1..=MOST_ROWS).zip(groups) {
                    @let cell = |name, text| html! { td { (fact(&format!("row_{row}_{name}"), text)) } };
                    tr {
                        th scope="row" { (clip(&group.study, 60)) }
                        td { (group.budget) }
                        td { (optional(group.n0)) }
                        @let (all, scored) = (group.searches.len(), group.by_seed(Search::score).len());
                        td {
                            (fact(&format!("row_{row}_seeds"), count(scored as u64)))
                            @if scored < all { " of " (count(all as u64)) }
                        }
                        @if let Some(scores) = Sample::of(group.searches.iter().filter_map(Search::score)) {
                            @for (name, share) in [("lowest", 0.0), ("median", 0.5), ("highest", 1.0)] {
                                (cell(name, score(scores.quantile(share))))
                            }
                            @if let Some(sweep) = sweep { (cell("reached", count(scores.count(|score| score >= sweep)))) }
                        } @else {
                            td colspan="3" { "no trial qualified" }
                        }
                    }
                }
            }
        }
    }
}
