import csv
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from stacklab.report.comparing import build_comparison
from stacklab.report.comparison_files import write_comparison
from stacklab.report.comparison_terminal import print_comparison
from stacklab.report.markup import to_latex, to_markdown
from stacklab.report.table import Bold, TextTable
from stacklab.report.terminal import print_result
from tests.report.pages import Page, printed, sample_report
from tests.stats.synthetic import AWKWARD_NAMES, full_result, sweep_run

NAMES = [*AWKWARD_NAMES, "=1+1", "[/x] :smile: {{7*7}}", "*a* _b_ `c` ~~d~~ [e](f) &amp; #1"]


@pytest.fixture(scope="module")
def comparison():
    return build_comparison(
        [
            sweep_run(name, level, config={"meta": meta})
            for name in NAMES
            for level, meta in [(2, NAMES[0]), (3, NAMES[1])]
        ]
    )


@pytest.fixture(scope="module")
def folder(comparison, tmp_path_factory):
    return write_comparison(comparison, tmp_path_factory.mktemp("comparison"))[0].parent


def test_in_a_runs_page():
    page = Page(sample_report("awkward names"))
    assert "script" not in page.tags
    assert set(AWKWARD_NAMES) <= set(page.texts)


def test_in_the_comparison_page(folder):
    page = Page((folder / "comparison.html").read_text("utf-8"))
    assert "script" not in page.tags
    assert set(NAMES) <= set(page.texts)


def test_in_figures(folder):
    assert set(NAMES) <= set(ElementTree.parse(folder / "scores.svg").getroot().itertext())
    assert f"meta={NAMES[1]}" in ElementTree.parse(folder / "critical_difference.svg").getroot().itertext()
    assert (folder / "critical_difference.pdf").read_bytes().startswith(b"%PDF")


def test_names_that_no_font_has_raise_no_warning(recwarn, caplog):
    write_comparison(build_comparison([sweep_run("模型 نموذج ก \U0010fffd")]), Path("out"))
    assert (recwarn.list, [record for record in caplog.records if record.levelname == "WARNING"]) == ([], [])


def test_in_markdown():
    table = TextTable(["name", "bold"], [[name, Bold(name)] for name in NAMES])
    page = Page(MarkdownIt().enable(["table", "strikethrough"]).render(to_markdown(table)))
    assert page.tags == {"table", "thead", "tbody", "tr", "th", "td", "strong"}
    assert [text for text in page.texts if text] == [cell for row in table.all_rows for cell in row]


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("50% & $5 #1 a_b", r"50\% \& \$5 \#1 a\_b"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("[a] <b> ~^", r"{[}a{]} \textless{}b\textgreater{} \textasciitilde{}\textasciicircum{}"),
        ("a--b\nc", "a-{}-b c"),
        (Bold("-0.5 ± 0.1"), r"\textbf{$-$0.5 $\pm$ 0.1}"),
    ],
)
def test_in_latex(name, latex):
    assert rf"{latex} \\" in to_latex(TextTable(["name"], [[name]])).splitlines()


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="pdflatex is not on PATH.")
def test_latex_compiles_with_every_ascii_sign():
    rows = [[f"{chr(code)}a{chr(code)}", Bold("-1 ± 2")] for code in range(32, 127)]
    body = to_latex(TextTable(["R²", "–"], rows, footer=["[x]", ""]))
    Path("t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}", "utf-8"
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t.tex"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_in_csv(folder):
    for name in ("table", "cells", "paired"):
        with (folder / f"{name}.csv").open(encoding="utf-8") as file:
            datasets = {row["dataset"] for row in csv.DictReader(file)} - {"mean rank"}
        assert datasets == {*NAMES, "'=1+1"} - {"=1+1"}


def test_in_the_terminal(comparison):
    for text in (printed(print_comparison, comparison), printed(print_result, full_result(NAMES, n_splits=2))):
        assert all(name in text for name in NAMES)


def test_control_characters_reach_neither_the_terminal_nor_a_figure():
    comparison = build_comparison([sweep_run("a\x1b[2Jb\nc")])
    assert "a [2Jb c" in printed(print_comparison, comparison)
    write_comparison(comparison, Path("out"))
    assert "a [2Jb c" in ElementTree.parse("out/scores.svg").getroot().itertext()
