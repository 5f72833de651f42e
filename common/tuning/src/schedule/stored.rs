//! Translates between a search's types and those that the journal stores.

use portent_results::journal::{End, Phase, Prediction, Proposal, StopReason};
use portent_results::{Configuration, Totals};
use portent_search as search;
use portent_search::{Outcome, Point, Search};

pub fn configuration(point: Point) -> Configuration {
    Configuration {
        max_order: Some(point.max_order),
        threshold: point.threshold,
        p_min: Some(point.p_min),
        gamma: Some(point.gamma),
    }
}

pub fn proposal(proposal: search::Proposal) -> Proposal {
    Proposal {
        configuration: configuration(proposal.point),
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
pub fn end(id: usize, search: &Search) -> End {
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
            .map(|best| (configuration(best.point), best.score)),
        surface: surface
            .map(|at| (configuration(at.point), at.mean, at.sd))
            .collect(),
    }
}

/// What a guided search is told.
pub fn outcome(totals: Totals) -> Outcome {
    Outcome {
        threshold: totals.configuration.threshold.unwrap_or_default(),
        score: totals.score,
        mcc: totals.mcc,
        precision: totals.confusion.precision(),
    }
}
