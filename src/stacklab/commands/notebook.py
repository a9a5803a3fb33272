"""For notebooks: a DataFrame as the data, and a result that displays as HTML."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from stacklab.commands.jobs import Request
from stacklab.commands.progress import ProgressBar
from stacklab.commands.running import Resources
from stacklab.config.overrides import as_arguments
from stacklab.core.autolog import without_autolog
from stacklab.core.errors import StacklabError, describe
from stacklab.report.console import LastingConsole
from stacklab.report.verdict import Verdict, verdict
from stacklab.storage.ownership import holds_something, is_own_page, would_overwrite, written_whole
from stacklab.storage.results import REPORT
from stacklab.storage.tables import RunResult
from stacklab.tracking.location import locate
from stacklab.tracking.stack_model import StackModel


@dataclass(frozen=True, repr=False)
class Result(RunResult):
    """A run's tables with its verdict."""

    tracking_uri: str | None = None

    def fit(self, explain_rows: int = 0) -> StackModel:
        """Do what `stacklab fit` does, and return the model. It has `predict(frame)` and `explain(frame)`."""
        from stacklab.commands.final_fit import add_model, final_rows, fit_job, fit_model

        with without_autolog(), Resources() as resources, ProgressBar(LastingConsole(stderr=True)) as progress:
            store = resources.store(locate(self.tracking_uri))
            experiment = fit_job(self, store, []).experiment
            rows = final_rows(experiment)
            model = fit_model(
                experiment, rows, resources.unit_runner(experiment.settings, None, progress), explain_rows
            )
            add_model(store, self.run_id, experiment, rows, model)
        return model

    def report(self, path: str | Path = REPORT) -> Path:
        """Write the report to a file, or into a folder, and return its path. Only an earlier report is replaced."""
        from stacklab.report.page import render_report

        file = Path(path).expanduser()
        file = file / REPORT if file.is_dir() else file
        if holds_something(file) and not is_own_page(file):
            raise would_overwrite("report", file)
        with written_whole(file) as draft:
            draft.write_text(render_report(self), "utf-8")
        return file

    @property
    def verdict(self) -> Verdict:
        return verdict(self)

    def _repr_html_(self) -> str:
        from stacklab.report.page import render_summary

        return render_summary(self)


def with_frame(request: Request, frame: pd.DataFrame) -> Request:
    """The frame becomes a Parquet file beside the store, so that `rerun`, `fit` and `export` find it later."""
    if not isinstance(frame, pd.DataFrame):
        raise StacklabError(f"data must be a pandas DataFrame, not a {type(frame).__name__}.")
    typed = {key: value for key, _, value in (text.lstrip("+").partition("=") for text in request.overrides)}
    if typed.get("data", "file") != "file" or "data.path" in typed:
        raise StacklabError("The overrides name a dataset, and `data` is another. Keep one.")
    content = _as_parquet(frame)
    folder = locate(typed.get("tracking.uri", "").strip("'\"") or request.tracking_uri).folder
    file = folder / "frames" / hashlib.sha256(content).hexdigest()[:16] / "frame.parquet"
    if not file.is_file() or file.read_bytes() != content:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    return replace(request, overrides=[*as_arguments({"data": "file", "data.path": file}), *request.overrides])


def _as_parquet(frame: pd.DataFrame) -> bytes:
    frame = frame.rename(columns=str)
    if frame.columns.has_duplicates:
        raise StacklabError(f"data has more than one column named '{frame.columns[frame.columns.duplicated()][0]}'.")
    for name in frame.columns[frame.dtypes == object]:  # noqa: E721 (it compares a Series)
        if pd.api.types.infer_dtype(frame[name]) in ("mixed", "mixed-integer"):  # Parquet has one type for a column.
            frame[name] = frame[name].map(lambda cell: str(cell) if pd.api.types.is_scalar(cell) else cell, "ignore")
    try:
        return frame.to_parquet(index=None if any(frame.index.names) else False)
    except pa.ArrowException as error:
        raise StacklabError(f"data cannot be stored as Parquet. {describe(error)}") from None
