//! From a pattern to its program, by Thompson's construction. It works from the right, so that each
//! part knows the point that follows it.

use foldhash::HashSet;

use super::{Action, Limit, Point, Program, Step, Tests};
use crate::syntax::pattern::{Operator, Pattern};
use crate::{Problem, limits};

/// How a point goes on, before the ways that need no event are followed to their ends.
enum Link {
    Accept,
    Step(usize),
    Fork(Vec<usize>),
    /// Leaves all but so many limits.
    Leave(usize, usize),
}

struct Lowering<'a> {
    tests: &'a Tests,
    /// For each bracket, whether it is `[true]`.
    is_true: &'a [bool],
    links: Vec<Link>,
    steps: Vec<Step>,
    /// Those around the part in hand.
    limits: Vec<Limit>,
    work: usize,
}

/// `None` stands for a program that is too large.
type Lowered = Option<usize>;

/// `window` is in microseconds.
pub(crate) fn lower(
    pattern: &Pattern,
    (tests, is_true): (&Tests, &[bool]),
    window: Option<i64>,
    restarts: bool,
) -> Result<Program, Problem> {
    let mut lowering = Lowering {
        tests,
        is_true,
        links: vec![Link::Accept],
        steps: Vec::new(),
        limits: Vec::from_iter(window.map(Limit::Microseconds)),
        work: 0,
    };
    let start = lowering.before(pattern, ACCEPT);
    let program = start.and_then(|start| lowering.finish(start, restarts));
    program.ok_or_else(|| {
        let message =
            "with its repeats written out, this pattern is over the limit of 100,000 moves";
        pattern
            .excerpt
            .problem(message)
            .help("lower the counts in `{n}`, or use `*` or `+`")
    })
}

const ACCEPT: usize = 0;

