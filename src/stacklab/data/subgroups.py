"""The columns of `data.subgroups`, by whose values the test scores are also given."""

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.data.columns.features import respell
from stacklab.data.columns.reader import ColumnReader
from stacklab.data.columns.table import Column
from stacklab.data.rows_kept import KeptRows
from stacklab.data.settings import DataSettings

GAP = "(gap)"
_MOST_NUMBERS, _MOST_LEVELS = 20, 200


def read_subgroups(kept: KeptRows, settings: DataSettings) -> dict[str, pd.Categorical]:
    """For each column, every row's level. The levels are in the order in which to show them."""
    subgroups = {}
    for column in (kept.table.column(name, "data.subgroups") for name in settings.subgroups):
        levels = _levels(column, kept.reader, column.name in settings.categorical)
        if len(levels.categories) > _MOST_LEVELS:
            raise StacklabError(
                f"data.subgroups: '{column.name}' has {len(levels.categories):,} values, and at most {_MOST_LEVELS} "
                "can be subgroups. Make a column with broader ones."
            )
        subgroups[column.name] = levels.add_categories(GAP).fillna(GAP) if levels.isna().any() else levels
    return subgroups


def _levels(column: Column, reader: ColumnReader, is_categorical: bool) -> pd.Categorical:
    """Dates are grouped by year, and numbers with many values by quartile."""
    reading = reader.infer(column)
    if reading.kind == "text" or is_categorical:
        return pd.Categorical(respell(reader.labels(column))[0].array())
    reading.refuse_if_in_doubt()
    values = pd.Series(reading.values)
    if reading.kind == "date":
        values = pd.to_datetime(values, unit="D").dt.year
    elif values.nunique() > _MOST_NUMBERS:
        cuts = np.unique(values.quantile([0.25, 0.5, 0.75], interpolation="lower"))
        bands = pd.cut(values, np.r_[-np.inf, cuts, np.inf]).cat.remove_unused_categories()
        ranges = values.groupby(bands, observed=True).agg(["min", "max"]).to_numpy()
        return pd.Categorical(bands).rename_categories(
            [" to ".join(dict.fromkeys(map(_text, ends))) for ends in ranges]
        )
    return pd.Categorical(values).rename_categories(_text)


def _text(value: float) -> str:
    return np.format_float_positional(value, 10, fractional=False, trim="-")
