"""The written form of a fitted stack: nested dicts that name no class of ours, around the fitted estimators.

Each of our parts is a dict with the key `part` and the fields below. A class can move or be renamed freely. A field
that is added needs a default on its class, which is what models without it get. Any other change raises the version.
"""

from typing import Any

from stacklab.core.classification import Classification, ClassTarget
from stacklab.core.quantiles import Quantiles, QuantileTarget
from stacklab.core.regression import NumericTarget, Regression
from stacklab.learners.calibration import Calibration
from stacklab.learners.categories import Codes, Indicators, TargetMeans
from stacklab.learners.crossing import Crossing
from stacklab.learners.encoding import Encoder
from stacklab.learners.model import Model
from stacklab.learners.native import NativeEncoder
from stacklab.learners.scaling import RobustScaling, Scaling
from stacklab.learners.selection import Selecting
from stacklab.learners.wide import WideEncoder
from stacklab.learners.words import Terms, TextScores
from stacklab.stacking.combining import Combiner
from stacklab.stacking.fitted import FittedStack
from stacklab.stacking.members import FittedLayer
from stacklab.stacking.meta.base import WeightedSum
from stacklab.stacking.meta.estimator import EstimatorBlend
from stacklab.stacking.meta.logistic import LogisticBlend
from stacklab.stacking.meta.per_class import ModelTrees, PerClassSums
from stacklab.stacking.meta.per_quantile import PerQuantileSums
from stacklab.stacking.meta.pool import WeightedProduct

MODEL_FORMAT_VERSION = 3

_OF_ENCODERS = (
    "kind unit_free in_place free_text text_terms as_categories columns is_text fill marked scaling categories order"
)
PARTS: dict[str, tuple[type, str]] = {
    "stack": (FittedStack, "layers combiner passthrough task every_layer"),
    "regression": (Regression, "labels"),
    "classification": (Classification, "labels positive cut on_a_tie"),
    "quantile": (Quantiles, "labels"),
    "layer": (FittedLayer, "fits member_output"),
    "model": (Model, "encoder target estimator calibration takes_raw settled predict_options"),
    "numeric_target": (NumericTarget, "power centre spread highest"),
    "quantile_target": (QuantileTarget, "power centre spread highest width"),
    "class_target": (ClassTarget, "classes present"),
    "calibration": (Calibration, "from_scores slope shift"),
    "encoder": (Encoder, _OF_ENCODERS),
    "native_encoder": (NativeEncoder, f"{_OF_ENCODERS} crossing"),
    "wide_encoder": (WideEncoder, f"{_OF_ENCODERS} knots"),
    "selecting": (Selecting, "inner kind hidden screen kept"),
    "crossing": (Crossing, "levels crossed keys tables"),
    "terms": (Terms, "hashes weights tokeniser"),
    "text_scores": (TextScores, "marked terms coefficients telling"),
    "scaling": (Scaling, "centre spread"),
    "robust_scaling": (RobustScaling, "centre spread skewed tails"),
    "codes": (Codes, "categories"),
    "indicators": (Indicators, "categories"),
    "target_means": (TargetMeans, "categories means"),
    "combiner": (Combiner, "blend members encoder"),
    "weighted_sum": (WeightedSum, "coefficients intercept"),
    "weighted_product": (WeightedProduct, "coefficients"),
    "per_quantile_sums": (PerQuantileSums, "labels coefficients"),
    "logistic": (LogisticBlend, "target coefficients"),
    "per_class_sums": (PerClassSums, "labels coefficients"),
    "model_trees": (ModelTrees, "root trees corrections"),
    "estimator_blend": (EstimatorBlend, "model task"),
}
_NAMES = {kind: name for name, (kind, _) in PARTS.items()}


def to_written(value: Any) -> Any:
    if isinstance(value, list):
        return [to_written(item) for item in value]
    if (name := _NAMES.get(type(value))) is None:
        return value
    if unlisted := vars(value).keys() - PARTS[name][1].split():
        raise TypeError(f"The model format has no field {unlisted} in a {name}.")
    return {"part": name, **{field: to_written(item) for field, item in vars(value).items()}}


def from_written(value: Any) -> Any:
    if isinstance(value, list):
        return [from_written(item) for item in value]
    if not isinstance(value, dict) or "part" not in value:
        return value
    part: Any = object.__new__(PARTS[value["part"]][0])
    vars(part).update({field: from_written(item) for field, item in value.items() if field != "part"})
    return part
