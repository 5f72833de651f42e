//! Writes the four tables from the journal, search by search and trial by trial. They depend on
//! what the journal holds, and not on the order in which it came.

use std::path::Path;

use portent_failure::Failure;
use portent_forecast::Validator;
use rayon::prelude::*;

use super::Standing;
use super::columns::{FoldRow, Origin, SearchRow, SurfaceRow, TrialRow};
use super::parquet::Writer;
use crate::experiment::{PlannedSearch, Scoring};
use crate::journal::Journal;

/// So many searches' best models are tried on the holdout together.
const SEARCHES_AT_ONCE: usize = 256;

pub struct Tables<'a> {
    pub run: &'a str,
    pub experiment: &'a str,
    pub searches: &'a [PlannedSearch],
    pub journal: &'a Journal,
    pub scoring: Scoring,
    pub min_precision: Option<f64>,
    /// Without one, `holdout_mcc` stays null.
    pub holdout: Option<&'a Validator>,
}

impl<'a> Tables<'a> {
    /// Returns how each study did, in the file's order.
    pub fn write(&self, folder: &Path) -> Result<Vec<(&'a str, Standing)>, Failure> {
        let mut trials = Writer::create(folder)?;
        let mut folds = Writer::create(folder)?;
        let mut searches = Writer::create(folder)?;
        let mut surface = Writer::create(folder)?;
        let mut studies: Vec<(&str, Standing)> = Vec::new();
        for first in (0..self.searches.len()).step_by(SEARCHES_AT_ONCE) {
            let mut rows = Vec::new();
            for id in (first..self.searches.len()).take(SEARCHES_AT_ONCE) {
                let standing = self.write_trials(id, &mut trials, &mut folds)?;
                rows.push(self.write_end(id, standing, &mut surface)?);
            }
            self.try_on_holdout(&mut rows);
            for row in rows {
                let study = row.origin.search.study.as_str();
                match studies.last_mut() {
                    Some((name, standing)) if *name == study => standing.add(&row.standing),
                    _ => studies.push((study, row.standing.clone())),
                }
                searches.push(row)?;
            }
        }
        trials.finish()?;
        folds.finish()?;
        searches.finish()?;
        surface.finish()?;
        Ok(studies)
    }

    fn origin(&self, search: usize) -> Origin<'a> {
        Origin {
            run: self.run,
            experiment: self.experiment,
            search: &self.searches[search],
        }
    }

    fn write_trials(
        &self,
        search: usize,
        trials: &mut Writer<TrialRow<'a>>,
        folds: &mut Writer<FoldRow<'a>>,
    ) -> Result<Standing, Failure> {
        let origin = self.origin(search);
        let mut standing = Standing::default();
        for trial in self.journal.trials(search) {
            let trial = trial?;
            let totals = trial.totals(&self.scoring);
            let name = &origin.search.name;
            standing.count(name, &trial, totals.as_ref(), self.min_precision);
            let measured = trial.result.iter().flat_map(|result| &result.folds);
            for (index, &fold) in measured.enumerate() {
                folds.push(FoldRow {
                    origin,
                    trial: trial.index,
                    index,
                    fold,
                })?;
            }
            trials.push(TrialRow {
                origin,
                totals,
                best_so_far: standing.score(),
                estimated_score: self.journal.estimate(&trial),
                trial,
            })?;
        }
        Ok(standing)
    }

    /// Writes a search's surface, and returns its own row.
    fn write_end(
        &self,
        search: usize,
        standing: Standing,
        surface: &mut Writer<SurfaceRow<'a>>,
    ) -> Result<SearchRow<'a>, Failure> {
        let origin = self.origin(search);
        let end = self.journal.end(search)?;
        for &(point, mean, sd) in end.iter().flat_map(|end| &end.surface) {
            surface.push(SurfaceRow {
                origin,
                point,
                mean,
                sd,
            })?;
        }
        Ok(SearchRow {
            origin,
            standing,
            stop_reason: end.as_ref().map(|end| end.reason),
            estimate: end.and_then(|end| end.estimate),
        })
    }

    fn try_on_holdout(&self, rows: &mut [SearchRow<'_>]) {
        let Some(validator) = self.holdout else {
            return;
        };
        let rows = rows.par_iter_mut();
        rows.filter_map(|row| row.standing.best.as_mut())
            .for_each(|best| {
                let confusion = validator.holdout(best.configuration).ok().flatten();
                best.holdout_mcc = confusion.map(|confusion| confusion.mcc());
            });
    }
}
