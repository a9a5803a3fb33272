"""Upgrades the preprocessing of a model of version 2, where one encoder did what a list of steps does now.

An encoder from release 1 lacks the fields that release 2 added, so those are read with `get`.
"""

from typing import Any

import numpy as np

from stacklab.storage.migrations.models import Written, each_part


def split_into_steps(stored: Any) -> Any:
    # "encoder" comes before the others, because they all become parts of that name.
    changes = {
        "terms": lambda terms: {"tokeniser": "plain"} | terms,
        "encoder": _plain,
        "native_encoder": _native,
        "wide_encoder": _wide,
        "kernel_columns": _kernel,
        "sparse_columns": _sparse,
        "selecting": _selecting,
    }
    for name, change in changes.items():
        stored = each_part(stored, name, change)
    return stored


def _plain(old: Written) -> Written:
    if old["kind"] == "none":
        return _encoder({"part": "as_given", "names": old.get("columns", [])})
    marks = {"part": "mark_gaps", "marked": old["marked"]}
    return _encoder(_joined(old, [_filled_and_scaled(old), marks], old["categories"]))


def _native(old: Written) -> Written:
    # The number of categories in each column of the matrix: 0 for a number, and None for a column made of free text.
    counts: list[int | None] = [0] * np.count_nonzero(~old["is_text"])
    for text in old["categories"]:
        if text["part"] == "codes":
            counts.append(len(text["categories"]))
        else:
            counts += [None] * (text["coefficients"].shape[1] + len(text["telling"]))
    counts = [counts[position] for position in old["order"]]

    steps = [_joined(old, [old["scaling"]], old["categories"])]
    if crossing := old.get("crossing"):
        own = [position for position, count in enumerate(counts) if count is not None]
        steps.append(crossing | {"positions": own})
    coded = {position: count for position, count in enumerate(counts) if count}
    return _encoder(*steps, {"part": "category_frame", "positions": list(coded), "counts": list(coded.values())})


def _wide(old: Written) -> Written:
    numbers = {"part": "with_splines", "scaling": _filled_and_scaled(old), "knots": old["knots"]}
    texts = [text | {"part": "sparse_indicators"} if text["part"] == "codes" else text for text in old["categories"]]
    return _encoder(_joined(old, [numbers], texts))


def _kernel(old: Written) -> Written:
    return _encoder({"part": "kernel_columns", "positions": old["order"]})


def _sparse(old: Written) -> Written:
    standardizes = old["kind"] == "scaled"
    return _encoder({"part": "sparse_columns", "standardizes": standardizes, "spread": old["scaling"]["spread"]})


def _selecting(old: Written) -> Written:
    steps = list(old["inner"]["steps"])
    if old["hidden"]:
        steps.insert(0, {"part": "drop_columns", "names": old["hidden"]})
    if old["screen"]:
        steps.append({"part": "screen", "count": old["screen"], "kept": old.get("kept")})
    return _encoder(*steps)


def _filled_and_scaled(old: Written) -> Written:
    fill, scaling = {"part": "fill_gaps", "fill": old["fill"]}, old["scaling"]
    if scaling["part"] == "scaling":
        return _encoder(fill, scaling)
    lowest, typical = scaling["tails"]["centre"], scaling["tails"]["spread"]
    tails = {"part": "short_tails", "skewed": scaling["skewed"], "lowest": lowest, "typical": typical}
    return _encoder(fill, tails, scaling | {"part": "scaling"}, {"part": "soft_limit", "limit": 4.0})


def _joined(old: Written, numbers: list[Written], texts: list[Written]) -> Written:
    return {
        "part": "joined",
        "names": old["columns"],
        "is_text": old["is_text"],
        "numbers": numbers,
        "texts": texts,
        "as_floats": bool(old.get("as_categories")),
        "order": old.get("order"),
    }


def _encoder(*steps: Written) -> Written:
    return {"part": "encoder", "steps": list(steps)}
