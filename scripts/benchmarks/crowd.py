"""One coordinator with a thousand simulated workers, and real workers on a boosted run."""

import subprocess
import tempfile
import time

from cluster import CHEAPEST
from harness import Bench, side_by_side

WORKERS, TRIALS = 1000, 30_000

BOOSTED = """
name = "boosted"
data = { simulate = { scenario = "cards", events = 6000 }, key = "card", time = "t" }
pattern = { match = "[amount > prev(amount)]{3}", horizon = 3 }
model = { kind = "boosted", inputs = ["amount", "channel"] }
study = [{ strategy = "random", budget = 24 }]
"""


def _seconds(bench: Bench, url: str, experiment: str, *settings: str) -> float:
    file, out = bench.scratch / "crowd.toml", tempfile.mkdtemp(dir=bench.scratch)
    file.write_text(experiment)
    flags = ("--redis", url, "--no-report", "--out", out, *settings)
    return bench.measure(bench.program("coordinator"), "run", file, *flags).seconds


def _await_workers(bench: Bench, url: str, name: str, count: int) -> None:
    for _ in range(600):
        status = bench.measure(bench.program("coordinator"), "status", "--redis", url)
        if status.output.count(name) >= count:
            return
        time.sleep(0.1)
    raise RuntimeError("the workers did not start")


def sleepers(bench: Bench, url: str) -> None:
    with subprocess.Popen([bench.program("examples/sleepers"), url, str(WORKERS)]) as workers:
        try:
            _await_workers(bench, url, "simulated-", WORKERS)
            seconds = _seconds(bench, url, CHEAPEST, f"--set=study.random.budget={TRIALS}")
        finally:
            workers.kill()
    what = f"{WORKERS:,} simulated workers, trials of one second: busy over the whole run"
    bench.target(what, 100 * TRIALS / WORKERS / seconds, at_least=90, unit="%")


def boosted(bench: Bench, url: str) -> None:
    fetches: list[int] = []

    def seconds(count: int) -> float:
        command = [bench.program("worker"), "--redis", url, "--threads", "1", "--name", "real"]
        workers = [subprocess.Popen(command, stderr=subprocess.PIPE) for _ in range(count)]
        try:
            _await_workers(bench, url, "real", count)
            return _seconds(bench, url, BOOSTED)
        finally:
            for worker in workers:
                worker.terminate()
                fetches.append(worker.communicate()[1].count(b"fetched a run's data"))

    on_one, on_two = side_by_side(3, lambda: seconds(1), lambda: seconds(2))
    bench.figure("a boosted run of 24 trials on one worker", on_one, "s")
    bench.target("two workers' speed over one's", on_one / on_two, at_least=1.8, unit="times")
    bench.target("how often a worker fetches the table", max(fetches), at_least=1, at_most=1)


def run(bench: Bench) -> None:
    for measure in (sleepers, boosted):
        with bench.redis() as url:
            measure(bench, url)
