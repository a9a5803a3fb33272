import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest

from stacklab.core.metrics import Metric
from stacklab.report import score_figures
from stacklab.report.canvas import house_style, to_svg
from stacklab.report.comparing import build_comparison
from stacklab.report.comparison_terminal import print_comparison
from stacklab.report.page import render_report
from stacklab.report.row_figure import row_figure
from stacklab.report.terminal import print_result
from stacklab.report.verdict import verdict
from stacklab.storage.results import read_result, write_result
from tests.commands import call
from tests.report.pages import Page, printed, sample_report, sample_result
from tests.stats.synthetic import full_result, result_with_scores


def drawn(draw, result):
    with house_style():
        return ElementTree.fromstring(to_svg(row_figure(draw(result))))


def labels(svg):
    return [text.text for text in svg.iterfind(".//{*}text")]


def test_the_page_opens_with_the_verdict_and_needs_no_other_file():
    result, page = sample_result("with a failure"), Page(sample_report("with a failure"))
    parts = [
        *(verdict(result).evidence, "Scores by split", "Paired differences", "What each learner adds"),
        *("Weights across splits", "Correlation of residuals", "Predicted against observed", "Tuning progress"),
        *("Time per learner", "Failures", "ValueError: knn broke"),
    ]
    places = [page.texts.index(part) for part in parts]
    assert places == sorted(places)
    assert "(3 of 4)" in page.text
    assert [value for name, value in page.attributes if name in ("src", "href")] == ["data:,"]


