"""A model's forecasts, beside those of `forecaster run --all`."""

import json
import pickle
from datetime import datetime

import polars as pl
import portent
import pytest
from conftest import program


@pytest.fixture(scope="module")
def printed(experiment, by_command):
    model, data = by_command.folder / "model.json", experiment.parent / "payments.parquet"
    return [
        json.loads(it) for it in program("forecaster", "run", model, data, "--all").splitlines()
    ]


def test_a_pickled_model_forecasts_a_frame(by_command, payments, printed):
    table = pickle.loads(pickle.dumps(by_command.model)).forecast(payments.to_pandas())
    for row, line in zip(table.to_pylist(), printed, strict=True):
        eta = {f"eta_{name}": it for name, it in line.get("eta", {}).items()}
        line = {**line, **eta, "time": datetime.fromisoformat(line["time"])}
        assert row == {name: line.get(name) for name in row}


def test_a_stream_keeps_the_state_of_its_keys(by_command, payments, printed):
    stream = by_command.model.stream()
    events = [row for _, row in payments.head(3000).to_pandas().iterrows()]
    outputs = [output for event in events[:1500] for output in stream.push(event)]
    with pytest.raises(portent.ExperimentError, match="much"):
        stream.push({**events[1500], "amount": "much"})
    outputs += [output for event in events[1500:] for output in stream.push(event)]
    assert outputs + stream.finish() == printed[:3000]
    with pytest.warns(portent.PortentWarning, match="out of time order"):
        assert stream.push({**events[-1], "t": events[0]["t"]}) == []


def test_what_cannot_be_forecast_is_refused(by_command, payments, tmp_path):
    with pytest.raises(portent.ExperimentError, match="sort them by time"):
        by_command.model.forecast(payments.reverse())
    with pytest.raises(portent.ExperimentError, match="`amount`"):
        by_command.model.forecast(payments.drop("amount"))
    (tmp_path / "half.json").write_text("{")
    with pytest.raises(portent.ExperimentError, match="half.json: not a whole model"):
        portent.load(tmp_path / "half.json")


def test_a_whole_float_reads_alike_in_a_stream_and_in_a_frame(by_command, payments):
    frame = payments.head(50).cast({"card": float, "amount": pl.Float32})
    stream, events = by_command.model.stream(), frame.to_pandas()
    rows = ({name: events[name].array[at] for name in events} for at in range(50))
    pushed = [(it["key"], it.get("probability")) for row in rows for it in stream.push(row)]
    table = by_command.model.forecast(frame).to_pylist()
    assert pushed == [(it["key"], it["probability"]) for it in table]
