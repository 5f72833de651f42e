"""Judges results folders with DuckDB and Polars. Usage: judge.py FUNCTION ARGUMENT..."""

import json
import math
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

MANUAL = Path(__file__).parents[3] / "docs/results.md"
PLAN = "study strategy seed n0 budget"
CONFIGURATION = "max_order threshold p_min gamma"
TREES = "leaves rate rows_per_leaf input_share"
COLUMNS = {
    "trials": f"""trial {PLAN} phase {CONFIGURATION} status error tp fp tn fn mcc precision recall
        nodes work score best_so_far predicted_mean predicted_sd acquisition_value estimated_score
        train_seconds test_seconds queue_seconds worker attempts finished_at
        model {TREES} alerts_per_day""",
    "folds": "trial fold tp fp tn fn nodes work train_seconds test_seconds",
    "searches": f"""{PLAN} trials stop_reason best_trial {CONFIGURATION} score mcc holdout_mcc
        estimated_score estimated_max_order estimated_threshold estimated_p_min estimated_gamma
        model {TREES} estimated_leaves estimated_rate estimated_rows_per_leaf
        estimated_input_share""",
    "surface": f"{CONFIGURATION} mean sd {TREES}",
}
VOLATILE = re.compile("run|worker|attempts|finished_at|.*_seconds")

# Each finds the rows that break a rule.
BREACHES = [
    """select * from trials join (
           select search, trial, count(*) as n, max(fold) as last, sum(tp) as tp, sum(fp) as fp,
               sum(tn) as tn, sum(fn) as fn, avg(nodes) as nodes, avg(work) as work,
               avg(train_seconds) as train from folds group by all) f using (search, trial)
       where (n, last, f.tp, f.fp, f.tn, f.fn) != (3, 2, trials.tp, trials.fp, trials.tn, trials.fn)
           or abs(f.nodes - trials.nodes) + abs(f.work - trials.work) > 1e-9
           or abs(train - train_seconds) > 1e-12""",
    "select * from trials anti join folds using (search, trial)",
    """select * from trials where precision is distinct from tp / nullif(tp + fp, 0)
           or recall is distinct from tp / nullif(tp + fn, 0) or abs(mcc - coalesce((tp * tn
           - fp * fn) / nullif(sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)), 0), 0)) > 1e-12""",
    """select * from trials where abs(score - mcc / 2 + tanh({cost} / {target} - 1) / 2) > 1e-12""",
    """select * from trials qualify best_so_far is distinct from
           max(score) filter ({eligible}) over (partition by search order by trial)""",
    """select * from trials where status != 'ok' or error is not null or attempts != 1
           or (phase = 'grid') != (strategy = 'sweep') or (seed is null) != (strategy = 'sweep')
           or (budget is null) != (strategy = 'sweep') or (n0 is null) = (strategy = 'bayes')
           or (strategy = 'bayes' and (phase = 'guided') != (trial > n0))
           or (strategy = 'bayes' and (phase = 'guided') = (predicted_sd is null))
           or (strategy in ('sweep', 'random') and estimated_score is not null)
           or abs(epoch(finished_at) - epoch(now())) > 3600""",
    """with best as (select * from trials where {eligible}
           qualify row_number() over (partition by search order by score desc, trial) = 1)
       select * from searches s left join best b using (search)
       where (s.best_trial, s.max_order, s.threshold, s.p_min, s.gamma, s.score, s.mcc)
           is distinct from (b.trial, b.max_order, b.threshold, b.p_min, b.gamma, b.score, b.mcc)
           or (holdout_mcc is null) != (best_trial is null) or stop_reason is null""",
    """select * from searches s join trials t on (s.search, s.trials) = (t.search, t.trial)
       where s.estimated_score is distinct from t.estimated_score""",
    """select search from searches left join surface using (search) group by search, strategy
       having count(mean) != if(strategy = 'bayes', 3 * 11 * 5 * 5, 0)""",
]


def read(folder: str, table: str) -> pl.DataFrame:
    return pl.read_parquet(f"{folder}/{table}.parquet")


def lasting(table: pl.DataFrame) -> pl.DataFrame:
    return table.select(name for name in table.columns if not VOLATILE.fullmatch(name))


def manifest_of(folder: str) -> Any:
    return json.loads(Path(folder, "manifest.json").read_text())


