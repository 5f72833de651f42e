"""Python: `detect` on a Polars frame, beside the same rows as Parquet."""

import importlib
import sys
import time
from functools import partial
from typing import Any

import polars as pl
from harness import Bench, side_by_side

ROWS = 10_000_000


def run(bench: Bench) -> None:
    sys.path.insert(0, str(bench.programs / "python"))
    portent = importlib.import_module("portent")
    for scenario, name in (("port", "maritime"), ("cards", "cards")):
        text, file = bench.scratch / "rows.csv", bench.scratch / "rows.parquet"
        simulate = ("simulate", scenario, "--events", str(ROWS))
        bench.measure(bench.program("coordinator"), *simulate, stdout=text)
        frame, experiment = pl.read_csv(text), bench.root / f"experiments/{name}.toml"
        frame.write_parquet(file)

        def seconds(data: Any, experiment: Any = experiment) -> float:
            start = time.perf_counter()
            portent.detect(experiment, data=data)
            return time.perf_counter() - start

        of_frame, of_file = side_by_side(5, partial(seconds, frame), partial(seconds, file))
        bench.figure(f"simulated {scenario}: `detect` on {ROWS:,} rows of a frame", of_frame, "s")
        bench.target(f"simulated {scenario}: that over Parquet", of_frame / of_file, at_most=1)
