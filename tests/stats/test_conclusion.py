"""What a comparison says first."""

from stacklab.report.comparing import build_comparison
from stacklab.report.conclusion import conclusion
from tests.stats.synthetic import sweep_run


def said(runs):
    return " ".join(conclusion(build_comparison(runs)))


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
