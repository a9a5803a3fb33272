"""One text for each category, so that it stays the same category however a file or a DataFrame spells it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from stacklab.data.cells import cell_text
from stacklab.data.numbers import parse_numbers
from stacklab.data.table import tidy

_TRUTH = {"true": "True", "false": "False"}
_WHOLE_WITH_POINT = re.compile(r"^(-?\d+)\.0+$")
# Leading zeros belong to a code, and a float cannot hold so many digits.
_CODE = re.compile(r"0\d+|\d{16,}")


def category_texts(cells: Sequence[str], decimal: str) -> list[str]:
    """The cells in one spelling: 1.0 is 1, but 007 stays."""
    distinct = list(dict.fromkeys(filter(None, cells)))
    spelling = dict(zip(distinct, _spell(distinct, decimal), strict=True))
    return [spelling.get(cell, "") for cell in cells]


def _spell(distinct: list[str], decimal: str) -> list[str]:
    texts = [_WHOLE_WITH_POINT.sub(r"\1", tidy(cell)) for cell in distinct]
    values, unit = parse_numbers(texts, decimal)
    # Versions 1.1 and 1.10 are the same number but not the same category.
    if unit or not np.isfinite(values).all() or len(set(values)) < len(set(texts)):
        return texts
    return [text if _CODE.fullmatch(text) else cell_text(v) for text, v in zip(texts, values.tolist(), strict=True)]


def spell_truth_alike(texts: list[str]) -> list[str]:
    """R and Excel write TRUE, Python True and most others true."""
    if all(text.lower() in _TRUTH for text in set(texts) - {""}):
        return [_TRUTH.get(text.lower(), "") for text in texts]
    return texts


def alike_but_for_case(distinct: Collection[str]) -> list[str]:
    """The texts that have such a twin, side by side."""
    spellings = Counter(text.casefold() for text in distinct)
    return sorted(
        (text for text in distinct if spellings[text.casefold()] > 1), key=lambda text: (text.casefold(), text)
    )


def match_known(cells: Sequence[str], known: Sequence[str], decimal: str) -> list[str]:
    """The cells, spelled as the known categories are: 7 finds '007', and 'RED' finds 'red'."""
    exact = set(known)
    spelling = {cell: tidy(cell) for cell in set(cells)}
    if others := [cell for cell, text in spelling.items() if text and text not in exact]:
        by_key = {_loose_key(text, "."): text for text in reversed(known)}
        for cell in others:
            spelling[cell] = by_key.get(_loose_key(spelling[cell], decimal), spelling[cell])
    return [spelling[cell] for cell in cells]


def _loose_key(text: str, decimal: str) -> str | float:
    whole = _WHOLE_WITH_POINT.sub(r"\1", text)
    if whole.isdecimal() and len(whole) > 15:
        return whole
    (value,), unit = parse_numbers([whole], decimal)
    return text.casefold() if unit or np.isnan(value) else float(value)
