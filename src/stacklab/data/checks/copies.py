"""Finds copies of a record: rows that are equal in every feature and the target, more often than chance allows."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

# Columns depend on each other in ways that the estimate of chance misses, so it has to be exceeded by far.
_TIMES_CHANCE = 10
_SIGNIFICANCE = 1e-6
_TIMES_ANY_OTHER_RECORD = 5
_UNLIKELY, _ALL_BUT_CERTAIN = 0.01, 0.99
_MOST_COLUMNS_VARIED = 12
_NEARLY_ALL = 0.999


def find_copies(features: pd.DataFrame, y: np.ndarray) -> np.ndarray | None:
    """For each row, a whole number that only its copies share. None if no row is a copy."""
    record = record_numbers(y, (cells.array for _, cells in features.items()))
    if record[-1] + 1 == len(record):
        return None
    _, first_rows, repeats = np.unique(record, return_index=True, return_counts=True)
    distinct = features.take(first_rows)
    columns = [pd.factorize(cells, use_na_sentinel=False)[0] for _, cells in distinct.items()]
    chance = _chance_of_a_twin(columns, pd.factorize(y[first_rows])[0], repeats)
    is_copied = _beyond_chance(chance, repeats > 1) & ~_is_the_blank_record(columns, repeats)
    if not is_copied.any():
        return None
    return pd.factorize(np.where(is_copied[record], first_rows[record], np.arange(len(record))))[0]


def record_numbers(y: np.ndarray, columns: Iterable[ExtensionArray | np.ndarray]) -> np.ndarray:
    """For each row, a whole number that equal rows share. They count up in the order of first appearance."""
    if np.diff(np.sort(y)).all():
        return np.arange(len(y))
    record = np.zeros(len(y), dtype=np.int64)
    undecided = np.arange(len(record))  # The rows that still have a twin. After a few columns they are few.
    for values in chain([y], columns):
        own = _combined(record[undecided], pd.factorize(values[undecided], use_na_sentinel=False)[0])
        record[undecided] = own + record.max() + 1
        if not len(undecided := undecided[np.bincount(own)[own] > 1]):
            break
    return pd.factorize(record)[0]


def _combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A whole number for each pair of codes."""
    return pd.factorize(first * (second.max() + 1) + second)[0]


def joined(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """The same groups, but those that hold copies of one record become one."""
    from scipy import sparse  # Slow to import, and most tables have no copies.

    links = sparse.csr_array((np.ones(len(groups)), (groups, copies)))
    return sparse.csgraph.connected_components(links @ links.T, directed=False)[1][groups]


def _chance_of_a_twin(columns: list[np.ndarray], target: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """For each distinct record, the probability that an unrelated row equals it."""
    columns = list({codes.tobytes(): codes for codes in columns}.values())  # A column given twice counts once.
    few_values_first = sorted(columns, key=lambda codes: codes.max())
    one_common_value_first = sorted(columns, key=lambda codes: -np.bincount(codes, repeats).max())
    orders = (few_values_first, few_values_first[::-1], one_common_value_first)
    twins = [_expected_twins([*order, target], repeats) for order in orders]
    near = _twins_from_near_twins([target, *few_values_first], repeats)
    # A record can lack near twins by luck. So the table's near twins are also shared out by how common each record is.
    commonness = sum(np.log(np.bincount(codes, repeats))[codes] for codes in [target, *columns])
    shares = np.exp(commonness - np.max(commonness))
    shared_out = max(map(np.sum, near)) * shares / shares.sum()
    return -np.expm1(-np.max([*twins, *near, shared_out], axis=0))


def _twins_from_near_twins(columns: list[np.ndarray], repeats: np.ndarray) -> list[np.ndarray]:
    """Estimate equal rows from nearly equal ones.

    For each of the first columns, this counts the rows that differ from a record in that column alone, and multiplies
    by the share of the record's own value.
    """
    factors = np.random.default_rng(0).integers(2**63, size=len(columns))
    digest = sum(codes * factor for codes, factor in zip(columns, factors, strict=True))
    estimates = []
    for codes, factor in zip(columns[:_MOST_COLUMNS_VARIED], factors, strict=False):
        alike, share = pd.factorize(digest - codes * factor)[0], np.bincount(codes, repeats)[codes] / repeats.sum()
        estimates.append((np.bincount(alike, repeats)[alike] - repeats) * share)
    return estimates


def _expected_twins(columns: Iterable[np.ndarray], repeats: np.ndarray) -> np.ndarray:
    """The number of rows that would equal each record by chance.

    It counts the other rows that agree in the first few columns, and multiplies by the shares of the record's remaining
    values. With no first column, that treats the columns as independent. Taking the largest such estimate allows for
    dependence.
    """
    rows = repeats.sum()
    expected = (rows - repeats).astype(float)
    alike = np.zeros(len(repeats), dtype=np.int64)
    for codes in columns:
        expected *= np.bincount(codes, repeats)[codes] / rows
        if alike.max() + 1 < _NEARLY_ALL * len(repeats):
            alike = _combined(alike, codes)
            expected = np.maximum(expected, np.bincount(alike, repeats)[alike] - repeats)
    return expected


def _beyond_chance(chance: np.ndarray, is_repeated: np.ndarray) -> np.ndarray:
    """Judge the repeats by the rare records. Copying repeats those as often as common ones, but chance does not."""
    from scipy import special

    rare = np.argsort(chance, kind="stable")[: np.count_nonzero(chance <= max(np.median(chance), _UNLIKELY))]
    found, expected = np.cumsum(is_repeated[rare]), np.cumsum(chance[rare])
    at_least_as_many = special.gammainc(np.maximum(found, 1), expected)  # Poisson's upper tail.
    stands_out = np.flatnonzero((found > _TIMES_CHANCE * expected) & (at_least_as_many < _SIGNIFICANCE))
    if not len(stands_out):
        return np.zeros_like(is_repeated)
    copied = found[stands_out[-1]] / (stands_out[-1] + 1)
    # A repeated record is a copy where that explains its twin better than chance does.
    return is_repeated & (chance * (1 - copied) < copied) & (chance < _ALL_BUT_CERTAIN)


def _is_the_blank_record(columns: list[np.ndarray], repeats: np.ndarray) -> np.ndarray:
    """Many customers who did nothing have the same row of zeros or gaps, and so will many new ones."""
    *others, commonest = np.argsort(repeats)
    if repeats[commonest] <= _TIMES_ANY_OTHER_RECORD * repeats[others].max(initial=1):
        return np.zeros(len(repeats), dtype=bool)
    is_usual = all(np.bincount(codes, repeats).argmax() == codes[commonest] for codes in columns)
    return (np.arange(len(repeats)) == commonest) & is_usual
