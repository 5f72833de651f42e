//! The product of the pattern's automaton with those of the assumptions.
//!
//! It allows every event that no assumption forbids, and more where it cannot tell: a step with
//! `within` may fit or not, and an instance under `per` may be in any state. So a match that it
//! cannot reach needs a violation.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;

use super::{Domain, Form, tracked};
use crate::Automaton;
use crate::reasoning::Letter;

/// How many pairs of a state and a letter are tried, which takes a fraction of a second.
const MOST_TRANSITIONS: usize = 2_000_000;

/// The digits of a situation. Those of a constraint that is not in use are 0.
type Digits = Vec<u32>;

/// Some constraints, read together.
pub(super) struct Assumptions<'a> {
    domain: &'a Domain,
    /// Each by its number, with the place of its first digit.
    used: Vec<(usize, usize)>,
    /// For each workflow: its digit if it has one, and each step's bit in a letter.
    workflows: Vec<(Option<usize>, Vec<u64>)>,
    /// For each constraint, the bits of its tests.
    bits: Vec<Vec<u64>>,
}

/// What can be reached without a violation. The first node is the start.
pub(super) struct Graph<S> {
    pub nodes: Vec<(S, Digits)>,
    /// From a node, by a letter, to a node.
    pub edges: Vec<(usize, Letter, usize)>,
}

impl<'a> Assumptions<'a> {
    /// `used` are the numbers of some constraints.
    pub fn new(domain: &'a Domain, used: &[usize]) -> Self {
        let first_digit = |at: usize| {
            domain.constraints[..at]
                .iter()
                .map(|c| c.radices.len())
                .sum()
        };
        let bit = |&node: &usize| domain.letters.bit(node);
        let workflows = domain
            .workflows
            .iter()
            .enumerate()
            .map(|(number, workflow)| {
                let bits = workflow
                    .steps
                    .iter()
                    .map(|step| bit(&domain.operands[step.on]));
                (
                    tracked(&domain.workflows).position(|at| at == number),
                    bits.collect(),
                )
            });
        let bits = domain
            .constraints
            .iter()
            .map(|constraint| match &constraint.form {
                Form::Always(broken) => vec![bit(broken)],
                Form::Never(_, conditions) => conditions.iter().map(bit).collect(),
                Form::Workflows | Form::Beyond(_) => Vec::new(),
            });
        Self {
            domain,
            used: used.iter().map(|&at| (at, first_digit(at))).collect(),
            workflows: workflows.collect(),
            bits: bits.collect(),
        }
    }

    /// Follows `step` along every way without a violation. It is `None` if there are too many.
    pub fn explore<S: Copy + Eq + Hash>(
        &self,
        start: S,
        step: impl Fn(S, u64) -> S,
    ) -> Option<Graph<S>> {
        let digits = self
            .domain
            .constraints
            .iter()
            .map(|it| it.radices.len())
            .sum();
        let (mut nodes, mut edges) = (vec![(start, vec![0; digits])], Vec::new());
        let mut numbers = HashMap::from_iter([(nodes[0].clone(), 0)]);
        let letters = &self.domain.letters.all;
        for from in 0.. {
            let Some((state, digits)) = nodes.get(from).cloned() else {
                break;
            };
            if nodes.len().max(edges.len() / letters.len().max(1)) * letters.len()
                > MOST_TRANSITIONS
            {
                return None;
            }
            for &letter in letters {
                for next in self.after(&digits, letter)? {
                    let entry = numbers.entry((step(state, letter.holds), next));
                    let to = *entry.or_insert_with_key(|node| {
                        nodes.push(node.clone());
                        nodes.len() - 1
                    });
                    edges.push((from, letter, to));
                }
            }
        }
        Some(Graph { nodes, edges })
    }

    /// Where an event may lead without a violation. It is `None` if that is too many places.
    fn after(&self, digits: &Digits, letter: Letter) -> Option<Vec<Digits>> {
        let (mut digits, mut has_workflows) = (digits.clone(), false);
        for &(number, first) in &self.used {
            let holds = self.bits[number]
                .iter()
                .map(|bit| u64::from(letter.holds & bit != 0));
            let holds = holds.rev().fold(0, |all, bit| all << 1 | bit);
            match &self.domain.constraints[number].form {
                Form::Always(_) if holds != 0 => return Some(Vec::new()),
                Form::Never(automaton, _) => {
                    digits[first] = automaton.next(digits[first], holds);
                    if automaton.is_match(digits[first]) {
                        return Some(Vec::new());
                    }
                }
                Form::Workflows => has_workflows = true,
                Form::Always(_) | Form::Beyond(_) => {}
            }
        }
        match has_workflows {
            true => self.after_workflows(digits, letter),
            false => Some(vec![digits]),
        }
    }

    fn after_workflows(&self, digits: Digits, letter: Letter) -> Option<Vec<Digits>> {
        const MOST_WAYS: usize = 256;
        // Each way has its digits, and whether the event is allowed on it.
        let mut ways = vec![(digits, letter.may_be_timer)];
        for (number, workflow) in self.domain.workflows.iter().enumerate() {
            let (digit, bits) = &self.workflows[number];
            let holds = |step: usize| letter.holds & bits[step] != 0;
            for (mut digits, is_allowed) in std::mem::take(&mut ways) {
                let is_live = self.is_live(number, &digits);
                let Some(digit) = *digit else {
                    ways.push((digits, is_allowed || is_live && (0..bits.len()).any(holds)));
                    continue;
                };
                let steps = workflow.steps_from(digits[digit] as usize);
                let mut may_stay = true;
                for (_, step) in steps.filter(|&(at, _)| is_live && holds(at)) {
                    let mut moved = digits.clone();
                    moved[digit] = step.to as u32;
                    ways.push((moved, true));
                    if step.within.is_none() {
                        may_stay = false;
                        break;
                    }
                }
                digits[digit] *= u32::from(is_live);
                ways.extend(may_stay.then_some((digits, is_allowed)));
            }
            if ways.len() > MOST_WAYS {
                return None;
            }
        }
        Some(
            ways.into_iter()
                .filter(|way| way.1)
                .map(|way| way.0)
                .collect(),
        )
    }

