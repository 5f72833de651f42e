"""Simulated payments and a model of them, and the programs to hold the package against."""

import io
import subprocess

import polars as pl
import portent
import pytest

EXPERIMENT = """
name = "rising"
[data]
path = "payments.parquet"
key = "card"
time = "t"
[pattern]
match = "[amount > prev(amount)]{3}"
horizon = 3
[model]
inputs = ["amount", "channel"]
[validation]
holdout = 0.2
folds = 2
"""


def program(*words):
    return subprocess.run(list(map(str, words)), capture_output=True, check=True, text=True).stdout


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def payments():
    text = program("coordinator", "simulate", "cards", "--events", 8000)
    frame = pl.read_csv(io.StringIO(text))
    return frame.with_columns(pl.from_epoch("t").dt.replace_time_zone("UTC"))


@pytest.fixture(scope="session")
def experiment(tmp_path_factory, payments):
    folder = tmp_path_factory.mktemp("experiment")
    payments.write_parquet(folder / "payments.parquet")
    (folder / "rising.toml").write_text(EXPERIMENT)
    return folder / "rising.toml"


@pytest.fixture(scope="session")
def by_command(experiment):
    out = experiment.parent / "by-command"
    program("coordinator", "run", experiment, "--predictions", "--out", out)
    return portent.open(out)
