"""Spans: the time of an event as they grow, their memory, and `detect` beside Polars.

The rows are simulated payments. Polars is timed from inside, without the start of Python; Portent
is timed as a whole process. Both read the same CSV file and find the same matches.
"""

import time
from functools import partial
from pathlib import Path

import duckdb
import polars as pl
from harness import Bench, Usage, side_by_side

ROWS, KEYS, ROUNDS = 5_000_000, 5_000, 3
# A payment every half second: a card has about 35 in a day, and the file covers 29 days.
PAYMENTS = f"""
copy (
    select
        'c' || hash(i) % {KEYS} as card,
        strftime(timestamp '2024-01-01' + to_seconds(i // 2), '%Y-%m-%d %H:%M:%S') as t,
        hash(i + {ROWS}) % 100000 / 100 as amount,
        i as id
    from range({ROWS}) as rows(i)
    qualify row_number() over (partition by card, t order by i) = 1
    order by i
) to '{{path}}'
"""


def detect(bench: Bench, data: Path, condition: str, key: str = "card") -> Usage:
    experiment = bench.scratch / "spans.toml"
    keys = f'key = "{key}"' if key else ""
    experiment.write_text(
        f'name = "spans"\n[data]\npath = "{data}"\ntime = "t"\n{keys}\n'
        f'[pattern]\nhorizon = 1\nmatch = "[{condition}]"\n'
    )
    return bench.measure(bench.program("coordinator"), "detect", experiment)


def seconds(bench: Bench, data: Path, condition: str, key: str = "card") -> float:
    return detect(bench, data, condition, key).seconds


def polars_seconds(data: Path, matches: int) -> float:
    start = time.perf_counter()
    day = pl.col("amount").rolling_sum_by("t", "24h").over("card")
    week = pl.col("amount").rolling_max_by("t", "7d").over("card")
    payments = pl.scan_csv(data, schema_overrides={"t": pl.Datetime})
    found = payments.filter((day > 28000.005) & (week > 999)).select("card", "t").collect()
    taken = time.perf_counter() - start
    if found.height != matches:
        raise RuntimeError(f"Polars finds {found.height} matches, and Portent {matches}")
    return taken


def beside_polars(bench: Bench, data: Path) -> None:
    condition = "sum(amount, 24h) > 28000.005 and highest(amount, 7d) > 999"
    matches = detect(bench, data, condition).output.count("\n") - 1
    ours, theirs = side_by_side(
        ROUNDS, partial(seconds, bench, data, condition), partial(polars_seconds, data, matches)
    )
    bench.figure("a 24-hour sum and a 7-day maximum: detect", ours, "s")
    bench.figure("the same in Polars", theirs, "s")
    bench.target("detect against Polars", ours / theirs, at_most=1, unit="times")


def long_against_short(bench: Bench, data: Path) -> None:
    """All rows are one sequence here, so that a span of a million events fills up."""
    for function in ["sum", "highest", "std", "distinct"]:
        short, long = (
            partial(seconds, bench, data, f"{function}(amount * 1, {count} events) > 1e12", "")
            for count in (10, 1_000_000)
        )
        ten, million = side_by_side(ROUNDS, short, long)
        what = f"{function}: a span of a million events against one of ten"
        bench.target(what, million / ten, at_most=2, unit="times")


def shared_storage(bench: Bench, data: Path) -> None:
    spans = [f"{name}(amount, 4000000 events)" for name in ["sum", "mean", "std", "highest"]]
    none, one, four = (
        detect(bench, data, f"{value} < -1", "").peak_bytes
        for value in ["prev(amount)", spans[0], " + ".join(spans)]
    )
    bench.figure("memory for an event in a span", (one - none) / 4_000_000, "bytes")
    bench.target("four spans' memory against one's", (four - none) / (one - none), at_most=1.1)


def run(bench: Bench) -> None:
    data = bench.scratch / "payments.csv"
    with duckdb.connect() as connection:
        connection.execute("set enable_progress_bar = false")
        connection.execute(PAYMENTS.format(path=data))
    beside_polars(bench, data)
    long_against_short(bench, data)
    shared_storage(bench, data)
    peak = detect(bench, data, "amount < -1", key="id").peak_bytes
    bench.figure("memory for an event, where each has a key of its own", peak / ROWS, "bytes")
