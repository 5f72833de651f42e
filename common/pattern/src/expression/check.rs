//! Checks the types of expressions while it adds them to the graph.

use foldhash::HashMap;

use super::columns::Columns;
use super::definitions;
use crate::syntax::expression::{Form, Tree};
use crate::syntax::{Excerpt, Setting};
use crate::{Arithmetic, Column, Comparison, Node, NodeId, Operation, Problem, Type, limits};

/// The graph of every expression in the experiment, and where its nodes were written.
pub(crate) struct Checked<'a> {
    pub(crate) nodes: Vec<Node>,
    pub(crate) columns: Vec<Column>,
    /// Where each node first stood.
    pub(crate) excerpts: Vec<Excerpt<'a>>,
    /// Where the operands of each `and` and `or` stood there.
    pub(crate) operand_excerpts: HashMap<NodeId, Vec<Excerpt<'a>>>,
}

#[derive(Clone, Copy)]
enum Inferred {
    Known(Type),
    /// Whatever this column turns out to be.
    OfColumn(usize),
}

struct Draft<'a> {
    operation: Operation,
    inferred: Inferred,
    looks_back: bool,
    /// The operations under the node, were none of them shared.
    written_out: u64,
    excerpt: Excerpt<'a>,
}

#[derive(Default)]
pub(crate) struct Checker<'a> {
    pub(super) has_time: bool,
    definitions: HashMap<&'a str, NodeId>,
    columns: Columns<'a>,
    drafts: Vec<Draft<'a>>,
    /// Each node under its operation's debug text, which is exact and, unlike a float, has a hash.
    known: HashMap<String, NodeId>,
    operand_excerpts: HashMap<NodeId, Vec<Excerpt<'a>>>,
}

