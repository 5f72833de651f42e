"""How often Portent's strategies reach the sweep on the many tasks of tasks.toml.

PORTENT_SEEDS (4) and PORTENT_FIRST_SEED (1) choose the seeds.
"""

import json
import tomllib
from pathlib import Path
from statistics import mean
from typing import Any

from harness import Bench
from tuners import STRATEGIES, TRIALS, chosen_seeds, own, print_row, share, studies


def run(bench: Bench) -> None:
    seeds = chosen_seeds("PORTENT_SEEDS", 4)
    catalogue = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text())
    groups = []
    for unseen in (False, True):
        tasks = [task for task in catalogue["task"] if task.get("unseen", False) == unseen]
        groups.append([own(bench, experiment(bench, catalogue, task, seeds)) for task in tasks])

    print("  Searches that reach the sweep's best score within 8/16/32 trials, in % over tasks")
    print_row("strategy", "seeds", [f"{len(groups[0])} seen", f"{len(groups[1])} unseen"])
    for strategy in STRATEGIES:
        shares = [[mean(share(s, strategy, n) for s in group) for n in TRIALS] for group in groups]
        print_row(strategy, len(seeds), ["/".join(f"{x:.0f}" for x in cell) for cell in shares])


def experiment(
    bench: Bench, catalogue: dict[str, Any], task: dict[str, Any], seeds: list[int]
) -> list[str]:
    data = catalogue["data"][task["data"]].copy()
    if "simulate" in task:
        data["simulate"] = task["simulate"]
    else:
        data["path"] = str(bench.shared / "data" / data["path"])
    tables = {"data": data, "define": task.get("define", {}), "pattern": task["pattern"]}
    text = 'name = "task"\n' + "".join(f"{name} = {toml(it)}\n" for name, it in tables.items())
    file = bench.scratch / "task.toml"
    file.write_text(text + '[[study]]\nname = "sweep"\nstrategy = "sweep"\n' + studies(seeds))
    return [str(file)]


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(it)}" for key, it in value.items()) + "}"
    return json.dumps(value)
