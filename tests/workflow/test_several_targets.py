import shlex

import pytest

import stacklab
from stacklab.commands.jobs import Request, prepare_jobs
from tests.commands import call
from tests.experiment.lab import save, table, write

RUN = ["data.path=table.csv", "learners=ridge", "meta=average", "tuning=none", "splits.n=1", "folds.k=2", "n_jobs=1"]


def features(*overrides, **options):
    jobs = prepare_jobs(Request([*RUN, *overrides], **options))
    return {job.experiment.dataset.schema.target: list(job.experiment.dataset.schema.inputs) for job in jobs}


def test_no_target_is_a_feature_of_another_however_they_are_given():
    save()
    expected = {"y": ["b"], "a": ["b"]}
    assert features("data.target=[y,a]", "data.drop=tag") == expected
    assert features("data.target=y,a", "data.drop=tag", sweep=True) == expected
    write("conf/experiment/listed.yaml", "data: {target: [y, a], drop: [tag]}")
    write(
        "conf/experiment/swept.yaml",
        "data: {drop: tag}\nhydra: {mode: MULTIRUN, sweeper: {params: {data.target: 'y,a'}}}",
    )
    assert features("experiment=listed", config_dir="conf") == expected
    assert features("experiment=swept", config_dir="conf") == expected
    assert features("experiment=listed", "data.target=y", config_dir="conf") == {"y": ["a", "b"]}


def test_a_name_with_brackets_or_a_comma_stays_one_column():
    save(table().drop(columns="tag").assign(c=table(seed=1)["a"]).rename(columns={"y": "[a,b]", "c": "fat, %"}))
    assert features("data.target=[a,b]") == {"[a,b]": ["a", "b", "fat, %"]}
    assert features("data.target=fat, %") == {"fat, %": ["a", "b", "[a,b]"]}
    assert features("data.target=['[a,b]','fat, %']") == {"[a,b]": ["a", "b"], "fat, %": ["a", "b"]}


@pytest.mark.usefixtures("blank_reports")
def test_a_jobs_command_and_its_rerun_leave_the_others_out_too():
    save()
    keys = dict(override.split("=") for override in RUN) | {"splits.n": 1, "folds.k": 2, "n_jobs": 1}
    first, second = stacklab.run(keys | {"data.target": ["y", "a"], "data.drop": ["tag"]})
    assert first.manifest.name != second.manifest.name
    alone = stacklab.run(shlex.split(first.manifest.command)[1:])
    assert list(alone.manifest.column_fingerprints) == ["b", "y"]
    assert "The scores match" in call("rerun", first.run_id, "--check").stdout
