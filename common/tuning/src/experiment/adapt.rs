//! The `[adapt]` table: how a model keeps up with its data.

use portent_events::{Duration, Recogniser};
use portent_failure::Failure;
use portent_pattern::Problem;
use portent_read::Names;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Experiment;
use super::model::check_truths_become_known;

const PERIODS_BEFORE_THE_START: i64 = 4;
const MOST_TRIALS: u64 = 1000;

/// How `backtest` and `adapt` keep the model up to date. `run` ignores it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AdaptTable {
    /// The length of a period. Periods count from the first event's time.
    pub every: Duration,
    /// A model is trained on this much of the latest data. By default, on all of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub train_on: Option<Duration>,
    /// The first model is trained after this long. By default `train_on`, or else four periods.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    start: Option<Duration>,
    /// When a new model may take over.
    #[serde(default)]
    pub when: When,
    /// A model is judged once this many matches are new.
    #[serde(default = "AdaptTable::default_min_matches")]
    pub min_matches: u64,
    /// How many trials a retune makes.
    #[serde(default = "AdaptTable::default_trials")]
    pub trials: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum When {
    /// When the errors or the inputs have changed, there is much more data, or it is clearly better.
    #[default]
    Needed,
    /// Never: the first model stays.
    Never,
    /// In every period, at the same settings.
    AlwaysRetrain,
    /// In every period, after a search.
    AlwaysRetune,
}

impl Experiment {
    pub(crate) fn adapt_table(&self) -> Result<AdaptTable, Failure> {
        self.adapt.ok_or_else(|| {
            Failure::input("the experiment has no [adapt] table")
                .help("add one with the length of a period, or give --set adapt.every=4w")
        })
    }

    /// Reads only those of `paths` that have files by now, since a recording starts empty. Returns
    /// a warning for each other. If data `is_needed` and there is none, reading will say so.
    pub(crate) fn read_only_existing(&mut self, paths: &Names, is_needed: bool) -> Vec<Failure> {
        let has_files = |path: &String| portent_read::has_files(path, &self.folder);
        let (mut present, mut absent): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(has_files);
        if present.is_empty() && is_needed {
            std::mem::swap(&mut present, &mut absent);
        }
        self.tables.data.path = Names(present);
        self.follow_paths();
        let warning = |path| Failure::input(format_args!("{path} has no data yet"));
        absent.iter().map(warning).collect()
    }
}

impl AdaptTable {
    fn default_min_matches() -> u64 {
        5
    }

    fn default_trials() -> u64 {
        8
    }

    /// The microseconds from the first event to the first model.
    pub(crate) fn start(&self) -> i64 {
        let periods = (self.every.microseconds()).saturating_mul(PERIODS_BEFORE_THE_START);
        (self.start.or(self.train_on)).map_or(periods, Duration::microseconds)
    }

    pub(super) fn check(&self, recogniser: &Recogniser) -> Result<(), Problem> {
        if !recogniser.tables().data.has_time() {
            return Err(Problem::new(&["adapt", "every"], "[adapt] needs a time")
                .help("name the column that holds it: add time = \"…\" under [data]"));
        }
        if !(1..=MOST_TRIALS).contains(&self.trials) {
            let message = format!("`trials` must be from 1 to {MOST_TRIALS}");
            return Err(Problem::new(&["adapt", "trials"], message));
        }
        check_truths_become_known(recogniser).map_err(|(cause, help)| {
            let message =
                format!("[adapt] uses only the truths that are known by then, and {cause}");
            Problem::new(&["adapt", "every"], message).help(help)
        })
    }
}
