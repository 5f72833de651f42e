//! Compiles the text of an experiment, before any data is read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::domain::{Domain, Doubt, Form, Letters, warn_of_dead_parts};
use crate::expression::operation::{Node, Operation, Statistic};
use crate::expression::{Checker, Input, geography_warnings, is_same_name, prune};
use crate::reasoning::{self, Predicate};
use crate::settings::Settings;
use crate::syntax::{self, Excerpt, Setting};
use crate::unknown::unknown_column;
use crate::{Automaton, Column, Expression, NodeId, Problem, Type, automaton};

/// All that is needed to turn rows into symbols and matches.
///
/// A value that depends on a late column has two nodes: the real one, which matches go by, and the
/// one that the model sees.
#[derive(Debug, Clone)]
pub struct Compiled {
    /// The columns that the nodes read.
    pub columns: Vec<Column>,
    /// Operands come first. The graph may be very deep, so walk it in order and not by recursion.
    pub nodes: Vec<Node>,
    pub filter: Option<Expression>,
    pub ends: Option<NodeId>,
    pub sets_timer: Option<NodeId>,
    pub order: Option<NodeId>,
    pub unique: Vec<NodeId>,
    /// The distinct conditions, by first appearance; `[true]` is not one. The automaton reads
    /// condition `i` as bit `i`.
    pub conditions: Vec<Expression>,
    /// Each condition as the model sees it.
    pub seen_conditions: Vec<NodeId>,
    /// For each condition, why the settings keep it from ever holding, if they do.
    pub never_holds: Vec<Option<String>>,
    /// The features as the model sees them.
    pub features: Vec<Expression>,
    /// For each feature that is a call of `bins`, the name of the value that it cuts up.
    pub binned: Vec<Option<String>>,
    pub inputs: Vec<Input>,
    pub shown: Vec<Expression>,
    /// Each shown value as far as it is known at its own event.
    pub seen_shown: Vec<NodeId>,
    /// The names in `[define]`.
    pub definitions: Vec<String>,
    pub automaton: Arc<Automaton>,
    /// Whether the pattern reads names or limits time. Its last condition then says that it completes.
    pub has_program: bool,
    pub domain: Domain,
    pub warnings: Vec<Problem>,
}

impl Compiled {
    pub fn new(settings: &Settings) -> Result<Self, Problem> {
        let pattern = syntax::pattern::parse(Excerpt::whole(Setting::Match, settings.pattern));
        let names = pattern.as_ref().map_or(Vec::new(), |it| it.names());
        let mut checker = Checker::new(settings, names)?;
        let filter = predicate(&mut checker, Setting::Filter, settings.filter)?;
        let pattern = pattern?;
        let tested = checker.pattern(&pattern, settings.window, !settings.continues)?;
        let conditions = &tested.distinct;
        let mut features = (settings.features.iter().enumerate())
            .map(|(index, text)| checker.expression(Setting::Feature(index), text))
            .collect::<Result<Vec<_>, _>>()?;
        let ends = predicate(&mut checker, Setting::Ends, settings.ends)?;
        let sets_timer = predicate(&mut checker, Setting::When, settings.sets_timer)?;
        let (mut domain, situation) = checker.domain()?;
        let condition_nodes = Vec::from_iter(conditions.iter().map(|condition| condition.node));
        let binned = features
            .iter()
            .map(|feature| Some(checker.binned(feature.node)?.1))
            .collect();
        let mut inputs =
            checker.inputs(&features, &condition_nodes, (tested.program, situation))?;
        let shown = Vec::from_iter(settings.shown.iter().map(|&name| Expression {
            node: checker.name(name, Excerpt::whole(Setting::Columns, name)),
            text: name.to_owned(),
            span: 0..name.len(),
        }));
        let mut column =
            |setting, name, kind| checker.column_as(name, kind, Excerpt::whole(setting, name));
        let order = settings
            .order
            .map(|name| column(Setting::Order, name, Type::Number));
        let unique = settings
            .unique
            .iter()
            .map(|name| column(Setting::Unique, name, Type::Text));
        let unique = unique.collect();
        let mut late_columns = checker.late_columns()?;

        let mut seen_conditions = Vec::new();
        for condition in conditions {
            seen_conditions.push(checker.condition_as_seen(condition.node, condition.excerpt)?);
        }
        let as_seen = checker.nodes_as_seen();
        features
            .iter_mut()
            .for_each(|feature| feature.node = as_seen[feature.node]);
        inputs
            .iter_mut()
            .for_each(|input| input.node = as_seen[input.node]);
        let seen_shown = shown.iter().map(|shown| as_seen[shown.node]).collect();
        let conjuncts = Vec::from_iter(conditions.iter().map(|&it| checker.conjuncts(it)));
        let mut checked = checker.finish();

        let mut warnings = std::mem::take(&mut checked.warnings);
        warnings.extend(geography_warnings(&checked));
        let combinations = reasoning::reason(&checked, filter, conditions, &mut warnings)?;
        let mut never_holds = reasoning::cut_short(&checked, conditions, settings, &mut warnings);
        reasoning::empty_at_timer(&checked.nodes, conditions, &mut never_holds, &mut warnings);
        let conditions: Vec<Expression> = conditions.iter().map(Predicate::expression).collect();
        let names = conditions.iter().map(|c| c.text.clone()).collect();
        // All that is left of a pattern with a program is one bracket, which says that it completes.
        let lone = syntax::pattern::parse(Excerpt::whole(Setting::Match, "[true]"))?;
        let read = tested.program.map_or(&pattern, |_| &lone);
        let automaton = automaton::build(
            read,
            &tested.of_bracket,
            &combinations,
            names,
            &mut warnings,
        )?;
        for workflow in domain.workflows.iter() {
            warn_of_dead_parts(workflow, (&checked, &domain.operands), &mut warnings);
        }
        if let Some(situation) = situation {
            let mut asked = condition_nodes.iter().chain([&situation]);
            if asked.any(|&node| checked.nodes[node].delay > 0) {
                for constraint in &mut domain.constraints {
                    constraint.form = Form::Beyond("a late column hides where a sequence stands");
                }
            }
            let parts = Vec::from_iter(conjuncts.iter().flatten().map(|part| part.node));
            let has_timer = sets_timer.is_some();
            domain.letters =
                Letters::new(&mut domain, &checked, (&condition_nodes, &parts), has_timer);
            domain.doubts =
                Doubt::all((&pattern, &automaton), (&tested, &combinations), &conjuncts);
        }

        let mut compiled = Self {
            columns: Vec::new(),
            nodes: Vec::new(),
            filter: filter.as_ref().map(Predicate::expression),
            ends: ends.map(|ends| ends.node),
            sets_timer: sets_timer.map(|when| when.node),
            order,
            unique,
            conditions,
            seen_conditions,
            never_holds,
            features,
            binned,
            inputs,
            shown,
            seen_shown,
            definitions: settings
                .define
                .iter()
                .map(|&(name, _)| name.to_owned())
                .collect(),
            automaton: Arc::new(automaton),
            has_program: tested.program.is_some(),
            domain,
            warnings,
        };
        // A late column is read even if nothing uses it, so that a misspelt one is noticed.
        let roots = compiled.roots().chain(&mut late_columns).collect();
        (compiled.nodes, compiled.columns) = prune(checked.nodes, &checked.columns, roots);
        Ok(compiled)
    }

