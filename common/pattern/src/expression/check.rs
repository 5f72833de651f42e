//! Adds expressions to the graph, and checks them as it does.

use foldhash::HashMap;

use super::columns::Columns;
use super::definitions;
use super::operation::{Node, Operation};
use super::types::Inferred;
use super::workflows::asking_about_workflows;
use crate::settings::Settings;
use crate::syntax::{self, Excerpt, Form, Setting, Tree};
use crate::{Arithmetic, Column, Comparison, Expression, NodeId, Problem, Type, limits};

/// The graph of every expression in the experiment, and where its nodes were written.
pub(crate) struct Checked<'a> {
    pub(crate) nodes: Vec<Node>,
    pub(crate) columns: Vec<Column>,
    /// Where each node first stood.
    pub(crate) excerpts: Vec<Excerpt<'a>>,
    /// Where the operands of each `and`, `or` and comparison stood there.
    pub(crate) operand_excerpts: HashMap<NodeId, Vec<Excerpt<'a>>>,
    pub(crate) warnings: Vec<Problem>,
}

pub(super) struct Draft<'a> {
    pub(super) operation: Operation,
    pub(super) inferred: Inferred,
    pub(super) looks_back: bool,
    pub(super) delay: i64,
    /// Whether it has a value only for one partial match.
    pub(super) reads_name: bool,
    /// The operations under the node, were none of them shared.
    written_out: u64,
    pub(super) excerpt: Excerpt<'a>,
}

pub(crate) struct Checker<'a> {
    pub(super) settings: &'a Settings<'a>,
    pub(super) definitions: HashMap<&'a str, NodeId>,
    /// The definitions that are durations, and so may stand for a span.
    durations: HashMap<&'a str, i64>,
    pub(super) columns: Columns<'a>,
    pub(super) drafts: Vec<Draft<'a>>,
    /// Each node under its operation's debug text, which is exact and, unlike a float, has a hash.
    known: HashMap<String, NodeId>,
    pub(super) operand_excerpts: HashMap<NodeId, Vec<Excerpt<'a>>>,
    pub(crate) warnings: Vec<Problem>,
    /// The names that events are given, each with the setting of its pattern.
    pub(super) names: Vec<Excerpt<'a>>,
    /// The node that moves the workflows, once they are checked.
    pub(super) workflows: Option<NodeId>,
}

impl<'a> Checker<'a> {
    /// Checks the workflows and every definition, used or not. `names` are the main pattern's.
    pub(crate) fn new(
        settings: &'a Settings<'a>,
        names: Vec<Excerpt<'a>>,
    ) -> Result<Self, Problem> {
        let mut checker = Checker {
            settings,
            definitions: HashMap::default(),
            durations: HashMap::default(),
            columns: Columns::default(),
            drafts: Vec::new(),
            known: HashMap::default(),
            operand_excerpts: HashMap::default(),
            warnings: Vec::new(),
            names,
            workflows: None,
        };
        // Workflows may use definitions, and other definitions may ask about workflows.
        let (later, sooner) = asking_about_workflows(definitions::in_order(&settings.define)?);
        checker.define(&sooner)?;
        checker.add_workflows(&later)?;
        checker.define(&later)?;
        Ok(checker)
    }

    fn define(&mut self, definitions: &[(&'a str, Tree<'a>)]) -> Result<(), Problem> {
        for (name, tree) in definitions {
            let node = self.value(tree)?;
            self.definitions.insert(name, node);
            let duration = self.duration(tree);
            self.durations
                .extend(duration.map(|length| (*name, length)));
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Checked<'a> {
        let columns = self.columns.finish();
        let finish = |draft: Draft<'a>| {
            let kind = match draft.inferred {
                Inferred::Known(kind) => kind,
                Inferred::OfColumn(column) => columns[column].kind,
            };
            (
                Node {
                    operation: draft.operation,
                    kind,
                    looks_back: draft.looks_back,
                    delay: draft.delay,
                },
                draft.excerpt,
            )
        };
        let (nodes, excerpts) = self.drafts.into_iter().map(finish).unzip();
        Checked {
            nodes,
            columns,
            excerpts,
            operand_excerpts: self.operand_excerpts,
            warnings: self.warnings,
        }
    }

    /// Parses and adds the whole of a setting.
    pub(crate) fn expression(
        &mut self,
        setting: Setting<'a>,
        text: &'a str,
    ) -> Result<Expression, Problem> {
        let tree = syntax::expression::parse(Excerpt::whole(setting, text))?;
        Ok(Expression {
            node: self.value(&tree)?,
            text: text.trim().to_owned(),
            span: tree.excerpt.span(),
        })
    }

