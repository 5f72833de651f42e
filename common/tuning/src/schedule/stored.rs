//! Translates between a search's types and those that the journal stores.

use portent_results::Totals;
use portent_results::journal::{End, Phase, Prediction, Proposal, StopReason};
use portent_search as search;
use portent_search::{Outcome, Search, Setting};

use crate::experiment::Models;

pub fn proposal(models: Models, proposal: search::Proposal<Setting>) -> Proposal {
    Proposal {
        configuration: models.configuration(proposal.point),
        phase: match proposal.phase {
            search::Phase::Grid => Phase::Grid,
            search::Phase::Initial => Phase::Initial,
            search::Phase::Guided => Phase::Guided,
        },
        prediction: proposal.prediction.map(|expected| Prediction {
            mean: expected.mean,
            sd: expected.sd,
            acquisition: expected.acquisition,
        }),
    }
}

/// The last record of a search that has no more to propose.
pub fn end(models: Models, id: usize, search: &Search<Setting>) -> End {
    let surface = search.surface().into_iter();
    End {
        search: id,
        reason: match search.stop_reason() {
            Some(search::StopReason::Complete) => StopReason::Complete,
            Some(search::StopReason::Converged) => StopReason::Converged,
            Some(search::StopReason::Exhausted) => StopReason::Exhausted,
            Some(search::StopReason::Budget) | None => StopReason::Budget,
        },
        estimate: search
            .estimate()
            .map(|best| (models.configuration(best.point), best.score)),
        surface: surface
            .map(|at| (models.configuration(at.point), at.mean, at.sd))
            .collect(),
    }
}

/// Tells a search how its oldest open trial did, and returns its new estimate.
pub fn tell(search: &mut Search<Setting>, totals: Option<Totals>) -> Option<f64> {
    match totals {
        Some(totals) if !totals.is_eligible => search.tell_ineligible(outcome(totals)),
        _ => search.tell(totals.map(outcome)),
    }
}

pub fn outcome(totals: Totals) -> Outcome {
    Outcome {
        threshold: totals.configuration.threshold.unwrap_or_default(),
        score: totals.score,
        mcc: totals.mcc,
        precision: totals.confusion.precision(),
    }
}
