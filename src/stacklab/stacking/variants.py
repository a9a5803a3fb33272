"""Other versions of a split's test rows, which the same fitted stack predicts too."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stacklab.core.rows import Features, fingerprint
from stacklab.core.seeds import derive_seed


@dataclass(frozen=True, eq=False)
class Variants:
    """The first version is the unchanged rows, since a fast path's predictions differ slightly from the model's."""

    changes: dict[str, pd.DataFrame]
    """By name, the features that each later version replaces."""

    @classmethod
    def shuffled(cls, X: pd.DataFrame, features_by_column: Mapping[str, list[str]], seed: int) -> "Variants":
        """One for each column, with its values in a random order."""
        orders = (np.random.default_rng(derive_seed(seed, "shuffle", name)) for name in features_by_column)
        pairs = zip(features_by_column.items(), orders, strict=True)
        return cls({name: X[features].take(order.permutation(len(X))) for (name, features), order in pairs})

    def of(self, X: Features) -> Iterator[Features]:
        """Every version of these features. None stays None."""
        yield X
        for change in self.changes.values():
            yield None if X is None else _replaced(X, change)

    @cached_property
    def digest(self) -> str:
        return fingerprint(*self.changes.values())


def _replaced(X: pd.DataFrame, change: pd.DataFrame) -> pd.DataFrame:
    changed = X.copy(deep=False)
    for name in change.columns:
        changed[name] = change[name].array
    return changed
