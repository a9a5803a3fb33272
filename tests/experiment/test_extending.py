"""A metric and an adapter of the user's own, with no change to the package."""

import json
from pathlib import Path

import numpy as np
import pytest

from stacklab import StacklabError
from tests.commands import call
from tests.experiment.lab import QUICK, TUNED, evaluate, save, score, table, write

WORST = """
import numpy as np

def worst_miss(observed, predicted, slack=0.0):
    return np.abs(observed - predicted).max() - slack
"""
METRIC = ["metric=worst", "scorer.worst={_target_:toy.worst_miss,takes:value,higher_is_better:false,params:{slack:1}}"]

LIBRARY = """
import json
import numpy as np
from stacklab import Adapter

class Foreign:
    '''Its library has words of its own for everything.'''

    def fit(self, *args):
        raise NotImplementedError

    def train(self, matrix, answers, importance):
        self.level = np.average(answers, weights=importance)

    def predict(self, matrix):
        return np.full(len(matrix), self.level)

class ForeignAdapter(Adapter):
    def fit(self, estimator, context):
        estimator.train(context.rows.X, context.rows.y, context.rows.weight)
        told = [context.seed, context.threads, context.encoder.names, context.encoder.categorical]
        with open("told.jsonl", "a") as file:
            print(json.dumps(told), file=file)
        return {}

    def takes_weights(self, estimator):
        return True
"""


def test_a_toy_metric_is_scored_tuned_on_and_reported_without_its_code():
    save()
    write("toy.py", WORST)
    result = evaluate(*TUNED, *METRIC, "meta=greedy")
    for number, files in enumerate(result.predictions.values()):
        expected = (files.test["y"] - files.test["stack_greedy"]).abs().max() - 1
        assert score(result, "stack_greedy", "test_worst")[number] == pytest.approx(expected)
        least = min(["ridge", "knn"], key=lambda member: (files.oof["y"] - files.oof[member]).abs().max())
        assert files.test["select_best"].tolist() == files.test[least].tolist()
    assert not np.allclose(result.trials["value"], evaluate(*TUNED).trials["value"], equal_nan=True)

    assert "test worst" in call(*TUNED, *METRIC).stdout
    Path("toy.py").unlink()
    call("report", "latest")
    assert "test worst" in Path("report.html").read_text("utf-8")
    assert "worst" in call("compare").stdout


def test_editing_a_metric_misses_the_cache():
    save()
    write("toy.py", WORST)
    fits = [evaluate(*TUNED, *METRIC).manifest.member_fits for _ in range(2)]
    write("toy.py", WORST.replace("max", "mean"))
    assert [*fits, evaluate(*TUNED, *METRIC).manifest.member_fits] == [12, 0, 12]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("takes=label", "'worst'.*for classes"),
        ("params.slack=text", "'worst' cannot score"),
        ("takes=values", "scorer.worst.*not valid"),
    ],
)
def test_a_metric_that_cannot_work_is_refused_before_any_fit(change, cause):
    save()
    write("toy.py", WORST)
    with pytest.raises(StacklabError, match=cause):
        evaluate(*QUICK, *METRIC, f"scorer.worst.{change}")


def test_a_toy_adapter_fits_a_library_with_other_conventions():
    frame = save(table().assign(w=np.resize([1, 5, 2], 60), town=np.resize(["Ely", "Rye"], 60)))
    write("toy.py", LIBRARY)
    learner = "learner.toy={regression:{_target_:toy.Foreign},adapter:toy.ForeignAdapter,preprocess:ordinal}"
    files = evaluate(*QUICK, learner, "learners=[toy,ridge]", "data.weight=w").predictions["0"]

    train = frame.loc[files.oof["row"]]
    assert files.test["toy"].tolist() == pytest.approx([np.average(train["y"], weights=train["w"])] * len(files.test))
    told = [json.loads(line) for line in Path("told.jsonl").read_text().splitlines()]
    assert len({seed for seed, *_ in told}) == len(told) == 6
    assert all(rest == [1, ["tag", "a", "b", "town"], [3]] for _, *rest in told)
