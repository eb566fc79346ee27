"""The inputs that every answer in 4d is tried on, before any search."""

import math
from itertools import combinations_with_replacement

import numpy as np

from autograder.exercises.nb4d_synthetic_data.marginals import coded_rows
from autograder.keys import Case


def tables_to_measure(rng: np.random.Generator) -> list[Case]:
    return [
        {"rows": coded_rows(rng, 30, [3, 2, 4, 2]), "sizes": [3, 2, 6, 2], "epsilon": 0.5},
        {"rows": coded_rows(rng, 0, [5, 7]), "sizes": [5, 7], "epsilon": 1.6},
        {"rows": coded_rows(rng, 3, [4]), "sizes": [4], "epsilon": 9.0},
        {"rows": coded_rows(rng, 2, [1, 2] * 6), "sizes": [1, 2] * 6, "epsilon": 1.0},
    ]


def noisy_counts(rng: np.random.Generator) -> list[Case]:
    edges = [
        ([4.0, 4, 4, -1], 6),  # ties
        ([0.0, 0, 0], 2),
        ([6.0, 0, 4], 10),  # valid already
        ([5.0, 2, 2], 3),  # cells that just reach 0
        ([-3.0], 0.5),
        ([7, -2, 2], 4),  # integers
        ([2e6, -3e6, 2e6 + 1], 0.25),
        ([1.0, 2], 5e6),
        ([math.pi, math.e], 4),
        ([4e5, 6e5], 1e6 + 0.01),  # nearly valid
    ]
    boundaries: list[Case] = [{"noisy": np.array(noisy), "total": total} for noisy, total in edges]
    return boundaries + [
        {"noisy": rng.laplace(centre, spread, size).round(2), "total": total}
        for centre, spread, size, total in [
            (3, 10, 30, 100),
            (20, 2, 5, 5000.5),
            (-90, 5, 4, 1),
            (7, 1, 1, 3),
            (4000, 3000, 8, 8366),
            (0, 20, 2000, 900),
        ]
    ]


def columns_to_draw(rng: np.random.Generator) -> list[Case]:
    skewed = [
        rng.permutation(chances)
        for chances in ([0.7, 0.3], [0.5, 0.35, 0.15], [0.6, 0.2, 0.2, 0.0])
    ]
    certain = [np.array([1.0]), np.array([0.0, 0, 1]), np.array([1.0, 0])]
    alike = [np.array([0.995, 0.0, 0.005])] + [np.array([0.5, 0.5])] * 2
    return [
        {"distributions": skewed, "count": 12_000},
        {"distributions": skewed[:1], "count": 1},
        {"distributions": [np.array([0.46, *[0.06] * 9])], "count": 1500},
        {"distributions": certain, "count": 3},
        {"distributions": alike, "count": 12_000},
    ]


# Weights that are easy to read, then nearly even, nearly certain, huge and tiny ones.
_WEIGHTS: list[list[float]] = [
    [2, 0, 5, 3],
    [1, 1, 1.00001, 1],
    [1e-9, 1, 0, 0],
    [3e7, 1e7, 1, 0],
    [1e-7, 0, 3e-7, 0],
]


def columns_to_read() -> list[Case]:
    columns = [np.divide(weights, sum(weights)) for weights in _WEIGHTS]
    plain = [np.array([0.4, 0.6]), np.array([0.6, 0.4]), columns[0]]
    return [
        {"distributions": plain, "count": 9},
        *({"distributions": [c], "count": 1} for c in columns[1:3]),
    ]


def children_to_read() -> list[Case]:
    plain = {"parent": np.arange(21) % 2, "table": np.array([_WEIGHTS[0], [0.0] * 4])}
    return [plain, *({"parent": np.zeros(1, int), "table": np.array([w])} for w in _WEIGHTS[1:])]


