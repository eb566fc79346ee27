"""Recipes for the inputs that the prompts of 5a allow."""

from itertools import pairwise

import numpy as np

from autograder.keys import Case, Picker


def budget(pick: Picker) -> Case:
    return {"epsilon": pick.number(1e-6, 2, 20)}


def report(pick: Picker) -> Case:
    size = pick.size(1, 300, 100_000)
    unit = pick.number(1e-7, 1, 1e7)
    # Larger integers would overflow when squared.
    sensitivities = pick.values(size, 8, 1e5, signed=False, integers=unit < 1000) + 1
    epsilon = pick.number(1e-7, 1, 1e7)
    # A numerical minimiser cannot place a tiny share, so only code that names one is given it.
    if (share := pick.number(1, 1, 1, reach=[1e-6]) / 3) < 1e-3:
        sensitivities = np.array([1, share**-1.5])
    return {"sensitivities": sensitivities * unit, "epsilon": epsilon}


def counts(pick: Picker) -> Case:
    return {
        "k": pick.whole(1, 8, 10**7),
        "epsilon": pick.number(1e-7, 1, 1e4),
        "delta": pick.number(1e-16, 1e-5, 0.9),
    }


def requests(pick: Picker) -> Case:
    """Costs that use up the total, then a millionth too much just before the last one fits.

    Large totals and long runs are in 64ths, so that round-off does not grow with them.
    """
    count, total = pick.size(1, 60, 6000), pick.number(1e-5, 2, 1e7)
    parts = 64 if total > 20 or count > 60 else 10**6
    whole = max(round(total * parts), count)
    cuts = sorted(pick.rng.integers(whole + 1, size=count - 1).tolist())
    *costs, last = ((b - a) / parts for a, b in pairwise([0, *cuts, whole]))
    costs += [round(last + 1e-6, 6), last]
    spends = [("spend", cost) for cost in costs]
    return {"total": whole / parts, "steps": [*spends[:-1], ("remaining",), spends[-1]]}