    /// Whether each workflow around this one is, or may be, in the state that holds it.
    fn is_live(&self, workflow: usize, digits: &Digits) -> bool {
        let around = |&(at, _): &(usize, usize)| self.domain.workflows[at].inside;
        let mut outer = std::iter::successors(self.domain.workflows[workflow].inside, around);
        outer.all(|(at, state)| {
            self.workflows[at]
                .0
                .is_none_or(|it| digits[it] as usize == state)
        })
    }
}

/// How far a match is, without a violation, from each state of the pattern in each situation.
#[derive(Debug, Default)]
pub struct Prospects {
    /// The fewest events to a match, or `u32::MAX`.
    distances: HashMap<(u32, u64), u32>,
    /// The unit and the radix of each digit that is in use.
    digits: Vec<(u64, u64)>,
    /// The numbers of the constraints that are in use.
    pub(super) used: Vec<usize>,
    /// The name of each assumption that is not, or not wholly, and why.
    pub unused: Vec<(String, String)>,
}

impl Prospects {
    /// `assumed` has names of constraints. Unless matches `continue`, the automaton restarts after one.
    pub fn new(
        domain: &Domain,
        automaton: &Automaton,
        continues: bool,
        assumed: &[String],
    ) -> Self {
        let mut prospects = Self::default();
        for (number, constraint) in domain.constraints.iter().enumerate() {
            match constraint.form {
                _ if !assumed.contains(&constraint.name) => {}
                Form::Beyond(cause) => prospects
                    .unused
                    .push((constraint.name.clone(), cause.into())),
                _ => prospects.used.push(number),
            }
        }
        let step = |state, letter| next(automaton, continues, state, letter);
        while let Some(&last) = prospects.used.last() {
            if let Some(graph) = Assumptions::new(domain, &prospects.used).explore(0, step) {
                prospects.measure(domain, automaton, &graph);
                break;
            }
            let cause = "the product of the automata is too large".to_owned();
            prospects
                .unused
                .push((domain.constraints[last].name.clone(), cause));
            prospects.used.pop();
        }
        prospects.note_loose_workflows(domain);
        prospects
    }

    /// Whether only a violation could bring a match within so many events, or at all.
    #[inline]
    pub fn rules_out(&self, state: u32, situation: f32, events: Option<usize>) -> bool {
        let digit = |&(unit, radix): &(u64, u64)| situation as u64 / unit % radix * unit;
        let distance = self
            .distances
            .get(&(state, self.digits.iter().map(digit).sum()));
        let reach = events.map_or(u32::MAX - 1, |events| events as u32);
        !situation.is_nan() && distance.is_some_and(|&distance| distance > reach)
    }

    fn measure(&mut self, domain: &Domain, automaton: &Automaton, graph: &Graph<u32>) {
        let mut before = vec![Vec::new(); graph.nodes.len()];
        let mut queue = VecDeque::new();
        for &(from, _, to) in &graph.edges {
            before[to].push(from);
            queue.extend(automaton.is_match(graph.nodes[to].0).then_some((from, 1)));
        }
        let mut distances = vec![u32::MAX; graph.nodes.len()];
        while let Some((node, distance)) = queue.pop_front() {
            if distances[node] == u32::MAX {
                distances[node] = distance;
                queue.extend(before[node].iter().map(|&from| (from, distance + 1)));
            }
        }
        let (mut units, mut unit) = (Vec::new(), 1);
        for (number, constraint) in domain.constraints.iter().enumerate() {
            for &radix in &constraint.radices {
                units.push(unit);
                self.digits
                    .extend(self.used.contains(&number).then_some((unit, radix)));
                unit *= radix;
            }
        }
        for ((state, digits), distance) in graph.nodes.iter().zip(distances) {
            let situation = digits
                .iter()
                .zip(&units)
                .map(|(&digit, unit)| u64::from(digit) * unit);
            self.distances.insert((*state, situation.sum()), distance);
        }
    }

    fn note_loose_workflows(&mut self, domain: &Domain) {
        let first = self.used.first().map(|&at| &domain.constraints[at]);
        let Some(constraint) = first.filter(|it| matches!(it.form, Form::Workflows)) else {
            return;
        };
        for (number, workflow) in domain.workflows.iter().enumerate() {
            let cause = if !tracked(&domain.workflows).any(|at| at == number) {
                "has an instance for each value, so the order of its steps is left out"
            } else if workflow.steps.iter().any(|step| step.within.is_some()) {
                "has time limits, which are left out"
            } else {
                continue;
            };
            self.unused.push((
                constraint.name.clone(),
                format!("`{}` {cause}", workflow.name),
            ));
        }
    }
}

/// The pattern's step, with `after_match`.
pub(super) fn next(automaton: &Automaton, continues: bool, state: u32, letter: u64) -> u32 {
    let restarts = !continues && automaton.is_match(state);
    automaton.next(if restarts { automaton.start() } else { state }, letter)
}
