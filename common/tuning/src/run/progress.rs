//! How far each study has got, and its best score so far.

use portent_results::Scoring;
use portent_results::journal::Record;

use crate::StudyProgress;
use crate::experiment::Studies;

pub struct Progress<'a> {
    planned: &'a Studies,
    scoring: Scoring,
    pub studies: Vec<StudyProgress>,
    /// How many trials of each search have finished.
    finished: Vec<u32>,
}

impl<'a> Progress<'a> {
    pub fn new(planned: &'a Studies, scoring: Scoring) -> Self {
        let studies = planned.iter().map(|study| StudyProgress {
            name: study.name().to_owned(),
            finished: 0,
            planned: study.trials(),
            best_score: None,
        });
        Self {
            planned,
            scoring,
            studies: studies.collect(),
            finished: vec![0; planned.searches()],
        }
    }

    pub fn count(&mut self, record: &Record) {
        match record {
            Record::Trial(trial) => {
                self.finished[trial.search] += 1;
                let totals = trial.totals(&self.scoring).filter(|it| it.is_eligible);
                let study = &mut self.studies[self.planned.index_of(trial.search)];
                study.finished += 1;
                if let Some(totals) = totals.filter(|it| Some(it.score) > study.best_score) {
                    study.best_score = Some(totals.score);
                }
            }
            Record::Estimate { .. } => {}
            Record::End(end) => {
                let planned = self.planned.plan(end.search).trials();
                let spared = planned.saturating_sub(self.finished[end.search].into());
                self.studies[self.planned.index_of(end.search)].planned -= spared;
            }
        }
    }

    pub fn finished(&self) -> u64 {
        self.studies.iter().map(|study| study.finished).sum()
    }

    pub fn planned(&self) -> u64 {
        self.studies.iter().map(|study| study.planned).sum()
    }

    pub fn log(&self) {
        let best = self.studies.iter().filter_map(|study| study.best_score);
        let (finished, planned) = (self.finished(), self.planned());
        tracing::info!(finished, planned, best = best.reduce(f64::max), "trials");
    }
}
