"""Today's programs beside those of the release, on work that both can do.

It builds the release from git history, unless PORTENT_RELEASED_BIN names a folder with its programs.
The sides are compared by CPU time, which a shared host disturbs less than the time on the clock.
"""

import os
import subprocess
from functools import partial
from pathlib import Path

from harness import Bench, side_by_side

RELEASE = "9a68c1d"


def released_programs(bench: Bench) -> Path:
    if folder := os.environ.get("PORTENT_RELEASED_BIN"):
        return Path(folder)
    source, target = bench.scratch / "source", bench.root / "target/released"
    source.mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=bench.root)
    subprocess.run(["tar", "--extract"], input=archive, cwd=source, check=True)
    build = ["cargo", "build", "--locked", "--release", "--workspace", "--bins"]
    subprocess.run([*build, "--target-dir", str(target)], cwd=source, check=True)
    return target / "release"


def run(bench: Bench) -> None:
    released, out = released_programs(bench), bench.scratch / "out"
    maritime, cards = (bench.root / f"experiments/{name}.toml" for name in ("maritime", "cards"))
    ships, payments, model = (bench.scratch / name for name in ("ships.csv", "cards.csv", "model"))
    coordinator = released / "coordinator"
    bench.measure(coordinator, "simulate", "port", "--events=3000000", stdout=ships)
    bench.measure(coordinator, "simulate", "cards", "--events=1500000", stdout=payments)
    bench.measure(coordinator, "run", cards, "--study=sweep", "--no-report", "--out", model)

    def seconds(folder: Path, program: str, *arguments: str | Path) -> float:
        subprocess.run(["rm", "-rf", out], check=True)
        return bench.measure(folder / program, *arguments, stdout=Path(os.devnull)).cpu_seconds

    run_into = ("coordinator", "run", "--out", str(out))
    forecast = ("forecaster", "run", str(model / "model.json"), str(payments))
    work: dict[str, tuple[str, ...]] = {
        "all of maritime.toml": (*run_into, str(maritime)),
        "a sweep over 3,000,000 positions": (
            *run_into,
            str(maritime),
            f"--data={ships}",
            "--study=sweep",
        ),
        "a sweep over 1,500,000 payments": (
            *run_into,
            str(cards),
            f"--data={payments}",
            "--study=sweep",
        ),
        "detect on those payments": ("coordinator", "detect", str(cards), f"--data={payments}"),
        "the forecaster on them": forecast,
        "the same with --all": (*forecast, "--all"),
    }
    for what, command in work.items():
        sides = (partial(seconds, folder, *command) for folder in (bench.programs, released))
        today, before = side_by_side(5, *sides)
        bench.target(f"simulated, {what}: over {before:.2f} CPU s", today / before, at_most=1.05)
