"""The messages about a table give advice in the command's keys. This gives it in pandas' terms."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from stacklab.core.errors import StacklabError, collected_warnings, warn

_ADVICE = {
    "gap_marks": "Put NaN in the cells of X that are gaps.",
    "categorical": "To take each value as a category of its own, give that column of X the dtype 'category'.",
    "date_order": "Convert that column of X with pandas.to_datetime.",
    "decimal": "Convert that column of X to numbers.",
}
_KEY = re.compile(rf"\bdata\.({'|'.join(_ADVICE)})\b")
_BETWEEN_CLAUSES = re.compile(r"(?<=[.;]) (?=[A-Z']|data\.)")


@contextmanager
def in_terms_of_x() -> Iterator[None]:
    try:
        with collected_warnings() as notices:
            yield
    except StacklabError as error:
        raise StacklabError(_reworded(str(error))) from None
    for notice in notices:
        warn(_reworded(notice))


def _reworded(message: str) -> str:
    if not (keys := dict.fromkeys(_KEY.findall(message))):
        return message
    kept = " ".join(clause for clause in _BETWEEN_CLAUSES.split(message) if not _KEY.search(clause))
    return " ".join([re.sub(";$", ".", kept), *(_ADVICE[key] for key in keys)])
