"""Small tables, and ways to save and load them."""

from pathlib import Path

import numpy as np
import pandas as pd

from stacklab.data.load import load_dataset
from stacklab.data.settings import DataSettings

ROWS = 30


def houses():
    random = np.random.default_rng(0)
    area = random.uniform(500, 3000, ROWS).round(2)
    area[[3, 9]] = np.nan
    return pd.DataFrame(
        {
            "area": area,
            "rooms": random.integers(1, 7, ROWS).astype(float),
            "city": random.choice(["Zürich", "São Paulo", "New York, NY", 'The "Hague"; NL'], ROWS),
            "change": random.normal(0, 3, ROWS).round(1),
            "price": random.uniform(90, 900, ROWS).round(2),
        }
    )


def cycle(cells):
    return (list(cells) * ROWS)[:ROWS]


def save(content, name="table.csv"):
    """Write a frame as CSV, a text as UTF-8, or bytes as they are."""
    text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return name


def load(path, target="price", **settings):
    return load_dataset(DataSettings.parse({"path": path, "target": target, **settings}, "data"), seed=0)


def load_with(columns, **settings):
    """The houses, with these columns added or replaced. Each list of cells is repeated to fill its column."""
    return load(save(houses().assign(**{name: cycle(cells) for name, cells in columns.items()})), **settings)


def assert_holds(dataset, table, target="price"):
    pd.testing.assert_frame_equal(dataset.rows.X, table.drop(columns=target), check_exact=True)
    rows = dataset.rows
    assert (rows.y if rows.task.labels is None else rows.task.labels[rows.y]).tolist() == table[target].tolist()
