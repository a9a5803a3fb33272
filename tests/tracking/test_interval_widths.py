"""An interval is as wide as its row is hard, and rows count by their weights."""

import numpy as np
import pandas as pd
import pytest

from stacklab.commands.final_fit import fit_model
from stacklab.core.rows import Rows
from stacklab.stacking.intervals import fit_conformal
from stacklab.tasks.regression.task import Regression
from stacklab.tracking.intervals import half_width
from stacklab.tracking.model_files import read_model, save_model
from tests.experiment.lab import FILE, save
from tests.tracking.test_real_stacks import compute_all, experiment_of


def draw(count, seed):
    """The noise depends on a number and a category, neither of which moves the mean."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=count), "z": rng.uniform(size=count)})
    table["site"] = rng.choice(["calm", "rough"], count)
    noise = (0.2 + 2 * table["z"]) * np.where(table["site"] == "rough", 3, 1)
    return table.assign(y=5 * table["x"] + noise * rng.normal(size=count))


def fitted(table, *overrides):
    save(table)
    experiment = experiment_of(*FILE, "learners=linear", "splits.n=1", *overrides)
    return fit_model(experiment, experiment.dataset.rows, compute_all), experiment.dataset.rows.X


def test_a_saved_model_covers_quiet_and_noisy_rows_alike_whatever_the_rows_of_no_weight_hold(tmp_path):
    junk = draw(1000, 2).assign(y=lambda table: 100 * table["y"], w=0)
    model, features = fitted(pd.concat([draw(2000, 0).assign(w=1), junk]), "data.weight=w")
    save_model(model, features, tmp_path / "model", [], run_id="0" * 32)
    new = draw(8000, 1)
    answers = read_model(tmp_path / "model").predict(new, {"interval": 0.9})
    pd.testing.assert_frame_equal(answers, model.predict(new, {"interval": 0.9}))
    inside = new["y"].between(answers["lower"], answers["upper"])
    assert inside.groupby([new["site"], new["z"] > 0.5]).mean().between(0.85, 0.95).all()
    odd = model.predict(pd.DataFrame({"x": [0, 1], "z": [None, 0.5], "site": ["calm", None]}), {"interval": 0.9})
    assert (odd["lower"] < odd["upper"]).all()


def test_the_spread_finds_its_column_among_many_and_none_where_there_is_none():
    rng = np.random.default_rng(0)
    X, noise, zeros = pd.DataFrame(rng.normal(size=(400, 200))).add_prefix("c"), rng.normal(size=400), np.zeros(400)
    varying = fit_conformal(Rows(X, noise * X["c150"].to_numpy() ** 2, Regression()), zeros, seed=0)
    assert np.corrcoef(varying.spreads(X, zeros), X["c150"] ** 2)[0, 1] > 0.7
    assert fit_conformal(Rows(X.iloc[:, :3], noise, Regression()), zeros, seed=0).spread is None


def test_heavy_rows_set_the_width():
    sizes, weights = np.arange(1.0, 2001), np.repeat([99.0, 1.0], 1000)
    assert half_width(sizes, 0.9, weights) == pytest.approx(0.9 / 0.99 * 1000, abs=2)
    assert half_width(sizes, 0.9, np.full(2000, 0.1)) == half_width(sizes, 0.9)
    conformal = fit_conformal(
        Rows(pd.DataFrame({"x": np.ones(50)}), sizes[:50], Regression(), weight=weights[975:1025]), sizes[:50] * 0, 0
    )
    assert half_width(conformal.ratios, 0.9, conformal.weights) <= 25
