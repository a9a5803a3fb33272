"""Makes project.tar.xz: a user's folder as release 1 left it. Only release 1 (commit b40716e) may run this.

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
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import HuberRegressor, Lasso, LogisticRegression, Ridge
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from stacklab import StackClassifier, StackRegressor, TunedEstimator
from stacklab.cli.main import main

ARCHIVE = Path(__file__).resolve().with_name("project.tar.xz")

FILES = {
    "house_shrinking.py": "def shrunk(values, centre, share):\n    return centre + (1 - share) * (values - centre)\n",
    "house_learners.py": """\
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from house_shrinking import shrunk


class Shrunk(RegressorMixin, BaseEstimator):
    def __init__(self, share=0.1):
        self.share = share

    def fit(self, X, y):
        self.mean_ = np.mean(y)
        self.coef_ = np.linalg.lstsq(np.asarray(X), y - self.mean_)[0]
        return self

    def predict(self, X):
        return shrunk(self.mean_ + np.asarray(X) @ self.coef_, self.mean_, self.share)


class Broken(Shrunk):
    def fit(self, X, y):
        raise RuntimeError("out of order")
""",
    "conf/learner/own.yaml": "regression: {_target_: house_learners.Shrunk}\nspace: {share: {low: 0.0, high: 0.5}}\n",
    "conf/learner/broken.yaml": "regression: {_target_: house_learners.Broken}\n",
    "conf/meta_learner/huber.yaml": "_target_: sklearn.linear_model.HuberRegressor\nmax_iter: 1000\n",
    "conf/data/prices.yaml": "path: houses.csv\ntarget: price\ndrop: [id, grade, sold_fast, street, weight]\n",
    "conf/data/grades.yaml": "path: houses.csv\ntarget: grade\ndrop: [id, price, sold_fast, street, weight]\n",
    "conf/data/sales.yaml": "path: houses.csv\ntarget: sold_fast\ndrop: [id, price, grade, street, weight]\n",
    "conf/experiment/small.yaml": """\
defaults:
  - override /tuning: none

splits: {n: 2}
folds: {k: 3}
n_jobs: 1
learner:
  random_forest: {params: {n_estimators: 4}}
  extra_trees: {params: {n_estimators: 4}}
  xgboost: {params: {n_estimators: 20}}
  mlp: {params: {width: 8, steps: 40}}
  subset: {params: {max_size: 2}}
  subtrees: {params: {max_leaves: 4}}
  large_svm: {base: svm, large: {above_rows: 20}}
  large_kernel_ridge:
    base: kernel_ridge
    large: {above_rows: 20, regression: {landmarks: 15}, classification: {landmarks: 15}}
  large_process:
    base: gaussian_process
    large: {above_rows: 20, regression: {landmarks: 15}, classification: {landmarks: 15}}
  laplacian_process: {base: gaussian_process, params: {kernel: laplacian, whiten: 0.01}}
  laplacian_ridge: {base: kernel_ridge, params: {kernel: laplacian}}
  whitened_mlp: {base: mlp, params: {whiten: 0.01}}
  one_hot: {base: ridge, preprocess: one_hot, target_scale: unskewed}
  mean_target: {base: tree, preprocess: target, target_scale: standardized, calibrate: true}
meta_learner:
  random_forest: {params: {n_estimators: 4}}
  xgboost: {params: {n_estimators: 20}}
