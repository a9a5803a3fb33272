"""Gives each parameter in a definition its library's main name, so that an override finds the value it replaces."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from stacklab.core.task_folders import TASKS
from stacklab.learners.names import LIBRARIES, PATIENCE, main_names, two_names, under_main_names
from stacklab.learners.space import Params, laid_over_range

Shipped = Callable[[], list[dict[str, Any]]]
"""What the shipped files say under a definition's name. A user's overrides are merged into the same keys."""

STOPPING = "early_stopping"


def library_named_in(*definitions: Mapping[str, Any]) -> str | None:
    """The boosting library that all their `_target_`s come from, if there is one."""
    blocks = [block for each in definitions for block in (each, *map(each.get, TASKS)) if isinstance(block, dict)]
    packages = {str(block["_target_"]).partition(".")[0] for block in blocks if "_target_" in block}
    packages.discard("stacklab")  # A block may name our own subclass of the library's estimator.
    return packages.pop() if len(packages) == 1 and packages <= set(LIBRARIES) else None


def respelled(definition: dict[str, Any], library: str | None, where: str, shipped: Shipped) -> dict[str, Any]:
    """Where two keys set one parameter, a shipped one gives way to the user's. Two of the user's are refused."""
    speller = _Speller(library, where, shipped)
    top = speller.block(definition)
    fixed = _section(top, "params")
    blocks = {task: speller.block(block) for task in TASKS if isinstance(block := definition.get(task), dict)}
    return speller.not_hidden(top, fixed) | {task: speller.not_hidden(block, fixed) for task, block in blocks.items()}


@dataclass(frozen=True)
class _Speller:
    library: str | None
    where: str
    shipped: Shipped

    def block(self, block: Params) -> Params:
        """The top of a definition, or a task's block."""
        params, space = _section(block, "params"), _section(block, "space")
        sections = {"params": self._renamed(self._not_searched(params, space)), "space": self._renamed(space)}
        own = {key: value for key, value in block.items() if key == STOPPING}  # It is a name of LightGBM's too.
        renamed = self._renamed({key: value for key, value in block.items() if key != STOPPING}) | own
        renamed |= {key: section for key, section in sections.items() if isinstance(block.get(key), dict)}
        if isinstance(starts := block.get("start"), list) and all(isinstance(start, dict) for start in starts):
            renamed["start"] = [under_main_names(start, self.library, self.where) for start in starts]
        patience = (renamed | sections["params"]).get(PATIENCE)
        if own and patience not in (None, own[STOPPING]) and not self._is_shipped(STOPPING, own[STOPPING]):
            raise two_names(self.where, STOPPING, PATIENCE)
        return renamed

    def not_hidden(self, block: Params, fixed: Params) -> Params:
        """Move the user's arguments into the block's own `params`, where shipped `params` would override them."""
        hidden = [name for name in block if name in fixed and self._lies_beneath(fixed, name)]
        raised = {name: block[name] for name in hidden if not self._is_shipped(name, block[name])}
        own = {name: value for name, value in _section(block, "params").items() if value != fixed.get(name)}
        return block | {"params": _section(block, "params") | raised | own} if raised else block

    def _not_searched(self, params: Params, space: Params) -> Params:
        """Without the shipped values of parameters that the user has given a range."""
        ranges = {main_names(self.library).get(name, name): (name, own) for name, own in space.items() if own}
        both = [name for name in params if name in ranges]
        freed = [name for name in both if self._lies_beneath(params, name) and not self._is_shipped(*ranges[name])]
        return {name: value for name, value in params.items() if name not in freed}

    def _renamed(self, params: Params) -> Params:
        names = main_names(self.library)
        aliased = {names[name] for name in params if names.get(name, name) != name}
        beneath = {name: own for name, own in params.items() if name in aliased and self._lies_beneath(params, name)}
        users = {name: value for name, value in params.items() if name not in beneath}
        renamed = under_main_names(users, self.library, self.where)
        return renamed | {main: laid_over_range(main, value, renamed[main]) for main, value in beneath.items()}

    def _lies_beneath(self, mapping: Params, key: str) -> bool:
        """Whether the key's value comes from a shipped mapping. If it does, `mapping` has all the keys of that one."""
        return any(ours[key] == mapping[key] and ours.keys() <= mapping.keys() for ours in self._shipped_with(key))

    def _is_shipped(self, key: str, value: Any) -> bool:
        return any(ours[key] == value for ours in self._shipped_with(key))

    def _shipped_with(self, key: str) -> list[Params]:
        return [ours for definition in self.shipped() for ours in _mappings_in(definition) if key in ours]


def _section(block: Params, key: str) -> Params:
    return section if isinstance(section := block.get(key), dict) else {}


def _mappings_in(value: Any) -> list[Params]:
    return [value, *(each for item in value.values() for each in _mappings_in(item))] if isinstance(value, dict) else []
