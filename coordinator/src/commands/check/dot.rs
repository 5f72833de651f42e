//! The workflows and constraints for Graphviz, beside the automaton.

use portent_results::evidence::{Domain, Workflow};

/// `automaton` is a whole graph, to which the domain is added.
pub fn with_domain(automaton: &str, domain: &Domain) -> String {
    let mut dot = automaton.trim_end().trim_end_matches('}').to_owned();
    for (number, workflow) in domain.workflows.iter().enumerate() {
        dot += &cluster(number, workflow);
    }
    for (number, (name, count)) in domain.violations.iter().enumerate() {
        let label = quoted(&format!("{name}: broken {count} times"));
        dot += &format!("  constraint_{number} [shape=note, label={label}];\n");
    }
    dot + "}"
}

fn cluster(number: usize, workflow: &Workflow) -> String {
    let title = quoted(&workflow.title);
    let mut dot = format!("  subgraph cluster_{number} {{\n    label={title};\n");
    for state in &workflow.automaton.states {
        let (from, rings) = (state.state, 1 + u8::from(state.is_match));
        let name = quoted(state.name.as_deref().unwrap_or_default());
        dot +=
            &format!("    w{number}_{from} [shape=ellipse, peripheries={rings}, label={name}];\n");
        for edge in &state.edges {
            let (to, label) = (edge.to, quoted(&edge.label));
            dot += &format!("    w{number}_{from} -> w{number}_{to} [label={label}];\n");
        }
    }
    dot + "  }\n"
}

/// Graphviz reads backslashes and HTML's entities inside a label.
fn quoted(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", text.replace('&', "&amp;"))
}
