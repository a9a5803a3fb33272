"""Whole run results made from simulated predictions, so that statistics and reports are tested with no fitting."""

import json
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from scipy.special import softmax

from stacklab.core.rows import Rows
from stacklab.core.task_folders import task_class, task_named
from stacklab.stats.paired import compare_methods
from stacklab.stats.summary import summarise
from stacklab.storage.tables import COLUMNS, Manifest, RunResult, SplitPredictions

LEARNERS = ("ridge", "knn", "svm", "random_forest", "xgboost")
AWKWARD_NAMES = ("<script>alert(1)</script>", "a $x^$ 50% ${y} \\b", "[bold]p|q_r/s & \"t\" 'u'", "_模型 نموذج")


def make_manifest(split_names, **changes):
    manifest = Manifest(
        name="demo",
        dataset="houses",
        task="regression",
        classes=None,
        metric="rmse",
        metrics={metric.name: metric for metric in task_class(changes.get("task", "regression")).metrics},
        headline="stack_nnls",
        independent_splits=False,
        data_fingerprint="data",
        table_fingerprint=changes.get("dataset", "houses"),
        split_fingerprints={name: f"rows of {name}" for name in split_names},
        code_fingerprint="code",
        versions={"stacklab": "0.1.0", "numpy": "2.0"},
        git_commit=None,
        member_fits=12,
        cache_hits=3,
        seconds=42.0,
        warnings=[],
    )
    return replace(manifest, **changes)


def kind_of(method):
    if method.startswith("stack_"):
        return "stack"
    return "baseline" if method in ("select_best", "average") else "learner"


def score_rows(values, metric="test_rmse"):
    """`values` gives each method's score on the splits "0", "1", ...; None leaves the row out."""
    rows = [
        (str(split), method, kind_of(method), metric, float(value))
        for method, by_split in values.items()
        for split, value in enumerate(by_split)
        if value is not None
    ]
    return pd.DataFrame(rows, columns=COLUMNS["scores"])


def split_rows(count, n_train=70, n_test=30):
    return pd.DataFrame({"split": [str(split) for split in range(count)], "n_train": n_train, "n_test": n_test})


def assemble(manifest, scores, splits, config=None, predictions=None, run_id="", **tables):
    empty = {name: pd.DataFrame(columns=columns) for name, columns in COLUMNS.items()}
    derived = {
        "scores": scores,
        "splits": splits,
        "summary": summarise(scores, splits, manifest),
        "comparisons": compare_methods(scores, splits, manifest),
    }
    return RunResult(config or {}, manifest, predictions=predictions or {}, run_id=run_id, **empty | derived | tables)


def result_with_scores(values, config=None, run_id="", **manifest_changes):
    """A result that has the given test scores and nothing else. Its first method is the headline."""
    splits = split_rows(max(map(len, values.values())))
    manifest = make_manifest(splits["split"], **{"headline": next(iter(values)), **manifest_changes})
    return assemble(manifest, score_rows(values, f"test_{manifest.metric}"), splits, config, run_id=run_id)


def full_result(learners=LEARNERS, *, n_splits=4, classes=None, members_each=1, n_test=60, failing=(), **changes):
    """A result with every table filled. `failing` lists pairs of learner and split."""
    splits = split_rows(n_splits, 140, n_test)
    task = {"task": "classification", "classes": classes, "metric": "log_loss"} if classes else {}
    manifest = make_manifest(splits["split"], **task | changes)
    rows, predictions = defaultdict(list), {}
    for split in splits["split"]:
        working = [learner for learner in learners if (learner, split) not in failing]
        predictions[split] = _simulate_split(manifest, split, working, members_each, n_test, rows)
    rows["failures"] = [(split, learner, "1", f"ValueError: {learner} broke") for learner, split in failing]
    tables = {name: pd.DataFrame(found, columns=COLUMNS[name]) for name, found in rows.items()}
    config = {"data": {"name": manifest.dataset}, "learners": list(learners), "tuning": {"kind": "nested"}}
    return assemble(manifest, splits=splits, config=config, predictions=predictions, **tables)


