from dataclasses import replace
from pathlib import Path

from stacklab.report.page import render_report
from stacklab.tracking.runs import load_result
from tests.commands import call
from tests.tracking.stores import log_failed_run, log_run, new_store


def test_the_report_is_rebuilt_from_the_results_of_a_moved_store():
    store = new_store("old")
    run_id = log_run(store, report="stale")
    expected = render_report(replace(load_result(store, run_id), rerun_command=f"stacklab rerun {run_id[:8]}"))
    Path("old").rename("mlruns")
    done = call("report", run_id[:8], "-o", "pages/demo.html")
    assert "pages/demo.html" in done.stdout
    assert Path("pages/demo.html").read_text("utf-8") == expected


def test_the_report_goes_to_the_working_directory_by_default():
    log_run(new_store("elsewhere"))
    call("report", "latest", "--tracking-uri", "elsewhere")
    assert "stack_nnls" in Path("report.html").read_text("utf-8")


def test_a_missing_store_and_a_failed_run_are_explained():
    assert "no store" in call("report", "latest", check=False).stderr
    log_failed_run(new_store(), "broken")
    done = call("report", "broken", check=False)
    assert done.returncode != 0
    assert "FAILED" in done.stderr
    assert not Path("report.html").exists()
