"""Keys for 3b, finding the bug."""

import math

import numpy as np

from autograder.exercises.nb3b_find_the_bug import broken_mechanisms as broken
from autograder.exercises.nb3b_find_the_bug import recipes, steps
from autograder.exercises.nb3b_find_the_bug.recycled import FreshDraws
from autograder.exercises.nb3b_find_the_bug.trials import SPARSE_TRIALS
from autograder.keys import (
    ANY_JOB,
    Case,
    Exercise,
    Function,
    Mechanism,
    Mistake,
    Satisfies,
    Witness,
)


def shared_noise_releases(rng: np.random.Generator) -> list[Case]:
    cases: list[Case] = []
    for joined in (True, False) * 8:
        known = rng.integers(0, 3000, size=rng.integers(2, 9))
        counts = known + joined * (np.arange(known.size) == rng.integers(known.size))
        cases.append({"known_counts": known, "release": counts + rng.laplace(0, 10)})
    # Noise near 0 and near −1 defeats a rule that compares with the known counts alone, and large
    # noise one whose tolerance is relative.
    known, large = np.array([3, 700, 41]), np.array([10**7, 5])
    cases.append({"known_counts": large, "release": large + 0.1})  # with round-off of 4e-10
    return cases + [
        {"known_counts": known, "release": known + noise + np.array([0, 0, joined])}
        for noise in (0.9, -0.9, 0.0, 1e6 / 3)
        for joined in (0, 1)
    ]


def odd_one_out(known_counts: np.ndarray, release: np.ndarray) -> int:
    excess = release - known_counts
    return int(excess.argmax()) if np.ptp(excess) > 0.5 else -1


def pattern_chance(
    answers: list[float], pattern: list[bool], threshold_scale: float, answer_scale: float
) -> float:
    chance = math.exp(broken.log_pattern(answers, pattern, threshold_scale, answer_scale))
    return float(f"{chance:.4g}")  # feedback shows it, and later digits are the grid's


def patterns(rng: np.random.Generator) -> list[Case]:
    cases: list[Case] = [
        {
            "answers": rng.integers(-4, 5, size).tolist(),
            "pattern": rng.permutation(np.arange(size) % 3 == 0).tolist(),
            "threshold_scale": round(rng.uniform(1, 3), 1),
            "answer_scale": round(rng.uniform(3.5, 6), 1),
        }
        for size in (1, 4, 7)
    ]
    listed = [
        ([4, -4, 0], [False] * 3, 3, 2),
        ([4, -4, 0], [True] * 3, 3, 2),
        ([], [], 2, 4),
        ([29], [False], 0.4, 1),  # one report that is all but impossible
        ([-28], [True], 0.4, 1),
        # Each is repeated, so that a floor on a factor counts twice.
        ([31.5] * 2, [False] * 2, 0.3, 1),
        ([-31.5] * 2, [True] * 2, 0.3, 1),
        ([25], [False], 3, 0.5),  # The threshold has to be far out.
        ([45, 45, -45] * 4, [False, False, True] * 4, 0.5, 4),
    ]
    return cases + [dict(zip(cases[0], case, strict=True)) for case in listed]


