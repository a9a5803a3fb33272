"""From overrides and files to a checked experiment."""

import hydra
import pytest

from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.core.paths import CONF
from stacklab.learners.catalog import config_files
from tests.experiment.lab import FILE, job, save, table, write

ONE = ["learners=ridge", "splits.n=2"]
NEEDS = {
    "splits=external": ["data.test=builtin:boston", "data.copies=apart"],
    "data=file": FILE,
    "splits=file": ["splits.path=sides.csv", *FILE],
    "splits=fresh": ["data=sim_1"],
    "splits=time": [*FILE, "data.time=tag"],
    "folds=time": [*FILE, "data.time=tag"],
}


def config(*overrides, **options):
    return job(*overrides, **options).experiment.config()


def space(*overrides, **options):
    return job(*overrides, "splits.n=1", **options).experiment.spec.layers[0][0].space


@pytest.mark.filterwarnings("ignore::stacklab.core.errors.StacklabWarning")
@pytest.mark.parametrize(
    "choice",
    [
        f"{group}={name}"
        for group in ("experiment", "data", "splits", "folds", "tuning", "executor")
        for name in config_files(group)
        if name != "openml"  # It needs the network, and is tested with the readers.
    ],
)
def test_every_shipped_config_builds_and_its_logged_form_builds_the_same(choice):
    save()
    write("sides.csv", "only\n" + "train\n" * 40 + "test\n" * 20)
    cheap = [] if choice.startswith("experiment") else ["learners=ridge"]
    logged = config(choice, *NEEDS.get(choice, []), *cheap, "splits.n=2")
    assert config(logged=logged) == logged


def test_the_logged_config_has_what_was_used_and_nothing_else():
    logged = config("data=sonar", *ONE, "tuning=none")
    assert (logged["meta"], logged["metric"], logged["data"]["task"]) == ("greedy", "log_loss", "classification")
    assert (list(logged["learner"]), list(logged["meta_learner"])) == (["ridge"], ["greedy"])
    assert logged["tuning"] == {"kind": "none"}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("split.n=3", "Unknown key 'split'. Did you mean 'splits'"),
        ("tuning.trails=3", "Did you mean 'tuning.trials'"),
        ("data=bostn", "Did you mean 'boston'"),
        ("experiment=solari_1", "Did you mean 'solari_ex1'"),
        ("learners=[ridge,xgbost]", "Did you mean 'xgboost'"),
        ("learner.xgbost.params.max_depth=3", "Did you mean 'xgboost'"),
        ("learners=knn learner.knn.params.n_neighbours=3", "Did you mean 'n_neighbors'"),
        ("learner=ridge", "use learners=ridge"),
        ("meta=nnsl", "Did you mean 'nnls'"),
        ("meta=lasso meta_learner.lasso.alfa=1", "Did you mean 'meta_learner.lasso.alpha'"),
        ("metric=rsme", "Did you mean 'rmse'"),
        ("data.path=tabel.csv data.target=y", "Did you mean 'table.csv'"),
        ("data.path=table.csv data.target=tags", "Did you mean 'tag'"),
        ("data.path=table.csv", "data.target needs a value"),
        ("data=table.csv", "write data=file data.path=table.csv"),
        ("data=boston data.path=table.csv", "Add data=file"),
        ("meta=ols,nnls", "Add -m"),
        ("splits.n=0", "splits.n=0 is not valid"),
        ("splits.test_size=30", "less than 1"),
        ("n_jobs=0", "number of cores"),
        ("seed=${nowhere}", "nowhere"),
        ("~splits.m", "no key 'splits.m'"),
        ("layers=[ridge]", "list of learner lists"),
        ("learners=[ridge,ridge]", "listed twice"),
        ("meta=[ols,ols]", "twice"),
        ("meta=logistic", "does not serve regression"),
        ("data=sonar meta=nnls", "does not serve classification"),
        ("metric=accuracy", "is for classification"),
        ("learners=naive_bayes", "classification only"),
        ("member_output=label", "is for classes"),
        ("passthrough=true meta=greedy", "passthrough makes no sense"),
        ("tuning.keep=all", "needs tuning=shared"),
        ("tuning=shared folds=in_sample", "in_sample has none"),
        ("folds=holdout layers=[[ridge]]", "no out-of-fold rows"),
        ("folds.k=400", "Cannot make 400 folds from 354 rows"),
        ("data.groups=chas", "The training rows hold only one group"),
        ("splits=time", "needs data.time"),
        ("data.time=age folds=kfold", "would train on the future"),
        ("splits=fresh", "needs a simulation"),
        ("data=ozone splits=solari", "does not fit ozone"),
        ("output=table.csv/results", "a file is in its way"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(overrides, message):
    save()
    with pytest.raises(StacklabError, match=message):
        job(*ONE, *overrides.split())


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("folds=loo folds.k=3", "with folds=loo"),
        ("learner.svm.params.C=3", "'svm' is not in learners"),
        ("meta_learner.lasso.alpha=1", "'lasso' is not in meta"),
        ("tuning=none learner.ridge.space.alpha.high=3", "with tuning=none"),
        ("learner.ridge.classification.max_iter=9", "this is regression"),
    ],
)
def test_an_override_with_no_effect_is_pointed_out(overrides, message):
    with pytest.warns(StacklabWarning, match=f"has no effect.*{message}"):
        job(*ONE, *overrides.split())


def test_a_change_to_a_base_or_to_the_default_meta_learner_has_an_effect():
    logged = config(
        "learner.near={base:knn}", "learners=near", "learner.knn.params.p=1", "meta_learner.nnls.intercept=true"
    )
    assert logged["learner"]["near"]["params"]["p"] == 1
    assert logged["meta_learner"]["nnls"]["intercept"] is True


