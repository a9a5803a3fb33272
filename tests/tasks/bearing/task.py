from dataclasses import dataclass

import numpy as np
import pandas as pd

from stacklab.core.metrics import Metric
from stacklab.core.target import Target
from stacklab.core.task import Task, Usage


def arrows(degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def bearings(predictions):
    return np.degrees(np.arctan2(predictions[..., 1], predictions[..., 0])) % 360


def misses(rows, predictions):
    return np.abs((bearings(predictions) - rows.y + 180) % 360 - 180)


@dataclass(frozen=True)
class Arrow(Target):
    """An estimator with two outputs learns how far north and how far east the bearing points."""

    def encode(self, y, estimator=None):
        return arrows(y)

    def as_output(self, y):
        return arrows(y)

    def decode(self, output):
        return output.reshape(len(output), 1, 2)

    def output(self, estimator, X, **options):
        return self.decode(estimator.predict(X, **options))


class Bearing(Task):
    name = "bearing"
    metrics = (Metric("miss", "degrees off", "value", row_loss=misses),)
    usage = Usage(block="regression", meta_learners=("greedy", "average"), learners=("linear", "knn"))

    def target(self, y, scale="as_is", user=None):
        return Arrow()

    def targets(self, y):
        return arrows(y)

    def leading_targets(self, y):
        return arrows(y)

    def answers(self, predictions):
        return pd.DataFrame({"prediction": bearings(predictions)})


TASK = Bearing
