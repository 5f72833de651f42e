"""Areas: the time of an event as the areas grow in number, and in corners.

Positions and outlines are simulated. The positions are scattered at random, which is the worst case
for the cache. An event's time is the difference between `detect` on all rows and on a few, so that
it leaves out the reading of the outlines.
"""

import json
import math
import random
from functools import partial
from pathlib import Path

import duckdb
from harness import Bench, side_by_side

ROWS, FEW_ROWS, ROUNDS = 2_000_000, 1_000, 3
WEST, SOUTH, WIDTH, HEIGHT = -20, 30, 60, 30
POSITIONS = f"""
copy (
    select
        'v' || hash(i) % 1000 as vessel,
        1700000000 + i as t,
        round({WEST} + hash(i, 1) % 1000000 / 1e6 * {WIDTH}, 5) as lon,
        round({SOUTH} + hash(i, 2) % 1000000 / 1e6 * {HEIGHT}, 5) as lat
    from range({{rows}}) as rows(i)
) to '{{path}}'
"""
CONDITIONS = {
    "area": "area(lon, lat, 'all') == '3' and lat < 30.01",
    "km_to_area": "km_to_area(lon, lat, 'all') > 10000",
}


def outlines(bench: Bench, areas: int, corners: int) -> Path:
    """Wavy rings that cover about a tenth of the region, whatever their number."""
    dice = random.Random(1)
    radius = math.sqrt(0.1 * WIDTH * HEIGHT / areas / math.pi)
    features = []
    for _ in range(areas):
        lon, lat = WEST + dice.random() * WIDTH, SOUTH + dice.random() * HEIGHT
        ring = []
        for corner in range(corners):
            angle = math.tau * corner / corners
            reach = radius * (1 + 0.2 * math.sin(7 * angle) + 0.02 * math.sin(101 * angle))
            ring.append([lon + reach * math.cos(angle), lat + reach * math.sin(angle)])
        geometry = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
        features.append({"type": "Feature", "properties": {}, "geometry": geometry})
    path = bench.scratch / f"{areas}-{corners}.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def nanoseconds(bench: Bench, areas: Path, condition: str) -> float:
    def seconds(rows: int) -> float:
        experiment = bench.scratch / "areas.toml"
        experiment.write_text(
            f'name = "areas"\n[data]\npath = "{rows}.csv"\nkey = "vessel"\ntime = "t"\n'
            f'[areas.all]\npath = "{areas.name}"\n[pattern]\nhorizon = 1\nmatch = "[{condition}]"\n'
        )
        command = [bench.program("coordinator"), "detect", str(experiment), "--threads", "1"]
        return bench.measure(*command).cpu_seconds

    return (seconds(ROWS) - seconds(FEW_ROWS)) / (ROWS - FEW_ROWS) * 1e9


def run(bench: Bench) -> None:
    with duckdb.connect() as connection:
        connection.execute("set enable_progress_bar = false")
        for rows in (ROWS, FEW_ROWS):
            connection.execute(POSITIONS.format(rows=rows, path=bench.scratch / f"{rows}.csv"))
    files = [outlines(bench, *shape) for shape in [(10, 24), (10_000, 24), (10, 24_000)]]
    for function, condition in CONDITIONS.items():
        measures = (partial(nanoseconds, bench, areas, condition) for areas in files)
        ten, many, detailed = side_by_side(ROUNDS, *measures)
        bench.figure(f"{function}: an event, with 10 areas of 24 corners", ten, "ns")
        bench.target(f"{function}: 10,000 areas against 10", many / ten, at_most=3, unit="times")
        bench.figure(f"{function}: 24,000 corners against 24", detailed / ten, "times")
