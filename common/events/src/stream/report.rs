//! What a stream asks of its caller, and what it tells it.

use portent_pattern::internal::Compiled;

use crate::recognise::{Registers, Seen, Values};
use crate::{KeyState, Recognised, Value};

/// The caller's table of keys, and its ear for what becomes of each row.
pub trait Keys {
    fn find(&mut self, key: &str) -> Option<&mut KeyState>;

    /// Adds a key that [`Self::find`] did not know.
    fn insert(&mut self, key: &str, state: KeyState);

    /// `Event`, `Violation`, `Stopped`, `Match` and `NoMatch` directly follow the finding or inserting of their key.
    fn report(&mut self, key: &str, time: i64, report: Report);
}

#[derive(Clone, Copy)]
pub enum Report<'a> {
    /// A real event, or a timer's.
    Event(Recognised, Seen, Shown<'a>),
    /// An event breaks the constraint of this name. It comes before the event's own report.
    Violation(&'a str, Shown<'a>),
    /// An earlier event is known to be a match, now that its late values are due.
    Match(Shown<'a>),
    /// An earlier event is known to be none. Each of a key's events gets this or `Match`, in order.
    NoMatch,
    /// Dropped by `after_match = "stop"`.
    Stopped,
    /// Dropped by `filter`, `every` or `unique`.
    Ignored,
    /// Older than its key's latest event or, where order matters, out of the stream's order.
    Late,
    /// It brought an earlier event's late values.
    Supplied,
    /// The first event was a stray, and the stream's time goes back to this one.
    TimeGoesBack,
}

/// The values at the event that is reported.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub(super) compiled: &'a Compiled,
    pub(super) registers: &'a Registers,
    /// Whether the event's late values are due, so that the real ones may be shown.
    pub(super) is_settled: bool,
}

impl<'a> Shown<'a> {
    /// One of the columns or definitions that the recogniser was asked to show.
    pub fn column(&self, column: usize) -> Value<&'a str> {
        self.registers.value(match self.is_settled {
            true => self.compiled.shown[column].node,
            false => self.compiled.seen_shown[column],
        })
    }
}

/// The recogniser's inputs at one event.
pub trait InputValues {
    /// One that is a number or a truth value. NaN is missing.
    fn number(&self, input: usize) -> f32;

    fn text(&self, input: usize) -> Option<&str>;
}

impl InputValues for Shown<'_> {
    #[inline]
    fn number(&self, input: usize) -> f32 {
        match self.registers.single(self.compiled.inputs[input].node) {
            number if number.is_finite() => number,
            _ => f32::NAN,
        }
    }

    #[inline]
    fn text(&self, input: usize) -> Option<&str> {
        let text = self.registers.text(self.compiled.inputs[input].node);
        text.filter(|text| !text.is_empty())
    }
}