EXERCISES = [
    Exercise(
        "3b.3",
        "One draw for every bin",
        Function(
            "newcomer_bin(known_counts, release)",
            odd_one_out,
            Mistake(
                lambda known_counts, release: int(np.argmax(release - known_counts)),
                "You always name a bin. What do the differences look like when nobody joined?",
            ),
            Mistake(
                lambda release: int(np.argmax(release)),
                "The largest bin need not be the one that grew. Use `known_counts`.",
            ),
            Mistake(
                lambda known_counts, release: (
                    int(np.argmax(release - known_counts))
                    if np.ptp(release - known_counts) > 0
                    else -1
                ),
                "Differences that are equal on paper can differ in their last digits. Allow for "
                "round-off.",
            ),
            examples=[
                {"known_counts": np.array([40, 12, 7]), "release": np.array([36.5, 9.5, 3.5])},
                {"known_counts": np.array([40, 12, 7]), "release": np.array([42.25, 14.25, 9.25])},
            ],
            cases=shared_noise_releases,
            search=recipes.shared_noise,
        ),
        hints=[
            "How many random numbers does `rng.laplace(0, 1 / epsilon)` draw?",
            "Subtract the known counts from the release. What is left in each bin?",
            "Every bin is left with the same noise, and the newcomer's with 1 more. See whether "
            "the largest and smallest differ by more than 0.5.",
        ],
        explanation="NumPy adds the single draw to every bin, so the differences between bins are "
        "exact. The attack is never wrong, at any ε: the loss is infinite. Yet each bin on its own "
        "has just the right distribution, so a test of one entry at a time would pass this code. "
        "The repair is `size=len(counts)`.",
    ),
    Exercise(
        "3b.6",
        "The sparse vector, done right",
        Mechanism(
            "my_sparse_vector(answers, threshold, cutoff, threshold_epsilon, answer_epsilon, rng)",
            steps.sparse_vector(*SPARSE_TRIALS),
            FreshDraws(),
            example={
                "answers": [3, 90, 5],
                "threshold": 50,
                "cutoff": 1,
                "threshold_epsilon": 0.5,
                "answer_epsilon": 0.5,
            },
            like=[False],
            forbidden=[ANY_JOB],
        ),
        hints=[
            "One draw happens before the loop, and one inside it.",
            "Append the result of each comparison to a list, and count the True ones as you go.",
            "Break out of the loop just after appending the True that brings the count to "
            "`cutoff`.",
        ],
        explanation=r"The threshold's noise is drawn once and kept secret, so that a single shift "
        r"of it covers every False together, for $\varepsilon_1$. Drawing it again after each True "
        r"would cost that again. Each True needs its own answer's noise shifted by 2, at a cost of "
        r"$\varepsilon_2/c$, and stopping after $c$ of them keeps that total to $\varepsilon_2$.",
    ),
    Exercise(
        "3b.7",
        "The chance of a pattern",
        Function(
            "pattern_chance(answers, pattern, threshold_scale, answer_scale)",
            pattern_chance,
            Mistake(
                lambda answers, pattern, answer_scale: pattern_chance(
                    answers, pattern, 0, answer_scale
                ),
                "That holds the threshold at 0. Average over its noise.",
            ),
            Mistake(
                lambda answers, pattern, threshold_scale, answer_scale: math.prod(
                    pattern_chance([answer], [above], threshold_scale, answer_scale)
                    for answer, above in zip(answers, pattern, strict=True)
                ),
                "The comparisons share one threshold, so they are not independent. Multiply inside "
                "the integral, not outside it.",
            ),
            Mistake(
                lambda answers, pattern, threshold_scale, answer_scale: pattern_chance(
                    answers, [not above for above in pattern], threshold_scale, answer_scale
                ),
                "True and False are swapped. The distribution function gives the chance of falling "
                "*below* the threshold.",
            ),
            Mistake(
                lambda answers, pattern, threshold_scale, answer_scale: pattern_chance(
                    answers, pattern, answer_scale, threshold_scale
                ),
                "The two scales are swapped.",
            ),
            Mistake(
                lambda answers, pattern, threshold_scale, answer_scale: (
                    100 * pattern_chance(answers, pattern, threshold_scale, answer_scale)
                ),
                "A sum stands for an integral only once it is multiplied by the grid's step.",
            ),
            examples=[
                {"answers": [0], "pattern": [True], "threshold_scale": 2, "answer_scale": 4},
                {
                    "answers": [-3, 1, 2],
                    "pattern": [False, False, True],
                    "threshold_scale": 2,
                    "answer_scale": 4,
                },
            ],
            cases=patterns,
            search=recipes.pattern,
            tries=8,
            stated=(60, 0.01),
            rtol=0.01,
            atol=0,
        ),
        hints=[
            "Make an array of values for the noisy threshold, such as `np.arange(-60, 60, 0.01)`, "
            "and work on all of them at once.",
            "Start from the threshold's density on that grid. For each answer, multiply by the "
            "chance of its True or False.",
            "The chance of False is `laplace_cdf(grid - answer, answer_scale)`. At the end, sum "
            "the array and multiply by the grid's step.",
        ],
        explanation="Once the noisy threshold is fixed the comparisons are independent, so their "
        "chances multiply, and the integral then averages over the threshold. The cost is the same "
        "whether the result is 0.1 or $10^{-30}$, whereas a simulation needs several times $1/p$ "
        "runs to see an event of chance $p$ at all.",
    ),
    Exercise(
        "3b.8",
        "No noise on the answers",
        Witness(
            broken.breaks_exact_answers,
            exact_answers=[0.0],
            exact_neighbor_answers=[0.0],
            exact_pattern=[],
        ),
        hints=[
            "One query is not enough: a single comparison with a noisy threshold is private.",
            "If the output is `[False, True]`, what do you know for certain about the two answers?",
            "Let the second answer be the larger on one table, and not on the other.",
        ],
        explanation="`[False, True]` says that the noisy threshold lies above the first answer and "
        "not above the second, so the second is the larger, for certain. On `[0, 1]` that happens "
        "with chance 0.197, and on `[1, 0]` never. A noisy threshold hides where the answers are, "
        "but not their order. Lyu, Su and Li found this flaw in the literature.",
    ),
    Exercise(
        "3b.9",
        "No cut-off",
        Satisfies(
            "endless_counterexample(claim)",
            broken.breaks_endless_run,
            like=(None, None, None),
            example={"claim": 1.0},
            # A length that is rounded down falls furthest short just before it steps up.
            cases=lambda rng: [
                {"claim": claim}
                for claim in (1.19, 1.24, 1.33, 1.49, 1.66, 1.99, 20, round(rng.uniform(2, 8), 1))
            ],
            search=recipes.claim,
            tries=9,
        ),
        hints=[
            "Shifting the threshold up covers all the Falses, and shifting it down would cover all "
            "the Trues. Use both, so that no shift will do.",
            "Let every answer be 0 on the first table. On the neighbour, move each one by 1 in the "
            "direction that makes its entry of the pattern less likely.",
            "Each entry then adds a little over 0.2 to the loss. Take as many Falses as Trues, and "
            "enough of them for `claim`.",
        ],
        explanation="Take $m$ Falses and $m$ Trues, with all answers 0. On the neighbour, raise "
        "the False ones to 1 and lower the True ones to −1. Moving the threshold helps one half as "
        "much as it hurts the other, so each entry adds over 0.2 to the loss, without limit. It is "
        "the Trues that cost, and the cut-off is what caps the bill. Lyu, Su and Li found this "
        "flaw in the literature too.",
    ),
]
