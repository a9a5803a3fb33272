"""Whether two runs used the same code and libraries. Something that only one of them uses does not count."""

from stacklab.storage.tables import RunResult


def code_differs(one: RunResult, other: RunResult) -> bool:
    if one.manifest.code_digests and other.manifest.code_digests:
        return bool(changed_entries(one.manifest.code_digests, other.manifest.code_digests))
    if one.manifest.code_digests or other.manifest.code_digests:
        return True
    # Release 1 kept one digest for all the code, which tells nothing where the runs name different classes.
    return one.manifest.code_fingerprint != other.manifest.code_fingerprint and _classes(one.config) == _classes(
        other.config
    )


def changed_entries(old: dict[str, str], new: dict[str, str]) -> list[str]:
    """The keys that both have, with different values."""
    return [key for key in old if key in new and old[key] != new[key]]


def _classes(block: object) -> set[str]:
    """Each `_target_` in a config."""
    if isinstance(block, dict):
        return _classes(list(block.values())) | ({block["_target_"]} if "_target_" in block else set())
    return set().union(*map(_classes, block)) if isinstance(block, list) else set()
