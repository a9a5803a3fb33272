"""What every step and every recipe must do."""

import pkgutil
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from stacklab.core.rows import Rows, take_features
from stacklab.preprocessing import steps
from stacklab.preprocessing.encoding import Encoder
from stacklab.preprocessing.engineered import STEPS
from stacklab.preprocessing.recipes import KEEPING_SPARSE, RECIPES, Needs
from stacklab.preprocessing.step import Output, Step
from stacklab.preprocessing.steps.drop_columns import DropColumns
from stacklab.preprocessing.steps.kernel_columns import KernelColumns
from stacklab.preprocessing.steps.screen import Screen
from stacklab.storage.models import from_written, to_written
from stacklab.tasks.regression.task import Regression

RECORDS, COPIES = 200, 3
NEEDS = Needs(unit_free=True, free_text=["note"], text_terms=2)


def messy(count, seed):
    rng = np.random.default_rng(seed)
    words = [f"word{number}" for number in range(300)]
    columns = {
        "town": pd.Series(rng.choice(["Ås", "Bø", None, f"only in {seed}"], count), dtype="str"),
        "size": np.where(rng.random(count) < 0.2, np.nan, rng.lognormal(size=count)),
        "shop": rng.integers(100, size=count).astype(str),
        "note": [" ".join(rng.choice(words, 5)) for _ in range(count)],
        "day": rng.integers(40, size=count) + 1e9,
        "constant": 1.0,
    }
    return pd.DataFrame(columns)


def as_sparse(table):
    return sparse.csr_array(table[["size", "day"]].to_numpy())


def as_kernel(table):
    return pd.DataFrame(np.add.outer(table["day"].to_numpy(), np.arange(RECORDS * COPIES)))


class Case(NamedTuple):
    steps: list[Step]
    form: object = pd.DataFrame
    """It makes the steps' input from a messy table."""


CASES = {name: Case(recipe(NEEDS)) for name, recipe in RECIPES.items()} | {
    "in_place": Case(RECIPES["robust"](replace(NEEDS, in_place=True, as_categories=["day"]))),
    "fewer_columns": Case([DropColumns(["day"]), *RECIPES["native"](NEEDS), Screen(4)]),
    "stays_sparse": Case(KEEPING_SPARSE["scaled"], as_sparse),
    "kernel": Case([KernelColumns()], as_kernel),
    "engineered": Case([*(step(count=12) for step in STEPS.values()), *RECIPES["crossed"](NEEDS)]),
    "chosen_subsets": Case([STEPS["subset_means"](count=8, tries=6), *RECIPES["robust"](NEEDS)]),
}
"""A step that no recipe lists needs a case of its own here."""
each_case = pytest.mark.parametrize("case", CASES)


@cache
def fitted(case):
    """The target is noise. Each record is there three times, with the same noise, and its copies are one group."""
    groups = np.tile(np.arange(RECORDS), COPIES)
    X = CASES[case].form(messy(RECORDS, seed=0).take(groups).reset_index(drop=True))
    rows = Rows(X, np.random.default_rng(1).normal(size=RECORDS)[groups], Regression(), groups=groups)
    return rows, *Encoder(CASES[case].steps).fit(rows)


def new_rows(case):
    return CASES[case].form(messy(6, seed=2))


def numbers(X):
    return X.toarray() if sparse.issparse(X) else pd.DataFrame(X).select_dtypes(["number", "category"]).to_numpy(float)


def files_of(value):
    if isinstance(value, list):
        return {file for item in value for file in files_of(item)}
    if not isinstance(value, Step):
        return set()
    return {type(value).__module__.rpartition(".")[2]} | files_of(list(vars(value).values()))


def test_every_step_is_in_a_case():
    used = files_of([[CASES[case].steps, fitted(case)[1]] for case in CASES])
    assert {module.name for module in pkgutil.iter_modules(steps.__path__)} <= used


@each_case
def test_a_row_does_not_depend_on_its_batch(case):
    encoder, X = fitted(case)[1], new_rows(case)
    alone = [numbers(encoder.transform(take_features(X, np.array([row])))) for row in range(X.shape[0])]
    assert_array_equal(np.vstack(alone), numbers(encoder.transform(X)))


@each_case
def test_many_rows_are_encoded_the_same_by_blocks(case, monkeypatch):
    monkeypatch.setattr("stacklab.core.rows._ROWS_AT_ONCE", 4)
    encoder, X = fitted(case)[1], new_rows(case)
    by_blocks, at_once = encoder.transform_by_blocks(X), encoder.transform(X)
    assert type(by_blocks) is type(at_once)
    assert_array_equal(numbers(by_blocks), numbers(at_once))


@each_case
def test_it_describes_its_output(case):
    _, encoder, of_fitting_rows = fitted(case)
    of_new_rows = encoder.transform(new_rows(case))
    assert of_new_rows.shape[1] == of_fitting_rows.shape[1]
    assert len(set(encoder.names)) == (0 if case == "kernel" else of_new_rows.shape[1])
    assert encoder.output is Encoder(CASES[case].steps).output
    forms = {Output.ARRAY: np.ndarray, Output.FRAME: pd.DataFrame, Output.SPARSE: sparse.csr_array}
    assert isinstance(of_new_rows, forms.get(encoder.output, object))
    if encoder.output is Output.FRAME:
        assert encoder.categorical == list(of_new_rows.select_dtypes("category").columns)


@each_case
def test_it_survives_the_written_form_and_names_no_class_of_ours(case):
    encoder, X = fitted(case)[1], new_rows(case)
    copy = from_written(skops.io.loads(skops.io.dumps(to_written(encoder))))  # It would refuse an unknown class.
    assert_array_equal(numbers(copy.transform(X)), numbers(encoder.transform(X)))
    assert (copy.names, copy.categorical, copy.output) == (encoder.names, encoder.categorical, encoder.output)


@each_case
def test_no_column_tells_a_fitting_row_its_own_target(case):
    """A leak gives a correlation of 0.4 or more. By chance, the largest of hundreds is about 0.25."""
    rows, _, X = fitted(case)
    columns = np.nan_to_num(numbers(X))
    columns = columns[:, np.ptp(columns, axis=0) > 0]
    correlations = ((columns - columns.mean(axis=0)) / columns.std(axis=0)).T @ rows.y / rows.y.std() / len(rows)
    assert correlations.max() < 0.33


@pytest.mark.parametrize("case", ["scaled", "ordinal", "sparse"])
def test_columns_that_ignore_the_target_are_the_same_for_fitting_rows_and_new_ones(case):
    rows, encoder, X = fitted(case)
    plain = ["(score" not in name for name in encoder.names]
    assert_allclose(numbers(X)[:, plain], numbers(encoder.transform(rows.X))[:, plain])
