//! Live events whose late values are not yet due. Each waits here for every later stage in turn.

use std::collections::VecDeque;

use foldhash::HashMap;
use portent_pattern::NodeId;
use portent_pattern::internal::{NEVER, Operation};
use serde::{Deserialize, Serialize};

use crate::recognise::{Arrival, Cell, EvaluationPlan, Ledger, Registers, Supply};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Waiting {
    pub key: String,
    pub at: Arrival,
    /// The stage that it waits for.
    pub stage: usize,
    pub is_in_latest_sequence: bool,
    is_timer: bool,
    /// The value of each held node.
    values: Vec<Cell>,
}

/// A node whose value waits with its event.
struct Held {
    node: NodeId,
    delay: i64,
    /// Whether it has a value before its delay has passed.
    is_early: bool,
}

pub(super) struct Backlog {
    held: Vec<Held>,
    /// The delay of each stage that ever comes.
    delays: Vec<i64>,
    /// Each event under its number, stamped with when its next stage is due.
    pub events: Ledger<u64, (i64, u64), Waiting>,
    /// The numbers of each key's events, in order.
    of_key: HashMap<String, VecDeque<u64>>,
}

impl Backlog {
    pub fn new(plan: &EvaluationPlan, is_checkpointed: bool) -> Self {
        let held = |node: NodeId| {
            let of_graph = &plan.graph.compiled.nodes[node];
            let is_column = matches!(of_graph.operation, Operation::Column(_));
            Held {
                node,
                delay: of_graph.delay,
                is_early: of_graph.delay == 0 || is_column && of_graph.delay != NEVER,
            }
        };
        let delays = plan.stages.iter().map(|stage| stage.delay);
        Self {
            held: plan.held().into_iter().map(held).collect(),
            delays: delays.filter(|&delay| delay != NEVER).collect(),
            events: Ledger::new(usize::MAX, is_checkpointed),
            of_key: HashMap::default(),
        }
    }

    /// Adds the event in the registers, which has taken the first stage.
    pub fn add(
        &mut self,
        key: &str,
        at: Arrival,
        number: u64,
        is_timer: bool,
        registers: &Registers,
    ) {
        let Some(&delay) = self.delays.get(1) else {
            return;
        };
        let numbers = match self.of_key.get_mut(key) {
            Some(numbers) => numbers,
            None => self.of_key.entry(key.to_owned()).or_default(),
        };
        for earlier in numbers.iter().rev().take_while(|_| at.previous.is_none()) {
            match self.events.get_mut(earlier) {
                Some(event) if event.is_in_latest_sequence => event.is_in_latest_sequence = false,
                _ => break,
            }
        }
        numbers.push_back(number);
        let value = |held: &Held| match held.is_early {
            true => Cell::of(registers, held.node),
            false => Cell::Missing,
        };
        let event = Waiting {
            key: key.to_owned(),
            at,
            stage: 1,
            is_in_latest_sequence: true,
            is_timer,
            values: self.held.iter().map(value).collect(),
        };
        self.events
            .insert(number, (at.time.saturating_add(delay), number), event);
    }

    /// Gives the record's late values to the earliest event of its key and time that lacks them,
    /// and returns whether there is one. A value that is past its time stays missing.
    pub fn supply(&mut self, key: &str, time: i64, supply: &Supply, record: &Registers) -> bool {
        let Some(numbers) = self.of_key.get(key) else {
            return false;
        };
        let index_of = |node| self.held.binary_search_by_key(&node, |held| held.node).ok();
        let brought = Vec::from_iter(supply.brought(record).filter_map(index_of));
        let events = &self.events;
        let first = numbers
            .partition_point(|number| events.get(number).is_some_and(|event| event.at.time < time));
        let lacking = (numbers.range(first..))
            .map_while(|number| {
                Some((
                    number,
                    events.get(number).filter(|event| event.at.time == time)?,
                ))
            })
            .find(|(_, event)| {
                !event.is_timer
                    && brought
                        .iter()
                        .all(|&index| event.values[index] == Cell::Missing)
            });
        let Some(event) = lacking
            .map(|(&number, _)| number)
            .and_then(|number| self.events.get_mut(&number))
        else {
            return false;
        };
        for index in brought {
            let held = &self.held[index];
            if held.is_early && held.delay >= self.delays[event.stage] {
                event.values[index] = Cell::of(record, held.node);
            }
        }
        true
    }

    /// Takes out the event that is due first, if it is by `time`.
    #[inline]
    pub fn pop_due(&mut self, time: i64) -> Option<(u64, Waiting)> {
        let (_, number, event) = self.events.pop_before((time, u64::MAX))?;
        Some((number, event))
    }

    /// The numbers of a key's events, once for each stage that is due by `time`, stage by stage.
    pub fn due_of(&self, key: &str, time: i64) -> Vec<u64> {
        let is_due = |stage: usize, number: &u64| {
            let event = self.events.get(number);
            event.is_some_and(|event| {
                event.stage <= stage && event.at.time.saturating_add(self.delays[stage]) <= time
            })
        };
        let numbers = self.of_key.get(key).into_iter().flatten();
        (1..self.delays.len())
            .flat_map(|stage| numbers.clone().filter(move |number| is_due(stage, number)))
            .copied()
            .collect()
    }

    pub fn load(&self, event: &Waiting, registers: &mut Registers) {
        for (held, value) in self.held.iter().zip(&event.values) {
            value.load(registers, held.node);
        }
    }

    /// Lets an event that has taken a stage wait for the next one, if there is any.
    pub fn put_back(&mut self, number: u64, mut event: Waiting, registers: &Registers) {
        event.stage += 1;
        if let Some(&delay) = self.delays.get(event.stage) {
            for (held, value) in self.held.iter().zip(&mut event.values) {
                value.store(registers, held.node);
            }
            return self.events.insert(
                number,
                (event.at.time.saturating_add(delay), number),
                event,
            );
        }
        let Some(numbers) = self.of_key.get_mut(&event.key) else {
            return;
        };
        if let Ok(index) = numbers.binary_search(&number) {
            numbers.remove(index);
        }
        if numbers.is_empty() {
            self.of_key.remove(&event.key);
        }
    }

    pub fn forget(&mut self, key: &str) {
        for number in self.of_key.remove(key).into_iter().flatten() {
            self.events.remove(&number);
        }
    }

    pub fn restore(&mut self, name: &str, record: &[u8]) -> Option<()> {
        let fits = |event: &Waiting| {
            (1..self.delays.len()).contains(&event.stage) && event.values.len() == self.held.len()
        };
        let (number, event) = self.events.restore(name, record, fits)?;
        let numbers = self.of_key.entry(event.key.clone()).or_default();
        if let Err(index) = numbers.binary_search(&number) {
            numbers.insert(index, number);
        }
        Some(())
    }
}
