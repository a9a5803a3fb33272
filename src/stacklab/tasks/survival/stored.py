"""What a saved model may hold of this task."""

from stacklab.storage.parts import Part
from stacklab.tasks.survival.target import IntervalTarget, SurvivalTarget
from stacklab.tasks.survival.task import Survival

PARTS = {
    "survival": Part(Survival, "labels"),
    "survival_target": Part(SurvivalTarget, "horizons has_events"),
    "interval_target": Part(IntervalTarget, "horizons has_events ends"),
}
