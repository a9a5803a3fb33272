import pytest

import stacklab
from stacklab.tracking.location import locate
from stacklab.tracking.runs import list_runs, load_result
from stacklab.tracking.store import open_store
from tests.experiment.lab import QUICK, assert_same, probe, save, score

pytestmark = pytest.mark.usefixtures("blank_reports")


def test_run_returns_what_it_logged_and_a_list_for_a_sweep(capsys):
    save()
    result = stacklab.run(QUICK)
    logged = load_result(open_store(locate(None)), result.run_id)
    assert score(logged, "stack_nnls").tolist() == score(result, "stack_nnls").tolist()
    ols, nnls = stacklab.run(["-m", *QUICK, "meta=ols,nnls"])
    assert ols.manifest.headline == "stack_ols"
    assert_same(nnls, result)
    assert capsys.readouterr().out == ""


@pytest.mark.filterwarnings("ignore:learner.faulty has no effect")
def test_a_sweep_finishes_its_other_jobs_before_it_raises():
    save()
    with pytest.raises(stacklab.StacklabError, match=r"1 of 2 jobs failed:\n.*broken on request"):
        stacklab.run(["-m", *QUICK, probe("faulty", "Faulty", "none"), "learners=[faulty],[ridge]"])
    assert [run.status for run in list_runs(open_store(locate(None)))] == ["FAILED", "FINISHED"]


@pytest.mark.parametrize(("arguments", "message"), [("seed=1", "takes a list"), (["--fast"], "Unknown argument")])
def test_wrong_arguments(arguments, message):
    with pytest.raises(stacklab.StacklabError, match=message):
        stacklab.run(arguments)
