"""Recipes for the inputs that the prompts of 2c allow."""

import numpy as np

from autograder.exercises.nb2c_queries.tables import LEVELS, visits
from autograder.keys import Case, Picker
from dp_lib.datasets import load_health

_health = load_health()
_MOST_ROWS = 310_000  # enough to go well past a cap of 100,000
_FEW = 30
_ENDS = [(0, 40), (15, 45), (-30, 10), (-8, 8), (-45, -12), (-9, 0), (1.25, 4.5), (-0.5, 0.25)]
_NARROW_ENDS = [(5, 5), (-2.5, -2.5), (1000, 1001), (10**6, 10**6 + 1)]
# In alphabetical order, whether or not capitals count.
ODD_KEYS = ["", " ", " a", "0", "01", "1", "10", "2", "A", "a", "a ", "a, b", "n/a", "nan", "none"]
ODD_KEYS += ["other", "unknown", "z" * 300, "z" * 300 + "e", "z" * 300 + "é"]


def any_epsilon(pick: Picker) -> float:
    return pick.number(1e-7, 1, 1e5, 0.01, 20)


def bounded_column(pick: Picker, most: int = 12_000) -> Case:
    unit = pick.number(1e-6, 1, 1e6)
    lower, upper = (unit * end for end in pick.one_of(*_ENDS, *_NARROW_ENDS))
    start = pick.one_of(0, lower, upper)
    values = start + pick.values(
        pick.size(0, most, _MOST_ROWS),
        (upper - lower) / 2 or unit,
        1e8 * unit,
        integers=unit >= 0.5,
        marks=(lower - start, upper - start),
    )
    return {"values": values, "lower": lower, "upper": upper, "epsilon": any_epsilon(pick)}


def column_to_average(pick: Picker) -> Case | None:
    """Below this ε nearly every mean is on a bound."""
    case = bounded_column(pick, 3000)
    if case["lower"] == case["upper"]:
        return None
    return {**case, "epsilon": max(case["epsilon"], 1e-5)}


def skewed_column(pick: Picker) -> Case:
    upper = pick.number(1e-7, 12.5, 1e7)
    values = pick.values(
        pick.size(0, 40_000, _MOST_ROWS), upper, 1e9, signed=False, integers=True, marks=[upper]
    )
    if values.sum() > 3e9:  # As an integer, the bias could overflow when squared.
        values = values.astype(float)
    return {"values": values, "upper": upper, "epsilon": pick.number(1e-5, 1, 1e5)}


def column_to_bin(pick: Picker) -> Case:
    bins, unit = pick.width(1, 2000, 12_000), pick.number(1e-8, 5, 1e6)
    gaps = pick.rng.integers(1, pick.one_of(2, 9), bins + 1)
    edges = unit * (gaps.cumsum() - pick.one_of(0, 1, gaps[0], bins, 9 * bins + 9, -(10**6)))
    values = pick.values(
        pick.size(0, 12_000, _MOST_ROWS),
        float(np.abs(edges).max()) / 2,
        1e14,
        integers=True,
        marks=edges.tolist(),
    )
    return {"values": values, "edges": edges, "epsilon": any_epsilon(pick)}


def survey(pick: Picker) -> Case:
    table = pick.rng.choice(_health, pick.size(0, 9000, 110_000))
    table["general_health"] = np.array(LEVELS)[pick.codes(len(table), len(LEVELS))]
    table["diabetes"] = pick.flags(len(table))
    return {"table": table, "epsilon": any_epsilon(pick)}


def labelled_people(pick: Picker) -> Case:
    """The keys first appear in alphabetical order, so answers that draw in either order agree."""
    count, crowd = pick.width(1, 120, 6100), pick.size(1, 600, 110_000)
    keys = [f"job {key:04}" for key in range(count)]
    if pick.one_of(False, True) and count <= len(ODD_KEYS):
        keys = [ODD_KEYS[key] for key in np.sort(pick.rng.permutation(len(ODD_KEYS))[:count])]
    epsilon = pick.number(1e-7, 1, 1000, 0.01) * min(1, 12 / crowd)
    others = pick.rng.integers(min(crowd, 4), size=count)
    others[pick.rng.integers(count)] = crowd - 1
    later = pick.rng.permutation(np.arange(count).repeat(others))
    level, scales = pick.one_of(crowd, crowd, 1, 0), pick.one_of(0, 0, 0.3, -0.7, 3, 9, -9, 18, -18)
    if crowd + count > _FEW:  # Large inputs are too few to spend on rare events.
        level, scales = crowd, min(max(scales, -1), 1)
    threshold = level + (scales and round(scales / epsilon, 4))
    labels = keys + [keys[key] for key in later.tolist()]
    return {"labels": labels, "epsilon": epsilon, "threshold": threshold}


def visit_log(pick: Picker) -> Case:
    size = pick.size(0, 4000, _MOST_ROWS)
    # In a long log, new patients keep arriving to the end.
    people = size // (pick.one_of(2, 5, 40) if size <= 4000 else 2) + 1
    # Numbers this far apart collide in a small table or a narrow type.
    apart = min(pick.one_of(1, 1, 100_000, 2**16), 10**6 // people)
    ids = pick.rng.permutation(people) * apart
    log = visits(ids[pick.codes(size, people)].tolist(), pick.codes(size, 3).tolist())
    return {"log": log, "limit": pick.whole(1, 2, 10**6, 3, 5, 300), "epsilon": any_epsilon(pick)}


def histogram_size(pick: Picker) -> Case:
    """Each bin's chance of missing is large enough to survive being taken from 1."""
    misses = pick.number(1e-8, 0.05, 0.999, 0.5)
    return {
        "bins": min(pick.whole(1, 30, 10**7), round(misses * 1e9)),
        "epsilon": pick.number(1e-5, 1, 1000),
        "confidence": 1 - misses,
    }
