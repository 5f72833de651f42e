"""CPU time and memory of each feature at ten times its usual size, on simulated data."""

import tempfile

from harness import Bench, Usage

SAME_CHANNEL = "pattern.match=any([amount > 100] as first, [channel == first.channel and amount < 5]) within 1d"
# What is measured: its command, experiment, number of events, and further settings.
CASES = {
    "boosted trees with an ETA": ("run", "arrivals", 100_000, []),
    "workflows, in a run": ("run", "auction", 50_000, []),
    "workflows, in `violations`": ("violations", "auction", 100_000, []),
    "names, in `detect`": ("detect", "cards", 200_000, ["--set", SAME_CHANNEL]),
}


def run(bench: Bench) -> None:
    for name, (command, experiment, events, settings) in CASES.items():
        usages: list[Usage] = []
        for size in (events, 10 * events):
            out = ["--out", tempfile.mkdtemp(dir=bench.scratch)] if command == "run" else []
            file = bench.root / f"experiments/{experiment}.toml"
            flags = [f"--set=data.simulate.events={size}", *settings, *out]
            usages.append(bench.measure(bench.program("coordinator"), command, file, *flags))
        usual, large = usages
        what = f"{name}: {10 * events:,} events over a tenth"
        bench.target(f"{what}, CPU time", large.cpu_seconds / usual.cpu_seconds, at_most=12)
        bench.target(f"{what}, memory", large.peak_bytes / usual.peak_bytes, at_most=12)
