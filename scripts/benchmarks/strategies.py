"""How often Portent's strategies reach the sweep on the many tasks of tasks.toml.

PORTENT_SEEDS (4) and PORTENT_FIRST_SEED (1) choose the seeds.
"""

from statistics import mean
from typing import Any

from catalogue import CATALOGUE, experiment_text
from harness import Bench
from tuners import STRATEGIES, TRIALS, chosen_seeds, own, print_row, share, studies


def run(bench: Bench) -> None:
    seeds = chosen_seeds("PORTENT_SEEDS", 4)
    groups = []
    for unseen in (False, True):
        tasks = [task for task in CATALOGUE["task"] if task.get("unseen", False) == unseen]
        groups.append([own(bench, experiment(bench, task, seeds)) for task in tasks])

    print("  Searches that reach the sweep's best score within 8/16/32 trials, in % over tasks")
    print_row("strategy", "seeds", [f"{len(groups[0])} seen", f"{len(groups[1])} unseen"])
    for strategy in STRATEGIES:
        shares = [[mean(share(s, strategy, n) for s in group) for n in TRIALS] for group in groups]
        print_row(strategy, len(seeds), ["/".join(f"{x:.0f}" for x in cell) for cell in shares])


def experiment(bench: Bench, task: dict[str, Any], seeds: list[int]) -> list[str]:
    file, sweep = bench.scratch / "task.toml", '[[study]]\nname = "sweep"\nstrategy = "sweep"\n'
    file.write_text(experiment_text(bench, task) + sweep + studies(seeds))
    return [str(file)]
