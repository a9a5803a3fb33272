"""The `data.` keys."""

import codecs
import re
import shlex
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, ValidationInfo, field_validator, model_validator

from stacklab.core.validation import Section

DateOrder = Literal["day_first", "month_first", "year_first"]

TEXT_KEYS = frozenset(
    {
        "name",
        "path",
        "id",
        "test",
        "target",
        "event",
        "positive",
        "groups",
        "time",
        "weight",
        "sheet",
        "encoding",
        "separator",
        "decimal",
    }
)
"""Keys whose value on the command line is literal text, whatever it looks like."""
TEXT_LIST_KEYS = frozenset({"drop", "keep", "categorical", "text", "gap_marks", "subgroups"})
"""Keys whose value on the command line is a list of such texts."""

# A shell makes these characters awkward to type.
_CHARACTERS = {"comma": ",", "point": ".", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "pipe": "|"}


def list_override(key: str, name: str) -> str:
    """The override that puts one name in a list, quoted so that it can be pasted into a shell."""
    item = name if re.fullmatch(r"[^,'\"\[\]]+", name) and name != "null" else '"' + name.replace('"', '\\"') + '"'
    return shlex.quote(f"data.{key}=[{item}]")


class DataSettings(Section):
    """Which table to read, how, and what its columns are for. docs/data.md explains each key."""

    name: str | None = None

    builtin: str | None = None
    simulation: str | None = None
    path: str | None = None
    id: str | None = None
    test: str | None = None

    target: str | None = None
    task: str | None = None
    positive: str | None = None
    quantiles: list[Annotated[float, Field(gt=0, lt=1)]] | None = Field(default=None, min_length=1)
    event: str | None = None
    horizon: list[Annotated[float, Field(gt=0, allow_inf_nan=False)]] | None = Field(default=None, min_length=1)
    target_transform: Literal["log1p"] | None = None
    drop: list[str] = Field(default_factory=list)
    keep: list[str] = Field(default_factory=list)
    categorical: list[str] = Field(default_factory=list)
    text: list[str] | None = None
    groups: str | None = None
    time: str | None = None
    weight: str | None = None
    subgroups: list[str] = Field(default_factory=list)
    copies: Literal["together", "apart"] = "together"

    n_train: PositiveInt = 100
    n_test: PositiveInt = 10_000

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: DateOrder | None = None
    gap_marks: list[str] = Field(default_factory=list)

    max_megabytes: PositiveFloat = 500
    max_columns: PositiveInt = 25_000
    max_classes: PositiveInt = 200
    max_categories: PositiveInt = 20_000

    @field_validator(*TEXT_LIST_KEYS, mode="before")
    @classmethod
    def _as_list(cls, value: object, about: ValidationInfo) -> object:
        return (
            []
            if value is None and about.field_name != "text"
            else [value]
            if isinstance(value, str | int | float)
            else value
        )

    @field_validator("quantiles", "horizon", mode="before")
    @classmethod
    def _one_or_many(cls, levels: object) -> object:
        return [levels] if isinstance(levels, int | float) else levels

    @field_validator("positive", mode="before")
    @classmethod
    def _as_text(cls, label: object) -> object:
        return str(label) if isinstance(label, bool) else label

    @field_validator("target_transform", mode="before")
    @classmethod
    def _none_by_name(cls, value: object) -> object:
        return None if value == "none" else value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return None if name is None else codecs.lookup(name).name.removesuffix("-sig")
        except LookupError:
            raise ValueError(f"'{name}' is not an encoding. Usual ones are utf-8, utf-16 and cp1252.") from None

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        separator = given and _CHARACTERS.get(given, given)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError(f"'{given}' cannot separate cells. Give comma, semicolon, tab, space or one character.")
        return separator

    @field_validator("decimal")
    @classmethod
    def _point_or_comma(cls, given: str | None) -> str | None:
        mark = given and _CHARACTERS.get(given, given)
        if mark not in (None, ".", ","):
            raise ValueError(f"'{given}' is not a decimal mark. Give point or comma.")
        return mark

    @model_validator(mode="after")
    def _horizon_has_its_event(self) -> Self:
        if self.horizon and self.event is None:
            raise ValueError("data.horizon is for survival, which needs data.event: the column that tells the events.")
        return self

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = [key for key in ("path", "id", "builtin", "simulation") if getattr(self, key) is not None]
        if len(given) > 1:
            first, second = (f"data.{key}={getattr(self, key)}" for key in given[:2])
            remedy = {"path": "Add data=file to read the file.", "id": "Add data=openml to fetch it."}
            raise ValueError(f"{first} and {second} name two datasets. {remedy.get(given[0], 'Keep one.')}")
        return self
