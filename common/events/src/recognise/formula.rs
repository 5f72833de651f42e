//! A lone expression over values that the caller supplies: a rule's condition, or a KPI.
//!
//! It is a recogniser with one definition, so it may look back as any expression does.

use std::sync::Arc;

use portent_pattern::internal::{Compiled, Operation, Statistic};
use portent_pattern::{Column, Comparison, Problem, Type};
use portent_read::{number_or_missing, truth_or_missing};

use super::operations::evaluate;
use super::values::MISSING;
use super::{KeyState, Recogniser, Stepper, Value, Values};
use crate::read::{DecimalMark, Names, Zone};
use crate::stream::Limits;
use crate::tables::Tables;

#[derive(Debug, Clone)]
pub struct Formula {
    stepper: Stepper,
    /// For numbers that are supplied as text.
    mark: DecimalMark,
    /// The latest time so far, if a span with `by` needs all sequences in one order.
    latest: Option<i64>,
}

impl Formula {
    /// A `kind` of `None` takes an expression of any type.
    pub fn compile(
        source: &str,
        kind: Option<Type>,
        (zone, mark): (Zone, DecimalMark),
        limits: Limits,
    ) -> Result<Self, Problem> {
        // Using the expression as a value of its kind makes a lone column one too.
        let (name, used) = match kind {
            Some(Type::Truth) => ("the condition", "`the condition` and true"),
            Some(Type::Number) => ("the value", "`the value` + 0"),
            _ => ("the value", "`the value`"),
        };
        let mut tables = Tables::default();
        (tables.data.time, tables.data.time_zone) = (Names(vec!["time".into()]), zone);
        tables.pattern.r#match = "[true]".into();
        let definitions = [(name, source), ("the result", used)];
        tables.define = definitions.map(|(n, text)| (n.into(), text.into())).into();
        let recogniser = Recogniser::with_shown(Arc::new(tables), &["the result".into()])?;
        Ok(Self {
            stepper: Stepper::new(&recogniser, &[], limits.max_keys, limits.checkpointed),
            mark,
            latest: recogniser.plan.has_groups().then_some(i64::MIN),
        })
    }

    fn compiled(&self) -> &Compiled {
        self.stepper.recogniser.compiled()
    }

    /// The names that it uses, each with the type that it expects.
    pub fn columns(&self) -> &[Column] {
        &self.compiled().columns
    }

    pub fn looks_back(&self) -> bool {
        self.compiled().nodes.iter().any(|node| node.looks_back)
    }

    /// Whether any span has a `by`.
    pub fn has_groups(&self) -> bool {
        self.latest.is_some()
    }

    /// The texts in quotes that it compares a column with.
    pub fn texts_beside(&self, column: usize) -> impl Iterator<Item = &str> {
        let mut compared = self.compiled().compared_texts();
        compared.remove(&column).into_iter().flatten()
    }

    /// The text that a column must equal for a condition to hold, where `and` shows that plainly.
    pub fn required_text(&self, column: usize) -> Option<&str> {
        let Compiled { nodes, shown, .. } = self.compiled();
        let mut required = vec![shown[0].node];
        while let Some(node) = required.pop() {
            match nodes[node].operation {
                Operation::And(ref all) => required.extend(all),
                Operation::Compare(Comparison::Equal, x, y) => {
                    if let (Operation::Column(left), Operation::Text(text)) =
                        (&nodes[x].operation, &nodes[y].operation)
                        && *left == column
                    {
                        return Some(text);
                    }
                }
                _ => {}
            }
        }
        None
    }

    /// Its value at a sequence's next event, given a value for each of [`Self::columns`]. A value
    /// of another type is converted, or else missing. An event out of order counts as the latest.
    pub fn evaluate<'v>(
        &mut self,
        sequence: &mut KeyState,
        time: i64,
        value_of: impl Fn(usize) -> Value<&'v str>,
    ) -> Value<&str> {
        let (plan, evaluator) = (&self.stepper.recogniser.plan, &mut self.stepper.evaluator);
        let registers = &mut evaluator.registers;
        for &(node, column) in &plan.columns {
            match (value_of(column), plan.wanted[column].kind) {
                (Value::Missing, _) => registers.set(node, MISSING),
                (Value::Text(text), Type::Text) => registers.set_cell(node, text),
                (Value::Text(text), Type::Truth) => {
                    registers.set_truth(node, truth_or_missing(text))
                }
                (Value::Text(text), _) => registers.set(node, number_or_missing(text, self.mark)),
                (Value::Number(number), Type::Text) => {
                    registers.set_text(node, &number.to_string())
                }
                (Value::Number(number), Type::Truth) => {
                    registers.set_truth(node, Some(number != 0.0))
                }
                (Value::Number(number), _) => registers.set(node, number),
                (Value::Truth(truth), Type::Text) => registers.set_text(node, &truth.to_string()),
                (Value::Truth(truth), _) => registers.set_truth(node, Some(truth)),
            }
        }
        let time = sequence.latest().max(self.latest).unwrap_or(time).max(time);
        self.latest = self.latest.and(Some(time));
        evaluator.registers.time = time;
        // No event is refused, since none is older than the latest.
        let _ = self.stepper.take_row(sequence, time);
        self.result()
    }

    /// Its value over no events: counts are 0, and all else that is not computed from them is missing.
    pub fn of_nothing(&mut self) -> Value<&str> {
        let (graph, evaluator) = (
            &self.stepper.recogniser.plan.graph,
            &mut self.stepper.evaluator,
        );
        for (id, node) in graph.compiled.nodes.iter().enumerate() {
            let is_count = |statistic| matches!(statistic, Statistic::Count | Statistic::Distinct);
            match &node.operation {
                Operation::Span(span) if is_count(span.statistic) => {
                    evaluator.registers.set(id, 0.0)
                }
                Operation::Column(_) | Operation::Hour | Operation::Weekday => {
                    evaluator.registers.set(id, MISSING);
                }
                operation if operation.looks_back() => evaluator.registers.set(id, MISSING),
                operation if operation.is_literal() => {}
                _ => evaluate(graph, id, &mut evaluator.registers),
            }
        }
        self.result()
    }

    fn result(&self) -> Value<&str> {
        (self.stepper.evaluator.registers).value(self.compiled().shown[0].node)
    }

    /// Whether a sequence that was stored is safe to go on with.
    pub fn fits(&self, sequence: &KeyState) -> bool {
        self.stepper.fits(sequence)
    }

    /// Gives each group of `by` that has changed since the last call, with no bytes if it is gone.
    pub fn take_changes(&mut self, store: &mut impl FnMut(&str, Option<Vec<u8>>)) {
        self.stepper.take_changed_groups(store);
    }

    /// Takes back such a record, if it is sound.
    pub fn restore(&mut self, name: &str, record: &[u8]) -> Option<()> {
        self.stepper.restore_group(name, record)
    }
}
