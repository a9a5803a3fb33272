"""The metrics of risks. None takes more time than sorting the rows a few times."""

import numpy as np

from stacklab.core.calibration_metrics import calibration_metrics
from stacklab.core.metrics import SMALLEST_PROBABILITY, Metric
from stacklab.core.rows import Rows
from stacklab.learners.estimators.survival.follow_up import FollowUp, share
from stacklab.tasks.classification.metrics import area_under_roc


def censoring_weights(rows: FollowUp, horizons: np.ndarray) -> np.ndarray:
    """Of shape (rows, horizons). A row whose outcome is known stands for those like it that were censored before."""
    time = rows.time[:, None]
    is_known = rows.event[:, None] | (time >= horizons)
    return share(is_known, rows.uncensored_before(np.minimum(time, horizons)))


def _follow_up(rows: Rows) -> FollowUp:
    if FollowUp not in rows.notes:
        rows.notes[FollowUp] = FollowUp.of(rows.y, rows.weight)
    return rows.notes[FollowUp]


def _horizons(rows: Rows) -> np.ndarray:
    return np.asarray(rows.task.labels, dtype=float)


def _if_reached(rows: Rows) -> float:
    """1, or NaN if the last rows were censored before a horizon. Nothing is then known of the risk by it."""
    return 1.0 if _follow_up(rows).uncensored_before(_horizons(rows))[-1] > 0 else np.nan


def brier_losses(rows: Rows, risks: np.ndarray) -> np.ndarray:
    return (rows.target_weights * (risks - rows.targets) ** 2).mean(axis=-1)


def _brier(rows: Rows, risks: np.ndarray) -> np.ndarray:
    return rows.mean(brier_losses(rows, risks)) * _if_reached(rows)


def _roc_auc(rows: Rows, risks: np.ndarray) -> np.ndarray:
    weights = rows.target_weights * rows.weight_or_ones[:, None]
    cases, controls = (weights * rows.targets).T, (weights * (1 - rows.targets)).T
    areas = [np.apply_along_axis(area_under_roc, -1, risks[..., n], cases[n], controls[n]) for n in range(len(cases))]
    return np.mean(areas, axis=0)


def _c_index(rows: Rows, risks: np.ndarray) -> np.ndarray:
    """Harrell's. A pair counts if its first row has the event before the other ends, or as the other is censored."""
    followed = _follow_up(rows)
    place, events = 2 * followed.level + ~followed.event, followed.weight * followed.event
    pairs = events @ (followed.weight.sum() - np.bincount(place, followed.weight).cumsum()[place])

    def concordance(risk: np.ndarray) -> float:
        rank = np.unique(risk, return_inverse=True)[1]
        right, wrong = (_falling_pairs(own, place, events, followed.weight) for own in (rank, rank.max() - rank))
        return 0.5 + (right - wrong) / (2 * pairs) if events[place < place.max()].any() else np.nan

    return np.apply_along_axis(concordance, -1, risks.mean(axis=-1))


def _falling_pairs(rank: np.ndarray, place: np.ndarray, as_first: np.ndarray, as_second: np.ndarray) -> float:
    """The weight of the pairs whose first row has an earlier place and a higher rank.

    Each pair is counted at the highest bit in which its ranks differ, as in a radix sort.
    """
    order, total = np.lexsort((rank, place)), 0.0
    for bit in reversed(range(int(rank.max()).bit_length())):
        leading = rank[order] >> bit
        is_high, prefix = leading & 1, leading >> 1
        low_so_far = (as_second[order] * (1 - is_high)).cumsum()
        last_alike = np.bincount(prefix).cumsum()[prefix] - 1
        total += (as_first[order] * is_high) @ (low_so_far[last_alike] - low_so_far)
        order = order[np.argsort(leading, kind="stable")]
    return total


def _calibration_slope(rows: Rows, risks: np.ndarray) -> float:
    """A risk by the horizon says nothing of later events, so follow-up ends there."""
    from stacklab.learners.estimators.survival.cox import cox_coefficients  # It loads scikit-learn.

    followed = _follow_up(rows).until(_horizons(rows)[-1])
    scores = np.log(-np.log1p(-np.clip(risks[:, -1:], SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)))
    is_defined = followed.weight @ followed.event > 0 and np.ptp(scores[followed.weight > 0]) > 0
    return cox_coefficients(scores, followed)[0] if is_defined else np.nan


def _observed_over_expected(rows: Rows, risks: np.ndarray) -> np.ndarray:
    return _follow_up(rows).risk(_horizons(rows))[-1] / rows.mean(risks[..., -1]) * _if_reached(rows)


METRICS = (
    Metric("brier", "Brier score", "proba", function=_brier, row_loss=brier_losses),
    Metric("roc_auc", "ROC AUC", "proba", True, perfect=1.0, function=_roc_auc),
    Metric("c_index", "C-index", "proba", True, perfect=1.0, function=_c_index),
)
OF_CALIBRATION = calibration_metrics("proba", _calibration_slope, _observed_over_expected)
