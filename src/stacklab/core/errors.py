"""How the package tells users about their mistakes."""

import difflib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_MOST_NAMES_LISTED = 25


class StacklabError(ValueError):
    """A problem that the user can fix. The command prints its message and no traceback."""


class StacklabWarning(UserWarning):
    """Something that may make a result misleading, though the work can go on."""


def warn(message: str) -> None:
    warnings.warn(message, StacklabWarning, stacklevel=2)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Hold back all warnings. When the block ends, the list has each of stacklab's warnings once."""
    notices: list[str] = []
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield notices
    notices += dict.fromkeys(str(item.message) for item in caught or [] if item.category is StacklabWarning)


def unknown_name(what: str, name: object, valid: Iterable[object]) -> StacklabError:
    """The error for a mistyped name: it offers the nearest valid one, or else lists them."""
    return StacklabError(f"Unknown {what} '{name}'. {suggestion(name, valid)}".strip())


def suggestion(name: object, valid: Iterable[object]) -> str:
    """A sentence that offers the nearest valid name, or lists them."""
    by_folded_name = {str(option).casefold(): str(option) for option in valid}
    if nearest := difflib.get_close_matches(str(name).casefold(), by_folded_name, n=1):
        return f"Did you mean '{by_folded_name[nearest[0]]}'?"
    names = list(by_folded_name.values())
    more = ", ..." if len(names) > _MOST_NAMES_LISTED else "."
    return f"Choose from: {', '.join(names[:_MOST_NAMES_LISTED])}{more}" if names else ""


def describe(error: BaseException) -> str:
    """One line for an exception that came from someone else's code."""
    if isinstance(error, SystemExit):
        return f"It called sys.exit({error.code!r})."
    lines = str(error).strip().splitlines() or [""]
    return lines[0] if isinstance(error, StacklabError) else f"{type(error).__name__}: {lines[0]}"