    /// Adds an expression of any type.
    pub(crate) fn value(&mut self, tree: &Tree<'a>) -> Result<NodeId, Problem> {
        let excerpt = tree.excerpt;
        let node = match &tree.form {
            Form::Number(number) => self.add(Operation::Number(*number), excerpt),
            Form::Duration(length) => self.add(Operation::Number(*length as f64 / 1e6), excerpt),
            Form::Events(_) | Form::By(_) => {
                let message = format!("{} is no value: it belongs to a span", excerpt.quoted());
                return Err(excerpt
                    .problem(message)
                    .help("write `sum(x, 10 events, by = shop)`"));
            }
            Form::Text(text) => self.add(Operation::Text(text.clone()), excerpt),
            Form::Truth(truth) => self.add(Operation::Truth(*truth), excerpt),
            Form::Name(name) => self.name_or_named(name, excerpt)?,
            Form::Call(name, arguments) => {
                let operation = self.call(*name, arguments, excerpt)?;
                self.add(operation, excerpt)
            }
            Form::Negate(operand) => {
                let operand = self.typed(operand, Type::Number, excerpt)?;
                self.add(Operation::Negate(operand), excerpt)
            }
            Form::Arithmetic(first, rest) => self.arithmetic(first, rest, excerpt)?,
            Form::Compare(comparison, left, right) => {
                self.compare(*comparison, left, right, excerpt)?
            }
            Form::In(value, list) => {
                let node = self.value(value)?;
                let item = |item| self.comparable((node, value), item, excerpt);
                let operation =
                    Operation::In(node, list.iter().map(item).collect::<Result<_, _>>()?);
                self.add_with_operands(operation, [&**value].into_iter().chain(list), excerpt)
            }
            Form::Not(operand) => {
                let operand = self.typed(operand, Type::Truth, excerpt)?;
                self.add(Operation::Not(operand), excerpt)
            }
            Form::And(operands) => self.junction(Operation::And, operands, excerpt)?,
            Form::Or(operands) => self.junction(Operation::Or, operands, excerpt)?,
        };
        self.admit(node, excerpt)
    }

    /// Adds an expression that `context` needs to be of one type.
    pub(crate) fn typed(
        &mut self,
        tree: &Tree<'a>,
        wanted: Type,
        context: Excerpt<'a>,
    ) -> Result<NodeId, Problem> {
        let node = self.value(tree)?;
        self.require(node, tree.excerpt, wanted, context)?;
        Ok(node)
    }

