"""What a saved model may hold of this task."""

from stacklab.storage.parts import Part
from stacklab.tasks.regression.target import NumericTarget
from stacklab.tasks.regression.task import Regression

PARTS = {
    "regression": Part(Regression, "labels"),
    "numeric_target": Part(NumericTarget, "power centre spread highest"),
}
