"""The parts of a saved model that are fitted preprocessing."""

from stacklab.preprocessing.categories import Codes, Indicators, TargetMeans
from stacklab.preprocessing.crossing import Crossing
from stacklab.preprocessing.encoding import Encoder, KernelColumns, SparseColumns
from stacklab.preprocessing.native import NativeEncoder
from stacklab.preprocessing.scaling import RobustScaling, Scaling
from stacklab.preprocessing.selection import Selecting
from stacklab.preprocessing.wide import WideEncoder
from stacklab.preprocessing.words import Terms, TextScores
from stacklab.storage.parts import Part

_OF_ENCODERS = (
    "kind unit_free in_place free_text text_terms as_categories columns is_text fill marked scaling categories order"
)
PARTS = {
    "encoder": Part(Encoder, _OF_ENCODERS),
    "native_encoder": Part(NativeEncoder, f"{_OF_ENCODERS} crossing"),
    "wide_encoder": Part(WideEncoder, f"{_OF_ENCODERS} knots"),
    "kernel_columns": Part(KernelColumns, "kind columns order"),
    "sparse_columns": Part(SparseColumns, "kind columns scaling"),
    "selecting": Part(Selecting, "inner kind hidden screen kept"),
    "crossing": Part(Crossing, "levels crossed keys tables"),
    "terms": Part(Terms, "hashes weights tokeniser"),
    "text_scores": Part(TextScores, "marked terms coefficients telling"),
    "scaling": Part(Scaling, "centre spread"),
    "robust_scaling": Part(RobustScaling, "centre spread skewed tails"),
    "codes": Part(Codes, "categories"),
    "indicators": Part(Indicators, "categories"),
    "target_means": Part(TargetMeans, "categories means"),
}
