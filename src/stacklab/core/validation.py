"""Typed settings, with errors in the user's terms."""

from collections.abc import Mapping
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from stacklab.core.errors import StacklabError, suggestion


class Section(BaseModel):
    """A block of the config. It is read-only and refuses keys that it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: object, where: str = "") -> Self:
        """Validate `values`, which stand under the dotted key `where`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
            raise StacklabError(_explain(problems[0], cls, [where] if where else [])) from None


def _explain(problem: Mapping[str, Any], root: type[BaseModel], prefix: list[str]) -> str:
    path = [str(part) for part in problem["loc"]]
    key = ".".join(prefix + path)
    if problem["type"] == "extra_forbidden":
        siblings = [".".join([*prefix, *path[:-1], name]) for name in _keys_beside(root, path)]
        return f"Unknown key '{key}'. {suggestion(key, siblings)}"
    if problem["type"] == "missing":
        return f"{key} needs a value."
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}".removeprefix(": ")
    return f"{key}={problem['input']} is not valid: {problem['msg'][0].lower()}{problem['msg'][1:]}."


def _keys_beside(section: type[BaseModel], path: list[str]) -> list[str]:
    for part in path[:-1]:
        if part in section.model_fields:  # Anything else is a user's own name in a mapping.
            section = _section_within(section.model_fields[part].annotation) or section
    return [field.alias or name for name, field in section.model_fields.items()]


def _section_within(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_within, get_args(annotation))), None)
