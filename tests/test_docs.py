import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.commands import call

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "tutorial.md").read_text("utf-8")


def run(line):
    program, *arguments = shlex.split(line)
    if program == "stacklab":
        with pytest.MonkeyPatch.context() as patch:
            if arguments[0] != "report":  # That is the one report which is read.
                patch.setattr("stacklab.report.page.render_report", lambda result: "")
            return call(*arguments).stdout
    line = re.sub(r"^python\b", lambda _: shlex.quote(sys.executable), line)
    return subprocess.run(line, shell=True, check=True, capture_output=True, text=True).stdout


def scores(text):
    return {method: float(score) for method, score in re.findall(r"^(\w+) +([\d.]+) +[\d.]+ to ", text, re.MULTILINE)}


def verdict(text):
    """Its words, since a figure such as the time varies."""
    return re.sub(r"\d[\d.]*", "", re.search(r"No clear gain from stacking\..*?to fit\.", " ".join(text.split()))[0])


def test_its_commands_run_and_give_what_it_says():
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).replace("\\\n", "")
    _, first, _, _, studies, sweep, *_ = map(run, script.splitlines())

    assert len(scores(PAGE)) == 6
    assert scores(first) == pytest.approx(scores(PAGE), rel=0.005)
    assert verdict(first) == verdict(PAGE)
    assert "Wrote 30 studies" in studies
    assert sweep.count(": 0 fits") == 3
    assert "No clear gain from stacking" in Path("first.html").read_text("utf-8")
    assert {"comparison.html", "table.tex", "differences.pdf"} <= {file.name for file in Path("comparison").iterdir()}
    predictions = pd.read_csv("predictions.csv")
    assert (list(predictions), len(predictions)) == (["age", "prediction", "lower", "upper"], 3)


def test_the_validation_recipe_writes_every_file_that_it_names():
    page = (ROOT / "docs" / "validation.md").read_text("utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("\\\n", "")
    quicker = "output=results tuning=none folds.k=2 n_jobs=1 'learners=[cox,spline]'"
    _, printed, *_ = map(run, script.replace("output=results", quicker).splitlines())
    assert all(text in printed for text in ("It differs much in nodes", "test calibration slope", "menopause"))
    files = re.findall(r"`((?:paper|results)/[\w.]+)`", page)
    assert len(files) > 8
    assert all(Path(file).exists() for file in files)


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
