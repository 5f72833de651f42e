//! The tables' columns. Users' queries rely on them: one may be added, and none may change.

use std::sync::Arc;

use portent_forecast::Confusion;

use crate::journal::{Fold, Phase, StopReason, Trial};
use crate::parquet::{Cell, Columns, Microseconds, Row};
use crate::{Best, Configuration, Standing, Totals};

/// Whether two runs of one experiment may differ in that column.
pub fn is_volatile(column: &str) -> bool {
    matches!(column, "run" | "worker" | "attempts" | "finished_at") || column.ends_with("_seconds")
}

/// What the tables say of a search's plan.
pub struct SearchLabel {
    /// `sweep`, or `bayes/seed=1/n0=8/budget=32`.
    pub name: String,
    pub study: String,
    pub strategy: &'static str,
    pub seed: Option<u64>,
    pub n0: Option<u64>,
    pub budget: Option<u64>,
}

/// The search that a row belongs to.
pub struct Origin {
    pub run: String,
    pub experiment: String,
    pub search: SearchLabel,
}

pub struct TrialRow {
    pub origin: Arc<Origin>,
    pub trial: Trial,
    pub totals: Option<Totals>,
    pub best_so_far: Option<f64>,
    pub estimated_score: Option<f64>,
}

impl Row for TrialRow {
    fn columns(table: &mut Columns<'_, Self>) {
        let confusion = |row: &Self| row.totals.map(|totals| totals.confusion);
        let prediction = |row: &Self| row.trial.proposal.prediction;
        add_origin(table, |row| &row.origin);
        table.add("trial", |row| row.trial.index as u64 + 1);
        add_plan(table, |row| &row.origin.search);
        table.add("phase", |row| match row.trial.proposal.phase {
            Phase::Grid => "grid",
            Phase::Initial => "initial",
            Phase::Guided => "guided",
        });
        add_configuration(table, "", |row| {
            let used = row.totals.map(|totals| totals.configuration);
            used.or(Some(row.trial.proposal.configuration))
        });
        table.add("status", |row| row.totals.map_or("failed", |_| "ok"));
        table.add("error", |row| {
            row.trial.result.as_ref().err().map(String::as_str)
        });
        add_confusion(table, |row, count| confusion(row).map(count));
        table.add("mcc", |row| Some(row.totals?.mcc));
        table.add("precision", |row| confusion(row)?.precision());
        table.add("recall", |row| confusion(row)?.recall());
        table.add("nodes", |row| Some(row.totals?.nodes));
        table.add("work", |row| Some(row.totals?.work));
        table.add("score", |row| Some(row.totals?.score));
        table.add("best_so_far", |row| row.best_so_far);
        table.add("predicted_mean", |row| Some(prediction(row)?.mean));
        table.add("predicted_sd", |row| Some(prediction(row)?.sd));
        table.add("acquisition_value", |row| {
            Some(prediction(row)?.acquisition)
        });
        table.add("estimated_score", |row| row.estimated_score);
        table.add("train_seconds", |row| Some(row.totals?.train_seconds));
        table.add("test_seconds", |row| Some(row.totals?.test_seconds));
        table.add("queue_seconds", |row| {
            row.trial.delivery.queue_time.as_secs_f64()
        });
        table.add("worker", |row| row.trial.delivery.worker.as_str());
        table.add("attempts", |row| u64::from(row.trial.delivery.attempts));
        table.add("finished_at", |row| {
            Microseconds(row.trial.delivery.finished_at)
        });
        table.add("model", |row| row.trial.proposal.configuration.model());
        add_trees(table, "", |row| Some(row.trial.proposal.configuration));
        table.add("alerts_per_day", |row| row.totals?.alerts_per_day);
    }
}

pub struct FoldRow {
    pub origin: Arc<Origin>,
    pub trial: usize,
    pub index: usize,
    pub fold: Fold,
}

impl Row for FoldRow {
    fn columns(table: &mut Columns<'_, Self>) {
        add_origin(table, |row| &row.origin);
        table.add("trial", |row| row.trial as u64 + 1);
        table.add("fold", |row| row.index as u64);
        add_confusion(table, |row, count| count(row.fold.confusion));
        table.add("nodes", |row| row.fold.nodes);
        table.add("work", |row| row.fold.work);
        table.add("train_seconds", |row| row.fold.train_time.as_secs_f64());
        table.add("test_seconds", |row| row.fold.test_time.as_secs_f64());
    }
}

