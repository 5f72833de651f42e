"""How often each tuner reaches the best score of the 1,375-point sweep, and at what CPU time.

Every trained model counts as a trial. Three variables set the size of the comparison:

PORTENT_SEEDS       how many seeds Portent's strategies and Optuna's TPE get (20)
PORTENT_SLOW_SEEDS  how many the two Gaussian-process peers get, at seconds a search (1)
PORTENT_FIRST_SEED  the first of them (1)
"""

import json
import os
import sys
import tempfile
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

import duckdb
from harness import Bench, Usage

EXPERIMENTS = ["brest", "suez", "cards", "sepsis"]
TRIALS = [8, 16, 32]
STRATEGIES = ["auto", "bayes", "focus", "random"]
# Searches with a holdout give a mean, not a share, so peers get one seed in this many.
THINNING = 4


@dataclass(frozen=True)
class Search:
    scores: list[float]
    holdout_mcc: float | None
    cpu_seconds: float | None = None


# The searches of each tuner on one experiment.
Searches = dict[str, list[Search]]


def run(bench: Bench) -> None:
    seeds, slow = chosen_seeds("PORTENT_SEEDS", 20), chosen_seeds("PORTENT_SLOW_SEEDS", 1)
    peers = {"Optuna TPE": seeds, "Optuna GP": slow, "scikit-optimize": slow}
    thinned = {tuner: its[::THINNING] for tuner, its in peers.items()}

    whole, held_out, cpu_seconds = [], [], []
    for name in EXPERIMENTS:
        cpu_seconds.append(bayes_cpu_seconds(bench, reference(bench, name, seeds[:1])))
        experiment = reference(bench, name, seeds)
        whole.append(own(bench, experiment) | others(bench, experiment, peers))
        experiment.append("--set=validation.holdout=0.2")
        held_out.append(own(bench, experiment) | others(bench, [*experiment, "--holdout"], thinned))
    print_shares(whole)
    print_holdout(held_out)

    def reached(tuner: str, trials: int) -> float:
        return mean(share(searches, tuner, trials) for searches in whole)

    bench.figure("auto reaches the sweep in 8 trials (the goal is 95)", reached("auto", 8), "%")
    goals = [("auto", 16, 90), ("auto", 32, 98), ("bayes", 32, 55), ("focus", 32, 88)]
    for tuner, trials, least in goals:
        what = f"{tuner} reaches the sweep in {trials} trials"
        bench.target(what, reached(tuner, trials), at_least=least, unit="%")

    for study, most in (("bayes", None), ("focus", 20)):
        few, many = (budget_cpu_seconds(bench, study, budget) for budget in (100, 1000))
        what = f"{study}: the CPU time of a budget of 1,000 over one of 100"
        if most:
            bench.target(what, many / few, at_most=most)
        else:
            bench.figure(what, many / few)

    ours = mean(cpu_seconds)
    bench.figure("CPU time of a 32-trial bayes search, as a whole process", ours, "s")
    for tuner in [tuner for tuner, its in peers.items() if its]:
        theirs = mean(s.cpu_seconds or 0 for searches in whole for s in searches[tuner])
        bench.figure(f"CPU time of {tuner}, without imports, data or trials", theirs, "s")
        if tuner == "scikit-optimize":
            bench.target("scikit-optimize's CPU time over bayes's", theirs / ours, at_least=20)


def chosen_seeds(variable: str, count: int) -> list[int]:
    first = int(os.environ.get("PORTENT_FIRST_SEED", "1"))
    return list(range(first, first + int(os.environ.get(variable, str(count)))))


def studies(seeds: list[int]) -> str:
    """Those that are held against a sweep, as TOML."""
    keys = {name: f'strategy = "{name}"' for name in STRATEGIES}
    keys["focus"] = 'strategy = "bayes"\nfocus = true'
    return "".join(f'\n[[study]]\nname = "{it}"\n{keys[it]}\nseeds = {seeds}\n' for it in keys)


def reference(bench: Bench, name: str, seeds: list[int]) -> list[str]:
    """The arguments for a reference experiment, with the other strategies beside its sweep."""
    original = bench.shared / "reference" / f"{name}.toml"
    text = original.read_text()
    file = bench.scratch / f"{name}.toml"
    file.write_text(text + studies(seeds))
    return [str(file), f"--data={original.parent / tomllib.loads(text)['data']['path']}"]


