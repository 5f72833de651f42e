//! Spaces with more axes than the paper's.

use super::*;

fn six_axes() -> Space {
    let space = Space::default().with(Axis::whole("leaves", log(4.0, 200.0), 2, 256));
    space
        .unwrap()
        .with(Axis::share("rate", log(0.01, 1.0)))
        .unwrap()
}

/// Only the further axes matter. The top of 1 is at 40 leaves and a rate of 0.05.
fn score(setting: &Setting) -> f64 {
    let [leaves, rate] = [setting.further()[0] / 40.0, setting.further()[1] / 0.05].map(f64::ln);
    1.0 - 0.1 * (leaves * leaves + rate * rate)
}

fn trials(plan: &Plan, knowledge: Arc<dyn Knowledge>) -> Vec<Setting> {
    let mut search = Search::<Setting>::start(plan, None, knowledge);
    let mut trials = Vec::new();
    while search.stop_reason().is_none() {
        for Proposal { point: setting, .. } in search.ask() {
            for (axis, &value) in plan.space().axes()[4..].iter().zip(setting.further()) {
                axis.check_value(value).unwrap();
            }
            assert!(!trials.contains(&setting), "{setting:?} is a repeat");
            trials.push(setting);
            search.tell(scoring(&setting.point, score(&setting)));
        }
    }
    trials
}

#[test]
fn guided_searches_come_closer_to_the_top_than_random_ones() {
    let (space, guidance) = (six_axes(), Guidance::default());
    let regret = |plan: &dyn Fn(u64) -> Result<Plan, Invalid>| -> f64 {
        let best = |seed| {
            let trials = trials(&plan(seed).unwrap(), Arc::new(NoKnowledge));
            trials.iter().map(score).fold(f64::MIN, f64::max)
        };
        (1..=4).map(|seed| 1.0 - best(seed)).sum()
    };
    let random = regret(&|seed| Plan::random(&space, seed, 24));
    let bayes = regret(&|seed| Plan::bayes(&space, seed, 24, 8, guidance));
    let auto = regret(&|seed| Plan::auto(&space, seed, 24, guidance));
    assert!(bayes.max(auto) < random / 2.0, "{bayes} {auto} {random}");
}

#[test]
fn a_sweep_runs_through_the_further_axes_fastest() {
    let values = [&[1.0, 2.0][..], &[0.5], &[0.01], &[0.01], &[4.0, 8.0]];
    let mut walks = Vec::from(values.map(|values| Walk::Values(values.to_vec())));
    walks.push(Walk::Step(0.9));
    let plan = Plan::sweep_along(&six_axes(), walks).unwrap();
    let trials = trials(&plan, Arc::new(NoKnowledge));
    let found = trials
        .iter()
        .map(|it| (it.point.max_order, it.further()[0], it.further()[1]));
    let expected =
        [1, 2].map(|order| [4.0, 8.0].map(|leaves| [0.01, 0.91].map(|rate| (order, leaves, rate))));
    assert_eq!(
        Vec::from_iter(found),
        expected.as_flattened().as_flattened()
    );
}
