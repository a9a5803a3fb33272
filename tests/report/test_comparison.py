from pathlib import Path

import pytest

from stacklab.core.errors import StacklabError
from stacklab.report.comparing import build_comparison
from stacklab.report.comparison_files import write_comparison
from stacklab.report.comparison_terminal import print_comparison
from tests.report.pages import Page, printed
from tests.stats.synthetic import sweep_run


def test_long_names_are_given_once_and_the_table_stays_in_one_piece():
    key = "learner.xgboost.params.learning_rate"
    runs = [sweep_run(name, config={key: rate}, baseline=3 + rate) for name in "abc" for rate in (0.1, 0.2)]
    lines = printed(print_comparison, build_comparison(runs)).splitlines()
    assert f"#2  {key}=0.2" in lines
    assert [line.count("±") for line in lines if line.startswith("select_best of #2") and "±" in line] == [3]


@pytest.mark.usefixtures("blank_figures")
def test_the_page_turns_a_table_that_is_too_wide_on_its_side():
    runs = [sweep_run(config={"learner.xgboost.params.learning_rate": rate}) for rate in (0.1, 0.2, 0.3, 0.4)]
    page = Page(write_comparison(build_comparison(runs), Path("out"))[0].read_text("utf-8"))
    assert "houses (RMSE)" in page.texts


@pytest.mark.usefixtures("blank_figures")
def test_an_earlier_comparisons_diagram_does_not_stay_behind():
    folder = Path("out")
    write_comparison(build_comparison([sweep_run("a"), sweep_run("b")]), folder)
    (folder / "paper.tex").write_text("mine")
    assert (folder / "critical_difference.pdf").exists()
    written = write_comparison(build_comparison([sweep_run("a", n_splits=1)]), folder)
    assert set(folder.iterdir()) == {*written, folder / "paper.tex"}
    assert not (folder / "critical_difference.pdf").exists()


@pytest.mark.usefixtures("blank_figures")
def test_a_folder_that_cannot_be_made_is_named():
    Path("out").touch()
    with pytest.raises(StacklabError, match="Cannot write the comparison to 'out'"):
        write_comparison(build_comparison([sweep_run()]), Path("out"))
