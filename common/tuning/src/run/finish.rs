//! Turns the journal into the results: tables, model, manifest and report.

use portent_failure::Failure;
use portent_forecast::is_precise_enough;
use portent_model::Prediction;
use portent_results::folder::{self, replace};
use portent_results::journal::Journal;
use portent_results::tables::Tables;
use portent_results::{
    Best, Configuration, Manifest, PredictionRow, Scoring, Standing, Status, parquet,
};
use rayon::prelude::*;
use serde_json::json;

use super::drive::FLUSH_EVERY;
use super::{Outcome, Run, now};
use crate::deploy::Finished;
use crate::evidence;
use crate::machine::Ending;

/// The final model of the best search so far. It is kept, so that it need not be fitted again.
struct Leader {
    configuration: Configuration,
    score: f64,
    finished: Finished,
}

impl Run<'_> {
    pub(super) fn finish(
        &self,
        mut manifest: Manifest,
        journal: &Journal,
        ending: Ending,
    ) -> Result<Outcome, Failure> {
        let resumable = |failure| self.resumable(failure);
        let is_finished = matches!(ending, Ending::Finished);
        let tables = Tables {
            manifest: &manifest,
            journal,
            scoring: self.prepared.scoring,
        };
        let mut leader = None;
        let studies = tables.write(self.folder, self.experiment.studies.labels(), |bests| {
            // A run that is cut short should end quickly, and its best trials may yet change.
            if is_finished {
                self.try_on_holdout(bests, manifest.predictions, &mut leader);
            }
        });
        let studies = studies.map_err(resumable)?;
        let mut standing = Standing::default();
        studies.iter().for_each(|(_, study)| standing.add(study));

        let failure;
        (manifest.status, manifest.error, failure) = self.verdict(ending, &standing);
        manifest.trials = standing.trials;
        manifest.best = standing.best.as_deref().cloned();
        let mut finished = None;
        if let Some(best) = manifest.best.as_ref().filter(|_| is_finished) {
            let known = leader.filter(|leader| leader.configuration == best.configuration);
            let finish = || {
                self.prepared
                    .finish(self.experiment, &best.configuration, manifest.predictions)
            };
            let model = finished.insert(known.map_or_else(finish, |leader| Ok(leader.finished))?);
            // Without a [model] the file stays the same bytes from run to run, as released.
            model.model.run = (self.experiment.model.as_ref()).map(|_| manifest.run.clone());
            // The manifest has types of its own, with the same fields.
            manifest.evaluation =
                serde_json::from_value(json!(model.evaluation)).map_err(Failure::run)?;
        }
        manifest.warnings = self.warnings(&studies, &standing, finished.as_ref());
        if is_finished {
            manifest.finished_at.get_or_insert_with(now);
        }
        self.write_files(&manifest, finished.as_ref())
            .map_err(resumable)?;
        Ok(Outcome {
            folder: self.folder.to_owned(),
            manifest,
            studies,
            failure,
        })
    }

    fn try_on_holdout(
        &self,
        bests: Vec<&mut Best>,
        every_forecast: bool,
        leader: &mut Option<Leader>,
    ) {
        let (experiment, prepared) = (self.experiment, self.prepared);
        if prepared.examples.is_none() {
            let holdout_mcc = |best: &Best| prepared.holdout_mcc(experiment, &best.configuration);
            return bests
                .into_par_iter()
                .for_each(|best| best.holdout_mcc = holdout_mcc(best));
        }
        // Each of these fits a final model on all threads, so they go one by one.
        let mut known: Vec<(Configuration, Option<f64>)> = Vec::new();
        for best in bests
            .into_iter()
            .filter(|_| prepared.holdout_matches.is_some())
        {
            let (configuration, score) = (best.configuration, best.score);
            if let Some(&(_, mcc)) = known.iter().find(|(tried, _)| *tried == configuration) {
                best.holdout_mcc = mcc;
                continue;
            }
            let leads = leader.as_ref().is_none_or(|leader| score > leader.score);
            let finished = prepared
                .finish(experiment, &configuration, every_forecast && leads)
                .ok();
            best.holdout_mcc = finished.as_ref().and_then(Finished::holdout_mcc);
            known.push((configuration, best.holdout_mcc));
            if leads {
                *leader = finished.map(|finished| Leader {
                    configuration,
                    score,
                    finished,
                });
            }
        }
    }

    /// The manifest's `status` and `error`, and what the run fails with.
    fn verdict(
        &self,
        ending: Ending,
        standing: &Standing,
    ) -> (Status, Option<String>, Option<Failure>) {
        let (failure, cause) = match ending {
            Ending::Finished if standing.best.is_some() => return (Status::Complete, None, None),
            Ending::Interrupted => {
                let cause = format!("interrupted; the tables hold {} trials", standing.trials);
                let failure = self.resumable(Failure::interrupted(cause));
                return (Status::Interrupted, None, Some(failure));
            }
            Ending::Stopped(cause) => (self.resumable(Failure::run(&cause)), cause),
            Ending::Finished => {
                let (cause, help) = no_model(standing, &self.prepared.scoring);
                (Failure::run(&cause).help(help), cause)
            }
        };
        (Status::Failed, Some(cause), Some(failure))
    }

    /// A manifest says that a run is finished only once all that `report` needs is there.
    fn write_files(&self, manifest: &Manifest, finished: Option<&Finished>) -> Result<(), Failure> {
        let is_finished = manifest.finished_at.is_some();
        let best = manifest.best.as_ref().map(|best| best.configuration);
        if let Some(finished) = finished {
            replace(&self.folder.join(folder::MODEL), &finished.model.to_json())?;
            if manifest.predictions {
                self.write_predictions(&finished.predictions, finished.model.threshold)?;
            }
        }
        let has_report = is_finished && !self.machine.options.no_report;
        if has_report {
            evidence::gather(self.experiment, self.prepared, best.zip(finished))?
                .write(self.folder)?;
        }
        manifest.write(self.folder)?;
        if has_report {
            portent_report::render(self.folder)?;
        }
        if self.machine.started.elapsed() > FLUSH_EVERY {
            folder::flush(self.folder)?;
        }
        Ok(())
    }

    fn write_predictions(&self, predictions: &[Prediction], threshold: f64) -> Result<(), Failure> {
        let dataset = &self.prepared.dataset;
        let rows = predictions.iter().map(|prediction| {
            let (event, eta) = (&dataset.events[prediction.event as usize], prediction.eta);
            PredictionRow {
                event: prediction.event.into(),
                key: dataset.key_of(event),
                time: dataset.has_time.then_some(event.time),
                fold: prediction.fold.map(u64::from),
                probability: prediction.probability,
                positive: prediction.probability > threshold,
                wait: prediction.wait,
                eta: [eta.low, eta.median, eta.high],
            }
        });
        parquet::write(&self.folder.join(folder::PREDICTIONS), rows)
    }
}

/// Why a finished run has no best trial, and the way out.
pub fn no_model(standing: &Standing, scoring: &Scoring) -> (String, String) {
    if standing.failed == standing.trials {
        let cause = "every trial failed, so there is no model".to_owned();
        return (cause, standing.first_error.clone().unwrap_or_default());
    }
    let precision = scoring
        .min_precision
        .map(|least| format!("reaches min_precision = {least}"));
    let alerts = scoring
        .alerts_per_day
        .map(|most| format!("keeps within alerts_per_day = {most}"));
    let limits = Vec::from_iter(precision.into_iter().chain(alerts)).join(" and ");
    let help = match standing.highest_precision {
        highest if is_precise_enough(highest, scoring.min_precision) => {
            "allow more alerts, or a higher threshold".to_owned()
        }
        Some(highest) => format!(
            "the highest precision is {highest:.4}: ask for less, or give the model more features"
        ),
        None => "no trial made a positive forecast: allow a lower threshold".to_owned(),
    };
    (format!("no trial {limits}, so there is no model"), help)
}
