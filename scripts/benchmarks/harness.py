"""What the benchmarks share: measuring processes side by side, and printing figures."""

import contextlib
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Usage:
    """What one process took, from its start to its exit."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


@dataclass
class Bench:
    root: Path
    shared: Path
    scratch: Path
    programs: Path
    missed: list[str] = field(default_factory=list)

    def program(self, name: str) -> str:
        return str(self.programs / name)

    def measure(self, *command: str | Path, stdout: Path | None = None) -> Usage:
        """Runs a command to its end. Its output is returned, or goes to `stdout`."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            usage, captured = Path(folder, "usage"), Path(folder, "output")
            # A child forked by Python would count Python's memory in its peak; GNU time is small.
            timed = ["time", "--format=%U %S %M", f"--output={usage}", *map(str, command)]
            with (stdout or captured).open("wb") as output:
                start = time.perf_counter()
                done = subprocess.run(timed, stdout=output, stderr=subprocess.PIPE, check=False)
                seconds = time.perf_counter() - start
            if done.returncode != 0:
                raise RuntimeError(f"{command[0]} failed:\n{done.stderr.decode()}")
            user, system, kilobytes = usage.read_text().split()
            text = "" if stdout else captured.read_text()
        return Usage(seconds, float(user) + float(system), int(kilobytes) * 1024, text)

    @contextlib.contextmanager
    def redis(self) -> Iterator[str]:
        """The URL of a fresh server on loopback."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        with subprocess.Popen(command, cwd=self.scratch, stdout=subprocess.PIPE) as server:
            try:
                log: Iterable[bytes] = server.stdout or []
                if not any(b"Ready to accept connections" in line for line in log):
                    raise RuntimeError("redis-server did not start")
                yield f"redis://127.0.0.1:{port}"
            finally:
                server.kill()

    def figure(self, what: str, value: float, unit: str = "") -> None:
        print(_line(what, value, unit).rstrip(), flush=True)

    def target(
        self,
        what: str,
        value: float,
        *,
        at_most: float | None = None,
        at_least: float | None = None,
        unit: str = "",
    ) -> None:
        met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
        bounds = [("at least", at_least), ("at most", at_most)]
        wanted = ", ".join(f"{words} {bound:g}" for words, bound in bounds if bound is not None)
        print(f"{_line(what, value, unit)} {'met' if met else 'MISSED'} ({wanted})", flush=True)
        if not met:
            self.missed.append(what)


def side_by_side(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """The median of each measure. They take turns, so that a busy spell slows all alike."""
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def _line(what: str, value: float, unit: str) -> str:
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return f"  {what:<72} {number:>11} {unit:<9}"
