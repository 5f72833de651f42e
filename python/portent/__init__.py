"""Forecast that a pattern of events is about to complete, from a data frame.

>>> run = portent.run("arrivals.toml", data=frame)
>>> run.model.forecast(new_frame)

The results are the command line's on the same rows.
"""

from ._experiments import backtest, detect, resume, run
from ._listener import PortentWarning
from ._models import Model, Stream, load
from ._native import VERSION, ExperimentError, RunError
from ._results import Backtest, Run, open

__version__: str = VERSION

__all__ = [
    "Backtest",
    "ExperimentError",
    "Model",
    "PortentWarning",
    "Run",
    "RunError",
    "Stream",
    "backtest",
    "detect",
    "load",
    "open",
    "resume",
    "run",
]
