"""The package `stats` computes numbers. All wording belongs in `report`."""

import ast
import re
from pathlib import Path

import stacklab.stats

LABELS = {"not shown", ", and others"}
"""A value of `outcome`, and the end of a column's name."""


def wording(source):
    """The strings in which one word follows another, apart from docstrings."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
    strings = {node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings}
    return {text for text in strings - LABELS if isinstance(text, str) and re.search(r"[A-Za-z],? [A-Za-z]", text)}


def test_wording_is_found_in_a_message_and_not_in_a_docstring():
    assert wording('def f(n):\n    """Say it."""\n    return f"It won on {n} splits."') == {"It won on "}


def test_nothing_in_stats_makes_a_sentence():
    files = Path(stacklab.stats.__file__).parent.rglob("*.py")
    assert {file.name: found for file in files if (found := wording(file.read_text("utf-8")))} == {}
