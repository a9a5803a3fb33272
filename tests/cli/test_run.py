import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stacklab.storage.results import read_result
from stacklab.tracking.location import locate
from stacklab.tracking.runs import find_run, list_runs
from stacklab.tracking.store import open_store
from tests.commands import call, stacklab
from tests.experiment.lab import QUICK, SMALL, probe, save, table, write

HEADERS = {
    "scores": "split,method,kind,metric,value",
    "weights": "split,method,member,weight",
    "summary": "method,kind,metric,mean,sd,ci_low,ci_high,mean_rank,n_splits",
    "comparisons": "method,baseline,metric,mean_diff,ci_low,ci_high,p_value,p_holm,wins,ties,losses,basis",
    "splits": "split,n_train,n_test",
    "members": "split,member,learner,params,seconds",
    "contributions": "split,learner,metric,value",
    "trials": "split,learner,fold,trial,state,value,params,seconds,chosen",
    "failures": "split,learner,fold,message",
}
ONE_STUDY = [*SMALL, "splits.n=1", "tuning=shared", "tuning.trials=6", "output=out"]


def runs():
    return list_runs(open_store(locate(None)))


def tried(folder, learner):
    trials = read_result(Path(folder)).trials
    return pd.DataFrame(map(json.loads, trials.loc[trials["learner"] == learner, "params"]))


def test_a_run_with_a_users_learner_prints_its_verdict_writes_its_files_and_makes_no_noise():
    save()
    probe("mine", "Plain")
    write("conf/learner/mine.yaml", "regression: {_target_: probes.Plain}\nspace: {alpha: {low: 2.0, high: 3.0}}")
    done = stacklab("--config-dir", "conf", *ONE_STUDY, "learners=[ridge,mine]")
    assert [line for line in done.stderr.splitlines() if not line.startswith("Fitting members")] == []
    assert all(part in done.stdout for part in ("60 rows", "Mean weights", "select_best", "stacklab ui"))
    assert {name: Path(f"out/{name}.csv").read_text().partition("\n")[0] for name in HEADERS} == HEADERS
    assert all(Path("out", name).is_file() for name in ("report.html", "config.yaml", "splits/0/test_members.parquet"))
    assert tried("out", "mine")["alpha"].between(2, 3).all()


def test_a_sweep_over_meta_learners_fits_the_members_once_and_ends_with_a_comparison(blank_reports):
    save()
    done = call("-m", *QUICK, "meta=ols,nnls", "output=out")
    manifests = [read_result(Path("out", job)).manifest for job in "01"]
    assert [(manifest.member_fits, manifest.cache_hits) for manifest in manifests] == [(12, 0), (0, 12)]
    assert [run.name.split()[0] for run in runs()] == ["meta=ols", "meta=nnls"]
    assert "Comparison of" in done.stdout


def test_changes_to_a_definition_show_in_the_trials(blank_reports):
    save()
    changes = ["learner.xgboost.space.max_depth.high=3,10", "learner.xgboost.params.learning_rate=0.05"]
    changes += ["+learner.knn9={base:knn,params:{n_neighbors:9}}", "learners=[knn,knn9,xgboost]"]
    call("-m", *ONE_STUDY, *changes)
    shallow, deep = tried("out/0", "xgboost"), tried("out/1", "xgboost")
    assert shallow["max_depth"].max() <= 3 < deep["max_depth"].max()
    assert set(deep["learning_rate"]) == {0.05}
    assert set(tried("out/0", "knn9")["n_neighbors"]) == {9} != set(tried("out/0", "knn")["n_neighbors"])


def test_a_failed_job_does_not_end_a_sweep(blank_reports):
    save()
    done = call("-m", *QUICK, probe("faulty", "Faulty", "none"), "learners=[ridge],[faulty],[knn]", check=False)
    assert done.returncode == 1
    assert re.search(r"1 of 3 jobs failed:\n  learners=\[faulty\] .*: Every learner failed", done.stdout)
    assert [run.status for run in runs()] == ["FINISHED", "FAILED", "FINISHED"]


@pytest.mark.filterwarnings("ignore::stacklab.core.errors.StacklabWarning")
def test_text_stays_text():
    names = {"tag": "${oc.env:HOME}", "a": "[bold]a<1>[/x]", "b": 'it\'s "b", 100%', "y": "Größe/価格 ($)"}
    labels = ["<script>alert(1)</script>", "=1+1", "${x} 5%_/[é]"]
    frame = table()
    frame = frame.assign(y=pd.cut(frame["a"] + frame["b"], [-9, -0.5, 0.5, 9], labels=labels))
    save(frame.assign(**{"=kind<[1]>": np.resize(labels, 60)}).rename(columns=names), "mes données (1),=.csv")
    save(pd.DataFrame({name: ["train"] * 40 + ["test"] * 20 for name in ("../é 50%", "=b")}), "sides.csv")
    name = "${run} <b>'50%'/[red]\\_価"
    data = ["data.path=mes données (1),=.csv", f"data.target={names['y']}", f"data.drop=[{names['tag']}]"]
    stack = ["learners=[xgboost,ridge]", "meta=[mlr,xgboost]", "passthrough=true", "folds.k=2", "tuning=none"]
    places = [f"name={name}", f"tracking.experiment={name}", "output=${out} é", "splits.path=sides.csv"]
    done = call(*data, *stack, *places, "n_jobs=1")

    result = read_result(Path("${out} é"))
    assert result.failures.empty
    assert (result.manifest.name, set(result.manifest.classes)) == (name, set(labels))
    assert (result.config["data"]["target"], result.config["data"]["drop"]) == (names["y"], [names["tag"]])
    assert set(result.predictions["../é 50%"].test["y"]) == set(labels)
    assert {names["a"], names["b"]} <= set(result.weights["member"])
    assert name in done.stdout
    assert [(run.name, run.experiment) for run in runs()] == [(name, name)]
    assert find_run(open_store(locate(None)), name) == runs()[0].run_id
    assert labels[0] not in Path("${out} é/report.html").read_text("utf-8")
    cells = pd.concat(pd.read_csv(file, dtype=str).stack() for file in Path("${out} é").glob("*.csv"))
    assert not cells.str.startswith("=").any()
