//! Lets a scenario's actors take turns in time order, and hands out their rows as CSV bytes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, BufRead, Cursor, Read};

use super::Drift;
use super::dice::Dice;

pub(super) const MINUTE: i64 = 60;
pub(super) const HOUR: i64 = 60 * MINUTE;
pub(super) const DAY: i64 = 24 * HOUR;

/// 1 October 2015, the first day of the Brest data, in Unix seconds.
const START: i64 = 1_443_657_600;
const CHUNK_BYTES: usize = 1 << 16;

pub(super) trait Actor: Sized {
    const HEADER: &str;

    fn everyone(dice: &mut Dice) -> Vec<Self>;

    /// Seconds from the start to the actor's first turn.
    fn first_wait(&self, dice: &mut Dice) -> i64;

    /// Writes one row or none, and returns the seconds until the actor's next turn. `drift` is how
    /// far the behaviour has changed, from 0 to 1.
    fn act(&mut self, now: i64, drift: f64, dice: &mut Dice, row: &mut Row<'_>) -> i64;
}

/// Writes each cell with a comma after it; the crowd turns the last comma into the line's end.
pub(super) struct Row<'a>(&'a mut Vec<u8>);

impl Row<'_> {
    pub fn text(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
        self.0.push(b',');
    }

    pub fn whole(&mut self, value: i64) {
        self.text(itoa::Buffer::new().format(value));
    }

    pub fn decimal(&mut self, value: f64, places: u32) {
        let scale = 10u64.pow(places);
        let units = (value.abs() * scale as f64 + 0.5) as u64;
        if value < 0.0 && units > 0 {
            self.0.push(b'-');
        }
        let mut digits = itoa::Buffer::new();
        self.0
            .extend_from_slice(digits.format(units / scale).as_bytes());
        // A leading 1 keeps the fraction's zeros, and then gives way to the point.
        let point = self.0.len();
        self.text(digits.format(scale + units % scale));
        self.0[point] = b'.';
    }
}

pub(super) struct Crowd<A> {
    actors: Vec<A>,
    turns: BinaryHeap<Reverse<(i64, usize)>>,
    dice: Dice,
    drift: Drift,
    rows_left: u64,
    chunk: Cursor<Vec<u8>>,
}

impl<A: Actor> Crowd<A> {
    pub fn new(seed: u64, rows: u64, drift: Drift) -> Self {
        let mut dice = Dice::new(seed);
        let actors = A::everyone(&mut dice);
        let turns = (actors.iter().enumerate())
            .map(|(index, actor)| Reverse((START + actor.first_wait(&mut dice), index)))
            .collect();
        Self {
            actors,
            turns,
            dice,
            drift,
            rows_left: rows,
            chunk: Cursor::new(format!("{}\n", A::HEADER).into_bytes()),
        }
    }

    fn refill(&mut self) {
        self.chunk.set_position(0);
        let chunk = self.chunk.get_mut();
        chunk.clear();
        while self.rows_left > 0
            && chunk.len() < CHUNK_BYTES
            && let Some(mut turn) = self.turns.peek_mut()
        {
            let Reverse((now, index)) = *turn;
            let drift = self.drift.level(now - START);
            let wait = self.actors[index].act(now, drift, &mut self.dice, &mut Row(chunk));
            *turn = Reverse((now + wait.max(1), index));
            if let Some(last @ b',') = chunk.last_mut() {
                *last = b'\n';
                self.rows_left -= 1;
            }
        }
    }
}

impl<A: Actor> Read for Crowd<A> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.fill_buf()?.is_empty() {
            self.refill();
        }
        self.chunk.read(buffer)
    }
}
