"""Reading the command line's overrides, and expanding a sweep."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Quote, QuotedString
from hydra.core.override_parser.types import Override as HydraOverride
from hydra.errors import HydraException

from stacklab.core.errors import StacklabError
from stacklab.data.settings import TEXT_KEYS, TEXT_LIST_KEYS
from stacklab.learners.catalog import config_files
from stacklab.learners.written_ranges import as_keys

GROUPS = ("experiment", "data", "splits", "folds", "tuning", "executor")

# Hydra's grammar refuses much that a path or a column's name may hold, so these values bypass it.
_TEXT = {"name", "output", "tracking.uri", "tracking.experiment", "splits.path", "executor.address"}
_TEXT |= {f"data.{key}" for key in TEXT_KEYS}
_TEXT_LISTS = {f"data.{key}" for key in TEXT_LIST_KEYS}
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ITEM = re.compile(rf"\s*({_QUOTED}|\[(?:{_QUOTED}|[^\]])*\]|[^,]*?)\s*(?:,|\Z)", re.DOTALL)
_DIMENSION = re.compile(r"(meta_)?learner\..+\.space\.[^.]+")
_FUNCTION = re.compile(r"\s*(interval|tag|int|float|range|choice)\(.*\)\s*", re.DOTALL)
_DIGITS_OF_A_RANGE = 13
_FOLDER_OF_NAMES = {"meta": "meta_learner", "learners": "learner"} | {group: group for group in GROUPS}


@dataclass(frozen=True)
class Override:
    """One `KEY=VALUE` of one job."""

    key: str
    value: Any
    """Text in it may hold `${...}` interpolations; what the user meant literally is escaped."""
    text: str
    """The override as it would be typed."""
    deletes: bool = False
    is_implied: bool = False
    """It follows from the other overrides, and was not typed."""


def expand(arguments: Sequence[str], *, sweep: bool, user_folder: Path | None) -> list[list[Override]]:
    """The overrides of each job."""
    return [list(job) for job in itertools.product(*(_options(text, sweep, user_folder) for text in arguments))]


def as_arguments(values: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """Python's values as the overrides that would be typed."""
    for name, value in values.items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping) and key in (*GROUPS, "tracking"):
            yield from as_arguments(value, f"{key}.")
        else:
            yield f"{key}={_as_typed(value, literal=_reader_of_text(key.lstrip('+')) is not None)}"


def _as_typed(value: Any, literal: bool) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_as_typed(item, literal)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple | range):
        return f"[{','.join(_as_typed(item, literal) for item in value)}]"
    if value is None or isinstance(value, int | float):
        return "null" if value is None else str(value).lower()
    if not isinstance(value, str | PathLike):
        raise StacklabError(f"A config can hold numbers, text, lists and dicts, but no {type(value).__name__}.")
    if re.fullmatch(r"(?!(?i:null|true|false|inf|nan)$)[A-Za-z_/][\w./-]*", text := str(value), re.ASCII):
        return text
    return "'" + text.replace("'", "\\'") + "'" if literal else QuotedString(text, Quote.single).with_quotes()


def escape(value: Any) -> Any:
    """Escape `${` in every text in the value, so that OmegaConf does not take it for an interpolation."""
    if isinstance(value, dict):
        return {key: escape(item) for key, item in value.items()}
    if isinstance(value, list):
        return [escape(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _options(text: str, sweep: bool, user_folder: Path | None) -> list[Override]:
    key, equals, raw = text.lstrip("+").partition("=")
    if equals and (read := _reader_of_text(key)):
        items = _items(re.sub(r"(?s)^choice\((.*)\)$", r"\1", raw)) if sweep else [raw]
        return [Override(key, _literal(read(item)), f"{key}={item}") for item in items]
    if _DIMENSION.fullmatch(key) and _FUNCTION.fullmatch(raw):  # These are one search, and no sweep.
        try:
            return [Override(key, as_keys(raw), text.lstrip("+"))]
        except ValueError as error:
            raise StacklabError(f"{key}: {error}") from None
    parsed = _parse(text)
    if parsed.is_delete():
        return [Override(parsed.key_or_group, None, text, deletes=True)]
    if not parsed.is_sweep_override():
        group, _, subfolder = parsed.key_or_group.partition("/")
        if subfolder and group in GROUPS:
            return [Override(group, f"{subfolder}/{parsed.value()}", text.lstrip("+"))]
        value = as_keys(parsed.value()) if _DIMENSION.fullmatch(key) and raw.startswith("[") else parsed.value()
        return [Override(parsed.key_or_group, value, text.lstrip("+"))]
    if not sweep:
        raise StacklabError(f"'{text}' has several values. Add -m to sweep over them, or write a list: {key}=[{raw}].")
    return [option for value in _swept(parsed, user_folder) for option in _options(f"{key}={value}", False, None)]


def _literal(value: Any) -> Any:
    """Keep text as it was typed. Only `${hydra:...}` is interpolated, since no path or name contains that by chance."""
    return escape(value).replace("\\${hydra:", "${hydra:") if isinstance(value, str) else escape(value)


def _reader_of_text(key: str) -> Callable[[str], Any] | None:
    if key in _TEXT_LISTS or re.fullmatch(r"learner\.[^.]+\.(columns|drop)", key):
        return text_list
    return _text if key in _TEXT or re.fullmatch(r"learner\.[^.]+\.file", key) else None


def _swept(parsed: HydraOverride, user_folder: Path | None) -> list[str]:
    pattern = parsed.value()
    if isinstance(pattern, Glob) and parsed.key_or_group in _FOLDER_OF_NAMES:
        values = pattern.filter(list(config_files(_FOLDER_OF_NAMES[parsed.key_or_group], user_folder)))
    elif parsed.is_discrete_sweep() and not isinstance(pattern, Glob):
        values = list(parsed.sweep_string_iterator())
        if parsed.is_range_sweep():  # Its sums leave noise in the last digits, as in 0.30000000000000004.
            values = [value if value.lstrip("-").isdigit() else _without_noise(value, values) for value in values]
    else:
        raise StacklabError(f"Cannot sweep over '{parsed.input_line}'. List the values, or use range(start,stop).")
    if not values:
        raise StacklabError(f"'{parsed.input_line}' gives no values to sweep over.")
    return values


def _without_noise(value: str, values: list[str]) -> str:
    largest = max(abs(float(each)) for each in values) or 1.0
    return str(round(float(value), _DIGITS_OF_A_RANGE - math.floor(math.log10(largest))) + 0.0)


def _parse(text: str) -> HydraOverride:
    try:
        return OverridesParser.create().parse_overrides([text])[0]
    except HydraException as error:
        cause = str(error).splitlines()[0]
        raise StacklabError(
            f"Cannot read '{text}': {cause}. An override is KEY=VALUE; quote a value that holds special characters."
        ) from None


def _items(raw: str) -> list[str]:
    """Split at the commas that stand outside quotes and brackets."""
    return [item for item in _ITEM.findall(raw) if item] or [""]


def _text(raw: str) -> str | None:
    if re.fullmatch(_QUOTED, raw, re.DOTALL):
        return raw[1:-1].replace(f"\\{raw[0]}", raw[0])
    return None if raw in ("null", "") else raw


def text_list(raw: str) -> list[str]:
    """The items of `[a,b]` as they were typed. Text without brackets is one item."""
    items = _items(raw[1:-1]) if raw.startswith("[") and raw.endswith("]") else [raw]
    return [text for text in map(_text, items) if text is not None]
