//! Every strategy, driven through ask and tell on made-up objectives.

mod auto;
mod degenerate;
mod further;
mod guided;
mod random;
mod settings;
mod sweep;

use std::collections::HashSet;
use std::sync::Arc;

use portent_search::*;

/// A finished search.
#[derive(Debug, PartialEq)]
struct Record {
    rounds: Vec<usize>,
    trials: Vec<Trial>,
    stop_reason: StopReason,
    estimate: Option<Estimate>,
    surface: Vec<SurfacePoint>,
}

#[derive(Debug, PartialEq)]
struct Trial {
    proposal: Proposal,
    outcome: Option<Outcome>,
    estimated_score: Option<f64>,
}

impl Record {
    fn points(&self) -> Vec<Point> {
        self.trials
            .iter()
            .map(|trial| trial.proposal.point)
            .collect()
    }

    fn outcomes(&self) -> impl Iterator<Item = Outcome> {
        self.trials.iter().filter_map(|trial| trial.outcome)
    }

    fn best_score(&self) -> f64 {
        self.outcomes()
            .map(|outcome| outcome.score)
            .fold(f64::MIN, f64::max)
    }
}

fn search(plan: &Plan, objective: impl FnMut(&Point) -> Option<Outcome>) -> Record {
    search_with(plan, None, Arc::new(NoKnowledge), objective)
}

/// Runs a search to its end, and holds it to what every search promises.
fn search_with(
    plan: &Plan,
    min_precision: Option<f64>,
    knowledge: Arc<dyn Knowledge>,
    mut objective: impl FnMut(&Point) -> Option<Outcome>,
) -> Record {
    let mut search = Search::new(plan, min_precision, knowledge);
    let (mut rounds, mut trials, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    loop {
        assert_eq!(search.stop_reason(), None);
        let round = search.ask();
        if round.is_empty() {
            break;
        }
        rounds.push(round.len());
        for proposal in round {
            let Point {
                max_order,
                threshold,
                p_min,
                gamma,
            } = proposal.point;
            plan.space()
                .point(max_order.into(), threshold, p_min, gamma)
                .unwrap();
            assert!(
                seen.insert(format!("{:?}", proposal.point)),
                "{proposal:?} is a repeat"
            );
            assert_eq!(threshold.is_none(), plan.strategy() == Strategy::Auto);
            assert_eq!(
                proposal.prediction.is_some(),
                proposal.phase == Phase::Guided
            );
            if let Some(Prediction {
                mean,
                sd,
                acquisition,
            }) = proposal.prediction
            {
                assert!(
                    (mean + sd + acquisition).is_finite() && sd >= 0.0,
                    "{proposal:?}"
                );
            }
            let outcome = objective(&proposal.point);
            let estimated_score = search.tell(outcome);
            assert!(estimated_score.is_none_or(f64::is_finite));
            trials.push(Trial {
                proposal,
                outcome,
                estimated_score,
            });
        }
    }
    assert!(trials.len() as u64 <= plan.trials());
    assert_eq!(search.ask(), []);
    let surface = search.surface();
    assert!(
        surface
            .iter()
            .all(|at| at.mean.is_finite() && at.sd.is_finite())
    );
    let stop_reason = search.stop_reason().expect("the search is over");
    Record {
        rounds,
        trials,
        stop_reason,
        estimate: search.estimate(),
        surface,
    }
}

fn scoring(point: &Point, score: f64) -> Option<Outcome> {
    let threshold = point.threshold.unwrap_or(0.3);
    Some(Outcome {
        threshold,
        score,
        mcc: score,
        precision: Some(threshold),
    })
}

/// A smooth hill in the default space, with its top of 1 at order 3, threshold 0.3, `p_min` 0.003
/// and `gamma` 0.006.
fn hill(point: &Point) -> Option<Outcome> {
    let distances = [
        (f64::from(point.max_order) - 3.0) / 4.0,
        point.threshold.map_or(0.0, |threshold| threshold - 0.3),
        (point.p_min - 0.003) / 0.01,
        (point.gamma - 0.006) / 0.01,
    ];
    scoring(
        point,
        1.0 - distances
            .iter()
            .map(|distance| distance * distance)
            .sum::<f64>(),
    )
}

/// The default space with some ranges changed.
fn space(change: impl FnOnce(&mut Parameters<Range>)) -> Result<Space, Invalid> {
    let mut ranges = *Space::default().ranges();
    change(&mut ranges);
    Space::new(ranges)
}

fn log(low: f64, high: f64) -> Range {
    Range {
        low,
        high,
        log: true,
    }
}

/// `bayes` and `auto` with the same settings.
fn guided_plans(space: &Space, seed: u64, budget: u64, guidance: Guidance) -> [Plan; 2] {
    [
        Plan::bayes(space, seed, budget, budget.min(4), guidance).unwrap(),
        Plan::auto(space, seed, budget, guidance).unwrap(),
    ]
}

const PAPER_STEPS: Parameters<f64> = Parameters {
    max_order: 1.0,
    threshold: 0.1,
    p_min: 0.002475,
    gamma: 0.002475,
};
