"""Each column's Shapley value for one prediction, estimated from seeded permutations."""

import math
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

_STEPS_A_ROW, _MOST_PAIRS, _CELLS_AT_ONCE = 100, 8, 2_000_000

Predict = Callable[[pd.DataFrame], np.ndarray]
"""From features to numbers of shape (rows, width)."""


def typical_row(
    features: pd.DataFrame, features_by_column: Mapping[str, list[str]], free_text: list[str]
) -> pd.DataFrame:
    """Each column's median or commonest value. Free text is empty, since any text would be one row's own."""
    cells: dict[str, pd.Series] = {}
    for column, names in features_by_column.items():
        values = features[column]
        if column in free_text or values.isna().all():
            cells |= {name: features[name].iloc[:0].reindex([0]) for name in names}
        elif values.dtype.kind == "f" and len(names) == 1 and values.nunique() > 2:
            cells[column] = pd.Series([values.median()])
        else:  # A date's features have to be those of one day, and a flag has no value between its two.
            usual = values.quantile(0.5, "lower") if values.dtype.kind == "f" else values.mode()[0]
            cells |= {name: features[name][values == usual].iloc[:1].reset_index(drop=True) for name in names}
    return pd.DataFrame(cells)[list(features.columns)]


def effects(
    predict: Predict, rows: pd.DataFrame, explained: np.ndarray, background: pd.DataFrame, columns: list[list[str]]
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's base, and the effect of each column. They sum to the number at `explained` in the row's prediction.

    `columns` has the features of each. A walk goes from a background row to the row itself, one column at a time.
    Every row takes the same walks, and each walk is also taken backwards, which makes effects of pairs exact.
    """
    count, rng = len(columns), np.random.default_rng(0)
    pairs = len(background) * max(1, min(_MOST_PAIRS, _STEPS_A_ROW // (2 * count)) // len(background))
    forwards = np.array([rng.permutation(count) for _ in range(pairs)])
    turns, starts = np.r_[forwards, count - 1 - forwards], np.arange(2 * pairs) % len(background)
    own, at_starts = np.arange(len(rows)), predict(background)[:, explained].T
    at_ends, total = predict(rows)[own, explained], np.zeros((len(rows), count))
    at_once = math.ceil(_CELLS_AT_ONCE / (len(turns) * count * rows.shape[1]))
    for block in np.array_split(own, math.ceil(len(rows) / at_once)):
        shape = len(block), len(turns), count - 1
        between = np.zeros(shape)
        if count > 1:
            predicted = predict(_steps(rows.take(block), background, starts, turns, columns))
            between = predicted[np.arange(len(predicted)), explained[block].repeat(shape[1] * shape[2])].reshape(shape)
        first, last = at_starts[block][:, starts, None], np.broadcast_to(at_ends[block, None, None], (*shape[:2], 1))
        gains = np.diff(np.concatenate([first, between, last], axis=2))
        total[block] = np.take_along_axis(gains, turns[None], axis=2).mean(axis=1)
    return at_starts.mean(axis=1), total


def _steps(
    rows: pd.DataFrame, background: pd.DataFrame, starts: np.ndarray, turns: np.ndarray, columns: list[list[str]]
) -> pd.DataFrame:
    """By row, walk and step, the features between the two ends. `turns` has the step at which each column changes."""
    both, steps = pd.concat([background, rows], ignore_index=True), np.arange(len(columns) - 1)
    own, mixed = len(background) + np.arange(len(rows))[:, None, None], dict[str, object]()
    for names, turn in zip(columns, turns.T, strict=True):
        source = np.where(turn[:, None] <= steps, own, starts[:, None]).ravel()
        mixed |= {name: both[name].array.take(source) for name in names}
    return pd.DataFrame(mixed)[list(rows.columns)]
