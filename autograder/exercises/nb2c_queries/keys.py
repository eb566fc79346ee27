"""Keys for the sums and means of 2c, queries on real data."""

import math

import numpy as np

from autograder.exercises.nb2c_queries import recipes, steps, tables
from autograder.exercises.no_sensitivity import NoSensitivity
from autograder.keys import (
    Case,
    Choices,
    Exercise,
    Function,
    Job,
    Mechanism,
    Mistake,
    Noise,
    Private,
    Recipe,
    Unrounded,
    with_each_row,
)

NOBODY = np.zeros(0)
BOUNDS = {"lower": 10, "upper": 50}
# With the mean near a bound, the count's noise matters as much as the sum's.
HIGH_VALUES = np.array([48.5] * 86 + [70.0] * 10 + [0.0] * 4)


def skewed_columns(rng: np.random.Generator) -> list[Case]:
    values = rng.lognormal(3, 0.6, 20).round(1)
    return [
        {"values": column, "upper": upper, "epsilon": epsilon}
        for column, upper, epsilon in [
            (values, 15, 2.0),
            (values, 500, 0.1),
            (NOBODY, 30, 1.0),
            (np.array([0.0, 30.0, 30.0, 31.0]), 30, 50.0),
            (np.array([7, 1, 2]), 1.5, 3.0),
            (np.array([0.004]), 0.001, 0.7),
            (np.tile(values, 600), 12.5, 0.001),
        ]
    ]


def cut_off(values: np.ndarray, upper: float) -> float:
    return float(np.sum(values[values > upper] - upper))


