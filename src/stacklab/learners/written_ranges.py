"""The short ways to write a dimension of a space: a plain list, and the functions of Hydra's sweeps."""

import ast
import math
from typing import Any

_WORDS = {"null": None, "true": True, "false": False}
_FORMS = "interval(a,b), tag(log,interval(a,b)), int(interval(a,b)), range(a,b), choice(a,b) or a list"


def as_keys(written: Any) -> Any:
    """The keys of a dimension. Anything but a list or text is returned as it is."""
    if isinstance(written, list):
        return {"choices": written}
    if not isinstance(written, str):
        return written
    try:
        return _keys(ast.parse(written.strip(), mode="eval").body)
    except (SyntaxError, TypeError, ZeroDivisionError):
        raise ValueError(f"cannot read '{written}'. Write {_FORMS}.") from None


def _keys(node: ast.expr) -> dict[str, Any]:
    match node:
        case ast.Call(ast.Name("tag"), [ast.Name("log") | ast.Constant("log"), inner]):
            return _keys(inner) | {"log": True}
        case ast.Call(ast.Name("int" | "float" as kind), [inner]):
            keys, cast = _keys(inner), int if kind == "int" else float
            if "choices" in keys:
                return {"choices": list(map(cast, keys["choices"]))}
            return keys | {bound: cast(keys[bound]) for bound in ("low", "high")}
        case ast.Call(ast.Name(name), arguments, named) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*map(_value, arguments), **{str(each.arg): _value(each.value) for each in named})
    raise TypeError


def _value(node: ast.expr) -> Any:
    """A bare word is text, as it is to Hydra."""
    if isinstance(node, ast.List):
        return list(map(_value, node.elts))
    try:
        return ast.literal_eval(node)
    except ValueError:
        word = ast.unparse(node).replace(" ", "")
        return _WORDS.get(word.lower(), word)


def _interval(start: float, end: float) -> dict[str, Any]:
    return {"low": start + 0.0, "high": end + 0.0, "log": False, "step": None}


def _range(start: float, stop: float | None = None, step: float = 1) -> dict[str, Any]:
    """As in Python, it ends before `stop`."""
    start, stop = (0, start) if stop is None else (start, stop)
    if (count := math.ceil((stop - start) / step - 1e-9)) < 1:
        raise ValueError("that range is empty.")
    ends = start, round(start + (count - 1) * step, 12)
    is_plain = abs(step) == 1 and all(isinstance(end, int) for end in ends)
    return {"low": min(ends), "high": max(ends), "log": False, "step": None if is_plain else abs(step)}


_FUNCTIONS: dict[str, Any] = {"interval": _interval, "range": _range, "choice": lambda *all_: {"choices": list(all_)}}
