"""The values of a learner's `preprocess`. A recipe is a function that lists steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from stacklab.preprocessing.encoding import Encoder
from stacklab.preprocessing.step import Step
from stacklab.preprocessing.steps.as_given import AsGiven
from stacklab.preprocessing.steps.by_type import ByType
from stacklab.preprocessing.steps.category_frame import CategoryFrame
from stacklab.preprocessing.steps.codes import Codes
from stacklab.preprocessing.steps.crossing import Crossing
from stacklab.preprocessing.steps.fill_gaps import FillGaps
from stacklab.preprocessing.steps.indicators import Indicators
from stacklab.preprocessing.steps.indicators_or_codes import IndicatorsOrCodes
from stacklab.preprocessing.steps.indicators_or_means import IndicatorsOrMeans
from stacklab.preprocessing.steps.mark_gaps import MarkGaps
from stacklab.preprocessing.steps.plain_units import PlainUnits
from stacklab.preprocessing.steps.scaling import Scaling
from stacklab.preprocessing.steps.short_tails import ShortTails
from stacklab.preprocessing.steps.soft_limit import SoftLimit
from stacklab.preprocessing.steps.sparse_columns import SparseColumns
from stacklab.preprocessing.steps.sparse_indicators import SparseIndicators
from stacklab.preprocessing.steps.splines import WithSplines
from stacklab.preprocessing.steps.target_means import TargetMeans
from stacklab.preprocessing.steps.terms import Terms
from stacklab.preprocessing.steps.text_scores import TextScores


@dataclass(frozen=True)
class Needs:
    """What a learner and its table ask of any recipe."""

    unit_free: bool = False
    """Whether numbers of an extreme size are brought to an ordinary one."""
    in_place: bool = False
    """Whether each of the table's columns must keep its position."""
    free_text: Sequence[str] = ()
    """The columns that hold free text."""
    text_terms: int = 0
    """How many terms of each such column become features of their own."""
    as_categories: Sequence[str | int] = ()
    """The names or positions of columns whose numbers are categories."""


def scaled(needs: Needs) -> list[Step]:
    return [_by_type(needs, [Encoder([FillGaps(), Scaling()])], Indicators())]


def one_hot(needs: Needs) -> list[Step]:
    return [_by_type(needs, [_filled(needs)], Indicators())]


def ordinal(needs: Needs) -> list[Step]:
    return [_by_type(needs, [_filled(needs)], Codes())]


def target(needs: Needs) -> list[Step]:
    return [_by_type(needs, [_filled(needs), MarkGaps()], TargetMeans())]


def robust(needs: Needs) -> list[Step]:
    return [_by_type(needs, [_robustly_scaled(), MarkGaps()], IndicatorsOrMeans())]


def embedded(needs: Needs) -> list[Step]:
    return [_by_type(needs, [_robustly_scaled(), MarkGaps()], IndicatorsOrCodes())]


def native(needs: Needs) -> list[Step]:
    return [_codes_and_gaps(needs), CategoryFrame()]


def crossed(needs: Needs) -> list[Step]:
    return [_codes_and_gaps(needs), Crossing(), CategoryFrame()]


def sparse(needs: Needs) -> list[Step]:
    numbers = WithSplines(_robustly_scaled())
    return [ByType([numbers], SparseIndicators(), Terms(), needs.free_text, needs.as_categories)]


def none(needs: Needs) -> list[Step]:
    return [AsGiven()]


RECIPES: dict[str, Callable[[Needs], list[Step]]] = {
    recipe.__name__: recipe
    for recipe in (scaled, one_hot, ordinal, target, robust, embedded, native, crossed, sparse, none)
}
KEEPING_SPARSE: dict[str, list[Step]] = {"scaled": [SparseColumns(standardizes=True)], "one_hot": [SparseColumns()]}
"""The steps that stand in for a recipe where a sparse X has to stay sparse."""


def _by_type(needs: Needs, numbers: list[Step], categories: Step) -> Step:
    text = TextScores(needs.text_terms)
    return ByType(numbers, categories, text, needs.free_text, needs.as_categories, needs.in_place)


def _filled(needs: Needs) -> Step:
    return Encoder([FillGaps(), PlainUnits()]) if needs.unit_free else FillGaps()


def _robustly_scaled() -> Step:
    return Encoder([FillGaps(), ShortTails(), Scaling(), SoftLimit()])


def _codes_and_gaps(needs: Needs) -> Step:
    numbers = Encoder([PlainUnits()] if needs.unit_free else [])
    return _by_type(replace(needs, in_place=True), [numbers], Codes())
