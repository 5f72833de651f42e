//! What becomes of the engines' outcomes: lines for the sink, KPIs, notices, and warnings.

use std::fmt::Display;

use portent_events::format_time;
use portent_live::Entry;
use portent_model::engine::{CoolDownList, LONGEST_KEY, Outcome};

use crate::rules::{Condition, Reading, Rules, Subject, Tracker};
use crate::throttle::Throttle;

/// An output has the id of the row that made it due.
#[derive(Clone, Copy)]
pub enum Id<'a> {
    Entry(&'a str),
    /// A partition, and an offset in it.
    Message(i32, i64),
    /// The row's number since the start.
    Number(u64),
}

/// Where the lines of some rows have their ids from.
#[derive(Clone, Copy)]
pub enum Ids<'a> {
    Entries(&'a [Entry]),
    Messages(i32, &'a [i64]),
    Numbers,
}

impl<'a> Ids<'a> {
    #[inline]
    pub fn of(self, line: usize, number: u64) -> Id<'a> {
        match self {
            Self::Entries(entries) => Id::Entry(&entries[line].id),
            Self::Messages(partition, offsets) => Id::Message(partition, offsets[line]),
            Self::Numbers => Id::Number(number),
        }
    }

    pub fn partition(self) -> i32 {
        match self {
            Self::Messages(partition, _) => partition,
            Self::Entries(_) | Self::Numbers => 0,
        }
    }
}

impl Id<'_> {
    /// Replaces the text with this id.
    #[inline]
    pub fn spell(self, text: &mut String) {
        let mut digits = itoa::Buffer::new();
        text.clear();
        match self {
            Id::Entry(id) => text.push_str(id),
            Id::Number(number) => text.push_str(digits.format(number)),
            Id::Message(partition, offset) => {
                text.push_str(digits.format(partition));
                text.push('-');
                text.push_str(digits.format(offset));
            }
        }
    }
}

#[derive(Default)]
pub struct Outputs {
    pub rules: Option<Rules>,
    /// Whether every forecast gets a line.
    pub all: bool,
    /// The lines that the sink has not had yet.
    pub lines: Vec<u8>,
    pub line_count: u64,
    /// The KPIs' values that the metrics have not had yet.
    pub readings: Vec<Reading>,
    pub bad: u64,
    skips: Throttle,
    id: String,
}

impl Outputs {
    pub fn new(rules: Option<Rules>, all: bool) -> Self {
        Self {
            rules,
            all,
            ..Self::default()
        }
    }

    #[inline]
    pub fn take(&mut self, outcome: Outcome, feeds_kpis: bool, id: Id, tracker: &mut Tracker) {
        match outcome {
            Outcome::Output(output, mut cool_downs) => {
                if feeds_kpis && tracker.has_kpis() {
                    self.end_periods(output.time, || output.recent_mcc(), id, tracker);
                    tracker.count(output);
                }
                let is_printed = self.all || output.is_news();
                if is_printed || self.rules.is_some() {
                    id.spell(&mut self.id);
                }
                if is_printed {
                    self.print(Subject::Event(output));
                }
                if let Some(rules) = &self.rules {
                    let may_act =
                        |rule, time, length| cool_downs.list().try_start(rule, time, length);
                    rules.apply(
                        &mut tracker.conditions,
                        Subject::Event(output),
                        &self.id,
                        may_act,
                    );
                }
            }
            Outcome::Late { key, time } => self.skips.warn(format_args!(
                "skipped a late event: key {key:?} at {} is out of time order",
                format_time(time)
            )),
            Outcome::LongKey => self.skip(format_args!("its key is over {LONGEST_KEY} bytes")),
            Outcome::TimeGoesBack if feeds_kpis => {
                tracker.kpis.iter_mut().for_each(|kpi| kpi.start_over())
            }
            Outcome::TimeGoesBack => {}
        }
    }

    /// Gives the KPIs' values for the periods that end by `time`.
    #[inline]
    pub fn end_periods(
        &mut self,
        time: Option<i64>,
        recent_mcc: impl Fn() -> Option<f64>,
        id: Id,
        tracker: &mut Tracker,
    ) {
        let (conditions, Some(time)) = (&mut tracker.conditions, time) else {
            return;
        };
        for kpi in tracker.kpis.iter_mut().filter(|kpi| kpi.is_due(time)) {
            kpi.pass_time(time, recent_mcc(), |reading, cool_downs| {
                self.give(reading, cool_downs, id, conditions);
            });
        }
    }

    /// Gives them for the periods that are still open.
    pub fn end_last_periods(&mut self, recent_mcc: Option<f64>, id: Id, tracker: &mut Tracker) {
        for kpi in &mut tracker.kpis {
            kpi.end_period(recent_mcc, &mut |reading, cool_downs| {
                self.give(reading, cool_downs, id, &mut tracker.conditions);
            });
        }
    }

    fn give(
        &mut self,
        reading: Reading,
        cool_downs: &mut CoolDownList,
        id: Id,
        conditions: &mut [Condition],
    ) {
        id.spell(&mut self.id);
        self.print(Subject::Kpi(&reading));
        if let Some(rules) = &self.rules {
            let may_act = |rule, time, length| cool_downs.try_start(rule, time, length);
            rules.apply(conditions, Subject::Kpi(&reading), &self.id, may_act);
        }
        self.readings.push(reading);
    }

    #[inline]
    fn print(&mut self, subject: Subject) {
        subject.write(&self.id, &mut self.lines);
        self.lines.push(b'\n');
        self.line_count += 1;
    }

    pub fn skip(&mut self, cause: impl Display) {
        self.bad += 1;
        self.skips
            .warn(format_args!("skipped a bad event: {cause}"));
    }
}
