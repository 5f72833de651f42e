//! Turns the journal into the results: tables, model, manifest, report and closing table.

use std::io::{self, Write};

use portent_events::model::Model;
use portent_failure::{Failure, printable};
use portent_forecast::Configuration;

use super::closing;
use super::drive::{Ending, FLUSH_EVERY};
use super::{Run, now};
use crate::experiment::PlannedSearch;
use crate::journal::Journal;
use crate::report;
use crate::results::tables::Tables;
use crate::results::{Manifest, Standing, Status, folder, replace};

impl Run<'_> {
    pub(super) fn finish(
        &self,
        mut manifest: Manifest,
        searches: &[PlannedSearch],
        journal: &Journal,
        ending: Ending,
    ) -> Result<(), Failure> {
        let is_finished = matches!(ending, Ending::Finished);
        // A run that is cut short should end quickly, and its best trials may yet change.
        let has_holdout = is_finished && self.prepared.holdout_matches.is_some();
        let tables = Tables {
            run: &manifest.run,
            experiment: &self.experiment.name,
            searches,
            journal,
            scoring: self.prepared.scoring,
            min_precision: self.experiment.score.min_precision,
            holdout: has_holdout.then_some(&self.prepared.validator),
        };
        let studies = tables
            .write(self.folder)
            .map_err(|failure| self.resumable(failure))?;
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
        self.write_files(&manifest)
            .map_err(|failure| self.resumable(failure))?;

        // A reader who has left must not turn a failed run's exit code into 0.
        let printed = self.print(&manifest, &closing::table(&studies, has_holdout));
        failure.map_or_else(|| Ok(printed?), Err)
    }

    /// The manifest's `status` and `error`, and what the command fails with.
    fn verdict(
        &self,
        ending: Ending,
        standing: &Standing,
    ) -> (Status, Option<String>, Option<Failure>) {
        let (cause, help) = match ending {
            Ending::Finished if standing.best.is_some() => return (Status::Complete, None, None),
            Ending::Interrupted => {
                let cause = format!("interrupted; the tables hold {} trials", standing.trials);
                let failure = Failure::interrupted(cause).help(self.how_to_resume());
                return (Status::Interrupted, None, Some(failure));
            }
            Ending::Stopped(cause) => (cause, self.how_to_resume()),
            Ending::Finished => no_model(standing, self.experiment.score.min_precision),
        };
        let failure = Failure::run(&cause).help(help);
        (Status::Failed, Some(cause), Some(failure))
    }

    fn warnings(&self, studies: &[(&str, Standing)], standing: &Standing) -> Vec<String> {
        let mut warnings = self.prepared.warnings(self.experiment);
        let reading = &self.prepared.dataset.reading;
        warnings.extend(reading.notes.iter().cloned());
        if reading.skipped_rows > 0 {
            warnings.push(format!(
                "bad rows skipped: {}. manifest.json lists them under reading.skipped",
                reading.skipped_rows
            ));
        }
        if let Some(error) = &standing.first_error {
            let Standing { failed, trials, .. } = standing;
            warnings.push(format!(
                "{failed} of {trials} trials failed. The first: {error}"
            ));
        }
        // A holdout without matches has an MCC of 0 whatever the model, and a warning of its own.
        if let Some(matches @ 1..) = self.prepared.holdout_matches {
            warnings.extend(closing::holdout_warning(studies, matches));
        }
        warnings
    }

    /// A manifest says that a run is finished only once all that `report` needs is there.
    fn write_files(&self, manifest: &Manifest) -> Result<(), Failure> {
        let is_finished = manifest.finished_at.is_some();
        let best = manifest.best.as_ref().map(|best| best.configuration);
        if let Some(best) = best.filter(|_| is_finished) {
            self.write_model(best)?;
        }
        let has_report = is_finished && self.machine.writes_report;
        if has_report {
            report::store(self.folder, self.experiment, self.prepared, best)?;
        }
        manifest.write(self.folder)?;
        if has_report {
            report::render(self.folder)?;
        }
        if self.machine.started.elapsed() > FLUSH_EVERY {
            folder::flush(self.folder)?;
        }
        Ok(())
    }

    fn write_model(&self, best: Configuration) -> Result<(), Failure> {
        let (experiment, prepared) = (self.experiment, self.prepared);
        let model = Model::new(
            &experiment.name,
            &experiment.recogniser,
            (&experiment.data, &experiment.define, &experiment.pattern),
            &prepared.dataset,
            &prepared.alphabet,
            best,
            prepared.validator.tree(None, best.training()),
        );
        replace(&self.folder.join(folder::MODEL), &model.to_json())
    }

    fn print(&self, manifest: &Manifest, table: &str) -> io::Result<()> {
        let (name, counts) = (manifest.name(), manifest.dataset);
        let kind = if self.experiment.data.simulate.is_some() {
            "simulated "
        } else {
            ""
        };
        let mut text = format!(
            "{name}: {} {kind}events, {} matches\n\n{table}\n",
            counts.events, counts.matches
        );
        for warning in &manifest.warnings {
            text += &format!("warning: {warning}\n");
        }
        if let Some(best) = &manifest.best {
            text += &format!("Best: trial {} of {}\n", best.trial, best.search);
        }
        text += &format!("Results: {}\n", self.folder.display());
        io::stdout().write_all(printable(&text).as_bytes())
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
