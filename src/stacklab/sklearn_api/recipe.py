"""`estimators="best"`: the recipe of `experiment=best`, for the estimators."""

from dataclasses import dataclass
from typing import Any

from stacklab.core.paths import CONF
from stacklab.core.rows import Rows
from stacklab.learners.catalog import change_definition, look_up, merged, read_definitions, read_yaml
from stacklab.scheduling.portfolio import Order, order_for

BEST = "best"


@dataclass(frozen=True)
class Recipe:
    members: list[tuple[str, dict[str, Any]]]
    """Definitions, in the portfolio's order."""
    arguments: dict[str, Any]
    """What it puts in place of the constructor's defaults."""
    held_out: float | None
    """The share of the rows in its one fold, if it has no more."""


def is_recipe(estimators: Any) -> bool:
    return isinstance(estimators, str) and estimators == BEST


def recipe_for(rows: Rows) -> Recipe:
    keys = read_yaml(CONF / "experiment" / f"{BEST}.yaml")
    for rule in keys["by_shape"]:
        if len(rows) > rule.get("above_rows", 0) and rule.get("task") in (None, rows.task.name):
            keys = merged(keys, rule["set"])
    catalog = read_definitions("learner", None)
    for name, changes in keys["learner"].items():
        change_definition(catalog, name, changes)
    order = order_for([Order(**each) for each in keys["portfolio"]], len(rows))
    arguments = {
        "final_estimator": {"base": keys["meta"], **keys["meta_learner"][keys["meta"]]},
        "cv": keys["folds"]["k"],
        "test_predictions": keys["test_predictions"],
        "tuning": keys["defaults"][0]["override /tuning"],
    }
    held_out = keys["folds"]["test_size"] if keys["folds"].get("kind") == "holdout" else None
    return Recipe([(name, look_up(name, catalog, "learner")) for name in order], arguments, held_out)
