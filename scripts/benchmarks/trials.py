"""A million trials: the coordinator's memory, and whether its time grows in proportion."""

import shutil

from harness import Bench, side_by_side

# The cheapest trials, so that the coordinator's own share of the time is as large as it can be.
EXPERIMENT = """
name = "trials"
data = {{ simulate = {{ scenario = "cards", events = 5000 }}, key = "card", time = "t" }}
pattern = {{ match = "[amount > prev(amount)]{{2}}", horizon = 2 }}
space = {{ max_order = {{ low = 1, high = 2 }} }}

[[study]]
name = "many"
{study}
"""


def sweep(trials: int) -> str:
    """2 orders, 100 thresholds and 100 values of p_min, for each value of gamma."""
    gammas = [round(0.0001 * (step + 1), 4) for step in range(trials // 20_000)]
    steps = f"{{ max_order = 1, threshold = {1 / 99!r}, p_min = 0.0001 }}"
    return f'strategy = "sweep"\nstep = {steps}\nvalues = {{ gamma = {gammas} }}'


def one_random(trials: int) -> str:
    return f'strategy = "random"\nbudget = {trials}'


def many_random(trials: int) -> str:
    return f'strategy = "random"\nbudget = 25\nseeds = {{ low = 1, high = {trials // 25} }}'


def run(bench: Bench) -> None:
    measure(bench, "a sweep", sweep(100_000), sweep(1_000_000))
    measure(bench, "one random search", one_random(100_000), one_random(1_000_000))
    measure(bench, "40,000 random searches", many_random(100_000), many_random(1_000_000))


def measure(bench: Bench, what: str, tenth: str, million: str) -> None:
    peaks: list[int] = []

    def seconds(study: str, trials: int) -> float:
        file, out = bench.scratch / "trials.toml", bench.scratch / "trials"
        file.write_text(EXPERIMENT.format(study=study))
        usage = bench.measure(bench.program("coordinator"), "run", file, "--out", out)
        if f" {trials} " not in usage.output:
            raise RuntimeError(f"{what} did not have {trials} trials:\n{usage.output}")
        peaks.append(usage.peak_bytes)
        shutil.rmtree(out)
        return usage.seconds

    short, long = side_by_side(
        3, lambda: seconds(tenth, 100_000), lambda: seconds(million, 1_000_000)
    )
    bench.figure(f"a million trials from {what}, with tables and report", long, "s")
    bench.target("  peak memory", max(peaks) / 1e6, at_most=500, unit="MB")
    bench.target("  time, against a tenth of the trials", long / short, at_most=12, unit="times")
