"""The calibrations that 2b's answers are compared with, and the inputs that they are tried on."""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from autograder.keys import (
    AnswerFailed,
    Case,
)
from dp_lib import gaussian_sigma
from dp_lib.mechanisms import gaussian_delta

_ROOT_ERROR = 4e-12  # twice the default of SciPy's root finders


def classical(sensitivity: float, epsilon: float, delta: float) -> float:
    """Also above ε = 1, where the library refuses."""
    at_one = gaussian_sigma(sensitivity=sensitivity, epsilon=1, delta=delta, method="classical")
    return at_one / epsilon


def analytic(sensitivity: float, epsilon: float, delta: float) -> float:
    return gaussian_sigma(sensitivity=sensitivity, epsilon=epsilon, delta=delta)


def delta_at(mu: float, epsilon: float) -> float:
    return gaussian_delta(sensitivity=mu, sigma=1, epsilon=epsilon)


def tails(mu: float, epsilon: float) -> np.ndarray:
    """The worst event's probability on a table and on its neighbour."""
    return np.asarray(ndtr([mu / 2 - epsilon / mu, -mu / 2 - epsilon / mu]))


def round_off_in_delta(mu: float, epsilon: float) -> float:
    """How far δ may be out if a tail is worked out as 1 less the rest, as `1 + erf` does."""
    return float(2e-16 + math.exp(epsilon) * min(2e-16, tails(mu, epsilon)[1]))


def breaking_point(delta: float) -> float:
    """The ε at which the classical σ falls below the analytic one."""
    return float(brentq(lambda e: classical(1, e, delta) - analytic(1, e, delta), 1, 20))


def numbers_and_arrays(rng: np.random.Generator) -> list[Case]:
    return [
        {"value": int(rng.integers(100, 900)), "sensitivity": 50, "epsilon": 1.0, "delta": 1e-5},
        # A square array of integers: one row of draws would broadcast over it with no error.
        {"value": rng.integers(0, 9, (3, 3)), "sensitivity": 0.05, "epsilon": 0.3, "delta": 1e-9},
        # Only at a large δ does the formula's 1.25 make a difference that sampling can show.
        {"value": rng.uniform(0, 99, 200).round(), "sensitivity": 3, "epsilon": 0.5, "delta": 0.25},
    ]


def noise_levels(rng: np.random.Generator) -> list[Case]:
    cases: list[Case] = [
        {"sensitivity": size, "sigma": round(size * rng.uniform(*spread), 2), "epsilon": epsilon}
        for size, spread, epsilon in [(50, (2, 4), 1), (3, (5, 9), 0.1), (2, (0.3, 0.6), 6)]
    ]
    return cases + [
        {"sensitivity": sensitivity, "sigma": sigma, "epsilon": epsilon}
        for sensitivity, sigma, epsilon in [
            (1, 2, 0),
            (1, 0.05, 1),
            (1, 6, 1),
            (1, 0.3, 12),
            (28, 1, 650),
            (30, 1, 250),
            (35, 1, 650),  # The neighbour's tail is 1e-285, and still counts.
            (0.001, 0.4, 0.002),
            (1e6, 2e6, 0.5),
        ]
    ]


def budgets(rng: np.random.Generator) -> list[Case]:
    near_the_top: Case = {"sensitivity": 1, "epsilon": 0.0025, "delta": 2.2e-6}
    cases: list[Case] = [
        {"sensitivity": round(size * rng.uniform(1, 2), 4), "epsilon": epsilon, "delta": delta}
        for size, epsilon, delta in [
            (1, 0.5, 1e-6),
            (0.001, 2, 1e-9),
            (900, 0.02, 1e-7),
            (5, 15, 1e-5),
            (1, 1, 1e-12),
        ]
    ]
    # A wait for a fixed gap stops too soon here, before a huge σ can make it endless.
    tiny: Case = {"sensitivity": 1e-8, "epsilon": 8, "delta": 1e-5}
    near_the_bottom = ({"sensitivity": 1, "epsilon": e, "delta": 1e-5} for e in range(440, 601, 40))
    return [*cases, near_the_top, tiny, *near_the_bottom]


def verify_least_sigma(output: float, sensitivity: float, epsilon: float, delta: float) -> None:
    least = analytic(sensitivity, epsilon, delta)
    # A root finder may stop a hair on either side.
    low, high = (output - _ROOT_ERROR) / 1.00101, (output + _ROOT_ERROR) * (1 + 1e-6)
    if low <= least <= high:
        return
    if 0.9 * least < low < 1.1 * least:
        error = round_off_in_delta(sensitivity / least, epsilon)
        if (
            delta_at(sensitivity / high, epsilon) - error
            <= delta
            <= delta_at(sensitivity / low, epsilon) + error
        ):
            return
    if not 0 < output < math.inf:
        message = "A standard deviation has to be positive and finite."
    elif math.isclose(output, classical(sensitivity, epsilon, delta)):
        message = "That is the classical σ. Search for the point where the exact δ meets `delta`."
    elif not 0.0101 < output / sensitivity < 995:
        message = (
            "Your search ends far out, at an end of its range or past it. More noise means a "
            "smaller δ: which end should a σ that is large enough replace?"
        )
    elif output < least:
        message = (
            "Your σ is too small, so its δ is above the target. Return the end of the "
            "interval that you know to be private."
        )
    else:
        message = (
            "Your σ is private, but more than 0.1% above the least. Search for longer, and "
            "stop on the ratio of the two ends: σ can be tiny or huge."
        )
    raise AnswerFailed(
        message,
        detail=f"It returns {output:.6g}; the least σ is {least:.6g}.",
        misconception=message,
    )


def sparse_forms(rng: np.random.Generator) -> list[Case]:
    """Nobody here ticks every box, so a sensitivity read from the rows is too small.

    At the larger ε the counts stand out from the noise.
    """
    return [
        {
            "ticks": np.eye(d, dtype=int)[rng.integers(d, size=n)] | np.eye(d, dtype=int)[0],
            "epsilon": epsilon,
            "delta": delta,
        }
        for n, d, epsilon, delta in [(12, 36, 0.4, 1e-5), (30, 20, 6.0, 1e-7)]
    ]


def several_releases(rng: np.random.Generator) -> list[Case]:
    cases: list[Case] = []
    for count, epsilon in [(1, 0.2), (3, 1.0), (40, 4.0)]:
        sizes = rng.integers(1, 100, count).astype(float)
        sigmas = (sizes * rng.uniform(3, 8, count)).round()
        cases.append({"sensitivities": sizes, "sigmas": sigmas, "epsilon": epsilon})
    return cases + [
        {"sensitivities": np.array(sizes), "sigmas": np.array(sigmas), "epsilon": epsilon}
        for sizes, sigmas, epsilon in [
            ([1, 1, 3], [4, 4, 7], 0.001),
            ([0.01, 0.002], [1.0, 0.001], 8.0),
            ([28.0], [1.0], 650),
            ([30.0], [1.0], 250),
            ([35.0], [1.0], 650),
        ]
    ]