def tables(*folders: str) -> None:
    """Finished runs have the documented columns, in order, and these agree with each other."""
    for folder in folders:
        manifest = manifest_of(folder)
        for table, columns in COLUMNS.items():
            frame = read(folder, table)
            assert frame.columns == ["run", "experiment", "search", *columns.split()], table
            assert all(f"`{name}`" in MANUAL.read_text() for name in frame.columns), table
            assert set(frame["run"]) <= {manifest["run"]} and set(frame["experiment"]) <= {"small"}
            numbers = frame.select(pl.col(pl.Float64)).iter_columns()
            assert all(column.is_finite().all() for column in numbers), table
            duckdb.read_parquet(f"{folder}/{table}.parquet").create_view(table)
        trials, searches = read(folder, "trials"), read(folder, "searches")
        assert trials.schema["finished_at"] == pl.Datetime("us", "UTC")
        studies = [study["name"] for study in manifest["experiment"]["study"]]
        assert searches["study"].unique(maintain_order=True).to_list() == studies
        counts = searches.select("search", "trials").rows()
        order = [(search, trial + 1) for search, count in counts for trial in range(count)]
        assert trials.select("search", "trial").rows() == order
        folds = [(*trial, fold) for trial in order for fold in range(3)]
        assert read(folder, "folds").select("search", "trial", "fold").rows() == folds

        score = manifest["experiment"]["score"]
        least = score.get("min_precision")
        for breach in BREACHES:
            query = breach.format(
                cost={"work": "work", "time": "train_seconds"}[score["cost"]],
                target=f"{manifest['cost_target']!r}::double",
                eligible="true" if least is None else f"precision >= {least}",
            )
            assert duckdb.sql(query).shape[0] == 0, f"{folder}: {query}\n{duckdb.sql(query)}"

        winners = searches.filter(pl.col("score") == pl.col("score").max()).to_dicts()
        assert manifest["trials"] == len(order) and bool(manifest["best"]) == bool(winners)
        for winner in winners[:1]:
            assert all(manifest["best"][key] == winner[key] for key in ["search", "holdout_mcc"])
            model = json.loads(Path(folder, "model.json").read_text())
            configuration = {"threshold": model["threshold"], **model["training"]}
            assert configuration == {key: winner[key] for key in CONFIGURATION.split()}


def failures(folder: str) -> None:
    """The second of two trials failed: it has its configuration and cause, and no figures."""
    first, failed = read(folder, "trials").to_dicts()
    assert (failed["status"], failed["max_order"], failed["threshold"]) == ("failed", 12, 0.5)
    figures = ["tp", "fp", "tn", "fn", "mcc", "nodes", "work", "score", "train_seconds"]
    assert "2 GB" in failed["error"] and all(failed[name] is None for name in figures)
    assert failed["best_so_far"] == first["score"] is not None
    assert set(read(folder, "folds")["trial"]) == {1}


def repeats(whole: str, *resumed: str) -> None:
    """The more of its journal a run kept, the more of its trials have their old time."""
    original = read(whole, "trials")["finished_at"]
    kept = [(read(folder, "trials")["finished_at"] == original).sum() for folder in resumed]
    assert kept == sorted(kept) and len(set(kept)) >= 4, kept
    assert (kept[0], kept[-2]) == (0, len(original)), kept


def interrupted(folder: str, earlier: str, short: str) -> None:
    """An interrupted run keeps its earlier trials, and they are those of an undisturbed run."""
    trials, before = read(folder, "trials"), pl.read_parquet(earlier)
    assert 0 < len(before) < len(trials) == manifest_of(folder)["trials"]
    assert len(read(folder, "folds")) == 3 * len(trials) == 3 * trials.n_unique(["search", "trial"])
    same = ["search", "trial", "finished_at", "train_seconds", "score"]
    assert before.join(trials, on=same, how="anti").is_empty()
    random = pl.col("study") == "random"
    assert read(folder, "searches").filter(random)["stop_reason"].to_list() == [None]
    draws = [
        lasting(table).filter(random, pl.col("trial") <= 20).drop("search", "budget")
        for table in [trials, read(short, "trials")]
    ]
    assert draws[0].equals(draws[1])


def tampering(folder: str, coordinator: str) -> None:
    """`compare` sees the least change to the last row of any column that is not volatile."""
    shutil.copytree(folder, "copy")
    for table in COLUMNS:
        frame = read(folder, table)
        for name in frame.columns:
            column = frame[name].to_physical().to_list()
            column[-1] = nudged(column[-1], frame.schema[name])
            changed = frame.with_columns(pl.Series(name, column, frame.schema[name]))
            changed.write_parquet(f"copy/{table}.parquet")
            command = [coordinator, "compare", folder, "copy", "--table", table]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if VOLATILE.fullmatch(name):
                assert done.returncode == 0, done
            else:
                assert done.returncode == 1 and name in done.stdout, done
    read(folder, "folds").with_columns(later=1).write_parquet("copy/folds.parquet")
    command = [coordinator, "compare", folder, "copy", "--table", "folds"]
    assert "not compared: later" in subprocess.check_output(command, text=True)


