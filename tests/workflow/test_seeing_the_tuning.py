"""What the studies found: in the results, the report, MLflow and an Optuna storage."""

import json
import re
from pathlib import Path

import mlflow
import optuna
import pandas as pd
import pytest

from stacklab.tracking.location import locate
from tests.commands import call
from tests.experiment.lab import FILE, save, write

PLANTED = """
import numpy as np
from sklearn.linear_model import LinearRegression

class Planted(LinearRegression):
    def __init__(self, idle=0.0, matters=0.0, style="a"):
        super().__init__()
        self.idle, self.matters, self.style = idle, matters, style

    def predict(self, X):
        jitter = np.random.default_rng(int(1e6 * self.idle)).normal(0, 0.05, len(X))
        return super().predict(X) * np.exp(-abs(self.matters - 7) / 4) + jitter
"""
SPACE = "{idle:{low:0.0,high:1.0},matters:{low:0.0,high:10.0},style:{choices:[a,b,'<i>']}}"


def test_the_one_parameter_that_matters_is_ranked_first_everywhere():
    save()
    write("planted.py", PLANTED)
    learner = f"learner.it={{regression:{{_target_:planted.Planted}},space:{SPACE}}}"
    call(*FILE, learner, "learners=[it,linear]", "splits.n=2", "folds.k=2", "n_jobs=1", "output=out")
    shares = pd.read_csv("out/parameters.csv")
    assert list(shares) == ["learner", "parameter", "importance"]
    assert (shares["parameter"][0], shares["importance"].sum()) == ("matters", pytest.approx(1))
    assert shares["importance"][0] > 0.5

    page = Path("out/report.html").read_text("utf-8").partition("<h3>it: 120 trials in 6 studies</h3>")[2]
    name, searched, chosen, share = re.findall(r"<td[^>]*>(.*?)</td>", page)[:4]
    assert (name, searched, share) == ("matters", "0 to 10", f"{shares['importance'][0]:.0%}")
    assert float(chosen.split()[0]) == pytest.approx(7, abs=1)
    assert "it: matters" in page
    assert "<i>" not in page

    client = mlflow.MlflowClient(locate(None).uri)
    [run] = client.search_runs([client.get_experiment_by_name("stacklab").experiment_id])
    assert float(run.data.params["chosen.it.matters"]) == pytest.approx(7, abs=1)
    assert run.data.metrics["parameter_importance/it/matters"] == pytest.approx(shares["importance"][0])

    assert "Wrote 6 studies" in call("studies", "latest", "-o", "my studies.db").stdout
    study = optuna.load_study(study_name="it, split 1, fold 0", storage="sqlite:///my studies.db")
    trials = pd.read_csv("out/trials.csv").query("split == 1 and fold == '0'")
    assert [trial.params for trial in study.trials] == [json.loads(text) for text in trials["params"]]
    assert [trial.state.name.lower() for trial in study.trials] == trials["state"].tolist()
    assert study.best_value == pytest.approx(trials.query("state == 'complete'")["value"].min())
    assert "would be lost" in call("studies", "latest", "-o", "my studies.db", check=False).stderr


def test_a_run_that_tuned_nothing_has_no_studies(blank_reports):
    save()
    call(*FILE, "learners=[linear]", "splits.n=1", "n_jobs=1")
    assert "tuned nothing" in call("studies", "latest", check=False).stderr
