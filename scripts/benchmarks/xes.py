"""A large XES file, beside pm4py. The log is simulated.

pm4py is timed from inside, with the reader that it installs by default. Portent is timed as a whole
process, which also finds the matches of a pattern.
"""

import random
import time
import warnings
from pathlib import Path

from harness import Bench, side_by_side

CASES, EVENTS_A_CASE = 10_000, 20
ACTIVITIES = ["Create Fine", "Send Fine", "Add Penalty", "Payment", "Appeal", "Close"]
EXPERIMENT = """
name = "xes"
data = { path = "log.xes", key = "case:concept:name", time = "time:timestamp" }
pattern = { match = "[`concept:name` == 'Payment' and amount > 50]", horizon = 1 }
"""


def write_log(path: Path) -> None:
    dice = random.Random(1)
    with path.open("w") as log:
        log.write('<?xml version="1.0" encoding="UTF-8"?>\n<log xes.version="1.0">\n')
        for case in range(CASES):
            log.write(f'<trace>\n<string key="concept:name" value="case {case}"/>\n')
            for event in range(EVENTS_A_CASE):
                moment = time.gmtime(1_700_000_000 + 600 * case + 3600 * event)
                log.write(
                    f'<event>\n<string key="concept:name" value="{dice.choice(ACTIVITIES)}"/>\n'
                    f'<string key="org:resource" value="clerk {dice.randrange(50)}"/>\n'
                    '<string key="lifecycle:transition" value="complete"/>\n'
                    f'<float key="amount" value="{dice.randrange(10_000) / 100}"/>\n'
                    f'<date key="time:timestamp" value="{time.strftime("%FT%T", moment)}.000+01:00"/>\n'
                    "</event>\n"
                )
            log.write("</trace>\n")
        log.write("</log>\n")


def run(bench: Bench) -> None:
    import pm4py  # It takes seconds to load, and prints a banner.

    log, experiment = bench.scratch / "log.xes", bench.scratch / "xes.toml"
    write_log(log)
    experiment.write_text(EXPERIMENT)
    detect = (bench.program("coordinator"), "detect", experiment)
    matches = bench.measure(*detect).output.count("\n") - 1

    def pm4py_seconds() -> float:
        start = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            table = pm4py.read_xes(str(log), show_progress_bar=False)
        seconds = time.perf_counter() - start
        found = ((table["concept:name"] == "Payment") & (table["amount"] > 50)).sum()
        if found != matches:
            raise RuntimeError(f"pm4py has {found} matches, and Portent {matches}")
        return seconds

    ours, theirs = side_by_side(3, lambda: bench.measure(*detect).seconds, pm4py_seconds)
    bench.figure(
        f"detect over {CASES * EVENTS_A_CASE:,} events, {log.stat().st_size / 1e6:.0f} MB",
        ours,
        "s",
    )
    bench.target("pm4py's time to read them, over that", theirs / ours, at_least=5, unit="times")
