"""Telling free text from categories."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from stacklab.data.columns.reading import Reading

# These scripts have no spaces, so a usual number of characters counts as a word.
_IDEOGRAPHS, _THAI_AND_ITS_NEIGHBOURS = "\u3040-\u9fff", "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_WORD = re.compile(
    rf"[{_IDEOGRAPHS}]{{1,2}}|[{_THAI_AND_ITS_NEIGHBOURS}]{{1,5}}|[^\s{_IDEOGRAPHS}{_THAI_AND_ITS_NEIGHBOURS}]+"
)
_FEWEST_WORDS = 3
_FEWEST_CELLS, _CELLS_SAMPLED = 20, 1000


def find_free_text(readings: Mapping[str, Reading], categorical: Collection[str] = ()) -> list[str]:
    """The columns whose cells have several words and mostly differ."""
    texts = (name for name, reading in readings.items() if reading.kind == "text" and name not in categorical)
    return [name for name in texts if not readings[name].column.declared_categorical and _is_free(readings[name])]


def _is_free(reading: Reading) -> bool:
    present = np.flatnonzero(~reading.gaps)
    cells = reading.values[np.random.default_rng(0).permutation(present)[:_CELLS_SAMPLED]]
    if len(cells) < _FEWEST_CELLS or 2 * len(pd.unique(cells)) <= len(cells):
        return False
    return bool(np.mean([len(_WORD.findall(text)) for text in cells]) >= _FEWEST_WORDS)