def run_on_one_thread(bench: Bench, arguments: list[str]) -> tuple[Usage, str]:
    """What a run took, and its results folder."""
    out = tempfile.mkdtemp(dir=bench.scratch)
    command = [bench.program("coordinator"), "run", *arguments]
    return bench.measure(*command, f"--out={out}", "--threads=1", "--no-report"), out


def bayes_cpu_seconds(bench: Bench, experiment: list[str]) -> float:
    runs = [run_on_one_thread(bench, [*experiment, "--study=bayes"]) for _ in range(5)]
    return median(usage.cpu_seconds for usage, _ in runs)


def budget_cpu_seconds(bench: Bench, study: str, budget: int) -> float:
    flags = [f"--study={study}", f"--set=study.{study}.budget={budget}"]
    return run_on_one_thread(bench, [*reference(bench, "brest", [1]), *flags])[0].cpu_seconds


def own(bench: Bench, experiment: list[str]) -> Searches:
    _, out = run_on_one_thread(bench, experiment)
    rows = duckdb.execute(
        """
        SELECT searches.study, list(trials.score ORDER BY trial), searches.holdout_mcc
        FROM read_parquet(?) trials JOIN read_parquet(?) searches USING (search)
        GROUP BY search, searches.study, searches.holdout_mcc
        """,
        [f"{out}/trials.parquet", f"{out}/searches.parquet"],
    )
    searches: Searches = {strategy: [] for strategy in ["sweep", *STRATEGIES]}
    for strategy, scores, holdout_mcc in rows.fetchall():
        searches[strategy].append(Search(scores, holdout_mcc))
    return searches


def others(bench: Bench, arguments: list[str], seeds: dict[str, list[int]]) -> Searches:
    peers = [sys.executable, str(Path(__file__).with_name("peers.py"))]
    wanted = json.dumps({tuner: its for tuner, its in seeds.items() if its})
    evaluate = [bench.program("coordinator"), "evaluate", *arguments]
    one_thread = ["env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1"]
    searches: Searches = defaultdict(list)
    for line in bench.measure(*one_thread, *peers, wanted, *evaluate).output.splitlines():
        fields = json.loads(line)
        searches[fields.pop("tuner")].append(Search(**fields))
    return searches


def share(searches: Searches, tuner: str, trials: int) -> float:
    """The percentage of a tuner's searches that reach the sweep's best in so many trials."""
    goal = max(searches["sweep"][0].scores)
    return 100 * mean(max(search.scores[:trials]) >= goal for search in searches[tuner])


def print_shares(experiments: list[Searches]) -> None:
    print("  Searches that reach the sweep's best score within 8/16/32 trials, in %")
    print_row("tuner", "seeds", [*EXPERIMENTS, "mean"])
    for tuner in [tuner for tuner in experiments[0] if tuner != "sweep"]:
        shares = [[share(searches, tuner, n) for n in TRIALS] for searches in experiments]
        shares.append([mean(column) for column in zip(*shares, strict=True)])
        cells = ["/".join(f"{value:.0f}" for value in cell) for cell in shares]
        print_row(tuner, len(experiments[0][tuner]), cells)
    print(
        "  auto learns more from a trial than a black-box tuner does: it gets the MCC at every\n"
        "  threshold, and knows each model's work in advance. The rows marked `threshold solved`\n"
        "  give the peers the first of these.\n"
    )


def print_holdout(experiments: list[Searches]) -> None:
    print("  With the last 20% held out: the best trial's score/holdout MCC, as means over seeds")
    print_row("tuner", "seeds", [*EXPERIMENTS, "mean"])
    for tuner in experiments[0]:
        scores = [mean(max(s.scores) for s in searches[tuner]) for searches in experiments]
        mccs = [mean(s.holdout_mcc or 0 for s in searches[tuner]) for searches in experiments]
        pairs = zip([*scores, mean(scores)], [*mccs, mean(mccs)], strict=True)
        print_row(tuner, len(experiments[0][tuner]), [f"{a:.3f}/{b:.3f}" for a, b in pairs])
    print()


def print_row(tuner: str, seeds: int | str, cells: list[str]) -> None:
    print(f"  {tuner:<34}{seeds:>5}", *(f"{cell:>12}" for cell in cells), flush=True)
