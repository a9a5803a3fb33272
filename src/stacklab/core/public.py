"""Gives a class the name under which users import it."""

from collections.abc import Callable
from typing import TypeVar

Class = TypeVar("Class", bound=type)


def exported_from(module: str) -> Callable[[Class], Class]:
    """Pickles and saved models then name that module, and go on loading when the file of the class moves."""

    def rename(kind: Class) -> Class:
        kind.__module__ = module
        return kind

    return rename
