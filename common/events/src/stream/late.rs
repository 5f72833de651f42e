//! Late values on a stream: the records that bring them, and the stages that wait for them.

use portent_pattern::internal::NEVER;

use super::backlog::Waiting;
use super::{Keys, Report, Stream};
use crate::recognise::{Evaluator, Supply};

impl Stream {
    /// Whether the row that is loaded only brings late values, in which case it is reported.
    pub(super) fn supplies(
        &mut self,
        key: &str,
        time: i64,
        load: impl Fn(&mut Evaluator),
        keys: &mut impl Keys,
    ) -> bool {
        let is_record = |supply: &Supply| supply.is_record(&self.stepper.evaluator.registers);
        if !self.supply.as_ref().is_some_and(is_record) {
            return false;
        }
        if self.head.held.as_ref().is_some_and(|held| held.1 == time) {
            let verdict = self.head.clock.judge(time, true);
            self.follow_verdict(verdict, keys);
            load(&mut self.stepper.evaluator);
        }
        let (Some(supply), record) = (&self.supply, &self.stepper.evaluator.registers) else {
            return false;
        };
        // Once an event has stopped waiting, its record is known only by the columns that it lacks.
        let nodes = &self.stepper.recogniser.compiled().nodes;
        let is_overdue = |node: usize| {
            nodes[node].delay == NEVER
                || self.reached() >= Some(time.saturating_add(nodes[node].delay))
        };
        let is_overdue = !supply.others.is_empty() && supply.brought(record).all(is_overdue);
        let is_supply = self.backlog.supply(key, time, supply, record)
            || is_overdue
                && keys
                    .find(key)
                    .is_some_and(|state| state.latest() >= Some(time));
        if is_supply {
            keys.report(key, time, Report::Supplied);
        }
        is_supply
    }

    /// Takes every stage that is due by `time`, in order.
    pub(super) fn settle_until(&mut self, time: i64, keys: &mut impl Keys) {
        while let Some((number, event)) = self.backlog.pop_due(time) {
            self.settle(number, event, keys);
        }
    }

    /// Does so for one key alone.
    pub(super) fn settle_key(&mut self, key: &str, time: i64, keys: &mut impl Keys) {
        for number in self.backlog.due_of(key, time) {
            if let Some(event) = self.backlog.events.remove(&number) {
                self.settle(number, event, keys);
            }
        }
    }

    fn settle(&mut self, number: u64, event: Waiting, keys: &mut impl Keys) {
        let Some(state) = keys
            .find(&event.key)
            .filter(|state| state.latest().is_some())
        else {
            return self.backlog.forget(&event.key);
        };
        self.backlog
            .load(&event, &mut self.stepper.evaluator.registers);
        let is_match =
            (self.stepper).settle(event.stage, state, event.at, event.is_in_latest_sequence);
        self.report_violations(&event.key, event.at.time, event.stage, keys);
        if event.stage == self.stepper.recogniser.plan.automaton_stage {
            let report = if is_match {
                Report::Match(self.shown(true))
            } else {
                Report::NoMatch
            };
            keys.report(&event.key, event.at.time, report);
        }
        self.backlog
            .put_back(number, event, &self.stepper.evaluator.registers);
    }
}
