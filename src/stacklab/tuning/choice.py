"""Decides whether a trial clearly beats the first start. This affects which trial is fitted, not the search."""

from dataclasses import replace

import numpy as np

from stacklab.learners.evaluation import Evaluator, TrialPredictions

_BLOCKS_OF_ROWS = 12
"""The standard error comes from blocks of the held-out rows, since a metric such as ROC AUC has no loss per row."""


def beats_by_margin(evaluator: Evaluator, trial: TrialPredictions, start: TrialPredictions, margin: float) -> bool:
    """Whether the trial's gain on the start is over `margin` standard errors of their paired difference.

    On few rows, the best of many noisy trials can be worse on average than a setting that is known to be good.
    """
    gains = _losses_by_block(evaluator, start) - _losses_by_block(evaluator, trial)
    standard_error = gains.std(ddof=1) / np.sqrt(len(gains)) if len(gains) > 1 else 0.0
    return evaluator.loss(start) - evaluator.loss(trial) > margin * standard_error


def _losses_by_block(evaluator: Evaluator, trial: TrialPredictions) -> np.ndarray:
    """Blocks are needed because ROC AUC is no mean over rows. They interleave, as a table may be sorted by class."""
    rows, metric = trial.rows, evaluator.problem.metric
    blocks = (np.flatnonzero(rows.weight_or_ones)[first::_BLOCKS_OF_ROWS] for first in range(_BLOCKS_OF_ROWS))
    parts = [replace(trial, rows=rows.take(block), held=trial.held[block]) for block in blocks if len(block)]
    defined = [part for part in parts if np.isfinite(metric.score(part.rows, part.held[:, 0]))]
    return np.array([evaluator.loss(part) for part in (defined or parts)])
