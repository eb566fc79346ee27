"""Keys for 2a, the Laplace mechanism."""

import math

import numpy as np

from autograder.exercises.nb2a_laplace import recipes
from autograder.exercises.nb2a_laplace.any_table import OnAnyTable
from autograder.exercises.nb2a_laplace.recipes import HEALTH
from autograder.exercises.no_sensitivity import NoSensitivity
from autograder.exercises.two_draws import TwoDrawTails
from autograder.keys import (
    Accurate,
    Case,
    Exercise,
    Job,
    Mechanism,
    Mistake,
    Noise,
    Private,
    Unrounded,
    least_error,
    with_each_row,
)
from dp_lib import laplace_scale


def releases_of_one_number(rng: np.random.Generator) -> list[Case]:
    return [
        {"value": round(rng.uniform(-3, -1), 1), "sensitivity": 1.0, "epsilon": 0.5},
        {
            "value": round(rng.uniform(100, 900)),
            "sensitivity": int(rng.integers(20, 60)),
            "epsilon": 2,
        },
        {
            "value": round(rng.uniform(1, 2), 2),
            "sensitivity": 0.05,
            "epsilon": round(rng.uniform(0.2, 0.4), 2),
        },
    ]


SICK, WELL = HEALTH[HEALTH["diabetes"]][:90], HEALTH[~HEALTH["diabetes"]][:130]


EXERCISES = [
    Exercise(
        "2.4",
        "Your own Laplace mechanism",
        Mechanism(
            "my_laplace(value, sensitivity, epsilon, rng)",
            Unrounded({"value": math.pi, "sensitivity": 1.0, "epsilon": 0.5}, math.pi),
            Noise(
                "laplace",
                releases_of_one_number,
                truth=lambda value: value,
                scale=laplace_scale,
                search=recipes.one_number,
                mistakes=[
                    Mistake(
                        lambda sensitivity, epsilon: epsilon / sensitivity,
                        "Your noise grows with ε. A smaller ε should mean more noise: which way up "
                        "is the ratio?",
                    ),
                    Mistake(
                        lambda epsilon: 1 / epsilon,
                        "Your noise ignores `sensitivity`, so it suits only counts.",
                    ),
                    Mistake(
                        lambda sensitivity, epsilon: sensitivity * epsilon,
                        "You multiply by ε, so a stricter budget gets less noise instead of more.",
                    ),
                    Mistake(
                        lambda: 1,
                        "Your noise always has scale 1. The first argument of `rng.laplace` is the "
                        "centre, and the second the scale.",
                    ),
                ],
            ),
            Private("value", [(0.0, 1.0)], {"sensitivity": 1.0, "epsilon": 0.5}),
            NoSensitivity({"value": 3.0, "sensitivity": 0, "epsilon": 1.0}, 3),
            TwoDrawTails(
                {"value": 0.0, "sensitivity": 1.0, "epsilon": 1.0},
                {size: math.exp(-size) for size in (12, 16, 20)},
            ),
            example={"value": 10.0, "sensitivity": 1.0, "epsilon": 0.5},
            forbidden=[Job.NOISE],
        ),
        hints=[
            "Work out the scale first, as you did by hand in 2.1 and 2.2.",
            "`rng.laplace(0, scale)` is one draw of noise. Use the `rng` that is passed in.",
            "Return `value` plus a draw whose scale is `sensitivity / epsilon`.",
        ],
        explanation="Neighbours' true answers differ by at most the sensitivity, and at this scale "
        r"such a shift changes the density by at most $e^{\varepsilon}$. The draw must be new on "
        "every call: noise from a fixed seed is a constant, which anyone can subtract.",
    ),
    Exercise(
        "2.6",
        "A private count",
        Mechanism(
            "private_diabetes_count(table, epsilon, rng)",
            # At a small ε every efficient noise, discrete or not, has nearly the same error.
            Accurate(
                {"table": np.concatenate([SICK, WELL]), "epsilon": 0.2},
                truth=len(SICK),
                at_least=least_error(sensitivity=1, epsilon=0.2),
                at_most=1.1 / 0.2,
                draws=10_000,
            ),
            Accurate(
                {"table": np.concatenate([WELL[:6], SICK[:12]]), "epsilon": 1.5},
                truth=12,
                at_most=1.1 / 1.5,
                draws=1500,
            ),
            Private(
                "table",
                [*with_each_row(SICK[:0], [SICK[0], WELL[0]]), *with_each_row(SICK[:4], [SICK[4]])],
                {"epsilon": 1.0},
                pilot=400,
                trials=3000,
            ),
            # Mending a negative result with the true count leaks most clearly near 0, at a small ε.
            Private(
                "table",
                with_each_row(SICK[:0], [SICK[0]]),
                {"epsilon": 0.3},
                pilot=1500,
                trials=8000,
            ),
            OnAnyTable(),
            Private("table", with_each_row(WELL, [SICK[0]]), {"epsilon": 0.001}, sampled=False),
            example={"table": np.concatenate([SICK[:3], WELL[:5]]), "epsilon": 1.0},
            forbidden=[Job.NOISE],
        ),
        hints=[
            '`table["diabetes"]` is an array of True and False. Count from `table`, not from '
            "`health`.",
            "The sum of that array is the true count. What is its sensitivity?",
            "Add one Laplace draw of scale `1 / epsilon` to the count, even if the table is empty.",
        ],
        explanation="One row changes the count by at most 1, so noise of scale $1/\\varepsilon$ is "
        "enough. Rounding the result, or raising it to 0, is post-processing and also passes. "
        "Returning exactly 0 for an empty table, or capping at `len(table)`, makes some outputs "
        "possible on one table and impossible on its neighbour, which no ε allows. Drawing again "
        "until the "
        "result is positive is not post-processing either: the new draw goes back to the true "
        "count.",
    ),
    Exercise(
        "2.8",
        "Advice for a dashboard",
        hints=[
            "How many releases has the dashboard made after a busy day?",
            "Look again at the figure of the five analysts. What if every reply were the same?",
        ],
        explanation="**Rubric.** One point: each load is a release, so ε adds up without limit and "
        "averaging recovers the count. One point: draw the noise once and serve the stored value "
        "(or stop at a stated total budget).",
    ),
]
