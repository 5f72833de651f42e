"""The forecaster: its speed from a file, its latency over TCP and Redis, and its bytes a key."""

import contextlib
import subprocess
import threading
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

import polars
from harness import Bench, side_by_side

KEYS = 1_000_000


def run(bench: Bench) -> None:
    brest, cards = bench.shared / "reference/brest.toml", bench.root / "experiments/cards.toml"
    brest_data, cards_data = bench.shared / "data/brest_one_vessel.csv", bench.scratch / "cards.csv"
    simulate = ["simulate", "cards", "--events", "2000000", "--seed", "2"]
    bench.measure(bench.program("coordinator"), *simulate, stdout=cards_data)
    model = tune(bench, cards)
    from_file(bench, "Brest", brest, tune(bench, brest), brest_data, rounds=21)
    from_file(bench, "simulated cards", cards, model, cards_data, rounds=3)
    with_console(bench, model, cards_data)
    boosted(bench, cards)

    under_load(bench, "TCP", model, 'input = "tcp"', flood=3_000_000, flags=[])
    bytes_a_key(bench, model)
    with bench.redis() as url:
        target = 'input = "redis"\noutput = "redis"'
        under_load(bench, "Redis", model, target, flood=400_000, flags=["--redis", url])
        redis_backlog(bench, model, url)


def tune(bench: Bench, experiment: Path) -> Path:
    out = bench.scratch / experiment.stem
    options = ["--study", "sweep", "--no-report", "--out", str(out)]
    bench.measure(bench.program("coordinator"), "run", experiment, *options)
    return out / "model.json"


def from_file(
    bench: Bench, name: str, experiment: Path, model: Path, data: Path, rounds: int
) -> None:
    def seconds(program: str, *arguments: str | Path) -> float:
        return bench.measure(bench.program(program), *arguments, stdout=Path("/dev/null")).seconds

    detect, news, everything = side_by_side(
        rounds,
        lambda: seconds("coordinator", "detect", experiment, "--data", data, "--threads", "1"),
        lambda: seconds("forecaster", "run", model, data),
        lambda: seconds("forecaster", "run", model, data, "--all"),
    )
    events = data.read_bytes().count(b"\n")
    bench.figure(f"{name}, from a file, as a whole process", events / news, "events/s")
    bench.target(f"{name}: its time over detect's on one thread", news / detect, at_most=3)
    bench.target(f"{name}: the same with --all", everything / detect, at_most=3)


