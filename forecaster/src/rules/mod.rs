//! Rules: when an output calls for action, a notice goes to a webhook, a mailbox, a stream or a
//! topic. The same file holds the KPIs, whose values are outputs too.
//!
//! The stream's thread only tests conditions and queues notices. Other threads deliver them.

mod action;
mod condition;
mod file;
mod kpi;
mod lane;
mod notice;
mod outbox;
mod subject;
mod tracker;

use std::time::Duration;

use portent_failure::Failure;
use portent_model::ModelFile;
use serde::Serialize;

pub use self::condition::Condition;
pub use self::file::Surroundings;
pub use self::kpi::{Kpi, Reading};
pub use self::notice::Notice;
pub use self::outbox::Outbox;
pub use self::subject::Subject;
pub use self::tracker::Tracker;

pub struct Rules {
    pub rules: Vec<Rule>,
    pub kpis: Vec<KpiSummary>,
    /// What each partition starts from.
    pub tracker: Tracker,
    /// The columns and definitions that the models must show.
    pub event_columns: Vec<String>,
    pub outbox: Outbox,
    /// How long the input may be held up by a receiver that fails.
    pub patience: Duration,
}

#[derive(Serialize)]
pub struct Rule {
    name: String,
    when: String,
    /// In words, without any address, since that may hold a secret.
    action: String,
    /// Stands for the name in a key's cool-downs, which outlast edits to the file.
    #[serde(skip)]
    number: u32,
    /// In microseconds of the events' own time.
    #[serde(skip)]
    cool_down: Option<i64>,
}

#[derive(Serialize)]
pub struct KpiSummary {
    pub name: String,
    definition: String,
}

impl Rules {
    /// Whether the rules can work with this model.
    pub fn check(&self, model: &ModelFile) -> Result<(), Failure> {
        let timed = self.rules.iter().filter(|rule| rule.cool_down.is_some());
        let timed = timed.map(|rule| format!("rule {}: cool_down", rule.name));
        let mut timed = timed.chain(
            self.kpis
                .iter()
                .map(|kpi| format!("KPI {}: a period", kpi.name)),
        );
        match timed.next().filter(|_| !model.tables.data.has_time()) {
            Some(what) => Err(Failure::input(format_args!(
                "{what} needs a time, and the model has no time column"
            ))),
            None => Ok(()),
        }
    }

    pub fn longest_cool_down(&self) -> i64 {
        let cool_downs = self.rules.iter().filter_map(|rule| rule.cool_down);
        cool_downs.max().unwrap_or(0)
    }

    /// `may_act` is given a rule's number, the time and the cool-down, and starts that if it can.
    #[inline]
    pub fn apply(
        &self,
        conditions: &mut [Condition],
        subject: Subject,
        id: &str,
        mut may_act: impl FnMut(u32, i64, i64) -> bool,
    ) {
        for ((rule, condition), lane) in self.rules.iter().zip(conditions).zip(&self.outbox.lanes) {
            if !condition.holds(subject) {
                continue;
            }
            if (rule.cool_down).is_none_or(|length| may_act(rule.number, subject.time(), length)) {
                let notice = Notice::new(&rule.name, subject, id);
                lane.post(notice, self.patience, &self.outbox.stop);
            } else {
                lane.count_cooling_down();
            }
        }
    }
}
