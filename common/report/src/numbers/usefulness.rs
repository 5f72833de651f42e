//! What the best configuration's forecasts come to, in cross-validation and on the holdout.

use portent_forecast::Confusion;
use portent_results::evidence::{Alike, Block, Fold, Forecaster};

use super::baselines::{Comparison, Rule};
use super::statistics::{median_of_repeats, turning_positive};

/// A part of the data with fewer gets no verdict.
pub const FEWEST_MATCHES: u64 = 10;

pub struct Usefulness {
    pub validation: Performance,
    pub holdout: Option<Performance>,
    pub rules: Vec<Rule>,
}

pub struct Performance {
    /// The prefix of this part's facts in `scripts/sql/usefulness.sql`.
    pub part: &'static str,
    pub confusion: Confusion,
    /// With each of the rules.
    pub comparisons: Vec<Comparison>,
    pub matches: u64,
    pub sudden_matches: u64,
    pub alarms: u64,
    pub false_alarms: u64,
    pub warned: u64,
    /// Medians over the matches that were warned of.
    pub lead_events: Option<f64>,
    pub lead_seconds: Option<f64>,
    /// At falling probabilities: the counts if that one and all above were positive.
    pub curve: Vec<(f64, Confusion)>,
    pub calibration: Vec<Tenth>,
}

/// The forecasts whose probability lies in one tenth of the range.
#[derive(Default, Clone)]
pub struct Tenth {
    pub forecasts: u64,
    pub followed: u64,
    pub probability_sum: f64,
}

impl Usefulness {
    pub fn of(forecaster: &Forecaster) -> Self {
        let rules = Rule::all(forecaster);
        let has_holdout = forecaster.blocks.iter().any(|block| block.fold.is_none());
        Self {
            validation: Performance::of("validation", forecaster, &rules, Option::is_some),
            holdout: has_holdout
                .then(|| Performance::of("holdout", forecaster, &rules, Option::is_none)),
            rules,
        }
    }

    /// The holdout comes first.
    pub fn parts(&self) -> impl Iterator<Item = &Performance> + Clone {
        self.holdout.iter().chain([&self.validation])
    }

    /// The part to judge by: the holdout, if it has enough matches.
    pub fn leading(&self) -> &Performance {
        let holdout = self
            .holdout
            .as_ref()
            .filter(|holdout| holdout.matches >= FEWEST_MATCHES);
        holdout.unwrap_or(&self.validation)
    }
}

impl Performance {
    fn of(
        part: &'static str,
        forecaster: &Forecaster,
        rules: &[Rule],
        includes: fn(&Fold) -> bool,
    ) -> Self {
        let forecasts: Vec<&Alike> = forecaster
            .forecasts
            .iter()
            .filter(|alike| includes(&alike.fold))
            .collect();
        let blocks = forecaster
            .blocks
            .iter()
            .filter(|block| includes(&block.fold));
        let total = |count: fn(&Block) -> u64| blocks.clone().map(count).sum();
        let leads = forecaster.leads.iter().filter(|lead| includes(&lead.fold));
        let threshold = forecaster.configuration.threshold.unwrap_or_default();
        Self {
            part,
            confusion: confusion(&forecasts, |alike| alike.probability > threshold),
            comparisons: rules
                .iter()
                .map(|rule| rule.compare(forecaster, includes))
                .collect(),
            matches: total(|block| block.matches),
            sudden_matches: total(|block| block.sudden_matches),
            alarms: total(|block| block.alarms),
            false_alarms: total(|block| block.false_alarms),
            warned: leads.clone().map(|lead| lead.matches).sum(),
            lead_events: median_of_repeats(
                leads.clone().map(|lead| (lead.events as f64, lead.matches)),
            ),
            lead_seconds: median_of_repeats(
                leads.filter_map(|lead| Some((lead.seconds?, lead.matches))),
            ),
            calibration: calibration(&forecasts),
            curve: curve(forecasts),
        }
    }

    pub fn is_holdout(&self) -> bool {
        self.part == "holdout"
    }

    pub fn title(&self) -> &'static str {
        if self.is_holdout() {
            "holdout"
        } else {
            "cross-validation"
        }
    }

    pub fn place(&self) -> &'static str {
        if self.is_holdout() {
            "on the holdout"
        } else {
            "in cross-validation"
        }
    }
}

fn confusion(forecasts: &[&Alike], is_positive: impl Fn(&Alike) -> bool) -> Confusion {
    let counts = |alike: &&Alike| match (is_positive(alike), alike.followed, alike.not_followed) {
        (true, tp, fp) => Confusion {
            tp,
            fp,
            tn: 0,
            fn_: 0,
        },
        (false, fn_, tn) => Confusion {
            tp: 0,
            fp: 0,
            tn,
            fn_,
        },
    };
    forecasts.iter().map(counts).sum()
}

/// The first point of the precision-recall curve in each hundredth of recall.
fn curve(mut forecasts: Vec<&Alike>) -> Vec<(f64, Confusion)> {
    forecasts.sort_unstable_by(|a, b| b.probability.total_cmp(&a.probability));
    let equals = forecasts.chunk_by(|a, b| a.probability == b.probability);
    let totals = |equals: &[&Alike]| {
        let counts = confusion(equals, |_| true);
        (equals[0].probability, [counts.tp, counts.fp])
    };
    let (probabilities, groups): (Vec<f64>, Vec<[u64; 2]>) = equals.map(totals).unzip();
    let all = confusion(&forecasts, |_| true);
    let points = probabilities
        .into_iter()
        .zip(turning_positive(groups, [all.tp, all.fp]));
    let mut curve: Vec<_> = points.filter(|(_, counts)| counts.tp > 0).collect();
    curve.dedup_by_key(|(_, counts)| counts.tp * 100 / (counts.tp + counts.fn_));
    curve
}

fn calibration(forecasts: &[&Alike]) -> Vec<Tenth> {
    let mut tenths = vec![Tenth::default(); 10];
    for alike in forecasts {
        let tenth = &mut tenths[((alike.probability * 10.0) as usize).min(9)];
        let forecasts = alike.followed + alike.not_followed;
        tenth.forecasts += forecasts;
        tenth.followed += alike.followed;
        tenth.probability_sum += alike.probability * forecasts as f64;
    }
    tenths.retain(|tenth| tenth.forecasts > 0);
    tenths
}
