import re
import signal
import socket
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from stacklab.tracking.runs import list_runs
from tests.browser import BROWSER, needs_browser
from tests.commands import call
from tests.processes import start_command
from tests.tracking.projects import quick_run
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
