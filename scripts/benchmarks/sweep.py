"""The paper's sweep as a whole process, a trial as the data grows, and a full run's memory."""

import itertools
import time
from pathlib import Path

import duckdb
from harness import Bench, Usage, side_by_side

_runs = itertools.count()


def coordinator(bench: Bench, experiment: Path, *options: str) -> tuple[Usage, Path]:
    out = bench.scratch / f"run{next(_runs)}"
    usage = bench.measure(bench.program("coordinator"), "run", experiment, "--out", out, *options)
    return usage, out


def load_with_duckdb(path: Path) -> float:
    """Only the statement is timed, not the start of Python or of DuckDB."""
    with duckdb.connect(config={"threads": 1}) as database:
        start = time.perf_counter()
        database.execute("create table events as from read_csv(?, header = false)", [str(path)])
        return time.perf_counter() - start


def brest_sweep(bench: Bench) -> None:
    experiment = bench.shared / "reference/brest.toml"
    whole, bare, load = side_by_side(
        31,
        lambda: coordinator(bench, experiment, "--threads", "1")[0].seconds,
        lambda: coordinator(bench, experiment, "--threads", "1", "--no-report")[0].seconds,
        lambda: load_with_duckdb(bench.shared / "data/brest_one_vessel.csv"),
    )
    bench.figure("Brest sweep, 1,375 trials, one thread, whole process", whole * 1e3, "ms")
    bench.figure("the same without its report", bare * 1e3, "ms")
    bench.figure("DuckDB loading the file, one thread", load * 1e3, "ms")
    bench.target("sweep / load", whole / load, at_most=2)
    bench.target("what the report adds", whole / bare - 1, at_most=0.5)


def trial_seconds(bench: Bench, name: str, events: int) -> float:
    """The mean time to train and test a fold, over the sweep."""
    options = ["--study", "sweep", "--threads", "1", "--set", f"data.simulate.events={events}"]
    _, out = coordinator(bench, bench.root / f"experiments/{name}.toml", "--no-report", *options)
    query = "select avg(train_seconds + test_seconds) from read_parquet(?)"
    ((seconds,),) = duckdb.execute(query, [str(out / "folds.parquet")]).fetchall()
    return float(seconds)


def growth(bench: Bench, name: str) -> None:
    small, large = side_by_side(
        3,
        lambda: trial_seconds(bench, name, 500_000),
        lambda: trial_seconds(bench, name, 5_000_000),
    )
    bench.figure(f"a fold of a trial, {name} (simulated), 500,000 events", small * 1e6, "µs")
    bench.target("with ten times the events / that", large / small, at_most=2)


def run(bench: Bench) -> None:
    brest_sweep(bench)
    growth(bench, "maritime")
    growth(bench, "cards")
    usage, _ = coordinator(bench, bench.root / "experiments/maritime.toml")
    bench.figure("all of experiments/maritime.toml (simulated)", usage.seconds, "s")
    bench.target("its peak memory", usage.peak_bytes / 1e6, at_most=200, unit="MB")
