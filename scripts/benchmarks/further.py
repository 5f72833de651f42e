"""Default runs beside the peer LightGBM, on the tasks of tasks.toml whose data has `inputs`."""

import json
from statistics import mean, stdev

import accuracy_peer
from accuracy_events import read_events
from catalogue import CATALOGUE, experiment_text
from harness import Bench


def run(bench: Bench) -> None:
    leads: dict[str, list[float]] = {"mcc": [], "average_precision": [], "brier": []}
    print("  Holdout MCC: Portent, LightGBM trained here.")
    for number, task in enumerate(CATALOGUE["task"]):
        if not (inputs := CATALOGUE["inputs"].get(task["data"])):
            continue
        file, out = bench.scratch / "task.toml", bench.scratch / str(number)
        tables = {"validation": {"holdout": 0.3}, "model": {"inputs": inputs}}
        file.write_text(experiment_text(bench, task, **tables))
        options = ("--out", str(out), "--predictions", "--no-report")
        bench.measure(bench.program("coordinator"), "run", file, *options)
        ours = json.loads((out / "manifest.json").read_text())["evaluation"]["holdout"]
        peer = accuracy_peer.holdout_figures(read_events(bench, file, out / "predictions.parquet"))
        for measure, values in leads.items():
            values.append(ours[measure] - peer[measure])
        name = f"{task['data']}: {task['pattern']['match']}"
        print(f"  {name:<84} {ours['mcc']:7.3f} {peer['mcc']:7.3f}", flush=True)

    mccs = leads["mcc"]
    bench.target(f"mean MCC over {len(mccs)} tasks, less LightGBM's", mean(mccs), at_least=0.01)
    bench.figure("its standard error", stdev(mccs) / len(mccs) ** 0.5)
    bench.figure("tasks on which Portent leads", sum(lead > 0 for lead in mccs))
    bench.figure("mean average precision, less LightGBM's", mean(leads["average_precision"]))
    bench.target("mean Brier score, less LightGBM's", mean(leads["brier"]), at_most=0)
