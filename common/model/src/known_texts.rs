//! The texts that a model knows in each column, from which JSON's `true` and `false` take their
//! spelling.

use portent_events::Value;
use portent_pattern::Type;
use portent_pattern::internal::{Compiled, Operation};

use crate::ModelFile;

/// For each of the program's columns: the values that its features and inputs had in training, and the texts
/// that it is compared with, as far as they spell a truth value. A column without any takes those of
/// the others, since it may be compared with them.
pub(crate) fn known_texts(program: &Compiled, model: &ModelFile) -> Vec<Vec<String>> {
    // For each node of text, the column that its value comes from.
    let mut origins: Vec<Option<usize>> = Vec::with_capacity(program.nodes.len());
    let mut literals = Vec::new();
    for node in &program.nodes {
        let operands = node.operation.operands();
        let origin = operands.iter().find_map(|&id| origins[id]);
        origins.push(match node.operation {
            _ if node.kind != Type::Text => None,
            Operation::Column(column) => Some(column),
            _ => origin,
        });
        if let (Operation::Compare(..) | Operation::In(..), Some(column)) =
            (&node.operation, origin)
        {
            literals.extend(
                operands
                    .iter()
                    .filter_map(|&id| match &program.nodes[id].operation {
                        Operation::Text(text) => Some((column, text)),
                        _ => None,
                    }),
            );
        }
    }
    let values = (model.symbols)
        .iter()
        .flat_map(|symbol| program.features.iter().zip(&symbol.features));
    let trained = values.filter_map(|(feature, value)| match value {
        Value::Text(text) => Some((origins[feature.node]?, text)),
        _ => None,
    });
    let values = model.trees.iter().flat_map(|trees| &trees.values);
    let categories = values.filter_map(|value| {
        let input = program
            .inputs
            .iter()
            .find(|input| input.name == value.name)?;
        let column = origins[input.node]?;
        Some(value.categories().iter().map(move |text| (column, text)))
    });
    let mut all: Vec<_> = trained
        .chain(categories.flatten())
        .chain(literals)
        .collect();
    all.retain(|(_, text)| portent_read::is_truth(text));
    let of_column = |column| {
        let has_own = all.iter().any(|&(other, _)| other == column);
        let known = all
            .iter()
            .filter(|&&(other, _)| other == column || !has_own);
        known.map(|(_, text)| text.to_string()).collect()
    };
    (0..program.columns.len()).map(of_column).collect()
}
