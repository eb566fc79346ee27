"""Right and wrong formulas for the exercises of 5c, and inputs to try them on."""

import math

import numpy as np
from scipy import special

from autograder.keys import Case, Mistake, arrays, varied
from dp_lib.auditing import epsilon_lower_bound

FIRST, SECOND, WHOLE = 0, 1, 2


def beta_limits(hits: int, runs: int, tail: float, step: int = 1) -> tuple[float, float]:
    low = special.betaincinv(hits, runs - hits + 1, tail) if hits else 0
    high = special.betaincinv(hits + step, runs - hits + 1 - step, 1 - tail) if hits < runs else 1
    return low, high


def counts_of_hits(rng: np.random.Generator) -> list[Case]:
    runs = int(rng.integers(50, 900))
    return [
        *(
            {"hits": hits, "runs": runs, "alpha": alpha}
            for hits, alpha in [
                (int(rng.integers(2, 48)), 0.01),
                (1, 1e-4),
                (0, 0.05),
                (runs, 0.05),
            ]
        ),
        *varied({"runs": 1, "alpha": 0.5}, hits=(0, 1)),
        *varied({"runs": 10**8, "alpha": 1e-6}, hits=(0, 1, 200, 20_000)),
        # `np.isclose` takes these for all the runs.
        {"hits": 10**8 - 999, "runs": 10**8, "alpha": 0.9},
        {"hits": 4, "runs": 5, "alpha": 0.05},
    ]


def shown(p: float, other: float, delta: float) -> float:
    return math.log(max((p - delta) / max(other, 1e-300), 1))


def pairs_of_counts(rng: np.random.Generator) -> list[Case]:
    many, few = int(rng.integers(900, 1500)), int(rng.integers(30, 200))
    return [
        *(
            {"hits": hits, "other_hits": other, "runs": 2000, "delta": delta, "alpha": alpha}
            for hits, other, delta, alpha in [
                (many, few, 0.05, 0.01),
                (few, 0, 1e-5, 1e-4),
                (few, many, 0.0, 0.05),
                (few + 2, few, 0.0, 0.05),
                (3, 0, 0.01, 0.05),
                (0, 0, 0.0, 0.05),
            ]
        ),
        *varied(
            {"hits": 20, "other_hits": 0, "runs": 20, "delta": 0, "alpha": 0.05},
            other_hits=(0, 20),
            runs=(10**7,),
            delta=(0.001, 0.9),
            alpha=(0.5,),
        ),
        # The limits are apart until δ is taken off.
        {"hits": 100, "other_hits": 37, "runs": 200, "delta": 0.3, "alpha": 0.05},
        # So few hits that a tiny δ counts.
        {"hits": 20, "other_hits": 0, "runs": 10**8, "delta": 1e-10, "alpha": 0.05},
        {"hits": 2, "other_hits": 0, "runs": 2, "delta": 0, "alpha": 0.9},
        {"hits": 10**7, "other_hits": 0, "runs": 10**7, "delta": 1e-9, "alpha": 1e-6},
    ]


def bounds_by_value(
    sides: tuple[np.ndarray, np.ndarray], values: int, alpha: float, part: int
) -> np.ndarray:
    runs = [[*np.split(side, 2), side][part] for side in sides]
    counts = zip(*(np.bincount(side, minlength=values) for side in runs), strict=True)
    return np.array([epsilon_lower_bound(a, b, len(runs[0]), alpha=alpha) for a, b in counts])


def searched(
    sides: tuple[np.ndarray, np.ndarray], values: int, alpha: float, choose: int, test: int
) -> float:
    """The bound on one part of the runs, for the value that does best on another."""
    chosen = bounds_by_value(sides, values, alpha, choose).argmax()
    return float(bounds_by_value(sides, values, alpha, test)[chosen])


def wrong_search(choose: int, test: int, message: str) -> Mistake:
    return Mistake(
        lambda outputs, other_outputs, values, alpha: searched(
            (outputs, other_outputs), values, alpha, choose, test
        ),
        message,
    )


def recorded_runs(rng: np.random.Generator) -> list[Case]:
    """In the first half one value stands out, with no tie. In the second it may not."""

    def case(values: int, alpha: float, leaks: list[tuple[int, int]]) -> Case:
        names = rng.permutation(values)
        other = [rng.integers(values, size=600) for _ in range(2)]
        halves = [
            rng.permutation(
                np.append(rng.integers(values, size=600 - extra), [names[value]] * extra)
            )
            for value, extra in leaks
        ]
        return {
            "outputs": np.concatenate(halves),
            "other_outputs": np.concatenate(other),
            "values": values,
            "alpha": alpha,
        }

    def counted(half: int, *counts: list[int]) -> Case:
        """Each value's hits, in both halves of one table and then the other. One more fills up."""
        values = len(counts[0]) + 1
        halves = [rng.permutation(np.repeat(range(values), [*c, half - sum(c)])) for c in counts]
        outputs, others = np.reshape(halves, (2, -1))
        return {"outputs": outputs, "other_outputs": others, "values": values, "alpha": 0.05}

    # Value 0 has the most hits and the widest lead, 2 the highest ratio, and 1 the best bound.
    decoys = counted(600, [330, 120, 6], [300, 130, 10], [200, 30, 0], [210, 40, 0])
    return [
        case(8, 0.01, [(0, 300), (0, 200)]),
        case(12, 0.05, [(0, 200), (1, 400)]),
        *varied(decoys, alpha=(0.05, 0.9, 1e-12)),  # Each of these chooses another value.
        # Close contests, which another α or number of runs would decide the other way.
        counted(100, [43, 14], [60, 5], [15, 1], [10, 5]),
        counted(100, [67, 14], [60, 5], [29, 1], [10, 5]),
        counted(40, [30, 5], [0, 35], [0, 5], [0, 0]),  # The chosen value does not come again.
        counted(2100, *[[100] * 20 + [20]] * 2, *[[75] * 20 + [0]] * 2),  # Twenty wider leads.
        # The value that stands out is the first or the last, and some values never occur.
        *(
            {"outputs": np.full(40, v), "other_outputs": np.full(40, 1), "values": 3, "alpha": 0.05}
            for v in (0, 2)
        ),
        arrays(outputs=[0, 0], other_outputs=[0, 0], values=1, alpha=0.05),
    ]


def right_guesses(scores: np.ndarray, included: np.ndarray, k: int) -> int:
    low, high = np.sort(scores)[[k - 1, -k]]
    return int(included[scores >= high].sum() + (~included[scores <= low]).sum())


def log_odds_shown(correct: int, guesses: int, tail: float) -> float:
    return max(0.0, float(special.logit(beta_limits(correct, guesses, tail)[0])))


def scored_canaries(rng: np.random.Generator) -> list[Case]:
    included = rng.random(400) < 0.5
    # 216 and 218 right guesses in 400, whose lower limits lie just either side of a half.
    ranks = np.arange(400.0)
    marginal = varied(
        {"scores": ranks, "k": 200, "alpha": 0.05}, included=[ranks >= 384, ranks >= 382]
    )
    drawn: list[Case] = [
        {"scores": rng.normal(shift * included), "included": included, "k": k, "alpha": alpha}
        for shift, k, alpha in [
            (1.5, 60, 0.05),
            (2, 200, 0.001),
            (30, 25, 0.01),
            (30, 100, 1e-12),
            (0, 40, 0.001),
            (-30, 10, 0.05),
        ]
    ]
    return [
        *drawn,
        *marginal,
        *varied(
            arrays(scores=[-1, -5, -2, -9], included=[True, False, True, False], alpha=0.2),
            k=(1, 2),
        ),
    ]
