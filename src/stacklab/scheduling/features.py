"""How many columns a learner's preprocessing will make, and how long it will take."""

import math
from dataclasses import dataclass

from stacklab.core.rows import SharedFeatures
from stacklab.preprocessing.engineered.tables import Engineered
from stacklab.preprocessing.steps.indicators import MOST_INDICATORS
from stacklab.stacking.units import Unit

_ROWS_THAT_SHOW_THE_SHAPE = 5000

# Measured seconds: to set up, for 1,000 cells of each kind, and for the crossed columns of 1,000 rows.
_SETUP, _NUMBERS, _CATEGORIES, _TEXTS, _CROSSING = 0.002, 2e-5, 2e-4, 0.02, 0.008
_SETUP_OF_AN_ENGINEERED, _ENGINEERED = 3e-4, 5e-5

# Typical widths of what the steps make. An estimate needs them only roughly.
_MOST_TARGET_COLUMNS = 5
_MOST_LEVELS_WITH_INDICATORS = 6
_CROSSED_COLUMNS = 24
_ENTRIES_OF_A_SPLINE, _ENTRIES_OF_A_TEXT = 3, 25
_COST_OF_A_TERM = 0.1
"""A term's column is mostly zeros, so it costs this share of another column."""


@dataclass(frozen=True)
class Shape:
    """The kinds of a table's features."""

    numbers: int
    levels: dict[str, int]
    """About how many categories each text column has."""


def encoded_columns(unit: Unit) -> float:
    """The columns that preprocessing makes. A sparse row counts as wide as it has entries."""
    preprocessing, shape = unit.learner.preprocessing, _shape(unit.features)
    means, texts = min(_MOST_TARGET_COLUMNS, unit.rows.task.width), len(preprocessing.free_text)
    levels = [count for name, count in shape.levels.items() if name not in preprocessing.free_text]
    if preprocessing.recipe == "sparse":
        return _ENTRIES_OF_A_SPLINE * shape.numbers + len(levels) + _ENTRIES_OF_A_TEXT * texts
    indicators = sum(min(count, MOST_INDICATORS) for count in levels)
    native = len(levels) * unit.learner.adapter.columns_a_category
    added = {
        "scaled": indicators,
        "one_hot": indicators,
        "robust": sum(count if count <= _MOST_LEVELS_WITH_INDICATORS else means for count in levels),
        "embedded": sum(min(count, _MOST_LEVELS_WITH_INDICATORS) for count in levels),
        "native": native,
        "crossed": native + _CROSSED_COLUMNS + means * (len(levels) + shape.numbers / 2),
    }.get(preprocessing.recipe, len(levels))
    return (
        shape.numbers + added + _engineered_columns(unit) + texts * (means + _COST_OF_A_TERM * preprocessing.text_terms)
    )


def fitted_columns(unit: Unit) -> float:
    """The columns that reach the estimator, after any are hidden or screened out."""
    preprocessing = unit.learner.preprocessing
    visible = max(0.0, 1 - len(preprocessing.hidden) / unit.features.X.shape[1])
    return min(visible * encoded_columns(unit), preprocessing.screen or math.inf)


def encoding_seconds(unit: Unit, rows: float) -> float:
    preprocessing, shape = unit.learner.preprocessing, _shape(unit.features)
    cells = _NUMBERS * shape.numbers + _CATEGORIES * len(shape.levels) + _TEXTS * len(preprocessing.free_text)
    crossing = _CROSSING if preprocessing.recipe == "crossed" else 0.0
    columns = _engineered_columns(unit)
    return _SETUP + _SETUP_OF_AN_ENGINEERED * columns + rows / 1000 * (cells + crossing + _ENGINEERED * columns)


def _engineered_columns(unit: Unit) -> int:
    steps = (call.build({}) for call in unit.learner.preprocessing.first_steps)
    return sum(step.count_for(len(unit.rows)) for step in steps if isinstance(step, Engineered))


def _shape(features: SharedFeatures) -> Shape:
    if "shape" not in features.notes:
        texts = features.X.head(_ROWS_THAT_SHOW_THE_SHAPE).select_dtypes(exclude="number")
        features.notes["shape"] = Shape(features.X.shape[1] - texts.shape[1], texts.nunique().to_dict())
    return features.notes["shape"]
