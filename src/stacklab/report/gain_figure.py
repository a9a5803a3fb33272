"""The gain by dataset and method, in one panel that fits a paper's column."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from stacklab.report.canvas import INK, STRIPE, add_axes, fitted, new_figure, widest
from stacklab.report.trend_figures import add_legend, legend_height, looks_of, squeeze_far_gains

COLUMN = 3.3 * 96
_TOP, _AXIS, _RIGHT = 4, 42, 12
_LOWEST_ROW, _A_MARK, _HIGHEST_ROW = 16, 5, 24


def gain_figure(baseline: str, table: pd.DataFrame, names: list[str], width: float | None = None) -> Figure:
    """A row for each dataset, the smallest first, with a mark and its 95% interval for each of `names`."""
    width, datasets = width or COLUMN, list(table["dataset"].unique())
    looks = looks_of([name for name in names if name in set(table["name"])])
    labels = [fitted(dataset, 0.35 * width) for dataset in datasets]
    left, row = widest(labels) + 10, np.clip(_A_MARK * (len(looks) + 1), _LOWEST_ROW, _HIGHEST_ROW)
    listed = "; ".join(f"{each.dataset}, {each.name}: {each.gain:+.1f}%" for each in table.itertuples())
    height = _TOP + row * len(datasets) + _AXIS + legend_height(looks, width)
    figure = new_figure(width, height, f"Dot plot of the gain over {baseline}: {listed}.")
    axes = add_axes(figure, left, _TOP, width - left - _RIGHT, row * len(datasets))
    for place, (name, look) in enumerate(looks.items(), start=1):
        own = table[table["name"] == name]
        heights = own["dataset"].map(datasets.index) - 0.5 + place / (len(looks) + 1)
        axes.hlines(heights, own["ci_low"], own["ci_high"], look["color"], lw=0.9)
        axes.plot(own["gain"], heights, ls="", **look)
    axes.axvline(0, color=INK, lw=0.75)
    axes.locator_params(axis="x", nbins=axes.bbox.width // 40, steps=[1, 2, 5, 10])
    axes.set(xlim=_limits(table), ylim=(len(datasets) - 0.5, -0.5))
    squeeze_far_gains(axes, "x", table["gain"])
    across = axes.get_yaxis_transform()
    axes.hlines(range(0, len(datasets), 2), 0, 1, STRIPE, lw=0.75 * row, transform=across, zorder=0)
    axes.set_yticks(range(len(datasets)), labels)
    axes.yaxis.grid(visible=False)
    axes.spines["left"].set_visible(False)
    axes.set_xlabel(f"gain over {fitted(baseline, width - left - 100)} (%)")
    add_legend(figure, looks, width)
    return figure


def _limits(table: pd.DataFrame) -> tuple[float, float]:
    """They hold zero and every gain. An interval that is far wider than the others runs off the plot."""
    ends = table[["ci_low", "ci_high"]].to_numpy().ravel()
    ends = ends[np.isfinite(ends)]
    reach = 3 * np.median(abs(ends)) if len(ends) else 0
    values = np.r_[0, table["gain"], ends.clip(-reach, reach)]
    values = values[np.isfinite(values)]
    margin = 0.05 * np.ptp(values) or 1.0
    return values.min() - margin, values.max() + margin
