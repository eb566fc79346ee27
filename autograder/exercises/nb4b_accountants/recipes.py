"""Recipes for the inputs that the prompts of 4b allow."""

import math

import numpy as np

from autograder.exercises.nb4b_accountants.accountants import each_epsilon
from autograder.keys import Case, Picker
from dp_lib import dpsgd_epsilon


def pure_steps(pick: Picker) -> Case:
    return {
        "epsilon": pick.number(1e-8, 0.1, 200),
        "k": pick.whole(1, 50, 10**10, 0),
        "slack": pick.number(1e-40, 1e-5, 0.9999),
    }


def _orders(pick: Picker, count: int) -> np.ndarray:
    gap = pick.one_of(1, 1, 0.25, float(pick.number(1e-5, 0.5, 1e6)))
    orders = 1 + gap * np.arange(1, count + 1)
    return np.asarray(pick.one_of(orders, orders, pick.rng.permutation(orders)))


def pipeline(pick: Picker) -> Case:
    """No `std` is so small that a guard beside its square would show, and no integers overflow."""
    count, least = pick.size(0, 500, 50_000), pick.number(1e-7, 1, 1e7, 0)
    sizes = (least if least < 1000 else float(least)) + pick.one_of(0, 1) * pick.codes(count, 5)
    stds = pick.number(5e-4, 10, 1e7) * (1 + pick.codes(count, 3))
    times = pick.whole(1, 5, 10**5, 0) + pick.codes(count, 3)
    releases = list(zip(sizes.tolist(), stds.tolist(), times.tolist(), strict=True))
    return {"releases": releases, "orders": _orders(pick, pick.width(1, 2000, 50_000))}


def curve(pick: Picker) -> Case | None:
    """The best order is near one that is picked. The curve may be straight, bent or in steps."""
    orders, delta = _orders(pick, pick.size(1, 1500, 200_000)), pick.number(1e-40, 1e-6, 0.9)
    best = np.quantile(orders, pick.one_of(0, 0.3, 0.9, 1) if len(orders) < 20 else 0.95)
    ratios = orders / best
    shape = pick.one_of(ratios, ratios, ratios**2, np.ceil(4 * ratios) / 4, np.floor(ratios))
    rdp = -math.log(delta) / best * shape + pick.one_of(0, 0, pick.number(1e-6, 1, 1e7))
    positive = each_epsilon(orders, rdp, delta).min() > 0
    return {"orders": orders, "curve": rdp, "delta": delta} if positive else None


def sampled_step(pick: Picker) -> Case:
    """Python's `Decimal` still holds the largest term, so it may be used in place of logarithms."""
    q, sigma = pick.number(1e-15, 0.05, 1 - 1e-9), pick.number(0.005, 2, 1e5)
    return {"q": q, "sigma": sigma, "order": min(pick.whole(2, 20, 256), int(2000 * sigma))}


def grid(pick: Picker) -> Case:
    """Each grid is exact in floats, or so fine that round-off is below the tolerance."""
    size, spacing = pick.size(2, 500, 5000), pick.one_of(1, 0.25, 0.0625, 8, 2.0**22, 1e-5)
    losses = spacing * (np.arange(size) + pick.one_of(-(size // 2), -size, 0, 3))
    return {
        "losses": losses,
        "masses": pick.chances(size, zeros=False),
        "steps": pick.width(1, 200, 5000),
    }


def loss_distribution(pick: Picker) -> Case:
    """The losses may all be raised, since Q can have outputs that P never gives."""
    size, epsilon = pick.size(1, 13_000, 200_000), pick.number(1e-7, 0.3, 600, 0)
    p, q = (pick.chances(size, zeros=False) for _ in range(2))
    losses = np.log(p / q) + pick.one_of(0, epsilon, 1.01 * epsilon + 1e-6)
    return {"losses": losses, "masses": p, "epsilon": epsilon}


def budget(pick: Picker) -> Case | None:
    """One step, or no sampling, where the accountant is exact and quick.

    The least σ is above 0.5, as the prompt says, and the accountant still takes its square.
    """
    q, steps = pick.one_of((pick.number(1e-7, 0.1, 1), 1), (1, pick.whole(1, 100, 10**7)))
    epsilon, delta = pick.number(1e-5, 1, 1e6), pick.number(1e-17, 1e-5, 0.5)
    low, high = (
        dpsgd_epsilon(sample_rate=q, noise_multiplier=sigma, steps=steps, delta=delta)
        for sigma in (0.5, 3e4)
    )
    return (
        {"q": q, "steps": steps, "epsilon": epsilon, "delta": delta}
        if low > epsilon > high
        else None
    )
