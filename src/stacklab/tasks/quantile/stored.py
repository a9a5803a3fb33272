"""What a saved model may hold of this task."""

from stacklab.storage.parts import Part
from stacklab.tasks.quantile.meta_learners import PerQuantileSums
from stacklab.tasks.quantile.target import QuantileTarget
from stacklab.tasks.quantile.task import Quantiles

PARTS = {
    "quantile": Part(Quantiles, "labels"),
    "quantile_target": Part(QuantileTarget, "power centre spread highest width"),
    "per_quantile_sums": Part(PerQuantileSums, "labels coefficients"),
}
