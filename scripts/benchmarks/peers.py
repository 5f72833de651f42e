"""Other tuners, driving Portent's objective through `coordinator evaluate`.

The `tuners` benchmark starts this as a process of its own, so that the numerical libraries load
with one thread. It prints a JSON line for each search.
"""

import argparse
import json
import subprocess
import time
import warnings
from collections.abc import Callable
from typing import Any

import optuna
import skopt

BUDGET = 32
# Portent's default space, which the reference experiments use. Whole bounds mean whole values.
SPACE: dict[str, tuple[float, float]] = {
    "max_order": (1, 5),
    "threshold": (0.0, 1.0),
    "p_min": (0.0001, 0.01),
    "gamma": (0.0001, 0.01),
}

Objective = Callable[[dict[str, float]], float]
Tuner = Callable[[Objective, list[str], int, int], None]


def with_optuna(sampler: Callable[..., optuna.samplers.BaseSampler]) -> Tuner:
    def suggest(trial: optuna.Trial, name: str) -> float:
        low, high = SPACE[name]
        if isinstance(low, int):
            return trial.suggest_int(name, low, int(high))
        return trial.suggest_float(name, low, high)

    def tune(objective: Objective, names: list[str], seed: int, budget: int) -> None:
        study = optuna.create_study(direction="maximize", sampler=sampler(seed=seed))
        study.optimize(lambda trial: objective({n: suggest(trial, n) for n in names}), budget)

    return tune


def with_scikit_optimize(objective: Objective, names: list[str], seed: int, budget: int) -> None:
    skopt.gp_minimize(
        lambda values: -objective(dict(zip(names, map(float, values), strict=True))),
        [SPACE[name] for name in names],
        acq_func="EI",
        n_calls=budget,
        n_initial_points=8,
        random_state=seed,
    )


TUNERS: dict[str, Tuner] = {
    "Optuna TPE": with_optuna(optuna.samplers.TPESampler),
    "Optuna GP": with_optuna(optuna.samplers.GPSampler),
    "scikit-optimize": with_scikit_optimize,
}


def search(
    portent: subprocess.Popen[str], tuner: str, solved: bool, seed: int, budget: int
) -> dict[str, Any]:
    trials: list[dict[str, Any]] = []

    def objective(configuration: dict[str, float]) -> float:
        assert portent.stdin and portent.stdout
        print(json.dumps(configuration), file=portent.stdin, flush=True)
        trials.append(json.loads(portent.stdout.readline()))
        return float(trials[-1]["score"])

    names = [name for name in SPACE if not (solved and name == "threshold")]
    start = time.process_time()
    TUNERS[tuner](objective, names, seed, budget)
    return {
        "tuner": f"{tuner}, threshold solved" if solved else tuner,
        "cpu_seconds": time.process_time() - start,
        "scores": [trial["score"] for trial in trials],
        "holdout_mcc": max(trials, key=lambda trial: trial["score"])["holdout_mcc"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=json.loads, help="a list of seeds for each tuner, as JSON")
    parser.add_argument("evaluate", nargs=argparse.REMAINDER, help="the command to drive")
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    pipe = subprocess.PIPE
    with subprocess.Popen(arguments.evaluate, stdin=pipe, stdout=pipe, text=True) as portent:
        for tuner, seeds in arguments.seeds.items():
            # Loads what the tuner imports lazily, which is no part of a search's time.
            search(portent, tuner, solved=False, seed=0, budget=11)
            for solved in (False, True):
                for seed in seeds:
                    print(json.dumps(search(portent, tuner, solved, seed, BUDGET)))


if __name__ == "__main__":
    main()
