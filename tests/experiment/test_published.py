"""The runner against R's results."""

import json

import numpy as np
import pandas as pd
import pytest

from stacklab.core.errors import StacklabWarning
from tests.experiment.lab import REFERENCE, evaluate, score

BEST_SUBSET = json.loads((REFERENCE / "best_subset.json").read_text())


def weights(result, method):
    return result.weights[result.weights["method"] == method]["weight"].to_numpy()


def test_solari_ex1_gives_the_scores_weights_and_matrix_of_r():
    result = evaluate("experiment=solari_ex1", "n_jobs=1", "cache=false")
    scores = np.ravel([score(result, method) for method in ("linear", "tree", "stack_ols")])
    assert scores == pytest.approx([5.370071336, 4.938831874, 4.685084401], abs=1e-6)
    assert weights(result, "stack_ols") == pytest.approx([0.5354535028, 0.4662184982], abs=1e-6)
    [predictions] = result.predictions.values()
    for ours, file in ((predictions.oof, "exercise1_oof.csv"), (predictions.test_members, "exercise1_test.csv")):
        columns = ["row", "linear", "tree"]
        np.testing.assert_allclose(ours[columns], pd.read_csv(REFERENCE / file)[columns], rtol=0, atol=1e-6)


def test_best_subset_out_of_fold():
    result = evaluate("experiment=best_subset", "meta=[ols,nnls]", "n_jobs=1", "cache=false")
    members = np.ravel([score(result, f"subset_{size}") for size in range(1, 14)])
    assert members == pytest.approx(BEST_SUBSET["member_test_rmse"], abs=1e-6)
    for meta in ("ols", "nnls"):
        assert weights(result, f"stack_{meta}") == pytest.approx(BEST_SUBSET[f"loo_{meta}"]["weights"], abs=1e-5)
        assert score(result, f"stack_{meta}") == pytest.approx(BEST_SUBSET[f"loo_{meta}"]["test_rmse"], abs=1e-6)


def test_best_subset_in_sample_rewards_the_largest_and_gets_no_cv_score():
    with pytest.warns(StacklabWarning, match="In-sample"):
        result = evaluate("experiment=best_subset", "folds=in_sample", "meta=[ols,nnls]", "n_jobs=1")
    for method in ("stack_ols", "stack_nnls"):
        assert weights(result, method) == pytest.approx(BEST_SUBSET["in_sample_ols"]["weights"], abs=1e-6)
        assert score(result, method) == pytest.approx(BEST_SUBSET["in_sample_ols"]["test_rmse"], abs=1e-6)
    assert result.scores["metric"].str.startswith("test_").all()
