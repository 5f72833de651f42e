//! Warnings at a bounded rate, so that a flood of bad input cannot fill a disk with logs.

use std::fmt::Display;
use std::time::{Duration, Instant};

const FIRST_FEW: u64 = 10;
const PAUSE: Duration = Duration::from_secs(5);

/// Logs the first few warnings of one kind, and then one every few seconds.
#[derive(Clone, Default)]
pub struct Throttle {
    logged: u64,
    unlogged: u64,
    latest: Option<Instant>,
}

impl Throttle {
    pub fn warn(&mut self, message: impl Display) {
        if self.logged >= FIRST_FEW && self.latest.is_some_and(|at| at.elapsed() < PAUSE) {
            self.unlogged += 1;
            return;
        }
        match self.unlogged {
            0 => tracing::warn!("{message}"),
            more => tracing::warn!("{message} (and {more} more since the last such warning)"),
        }
        *self = Self {
            logged: self.logged + 1,
            unlogged: 0,
            latest: Some(Instant::now()),
        };
    }
}