def test_every_figure_has_alternative_text_and_ids_of_its_own():
    html = sample_report("with a failure")
    ids, descriptions = (
        [value for name, value in Page(html).attributes if name == key] for key in ("id", "aria-label")
    )
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:url\(|href=")#(\w+)', html)) <= set(ids)
    assert len(set(descriptions)) == html.count('<svg role="img"') == 12


def test_the_callers_matplotlib_settings_neither_count_nor_change():
    result = result_with_scores({"stack_nnls": [1, 2], "select_best": [2, 4]})
    plain = render_report(result)
    with matplotlib.rc_context({"text.usetex": True, "lines.linewidth": 9, "savefig.bbox": "tight"}):
        before = matplotlib.rcParams.copy()
        assert render_report(result) == plain
        assert dict.__eq__(matplotlib.rcParams, before)  # Reading the backend in the usual way would choose one.


@pytest.mark.parametrize("tables", ["trials weights contributions", "members failures"])
def test_optional_tables_may_be_absent(tables):
    write_result(full_result(["a", "b"], n_splits=2, n_test=5, failing=[("b", "1")]), Path("out"))
    for table in tables.split():
        Path("out", f"{table}.csv").unlink()
    result = read_result(Path("out"))
    assert verdict(result).sentence in printed(print_result, result)
    assert "stack_nnls" in printed(print_comparison, build_comparison([result]))
    assert verdict(result).evidence in Page(render_report(result)).texts


def test_a_users_metric_is_shown_by_its_own_description():
    profit = Metric("profit", "net $ gain", "value", higher_is_better=True, perfect=None)
    values = {"stack_nnls": [50, 51, 52], "select_best": [40, 40.5, 42]}
    page = Page(render_report(result_with_scores(values, metric="profit", metrics={"profit": profit})))
    assert {"test net $ gain (higher is better)", "The stack is better than the best single model."} <= set(page.texts)


def test_a_task_with_no_figures_of_its_own_gets_none(monkeypatch):
    monkeypatch.setattr("stacklab.report.task_figures.module_of", lambda task, name: None)
    assert "Predicted against observed" not in render_report(full_result())


def test_stored_results_give_the_same_page():
    result = full_result(["a", "b"], n_splits=2, classes=["1", "2", "NA"])
    write_result(result, Path("out"))
    assert render_report(read_result(Path("out"))) == render_report(result)


def test_a_stored_split_with_no_test_of_its_rows_shows_no_interval():
    text = Page(sample_report("one split")).text
    assert "This one split gives no interval" in text
    assert not re.search(r"95%|Holm|\bnan\b", text)


@pytest.mark.parametrize("scores", [[0, 0], [1e-12, 2e-12], [1e15, 3e15], [1, float("inf")], [float("nan")] * 2])
def test_extreme_scores_still_give_a_page(scores):
    html = render_report(result_with_scores({"stack_nnls": scores, "select_best": scores[::-1]}))
    assert "No clear gain from stacking" in html
    assert not re.search(r'(?<!aria-label)="[^"]*\b(nan|inf)\b', html)


def test_dots_lie_where_the_axis_says():
    svg = drawn(score_figures.scores_chart, result_with_scores({"stack_nnls": [2.0], "select_best": [6.0]}))
    ticks = {text.text: float(text.get("x")) for text in svg.iterfind(".//{*}text")}
    means = [float(dot.get("x")) for dot in svg.iterfind(".//{*}title/..//{*}use")]
    assert means == pytest.approx([ticks["2"], ticks["6"]])


def test_on_the_page_too_dots_lie_where_the_axis_says():
    html = render_report(result_with_scores({"stack_nnls": [2.0], "select_best": [6.0]}))
    chart = html.partition('class="rows"')[2].partition("<figcaption>")[0]
    ticks = {label: place for place, label in re.findall(r'<text x="([\d.]+)%"[^>]*>(.*?)<', chart)}
    assert re.findall(r'class="mean" cx="([\d.]+)%"', chart) == [ticks["2"], ticks["6"]]


@pytest.mark.parametrize("name", ["a & b", 'javascript:"b"', "b's", '"b"\'s </a>', '<g id="b">', " href='b'"])
def test_each_dot_names_its_split_and_is_no_link(name):
    svg = drawn(score_figures.scores_chart, result_with_scores({"stack_nnls": [2, 3], name: [6, 7]}))
    assert f"{name}, split 1: 7.00" in [hint.text for hint in svg.iterfind(".//{*}title")]
    assert svg.find(".//{*}a") is None


def test_a_diverged_learner_does_not_squeeze_the_others():
    values = {"stack_nnls": [2.0], "select_best": [6.0], "average": [4.0], "wild": [1e8]}
    assert {"2", "6", "100000000.000"} <= set(labels(drawn(score_figures.scores_chart, result_with_scores(values))))


def test_trials_are_not_averaged_across_splits_by_their_number():
    result = sample_result("200 trials")
    heaviest = result.weights.query("method == 'stack_nnls' and split == '0'").nlargest(1, "weight").iloc[0]
    shown = labels(drawn(score_figures.weights_chart, result))
    assert shown[shown.index(heaviest["member"]) + 1] == f"{heaviest['weight']:.3f}"
    assert len([label for label in shown if re.search(r"_\d+$", label)]) <= 15


def test_a_real_multiclass_run_with_layers_passthrough_and_a_failure():
    done = call(
        *("data=glass", "tuning=none", "splits.n=2", "folds.k=2", "n_jobs=1", "output=out", "passthrough=true"),
        *("learners=[knn,tree,broken]", "+learner.broken={base:knn,params:{n_neighbors:5,metric:mahalanobis}}"),
        *("layers=[[knn,tree]]", "meta=logistic", "meta_learner.logistic.C=1"),
    )
    weights = read_result(Path("out")).weights.query("method == 'stack_logistic'")
    expected = weights.loc[weights["member"] == "layer1_knn:" + weights["class"], "weight"].mean()
    assert f"layer1_knn {expected:.3f}" in done.stdout
    assert "broken failed on 2 of 2 splits" in done.stdout
    text = Page(Path("out/report.html").read_text("utf-8")).text
    assert all(part in text for part in ("glass (6 classes)", "weight in stack_logistic", "Calibration", "Mahalanobis"))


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


def test_a_runs_report_loads_no_heavy_library_but_matplotlib_to_draw():
    write_result(full_result(["a"], n_splits=1), Path("out"))
    code = """if True:
        import pathlib, sys, stacklab.report.page, stacklab.report.terminal, stacklab.storage.results
        heavy = {'matplotlib', 'matplotlib.pyplot', 'scipy.stats', 'sklearn', 'mlflow'}
        print(sys.modules.keys() & heavy)
        stacklab.report.page.render_report(stacklab.storage.results.read_result(pathlib.Path('out')))
        print(sys.modules.keys() & heavy)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["set()", "{'matplotlib'}"]
