"""`fit` tells a changed file from a changed reading, also for a run that has no digest of its file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stacklab.commands.final_fit import fit_job
from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.tracking.location import locate
from stacklab.tracking.recording import DIGEST_TAG
from stacklab.tracking.runs import find_run, load_result
from stacklab.tracking.store import open_store
from tests.commands import call
from tests.experiment.lab import QUICK, save, table

pytestmark = pytest.mark.usefixtures("blank_reports")


def run_of_other_code(frame, *, keeps_digest):
    """Its stacklab read one column more than today's does, and no `data.drop` says so."""
    save(frame)
    call(*QUICK, "learners=ridge", "data.drop=tag")
    store = open_store(locate(None))
    run_id = find_run(store, "latest")
    if not keeps_digest:
        store.client.delete_tag(run_id, DIGEST_TAG)
    [file] = Path("mlruns").rglob("manifest.json")
    manifest = json.loads(file.read_text())
    manifest["column_fingerprints"]["tag"] = manifest["data_fingerprint"] = manifest["code_digests"]["stacklab"] = "0"
    file.write_text(json.dumps(manifest))
    return load_result(store, run_id), store


@pytest.mark.parametrize(("keeps_digest", "is_class"), [(True, False), (False, False), (False, True)])
def test_another_reading_is_fitted_and_another_file_is_refused(keeps_digest, is_class):
    frame = table().assign(town=np.tile(["Ely", "Rye", "Ayr"], 20))
    frame = frame.assign(y=np.where(frame["y"] > table(seed=1)["y"], "high", "low")) if is_class else frame
    run, store = run_of_other_code(frame, keeps_digest=keeps_digest)
    with pytest.warns(StacklabWarning, match="today's reading"):
        fit_job(run, store, [])
    changed = [
        frame.assign(y=frame["y"].replace({"high": "low", "low": "high"}) if is_class else frame["y"] + 1),
        frame.assign(y=np.roll(frame["y"], 7)),
        frame.assign(a=frame["a"].mask(frame.index == 5, 0.5)),
        frame.assign(town=np.roll(frame["town"], 1)),
        frame.assign(c=table(seed=2)["a"]),
        frame.drop(columns="b"),
        frame[:-1],
        pd.concat([frame, frame[:1].assign(a=0.25)]),
    ]
    for other in changed:
        save(other)
        with pytest.raises(StacklabError, match=r"has changed.*data\.path=table\.csv"):
            fit_job(run, store, [])


def test_a_rerun_says_that_it_uses_todays_reading():
    run_of_other_code(table(), keeps_digest=False)
    printed = call("rerun", "latest").stdout
    assert "the features have lost 'tag'" in printed
    assert "reading: a rerun reads and splits the table as today's stacklab does" in printed
