"""Adapting: beside the first model left alone, beside always retraining, and beside LightGBM.

LightGBM gets the features of `accuracy`, and is tuned again at each period's end on the same span.
"""

import json
import statistics
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from accuracy_events import read_events
from accuracy_peer import cuts, features, mcc, tune
from harness import Bench, Usage

FOLDS = 5


def backtest(bench: Bench, experiment: Path, *settings: str) -> tuple[Path, Usage]:
    out = bench.scratch / f"backtest-{len(list(bench.scratch.iterdir()))}"
    overrides = [word for setting in settings for word in ("--set", setting)]
    command = ["backtest", str(experiment), "--no-report", "--out", str(out), *overrides]
    return out, bench.measure(bench.program("coordinator"), *command)


def overall_mcc(out: Path, column: str = "positive") -> float:
    forecasts = pl.read_parquet(out / "predictions.parquet")
    return float(forecasts.select(pl.corr(column, "truth")).item())


def lightgbm_retrained(bench: Bench, experiment: Path, out: Path, train_on: timedelta) -> float:
    run = bench.scratch / "run"
    command = ["run", str(experiment), "--no-report", "--predictions", "--out", str(run)]
    bench.measure(bench.program("coordinator"), *command)
    events = read_events(bench, experiment, run / "predictions.parquet")
    (rows, categories), table = features(events), events.table
    truths = table["truth"].cast(pl.Float64).to_numpy()

    def during(start: datetime, end: datetime) -> np.ndarray:
        is_in = table["time"].is_between(start, end, closed="left").to_numpy()
        return np.flatnonzero(is_in & ~np.isnan(truths))

    positive, real = [], []
    for start, end in pl.read_parquet(out / "periods.parquet")["start", "end"].iter_rows():
        train, test = during(start - train_on, start), during(start, end)
        folds = np.arange(len(train)) * FOLDS // len(train)
        model, tested = tune({"objective": "binary"}, rows[train], categories, truths[train], folds)
        levels, tp, fp = cuts(tested, truths[train])
        threshold = levels[mcc(tp, fp, truths[train]).argmax()]
        positive.append(np.asarray(model.predict(rows[test])) >= threshold)
        real.append(truths[test])
    return float(np.corrcoef(np.concatenate(positive), np.concatenate(real))[0, 1])


def bikes(bench: Bench) -> None:
    experiment = bench.shared / "reference/bikes.toml"
    out, usage = backtest(bench, experiment)
    peer = lightgbm_retrained(bench, experiment, out, timedelta(days=112))
    bench.figure("bikes: MCC left alone", overall_mcc(out, "static_positive"))
    bench.figure("bikes: MCC of LightGBM, retrained every period", peer)
    bench.target("bikes: MCC adapted", overall_mcc(out), at_least=round(peer, 3))
    bench.target("bikes: the backtest", usage.seconds, at_most=60, unit="s")
    shorter, more = backtest(bench, experiment, "adapt.every=14d")
    few, many = (pl.read_parquet(folder / "periods.parquet").height for folder in (out, shorter))
    ratio = (more.cpu_seconds / many) / (usage.cpu_seconds / few)
    bench.target(f"bikes: a period's CPU, with {many} against {few}", ratio, at_most=1.2)


def simulated(bench: Bench) -> None:
    experiment = bench.root / "experiments/drift.toml"
    for drift in ("none", "sudden", "gradual", "seasonal"):
        out, _ = backtest(bench, experiment, f"data.drift={drift}")
        always, _ = backtest(bench, experiment, f"data.drift={drift}", "adapt.when=always_retrain")
        never, name = overall_mcc(out, "static_positive"), f"simulated cards, drift {drift}"
        kept = (pl.read_parquet(out / "periods.parquet")["action"] == "keep").mean()
        bench.figure(f"{name}: MCC, never", never)
        bench.figure(f"{name}: MCC, always retrain", overall_mcc(always))
        bench.target(f"{name}: MCC, adapted", overall_mcc(out), at_least=round(never - 0.01, 3))
        bench.figure(f"{name}: share of periods that keep the model", float(str(kept)))


def trials_to_reach(scores: list[float | None], goal: float) -> int:
    reached = (at for at, score in enumerate(scores, 1) if score is not None and score >= goal)
    return next(reached, len(scores) + 1)


def retunes(bench: Bench, name: str, experiment: Path, every: int, *settings: str) -> None:
    """Each period's search, warm and fresh, on the same events. `every` is in days."""
    common = (*settings, "study=[{ budget = 32 }]", f"adapt.every={every}d", "adapt.trials=32")
    out, _ = backtest(bench, experiment, *common, "adapt.when=always_retune")
    adaptation = json.loads((out / "store/store.json").read_text())["adaptation"]
    warm, fresh = [], []
    for decision in adaptation["decisions"][1:]:
        if "scores" not in decision:
            continue
        # A first model that is due when the challenger was trained has the challenger's events.
        start = decision["searched_at"] - adaptation["origin"]
        until = datetime.fromtimestamp(decision["at"] / 1e6, UTC).isoformat()
        span = (f"adapt.start={start}us", f"data.until='{until}'", "adapt.when=never")
        alone, _ = backtest(bench, experiment, *common, *span)
        first = json.loads((alone / "store/store.json").read_text())["adaptation"]["decisions"][0]
        goal = max(score for score in first["scores"] if score is not None) - 0.005
        warm.append(trials_to_reach(decision["scores"], goal))
        fresh.append(trials_to_reach(first["scores"], goal))
    what = f"{name}: trials to come within 0.005 of a fresh search's best"
    bench.figure(f"{what}, fresh", statistics.mean(fresh))
    bench.figure(f"{what}, warm", statistics.mean(warm))
    bench.target(f"{name}: warm against fresh", sum(warm) / sum(fresh), at_most=0.5, unit="times")


def run(bench: Bench) -> None:
    bikes(bench)
    simulated(bench)
    experiments = bench.root / "experiments"
    retunes(bench, "cards", experiments / "cards.toml", 8, "data.drift=gradual")
    retunes(bench, "maritime", experiments / "maritime.toml", 2, "data.drift=gradual")
