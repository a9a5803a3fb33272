"""Makes project.tar.xz: a user's folder as release 2 left it. Only release 2 (commit f4ebf80) may run this.

    python make_fixtures.py /tmp/project

The folder must not exist. Its path is written into the store, so it is deleted at the end, as if the project had moved.
"""

import json
import os
import pickle
import shutil
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import joblib
import mlflow
import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer

from stacklab import StackClassifier, StackRegressor, TunedEstimator
from stacklab.cli.main import main

ARCHIVE = Path(__file__).resolve().with_name("project.tar.xz")

FILES = {
    "flat_parts.py": """\
from stacklab import Adapter


def profit(observed, predicted):
    return 5 * ((predicted == "fast") & (observed == "fast")).mean() - (predicted == "fast").mean()


class Unweighted(Adapter):
    def fit(self, estimator, context):
        estimator.fit(context.rows.X, context.rows.y)
        return {}
""",
    "conf/scorer/profit.yaml": "_target_: flat_parts.profit\ntakes: label\nhigher_is_better: true\n",
    "conf/data/rents.yaml": "path: flats.csv\ntarget: rent\ndrop: [grade, let, weight]\n",
    "conf/data/plain.yaml": "path: flats.csv\ntarget: rent\ndrop: [grade, let, weight, advert]\n",
    "conf/data/grades.yaml": "path: flats.csv\ntarget: grade\ndrop: [rent, let, weight]\n",
    "conf/data/lettings.yaml": "path: flats.csv\ntarget: let\npositive: fast\ndrop: [rent, grade, weight]\n",
    "conf/experiment/small.yaml": """\
defaults:
  - override /tuning: none

splits: {n: 2}
folds: {k: 3}
n_jobs: 1
cache: false
learner:
  random_forest: {params: {n_estimators: 4}}
  xgboost: {params: {n_estimators: 12}}
  lightgbm: {params: {n_estimators: 12, min_child_samples: 3, min_data_per_group: 3}}
  catboost: {params: {iterations: 12, depth: 3}}
  crossed: {base: lightgbm, preprocess: crossed}
  stopping: {base: xgboost, early_stopping: 3}
  monotone: {base: lightgbm, params: {monotone_constraints: {area: 1}}}
  screened: {base: ridge, drop: [advert], screen: 4}
  few_columns: {base: linear, columns: [area, town]}
  few_rows: {base: ridge, most_rows: 30}
  own_adapter: {base: ridge, adapter: flat_parts.Unweighted}
  outside: {file: outside.csv}
meta_learner:
  huber:
    _target_: sklearn.linear_model.HuberRegressor
    max_iter: 1000
    trials: 2
    space: {epsilon: {low: 1.1, high: 3.0}}
""",
}

NEW_LEARNERS = "lightgbm,catboost,sparse_linear,crossed,stopping,screened,few_columns,few_rows,own_adapter"
QUANTILES = "data=rents data.task=quantile"
# Under `average`, every learner counts in the prediction.
MODELS = {
    "numbers": f"data=rents learners=[{NEW_LEARNERS},monotone] meta=average",
    "classes": f"data=grades learners=[{NEW_LEARNERS}] meta=average",
    "two_classes": "data=lettings learners=[lightgbm,catboost,sparse_linear,crossed] meta=average threshold=0.4",
    "quantiles": f"{QUANTILES} learners=[mean,linear,random_forest,xgboost,lightgbm,catboost] meta=average",
    "by_quantile": f"{QUANTILES} data.quantiles=[0.25,0.75] learners=[mean,lightgbm] data.target_transform=log1p",
    "costs": "data=lettings learners=[ridge,tree] costs={false_positive:1,false_negative:3} metric=cost "
    "threshold=tuned extra_metrics=[f1,profit] importance=true meta=[super_learner,greedy] cache=true output=output",
    "searched": "data=rents learners=[ridge,tree] meta=huber tuning=nested tuning.trials=3 tuning.select=best "
    "tuning.sampler={_target_:optuna.samplers.RandomSampler} splits=kfold splits.n=2",
    "every_layer": "data=rents learners=[ridge,tree] layers=[[knn]] meta_sees=all passthrough=layers splits.n=1",
    "weighted": "data=rents learners=[ridge,knn] data.weight=weight data.drop=[grade,let]",
    "budgeted": "data=plain learners=[ridge,tree] budget=60",
    "by_hand": "data.path=by_hand.csv data.target=rent learners=[ridge,tree] meta=average",
    "by_hand_classes": "data.path=by_hand.csv data.target=lift learners=[ridge,tree] meta=average",
}
WITH_INTERVALS = ("numbers", "searched", "weighted", "by_hand")
ADVERT = ["bright", "quiet", "near", "the", "park", "small", "kitchen", "मिला", "मेला", "घर", "Straße", "公园"]


