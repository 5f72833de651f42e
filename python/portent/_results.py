"""Results folders, read as they are asked for."""

import html
import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import PathLike
from ._models import Model, load

if TYPE_CHECKING:
    import pyarrow


class _Results:
    def __init__(self, folder: PathLike) -> None:
        self.folder: Path = Path(folder).absolute()
        """The results folder."""

    def __repr__(self) -> str:
        return f"portent.open({str(self.folder)!r})"

    def _repr_html_(self) -> str | None:
        """The report, in a frame of its own so that its styles stay out of the notebook."""
        report = self.folder / "report.html"
        if not report.exists():
            return None
        page = html.escape(report.read_text(encoding="utf-8"))
        # Without a base, a link to a section would load the notebook into the frame.
        base = html.escape('<base href="about:srcdoc">')
        return (
            '<iframe title="report" sandbox="allow-scripts allow-downloads" '
            f'style="width:100%;height:720px;border:0" srcdoc="{page}{base}"></iframe>'
        )

    @cached_property
    def predictions(self) -> "pyarrow.Table":
        """Every forecast that was judged, with its truth."""
        return self._table("predictions")

    def _file(self, name: str) -> Path:
        if not (self.folder / name).exists():
            raise _native.RunError(
                f"{self.folder} has no {name}: it has not finished, or was not asked to write that"
            )
        return self.folder / name

    def _table(self, name: str) -> "pyarrow.Table":
        import pyarrow.parquet

        return pyarrow.parquet.ParquetFile(self._file(f"{name}.parquet")).read()


class Run(_Results):
    """The results of `run`. A notebook shows it as its report."""

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """What was run, on which data, and its best trial."""
        return dict(json.loads(self._file("manifest.json").read_bytes()))

    @property
    def evaluation(self) -> dict[str, Any]:
        """How the model does, under `cross_validation` and `holdout`. It is empty without one."""
        return dict(self.manifest.get("evaluation") or {})

    @cached_property
    def trials(self) -> "pyarrow.Table":
        """A row for each trial."""
        return self._table("trials")

    @cached_property
    def searches(self) -> "pyarrow.Table":
        """A row for each search, with its best trial."""
        return self._table("searches")

    @cached_property
    def model(self) -> Model:
        """The best trial's model, trained on all events outside the holdout."""
        return load(self._file("model.json"))


class Backtest(_Results):
    """The results of `backtest`. A notebook shows it as its report."""

    @cached_property
    def periods(self) -> "pyarrow.Table":
        """A row for each period: its MCC adapted and left alone, and what was decided."""
        return self._table("periods")

    @cached_property
    def model(self) -> Model:
        """The model that was current at the end."""
        return load(self._file("store/model.json"))


def open(folder: PathLike) -> Run | Backtest:
    """Open the results of an earlier run or backtest, made here or on the command line."""
    return Backtest(folder) if _native.is_backtest(folder) else Run(folder)
