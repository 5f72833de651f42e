"""The forecasting tasks of tasks.toml, as experiments."""

import tomllib
from pathlib import Path
from typing import Any

from accuracy_events import as_toml
from harness import Bench

CATALOGUE = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text())


def experiment_text(bench: Bench, task: dict[str, Any], **more_tables: object) -> str:
    data = CATALOGUE["data"][task["data"]].copy()
    if "simulate" in task:
        data["simulate"] = task["simulate"]
    else:
        data["path"] = str(bench.shared / "data" / data["path"])
    tables = {"data": data, "define": task.get("define", {}), "pattern": task["pattern"]}
    settings = {"name": "task"} | tables | more_tables
    return "".join(f"{name} = {as_toml(value)}\n" for name, value in settings.items())
