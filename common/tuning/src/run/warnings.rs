//! What puts a run's figures in doubt.

use portent_results::{Standing, holdout_gap};

use super::Run;
use crate::deploy::Finished;

/// With fewer matches than this, a holdout's MCC is largely chance.
const FEW_MATCHES: u64 = 10;

/// A model that warns of a smaller share of what comes is of next to no use.
const LITTLE_RECALL: f64 = 0.05;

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
        warnings
    }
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