    /// Every node whose value is wanted.
    fn roots(&mut self) -> impl Iterator<Item = &mut NodeId> {
        let expressions = (self.filter.iter_mut().chain(&mut self.conditions))
            .chain(self.features.iter_mut().chain(&mut self.shown));
        (expressions.map(|expression| &mut expression.node))
            .chain(self.inputs.iter_mut().map(|input| &mut input.node))
            .chain(self.ends.iter_mut().chain(&mut self.sets_timer))
            .chain(self.domain.constraints.iter_mut().map(|it| &mut it.node))
            .chain(self.order.iter_mut().chain(&mut self.unique))
            .chain(self.seen_conditions.iter_mut().chain(&mut self.seen_shown))
    }

    /// The node whose values another hands on unchanged, as `prev(x)` does those of `x`.
    pub fn origin(&self, mut node: NodeId) -> &Node {
        use Operation::{First, If, Last, Prev};
        while let Prev(x, _) | Last(x) | First(x) | If(_, x, None) = self.nodes[node].operation {
            node = x;
        }
        &self.nodes[node]
    }

    /// Whether the column of this name is the whole condition of a `count`.
    pub fn is_counted(&self, name: &str) -> bool {
        self.nodes.iter().any(|node| match node.operation {
            Operation::Span(span) if span.statistic == Statistic::Count => {
                matches!(self.nodes[span.of].operation, Operation::Column(column)
                    if is_same_name(&self.columns[column].name, name))
            }
            _ => false,
        })
    }

    /// For each column that is compared with texts in quotes, those texts.
    pub fn compared_texts(&self) -> BTreeMap<usize, BTreeSet<&str>> {
        let mut compared = BTreeMap::<usize, BTreeSet<&str>>::new();
        let is_comparison =
            |node: &&Node| matches!(node.operation, Operation::Compare(..) | Operation::In(..));
        for node in self.nodes.iter().filter(is_comparison) {
            let operands = node.operation.operands();
            let operand = |&operand: &NodeId| &self.origin(operand).operation;
            for other in operands[1..].iter().map(operand) {
                if let (Operation::Column(column), Operation::Text(text))
                | (Operation::Text(text), Operation::Column(column)) =
                    (operand(&operands[0]), other)
                {
                    compared.entry(*column).or_default().insert(text);
                }
            }
        }
        compared
    }

    /// The error for a column that data with this header lacks.
    pub fn unknown_column(&self, column: &Column, header: &[impl AsRef<str>]) -> Problem {
        unknown_column(column, header, &self.definitions)
    }
}

fn predicate<'a>(
    checker: &mut Checker<'a>,
    setting: Setting<'a>,
    text: Option<&'a str>,
) -> Result<Option<Predicate<'a>>, Problem> {
    let tree = text.map(|text| syntax::expression::parse(Excerpt::whole(setting, text)));
    (tree.transpose()?)
        .map(|tree| Predicate::check(checker, &tree))
        .transpose()
}
