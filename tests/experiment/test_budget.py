"""A budget, on a clock that the test's own learners move, so that nothing here depends on the machine's speed."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from stacklab import StacklabError
from stacklab.core.paths import CONF
from stacklab.scheduling import budget, costs
from stacklab.stacking import units
from stacklab.tracking.location import locate
from stacklab.tracking.runs import find_run
from stacklab.tracking.store import open_store
from tests.commands import call
from tests.experiment.lab import FILE, assert_same, evaluate, job, probe, save, table, write

RUN = [*FILE, "splits.n=2", "folds.k=2", "n_jobs=1", "tuning.trials=6", "tuning.inner_folds=2", "cache=false"]
MIXED = [*RUN, "learners=[xgboost,ridge,random_forest]"]


class Clock:
    """Each unit takes `slow` times its estimate."""

    now, slow = 0.0, 1.0

    def monotonic(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()

    def work(number, unit):
        result, seconds = units.compute(unit), clock.slow * costs.unit_seconds(unit)
        clock.now += seconds
        return number, replace(result, seconds=seconds)

    monkeypatch.setattr(budget, "time", clock)
    monkeypatch.setattr(costs, "slowness", lambda: 10.0)
    monkeypatch.setattr("stacklab.execution.executors.work", work)
    save(table(400))
    return clock


@pytest.mark.parametrize(("seconds", "slow"), [(8, 0.5), (8, 4), (25, 1), (25, 4)])
def test_it_is_kept_however_wrong_the_estimates_are(clock, seconds, slow):
    clock.slow = slow
    result = evaluate(*MIXED, f"budget={seconds}")
    assert clock.now <= 1.15 * seconds
    assert result.config["amounts"]["ridge"] is not None
    assert all(len(files.test) == 120 and len(files.oof) == 280 for files in result.predictions.values())
    assert result.members.groupby("split")["member"].apply(tuple).nunique() == 1
    assert result.trials.groupby(["split", "learner"]).size().groupby("learner").nunique().le(1).all()


def test_any_budget_gives_a_stack_of_what_is_cheap(clock):
    result = evaluate(*MIXED, "budget=0.001")
    assert set(result.members["member"]) == {"ridge"}
    assert np.isfinite(result.scores["value"]).all()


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
    assert "left out" not in printed
    assert amounts["random_forest"]["rounds"] < 100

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


@pytest.mark.usefixtures("blank_reports")
def test_the_meta_learner_can_see_every_layer_while_only_the_layers_see_the_features():
    frame = save()
    layered = ["learners=[mean]", "layers=[[linear]]", "passthrough=layers", "meta_sees=all", "meta=simplex"]
    call(*RUN, *layered, "tuning=none", "output=out")
    weights = pd.read_csv("out/weights.csv").query("method == 'stack_simplex'").groupby("member")["weight"].mean()
    assert weights.index.tolist() == ["layer1_linear", "mean"]
    assert weights["layer1_linear"] > 0.7
    call("fit", "latest")
    call("predict", "latest", "table.csv", "-o", "new.csv")
    assert pd.read_csv("new.csv")["prediction"].corr(frame["y"]) > 0.7


RULES = """
learners: [ridge]
by_shape:
  - above_rows: 100
    set: {learners: [knn], folds: {k: 3}, learner: {knn: {params: {n_neighbors: 9}}}}
  - has: text
    set: {meta: greedy}
