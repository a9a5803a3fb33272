"""The ways to write a space."""

import json
import pickle

import optuna
import pytest
from sklearn.svm import SVR

from stacklab import StacklabError, TunedEstimator
from stacklab.learners.space import Dimension
from tests.experiment.lab import FILE, evaluate, job, save, table, write

SVM = [*FILE, "learners=[svm]", "splits.n=1", "folds.k=2", "n_jobs=1"]
KERNELS = ["learner.svm.space.kernel=choice(rbf,poly,linear)", "learner.svm.space.degree=range(2,4)"]


def space_of(*overrides, learner="svm"):
    save()
    return job(*FILE, f"learners=[{learner}]", *overrides).experiment.spec.learners[0].space


@pytest.mark.parametrize(
    ("written", "keys"),
    [
        ("interval(1,100)", {"low": 1.0, "high": 100.0}),
        ("tag(log,interval(1e-2,100))", {"low": 0.01, "high": 100.0, "log": True}),
        ("range(0.5,2,0.5)", {"low": 0.5, "high": 1.5, "step": 0.5}),
        ("choice(1,2.5)", {"choices": [1, 2.5]}),
        ("[1,2.5]", {"choices": [1, 2.5]}),
    ],
)
@pytest.mark.parametrize("flags", [{}, {"sweep": True}])
def test_hydras_functions_and_a_list_are_one_search(written, keys, flags):
    save()
    space = job(*SVM, f"learner.svm.space.C={written}", **flags).experiment.spec.learners[0].space
    assert repr(space["C"]) == repr(Dimension(**keys))


@pytest.mark.parametrize("written", ["range(2,7)", "int(interval(2,6))", "interval(2,6)"])
def test_a_whole_parameter_stays_whole(written):
    space = space_of(f"learner.knn.space.n_neighbors={written}", learner="knn")
    assert repr(space["n_neighbors"]) == repr(Dimension(low=2, high=6))


def test_they_can_stand_in_a_file():
    write("conf/learner/mine.yaml", "base: svm\nspace:\n  C: tag(log, interval(2, 9))\n  shrinking: [true, false]\n")
    save()
    space = job(*FILE, "learners=[mine]", config_dir="conf").experiment.spec.learners[0].space
    assert (space["C"], space["shrinking"].choices) == (Dimension(low=2.0, high=9.0, log=True), [True, False])


def test_a_conditional_parameter_is_searched_and_passed_only_when_its_condition_holds():
    save()
    conditions = ["learner.svm.space.degree.when={kernel:poly}", "learner.svm.space.gamma.when={kernel:[poly,rbf]}"]
    result = evaluate(*SVM, *KERNELS, *conditions, "tuning.trials=8", "learner.svm.space.C.high=3")
    tried = [json.loads(text) for text in (*result.trials["params"], *result.members["params"])]
    assert {(own["kernel"], "degree" in own, "gamma" in own) for own in tried} == {
        ("poly", True, True),
        ("rbf", False, True),
        ("linear", False, False),
    }
    assert set(result.parameters["parameter"]) == {"C", "gamma", "kernel", "degree"}


@pytest.mark.parametrize(("kernel", "is_searched"), [("poly", True), ("rbf", False)])
def test_a_condition_on_a_fixed_parameter_is_settled(kernel, is_searched):
    space = space_of(*KERNELS, "learner.svm.space.degree.when={kernel:poly}", f"learner.svm.params.kernel={kernel}")
    assert ("degree" in space) == is_searched


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["learner.svm.space.C.when={kernal:poly}"], "Unknown parameter in learner.svm.space.C.when: 'kernal'"),
        ([*KERNELS, "learner.svm.space.degree.when={kernel:polly}"], "kernel=polly, which is not in its space"),
        (
            [*KERNELS, "learner.svm.space.degree.when={kernel:poly}", "learner.svm.space.kernel.when={degree:2}"],
            "circle",
        ),
        (["learner.svm.space.C=interval(1)"], "cannot read 'interval"),
        (["learner.svm.space.C=range(3,3)"], "range is empty"),
        (["learner.svm.space.C=tag(log,interval(0,1))"], "needs a low above 0"),
    ],
)
def test_mistakes_are_refused_before_any_fit(overrides, message):
    with pytest.raises(StacklabError, match=message):
        space_of(*overrides)


def tuned(space, trials=8):
    frame = table()
    return TunedEstimator(SVR(), space, trials=trials, random_state=0).fit(frame[["a", "b"]], frame["y"])


def test_a_list_of_spaces_tries_each_and_mixes_none():
    model = tuned(
        [{"kernel": ["linear"], "C": [0.01, 0.1]}, {"kernel": ["rbf"], "C": [10, 30], "gamma": "interval(0.1,1)"}]
    )
    assert {(own["kernel"], own["C"] > 1, "gamma" in own) for own in model.trials_["params"]} == {
        ("linear", False, False),
        ("rbf", True, True),
    }
    assert model.best_params_["kernel"] == "rbf"


def suggested(trial):
    return {"C": 10 ** trial.suggest_float("power", -2, 2)}


def test_a_function_of_a_trial_is_a_space_and_the_study_survives_a_pickle():
    model = tuned(suggested)
    for study in (model.study_, pickle.loads(pickle.dumps(model)).study_):
        assert isinstance(study, optuna.Study)
        assert (len(study.trials), study.best_value) == (8, model.best_score_)
        assert 10 ** study.best_params["power"] == model.best_params_["C"]
    with pytest.raises(StacklabError, match="Unknown parameter of SVR 'c'"):
        tuned(lambda trial: {"c": trial.suggest_int("c", 1, 3)})
