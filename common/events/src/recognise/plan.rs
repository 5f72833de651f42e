//! When each node of the expression graph is evaluated.
//!
//! The filter's nodes come first, so that a dropped row costs little, and then the rest of what a
//! row alone decides. What needs the events in time order comes last, in stages: the first is taken
//! when an event arrives, and one more for each delay of late columns, once that has passed.

use portent_pattern::NodeId;
use portent_pattern::internal::{Node, Operation, reached_from};

use super::memory::Stage;
use super::operations::Graph;
use super::symbol::SymbolNodes;
use crate::read::Wanted;

#[derive(Debug)]
pub(crate) struct EvaluationPlan {
    pub graph: Graph,
    pub wanted: Vec<Wanted>,
    /// Each column's node, and its index in a batch.
    pub columns: Vec<(NodeId, usize)>,
    /// The node of `timer()`.
    pub timer: Option<NodeId>,
    pub for_filter: Vec<NodeId>,
    /// The other nodes that the row alone decides.
    pub from_row: Vec<NodeId>,
    /// The stages by rising delay. The first has none.
    pub stages: Vec<Stage>,
    /// The stage by which every condition is known, and so the automaton can move.
    pub automaton_stage: usize,
    pub symbol: SymbolNodes,
}

impl EvaluationPlan {
    pub fn new(graph: Graph) -> Self {
        let compiled = &graph.compiled;
        let nodes = &compiled.nodes;
        let in_filter = reached_from(nodes, compiled.filter.iter().map(|filter| filter.node));
        let (mut columns, mut timer) = (Vec::new(), None);
        let (mut for_filter, mut from_row) = (Vec::new(), Vec::new());
        for (id, node) in nodes.iter().enumerate() {
            match node.operation {
                Operation::Column(column) => columns.push((id, column)),
                Operation::Timer => timer = Some(id),
                _ if node.operation.is_literal() || !is_from_row(node) => {}
                _ if in_filter[id] => for_filter.push(id),
                _ => from_row.push(id),
            }
        }

        let mut delays = Vec::from_iter(nodes.iter().map(|node| node.delay).chain([0]));
        delays.sort_unstable();
        delays.dedup();
        let conditions = compiled.conditions.iter();
        let match_delay = conditions.map(|c| nodes[c.node].delay).max().unwrap_or(0);
        let stage = |&delay: &i64| {
            let is_its = |&id: &NodeId| nodes[id].delay == delay && !is_from_row(&nodes[id]);
            Stage::new(
                compiled,
                delay,
                (0..nodes.len()).filter(is_its),
                match_delay,
            )
        };
        let wanted = compiled.columns.iter().map(|column| Wanted {
            name: column.name.clone(),
            kind: column.kind,
        });
        Self {
            wanted: wanted.collect(),
            columns,
            timer,
            for_filter,
            from_row,
            stages: delays.iter().map(stage).collect(),
            automaton_stage: delays.partition_point(|&delay| delay < match_delay),
            symbol: SymbolNodes::new(compiled, |_| true),
            graph,
        }
    }

    /// Whether a row alone decides all there is to its event: its symbol and its sequence.
    pub fn is_row_enough(&self) -> bool {
        let compiled = &self.graph.compiled;
        compiled.ends.is_none()
            && compiled.sets_timer.is_none()
            && compiled.domain.is_empty()
            && compiled
                .nodes
                .iter()
                .all(|node| !node.looks_back && node.delay == 0)
    }

    /// Whether any span has a `by`.
    pub fn has_groups(&self) -> bool {
        let has_by =
            |node: &Node| matches!(node.operation, Operation::Span(span) if span.by.is_some());
        self.graph.compiled.nodes.iter().any(has_by)
    }

    /// The part of a symbol that the row alone decides.
    pub fn partial_symbol(&self) -> SymbolNodes {
        SymbolNodes::new(&self.graph.compiled, |node| !node.looks_back)
    }

    pub fn late_columns(&self) -> impl Iterator<Item = NodeId> {
        let nodes = &self.graph.compiled.nodes;
        (self.columns.iter().map(|&(id, _)| id)).filter(|&id| nodes[id].delay > 0)
    }

    /// The values of a row, beyond its partial symbol, that are still needed once it has its place
    /// in a sequence.
    pub fn carried(&self) -> Vec<NodeId> {
        let compiled = &self.graph.compiled;
        let staged = compiled.nodes.iter().filter(|node| !is_from_row(node));
        let needed = (staged.flat_map(|node| node.operation.operands()))
            .chain(compiled.shown.iter().map(|shown| shown.node))
            .chain(compiled.domain.constraints.iter().map(|it| it.node))
            .chain(
                [compiled.ends, compiled.sets_timer, compiled.order]
                    .into_iter()
                    .flatten(),
            )
            .chain(self.late_columns());
        let is_carried = |&id: &NodeId| is_from_row(&compiled.nodes[id]) && Some(id) != self.timer;
        self.distinct_variables(needed.filter(is_carried))
    }

    /// The values of a live event that must be held until its last stage is due.
    pub fn held(&self) -> Vec<NodeId> {
        let compiled = &self.graph.compiled;
        let is_late = |node: &&Node| node.delay > 0 || node.operation.known_part_of().is_some();
        let late = compiled.nodes.iter().filter(is_late);
        let printed = compiled.conditions.iter().chain(&compiled.shown);
        let needed = (late.flat_map(|node| node.operation.operands()))
            .chain(printed.map(|expression| expression.node))
            .chain(self.late_columns());
        self.distinct_variables(needed)
    }

    /// The nodes that are no literals, each once and in order.
    fn distinct_variables(&self, nodes: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
        let all = &self.graph.compiled.nodes;
        let mut nodes = Vec::from_iter(nodes.filter(|&id| !all[id].operation.is_literal()));
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }
}

/// Whether the row alone decides a node, or holds it, as it may a late column.
pub(crate) fn is_from_row(node: &Node) -> bool {
    matches!(node.operation, Operation::Column(_)) || !node.looks_back && node.delay == 0
}