def _simulate_split(manifest, split, learners, members_each, n_test, rows):
    rng = np.random.default_rng(int(split))
    owners = {
        learner if members_each == 1 else f"{learner}_{copy}": learner
        for learner in learners
        for copy in range(members_each)
    }
    names, owner = list(owners), np.array(list(owners.values()))
    train, oof = _simulate_members(rng, 140, len(learners), members_each, manifest.classes)
    test, tested = _simulate_members(rng, n_test, len(learners), members_each, manifest.classes)
    weights = _method_weights(manifest, train, oof, owner)
    for method, weight in weights.items():
        rows["scores"] += [(split, method, kind_of(method), *score) for score in _scores("test", test, tested, weight)]
        rows["scores"] += [(split, method, kind_of(method), *score) for score in _scores("cv", train, oof, weight)]
        if kind_of(method) != "learner":
            rows["weights"] += [(split, method, *pair) for pair in zip(names, weight, strict=True)]
    rows["members"] += [(split, name, owners[name], "{}", len(owners[name]) * rng.uniform(1, 2)) for name in names]
    for learner in learners:
        rows["trials"] += _trials(rng, split, learner)
        if len(learners) > 1:
            weight = _blend(train, oof * (owner != learner)[:, None, None])
            rows["contributions"] += [(split, learner, *score) for score in _scores("test", test, tested, weight)]
    methods = np.array(list(weights.values()))
    return SplitPredictions(
        oof=_frame(train, names, oof, fold=np.arange(140) % 5),
        test_members=_frame(test, names, tested),
        test=_frame(test, weights, np.tensordot(methods, tested, 1)),
        cv=_frame(train, weights, np.tensordot(methods, oof, 1)),
    )


def _simulate_members(rng, n_rows, n_learners, members_each, classes):
    shape = (n_rows, len(classes) if classes else 1)
    signal = rng.normal(size=shape)
    errors = rng.normal(size=(n_learners, *shape)) * np.linspace(0.5, 0.3, n_learners)[:, None, None]
    guesses = signal + errors.repeat(members_each, axis=0) + 0.15 * rng.normal(size=(n_learners * members_each, *shape))
    if classes:
        y = (2 * signal + rng.gumbel(size=shape)).argmax(axis=1)
        return Rows(None, y, task_named("classification", classes)), softmax(2 * guesses, axis=-1)
    return Rows(
        None, 22 + 8 * (signal[:, 0] + 0.3 * rng.normal(size=n_rows)), task_named("regression", None)
    ), 22 + 8 * guesses


def _blend(rows, members):
    weights = nnls(members.reshape(len(members), -1).T, rows.targets.ravel())[0]
    return weights / weights.sum()


def _method_weights(manifest, train, oof, owner):
    loss = train.task.metrics[0].loss(train, oof)
    alone = np.eye(len(oof))
    weights = {learner: alone[np.where(owner == learner, loss, np.inf).argmin()] for learner in owner.tolist()}
    baselines = {"select_best": alone[loss.argmin()], "average": np.mean(list(weights.values()), axis=0)}
    return weights | {manifest.headline: _blend(train, oof)} | baselines


def _scores(prefix, rows, members, weight):
    blend = np.tensordot(weight, members, 1)
    return [(f"{prefix}_{metric.name}", float(metric.score(rows, blend))) for metric in rows.task.metrics]


def _trials(rng, split, learner):
    return [
        (
            split,
            learner,
            fold,
            trial,
            state,
            3 + len(learner) / 9 + rng.exponential(),
            json.dumps({"a": trial}),
            0.1,
            not trial,
        )
        for fold in ("0", "refit")
        for trial, state in enumerate(["complete"] * 6 + ["pruned", "complete"] * 2)
    ]


def _frame(rows, names, predictions, **extra):
    columns = [column for name in names for column in rows.task.columns(name)]
    keys = pd.DataFrame({"row": np.arange(len(rows)), **extra, "y": rows.task.values(rows.y)})
    return pd.concat([keys, pd.DataFrame(np.hstack(list(predictions)), columns=columns)], axis=1)


def sweep_run(dataset="houses", level=3.0, *, config=None, baseline=3.5, n_splits=5, **changes):
    """A run of a sweep whose headline scores about `level`. Runs with the same `baseline` share their baselines."""
    luck = np.random.default_rng(0).normal(scale=0.05, size=n_splits)
    own_luck = np.random.default_rng(round(level * 1000)).normal(scale=0.01, size=n_splits)
    values = {
        changes.pop("headline", "stack_nnls"): level * (1 + luck + own_luck),
        "select_best": baseline * (1 + luck),
        "average": 1.1 * baseline * (1 + luck),
        "ridge": 1.2 * baseline * (1 + luck),
    }
    return result_with_scores(values, {"data": {"name": dataset}} | (config or {}), dataset=dataset, **changes)
