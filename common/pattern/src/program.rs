//! Compiles the text of an experiment, before any data is read.

use std::sync::Arc;

use crate::expression::{Checked, Checker, prune, usage};
use crate::reasoning::{self, Predicate};
use crate::syntax::{self, Excerpt, Setting, quoted};
use crate::{Automaton, Column, Expression, Node, Operation, Problem, Type};
use crate::{automaton, limits, nearest};

/// The settings of an experiment that hold expressions or a pattern.
#[derive(Debug, Clone, Default)]
pub struct Source<'a> {
    /// Each name, with its expression.
    pub define: Vec<(&'a str, &'a str)>,
    /// The condition that keeps a row.
    pub filter: Option<&'a str>,
    /// The pattern.
    pub pattern: &'a str,
    /// The expressions that the model sees beside the conditions.
    pub features: Vec<&'a str>,
    /// Whether the events have a time.
    pub has_time: bool,
}

/// All that is needed to turn rows into symbols and matches.
#[derive(Debug, Clone)]
pub struct Program {
    /// The columns that the nodes read.
    pub columns: Vec<Column>,
    /// Operands come first. The graph may be very deep, so walk it in order and not by recursion.
    pub nodes: Vec<Node>,
    /// The condition that keeps a row.
    pub filter: Option<Expression>,
    /// The distinct conditions, by first appearance; `[true]` is not one. The automaton reads
    /// condition `i` as bit `i`.
    pub conditions: Vec<Expression>,
    /// The features, in the order of the source.
    pub features: Vec<Expression>,
    /// The names given to [`compile_with`].
    pub extra: Vec<Expression>,
    /// The names in `[define]`.
    pub definitions: Vec<String>,
    /// The pattern's automaton.
    pub automaton: Arc<Automaton>,
    /// What is allowed, but unlikely to be meant.
    pub warnings: Vec<Problem>,
}

/// Checks the source, and builds its graph and its automaton.
pub fn compile(source: &Source) -> Result<Program, Problem> {
    compile_with(source, &[])
}

/// Also makes the values of some definitions or columns available, by their plain names.
pub fn compile_with(source: &Source, extra: &[&str]) -> Result<Program, Problem> {
    let mut checker = Checker::new(&source.define, source.has_time)?;
    let filter = (source.filter)
        .map(|text| {
            let tree = syntax::expression::parse(Excerpt::whole(Setting::Filter, text))?;
            Predicate::check(&mut checker, &tree)
        })
        .transpose()?;
    let pattern = syntax::pattern::parse(Excerpt::whole(Setting::Match, source.pattern))?;
    let brackets = (pattern.brackets().into_iter())
        .map(|tree| Predicate::check(&mut checker, tree))
        .collect::<Result<Vec<_>, _>>()?;
    let mut features = Vec::new();
    for (index, &text) in source.features.iter().enumerate() {
        let tree = syntax::expression::parse(Excerpt::whole(Setting::Feature(index), text))?;
        features.push(Expression {
            node: checker.value(&tree)?,
            text: text.trim().to_owned(),
            span: tree.excerpt.span(),
        });
    }
    let mut extra: Vec<Expression> = (extra.iter())
        .map(|&name| Expression {
            node: checker.name(name, Excerpt::whole(Setting::Columns, name)),
            text: name.to_owned(),
            span: 0..name.len(),
        })
        .collect();
    let checked = checker.finish();

    let (conditions, condition_of_bracket) = distinct_conditions(&checked, &brackets)?;
    let mut warnings = Vec::new();
    let combinations = reasoning::reason(&checked, filter, &conditions, &mut warnings)?;
    let mut conditions: Vec<Expression> = conditions.iter().map(Predicate::expression).collect();
    let names = conditions
        .iter()
        .map(|condition| condition.text.clone())
        .collect();
    let automaton = automaton::build(
        &pattern,
        &condition_of_bracket,
        &combinations,
        names,
        &mut warnings,
    )?;

    let mut filter = filter.as_ref().map(Predicate::expression);
    let roots = filter
        .iter_mut()
        .chain(&mut conditions)
        .chain(&mut features)
        .chain(&mut extra);
    let roots = roots.map(|root| &mut root.node).collect();
    let (nodes, columns) = prune(checked.nodes, &checked.columns, roots);
    Ok(Program {
        columns,
        nodes,
        filter,
        conditions,
        features,
        extra,
        definitions: source
            .define
            .iter()
            .map(|&(name, _)| name.to_owned())
            .collect(),
        automaton: Arc::new(automaton),
        warnings,
    })
}

/// The conditions, and which of them each bracket holds: none for `[true]`.
fn distinct_conditions<'a>(
    checked: &Checked,
    brackets: &[Predicate<'a>],
) -> Result<(Vec<Predicate<'a>>, Vec<Option<usize>>), Problem> {
    let mut conditions: Vec<Predicate> = Vec::new();
    let mut condition_of_bracket = Vec::new();
    for bracket in brackets {
        let known = conditions
            .iter()
            .position(|known| known.node == bracket.node);
        if known.is_some() || checked.nodes[bracket.node].operation == Operation::Truth(true) {
            condition_of_bracket.push(known);
            continue;
        }
        if conditions.len() == limits::CONDITIONS {
            let limit = limits::CONDITIONS;
            return Err((bracket.excerpt)
                .problem(format!(
                    "this is one more than the limit of {limit} distinct conditions"
                ))
                .help("join alternatives in one bracket, with `or` or `x in (…)`"));
        }
        condition_of_bracket.push(Some(conditions.len()));
        conditions.push(*bracket);
    }
    Ok((conditions, condition_of_bracket))
}

impl Program {
    /// The error for a column that data with this header lacks.
    pub fn unknown_column(&self, column: &Column, header: &[impl AsRef<str>]) -> Problem {
        const LISTED: usize = 20;
        let header = header.iter().map(AsRef::as_ref);
        let names = header
            .clone()
            .chain(self.definitions.iter().map(String::as_str));
        let help = match (nearest(&column.name, names), word_meant(&column.name)) {
            (Some(near), Some(word)) => format!("did you mean {}? If not, {word}", quoted(near)),
            (None, Some(word)) => word,
            (Some(near), _) if crate::quote_name(near) != near => {
                format!("did you mean {}, with the backticks?", quoted(near))
            }
            (Some(near), _) => format!("did you mean {}?", quoted(near)),
            (None, None) => {
                let mut listed: Vec<String> = header.map(quoted).collect();
                if listed.len() > LISTED {
                    listed.splice(LISTED.., ["…".to_owned()]);
                }
                let quotes = if column.kind == Type::Text {
                    "; text goes in single quotes"
                } else {
                    ""
                };
                format!("the columns are {}{quotes}", listed.join(", "))
            }
        };
        Problem {
            setting: column.setting.clone(),
            span: Some(column.span.clone()),
            message: format!("no column or definition is named {}", quoted(&column.name)),
            help: Some(help),
        }
    }
}

/// Help for a name that was meant as a word of the language, and not as a column.
fn word_meant(name: &str) -> Option<String> {
    match name.to_lowercase().as_str() {
        "null" | "none" | "nan" | "na" => Some("test for a missing value with `missing(x)`".into()),
        truth @ ("true" | "false") => Some(format!("write `{truth}` in lower case")),
        other => usage(other).map(|usage| format!("the function of that name is written {usage}")),
    }
}
