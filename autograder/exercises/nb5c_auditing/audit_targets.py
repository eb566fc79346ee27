"""What the audits of 5c are run on: recorded outputs, black boxes, gradients and a clinic."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from autograder.keys import AnswerFailed, Case, Plain, Target, arrays, as_floats
from dp_lib import gaussian_sigma
from dp_lib.accounting import tradeoff_curve

Noise: TypeAlias = Callable[[np.random.Generator, tuple[int, int]], np.ndarray]

RUNS, TOWN, QUERIES = 4000, 200, 500

# The noise that a box adds to a count. Sound boxes are 0.75-DP or better, and claim only ε = 1.
# The first outdoes every harmless tail of a one-sided box, so a search that skips a tail picks it.
SOUND: list[Noise] = [
    lambda rng, shape: rng.laplace(0, 1 / 0.75, shape),
    lambda rng, shape: rng.laplace(0, 2, shape).round(),
    lambda rng, shape: rng.logistic(0, 2, shape),
    lambda rng, shape: rng.laplace(0, 3, shape) + rng.normal(0, 1, shape),
]


def too_little(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return rng.laplace(0, 0.35, shape)


def mostly_too_little(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Its furthest tails are sound, so the range of its outputs says nothing."""
    return rng.laplace(0, np.where(rng.random(shape) < 0.08, 10, 0.35))


def bounded(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return rng.uniform(-2.5, 2.5, shape)


def three_values(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Only the tails that one table never reaches expose it."""
    return rng.choice([-1.0, 0, 1], shape, p=[0.4, 0.2, 0.4])


def one_sided(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Rare large draws hide the fault from a comparison of means and spreads."""
    return rng.exponential(np.where(rng.random(shape) < 0.1, 40, 2))


def clamped(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Sound but for the top sixteenth of its outputs. The jitter keeps a quantile off a tie."""
    return np.asarray(rng.laplace(0, 2, shape).clip(max=3.8) + rng.uniform(0, 0.05, shape))


def line_ups(rng: np.random.Generator) -> list[Case]:
    """One-sided noise comes in all four orientations, so no tail or direction can be skipped."""
    faults: list[tuple[Noise, int, int]] = [
        (too_little, 1, 1),
        (mostly_too_little, -1, 1),
        (bounded, 1, -1),
        (three_values, 1, 1),
        # `outputs` reaches further in both, so its own quantiles will do as thresholds.
        (clamped, 1, 1),
        (clamped, -1, 1),
    ]
    faults += [(one_sided, sign, order) for sign in (1, -1) for order in (1, -1)]
    rows = rng.permutation(np.resize(rng.permutation(5), len(faults))).tolist()
    return [line_up(*fault, row, rng) for fault, row in zip(faults, rows, strict=True)]


def line_up(fault: Noise, sign: int, order: int, broken: int, rng: np.random.Generator) -> Case:
    noises = [*SOUND[:broken], fault, *SOUND[broken:]]
    counts = np.array([[1], [0]])[::order]
    boxes = np.array([counts + noise(rng, (2, RUNS)) for noise in noises])
    if fault is one_sided:  # One huge output puts the two tables' means in the wrong order.
        boxes[broken, counts.argmin(), 0] = 5 * RUNS
    shifts, units = rng.uniform(-30, 30, (5, 1, 1)), 10 ** rng.uniform(-7, 7, (5, 1, 1))
    if fault is clamped and sign > 0:  # Dropping the signs hides this fault, and so does a cap.
        shifts[broken], units[broken] = -3.5, 1e13
    if fault is bounded:  # Rounding a threshold hides this one, and single precision the next.
        units[broken] = 1e-10
    if fault is mostly_too_little:
        shifts[broken] = 1e9
    boxes = (sign * boxes + shifts) * units
    return {"outputs": boxes[:, 0], "other_outputs": boxes[:, 1], "broken": broken}


def verify_box(output: Plain, broken: int) -> None:
    if output != broken:
        raise AnswerFailed(
            f"In one round you did not name the broken box, but row {output:g}. Try thresholds "
            "far out in both tails, with each table as the likelier one, and compare confidence "
            "bounds rather than raw ratios.",
            detail=f"The broken one was row {broken}.",
            misconception="Misses the broken box",
        )


def sparse_gradients(rng: np.random.Generator) -> list[Case]:
    def case(clip_norm: float) -> Case:
        gradients = rng.normal(size=(40, 12)) * (rng.random((40, 12)) < 0.6)
        gradients[0] += 1
        gradients[:, rng.integers(1, 11)] = 0
        gradients[:, 0] -= gradients[:, 0].mean()  # a zero sum is not an empty coordinate
        return {"gradients": gradients, "clip_norm": clip_norm}

    return [
        *(case(clip_norm) for clip_norm in (0.5, 3.0, 2000.0)),
        arrays(gradients=[[0, 3]], clip_norm=0.5),
        arrays(gradients=[[-1, 0, 0], [0, 0, 0], [0, -2, 0]], clip_norm=1e9),
        arrays(gradients=[[1, 0, 0.0001, 0], [1, 0, 0, 0]], clip_norm=0.001),
        arrays(gradients=[[1e-9, 0, -2e-9]], clip_norm=1),
    ]


def verify_canary(output: Plain, gradients: np.ndarray, clip_norm: float) -> None:
    canary = as_floats(output)
    if canary is None or canary.shape != gradients.shape[1:] or not np.isfinite(canary).all():
        raise AnswerFailed("The canary needs one finite number for each column of `gradients`.")
    length = math.hypot(*canary)
    if length < clip_norm * (1 - 1e-6):
        raise AnswerFailed(
            "Your canary is shorter than `clip_norm`. Clipping never lengthens a gradient, so it "
            "moves the sum less than a worst-case record could.",
            misconception="The canary is too short",
        )
    if np.abs(gradients @ (canary / length)).max() > 1e-7 * np.abs(gradients).max():
        raise AnswerFailed(
            "Some of the other gradients have a part along your canary, so they would blur the "
            "reading whenever they are in the batch.",
            misconception="The canary overlaps the data",
        )


def clinic(members: np.ndarray, rng: np.random.Generator, sigma: float = 1.5) -> Target:
    groups = (rng.random((QUERIES, len(members))) < 0.5).astype(float)
    return Target({"groups": groups, "answers": groups @ members + rng.normal(0, sigma, QUERIES)})


def private_clinic(members: np.ndarray, rng: np.random.Generator) -> Target:
    sigma = gaussian_sigma(sensitivity=math.sqrt(QUERIES), epsilon=1, delta=1e-5)
    return Target(clinic(members, rng, sigma).inputs, tradeoff_curve(epsilon=1, delta=1e-5))
