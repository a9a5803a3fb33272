"""For each tuned learner, a table of what its studies chose, and a plot of the score against each parameter."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from stacklab.report.canvas import BLUE, GREY, ORANGE, shortened
from stacklab.report.numbers import MISSING, counted
from stacklab.report.panels import panel
from stacklab.report.table import TextTable
from stacklab.stats.parameters import Tried, chosen_by_learner, tried_by_learner, typical
from stacklab.stats.scores import metric_of_run
from stacklab.storage.tables import RunResult

_MOST_DOTS, _MOST_PLOTS, _FEWEST_TRIALS = 200, 6, 4


class Found(NamedTuple):
    learner: str
    extent: str
    table: TextTable
    figures: list[Figure]


def findings(result: RunResult) -> Iterator[Found]:
    shares = result.parameters.set_index(["learner", "parameter"])
    chosen = chosen_by_learner(result)
    for learner, tried in tried_by_learner(result.trials, result.manifest).items():
        if not chosen[learner]:
            continue
        rows = []
        for name, values in chosen[learner].items():
            share = shares["importance"].get((learner, name), np.nan)
            importance = MISSING if np.isnan(share) else f"{share:.0%}"
            rows.append([name, _searched(tried, name), _chosen(values, tried, name), importance])
        sizes = tried.trials.groupby(["split", "fold"]).size()
        plotted = [name for name in chosen[learner] if name in tried.distributions and sizes.max() >= _FEWEST_TRIALS]
        yield Found(
            learner,
            f"{counted(sizes.sum(), 'trial')} in {len(sizes):,} {'study' if len(sizes) == 1 else 'studies'}",
            TextTable(["parameter", "searched", "chosen", "importance"], rows, text_columns=3),
            [_figure(result, learner, tried, name) for name in plotted[:_MOST_PLOTS]],
        )


def _searched(tried: Tried, name: str) -> str:
    own: Any = tried.distributions.get(name)
    if own is None:
        return "follows from the fits"
    if tried.is_categorical(name):
        return shortened(", ".join(own.choices))
    return f"{_shown(own.low)} to {_shown(own.high)}{', log scale' if own.log else ''}"


def _chosen(values: pd.Series, tried: Tried, name: str) -> str:
    usual = typical(values)
    if values.astype(str).nunique() == 1:
        return _shown(usual)
    if isinstance(usual, str):
        return f"{shortened(usual, 40)}, in {(values == usual).sum()} of {len(values)}"
    numbers = [value for value in values if not isinstance(value, str)]
    low, high = np.quantile(numbers, [0.25, 0.75], method="nearest")
    return f"{_shown(usual)} (middle half {_shown(low)} to {_shown(high)})"


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return shortened(value, 40)
    return f"{value:.3g}" if value % 1 and abs(value) < 1000 else f"{value:,.0f}"


def _figure(result: RunResult, learner: str, tried: Tried, name: str) -> Figure:
    metric, trials, values = metric_of_run(result), tried.trials, tried.values(name)
    scores = trials["value"].astype(float).where(trials["state"] == "complete")
    losses = -scores if metric.higher_is_better else scores
    behind = losses - losses.groupby([trials["split"], trials["fold"]]).transform("min")
    figure, axes = panel(f"{learner}: {name}", shortened(name, 30), f"{metric.label} behind the best", 176, 150)
    own: Any = tried.distributions[name]
    rng, shown = np.random.default_rng(0), values.dropna()
    if tried.is_categorical(name):
        places = shown.map(own.choices.index) + rng.uniform(-0.2, 0.2, len(shown))
        axes.set_xticks(
            range(len(own.choices)), [shortened(each, max(4, 28 // len(own.choices))) for each in own.choices]
        )
    else:
        places = shown.astype(float)
        if own.log and own.high > own.low:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
            ticks = [float(f"{tick:.1g}") for tick in np.geomspace(own.low, own.high, 4)]
            axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    places = places.iloc[rng.permutation(len(places))[:_MOST_DOTS]]
    behind, is_chosen = behind[places.index], trials["chosen"].astype(bool)[places.index]
    # A few very poor trials would press all the others onto the axis.
    top = 1.1 * (behind.quantile(0.9) if behind.count() and behind.quantile(0.9) > 0 else behind.max() or 1.0)
    top = top if np.isfinite(top) else 1.0
    axes.plot(places[behind.isna()], np.full(behind.isna().sum(), 1.12 * top), "|", color=GREY, alpha=0.5, mew=1)
    for side, colour in ((~is_chosen, BLUE), (is_chosen, ORANGE)):
        axes.plot(places[side], behind[side].clip(upper=top), "o", color=colour, markersize=3.5, alpha=0.6, mew=0)
    axes.set_ylim(-0.06 * top, 1.2 * top)
    return figure
