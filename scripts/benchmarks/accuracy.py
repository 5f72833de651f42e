"""Default runs on the public forecasting tasks, beside LightGBM, and the speed of boosted models.

Each task's holdout is compared twice: with the figures that come with the tasks, and with a
LightGBM that is trained here. PORTENT_BENCH_TASKS names the tasks to run, with commas between, and
leaves out the rest of this benchmark. PORTENT_BENCH_ROWS sets the size of the large run.
"""

import csv
import json
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import accuracy_peer
import boost
from accuracy_events import read_events
from harness import Bench
from reading import ROWS

Figures = dict[str, float]
MEASURES = {
    "mcc": "MCC",
    "average_precision": "average precision",
    "brier": "Brier score",
    "eta_mae": "ETA's mean error",
}


@dataclass(frozen=True)
class Outcome:
    task: str
    is_counted: bool
    ours: Figures
    reference: Figures
    trained_here: Figures
    cpu_seconds: float

    @property
    def peers(self) -> dict[str, Figures]:
        return {"the reference": self.reference, "LightGBM here": self.trained_here}


def attempt(bench: Bench, experiment: Path, reference: Figures) -> Outcome:
    command = [bench.program("coordinator"), "run", str(experiment), "--out"]
    plain, detailed = (bench.scratch / f"{experiment.stem}{end}" for end in ("", "-predictions"))
    usage = bench.measure(*command, plain)
    bench.measure(*command, detailed, "--predictions", "--no-report")
    events = read_events(bench, experiment, detailed / "predictions.parquet")
    return Outcome(
        task=experiment.stem,
        is_counted=isinstance(tomllib.loads(experiment.read_text())["pattern"]["horizon"], int),
        ours=json.loads((plain / "manifest.json").read_text())["evaluation"]["holdout"],
        reference=reference,
        trained_here=accuracy_peer.holdout_figures(events),
        cpu_seconds=usage.cpu_seconds,
    )


def print_header() -> None:
    print("  Holdout figures, in threes: Portent, the reference LightGBM, LightGBM trained here.")
    print(f"  {'':<22}", *(f"{name:>26}" for name in MEASURES.values()), " covers  CPU s")


def print_row(outcome: Outcome) -> None:
    def cell(value: float) -> str:
        return f"{value:8.4f}" if value < 100 else f"{value:8.0f}"

    sides = [outcome.ours, *outcome.peers.values()]
    cells = (cell(side[measure]) for measure in MEASURES for side in sides)
    last = f"{outcome.ours['eta_coverage']:7.1%} {outcome.cpu_seconds:6.1f}"
    print(f"  {outcome.task:<22}", *cells, last, flush=True)


def against_peers(bench: Bench, kind: str, outcomes: list[Outcome]) -> None:
    is_counted = outcomes[0].is_counted
    ours = {name: mean(outcome.ours[name] for outcome in outcomes) for name in MEASURES}
    bench.figure(f"{kind}: mean MCC over {len(outcomes)}", ours["mcc"])
    for peer in outcomes[0].peers:
        theirs = {name: mean(one.peers[peer][name] for one in outcomes) for name in MEASURES}
        lead = {name: ours[name] - theirs[name] for name in MEASURES}
        what = {name: f"{kind}: mean {words}, less {peer}" for name, words in MEASURES.items()}
        bench.target(what["mcc"], lead["mcc"], at_least=0.01 if is_counted else 0)
        bench.figure(what["average_precision"], lead["average_precision"])
        if is_counted:
            bench.target(what["brier"], lead["brier"], at_most=0)
            continue
        # The mean error is ruled by the task with the longest waits, so the mean ratio follows it.
        error = ours["eta_mae"] / theirs["eta_mae"]
        ratio = mean(one.ours["eta_mae"] / one.peers[peer]["eta_mae"] for one in outcomes)
        bench.target(f"{kind}: mean ETA error, over {peer}", error, at_most=1)
        bench.target(f"{kind}: mean ratio of ETA errors, to {peer}", ratio, at_most=1)


