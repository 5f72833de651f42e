"""Prints LightGBM's mean loss on the watched rows of each job in a JSON file."""

import json
import sys
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np


def watched_loss(job: dict[str, Any]) -> float:
    values, targets = np.array(job["values"], np.float32), np.array(job["targets"], np.float32)
    ours, cut = job["settings"], job["train"]
    settings = {
        "num_leaves": ours["leaves"],
        "learning_rate": ours["rate"],
        "lambda_l2": ours["l2"],
        "min_data_in_leaf": ours["rows_per_leaf"],
        "feature_fraction": ours["column_share"],
        "extra_trees": ours["random_thresholds"],
        "max_bin": 63,
        "num_threads": 1,
        "verbose": -1,
    }
    if isinstance(job["loss"], dict):
        settings |= {"objective": "quantile", "alpha": job["loss"]["Quantile"]}
    else:
        settings |= {"objective": {"Logistic": "binary", "Squared": "l2"}[job["loss"]]}
    categories = list(range(job["categories"]))
    train = lightgbm.Dataset(
        values[:cut], targets[:cut], params=settings, categorical_feature=categories
    )
    watched = train.create_valid(values[cut:], targets[cut:], params=settings)
    booster = lightgbm.train(settings, train, job["trees"], valid_sets=[watched])
    [loss] = booster.best_score["valid_0"].values()
    return float(loss / 2 if job["loss"] == "Squared" else loss)


print(json.dumps([watched_loss(job) for job in json.loads(Path(sys.argv[1]).read_text())]))
