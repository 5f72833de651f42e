"""Runs, backtests and their faults, beside the command line's."""

import json
import signal
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import portent
import pytest
from conftest import program

SWEEP = {
    "name": "long",
    "data": {"key": "card", "time": "t"},
    "pattern": {"match": "[amount > prev(amount)]{3}", "horizon": 3},
    "study": [{"strategy": "bayes", "budget": 40, "seeds": list(range(6))}],
}


def lasting(run):
    model = json.loads((run.folder / "model.json").read_bytes())
    scores = run.trials.select(["search", "trial", "score"]).to_pylist()
    return {**model, "run": None}, run.evaluation, scores


def test_a_run_on_a_frame_is_the_command_line_s(experiment, payments, by_command):
    run = portent.run(tomllib.loads(experiment.read_text()), data=payments.to_pandas())
    assert run.folder.parent == Path("results/rising").absolute()
    assert lasting(run) == lasting(by_command)
    assert run.evaluation["holdout"]["forecasts"] > 1000
    columns = ["key", "time", "probability", "truth", "eta_median"]
    assert run.predictions.select(columns) == by_command.predictions.select(columns)
    assert "Is the forecaster any use?" in run._repr_html_()


def test_two_runs_in_two_threads_do_not_disturb_each_other(experiment, payments, by_command):
    with ThreadPoolExecutor() as pool:
        same = pool.submit(portent.run, experiment, payments)
        other = pool.submit(portent.run, experiment, payments, set={"pattern.horizon": 1})
    assert lasting(same.result()) == lasting(by_command)
    assert other.result().manifest["experiment"]["pattern"]["horizon"] == 1


def test_a_fault_has_the_message_of_the_command_line(experiment):
    with pytest.raises(subprocess.CalledProcessError) as printed:
        program("coordinator", "run", experiment, "--set", "pattern.horzion=2")
    with pytest.raises(ValueError) as raised:
        portent.run(experiment, set=["pattern.horzion=2"])
    assert isinstance(raised.value, portent.ExperimentError)
    assert f"error: {raised.value}\n" == printed.value.stderr
    with pytest.raises(portent.ExperimentError, match="not a run's results folder"):
        portent.open(".")
    for value in (None, float("nan"), float("inf")):
        with pytest.raises(portent.ExperimentError, match="`pattern.horizon` cannot be"):
            portent.run(experiment, set={"pattern.horizon": value})


def test_a_password_stays_out_of_an_error(experiment):
    with pytest.raises((portent.RunError, portent.ExperimentError)) as raised:
        portent.run(experiment, redis="redis://me:secret@127.0.0.1:no-port")
    assert "secret" not in str(raised.value)


def test_warnings_are_python_s(experiment):
    with pytest.warns(portent.PortentWarning, match="is redundant") as given:
        portent.detect(experiment, set={"pattern.match": "[amount > 20 and amount > 10]"})
    assert given[0].filename == __file__


def test_ctrl_c_leaves_a_run_that_resumes_to_the_same_end(experiment, payments):
    script = (
        "import polars, portent\n"
        f"frame = polars.read_parquet({str(experiment.parent / 'payments.parquet')!r})\n"
        f"try: portent.run({SWEEP!r}, frame, out='cut', threads=1)\n"
        "except KeyboardInterrupt as stop: print(stop)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
        while not Path("cut/manifest.json").exists() and child.poll() is None:
            time.sleep(0.01)
        child.send_signal(signal.SIGINT)
        assert b"portent.resume" in child.communicate()[0]
    assert portent.open("cut").manifest["status"] == "interrupted"
    for data, words in [(None, "began with a data frame"), (payments.head(7999), "has changed")]:
        with pytest.raises(portent.ExperimentError, match=words):
            portent.resume("cut", data)
    resumed = portent.resume("cut", payments.to_arrow().to_reader(max_chunksize=333))
    assert lasting(resumed) == lasting(portent.run(SWEEP, payments))


def test_a_long_call_releases_the_gil_and_shows_a_bar(payments, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr("portent._listener.DELAY_SECONDS", 0)
    with ThreadPoolExecutor() as pool:
        running, seen = pool.submit(portent.run, SWEEP, payments, out="run"), set()
        while not running.done():
            manifests = Path().glob("run/manifest.json")
            seen |= {json.loads(path.read_bytes())["status"] for path in manifests}
            time.sleep(0.01)
    assert "running" in seen
    assert "/240" in capsys.readouterr().err


def test_a_backtest_is_the_command_line_s(experiment, payments):
    settings = {"adapt.every": timedelta(hours=12), "adapt.min_matches": 5, "adapt.train_on": "1d"}
    backtest = portent.backtest(experiment, data=payments, set=settings)
    flags = ["--set", "adapt={every='12h', min_matches=5, train_on='1d'}"]
    program("coordinator", "backtest", experiment, "--out", "by-command", *flags)
    assert backtest.periods.num_rows > 0
    assert backtest.predictions == portent.open("by-command").predictions
    assert backtest.model.forecast(payments).num_rows == payments.height
