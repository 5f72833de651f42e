"""A whole sweep over a file as large as the paper's, beside DuckDB and Polars.

The rows are simulated, in the layout of the Brest file. DuckDB only finds the same matches, and
Polars only reads the file and computes the distances. Both are timed from inside, without the start
of Python; Portent is timed as a whole process, with its results and report written.
PORTENT_BENCH_ROWS sets another size.
"""

import json
import os
import shutil
import time
from functools import partial
from pathlib import Path

import duckdb
import polars as pl
from harness import Bench, Usage, side_by_side

ROWS = int(os.environ.get("PORTENT_BENCH_ROWS", "18648556"))
LON, LAT = -4.4753, 48.38273

EXPERIMENT = f"""
name = "reading"

[data]
path = "given on the command line"
key = "sourcemmsi"
time = "t"

[define]
km = "distance_km(lon, lat, {LON}, {LAT})"
inside = "km < 5"

[pattern]
match = "[not inside]* ; [not inside]{{2}} ; [inside]"
horizon = 10
features = ["bins(km, 6, 7, 8, 9, 10)"]

[[study]]
name = "sweep"
strategy = "sweep"
step = {{ max_order = 1, threshold = 0.1, p_min = 0.002475, gamma = 0.002475 }}
"""

MATCHES = f"""
select count(*) from (
    select inside, lag(inside) over track as before, lag(inside, 2) over track as earlier
    from (
        select sourcemmsi, t, 2 * 6371 * asin(sqrt(
            pow(sin(radians(lat - {LAT}) / 2), 2)
            + cos(radians(lat)) * cos(radians({LAT})) * pow(sin(radians(lon - ({LON})) / 2), 2)
        )) < 5 as inside
        from read_csv(?)
    )
    window track as (partition by sourcemmsi order by t)
) where inside and not before and not earlier
"""


def sweep(bench: Bench, data: Path, *more: str) -> tuple[Usage, dict[str, int]]:
    """What the run took, and its counts of events, keys and matches."""
    experiment, out = bench.scratch / "reading.toml", bench.scratch / "results"
    experiment.write_text(EXPERIMENT)
    coordinator = bench.program("coordinator")
    usage = bench.measure(coordinator, "run", experiment, "--data", data, "--out", out, *more)
    counts: dict[str, int] = json.loads((out / "manifest.json").read_text())["dataset"]
    shutil.rmtree(out)
    return usage, counts


def sweep_seconds(bench: Bench, data: Path, *more: str) -> float:
    return sweep(bench, data, *more)[0].seconds


def duckdb_seconds(data: Path, matches: int) -> float:
    with duckdb.connect() as connection:
        connection.execute("set enable_progress_bar = false")
        start = time.perf_counter()
        found = connection.execute(MATCHES, [str(data)]).fetchall()[0][0]
        seconds = time.perf_counter() - start
    if found != matches:
        raise RuntimeError(f"DuckDB finds {found} matches, and Portent {matches}")
    return seconds


def polars_seconds(data: Path) -> float:
    lon, lat = pl.col("lon").radians(), pl.col("lat").radians()
    lon0, lat0 = pl.lit(LON).radians(), pl.lit(LAT).radians()
    chord = ((lat - lat0) / 2).sin() ** 2 + lat.cos() * lat0.cos() * ((lon - lon0) / 2).sin() ** 2
    start = time.perf_counter()
    pl.scan_csv(data).select("sourcemmsi", "t", km=2 * 6371 * chord.sqrt().arcsin()).collect()
    return time.perf_counter() - start


def beside_the_others(bench: Bench) -> None:
    data = bench.scratch / "port.csv"
    bench.measure(bench.program("coordinator"), "simulate", "port", f"--events={ROWS}", stdout=data)
    usage, counts = sweep(bench, data)
    ours, duck, polars = side_by_side(
        3,
        partial(sweep_seconds, bench, data),
        partial(duckdb_seconds, data, counts["matches"]),
        partial(polars_seconds, data),
    )
    data.unlink()
    bench.figure(f"a whole sweep over {ROWS:,} simulated rows", ours, "s")
    bench.figure(f"DuckDB, to find the same {counts['matches']:,} matches", duck, "s")
    bench.figure("Polars, to read the file and compute the distances", polars, "s")
    bench.target("the sweep, against DuckDB", ours / duck, at_most=1, unit="times")
    bench.target("the sweep, against Polars", ours / polars, at_most=1.2, unit="times")
    bench.target("peak memory an event", usage.peak_bytes / ROWS, at_most=32, unit="bytes")


def write_tracks(path: Path, rows: int, keys: int, is_sorted: bool) -> None:
    """Vessels that report in turn, from places within 12 km of the port."""
    row = pl.int_range(rows, dtype=pl.Int64)
    turn = row if is_sorted else row.shuffle(seed=1)
    offset = (row.hash(1) % 32_000).cast(pl.Float64) / 100_000 - 0.16
    pl.select(turn=turn, lon=LON + offset).select(
        sourcemmsi=200_000_000 + pl.col("turn") % keys * 7919 % keys,
        lon="lon",
        lat=pl.lit(LAT),
        t=1_443_650_400 + pl.col("turn"),
    ).write_csv(path, float_precision=5)


def growth(bench: Bench, keys: int, is_sorted: bool) -> None:
    small, large = bench.scratch / "small.csv", bench.scratch / "large.csv"
    write_tracks(small, ROWS // 10, keys, is_sorted)
    write_tracks(large, ROWS, keys, is_sorted)
    # In the smaller file, a million keys have two events each at most.
    entry = '--set=pattern.match="[not inside] ; [inside]"'
    usage, _ = sweep(bench, large, entry)
    tenth, whole = side_by_side(
        3, partial(sweep_seconds, bench, small, entry), partial(sweep_seconds, bench, large, entry)
    )
    case = f"{keys:,} keys, {'sorted' if is_sorted else 'shuffled'}"
    bench.figure(f"{case}: a sweep", whole, "s")
    bench.target(f"{case}: against a tenth of the rows", whole / tenth, at_most=12, unit="times")
    bench.target(f"{case}: peak memory an event", usage.peak_bytes / ROWS, at_most=32, unit="bytes")


def run(bench: Bench) -> None:
    beside_the_others(bench)
    for keys in (10, min(1_000_000, ROWS // 18)):
        for is_sorted in (True, False):
            growth(bench, keys, is_sorted)