def flats(rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    area, town = rng.lognormal(4, 0.4, rows), rng.choice(["Ash", "Birch", "Cedar", "Elm"], rows)
    adverts = [" ".join(rng.choice(ADVERT, 5)) for _ in range(rows)]
    praised = np.array([("bright" in advert) + ("मिला" in advert) for advert in adverts])
    rent = 8 * area + 150 * (town == "Ash") + 120 * praised + rng.normal(0, 40, rows)
    rank = pd.Series(rent + rng.normal(0, 80, rows)).rank(pct=True)
    listed = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D")
    table = {
        "area": area.round(1),
        "floor": np.where(np.arange(rows) % 7 == 1, np.nan, rng.integers(0, 5, rows)),
        "town": np.where(np.arange(rows) % 11 == 2, None, town),
        "agent": rng.choice([f"agent {letter}" for letter in "abcdefgh"], rows),
        "listed": listed.strftime("%Y-%m-%d"),
        "advert": adverts,
        "weight": rng.integers(0, 4, rows),
        "rent": rent.round(2),
        "grade": np.select([rank < 0.35, rank < 0.7], ["low", "middle"], "high"),
        "let": np.where(rank + rng.normal(0, 0.2, rows) > 0.5, "slow", "fast"),
    }
    return pd.DataFrame(table)


def by_hand(rows: int, seed: int) -> pd.DataFrame:
    """A table with faults that release 2 only warned of. Its models have to go on reading it in their own way."""
    rng = np.random.default_rng(seed)
    table = flats(rows, seed)[["area", "town", "rent"]].sort_values("rent", ignore_index=True)
    radon, fee = rng.lognormal(0, 1, rows).round(2), rng.integers(1, 90, rows) - 0.01
    return table.assign(
        id=np.arange(rows) + 1,
        town=table["town"].where(np.arange(rows) % 3 > 0, table["town"].str.lower()),
        lift=np.resize(["yes", "no", "Yes", "no"], rows),
        radon=np.where(np.arange(rows) % 5 == 0, "<0.3", radon.clip(0.3).astype(str)),
        fee=np.where(np.arange(rows) % 3 == 0, [f"${value:.2f}" for value in fee], "0"),
    )


def write_project() -> None:
    Path("expected").mkdir()
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    flats(90, 0).to_csv("flats.csv", index=False)
    by_hand(90, 0).to_csv("by_hand.csv", index=False)
    new = flats(12, 1)
    new.loc[3, "town"] = "Dogwood"
    new.to_csv("new.csv", index=False)
    by_hand(12, 1).to_csv("new_by_hand.csv", index=False)


def command(*arguments: str) -> None:
    if main(arguments) != 0:
        sys.exit(f"{arguments} failed")


def make_store() -> None:
    small = ["--config-dir", "conf", "experiment=small"]
    command("folds", *small, "data=plain", "-o", "outside.csv")
    lines = pd.read_csv("outside.csv")
    lines["prediction"] = 200 + 8 * pd.read_csv("flats.csv")["area"].to_numpy()[lines["row"]]
    lines.to_csv("outside.csv", index=False)
    command("run", *small, "name=outside", "data=plain", "learners=[ridge,outside]")
    for name, overrides in MODELS.items():
        command("run", *small, f"name={name}", *overrides.split())
        command("fit", name)
        new = "new_by_hand.csv" if name.startswith("by_hand") else "new.csv"
        interval = ["--interval", "0.8"] if name in WITH_INTERVALS else []
        command("predict", name, new, "-o", f"expected/{name}.csv", *interval)

    mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
    runs = {run.info.run_name: run for run in mlflow.search_runs(search_all_experiments=True, output_format="list")}
    described = {name: {"id": run.info.run_id, "metrics": run.data.metrics} for name, run in runs.items()}
    Path("expected/runs.json").write_text(json.dumps(described, indent=1))
    command("compare", "numbers", "budgeted", "outside", "-o", "comparison")
    command("crossfit", "searched", "-o", "expected/crossfit.csv")
    command("export", "budgeted", "outside", "-o", "supplement")
    command("export", "costs", "--no-data", "-o", "supplement_without_data")

    with closing(sqlite3.connect("mlruns/mlflow.db", isolation_level=None)) as database:
        database.execute("UPDATE tags SET value = 'laptop' WHERE key = 'stacklab.host'")
        database.execute("VACUUM")


def make_pickles() -> None:
    mixed, numbers = ["area", "floor", "town", "agent", "listed", "advert"], ["area", "weight"]
    small = {"cv": 3, "trials": 2, "random_state": 0}
    boosters = [
        ("light", {"base": "lightgbm", "params": {"n_estimators": 12}}),
        ("crossed", {"base": "lightgbm", "preprocess": "crossed", "params": {"n_estimators": 12}}),
        ("cat", {"base": "catboost", "params": {"iterations": 12}}),
    ]
    screened = ("screened", {"base": "ridge", "screen": 3})
    f1 = make_scorer(f1_score, pos_label="fast")
    fits = {
        "regressor": (StackRegressor([*boosters, "sparse_linear", screened], "average", **small), mixed, "rent"),
        "classifier": (StackClassifier([*boosters, "sparse_linear"], "pool", tuning="none", **small), mixed, "grade"),
        "two_classes": (StackClassifier(["ridge", "knn"], "super_learner", metric=f1, **small), mixed, "let"),
        "by_hand": (StackRegressor(["ridge", "tree"], "average", **small), ["town", "lift", "radon", "fee"], "rent"),
        "tuned_regressor": (
            TunedEstimator(LGBMRegressor(n_estimators=12, verbose=-1), {"num_leaves": [2, 4]}, **small),
            numbers,
            "rent",
        ),
        "tuned_classifier": (
            TunedEstimator(LogisticRegression(), {"C": {"low": 0.1, "high": 10.0}}, metric=f1, **small),
            numbers,
            "let",
        ),
    }
    Path("pickles").mkdir()
    expected = {}
    for name, (estimator, columns, target) in fits.items():
        files = ["by_hand.csv", "new_by_hand.csv"] if name == "by_hand" else ["flats.csv", "new.csv"]
        table, new = map(pd.read_csv, files)
        estimator.fit(table[columns], table[target])
        joblib.dump(estimator, f"pickles/{name}.joblib")
        Path(f"pickles/{name}.pickle").write_bytes(pickle.dumps(estimator))
        expected[name] = {"files": files, "columns": columns, "target": target, **answers(estimator, new[columns])}
    Path("expected/pickles.json").write_text(json.dumps(expected))


def answers(estimator, X: pd.DataFrame) -> dict:
    found = {"predict": estimator.predict(X).tolist(), "trials": len(estimator.trials_)}
    if hasattr(estimator, "predict_proba"):
        found["predict_proba"] = estimator.predict_proba(X).tolist()
    if isinstance(estimator, TunedEstimator):
        return found | {"best_params": estimator.best_params_, "best_score": estimator.best_score_}
    return found | {
        "oof": estimator.oof_.to_numpy().tolist(),
        "transform": estimator.transform(X).tolist(),
        "cv_scores": dict(estimator.cv_scores()),
        "members": list(estimator.named_estimators_),
        "recombined": estimator.recombine("select_best").predict(X).tolist(),
    }


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if "__pycache__" in entry.name else entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir()
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    sys.argv[0] = "stacklab"  # MLflow records it.
    sys.dont_write_bytecode = True
    write_project()
    make_pickles()
    make_store()
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        archive.add(folder, "project", filter=without_owner)
    shutil.rmtree(folder)
