"""A frame reads as a Parquet file of the same rows does."""

import csv
import io
from datetime import datetime

import duckdb
import pandas as pd
import polars as pl
import portent
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import program

COLUMNS = ["amount", "channel", "category"]


def in_pieces(frame):
    table = frame.to_arrow().combine_chunks()
    return pa.concat_tables(
        table.slice(a, b - a) for a, b in [(0, 1), (1, 1), (1, 5000), (5000, 8000)]
    )


def with_time(frame, kind):
    table = frame.to_arrow()
    return table.set_column(table.column_names.index("t"), "t", table["t"].cast(kind))


FRAMES = {
    "polars": lambda it: it,
    "polars, lazy": lambda it: it.lazy(),
    "polars, categories": lambda it: it.cast({"channel": pl.Categorical, "card": pl.Int128}),
    "polars, unusable columns": lambda it: it.with_columns(
        pl.Series("things", [object()] * it.height, dtype=pl.Object),
        lists=pl.concat_list("amount"),
        nothing=None,
        nothings=pl.lit([]),
    ),
    "pandas": lambda it: it.to_pandas(),
    "pandas, categories": lambda it: it.to_pandas().astype(
        {"card": "category", "channel": "category"}
    ),
    "pandas, nullable": lambda it: it.to_pandas().astype({"card": "Int32", "amount": "Float64"}),
    "pandas, index": lambda it: it.to_pandas().set_index("t").tz_convert("Asia/Tokyo"),
    "pandas, two indexes": lambda it: it.to_pandas().set_index(["card", "t"]),
    "pandas, unusable columns": lambda it: it.to_pandas().assign(
        mixed=[1, "a"] * 4000, z=1j, broken=pd.Series(["\ud800"] * 8000, dtype=object)
    ),
    "duckdb": lambda it: duckdb.connect().from_df(it.to_pandas()).project("*, [1] AS list"),
    "pyarrow, pieces": in_pieces,
    "pyarrow, reader": lambda it: in_pieces(it).to_reader(),
    "pyarrow, seconds": lambda it: with_time(it, pa.timestamp("s", "Europe/Paris")),
    "pyarrow, no zone": lambda it: with_time(it, pa.timestamp("ns")),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_every_library_gives_the_matches_of_the_command_line(kind, experiment, payments):
    found = portent.detect(experiment, data=FRAMES[kind](payments), columns=COLUMNS)
    text = program("coordinator", "detect", experiment, "--columns", ",".join(COLUMNS))
    expected = [
        {**row, "time": datetime.fromisoformat(row["time"]), "amount": float(row["amount"])}
        for row in csv.DictReader(io.StringIO(text))
    ]
    assert len(expected) > 100
    assert found.to_pylist() == expected


def test_missing_values_and_durations_read_as_in_parquet():
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None, 3, 4], dtype="Int8"),
            "kind": pd.Categorical(["a", "b", None, "a"]),
            "wait": pd.to_timedelta([1, 2, None, 90], unit="s"),
        },
        index=pd.date_range("2024-03-30", periods=4, tz="Europe/Paris"),
    )
    tables = {
        "name": "gaps",
        "data": {"time": "index"},
        "pattern": {
            "match": "[missing(n) or missing(kind) or wait > 1min and n > 0]",
            "horizon": 1,
        },
    }
    found = portent.detect(tables, frame, columns=["n", "kind", "wait"])
    assert found.drop_columns(["key", "time"]).to_pydict() == {
        "n": [None, 3, 4],
        "kind": ["b", None, "a"],
        "wait": [2, None, 90],
    }
    pq.write_table(pa.table(frame.reset_index()), "gaps.parquet")
    assert found == portent.detect(tables, "gaps.parquet", columns=["n", "kind", "wait"])


def test_faults_in_a_frame_are_named(experiment, payments):
    frame = payments.to_pandas()
    for data, words in [
        (frame.rename(columns={"amount": "amont"}), "did you mean `amont`"),
        (frame.assign(amount=[1, "a"] * 4000), "the frame's `amount` is unusable"),
        (frame.assign(amount="much"), "the data frame.*much"),
        (frame.head(0), "no events"),
        (frame["amount"], "the data frame"),
        (duckdb.sql("select i t, 1 card, ('x' || i)::int amount from range(9) r(i)"), "x0"),
        ([], "an empty list"),
    ]:
        with pytest.raises(portent.ExperimentError, match=f"(?s){words}"):
            portent.detect(experiment, data)
    with pytest.raises(TypeError, match="a path or a data frame"):
        portent.detect(experiment, {"amount": [1]})


def test_ranges_read_as_text_and_no_column_hides_another():
    frame = pd.DataFrame({"key": pd.cut([1, 9], [0, 5, 10]), "x": [1, 0]})
    tables = {"name": "cut", "data": {"key": "key"}, "pattern": {"match": "[x > 0]", "horizon": 1}}
    found = portent.detect(tables, frame, columns="key").to_pydict()
    assert found == {"key": ["(0, 5]"], "time": [None], "event.key": ["(0, 5]"]}
