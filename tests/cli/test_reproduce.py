from types import SimpleNamespace

import pandas as pd
import pytest

from stacklab.commands import reproductions
from stacklab.commands.reproductions import PublishedFigure, Ratio, Winners, read_reproduction, reproduction_names
from stacklab.core.task_folders import shipped_tasks
from tests.commands import call
from tests.experiment.lab import job

pytestmark = pytest.mark.usefixtures("blank_reports")


def result(metric="test_mse", **scores):
    rows = [
        (str(split), method, "stack" if method == "stack" else "learner", metric, value)
        for method, values in scores.items()
        for split, value in enumerate(values)
    ]
    manifest = SimpleNamespace(metrics={each.name: each for task in shipped_tasks() for each in task.metrics})
    table = pd.DataFrame(rows, columns=["split", "method", "kind", "metric", "value"])
    return SimpleNamespace(scores=table, manifest=manifest)


def test_solari_ex1_is_reproduced():
    shown = call("reproduce", "solari_ex1", "n_jobs=1").stdout
    assert "test MSE, stack_ols 21.95002 21.95002 yes" in " ".join(shown.split())
    assert "Published figures matched: 6 of 6." in shown


@pytest.mark.parametrize(("limit", "status"), [(100, 0), (1, 1)])
def test_only_a_missed_figure_fails_the_command(monkeypatch, limit, status):
    rules = {
        "source": "a test",
        "claim": "The mean beats a linear model.",
        "sweep": {"quick": ["folds=kfold", "learners=[linear,mean]"]},
        "figures": [{"what": "figure", "method": "linear", "metric": "test_rmse", "expected": 1, "at_most": limit}],
        "ratios": [{"what": "direction", "method": "mean", "baseline": "linear", "metric": "test_mse", "below": 1}],
    }
    monkeypatch.setattr(reproductions, "read_yaml", lambda _: rules)
    done = call("reproduce", "solari_ex1", "n_jobs=1", check=False)
    assert done.returncode == status
    assert "Directions that came out: 0 of 1." in done.stdout
    assert done.stdout.count("NO") == 1 + status


@pytest.mark.filterwarnings("ignore::stacklab.core.errors.StacklabWarning")
@pytest.mark.parametrize("name", reproduction_names())
def test_every_rule_names_runs_and_stacks_that_its_sweep_makes(name):
    rules = read_reproduction(name)
    made = {label: job(f"experiment={name}", *own, "splits.n=2").experiment for label, own in rules.sweep.items()}
    assert rules.figures or rules.effects or rules.directions
    assert {label for effect in rules.effects for label in effect.runs} <= set(made)
    for check in [*rules.figures, *rules.ratios]:
        for label in [*(check.runs or made), *getattr(check, "baseline_runs", [])]:
            methods = [*made[label].settings.learners, *(f"stack_{meta}" for meta in made[label].metas)]
            assert check.method in methods
            assert getattr(check, "baseline", "select_best") in [*methods, "select_best", "best_learner"]


def test_a_figure_must_be_within_its_tolerance():
    figure = PublishedFigure(what="", method="stack", metric="test_mse", expected=2, within=0.1)
    judged = [figure.judge({"a": result(stack=[1]), "b": result(stack=[other])}).agrees for other in (2.7, 3.1, 3.3)]
    assert judged == [False, True, False]


def test_a_ratio_is_the_geometric_mean_over_runs_of_mean_losses():
    results = {
        "a": result("test_accuracy", stack=[0.9, 0.7], knn=[0.6, 0.6], tree=[0.9, 0.1]),  # 0.2 / 0.4
        "b": result("test_accuracy", stack=[0.2], knn=[0.5], tree=[0.9]),  # 0.8 / 0.1
    }
    ratio = Ratio(what="", method="stack", baseline="best_learner", metric="test_accuracy", below=1)
    assert (ratio.judge(results).obtained, ratio.judge(results).agrees) == ("2.000 (wins 2/3)", False)
    assert Winners(what="", metric="test_accuracy", at_least=2).judge(results).obtained == "2 (knn, tree)"


@pytest.mark.parametrize(("word", "message"), [("solari", "Did you mean 'solari_ex"), ("seed=1", "takes no seed")])
def test_mistakes(word, message):
    assert message in call("reproduce", word, check=False).stderr
