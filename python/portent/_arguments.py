"""From what callers give to what the native module takes."""

import datetime
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from ._listener import Listener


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
    data: list[str] | ArrowStream


@dataclass(frozen=True)
class Machine:
    redis: str | None
    threads: int | None
    report: bool
    predictions: bool

    def __post_init__(self) -> None:
        if self.threads is not None and not 1 <= self.threads <= 4096:
            raise ValueError(f"threads is {self.threads}, and must be from 1 to 4096")


def given(experiment: Experiment, data: Data | None, set: Settings, listener: Listener) -> Given:
    if isinstance(set, Mapping):
        settings = [(key, True, as_json(value)) for key, value in set.items()]
    else:
        pairs = (text.partition("=") for text in names(set))
        settings = [(key, False, value) for key, _, value in pairs]
    source = [] if data is None else rows(data, listener)
    if isinstance(experiment, Mapping):
        return Given(None, as_json(experiment), settings, source)
    return Given(os.fspath(experiment), "", settings, source)


def names(given: Iterable[str]) -> list[str]:
    """One text is one name, and not a list of letters."""
    return [given] if isinstance(given, str) else list(given)


def rows(data: Data, listener: Listener) -> list[str] | ArrowStream:
    """Paths, or a frame without the columns that Arrow cannot hold."""
    pandas, polars = (sys.modules.get(name) for name in ("pandas", "polars"))
    if isinstance(data, str | os.PathLike):
        return [os.fspath(data)]
    if isinstance(data, Sequence):
        return [os.fspath(path) for path in data]
    if pandas and isinstance(data, pandas.DataFrame):
        return _of_pandas(data, listener)
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        return _of_polars(polars, data, listener)
    if not hasattr(data, "__arrow_c_stream__"):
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
            arrays.append(pyarrow.array(column, from_pandas=True))
            labels.append(str(name))
        except (pyarrow.ArrowException, OverflowError, TypeError) as error:
            listener.left_out[str(name)] = str(error)
    table: ArrowStream = pyarrow.table(arrays, names=labels)
    return table


def _of_polars(polars: Any, frame: Any, listener: Listener) -> ArrowStream:
    frame = frame.lazy()
    for name, kind in frame.collect_schema().items():
        if kind == polars.Object or kind.is_nested() and "128" in str(kind):
            frame, listener.left_out[name] = frame.drop(name), f"it holds {kind}"
        elif kind.is_integer() and "128" in str(kind):
            frame = frame.cast({name: polars.String})
    table: ArrowStream = frame.collect()
    return table


def as_json(value: Any) -> str:
    return json.dumps(_plain(value))


def _plain(value: Any) -> Any:
    """A table loses its entries that are None, as TOML has no such value."""
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple | range):
        return [_plain(each) for each in value]
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():.6f}s"
    return scalar(value)


def scalar(value: Any) -> Any:
    """A value of Python, NumPy or pandas as JSON can hold it. Every missing one is None."""
    if not isinstance(value, str) and str(value) in ("None", "nan", "NaN", "NaT", "<NA>"):
        return None
    if isinstance(value, str | bool | int | float):
        return value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if hasattr(value, "dtype") and value.dtype.kind in "biu":
        return value.item()
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
