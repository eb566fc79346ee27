"""Keys for 2b, the Gaussian mechanism."""

import math

import numpy as np

from autograder.exercises.nb2b_gaussian import recipes
from autograder.exercises.nb2b_gaussian.calibrations import (
    analytic,
    budgets,
    classical,
    delta_at,
    noise_levels,
    numbers_and_arrays,
    several_releases,
    sparse_forms,
    tails,
    verify_least_sigma,
)
from autograder.exercises.no_sensitivity import NoSensitivity
from autograder.keys import (
    ANY_JOB,
    Choice,
    Exercise,
    Function,
    Job,
    Mechanism,
    Mistake,
    Noise,
    Private,
    Satisfies,
    Unrounded,
)
from dp_lib.mechanisms import gaussian_delta

EXERCISES = [
    Exercise(
        "2b.2",
        "Your own Gaussian mechanism",
        Mechanism(
            "my_gaussian(value, sensitivity, epsilon, delta, rng)",
            Noise(
                "gaussian",
                numbers_and_arrays,
                truth=lambda value: value,
                scale=classical,
                search=recipes.number_or_array,
                mistakes=[
                    Mistake(
                        lambda sensitivity, epsilon, delta: (
                            classical(sensitivity, epsilon, delta) ** 2
                        ),
                        "You pass the variance. `rng.normal` takes the standard deviation.",
                    ),
                    Mistake(
                        lambda sensitivity, epsilon: sensitivity / epsilon,
                        "That is the Laplace scale: your noise ignores δ.",
                    ),
                    Mistake(
                        lambda sensitivity, epsilon, delta: classical(
                            sensitivity, epsilon, 1.25 * delta
                        ),
                        "Your noise is slightly too small. Look at what is inside the logarithm.",
                    ),
                    Mistake(
                        lambda sensitivity, epsilon, delta: classical(
                            sensitivity, math.sqrt(epsilon), delta
                        ),
                        "You divide by ε inside the square root. It belongs outside.",
                    ),
                    Mistake(
                        lambda: classical(50, 1, 1e-5),
                        "You always use the σ of 2b.1. Compute it from this call's arguments.",
                    ),
                ],
                draws=6000,
            ),
            Unrounded({"value": math.pi, "sensitivity": 1, "epsilon": 1.0, "delta": 1e-5}, math.pi),
            NoSensitivity({"value": 3.0, "sensitivity": 0, "epsilon": 1.0, "delta": 1e-5}, 3),
            Private(
                "value",
                [(10.0, 11.0)],
                {"sensitivity": 1.0, "epsilon": 1.0, "delta": 1e-5},
                pilot=200,
                trials=800,
            ),
            example={"value": 180, "sensitivity": 50, "epsilon": 1.0, "delta": 1e-5},
            forbidden=[ANY_JOB],
        ),
        hints=[
            "First compute σ as in 2b.1, but from the function's arguments.",
            "Without `size`, `rng.normal(0, std)` is one draw, which NumPy would add to every "
            "entry.",
            "Add `rng.normal(0, std, np.shape(value))` to `value`.",
        ],
        explanation="The shape matters as much as σ. If all entries shared one draw, subtracting "
        "one entry from another would cancel it and leave an exact difference. The check also "
        "measures your noise directly, because an audit of a few thousand runs cannot see a δ of "
        "$10^{-5}$.",
    ),
    Exercise(
        "2b.3",
        "The exact δ",
        Function(
            "exact_delta(sensitivity, sigma, epsilon)",
            gaussian_delta,
            Mistake(
                lambda sensitivity, sigma, epsilon: delta_at(sigma / sensitivity, epsilon),
                "Your δ grows with the noise. Which way up is μ?",
            ),
            Mistake(
                lambda sensitivity, sigma, epsilon: tails(sensitivity / sigma, epsilon)[0],
                "That is the whole tail under $p$. Take away the part that $e^{\\varepsilon} q$ "
                "covers.",
            ),
            Mistake(
                lambda sensitivity, sigma, epsilon: tails(sensitivity / sigma, epsilon) @ [1, -1],
                "The neighbour's tail has to be multiplied by $e^{\\varepsilon}$.",
            ),
            Mistake(
                lambda sigma, epsilon: delta_at(1 / sigma, epsilon),
                "Your δ ignores `sensitivity`. Noise is large or small only beside what it has to "
                "hide.",
            ),
            Mistake(
                lambda sensitivity, sigma, epsilon: (
                    (1 - (1 - tails(sensitivity / sigma, epsilon))) @ [1, -math.exp(epsilon)]
                ),
                "A tiny tail is lost in `1 - normal_cdf(x)` or `1 + math.erf(x)`, although "
                "$e^{\\varepsilon}$ times it is not tiny. Use `normal_cdf(-x)`.",
                "Rounds a far tail away",
            ),
            examples=[
                {"sensitivity": 1, "sigma": 1, "epsilon": 0.5},
                {"sensitivity": 50, "sigma": 100, "epsilon": 1},
                {"sensitivity": 8, "sigma": 1, "epsilon": 40},
            ],
            cases=noise_levels,
            search=recipes.noise_level,
            rtol=1e-4,
            atol=1e-13,
            forbidden=[ANY_JOB],
        ),
        hints=[
            "Compute `mu` on a line of its own, then each of the two tails.",
            "The two arguments of `normal_cdf` differ only in the sign of `mu / 2`.",
            "The first tail is `normal_cdf(mu / 2 - epsilon / mu)`. Subtract `math.exp(epsilon)` "
            "times the second.",
        ],
        explanation=r"The first term is the chance of landing where the density ratio exceeds "
        r"$e^{\varepsilon}$. The second is the part of that chance which ε already pays for. So δ "
        r"is smaller than the chance of such an output, and 'the probability that privacy fails' "
        r"is only a loose name for it. One σ gives a δ for every ε: a whole curve of guarantees, "
        r"all true at once.",
    ),
    Exercise(
        "2b.4",
        "The analytic σ",
        Satisfies(
            "least_sigma(sensitivity, epsilon, delta)",
            verify_least_sigma,
            like=0.0,
            example={"sensitivity": 50, "epsilon": 1, "delta": 1e-5},
            cases=budgets,
            search=recipes.budget,
            tries=10,
            forbidden=[Job.CALIBRATION],
        ),
        hints=[
            "Start with `too_small = sensitivity / 100` and `enough = sensitivity * 1000`.",
            "If the midpoint's exact δ is at most `delta`, the midpoint is private. Which end does "
            "it replace?",
            "Sixty halvings are plenty. Then return `enough`, not the midpoint.",
        ],
        explanation="Throughout the loop `enough` is private and `too_small` is not, so returning "
        "`enough` is safe however early you stop. For the sum of hours the search gives 186.53 "
        "against the classical 242.24: 23% less noise, and 41% less variance, for the same "
        "guarantee.",
    ),
    Exercise(
        "2b.5-why",
        "Reviewing two releases",
        Choice(
            "review",
            "B",
            wrong={
                "A": "Privacy is a property of the noise, whichever way its size was chosen. What "
                "is the exact δ at ε = 4?",
                "C": "For a fixed σ that would be so. But the formula also lowers σ as ε grows.",
                "D": "Every σ has an exact δ at every ε, and it is below 1. Compute it for this "
                "release.",
            },
            names={
                "A": "Takes unproved for false",
                "C": "Trusts the formula at any ε",
                "D": "Thinks a wrong σ gives no guarantee",
            },
        ),
        hints=[
            "Place both values of ε beside your answer to 2b.5.",
            "Call `gaussian_delta` with each team's σ and ε, and compare with what they claim.",
        ],
        explanation=r"At ε = 4 the exact δ is $6.8 \times 10^{-7}$, so the claim holds, although "
        r"the team's reason for it does not. At ε = 16 it is $3.4 \times 10^{-4}$, over 30 times "
        r"the claim. The release still has a guarantee, but not the one that was published.",
    ),
    Exercise(
        "2b.8",
        "Repair the clinic's release",
        Mechanism(
            "symptom_counts(ticks, epsilon, delta, rng)",
            Noise(
                "gaussian",
                sparse_forms,
                truth=lambda ticks: ticks.sum(axis=0),
                scale=lambda ticks, epsilon, delta: analytic(
                    math.sqrt(ticks.shape[1]), epsilon, delta
                ),
                search=recipes.forms,
                mistakes=[
                    Mistake(
                        lambda ticks, epsilon, delta: analytic(
                            np.linalg.norm(ticks, axis=1).max(), epsilon, delta
                        ),
                        "Your sensitivity comes from the rows that are present. It has to cover "
                        "any patient who could arrive.",
                    ),
                    Mistake(
                        lambda epsilon, delta: analytic(6, epsilon, delta),
                        "Your noise always suits 36 symptoms. Read their number from `ticks`.",
                    ),
                    Mistake(
                        lambda ticks, epsilon, delta: classical(
                            math.sqrt(ticks.shape[1]), epsilon, delta
                        ),
                        "You use the classical σ. This exercise asks for the analytic one.",
                    ),
                    Mistake(
                        lambda epsilon, delta: analytic(1, epsilon, delta),
                        "That noise protects one count. A patient can move all of them at once.",
                    ),
                    Mistake(
                        lambda ticks, epsilon, delta: analytic(ticks.shape[1], epsilon, delta),
                        "You use the L1 sensitivity, which is more than Gaussian noise needs.",
                    ),
                    Mistake(
                        lambda ticks, epsilon, delta: analytic(
                            math.sqrt(len(ticks)), epsilon, delta
                        ),
                        "Your noise depends on the number of patients. Which axis holds the "
                        "symptoms?",
                    ),
                ],
            ),
            Noise(
                "gaussian",
                [{"ticks": np.zeros((0, 9), int), "epsilon": 3.0, "delta": 1e-6}],
                truth=lambda: np.zeros(9),
                scale=lambda epsilon, delta: analytic(3, epsilon, delta),
                search=False,
                draws=1500,
            ),
            example={"ticks": np.array([[1, 0, 1], [0, 0, 1]]), "epsilon": 1.0, "delta": 1e-5},
            like=[0.0],
            forbidden=[Job.NOISE],
        ),
        hints=[
            "Ask two things of the broken code. Does the noise's size depend on private data? How "
            "many draws does it make?",
            "The worst patient who could arrive ticks all `ticks.shape[1]` boxes, whoever is in "
            "the table now.",
            "Use the square root of the number of columns as the sensitivity, and pass a `size` to "
            "`rng.normal`.",
        ],
        explanation=r"The first fault reads the sensitivity from the table. A new patient with "
        r"more ticks than anyone present is not covered, and gives themselves away by making the "
        r"noise larger. The bound must be the public $\sqrt{d}$. The second fault adds one draw to "
        r"every total, so all differences between totals are published exactly.",
    ),
    Exercise(
        "2b.9",
        "The δ of several releases",
        Function(
            "combined_delta(sensitivities, sigmas, epsilon)",
            lambda sensitivities, sigmas, epsilon: delta_at(
                math.hypot(*sensitivities / sigmas), epsilon
            ),
            Mistake(
                lambda sensitivities, sigmas, epsilon: delta_at(
                    sum(sensitivities / sigmas), epsilon
                ),
                "You add the rescaled moves, which is their L1 length. Which length does Gaussian "
                "noise follow?",
            ),
            Mistake(
                lambda sensitivities, sigmas, epsilon: sum(
                    delta_at(mu, epsilon) for mu in sensitivities / sigmas
                ),
                "Adding each release's δ at the full ε spends that ε once for every release. Treat "
                "them as one array.",
            ),
            Mistake(
                lambda sensitivities, sigmas, epsilon: delta_at(
                    math.hypot(*sensitivities) / math.hypot(*sigmas), epsilon
                ),
                "One release's noise does not protect another. Divide each sensitivity by its own "
                "σ first.",
            ),
            Mistake(
                lambda sensitivities, sigmas, epsilon: delta_at(
                    sum((sensitivities / sigmas) ** 2), epsilon
                ),
                "You have the sum of the squares, but a length needs its square root.",
            ),
            Mistake(
                lambda sensitivities, sigmas, epsilon: delta_at(
                    max(sensitivities / sigmas), epsilon
                ),
                "That covers only the most revealing release. One person moves all of them.",
            ),
            examples=[
                {
                    "sensitivities": np.array([1.0, 100.0]),
                    "sigmas": np.array([4.0, 300.0]),
                    "epsilon": 1.0,
                }
            ],
            cases=several_releases,
            search=recipes.releases,
            rtol=1e-4,
            atol=1e-13,
        ),
        hints=[
            "After rescaling, what is the vector by which one person moves the array, and what is "
            "the noise's σ?",
            "The vector is `sensitivities / sigmas`. You need its L2 length.",
            "Call `gaussian_delta` with that length as the sensitivity and with `sigma=1`.",
        ],
        explanation=r"The releases act as one Gaussian mechanism with $\mu = \sqrt{\sum_i "
        r"(\Delta_i/\sigma_i)^2}$, so $k$ equal releases multiply μ by only $\sqrt{k}$. Take 100 "
        r"counts with σ = 37.31 each. Together they are $(1, 10^{-5})$-DP. Giving each a hundredth "
        r"of that ε and δ instead would call for about ten times the noise.",
    ),
]
