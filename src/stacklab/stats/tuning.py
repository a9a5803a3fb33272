"""What a run's studies chose."""

from stacklab.storage.tables import RunResult


def kept_starts(result: RunResult) -> str:
    """In how many of its studies each learner chose its first start. Empty if no learner has one."""
    with_start = result.studies.dropna(subset="kept_start").groupby("learner", sort=False)["kept_start"]
    counts = [f"{learner} in {kept.astype(bool).sum()} of {len(kept)}" for learner, kept in with_start]
    return f"Studies that kept their start: {', '.join(counts)}." if counts else ""


def edge_warnings(result: RunResult) -> list[str]:
    """One for each end of a range at which over half of a learner's studies chose their trial."""
    found = []
    for learner, edges in result.studies.groupby("learner", sort=False)["edges"]:
        counts = edges.fillna("").astype(str).str.split().explode().value_counts()
        for edge, count in counts[2 * counts > len(edges)].items():
            parameter, _, side = str(edge).rpartition(".")
            found.append(
                f"{learner} chose {parameter} at the {side} edge of its range in {count} of {len(edges)} studies. "
                f"A wider range may do better: change learner.{_defined_as(str(learner), result)}.space.{edge}."
            )
    return found


def _defined_as(learner: str, result: RunResult) -> str:
    """In an extra layer, a learner's name has a prefix."""
    return learner if learner in result.config.get("learner", {}) else learner.partition("_")[2]
