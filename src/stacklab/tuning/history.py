"""A study's trials as plain data. A larger study replays them, and fits only the trials that are new."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stacklab.learners.calibration import Calibration
from stacklab.learners.evaluation import Evaluator, TrialPredictions
from stacklab.learners.learner import Configuration
from stacklab.learners.space import Params
from stacklab.tuning.trial import Trial


@dataclass(frozen=True, eq=False)
class History:
    """It has the predictions of only those trials that a larger study may still need."""

    records: dict[str, dict[str, Any]]
    """By the text of the parameters that the sampler proposed."""
    held: np.ndarray | None = None
    tests: np.ndarray | None = None
    """Means over the folds. Both arrays have a leading axis of trials."""

    @classmethod
    def of(cls, tried: dict[str, Trial], needed: list[Trial]) -> "History":
        predictions = list({id(each.predictions): each.predictions for each in needed if each.predictions}.values())
        places = {id(each): place for place, each in enumerate(predictions)}
        records = {key: _record(trial) | {"place": places.get(id(trial.predictions))} for key, trial in tried.items()}
        held, tests = [each.held for each in predictions], [np.mean(each.tests, axis=0) for each in predictions]
        return cls(records, np.array(held), np.array(tests))

    def replayed(self, params: Params, evaluator: Evaluator) -> Trial | None:
        if (record := self.records.get(repr(params))) is None:
            return None
        scored, stored, predictions = params | record["settled"], record["calibration"], None
        calibration = stored and replace(Calibration(**stored), shift=np.array(stored["shift"]))
        if (place := record["place"]) is not None and self.held is not None and self.tests is not None:
            predictions = TrialPredictions(scored, evaluator.held_rows, self.held[place], [self.tests[place]])
        return Trial(
            record["state"],
            params,
            scored,
            Configuration(scored if record["state"] == "failed" else evaluator.to_fit(scored), calibration),
            dict(record["losses"]),
            record["value"],
            predictions,
            seconds=record["seconds"],
            reported=dict(record["reported"]),
        )


def _record(trial: Trial) -> dict[str, Any]:
    calibration = trial.configuration.calibration
    return {
        "state": trial.state,
        "settled": {name: value for name, value in trial.scored.items() if trial.proposed.get(name, ...) is not value},
        "calibration": calibration and vars(calibration) | {"shift": calibration.shift.tolist()},
        "losses": list(trial.losses.items()),
        "reported": list(trial.reported.items()),
        "value": trial.value,
        "seconds": trial.seconds,
    }
