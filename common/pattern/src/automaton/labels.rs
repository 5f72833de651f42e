//! An automaton's transitions in words, for drawings.

use std::collections::BTreeMap;
use std::fmt::Write;

use foldhash::HashMap;

use super::Automaton;
use crate::diagram::{Diagram, Diagrams};
use crate::limits::Budget;

/// A label is cut short after this many cases.
const MOST_CASES: usize = 6;

/// All the transitions from one state to another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edge {
    /// The state that they lead to.
    pub to: u32,
    /// When they are taken, such as `[a] and not [b] or [c]`, `otherwise` or `always`.
    pub label: String,
}

impl Automaton {
    /// The edges that leave a state, in order of their targets.
    pub fn edges(&self, from: u32) -> Vec<Edge> {
        Labeller::new(self, &Budget::unlimited()).edges(from)
    }

    /// The automaton in Graphviz's language. Match states have a double circle.
    pub fn dot(&self) -> String {
        let budget = Budget::unlimited();
        let mut labeller = Labeller::new(self, &budget);
        let mut dot = String::from("digraph pattern {\n  rankdir=LR;\n  node [shape=circle];\n");
        dot += "  start [shape=point];\n  start -> 0;\n";
        for from in 0..self.states() as u32 {
            if self.is_match(from) {
                _ = writeln!(dot, "  {from} [shape=doublecircle];");
            }
            for Edge { to, label } in labeller.edges(from) {
                let label = label
                    .replace('\\', "\\\\")
                    .replace('"', "\\\"")
                    .replace('&', "&amp;");
                _ = writeln!(dot, "  {from} -> {to} [label=\"{label}\"];");
            }
        }
        dot + "}\n"
    }
}

/// Some variables, rising, each with the value that it must have.
type Case = Vec<(u32, bool)>;

type Targets = BTreeMap<u32, Diagram>;

struct Labeller<'a> {
    automaton: &'a Automaton,
    diagrams: Diagrams<'a>,
    possible: Diagram,
    known: HashMap<Diagram, Vec<Case>>,
}

impl<'a> Labeller<'a> {
    fn new(automaton: &'a Automaton, budget: &'a Budget) -> Labeller<'a> {
        let mut diagrams = Diagrams::new(budget);
        let possible = diagrams.import(&automaton.branches, [automaton.possible], |set| set)[0];
        Labeller {
            automaton,
            diagrams,
            possible,
            known: HashMap::default(),
        }
    }

    fn edges(&mut self, from: u32) -> Vec<Edge> {
        let branches = &self.automaton.branches;
        let transitions = self.automaton.states.transitions[from as usize];
        if let Some(to) = transitions.value() {
            let label = "always".to_owned();
            return vec![Edge { to, label }];
        }
        let unremarkable = branches.evaluate(transitions, |_| false);
        let targets = self.targets(transitions, &mut HashMap::default());
        let edge = |(to, taken)| {
            let cases = self.cases(taken);
            let is_one_condition = matches!(&cases[..], [case] if matches!(case[..], [(_, true)]));
            let is_rest = to == unremarkable && !is_one_condition;
            let label = match is_rest {
                true => "otherwise".to_owned(),
                false => self.words(&cases),
            };
            Edge { to, label }
        };
        targets.into_iter().map(edge).collect()
    }

    /// The combinations that lead to each leaf.
    fn targets(&mut self, diagram: Diagram, known: &mut HashMap<Diagram, Targets>) -> Targets {
        let Some(branch) = self.automaton.branches.get(diagram) else {
            return Targets::from_iter(diagram.value().map(|to| (to, Diagram::TRUE)));
        };
        if let Some(targets) = known.get(&diagram) {
            return targets.clone();
        }
        let no = self.targets(branch.no, known);
        let yes = self.targets(branch.yes, known);
        let mut targets = Targets::new();
        for &to in no.keys().chain(yes.keys()) {
            let [no, yes] = [&no, &yes].map(|side| *side.get(&to).unwrap_or(&Diagram::FALSE));
            targets.insert(to, self.diagrams.branch(branch.variable, no, yes));
        }
        known.insert(diagram, targets.clone());
        targets
    }

    /// Covers a set with few and short cases, which may take in combinations that cannot occur.
    fn cases(&mut self, set: Diagram) -> Vec<Case> {
        if let Some(cases) = self.known.get(&set) {
            return cases.clone();
        }
        let outside = self.diagrams.and_not(self.possible, set);
        let mut left = self.diagrams.and(self.possible, set);
        let mut cases = Vec::new();
        while left != Diagram::FALSE && cases.len() <= MOST_CASES {
            let mut case = self.some_case(left);
            // Drop what must not hold first: `[x == 'b']` reads better than all that it excludes.
            let mut droppable = case.clone();
            droppable.sort_by_key(|&(_, holds)| holds);
            for test in droppable {
                let mut wider = case.clone();
                wider.retain(|&other| other != test);
                let covered = self.set_of(&wider);
                if self.diagrams.and(covered, outside) == Diagram::FALSE {
                    case = wider;
                }
            }
            let covered = self.set_of(&case);
            left = self.diagrams.and_not(left, covered);
            cases.push(case);
        }
        self.known.insert(set, cases.clone());
        cases
    }

    /// A case that lies inside a set which is not empty.
    fn some_case(&self, mut set: Diagram) -> Case {
        let mut case = Case::new();
        while let Some(branch) = self.diagrams.branches.get(set) {
            let holds = branch.yes != Diagram::FALSE;
            case.push((branch.variable, holds));
            set = if holds { branch.yes } else { branch.no };
        }
        case
    }

    fn set_of(&mut self, case: &Case) -> Diagram {
        case.iter()
            .rev()
            .fold(Diagram::TRUE, |rest, &(variable, holds)| match holds {
                true => self.diagrams.branch(variable, Diagram::FALSE, rest),
                false => self.diagrams.branch(variable, rest, Diagram::FALSE),
            })
    }

    fn words(&self, cases: &[Case]) -> String {
        let test = |&(variable, holds): &(u32, bool)| {
            let name = &self.automaton.names[self.automaton.order[variable as usize]];
            let name = name.replace(char::is_control, " ");
            format!("{}[{name}]", if holds { "" } else { "not " })
        };
        let case = |case: &Case| case.iter().map(test).collect::<Vec<_>>().join(" and ");
        let mut words: Vec<String> = cases.iter().take(MOST_CASES).map(case).collect();
        if cases.len() > MOST_CASES {
            words.push("…".to_owned());
        }
        words.join(" or ")
    }
}
