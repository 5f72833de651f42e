"""Runs the paper's experiments at 100 seeds under both costs, and prints docs/reproduction.md's tables.

Needs a release build, and DuckDB for Python.
"""

import argparse
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import duckdb

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("PORTENT_BIN", ROOT / "target/release")) / "coordinator"
BREST_COLUMNS = "t sourcemmsi lon lat speedoverground trueheading courseoverground annotation"

# A row's text is filled in from the facts of scripts/sql.
ROWS = {
    "Sweep's best score": "{sweep_score:.4f}",
    "**Close to the sweep**": "**{close}**",
    "median difference": "{close_median:+.4f} ({close_median_low:+.4f}, {close_median_high:+.4f})",
    "seeds that reach it": "{close_seeds:.0f}",
    "**Beats random on every seed**": "**{beats_random}**",
    "wins, ties, losses": "{beats_random_seeds:.0f}, {beats_random_ties:.0f}, "
    "{beats_random_losses:.0f}",
    "median gain": "{beats_random_median:+.4f} "
    "({beats_random_median_low:+.4f}, {beats_random_median_high:+.4f})",
    "**`n0` is best at 8 or 16**": "**{n0}**",
    "seeds won by 2, 4, 8, 16": "{n0_2_wins:.0f}, {n0_4_wins:.0f}, {n0_8_wins:.0f}, "
    "{n0_16_wins:.0f}",
    "**Best order is 3**": "**{max_order}** ({max_order_best:g})",
    "**Best threshold is 0.1 to 0.5**": "**{threshold}** ({threshold_best:g})",
    "**Higher gamma is better**": "**{gamma}** ({gamma_best:g})",
    "Seeds that reach the sweep: `random`, `auto`": "{row_1_reached:.0f}, {row_6_reached:.0f}",
    "Best trial's MCC; present symbol alone": "{validation_mcc:.3f}; {validation_rule_mcc:.3f}",
}
VERDICTS = ["close", "beats_random", "n0", "max_order", "threshold", "gamma"]


def run(folder: Path, arguments: list[str]) -> None:
    print(f"running {folder}", file=sys.stderr)
    command = [str(PROGRAM), "run", "--out", str(folder), *arguments]
    if (folder / "manifest.json").exists():
        command = [str(PROGRAM), "resume", str(folder)]
    subprocess.run(command, check=True, stdout=sys.stderr)


def costliest_time(folder: Path) -> str:
    """The time that stands where the default target of `work` does: that of the costliest model."""
    query = (
        "SELECT median(train_seconds) FROM (FROM read_parquet(?) QUALIFY work = max(work) OVER ())"
    )
    [(seconds,)] = duckdb.execute(query, [str(folder / "trials.parquet")]).fetchall()
    return f"{seconds * 1000:.3f}ms"


def column(folder: Path) -> list[str]:
    facts: dict[str, float | str] = {}
    with chdir(folder), duckdb.connect() as database:
        for path in (ROOT / "scripts/sql/common").iterdir():
            database.execute(path.read_text())
        for name in ["claims", "searches", "usefulness"]:
            result = database.execute((ROOT / f"scripts/sql/{name}.sql").read_text())
            facts.update(result.fetchall())
    facts.update({claim: "yes" if facts[claim] else "no" for claim in VERDICTS})
    return [row.format_map(facts) for row in ROWS.values()]


def print_table(title: str, folders: dict[str, Path]) -> None:
    rows = zip(ROWS, *map(column, folders.values()), strict=True)
    print(f"\n## {title}\n")
    for cells in [("", *folders), ("---",) * (len(folders) + 1), *rows]:
        print("|", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("brest", type=Path, help="brest_one_vessel.csv")
    parser.add_argument("out", type=Path, help="a folder for the six runs; those in it are resumed")
    parser.add_argument("--seeds", type=int, default=100)
    options = parser.parse_args()

    maritime, cards = (str(ROOT / f"experiments/{name}.toml") for name in ["maritime", "cards"])
    brest = ["--data", str(options.brest), f"--set=data.columns={BREST_COLUMNS.split()}"]
    tasks = {
        "Brest, one vessel": ("brest", [maritime, *brest]),
        "Port, simulated": ("port", [maritime]),
        "Cards, simulated": ("cards", [cards]),
    }
    seeds = [
        f"--set=study.{study}.seeds={{low=1,high={options.seeds}}}"
        for study in ["random", "bayes", "auto"]
    ]
    by_work, by_time = {}, {}
    for title, (name, arguments) in tasks.items():
        by_work[title], by_time[title] = options.out / f"{name}-work", options.out / f"{name}-time"
        run(by_work[title], [*arguments, *seeds])
        target = f"--set=score.cost_target={costliest_time(by_work[title])}"
        run(by_time[title], [*arguments, *seeds, "--set=score.cost=time", target])
    print_table("With work as the cost", by_work)
    print_table("With time as the cost", by_time)


if __name__ == "__main__":
    main()
