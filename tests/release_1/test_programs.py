"""Programs that follow the docs of release 1 still work. New fits may give other numbers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from optuna.distributions import IntDistribution
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

from stacklab import StackClassifier, StacklabError, StackRegressor, TunedEstimator, run

pytestmark = [pytest.mark.filterwarnings("ignore::stacklab.StacklabWarning"), pytest.mark.usefixtures("blank_reports")]

SMALL = ["--config-dir", "conf", "experiment=small", "data=prices", "learners=[ridge,tree]"]
TABLES = {
    "scores": "split method kind metric value",
    "summary": "method kind metric mean sd ci_low ci_high mean_rank n_splits",
    "comparisons": "method baseline metric mean_diff ci_low ci_high p_value p_holm wins ties losses",
    "weights": "split method member weight",
    "contributions": "split learner metric value",
    "splits": "split n_train n_test",
    "members": "split member learner params seconds",
    "trials": "split learner fold trial state value params seconds",
    "failures": "split learner fold message",
}
MANIFEST = (
    "name dataset task classes metric headline independent_splits data_fingerprint table_fingerprint "
    "split_fingerprints code_fingerprint versions git_commit member_fits cache_hits seconds warnings working_folder"
)
KERNEL_RIDGE = {"alpha": 0.1, "gamma": 0.5, "kernel": "rbf", "landmarks": 20, "random_state": 0}
SVM = {"C": 1.0, "gamma": "scale", "landmarks": 20, "random_state": 0}
PROCESS = {"kernel": "matern", "spread": 1.0, "whiten": None, "max_iter": 3, "landmarks": 20, "random_state": 0}
NETWORK = {"width": 4, "depth": 1, "steps": 10, "learning_rate": 0.01, "weight_decay": 0.5, "dropout": 0.1}
NETWORK |= {"whiten": 0.01, "random_state": 0}
RPART = {"cp": 0.01, "min_samples_split": 20, "min_samples_leaf": 7, "max_depth": 30, "max_leaf_nodes": 8}
RPART |= {"max_features": None, "random_state": 0}
ESTIMATORS = {
    "gaussian_process.GaussianProcess": PROCESS,
    "kernels.KernelRidge": KERNEL_RIDGE,
    "kernels.LeastSquaresSvm": SVM,
    "networks.Network": NETWORK,
    "trees.Rpart": RPART,
}


@pytest.fixture(scope="module")
def houses(original):
    return pd.read_csv(original / "houses.csv")


def has_columns(table, names):
    return set(names.split()) <= set(table.columns)


def test_a_stack_with_every_argument_and_form_of_member(houses):
    X, y = houses[["area", "rooms"]], houses["price"]
    members = [
        "ridge",
        ("near", "knn"),
        ("knn5", {"base": "knn", "params": {"n_neighbors": 5}}),
        ("plain", Ridge()),
        ("tuned", TunedEstimator(Ridge(), {"alpha": [0.1, 1.0]}, trials=2)),
        ("gone", "drop"),
    ]
    stack = StackRegressor(
        estimators=members,
        final_estimator={"base": "ols", "intercept": True},
        cv=2,
        repeats=2,
        test_predictions="refit",
        passthrough=False,
        layers=None,
        tuning="nested",
        trials=2,
        inner_folds=2,
        keep="best",
        metric="mae",
        n_jobs=1,
        random_state=0,
    )
    assert stack.set_params(plain__alpha=2.0).get_params()["plain__alpha"] == 2.0
    stack.fit(X=X, y=y, sample_weight=houses["weight"], groups=houses["street"], time=None)
    names = ["ridge", "near", "knn5", "plain", "tuned"]
    assert list(stack.weights_.index) == list(stack.oof_) == list(stack.predict_members(X)) == names
    assert np.isfinite(stack.intercept_)
    assert has_columns(stack.members_, "learner params seconds")
    assert has_columns(stack.trials_, "learner fold trial state value params seconds")
    assert all(np.isfinite(stack.cv_scores()[metric]) for metric in ("rmse", "mse", "mae", "r2"))
    assert stack.recombine(final_estimator=Ridge()).final_estimator_.coef_.shape == (5,)
    assert stack.score(X, y) > 0


@pytest.mark.parametrize(
    "arguments",
    [
        *({"cv": cv} for cv in ("loo", "holdout", "time", "in_sample", KFold(2), [(range(20), range(20, 30))])),
        {"tuning": "shared", "trials": 2, "keep": "all", "test_predictions": "fold_average"},
        {"layers": [["linear", ("plain", Ridge())]], "passthrough": True},
    ],
)
def test_the_options_of_a_stack(houses, arguments):
    X, y = houses[["area", "rooms"]][:30], houses["price"][:30]
    stack = StackRegressor(["ridge", "mean"], "nnls", **{"tuning": "none", "random_state": 0} | arguments)
    assert np.isfinite(stack.fit(X, y).predict(X)).all()


def test_a_stack_of_classifiers(houses):
    X, y = houses[["area", "town"]], houses["grade"]
    stack = StackClassifier(["linear", "tree"], None, member_output="label", tuning="none", cv=2, random_state=0)
    stack.fit(X, y, time=np.arange(len(X)))
    assert list(stack.classes_) == ["high", "low", "middle"]
    assert "tree:low" in stack.oof_
    assert stack.predict_proba(X).shape == (90, 3)
    assert set(stack.predict(X)) <= set(y)
    assert all(np.isfinite(stack.cv_scores()[metric]) for metric in ("log_loss", "accuracy", "roc_auc", "brier"))


def test_tuned_estimator(houses):
    X = houses[["area", "rooms"]]
    space = {
        "min_samples_leaf": {"low": 1, "high": 20, "log": True},
        "min_samples_split": {"low": 2, "high": 10, "step": 2},
        "max_depth": IntDistribution(2, 8),
        "splitter": ["best", "random"],
        "max_features": {"choices": [1, 2]},
    }
    tuned = TunedEstimator(estimator=DecisionTreeRegressor(), space=space, trials=3, cv=2, metric="r2", random_state=0)
    tuned.fit(X, houses["price"], sample_weight=houses["weight"], groups=houses["street"], time=None)
    assert set(tuned.best_params_) == set(space)
    assert np.isfinite([tuned.best_score_, tuned.score(X, houses["price"])]).all()
    assert isinstance(tuned.best_estimator_, DecisionTreeRegressor)
    assert has_columns(tuned.trials_, "trial state value params seconds")

    tuned = TunedEstimator(LogisticRegression(), {"C": [0.1, 1.0]}, trials=2).fit(X, houses["sold_fast"])
    assert tuned.predict_proba(X).shape == (90, 2)
    assert tuned.decision_function(X).shape == (90,)


def test_run_and_its_result(project):
    result = run(
        [
            *SMALL,
            *("tuning=nested", "tuning.trials=2", "tuning.inner_folds=2", "folds.repeats=2", "splits.test_size=0.25"),
            *("meta=[nnls,ols]", "metric=mae", "seed=3", "cache=false", "executor=local", "name=mine", "output=out"),
            *("tracking.uri=mlruns", "tracking.experiment=trial", "data.name=homes"),
        ]
    )
    assert len(result.run_id) == 32
    for table, columns in TABLES.items():
        assert has_columns(getattr(result, table), columns), table
        assert has_columns(pd.read_csv(f"out/{table}.csv"), columns), table
    assert set(result.scores["method"]) >= {"ridge", "tree", "stack_nnls", "stack_ols", "select_best", "average"}
    assert set(result.scores["metric"]) >= {f"{on}_{m}" for on in ("test", "cv") for m in ("rmse", "mse", "mae", "r2")}
    assert result.config["seed"] == 3
    assert result.config["tuning"]["trials"] == 2
    manifest = {key: getattr(result.manifest, key) for key in MANIFEST.split()}
    expected = {"name": "mine", "dataset": "homes", "task": "regression", "metric": "mae", "headline": "stack_nnls"}
    assert {key: manifest[key] for key in expected} == expected
    predictions = result.predictions["0"]
    assert has_columns(predictions.oof, "row fold y ridge tree")
    assert has_columns(predictions.test_members, "row y ridge tree")
    assert has_columns(predictions.test, "row y ridge stack_nnls")
    assert has_columns(predictions.cv, "row y ridge stack_nnls")
    with pytest.raises(StacklabError):
        run(["learners=[no_such_learner]"])


def test_a_sweep(project):
    results = run(["-m", *SMALL, "meta=nnls,greedy", "output=sweep", "--tracking-uri", "sqlite:///mlruns/mlflow.db"])
    assert [result.manifest.headline for result in results] == ["stack_nnls", "stack_greedy"]
    assert Path("sweep/1/scores.csv").is_file()


@pytest.mark.parametrize(
    "overrides",
    [
        "splits=kfold splits.n=3 folds=holdout folds.test_size=0.4 tuning=shared tuning.trials=2 tuning.keep=all",
        "data.time=built splits=time splits.n=2 splits.test_size=0.4 folds=time folds.k=2",
        "splits=file splits.path=splits.csv folds=in_sample test_predictions=fold_average",
        "data=sim_1 splits=fresh data.n_train=20 data.n_test=50 folds=loo metric=r2",
        "data=boston splits=solari passthrough=true layers=[[ridge,xgboost]] metric=mse",
        "data=grades member_output=label metric=accuracy meta=[greedy,logistic,mlr,model_tree] "
        "meta_learner.greedy.steps=5 meta_learner.logistic.penalty=l1 meta_learner.logistic.C=1 "
        "meta_learner.model_tree.max_depth=1 meta_learner.model_tree.shrinkage=2",
        "meta=[ols,nnls,ridge,lasso,elastic_net,pool,xgboost,other] meta_learner.ols.intercept=true "
        "meta_learner.nnls.intercept=true meta_learner.ridge.alpha=1 meta_learner.lasso.positive=false "
        "meta_learner.elastic_net.l1_ratio=0.2 meta_learner.pool.shrinkage=4 meta_learner.xgboost.params.max_depth=3 "
        "+meta_learner.other={method:penalised,l1_ratio:0.1,positive:true,alpha:null}",
        "data=file data.path=houses.csv data.target=price data.task=regression data.target_transform=log1p "
        "data.drop=[id,grade] data.categorical=[rooms] data.groups=street data.weight=weight data.encoding=utf-8 "
        "data.separator=comma data.decimal=point data.date_order=day_first data.gap_marks=[-999,unknown] "
        "data.sheet=null data.id=null data.max_megabytes=1 data.max_columns=99 data.max_classes=9 "
        "data.max_categories=99",
        "tuning=nested learners=[xgboost,knn,knn50,svm] learner.xgboost.space.max_depth.high=6 "
        "learner.xgboost.params.learning_rate=0.05 learner.xgboost.margin=0 learner.xgboost.fast_path=null "
        "learner.knn.space.weights=null ~learner.svm.start learner.svm.large=null folds.k=${splits.n} "
        "+learner.knn50={base:knn,params:{n_neighbors:5}}",
        "executor=dask executor.address=null n_jobs=2",
    ],
)
def test_keys(command, overrides):
    command("plan", *SMALL, *overrides.split())


def test_every_key_of_a_learner(project):
    ridge = {"_target_": "sklearn.linear_model.Ridge"}
    definitions = {
        "full": {
            "regression": ridge | {"space": {"alpha": {"low": 0.1, "high": 10.0, "log": True}}},
            "classification": {"_target_": "sklearn.linear_model.LogisticRegression"},
            "params": {"tol": 0.001},
            "space": {"fit_intercept": {"choices": [True]}, "max_iter": {"low": 100, "high": 300, "step": 100}},
            "start": [{"alpha": 1.0}],
            "margin": 1.0,
            "trials": 2,
            "preprocess": "one_hot",
            "target_scale": "unskewed",
            "calibrate": False,
            "fast_path": "ridge",
            "score_members": False,
            "large": {"above_rows": 10_000, "regression": ridge},
        },
        "near": {"base": "knn", "fast_path": "neighbours", "preprocess": "scaled", "space": {"n_neighbors": None}},
        "margins": {"base": "svm", "fast_path": "svm", "preprocess": "robust", "target_scale": "standardized"},
        "boosted": {"base": "xgboost", "fast_path": "boosting", "preprocess": "target", "target_scale": "as_is"},
        "grown": {"base": "random_forest", "fast_path": "forest", "preprocess": "ordinal", "margin": 0},
        "constant": {"base": "mean", "preprocess": "none"},
    }
    for name, definition in definitions.items():
        Path(f"conf/learner/{name}.yaml").write_text(yaml.safe_dump(definition))
    tuning = ["tuning=nested", "tuning.trials=2", "tuning.inner_folds=2", "splits.n=1", "folds.k=2"]
    result = run([*SMALL, *tuning, f"learners=[{','.join(definitions)}]"])
    assert result.failures.empty
    assert set(result.members["learner"]) == set(definitions)


@pytest.mark.parametrize(
    ("data", "task", "kind"), [("prices", "regression", "Regressor"), ("grades", "classification", "Classifier")]
)
def test_a_config_names_our_estimators_by_their_module_paths(project, data, task, kind):
    package = "stacklab.learners.estimators"
    blocks = [{"_target_": f"{package}.{name}{kind}", **arguments} for name, arguments in ESTIMATORS.items()]
    tree = {"_target_": f"sklearn.tree.DecisionTree{kind}"}
    splines = {"_target_": f"{package}.splines.AdditiveSplines", "n_knots": 3}
    blocks += [
        {"_target_": "sklearn.pipeline.Pipeline", "steps": [["splines", splines], ["model", tree]]},
        {"_target_": f"stacklab.stacking.estimators.Stack{kind}", "estimators": ["ridge"], "tuning": "none", "cv": 2},
        {"_target_": f"stacklab.Stack{kind}", "estimators": ["ridge"], "tuning": "none", "cv": 2},
    ]
    blocks += [
        {"_target_": target, "estimator": tree, "cv": 2, "params": {"space": {"max_depth": [1, 2]}, "trials": 2}}
        for target in ("stacklab.tuning.estimator.TunedEstimator", "stacklab.TunedEstimator")
    ]
    if task == "regression":
        blocks += [
            {"_target_": f"{package}.subsets.BestSubsets", "max_size": 2},
            {"_target_": f"{package}.trees.PrunedSubtrees", "max_leaves": 3, "min_samples_leaf": 3, "random_state": 0},
        ]
    names = [f"old{letter}" for letter in "abcdefghijkl"[: len(blocks)]]
    for name, block in zip(names, blocks, strict=True):
        Path(f"conf/learner/{name}.yaml").write_text(yaml.safe_dump({task: block, "preprocess": "ordinal"}))
    result = run([*SMALL, f"data={data}", f"learners=[{','.join(names)}]", "splits.n=1", "folds.k=2"])
    assert result.failures.empty
    assert set(result.members["learner"]) == set(names)


def test_from_a_run_to_predictions(command):
    assert "stack_greedy" in command(*SMALL, "data=grades", "name=new")
    command("rerun", "latest", "n_jobs=1", "--check")
    command("fit", "new", "splits=random", "executor=local")
    reading = "data.encoding=utf-8 data.separator=comma data.decimal=point data.date_order=day_first "
    reading += "data.gap_marks=[unknown] data.max_megabytes=1 data.max_columns=99"
    flags = ["--keep", "id", "--keep", "town", "--as", "grade", "--no-proba", "--output", "graded.csv"]
    command("predict", "new", "new.csv", *reading.split(), *flags)
    graded = pd.read_csv("graded.csv", dtype=str)
    assert list(graded) == ["id", "town", "grade"]
    assert graded["id"][7] == "007"
    assert "proba:low" in command("predict", "new", "new.csv")


def test_a_sheet(command, stored_files):
    pd.read_csv("new.csv").to_excel("new.xlsx", sheet_name="Test", index=False)
    assert len(command("predict", "ols", "new.xlsx", "data.sheet=Test").splitlines()) == 13
