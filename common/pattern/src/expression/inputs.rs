//! The values that the boosted trees are given at every event: those that `inputs` lists, and
//! those that the features and the pattern's comparisons are made of. A named event is that of the
//! partial match which has come furthest.

use foldhash::HashMap;

use super::Checker;
use super::operation::{Operation, Question};
use super::types::Inferred;
use crate::settings::ListedInput;
use crate::syntax::{Excerpt, Setting};
use crate::{Arithmetic, Expression, NodeId, Problem, Type, quote_name, quote_text};

#[derive(Debug, Clone, PartialEq)]
pub struct Input {
    /// The text that the experiment has for it.
    pub name: String,
    pub kind: Type,
    /// Whether it is the left side of a comparison less the right.
    pub is_margin: bool,
    /// Whether it is a feature that cuts another input into bins.
    pub is_binned: bool,
    /// Whether it is listed and no use decides its type, so that the data must.
    pub is_typed_by_data: bool,
    /// Whether it is the situation in the workflows and constraints, which no tree sees.
    pub is_situation: bool,
    pub node: NodeId,
}

/// The inputs so far, each once.
#[derive(Default)]
struct Gathered {
    inputs: Vec<Input>,
    index_of: HashMap<NodeId, usize>,
    /// The node of the pattern's program, if it has one.
    program: Option<NodeId>,
}

impl<'a> Checker<'a> {
    pub(crate) fn inputs(
        &mut self,
        features: &[Expression],
        conditions: &[NodeId],
        (program, situation): (Option<NodeId>, Option<NodeId>),
    ) -> Result<Vec<Input>, Problem> {
        let Some(listed) = &self.settings.inputs else {
            return Ok(Vec::new());
        };
        // All are checked first, since one may decide the type of another.
        let expressions = (listed.iter().enumerate())
            .map(|(index, input)| self.expression(Setting::Input(index), input.text))
            .collect::<Result<Vec<_>, _>>()?;
        let mut gathered = Gathered {
            program,
            ..Gathered::default()
        };
        for (listed, expression) in listed.iter().zip(&expressions) {
            self.gather_listed(&mut gathered, listed, expression);
        }
        for feature in features {
            let binned = self.binned(feature.node);
            if let Some(input) = self.gather(&mut gathered, feature.node, &feature.text) {
                input.is_binned = binned.is_some();
            }
            if let Some((x, name)) = binned {
                self.gather(&mut gathered, x, &name);
            }
        }
        for comparison in self.comparisons_in(conditions) {
            self.gather_comparison(&mut gathered, comparison);
        }
        self.gather_answers(&mut gathered);
        let mut inputs = gathered.inputs;
        inputs.extend(situation.map(|node| Input {
            name: "the situation".to_owned(),
            kind: Type::Number,
            is_margin: false,
            is_binned: false,
            is_typed_by_data: false,
            is_situation: true,
            node,
        }));
        Ok(inputs)
    }

    /// What the partial matches and the workflows have come to.
    fn gather_answers(&mut self, gathered: &mut Gathered) {
        let (mut questions, has_time) = (Vec::new(), self.settings.has_time);
        if let Some(program) = gathered.program {
            let age = |of_oldest| Question::Age {
                of_oldest,
                has_time,
            };
            let asked = [
                (Question::Partials, "partial matches"),
                (
                    Question::ToGo,
                    "events that the furthest partial match lacks",
                ),
                (age(true), "age of the oldest partial match"),
                (age(false), "age of the newest partial match"),
            ];
            questions.extend(asked.map(|(question, name)| (program, question, name.to_owned())));
        }
        for (number, workflow) in self.workflows().0.iter().enumerate() {
            let name = quote_text(&workflow.name);
            for node in self.workflows.into_iter() {
                questions.push((node, Question::State(number), format!("state({name})")));
                questions.push((
                    node,
                    Question::Instances(number),
                    format!("instances({name})"),
                ));
            }
        }
        for (of, question, name) in questions {
            let node = self.add(Operation::Answer(of, question), self.drafts[of].excerpt);
            self.gather(gathered, node, &name);
        }
    }

