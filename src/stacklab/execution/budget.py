"""Fitting a stack's members within a number of seconds. This runs the fits; `scheduling` decides."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field

from stacklab.core.names import MOST_REPEATS
from stacklab.execution.ledger import Ledger
from stacklab.execution.timed_fits import Fits, Fitter
from stacklab.execution.unit_runner import UnitRunner
from stacklab.learners.amounts import Amounts
from stacklab.scheduling import decisions, portfolio, racing
from stacklab.scheduling.decisions import Attempt, Outcome, Pace
from stacklab.scheduling.workload import Workload, likely_pace
from stacklab.stacking.layers import FirstStage, fit_members
from stacklab.stacking.members import failures
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData

AmountsByLearner = dict[str, Amounts | None]
"""None stands for a learner that is left out."""

_UNITS_A_WORKER = 2
"""A batch has about so many, so that few workers are idle at its end."""
_WORTH_A_REPEAT = 0.08
"""With this weight, fitting a member again gains more than finishing one that seemed not to help."""


def fit_within(
    budget: float, spec: StackSpec, splits: list[SplitData], run: UnitRunner
) -> tuple[AmountsByLearner, Generator[tuple[int, FirstStage], None, None]]:
    """The amounts that the budget bought, and each split's members as `fit_members` gives them.

    The cache keeps the amounts, so the same command does the same work again, or finishes what a killed one began.
    """
    ledger = Ledger.opened(budget, spec, splits, run.cache, run.workers)
    stages = None if ledger.is_closed else _fit_layers(spec, splits, Fitter(run, ledger))
    amounts = {learner.name: ledger.amounts.get(learner.name) for learner in spec.learners}
    if stages is None:
        return amounts, fit_members(spec.within(amounts), splits, run)
    ledger.is_closed = True
    ledger.save()
    return amounts, (pair for pair in enumerate(stages))


def _fit_layers(spec: StackSpec, splits: list[SplitData], fitter: Fitter) -> list[FirstStage]:
    def workloads(depth: int, inputs: list[SplitData]) -> list[Workload]:
        return [
            Workload(each.for_rows(spec.sized_for), inputs, spec, fitter.run.workers) for each in spec.layers[depth]
        ]

    stages = [FirstStage(spec, data) for data in splits]
    for depth in range(len(spec.layers)):
        above = [work for higher in range(depth + 1, len(spec.layers)) for work in workloads(higher, splits)]
        works = workloads(depth, [stage.next_data() for stage in stages])
        if members := _LayerFitting(works, above, fitter, is_first=depth == 0).fit():
            for number, stage in enumerate(stages):
                stage.add_layer([pair for fits in members for pair in fits.done(number)])
    return stages


@dataclass
class _LayerFitting:
    """Spends one layer's part of the budget."""

    works: list[Workload]
    above: list[Workload]
    """The learners of the higher layers, which need time too."""
    fitter: Fitter
    is_first: bool
    fitted: dict[str, Fits] = field(default_factory=dict)
    tried: set[str] = field(default_factory=set)
    """The learners that have had a turn."""

    @property
    def ledger(self) -> Ledger:
        return self.fitter.ledger

    def fit(self) -> list[Fits]:
        """The learners that were fitted, in the layer's order."""
        self._resume()
        listed = [Fits(work) for work in self.works if not work.is_in_portfolio]
        members = [Fits(work) for work in self.works if work.is_in_portfolio]
        judge = racing.Judge.of(self.works[0].splits) if members else None
        leaders = members[:1] if judge else portfolio.leaders(members, self.ledger.left)
        leading = [fits.work for fits in listed + leaders]
        if portfolio.is_ample([Fits(work) for work in [*self._unfitted(leading), *self.above]], self.ledger.left):
            self._fit_whole([Fits(work) for work in self._unfitted(leading)])
        # The race gets as much time as one more learner would.
        self._take_turns(self._unfitted(leading), last=[fits.work for fits in members[1:2] if judge])
        self.ledger.set_aside = decisions.share_of(self.above, leading, self.ledger.left)
        if judge and self._sound:
            self._race(self._untried(members), judge)
        self._fit_whole(self._untried(members))
        for repeats in range(1, MOST_REPEATS):
            self._repeat([fits for fits in self._sound if (fits.amounts.repeats or 1) == repeats])
        for work in self._unfitted(self.works):
            if decisions.deserves_another_turn(work, self._likely_pace(work), self.ledger.left, self.ledger.budget):
                self._take_turn(work, later=[])
        self.ledger.set_aside = 0.0
        self._stand_in()
        return self._members

    def _resume(self) -> None:
        """Finish the learners whose amounts a killed run had settled. The cache has most of their fits."""
        settled = [Fits(work, own) for work in self.works if (own := self.ledger.amounts.get(work.name)) is not None]
        self.fitter.make(finishing=settled, gives_up_at=self.ledger.last_moment)
        self._keep_the_complete(settled)

    def _fit_whole(self, waiting: list[Fits]) -> None:
        """Fit as many as the time allows, in their order.

        Each batch finishes some and starts the next. So every worker stays busy, and no learner is finished before its
        first fits have shown that there is time for it.
        """
        started: list[Fits] = []
        while True:
            self._guess_paces(waiting, started)
            finishing, starting = portfolio.next_batch(started, waiting, self.ledger.left)
            if not finishing and not starting:
                return
            self._make_batch(finishing, starting, self.fitter.run.workers)
            waiting = [fits for fits in waiting if fits not in starting]
            started = [fits for fits in starting if fits.results and fits.missing]

    def _race(self, waiting: list[Fits], judge: racing.Judge) -> None:
        """Try members on one fold, and finish those that help. Then repeat the members that have weight."""
        started: list[Fits] = []
        at_once = math.ceil(_UNITS_A_WORKER * self.fitter.run.workers / len(self.works[0].splits[0].folds))
        while True:
            self._guess_paces(waiting, started)
            blend, weights = judge.blend([fits.first_held for fits in self._sound])
            gains = {fits: judge.best_share(blend, fits.first_held)[1] for fits in started if not fits.has_failed}
            finishing, trying = racing.next_batch(gains, waiting, self.ledger.left, at_once)
            if not finishing and not trying:
                break
            self._make_batch(finishing, trying, 1)
            waiting = [fits for fits in waiting if fits not in trying]
            started = [fits for fits in started + trying if fits.results and fits.missing and fits not in finishing]
        by_weight = sorted(zip(self._sound, weights, strict=True), key=lambda pair: -pair[1])
        self._repeat([fits for fits, weight in by_weight if weight >= _WORTH_A_REPEAT and not fits.amounts.repeats])

    def _repeat(self, members: list[Fits]) -> None:
        """Fit those that draw at random once more, with other seeds."""
        self._fit_whole([fits.once_more() for fits in members if fits.work.is_repeated])

    def _guess_paces(self, waiting: list[Fits], started: list[Fits]) -> None:
        for fits in (each for each in waiting if not each.results):
            fits.pace = self._likely_pace(fits.work, started)

    def _make_batch(self, finishing: list[Fits], starting: list[Fits], first_few: int) -> None:
        self._settle(finishing)
        longest = max(each.work.longest_fit(each.amounts, each.pace) for each in finishing + starting)
        wait = decisions.longest_wait(longest, self.ledger.left)
        self.fitter.make(finishing, starting, first_few, gives_up_at=self.ledger.last_moment, longest_wait=wait)
        self._keep_the_complete(finishing + starting)

    def _take_turns(self, works: list[Workload], last: list[Workload]) -> None:
        """Share the time by worth, and cut each learner's work to its share. The share of `last` is left over."""
        if not works:
            return
        needed = [work.name for work in works] if self._has_no_member else []
        admitted = decisions.admitted([*works, *self.above], needed, self.ledger.left)
        turns = decisions.in_turn_order([work for work in admitted if work in works])
        above = [each for each in admitted if each in self.above]
        for number, work in enumerate(turns):
            self._take_turn(work, later=[*turns[number + 1 :], *last, *above])

    def _stand_in(self) -> None:
        """While the layer has no member on some split, fit another learner, whatever the time."""
        while self._has_no_member and (unfitted := self._unfitted(self.works)):
            untried = [work for work in unfitted if work.name not in self.tried]
            self._take_turn(decisions.in_reserve_order(untried or unfitted)[0], later=[])

    def _take_turn(self, work: Workload, later: list[Workload]) -> None:
        self.tried.add(work.name)
        others = [each for each in self._unfitted(self.works) if each.name not in self.tried]
        turn = decisions.turn_of(
            work, later, self.ledger.left, self.ledger.budget, others if self._has_no_member else None
        )
        fits, attempts = None, list[Attempt]()
        while isinstance(step := decisions.next_step(work, turn, attempts, self.ledger.left), Amounts):
            if fits is None or step != fits.amounts:
                fits = Fits(work, step, fits.pace if fits else Pace())
                self.fitter.make(starting=[fits], gives_up_at=turn.attempts_end_at)
                if len(fits.results) < min(len(fits.units), work.workers):
                    return
            attempts.append(Attempt(step, fits.pace))
        if fits and step is Outcome.FINISH:
            self._settle([fits])
            self.fitter.make(finishing=[fits], gives_up_at=turn.gives_up_at)
            self._keep_the_complete([fits])

    def _settle(self, batch: list[Fits]) -> None:
        """From here on, a killed run goes on with these amounts."""
        self.ledger.amounts |= {fits.work.name: fits.amounts for fits in batch if fits.work.name not in self.fitted}
        self.ledger.save()

    def _keep_the_complete(self, batch: list[Fits]) -> None:
        for fits in batch:
            if not fits.missing:
                self.fitted[fits.work.name], self.ledger.amounts[fits.work.name] = fits, fits.amounts
            elif fits.work.name not in self.fitted:
                self.ledger.amounts.pop(fits.work.name, None)
        self.ledger.save()

    @property
    def _members(self) -> list[Fits]:
        return [self.fitted[work.name] for work in self.works if work.name in self.fitted]

    @property
    def _sound(self) -> list[Fits]:
        return [fits for fits in self._members if not fits.has_failed]

    def _untried(self, members: list[Fits]) -> list[Fits]:
        return [fits for fits in members if fits.work.name not in {*self.fitted, *self.tried}]

    def _unfitted(self, works: Sequence[Workload]) -> list[Workload]:
        return [work for work in works if work.name not in self.fitted]

    def _likely_pace(self, work: Workload, started: Sequence[Fits] = ()) -> Pace:
        return likely_pace(work, [(fits.work, fits.pace) for fits in [*self.fitted.values(), *started]])

    @property
    def _has_no_member(self) -> bool:
        """Whether some split lacks one. An extra layer may stay empty, unless all that was fitted in it failed."""
        if not self.fitted:
            return self.is_first
        splits = range(len(self.works[0].splits))
        return any(all(failures(fits.done(split)) for fits in self.fitted.values()) for split in splits)
