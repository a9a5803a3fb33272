"""A config as MLflow params and a result as MLflow metrics, under keys that MLflow accepts."""

import hashlib
import json
import math
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from mlflow.entities import Metric, Param

from stacklab.core.names import SELECT_BEST
from stacklab.stats.diagnostics import importance
from stacklab.stats.parameters import chosen_by_learner, typical
from stacklab.stats.weights import learner_weights
from stacklab.storage.tables import RunResult
from stacklab.tracking.location import without_credentials

LONGEST_NAME = 250
LONGEST_TAG = 5000
_LONGEST_VALUE = 6000
_MOST_COLUMNS = 50
# Dots and slashes separate the parts of a key, so a part may hold neither.
_UNSAFE_IN_KEY = re.compile(r"[^\w\- ]")

_Entry = tuple[tuple[str, ...], float, int]
"""The parts of a metric's key, its value and its step."""


def config_params(config: dict[str, Any]) -> list[Param]:
    return [Param(safe_key(path, "."), _param_value(value)) for path, value in _leaves(config)]


def chosen_params(result: RunResult) -> list[Param]:
    """For each tuned parameter, the typical value that its studies chose."""
    chosen = {
        learner: {name: _rounded(typical(values)) for name, values in own.items()}
        for learner, own in chosen_by_learner(result).items()
        if own
    }
    return config_params({"chosen": chosen} if chosen else {})


def _rounded(value: Any) -> Any:
    return float(f"{value:.4g}") if isinstance(value, float) else value


def result_metrics(result: RunResult) -> list[Metric]:
    weights = learner_weights(result)
    scores = result.scores[result.scores["metric"] == f"{result.side}_{result.manifest.metric}"]
    leading = leading_metrics(scores.to_dict("records"), result.manifest.headline)
    return leading + _metrics([*_means(result, weights), *_series(result, weights)])


def leading_metrics(scores: Sequence[Mapping[Any, Any]], headline: str) -> list[Metric]:
    """The means of the headline and of `select_best` over the splits so far, from their rows of one metric.

    The UI leads with the metric that was logged first, and with its last step. So these go before every other, and
    their step counts the splits.
    """
    points = []
    for method, suffix in ((headline, ()), (SELECT_BEST, (SELECT_BEST,))):
        if own := [row for row in scores if row["method"] == method]:
            mean = pd.Series([row["value"] for row in own], dtype=float).mean()
            points.append((("all_splits", own[0]["metric"], *suffix), mean, len(own) - 1))
    return _metrics(points)


def split_metrics(step: int, scores: Iterable[Mapping[str, Any]], headline: str) -> list[Metric]:
    """One split's points of the series, from its rows of `scores`."""
    return _metrics(
        entry for row in scores for entry in _score(row["method"], row["metric"], row["value"], step, headline)
    )


def _metrics(points: Iterable[_Entry]) -> list[Metric]:
    now = int(time.time() * 1000)
    # MLflow stores infinity as the largest float, which would pass for a score.
    return [
        Metric(safe_key(path, "/"), float(value), now, step) for path, value, step in points if math.isfinite(value)
    ]


def shortened(text: str, limit: int) -> str:
    """Shorten the text. A digest at its end keeps different long texts different."""
    return text if len(text) <= limit else _with_digest(text, text, limit)


def _leaves(config: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in config.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*path, str(name)))
        else:
            yield (*path, str(name)), value


def _param_value(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return shortened(without_credentials(text), _LONGEST_VALUE)


def _means(result: RunResult, weights: pd.DataFrame) -> Iterator[_Entry]:
    means = result.summary[["method", "metric", "mean"]]
    for _, metric, mean in means[means["method"] == result.manifest.headline].itertuples(index=False):
        yield (metric,), mean, 0
    for method, metric, mean in means.itertuples(index=False):
        yield (metric, method), mean, 0
    for learner, mean in weights.groupby("learner")["weight"].mean().items():
        yield ("weight", learner), mean, 0
    for method, cuts in result.thresholds.groupby("method", sort=False)["threshold"]:
        yield ("threshold", str(method)), cuts.mean(), 0
    for column, mean in importance(result, result.manifest.headline).mean().head(_MOST_COLUMNS).items():
        yield ("importance", str(column)), mean, 0
    for learner, parameter, share in result.parameters.itertuples(index=False):
        yield ("parameter_importance", learner, parameter), share, 0


def _series(result: RunResult, weights: pd.DataFrame) -> Iterator[_Entry]:
    step = {split: index for index, split in enumerate(result.splits["split"])}
    for split, method, metric, value in result.scores[["split", "method", "metric", "value"]].itertuples(index=False):
        yield from _score(method, metric, value, step[split], result.manifest.headline)
    for split, learner, weight in weights[["split", "learner", "weight"]].itertuples(index=False):
        yield ("by_split", "weight", learner), weight, step[split]


def _score(method: str, metric: str, value: float, step: int, headline: str) -> Iterator[_Entry]:
    if metric.startswith("test_"):
        yield ("by_split", metric, method), value, step
        if method == headline:  # Without its name, so that the stacks of several runs share a chart.
            yield ("by_split", metric), value, step


def safe_key(parts: tuple[str, ...], separator: str) -> str:
    return shortened(separator.join(map(_safe_part, parts)), LONGEST_NAME)


def _safe_part(part: str) -> str:
    safe = _UNSAFE_IN_KEY.sub("_", part)
    return part if part and safe == part else _with_digest(safe, part, LONGEST_NAME)


def _with_digest(text: str, original: str, limit: int) -> str:
    suffix = "-" + hashlib.sha256(original.encode(errors="replace")).hexdigest()[:8]
    return text[: limit - len(suffix)] + suffix
