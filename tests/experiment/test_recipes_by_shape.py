"""What `experiment=best` is built from: rules that follow the table's shape, and a meta-learner over every layer."""

import numpy as np
import pandas as pd
import pytest
import yaml

from stacklab import StacklabError
from stacklab.core.paths import CONF
from tests.commands import call
from tests.experiment.lab import FILE, job, save, table, write

RUN = [*FILE, "splits.n=2", "folds.k=2", "n_jobs=1", "cache=false"]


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
    recipe["by_shape"][0]["above_rows"] = recipe["by_shape"][1]["above_rows"] = 100
    members = ["engineered_mlp", "engineered_lightgbm", "catboost", "engineered_ridge"]
    recipe["portfolio"] = [{"rows": 100, "order": members}]
    write("conf/experiment/small.yaml", yaml.safe_dump(recipe))
    quick = ["learner.engineered_mlp.params.steps=10", "learner.catboost.params.iterations=3"]
    quick += ["learner.engineered_lightgbm.params.n_estimators=4"]
    options = ["experiment=small", f"data.target={target}", "splits.n=1", "n_jobs=1", "output=out"]
    printed = call("-cd", "conf", *FILE, *options, *quick).stdout
    assert "Free text: note" in printed
    assert pd.read_csv("out/failures.csv").empty
    assert pd.read_csv("out/members.csv")["learner"].tolist() == members
    call("fit", "latest")
    assert len(call("predict", "latest", "table.csv").stdout.splitlines()) == 121
