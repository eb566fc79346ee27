"""Recipes for the inputs that the prompts of 5c allow."""

import numpy as np

from autograder.exercises.nb5c_auditing.audit_targets import clinic
from autograder.exercises.nb5c_auditing.formulas import FIRST, SECOND, bounds_by_value
from autograder.keys import Case, Picker


def counts_of_hits(pick: Picker) -> Case:
    runs = pick.whole(1, 200, 10**8)
    hits, other_hits = (round(runs * pick.number(1e-8, usual, 1, 0)) for usual in (0.4, 0.03))
    return {
        "hits": pick.one_of(hits, hits, hits, runs - 1),
        "other_hits": other_hits,
        "runs": runs,
        "delta": pick.number(1e-9, 1e-3, 0.9, 0),
        "alpha": pick.number(1e-11, 0.05, 0.9),
    }


def recorded_runs(pick: Picker) -> Case | None:
    """One value, which may be the rarest, hardly occurs on the other table. No tie decides."""
    values = pick.width(2, 40, 3000)
    half = pick.size(1, 10_000, 100_000) + values * pick.one_of(5, 40, 60)
    leak, share = pick.one_of(0, -1, -1, values // 2), pick.number(0.3, 0.5, 30)
    alpha = pick.number(1e-12, 0.05, 0.9)

    def runs(leak_weight: float) -> np.ndarray:
        weights = pick.rng.uniform(0.9, 1.1, values)
        weights[leak] = leak_weight
        return pick.rng.choice(values, half, p=weights / weights.sum())

    outputs = np.append(runs(share), runs(share * pick.one_of(0.5, 2, 10)))
    others = np.append(runs(pick.one_of(0, 0, 0.05)), runs(pick.one_of(0, 0.05)))
    first, second = (bounds_by_value((outputs, others), values, alpha, h) for h in (FIRST, SECOND))
    if np.ptp(second[first > first.max() - 1e-6]):
        return None
    return {"outputs": outputs, "other_outputs": others, "values": values, "alpha": alpha}


def sparse_gradients(pick: Picker) -> Case:
    """Beside the column of zeros are two that only the first or the last record uses."""
    shape = pick.size(1, 1000, 100_000), pick.width(1, 500, 5000)
    size = pick.number(1, 1, 1, reach=[1e-10])
    gradients = pick.values(shape, 1, 1e6, integers=size == 1)
    empty = pick.one_of(0, shape[1] - 1, shape[1] // 2)
    for column, row in [(empty - 1, -1), ((empty + 1) % shape[1], pick.one_of(0, -1))]:
        gradients[:, column] = 0
        gradients[row, column] = pick.one_of(size, -size)
    gradients[:, empty] = 0
    return {"gradients": gradients, "clip_norm": pick.number(1e-7, 1, 1e9)}


def scored_canaries(pick: Picker) -> Case:
    """The most guesses are all right, which shows an ε above 10."""
    k = pick.size(1, 40_000, 100_000)
    if k == 40_000:
        scores = np.arange(2.0 * k)
        return {"scores": scores, "included": scores >= k, "k": k, "alpha": 0.4}
    included = pick.flags(2 * k + pick.one_of(0, 1, min(2 * k, 1000)))
    margins = pick.rng.normal(pick.number(0.3, 2, 30, -2) * included)
    ranks = margins.argsort().argsort()
    scores = pick.one_of(margins, 1e-9 * margins, 1e6 * (margins - 50), ranks, ranks + 1e12)
    alpha = pick.number(1e-12, 0.1, 0.49)
    return {"scores": scores, "included": included, "k": k, "alpha": alpha}


def small_town(pick: Picker) -> Case:
    """Any share of it may be patients."""
    people = pick.one_of(3, 8, 20, 60)
    patients = pick.rng.permutation(np.arange(people) < people * pick.one_of(0.1, 0.5, 0.85))
    case = clinic(patients, pick.rng).inputs
    return {**case, "groups": case["groups"].astype(pick.one_of(float, int)), "higher": patients}
