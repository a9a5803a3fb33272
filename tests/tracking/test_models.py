import json
import shutil

import mlflow
import numpy as np
import pandas as pd
import pytest
import sklearn

from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.tracking.location import locate
from stacklab.tracking.model_files import save_model
from stacklab.tracking.models import load_model
from stacklab.tracking.runs import list_runs
from stacklab.tracking.stack_model import StackModel
from stacklab.tracking.store import open_store
from tests.tracking.stacks import LABELS, fit_houses, log_houses, log_stack, write_houses
from tests.tracking.stores import log_run


@pytest.fixture
def houses(tmp_path):
    return write_houses(tmp_path / "houses.csv")


def as_pyfunc(folder, dataset, stack, residuals):
    save_model(StackModel(stack, dataset.schema, residuals), dataset.rows.X, folder, [], run_id="0" * 32)
    return mlflow.pyfunc.load_model(str(folder))


def test_the_pyfunc_takes_any_slice_of_the_training_file(houses, tmp_path):
    dataset, stack, residuals = fit_houses(houses)
    model = as_pyfunc(tmp_path / "model", dataset, stack, residuals)
    expected = pd.DataFrame({"prediction": stack.predict(dataset.rows.X)[:, 0]})
    table = pd.read_csv(houses)
    slices = [table, table.iloc[::-1, ::-1], table.iloc[[50]], pd.read_csv(houses, nrows=5), table.convert_dtypes()]
    slices += [pd.read_csv(houses, parse_dates=["sold"]), table.astype({"town": "category"}), table.iloc[:0]]
    for rows in [*slices, table.iloc[[3, 3, 1]]]:
        pd.testing.assert_frame_equal(model.predict(rows), expected.loc[rows.index])
    assert model.metadata.get_input_schema().input_names() == ["rooms", "area", "town", "zone", "garden", "sold"]
    with pytest.raises(mlflow.MlflowException, match=r"missing inputs \['area'\]"):
        model.predict(table.drop(columns="area"))


def test_the_pyfunc_undoes_log1p_in_predictions_and_interval_ends(houses, tmp_path):
    dataset, stack, residuals = fit_houses(houses, target_transform="log1p")
    model = as_pyfunc(tmp_path / "model", dataset, stack, residuals)
    answers = model.predict(pd.read_csv(houses), params={"interval": 0.9})
    margin = np.sort(np.abs(residuals))[54]  # The 55th of 60, since 61 * 0.9 = 54.9.
    assert list(answers) == ["prediction", "lower", "upper"]
    np.testing.assert_allclose(answers, np.expm1(stack.predict(dataset.rows.X) + np.array([0, -margin, margin])))


def test_the_pyfunc_of_a_classifier_gives_labels_and_probabilities(houses, tmp_path):
    dataset, stack, _ = fit_houses(houses, "band")
    model = as_pyfunc(tmp_path / "model", dataset, stack, None)
    answers, expected = model.predict(pd.read_csv(houses)), stack.predict(dataset.rows.X)
    assert list(answers) == ["prediction", "proba:=cheap", "proba:dear", "proba:mid"]
    assert list(answers) == model.metadata.get_output_schema().input_names()
    assert list(answers["prediction"]) == [LABELS[best] for best in expected.argmax(axis=1)]
    np.testing.assert_allclose(answers.iloc[:, 1:], expected)
    with pytest.raises(StacklabError, match="Intervals are for a model that predicts one number"):
        model.predict(pd.read_csv(houses), params={"interval": 0.9})


def test_a_model_without_residuals_refuses_intervals_with_the_reason(houses):
    dataset, stack, _ = fit_houses(houses)
    with pytest.raises(StacklabError, match="folds=in_sample"):
        StackModel(stack, dataset.schema, None).predict_features(dataset.rows.X, 0.9)


def test_logging_a_model_leaves_the_run_alone_and_the_newest_is_loaded(store, houses):
    dataset, stack, residuals = fit_houses(houses)
    run_id = log_run(store)
    before = store.client.get_run(run_id)
    log_stack(store, run_id, dataset, stack, residuals)
    uri = log_stack(store, run_id, dataset, stack, 2 * residuals)
    after = store.client.get_run(run_id)

    assert (after.info, after.data.metrics) == (before.info, before.data.metrics)
    assert len(list_runs(store)) == 1
    assert uri in [f"models:/{output.model_id}" for output in after.outputs.model_outputs]
    np.testing.assert_array_equal(load_model(store, run_id).residuals, 2 * residuals)
    assert not [file for file in store.location.folder.rglob("*") if file.suffix in (".pkl", ".pickle")]


def test_a_run_without_a_model_says_how_to_get_one(store, houses):
    log_houses(store, houses)
    run_id = log_run(store)
    with pytest.raises(StacklabError, match=f"stacklab fit {run_id[:8]}"):
        load_model(store, run_id)


def test_a_stack_that_could_not_be_read_back_is_not_logged(store, houses):
    dataset, stack, residuals = fit_houses(houses)
    stack.link = lambda value: value
    run_id = log_run(store)
    with pytest.raises(StacklabError, match="cannot be saved with skops"):
        log_stack(store, run_id, dataset, stack, residuals)
    assert store.client.get_run(run_id).outputs.model_outputs == []


class FlagStack:
    classes = None

    def __init__(self):
        self.price_by_size = {False: 100.0, True: 300.0}

    def predict(self, X):
        return np.array([[self.price_by_size.get(area > 120, 0.0)] for area in X["area"]])


def test_a_stack_that_would_come_back_changed_is_not_logged(store, houses):
    dataset, _, _ = fit_houses(houses)
    with pytest.raises(StacklabError, match="the saved copy predicts other values"):
        log_stack(store, log_run(store), dataset, FlagStack(), None)


def test_a_copied_store_predicts_without_its_original(store, houses, tmp_path):
    run_id, expected = log_houses(store, houses)
    load_model(store, run_id)
    shutil.copytree(tmp_path / "mlruns", tmp_path / "copy")
    shutil.rmtree(tmp_path / "mlruns")
    np.testing.assert_allclose(load_model(open_store(locate("copy")), run_id).predict(pd.read_csv(houses)), expected)


def test_a_model_from_another_version_of_a_library_warns(store, houses):
    run_id, _ = log_houses(store, houses)
    file = next(store.location.folder.rglob("model.json"))
    description = json.loads(file.read_text())
    assert description["versions"]["scikit-learn"] == sklearn.__version__
    file.write_text(json.dumps(description | {"versions": {"scikit-learn": "0.24"}}))
    with pytest.warns(StacklabWarning, match=r"fitted with scikit-learn 0\.24"):
        load_model(store, run_id)


def test_a_newer_format_and_a_damaged_file_are_refused(store, houses):
    run_id, _ = log_houses(store, houses)
    next(store.location.folder.rglob("stack.skops")).write_bytes(b"cut off")
    with pytest.raises(StacklabError, match=r"cannot be opened.*stacklab fit"):
        load_model(store, run_id)
    next(store.location.folder.rglob("model.json")).write_text(json.dumps({"format_version": 99}))
    with pytest.raises(StacklabError, match=r"format version is 99.*Upgrade"):
        load_model(store, run_id)
