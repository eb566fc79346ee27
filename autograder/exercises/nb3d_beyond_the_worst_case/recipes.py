"""Recipes for the inputs that the prompts of 3d allow."""

import math

import numpy as np

from autograder.exercises.nb3d_beyond_the_worst_case.medians import widest_gaps
from autograder.keys import Case, Picker


def table(pick: Picker, most: int = 2001, utmost: int = 200_001) -> Case:
    unit = pick.number(1e-7, 1, 1e7, 1, 1)
    ends = pick.one_of((0, 100), (-20, 80), (-500, -300), (0, 1), (0.25, 0.75), (10**6, 10**6 + 8))
    (low, high), size = (unit * end for end in ends), pick.size(3, most, utmost) | 1
    reach = (high - low) / 2
    values = low + reach + pick.values(size, reach / 4, reach, marks=(-reach, reach))
    if isinstance(low, int) and reach > 1 and size < 20 and pick.one_of(True, False):
        values = values.astype(int)
    return {"values": values.clip(low, high).tolist(), "low": low, "high": high}


def proposal(pick: Picker) -> Case | None:
    """Some bounds lie just below a value of A(k), where any slack changes the distance."""
    case = table(pick, 201, 4001)
    width = case["high"] - case["low"]
    bound = width * pick.number(1e-4, 0.45, 0.999, 0)
    if len(case["values"]) < 20 and pick.one_of(True, False):
        bound = float(pick.rng.choice(widest_gaps(**case))) - 1e-10
    return {**case, "bound": bound} if 0 <= bound < width else None


def distance_near_threshold(pick: Picker) -> Case | None:
    """The distance is 0, or within reach of the threshold."""
    epsilon, delta = pick.number(1e-5, 1, 1e5), pick.number(1e-12, 1e-5, 0.4999)
    bound, lead = pick.number(2e-6, 3, 1e7), pick.values(1, 1, 20).item()
    distance = pick.one_of(0, 1, 1, 1) * max(round(2 * (lead - math.log(2 * delta)) / epsilon), 0)
    value = pick.one_of(0, 3, -20, 10**8) * bound / epsilon
    if bound / epsilon < 2e-6:  # A guard on the scale must not matter.
        return None
    return {
        "value": value,
        "distance": distance,
        "bound": bound,
        "epsilon": epsilon,
        "delta": delta,
    }


def smoothed_table(pick: Picker) -> Case:
    """β falls with the size, so that tables many replacements away can decide."""
    case = table(pick, 201, 4001)
    return {**case, "beta": pick.number(1e-6, 0.7, 600) / len(case["values"])}


def smooth_release(pick: Picker) -> Case | None:
    smooth, epsilon = pick.number(1e-7, 3, 1e7), pick.number(1e-7, 1, 1e7)
    share = pick.number(1e-7, 0.3, 0.9)
    beta = epsilon * pick.one_of(share, 1 - share)
    scale = smooth / (epsilon - beta)
    if min(scale, epsilon - beta) < 1e-8:  # A guard on either must not matter.
        return None
    value = pick.one_of(0, 3, -20, 10**7) * scale
    return {"value": value, "smooth": smooth, "beta": beta, "epsilon": epsilon}


def blocks(pick: Picker) -> Case | None:
    """Long blocks get a wide range, in which each of their rows can count."""
    count, rows = pick.width(1, 1000, 20_000), pick.size(1, 700, 50_000)
    unit = pick.number(1e-7, 1, 1e7)
    ends = pick.one_of((0, 10), (4, 9), (-2.5, 6.5), (0.5, 1.5), (-8, -3), (0, 100))
    low, high = (unit * end for end in (ends if rows < 20 else (0, 100)))
    epsilon = pick.number(1e-7, 1, 1e7)
    if (high - low) / (count * epsilon) < 1e-7:  # A guard on the scale must not matter.
        return None
    return {
        "values": pick.values(count * rows, 2 * unit, 1e8 * unit, integers=True).tolist(),
        "blocks": count,
        "low": low,
        "high": high,
        "epsilon": epsilon,
    }


def one_count(pick: Picker) -> Case:
    return {
        "count": pick.whole(1, 20, 10**12, 0),
        "epsilon": pick.number(1e-5, 1, 25, reach=[1e-7]),
    }


def last_bits(pick: Picker) -> Case:
    """Most of the outputs from a count of 1 are aimed at chosen values, however unlikely."""
    size = pick.size(1, 3000, 200_000)
    aims = pick.values(size, 1, 34, marks=(0, 0.5, -0.5, 1, 2)) - 1
    # NumPy's Laplace noise is ±ln of a multiple of 2⁻⁵².
    aimed = np.copysign(np.log(np.round(np.exp(-np.abs(aims)) * 2**52) / 2**52), aims)
    counts = pick.flags(size).astype(int)
    noise = np.where(counts * pick.rng.random(size) > 0.3, aimed, pick.rng.laplace(size=size))
    return {"outputs": counts + noise, "counts": counts}
