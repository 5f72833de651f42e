//! Holds every output against the offline replay, by its id, which names the event behind it.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use foldhash::quality::FixedState;
use portent_failure::Failure;
use portent_model::Deployment;
use portent_model::engine::Output;

use crate::source::Events;

/// How many faults of each kind are shown in full.
const SHOWN: usize = 3;

/// How the target's ids name the events.
#[derive(Clone, Copy)]
pub enum Numbering {
    /// 1, 2, 3…
    FromOne,
    /// As above, but the target has had other events before.
    FromUnknown,
    /// The entry ids that the driver chose: this number, a dash, and 1, 2, 3…
    Entries(u64),
    /// The offsets of partition 0, from this one.
    Offsets(u64),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    /// No output was expected, and none came.
    Silent,
    Lost,
    Right,
    Wrong,
}

/// What came of one event. With timers or late columns, several outputs may have its id.
pub struct Answer {
    /// Where its outputs are among all that are expected.
    expected: Range<u32>,
    /// How many of those have come, in order.
    right: u32,
    pub verdict: Verdict,
    pub arrived: Option<Duration>,
    /// Right outputs after the first, which a restart may cause.
    pub repeats: u32,
}

pub struct Checker {
    /// One for each event.
    pub answers: Vec<Answer>,
    /// Outputs that name no event of the test.
    pub strays: u64,
    /// A hash of each expected line without its id, which is all that fits for millions.
    expected: Vec<u64>,
    last_expected: Option<usize>,
    /// The number that the target gave the first event.
    first_number: Option<u64>,
    shown_wrong: Vec<(Option<usize>, String)>,
}

impl Answer {
    fn among<'a>(&self, all: &'a [u64]) -> &'a [u64] {
        &all[self.expected.start as usize..self.expected.end as usize]
    }

    /// Takes a line, by its hash, and returns whether it is one of the event's outputs.
    fn take(&mut self, content: u64, all: &[u64], arrived: Duration) -> bool {
        let (come, to_come) = self.among(all).split_at(self.right as usize);
        if to_come.first() == Some(&content) {
            (self.right, self.arrived) = (self.right + 1, Some(arrived));
            if to_come.len() == 1 && self.verdict == Verdict::Lost {
                self.verdict = Verdict::Right;
            }
        } else if come.contains(&content) {
            self.repeats += 1;
        } else if !to_come.contains(&content) {
            self.arrived.get_or_insert(arrived);
            self.verdict = Verdict::Wrong;
            return false;
        }
        true
    }
}

impl Checker {
    pub fn new(events: &Events, deployment: &Arc<Deployment>, all: bool) -> Result<Self, Failure> {
        let silent = |_| Answer {
            expected: 0..0,
            right: 0,
            verdict: Verdict::Silent,
            arrived: None,
            repeats: 0,
        };
        let mut answers: Vec<_> = (0..events.len()).map(silent).collect();
        let (mut content, mut expected, mut last_expected) = (Vec::new(), Vec::new(), None);
        events.replay(deployment, |event, output| {
            if all || output.is_news() {
                content.clear();
                output.write_content(&mut content);
                let (own, at) = (&mut answers[event].expected, expected.len() as u32);
                *own = if last_expected == Some(event) {
                    own.start
                } else {
                    at
                }..at + 1;
                expected.push(hash(&content));
                answers[event].verdict = Verdict::Lost;
                last_expected = Some(event);
            }
        })?;
        if last_expected.is_none() {
            let cause = "these events give no output, so there is nothing to time or check";
            return Err(Failure::input(cause).about(&events.description));
        }
        Ok(Self {
            answers,
            expected,
            strays: 0,
            last_expected,
            first_number: None,
            shown_wrong: Vec::new(),
        })
    }

    pub fn has_seen_the_last(&self) -> bool {
        let last = self.last_expected.map(|event| &self.answers[event]);
        last.is_some_and(|answer| answer.verdict != Verdict::Lost)
    }

    pub fn check(&mut self, line: &[u8], numbering: Numbering, arrived: Duration) {
        let parts = str::from_utf8(line).ok().and_then(Output::split);
        let content = parts.map(|(content, _)| hash(content.as_bytes()));
        let event = parts.and_then(|(_, id)| self.event(id, numbering, content));
        match event.zip(content) {
            Some((event, content))
                if self.answers[event].take(content, &self.expected, arrived) =>
            {
                return;
            }
            Some(_) => {}
            None => self.strays += 1,
        }
        if self.shown_wrong.len() < SHOWN {
            let start = String::from_utf8_lossy(&line[..line.len().min(500)]);
            self.shown_wrong.push((event, start.into()));
        }
    }

    /// Lines that sum up what was lost or wrong, and show the first few. None if all was right.
    pub fn faults(
        &self,
        events: &Events,
        deployment: &Arc<Deployment>,
    ) -> Result<Vec<String>, Failure> {
        let judged =
            |verdict| (0..events.len()).filter(move |&e| self.answers[e].verdict == verdict);
        let lost = judged(Verdict::Lost).count();
        let wrong = judged(Verdict::Wrong).count() as u64 + self.strays;
        if lost == 0 && wrong == 0 {
            return Ok(Vec::new());
        }
        let shown_lost = judged(Verdict::Lost)
            .take(SHOWN)
            .map(|e| (Some(e), "nothing"));
        let shown_wrong = self.shown_wrong.iter().map(|(e, line)| (*e, &**line));
        let shown = shown_lost.chain(shown_wrong);
        let mut shown: Vec<_> = shown.map(|(event, came)| (event, came, None)).collect();
        events.replay(deployment, |event, output| {
            for (.., expected) in shown.iter_mut().filter(|(e, ..)| *e == Some(event)) {
                if !self.answers[event].expected.is_empty() {
                    output.write_content(expected.insert(Vec::new()));
                }
            }
        })?;

        let mut lines = vec![format!("outputs lost: {lost}, wrong: {wrong}")];
        for (event, came, expected) in shown {
            let expected = expected.map(|content| String::from_utf8_lossy(&content).into_owned());
            lines.push(event.map_or("no event".into(), |e| format!("event {}", e + 1)));
            lines.push(format!(
                "  expected {}",
                expected.map_or("nothing".into(), |e| e + "}")
            ));
            lines.push(format!("  got      {came}"));
        }
        Ok(lines)
    }

    fn event(&mut self, id: &str, numbering: Numbering, content: Option<u64>) -> Option<usize> {
        let (number, first): (u64, u64) = match numbering {
            Numbering::FromOne => (id.parse().ok()?, 1),
            Numbering::Entries(prefix) => {
                let (start, number) = id.split_once('-')?;
                (
                    number
                        .parse()
                        .ok()
                        .filter(|_| start.parse() == Ok(prefix))?,
                    1,
                )
            }
            Numbering::Offsets(first) => (id.strip_prefix("0-")?.parse().ok()?, first),
            Numbering::FromUnknown => {
                let number: u64 = id.parse().ok()?;
                if self.first_number.is_none() {
                    let mut early = self.answers.iter().take(10_000);
                    let event = early.position(|answer| {
                        answer.among(&self.expected).first() == content.as_ref()
                    })?;
                    self.first_number = number.checked_sub(event as u64);
                }
                (number, self.first_number?)
            }
        };
        let event = usize::try_from(number.checked_sub(first)?).ok()?;
        (event < self.answers.len()).then_some(event)
    }
}

fn hash(content: &[u8]) -> u64 {
    FixedState::default().hash_one(content)
}
