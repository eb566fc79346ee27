"""The steps of 3b's two sound mechanisms, and the inputs on which answers are held to them."""

import numpy as np

from autograder.exercises.nb3b_find_the_bug.recipes import close_counts, queries, stream
from autograder.keys import Case, Draws, Plain, Replay, Trial, as_floats

UNASKED = -1  # stands for an answer that comes after the cut-off


def winner_steps(counts: list[int], noise: list[np.ndarray]) -> np.ndarray:
    index = (counts + noise[0]).argmax(axis=1)
    return np.column_stack([index, np.maximum(np.array(counts)[index] + noise[1][:, 0], 0)])


def floored(output: Plain, case: Case) -> Plain:
    """Raising the noisy count to 0 is post-processing, which an answer may do."""
    pair = as_floats(output)
    return None if pair is None or pair.shape != (2,) else [pair[0], np.maximum(pair[1], 0)]


def winner_and_count(share: float, *otherwise: Trial) -> Replay:
    """`share` of the budget goes on the index, and the rest on its count."""
    cases = {
        "on close counts": ([220, 222, 217, 221, 219], 0.8),
        "when every count is 0": ([0, 0, 0], 1.0),
        "on one count": ([40], 1.0),
        "on tied counts": ([55, 52, 55, 55], 3.0),
        "when one count has a clear lead": ([1, 18, 0], 1.0),
        "when one count is far ahead": ([62, 2], 1.0),
        "at a tiny ε": ([9000, 9600], 0.004),
        "at a large ε": ([3, 4], 24.0),
        "on many counts": ([100 + n * 7 % 5 for n in range(150)], 1.0),
        "on over a thousand counts": ([100 + n % 2 for n in range(1200)], 1.0),
        "on large counts": ([100_000_000, 100_000_004], 0.5),
    }
    return Replay(
        lambda counts, epsilon: [
            Draws("the counts that compete", len(counts), 1 / (share * epsilon), moved=1),
            Draws("the count that is released", 1, 1 / ((1 - share) * epsilon), moved=1),
        ],
        winner_steps,
        {about: {"counts": counts, "epsilon": e} for about, (counts, e) in cases.items()},
        otherwise,
        view=floored,
        search=close_counts,
        tries=10,
    )


def sparse_steps(
    answers: list[float], threshold: float, cutoff: int, noise: list[np.ndarray]
) -> np.ndarray:
    above = answers + noise[1] >= threshold + noise[0]
    reports = np.where(above.cumsum(axis=1) - above < cutoff, above, UNASKED)
    return np.column_stack([reports, (reports != UNASKED).sum(axis=1)])


def padded(output: Plain, case: Case) -> Plain:
    reports = as_floats(output)
    if reports is None or reports.ndim != 1:
        return None
    return [*reports, *[UNASKED] * (len(case["answers"]) - len(reports)), len(reports)]


def sparse_vector(*otherwise: Trial) -> Replay:
    return Replay(
        lambda answers, cutoff, threshold_epsilon, answer_epsilon: [
            Draws("the threshold", 1, 1 / threshold_epsilon, moved=1),
            Draws("the answers", len(answers), 2 * cutoff / answer_epsilon, moved=2 * cutoff),
        ],
        sparse_steps,
        {
            "on answers near the threshold": queries([-1, 1, -2, 0, 2, -1], 3, (2, 3)),
            "with no answers": queries([], 1, (2, 4)),
            "on one answer": queries([1], 1, (2, 4)),
            "when the answers run out before the cut-off": queries([3, 0], 5, (2, 4)),
            "on fewer answers than the cut-off": queries([-4], 5, (0.05, 4)),
            "on an answer far below the threshold": queries([-32, -72], 2, (0.5, 4)),
            "on an answer far above the threshold": queries([72, 32], 2, (0.5, 4)),
            "when the threshold gets most of the noise": queries([-90, -8, 8, 90], 3, (5, 0.1)),
            "on negative answers": queries([-2.5, 0.5, 1.5], 2, (1, 2), threshold=-7.25),
            "with a threshold of 0": queries([0, 1, 0], 1, (1, 2), threshold=0),
            "at a tiny ε": queries([-900, 700], 1, (300, 800), threshold=20_000),
            "at a large ε": queries([-0.1, 0.1], 1, (0.04, 0.06)),
            "on many answers": queries([-14] * 150, 2, (1, 3)),
            "on a long run of equal answers": queries([0] * 260, 1, (5, 0.01)),
            "on over a thousand answers": queries([-60] * 1100 + [0, 1], 1, (1, 2)),
            "when the reports of above are far apart": queries(
                [60, *[-60] * 600, 60, 60], 2, (1, 2)
            ),
            "with a large cut-off": queries([2] * 40, 25, (1, 3)),
        },
        otherwise,
        view=padded,
        search=stream,
        tries=12,
    )
