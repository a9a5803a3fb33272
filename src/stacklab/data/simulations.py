"""The four simulations of Polley and van der Laan (2010). On each, the best possible R² is about 0.80."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from stacklab.core.errors import unknown_name

_SIGNALS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "sim_1": lambda x: -2.0 * (x < -3) + 2.55 * (x > -2) - 2.0 * (x > 0) + 4.0 * (x > 2) - 1.0 * (x > 3),
    "sim_2": lambda x: 6 + 0.4 * x - 0.36 * x**2 + 0.005 * x**3,
    "sim_3": lambda x: 2.83 * np.sin(np.pi * x / 2),
    "sim_4": lambda x: 4 * np.sin(3 * np.pi * x) * (x > 0),
}


def simulate(name: str, rows: int, seed: int) -> pd.DataFrame:
    if name not in _SIGNALS:
        raise unknown_name("data.simulation", name, _SIGNALS)
    # With a stream each, the first rows stay the same when more are asked for.
    positions, noise = np.random.default_rng(seed).spawn(2)
    x = positions.uniform(-4, 4, rows)
    return pd.DataFrame({"x": x, "y": _SIGNALS[name](x) + noise.standard_normal(rows)})
