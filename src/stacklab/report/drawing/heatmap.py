"""A square table of values from -1 to 1, as shades."""

import numpy as np
import pandas as pd

from stacklab.report.drawing.marks import (
    BLUE,
    INK,
    ORANGE,
    WHITE,
    Area,
    Drawing,
    Label,
    Mark,
    rectangle,
    shortened,
    widest,
)
from stacklab.stats.numbers import number

_LONGEST_NAME = 30
_GRID_WIDTH = 600
_LARGEST_CELL = 46
_DARK = 0.8


def heatmap(table: pd.DataFrame, row_title: str = "", column_title: str = "", *, contrast: float = 1) -> Drawing:
    """A `contrast` above 1 spreads the shades of values near 1, where correlations crowd."""
    names = [shortened(name, _LONGEST_NAME) for name in table.index]
    cell = min(_LARGEST_CELL, _GRID_WIDTH / len(names))
    left, side = widest(names) + (34 if row_title else 12), cell * len(names)
    upright = widest(names) < cell
    height = side + (24 if upright else widest(names) * 0.72 + 22) + (20 if column_title else 0)
    marks: list[Mark] = [Label(8, side / 2, row_title, angle=90), Label(left + side / 2, height - 10, column_title)]
    for position, name in enumerate(names):
        middle = cell * (position + 0.5)
        marks.append(Label(left - 7, middle, name, "end"))
        marks.append(Label(left + middle, side + 11, name, "middle" if upright else "end", angle=0 if upright else 45))
    for (row, column), value in np.ndenumerate(table.to_numpy()):
        shade = 0 if np.isnan(value) else min(abs(value), 1) ** contrast
        corner, text = (left + cell * column, cell * row), number(value, 2)
        hint = f"{table.index[row]}, {table.columns[column]}: {text}"
        marks.append(Area(rectangle(*corner, cell - 1, cell - 1), ORANGE if value < 0 else BLUE, shade, hint))
        centre = (corner[0] + cell / 2, corner[1] + cell / 2)
        marks.append(Label(*centre, text, colour=WHITE if shade > _DARK else INK, size=min(11, cell / 3)))
    return Drawing(left + side + 4, height, marks)
