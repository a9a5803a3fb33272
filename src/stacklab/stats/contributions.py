"""What each learner adds to the headline stack."""

from stacklab.stats.paired import PairedDifference, compare_scores
from stacklab.stats.scores import method_scores, on_test_rows, scores_by_split
from stacklab.storage.tables import RunResult


def contributions(result: RunResult) -> dict[str, PairedDifference]:
    """By learner, the most helpful first: the whole stack's test score minus its score without that learner."""
    manifest = result.manifest
    metric = on_test_rows(manifest.metric)
    whole = method_scores(result.scores, manifest.headline, metric)
    without = scores_by_split(result.contributions.rename(columns={"learner": "method"}), metric)
    changes = {
        learner: compare_scores(whole, scores, result.splits, manifest.independent_splits, metric)
        for learner, scores in without.dropna(axis="columns", how="all").items()
    }
    return dict(sorted(changes.items(), key=lambda pair: -pair[1].gain))
