"""The steps of 3d's mechanisms, and the inputs on which answers are held to them."""

import math

import numpy as np

from autograder.exercises.nb3d_beyond_the_worst_case import recipes
from autograder.keys import Case, Draws, Plain, Replay, Trial, is_number


def proposal_steps(
    distance: int, epsilon: float, delta: float, noise: list[np.ndarray]
) -> np.ndarray:
    passes = distance + noise[0] > -2 * math.log(2 * delta) / epsilon
    return np.hstack([passes, passes * noise[1]])


def passed_and_error(output: Plain, case: Case) -> Plain:
    if output is None:
        return [False, 0]
    return [True, output - case["value"]] if is_number(output) else None


def propose_test_release(*otherwise: Trial) -> Replay:
    cases = {
        "near the threshold": (50.0, 53, 3.0, 0.5, 1e-6),
        "on an unsafe table": (50.0, 0, 3.0, 1.0, 1e-6),
        "at a large δ": (41.5, 0, 3.0, 3.0, 0.4),
        "at a tiny δ": (41.5, 71, 3.0, 1.0, 2.0**-53),  # the least for which 1 - δ is exact
        "one replacement from an unsafe table": (-7.0, 1, 0.2, 3.0, 0.01),
        "well above the threshold": (50.0, 60, 3.0, 1.0, 1e-6),
        "at many times the threshold": (50.0, 20, 3.0, 1.0, 0.3),
        "far from any unsafe table": (0.0, 50_000, 1, 1.0, 1e-9),
        "with a tiny bound": (0.0, 30, 2e-6, 1.0, 1e-5),
        "with a bound of 0": (1e8, 22, 0, 1.0, 1e-5),
        "when the release is exactly 0": (0.0, 22, 0, 1.0, 1e-5),
        "with a huge bound": (7, 30, 1e6, 1.0, 1e-5),
        "at a tiny ε": (50.0, 6000, 3.0, 0.004, 1e-5),
        "at a large ε": (50.0, 1, 3.0, 24.0, 1e-5),
    }
    names = ("value", "distance", "bound", "epsilon", "delta")
    return Replay(
        lambda bound, epsilon: [
            Draws("the distance", scale=2 / epsilon, moved=1),
            Draws("the released number", scale=2 * bound / epsilon, moved=bound),
        ],
        proposal_steps,
        {about: dict(zip(names, case, strict=True)) for about, case in cases.items()},
        otherwise,
        view=passed_and_error,
        search=recipes.distance_near_threshold,
        tries=10,
    )


def discrete_laplace(*otherwise: Trial) -> Replay:
    """A geometric draw is an exponential one, rounded up."""
    cases = {
        "on an ordinary count": (20, 0.8),
        "on a count of 0": (0, 0.4),
        "on a count of 1": (1, 1.5),
        "on a large count": (1_000_000, 1.0),
        "at a tiny ε": (20, 0.004),
        "at a large ε": (20, 12.0),
    }
    return Replay(
        lambda epsilon: [
            Draws(f"the {which} draw", scale=1 / epsilon, family="exponential")
            for which in ("added", "subtracted")
        ],
        lambda noise: np.ceil(noise[0]) - np.ceil(noise[1]),
        {about: {"count": count, "epsilon": e} for about, (count, e) in cases.items()},
        otherwise,
        view=lambda output, case: output - case["count"] if is_number(output) else None,
        search=recipes.one_count,
        tries=6,
    )
