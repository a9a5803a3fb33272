import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from stacklab.tracking.recording import opening_tags, recording
from stacklab.tracking.runs import list_runs
from tests.browser import BROWSER, needs_browser
from tests.commands import call
from tests.experiment.lab import wait_for
from tests.processes import start_command
from tests.tracking.projects import quick_run, runs_in
from tests.tracking.stores import new_store

PATIENCE_MS = 120_000


@contextmanager
def running_ui():
    """The process of `stacklab ui`, and the link that it prints."""
    with start_command("ui", "--port", "0") as process:
        link = process.stdout.readline().strip()
        assert link.startswith("http://127.0.0.1:"), link or process.stderr.read()
        yield process, link


@contextmanager
def page_at(link):
    """A browser's page that can reach the UI's own server and nothing else."""
    origin = f"http://{urlsplit(link).netloc}/"
    flags = ["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=BROWSER, args=flags) as browser:
        page = browser.new_page(viewport={"width": 1600, "height": 900})
        page.context.route(
            lambda address: not address.startswith((origin, f"blob:{origin}")), lambda route: route.abort()
        )
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        page.goto(link)
        yield page


def assert_nothing_is_left(process, link, stop):
    family = [process, *process.children(recursive=True)]
    process.send_signal(stop)
    assert "Traceback" not in process.messages()
    assert not any(member.is_running() for member in family)
    with pytest.raises(requests.ConnectionError):
        requests.get(link)


@needs_browser
def test_a_browser_finds_a_sweep_its_scores_and_the_report_in_a_moved_store():
    store = new_store("before the move")
    quick_run("-m", "learners=[ridge,tree]", "meta=nnls,ols,greedy", "tracking.uri=before the move")
    best_first = sorted(list_runs(store), key=lambda run: run.score)
    Path("before the move").rename("mlruns")

    with running_ui() as (process, link), page_at(link) as page:
        scores = page.locator(".ag-cell[col-id='metrics.`test_rmse`']")
        expect(scores).to_have_count(3)
        shown = sorted(float(text) for text in scores.all_inner_texts())
        assert shown == pytest.approx([run.score for run in best_first], abs=1e-3)

        page.get_by_text("test_rmse", exact=True).click()
        for position, run in enumerate(reversed(best_first)):
            row = page.locator(f".ag-pinned-left-cols-container [row-index='{position}']")
            expect(row).to_contain_text(run.name)

        page.locator(".ag-header-select-all:visible").click()
        page.get_by_role("button", name="Compare", exact=True).click()
        expect(page.get_by_text("Comparing 3 Runs")).to_be_visible()

        page.get_by_role("link", name=best_first[0].run_id).first.click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("report.html").click()
        report = page.frame_locator("iframe")
        expect(report.locator("h1")).to_have_text(best_first[0].name)
        expect(report.locator("svg, img").first).to_be_visible()

        assert_nothing_is_left(process, link, signal.SIGTERM)


@needs_browser
def test_a_newcomer_never_loses_the_scores_in_two_experiments():
    store = new_store()
    quick_run("learners=[linear]", "data=glass", "tracking.experiment=classes")
    quick_run("-m", "learners=[ridge,tree]", "meta=nnls,ols", "tracking.experiment=prices")
    newest = list_runs(store)[-1]

    with running_ui() as (process, link), page_at(link) as page:

        def expect_scores(metric, count):
            cells = page.locator(f".ag-cell[col-id='metrics.`{metric}`']")
            expect(cells).to_have_count(count)
            expect(cells.first).to_have_text(re.compile(r"\d\.\d"))

        def switch_to(experiment):
            page.get_by_role("link", name="Experiments").first.click()
            page.get_by_role("link", name=experiment, exact=True).click()

        expect_scores("test_rmse", 2)
        page.get_by_text("test_rmse", exact=True).click()
        page.get_by_role("link", name=newest.name).click()
        expect(page.get_by_text("the best single model").first).to_be_visible()
        page.go_back()
        expect_scores("test_rmse", 2)
        page.reload()
        expect_scores("test_rmse", 2)
        switch_to("classes")
        expect_scores("test_log_loss", 1)
        switch_to("prices")
        expect_scores("test_rmse", 2)

        page.get_by_role("link", name=newest.name).click()
        with page.expect_popup() as tab:
            page.get_by_role("link", name="Open the report").click()
        expect(tab.value.frame_locator("iframe").locator("h1")).to_have_text(newest.name)
        process.send_signal(signal.SIGTERM)
        assert "ERROR" not in process.messages()


SLOW = """
import time
from sklearn.linear_model import Ridge


class Slow(Ridge):
    def fit(self, X, y, sample_weight=None):
        time.sleep(0.4)
        return super().fit(X, y, sample_weight)
"""


@needs_browser
@pytest.mark.usefixtures("blank_reports")
def test_compare_opens_on_the_score_of_runs_that_logged_their_splits_first():
    store = new_store()
    Path("slow.py").write_text(SLOW)
    learner = ["+learner.slow={regression:{_target_:slow.Slow},preprocess:scaled}", "learners=[slow,tree]"]
    quick_run("-m", *learner, "folds.k=2", "splits.n=3", "cache=false", "meta=nnls,average")
    runs = list_runs(store)
    for run in runs:
        first_point = store.client.get_metric_history(run.run_id, "by_split/test_rmse")[0]
        assert first_point.timestamp < store.client.get_metric_history(run.run_id, "test_rmse")[0].timestamp - 500
        assert store.client.get_run(run.run_id).info.end_time - 1000 * run.started.timestamp() > 2000

    with running_ui() as (_, link), page_at(link) as page:
        expect(page.locator(".ag-cell[col-id='tags.`swept.meta`']")).to_have_text(["average", "nnls"])
        assert [run.name.split()[0] for run in runs] == ["meta=nnls", "meta=average"]
        page.locator(".ag-header-select-all:visible").click()
        page.get_by_role("button", name="Compare", exact=True).click()
        expect(page.locator(".js-plotly-plot .axis-title").last).to_have_text("all_splits/test_rmse")
        drawn = page.locator(".js-plotly-plot").evaluate("plot => plot.data[0].dimensions.at(-1).values")
        assert sorted(drawn) == pytest.approx(sorted(run.score for run in runs))

        page.get_by_role("link", name=runs[0].run_id).first.click()
        first_metric = page.get_by_role("row").filter(has=page.locator("a[href$='/model-metrics']")).first
        expect(first_metric).to_contain_text(re.compile(rf"^all_splits/test_rmse{str(runs[0].score)[:6]}"))


@needs_browser
@pytest.mark.usefixtures("blank_reports")
def test_a_table_opened_during_the_first_run_and_a_later_metric_get_their_columns():
    store = new_store()
    with ExitStack() as first_run:
        run = first_run.enter_context(recording(store, "stacklab", "first", {}, tags=opening_tags("test_rmse", {})))
        with running_ui() as (_, link), page_at(link) as page:
            expect(page.get_by_role("link", name="first")).to_be_visible()
            store.client.log_metric(run.run_id, "test_rmse", 1.5, synchronous=True)
            first_run.close()
            page.get_by_role("link", name="first").click()
            expect(page.get_by_text("About this run")).to_be_visible()
            page.go_back()
            expect(page.locator(".ag-cell[col-id='metrics.`test_rmse`']")).to_have_text("1.5")

            quick_run("learners=[linear]", "metric=mae")
            page.reload()
            for metric in ("test_rmse", "test_mae"):
                expect(page.locator(f".ag-cell[col-id='metrics.`{metric}`']").first).to_have_text(re.compile(r"\d\.\d"))


@needs_browser
@pytest.mark.usefixtures("blank_reports")
def test_the_link_that_a_run_prints_opens_its_scores_on_a_real_server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"http://127.0.0.1:{(port := free.getsockname()[1])}"
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", new_store("served").location.uri]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
    with subprocess.Popen(command, env=environment, start_new_session=True, **quiet) as server:
        try:
            wait_for(lambda: server.poll() is not None or answers(address))
            done = quick_run("learners=[linear]", f"tracking.uri={address}", "tracking.experiment=ours")
            link = done.stdout.rpartition("Open the results: ")[2].strip()
            [run] = runs_in(address)
            with page_at(link) as page:
                score = page.locator(".ag-cell[col-id='metrics.`test_rmse`']")
                expect(score).to_have_count(1)
                assert float(score.inner_text()) == pytest.approx(run.score, abs=1e-3)
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def answers(address):
    with suppress(requests.ConnectionError):
        return requests.get(f"{address}/health").ok


def test_the_ui_listens_on_loopback_only_and_ends_on_ctrl_c():
    new_store()
    with running_ui() as (process, link):
        assert "MLflow" in requests.get(link).text
        assert {connection.laddr.ip for connection in process.net_connections()} == {"127.0.0.1"}
        assert_nothing_is_left(process, link, signal.SIGINT)
        assert process.returncode == 0


def test_a_busy_or_impossible_port_is_explained():
    new_store()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for port in (taken.getsockname()[1], 70_000):
            done = call("ui", "--port", str(port), check=False)
            assert done.returncode != 0
            assert f"Cannot serve on port {port}" in done.stderr
