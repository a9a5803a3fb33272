"""Every chart's names and numbers are inside the page: on a phone, in MLflow's frame, and on paper."""

import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from stacklab.report.comparing import build_comparison
from stacklab.report.comparison_files import Layout, write_comparison
from stacklab.report.page import render_report
from stacklab.report.run_tables import ranked_summary
from tests.browser import BROWSER, needs_browser
from tests.experiment.lab import QUICK, evaluate, save, table
from tests.report.pages import SAMPLES, sample_report, sample_result
from tests.stats.synthetic import sweep_run

pytestmark = needs_browser

WIDTHS = (360, 514, 781, 1280)
A4_WITHIN_ITS_MARGINS = 717

# For each visible text of a chart: its box, its size on the screen, and the box that it has to stay in.
TEXTS = """() => [...document.querySelectorAll('.panels')].flatMap(panels => {
    const walker = document.createTreeWalker(panels, NodeFilter.SHOW_TEXT), found = [];
    while (walker.nextNode()) {
        const node = walker.currentNode, parent = node.parentElement, range = document.createRange();
        range.selectNodeContents(node);
        const box = range.getBoundingClientRect();
        if (!node.data.trim() || !box.width) continue;
        const matrix = parent.getScreenCTM?.() ?? {a: 1, b: 0};
        const frame = (parent.closest('svg[role=img]') ?? panels).getBoundingClientRect();
        found.push({
            text: node.data.trim(),
            size: parseFloat(getComputedStyle(parent).fontSize) * Math.hypot(matrix.a, matrix.b),
            isInPage: box.left >= 0 && box.right <= document.documentElement.clientWidth,
            isInFrame: box.left >= frame.left - 2 && box.right <= frame.right + 2
                && box.top >= frame.top - 2 && box.bottom <= frame.bottom + 2,
        });
    }
    return found;
})"""
CRAMPED_ROWS = """() => [...document.querySelectorAll('.row')].filter(row => {
    const marks = row.querySelector('.marks').getBoundingClientRect();
    return marks.width < 150 || marks.left < 0 || marks.right > document.documentElement.clientWidth;
}).length"""
OVERLAPPING_TICKS = """() => [...document.querySelectorAll('.axis text + text')].filter(
    text => text.getBoundingClientRect().left < text.previousElementSibling.getBoundingClientRect().right
).map(text => text.textContent)"""
CUT_TABLES = (
    "() => [...document.querySelectorAll('.table')].filter(box => box.scrollWidth > box.clientWidth + 1).length"
)


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as tool, tool.chromium.launch(executable_path=BROWSER, args=["--no-sandbox"]) as browser:
        yield browser.new_page(offline=True)


def assert_readable(tab, html, expected):
    """`expected` are texts that the charts must show at every width."""
    tab.set_content(html, timeout=120_000)
    for media, width in [*(("screen", width) for width in WIDTHS), ("print", A4_WITHIN_ITS_MARGINS)]:
        tab.emulate_media(media=media)
        tab.set_viewport_size({"width": width, "height": 900})
        texts = tab.evaluate(TEXTS)
        assert set(expected) <= {each["text"] for each in texts}, width
        assert [each["text"] for each in texts if not (each["isInPage"] and each["isInFrame"])] == [], width
        assert min(each["size"] for each in texts) >= 11, width
        assert (tab.evaluate(CRAMPED_ROWS), tab.evaluate(OVERLAPPING_TICKS)) == (0, []), width
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert tab.evaluate(CUT_TABLES) == 0


@pytest.mark.parametrize("name", SAMPLES)
def test_a_report_is_readable_at_any_width(tab, name):
    assert_readable(tab, sample_report(name), ranked_summary(sample_result(name)).index)


TASKS = {
    "regression": ([], "observed"),
    "two classes": (
        ["data.target=high", "costs={false_positive:1,false_negative:9}", "threshold=tuned"],
        "net benefit",
    ),
    "eight classes": (["data.target=grade"], "a long name for grade 7"),
    "quantiles": (["data.quantiles=[0.1,0.5,0.9]"], "share of rows below it"),
    "survival": (["data.target=years", "data.event=high", "learners=[cox,mean]"], "observed risk"),
}


@pytest.mark.parametrize("task", TASKS)
def test_each_tasks_report_is_readable_at_any_width(tab, task):
    frame, (keys, own_text) = table(160), TASKS[task]
    targets = {
        "high": frame["y"] + table(160, seed=1)["y"] > 3,
        "grade": [f"a long name for grade {n}" for n in (frame["y"].rank() - 1).astype(int) // 20],
        "years": np.exp(table(160, seed=2)["a"] - frame["a"]),
    }
    used = {name: values for name, values in targets.items() if any(key.endswith(f"={name}") for key in keys)}
    save(frame.drop(columns=["y"] if used else []).assign(**used))
    result = evaluate(*QUICK, "learners=[linear,mean]", "importance=true", *keys)
    assert_readable(tab, render_report(result), [*ranked_summary(result).index, own_text])


@pytest.fixture(scope="module")
def comparison_page(tmp_path_factory):
    runs = [
        sweep_run(name, 3 + level / 9, config={"meta": "W" * 40 * level}, baseline=3 + level / 7)
        for name in ("a", "b" * 150)
        for level in (1, 3)
    ]
    with chdir(tmp_path_factory.mktemp("comparison")):
        return write_comparison(build_comparison(runs), Path("out"), Layout(by="rows"))[0].read_text("utf-8")


def test_a_comparison_is_readable_at_any_width(tab, comparison_page):
    assert_readable(tab, comparison_page, ["meta=" + "W" * 120, "mean rank (1 is best)", "training rows"])


def test_a_printed_page_has_every_rows_name_and_number(tab):
    tab.set_content(sample_report("with a failure"))
    tab.emulate_media(media="print")
    numbers = tab.locator(".rows .number").all_inner_texts()
    tab.pdf(path="report.pdf", format="A4")
    printed = "".join(page.extract_text() for page in PdfReader("report.pdf").pages)
    assert len(numbers) > 20
    assert [text for text in numbers if re.sub(r"\s", "", text) not in re.sub(r"\s", "", printed)] == []
