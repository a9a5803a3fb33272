"""A learner that does less or more work than its definition asks for, because of a budget."""

from dataclasses import replace

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from stacklab.core.validation import Section
from stacklab.learners.conditions import active_part
from stacklab.learners.factory import Call, parse_calls
from stacklab.learners.learner import Learner
from stacklab.learners.space import Params

RATE = "learning_rate"


class Amounts(Section):
    """The limits that a budget puts on one learner. None means no limit."""

    trials: NonNegativeInt | None = None
    """With 0 there is no search, and the first start is fitted."""
    rounds: PositiveInt | None = None
    """The rounds of boosting, or the trees of a forest."""
    rate: PositiveFloat | None = None
    """A higher learning rate, which makes up for fewer rounds."""
    rows: PositiveInt | None = None
    """The rows in each fit."""
    repeats: PositiveInt | None = None
    """Each fit is made so often, with other seeds, and the predictions are averaged."""


def limited(learner: Learner, amounts: Amounts) -> Learner:
    """If the learner is to be approximated, pass its approximation."""
    estimator, search, limits = learner.estimator, learner.search, learner.limits
    assert isinstance(estimator.factory, Call)
    fixed = _parameters_fixed_by(amounts, learner)
    factory = replace(estimator.factory, arguments=estimator.factory.arguments | parse_calls(fixed))
    space = {name: values for name, values in search.space.items() if name not in fixed}
    search = replace(
        search,
        space={} if amounts.trials == 0 else space,
        trials=search.trials and _least(amounts.trials, search.trials),
        most_trials=_least(amounts.trials, search.most_trials),
    )
    return replace(
        learner,
        estimator=replace(estimator, factory=factory, fixed=estimator.fixed | fixed),
        search=search,
        limits=replace(limits, most_rows=_least(amounts.rows, limits.most_rows), repeats=amounts.repeats or 1),
        large=None,
    )


def _parameters_fixed_by(amounts: Amounts, learner: Learner) -> Params:
    first = next(iter(learner.starts_within(learner.space)), {})
    fixed = active_part(first, learner.space) if amounts.trials == 0 else {}
    limits = {learner.adapter.rounds: amounts.rounds, RATE: amounts.rate}
    return fixed | {name: value for name, value in limits.items() if name and value is not None}


def _least(*limits: int | None) -> int | None:
    return min(filter(None, limits), default=None)
