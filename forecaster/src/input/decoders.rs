//! The same lines, decoded for each model. Each has its own key, columns and spellings, so a row
//! that is bad for one may be good for another.

use std::sync::Arc;

use portent_failure::Failure;
use portent_model::Deployment;
use portent_read::{Batch, DataError, Feed, Received};

use crate::service::Service;

/// Each model's decoder, after the hash of the model that it was opened for.
#[derive(Default)]
pub struct Decoders(Vec<(String, Feed)>);

impl Decoders {
    /// Opens a decoder for each model that has none yet.
    pub fn follow(
        &mut self,
        models: &[Arc<Deployment>],
        open: impl Fn(&Deployment) -> Result<Feed, Failure>,
    ) -> Result<&mut Self, Failure> {
        for (index, model) in models.iter().enumerate() {
            match self.0.get_mut(index) {
                Some((hash, _)) if *hash == model.hash => {}
                Some(old) => *old = (model.hash.clone(), open(model)?),
                None => self.0.push((model.hash.clone(), open(model)?)),
            }
        }
        Ok(self)
    }

    pub fn have_header(&self) -> bool {
        self.0.iter().any(|(_, feed)| feed.has_header())
    }

    pub fn decode(&mut self, mut decode: impl FnMut(&mut Feed) -> Received) -> Rows {
        Rows::new(self.0.iter_mut().map(|(_, feed)| decode(feed)).collect())
    }
}

/// What each model made of some lines.
pub struct Rows(Vec<Received>);

impl Rows {
    /// Logs the reader's warnings.
    pub fn new(received: Vec<Received>) -> Self {
        for warning in received.iter().flat_map(|one| &one.warnings) {
            tracing::warn!("{warning}");
        }
        Self(received)
    }

    /// What the main model made of them.
    pub fn main(&self) -> &Received {
        &self.0[0]
    }

    /// One error for each line that any model could not read, in order.
    pub fn take_bad(&mut self) -> Vec<DataError> {
        let mut bad = Vec::from_iter(self.0.iter_mut().flat_map(|one| one.decoded.bad.drain(..)));
        if self.0.len() > 1 {
            bad.sort_by_key(|error| error.line);
            bad.dedup_by_key(|error| error.line);
        }
        bad
    }

    /// How many lines stand above a header with the columns in another order, if there is one.
    pub fn new_header(&self) -> Option<usize> {
        self.0.iter().filter_map(|one| one.decoded.new_header).min()
    }

    /// The last line that any model read, and its time.
    pub fn last(&self) -> Option<(usize, i64)> {
        let last = |one: &Received| {
            Some((
                *one.lines.last()? as usize,
                *one.decoded.batch.times.last()?,
            ))
        };
        self.0.iter().filter_map(last).max()
    }

    /// Skips each of `count` messages that gave no event, under the name that `place` gives it.
    pub fn skip_unread(
        &mut self,
        count: usize,
        place: impl Fn(usize) -> String,
        service: &mut Service,
    ) {
        let mut bad = self.take_bad().into_iter().peekable();
        if self.0.iter().all(|one| one.lines.len() == count) {
            return;
        }
        for line in 0..count {
            let is_read = |one: &Received| one.lines.binary_search(&(line as u32)).is_ok();
            match bad.next_if(|error| error.line == Some(line as u64)) {
                Some(mut error) => {
                    (error.file, error.line) = (place(line), None);
                    service.skip(error);
                }
                None if self.0.iter().any(is_read) => {}
                None => service.skip(format!("{}: it is blank, or a header", place(line))),
            }
        }
    }

    /// Visits each model's row of each line, in the order of the lines. `visit` is given the line,
    /// how many good lines there are up to it, the model, and the row in its batch.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(usize, u64, usize, &Batch, usize)) -> u64 {
        let (mut next, mut count) = (vec![0; self.0.len()], 0);
        let line_at = |(one, &row): (&Received, &usize)| one.lines.get(row).copied();
        while let Some(line) = self.0.iter().zip(&next).filter_map(line_at).min() {
            count += 1;
            for (model, (one, row)) in self.0.iter().zip(&mut next).enumerate() {
                if one.lines.get(*row) == Some(&line) {
                    visit(line as usize, count, model, &one.decoded.batch, *row);
                    *row += 1;
                }
            }
        }
        count
    }
}
