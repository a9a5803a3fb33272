import numpy as np
import pytest
from sklearn import metrics

from stacklab.core.errors import StacklabError
from stacklab.core.rows import Rows
from stacklab.core.scorers import metric_from
from stacklab.tasks.classification.task import Classification
from stacklab.tasks.regression.task import Regression


def one_against_rest(y, proba, sample_weight):
    areas = [metrics.roc_auc_score(y == c, column, sample_weight=sample_weight) for c, column in enumerate(proba.T)]
    return np.mean(areas)


TRUTH = {
    "rmse": metrics.root_mean_squared_error,
    "mse": metrics.mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
    "log_loss": metrics.log_loss,
    "accuracy": lambda y, proba, **weight: metrics.accuracy_score(y, proba.argmax(axis=1), **weight),
    "roc_auc": one_against_rest,
    "brier": lambda y, proba, **weight: metrics.brier_score_loss(y, proba, scale_by_half=False, **weight),
}
CASES = [(metric.name, 1) for metric in Regression.metrics]
CASES += [(metric.name, width) for metric in Classification.metrics for width in (2, 4)]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("name", "width"), CASES)
def test_a_batch_of_scores_matches_scikit_learn(name, width, weighted):
    rng = np.random.default_rng(0)
    weight = rng.integers(0, 4, 50) / 3 if weighted else None
    if width == 1:
        rows, batch = Rows(None, rng.normal(size=50), Regression(), weight=weight), rng.normal(size=(3, 50, 1))
    else:
        votes = rng.multinomial(8 - width, np.full(width, 1 / width), size=(3, 50)) + 1  # Many ties.
        rows, batch = Rows(None, rng.integers(width, size=50), Classification(np.arange(width)), weight), votes / 8
    expected = [TRUTH[name](rows.y, predictions, sample_weight=weight) for predictions in batch]
    assert rows.task.metric(name).score(rows, batch) == pytest.approx(expected)
    assert rows.task.metric(name).score(rows, batch[0]) == pytest.approx(expected[0])
    best = np.argmax(expected) if name in ("r2", "accuracy", "roc_auc") else np.argmin(expected)
    assert rows.task.metric(name).loss(rows, batch).argmin() == best


def test_log_loss_clips_a_certain_mistake():
    rows = Rows(None, np.array([0, 1]), Classification(np.arange(2)))
    assert rows.task.metric("log_loss").score(rows, np.array([[1.0, 0], [1, 0]])) == pytest.approx(15 * np.log(10) / 2)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("r2", Rows(None, np.full(3, 0.1), Regression())),
        ("r2", Rows(None, np.array([0.1, 0.1, 0.1, 5]), Regression(), weight=np.array([1.0, 1, 1, 0]))),
        ("roc_auc", Rows(None, np.array([1, 1, 1]), Classification(np.arange(2)))),
        ("roc_auc", Rows(None, np.array([0, 1, 1]), Classification(np.arange(3)))),
    ],
)
def test_an_undefined_score_is_nan_and_its_loss_still_ranks(name, rows):
    batch = np.stack([np.full_like(rows.targets, 1 / rows.task.width), rows.targets])
    assert np.isnan(rows.task.metric(name).score(rows, batch)).all()
    assert rows.task.metric(name).loss(rows, batch).argmin() == 1


def test_choosing_a_metric():
    assert Regression().metric(None).name == "rmse"
    assert Classification(np.arange(2)).metric().name == "log_loss"
    with pytest.raises(StacklabError, match="Did you mean 'rmse'"):
        Regression().metric("rsme")
    with pytest.raises(StacklabError, match="is for regression"):
        metric_from("mae", Rows(None, np.arange(2), Classification(np.arange(2))))
