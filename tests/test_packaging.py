import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
PARTS_OF_ANOTHER = {"distributed": "dask"}


def canonical(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_modules():
    for file in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_every_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for extra in project["optional-dependencies"].values() for each in extra]
    declared, providers = set(map(canonical, project["dependencies"] + extras)), packages_distributions()
    modules = {name.partition(".")[0] for name in imported_modules()} - {"stacklab", *sys.stdlib_module_names}
    modules = {PARTS_OF_ANOTHER.get(name, name) for name in modules}
    assert "sklearn" in modules
    assert {name for name in modules if declared.isdisjoint(map(canonical, providers.get(name, [name])))} == set()
