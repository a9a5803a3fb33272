"""A learner's preprocessing: a recipe, any steps of the user's, and the columns that the learner sees."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from stacklab.core.seeds import derive_seed
from stacklab.core.target import TargetScale
from stacklab.learners.factory import Call
from stacklab.preprocessing.encoding import Encoder
from stacklab.preprocessing.recipes import RECIPES, Needs
from stacklab.preprocessing.step import Output, Step
from stacklab.preprocessing.steps.drop_columns import DropColumns
from stacklab.preprocessing.steps.screen import Screen


@dataclass(frozen=True)
class Preprocessing:
    recipe: str = "none"
    first_steps: list[Call] = field(default_factory=list)
    """The steps that the definition lists before the recipe. Each fit builds its own."""
    target_scale: TargetScale = "as_is"
    unit_free: bool = False
    """Whether extreme features and targets are brought to an ordinary size, and weights to a mean of 1."""
    free_text: tuple[str, ...] = ()
    """The columns that hold free text."""
    text_terms: int = 0
    """How many terms of each such column become features of their own."""
    columns: list[str] | None = None
    drop: list[str] = field(default_factory=list)
    hidden: tuple[str, ...] = ()
    """The features that `columns` and `drop` keep from the learner."""
    screen: int | None = None
    """How many of the encoded features each fit keeps."""

    def encoder(self, in_place: bool = False, as_categories: Sequence[str | int] = (), seed: int = 0) -> Encoder:
        """All the steps, unfitted. The first two arguments are what the estimator's parameters ask for."""
        needs = Needs(self.unit_free, in_place, self.free_text, self.text_terms, as_categories)
        steps: list[Step] = [DropColumns(list(self.hidden))] if self.hidden else []
        steps += [call.build({}).seeded(derive_seed(seed, number)) for number, call in enumerate(self.first_steps)]
        steps += RECIPES[self.recipe](needs)
        if self.screen:
            steps.append(Screen(self.screen))
        return Encoder(steps)

    @property
    def output(self) -> Output | None:
        """The form in which the estimator gets its features."""
        return Encoder(RECIPES[self.recipe](Needs())).output
