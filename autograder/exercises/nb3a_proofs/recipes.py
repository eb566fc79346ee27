"""Recipes for the inputs that the prompts of 3a allow."""

import math

from autograder.keys import Case, Picker


def training(pick: Picker) -> Case:
    """A whole batch fits in memory, for an answer that builds the worst one."""
    batch_size = pick.whole(1, 64, 2_000_000)
    return {
        "clip_norm": pick.number(1e-7, 1.5, 1e7),
        "batch_size": batch_size,
        "dimension": min(pick.whole(1, 50, 4_000_000), 4_000_000 // batch_size),
    }


def update(pick: Picker) -> Case:
    """Only the expected size of a batch is needed, and that need not be whole."""
    return {
        "clip_norm": pick.number(1e-7, 1.5, 1e7),
        "noise_multiplier": float(pick.number(1e-7, 2, 1e7, 0)),
        "batch_size": pick.number(0.01, 64, 2_000_000, 12.5),
    }


def laplace_output(pick: Picker) -> Case | None:
    sensitivity, epsilon = pick.number(2e-6, 2, 1e7), pick.number(1e-7, 1, 1e7)
    value = sensitivity * pick.one_of(0, 3, -20, 100, 100_000)
    shift = pick.one_of(1, -1, 0.5, -0.25, 1e-4, 0)
    place = pick.values(1, 1, 1e7 if abs(shift) == 1 else 1000, marks=(-1, 0, 1)).item()
    # A guard on the scale must not matter, nor round-off in either distance over the scale.
    if sensitivity / epsilon < 2e-6 or (epsilon > 50 and (abs(place) < 1.1 or not shift)):
        return None
    neighbor_value = value + sensitivity * shift
    if abs(neighbor_value - value) > sensitivity:  # by round-off
        neighbor_value = math.nextafter(neighbor_value, value)
    return {
        "y": value + sensitivity * place,
        "value": value,
        "neighbor_value": neighbor_value,
        "sensitivity": sensitivity,
        "epsilon": epsilon,
    }
