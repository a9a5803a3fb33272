import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stacklab.tracking.location import locate
from stacklab.tracking.store import open_store
from tests.commands import call
from tests.tracking.projects import new_project, quick_run
from tests.tracking.stacks import LABELS, log_houses

pytestmark = pytest.mark.usefixtures("blank_reports")


@pytest.fixture
def houses():
    return new_project()


def log_a_model(target="price"):
    """Returns the model's own predictions for houses.csv."""
    return log_houses(open_store(locate(None)), "houses.csv", target=target)[1]


def table_of(done):
    return pd.read_csv(io.StringIO(done.stdout), dtype={"Id": "str"})


def refusal(*arguments):
    done = call("predict", "latest", *arguments, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def test_a_submission_file_from_a_moved_store_and_reordered_columns(houses):
    expected = log_a_model()
    Path("mlruns").rename("moved")
    houses.drop(columns="price").assign(notes="new").iloc[::-1, ::-1].to_csv("test.csv", index=False)
    options = ["--keep", "Id", "--as", "SalePrice", "-o", "out/submission.csv", "--tracking-uri", "moved"]
    assert call("predict", "latest", "test.csv", *options).stdout == ""

    submission = pd.read_csv("out/submission.csv", dtype={"Id": "str"})
    assert list(submission) == ["Id", "SalePrice"]
    assert list(submission["Id"]) == list(houses["Id"][::-1])
    np.testing.assert_allclose(submission["SalePrice"], expected[::-1, 0])


def test_every_kind_of_file_gives_the_same_predictions(houses):
    expected = log_a_model()[:, 0]
    houses.to_excel("new.xlsx", sheet_name="rows", index=False)
    houses.to_parquet("new.parquet")
    houses.to_csv("new.tsv.gz", sep="\t", index=False)
    houses.rename(columns=str.upper).to_csv("new.csv", sep=";", decimal=",", encoding="utf-16", index=False)
    for arguments in (["new.xlsx", "data.sheet=rows"], ["new.parquet"], ["new.tsv.gz"], ["new.csv"]):
        np.testing.assert_allclose(table_of(call("predict", "latest", *arguments))["prediction"], expected)


def test_classes_come_with_probabilities_and_no_label_runs_as_a_formula(houses):
    expected = log_a_model("band")
    answers = table_of(call("predict", "latest", "houses.csv"))
    assert list(answers) == ["prediction", *(f"proba:{label}" for label in LABELS)]
    assert list(answers["prediction"]) == [["'=cheap", "dear", "mid"][best] for best in expected.argmax(axis=1)]
    np.testing.assert_allclose(answers.iloc[:, 1:], expected)
    assert list(table_of(call("predict", "latest", "houses.csv", "--no-proba", "--keep", "Id"))) == ["Id", "prediction"]
    assert "Intervals are for a model that predicts one number" in refusal("houses.csv", "--interval", "0.9")


def test_mistakes_are_named_and_overwrite_nothing(houses):
    log_a_model()
    houses.drop(columns=["area", "town"]).to_csv("narrow.csv", index=False)
    original = Path("houses.csv").read_bytes()

    assert "'area', 'town'" in refusal("narrow.csv")
    assert "houses.csv" in refusal("huoses.csv")
    assert "Did you mean 'town'" in refusal("houses.csv", "--keep", "twon")
    assert "two columns named 'price'" in refusal("houses.csv", "--keep", "price", "--as", "price")
    assert "between 0 and 1" in refusal("houses.csv", "--interval", "90")
    assert "data.sheet" in refusal("houses.csv", "data.shet=1")
    assert "written as CSV" in refusal("houses.csv", "-o", "answers.xlsx")
    assert "would be overwritten" in refusal("houses.csv", "-o", "./houses.csv")
    assert Path("houses.csv").read_bytes() == original


def test_awkward_names_and_whole_number_labels_survive_run_fit_rerun_and_predict(houses):
    names = {"area": "${area} [m²]", "town": "<b>町/it's 5%"}
    table = houses.rename(columns=names)[list(names.values())].assign(**{"${y}": np.where(houses["area"] > 120, 7, -1)})
    table["${y}"] = table["${y}"].mask(table.index < 6, 7)
    table.to_csv("odd $name.csv", index=False)
    name = "${x} 'a' [red] 100%"
    data = ["data=file", "data.path=odd $name.csv", "data.target=${y}", "data.task=classification"]
    quick_run(*data, "learners=[linear]", f"name={name}")
    assert "no model yet" in refusal("odd $name.csv")
    assert "The scores match" in call("rerun", name).stdout
    call("fit", name)

    answers = table_of(call("predict", name, "odd $name.csv", "--keep", names["town"]))
    assert list(answers) == [names["town"], "prediction", "proba:-1", "proba:7"]
    assert (answers["prediction"] == table["${y}"]).mean() > 0.8
