"""What a data scientist would do with the same events: derive features, and tune LightGBM.

Leaves, trees and the threshold are chosen on Portent's own folds, and never on the holdout.
"""

import time
from collections.abc import Iterator
from typing import Any

import lightgbm
import numpy as np
import polars as pl
from accuracy_events import Events
from numpy.typing import NDArray

Array = NDArray[Any]
SETTINGS = {
    "learning_rate": 0.1,
    "lambda_l2": 5,
    "min_data_in_leaf": 30,
    "feature_fraction": 0.5,
    "max_bin": 63,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}


def of_times() -> Iterator[pl.Expr]:
    time = pl.col("time")
    seconds, position = time.dt.epoch("ms") / 1000, pl.int_range(pl.len())
    yield from (time.dt.hour(), time.dt.weekday(), position, seconds - seconds.first())
    yield from (seconds.diff(events) for events in (1, 2, 5))
    for clock in (position, seconds):
        yield clock - pl.when("is_match").then(clock).forward_fill()


def of_number(name: str) -> Iterator[pl.Expr]:
    latest = pl.col(name).forward_fill()
    yield pl.col(name)
    yield from (latest.shift(events) for events in range(4))
    yield from (latest.diff(events) for events in (1, 3))
    for events in (5, 20, 200):
        mean = latest.rolling_mean(events, min_samples=1)
        yield from (mean, latest - mean)


def features(events: Events) -> tuple[Array, list[int]]:
    """A row for each event, and which of the columns hold categories."""
    table = events.table
    codes, numbers = [], list(of_times())
    for name in events.numbers:
        numbers += of_number(name)
    for name in events.categories:
        seen = table.filter(pl.col("holdout").not_())[name].drop_nulls().value_counts()
        commonest = seen.sort(["count", name], descending=True)[name].to_list()
        code = pl.col(name).replace_strict(commonest, range(len(commonest)), default=None)
        table = table.with_columns(code)
        codes += [pl.col(name), *(pl.col(name).forward_fill().shift(lag) for lag in range(4))]
        for value in range(min(8, len(commonest))):
            is_value = pl.col(name).eq_missing(value).cast(pl.Int32)
            numbers.append(is_value.rolling_sum(20, min_samples=1))
    columns = (
        column.over("sequence").cast(pl.Float32).alias(str(index))
        for index, column in enumerate(codes + numbers)
    )
    return table.select(columns).to_numpy(), list(range(len(codes)))


def tune(
    objective: dict[str, Any], rows: Array, categories: list[int], targets: Array, folds: Array
) -> tuple[lightgbm.Booster, Array]:
    """The model with the lowest cross-validated loss, refitted, and its out-of-fold forecasts."""
    data = lightgbm.Dataset(rows, targets, categorical_feature=categories, free_raw_data=False)
    splits = [(np.flatnonzero(folds != at), np.flatnonzero(folds == at)) for at in np.unique(folds)]
    trials = []
    for leaves in (6, 24):
        settings = SETTINGS | objective | {"num_leaves": leaves}
        stop = lightgbm.early_stopping(20, verbose=False)
        history: dict[str, Any] = lightgbm.cv(
            settings, data, 1000, splits, callbacks=[stop], return_cvbooster=True
        )
        losses = next(values for name, values in history.items() if name.endswith("-mean"))
        trials.append((losses[-1], len(losses), settings, history["cvbooster"].boosters))
    _, trees, settings, boosters = min(trials, key=lambda trial: trial[0])
    out_of_fold = np.empty(len(targets))
    for booster, (_, tested) in zip(boosters, splits, strict=True):
        out_of_fold[tested] = booster.predict(rows[tested], num_iteration=trees)
    return lightgbm.train(settings, data, trees), out_of_fold


def cuts(probabilities: Array, truths: Array) -> tuple[Array, Array, Array]:
    """Each distinct probability, falling, with the true and false forecasts at or above it."""
    negated, place = np.unique(-probabilities, return_inverse=True)
    return -negated, np.bincount(place, truths).cumsum(), np.bincount(place, 1 - truths).cumsum()


def mcc(tp: Array, fp: Array, truths: Array) -> Array:
    true, false = truths.sum(), (1 - truths).sum()
    spread = np.sqrt((tp + fp) * (true + false - tp - fp) * true * false)
    return np.asarray((tp * false - fp * true) / np.maximum(spread, 1))


def holdout_figures(events: Events) -> dict[str, float]:
    rows, categories = features(events)
    truths, waits, folds = (
        events.table[name].cast(pl.Float64).to_numpy() for name in ("truth", "wait", "fold")
    )
    train, held = ~np.isnan(folds), events.table["holdout"].fill_null(False).to_numpy()

    binary, began = {"objective": "binary"}, time.process_time()
    model, out_of_fold = tune(binary, rows[train], categories, truths[train], folds[train])
    cpu_seconds = time.process_time() - began
    levels, tp, fp = cuts(out_of_fold, truths[train])
    threshold = levels[mcc(tp, fp, truths[train]).argmax()]
    probabilities, real = np.asarray(model.predict(rows[held])), truths[held]
    positive = probabilities >= threshold
    _, tp, fp = cuts(probabilities, real)

    train, held = train & (truths == 1), held & (truths == 1)
    median = {"objective": "quantile", "alpha": 0.5}
    model, _ = tune(median, rows[train], categories, waits[train], folds[train])
    return {
        "cpu_seconds": cpu_seconds,
        "mcc": float(mcc(real[positive].sum(), (1 - real[positive]).sum(), real)),
        "average_precision": float((np.diff(tp, prepend=0) * tp / (tp + fp)).sum() / tp[-1]),
        "brier": float(((probabilities - real) ** 2).mean()),
        "eta_mae": float(np.abs(model.predict(rows[held]) - waits[held]).mean()),
    }