""",
}

BOTH_TASKS = (
    "mean,linear,ridge,lasso,elastic_net,spline,knn,svm,kernel_ridge,gaussian_process,mlp,tree,random_forest,"
    "extra_trees,xgboost,large_svm,large_kernel_ridge,large_process,laplacian_process,laplacian_ridge,whitened_mlp,"
    "one_hot,mean_target"
)
PRICES, GRADES, SALES = (f"data={name} learners=[ridge,tree]" for name in ("prices", "grades", "sales"))

# These two, and a failed one, are the MLflow experiment `stacklab`.
RUNS = {
    "regression": "data=prices learners=[ridge,svm,xgboost,own,broken] meta=[nnls,lasso] tuning=nested tuning.trials=4 "
    "splits.n=3 output=output",
    "classification": "data=grades learners=[linear,knn,naive_bayes] meta=[greedy,mlr] splits.n=3",
}
# The MLflow experiment `models`. Under `average` and `ridge`, every learner counts in the prediction.
MODELS = {
    "all_for_numbers": f"data=prices learners=[{BOTH_TASKS},subset,subtrees,own] meta=average",
    "all_for_classes": f"data=grades learners=[{BOTH_TASKS},naive_bayes] meta=average",
    "two_classes": "data=sales learners=[ridge,svm,large_svm,gaussian_process,mlp,xgboost,mean_target] meta=average",
    "several_members": "data=prices learners=[subset,subtrees] meta=ridge",
    "ols": f"{PRICES} meta=ols meta_learner.ols.intercept=true folds=holdout",
    "super_learner": f"{PRICES} meta=super_learner test_predictions=fold_average",
    "lasso": f"{PRICES} meta=lasso tuning=shared tuning.trials=3 tuning.keep=all",
    "elastic_net": f"{PRICES} meta=elastic_net passthrough=true layers=[[knn,ridge],[tree,ridge]]",
    "simplex": f"{PRICES} meta=simplex data.target_transform=log1p",
    "greedy": f"{PRICES} meta=greedy data.groups=street data.weight=weight data.drop=[id,grade,sold_fast]",
    "pool": f"{PRICES} meta=pool data.time=built splits=time folds=time",
    "xgboost": f"{PRICES} meta=xgboost passthrough=true",
    "random_forest": f"{PRICES} meta=random_forest folds=in_sample",
    "select_best": f"{PRICES} meta=select_best data.categorical=[rooms]",
    "huber": f"{PRICES} meta=huber splits=file splits.path=splits.csv",
    "logistic": f"{GRADES} meta=logistic passthrough=true layers=[[knn,naive_bayes]]",
    "logistic_of_two": f"{SALES} meta=logistic meta_learner.logistic.penalty=l1",
    "mlr": f"{GRADES} meta=mlr member_output=label",
    "model_tree": f"{GRADES} meta=model_tree",
    "simplex_of_classes": f"{SALES} meta=simplex",
    "pool_of_classes": "data=grades learners=[svm,tree] meta=pool tuning=shared tuning.trials=2 "
    "test_predictions=fold_average",
    "xgboost_of_classes": f"{GRADES} meta=xgboost",
    "random_forest_of_classes": f"{SALES} meta=random_forest",
    "select_best_of_classes": f"{GRADES} meta=select_best data.target=rooms data.drop=[id,price,street]",
}


def houses(rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    area, rooms, tax = rng.lognormal(4.4, 0.4, rows), rng.integers(1, 4, rows), rng.integers(5, 30, rows)
    town = rng.choice(["Ash", "Birch", "Cedar"], rows)
    price = np.exp(2 + area / 70 + 0.2 * rooms + 0.5 * (town == "Ash") + rng.normal(0, 0.15, rows))
    rank = pd.Series(np.log(price) + rng.normal(0, 0.3, rows)).rank(pct=True)
    built = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.choice(3000, rows, replace=False), "D")
    table = {
        "id": [f"{number:03}" for number in range(rows)],
        "area": area.round(1),
        "rooms": rooms,
        "tax": [f"{value}%" for value in tax],
        "fee": [f"${value:,.2f}" for value in rng.uniform(500, 2500, rows)],
        "garden": np.where(np.arange(rows) % 6 == 1, np.nan, rng.lognormal(3, 1, rows).round(1)),
        "town": np.where(np.arange(rows) % 11 == 2, None, town),
        "agent": rng.choice([f"agent {letter}" for letter in "abcdefgh"], rows),
        "lift": rng.choice(["TRUE", "FALSE"], rows),
        "built": built.strftime("%d/%m/%Y"),
        "street": rng.integers(0, 15, rows),
        "weight": rng.integers(1, 4, rows),
        "price": price.round(2),
        "grade": np.select([rank < 0.35, rank < 0.7], ["low", "middle"], "high"),
        "sold_fast": (rank + rng.normal(0, 0.2, rows) > 0.5).astype(int),
    }
    return pd.DataFrame(table)


def write_project() -> None:
    Path("expected").mkdir()
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    houses(90, 0).to_csv("houses.csv", index=False)
    new = houses(12, 1)
    new.loc[3, "town"] = "Dogwood"
    new.to_csv("new.csv", index=False)
    sides = {
        name: np.where(np.arange(90) % 4 == place, "test", "train")
        for place, name in enumerate(["a#1", "b/2", "50%", "plain name"])
    }
    pd.DataFrame(sides).to_csv("splits.csv", index=False)


def command(*arguments: str, status: int = 0) -> None:
    if main(arguments) != status:
        sys.exit(f"Unexpected exit status of {arguments}")


def make_store() -> None:
    start = ["run", "--config-dir", "conf", "experiment=small"]
    for name, overrides in RUNS.items():
        command(*start, f"name={name}", *overrides.split())
    command(*start, "name=failed", "data=prices", "learners=[broken]", status=1)
    for name, overrides in MODELS.items():
        command(*start, f"name={name}", "tracking.experiment=models", *overrides.split())

    mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
    runs = {run.info.run_name: run for run in mlflow.search_runs(search_all_experiments=True, output_format="list")}
    for name in RUNS | MODELS:
        has_intervals = "test_rmse" in runs[name].data.metrics and name != "random_forest"
        command("fit", name)
        interval = ["--interval", "0.8"] if has_intervals else []
        command("predict", name, "new.csv", "-o", f"expected/{name}.csv", *interval)
    described = {name: {"id": run.info.run_id, "metrics": run.data.metrics} for name, run in runs.items()}
    Path("expected/runs.json").write_text(json.dumps(described, indent=1))
    command("compare", "ols", "super_learner", "xgboost", "-o", "expected/comparison")

    with closing(sqlite3.connect("mlruns/mlflow.db", isolation_level=None)) as database:
        database.execute("UPDATE tags SET value = 'laptop' WHERE key = 'stacklab.host'")
        database.execute("VACUUM")


def make_pickles() -> None:
    from house_learners import Shrunk

    table, new = pd.read_csv("houses.csv"), pd.read_csv("new.csv")
    mixed, numbers = ["area", "rooms", "garden", "town", "agent"], ["area", "rooms"]
    small = {"cv": 3, "trials": 3, "random_state": 0}
    boosting = ("boosting", {"base": "xgboost", "params": {"n_estimators": 20}})
    network = ("network", {"base": "mlp", "params": {"width": 8, "steps": 40}})
    lasso = TunedEstimator(Lasso(), {"alpha": {"low": 0.01, "high": 1.0, "log": True}}, **small)
    tree = TunedEstimator(DecisionTreeRegressor(), {"max_depth": [2, 3, 4]}, **small)
    forest = ("forest", RandomForestClassifier(4))
    fits = {
        "regressor": (StackRegressor(["ridge", "knn", "svm", "spline", boosting, network], **small), mixed, "price"),
        "regressor_of_estimators": (
            StackRegressor(
                [("ridge", Ridge()), ("lasso", lasso), ("own", Shrunk())], HuberRegressor(max_iter=1000), **small
            ),
            numbers,
            "price",
        ),
        "regressor_with_layers": (
            StackRegressor(
                ["ridge", "tree", "gaussian_process"],
                "ridge",
                layers=[["knn", "linear"]],
                passthrough=True,
                test_predictions="fold_average",
                tuning="shared",
                **small,
            ),
            mixed,
            "price",
        ),
        "classifier": (StackClassifier(["ridge", "svm", "tree", "kernel_ridge"], **small), mixed, "grade"),
        "classifier_by_class": (
            StackClassifier(["naive_bayes", "knn"], "mlr", member_output="label", tuning="none", **small),
            mixed,
            "grade",
        ),
        "classifier_of_estimators": (
            StackClassifier([forest, ("svc", SVC())], LogisticRegression(), **small),
            numbers,
            "sold_fast",
        ),
        "tuned_regressor": (tree, numbers, "price"),
        "tuned_classifier": (
            TunedEstimator(LogisticRegression(max_iter=1000), {"C": {"low": 0.1, "high": 10.0}}, **small),
            numbers,
            "grade",
        ),
    }
    Path("pickles").mkdir()
    expected = {}
    for name, (estimator, columns, target) in fits.items():
        estimator.fit(table[columns], table[target])
        joblib.dump(estimator, f"pickles/{name}.joblib")
        Path(f"pickles/{name}.pickle").write_bytes(pickle.dumps(estimator))
        expected[name] = {"columns": columns, "target": target, **answers(estimator, new[columns])}
    Path("expected/pickles.json").write_text(json.dumps(expected))


def answers(estimator, X: pd.DataFrame) -> dict:
    found = {"predict": estimator.predict(X).tolist(), "trials": len(estimator.trials_)}
    if hasattr(estimator, "predict_proba"):
        found |= {"predict_proba": estimator.predict_proba(X).tolist(), "classes": estimator.classes_.tolist()}
    if isinstance(estimator, TunedEstimator):
        return found | {"best_params": estimator.best_params_, "best_score": estimator.best_score_}
    if hasattr(estimator, "weights_"):
        found["weights"] = pd.DataFrame(estimator.weights_).to_dict("split")
        found["intercept"] = np.asarray(estimator.intercept_).tolist()
    if isinstance(estimator, StackRegressor):
        found["recombined"] = estimator.recombine("ols").predict(X).tolist()
    return found | {
        "oof": estimator.oof_.to_dict("split"),
        "predict_members": np.asarray(estimator.predict_members(X)).tolist(),
        "cv_scores": dict(estimator.cv_scores()),
        "members": estimator.members_["learner"].tolist(),
    }


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if "__pycache__" in entry.name else entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir()
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    write_project()
    make_pickles()
    make_store()
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        archive.add(folder, "project", filter=without_owner)
    shutil.rmtree(folder)
