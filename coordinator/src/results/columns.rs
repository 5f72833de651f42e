//! The tables' columns. Users' queries rely on them: one may be added, and none may change.

use portent_forecast::Confusion;
use portent_search::{Estimate, Point, StopReason};

use super::parquet::{Cell, Columns, Microseconds, Row, Table};
use super::{Best, Standing};
use crate::experiment::PlannedSearch;
use crate::journal::{Fold, Totals, Trial};

/// Whether two runs of one experiment may differ in that column.
pub fn is_volatile(column: &str) -> bool {
    matches!(column, "run" | "worker" | "attempts" | "finished_at") || column.ends_with("_seconds")
}

/// The search that a row belongs to.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub run: &'a str,
    pub experiment: &'a str,
    pub search: &'a PlannedSearch,
}

pub struct TrialRow<'a> {
    pub origin: Origin<'a>,
    pub trial: Trial,
    pub totals: Option<Totals>,
    pub best_so_far: Option<f64>,
    pub estimated_score: Option<f64>,
}

impl Row for TrialRow<'_> {
    const TABLE: Table = Table::Trials;

    fn columns(table: &mut Columns<'_, Self>) {
        let confusion = |row: &Self| row.totals.map(|totals| totals.confusion);
        let prediction = |row: &Self| row.trial.proposal.prediction;
        add_origin(table, |row| row.origin);
        table.add("trial", |row| row.trial.index as u64 + 1);
        add_plan(table, |row| row.origin.search);
        table.add("phase", |row| row.trial.proposal.phase.name());
        add_point(table, "", |row| {
            let point = row.trial.proposal.point;
            let used = row.totals.map(|totals| totals.configuration.threshold);
            let threshold = used.or(point.threshold);
            Some(Point { threshold, ..point })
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
    }
}

pub struct FoldRow<'a> {
    pub origin: Origin<'a>,
    pub trial: usize,
    pub index: usize,
    pub fold: Fold,
}

impl Row for FoldRow<'_> {
    const TABLE: Table = Table::Folds;

    fn columns(table: &mut Columns<'_, Self>) {
        add_origin(table, |row| row.origin);
        table.add("trial", |row| row.trial as u64 + 1);
        table.add("fold", |row| row.index as u64);
        add_confusion(table, |row, count| count(row.fold.confusion));
        table.add("nodes", |row| row.fold.nodes);
        table.add("work", |row| row.fold.work);
        table.add("train_seconds", |row| row.fold.train_time.as_secs_f64());
        table.add("test_seconds", |row| row.fold.test_time.as_secs_f64());
    }
}

pub struct SearchRow<'a> {
    pub origin: Origin<'a>,
    pub standing: Standing,
    pub stop_reason: Option<StopReason>,
    pub estimate: Option<Estimate>,
}

impl SearchRow<'_> {
    fn best(&self) -> Option<&Best> {
        self.standing.best.as_deref()
    }
}

impl Row for SearchRow<'_> {
    const TABLE: Table = Table::Searches;

    fn columns(table: &mut Columns<'_, Self>) {
        add_origin(table, |row| row.origin);
        add_plan(table, |row| row.origin.search);
        table.add("trials", |row| row.standing.trials);
        table.add("stop_reason", |row| Some(row.stop_reason?.name()));
        table.add("best_trial", |row| Some(row.best()?.trial));
        add_point(table, "", |row| {
            let best = row.best()?.configuration;
            Some(Point {
                max_order: best.max_order,
                threshold: Some(best.threshold),
                p_min: best.p_min,
                gamma: best.gamma,
            })
        });
        table.add("score", |row| Some(row.best()?.score));
        table.add("mcc", |row| Some(row.best()?.mcc));
        table.add("holdout_mcc", |row| row.best()?.holdout_mcc);
        table.add("estimated_score", |row| Some(row.estimate?.score));
        add_point(table, "estimated_", |row| Some(row.estimate?.point));
    }
}

pub struct SurfaceRow<'a> {
    pub origin: Origin<'a>,
    pub point: Point,
    pub mean: f64,
    pub sd: f64,
}

impl Row for SurfaceRow<'_> {
    const TABLE: Table = Table::Surface;

    fn columns(table: &mut Columns<'_, Self>) {
        add_origin(table, |row| row.origin);
        add_point(table, "", |row| Some(row.point));
        table.add("mean", |row| row.mean);
        table.add("sd", |row| row.sd);
    }
}

fn add_origin<'r, R>(table: &mut Columns<'r, R>, origin: impl Fn(&'r R) -> Origin<'r>) {
    table.add("run", |row| origin(row).run);
    table.add("experiment", |row| origin(row).experiment);
    table.add("search", |row| origin(row).search.name.as_str());
}

fn add_plan<'r, R>(table: &mut Columns<'r, R>, search: impl Fn(&'r R) -> &'r PlannedSearch) {
    table.add("study", |row| search(row).study.as_str());
    table.add("strategy", |row| search(row).plan.strategy().name());
    table.add("seed", |row| search(row).plan.seed());
    table.add("n0", |row| search(row).plan.n0());
    table.add("budget", |row| search(row).plan.budget());
}

fn add_point<R>(table: &mut Columns<'_, R>, prefix: &str, point: impl Fn(&R) -> Option<Point>) {
    let name = |parameter| format!("{prefix}{parameter}");
    table.add(&name("max_order"), |row| {
        Some(u64::from(point(row)?.max_order))
    });
    table.add(&name("threshold"), |row| point(row)?.threshold);
    table.add(&name("p_min"), |row| Some(point(row)?.p_min));
    table.add(&name("gamma"), |row| Some(point(row)?.gamma));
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
