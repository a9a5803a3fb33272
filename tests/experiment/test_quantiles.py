import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import mean_pinball_loss

from stacklab import StacklabError
from tests.commands import call
from tests.experiment.lab import FILE, evaluate, save, score

LEVELS = [0.1, 0.5, 0.9]
QUANTILE = [*FILE, "data.task=quantile", "n_jobs=1", "splits.n=1", "folds.k=3"]


def growing_noise(rows):
    rng = np.random.default_rng(0)
    x, other = rng.uniform(0, 4, (2, rows))
    return save(pd.DataFrame({"x": x, "other": other, "y": 2 * np.sin(x) + (0.2 + x / 2) * rng.normal(size=rows)}))


def pinball(y, quantiles, weight=None):
    pairs = zip(LEVELS, quantiles.T, strict=True)
    return np.mean([mean_pinball_loss(y, column, alpha=level, sample_weight=weight) for level, column in pairs])


def test_the_default_stack_comes_near_the_true_quantiles():
    frame = growing_noise(4000)
    result = evaluate(*QUANTILE, "tuning=shared", "tuning.trials=4")
    test = result.predictions["0"].test
    x, ours = frame["x"].to_numpy()[test["row"], None], test[[f"stack_simplex:{q}" for q in LEVELS]].to_numpy()
    assert score(result, "stack_simplex", "test_pinball") == pytest.approx(pinball(test["y"], ours))
    assert pinball(test["y"], ours) <= 1.03 * pinball(test["y"], 2 * np.sin(x) + (0.2 + x / 2) * norm.ppf(LEVELS))
    assert score(result, "stack_simplex", "test_coverage") == pytest.approx(0.8, abs=0.04)
    width = ours[:, 2] - ours[:, 0]
    assert (np.diff(ours) >= 0).all()
    assert width[x[:, 0] > 3].mean() > 3 * width[x[:, 0] < 1].mean()
    weights = result.weights.query("method == 'stack_simplex'")
    assert weights.groupby("class")["weight"].sum().tolist() == pytest.approx([1, 1, 1])


def test_every_learner_of_quantiles_orders_its_levels_and_scores_use_the_weights():
    frame = growing_noise(300)
    save(frame := frame.assign(w=np.arange(300) % 3 + 1))
    learners = ["mean", "linear", "random_forest", "xgboost", "lightgbm", "catboost"]
    result = evaluate(
        *QUANTILE, "tuning=none", f"learners=[{','.join(learners)}]", "data.weight=w", "meta=[simplex,greedy]"
    )
    test = result.predictions["0"].test
    for name in [*learners, "stack_greedy"]:
        quantiles = test[[f"{name}:{q}" for q in LEVELS]].to_numpy()
        assert score(result, name, "test_pinball") == pytest.approx(
            pinball(test["y"], quantiles, frame["w"][test["row"]])
        )
        assert (test[["y"]].to_numpy() <= quantiles).mean(axis=0) == pytest.approx(LEVELS, abs=0.2), name


def test_quantiles_go_through_the_report_the_model_and_a_comparison(tmp_path):
    growing_noise(150)
    few_trees = "amounts={random_forest:{rounds:5},lightgbm:{rounds:5}}"
    call("-m", *QUANTILE, few_trees, "tuning=none", "data.quantiles=[0.25,0.75]", "meta=simplex,average", "output=out")
    assert "About 50% of the dots" in (tmp_path / "out/0/report.html").read_text("utf-8")
    call("fit", "latest")
    call("predict", "latest", "table.csv", "-o", "new.csv")
    assert list(pd.read_csv("new.csv")) == ["quantile:0.25", "quantile:0.75"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("learners=[svm]", "this is quantile"),
        ("meta=nnls", "does not serve"),
        ("metric=coverage", "only reported"),
        ("data.quantiles=[0,0.5]", "data.quantiles"),
    ],
)
def test_what_does_not_serve_quantiles_is_refused(override, message):
    growing_noise(60)
    with pytest.raises(StacklabError, match=message):
        evaluate(*QUANTILE, override)
