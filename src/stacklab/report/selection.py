"""The options `--where`, `--by` and `--rename`: choosing the runs of a comparison and naming its parts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from stacklab.core.errors import StacklabError, suggestion, unknown_name
from stacklab.stats.comparison import Comparison
from stacklab.stats.pairs import Family
from stacklab.stats.settings import every_setting
from stacklab.stats.trends import ROWS
from stacklab.storage.tables import RunResult


def runs_where(results: Sequence[RunResult], conditions: Sequence[str]) -> list[RunResult]:
    """The runs that meet every `KEY=VALUE`. A key that is given twice may have either value."""
    wanted = defaultdict(set)
    for condition in conditions:
        key, equals, value = condition.partition("=")
        if not equals:
            raise StacklabError(f"--where takes KEY=VALUE, such as meta=nnls, and not '{condition}'.")
        wanted[key].add(_comparable(value))
    runs = [(result, every_setting(result)) for result in results]
    known = {key for _, settings in runs for key in settings}
    for key, values in wanted.items():
        if key not in known:
            raise unknown_name("key for --where", key, sorted(known))
        found = "; ".join(dict.fromkeys(settings[key] for _, settings in runs if key in settings))
        if not (runs := [(run, own) for run, own in runs if key in own and _comparable(own[key]) in values]):
            raise StacklabError(f"No run is left after --where {key}=... Its values are: {found or 'none'}.")
    return [result for result, _ in runs]


def check_swept(comparison: Comparison, key: str) -> None:
    """Refuse a key for `--by` in which the runs do not differ."""
    settings = [every_setting(run) for run in comparison.runs]
    if not any(key in own for own in settings):
        raise unknown_name("key for --by", key, [ROWS, *sorted({name for own in settings for name in own})])
    if len({own[key] for own in settings if key in own}) < 2:
        swept = ", ".join(sorted({name for each in comparison.configurations for name in each.settings})) or "none"
        raise StacklabError(f"--by: every run has the same {key}. The keys that differ are: {swept}.")


def renamed(comparison: Comparison, renames: Sequence[str]) -> Comparison:
    """Each `OLD=NEW` renames a dataset or a column, or else a setting or a method inside the columns' names."""
    if not renames:
        return comparison
    columns = [each.name for each in comparison.columns] + [each.name for each in comparison.configurations]
    words = [word for name in columns for word in _words(name)]
    new_names = dict(_old_and_new(text, [*columns, *comparison.metrics, *words]) for text in renames)

    def new(name: str) -> str:
        if name in new_names or name in comparison.metrics:
            return new_names.get(name, name)
        return " ".join(_with_new_word(word, new_names) for word in name.split(" "))

    for names in (comparison.metrics, [column.name for column in comparison.columns]):
        if repeated := [name for name, count in Counter(map(new, names)).items() if count > 1]:
            raise StacklabError(f"--rename would give two columns or datasets the name '{repeated[0]}'.")

    def keyed(by_dataset: dict) -> dict:
        return {new(dataset): value for dataset, value in by_dataset.items()}

    return Comparison(
        comparison.results,
        keyed(comparison.metrics),
        [replace(each, name=new(each.name), runs=keyed(each.runs)) for each in comparison.configurations],
        [
            replace(
                each, name=new(each.name), cells=keyed(each.cells), configurations=(*map(new, each.configurations),)
            )
            for each in comparison.columns
        ],
        keyed({dataset: _renamed_tests(family, new) for dataset, family in comparison.families.items()}),
        comparison.baseline and new(comparison.baseline),
        comparison.rival,
    )


def _renamed_tests(family: Family, new: Callable[[str], str]) -> Family:
    pairs = [
        replace(pair, dataset=new(pair.dataset), method=new(pair.method), baseline=new(pair.baseline))
        for pair in family.pairs
    ]
    return Family(pairs, {frozenset(map(new, names)): p for names, p in family.p_holm.items()})


def _comparable(value: str) -> str | float:
    try:
        return float(value)
    except ValueError:
        return value.replace(", ", ",")


def _words(name: str) -> list[str]:
    return [word.removeprefix("(").removesuffix(")") for word in name.split(" ")]


def _with_new_word(word: str, new_names: dict[str, str]) -> str:
    [bare] = _words(word)
    return word.replace(bare, new_names[bare]) if bare in new_names else word


def _old_and_new(text: str, known: list[str]) -> tuple[str, str]:
    """Split `OLD=NEW`. A name may contain `=` itself, so the longest known name that fits is taken."""
    fitting = [name for name in known if text.startswith(f"{name}=") and text != f"{name}="]
    if not fitting:
        hint = suggestion(text.rpartition("=")[0] or text, known)
        raise StacklabError(f"--rename takes OLD=NEW, and '{text}' renames nothing in this comparison. {hint}")
    old = max(fitting, key=len)
    return old, text.removeprefix(f"{old}=")
