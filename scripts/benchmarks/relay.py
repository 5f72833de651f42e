"""The forecaster between two Redis streams, beside a bare loop that only copies the entries."""

import subprocess
import time

import redis
from harness import Bench, side_by_side

from forecaster import tune

EVENTS = 400_000


def run(bench: Bench) -> None:
    model = tune(bench, bench.root / "experiments/cards.toml")
    simulate = ("simulate", "cards", "--seed", "2", "--events", str(EVENTS))
    rows = bench.measure(bench.program("coordinator"), *simulate).output.splitlines()[1:]
    entries = "".join(f"XADD events * line {row}\n" for row in rows).encode()

    with bench.redis() as url:
        server = redis.Redis.from_url(url)

        def rate(*command: str) -> float:
            server.flushall()
            load = ["redis-cli", "-u", url, "--pipe"]
            subprocess.run(load, input=entries, stdout=subprocess.DEVNULL, check=True)
            start = time.perf_counter()
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
                try:
                    while server.xlen("out") < EVENTS:
                        if process.poll() is not None:
                            raise RuntimeError(f"{command[0]} ended")
                        time.sleep(0.01)
                    return EVENTS / (time.perf_counter() - start)
                finally:
                    process.kill()

        forecaster = (bench.program("forecaster"), "run", str(model), "redis:events", "--all")
        ours, bare = side_by_side(
            5,
            lambda: rate(*forecaster, "--output", "redis:out", "--redis", url),
            lambda: rate(bench.program("examples/relay"), url, "events", "out"),
        )
    bench.figure("the forecaster, with --all and checkpoints", ours, "events/s")
    bench.figure("a loop that reads, adds and acknowledges", bare, "events/s")
    bench.target("the forecaster over the loop", ours / bare, at_least=0.5)
