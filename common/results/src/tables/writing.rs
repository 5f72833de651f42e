//! Writes the four tables from the journal, search by search and trial by trial. They depend on
//! what the journal holds, and not on the order in which it came.

use std::path::Path;
use std::sync::Arc;

use portent_failure::Failure;

use super::Table;
use super::columns::{FoldRow, Origin, SearchLabel, SearchRow, SurfaceRow, TrialRow};
use crate::journal::Journal;
use crate::parquet::Writer;
use crate::{Best, Manifest, Scoring, Standing};

/// So many searches' best models are tried on the holdout together.
const SEARCHES_AT_ONCE: usize = 256;

pub struct Tables<'a> {
    pub manifest: &'a Manifest,
    pub journal: &'a Journal,
    pub scoring: Scoring,
}

impl Tables<'_> {
    /// Returns how each study did. `labels` names all the run's searches, in order, and
    /// `try_on_holdout` fills in the `holdout_mcc` of some searches' best trials.
    pub fn write(
        &self,
        folder: &Path,
        labels: impl Iterator<Item = SearchLabel>,
        mut try_on_holdout: impl FnMut(Vec<&mut Best>),
    ) -> Result<Vec<(String, Standing)>, Failure> {
        let mut trials = Writer::create(&Table::Trials.path(folder))?;
        let mut folds = Writer::create(&Table::Folds.path(folder))?;
        let mut searches = Writer::create(&Table::Searches.path(folder))?;
        let mut surface = Writer::create(&Table::Surface.path(folder))?;
        let mut studies: Vec<(String, Standing)> = Vec::new();
        let mut labels = labels.enumerate().peekable();
        while labels.peek().is_some() {
            let mut rows = Vec::new();
            for (id, search) in labels.by_ref().take(SEARCHES_AT_ONCE) {
                let origin = Arc::new(Origin {
                    run: self.manifest.run.clone(),
                    experiment: self.manifest.name().to_owned(),
                    search,
                });
                let standing = self.write_trials(id, &origin, &mut trials, &mut folds)?;
                rows.push(self.write_end(id, origin, standing, &mut surface)?);
            }
            let bests = rows
                .iter_mut()
                .filter_map(|row| row.standing.best.as_deref_mut());
            try_on_holdout(bests.collect());
            for row in rows {
                let study = &row.origin.search.study;
                match studies.last_mut() {
                    Some((name, standing)) if name == study => standing.add(&row.standing),
                    _ => studies.push((study.clone(), row.standing.clone())),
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

    fn write_trials(
        &self,
        search: usize,
        origin: &Arc<Origin>,
        trials: &mut Writer<TrialRow>,
        folds: &mut Writer<FoldRow>,
    ) -> Result<Standing, Failure> {
        let mut standing = Standing::default();
        for trial in self.journal.trials(search) {
            let trial = trial?;
            let totals = trial.totals(&self.scoring);
            standing.count(&origin.search.name, &trial, totals.as_ref());
            let measured = trial.result.iter().flat_map(|result| &result.folds);
            for (index, &fold) in measured.enumerate() {
                folds.push(FoldRow {
                    origin: Arc::clone(origin),
                    trial: trial.index,
                    index,
                    fold,
                })?;
            }
            trials.push(TrialRow {
                origin: Arc::clone(origin),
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
        origin: Arc<Origin>,
        standing: Standing,
        surface: &mut Writer<SurfaceRow>,
    ) -> Result<SearchRow, Failure> {
        let end = self.journal.end(search)?;
        for &(configuration, mean, sd) in end.iter().flat_map(|end| &end.surface) {
            surface.push(SurfaceRow {
                origin: Arc::clone(&origin),
                configuration,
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
}
