"""Keys for 2d, private choices and local privacy."""

import math
from functools import partial

import numpy as np
from scipy.special import expit, log_softmax

from autograder.exercises.nb2d_selection_and_local import recipes, steps
from autograder.exercises.nb2d_selection_and_local.probabilities import (
    EachBit,
    NearlyFairCoin,
    bit_chances,
    chances_at,
    debiased,
    huge_scores,
    median_chances,
    small_scores,
    surveys,
    ticks_of,
    unary_chances,
    unshifted_logs,
    winners_ticks,
    winning_chances,
)
from autograder.keys import (
    ANY_JOB,
    Choice,
    Except,
    Exercise,
    Frequencies,
    Function,
    Job,
    Mechanism,
    Mistake,
    Part,
    Private,
    with_each_row,
)
from dp_lib.mechanisms import exponential_probabilities

TICKS = np.array([[1, 1, 0, 1], [0, 1, 0, 1], [0, 1, 0, 0], [0, 1, 0, 0]])
# One good candidate among poor ones: a tenth off the sensitivity shows as eight standard errors.
AGES = {"values": np.array([33.0, 36, 40, 40, 44, 47, 950]), "candidates": np.arange(10, 90, 10)}
TIES = [
    Mistake(
        partial(median_chances, ties=side),
        f"You count values equal to a candidate as {name} it. They belong to neither side.",
    )
    for side, name in [(-1, "below"), (1, "above")]
]

