import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stacklab.config.compose import compose
from stacklab.config.overrides import expand
from stacklab.core.errors import StacklabError


def swept(*arguments):
    return [[override.value for override in job] for job in expand(arguments, sweep=True, user_folder=None)]


@pytest.mark.parametrize(
    ("arguments", "jobs"),
    [
        (["meta=ols,nnls", "seed=1,2"], [["ols", 1], ["ols", 2], ["nnls", 1], ["nnls", 2]]),
        (["seed=range(0,6,2)"], [[0], [2], [4]]),
        (["data=glob(sim_*,exclude=sim_3)"], [["sim_1"], ["sim_2"], ["sim_4"]]),
        (["learners=[ridge],[ridge,knn]"], [[["ridge"]], [["ridge", "knn"]]]),
        (["data.path=Straße (1).csv,'a,b.csv'"], [["Straße (1).csv"], ["a,b.csv"]]),
        (["data.drop=[a b,'c]'],[]"], [[["a b", "c]"]], [[]]]),
        (["data.target=2024,1e3"], [["2024"], ["1e3"]]),
    ],
)
def test_sweeps(arguments, jobs):
    assert swept(*arguments) == jobs


@pytest.mark.parametrize(
    ("argument", "message"),
    [("seed=interval(0,1)", "Cannot sweep"), ("data=glob(zzz*)", "no values"), ("seed", "KEY=VALUE")],
)
def test_what_cannot_be_swept_is_refused(argument, message):
    with pytest.raises(StacklabError, match=message):
        swept(argument)


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.sampled_from([*"$\\{}%=,()[]~@:# é価", "${seed}", "${", "2024", "it's", 'a"']), min_size=1).map("".join)
)
def test_names_are_taken_as_typed(text):
    [overrides] = expand([f"name={text}", f"data.path={text}", f"data.target={text}"], sweep=False, user_folder=None)
    found = compose(overrides)
    assert (found.name, found.data.path, found.data.target) == (text, text, text)
