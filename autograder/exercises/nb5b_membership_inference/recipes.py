"""Recipes for the inputs that the prompts of 5b allow."""

import math

import numpy as np

from autograder.keys import Case, Picker

_GUARD = 1.1e-8  # just over the largest that 5b.7 allows


def plain_study(pick: Picker) -> Case:
    """A study of four patients, which departs from the population only in the last 300 markers."""
    size, markers = pick.size(1, 60, 3000), 300 + pick.width(0, 2000, 60_000)
    population = pick.rng.uniform(*pick.one_of((0.1, 0.9), (0.1, 0.4), (0.6, 0.9)), markers)
    people = pick.rng.random((size, markers)) < population
    higher = pick.rng.permutation(np.arange(size) < min((size + 1) // 2, 4))
    carriers = people[higher].sum(axis=0) + pick.rng.binomial(4 - higher.sum(), population)
    # No share is 0 or 1, where a likelihood ratio has no logarithm.
    published = np.append(population[:-300], (carriers + population)[-300:] / 5)
    kind = pick.one_of("usual", "usual", "opposed", "faint")
    if kind == "faint":  # It barely departs, and most candidates go wholly with it.
        published = population + (published - population) / 1000
        higher = np.arange(size) % 5 > 0
        people[higher, -300:] = (published > population)[-300:]
    if kind != "usual":  # The others depart as far as they can the other way.
        people[~higher, -300:] = (published < population)[-300:]
    return {
        "published": published,
        "population": population,
        "candidates": people.astype(pick.one_of(float, int)),
        "higher": higher,
    }


def predictions(pick: Picker) -> Case:
    """Half of the losses lie just beside the threshold, though too far for `+ 1e-8` to matter."""
    size, classes = pick.size(0, 10_000, 200_000), pick.width(2, 500, 5000)
    threshold = pick.number(1e-7, 1, 13, 0, 11, 1000)
    edge = math.exp(-threshold)
    gaps = (3e-8 + edge * 10.0 ** -pick.rng.integers(1, 10, size)) * pick.rng.choice([-1, 1], size)
    anywhere = pick.one_of(0.01, 1e-6) ** pick.rng.random(size)
    own = np.where(pick.rng.random(size) < 0.5, edge + gaps, anywhere)
    own = np.where(np.abs(own - edge) < 2e-8, edge + 3e-8, own).clip(1e-6, 1 - 2e-6 * classes)
    labels, weights = pick.codes(size, classes), pick.rng.uniform(1, 2, (size, classes))
    weights[np.arange(size), labels] = 0
    probabilities = weights * ((1 - own) / weights.sum(axis=1))[:, None]
    probabilities[np.arange(size), labels] = own
    return {"probabilities": probabilities, "labels": labels, "threshold": threshold}


def ranked_candidates(pick: Picker) -> Case | None:
    """No rate lands on the limit, where round-off would decide."""
    members = pick.rng.permutation(
        np.append(pick.flags(pick.size(0, 1200, 100_000)), [True, False])
    )
    scores = pick.values(len(members), 2, 1e9, integers=True) + members * pick.one_of(0, 1, 2)
    scores = scores - pick.one_of(0, 0, 2000)  # A score is often minus a loss.
    if len(members) > 1202:  # More distinct scores than an answer's own limit.
        scores = scores + pick.rng.normal(size=len(members))
    max_fpr = pick.number(1e-4, 0.45 if len(members) > 500 else 0.1, 1, 0)
    others = int(np.sum(~members))
    if beside := pick.one_of(0, 1 - 4e-5, 1 + 4e-5):
        max_fpr = min(math.ceil(max_fpr * others) / others * beside, 1)
    allowed = max_fpr * others
    if 0 < max_fpr < 1 and math.isclose(allowed, round(allowed)):
        return None
    return {"scores": scores, "members": members, "max_fpr": max_fpr}


def plain_margins(pick: Picker) -> Case:
    """The shadows that did not see a record lie evenly about its usual margin, all with one spread.

    So a mean, a median and a z-score rank alike. The shadows that saw it lie anywhere.
    """
    size, models = pick.size(1, 2000, 100_000), pick.width(2, 100, 3000)
    unit = pick.number(1e-6, 1, 1e6)
    counts = 2 + pick.codes(size, models - 1)
    out = pick.rng.permuted(np.arange(models)[:, None] < counts, axis=0)
    steps = (out.cumsum(axis=0) - (counts + 1) / 2) / np.sqrt((counts**2 - 1) / 12)
    seen = pick.rng.normal(0, 100, size) + pick.rng.normal(0, 10, out.shape)
    offsets = np.where(out, steps * pick.rng.choice([-1, 1], size), seen)
    # In the second, one margin of each record is exactly 0, which is no mark of a missing one.
    usual = pick.one_of(pick.rng.normal(0, 30, size), -offsets[out.argmax(axis=0), range(size)])
    shadows = usual + offsets
    higher = pick.rng.permutation(np.arange(size) % 2 == 0)
    low, high = pick.one_of((-0.2, 0.2), (1, 4), (3.2, 7.5), (-7.5, -3.2))
    target = usual + np.where(higher, high, low)
    return {"target": unit * target, "shadows": unit * shadows, "saw": ~out, "higher": higher}


def _narrow_spreads(steps: np.ndarray, saw: np.ndarray, narrow: np.ndarray, spread: float) -> Case:
    """Each target is at the mean of its `narrow` shadows, and 25 deviations from the others'.

    The allowed guard then moves a score by less than the tolerance, and twice `spread` by more.
    """
    near, far = (
        (steps - steps.mean(axis=0, where=side)) / steps.std(axis=0, where=side, ddof=1)
        for side in (narrow, ~narrow)
    )
    shadows = np.where(narrow, spread * near, 25 + far)
    return {"target": np.zeros(saw.shape[1]), "shadows": shadows, "saw": saw}


def shadow_table(pick: Picker) -> Case:
    """A spread is small only near a number in the code, and one of 1e-6 is too small for that."""
    size, models = pick.size(1, 3000, 100_000), pick.width(4, 300, 5000)
    unit = pick.number(0.3, 1, 1e6, reach=[1e-5])
    saw = pick.rng.permuted(np.arange(models)[:, None] < 2 + pick.codes(size, models - 3), axis=0)
    steps = pick.rng.permuted(np.tile(np.arange(models)[:, None], size), axis=0)
    if unit < 0.3:
        return _narrow_spreads(steps, saw, saw ^ pick.flags(size), unit / 2)
    usual, excess = (pick.values(size, 3, most, integers=unit < 1000) for most in (1000, 1e4))
    shadows = unit * (steps + pick.one_of(0, 3, 40) * saw + usual)
    return {"target": shadows[0] + unit * excess, "shadows": shadows, "saw": saw}


def confidences(pick: Picker) -> Case | None:
    """Each record is hard to its own degree, on which the models agree closely or not at all."""
    size, width = pick.size(1, 5000, 100_000), pick.width(1, 3000, 100_000)
    others, models = width, pick.one_of(1, 2, 3, 4, 17)
    if width < 5000 and pick.one_of(False, False, True):
        others, models = 9, width
    hardest, apart = pick.number(0.01, 0.05, 1, reach=[2e-6]), pick.number(1e-3, 0.05, 0.99)
    apart = max(apart, min(1e-6 / hardest, 0.99))
    unlikely = pick.number(1, 1, 1, reach=[1e-6])  # Only the shadows' probabilities have a floor.
    surer = pick.number(1, 1, 1, reach=[1e5])  # The target's ratios then lie around a named cap.
    records, population = (
        hardest ** pick.rng.random(count) * apart ** pick.rng.random((1 + models, count))
        for count in (size, others)
    )
    for table in (records, population):
        table[0] *= unlikely
        table[1:] = np.maximum(table[1:] / surer, 1e-6)
    records = records[:, _clear_of_ties(records, population)]
    if not records.size:
        return None
    return {
        "target": records[0],
        "shadows": records[1:],
        "z_target": population[0],
        "z_shadows": population[1:],
    }


def _clear_of_ties(records: np.ndarray, population: np.ndarray) -> np.ndarray:
    """The records whose score the allowed guard cannot change. The first rows are the target's."""
    (low, high), (z_low, z_high) = (
        (table[0] / (table[1:].mean(axis=0) + _GUARD), (table[0] + _GUARD) / table[1:].mean(axis=0))
        for table in (records, population)
    )
    return np.asarray(np.sort(z_high).searchsorted(low) == np.sort(z_low).searchsorted(high))