pub struct SearchRow {
    pub origin: Arc<Origin>,
    pub standing: Standing,
    pub stop_reason: Option<StopReason>,
    pub estimate: Option<(Configuration, f64)>,
}

impl SearchRow {
    fn best(&self) -> Option<&Best> {
        self.standing.best.as_deref()
    }
}

impl Row for SearchRow {
    fn columns(table: &mut Columns<'_, Self>) {
        add_origin(table, |row| &row.origin);
        add_plan(table, |row| &row.origin.search);
        table.add("trials", |row| row.standing.trials);
        table.add("stop_reason", |row| {
            Some(match row.stop_reason? {
                StopReason::Complete => "complete",
                StopReason::Budget => "budget",
                StopReason::Converged => "converged",
                StopReason::Exhausted => "exhausted",
            })
        });
        table.add("best_trial", |row| Some(row.best()?.trial));
        add_configuration(table, "", |row| Some(row.best()?.configuration));
        table.add("score", |row| Some(row.best()?.score));
        table.add("mcc", |row| Some(row.best()?.mcc));
        table.add("holdout_mcc", |row| row.best()?.holdout_mcc);
        table.add("estimated_score", |row| Some(row.estimate?.1));
        add_configuration(table, "estimated_", |row| Some(row.estimate?.0));
        table.add("model", |row| Some(row.best()?.configuration.model()));
        add_trees(table, "", |row| Some(row.best()?.configuration));
        add_trees(table, "estimated_", |row| Some(row.estimate?.0));
    }
}

pub struct SurfaceRow {
    pub origin: Arc<Origin>,
    pub configuration: Configuration,
    pub mean: f64,
    pub sd: f64,
}

impl Row for SurfaceRow {
    fn columns(table: &mut Columns<'_, Self>) {
        add_origin(table, |row| &row.origin);
        add_configuration(table, "", |row| Some(row.configuration));
        table.add("mean", |row| row.mean);
        table.add("sd", |row| row.sd);
        add_trees(table, "", |row| Some(row.configuration));
    }
}

fn add_origin<'r, R>(table: &mut Columns<'r, R>, origin: impl Fn(&'r R) -> &'r Origin) {
    table.add("run", |row| origin(row).run.as_str());
    table.add("experiment", |row| origin(row).experiment.as_str());
    table.add("search", |row| origin(row).search.name.as_str());
}

fn add_plan<'r, R>(table: &mut Columns<'r, R>, search: impl Fn(&'r R) -> &'r SearchLabel) {
    table.add("study", |row| search(row).study.as_str());
    table.add("strategy", |row| search(row).strategy);
    table.add("seed", |row| search(row).seed);
    table.add("n0", |row| search(row).n0);
    table.add("budget", |row| search(row).budget);
}

fn add_configuration<R>(
    table: &mut Columns<'_, R>,
    prefix: &str,
    of: impl Fn(&R) -> Option<Configuration>,
) {
    let name = |parameter| format!("{prefix}{parameter}");
    table.add(&name("max_order"), |row| of(row)?.max_order.map(u64::from));
    table.add(&name("threshold"), |row| of(row)?.threshold);
    table.add(&name("p_min"), |row| of(row)?.p_min);
    table.add(&name("gamma"), |row| of(row)?.gamma);
}

/// These come last in a table, so that the older columns keep their positions.
fn add_trees<R>(
    table: &mut Columns<'_, R>,
    prefix: &str,
    of: impl Fn(&R) -> Option<Configuration>,
) {
    let name = |parameter| format!("{prefix}{parameter}");
    table.add(&name("leaves"), |row| of(row)?.leaves.map(u64::from));
    table.add(&name("rate"), |row| of(row)?.rate);
    table.add(&name("rows_per_leaf"), |row| {
        of(row)?.rows_per_leaf.map(u64::from)
    });
    table.add(&name("input_share"), |row| of(row)?.input_share);
}

fn add_confusion<R, C: Cell>(
    table: &mut Columns<'_, R>,
    cell: impl Fn(&R, fn(Confusion) -> u64) -> C,
) {
    table.add("tp", |row| cell(row, |counts| counts.tp));
    table.add("fp", |row| cell(row, |counts| counts.fp));
    table.add("tn", |row| cell(row, |counts| counts.tn));
    table.add("fn", |row| cell(row, |counts| counts.fn_));
}
