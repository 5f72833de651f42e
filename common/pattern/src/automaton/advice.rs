//! Errors and warnings about patterns that cannot be what their author meant.

use super::Automaton;
use super::lower::Lowering;
use super::term::Term;
use crate::Problem;
use crate::diagram::{Diagram, Diagrams};
use crate::limits::Budget;
use crate::reasoning::Combinations;
use crate::syntax::Excerpt;
use crate::syntax::pattern::{Operator, Pattern};

/// A pattern with more warnings than this has one mistake, repeated.
const MOST_WARNINGS: usize = 20;

/// A part that matches nothing.
struct Dead<'a> {
    excerpt: Excerpt<'a>,
    /// What it is to the part around it.
    role: &'static str,
    cause: String,
}

/// The warnings, or an error if the pattern can never match.
pub(super) fn review(
    pattern: &Pattern,
    brackets: &[Option<usize>],
    automaton: &Automaton,
    combinations: &Combinations,
) -> Result<Vec<Problem>, Problem> {
    let budget = &Budget::for_advice();
    let lowering = Lowering::new(brackets, combinations, budget);
    let mut adviser = Adviser {
        lowering,
        budget,
        dead: Vec::new(),
    };
    let fatal = adviser.find_dead(pattern, "part");
    if !automaton.states.is_match.contains(&true) {
        let (excerpt, cause) = match fatal.map(|index| &adviser.dead[index]) {
            Some(dead) => (dead.excerpt, dead.cause.as_str()),
            None => (pattern.excerpt, "no stretch of one event or more fits it"),
        };
        return Err(excerpt.problem(format!("the pattern can never match: {cause}")));
    }

    let mut warnings = Vec::new();
    for dead in &adviser.dead {
        let message = format!("this {} can never match: {}", dead.role, dead.cause);
        warnings.push(dead.excerpt.problem(message));
    }
    if let Some(message) = matches_everywhere(automaton, combinations) {
        let help = "with no event before a match, there is nothing to forecast";
        warnings.push(pattern.excerpt.problem(message).help(help));
    }
    if adviser.dead.is_empty() {
        let search = adviser.lowering.search(pattern);
        adviser.find_needless(pattern, (pattern, search), &mut warnings);
    }
    warnings.truncate(MOST_WARNINGS);
    Ok(warnings)
}

struct Adviser<'a, 'b> {
    lowering: Lowering<'b>,
    budget: &'b Budget,
    dead: Vec<Dead<'a>>,
}

impl<'a> Adviser<'a, '_> {
    /// Collects the innermost parts that match nothing. If `part` itself matches nothing, returns
    /// the index of one that is to blame.
    fn find_dead(&mut self, part: &Pattern<'a>, role: &'static str) -> Option<usize> {
        let inner_role = match part.operator {
            Operator::Either => "alternative",
            _ => "part",
        };
        let blamed: Vec<usize> = (part.parts.iter())
            .filter_map(|inner| self.find_dead(inner, inner_role))
            .collect();
        let inherited = blamed.first().copied();
        match part.operator {
            Operator::Repeat { min: 0, .. } => None,
            Operator::Either => inherited.filter(|_| blamed.len() == part.parts.len()),
            Operator::Not => self.dies_by_itself(part, role),
            Operator::Both | Operator::Within(_) | Operator::Next => {
                inherited.or_else(|| self.dies_by_itself(part, role))
            }
            _ => inherited,
        }
    }

    fn dies_by_itself(&mut self, part: &Pattern<'a>, role: &'static str) -> Option<usize> {
        if self.budget.is_spent() {
            return None;
        }
        let term = self.lowering.lower(part);
        self.lowering.derivatives.matches_nothing(term).then(|| {
            let cause = self.cause_of_death(part);
            self.dead.push(Dead {
                excerpt: part.excerpt,
                role,
                cause,
            });
            self.dead.len() - 1
        })
    }

    fn cause_of_death(&mut self, part: &Pattern) -> String {
        let first = part.parts[0].excerpt.quoted();
        match part.operator {
            Operator::Within(events) => {
                format!("{first} is always longer than `within {events} events` allows")
            }
            Operator::Not => format!("{first} matches every stretch, so `!` leaves none"),
            Operator::Next => {
                "`next` cannot skip to a part that matches the empty stretch".to_owned()
            }
            _ => match self.clashing_pair(&part.parts) {
                Some((a, b)) => format!("{a} and {b} never match the same stretch"),
                None => "the parts of `&` never all match the same stretch".to_owned(),
            },
        }
    }

    fn clashing_pair(&mut self, parts: &[Pattern]) -> Option<(String, String)> {
        let terms: Vec<Term> = parts.iter().map(|part| self.lowering.lower(part)).collect();
        let (a, b) = (1..parts.len())
            .flat_map(|b| (0..b).map(move |a| (a, b)))
            .take_while(|_| !self.budget.is_spent())
            .find(|&(a, b)| {
                let both = self.lowering.terms().both(terms[a], terms[b]);
                self.lowering.derivatives.matches_nothing(both)
            })?;
        Some((parts[a].excerpt.quoted(), parts[b].excerpt.quoted()))
    }

    /// Warns of the parts of `|` and `&` without which the whole has the same matches.
    fn find_needless(
        &mut self,
        part: &Pattern,
        whole: (&Pattern, Term),
        warnings: &mut Vec<Problem>,
    ) {
        let what = match part.operator {
            Operator::Either => Some("alternative"),
            Operator::Both => Some("part"),
            _ => None,
        };
        let mut kept = part.parts.len();
        // From the right, so that of two equal parts it is the second that is blamed.
        for inner in part.parts.iter().rev() {
            match what {
                _ if self.budget.is_spent() => return,
                Some(what) if kept > 1 && self.leave_out(inner, whole) => {
                    kept -= 1;
                    let text = inner.excerpt.quoted();
                    let message = format!(
                        "the {what} {text} is redundant: the matches are the same without it"
                    );
                    let help = "remove it, or check its conditions";
                    warnings.push(inner.excerpt.problem(message).help(help));
                }
                _ => self.find_needless(inner, whole, warnings),
            }
        }
    }

    /// Leaves a part out from now on, if that changes no match.
    fn leave_out(&mut self, part: &Pattern, (pattern, with): (&Pattern, Term)) -> bool {
        self.lowering.left_out.insert(part.excerpt.span());
        let without = self.lowering.search(pattern);
        let terms = self.lowering.terms();
        let (not_with, not_without) = (terms.not(with), terms.not(without));
        let differences = [terms.both(with, not_without), terms.both(without, not_with)];
        let difference = terms.either(&differences);
        let is_same = self.lowering.derivatives.matches_nothing(difference);
        if !is_same {
            self.lowering.left_out.remove(&part.excerpt.span());
        }
        is_same
    }
}

/// An event that is a match at the start of a sequence is one anywhere.
fn matches_everywhere(automaton: &Automaton, combinations: &Combinations) -> Option<&'static str> {
    let budget = Budget::for_advice();
    let mut diagrams = Diagrams::new(&budget);
    let first = [automaton.states.transitions[automaton.start() as usize]];
    let matches = diagrams.import(&automaton.branches, first, |to| {
        automaton.is_match(to).into()
    })[0];
    let complete = diagrams.import(&combinations.branches, [combinations.complete], |set| set)[0];
    if matches == Diagram::TRUE {
        Some("this pattern matches every event")
    } else if diagrams.and_not(complete, matches) == Diagram::FALSE && !budget.is_spent() {
        Some("this pattern matches every event, unless a value is missing")
    } else {
        None
    }
}
