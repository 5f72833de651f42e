"""Runs the named benchmarks, or all. Each is a module here with a function `run(bench)`."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

from harness import Bench

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def main() -> int:
    known = sorted(path.stem for path in HERE.glob("[a-z]*.py") if "\ndef run(" in path.read_text())
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Measures the speed targets."
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(known)}")
    names = parser.parse_args().names or known
    for name in set(names) - set(known):
        parser.error(f"no benchmark is named {name}; there are {', '.join(known)}")

    shared = (ROOT / os.environ.get("PORTENT_SHARED", "../shared")).resolve()
    if not (shared / "reference").is_dir():
        parser.error(f"the public data is not in {shared}: set PORTENT_SHARED")
    programs = Path(os.environ.get("PORTENT_BIN", ROOT / "target/release"))

    missed = []
    for name in names:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(ROOT, shared, Path(scratch), programs)
            importlib.import_module(name).run(bench)
            missed += bench.missed
    for what in missed:
        print(f"missed: {what}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