def judge(bench: Bench, outcomes: list[Outcome]) -> None:
    counts = ("forecasts", "positives")
    unlike = sum(any(one.ours[name] != one.reference[name] for name in counts) for one in outcomes)
    bench.target("tasks whose forecasts or truths differ from the reference's", unlike, at_most=0)
    if counted := [outcome for outcome in outcomes if outcome.is_counted]:
        against_peers(bench, "counted horizons", counted)
    if timed := [outcome for outcome in outcomes if not outcome.is_counted]:
        against_peers(bench, "horizons in time", timed)
        covered = [outcome.ours["eta_coverage"] for outcome in timed]
        what = "horizons in time: what the 80% range covers"
        bench.target(f"{what}, in the mean", mean(covered), at_least=0.75, at_most=0.87)
        bench.target(f"{what}, at the least", min(covered), at_least=0.6)
    seconds = mean(outcome.cpu_seconds for outcome in outcomes)
    bench.target("a whole default run, in the mean", seconds, at_most=10, unit="CPU s")
    theirs = mean(outcome.trained_here["cpu_seconds"] for outcome in outcomes)
    what = "that over choosing LightGBM's leaves and trees, and fitting it"
    bench.target(what, seconds / theirs, at_most=2, unit="times")


def live(bench: Bench, task: str, data: Path) -> None:
    """The forecaster's start is timed on the file's first rows, and taken off."""
    model, head = bench.scratch / task / "model.json", bench.scratch / "head.csv"
    lines = data.read_bytes().splitlines(keepends=True)
    head.write_bytes(b"".join(lines[:100]))

    def seconds(file: Path) -> float:
        command = (bench.program("forecaster"), "run", model, file)
        return min(bench.measure(*command, stdout=Path(os.devnull)).cpu_seconds for _ in range(3))

    rate = (len(lines) - 100) / max(seconds(data) - seconds(head), 0.01)
    bench.target(f"{task}: live events a CPU second", rate, at_least=100_000)


def large_run(bench: Bench) -> None:
    data, experiment = bench.scratch / "port.csv", bench.scratch / "large.toml"
    coordinator = bench.program("coordinator")
    bench.measure(coordinator, "simulate", "port", f"--events={ROWS}", stdout=data)
    experiment.write_text("""
        name = "large"
        data = { path = "port.csv", key = "sourcemmsi", time = "t" }
        define = { km = "distance_km(lon, lat, -4.4753, 48.38273)" }
        validation = { holdout = 0.3 }
        model = { inputs = ["lon", "lat", "speedoverground", "courseoverground"] }

        [pattern]
        match = "[km >= 5]{2} ; [km < 5]"
        features = ["bins(km, 6, 7, 8, 9, 10)"]
        horizon = 10
    """)
    out = bench.scratch / "large"
    usage = bench.measure(coordinator, "run", experiment, "--threads=2", "--out", out)
    what = f"a run over {ROWS:,} simulated events"
    bench.target(f"{what}, on two threads", usage.seconds, at_most=120, unit="s")
    bench.target(f"{what}: peak memory", usage.peak_bytes / 1e9, at_most=4, unit="GB")


def run(bench: Bench) -> None:
    folder, chosen = bench.shared / "reference/accuracy", os.environ.get("PORTENT_BENCH_TASKS")
    rows = csv.DictReader((folder / "lightgbm.csv").read_text().splitlines())
    references = {row.pop("task"): {name: float(row[name]) for name in row} for row in rows}
    outcomes = []
    print_header()
    for task in chosen.split(",") if chosen else references:
        outcomes.append(attempt(bench, folder / f"{task}.toml", references[task]))
        print_row(outcomes[-1])
    judge(bench, outcomes)
    if chosen:
        return
    live(bench, "brest", bench.shared / "data/brest_one_vessel.csv")
    live(bench, "cards", bench.shared / "data/handbook_200_customers.csv")
    boost.compare(bench, boost.PLAIN)
    large_run(bench)
