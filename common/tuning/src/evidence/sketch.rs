//! As much of the automaton, the tree and the waiting times as a figure can show.

use std::cmp::Reverse;

use foldhash::HashMap;
use portent_forecast::{Context, Forecasts, Tree, TreeNode};
use portent_pattern::AfterMatch;
use portent_results::evidence::{Automaton, Branch, Edge, Next, State, Wait, clip};

use crate::experiment::Experiment;
use crate::prepare::{Observed, Part, Prepared};

const MOST_STATES: usize = 12;
const MOST_BRANCHES: usize = 20;
const DEEPEST_BRANCH: usize = 3;
const MOST_WAITS: usize = 6;

pub fn automaton(experiment: &Experiment) -> Automaton {
    let automaton = experiment.recogniser.automaton();
    let continues = experiment.tables.pattern.after_match == AfterMatch::Continue;
    let mut shown = vec![automaton.start()];
    let mut states = Vec::new();
    while let Some(&state) = shown.get(states.len()) {
        let mut edges = Vec::new();
        // Unless matching continues, no event is ever read in a matching state.
        let is_left = continues || !automaton.is_match(state);
        for edge in automaton.edges(state).into_iter().filter(|_| is_left) {
            if !shown.contains(&edge.to) && shown.len() < MOST_STATES {
                shown.push(edge.to);
            }
            if shown.contains(&edge.to) {
                edges.push(Edge {
                    to: edge.to,
                    label: clip(&edge.label, 400),
                });
            }
        }
        states.push(State {
            state,
            name: None,
            is_match: automaton.is_match(state),
            edges,
        });
    }
    Automaton {
        all_states: automaton.states() as u64,
        states,
    }
}

/// The most frequent short strings. None is more frequent than its parent, so they form a tree.
pub fn branches(tree: &Tree) -> Vec<Branch> {
    let events = |node: &TreeNode| node.counts.iter().map(|(_, count)| count).sum::<u64>();
    let shallow = tree
        .nodes
        .iter()
        .take_while(|node| node.string.len() <= DEEPEST_BRANCH);
    let mut nodes: Vec<&TreeNode> = shallow.collect();
    nodes.sort_by_cached_key(|node| Reverse(events(node)));
    let branch = |node: &TreeNode| Branch {
        string: node.string.clone(),
        next: node
            .counts
            .iter()
            .map(|&(symbol, events)| Next { symbol, events })
            .collect(),
    };
    nodes.into_iter().take(MOST_BRANCHES).map(branch).collect()
}

/// Examples from sure to unlikely: the commonest situation in each band of the forecast's probability,
/// among those of the fold with the most matches.
pub fn waits(experiment: &Experiment, prepared: &Prepared, model: &Forecasts) -> Vec<Wait> {
    let matches = &prepared.fold_matches;
    let fold = (0..matches.len())
        .max_by_key(|&fold| matches[fold])
        .unwrap_or(0);
    let mut seen: HashMap<(Context, u32), (u64, usize)> = HashMap::default();
    prepared.replay(experiment, Part::Fold(fold), |_, sequence| {
        let mut context = Context::default();
        let mut rest = sequence;
        while let [Observed { step: event, .. }, after @ ..] = rest {
            let next = model.advance(context, event.symbol);
            let is_again = |other: &&Observed| next == context && other.step == *event;
            let repeats = after.iter().take_while(is_again).count();
            (context, rest) = (next, &after[repeats..]);
            if !event.is_match {
                // The order of first appearance breaks ties.
                let new = (0, seen.len());
                seen.entry((context, event.state)).or_insert(new).0 += 1 + repeats as u64;
            }
        }
    });
    let probability = |(context, state)| model.probability(context, state);
    let highest = seen
        .keys()
        .copied()
        .map(probability)
        .fold(f64::MIN_POSITIVE, f64::max);
    let mut commonest = [None; MOST_WAITS];
    for (situation, events) in seen {
        let band = (probability(situation) / highest * MOST_WAITS as f64) as usize;
        let held = &mut commonest[band.min(MOST_WAITS - 1)];
        if held.is_none_or(|(most, _)| events > most) {
            *held = Some((events, situation));
        }
    }
    let situations: Vec<_> = commonest
        .iter()
        .rev()
        .flatten()
        .map(|found| found.1)
        .collect();
    let wait = |(&(context, state), probabilities)| Wait {
        state,
        context: model.string(context),
        probabilities,
    };
    situations
        .iter()
        .zip(model.waiting_times(&situations))
        .map(wait)
        .collect()
}
