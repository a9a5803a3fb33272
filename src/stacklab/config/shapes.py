"""An experiment's `by_shape`: keys that are set only for tables of a certain size or kind."""

from typing import Any, Literal

from pydantic import Field, NonNegativeInt

from stacklab.core.errors import StacklabError
from stacklab.core.validation import Section
from stacklab.data.dataset import Dataset


class ShapeRule(Section):
    """`set` holds keys as an experiment file has them."""

    above_rows: NonNegativeInt = 0
    has: Literal["text", "categories"] | None = None
    task: str | None = None
    set: dict[str, Any] = Field(default_factory=dict)

    def holds_for(self, dataset: Dataset) -> bool:
        schema = dataset.schema
        found = {None: True, "text": bool(schema.free_text), "categories": bool(schema.categories)}
        rows = dataset.settings.n_train if dataset.settings.simulation else len(dataset.rows)
        return rows > self.above_rows and found[self.has] and self.task in (None, dataset.rows.task.name)


def changes_for(rules: object, dataset: Dataset | None) -> list[dict[str, Any]]:
    """The changes of the rules that hold for this dataset, in the order of the rules."""
    if not isinstance(rules, list):
        raise StacklabError("by_shape must be a list of rules, such as [{above_rows: 5000, set: {folds: {k: 3}}}].")
    parsed = [ShapeRule.parse(rule, "by_shape") for rule in rules]
    if any("data" in rule.set for rule in parsed):
        raise StacklabError("by_shape cannot set a `data.` key, since it follows from the data.")
    return [rule.set for rule in parsed if dataset is not None and rule.holds_for(dataset)]


def changed_keys(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    """The dotted keys of `after` that are new or have another value."""
    keys = []
    for name, value in after.items():
        if isinstance(value, dict):
            keys += [f"{name}.{key}" for key in changed_keys(before.get(name) or {}, value)]
        elif value != before.get(name):
            keys.append(name)
    return keys