"""


@pytest.mark.parametrize(
    ("rows", "overrides", "learners", "k"),
    [(100, [], ["ridge"], 5), (101, [], ["knn"], 3), (101, ["learners=[tree]", "folds.k=4"], ["tree"], 4)],
)
def test_an_experiment_adapts_to_the_tables_shape_and_the_command_wins(rows, overrides, learners, k):
    save(table(rows))
    write("conf/experiment/shaped.yaml", RULES)
    config = job(*FILE, "experiment=shaped", *overrides, config_dir="conf").experiment.config()
    assert (config["learners"], config["folds"]["k"], config["meta"]) == (learners, k, "nnls")
    assert "by_shape" not in config


@pytest.mark.usefixtures("blank_reports")
def test_a_recipe_is_one_configuration_on_tables_of_two_shapes_and_warnings_name_their_table():
    table(60).to_csv("small.csv", index=False)
    table(120).assign(c=["Pena", "Peña"] * 60).to_csv("large.csv", index=False)
    write("conf/experiment/shaped.yaml", RULES)
    sweep = ["experiment=shaped", "data.path=small.csv,large.csv", "data.target=y", "tuning=none", "splits.n=2"]
    done = call("-m", *sweep, "--config-dir", "conf")
    assert "1 configuration on 2 datasets" in done.stdout
    assert "Warning: large: Column 'c'" in done.stderr
    call("-m", *sweep, "--config-dir", "conf", "meta=ols")
    assert "2 configurations on 2 datasets" in call("compare").stdout


def test_an_experiment_wins_over_the_rules_of_the_one_that_it_builds_on():
    save(table(101))
    write("conf/experiment/shaped.yaml", RULES)
    write("conf/experiment/mine.yaml", "defaults: [shaped, _self_]\nlearners: [tree]")
    config = job(*FILE, "experiment=mine", config_dir="conf").experiment.config()
    assert (config["learners"], config["folds"]["k"]) == (["tree"], 3)


def test_a_rule_can_ask_for_free_text_and_cannot_change_the_data():
    save(table().assign(note=[f"parcel {number} came late" for number in range(60)]))
    write("conf/experiment/shaped.yaml", RULES)
    assert list(job(*FILE, "experiment=shaped", config_dir="conf").experiment.metas) == ["greedy"]
    with pytest.raises(StacklabError, match="by_shape cannot set"):
        job(*FILE, "by_shape=[{set:{data:{drop:[a]}}}]")


@pytest.mark.usefixtures("blank_reports")
@pytest.mark.parametrize("target", ["y", "band"])
def test_the_recipe_for_large_tables_runs_and_ships(target):
    frame = table(120).assign(
        shop=np.resize(list("abcdefghijkl"), 120), note=[f"parcel {n} came late" for n in range(120)]
    )
    frame["band"] = pd.cut(frame.pop("y") if target == "band" else frame["b"], [-99, 0, 1, 99], labels=list("lmh"))
    save(frame.drop(columns=["tag", *["band"] * (target == "y")]))
    recipe = yaml.safe_load((CONF / "experiment" / "best.yaml").read_text())
    recipe["by_shape"][1]["above_rows"] = recipe["by_shape"][2]["above_rows"] = 100
    write("conf/experiment/small.yaml", yaml.safe_dump(recipe))
    quick = [f"learner.{name}.early_stopping=2" for name in ("lightgbm", "catboost")] + ["learner.mlp.params.steps=10"]
    quick += ["learner.lightgbm.params.n_estimators=4", "learner.catboost.params.iterations=3"]
    options = ["experiment=small", f"data.target={target}", "splits.n=1", "folds.k=2", "n_jobs=1", "output=out"]
    printed = call("-cd", "conf", *FILE, *options, *quick).stdout
    assert "Free text: note" in printed
    assert pd.read_csv("out/failures.csv").empty
    call("fit", "latest")
    assert len(call("predict", "latest", "table.csv").stdout.splitlines()) == 121


@pytest.mark.parametrize("layers", ["[]", "[[ridge]]"])
def test_when_all_that_it_can_afford_fails_a_learner_that_was_left_out_is_fitted(clock, layers):
    write("mine.py", "class Failing:\n    def fit(self, X, y): raise ValueError('no')\n    def predict(self, X): ...")
    failing = [f"+learner.{name}={{regression:{{_target_:mine.Failing}},worth:1e6}}" for name in ("first", "second")]
    result = evaluate(*RUN, *failing, "learners=[first,second,tree,random_forest]", f"layers={layers}", "budget=0.001")
    assert set(result.failures["learner"]) == {"first", "second"}
    assert set(result.members["member"]) == {"tree"}
    assert result.config["amounts"]["random_forest"] is None
