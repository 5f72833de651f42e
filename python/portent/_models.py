"""Trained models, and their forecasts."""

import json
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import Data, PathLike, names, rows, scalar
from ._listener import Listener, PortentWarning

if TYPE_CHECKING:
    import pyarrow


class Stream:
    """A model that takes events one at a time, and keeps the state of their keys."""

    def __init__(self, native: _native.Stream) -> None:
        self._native = native

    def push(self, event: Mapping[str, Any]) -> list[dict[str, Any]]:
        """The outputs that an event makes due, each as `forecaster run --all` prints it.

        An event that cannot be read raises `ExperimentError`, and leaves the state as it was.
        """
        return self._take(json.dumps({str(name): scalar(it) for name, it in event.items()}))

    def finish(self) -> list[dict[str, Any]]:
        """The outputs that still waited for a later event."""
        return self._take(None)

    def _take(self, event: str | None) -> list[dict[str, Any]]:
        lines, messages = self._native.push(event)
        for message in messages:
            warnings.warn(message, PortentWarning, stacklevel=3)
        return [json.loads(line) for line in lines]


class Model:
    """A tuned forecaster, from `load` or `Run.model`. It can be pickled."""

    def __init__(self, json: bytes) -> None:
        self._json, self._native = json, _native.Model(json)

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes]]:
        return Model, (self._json,)

    def forecast(self, data: Data, *, columns: Iterable[str] = ()) -> "pyarrow.Table":
        """A row for each output of `forecaster run --all`. Each key's rows must be in time order.

        The columns are `kind`, `key`, `time`, `positive`, `probability`, `expected_events`,
        `eta_low`, `eta_median`, `eta_high`, a violation's `name`, and then any `columns`.
        """
        import pyarrow

        shown = list(dict.fromkeys(names(columns)))
        with Listener() as listener:
            return pyarrow.table(self._native.forecast(rows(data, listener), shown, listener))

    def stream(
        self, *, columns: Iterable[str] = (), explain: bool = False, sparse: bool = False
    ) -> Stream:
        """A stream that has seen no event.

        Args:
            columns: Columns or definitions to add to each output.
            explain: Whether forecasts have their reasons.
            sparse: Whether the first event may lack a column in use.
        """
        return Stream(self._native.stream(names(columns), explain, sparse))

    def save(self, path: PathLike) -> None:
        """Write the `model.json` that `load` and `forecaster run` read."""
        Path(path).write_bytes(self._json)


def load(path: PathLike) -> Model:
    """Read a `model.json`."""
    try:
        return Model(Path(path).read_bytes())
    except (OSError, _native.ExperimentError) as error:
        raise _native.ExperimentError(f"{path}: {error}") from None
