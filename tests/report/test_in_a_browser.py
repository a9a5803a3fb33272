import pytest
from playwright.sync_api import sync_playwright

from stacklab.report.comparing import build_comparison
from stacklab.report.comparison_files import write_comparison
from tests.browser import BROWSER, needs_browser
from tests.report.pages import SAMPLES, sample_report
from tests.stats.synthetic import sweep_run

pytestmark = needs_browser

CUT_OFF_LABELS = """() => [...document.querySelectorAll('svg text')].filter(text => {
    const inner = text.getBoundingClientRect(), outer = text.closest('svg').getBoundingClientRect();
    return text.textContent && (inner.left < outer.left - 2 || inner.right > outer.right + 2
        || inner.top < outer.top - 2 || inner.bottom > outer.bottom + 2);
}).map(text => text.textContent)"""
SMALLEST_LABEL = """() => Math.min(...[...document.querySelectorAll('svg text')].map(text => {
    const {a, b} = text.getScreenCTM();
    return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
}))"""
OUT_OF_REACH = """() => [...document.querySelectorAll('svg, table')].filter(
    element => element.getBoundingClientRect().left < 0).length"""


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as tool, tool.chromium.launch(executable_path=BROWSER, args=["--no-sandbox"]) as browser:
        yield browser.new_page(offline=True)


def assert_readable(tab, html, figures):
    tab.set_content(html, timeout=120_000)
    assert tab.locator("figure svg").count() >= figures
    for width in (390, 900, 1280):
        tab.set_viewport_size({"width": width, "height": 900})
        assert tab.evaluate(CUT_OFF_LABELS) == []
        assert tab.evaluate(SMALLEST_LABEL) >= 11
        assert tab.evaluate(OUT_OF_REACH) == 0
        assert tab.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("name", SAMPLES)
def test_a_report_is_readable_at_any_width(tab, name):
    assert_readable(tab, sample_report(name), figures=8)


def test_a_comparison_is_readable_at_any_width(tab, tmp_path):
    runs = [sweep_run(name, level, config={"meta": "W" * 40 * level}) for name in ("a", "b" * 150) for level in (1, 3)]
    assert_readable(tab, write_comparison(build_comparison(runs), tmp_path)[0].read_text("utf-8"), figures=3)