impl Lowering<'_> {
    /// The point from which the pattern is read, and then whatever is read from `rest`.
    fn before(&mut self, pattern: &Pattern, rest: usize) -> Lowered {
        self.spend(1)?;
        let parts = &pattern.parts[..];
        match pattern.operator {
            Operator::Bracket(bracket) => self.step(self.event(pattern, bracket), rest),
            Operator::Sequence => {
                (parts.iter().rev()).try_fold(rest, |rest, it| self.before(it, rest))
            }
            Operator::Any | Operator::Next => {
                let rest = parts[1..].iter().rev().try_fold(rest, |rest, part| {
                    let rest = self.before(part, rest)?;
                    match pattern.operator {
                        Operator::Any => self.skip(None, Vec::new(), rest),
                        _ => self.without(part, rest),
                    }
                })?;
                self.before(&parts[0], rest)
            }
            Operator::All => self.in_any_order(parts, rest),
            Operator::Either => {
                let each = parts.iter().map(|part| self.before(part, rest));
                let each = each.collect::<Option<_>>()?;
                self.link(Link::Fork(each))
            }
            Operator::Not if let Some(part) = self.contained(&parts[0]) => self.without(part, rest),
            Operator::Not | Operator::Both => {
                let each = parts
                    .iter()
                    .map(|part| self.apart(|it| it.before(part, ACCEPT)));
                let each = each.collect::<Option<_>>()?;
                self.group(each, pattern.operator == Operator::Not, rest)
            }
            Operator::Repeat { min, max } => self.repeat(&parts[0], min, max, rest),
            Operator::Within(events) => self.within(&parts[0], Limit::Events(events), rest),
            Operator::WithinTime(length) => {
                self.within(&parts[0], Limit::Microseconds(length), rest)
            }
        }
    }

    fn event(&self, pattern: &Pattern, bracket: usize) -> Action {
        let name = pattern.name.map(|name| name.text());
        let slots = self.tests.slots.iter().enumerate();
        let named = slots.filter(|(_, slot)| Some(&*slot.name) == name);
        Action::Event {
            test: (!self.is_true[bracket]).then_some(bracket),
            unless: Vec::new(),
            stores: named.map(|(number, _)| 1 << number).sum(),
        }
    }

    fn repeat(&mut self, body: &Pattern, min: u32, max: Option<u32>, rest: usize) -> Lowered {
        let further = match (max, body.operator) {
            (Some(max), _) => (min..max).try_fold(rest, |further, _| {
                let once = self.before(body, further)?;
                self.link(Link::Fork(vec![once, rest]))
            })?,
            (None, Operator::Bracket(bracket))
                if let Action::Event {
                    test, stores: 0, ..
                } = self.event(body, bracket) =>
            {
                self.skip(test, Vec::new(), rest)?
            }
            (None, _) => {
                let again = self.link(Link::Accept)?;
                self.links[again] = Link::Fork(vec![self.before(body, again)?, rest]);
                again
            }
        };
        (0..min).try_fold(further, |rest, _| self.before(body, rest))
    }

    /// Any number of events that pass the tests. After the first, whose time starts any limit, a
    /// partial match waits at a point of its own.
    fn skip(&mut self, test: Option<usize>, unless: Vec<usize>, rest: usize) -> Lowered {
        let waiting = self.link(Link::Accept)?;
        let step = self.step(
            Action::Event {
                test,
                unless,
                stores: 0,
            },
            waiting,
        )?;
        self.links[waiting] = Link::Fork(vec![step, rest]);
        self.link(Link::Fork(vec![step, rest]))
    }

    /// `!([true]* ; part ; [true]*)`
    fn without(&mut self, part: &Pattern, rest: usize) -> Lowered {
        if let Some(brackets) = single_events(part) {
            return self.skip(None, brackets, rest);
        }
        let contains = self.apart(|it| {
            let after = it.skip(None, Vec::new(), ACCEPT)?;
            let part = it.before(part, after)?;
            it.skip(None, Vec::new(), part)
        })?;
        self.group(vec![contains], true, rest)
    }

    /// The middle of `[true]* ; part ; [true]*`.
    fn contained<'p, 't>(&self, pattern: &'p Pattern<'t>) -> Option<&'p Pattern<'t>> {
        let is_anything = |part: &Pattern| {
            part.operator == Operator::Repeat { min: 0, max: None }
                && part.parts[0].name.is_none()
                && matches!(part.parts[0].operator, Operator::Bracket(at) if self.is_true[at])
        };
        match (pattern.operator, &pattern.parts[..]) {
            (Operator::Sequence, [before, part, after]) => {
                (is_anything(before) && is_anything(after)).then_some(part)
            }
            _ => None,
        }
    }

    /// Orders that have the same parts left share their ending.
    fn in_any_order(&mut self, parts: &[Pattern], rest: usize) -> Lowered {
        let (mut endings, mut whole) = (vec![rest], rest);
        for left in 1..1_usize << parts.len() {
            let firsts = (0..parts.len()).filter(|first| left >> first & 1 == 1);
            let orders = firsts.map(|first| self.before(&parts[first], endings[left ^ 1 << first]));
            let orders = orders.collect::<Option<_>>()?;
            whole = self.link(Link::Fork(orders))?;
            endings.push(self.skip(None, Vec::new(), whole)?);
        }
        Some(whole)
    }

    fn within(&mut self, part: &Pattern, limit: Limit, rest: usize) -> Lowered {
        let leave = self.link(Link::Leave(self.limits.len(), rest))?;
        self.limits.push(limit);
        let start = self.before(part, leave);
        self.limits.pop();
        start
    }

    /// The limits around a group are kept by the partial match that carries its parts.
    fn apart(&mut self, lower: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        let outer = std::mem::take(&mut self.limits);
        let start = lower(self);
        self.limits = outer;
        start
    }

    fn group(&mut self, parts: Vec<usize>, is_negated: bool, rest: usize) -> Lowered {
        let mut all_accept = true;
        for &part in &parts {
            all_accept &= self.follow(part)?.accepts;
        }
        let inside = self.link(Link::Step(self.steps.len()))?;
        let enter = self.step(
            Action::Group {
                parts,
                is_negated,
                inside,
            },
            rest,
        )?;
        let passes_empty = all_accept != is_negated;
        self.link(Link::Fork(
            [enter]
                .into_iter()
                .chain(passes_empty.then_some(rest))
                .collect(),
        ))
    }

    fn step(&mut self, action: Action, next: usize) -> Lowered {
        let limits = self.limits.clone();
        self.steps.push(Step {
            limits,
            action,
            next,
        });
        self.link(Link::Step(self.steps.len() - 1))
    }

    fn link(&mut self, link: Link) -> Lowered {
        self.spend(1)?;
        self.links.push(link);
        Some(self.links.len() - 1)
    }

    /// A move costs a few units to make and to find.
    fn spend(&mut self, work: usize) -> Option<()> {
        self.work += work;
        (self.work <= 4 * limits::MOVES).then_some(())
    }

    /// A point, with the steps that it leads to without an event.
    fn follow(&mut self, link: usize) -> Option<Point> {
        let (mut point, mut seen) = (Point::default(), HashSet::default());
        let mut pending = vec![(link, usize::MAX)];
        while let Some((link, kept)) = pending.pop() {
            self.spend(1)?;
            match &self.links[link] {
                _ if !seen.insert((link, kept)) => {}
                Link::Accept => point.accepts = true,
                &Link::Step(step) => point
                    .moves
                    .push((step, kept.min(self.steps[step].limits.len()))),
                Link::Fork(all) => pending.extend(all.iter().map(|&next| (next, kept))),
                &Link::Leave(depth, next) => pending.push((next, kept.min(depth))),
            }
        }
        point.moves.sort_unstable();
        point.moves.dedup();
        Some(point)
    }

    fn finish(mut self, start: usize, restarts: bool) -> Option<Program> {
        let mut used = vec![start];
        for step in &self.steps {
            used.push(step.next);
            if let Action::Group { parts, inside, .. } = &step.action {
                used.extend(parts.iter().chain([inside]));
            }
        }
        let mut points = Vec::from_iter(self.links.iter().map(|_| Point::default()));
        used.sort_unstable();
        used.dedup();
        for &link in &used {
            points[link] = self.follow(link)?;
            self.find_stay(link, &mut points[link]);
        }
        look_ahead(&mut points, &used, &self.steps, self.tests);
        Some(Program {
            points,
            steps: self.steps,
            start,
            restarts,
        })
    }

    fn find_stay(&self, number: usize, point: &mut Point) {
        let tests = &self.tests.brackets;
        let arrivals = || self.steps.iter().filter(|step| step.next == number);
        point.stay = point.moves.iter().find_map(|&(at, kept)| {
            let step = &self.steps[at];
            let is_idle = matches!(step.action, Action::Event { test, stores: 0, .. }
                if test.is_none_or(|test| tests[test].reads == 0));
            // Whatever comes by another step may not have started this one's limits.
            let loops = step.next == number && kept == step.limits.len() && arrivals().count() == 1;
            (is_idle && loops).then_some(at)
        });
        let asked = point
            .moves
            .iter()
            .flat_map(|&(at, _)| match &self.steps[at].action {
                Action::Event { test, unless, .. } => test.iter().chain(unless).copied().collect(),
                Action::Group { .. } => Vec::new(),
            });
        // The slots that all tests ask for will do, or else those of the first.
        for test in asked.filter(|_| point.stay.is_some()) {
            let slots = Vec::from_iter(tests[test].equalities.iter().map(|&(slot, _)| slot));
            if point.index.is_empty() {
                point.index = slots;
            } else if point.index.iter().any(|slot| slots.contains(slot)) {
                point.index.retain(|slot| slots.contains(slot));
            }
        }
    }
}

