"""What a comparison says first, and that the rest of its output agrees."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stacklab.report.comparing import build_comparison
from stacklab.report.comparison_figures import differences_chart, ranks_chart
from stacklab.report.comparison_files import Layout, write_comparison
from stacklab.report.comparison_notes import notes
from stacklab.report.comparison_tables import wilcoxon_table
from stacklab.report.comparison_terminal import print_comparison
from stacklab.report.conclusion import conclusion
from stacklab.report.markup import to_latex
from stacklab.stats.leads import lead_on, lead_over_datasets
from stacklab.stats.trends import gains
from tests.report.pages import printed
from tests.stats.synthetic import full_result, result_with_scores, sweep_run


def said(runs, **options):
    return " ".join(conclusion(build_comparison(runs, **options)))


def lists_of_learners(datasets):
    """The list with the best stack has the best single model too, and so gains least over its own."""
    levels = {"strong": (2.0, 2.05), "middling": (3.0, 3.5), "weak": (4.0, 6.0)}
    return [
        sweep_run(f"table {number}", level + number / 99, config={"learners": [name]}, baseline=single)
        for number in range(datasets)
        for name, (level, single) in levels.items()
    ]


def test_a_clear_leader_is_named_and_shown():
    text = said([sweep_run(level=level, config={"meta": meta}) for meta, level in (("ols", 3.3), ("nnls", 2.5))])
    assert text.startswith("meta=nnls leads on houses")
    assert "That lead is significant." in text
    assert "better than that of select_best" in text
    assert text.endswith("That difference is significant.")


def test_a_lead_within_the_noise_is_not_shown():
    text = said([sweep_run(level=level, config={"meta": meta}) for meta, level in (("ols", 3.0), ("nnls", 3.001))])
    assert "That lead could be chance" in text


def test_baselines_give_friedmans_test_no_difference_that_the_sweep_lacks():
    metas = ["ols", "nnls", "greedy"]
    runs = [
        sweep_run(f"table {number}", 2 + 0.3 * ((number + place) % 3), config={"meta": meta})
        for number in range(9)
        for place, meta in enumerate(metas)
    ]
    comparison = build_comparison(runs)
    text = " ".join(conclusion(comparison))
    assert comparison.ranking.mean_ranks.to_dict() == {f"meta={meta}": 2 for meta in metas}
    assert "That lead could be chance" in text
    assert "on 9 of 9 datasets" in text
    assert "error on average" in text


def test_three_datasets_are_too_few_and_nothing_below_the_conclusion_says_otherwise():
    comparison = build_comparison(lists_of_learners(3))
    assert "That lead could be chance. With 3 datasets, not even a win on all" in conclusion(comparison)[0]
    assert [row.text for row in ranks_chart(comparison).groups[0].rows] == ["1.00 a", "2.00 a", "3.00 a"]
    assert "Friedman" not in printed(print_comparison, comparison)


def test_as_many_datasets_as_the_conclusion_asks_for_are_enough():
    assert "That takes at least 7." in said(lists_of_learners(6))
    assert "That lead is significant." in said(lists_of_learners(7))


@pytest.mark.parametrize("seed", range(4))
def test_the_conclusion_the_letters_and_the_tests_give_one_answer(seed):
    rng = np.random.default_rng(seed)
    runs = [
        sweep_run(f"table {number}", 2 + place / 20 + rng.normal() / 20, config={"meta": meta})
        for number in range(10)
        for place, meta in enumerate("abcd")
    ]
    comparison = build_comparison(runs)
    ranking = comparison.ranking
    letters = {row.name: set(row.text.split()[1:]) for row in ranks_chart(comparison).groups[0].rows}
    for pair in itertools.combinations(letters, 2):
        assert bool(letters[pair[0]] & letters[pair[1]]) == (ranking.test_of(*pair).p_holm >= 0.05)
    lead = lead_over_datasets(ranking, list(letters))
    assert lead.is_significant == {name: not letters[name] & letters[lead.leader] for name in lead.is_significant}


def test_on_one_dataset_the_conclusion_the_colours_and_the_table_give_one_answer():
    answers = set()
    for gap in np.linspace(0.0, 0.2, 21):
        levels = {"a": 3.0, "b": 3.001 + gap, "c": 3.4}
        comparison = build_comparison([sweep_run(level=level, config={"meta": name}) for name, level in levels.items()])
        lead, tests = lead_on(comparison, "houses"), comparison.paired_tests.set_index(["method", "baseline"])
        if lead.leader == "meta=a":
            is_grey = differences_chart(comparison).groups[1].rows[0].colour == "#66707a"
            assert lead.is_significant["meta=b"] == (tests.loc[("meta=b", "meta=a"), "p_holm"] < 0.05) != is_grey
            answers.add(is_grey)
    assert answers == {True, False}


def test_the_best_configuration_has_the_largest_gain():
    comparison = build_comparison(lists_of_learners(3))
    table = gains(comparison)[1].pivot(index="dataset", columns="name", values="gain")
    expected = 100 * (
        1 - comparison.means[table.columns].div(comparison.means["select_best (learners=[strong])"], axis=0)
    )
    pd.testing.assert_frame_equal(table, expected, check_names=False)
    assert "Paired differences from each run's own select_best" in printed(print_comparison, comparison)


def test_a_run_on_other_splits_keeps_its_own_baseline():
    runs = [
        sweep_run(level=0.9 * single, baseline=single, config={"seed": seed}, n_splits=2, split_fingerprints=rows)
        for seed, single, rows in [(0, 2.0, {"0": "a", "1": "b"}), (1, 4.0, {"0": "c", "1": "d"})]
    ]
    assert list(gains(build_comparison(runs))[1]["gain"]) == pytest.approx([10, 10], abs=2)


def several_stacks(datasets, **config):
    scores = {"stack_nnls": 3.0, "stack_ridge": 2.9, "stack_greedy": 2.5, "select_best": 3.1, "average": 3.3}
    luck = np.random.default_rng(0).normal(1, 0.005, size=(len(scores), 4))
    values = {method: level * own for (method, level), own in zip(scores.items(), luck, strict=True)}
    return [result_with_scores(values, config, dataset=f"table {number}") for number in range(datasets)]


@pytest.mark.parametrize("datasets", [1, 3])
def test_all_the_stacks_of_a_run_are_compared(datasets):
    comparison = build_comparison(several_stacks(datasets))
    assert [column.name for column in comparison.contenders] == ["stack_nnls", "stack_ridge", "stack_greedy"]
    assert conclusion(comparison)[0].startswith("stack_greedy leads")


@pytest.mark.parametrize("datasets", [1, 3])
@pytest.mark.parametrize("baseline", ["stack_ridge", "average"])
def test_a_named_baseline_leads_the_conclusion(datasets, baseline):
    first, *others = conclusion(build_comparison(several_stacks(datasets), baseline=baseline))
    assert "stack_greedy" in first
    assert f"the baseline, {baseline}" in first
    assert not any("select_best" in sentence for sentence in others)


def test_a_configuration_with_several_stacks_stands_for_its_first():
    other = result_with_scores({"stack_nnls": [5, 6, 5, 6], "select_best": [7] * 4}, {"seed": 1}, dataset="table 0")
    comparison = build_comparison([*several_stacks(1, seed=0), other], baseline="seed=0")
    assert comparison.baseline == "stack_nnls (seed=0)"


def test_the_two_families_of_holms_adjustment_are_marked():
    lines = to_latex(wilcoxon_table(build_comparison(lists_of_learners(3)).ranking)).splitlines()
    assert "Holm family" in lines[3]
    assert [line.split(" & ")[2] for line in lines[5:-2]] == ["ranked"] * 3 + ["baselines"] * 6


def test_a_failed_learner_is_mentioned():
    comparison = build_comparison([full_result(["a", "b"], n_splits=2, failing=[("b", "0")])])
    assert "b failed in 1 run on houses" in " ".join(notes(comparison))


@pytest.mark.usefixtures("blank_figures")
@pytest.mark.parametrize("inches", [None, 4])
def test_the_gains_of_sixteen_datasets_fit_a_column(inches):
    write_comparison(build_comparison(several_stacks(16)), Path("out"), Layout(inches=inches))
    width, height = Path("out/gains.pdf").read_bytes().partition(b"/MediaBox [ 0 0 ")[2].split()[:2]
    assert float(width) / 72 == pytest.approx(inches or 3.3, abs=0.01)
    assert float(height) / 72 < 5
    assert all(name in Path("out/gains.svg").read_text("utf-8") for name in ("table 15", "stack_greedy"))
