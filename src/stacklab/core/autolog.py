"""Keeping a caller's `mlflow.autolog()` from logging a run for each of our thousands of fits."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext


@contextmanager
def without_autolog() -> Iterator[None]:
    """Pause MLflow's autologging, as a context or a decorator. It does not import MLflow if the program has not."""
    switch = sys.modules.get("mlflow.utils.autologging_utils")
    # MLflow's switch does not nest: the inner block's end would turn autologging on again.
    is_on = not getattr(switch, "_AUTOLOGGING_GLOBALLY_DISABLED", True)
    with switch.disable_autologging() if switch and is_on else nullcontext():
        yield
