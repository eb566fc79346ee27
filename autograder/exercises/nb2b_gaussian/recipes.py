"""Recipes for the inputs that the prompts of 2b allow."""

import math

import numpy as np
from numpy.typing import ArrayLike

from autograder.exercises.nb2b_gaussian.calibrations import analytic, delta_at, round_off_in_delta
from autograder.keys import Case, Picker


def number_or_array(pick: Picker) -> Case:
    size, sensitivity = pick.size(1, 400, 200_000), pick.number(1e-7, 1, 1e9, reach=[1e-9])
    if sensitivity < 1e-7:  # `np.isclose` takes it for 0. The noise stays far above any guard.
        return {"value": 0.0, "sensitivity": sensitivity, "epsilon": 0.01, "delta": 1e-5}
    shapes = [(size,), (size, 2), (2, size), (1, size), (2, 1, size), (2, size, 1, 2)]
    value = pick.values(pick.one_of(*shapes[: 4 if size > 1000 else 6]), 20, 1e7, integers=True)
    return {
        "value": value.flat[0].item() if pick.one_of(True, False, False) and size < 12 else value,
        "sensitivity": sensitivity,
        "epsilon": pick.number(1e-7, 0.4, 1),
        "delta": pick.number(1e-40, 1e-5, 0.99),
    }


def _telling_epsilon(pick: Picker, sensitivities: ArrayLike, sigmas: ArrayLike) -> float | None:
    """Often one at which δ is neither 0 nor 1. None if round-off or a guard could matter."""
    mu, guarded = (math.hypot(*np.divide(sensitivities, np.add(sigmas, g))) for g in (0, 1e-12))
    free, deviations = pick.number(1e-6, 0.5, 25, 0), pick.number(0.01, 1, 7)
    epsilon = pick.one_of(free, free, float(f"{min(mu * (mu / 2 + deviations), 700):.3g}"))
    delta = delta_at(mu, epsilon)
    error = round_off_in_delta(mu, epsilon) + abs(delta - delta_at(guarded, epsilon))
    return epsilon if error < 5e-14 + 5e-5 * delta else None


def noise_level(pick: Picker) -> Case | None:
    sensitivity, ratio = pick.number(1e-7, 1, 1e9), pick.number(0.02, 1.5, 1e7)
    epsilon = _telling_epsilon(pick, [sensitivity], [sensitivity * ratio])
    case = {"sensitivity": sensitivity, "sigma": sensitivity * ratio, "epsilon": epsilon}
    return None if epsilon is None else case


def budget(pick: Picker) -> Case | None:
    """The answer lies inside the range that the prompt promises."""
    case = {
        "sensitivity": pick.number(1e-7, 1, 1e9),
        "epsilon": pick.number(1e-5, 1, 600),
        "delta": pick.number(1e-18, 1e-5, 0.9),
    }
    return case if 0.0101 < analytic(**case) / case["sensitivity"] < 990 else None


def forms(pick: Picker) -> Case:
    ticks = pick.codes((pick.size(0, 4000, 200_000), pick.width(1, 400, 5000)), 2)
    ticks[:, 0] |= len(ticks) > 100  # a total to which every row adds
    return {
        "ticks": ticks.astype(pick.one_of(int, bool, float)),
        "epsilon": pick.number(1e-7, 1, 1000),
        "delta": pick.number(1e-30, 1e-5, 0.9),
    }


def releases(pick: Picker) -> Case | None:
    count = pick.size(1, 10_000, 200_000)
    sizes = pick.values(count, 5, 1e4, signed=False, integers=True) + 1
    spread = pick.rng.lognormal(0, pick.one_of(0, 0.7, 0.7, 3), count)
    sigmas = sizes * spread * pick.number(0.1, 1.5, 1e7) * math.hypot(*1 / spread)
    if sizes.dtype.kind == "i" and pick.one_of(True, False):
        sigmas = sigmas.clip(1, 1e9).astype(int)
    unit = pick.number(1e-7, 1, 1e6) if sizes.dtype.kind == "f" else 1
    epsilon = _telling_epsilon(pick, unit * sizes, unit * sigmas)
    case = {"sensitivities": unit * sizes, "sigmas": unit * sigmas, "epsilon": epsilon}
    return None if epsilon is None else case
