"""What Hydra's own docs teach, tried on the real library."""

from pathlib import Path

import hydra
import numpy as np
import pytest
import yaml

from stacklab.commands.jobs import Request, prepare_jobs
from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.learners.factory import parse_calls
from tests.commands import call
from tests.experiment.lab import job, write
from tests.processes import start_command

pytestmark = pytest.mark.usefixtures("blank_reports")

CHEAP = ["learners=ridge", "splits.n=2"]
GRID = "learners: [ridge]\nhydra:\n  mode: MULTIRUN\n  sweeper:\n    params: {meta: 'nnls,ols', seed: range(2)}"


def shown(*arguments):
    return yaml.safe_load(call("--cfg", *arguments).stdout)


def settings(*overrides, **options):
    return [each.experiment.settings for each in prepare_jobs(Request(overrides, **options))]


def test_cfg_prints_the_config_and_runs_nothing():
    config = shown("job", *CHEAP, "folds.k=${splits.n}")
    assert (config["folds"]["k"], list(config["learner"]), "hydra" in config) == ("${splits.n}", ["ridge"], False)
    assert shown("job", "--resolve", "--package", "folds", *CHEAP, "folds.k=${splits.n}")["k"] == 2
    assert shown("job", "-p", "learner.svm.space", "learner.svm.space.C.high=7")["C"]["high"] == 7
    assert shown("job", "data=file")["data"]["path"] == "???"
    assert shown("hydra", "hydra/launcher=joblib", "-p", "hydra.launcher", "hydra.launcher.n_jobs=3")["n_jobs"] == 3
    assert {"hydra", "splits"} <= set(shown("all"))
    assert "splits.nn" in call("--cfg", "job", "splits.nn=2", check=False).stderr
    assert not Path("mlruns").exists()


def test_what_cfg_prints_is_a_primary_config_for_the_same_run():
    overrides = ["data=ozone", "tuning=shared", *CHEAP, "name=same"]
    write("conf/saved.yaml", call("--cfg", "job", *overrides).stdout)
    assert job(config_dir="conf", config_name="saved").experiment.config() == job(*overrides).experiment.config()


def test_info_shows_the_defaults_tree_and_the_plugins():
    with start_command("--info", "all", "data=ozone") as process:  # Hydra sets up the logging of the whole process.
        printed = process.stdout.read()
        assert process.wait() == 0, process.messages()
    assert all(word in printed for word in ("data: ozone", "JoblibLauncher", "Config search path", "builtin: ozone"))


def test_a_primary_config_lies_over_the_defaults_and_under_an_experiment():
    write("conf/config.yaml", "defaults: [{data: ozone}, {model: small}, _self_]\nsplits: {n: 3}\nseed: 4")
    write("conf/paper.yaml", "defaults: [config, {override tuning: none}]\nseed: 5")
    write("conf/model/small.yaml", "# @package _global_\nlearners: [ridge]")
    write("conf/model/large.yaml", "# @package _global_\nlearners: [ridge, knn]")
    write("conf/experiment/short.yaml", "splits: {n: 2}")

    [own] = settings(config_path="conf")
    assert (own.data.builtin, own.splits.n, own.seed, own.learners) == ("ozone", 3, 4, ["ridge"])
    [own] = settings("model=large", "experiment=short", "data=sonar", config_dir="conf", config_name="paper.yaml")
    assert (own.data.builtin, own.splits.n, own.seed, own.tuning.kind) == ("sonar", 2, 5, "none")
    assert own.learners == ["ridge", "knn"]
    with pytest.warns(StacklabWarning, match="config.yaml is not read"):
        assert settings(*CHEAP, config_dir="conf")[0].seed == 0
    with pytest.raises(StacklabError, match="'paper'"):
        settings(config_dir="conf", config_name="papr")


def test_a_primary_configs_keys_win_over_the_experiment_that_it_lists():
    write("conf/mine.yaml", "defaults: [{experiment: best}, _self_]\nlearners: [ridge]")
    [own] = settings("data=pension", "splits.n=1", config_dir="conf", config_name="mine")
    assert (own.experiment, own.learners, own.meta, own.folds.k) == ("best", ["ridge"], ["pool"], 6)
    assert settings("experiment=null", config_dir="conf", config_name="mine")[0].meta is None