    pub(super) fn all_typed(
        &mut self,
        trees: &[Tree<'a>],
        wanted: Type,
        context: Excerpt<'a>,
    ) -> Result<Vec<NodeId>, Problem> {
        trees
            .iter()
            .map(|tree| self.typed(tree, wanted, context))
            .collect()
    }

    pub(crate) fn name(&mut self, name: &str, excerpt: Excerpt<'a>) -> NodeId {
        if let Some(&node) = self.definitions.get(name) {
            return node;
        }
        self.column_or_cell(name, None, excerpt)
    }

    /// A column read as this type, whatever its other uses make it.
    pub(crate) fn column_as(&mut self, name: &str, kind: Type, excerpt: Excerpt<'a>) -> NodeId {
        self.column_or_cell(name, Some(kind), excerpt)
    }

    pub(crate) fn operation(&self, node: NodeId) -> &Operation {
        &self.drafts[node].operation
    }

    /// The microseconds of a duration, or of a definition that is one.
    pub(super) fn duration(&self, tree: &Tree) -> Option<i64> {
        match &tree.form {
            Form::Duration(length) => Some(*length),
            Form::Name(name) => self.durations.get(name.as_str()).copied(),
            _ => None,
        }
    }

    /// The node's value, if it is a number that no event can change.
    pub(super) fn constant(&self, node: NodeId) -> Option<f64> {
        match self.drafts[node].operation {
            Operation::Number(number) => Some(number),
            _ => None,
        }
    }

    fn arithmetic(
        &mut self,
        first: &Tree<'a>,
        rest: &[(Arithmetic, Tree<'a>)],
        excerpt: Excerpt<'a>,
    ) -> Result<NodeId, Problem> {
        let mut left = self.typed(first, Type::Number, excerpt)?;
        for (arithmetic, right) in rest {
            let right = self.typed(right, Type::Number, excerpt)?;
            left = self.add(Operation::Arithmetic(*arithmetic, left, right), excerpt);
        }
        Ok(left)
    }

    fn compare(
        &mut self,
        comparison: Comparison,
        left: &Tree<'a>,
        right: &Tree<'a>,
        excerpt: Excerpt<'a>,
    ) -> Result<NodeId, Problem> {
        let sides = [left, right];
        let (left, right) = if matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            let node = self.value(left)?;
            (node, self.comparable((node, left), right, excerpt)?)
        } else {
            (
                self.typed(left, Type::Number, excerpt)?,
                self.typed(right, Type::Number, excerpt)?,
            )
        };
        Ok(self.add_with_operands(Operation::Compare(comparison, left, right), sides, excerpt))
    }

    fn junction(
        &mut self,
        operation: fn(Vec<NodeId>) -> Operation,
        operands: &[Tree<'a>],
        excerpt: Excerpt<'a>,
    ) -> Result<NodeId, Problem> {
        let nodes = self.all_typed(operands, Type::Truth, excerpt)?;
        Ok(self.add_with_operands(operation(nodes), operands, excerpt))
    }

    /// Adds a node, and remembers where its operands were written.
    fn add_with_operands<'t>(
        &mut self,
        operation: Operation,
        operands: impl IntoIterator<Item = &'t Tree<'a>>,
        excerpt: Excerpt<'a>,
    ) -> NodeId
    where
        'a: 't,
    {
        let node = self.add(operation, excerpt);
        let excerpts = || {
            operands
                .into_iter()
                .map(|operand| operand.excerpt)
                .collect()
        };
        self.operand_excerpts.entry(node).or_insert_with(excerpts);
        node
    }

    /// The node for an operation: an earlier one if it is the same, a number if it is constant.
    pub(super) fn add(&mut self, operation: Operation, excerpt: Excerpt<'a>) -> NodeId {
        let operation = self.folded(&operation).map_or(operation, Operation::Number);
        let key = format!("{operation:?}");
        if let Some(&node) = self.known.get(&key) {
            return node;
        }
        let operands = operation.operands();
        let operands = || operands.iter().map(|&operand| &self.drafts[operand]);
        let looks_back = operation.looks_back() || operands().any(|operand| operand.looks_back);
        let delay = match operation.known_part_of() {
            Some(_) => 0,
            None => operands()
                .map(|operand| operand.delay)
                .fold(self.own_delay(&operation), i64::max),
        };
        let reads_name = match operation {
            Operation::Named(..) => true,
            Operation::Pattern(..) => false,
            _ => operands().any(|operand| operand.reads_name),
        };
        let written_out = match operation {
            Operation::Answer(..) => 1,
            _ => operands().fold(1_u64, |sum, operand| {
                sum.saturating_add(operand.written_out)
            }),
        };
        let inferred = self.result_type(&operation);
        self.drafts.push(Draft {
            operation,
            inferred,
            looks_back,
            delay,
            reads_name,
            written_out,
            excerpt,
        });
        self.known.insert(key, self.drafts.len() - 1);
        self.drafts.len() - 1
    }

    fn folded(&self, operation: &Operation) -> Option<f64> {
        let number = match *operation {
            Operation::Negate(operand) => -self.constant(operand)?,
            Operation::Arithmetic(arithmetic, left, right) => {
                arithmetic.apply(self.constant(left)?, self.constant(right)?)
            }
            _ => return None,
        };
        // Adding zero turns -0 into 0, so that equal constants are one node.
        number.is_finite().then_some(number + 0.0)
    }

    /// Refuses a node that may not stand where it does.
    fn admit(&self, node: NodeId, excerpt: Excerpt) -> Result<NodeId, Problem> {
        let draft = &self.drafts[node];
        if draft.looks_back && excerpt.setting == Setting::Filter {
            let subject = excerpt.quoted();
            return Err(excerpt
                .problem(format!(
                    "`filter` cannot use {subject}, which looks back in the sequence"
                ))
                .help("rows are filtered before they form sequences; test this in the pattern"));
        }
        if draft.reads_name
            && draft.operation.looks_back()
            && !matches!(draft.operation, Operation::Named(..))
        {
            return Err(excerpt
                .problem(format!(
                    "{} looks back, and so cannot read a named event",
                    excerpt.quoted()
                ))
                .help("give the function a name in [define], and read that: `first.total`"));
        }
        match excerpt.setting {
            Setting::Step(..) | Setting::Per(_) => self.refuse_late(node, excerpt, "a workflow")?,
            Setting::Always(_) | Setting::Never(_) => {
                self.refuse_late(node, excerpt, "a constraint")?
            }
            Setting::Filter => self.refuse_late(node, excerpt, "`filter`")?,
            Setting::Ends => self.refuse_late(node, excerpt, "`ends`")?,
            Setting::When => self.refuse_late(node, excerpt, "the timer's `when`")?,
            _ => {}
        }
        self.refuse_unknown_state(node)?;
        if draft.written_out > limits::OPERATIONS {
            return Err(excerpt
                .problem("with its definitions written out, this expression is over the limit of 1,000,000 operations")
                .help("definitions that each use the one before twice double at every level; use fewer levels"));
        }
        Ok(node)
    }
}