def nudged(value: Any, kind: pl.DataType) -> Any:
    if kind == pl.String:
        return f"{value}."
    return math.nextafter(value or 0, 2) if kind == pl.Float64 else (value or 0) + 1


def examples() -> None:
    """Every example of the manual runs and finds something."""
    (run,) = Path("results/maritime").iterdir()
    blocks = re.findall(r"```(sql|python)\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    assert {language for language, _ in blocks} == {"sql", "python"}
    for language, code in blocks:
        code = re.sub(r"results/maritime/\d[^/]*", str(run), code)
        shown: list[pl.DataFrame] = []
        if language == "sql":
            assert duckdb.sql(code).shape[0] > 0, code
        else:
            exec(code, {"print": shown.append})  # noqa: S102
            assert shown and not any(table.is_empty() for table in shown), code


def predictions(*folders: str) -> None:
    for folder in folders:
        figures_bear_out(folder)
        if "model" in manifest_of(folder)["experiment"]:
            truths_bear_out(folder)


def truths_bear_out(folder: str) -> None:
    """Finds from the events alone which forecasts count, and how long each waits."""
    horizon = manifest_of(folder)["experiment"]["pattern"]["horizon"]
    is_counted = isinstance(horizon, int)
    limit = horizon if is_counted else int(horizon.removesuffix("s"))
    expected = duckdb.sql(f"""
        with events as (
            select t - 1700000000 as event, key, event >= 1200 as holdout,
                {"row_number() over own" if is_counted else "t"} as clock,
                coalesce(x > 5 and lag(x) over own <= 5, false) as is_match,
                {"true" if is_counted else f"t + {limit} <= max(t) over (partition by holdout)"} as known
            from 'events.csv' window own as (partition by key, holdout order by t))
        select event, (
            select min(m.clock - e.clock)::double from events m
            where m.is_match and (m.key, m.holdout) = (e.key, e.holdout)
                and m.clock - e.clock between 1 and {limit})
        from events e where known and not is_match order by event""").fetchall()
    assert read(folder, "predictions").select("event", "wait").rows() == expected


def figures_bear_out(folder: str) -> None:
    """Holds predictions.parquet to the events, and the manifest's figures to its rows."""
    from sklearn import metrics  # It takes a second to load, which the other judges are spared.

    manifest = manifest_of(folder)
    horizon = str(manifest["experiment"]["pattern"]["horizon"]).removesuffix("s")
    rows = read(folder, "predictions")
    names = (
        "event key time fold holdout probability positive truth wait eta_low eta_median eta_high"
    )
    assert rows.columns == names.split()
    assert rows["event"].is_sorted() and rows["event"].is_unique().all()
    threshold = manifest["best"]["configuration"]["threshold"]
    breaches = duckdb.sql(f"""
        select * from rows r left join 'events.csv' e on e.t = 1700000000 + r.event
        where (r.key, epoch(r.time)) is distinct from (e.key, e.t) or holdout != (fold is null)
            or holdout != (event >= 1200) or positive != (probability > {threshold})
            or truth != (wait is not null) or wait > {horizon}
            or not (eta_low <= eta_median and eta_median <= eta_high and eta_high <= {horizon})""")
    assert breaches.shape[0] == 0, breaches
    for name, stored in manifest["evaluation"].items():
        part = rows.filter(holdout=name == "holdout")
        truth, came = part["truth"], part.filter("truth")
        figures = {
            "forecasts": len(part),
            "positives": len(came),
            "mcc": metrics.matthews_corrcoef(truth, part["positive"]),
            "precision": metrics.precision_score(truth, part["positive"]),
            "recall": metrics.recall_score(truth, part["positive"]),
            "average_precision": metrics.average_precision_score(truth, part["probability"]),
            "auc": metrics.roc_auc_score(truth, part["probability"]),
            "brier": metrics.brier_score_loss(truth, part["probability"]),
            "eta_mae": metrics.mean_absolute_error(came["wait"], came["eta_median"]),
            "eta_coverage": came["wait"].is_between(came["eta_low"], came["eta_high"]).mean(),
        }
        assert figures.keys() == stored.keys()
        assert all(abs(figures[key] - stored[key]) < 1e-9 for key in stored), (figures, stored)
    best, evaluation = manifest["best"], manifest["evaluation"]
    assert abs(best["mcc"] - evaluation["cross_validation"]["mcc"]) < 1e-9
    assert abs(best["holdout_mcc"] - evaluation["holdout"]["mcc"]) < 1e-9
    assert json.loads(Path(folder, "model.json").read_text())["evaluation"] == evaluation


def same_beginning(whole: str, shorter: str) -> None:
    """Every forecast of the shorter run, which has some in its holdout, is in the whole one."""
    said = ["event", "fold", "probability", "eta_low", "eta_median", "eta_high"]
    later, earlier = (read(folder, "predictions").select(said) for folder in [whole, shorter])
    assert 100 < earlier["fold"].null_count() < later["fold"].null_count()
    assert later.head(len(earlier)).equals(earlier)


def calibrated(folder: str) -> None:
    """In each fifth of the probabilities, about as many forecasts come true as were promised."""
    rows = read(folder, "predictions")
    fifths = rows.group_by((pl.col("probability") * 5).floor().alias("fifth"))
    for row in fifths.agg(pl.len(), pl.mean("probability", "truth")).to_dicts():
        assert abs(row["probability"] - row["truth"]) < 0.01 + 3 / math.sqrt(row["len"]), row


def alerts(folder: str, most: str) -> None:
    """Counts the forecasts that turn positive, at the threshold and at every higher one."""
    rows = read(folder, "predictions").filter(~pl.col("holdout"))
    before = pl.col("probability").shift().over("key")
    follows = pl.col("event").diff().over("key") == 3
    rows = rows.with_columns(before=pl.when(follows).then(before).otherwise(0))
    threshold = manifest_of(folder)["best"]["configuration"]["threshold"]
    higher = [threshold, *(p for p in rows["probability"] if p > threshold)]
    turns = max(((rows["probability"] > at) & (rows["before"] <= at)).sum() for at in higher)
    assert 0 < turns <= float(most) * 1200 / 86400, turns


def trees_are_searched(folder: str) -> None:
    trials = read(folder, "trials")
    assert set(trials["model"]) == {"blend"} and set(trials["status"]) == {"ok"}
    for (study,), rows in trials.group_by("study"):
        assert rows["leaves"].n_unique() > 1 and rows["rate"].n_unique() > 1, study
        assert rows["leaves"].is_between(4, 12).all() and rows["mcc"].n_unique() > 1, study
    assert trials["study"].n_unique() == 4


def backtest(folder: str) -> None:
    """The tables agree with each other, and the adapted model recovers where the first does not."""
    periods = pl.read_parquet(f"{folder}/periods.parquet")
    forecasts = pl.read_parquet(f"{folder}/predictions.parquet")
    assert " ".join(periods.columns) == "period start end version action tp fp tn fn mcc static_mcc"
    assert " ".join(forecasts.columns) == (
        "event key time period probability positive truth static_positive"
    )
    assert forecasts["event"].is_sorted() and forecasts["event"].is_unique().all()
    assert periods["period"].to_list() == list(range(2, 9))
    for row in periods.iter_rows(named=True):
        own = forecasts.filter(period=row["period"])
        assert own["time"].is_between(row["start"], row["end"], closed="left").all()
        assert own.filter("positive", "truth").height == row["tp"]
        assert own.height == row["tp"] + row["fp"] + row["tn"] + row["fn"]
        for name, column in [("mcc", "positive"), ("static_mcc", "static_positive")]:
            mcc = own.select(pl.corr(column, "truth").fill_nan(0)).item()
            assert math.isclose(row[name], mcc, abs_tol=1e-9)
    changes = periods["version"].diff().to_list()[1:]
    assert changes == [action != "keep" for action in periods["action"]][:-1]
    assert periods["mcc"][0] > 0.6 and periods["mcc"][-2] > 0.6, periods
    assert periods["static_mcc"][-2] < 0.2, periods


def backtest_as_live(folder: str) -> None:
    """Each forecast is that of its version, whose outputs for all events are in VERSION.jsonl."""
    periods = pl.read_parquet(f"{folder}/periods.parquet")
    forecasts = pl.read_parquet(f"{folder}/predictions.parquet").join(periods, on="period")
    assert periods["version"].max() > 1
    for (version,), own in forecasts.group_by("version"):
        live = pl.read_ndjson(f"{version}.jsonl", infer_schema_length=None)
        live = live.select("probability", event=pl.col("id").cast(pl.Int64) - 1)
        both = own.join(live, on="event")
        assert both.height == own.height
        assert (both["probability"] == both["probability_right"]).all()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
