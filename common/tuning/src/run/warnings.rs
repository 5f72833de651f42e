//! What puts a run's figures in doubt.

use portent_events::Dataset;
use portent_model::Prediction;
use portent_results::{Standing, holdout_gap};

use super::Run;
use crate::deploy::Finished;

/// With fewer matches than this, a holdout's MCC is largely chance.
const FEW_MATCHES: u64 = 10;

/// A model that warns of a smaller share of what comes is of next to no use.
const LITTLE_RECALL: f64 = 0.05;

/// A count of alerts varies by about its square root. So many times that is more than chance.
const DEVIATIONS_OF_AN_EXCESS: f64 = 2.0;

impl Run<'_> {
    pub(super) fn warnings(
        &self,
        studies: &[(String, Standing)],
        standing: &Standing,
        finished: Option<&Finished>,
    ) -> Vec<String> {
        let mut warnings = self.prepared.warnings(self.experiment);
        let reading = &self.prepared.dataset.reading;
        warnings.extend(reading.notes.iter().cloned());
        if let skipped @ 1.. = reading.skipped_rows {
            warnings.push(format!(
                "bad rows skipped: {skipped}. manifest.json lists them under reading.skipped"
            ));
        }
        if let Some(error) = &standing.first_error {
            let Standing { failed, trials, .. } = standing;
            warnings.push(format!(
                "{failed} of {trials} trials failed. The first: {error}"
            ));
        }
        // A holdout without matches has an MCC of 0 whatever the model, and a warning of its own.
        if let Some(matches @ 1..) = self.prepared.holdout_matches {
            warnings.extend(holdout_warning(studies, matches));
        }
        let least = self
            .experiment
            .score
            .min_precision
            .filter(|&least| least > 0.0);
        let recall = standing.best.as_ref().and_then(|best| best.recall);
        if let Some((least, recall)) = least
            .zip(recall)
            .filter(|&(_, recall)| recall < LITTLE_RECALL)
        {
            warnings.push(format!(
                "min_precision = {least} is met only at a recall of {recall:.3}, so the model \
                 misses nearly every match: ask for less, or give the model more to see"
            ));
        }
        warnings.extend(finished.and_then(calibration_warning));
        if let Some((finished, most)) = finished.zip(self.experiment.score.alerts_per_day) {
            warnings.extend(budget_warning(&self.prepared.dataset, finished, most));
        }
        warnings
    }
}

/// A warning if the holdout has clearly more alerts than `most` a day.
fn budget_warning(dataset: &Dataset, finished: &Finished, most: f64) -> Option<String> {
    let (all, is_held_out) = (&finished.predictions, |it: &Prediction| it.fold.is_none());
    let (first, last) = (
        all.iter().position(is_held_out)?,
        all.iter().rposition(is_held_out)?,
    );
    let held_out = || all[first..=last].iter().filter(|it| is_held_out(it));
    let ranks = all[first].event as usize..=all[last].event as usize;
    let span = dataset.events[*ranks.end()]
        .time
        .saturating_sub(dataset.events[*ranks.start()].time);
    // A holdout of keys has only its share of each day's events.
    let days = span as f64 / 86_400e6 * held_out().count() as f64 / (last - first + 1) as f64;

    let mut was_positive = vec![false; dataset.key_of_sequence.len()];
    let (mut forecasts, mut alerts) = (held_out().peekable(), 0.0);
    for rank in ranks {
        let forecast = forecasts.next_if(|it| it.event as usize == rank);
        let is_positive = forecast.is_some_and(|it| it.probability > finished.model.threshold);
        let before = &mut was_positive[dataset.events[rank].sequence as usize];
        alerts += f64::from(!std::mem::replace(before, is_positive) && is_positive);
    }
    let allowed = most * days;
    (days > 0.0 && alerts > allowed + DEVIATIONS_OF_AN_EXCESS * allowed.sqrt().max(1.0)).then(
        || {
            format!(
                "the holdout has {:.1} alerts a day, where alerts_per_day = {most} held in \
             cross-validation: expect that on new data, or ask for fewer",
                alerts / days
            )
        },
    )
}

/// A warning if the mean probability is twice or half the true rate, or 0.2 away from it.
fn calibration_warning(finished: &Finished) -> Option<String> {
    let (mean, figures) = (
        finished.uncalibrated_mean?,
        &finished.evaluation.cross_validation,
    );
    let rate = figures.positives as f64 / figures.forecasts as f64;
    let (gap, ratio) = ((mean - rate).abs(), (mean / rate).max(rate / mean));
    (gap > 0.2 || (gap > 0.005 && ratio > 2.0)).then(|| {
        format!(
            "the mean probability is {mean:.3}, and the true rate is {rate:.3}, so the \
             probabilities only rank the forecasts: add a [model] table to calibrate them"
        )
    })
}

/// A warning if any study's best does much worse on the holdout than in cross-validation.
fn holdout_warning(studies: &[(String, Standing)], matches: u64) -> Option<String> {
    let gap = |(study, standing): &(String, Standing)| {
        let best = standing.best.as_ref()?;
        let (mcc, holdout) = (best.mcc, best.holdout_mcc?);
        holdout_gap(mcc, holdout).then(|| format!("{study} from {mcc:.2} to {holdout:.2}"))
    };
    let gaps: Vec<_> = studies.iter().filter_map(gap).collect();
    let advice = if matches < FEW_MATCHES {
        "That is too few to say which figure to believe"
    } else {
        "A search picks by the cross-validated MCC, so expect the holdout's on new data"
    };
    (!gaps.is_empty()).then(|| {
        format!(
            "MCC falls on the holdout: {}. Matches in the holdout: {matches}. {advice}",
            gaps.join(", ")
        )
    })
}
