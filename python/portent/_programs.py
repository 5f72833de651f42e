"""The three programs, as the scripts that pip puts on the path."""

import signal
import sys

from . import _native


def _become(name: str) -> int:
    # Python's own handler would swallow a Ctrl-C until the program returns.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.program(name, sys.argv)


def coordinator() -> int:
    return _become("coordinator")


def forecaster() -> int:
    return _become("forecaster")


def worker() -> int:
    return _become("worker")
