//! Turns the journal into the results: tables, model, manifest, report and closing table.

use std::io::{self, Write};

use jiff::Timestamp;
use portent_events::model::Model;
use portent_forecast::Configuration;

use super::Run;
use super::closing::{self, printable};
use super::drive::{Ending, FLUSH_EVERY};
use crate::experiment::PlannedSearch;
use crate::failure::Failure;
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

        let (status, cause) = self.verdict(ending, &standing);
        manifest.status = status;
        manifest.error = cause.clone().filter(|_| status == Status::Failed);
        manifest.trials = standing.trials;
        manifest.best = standing.best.as_deref().cloned();
        manifest.warnings = self.warnings(&studies, &standing);
        if is_finished {
            manifest.finished_at.get_or_insert_with(Timestamp::now);
        }
        self.write_files(&manifest)
            .map_err(|failure| self.resumable(failure))?;

        // A reader who has left must not turn a failed run's exit code into 0.
        let printed = self.print(&manifest, &closing::table(&studies, has_holdout));
        match cause {
            None => Ok(printed?),
            Some(cause) if is_finished => Err(Failure::run(cause).help(
                "the tables hold every trial; change the settings that they point to, and run again",
            )),
            Some(cause) if status == Status::Failed => Err(self.resumable(Failure::run(cause))),
            Some(cause) => Err(self.resumable(Failure::interrupted(cause))),
        }
    }

    /// The run's status, and its cause unless the run is complete.
    fn verdict(&self, ending: Ending, standing: &Standing) -> (Status, Option<String>) {
        let trials = standing.trials;
        let cause = match ending {
            Ending::Finished if standing.best.is_some() => return (Status::Complete, None),
            Ending::Interrupted => {
                let cause = format!("interrupted after {trials} trials; the tables hold them");
                return (Status::Interrupted, Some(cause));
            }
            Ending::Stopped(cause) => cause,
            Ending::Finished => match self.experiment.score.min_precision {
                Some(least) if standing.failed < trials => {
                    let highest = match standing.highest_precision {
                        Some(precision) => format!("the highest precision is {precision:.3}"),
                        None => "none made a positive forecast".to_owned(),
                    };
                    format!(
                        "no trial reaches min_precision = {least} ({highest}), so there is no model"
                    )
                }
                _ => "every trial failed, so there is no model".to_owned(),
            },
        };
        (Status::Failed, Some(cause))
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
        if standing.failed > 0 {
            warnings.push(format!(
                "{} of {} trials failed. The column `error` of trials.parquet says why",
                standing.failed, standing.trials
            ));
        }
        // A holdout without matches has an MCC of 0 whatever the model, and a warning of its own.
        if self.prepared.holdout_matches != Some(0) {
            warnings.extend(closing::holdout_warning(studies));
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
