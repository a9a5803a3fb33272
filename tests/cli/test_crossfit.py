import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from stacklab.commands.reproductions import partially_linear
from tests.commands import call
from tests.experiment.lab import FILE, save, table

pytestmark = pytest.mark.usefixtures("blank_reports")

KFOLD = ["splits=kfold", "splits.n=3", "splits.stratify=false", "folds.k=2", "n_jobs=1"]


def crossfit(*arguments):
    return pd.read_csv(io.StringIO(call("crossfit", "latest", *arguments).stdout))


def test_it_recovers_an_effect_under_curved_confounding():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-2, 2, size=(2, 1500))
    treated = (rng.random(1500) < expit(a**2 - 1.3)).astype(int)
    frame = save(pd.DataFrame({"a": a, "b": b, "treated": treated}))
    frame = save(frame.assign(y=treated + 2 * a**2 + np.sin(2 * b) + rng.normal(size=1500) / 2))
    common = [*KFOLD, "data.path=table.csv", "data.task=regression", "learners=[linear,spline]", "tuning=none"]
    residuals = []
    for target, other in (("y", "treated"), ("treated", "y")):
        call(*common, f"data.target={target}", f"data.drop=[{other}]")
        residuals.append((frame[target] - crossfit()["prediction"]).to_numpy())
    effect, error = partially_linear(*residuals)
    plain = np.linalg.lstsq(np.c_[treated, a, b, np.ones(1500)], frame["y"])[0][0]
    assert abs(effect - 1) < 3 * error < 0.15
    assert plain > 2

    call(*common, "data.target=y")
    both, stored = crossfit("--set", "treated=1", "--set", "treated=0"), crossfit()
    as_observed = np.where(treated, both["prediction[treated=1]"], both["prediction[treated=0]"])
    np.testing.assert_allclose(both["prediction"], stored["prediction"])
    np.testing.assert_allclose(as_observed, stored["prediction"])
    assert (both["prediction[treated=1]"] - both["prediction[treated=0]"]).mean() == pytest.approx(1, abs=0.2)


def test_no_rows_target_moves_its_own_prediction():
    def predictions(frame):
        save(frame)
        call(*FILE, *KFOLD, "learners=[ridge,knn]", "tuning.trials=3", "tuning.inner_folds=2")
        return crossfit()

    frame = table()
    before = predictions(frame)
    assert before["row"].tolist() == list(range(len(frame)))
    for split in before["split"].unique():
        own = before["split"] == split
        after = predictions(frame.assign(y=frame["y"].mask(own, 5 - 3 * frame["y"])))
        pd.testing.assert_frame_equal(after[own], before[own])
        assert not np.allclose(after["prediction"][~own], before["prediction"][~own])


def test_other_splits_and_unknown_columns_are_refused():
    save()
    call(*FILE, "learners=ridge", "tuning=none", "splits.n=2", "n_jobs=1")
    assert "splits=kfold" in call("crossfit", "latest", check=False).stderr
    call(*FILE, *KFOLD, "learners=ridge", "tuning=none")
    assert "'tag'" in call("crossfit", "latest", "--set", "tags=1", check=False).stderr
    assert call("crossfit", "latest", "--set", "a=high", check=False).returncode == 1