impl<'a> Checker<'a> {
    /// Checks every definition, used or not.
    pub(crate) fn new(define: &[(&'a str, &'a str)], has_time: bool) -> Result<Self, Problem> {
        let mut checker = Checker {
            has_time,
            ..Checker::default()
        };
        for (name, tree) in definitions::in_order(define)? {
            let node = checker.value(&tree)?;
            checker.definitions.insert(name, node);
        }
        Ok(checker)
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
        }
    }

    /// Adds an expression of any type.
    pub(crate) fn value(&mut self, tree: &Tree<'a>) -> Result<NodeId, Problem> {
        let excerpt = tree.excerpt;
        let node = match &tree.form {
            Form::Number(number) => self.add(Operation::Number(*number), excerpt),
            Form::Text(text) => self.add(Operation::Text(text.clone()), excerpt),
            Form::Truth(truth) => self.add(Operation::Truth(*truth), excerpt),
            Form::Name(name) => self.name(name, excerpt),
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
                let list = list
                    .iter()
                    .map(|item| self.comparable((node, value), item, excerpt));
                let operation = Operation::In(node, list.collect::<Result<_, _>>()?);
                self.add(operation, excerpt)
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
        let column = self.columns.named(name, excerpt);
        self.add(Operation::Column(column), excerpt)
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
        let (left, right) = if matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            let node = self.value(left)?;
            (node, self.comparable((node, left), right, excerpt)?)
        } else {
            (
                self.typed(left, Type::Number, excerpt)?,
                self.typed(right, Type::Number, excerpt)?,
            )
        };
        Ok(self.add(Operation::Compare(comparison, left, right), excerpt))
    }

    /// Adds `tree`, which is tested for equality with `left` and so must have its type.
    fn comparable(
        &mut self,
        (left, left_tree): (NodeId, &Tree<'a>),
        tree: &Tree<'a>,
        context: Excerpt<'a>,
    ) -> Result<NodeId, Problem> {
        refuse_long_identifier(left_tree)?;
        refuse_long_identifier(tree)?;
        let right = self.value(tree)?;
        // A column that another use gave its type is blamed, so that the message names that use.
        let is_from_elsewhere = matches!(self.drafts[left].inferred, Inferred::OfColumn(column)
            if self.columns.settled(column).is_some_and(|(_, by)| by != context));
        match (self.inferred(left), self.inferred(right)) {
            (Inferred::OfColumn(one), Inferred::OfColumn(other)) => self.columns.join(one, other),
            (Inferred::Known(_), Inferred::Known(kind)) if is_from_elsewhere => {
                self.require(left, left_tree.excerpt, kind, context)?;
            }
            (Inferred::Known(kind), _) => self.require(right, tree.excerpt, kind, context)?,
            (_, Inferred::Known(kind)) => self.require(left, left_tree.excerpt, kind, context)?,
        }
        Ok(right)
    }

    fn junction(
        &mut self,
        operation: fn(Vec<NodeId>) -> Operation,
        operands: &[Tree<'a>],
        excerpt: Excerpt<'a>,
    ) -> Result<NodeId, Problem> {
        let nodes = self.all_typed(operands, Type::Truth, excerpt)?;
        let node = self.add(operation(nodes), excerpt);
        let excerpts = || operands.iter().map(|operand| operand.excerpt).collect();
        self.operand_excerpts.entry(node).or_insert_with(excerpts);
        Ok(node)
    }

    fn inferred(&mut self, node: NodeId) -> Inferred {
        match self.drafts[node].inferred {
            Inferred::OfColumn(column) if let Some((kind, _)) = self.columns.settled(column) => {
                Inferred::Known(kind)
            }
            inferred => inferred,
        }
    }

    fn require(
        &mut self,
        node: NodeId,
        excerpt: Excerpt<'a>,
        wanted: Type,
        context: Excerpt<'a>,
    ) -> Result<(), Problem> {
        let (found, settled_by) = match self.drafts[node].inferred {
            Inferred::Known(found) => (found, None),
            Inferred::OfColumn(column) => match self.columns.settled(column) {
                Some((found, by)) => (found, Some(by)),
                None => {
                    self.columns.settle(column, wanted, context);
                    return Ok(());
                }
            },
        };
        if found == wanted {
            return Ok(());
        }
        let subject = excerpt.quoted();
        let problem = excerpt.problem(format!("expected {wanted}, but {subject} is {found}"));
        Err(match (settled_by, wanted, found) {
            (Some(by), ..) => problem.help(format!(
                "a column has one type, and {} in {} uses this one as {found}",
                by.quoted(),
                by.setting.path().join(".")
            )),
            (None, Type::Truth, _) => problem.help("compare it with something, as in `x > 5`"),
            (None, Type::Number, Type::Text) => problem.help(
                "write a number without quotes; text can only be tested with `==`, `!=` and `in`",
            ),
            _ => problem,
        })
    }

    /// The node for an operation: an earlier one if it is the same, a number if it is constant.
    fn add(&mut self, operation: Operation, excerpt: Excerpt<'a>) -> NodeId {
        let operation = self.folded(&operation).map_or(operation, Operation::Number);
        let key = format!("{operation:?}");
        if let Some(&node) = self.known.get(&key) {
            return node;
        }
        let operands = operation.operands();
        let operands = || operands.iter().map(|&operand| &self.drafts[operand]);
        let looks_back = operands().any(|operand| operand.looks_back)
            || matches!(
                operation,
                Operation::Prev(..)
                    | Operation::Last(_)
                    | Operation::Elapsed
                    | Operation::Duration(_)
            );
        let written_out = 1 + operands().map(|operand| operand.written_out).sum::<u64>();
        let inferred = self.result_type(&operation);
        self.drafts.push(Draft {
            operation,
            inferred,
            looks_back,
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

    fn result_type(&self, operation: &Operation) -> Inferred {
        use Operation::*;
        Inferred::Known(match *operation {
            Column(column) => return Inferred::OfColumn(column),
            Prev(operand, _) | Last(operand) => return self.drafts[operand].inferred,
            Text(_) => Type::Text,
            Truth(_) | Compare(..) | In(..) | And(_) | Or(_) | Not(_) => Type::Truth,
            InPolygon { .. } | Missing(_) => Type::Truth,
            Number(_) | Negate(_) | Arithmetic(..) | Abs(_) | Min(_) | Max(_) => Type::Number,
            Elapsed | Duration(_) | DistanceKm(_) | Bins(..) | Hour | Weekday => Type::Number,
        })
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
        if draft.written_out > limits::OPERATIONS {
            return Err(excerpt
                .problem("with its definitions written out, this expression is over the limit of 1,000,000 operations")
                .help("definitions that each use the one before twice double at every level; use fewer levels"));
        }
        Ok(node)
    }
}

/// Beyond 2⁵³ neighbouring whole numbers are one `f64`, so equality would confuse identifiers.
fn refuse_long_identifier(tree: &Tree) -> Result<(), Problem> {
    let digits = tree.excerpt.text();
    match &tree.form {
        Form::Negate(operand) => refuse_long_identifier(operand),
        Form::Number(number)
            if *number >= (1u64 << 53) as f64 && digits.bytes().all(|b| b.is_ascii_digit()) =>
        {
            let subject = tree.excerpt.quoted();
            Err(tree
                .excerpt
                .problem(format!(
                    "{subject} has too many digits to be compared exactly as a number"
                ))
                .help("put it in single quotes, to compare the column as text"))
        }
        _ => Ok(()),
    }
}