    fn gather_listed(
        &mut self,
        gathered: &mut Gathered,
        listed: &ListedInput,
        expression: &Expression,
    ) {
        let text = expression.node;
        let is_undecided = matches!(self.inferred(text), Inferred::OfColumn(_));
        let Some(input) = self.gather(gathered, text, &expression.text) else {
            return;
        };
        input.is_typed_by_data = is_undecided;
        if let (true, Type::Text, Some(has_decimal_comma)) =
            (is_undecided, input.kind, listed.has_decimal_comma)
        {
            let number = Operation::ReadNumber {
                text,
                has_decimal_comma,
            };
            (input.node, input.kind) = (self.add(number, self.drafts[text].excerpt), Type::Number);
        }
    }

    fn gather_comparison(&mut self, gathered: &mut Gathered, comparison: NodeId) {
        let sides = self.operation(comparison).operands();
        let excerpts = self.operand_excerpts[&comparison].clone();
        for (&side, excerpt) in sides.iter().zip(&excerpts) {
            self.gather(gathered, side, excerpt.text());
        }
        let Operation::Compare(_, left, right) = *self.operation(comparison) else {
            return;
        };
        if !matches!(self.inferred(left), Inferred::Known(Type::Number)) {
            if self.drafts[comparison].reads_name {
                self.gather(gathered, comparison, self.drafts[comparison].excerpt.text());
            }
            return;
        }
        let margin = match self.constant(right) {
            Some(0.0) => left,
            _ => {
                let difference = Operation::Arithmetic(Arithmetic::Subtract, left, right);
                self.add(difference, self.drafts[comparison].excerpt)
            }
        };
        let name = format!("{} - {}", excerpts[0].text(), subtrahend(excerpts[1]));
        if let Some(input) = self.gather(gathered, margin, &name) {
            input.is_margin = true;
        }
    }

    /// The node's input, which is added if it is new. A constant is none.
    fn gather<'g>(
        &mut self,
        gathered: &'g mut Gathered,
        node: NodeId,
        name: &str,
    ) -> Option<&'g mut Input> {
        if self.operation(node).is_literal() {
            return None;
        }
        let node = self.at_furthest(node, gathered.program);
        let index = *gathered.index_of.entry(node).or_insert_with(|| {
            gathered.inputs.push(Input {
                name: name.to_owned(),
                kind: match self.inferred(node) {
                    Inferred::Known(kind) => kind,
                    Inferred::OfColumn(_) => Type::Text,
                },
                is_margin: false,
                is_binned: false,
                is_typed_by_data: false,
                is_situation: false,
                node,
            });
            gathered.inputs.len() - 1
        });
        Some(&mut gathered.inputs[index])
    }

    /// The comparisons that the conditions are made of, in the order in which they were written.
    fn comparisons_in(&self, conditions: &[NodeId]) -> Vec<NodeId> {
        let mut is_inside = vec![false; self.drafts.len()];
        conditions.iter().for_each(|&node| is_inside[node] = true);
        for node in (0..self.drafts.len()).rev() {
            if is_inside[node] {
                self.operation(node)
                    .operands()
                    .iter()
                    .for_each(|&x| is_inside[x] = true);
            }
        }
        let compares = |node| {
            matches!(
                self.operation(node),
                Operation::Compare(..) | Operation::In(..)
            )
        };
        (0..self.drafts.len())
            .filter(|&node| is_inside[node] && compares(node))
            .collect()
    }

    /// The value that a call of `bins` cuts up, and the name of its definition or else its text.
    pub(crate) fn binned(&self, bins: NodeId) -> Option<(NodeId, String)> {
        let Operation::Bins(node, _) = *self.operation(bins) else {
            return None;
        };
        let names = self
            .definitions
            .iter()
            .filter(|&(_, &defined)| defined == node);
        let name = match names.map(|(name, _)| name).min() {
            Some(name) => quote_name(name),
            None => self.drafts[node].excerpt.text().to_owned(),
        };
        Some((node, name))
    }
}

/// The text, in parentheses if a minus before it would otherwise bind to a part.
fn subtrahend(excerpt: Excerpt) -> String {
    match excerpt.text() {
        text if text.contains(['+', '-']) => format!("({text})"),
        text => text.to_owned(),
    }
}
