"""The coordinator's commands, as functions."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _native
from ._arguments import Data, Experiment, Machine, PathLike, Settings, given, names, rows
from ._listener import Listener
from ._results import Backtest, Run, open

if TYPE_CHECKING:
    import pyarrow


def run(
    experiment: Experiment,
    data: Data | None = None,
    *,
    out: PathLike | None = None,
    redis: str | None = None,
    set: Settings = (),
    threads: int | None = None,
    report: bool = True,
    predictions: bool = True,
) -> Run:
    """Tune a forecaster, as `coordinator run` does.

    Ctrl-C leaves a run that `resume` goes on with.

    Args:
        experiment: An experiment file, or its tables as a dict.
        data: A path, paths, or a frame of pandas, Polars, DuckDB or pyarrow. It replaces the
            experiment's own data.
        out: The results folder. By default it is `results/NAME/TIME`.
        redis: The URL of a Redis server, whose workers then run the trials.
        set: Settings to change, as `{"pattern.horizon": 5}` or `["pattern.horizon=5"]`.
        threads: By default there is one for each core.
        report: Whether to write the report.
        predictions: Whether to keep every forecast with its truth.

    Raises:
        ExperimentError: The experiment or the data has a fault.
        RunError: The run gave no model, or could not go on.
    """
    machine = Machine(redis, threads, report, predictions)
    with Listener() as listener:
        source = rows(data, listener)
        return Run(_native.run(given(experiment, set), source, out, machine, listener))


def backtest(
    experiment: Experiment,
    data: Data | None = None,
    *,
    out: PathLike | None = None,
    redis: str | None = None,
    set: Settings = (),
    threads: int | None = None,
    report: bool = True,
) -> Backtest:
    """Replay the data under the policy of `[adapt]`. The arguments are those of `run`."""
    machine = Machine(redis, threads, report, predictions=False)
    with Listener() as listener:
        task, source = given(experiment, set), rows(data, listener)
        return Backtest(_native.backtest(task, source, out, machine, listener))


def resume(
    folder: PathLike,
    data: Data | None = None,
    *,
    redis: str | None = None,
    threads: int | None = None,
    report: bool = True,
) -> Run | Backtest:
    """Go on with a run or a backtest. One that began with a frame needs the same rows as `data`."""
    machine = Machine(redis, threads, report, predictions=False)
    with Listener() as listener:
        return open(_native.resume(folder, rows(data, listener), machine, listener))


def detect(
    experiment: Experiment,
    data: Data | None = None,
    *,
    columns: Iterable[str] = (),
    set: Settings = (),
) -> "pyarrow.Table":
    """The pattern's matches in time order: `key`, `time`, and any `columns` or definitions."""
    import pyarrow

    with Listener() as listener:
        task, source = given(experiment, set), rows(data, listener)
        return pyarrow.table(_native.detect(task, source, names(columns), listener))