EXERCISES = [
    Exercise(
        "2d.1",
        "The chance of each candidate",
        Function(
            "selection_chances(scores, sensitivity, epsilon)",
            exponential_probabilities,
            Mistake(
                lambda scores, sensitivity, epsilon: chances_at(scores, epsilon / sensitivity),
                "The 2 is missing, so in general these chances are only 2ε-DP.",
            ),
            Mistake(
                lambda scores, sensitivity, epsilon: np.exp(
                    unshifted_logs(scores, 1 / sensitivity, epsilon)
                ),
                "You multiply by the sensitivity. In Python, `x / 2 * s` is not `x / (2 * s)`.",
            ),
            Mistake(
                lambda scores, epsilon: chances_at(scores, epsilon / 2),
                "Your chances ignore `sensitivity`, so they suit only counts.",
            ),
            Mistake(
                lambda scores, sensitivity, epsilon: np.exp(epsilon * scores / (2 * sensitivity)),
                "Those are the weights. Probabilities have to add up to 1.",
            ),
            examples=[
                {"scores": np.array([30, 27, 20, 8]), "sensitivity": 1, "epsilon": 0.4},
                {"scores": np.array([0.0, 10.0]), "sensitivity": 5, "epsilon": 1.0},
            ],
            cases=small_scores,
            search=recipes.small_scores,
            atol=1e-100,  # Privacy rests on ratios, so the least chances count too.
            forbidden=[ANY_JOB],
        ),
        hints=[
            "`np.exp` works on a whole array, so one line gives all the weights.",
            "Put `2 * sensitivity` in brackets, then divide the weights by their sum.",
        ],
        explanation=r"A candidate that trails another by $2\Delta/\varepsilon$ points is $e$ times "
        r"less likely, whatever their scores are. So the mechanism mostly errs between candidates "
        r"that are nearly as good as each other. With $k$ candidates it seldom falls further "
        r"behind the best than a small multiple of $\Delta \ln k / \varepsilon$.",
    ),
    Exercise(
        "2d.2",
        "A version that cannot overflow",
        Function(
            "log_chances(scores, sensitivity, epsilon)",
            lambda scores, sensitivity, epsilon: log_softmax(scores * epsilon / (2 * sensitivity)),
            Mistake(
                unshifted_logs,
                "Your weights overflow or vanish. Shift the exponents before you call `np.exp`.",
            ),
            Mistake(
                lambda scores, sensitivity, epsilon: unshifted_logs(
                    scores - scores.max(), sensitivity, epsilon
                ),
                "Nothing overflows, but a poor candidate's weight underflows to 0 before you take "
                "its logarithm. You already know that logarithm.",
            ),
            Mistake(
                lambda scores, sensitivity, epsilon: (
                    (scores - scores.max()) * epsilon / (2 * sensitivity)
                ),
                "Those are the logarithms of the weights. The division by their sum is missing.",
            ),
            Mistake(
                exponential_probabilities, "Those are the probabilities. Return their logarithms."
            ),
            examples=[
                {"scores": np.array([3000.0, 2998.0]), "sensitivity": 1, "epsilon": 1.0},
                {"scores": np.array([0.0, 4000.0]), "sensitivity": 2, "epsilon": 1.0},
            ],
            cases=huge_scores,
            search=recipes.huge_scores,
            atol=1e-6,
            forbidden=[ANY_JOB],
        ),
        hints=[
            "Subtract the largest score from all of them. What is the largest weight now?",
            r"$\ln(w_r / \sum_s w_s) = \ln w_r - \ln \sum_s w_s$, and $\ln w_r$ is just the "
            r"exponent.",
            "With the shifted exponents in `x`, return `x - np.log(np.exp(x).sum())`.",
        ],
        explanation="After the shift the best weight is exactly 1, so the sum lies between 1 and "
        "the number of candidates, and its logarithm is safe. A weight that underflows inside that "
        "sum changes nothing that a float could show. Each candidate's own exponent never passes "
        "through `exp`, so it is never lost. This is known as the log-sum-exp trick.",
    ),
    Exercise(
        "2d.3",
        "The most common symptom",
        Mechanism(
            "top_symptom(ticks, epsilon, rng)",
            steps.noisy_max(
                Frequencies(
                    {"ticks": TICKS, "epsilon": 0.6},
                    lambda ticks, epsilon: winning_chances(ticks, 1 / epsilon),
                    [
                        Mistake(
                            lambda ticks: np.eye(ticks.shape[1])[ticks.sum(axis=0).argmax()],
                            "The true winner always wins. Each count needs a draw of its own: one "
                            "shared draw changes no ranking.",
                        ),
                        Mistake(
                            lambda ticks, epsilon: winning_chances(ticks, 2 / epsilon),
                            "That is private, but twice the noise that counts need: a newcomer "
                            "never lowers one.",
                        ),
                        Mistake(
                            lambda ticks, epsilon: winning_chances(ticks, ticks.shape[1] / epsilon),
                            "That much noise would let you publish every count. Only the winner "
                            "comes out.",
                        ),
                        Mistake(
                            lambda ticks, epsilon: winning_chances(ticks, 0.5 / epsilon),
                            "The true winner wins too often: your noise has half the scale it "
                            "needs.",
                        ),
                        Mistake(
                            lambda ticks, epsilon: winning_chances(ticks, epsilon),
                            "Your noise has scale ε. A smaller ε should mean more noise.",
                        ),
                    ],
                    draws=12_000,
                ),
                Frequencies(
                    {"ticks": np.array([[0, 1], [1, 1]]), "epsilon": 2.0},
                    lambda ticks, epsilon: winning_chances(ticks, 1 / epsilon),
                    draws=2000,
                ),
                Frequencies(
                    {"ticks": TICKS[:0, :2], "epsilon": 1.0},
                    lambda: [0.5, 0.5],
                    [
                        Mistake(
                            lambda: [0.625, 0.375],
                            "The first column wins whenever every noisy count is negative. The "
                            "largest must win even then.",
                        )
                    ],
                    draws=2000,
                ),
                # A loser that can win only once in 200 runs, and columns far down the ranking.
                Frequencies(
                    {"ticks": ticks_of([1, 7]), "epsilon": 1.0},
                    lambda ticks, epsilon: winning_chances(ticks, 1 / epsilon),
                    draws=6000,
                ),
                Part(
                    "a table with many columns",
                    winners_ticks,
                    Frequencies(
                        {"ticks": ticks_of([1, 0] * 150), "epsilon": 0.001},
                        lambda: {"a column with a tick": 0.5, "a column with no ticks": 0.5},
                        [
                            Mistake(
                                lambda: {"a column with a tick": 1.0},
                                "A column with no ticks never wins, even at a tiny ε.",
                            )
                        ],
                        draws=200,
                    ),
                    advice="Every column needs a draw, however low its true count.",
                ),
                Private(
                    "ticks",
                    [
                        *with_each_row(TICKS[:0], [[0, 1, 1, 1]]),
                        *with_each_row(TICKS[:1], [[1, 0, 0, 0]]),
                    ],
                    {"epsilon": 1.0},
                    pilot=300,
                    trials=2500,
                ),
            ),
            example={"ticks": TICKS, "epsilon": 1.0},
            forbidden=[Job.NOISE, Job.SELECTION],
        ),
        hints=[
            "`ticks.sum(axis=0)` gives the counts, and `np.argmax` the index of an array's largest "
            "entry.",
            "Add one draw of scale `1 / epsilon` for each column before you take the `argmax`.",
        ],
        explanation="The noise is that of one count, although a patient may affect all of them. "
        "The saving comes from what is held back: the noisy counts themselves are never released. "
        "Even a symptom that nobody ticked has to be able to win, or its first tick would be "
        "revealing.",
    ),
    Exercise(
        "2d.3-why",
        "And how many had it?",
        Choice(
            "count_plan",
            "D",
            wrong={
                "A": "The proof covers the winner's name only. The winning value also says that "
                "all 49 other noisy counts lie below it.",
                "B": "Choosing a query privately does not protect its answer. An exact count is "
                "never private.",
                "C": "One patient can move all 50 counts, and each has only enough noise for "
                "itself. What do 50 such releases cost?",
            },
            names={
                "A": "Publishes the winning score for free",
                "B": "Publishes the winner's exact count",
                "C": "Takes overlapping counts for disjoint",
            },
        ),
        hints=[
            "Post-processing may use what was released. What exactly did noisy max release?",
            "Once the winner is public, its count is an ordinary query. What does one count cost?",
        ],
        explanation="Once the name is out, the winner's count is one more query of sensitivity 1. "
        "Scale 2 costs 0.5, and composition gives 1 in all. Plan C costs 25. Plan A looks free, "
        "but a low winning value needs all 50 noisy counts to be low at once, and one patient who "
        "ticks every box makes that up to $e^{25}$ times less likely.",
    ),
    Exercise(
        "2d.4",
        "A private median",
        Mechanism(
            "private_median(values, candidates, epsilon, rng)",
            steps.median(
                Frequencies(
                    {**AGES, "epsilon": 1.2},
                    median_chances,
                    [
                        Mistake(
                            partial(median_chances, rate=1),
                            "Your choice is too sharp, as if the exponent had lost its 2 or the "
                            "sensitivity were one half.",
                        ),
                        Mistake(
                            partial(median_chances, rate=0.25),
                            "Your choice is too flat, as if the sensitivity were 2. A newcomer "
                            "joins only one side of a candidate.",
                        ),
                        Mistake(
                            partial(median_chances, rate=-0.5),
                            "You favour the worst candidates. Look at the sign of the score.",
                        ),
                        Mistake(
                            lambda values, candidates, epsilon: dict(
                                enumerate(median_chances(values, candidates, epsilon).values())
                            ),
                            "You return the candidate's index. Return the candidate itself.",
                        ),
                        *TIES,
                    ],
                    draws=4500,
                ),
                Frequencies(
                    {
                        "values": np.array([2.5, 2.5, 2.5, 1.0]),
                        "candidates": np.array([0.5, 2.5, 4.5]),
                        "epsilon": 1.5,
                    },
                    median_chances,
                    TIES,
                    draws=1000,
                ),
                Frequencies(
                    {
                        "values": np.arange(16.0),
                        "candidates": np.array([2.5, 7.5, 20]),
                        "epsilon": 2.0,
                    },
                    median_chances,
                    draws=60,
                ),
                # Every score is so low that weights computed without a shift all underflow.
                Frequencies(
                    {
                        "values": np.full(400, 25.0),
                        "candidates": np.array([20, 30]),
                        "epsilon": 4.0,
                    },
                    median_chances,
                    draws=60,
                ),
                Private(
                    "values",
                    [*with_each_row(np.zeros(0), [20.0]), *with_each_row([25.0], [1e6])],
                    {"candidates": np.array([20, 30, 40]), "epsilon": 1.0},
                    pilot=150,
                    trials=600,
                ),
            ),
            # The candidates need not come in order.
            Frequencies(
                {
                    "values": np.arange(9.0),
                    "candidates": np.array([4.0, 20.0, -3.0, 6.5]),
                    "epsilon": 1.0,
                },
                median_chances,
                draws=200,
            ),
            # Neither array may be given the other's type.
            *(
                Frequencies(
                    {"values": np.repeat(value, 9), "candidates": candidates, "epsilon": 1.0},
                    median_chances,
                    draws=100,
                )
                for value, candidates in [(0.5, np.array([0, 1])), (1, np.array([0.5, 1.5]))]
            ),
            example={**AGES, "epsilon": 1.0},
            forbidden=[Job.NOISE, Job.SELECTION, Except("exponential_probabilities")],
        ),
        hints=[
            "For one candidate `r`, the two numbers are `np.sum(values < r)` and `np.sum(values > "
            "r)`.",
            "A newcomer is below `r`, above it or equal to it. By how much can the difference "
            "change?",
            "Collect the scores, turn them into chances with sensitivity 1, and pass those to "
            "`rng.choice`.",
        ],
        explanation="A newcomer adds 1 to at most one of the two numbers, so the sensitivity is 1 "
        "however extreme their value is. No clipping is needed. The candidates must be public: if "
        "they were the table's own values, the output would be somebody's exact age, and "
        "impossible without them. With no rows all scores are 0, and the choice is uniform.",
    ),
    Exercise(
        "2d.6",
        "Undoing the bias",
        Function(
            "estimate_share(reports, epsilon)",
            debiased,
            Mistake(
                lambda reports: reports.mean(), "That is the share of yes reports, lies included."
            ),
            Mistake(
                lambda reports, epsilon: debiased(reports, epsilon) * len(reports),
                "That estimates the number of people. Return their share.",
            ),
            Mistake(
                lambda reports: 2 * reports.mean() - 0.5,
                "That is right only for two fair coins. Work out $p$ from `epsilon`.",
            ),
            Mistake(
                lambda reports, epsilon: (reports.mean() - expit(-epsilon)) / expit(epsilon),
                "Look at the divisor. As the true share goes from 0 to 1, how far does the "
                "reported share move?",
            ),
            Mistake(
                lambda reports, epsilon: np.clip(debiased(reports, epsilon), 0, 1),
                "Clamping is private, but it brings a bias back. Leave the estimate as it is.",
            ),
            examples=[
                {"reports": np.arange(10) < 4, "epsilon": math.log(4)},
                {"reports": np.arange(10) < 7, "epsilon": 2.0},
            ],
            cases=surveys,
            search=recipes.survey,
            forbidden=[ANY_JOB],
        ),
        hints=[
            "Let the true share be $s$. Yes reports come from truthful yeses and from lying noes. "
            "What share do you expect?",
            r"The expected share is $s\,p + (1 - s)(1 - p)$. Set it equal to `reports.mean()`, and "
            r"solve for $s$.",
        ],
        explanation=r"The expected share of yes reports is $(1 - p) + (2p - 1)\,s$, the straight "
        r"line in the figure, and the estimate inverts it. This is post-processing, so it is free. "
        r"But dividing by $2p - 1$ magnifies the noise, the more so the flatter the line is. An "
        r"estimate below 0 or above 1 is the price of being right on average.",
    ),
    Exercise(
        "2d.7",
        "Repair a unary encoder",
        Mechanism(
            "unary_report(answer, k, epsilon, rng)",
            steps.unary(
                Frequencies(
                    {"answer": 1, "k": 3, "epsilon": 1.0},
                    unary_chances,
                    [
                        Mistake(
                            lambda answer, k, epsilon: bit_chances(
                                answer, k, expit(epsilon), expit(-epsilon)
                            ),
                            "Each bit still spends a whole ε, and two answers differ in two bits.",
                        ),
                        Mistake(
                            lambda answer, k, epsilon: bit_chances(
                                answer, k, expit(epsilon / 2), expit(-epsilon / 2)
                            ),
                            "Half of ε on each bit is private, but this exercise asks for $p = "
                            "1/2$.",
                        ),
                        Mistake(
                            lambda answer, k, epsilon: bit_chances(
                                answer, k, 0.5, math.exp(-epsilon) / 2
                            ),
                            "Your $q$ allows for the bit that turns on, but not for the one that "
                            "turns off.",
                        ),
                        Mistake(
                            lambda answer, k, epsilon: bit_chances(
                                answer, k, 0.5, expit(-epsilon / 2)
                            ),
                            "That is private, but $q$ is larger than it need be. Put $p = 1/2$ "
                            "into the ratio and solve.",
                        ),
                        Mistake(
                            lambda answer, k: bit_chances(answer, k, 0.5, 0.5),
                            "Every bit is a fair coin, so the report says nothing. With the new "
                            "$p$, $q$ is no longer $1 - p$.",
                        ),
                    ],
                    draws=4000,
                ),
                # Many short reports measure p cheaply, and a few long ones measure q.
                EachBit(answer=0, k=2, epsilon=2.5, draws=7000),
                EachBit(answer=39, k=40, epsilon=0.2, draws=1300),
                Private("answer", [(0, 2)], {"k": 3, "epsilon": 1.0}, pilot=400, trials=3000),
            ),
            NearlyFairCoin(),
            example={"answer": 2, "k": 4, "epsilon": 1.0},
            like=[0],
            forbidden=[Job.NOISE],
        ),
        hints=[
            r"The worst ratio is $\dfrac{p\,(1 - q)}{q\,(1 - p)}$. What does it come to in the "
            r"broken code?",
            r"With $p = 1/2$ the ratio is $(1 - q)/q$. Set that equal to $e^{\varepsilon}$.",
        ],
        explanation=r"In the broken code both $p/(1-p)$ and $(1-q)/q$ equal $e^{\varepsilon}$, so "
        r"it is only 2ε-DP. With $p = 1/2$ the first factor is 1, and $q = 1/(1 + "
        r"e^{\varepsilon})$ spends the whole budget on the second. That is a good bargain, because "
        r"a report has one true 1 and $k - 1$ true 0s: it pays to keep the 0s quiet.",
    ),
]
