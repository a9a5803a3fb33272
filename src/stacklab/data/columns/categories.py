"""One text for each category, so that it stays the same category however a file or a DataFrame spells it."""

import re
from collections.abc import Sequence

import numpy as np

from stacklab.data.columns.cells import cell_text
from stacklab.data.columns.numbers import parse_numbers
from stacklab.data.columns.spelling import case_has_meaning, caseless_form, plain_form
from stacklab.data.columns.table import tidy

_TRUTH = {"true": "True", "false": "False"}
_TRUTH_WORDS = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "0"], False
)
_INTERVAL = re.compile(r"[(\[][-+.\w]+, [-+.\w]+[)\]]")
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


def truth_of(text: str) -> bool | None:
    return _TRUTH_WORDS.get(text.lower())


def match_known(cells: Sequence[str], known: Sequence[str]) -> list[str]:
    """The cells, spelled as the known categories are: 7 finds '007', 'RED' finds 'red', and 1 finds 'True'."""
    exact = set(known)
    texts = [tidy(cell) for cell in cells]
    if exact.issuperset(filter(None, texts)):
        return texts
    by_key = {_loose_key(text, "."): text for text in reversed(known)}
    by_plain_form = {plain_form(text): text for text in reversed(known)}
    are_codes = _differ_in_case(known)
    by_truth = {truth_of(text): text for text in known}
    if None in by_truth or len(by_truth) < len(known):
        by_truth = {}

    def matched(text: str) -> str:
        if are_codes and case_has_meaning([text]):
            return by_plain_form.get(plain_form(text), text)
        # Both decimal marks are tried, since what the other rows show must not matter.
        found = by_key.get(_loose_key(text, ".")) or by_key.get(_loose_key(text, ","))
        return found or by_truth.get(truth_of(_WHOLE_WITH_POINT.sub(r"\1", text)), text)

    return [matched(text) if text and text not in exact else text for text in texts]


def _differ_in_case(known: Sequence[str]) -> bool:
    codes = {plain_form(text) for text in known if case_has_meaning([text])}
    return len({code.casefold() for code in codes}) < len(codes)


def _loose_key(text: str, decimal: str) -> str | float:
    whole = _WHOLE_WITH_POINT.sub(r"\1", text)
    if whole.isdecimal() and len(whole) > 15:
        return whole
    if _INTERVAL.fullmatch(text):  # One gap among intervals makes floats of their ends.
        return re.sub(r"\.0\b", "", text)
    (value,), unit = parse_numbers([whole], decimal)
    return caseless_form(text) if unit or np.isnan(value) else float(value)
