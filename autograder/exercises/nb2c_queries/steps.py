"""The steps of 2c's mean and common keys, and the inputs on which answers are held to them."""

from collections import Counter

import numpy as np

from autograder.exercises.nb2c_queries import recipes
from autograder.keys import Case, Draws, Plain, Replay, Trial, is_sequence


def mean_steps(
    values: np.ndarray, lower: float, upper: float, noise: list[np.ndarray]
) -> np.ndarray:
    middle = (lower + upper) / 2
    total = np.sum(values.clip(lower, upper) - middle) + noise[0]
    return np.asarray(middle + total / np.maximum(len(values) + noise[1], 1)).clip(lower, upper)


def column(values: Plain, lower: float = 10, upper: float = 50, epsilon: float = 1.0) -> Case:
    return {"values": np.array(values), "lower": lower, "upper": upper, "epsilon": epsilon}


def mean(*otherwise: Trial) -> Replay:
    return Replay(
        lambda lower, upper, epsilon: [
            Draws("the sum", scale=(upper - lower) / epsilon, moved=(upper - lower) / 2),
            Draws("the count", scale=2 / epsilon, moved=1),
        ],
        mean_steps,
        {
            "on an ordinary column": column([44.5] * 86 + [70.0] * 10 + [0.0] * 4, epsilon=1.2),
            "on an empty column": column([], epsilon=3.0),
            "on one value": column([41.0], epsilon=4.0),
            "when the noisy count is often below 1": column([28.0, 33.0] * 6, epsilon=0.1),
            "with a few outliers": column([12.0] * 200 + [1e9, -1e7, 49.0, 50.0]),
            "on integers, with bounds that are not whole": column([0, 2, 9] * 9, 0.5, 4.5, 4.0),
            "on an empty column at a tiny ε": column([], 0, 1, 0.004),
            # Only with the mean near a bound does the count's noise matter as much as the sum's.
            "on thousands of values near a bound": column(np.full(12_000, 49.5)),
            "on a few values near a bound": column([49.5, 48.0, 49.0] * 3, epsilon=8.0),
        },
        otherwise,
        table="values",
        search=recipes.column_to_average,
    )


def keys_steps(labels: list[str], threshold: float, noise: list[np.ndarray]) -> np.ndarray:
    """Whether each key is published, and then the number that are, so that no other can be."""
    passes = np.array([count for _, count in sorted(Counter(labels).items())]) + noise[0]
    return np.column_stack([passes > threshold, (passes > threshold).sum(axis=1)])


def published(output: Plain, case: Case) -> list[int] | None:
    if not is_sequence(output):
        return None
    lowered = [str(key).lower() for key in output]
    if lowered != sorted(lowered):
        return None
    keys = set(map(str, output))
    return [*(key in keys for key in sorted(set(case["labels"]))), len(output)]


def holders(counts: list[int], epsilon: float, threshold: float) -> Case:
    """The keys first appear in alphabetical order, so answers that draw in either order agree."""
    labels = [f"job {key:03}" for key, count in enumerate(counts) for _ in range(count)]
    return {"labels": labels, "epsilon": epsilon, "threshold": threshold}


def key_draws(labels: list[str], epsilon: float) -> list[Draws]:
    return [Draws("each count", len(set(labels)), 1 / epsilon, moved=1)]


def common_keys(*otherwise: Trial) -> Replay:
    """With one key, an answer can be followed in whatever order it takes the keys."""
    alone = {
        "on a key that one person holds": holders([1], 1.0, 3),
        "on a key far below the threshold": holders([2], 1.0, 21.5),
        "on a key far above the threshold": holders([22], 1.0, 3.5),
        "on a count equal to the threshold": holders([3], 1.5, 3),
    }
    one_key = {
        "on a key near the threshold": holders([4], 0.5, 4.25),
        **alone,
        "at a tiny ε": holders([1], 1e-7, 1e7),
        "at a large ε": holders([2], 800, 2.005),
    }
    return Replay(
        key_draws,
        keys_steps,
        {
            "on keys near the threshold": holders([4, 2, 5, 3, 3, 4], 0.5, 3.5),
            "with no labels": holders([], 1.0, 0.5),
            **alone,
            "on unusual labels": {"labels": recipes.ODD_KEYS, "epsilon": 1.0, "threshold": 0.5},
        },
        [*otherwise, Replay(key_draws, keys_steps, one_key, [], view=published)],
        view=published,
        search=recipes.labelled_people,
    )
