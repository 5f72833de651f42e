from pathlib import Path
from typing import final

from ._arguments import ArrowStream, Given, Machine, PathLike
from ._listener import Listener

__all__ = [
    "VERSION",
    "ExperimentError",
    "Model",
    "RunError",
    "Stream",
    "backtest",
    "detect",
    "is_backtest",
    "program",
    "resume",
    "run",
]

VERSION: str

class ExperimentError(ValueError): ...
class RunError(RuntimeError): ...

@final
class Model:
    def __new__(cls, json: bytes) -> Model: ...
    def forecast(
        self, data: list[str] | ArrowStream, columns: list[str], listener: Listener
    ) -> ArrowStream: ...
    def stream(self, columns: list[str], explain: bool, sparse: bool) -> Stream: ...

@final
class Stream:
    def push(self, event: str | None) -> tuple[list[bytes], list[str]]: ...

def backtest(
    given: Given,
    data: list[str] | ArrowStream,
    out: PathLike | None,
    machine: Machine,
    listener: Listener,
) -> Path: ...
def detect(
    given: Given, data: list[str] | ArrowStream, columns: list[str], listener: Listener
) -> ArrowStream: ...
def is_backtest(folder: PathLike) -> bool: ...
def program(name: str, arguments: list[str]) -> int: ...
def resume(
    folder: PathLike, data: list[str] | ArrowStream, machine: Machine, listener: Listener
) -> Path: ...
def run(
    given: Given,
    data: list[str] | ArrowStream,
    out: PathLike | None,
    machine: Machine,
    listener: Listener,
) -> Path: ...
