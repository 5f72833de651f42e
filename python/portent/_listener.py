"""Python's side of a long call: a progress bar, warnings, and what to add to an exception."""

import sys
import time
import warnings
from types import TracebackType
from typing import TYPE_CHECKING, Any

from ._native import ExperimentError

if TYPE_CHECKING:
    from typing import Self

# A bar that flashes by only distracts.
DELAY_SECONDS = 0.2
BAR_WIDTH = 30


class PortentWarning(UserWarning):
    """Something that the command line would warn of."""


class Listener:
    """A context around one native call."""

    def __init__(self) -> None:
        self.left_out: dict[str, str] = {}
        self._began = time.monotonic()
        self._stop: str | None = None
        self._cell: Any = None
        self._has_line = False

    def __enter__(self) -> "Self":
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._clear()
        if isinstance(error, KeyboardInterrupt) and self._stop:
            error.args = (self._stop,)
        if isinstance(error, ExperimentError):
            for name, cause in self.left_out.items():
                if f"`{name}`" in str(error):
                    error.args = (f"{error}\nnote: the frame's `{name}` is unusable: {cause}",)

    def show(self, what: str, done: int, total: int) -> None:
        if time.monotonic() - self._began < DELAY_SECONDS or not total:
            return
        share = min(done / total, 1)
        count = f"{share:.0%}" if what == "reading" else f"{done:,}/{total:,}"
        if _is_in_notebook():
            self._display(f"{what} <progress value='{share:.3f}'></progress> {count}")
        elif sys.stderr and sys.stderr.isatty():
            bar = ("█" * round(share * BAR_WIDTH)).ljust(BAR_WIDTH, "░")
            print(f"\r{what} {bar} {count}\x1b[K", end="", file=sys.stderr, flush=True)
            self._has_line = True

    def warn(self, message: str) -> None:
        self._clear()
        warnings.warn(message, PortentWarning, stacklevel=3)

    def stopped(self, message: str) -> None:
        self._stop = f"{message}, or with portent.resume"

    def _display(self, html: str) -> None:
        bundle = {"text/html": html, "text/plain": ""}
        if self._cell:
            self._cell.update(bundle, raw=True)
        else:
            self._cell = sys.modules["IPython.display"].display(bundle, raw=True, display_id=True)

    def _clear(self) -> None:
        if self._cell:
            self._display("")
        if self._has_line:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._has_line = False


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")
