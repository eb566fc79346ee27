"""The key for 1b's attack on noisy counts. Every street here is synthetic."""

from collections.abc import Callable

import numpy as np

from autograder.exercises.nb1b_anonymity import recipes
from autograder.keys import Case, Exercise, Formula, Function, Mistake


def table_with_least(misfit: Callable[[np.ndarray], np.ndarray], rounded: bool = False) -> Formula:
    """An attack that scores the gaps, which have a row for each table and a column a count."""

    def attack(n: int, groups: list[list[int]], noisy_counts: list[float]) -> list[int]:
        tables = np.arange(2**n)[:, None] >> np.arange(n)[::-1] & 1
        counts = np.array([tables[:, group].sum(axis=1) for group in groups]).T
        gaps = counts - (np.round(noisy_counts) if rounded else noisy_counts)
        return [int(secret) for secret in tables[misfit(gaps).argmin()]]

    return attack


def squares(gaps: np.ndarray) -> np.ndarray:
    total: np.ndarray = (gaps**2).sum(axis=1)
    return total


def noisy_street(n: int, rng: np.random.Generator) -> Case:
    """The nested groups give every table different counts, so that no two tables tie."""
    secrets = rng.integers(2, size=n)
    groups = [list(range(size)) for size in range(1, n + 1)]
    groups += [sorted(rng.permutation(n)[: rng.integers(2, n)].tolist()) for _ in range(3)]
    counts = [float(secrets[group].sum() + rng.laplace(0, 1.5)) for group in groups]
    return {"n": n, "groups": groups, "noisy_counts": counts}


def noisy_streets(rng: np.random.Generator) -> list[Case]:
    """Fixed streets that tell the mistakes apart, the two extreme tables, and fresh streets."""
    fixed = np.random.default_rng(0)
    return [
        *(noisy_street(5, fixed) for _ in range(16)),
        {"n": 2, "groups": [[0], [0, 1]], "noisy_counts": [-0.8, 0.3]},
        {"n": 2, "groups": [[0], [0, 1]], "noisy_counts": [1.4, 2.9]},
        *({"n": 1, "groups": [[0]], "noisy_counts": [0.5 + gap]} for gap in (-1e-7, 1e-7)),
        *({"n": 1, "groups": [[0], [0]], "noisy_counts": [0.5, 0.5 + g]} for g in (-1e-7, 1e-7)),
        # Every misfit is huge, and counts that are clipped to what is possible fit another table.
        {"n": 2, "groups": [[0], [1], [0, 1]], "noisy_counts": [-4000, 9000, 3000]},
        {"n": 2, "groups": [[0], [0, 1]], "noisy_counts": [-3.0, 2.0]},
        {"n": 2, "groups": [[0], [0], [0, 1]], "noisy_counts": [0.1, 0.1, 9.0]},
        # The largest street, on which no change of one secret leads towards the best table.
        {
            "n": 10,
            "groups": [[0, i] for i in range(1, 10)] + [[0]],
            "noisy_counts": [1] * 9 + [0.6],
        },
        *(noisy_street(n, rng) for n in (4, 6)),
    ]


EXERCISES = [
    Exercise(
        "1b.8-noise",
        "Through the noise",
        Function(
            "closest_table(n, groups, noisy_counts)",
            table_with_least(squares),
            Mistake(
                table_with_least(lambda gaps: gaps.sum(axis=1)),
                "Without squaring, a count far below the published one lowers the misfit. A gap "
                "on either side should raise it.",
                "Does not square the gaps",
            ),
            Mistake(
                table_with_least(lambda gaps: gaps.sum(axis=1) ** 2),
                "Gaps of opposite signs cancel in your total. Square each one before adding.",
                "Squares the sum of the gaps",
            ),
            Mistake(
                table_with_least(lambda gaps: np.abs(gaps).sum(axis=1)),
                "You add the sizes of the gaps. That is a fair attack too, but this exercise "
                "asks for their squares.",
                "Adds absolute gaps",
            ),
            Mistake(
                table_with_least(lambda gaps: -squares(gaps)),
                "That is the table that fits worst. Keep the one with the least misfit.",
                "Picks the worst fit",
            ),
            Mistake(
                table_with_least(lambda gaps: np.abs(gaps).max(axis=1)),
                "Only the widest gap decides which table you keep. Every count is evidence.",
                "Uses only the widest gap",
            ),
            Mistake(
                table_with_least(squares, rounded=True),
                "Rounding the published counts throws evidence away. Use them as they are.",
                "Rounds the noisy counts",
            ),
            examples=[
                {"n": 2, "groups": [[0], [1], [0, 1]], "noisy_counts": [0.4, -0.2, 1.5]},
            ],
            cases=noisy_streets,
            search=recipes.noisy_street,
            tries=8,
        ),
        hints=[
            "Start from your loop in 1b.8. In place of asking whether a table fits, give it a "
            "score.",
            "One group adds `(sum(table[person] for person in group) - count) ** 2` to the misfit.",
            "Write a function `misfit(table)` inside yours. `min(tables, key=misfit)` returns the "
            "table at which it is least.",
        ],
        explanation="The true table misses each count by the noise alone. A table that is wrong "
        "about one person misses by the noise and by 1 more or less, in every group that holds "
        "that person. Squared, that adds 1 a group on average, while the noise's part in the "
        "comparison is as often negative as positive. So with enough groups the true table wins, "
        "however large the noise on each count is.",
    ),
]
