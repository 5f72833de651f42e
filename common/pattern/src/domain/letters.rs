//! The kinds of event that the product reads. A letter has a bit for each *atom*: a condition of the
//! pattern, a part of one, or a test of a step or a constraint.

use super::{Domain, Form};
use crate::NodeId;
use crate::expression::Checked;
use crate::reasoning::{Letter, letters};

#[derive(Debug, Clone, Default)]
pub(crate) struct Letters {
    /// The pattern's conditions come first, so its automaton can read a letter as it is.
    atoms: Vec<NodeId>,
    pub all: Vec<Letter>,
}

impl Letters {
    /// `conditions` are the pattern's, and `parts` are theirs. Where there would be too many letters,
    /// the last constraints are put beyond the product.
    pub fn new(
        domain: &mut Domain,
        checked: &Checked,
        (conditions, parts): (&[NodeId], &[NodeId]),
        has_timer: bool,
    ) -> Self {
        loop {
            let mut atoms = conditions.to_vec();
            for atom in domain
                .constraints
                .iter()
                .flat_map(|it| tests(domain, &it.form))
            {
                atoms.extend((!atoms.contains(&atom)).then_some(atom));
            }
            let needed = atoms.len();
            for &part in parts {
                atoms.extend((!atoms.contains(&part)).then_some(part));
            }
            for atoms in [&atoms[..], &atoms[..needed]] {
                if let Some(all) = letters(checked, atoms, has_timer) {
                    let atoms = atoms.to_vec();
                    return Self { atoms, all };
                }
            }
            let mut used = domain.constraints.iter_mut().map(|it| &mut it.form);
            match used.rfind(|form| !matches!(form, Form::Beyond(_))) {
                Some(last) => *last = Form::Beyond("there are too many combinations of conditions"),
                None => return Self::default(),
            }
        }
    }

    /// The mask of a node's bit, which is empty if it is no atom.
    pub fn bit(&self, node: NodeId) -> u64 {
        self.atoms
            .iter()
            .position(|&atom| atom == node)
            .map_or(0, |bit| 1 << bit)
    }
}

fn tests(domain: &Domain, form: &Form) -> Vec<NodeId> {
    let steps = domain.workflows.iter().flat_map(|workflow| &workflow.steps);
    match form {
        Form::Workflows => steps.map(|step| domain.operands[step.on]).collect(),
        Form::Always(broken) => vec![*broken],
        Form::Never(_, conditions) => conditions.clone(),
        Form::Beyond(_) => Vec::new(),
    }
}