def children_to_draw(rng: np.random.Generator) -> list[Case]:
    table = rng.permutation(np.array([[60.5, 10, 29.5], [0, 8, 2], [0, 0, 0], [0.1, 0.1, 0.3]]))
    uneven = np.array([[1e-4, 0, 3e-4], [0, 1, 0], [1e9, 1e9, 1e9]])
    return [
        {"parent": rng.integers(4, size=3000), "table": table},
        # A race between noisy weights, if it is wrong, shows where one leads many.
        {"parent": np.zeros(1500, int), "table": np.array([[8.0, *[1] * 9]])},
        {"parent": np.full(300, 2), "table": np.array([[1.0, 0], [0, 0], [1, 4]])},
        # A tiny line beside a huge one, and a zero that no smoothing may fill.
        {"parent": rng.integers(2, size=6000), "table": uneven},
        {"parent": rng.integers(2, size=400), "table": np.array([[3, 1], [0, 0]])},
        {"parent": np.array([1]), "table": np.array([[2.0], [0]])},
    ]


def measurements(rng: np.random.Generator) -> list[Case]:
    two_by_three = np.vstack([np.eye(6), np.kron(np.eye(2), np.ones(3)), np.tile(np.eye(3), 2)])
    one_is_precise = {
        "queries": np.array([[1, 0], [0, 1], [1, 1]]),
        "answers": np.array([-30, 5000, 4000]),
        "scales": np.array([200.0, 30, 1]),
    }
    boundaries: list[Case] = [
        one_is_precise,
        {**one_is_precise, "answers": np.sqrt([2, 3, 11]), "scales": np.array([1.0, 2, 3])},
        {**one_is_precise, "scales": np.array([0.2, 0.03, 0.001])},
    ]
    return boundaries + [
        {
            "queries": queries,
            "answers": rng.normal(10, 15, len(queries)).round(1),
            "scales": rng.uniform(1, 8, len(queries)).round(1),
        }
        for queries in (np.ones((3, 1)), two_by_three, np.ones((1, 1)), np.tri(3))
    ]


def histograms(rng: np.random.Generator) -> list[Case]:
    return [
        {"counts": rng.poisson(2, bins) * 5, "epsilon": epsilon}
        for bins, epsilon in [(4, 0.4), (32, 2.0), (1, 1.0), (2, 7.0)]
    ]


def ranges(rng: np.random.Generator) -> list[Case]:
    tree = rng.normal(50, 20, 63).round(2)
    ends = [
        (0, 32),
        (0, 0),
        (5, 5),
        (32, 32),
        (31, 32),
        (8, 16),
        (1, 31),
        *np.sort(rng.integers(33, size=(10, 2))).tolist(),
    ]
    return [
        *(
            {"tree": tree[: 2 * bins - 1], "start": start, "stop": stop}
            for bins in (1, 2, 8)
            for start, stop in combinations_with_replacement(range(bins + 1), 2)
        ),
        {"tree": -tree, "start": 3, "stop": 29},
        {"tree": np.resize(tree, 2047), "start": 1, "stop": 1023},
        *({"tree": tree, "start": start, "stop": stop} for start, stop in ends),
    ]


def copies_to_score(rng: np.random.Generator) -> list[Case]:
    low, high = np.zeros((2, 3), int), np.full((1, 3), 2)
    pairs = [(low, low), (low, high), (high, np.vstack([low, high]))]
    # Their shares differ by a millionth.
    pairs.append((np.vstack([low[[0] * 999], high]), np.vstack([low[[0] * 1000], high])))
    boundaries: list[Case] = [
        {"real": real, "synthetic": copy, "sizes": [3, 4, 3]} for real, copy in pairs
    ]
    # Two codes that are packed into one number collide, unless the multiplier is large enough.
    wide = np.column_stack([np.zeros(1030, int), [*range(1, 1029), 4096, 10_000]])
    boundaries += [
        {
            "real": wide[:, ::way],
            "synthetic": np.array([[1, 0][::way]]),
            "sizes": [2, 10_001][::way],
        }
        for way in (1, -1)
    ]
    return boundaries + [
        {
            "real": coded_rows(rng, real, sizes),
            "synthetic": coded_rows(rng, synthetic, sizes),
            "sizes": sizes,
        }
        for real, synthetic, sizes in [
            (40, 90, [3, 2, 4, 2]),
            (25, 3, [4, 5]),
            (9, 9, [2, 1, 12, 2, 3]),
        ]
    ]
