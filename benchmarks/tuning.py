"""Our default tuning beside plain Optuna: the same spaces, trials, inner folds and preprocessing."""

import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.measuring import DATASETS, report, table_of
from stacklab.core.estimators import gives_scores
from stacklab.core.folds import holdout, inner_folds
from stacklab.core.rows import Rows
from stacklab.data.load import load_dataset
from stacklab.data.settings import DataSettings
from stacklab.learners.calibration import calibrate
from stacklab.learners.catalog import look_up, read_catalog
from stacklab.learners.definition import build_learner
from stacklab.learners.evaluation import Evaluator, TuningProblem
from stacklab.learners.learner import Configuration
from stacklab.tasks.regression.task import Regression
from stacklab.tuning.search import Tuning
from stacklab.tuning.study import Study

TABLES = ("boston", "concrete", "ozone", "sonar", "interaction", "ripples", "noisy", "sines")
LEARNERS = ("xgboost", "random_forest", "svm")
SPLITS = range(20, 30)
"""The margins and starts were chosen on the first ten splits, and the pruner on those from 100."""
MARGINS = (0.0, 0.5, 1.0, 2.0, 3.0)
UNSLOWED = "the trial's own rate"


def tuning(_folder: Path) -> Iterator[bool]:
    jobs = [(table, learner, split) for table in TABLES for learner in LEARNERS for split in SPLITS]
    found = Parallel(-1)(delayed(_both_ways)(*job) for job in jobs)
    yield from judge(pd.DataFrame(found, index=pd.MultiIndex.from_tuples(jobs, names=["table", "learner", "split"])))


def judge(found: pd.DataFrame) -> Iterator[bool]:
    means = found.groupby(["table", "learner"], sort=False).mean()
    ratios = means.filter(regex="ours|margin|rate").div(means["plain"], axis="index")
    print("Mean test loss over plain Optuna's:", ratios["ours"].unstack(sort=False).round(3), sep="\n")
    print("By way of choosing:", _geometric_mean(ratios, "learner").round(3).T, sep="\n")
    print("On the worst table:", ratios.groupby("learner", sort=False).max().round(3).T, sep="\n")
    print(found.groupby("learner", sort=False)[["kept start", "pruned", "seconds", "plain seconds"]].mean().round(2))
    by_table = _geometric_mean(ratios, "table")["ours"]
    mean, worst = np.exp(np.log(by_table).mean()), by_table.max()
    yield report("test loss over plain Optuna's", f"{mean:.3f}", "1.00 or less", mean <= 1)
    yield report("on the worst table", f"{worst:.3f} ({by_table.idxmax()})", "1.03 or less", worst <= 1.03)


def rows_of(table: str) -> Rows:
    """The last four are made so that a first start is poor."""
    rng = np.random.default_rng(0)
    if table == "interaction":  # Of five features: shallow trees cannot hold it.
        X = rng.choice([-1.0, 1.0], (600, 7))
        return Rows(pd.DataFrame(X), X[:, :5].prod(axis=1) + X[:, 0] / 2 + rng.normal(0, 0.1, 600), Regression())
    if table == "ripples":  # Too fine for a wide kernel.
        X = rng.uniform(-1, 1, (500, 3))
        return Rows(pd.DataFrame(X), np.sin(5 * X[:, 0]) * np.cos(5 * X[:, 1]) + rng.normal(0, 0.1, 500), Regression())
    if table == "noisy":  # Flexible settings fit the noise.
        X = rng.normal(size=(400, 6))
        return Rows(pd.DataFrame(X), X[:, 0] + rng.normal(0, 2, 400), Regression())
    if table == "sines":  # Boosting needs very many small trees.
        X = rng.uniform(size=(1143, 8))
        return Rows(pd.DataFrame(X), np.sin(6 * X).sum(axis=1) + rng.normal(0, 0.3, 1143), Regression())
    with warnings.catch_warnings(action="ignore"):
        return load_dataset(DataSettings(path=str(table_of(table)), target=DATASETS.target[table]), 0).rows


def problem_of(table: str, name: str, split: int) -> tuple[TuningProblem, Rows]:
    """A study's problem on one split's training rows, and that split's test rows."""
    rows = rows_of(table)
    train, test = map(rows.take, holdout(rows, 0.3, seed=split))
    learner = build_learner(name, look_up(name, read_catalog("learner"), "learner"), rows.task)
    folds = inner_folds(train, Tuning().inner_folds, split)
    return TuningProblem(learner, train, folds, rows.task.metrics[0], split, exact=learner.calibrate), test


def ours(problem: TuningProblem, test: Rows) -> dict[str, float]:
    """The default's test loss, and what other ways of choosing among the same trials would have given."""
    study, started = Study(problem, Tuning()), time.process_time()
    study.run()
    found = {"seconds": time.process_time() - started, "kept start": float(study.chosen.number == 0)}
    found["pruned"] = float(np.mean([trial.state == "pruned" for trial in study.trials]))
    choices = {"ours": study.chosen, **{f"margin {margin:g}": study.choose(margin) for margin in MARGINS}}
    distinct = {trial.number: trial for trial in choices.values()}
    losses = {number: _test_loss(problem, trial.configuration, test) for number, trial in distinct.items()}
    if "learning_rate" in study.chosen.scored:
        found[UNSLOWED] = _test_loss(problem, replace(study.chosen.configuration, params=study.chosen.scored), test)
    return found | {way: losses[trial.number] for way, trial in choices.items()}


def plain(problem: TuningProblem, test: Rows) -> dict[str, float]:
    """Optuna's defaults: no start, no pruning, the whole estimator in every trial, and the lowest loss."""
    evaluator, configurations, started = Evaluator(problem), [], time.process_time()

    def objective(trial: optuna.Trial) -> float:
        params = {
            name: (trial.suggest_int if values.is_whole else trial.suggest_float)(
                name, *values.extremes, log=values.log
            )
            for name, values in problem.learner.space.items()
        }
        *_, found = evaluator.evaluate(params)
        fix = (
            calibrate(found.rows, found.held, gives_scores(problem.learner.sample))
            if problem.learner.calibrate
            else None
        )
        configurations.append(Configuration(params, fix))
        return evaluator.loss(replace(found, held=fix.apply(found.held)) if fix else found)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=problem.seed))
    study.optimize(objective, n_trials=Tuning().trials)
    seconds = time.process_time() - started
    return {"plain": _test_loss(problem, configurations[study.best_trial.number], test), "plain seconds": seconds}


def _both_ways(table: str, learner: str, split: int) -> dict[str, float]:
    with threadpool_limits(1):
        problem, test = problem_of(table, learner, split)
        return ours(problem, test) | plain(problem, test)


def _test_loss(problem: TuningProblem, configuration: Configuration, test: Rows) -> float:
    model = problem.learner.fit(problem.learner.prepare(problem.rows), configuration, problem.seed)
    return float(problem.metric.loss(test, model.predict(test.X)[:, 0]))


def _geometric_mean(ratios: pd.DataFrame, level: str) -> pd.DataFrame:
    return np.exp(np.log(ratios).groupby(level, sort=False).mean())
