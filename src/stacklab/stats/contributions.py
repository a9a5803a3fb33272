"""What each learner adds to the headline stack."""

import pandas as pd

from stacklab.results.tables import RunResult
from stacklab.stats.paired import PairedDifference, compare_scores
from stacklab.stats.scores import on_test_rows, scores_by_split


def scores_without_each_learner(result: RunResult) -> pd.DataFrame:
    """The headline's test score, with a row per split and a column per learner left out."""
    scores = result.contributions.rename(columns={"learner": "method"})
    return scores_by_split(scores, on_test_rows(result.manifest.metric))


def contributions(result: RunResult) -> dict[str, PairedDifference]:
    """By learner: the stack without it minus the whole stack. A learner that helps makes the outcome `worse`."""
    manifest = result.manifest
    metric = on_test_rows(manifest.metric)
    whole = scores_by_split(result.scores, metric).reindex(columns=[manifest.headline])[manifest.headline]
    without = scores_without_each_learner(result)
    return {
        learner: compare_scores(without[learner], whole, result.splits, manifest.independent_splits, metric)
        for learner in without.columns
    }
