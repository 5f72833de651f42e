"""One fit of boosted trees on one thread, beside LightGBM's with the same table, trees and leaves.

Both train on the first four fifths of a simulated table, and find the loss of the rest after every
tree, as early stopping does. Times are CPU seconds.
"""

import json
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import numpy as np
from harness import Bench
from numpy.typing import NDArray
from scipy.signal import lfilter

Values = NDArray[np.float32]
CATEGORIES = [3, 8, 20, 100]
ROUNDS = 3


@dataclass(frozen=True)
class Case:
    name: str
    rows: int
    columns: int
    trees: int = 100
    leaves: int = 12
    bins: int = 63
    column_share: float = 0.3
    random_thresholds: bool = False
    quantile: float | None = None


PLAIN = Case("plain", 50_000, 200)
CASES = [
    Case("small", 10_000, 50),
    PLAIN,
    Case("extra-trees", 50_000, 600, leaves=24, bins=32, column_share=0.2, random_thresholds=True),
    Case("median", 10_000, 200, quantile=0.5),
    Case("long", 500_000, 100, trees=50, leaves=24),
    Case("800 trees", 20_000, 400, trees=800, leaves=24, column_share=0.2),
]


def simulate(case: Case) -> tuple[Values, Values]:
    """Targets, and columns that drift at various speeds. Some are categories, and some have gaps."""
    random = np.random.default_rng(1)
    columns = np.empty((case.columns, case.rows), np.float32)
    for index in range(case.columns):
        memory = (0.0, 0.5, 0.9, 0.99)[index % 4]
        noise = random.normal(size=case.rows)
        columns[index] = lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise)
    signal = columns[4] * columns[5] + np.abs(columns[6]) + columns[4:20].sum(axis=0) / 3
    for index, count in enumerate(CATEGORIES):
        columns[index] = np.floor(np.abs(columns[index]) * count) % count
        signal += random.normal(0, 0.5, count)[columns[index].astype(int)]
    for gappy in columns[::5]:
        gappy[random.random(case.rows) < 0.1] = np.nan
    signal += np.isnan(columns[10]) + random.logistic(0, 0.4, case.rows)
    targets = signal if case.quantile else signal > np.quantile(signal, 0.92)
    return targets.astype(np.float32), columns


def with_portent(bench: Bench, case: Case, file: Path, row_share: float = 1.0) -> dict[str, float]:
    job = {
        "rows": case.rows,
        "categories": CATEGORIES,
        "bins": case.bins,
        "trees": case.trees,
        "loss": {"Quantile": case.quantile} if case.quantile else "Logistic",
        "settings": {
            "leaves": case.leaves,
            "rate": 0.1,
            "l2": 5,
            "rows_per_leaf": 30,
            "column_share": case.column_share,
            "row_share": row_share,
            "random_thresholds": case.random_thresholds,
            "seed": 1,
        },
    }
    output = bench.measure(bench.program("examples/fit"), file, json.dumps(job)).output
    return dict(json.loads(output))


def with_lightgbm(case: Case, targets: Values, columns: Values) -> dict[str, float]:
    settings = {
        "objective": "quantile" if case.quantile else "binary",
        "alpha": case.quantile or 0.5,
        "num_leaves": case.leaves,
        "learning_rate": 0.1,
        "lambda_l2": 5,
        "min_data_in_leaf": 30,
        "feature_fraction": case.column_share,
        "extra_trees": case.random_thresholds,
        "max_bin": case.bins,
        "num_threads": 1,
        # This is the faster of its two layouts when each tree draws a share of the columns.
        "force_col_wise": True,
        "verbose": -1,
    }
    cut = case.rows * 4 // 5
    rows = np.ascontiguousarray(columns.T)
    start = time.process_time()
    categories = list(range(len(CATEGORIES)))
    train = lightgbm.Dataset(
        rows[:cut], targets[:cut], params=settings, categorical_feature=categories
    ).construct()
    watched = train.create_valid(rows[cut:], targets[cut:], params=settings).construct()
    binned = time.process_time()
    booster = lightgbm.Booster(settings, train).add_valid(watched, "watched")
    for _ in range(case.trees):
        booster.update()
        loss = booster.eval_valid()[0][2]
    return {"binning": binned - start, "fitting": time.process_time() - binned, "loss": loss}


def compare(bench: Bench, case: Case) -> None:
    targets, columns = simulate(case)
    file = bench.scratch / "table.f32"
    file.write_bytes(targets.tobytes() + columns.tobytes())
    rounds = [
        (
            with_portent(bench, case, file),
            with_portent(bench, case, file, row_share=0.3),
            with_lightgbm(case, targets, columns),
        )
        for _ in range(ROUNDS)
    ]
    ours, sampled, theirs = (
        {name: statistics.median(result[name] for result in side) for name in side[0]}
        for side in zip(*rounds, strict=True)
    )

    def ratio(side: dict[str, float], name: str) -> float:
        return float(side[name] / theirs[name])

    shape = f"{case.rows:,} x {case.columns}, {case.trees} trees of {case.leaves} leaves"
    bench.figure(f"{case.name} (simulated, {shape}): a fit", ours["fitting"], "s")
    bench.target(f"{case.name}: the fit's time over LightGBM's", ratio(ours, "fitting"), at_most=1)
    bench.target(f"{case.name}: its loss over LightGBM's", ratio(ours, "loss"), at_most=1.05)
    bench.figure(f"{case.name}: the time with 30% of the rows drawn", ratio(sampled, "fitting"))
    bench.figure(f"{case.name}: the loss with 30% of the rows drawn", ratio(sampled, "loss"))
    bench.figure(f"{case.name}: binning's time over LightGBM's", ratio(ours, "binning"))
    bench.figure(f"{case.name}: rows scored one at a time", ours["predictions_per_second"], "/s")


def run(bench: Bench) -> None:
    for case in CASES:
        compare(bench, case)
