"""A square table whose cells are shaded by values from -1 to 1. A page lays it out as HTML, which fits any width."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure

from stacklab.report.canvas import BLUE, INK, ORANGE, add_axes, new_figure, shortened, widest
from stacklab.report.numbers import number
from stacklab.report.table import one_line

MOST_CELLS_A_SIDE = 20
_SHADES = LinearSegmentedColormap.from_list("signed", [ORANGE, "white", BLUE], N=255)
_NARROWEST_PAGE, _ROOM_FOR_NAMES, _WIDEST_DIGIT, _AROUND_A_CELL = 340, 84, 6.2, 6
_STEP = 50
"""The page's style has a rule for each multiple of this width."""


@dataclass(frozen=True)
class Heatmap:
    table: pd.DataFrame
    subject: str
    contrast: float = 1
    """Above 1, it spreads out the shades near 1, where most correlations are."""
    labels: np.ndarray | None = None
    """What the cells say in place of their values."""
    template: ClassVar = "heatmap.html"

    @cached_property
    def names(self) -> list[str]:
        return [shortened(name, 30) for name in self.table.index]

    @cached_property
    def texts(self) -> np.ndarray:
        return self.table.map(number, decimals=2).to_numpy() if self.labels is None else self.labels

    @cached_property
    def shades(self) -> np.ndarray:
        values = self.table.to_numpy()
        return np.nan_to_num(np.sign(values) * abs(values) ** self.contrast)

    def colours(self, row: int, column: int) -> tuple[str, str]:
        """Of the cell, and of its text."""
        shade = self.shades[row, column]
        return to_hex(_SHADES((shade + 1) / 2)), "#fff" if abs(shade) > 0.8 else INK

    @property
    def parts(self) -> list[list[int]]:
        """The columns, in parts that each fit the narrowest page."""
        most = max(1, (_NARROWEST_PAGE - _ROOM_FOR_NAMES) // self._cell_width)
        return [part.tolist() for part in np.array_split(range(len(self.names)), math.ceil(len(self.names) / most))]

    @property
    def width(self) -> int:
        """What it needs to be shown in one part."""
        return _STEP * math.ceil((_ROOM_FOR_NAMES + len(self.names) * self._cell_width) / _STEP)

    @property
    def description(self) -> str:
        return f"Heat map of {self.subject}, for {', '.join(self.table.index)}."

    @property
    def _cell_width(self) -> int:
        return math.ceil(_AROUND_A_CELL + _WIDEST_DIGIT * max(len(text) for text in self.texts.ravel()))

    def figure(self) -> Figure:
        """For a file."""
        table, names, count = self.table, self.names, len(self.names)
        side, margin = np.clip(600, 32 * count, (46 if self.labels is None else 72) * count), widest(names) + 36
        slant: dict = {} if widest(names) < side / count else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        height = side + (0.72 * margin if slant else 24) + 16 * bool(table.columns.name)
        figure = new_figure(margin + side + 4, height, self.description)
        axes, places = add_axes(figure, margin, 0, side, side), range(count)
        cells = axes.pcolor(places, places, self.shades, cmap=_SHADES, vmin=-1, vmax=1, edgecolors="white", lw=0.75)
        cells.set_urls([one_line(f"{row}, {column}") for row in table.index for column in table.columns])
        for (y, x), text in np.ndenumerate(self.texts):
            axes.text(x, y, text, ha="center", va="center_baseline", size=8.5, color=self.colours(y, x)[1])
        axes.set(xlabel=table.columns.name, ylabel=table.index.name, frame_on=False, ylim=(count - 0.5, -0.5))
        axes.set_xticks(places, names, **slant)
        axes.set_yticks(places, names)
        axes.tick_params(length=0, gridOn=False)
        return figure
