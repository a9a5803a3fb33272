import re

import pytest

from stacklab.core.errors import StacklabError
from stacklab.data.splits_file import SOLARI_SPLITS, read_splits
from tests.data.samples import save


@pytest.mark.parametrize(
    "content",
    [
        "0,b\ntrain,test\ntest,train\ntrain,train\n",
        "\ufeffMy splits\r\n\r\n0;b\r\nTrain; TEST\r\ntest;train\r\ntrain;train",
        ",0,b\n0,train,test\n1,test,train\n2,train,train\n",
    ],
    ids=["clean", "from a spreadsheet", "with a saved index"],
)
def test_each_column_marks_the_test_rows_of_a_split(content):
    splits = {name: is_test.tolist() for name, is_test in read_splits(save(content), 3).items()}
    assert splits == {"0": [False, True, False], "b": [True, False, False]}


def test_a_single_split_may_be_named_test():
    assert read_splits(save("test\ntrain\ntest\ntrain\n"), 3)["test"].tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a\ntrain\ntest\n", "has 2 rows below its header, but the data has 3"),
        ("train\ntest\ntrain\n", "It needs a header"),
        ("a\ntrain\nvalid\ntest\n", "has 'valid' in line 3"),
        ("a\n0\n1\n0\n", "Every cell must be train or test"),
        ("a,b\ntrain,test\ntest,\ntrain,train\n", "split 'b' of table.csv has an empty cell in line 3"),
        ("a\ntrain\ntrain\ntrain\n", "has no test rows"),
        ("a,a\ntrain,test\ntest,train\ntrain,train\n", "more than one column named 'a'"),
    ],
)
def test_refusals_give_the_reason(content, cause):
    with pytest.raises(StacklabError, match=re.escape(cause)):
        read_splits(save(content), 3)


def test_the_shipped_split_is_read_line_by_line():
    sides = SOLARI_SPLITS.read_text().split()[1:]
    assert read_splits(SOLARI_SPLITS, 506)["solari"].tolist() == [side == "test" for side in sides]
