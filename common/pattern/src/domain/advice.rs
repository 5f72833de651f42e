//! The parts of a pattern that are pointless where nothing breaks the assumptions.

use std::sync::Arc;

use super::product::{Assumptions, next};
use super::{Domain, Prospects};
use crate::expression::Conditions;
use crate::reasoning::{Combinations, Predicate};
use crate::syntax::pattern::{Operator, Pattern};
use crate::syntax::{Excerpt, quoted};
use crate::{Automaton, NodeId, Problem, automaton};

/// Each doubt may cost an automaton, so larger patterns get none but that of the whole.
const MOST_DOUBTS: usize = 24;
const MOST_STATES: usize = 200;

/// Something that may prove pointless, and the warning for that, which lacks the assumptions' names.
#[derive(Debug, Clone)]
pub(crate) struct Doubt {
    warning: Problem,
    test: Test,
}

#[derive(Debug, Clone)]
enum Test {
    NeverMatches,
    /// The pattern has the same matches as this variant of it.
    SameAs(Arc<Automaton>),
    /// A test holds wherever the others of its `and` do, unless a value is missing.
    Follows(NodeId, Vec<NodeId>),
}

impl Doubt {
    /// `conjuncts` has those of each condition.
    pub fn all(
        (pattern, whole): (&Pattern, &Automaton),
        (conditions, combinations): (&Conditions, &Combinations),
        conjuncts: &[Vec<Predicate>],
    ) -> Vec<Self> {
        let doubt = |excerpt: Excerpt, message: String, test| Self {
            warning: excerpt.problem(message),
            test,
        };
        let message = "this pattern could be completed only by a violation".to_owned();
        let mut doubts = vec![doubt(pattern.excerpt, message, Test::NeverMatches)];
        let redundant = |it: Excerpt| format!("{} is redundant without a violation", it.quoted());
        for parts in conjuncts {
            for part in parts {
                let others = parts.iter().map(|it| it.node).filter(|&it| it != part.node);
                let test = Test::Follows(part.node, others.collect());
                doubts.push(doubt(part.excerpt, redundant(part.excerpt), test));
            }
        }
        if conditions.program.is_some() || whole.states() > MOST_STATES {
            return doubts;
        }
        let variant = |left_out, brackets: &[Option<usize>]| {
            let names = vec![String::new(); conditions.distinct.len()];
            let built = automaton::build_without(left_out, pattern, brackets, combinations, names);
            built
                .ok()
                .map(|automaton| Test::SameAs(Arc::new(automaton)))
        };
        let parts = pattern.all_parts();
        let choices = parts
            .iter()
            .filter(|part| part.operator == Operator::Either);
        for alternative in choices.flat_map(|choice| &choice.parts).take(MOST_DOUBTS) {
            let (excerpt, text) = (alternative.excerpt, alternative.excerpt.quoted());
            let message = format!("the alternative {text} could add a match only with a violation");
            let test = variant(Some(alternative), &conditions.of_bracket);
            doubts.extend(test.map(|test| doubt(excerpt, message, test)));
        }
        for (bracket, tree) in pattern.brackets().iter().enumerate().take(MOST_DOUBTS) {
            let mut brackets = conditions.of_bracket.clone();
            let test = brackets[bracket]
                .take()
                .and_then(|_| variant(None, &brackets));
            doubts.extend(test.map(|test| doubt(tree.excerpt, redundant(tree.excerpt), test)));
        }
        doubts
    }

    /// Whether it is borne out by these constraints.
    fn holds(
        &self,
        domain: &Domain,
        (whole, continues): (&Automaton, bool),
        used: &[usize],
    ) -> bool {
        let assumptions = Assumptions::new(domain, used);
        let step = |automaton, state, letter| next(automaton, continues, state, letter);
        match &self.test {
            Test::NeverMatches => assumptions
                .explore(0, |state, letter| step(whole, state, letter))
                .is_some_and(|graph| graph.nodes.iter().all(|node| !whole.is_match(node.0))),
            Test::SameAs(variant) => {
                let both = |(a, b), letter| (step(whole, a, letter), step(variant, b, letter));
                let agree = |&((a, b), _): &_| whole.is_match(a) == variant.is_match(b);
                (assumptions.explore((0, 0), both)).is_some_and(|it| it.nodes.iter().all(agree))
            }
            Test::Follows(part, others) => {
                let bit = |&node: &NodeId| domain.letters.bit(node);
                let (part, others) = (bit(part), others.iter().fold(0, |all, it| all | bit(it)));
                let Some(graph) = assumptions.explore((), |(), _| ()) else {
                    return false;
                };
                let letters = graph.edges.iter().map(|&(_, letter, _)| letter);
                let mut asked = letters
                    .filter(|it| it.is_complete && it.holds & others == others)
                    .peekable();
                asked.peek().is_some() && asked.all(|letter| letter.holds & part != 0)
            }
        }
    }
}

impl Prospects {
    /// Warns of what the assumptions make pointless, each time naming as few of them as will do.
    pub fn warnings(
        &self,
        domain: &Domain,
        automaton: &Automaton,
        continues: bool,
    ) -> Vec<Problem> {
        let mut warnings: Vec<Problem> = Vec::new();
        for doubt in domain.doubts.iter().filter(|_| !self.used.is_empty()) {
            let holds = |used: &[usize]| doubt.holds(domain, (automaton, continues), used);
            let is_told = warnings.iter().any(|it| it.span == doubt.warning.span);
            // What holds without any assumption has a warning of its own.
            if is_told || !holds(&self.used) || holds(&[]) {
                continue;
            }
            let mut needed = self.used.clone();
            for constraint in &self.used {
                let others = Vec::from_iter(needed.iter().copied().filter(|it| it != constraint));
                needed = if holds(&others) { others } else { needed };
            }
            let names = Vec::from_iter(
                needed
                    .iter()
                    .map(|&at| quoted(&domain.constraints[at].name)),
            );
            let mut warning = doubt.warning.clone();
            warning.message += &format!(" of {}", names.join(" or "));
            warnings.push(warning.help("no training event breaks that, so it is assumed"));
            if matches!(doubt.test, Test::NeverMatches) {
                break;
            }
        }
        warnings
    }
}
