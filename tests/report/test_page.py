import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from stacklab.report import score_figures
from stacklab.report.drawing.marks import Dots, Label
from stacklab.report.page import render_report
from stacklab.report.terminal import print_result
from stacklab.stats.verdict import verdict
from stacklab.storage.results import read_result, write_result
from tests.browser import BROWSER, needs_browser
from tests.commands import call
from tests.report.pages import Page, printed
from tests.stats.synthetic import AWKWARD_NAMES, full_result, result_with_scores

CUT_OFF_LABELS = """() => [...document.querySelectorAll('svg text')].filter(text => {
    const inner = text.getBoundingClientRect(), outer = text.closest('svg').getBoundingClientRect();
    return text.textContent && (inner.left < outer.left - 2 || inner.right > outer.right + 2
        || inner.top < outer.top - 2 || inner.bottom > outer.bottom + 2);
}).map(text => text.textContent)"""


def labels(figure):
    return [mark.text for mark in figure.drawing.marks if isinstance(mark, Label)]


def two_hundred_trials():
    result = full_result(n_splits=2, members_each=40)
    return replace(result, config={"tuning": {"kind": "shared", "keep": "all"}})


def test_the_page_opens_with_the_verdict_and_needs_no_other_file():
    result = full_result(failing=[("knn", "2")])
    page = Page(render_report(result))
    parts = [
        *(verdict(result).sentence, "Scores by split", "Paired differences", "What each learner adds"),
        *("Weights across splits", "Correlation of residuals", "Predicted against observed", "Tuning progress"),
        *("Time per learner", "Failures", "ValueError: knn broke"),
    ]
    places = [page.texts.index(part) for part in parts]
    assert places == sorted(places)
    assert "(3 of 4)" in page.text
    assert [value for name, value in page.attributes if name in ("src", "href")] == ["data:,"]


def test_stored_results_give_the_same_page():
    result = full_result(["a", "b"], n_splits=2, classes=["1", "2", "NA"])
    write_result(result, Path("out"))
    assert render_report(read_result(Path("out"))) == render_report(result)


def test_one_split_shows_no_interval_and_no_test():
    text = Page(render_report(full_result(["a", "b"], n_splits=1))).text
    assert "One split gives no interval" in text
    assert not re.search(r"95%|Holm|\bnan\b", text)


@pytest.mark.parametrize("scores", [[0, 0], [1e-12, 2e-12], [1e15, 3e15], [1, float("inf")], [float("nan")] * 2])
def test_extreme_scores_still_give_a_page(scores):
    html = render_report(result_with_scores({"stack_nnls": scores, "select_best": scores[::-1]}))
    assert "is not shown" in html
    assert not re.search(r'="[^"]*\b(nan|inf)\b', html)


def test_dots_lie_where_the_axis_says():
    figure = score_figures.scores_figure(result_with_scores({"stack_nnls": [2.0], "select_best": [6.0]}))
    ticks = {mark.text: mark.x for mark in figure.drawing.marks if isinstance(mark, Label)}
    means = [mark.points[0][0] for mark in figure.drawing.marks if isinstance(mark, Dots) and mark.hint]
    assert means == pytest.approx([ticks["2.0"], ticks["6.0"]])


def test_a_diverged_learner_does_not_squeeze_the_others():
    values = {"stack_nnls": [2.0], "select_best": [6.0], "average": [4.0], "wild": [1e8]}
    assert {"2.0", "6.0", "100000000.000"} <= set(labels(score_figures.scores_figure(result_with_scores(values))))


def test_trials_are_not_averaged_across_splits_by_their_number():
    result = two_hundred_trials()
    heaviest = result.weights.query("method == 'stack_nnls' and split == '0'").nlargest(1, "weight").iloc[0]
    shown = labels(score_figures.weights_figure(result))
    assert shown[shown.index(heaviest["member"]) + 1] == f"{heaviest['weight']:.3f}"
    assert len([label for label in shown if re.search(r"_\d+$", label)]) <= 15


def test_a_real_multiclass_run_with_layers_passthrough_and_a_failure():
    done = call(
        *("data=glass", "tuning=none", "splits.n=2", "folds.k=2", "n_jobs=1", "output=out", "passthrough=true"),
        *("learners=[knn,tree,broken]", "+learner.broken={base:knn,params:{n_neighbors:5000}}"),
        *("layers=[[knn,tree]]", "meta=logistic", "meta_learner.logistic.C=1"),
    )
    weights = read_result(Path("out")).weights.query("method == 'stack_logistic'")
    expected = weights.loc[weights["member"] == "layer1_knn:" + weights["class"], "weight"].mean()
    assert f"layer1_knn {expected:.3f}" in done.stdout
    assert "broken failed on 2 of 2 splits" in done.stdout
    text = Page(Path("out/report.html").read_text("utf-8")).text
    assert all(part in text for part in ("weight in stack_logistic", "Calibration", "n_neighbors = 5000"))


def test_the_terminal_shows_scores_weights_failures_and_the_verdict():
    result = full_result(["ridge", "knn"], failing=[("knn", "0")])
    text, row = printed(print_result, result), result.summary.query("method == 'knn' and metric == 'test_rmse'").iloc[0]
    assert re.search(rf"knn +{row['mean']:.3f} +{row['ci_low']:.3f} to {row['ci_high']:.3f} +[\d.]+ +3 of 4", text)
    assert "Mean weights in stack_nnls: " in text
    assert "knn failed on 1 of 4 splits: ValueError: knn broke" in text
    assert text.splitlines()[-1] == verdict(result).sentence


def test_a_narrow_terminal_loses_no_figure():
    result = full_result(["a_learner_with_a_name_that_is_long", "knn"])
    narrow, wide = (set(printed(print_result, result, width).replace("─", "").split()) for width in (40, 200))
    assert narrow == wide


def test_a_runs_report_loads_no_heavy_library():
    heavy = "{'matplotlib', 'scipy.stats', 'sklearn', 'mlflow'}"
    code = f"import sys, stacklab.report.page, stacklab.report.terminal; print(sys.modules.keys() & {heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@needs_browser
def test_a_browser_cuts_no_label_off_and_needs_no_sideways_scrolling():
    results = [
        two_hundred_trials(),
        full_result(n_splits=1),
        full_result(AWKWARD_NAMES, n_splits=2, classes=list(AWKWARD_NAMES), name="x" * 200),
    ]
    with sync_playwright() as tool, tool.chromium.launch(executable_path=BROWSER, args=["--no-sandbox"]) as browser:
        page = browser.new_page(viewport={"width": 900, "height": 900}, offline=True)
        for result in results:
            page.set_content(render_report(result), timeout=120_000)
            assert page.locator("figure svg").count() >= 8
            assert page.evaluate(CUT_OFF_LABELS) == []
            assert page.evaluate("document.documentElement.scrollWidth") <= 900
