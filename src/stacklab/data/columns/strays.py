"""Text among a column's numbers or dates: limits such as <0.3, words such as `free`, codes, and slips."""

import re
from collections.abc import Sequence

from stacklab.data.columns.spelling import caseless_form

_WORDS_FOR_A_GAP = frozenset(
    {"unknown", "not known", "not available", "not applicable", "no data", "blank", "(blank)", "empty", "tbd", "n/k"}
)
_LIMIT = re.compile(r"(?:(?P<below>[<≤＜])|[>≥＞])=? *(?=.*\d)")
_CODE = re.compile(r"[A-Za-z][^$]*|\d+(?![KMB]$)[A-Z]{1,2}|\d{4,}-\d+")


def split_limits(cells: Sequence[str]) -> tuple[list[str], list[str]]:
    """The cells without a leading < or >, and for each cell that sign or an empty text."""
    matches = [_LIMIT.match(cell) for cell in cells]
    numbers = [cell[match.end() :] if match else cell for cell, match in zip(cells, matches, strict=True)]
    return numbers, [("<" if match["below"] else ">") if match else "" for match in matches]


def means_a_gap(cell: str) -> bool:
    return caseless_form(cell) in _WORDS_FOR_A_GAP


def is_word(cell: str) -> bool:
    return not any(map(str.isdigit, cell))


def are_codes(cells: Sequence[str]) -> bool:
    """Whether many are like the ticket A/5 21171 or the article 85123A, and so no amounts."""
    return 3 * sum(bool(_CODE.fullmatch(cell)) for cell in cells) > len(cells)