/// The brackets of a pattern that is always one event long.
fn single_events(pattern: &Pattern) -> Option<Vec<usize>> {
    match pattern.operator {
        Operator::Bracket(bracket) => Some(vec![bracket]),
        Operator::Either => {
            let each: Option<Vec<_>> = pattern.parts.iter().map(single_events).collect();
            Some(each?.concat())
        }
        _ => None,
    }
}

/// Works out `live` and `to_go`. Later points were made first, so few rounds are needed.
fn look_ahead(points: &mut [Point], used: &[usize], steps: &[Step], tests: &Tests) {
    for point in points.iter_mut() {
        point.to_go = if point.accepts { 0 } else { u32::MAX };
    }
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &number in used {
            let (mut live, mut to_go) = (points[number].live, points[number].to_go);
            for &(step, _) in &points[number].moves {
                let Step { action, next, .. } = &steps[step];
                to_go = to_go.min(points[*next].to_go.saturating_add(1));
                live |= match action {
                    Action::Event {
                        test,
                        unless,
                        stores,
                    } => {
                        let asked = test
                            .iter()
                            .chain(unless)
                            .map(|&at| tests.brackets[at].reads);
                        asked.fold(points[*next].live & !stores, |all, reads| all | reads)
                    }
                    Action::Group { parts, inside, .. } => {
                        let entered = parts.iter().filter(|_| number != *inside);
                        entered.fold(points[*next].live, |all, &part| all | points[part].live)
                    }
                };
            }
            let point = &mut points[number];
            has_changed |= (point.live, point.to_go) != (live, to_go);
            (point.live, point.to_go) = (live, to_go);
        }
    }
}