EXERCISES = [
    Exercise(
        "2c.1",
        "A clipped sum",
        Mechanism(
            "clipped_sum(values, lower, upper, epsilon, rng)",
            Noise(
                "laplace",
                tables.columns_with_outliers,
                truth=lambda values, lower, upper: values.clip(lower, upper).sum(),
                scale=lambda lower, upper, epsilon: max(-lower, upper) / epsilon,
                search=recipes.bounded_column,
                mistakes=[
                    Mistake(
                        lambda lower, upper, epsilon: (upper - lower) / epsilon,
                        "The width of the bounds is how far changing a value moves the sum. How "
                        "far can adding one move it?",
                    ),
                    Mistake(
                        lambda upper, epsilon: upper / epsilon,
                        "You scale to `upper` alone. What can a newcomer add if the bounds are −30 "
                        "and 10?",
                    ),
                    Mistake(
                        lambda values, lower, upper, epsilon: (
                            np.abs(values.clip(lower, upper)).max() / epsilon
                        ),
                        "Your sensitivity comes from the values that are present. It must come "
                        "from the bounds.",
                    ),
                ],
            ),
            Unrounded({"values": np.array([10 * math.pi]), **BOUNDS, "epsilon": 1.0}, 10 * math.pi),
            NoSensitivity({"values": np.ones(3), "lower": 0, "upper": 0, "epsilon": 1.0}, 0),
            Private(
                "values",
                [*with_each_row(NOBODY, [30.0]), *with_each_row([20.0, 35.0], [1e6, -1e6])],
                {**BOUNDS, "epsilon": 1.0},
                pilot=300,
                trials=2500,
            ),
            example={"values": np.array([22.0, 31.5, 86.0]), **BOUNDS, "epsilon": 1.0},
            forbidden=[Job.NOISE],
        ),
        hints=[
            "Clip first, then add up. For the noise, ask which newcomer moves the clipped sum "
            "furthest, up or down.",
            "With bounds −30 and 10, a newcomer adds between −30 and 10. The sensitivity is "
            "neither 10 nor 40.",
            "The sensitivity is the larger of `abs(lower)` and `abs(upper)`.",
        ],
        explanation=r"A newcomer adds one clipped value, so the sum moves by at most $\max(|L|, "
        r"|U|)$. The width $U - L$ belongs to replace-one neighbours, and here it can be too "
        r"small: for $[15, 45]$ it is 30, while a newcomer can add 45. Clipping is what makes the "
        r"bound true. Without it, one outlier stands far above the noise.",
    ),
    Exercise(
        "2c.2",
        "The error of a bound",
        Function(
            "sum_rmse(values, upper, epsilon)",
            lambda values, upper, epsilon: math.hypot(
                cut_off(values, upper), math.sqrt(2) * upper / epsilon
            ),
            Mistake(
                lambda values, upper, epsilon: math.hypot(cut_off(values, upper), upper / epsilon),
                "Laplace noise of scale $b$ has variance $2b^2$, not $b^2$.",
            ),
            Mistake(
                lambda values, upper, epsilon: (
                    cut_off(values, upper) + math.sqrt(2) * upper / epsilon
                ),
                "You add the bias to the standard deviation. It is their squares that add.",
            ),
            Mistake(
                lambda values, upper, epsilon: (
                    cut_off(values, upper) ** 2 + 2 * (upper / epsilon) ** 2
                ),
                "That is the mean squared error. Take its root.",
            ),
            Mistake(
                lambda values, upper, epsilon: math.hypot(
                    values[values > upper].sum(), math.sqrt(2) * upper / epsilon
                ),
                "A large value is lowered to the bound, not dropped. Only its excess is lost.",
            ),
            examples=[{"values": np.array([20.0, 45.0, 70.0]), "upper": 40, "epsilon": 2.0}],
            cases=skewed_columns,
            search=recipes.skewed_column,
        ),
        hints=[
            "The bias is the clipped sum less the true sum. The variance does not depend on the "
            "values.",
            "With bounds 0 and `upper`, the scale is `upper / epsilon`. Square it and double it.",
        ],
        explanation=r"Raising the bound by 1 recovers 1 of bias for every person above it, and "
        r"adds $\sqrt{2}/\varepsilon$ to the noise's standard deviation. So the best bound still "
        r"clips a few people, and clips more of them when ε is small. A bound chosen so that "
        r"nobody is ever clipped buys needless noise.",
    ),
    Exercise(
        "2c.2-why",
        "Choosing the bound",
        Choices(
            "safe_bounds",
            right={
                "B": "A choice that never reads the confidential rows cannot leak them.",
                "D": "The bound may depend on the rows, if that dependence is paid for out of the "
                "budget.",
            },
            wrong={
                "A": "The noise's size would follow one person's value, and shows in the output "
                "even if the bound is never printed.",
                "C": "That function reads the exact rows, so one person can change the bound that "
                "it picks.",
                "E": "The choice among the five depends on all of them, so the cost can exceed "
                "that of one.",
            },
            names={
                "A": "Takes the bound from the data",
                "B": "Charges for public data",
                "C": "Tunes the bound on the data",
                "D": "Rejects a privately chosen bound",
                "E": "Takes the best of many for one run",
            },
        ),
        hints=[
            "For each option, list every step that reads the confidential column.",
            "Each such step has to be a private mechanism, and their ε must add up to 1 at most.",
        ],
        explanation="B uses no confidential data, and D pays for what it uses: 0.2 + 0.8 = 1. In A "
        "and C one outlier can change the bound, and with it the whole distribution of the output. "
        "In E, basic composition promises only ε = 5. Notebook 2d builds the kind of mechanism "
        "that D needs.",
    ),
    Exercise(
        "2c.3",
        "A private mean",
        Mechanism(
            "clipped_mean(values, lower, upper, epsilon, rng)",
            steps.mean(
                Recipe(
                    {"values": HIGH_VALUES, **BOUNDS, "epsilon": 1.2},
                    tables.mean_recipe(),
                    truth=HIGH_VALUES.clip(10, 50).mean(),
                    mistakes=[
                        Mistake(
                            tables.mean_recipe(count_noise=0),
                            "You seem to divide by the exact number of values, which is private "
                            "too.",
                        ),
                        Mistake(
                            tables.mean_recipe(sum_noise=0.5, count_noise=0.5),
                            "You seem to spend the whole ε on the sum and again on the count, "
                            "which is 2ε in all.",
                        ),
                        Mistake(
                            tables.mean_recipe(count_noise=0.5),
                            "Your count seems to have too little noise. It gets only half of ε.",
                        ),
                        Mistake(
                            tables.mean_recipe(sum_noise=0.5),
                            "Your sum seems to have too little noise. It gets only half of ε.",
                        ),
                        Mistake(
                            tables.mean_recipe(shared=True),
                            "Your sum and count seem to share one draw, which partly cancels in "
                            "their ratio. Each needs a draw of its own.",
                        ),
                    ],
                    draws=8000,
                    replay=False,
                ),
                # The count needs its noise even when it is large.
                Recipe(
                    {"values": np.full(12_000, 49.5), **BOUNDS, "epsilon": 1.0},
                    tables.mean_recipe(),
                    truth=49.5,
                    draws=2000,
                    replay=False,
                ),
                # At a large ε, rounding the noisy count takes its noise away.
                Recipe(
                    {"values": np.full(40, 49.5), **BOUNDS, "epsilon": 30.0},
                    tables.mean_recipe(),
                    truth=49.5,
                    mistakes=[
                        Mistake(
                            tables.mean_recipe(count_noise=0),
                            "At a large ε your count's noise is lost. Use the noisy count as it "
                            "is, without rounding.",
                        )
                    ],
                    draws=3000,
                    replay=False,
                ),
                # Near the midpoint only the sum's noise matters; with no rows, the floor and clamp.
                Recipe(
                    {
                        "values": np.array([-99.0, 0.0, 1.0] * 7),
                        "lower": -3,
                        "upper": 2,
                        "epsilon": 2.0,
                    },
                    tables.mean_recipe(),
                    truth=-2 / 3,
                    draws=7500,
                    replay=False,
                ),
                Recipe(
                    {"values": NOBODY, "lower": 10, "upper": 13, "epsilon": 0.25},
                    tables.mean_recipe(),
                    truth=11.5,
                    mistakes=[
                        Mistake(
                            tables.mean_recipe(clamp=False),
                            "On a small table your mean can leave the bounds. Clip it at the end.",
                        ),
                        Mistake(
                            lambda runs: np.full(runs, 11.5),
                            "An empty array always gives the midpoint, which shows that it is "
                            "empty. It needs the same noisy steps as any other.",
                        ),
                    ],
                    draws=1000,
                    replay=False,
                ),
                # With little noise, the midpoint and the count's floor decide the output.
                Recipe(
                    {"values": NOBODY, "lower": 0, "upper": 1, "epsilon": 6.0},
                    tables.mean_recipe(),
                    truth=0.5,
                    draws=600,
                    replay=False,
                ),
                Private(
                    "values",
                    [*with_each_row(NOBODY, [50.0]), *with_each_row([10.0, 10.0], [1e6])],
                    {**BOUNDS, "epsilon": 1.0},
                    pilot=200,
                    trials=1000,
                ),
            ),
            example={"values": np.array([22.0, 31.5, 86.0]), **BOUNDS, "epsilon": 1.0},
            forbidden=[Job.NOISE],
        ),
        hints=[
            "After centring, how large in size can one value be? That is the sum's sensitivity.",
            "Each scale is a sensitivity divided by `epsilon / 2`. The count's sensitivity is 1.",
            "The scales are `(upper - lower) / epsilon` and `2 / epsilon`. An empty array needs no "
            "special case: its sum is 0.",
        ],
        explanation="The two noisy numbers cost ε/2 each, and all that follows reads only them and "
        "the public bounds. Raising the count to 1 avoids dividing by a number near 0, or below "
        "it. An early `return` for an empty table would be a leak, since it would give one exact "
        "value there and almost never on a table of one.",
    ),
]
