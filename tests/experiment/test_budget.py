"""Whole runs under a budget. Only the fits move the clock, so nothing depends on the machine's speed."""

import contextlib
import json
import math
import signal
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from stacklab.execution import ledger
from stacklab.execution.signals import OutOfTime, time_limit
from stacklab.report.run_notes import budget_note
from stacklab.scheduling import costs, decisions
from stacklab.scheduling.racing import Judge
from stacklab.stacking import units
from stacklab.tracking.location import locate
from stacklab.tracking.runs import find_run
from stacklab.tracking.store import open_store
from tests.commands import call
from tests.experiment.lab import FILE, assert_same, evaluate, job, probe, save, score, table, write

RUN = [*FILE, "splits.n=2", "folds.k=2", "n_jobs=1", "tuning.trials=6", "tuning.inner_folds=2", "cache=false"]
MIXED = [*RUN, "learners=[xgboost,ridge,random_forest]"]


class Clock:
    """Each unit takes `slow` times its estimate."""

    now, slow, killed_at = 0.0, 1.0, math.inf

    def monotonic(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()

    def work(number, unit):
        if clock.now > clock.killed_at:
            raise KeyboardInterrupt
        result, seconds = units.compute(unit), clock.slow * costs.unit_seconds(unit)
        clock.now += seconds
        return number, replace(result, seconds=seconds)

    monkeypatch.setattr(ledger, "time", clock)
    monkeypatch.setattr(costs, "slowness", lambda: 10.0)
    monkeypatch.setattr("stacklab.execution.executors.work", work)
    save(table(400))
    return clock


@pytest.mark.parametrize(("seconds", "slow"), [(8, 0.5), (25, 4)])
def test_it_is_kept_however_wrong_the_estimates_are(clock, seconds, slow):
    clock.slow = slow
    result = evaluate(*MIXED, f"budget={seconds}")
    assert clock.now <= 1.15 * seconds
    assert result.config["amounts"]["ridge"] is not None
    assert all(len(files.test) == 120 and len(files.oof) == 280 for files in result.predictions.values())
    assert result.members.groupby("split")["member"].apply(tuple).nunique() == 1
    assert result.trials.groupby(["split", "learner"]).size().groupby("learner").nunique().le(1).all()


@pytest.mark.usefixtures("blank_reports")
def test_any_budget_gives_a_stack_of_what_is_cheap(clock):
    printed = " ".join(call(*MIXED, "budget=0.001", "output=out").stdout.split())
    assert "left out xgboost, random_forest" in printed
    assert set(pd.read_csv("out/members.csv")["member"]) == {"ridge"}
    assert np.isfinite(pd.read_csv("out/scores.csv")["value"]).all()


def test_a_budget_that_covers_the_work_changes_nothing(clock):
    quick = [*RUN, "learners=[ridge,tree]", "layers=[[ridge]]"]
    result = evaluate(*quick, "budget=9999")
    assert result.config["amounts"] == {"ridge": {}, "tree": {}, "layer1_ridge": {}}
    assert_same(result, evaluate(*quick))


def test_the_same_command_takes_its_amounts_and_its_work_from_the_cache(clock):
    first = evaluate(*MIXED, "budget=15", "cache=true")
    clock.slow = 9
    second = evaluate(*MIXED, "budget=15", "cache=true", "meta=greedy")
    assert (second.config["amounts"], second.manifest.member_fits) == (first.config["amounts"], 0)


@pytest.mark.usefixtures("blank_reports")
def test_the_run_says_what_was_cut_and_rerun_and_fit_use_the_amounts(clock):
    printed = " ".join(call(*MIXED, "layers=[[ridge]]", "budget=12", "output=out").stdout.split())
    amounts = yaml.safe_load(Path("out/config.yaml").read_text())["amounts"]
    assert amounts["xgboost"]["trials"] == 0
    store = open_store(locate(None))
    assert store.client.get_run(find_run(store, "latest")).data.params["amounts.xgboost.trials"] == "0"
    assert "cut xgboost to 0 trials" in printed
    assert f"random_forest to 0 trials, {amounts['random_forest']['rounds']} trees" in printed

    clock.slow = 50
    assert "The scores match" in call("rerun", "latest", "--check").stdout
    call("fit", "latest")
    assert len(call("predict", "latest", "table.csv").stdout.splitlines()) == 401
    clock.slow = 1
    assert "covered all the work" in call("rerun", "latest", "budget=9999", "learners=[ridge]").stdout


def test_amounts_limit_trials_rounds_and_rows():
    save(table(400))
    amounts = "amounts={xgboost:{trials:0,rounds:7,rate:0.2},ridge:{trials:2},witness:{rows:50},random_forest:null}"
    learners = "learners=[xgboost,ridge,witness,random_forest]"
    result = evaluate(*RUN, probe("witness", "Witness", "none"), learners, amounts)
    params = json.loads(result.members["params"][0])
    assert (params["n_estimators"], params["learning_rate"], params["max_depth"]) == (7, 0.2, 4)
    assert result.trials.groupby(["learner", "split", "fold"]).size().groupby("learner").max().to_dict() == {"ridge": 2}
    assert set(result.members["member"]) == {"xgboost", "ridge", "witness"}
    assert {len(json.loads(line)["fit"]) for line in Path("witnessed.jsonl").read_text().splitlines()} == {50}


@pytest.mark.parametrize("layers", ["[]", "[[ridge]]"])
def test_when_all_that_it_can_afford_fails_a_learner_that_was_left_out_is_fitted(clock, layers):
    write("mine.py", "class Failing:\n    def fit(self, X, y): raise ValueError('no')\n    def predict(self, X): ...")
    failing = [f"+learner.{name}={{regression:{{_target_:mine.Failing}},worth:1e6}}" for name in ("first", "second")]
    result = evaluate(*RUN, *failing, "learners=[first,second,tree,random_forest]", f"layers={layers}", "budget=0.001")
    assert set(result.failures["learner"]) == {"first", "second"}
    assert set(result.members["member"]) == {"tree"}
    assert result.config["amounts"]["random_forest"] is None


PORTFOLIO = """
defaults: [{override /tuning: shared}]
learners: [portfolio]
test_predictions: fold_average
meta: pool
learner:
  quick:
    base: lightgbm
    params: {n_estimators: 5, num_leaves: 4, min_child_samples: 5, colsample_bytree: 0.6, extra_trees: true}
  dear: {base: linear, preprocess: none, regression: {_target_: mine.Dear}}
portfolio: [{rows: 300, order: [linear, quick, mean, dear, tree, ridge, knn, lasso]}]
"""
RACED = """
learners: [portfolio]
tuning: {kind: none}
test_predictions: fold_average
learner:
  blind: {base: random_forest, columns: [tag], params: {n_estimators: 50, min_samples_leaf: 20}}
  blind_too: {base: blind}
  blind_again: {base: blind}
  curved: {base: blind, columns: [b]}
portfolio: [{rows: 300, order: [linear, blind, blind_too, blind_again, curved]}]
"""
DEAR = """
from sklearn.linear_model import LinearRegression
from stacklab import Cost
class Dear(LinearRegression):
    fit_cost = Cost(0.1, 2000)
"""


def from_portfolio(*overrides):
    write("conf/experiment/listed.yaml", PORTFOLIO)
    write("mine.py", DEAR)
    options = ["splits.n=2", "folds.k=2", "n_jobs=1", "tuning.trials=2", "cache=false"]
    return evaluate(*FILE, "experiment=listed", *options, *overrides, config_dir="conf")


def fitted(result):
    return {name: own for name, own in result.config["amounts"].items() if own is not None}


def test_without_a_budget_a_portfolio_gives_the_same_members_on_any_machine(clock, monkeypatch):
    monkeypatch.setattr(costs, "slowness", lambda: 1000.0)
    result = from_portfolio("learners=[elastic_net,portfolio]")
    members = " ".join(result.members["member"].unique())
    assert members == "elastic_net linear quick mean tree ridge knn lasso"
    assert budget_note(result).startswith("The run took 7 of the 8 members of the portfolio. A larger budget")


def test_a_larger_budget_buys_more_whole_members_and_then_repeats_them(clock):
    few = from_portfolio("budget=3")
    assert 0.8 * 3 <= clock.now + 2 * costs.scoring_seconds(next(job(*RUN).experiment.split_data()), 6) <= 1.15 * 3
    assert 2 <= len(fitted(few)) < 7
    assert not any("rows" in own for own in fitted(few).values())

    every = from_portfolio("budget=99999")
    assert fitted(every) == {name: {"repeats": 4} if name == "quick" else {} for name in every.config["amounts"]}
    assert budget_note(every).endswith("More members would not help.")
    assert_same(every, from_portfolio("amounts={dear:{},quick:{repeats:4}}"))
    assert (score(every, "quick") != score(few, "quick")).all()


def test_on_one_split_the_time_goes_to_a_member_that_helps_before_those_that_do_not(clock):
    save(table(3000))
    write("conf/experiment/raced.yaml", RACED)
    options = [*FILE, "experiment=raced", "splits.n=1", "n_jobs=1", "cache=false"]
    evaluate(*options, "learners=[linear,curved]", config_dir="conf")
    budget, clock.now = 2.2 * clock.now + 1.3, 0.0
    amounts = fitted(evaluate(*options, f"budget={budget}", config_dir="conf"))
    assert amounts["curved"] == {}
    assert sum(own == {} for own in amounts.values()) < 4


def test_no_targets_choose_the_members_of_several_splits_since_each_tests_on_rows_of_the_others():
    save(table(3000))
    splits = list(job(*FILE, "splits.n=2", "learners=[ridge]").experiment.split_data())
    assert Judge.of(splits) is None
    assert np.array_equal(Judge.of(splits[:1]).rows.y, splits[0].rows.y[splits[0].folds[0][1]])


@pytest.mark.parametrize(
    "run", [lambda *more: evaluate(*MIXED, "budget=15", *more), lambda *more: from_portfolio("budget=8", *more)]
)
def test_a_killed_run_goes_on_with_its_amounts_and_the_rest_of_its_time(clock, run):
    whole = run()
    taken, clock.now = clock.now, 0.0
    clock.killed_at = taken / 2
    with pytest.raises(KeyboardInterrupt):
        run("cache=true")
    made, clock.killed_at = len(list(Path().glob("**/cache/*/*.npz"))) - 1, math.inf
    resumed = run("cache=true")
    assert resumed.manifest.cache_hits >= made - 3 > 5  # Each of three learners had a small fit for its pace.
    assert clock.now <= 1.1 * taken
    assert fitted(resumed).keys() == fitted(whole).keys()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_fit_that_never_ends_is_given_up_for_one_that_does(monkeypatch, n_jobs):
    monkeypatch.setattr(decisions, "_SECONDS_TO_START", 0.3)
    save(table())
    Path("gate").mkdir()
    stuck = [probe("stuck", "Gated"), "learner.stuck.worth=1000", "learners=[stuck,linear]"]
    result = evaluate(*RUN, *stuck, f"n_jobs={n_jobs}", "budget=0.5")
    assert result.config["amounts"]["stuck"] is None
    assert set(result.members["member"]) == {"linear"}
    assert result.failures.empty


@pytest.mark.parametrize("raised", [None, KeyboardInterrupt, ValueError])
def test_a_time_limit_ends_a_block_that_catches_it(raised):
    def stubborn():
        with contextlib.suppress(BaseException):
            time.sleep(60)
        if raised:
            raise raised

    with pytest.raises(OutOfTime), time_limit(0.01):
        stubborn()
    assert signal.getsignal(signal.SIGALRM) == signal.SIG_DFL