def test_options_in_subfolders():
    write("conf/experiment/paper/main.yaml", "defaults: [{override /data: tables/air}]\nlearners: [linear/strong]")
    write("conf/data/tables/air.yaml", "builtin: ozone")
    write("conf/learner/linear/strong.yaml", "base: ridge\nparams: {alpha: 100.0}")
    for choice in ("experiment=paper/main", "+experiment/paper=main"):
        [own] = settings(choice, config_dir="conf")
        assert (own.data.builtin, own.learners) == ("ozone", ["linear/strong"])
    quick = ["splits.n=2", "folds.k=2", "tuning=none", "n_jobs=1"]
    assert "linear/strong" in call("--config-dir", "conf", "experiment=paper/main", *quick).stdout


def test_a_datasets_file_can_bring_its_splits():
    write("conf/data/air.yaml", "# @package _global_\ndata: {builtin: ozone}\nsplits: {n: 3}")
    [own] = settings("data=air", "learners=ridge", config_dir="conf")
    assert (own.data.builtin, own.splits.n) == ("ozone", 3)


def test_choice_sweeps_any_key():
    found = settings(*CHEAP, "name=choice(a,'b,c')", "meta=choice(ols,nnls)", sweep=True)
    assert [(own.name, *own.meta) for own in found] == [("a", "ols"), ("a", "nnls"), ("b,c", "ols"), ("b,c", "nnls")]


def test_hydras_interpolations():
    write("conf/experiment/named.yaml", "seed: ${hydra:job.num}\noutput: ${hydra:runtime.cwd}/out")
    typed = ["experiment=named", *CHEAP, "data=boston,ozone", "name=${hydra:runtime.choices.data}-${hydra:job.num}"]
    found = settings(*typed, sweep=True, config_dir="conf")
    assert [(own.name, own.seed) for own in found] == [("boston-0", 0), ("ozone-1", 1)]
    assert found[0].output == f"{Path.cwd()}/out"
    with pytest.raises(StacklabError, match=r"has no meaning here.*output=DIR"):
        settings("output=${hydra:run.dir}")


def test_a_sweep_in_an_experiment_file():
    write("conf/experiment/grid.yaml", GRID)

    def grid(*overrides):
        return [(*own.meta, own.seed) for own in settings("experiment=grid", *overrides, config_dir="conf")]

    assert grid() == [("nnls", 0), ("nnls", 1), ("ols", 0), ("ols", 1)]
    assert grid("seed=7,8", "meta=greedy") == [("greedy", 7), ("greedy", 8)]
    assert grid("hydra.mode=RUN", "meta=lasso") == [("lasso", 0)]
    assert grid("hydra.sweeper.params.seed=3") == [("nnls", 3), ("ols", 3)]
    printed = call("--config-dir", "conf", "experiment=grid", "seed=0", "splits.n=2", "tuning=none", "n_jobs=1").stdout
    assert "meta=ols" in printed.rpartition("from the cache")[2]


@pytest.mark.parametrize(
    ("override", "advice"),
    [
        ("hydra.run.dir=out", "output=DIR"),
        ("hydra.job.chdir=true", "stays in the folder"),
        ("hydra/sweeper=optuna", "tuning.trials"),
        ("hydra.verbose=true", "standard error"),
        ("hydra/launcher=ray", r"stacklab\[joblib\]"),
    ],
)
def test_a_typed_key_that_is_not_honoured_is_an_error_with_advice(override, advice):
    with pytest.raises(StacklabError, match=advice):
        settings(override)


@pytest.mark.parametrize(
    ("keys", "advice"),
    [("{run: {dir: out}}", "hydra.run.dir.*output=DIR"), ("{sweeper: {params: {seed: '1,2'}}}", "without -m")],
)
def test_in_a_file_it_is_a_warning(keys, advice):
    write("conf/experiment/old.yaml", f"hydra: {keys}")
    with pytest.warns(StacklabWarning, match=advice):
        assert len(settings("experiment=old", *CHEAP, "hydra.job.chdir=false", config_dir="conf")) == 1


def test_args_and_partial_build_what_hydra_builds():
    scores = {"_target_": "sklearn.feature_selection.f_regression", "_partial_": True, "center": False}
    steps = [{"_target_": "sklearn.feature_selection.SelectKBest", "score_func": scores, "k": 2}]
    config = {"_target_": "sklearn.pipeline.make_pipeline", "_convert_": "all"}
    config["_args_"] = [*steps, {"_target_": "sklearn.linear_model.Ridge", "_args_": [30.0]}]
    X = np.random.default_rng(0).normal(size=(40, 5))
    ours, theirs = (each.fit(X, X[:, 3]) for each in (parse_calls(config).build({}), hydra.utils.instantiate(config)))
    assert ours[0].score_func.keywords == {"center": False}
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
