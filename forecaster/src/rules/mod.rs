//! Rules: when an output calls for action, a notice goes to a webhook, a mailbox or a stream.
//!
//! The stream's thread only tests conditions and queues notices. Other threads deliver them.

mod action;
mod condition;
mod file;
mod lane;
mod notice;
mod outbox;

use std::path::Path;
use std::time::Duration;

use portent_failure::Failure;
use portent_model::ModelFile;
use portent_model::engine::{CoolDowns, Output};
use portent_queue::RedisUrl;

use self::condition::Condition;
use self::notice::Notice;
pub use self::outbox::Outbox;
use crate::Stop;

pub struct Rules {
    rules: Vec<Rule>,
    outbox: Outbox,
    /// How long the input may be held up by a receiver that fails.
    pub patience: Duration,
}

struct Rule {
    name: String,
    /// Stands for the name in a key's cool-downs, which outlast edits to the file.
    number: u32,
    condition: Condition,
    /// In microseconds of the events' own time.
    cool_down: Option<i64>,
}

impl Rules {
    /// Reads the file, and starts the threads that deliver.
    pub fn start(
        path: &Path,
        model: &ModelFile,
        redis: Option<&RedisUrl>,
        stop: &Stop,
    ) -> Result<Self, Failure> {
        let (rules, outbox) = file::read(path, redis, stop)?;
        let rules = Self {
            rules,
            outbox,
            patience: Duration::MAX,
        };
        rules.check(model)?;
        Ok(rules)
    }

    /// Whether the rules can work with this model.
    pub fn check(&self, model: &ModelFile) -> Result<(), Failure> {
        let timed = |rule: &&Rule| rule.cool_down.is_some();
        match self.rules.iter().find(timed) {
            Some(rule) if !model.tables.data.has_time() => Err(Failure::input(
                "cool_down needs a time, and the model has no time column",
            )
            .about(format_args!("rule {}", rule.name))),
            _ => Ok(()),
        }
    }

    pub fn outbox(&self) -> &Outbox {
        &self.outbox
    }

    pub fn longest_cool_down(&self) -> i64 {
        let cool_downs = self.rules.iter().filter_map(|rule| rule.cool_down);
        cool_downs.max().unwrap_or(0)
    }

    pub fn apply(&mut self, output: &Output, id: &str, mut cool_downs: CoolDowns) {
        for (rule, lane) in self.rules.iter_mut().zip(&self.outbox.lanes) {
            if !rule.condition.holds(output) {
                continue;
            }
            let time = output.time.unwrap_or(0);
            let may_act = |length| cool_downs.try_start(rule.number, time, length);
            if rule.cool_down.is_none_or(may_act) {
                lane.post(
                    Notice::new(&rule.name, output, id),
                    self.patience,
                    &self.outbox.stop,
                );
            } else {
                lane.count_cooling_down();
            }
        }
    }
}
