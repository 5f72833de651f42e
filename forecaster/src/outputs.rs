//! What becomes of the engine's outcomes: lines for the sink, notices, and warnings.

use std::fmt::Display;

use portent_events::format_time;
use portent_model::engine::{LONGEST_KEY, Outcome};

use crate::rules::Rules;
use crate::throttle::Throttle;

/// An output has the id of the row that made it due.
#[derive(Clone, Copy)]
pub enum Id<'a> {
    Entry(&'a str),
    /// The row's number since the start.
    Number(u64),
}

#[derive(Default)]
pub struct Outputs {
    pub rules: Option<Rules>,
    /// Whether every forecast gets a line.
    pub all: bool,
    /// The lines that the sink has not had yet.
    pub lines: Vec<u8>,
    pub bad: u64,
    pub skips: Throttle,
}

impl Outputs {
    #[inline]
    pub fn take(&mut self, outcome: Outcome, id: Id) {
        match outcome {
            Outcome::Output(output, cool_downs) => {
                let is_wanted = self.all || output.is_news();
                if !is_wanted && self.rules.is_none() {
                    return;
                }
                let mut digits = itoa::Buffer::new();
                let id = match id {
                    Id::Entry(id) => id,
                    Id::Number(number) => digits.format(number),
                };
                if is_wanted {
                    output.write(id, &mut self.lines);
                    self.lines.push(b'\n');
                }
                if let Some(rules) = &mut self.rules {
                    rules.apply(output, id, cool_downs);
                }
            }
            Outcome::Late { key, time } => self.skips.warn(format_args!(
                "skipped a late event: key {key:?} at {} is out of time order",
                format_time(time)
            )),
            Outcome::LongKey => self.skip(format_args!("its key is over {LONGEST_KEY} bytes")),
        }
    }

    pub fn skip(&mut self, cause: impl Display) {
        self.bad += 1;
        self.skips
            .warn(format_args!("skipped a bad event: {cause}"));
    }
}
