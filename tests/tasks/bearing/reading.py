import numpy as np

from stacklab.data.target import TargetColumn

from .task import Bearing


def read(reading, reader, settings, categorical):
    rows, name = np.flatnonzero(~reading.gaps), reading.column.name
    return TargetColumn(name, rows, reading.values[rows] % 360, Bearing(np.array(["north", "east"])), f"bearing {name}")