def with_console(bench: Bench, model: Path, data: Path) -> None:
    """The likeliest keys are asked for five times as often as the page does."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def seconds(*flags: str) -> float:
        command = [bench.program("forecaster"), "run", str(model), "--all", *flags]
        start = time.perf_counter()
        with (
            data.open("rb") as events,
            subprocess.Popen(command, stdin=events, stdout=DEVNULL, stderr=PIPE) as process,
        ):
            first_line = next(iter(process.stderr or [])).decode()

            def watch() -> None:
                with contextlib.suppress(OSError):
                    while flags:
                        direct.open(f"{first_line.split()[-1]}state?model=0").read()
                        time.sleep(0.2)

            threading.Thread(target=watch).start()
            if process.wait() != 0:
                raise RuntimeError("the forecaster failed")
        return time.perf_counter() - start

    plain, watched = side_by_side(11, seconds, lambda: seconds("--console", "0"))
    bench.target(
        "the console's share of the throughput", 100 * (1 - plain / watched), at_most=5, unit="%"
    )


def boosted(bench: Bench, experiment: Path) -> None:
    """Trees alone, with the default study. The forecaster reads a file on one thread."""
    out, data = bench.scratch / "boosted", bench.scratch / "fewer-cards.csv"
    simulate = ["simulate", "cards", "--events", "300000", "--seed", "2"]
    bench.measure(bench.program("coordinator"), *simulate, stdout=data)
    own = bench.scratch / "boosted.toml"
    tables = experiment.read_text().split("[[study]]")[0]
    own.write_text(f'{tables}\n[model]\nkind = "boosted"\ninputs = ["amount"]\n')
    bench.measure(bench.program("coordinator"), "run", own, "--no-report", "--out", out)

    def seconds(*flags: str) -> float:
        command = (bench.program("forecaster"), "run", out / "model.json", data)
        return bench.measure(*command, *flags, stdout=Path("/dev/null")).seconds

    news, everything = side_by_side(3, seconds, lambda: seconds("--all"))
    name = "simulated cards, boosted trees, from a file"
    bench.target(name, 300_000 / news, at_least=100_000, unit="events/s")
    bench.figure(f"{name}, with --all and so every ETA", 300_000 / everything, "events/s")


def under_load(
    bench: Bench, name: str, model: Path, target: str, flood: int, flags: list[str]
) -> None:
    """Every event is answered and checked. The driver and any server share the machine."""

    def load(seconds: float, rate: str) -> dict[str, Any]:
        plan, out = bench.scratch / "plan.toml", bench.scratch / f"{name}-{seconds}"
        plan.write_text(
            f'model = "{model}"\nsource.simulate = {{ scenario = "cards", seed = 2 }}\n'
            f'[target]\n{target}\n[[phase]]\nduration = "{seconds}s"\nrate = {rate}\n'
        )
        bench.measure(bench.program("forecaster"), "load", plan, "--out", out, *flags)
        return polars.read_parquet(out / "phases.parquet").row(0, named=True)

    highest = load(0.01, str(flood * 100))["throughput"]
    half = load(5, f"{{ poisson = {highest / 2} }}")
    bench.figure(f"{name}, simulated cards, --all: highest rate", highest, "events/s")
    bench.figure(f"{name}, at half of that: median response", half["p50_seconds"] * 1e3, "ms")
    p99 = half["p99_seconds"] * 1e3
    bench.target(f"{name}, at half of that: 99th percentile", p99, at_most=25, unit="ms")


def distinct_cards() -> Iterator[bytes]:
    """A payment each, with card numbers of the real length."""
    for number in range(KEYS):
        yield b"1700000000,%d,25.10,food,online,0" % (4_000_000_000_000_000 + number)


def bytes_a_key(bench: Bench, model: Path) -> None:
    data = bench.scratch / "keys.csv"
    data.write_bytes(b"\n".join(distinct_cards()))
    peak = bench.measure(bench.program("forecaster"), "run", model, data).peak_bytes
    bench.target("a million live keys: peak memory a key", peak / KEYS, at_most=256, unit="bytes")


def redis_backlog(bench: Bench, model: Path, url: str) -> None:
    def ask(*command: str, given: bytes = b"") -> str:
        client = ["redis-cli", "-u", url, *command]
        return subprocess.run(client, input=given, capture_output=True, check=True).stdout.decode()

    def until_done() -> tuple[float, int]:
        """The seconds that a new forecaster takes to hold all keys, and its peak memory."""
        command = [bench.program("forecaster"), "run", str(model), "redis:events", "--redis", url]
        start = time.perf_counter()
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            try:
                if not any(b"ready for events" in line for line in process.stderr or []):
                    raise RuntimeError("the forecaster did not start")
                while int(ask("HLEN", stored)) < KEYS:
                    if process.poll() is not None:
                        raise RuntimeError("the forecaster ended")
                    time.sleep(0.05)
                seconds = time.perf_counter() - start
                status = Path(f"/proc/{process.pid}/status").read_text()
                return seconds, int(status.split("VmHWM:")[1].split()[0]) * 1024
            finally:
                process.kill()

    stored = "portent:forecaster:{events}:forecaster:keys"
    ask("--pipe", given=b"".join(b"XADD events * line %s\n" % row for row in distinct_cards()))
    seconds, peak = until_done()
    restart_seconds, restart_peak = until_done()
    bench.figure("Redis, a backlog of a million new keys", KEYS / seconds, "events/s")
    most = max(peak, restart_peak) / KEYS
    bench.target("Redis: peak memory a key, restart included", most, at_most=256, unit="bytes")
    in_server = int(ask("MEMORY", "USAGE", stored, "SAMPLES", "1000")) / KEYS
    bench.figure("Redis: the checkpoint's memory in the server, a key", in_server, "bytes")
    bench.figure("Redis: restart after kill -9, with a million keys", restart_seconds, "s")
