"""A task's events as a table: the values that its experiment names, and each forecast's truth."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from harness import Bench

MISSING = ["", "NA", "N/A", "NaN", "nan", "null", "NULL"]


@dataclass(frozen=True)
class Events:
    """In time order, with `sequence`, `time` and `is_match`. Where there is a forecast, they also
    have `fold`, `holdout`, `truth` and `wait`."""

    table: pl.DataFrame
    numbers: list[str]
    categories: list[str]


def as_toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{json.dumps(key)} = {as_toml(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    return json.dumps(value)


def named_values(settings: dict[str, Any]) -> list[str]:
    """The inputs, the definitions, and what the features are made from."""
    features = settings["pattern"].get("features", [])
    binned = (re.sub(r"^bins\((.*?)(, *-?[\d.]+)+\)$", r"\1", feature) for feature in features)
    named = [*settings["model"].get("inputs", []), *settings.get("define", {}), *binned]
    return list(dict.fromkeys(named))


def detect(bench: Bench, settings: dict[str, Any], columns: list[str]) -> pl.DataFrame:
    file, out = bench.scratch / "detect.toml", bench.scratch / "detect.csv"
    file.write_text("".join(f"{name} = {as_toml(value)}\n" for name, value in settings.items()))
    shown = ["--columns", ",".join(columns)] if columns else []
    bench.measure(bench.program("coordinator"), "detect", file, *shown, stdout=out)
    return pl.read_csv(out, infer_schema=False).with_columns(pl.col("key").fill_null(""))


def typed(texts: pl.Series) -> pl.Series:
    """Numbers if every value reads as one, and else texts."""
    texts = texts.replace(MISSING, None)
    numbers = texts.replace({"true": "1", "false": "0"}).cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == texts.null_count() else texts


def read_events(bench: Bench, experiment: Path, predictions: Path) -> Events:
    settings = tomllib.loads(experiment.read_text())
    values = {f"value_{index}": text for index, text in enumerate(named_values(settings))}
    data = settings["data"] | {"path": str(experiment.parent / settings["data"]["path"])}
    pattern = settings["pattern"] | {"horizon": 1, "features": []}
    plain = {"name": "events", "data": data, "define": settings.get("define", {})}
    matches = detect(bench, plain | {"pattern": pattern}, []).unique()

    define = plain["define"] | values | {"opens": "missing(elapsed())"}
    every_event = plain | {"define": define, "pattern": {"match": "[true]", "horizon": 1}}
    table = detect(bench, every_event, [*values, "opens"]).with_row_index("event")
    forecasts = pl.read_parquet(predictions).select(
        pl.col("event").cast(pl.UInt32), "fold", "holdout", "truth", "wait"
    )
    table = (
        table.with_columns(typed(table[name]) for name in values)
        .join(forecasts, on="event", how="left")
        .join(matches.with_columns(is_match=True), on=["key", "time"], how="left")
        .sort("event")
        .with_columns(
            # Several events may share a match's time, but only the match lacks a forecast.
            is_match=pl.col("is_match").is_not_null() & pl.col("truth").is_null(),
            sequence=pl.struct("key", (pl.col("opens") == "true").cum_sum().over("key")),
            time=pl.col("time").str.to_datetime(time_zone="UTC"),
        )
        .with_columns(pl.col("sequence").rank("dense"))
    )
    numbers = [name for name in values if table[name].dtype == pl.Float64]
    return Events(table, numbers, [name for name in values if name not in numbers])
