//! Turns the journal into the results: tables, model, manifest and report.

use portent_failure::Failure;
use portent_model::ModelFile;
use portent_results::folder::{self, replace};
use portent_results::journal::Journal;
use portent_results::tables::Tables;
use portent_results::{Configuration, Manifest, Standing, Status};

use super::drive::{Ending, FLUSH_EVERY};
use super::{Outcome, Run, now};
use crate::evidence;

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
            // A run that is cut short should end quickly, and its best trials may yet change.
            holdout_mcc: &|best| is_finished.then(|| self.prepared.holdout_mcc(best))?,
        };
        let studies = tables.write(self.folder, self.experiment.studies.labels());
        let studies = studies.map_err(resumable)?;
        let mut standing = Standing::default();
        studies.iter().for_each(|(_, study)| standing.add(study));

        let failure;
        (manifest.status, manifest.error, failure) = self.verdict(ending, &standing);
        manifest.trials = standing.trials;
        manifest.best = standing.best.as_deref().cloned();
        manifest.warnings = self.warnings(&studies, &standing);
        if is_finished {
            manifest.finished_at.get_or_insert_with(now);
        }
        self.write_files(&manifest).map_err(resumable)?;
        Ok(Outcome {
            folder: self.folder.to_owned(),
            manifest,
            studies,
            failure,
        })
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
                let (cause, help) = no_model(standing, self.experiment.score.min_precision);
                (Failure::run(&cause).help(help), cause)
            }
        };
        (Status::Failed, Some(cause), Some(failure))
    }

    /// A manifest says that a run is finished only once all that `report` needs is there.
    fn write_files(&self, manifest: &Manifest) -> Result<(), Failure> {
        let is_finished = manifest.finished_at.is_some();
        let best = manifest.best.as_ref().map(|best| best.configuration);
        if let Some(best) = best.filter(|_| is_finished) {
            self.write_model(best)?;
        }
        let has_report = is_finished && !self.machine.options.no_report;
        if has_report {
            evidence::gather(self.experiment, self.prepared, best)?.write(self.folder)?;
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

    fn write_model(&self, best: Configuration) -> Result<(), Failure> {
        let (experiment, prepared) = (self.experiment, self.prepared);
        let best = best.markov().expect("a best trial has a threshold");
        let model = ModelFile::new(
            &experiment.name,
            &experiment.recogniser,
            &prepared.dataset,
            &prepared.alphabet,
            best,
            prepared.validator.tree(None, best.training()),
        );
        replace(&self.folder.join(folder::MODEL), &model.to_json())
    }
}

/// Why a finished run has no best trial, and the way out.
fn no_model(standing: &Standing, min_precision: Option<f64>) -> (String, String) {
    let Some(least) = min_precision.filter(|_| standing.failed < standing.trials) else {
        let cause = "every trial failed, so there is no model".to_owned();
        return (cause, standing.first_error.clone().unwrap_or_default());
    };
    let help = match standing.highest_precision {
        Some(highest) => format!(
            "the highest precision is {highest:.4}: ask for less, or give the model more features"
        ),
        None => "no trial made a positive forecast: allow a lower threshold".to_owned(),
    };
    let cause = format!("no trial reaches min_precision = {least}, so there is no model");
    (cause, help)
}
