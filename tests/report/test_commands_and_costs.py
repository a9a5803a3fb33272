"""What a run's page tells its reader to type, and what it says that decisions cost."""

import re
import shlex
from html import unescape
from pathlib import Path

import numpy as np
import pytest

from stacklab.commands.jobs import Request, prepare_jobs
from stacklab.core.errors import StacklabError
from stacklab.storage.results import read_result
from tests.commands import call
from tests.experiment.lab import QUICK, job, save, table, write
from tests.report.pages import Page
from tests.tracking.stores import files_in


def facts(folder):
    page = Path(folder, "report.html").read_text("utf-8")
    return {name: unescape(value) for name, value in re.findall(r"<dt>(.*?)</dt><dd><code>(.*?)</code>", page)}


def paste(command, **options):
    program, *words = shlex.split(command)
    assert program == "stacklab"
    return call(*words, **options)


@pytest.mark.parametrize("store", [["tracking.uri=my runs"], ["--tracking-uri", "my runs"]])
def test_the_commands_of_a_sweeps_job_work_and_leave_the_sweep_alone(store):
    save()
    call("-m", *QUICK, "learners=linear", "meta=nnls,ols", "output=sweep", *store)
    before, shown = files_in("sweep"), facts("sweep/1")
    assert "The scores match" in paste(shown["to repeat it"]).stdout
    assert "stack_ols" in paste(shown["command"]).stdout
    assert files_in("sweep") == before
    assert not Path("mlruns").exists()


def test_a_job_of_a_config_file_gets_no_output_from_it():
    save()
    write("conf/experiment/mine.yaml", "# @package _global_\noutput: sweep\n")
    jobs = prepare_jobs(Request([*QUICK, "experiment=mine", "meta=nnls,ols"], sweep=True, config_dir="conf"))
    assert job(*shlex.split(jobs[1].command)[3:], config_dir="conf").output is None


def test_in_a_clone_the_commands_start_with_its_script(monkeypatch):
    save()
    monkeypatch.setenv("STACKLAB_COMMAND", "./scripts/run")
    call(*QUICK, "learners=linear", "output=out")
    assert all(facts("out")[name].startswith("./scripts/run ") for name in ("command", "to repeat it"))


def test_the_commands_of_an_exported_page_work_in_the_export():
    save()
    call(*QUICK, "learners=linear", "--tracking-uri", "private")
    call("export", "latest", "-o", "paper", "--tracking-uri", "private")
    shown = facts(next(Path("paper/runs").iterdir()))
    assert "private" not in str(shown)
    assert "The scores match" in paste(shown["to repeat it"], cwd="paper").stdout
    paste(shown["command"], cwd="paper")


def test_a_decisions_cost_stands_beside_those_of_the_plain_rules():
    frame = table(200).assign(w=np.tile([1, 3], 100))
    frame = save(frame.assign(y=np.where(frame["y"] + table(200, seed=1)["y"] > 4, "left", "stayed")))
    keys = ["costs={false_positive:1,false_negative:9}", "data.positive=left", "data.drop=[tag]", "data.weight=w"]
    done = call(*QUICK, *keys, "learners=linear", "threshold=tuned", "output=out")
    result, costs = read_result(Path("out")), []
    cuts = result.thresholds.query("method == @result.manifest.headline").set_index("split")["threshold"]
    for split, files in result.predictions.items():
        proba, left = files.test[f"{result.manifest.headline}:left"], files.test["y"] == "left"
        mistakes = [np.where(left, 9 * (proba < cut), proba >= cut) for cut in (cuts[split], 0.5, 0, 2)]
        costs.append(np.average(mistakes, axis=1, weights=frame["w"][files.test["row"]]))
    line = next(line for line in done.stdout.splitlines() if line.startswith("Cost for each test row"))
    shown = re.findall(r"([\d.]+) (?:at that threshold|at a threshold of 0.5|to flag every row|to flag no row)", line)
    assert list(map(float, shown)) == pytest.approx(np.mean(costs, axis=0), abs=0.006)
    assert f"Threshold: {cuts.median():.3g}" in done.stdout
    assert {"What the decisions cost", *shown} <= set(Page(Path("out/report.html").read_text("utf-8")).texts)
    settings = shlex.split(facts("out")["settings"])
    assert {"costs.false_negative=9.0", "data.drop=[tag]", "splits.n=2"} <= set(settings)


@pytest.mark.parametrize("threshold", ["null", "tuned"])
def test_with_no_test_rows_only_the_cross_validated_cost_is_given(threshold):
    frame = table(100)
    save(frame.assign(y=np.where(frame["y"] > frame["y"].median(), "left", "stayed")))
    keys = ["costs={false_positive:1,false_negative:9}", "data.positive=left", f"threshold={threshold}"]
    printed = call(*QUICK, *keys, "learners=linear", "splits=none", "splits.n=1").stdout
    assert "cv cost" in printed
    assert "Cost for each test row" not in printed


def test_a_range_of_fractions_has_plain_values():
    save()
    jobs = prepare_jobs(Request([*QUICK, "learner.ridge.params.alpha=range(0.1,0.5,0.1)"], sweep=True))
    values = [each.experiment.config()["learner"]["ridge"]["params"]["alpha"] for each in jobs]
    assert values == [0.1, 0.2, 0.3, 0.4]
    assert [each.swept for each in jobs] == [{"learner.ridge.params.alpha": str(value)} for value in values]


def test_with_one_group_to_train_on_no_other_number_of_folds_is_advised():
    save(table().assign(shop=np.arange(60) // 30))
    with pytest.raises(StacklabError, match="The training rows hold only one group") as raised:
        list(job(*QUICK, "data.groups=shop", "folds.k=3").experiment.split_data())
    assert "folds.k" not in str(raised.value)
