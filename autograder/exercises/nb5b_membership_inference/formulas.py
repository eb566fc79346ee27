"""Right and wrong formulas for the exercises of 5b, and inputs to try them on."""

import math
from collections.abc import Callable

import numpy as np

from autograder.keys import AnswerFailed, Case, Mistake, arrays, varied
from dp_lib import attacks


def label_probabilities(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.take_along_axis(probabilities, labels[:, None], axis=1)[:, 0]


def predictions(rng: np.random.Generator) -> list[Case]:
    return [
        *(
            {
                "probabilities": rng.dirichlet(np.full(classes, 0.7), 60),
                "labels": rng.integers(classes, size=60),
                "threshold": threshold,
            }
            for classes, threshold in [(2, 0.3), (4, 1.2), (10, 2.5)]
        ),
        # The loss is exactly the threshold.
        arrays(probabilities=[[0.5, 0.5]], labels=[1], threshold=math.log(2)),
        arrays(probabilities=[[0.4, 0.6], [0.1, 0.9]], labels=[1, 0], threshold=1),
        *varied(
            arrays(probabilities=[[1e-6, 1 - 1e-6]] * 2, labels=[0, 1]),
            threshold=(0, 1e-5, 13.78, 13.85),
        ),
    ]


def tpr_within(scores: np.ndarray, members: np.ndarray, limit: float) -> float:
    accused = scores >= np.append(scores, np.inf)[:, None]
    allowed = accused[accused[:, ~members].mean(axis=1) <= limit]
    return float(allowed[:, members].mean(axis=1).max(initial=0))


def ranked_candidates(rng: np.random.Generator) -> list[Case]:
    """No rate lands exactly on a limit, unless floats hold that limit exactly."""
    members = rng.permutation(np.arange(104) < 40)
    smooth, tied = rng.normal(1.5 * members), rng.binomial(4, 0.3 + 0.4 * members).astype(float)
    few = np.array([True, False, True, True, False])
    return [  # small ones first, so that a failure shows an input that can be worked by hand
        {"scores": np.array([5.0, 4, 3, 2, 1]), "members": few, "max_fpr": 0.5},
        {"scores": np.array([1.0, 5, 3, 2, 4]), "members": few, "max_fpr": 0.1},
        {"scores": np.array([1.0, 5, 3, 2, 4]), "members": few, "max_fpr": 1.0},
        {"scores": np.ones(5), "members": few, "max_fpr": 0.6},
        *(
            {"scores": smooth, "members": members, "max_fpr": rate}
            for rate in (0.0, 0.1, 0.25, 1.0)
        ),
        *({"scores": tied, "members": members, "max_fpr": rate} for rate in (0.05, 0.2)),
        arrays(scores=[2, 1], members=[True, False], max_fpr=0),
        arrays(scores=[1, 1], members=[True, False], max_fpr=1),
        arrays(scores=[-1, -2, -3], members=[True, False, True], max_fpr=0.5),
        # No grid of thresholds, and no rounding, parts the two in the middle.
        arrays(scores=[1e6, 1.000000001, 1, -1e6], members=[True, True, False, True], max_fpr=0.5),
        arrays(scores=[1e-11, 0], members=[True, False], max_fpr=0),
        # One false accusation is an FPR of under 0.1%.
        *varied(
            arrays(scores=[3, 2, 1] + [0] * 1100, members=[True, False, True] + [False] * 1100),
            max_fpr=(0, 0.00095),
        ),
    ]


def wrong_shadows(
    pick: Callable[[np.ndarray, np.ndarray], np.ndarray], message: str
) -> list[Mistake]:
    """Scores whose mean, spread or both come from `pick(shadows, saw)`, with NaN for left out."""

    def slip(wrong_mean: bool, wrong_spread: bool | None) -> Mistake:
        def scores(target: np.ndarray, shadows: np.ndarray, saw: np.ndarray) -> np.ndarray:
            right, wrong = np.where(saw, np.nan, shadows), pick(shadows, saw)
            gap = target - np.nanmean(wrong if wrong_mean else right, axis=0)
            if wrong_spread is not None:
                gap /= np.nanstd(wrong if wrong_spread else right, axis=0)
            return np.asarray(gap)

        return Mistake(scores, message)

    return [slip(True, None), slip(True, True), slip(True, False), slip(False, True)]


def keeps_its_sign(
    output: np.ndarray, target: np.ndarray, shadows: np.ndarray, saw: np.ndarray
) -> None:
    """Among margins below the usual, the scores still rise with the margin.

    Right attacks' rank correlations are over 0.9. Dropping the sign gives about 0, or less.
    """
    excess = target - shadows.mean(axis=0, where=~saw)
    ranks = np.argsort(np.argsort([output[excess < 0], excess[excess < 0]], kind="stable"))
    if np.corrcoef(ranks).min() < 0.4:
        raise AnswerFailed(
            "The further a margin lies below its usual value, the lower its score should be, and "
            "yours is not. Keep the sign of the excess.",
            misconception="Drops the sign of the excess",
        )


def shadow_tables(rng: np.random.Generator) -> list[Case]:
    saw = rng.permuted(np.arange(9)[:, None] < rng.integers(3, 7, 12), axis=0)
    noise = rng.normal(size=saw.shape)
    for side, spread in [(saw, 0.5), (~saw, 1.5)]:
        noise *= np.where(side, spread * rng.uniform(0.7, 1.3, 12) / noise.std(0, where=side), 1)
        noise -= side * noise.mean(axis=0, where=side)
    shadows = rng.normal(0, 3, 12) + 3 * saw + noise
    return [
        {"target": rng.normal(1, 3, 12), "shadows": shadows, "saw": saw},
        {"target": rng.normal(90, 3, 12), "shadows": shadows + 90 * saw, "saw": saw},
        arrays(target=[3], shadows=[[5], [8], [0], [1]], saw=[[True], [True], [False], [False]]),
        # Shadows that memorise a record can agree closely on it. At this spread, 1e-6 added to a
        # standard deviation is within the tolerance.
        *varied(
            arrays(target=[0], shadows=[[-5e-4], [5e-4], [-1], [1]]),
            saw=[np.arange(4)[:, None] < 2, np.arange(4)[:, None] >= 2],
        ),
        arrays(
            target=[-300],
            shadows=[[-500], [0], [400], [100], [0], [100]],
            saw=[[False], [True]] * 3,
        ),
    ]


def gaussian_fit(
    case: tuple[np.ndarray, np.ndarray, np.ndarray], ddof: int, log_std: float
) -> np.ndarray:
    """LiRA's score, with two places where it can go wrong."""
    target, shadows, saw = case
    means = [shadows.mean(axis=0, where=side) for side in (saw, ~saw)]
    stds = np.array([shadows.std(axis=0, where=side, ddof=ddof) for side in (saw, ~saw)])
    inside, outside = -(((target - means) / stds) ** 2) / 2 - log_std * np.log(stds)
    return np.asarray(inside - outside)


def logs_of_densities(target: np.ndarray, shadows: np.ndarray, saw: np.ndarray) -> np.ndarray:
    def density(side: np.ndarray) -> np.ndarray:
        mean, std = shadows.mean(axis=0, where=side), shadows.std(axis=0, where=side, ddof=1)
        return np.asarray(np.exp(-(((target - mean) / std) ** 2) / 2) / std)

    return np.asarray(np.log(density(saw)) - np.log(density(~saw)))


def library_rmia(
    target: np.ndarray, shadows: np.ndarray, z_target: np.ndarray, z_shadows: np.ndarray
) -> np.ndarray:
    # With each shadow counted once as "in" and once as "out", the library takes plain means.
    twice = np.vstack([shadows, shadows])
    halves = np.broadcast_to(np.arange(len(twice))[:, None] < len(shadows), twice.shape)
    return attacks.rmia_scores(
        target, twice, halves, population_target=z_target, population_shadows=z_shadows, a=1
    )


def confidence_tables(rng: np.random.Generator) -> list[Case]:
    return [
        *(
            {
                "target": rng.uniform(0.05, 1, 10),
                "shadows": rng.uniform(0.05, 1, (models, 10)),
                "z_target": rng.uniform(0.05, 1, 25),
                "z_shadows": rng.uniform(0.05, 1, (models, 25)),
            }
            for models in (2, 4)
        ),
        # A ratio of 0 ties with another, and two huge ones differ.
        arrays(target=[0, 1], shadows=[[0.5, 2e-6]], z_target=[0, 1], z_shadows=[[1, 1e-6]]),
        # Two population records are alike, and both count.
        arrays(target=[0.5], shadows=[[0.5]], z_target=[0.1, 0.1, 0.9], z_shadows=[[0.5] * 3]),
        # The two ratios tie.
        arrays(target=[0.5], shadows=[[0.25]] * 2, z_target=[0.5], z_shadows=[[0.25]] * 2),
        arrays(
            target=[0.5, 0.001],
            shadows=[[0.5, 1e-4], [1, 3e-4], [0.1, 2e-4]],
            z_target=[1, 0.5],
            z_shadows=[[0.2, 1], [0.2, 1], [0.3, 1]],
        ),
    ]


TWO_RECORDS = {
    "target": np.array([6.0, 9.0]),
    "shadows": np.array([[5.0, 9], [7, 8], [1, 12], [4, 10]]),
    "saw": np.array([[True, True], [True, False], [False, True], [False, False]]),
}
