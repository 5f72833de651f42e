"""Names and assumptions: an event's cost with many partial matches, and what workflows buy."""

import json
import re
from pathlib import Path

import polars as pl
from harness import Bench, side_by_side

EVENTS = 2_000_000

SAME_MERCHANT = """
name = "same merchant"
[data]
path = "payments.csv"
time = "t"
[pattern]
match = "any([large] as first, [not large and merchant == first.merchant]) within {seconds}s"
after_match = "continue"
horizon = 1
"""

SEPSIS = """
name = "sepsis"
[data]
path = "{path}"
key = "case_id"
time = "timestamp"
[pattern]
match = "[activity == 'IV Antibiotics']"
horizon = 3
[model]
inputs = ["activity"]
[validation]
split = "key"
holdout = 0.2
"""

# A patient is registered, assessed for sepsis and first given antibiotics once, is released once,
# and can return only after that. Laboratory results may be entered at any time.
SEPSIS_RULES = """
[workflow.stay]
start = "in hospital"
steps = [
  { from = "in hospital", on = "starts_with(activity, 'Release')", to = "released" },
  { from = "in hospital", on = "activity != 'Return ER'", to = "in hospital" },
  { from = "released", on = "activity == 'Return ER'", to = "returned" },
  { from = "released", on = "not starts_with(activity, 'Release')", to = "released" },
  { from = "returned", on = "activity != 'Return ER'", to = "returned" },
]
""" + "".join(
    f"[[constraint]]\nname = '{it} once'\nnever = \"any([activity == '{it}'], [activity == '{it}'])\"\n"
    for it in ("ER Registration", "ER Sepsis Triage", "IV Antibiotics")
)


def partial_matches(bench: Bench) -> None:
    """Every second event opens a partial match with a merchant of its own, until time ends it."""
    number = pl.int_range(EVENTS)
    payments = pl.select(t=number + 1_700_000_000, large=number % 2 == 0, merchant=number)
    payments.write_csv(bench.scratch / "payments.csv")

    def cost(open_matches: int) -> float:
        experiment = bench.scratch / "merchant.toml"
        experiment.write_text(SAME_MERCHANT.format(seconds=2 * open_matches - 2))
        return bench.measure(bench.program("coordinator"), "detect", experiment).cpu_seconds

    few, many = side_by_side(3, lambda: cost(10), lambda: cost(10_000))
    bench.figure("an event of `detect`, with 10 open partial matches", few / EVENTS * 1e9, "ns")
    bench.target("with 10,000, over that", many / few, at_most=2, unit="times")


def assumptions(bench: Bench, name: str, without: str, with_rules: str, live: Path) -> None:
    for label, text in (("without", without), ("with", with_rules)):
        experiment, out = bench.scratch / "rules.toml", bench.scratch / f"{name}-{label}"
        experiment.write_text(text)
        bench.measure(bench.program("coordinator"), "run", experiment, "--no-report", "--out", out)
        holdout = json.loads((out / "manifest.json").read_text())["evaluation"]["holdout"]
        bench.figure(f"{name}, {label} its rules: Brier score", holdout["brier"] * 1000, "/1000")
        command = (bench.program("forecaster"), "run", out / "model.json", live)
        usage = bench.measure(*command, stdout=bench.scratch / "outputs")
        bench.figure(f"{name}, {label} its rules: live memory", usage.peak_bytes / 1e6, "MB")


def run(bench: Bench) -> None:
    partial_matches(bench)

    auction, live = (
        (bench.root / "experiments/auction.toml").read_text(),
        bench.scratch / "live.csv",
    )
    simulate = ("simulate", "auction", "--seed", "2", "--events", str(EVENTS))
    bench.measure(bench.program("coordinator"), *simulate, stdout=live)
    plain = re.sub(r"(?s)\[workflow\.auction\].*(?=\[model\])", "", auction)
    assumptions(bench, "simulated auctions", plain, auction, live)

    log = bench.shared / "data/sepsis.csv"
    sepsis = SEPSIS.format(path=log)
    pl.read_csv(log, separator=";", infer_schema=False).sort("timestamp").write_csv(live)
    assumptions(bench, "sepsis", sepsis, sepsis + SEPSIS_RULES, live)
