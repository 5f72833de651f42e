//! What puts a run's figures in doubt.

use portent_results::{Standing, holdout_gap};

use super::Run;

/// With fewer matches than this, a holdout's MCC is largely chance.
const FEW_MATCHES: u64 = 10;

impl Run<'_> {
    pub(super) fn warnings(
        &self,
        studies: &[(String, Standing)],
        standing: &Standing,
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
        warnings
    }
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
