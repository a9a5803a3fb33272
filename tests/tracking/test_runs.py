import json
from dataclasses import replace

import pandas as pd
import pytest

from stacklab.core.errors import StacklabError
from stacklab.tracking.runs import find_run, list_runs, load_result
from stacklab.tracking.store import RUN_TAG
from tests.stats.synthetic import AWKWARD_NAMES
from tests.tracking.stores import log_empty_run, log_failed_run, log_run, small_result


def test_a_result_comes_back_as_it_was_logged(store):
    run_id = log_run(store)
    loaded, logged = load_result(store, run_id), small_result()
    assert loaded.manifest.started  # From the store, where the result does not say.
    manifest = replace(logged.manifest, started=loaded.manifest.started)
    assert (loaded.run_id, loaded.manifest, loaded.config) == (run_id, manifest, logged.config)
    pd.testing.assert_frame_equal(loaded.scores, logged.scores)
    pd.testing.assert_frame_equal(loaded.predictions["2"].oof, logged.predictions["2"].oof)
    assert load_result(store, run_id, with_predictions=False).predictions == {}


def test_a_listed_run_has_its_headline_score(store):
    run_id = log_run(store, "first", experiment="study")
    log_failed_run(store, "second")
    first, second = list_runs(store)
    score = small_result().scores.query("method == 'stack_nnls' and metric == 'test_rmse'")["value"].mean()
    assert (first.run_id, first.experiment, first.dataset, first.metric) == (run_id, "study", "houses", "test_rmse")
    assert first.score == pytest.approx(score)
    assert (second.status, second.score) == ("FAILED", None)
    assert list_runs(store, "study") == [first]
    with pytest.raises(StacklabError, match="Did you mean 'study'"):
        list_runs(store, "stduy")


def test_every_page_of_our_runs_is_listed_oldest_first(store):
    ours = [store.client.create_run("0", 1 + index, {RUN_TAG: "1"}).info.run_id for index in range(105)]
    store.client.create_run("0", run_name="not ours")
    store.client.delete_run(ours.pop())
    assert [run.run_id for run in list_runs(store)] == ours

    shared_start = next(digit for digit in "0123456789abcdef" if sum(run[0] == digit for run in ours) > 1)
    with pytest.raises(StacklabError, match="Give more of the id"):
        find_run(store, shared_start)


def test_a_run_is_found_by_id_prefix_name_or_latest(store):
    older, newer = log_empty_run(store, "meta=ols"), log_empty_run(store, "meta=ols", experiment="other")
    failed = log_failed_run(store, "meta=ols")
    assert find_run(store, older) == find_run(store, older[:8]) == older
    assert find_run(store, "meta=ols") == find_run(store, "latest") == newer
    assert find_run(store, failed) == failed
    with pytest.raises(StacklabError, match="Did you mean 'meta=ols'"):
        find_run(store, "meta=osl")
    with pytest.raises(StacklabError, match="No run"):
        find_run(store, "0" * 32)


def test_awkward_names_find_their_own_run_and_experiment(store):
    names = [*AWKWARD_NAMES, "a%", "a_", "ab", "x' OR name != '", "`", "long " * 90 + "1", "long " * 90 + "2"]
    ids = [log_empty_run(store, name, experiment=name) for name in names]
    assert [find_run(store, name) for name in names] == ids
    assert [[run.run_id for run in list_runs(store, name)] for name in names] == [[run_id] for run_id in ids]


def test_an_unfinished_run_is_not_latest_and_has_no_result(store):
    run_id = log_failed_run(store)
    with pytest.raises(StacklabError, match="no finished run"):
        find_run(store, "latest")
    with pytest.raises(StacklabError, match=r"FAILED.*ZeroDivisionError: no rows"):
        load_result(store, run_id)


def test_a_newer_format_is_refused_and_a_lost_file_is_named(store):
    run_id = log_run(store)
    manifest = next(store.location.folder.rglob("manifest.json"))
    manifest.write_text(json.dumps({"format_version": 99, "name": "demo"}))
    with pytest.raises(StacklabError, match=r"format version is 99.*Upgrade"):
        load_result(store, run_id)
    manifest.unlink()
    with pytest.raises(StacklabError, match=r"lost a result file: .*manifest\.json"):
        load_result(store, run_id)
