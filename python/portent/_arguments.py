"""From what callers give to what the native module takes."""

import datetime
import json
import math
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from ._listener import Listener
from ._native import ExperimentError


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


PathLike: TypeAlias = str | os.PathLike[str]
Experiment: TypeAlias = PathLike | Mapping[str, Any]
Data: TypeAlias = PathLike | Sequence[PathLike] | ArrowStream
Settings: TypeAlias = Mapping[str, Any] | Iterable[str]


@dataclass(frozen=True)
class Given:
    file: PathLike | None
    tables: str
    settings: list[tuple[str, bool, str]]


@dataclass(frozen=True)
class Machine:
    redis: str | None
    threads: int | None
    report: bool
    predictions: bool

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads not in range(1, 4097):
            raise ValueError(
                f"threads is {self.threads}, and must be a whole number from 1 to 4096"
            )


def given(experiment: Experiment, set: Settings) -> Given:
    if isinstance(set, Mapping):
        settings = [(key, True, _as_json(value, key)) for key, value in set.items()]
    else:
        pairs = (text.partition("=") for text in names(set))
        settings = [(key, False, value) for key, _, value in pairs]
    if isinstance(experiment, Mapping):
        return Given(None, _as_json(experiment, ""), settings)
    return Given(os.fspath(experiment), "", settings)


def names(given: Iterable[str]) -> list[str]:
    """One text is one name, and not a list of letters."""
    return [given] if isinstance(given, str) else list(given)


def rows(data: Data | None, listener: Listener) -> list[str] | ArrowStream:
    """Paths, or a frame without the columns that Arrow cannot hold."""
    pandas, polars = (sys.modules.get(name) for name in ("pandas", "polars"))
    if data is None:
        return []
    if isinstance(data, str | os.PathLike):
        return [os.fspath(data)]
    if isinstance(data, Sequence) and all(isinstance(it, str | os.PathLike) for it in data):
        if not data:
            raise ExperimentError("data is an empty list of paths")
        return [os.fspath(path) for path in data]
    if pandas and isinstance(data, pandas.DataFrame):
        return _of_pandas(data, listener)
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        return _of_polars(polars, data, listener)
    if isinstance(data, Sequence) or not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"data is a {type(data).__name__}, and must be a path or a data frame")
    return data


def _of_pandas(frame: Any, listener: Listener) -> ArrowStream:
    """The index becomes columns, as with `reset_index`, unless it only numbers the rows."""
    import pyarrow

    columns, index = list(frame.items()), frame.index
    if index.names != [None] or index.dtype.kind == "M":
        for level, name in enumerate(index.names):
            name = "index" if name is None else name
            columns += [] if name in frame.columns else [(name, index.get_level_values(level))]
    arrays, labels = [], []
    for name, column in columns:
        try:
            kind = getattr(column.dtype, "categories", column).dtype
            values = (
                column.map(str, na_action="ignore") if kind.name.startswith("interval") else column
            )
            arrays.append(pyarrow.array(values, from_pandas=True))
            labels.append(str(name))
        except (pyarrow.ArrowException, OverflowError, TypeError, ValueError) as error:
            listener.left_out[str(name)] = str(error)
    table: ArrowStream = pyarrow.table(arrays, names=labels)
    return table


def _of_polars(polars: Any, frame: Any, listener: Listener) -> ArrowStream:
    frame = frame.lazy()
    for name, kind in frame.collect_schema().items():
        # Polars hands these types over in forms of its own, which Arrow does not read.
        is_foreign = any(part in str(kind) for part in ("Int128", "Null", "Object"))
        if is_foreign and (kind == polars.Object or kind.is_nested()):
            frame, listener.left_out[name] = frame.drop(name), f"it holds {kind}"
        elif is_foreign:
            frame = frame.cast({name: polars.String})
    table: ArrowStream = frame.collect()
    return table


def _as_json(value: Any, key: str) -> str:
    return json.dumps(_setting(value, key))


def _setting(value: Any, key: str) -> Any:
    """A table loses its entries that are None, as TOML has no such value."""
    if isinstance(value, Mapping):
        entries = ((str(name), each) for name, each in value.items() if each is not None)
        return {name: _setting(each, f"{key}.{name}".lstrip(".")) for name, each in entries}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_setting(each, key) for each in value]
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():.6f}s"
    if (plain := scalar(value)) in (None, "inf", "-inf") and not isinstance(value, str):
        raise ExperimentError(f"`{key}` cannot be {value}")
    return plain


def scalar(value: Any) -> Any:
    """A value of Python, NumPy or pandas as JSON can hold it, and as a frame's cell would read."""
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if isinstance(value, str | bool | int):
        return value
    if str(value) in ("None", "nan", "NaN", "NaT", "<NA>"):
        return None
    if isinstance(value, float) or kind == "f":
        # Its own shortest spelling keeps a 32-bit 0.1 from growing digits.
        number = float(str(value))
        return int(number) if number.is_integer() and abs(number) < 2**53 else _finite(number)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if kind == "m":
        return scalar(value.astype("timedelta64[us]").item())
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if kind in ("b", "i", "u"):
        return value.item()
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _finite(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)
