"""The parts of a saved model that are fitted steps of preprocessing."""

from stacklab.preprocessing.encoding import Encoder
from stacklab.preprocessing.engineered.arithmetic import Arithmetic
from stacklab.preprocessing.engineered.group_ratios import GroupRatios
from stacklab.preprocessing.engineered.subset_means import SubsetMeans
from stacklab.preprocessing.steps.as_given import AsGiven
from stacklab.preprocessing.steps.by_type import Joined
from stacklab.preprocessing.steps.category_frame import CategoryFrame
from stacklab.preprocessing.steps.codes import Codes
from stacklab.preprocessing.steps.crossing import Crossing
from stacklab.preprocessing.steps.drop_columns import DropColumns
from stacklab.preprocessing.steps.fill_gaps import FillGaps
from stacklab.preprocessing.steps.indicators import Indicators
from stacklab.preprocessing.steps.kernel_columns import KernelColumns
from stacklab.preprocessing.steps.mark_gaps import MarkGaps
from stacklab.preprocessing.steps.scaling import Scaling
from stacklab.preprocessing.steps.screen import Screen
from stacklab.preprocessing.steps.short_tails import ShortTails
from stacklab.preprocessing.steps.soft_limit import SoftLimit
from stacklab.preprocessing.steps.sparse_columns import SparseColumns
from stacklab.preprocessing.steps.sparse_indicators import SparseIndicators
from stacklab.preprocessing.steps.splines import WithSplines
from stacklab.preprocessing.steps.target_means import TargetMeans
from stacklab.preprocessing.steps.terms import Terms
from stacklab.preprocessing.steps.text_scores import TextScores
from stacklab.storage.parts import Part

PARTS = {
    "encoder": Part(Encoder, "steps"),
    "as_given": Part(AsGiven, "names"),
    "drop_columns": Part(DropColumns, "names"),
    "joined": Part(Joined, "names is_text numbers texts as_floats order"),
    "fill_gaps": Part(FillGaps, "fill"),
    "mark_gaps": Part(MarkGaps, "marked"),
    "scaling": Part(Scaling, "centre spread"),
    "short_tails": Part(ShortTails, "skewed lowest typical"),
    "soft_limit": Part(SoftLimit, "limit"),
    "with_splines": Part(WithSplines, "scaling knots"),
    "codes": Part(Codes, "categories"),
    "indicators": Part(Indicators, "categories"),
    "sparse_indicators": Part(SparseIndicators, "categories"),
    "target_means": Part(TargetMeans, "categories means"),
    "terms": Part(Terms, "hashes weights tokeniser"),
    "text_scores": Part(TextScores, "marked terms coefficients telling"),
    "crossing": Part(Crossing, "positions levels crossed keys tables"),
    "arithmetic": Part(Arithmetic, "positions formulas"),
    "group_ratios": Part(GroupRatios, "groups levels numbers means positive"),
    "subset_means": Part(SubsetMeans, "positions levels subsets keys means"),
    "category_frame": Part(CategoryFrame, "positions counts"),
    "screen": Part(Screen, "count kept"),
    "kernel_columns": Part(KernelColumns, "positions"),
    "sparse_columns": Part(SparseColumns, "standardizes spread"),
}