BY_TASK = """
regression: {_target_: sklearn.linear_model.Ridge, trials: 2, space: {alpha: {low: 1.0, high: 9.0}}}
classification: {_target_: sklearn.linear_model.LogisticRegression}
"""


@pytest.mark.parametrize(
    "overrides",
    [
        ["learners=mine", "learner.mine.space.alpha.high=5.0"],
        ["learners=mine", "learner.mine.space.alpha={low:1.0,high:5.0}"],
        ["learners=typed", "+learner.typed={base:mine,space:{alpha:{high:5.0}}}"],
        ["learners=derived"],
        ["experiment=narrow"],
    ],
    ids=" ".join,
)
def test_a_changed_range_wins_over_one_in_a_tasks_block(overrides):
    write("conf/learner/mine.yaml", BY_TASK)
    write("conf/learner/derived.yaml", "{base: mine, space: {alpha: {high: 5.0}}}")
    write("conf/experiment/narrow.yaml", "{learners: [mine], learner: {mine: {space: {alpha: {high: 5.0}}}}}")
    assert space(*overrides, config_dir="conf")["alpha"].extremes == [1.0, 5.0]
    assert space(*overrides, "data=sonar", config_dir="conf") == {}


def test_other_changes_win_too():
    write("conf/learner/mine.yaml", BY_TASK)
    changes = ["learners=mine", "learner.mine.trials=7", "meta=xgboost", "meta_learner.xgboost.max_depth=5"]
    experiment = job(*changes, config_dir="conf").experiment
    assert experiment.spec.layers[0][0].search.trials == 7
    assert experiment.metas["xgboost"].learner.sample.max_depth == 5


@pytest.mark.parametrize("override", ["learner.knn.space.weights=null", "~learner.knn.space.weights"])
def test_a_parameter_can_leave_the_search(override):
    assert "weights" in space("learners=knn")
    assert "weights" not in space("learners=knn", override)


@pytest.mark.parametrize("header", ["", "# @package _global_\n"])
def test_a_users_experiment_and_dataset(header):
    save()
    write("conf/data/mine.yaml", "{path: table.csv, target: y, drop: [tag]}")
    defaults = "defaults:\n  - override /data: mine\n  - override /tuning: shared\n"
    write("conf/experiment/study.yaml", f"{header}{defaults}learners: [knn]\nsplits: {{n: 3}}\nseed: ${{splits.n}}")
    logged = config("experiment=study", "splits.n=4", config_dir="conf")
    assert (logged["data"]["drop"], logged["tuning"]["kind"], logged["learners"]) == (["tag"], "shared", ["knn"])
    assert (logged["splits"]["n"], logged["seed"]) == (4, 4)


@pytest.mark.parametrize("header", ["", "# @package _global_\n"])
def test_a_users_experiment_can_extend_a_shipped_one(header):
    write("conf/experiment/more.yaml", f"{header}defaults: [solari_ex1, _self_]\nmeta: nnls")
    logged = config("experiment=more", config_dir="conf")
    assert (logged["folds"]["kind"], logged["learners"], logged["meta"]) == ("loo", ["linear", "tree"], "nnls")


def test_a_users_file_replaces_a_shipped_one():
    write("conf/splits/random.yaml", "{kind: random, n: 2, test_size: 0.5}")
    assert config("learners=ridge", config_dir="conf")["splits"]["test_size"] == 0.5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("splits: kfold", "override /splits: kfold"),
        ("learners: [ridge", "do not compose"),
        ("lerners: [ridge]", "Did you mean 'learners'"),
        ("defaults:\n  - override /data: nowhere", "nowhere"),
    ],
)
def test_a_faulty_experiment_file_is_explained(content, message):
    write("conf/experiment/faulty.yaml", content)
    with pytest.raises(StacklabError, match=message):
        job("experiment=faulty", config_dir="conf")


def test_the_commands_options_win_over_an_experiments_own_keys():
    save()
    write("conf/experiment/inline.yaml", "{data: {path: table.csv, target: y}, learners: [ridge]}")
    assert config("experiment=inline", config_dir="conf")["data"]["name"] == "table"
    assert config("experiment=inline", "data=ozone", config_dir="conf")["data"]["name"] == "ozone"
    assert config("experiment=solari_ex2", "tuning=none")["tuning"] == {"kind": "none"}


def test_a_logged_config_keeps_the_splits_that_it_was_told_to_use():
    assert config("data=sim_1", *ONE)["splits"]["kind"] == "fresh"
    logged = config("data=sim_1", "splits=random", *ONE)
    assert config(logged=logged)["splits"]["kind"] == "random"


def test_overrides_of_a_logged_config_imply_their_options():
    save(table().assign(**{"${day}": range(60)}))
    logged = config(*FILE, *ONE, "data.drop=['${day}']", "name=${x}")
    changed = config("data.time=${day}", logged=logged)
    assert (changed["splits"]["kind"], changed["folds"]["kind"], changed["name"]) == ("time", "time", "${x}")


def test_the_command_lines_store_wins_over_a_files():
    write("conf/experiment/elsewhere.yaml", "{tracking: {uri: filed}, learners: [ridge]}")
    for overrides, flag, folder in [([], None, "filed"), ([], "flag", "flag"), (["tracking.uri=key"], "flag", "key")]:
        assert (
            job("experiment=elsewhere", *overrides, config_dir="conf", tracking_uri=flag).location.folder.name == folder
        )


@pytest.mark.no_shortcuts
def test_the_callers_own_hydra_survives():
    with hydra.initialize_config_dir(str(CONF / "splits"), version_base="1.3"):
        job(*ONE)
        assert hydra.compose("kfold").kind == "kfold"
