"""Workers over Redis: what they gain, and what the queue costs."""

import contextlib
import json
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import optuna
import redis
import rq
from harness import Bench, Usage, side_by_side
from optuna.storages.journal import JournalRedisBackend, JournalStorage

CHEAP_TRIALS = 50_000
# The others take milliseconds each.
RIVAL_TRIALS = 500

# Random draws share no model, so every trial is sent, trained and answered for itself.
CHEAPEST = f"""
name = "cheapest"
data = {{ simulate = {{ scenario = "cards", events = 2000 }}, key = "card", time = "t" }}
pattern = {{ match = "[amount > 30]", horizon = 1 }}
space = {{ max_order = 1 }}
study = [{{ name = "random", strategy = "random", budget = {CHEAP_TRIALS} }}]
"""


@dataclass(frozen=True)
class Run:
    coordinator: Usage
    folder: Path
    trials: int


def run(bench: Bench) -> None:
    cheapest = bench.scratch / "cheapest.toml"
    cheapest.write_text(CHEAPEST)
    with bench.redis() as url:
        _queue_cost(bench, url, cheapest)
        _scaling(bench, url)


def _queue_cost(bench: Bench, url: str, cheapest: Path) -> None:
    """Charges the queue with the whole run, training and results included."""
    runs: list[Run] = []

    def portent() -> float:
        runs.append(_run(bench, url, cheapest, workers=1))
        return runs[-1].coordinator.seconds / runs[-1].trials

    ours, rq_job, optuna_trial = side_by_side(3, portent, lambda: _rq(url), lambda: _optuna(url))
    bench.figure("a cheapest trial on one worker over Redis, all told", ours * 1e6, "µs")
    bench.figure("an empty job on RQ's SimpleWorker", rq_job * 1e6, "µs")
    bench.figure("an empty trial on Optuna's Redis journal", optuna_trial * 1e6, "µs")
    bench.target("RQ's cost over ours", rq_job / ours, at_least=20, unit="times")
    bench.target("Optuna's cost over ours", optuna_trial / ours, at_least=20, unit="times")
    rate = max(run.trials / run.coordinator.seconds for run in runs)
    bench.figure("the coordinator's highest rate, a model a trial", rate, "trials/s")


def _scaling(bench: Bench, url: str) -> None:
    scale = bench.root / "experiments/scale.toml"
    runs: list[Run] = []

    def seconds(workers: int) -> float:
        runs.append(_run(bench, url, scale, workers))
        bench.measure(bench.program("coordinator"), "compare", runs[0].folder, runs[-1].folder)
        return runs[-1].coordinator.seconds

    on_thread, on_one, on_two = side_by_side(5, *(partial(seconds, n) for n in (0, 1, 2)))
    bench.figure("scale.toml on one thread", on_thread, "s")
    bench.figure("scale.toml on one worker", on_one, "s")
    bench.figure("scale.toml on two workers", on_two, "s")
    bench.target("two workers' speed over one's", on_one / on_two, at_least=1.7, unit="times")
    bench.target(
        "one worker's time over one thread's", on_one / on_thread, at_most=1.15, unit="times"
    )


def _run(bench: Bench, url: str, experiment: Path, workers: int) -> Run:
    """A run on one-thread workers, or with none on one thread of the coordinator."""
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    where = ["--redis", url] if workers else ["--threads", "1"]
    command = [bench.program("coordinator"), "run", "--no-report", *where]
    with contextlib.ExitStack() as stack:
        for _ in range(workers):
            stack.enter_context(_worker(bench, url))
        usage = bench.measure(*command, "--out", folder, experiment)
    trials = json.loads((folder / "manifest.json").read_text())["trials"]
    return Run(usage, folder, trials)


@contextlib.contextmanager
def _worker(bench: Bench, url: str) -> Iterator[None]:
    command = [bench.program("worker"), "--redis", url, "--threads", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as worker:
        try:
            if not any(b"listening" in line for line in worker.stderr or []):
                raise RuntimeError("the worker did not start")
            yield
        finally:
            worker.terminate()


def _rq(url: str) -> float:
    """Seconds to queue and run a job that does nothing, with no fork and no log."""
    server = redis.Redis.from_url(url)
    queue = rq.Queue(connection=server)
    worker = rq.SimpleWorker([queue], connection=server)
    start = time.perf_counter()
    queue.enqueue_many([queue.prepare_data(abs, (number,)) for number in range(RIVAL_TRIALS)])
    worker.work(burst=True, logging_level="ERROR")
    seconds = time.perf_counter() - start
    if queue.finished_job_registry.count != RIVAL_TRIALS:
        raise RuntimeError("RQ did not finish its jobs")
    server.flushall()
    return seconds / RIVAL_TRIALS


def _optuna(url: str) -> float:
    """Seconds for a trial that draws four parameters at random, as ours do, and nothing else."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    storage = JournalStorage(JournalRedisBackend(url))
    study = optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler(1))
    start = time.perf_counter()
    study.optimize(
        lambda trial: sum(trial.suggest_float(name, 0, 1) for name in "abcd"), RIVAL_TRIALS
    )
    seconds = time.perf_counter() - start
    redis.Redis.from_url(url).flushall()
    return seconds / RIVAL_TRIALS
