"""Keys for 3c's summaries of the privacy loss."""

import math

import numpy as np

from autograder.exercises.nb3c_privacy_loss import recipes
from autograder.exercises.nb3c_privacy_loss.cancelling import SteepUnlessCancelling
from autograder.exercises.nb3c_privacy_loss.divergences import (
    P,
    Q,
    best_prefix,
    loss_distributions,
    loss_moments,
    pair,
    pairs_with_zeros,
    profile,
    renyi,
)
from autograder.keys import ANY_JOB, Exercise, Function, Mistake, arrays, varied

EXERCISES = [
    Exercise(
        "3c.1",
        "The hockey-stick divergence",
        SteepUnlessCancelling(
            "hockey_stick(p, q, epsilon)",
            best_prefix,
            Mistake(
                lambda p, q, epsilon: max(0, (p - math.exp(epsilon) * q).max()),
                "That is the best single output. A set can collect several.",
                "Uses the best single output",
            ),
            Mistake(
                lambda p, q, epsilon: p[p > math.exp(epsilon) * q].sum(),
                r"You have the right set, but that is $P(S)$ alone. The factor $e^{\varepsilon}$ "
                r"already covers part of it.",
                "Does not subtract Q's part",
            ),
            Mistake(
                lambda p, q, epsilon: best_prefix(q, p, epsilon),
                "`p` and `q` are swapped.",
                "Swaps P and Q",
            ),
            Mistake(
                lambda p, q, epsilon: max(best_prefix(p, q, epsilon), best_prefix(q, p, epsilon)),
                "A guarantee does need both directions, but this function is for one.",
                "Takes both directions",
            ),
            Mistake(
                lambda epsilon: 1 - math.exp(epsilon),
                "That puts every output in the set, even those that lower the total.",
                "Puts every output in the set",
            ),
            examples=[{"p": P, "q": Q, "epsilon": 0.0}, {"p": P, "q": Q, "epsilon": math.log(2)}],
            cases=pairs_with_zeros,
            search=recipes.pair_with_zeros,
            atol=1e-12,
            forbidden=[ANY_JOB],
        ),
        hints=[
            r"$P(S) - e^{\varepsilon} Q(S)$ is a sum with one term for each output in $S$.",
            "To make a sum as large as possible, keep its positive terms and no others.",
            "`np.maximum(x, 0)` replaces an array's negative entries with 0.",
        ],
        explanation=r"The best set holds exactly the outputs with $p(y) > e^{\varepsilon} q(y)$, "
        r"so $H_{\varepsilon} = \sum_y \max(0,\, p(y) - e^{\varepsilon} q(y))$. The graph of "
        r"$\max(0, x)$ gives the divergence its name. In the figure it is $0.14 + 0.11 = 0.25$. So "
        r"δ is the probability that sticks out above the scaled-up $Q$, and at ε = 0 it is the "
        r"total variation distance.",
    ),
    Exercise(
        "3c.2",
        "The Gaussian's loss",
        Function(
            "gaussian_loss(sensitivity, sigma)",
            loss_moments,
            Mistake(
                lambda sensitivity, sigma: (0, sensitivity / sigma),
                "The noise has mean 0, but the loss does not: on average, an output points to the "
                "table that it came from.",
                "Gives the loss a mean of 0",
            ),
            Mistake(
                lambda sensitivity, sigma: (-((sensitivity / sigma) ** 2) / 2, sensitivity / sigma),
                "That is the mean when the output is drawn from $Q$, or with the ratio upside "
                "down.",
                "Draws the output from Q",
            ),
            Mistake(
                lambda sensitivity, sigma: (
                    (sensitivity / sigma) ** 2 / 2,
                    (sensitivity / sigma) ** 2,
                ),
                "Your second number is the variance.",
                "Gives the variance",
            ),
            Mistake(
                lambda sensitivity, sigma: ((sensitivity / sigma) ** 2 / 2, sensitivity / sigma**2),
                "Your second number is the size of the slope of $L(y)$. The output $y$ has a "
                "spread of its own.",
                "Gives the slope",
            ),
            Mistake(
                lambda sensitivity, sigma: ((sensitivity / sigma) ** 2 / 2, -sensitivity / sigma),
                "A standard deviation is never negative, even when the slope is.",
                "Gives a negative spread",
            ),
            examples=[{"sensitivity": 1.0, "sigma": 2.0}],
            cases=lambda rng: [
                *(
                    {
                        "sensitivity": int(rng.integers(2, 9)),
                        "sigma": round(rng.uniform(low, 2 * low), 1),
                    }
                    for low in (0.4, 3, 20)
                ),
                *varied(
                    {"sensitivity": 1, "sigma": 3}, sensitivity=(0.01, 1000), sigma=(0.01, 1000)
                ),
            ],
            search=recipes.gaussian,
            tries=14,
            forbidden=[ANY_JOB],
        ),
        hints=[
            r"The constants in front cancel, and the logarithm leaves $\big((y - \Delta)^2 - "
            r"y^2\big)/(2\sigma^2)$.",
            r"Expand the square to get the form $a + by$. Under $P$, $y$ has mean 0 and standard "
            r"deviation $\sigma$.",
            r"Then $a + by$ has mean $a$ and standard deviation $|b|\sigma$.",
        ],
        explanation=r"$L(y) = \Delta^2/(2\sigma^2) - y\Delta/\sigma^2$. With $\mu = "
        r"\Delta/\sigma$, it has mean $\mu^2/2$ and standard deviation $\mu$. A normal variable "
        r"has no upper limit, which is why Gaussian noise needs a δ. When $\mu$ is small, the mean "
        r"is far smaller than the spread, so over many releases the losses mostly cancel.",
    ),
    Exercise(
        "3c.3",
        "The whole curve",
        Function(
            "delta_curve(losses, chances, epsilons)",
            profile,
            Mistake(
                lambda losses, chances, epsilons: [
                    chances[losses > epsilon].sum() for epsilon in epsilons
                ],
                "That is the chance that the loss exceeds ε. An output only just above ε should "
                "count for almost nothing.",
                "Takes δ for the chance of a large loss",
            ),
            Mistake(
                lambda losses, chances, epsilons: [
                    chances @ -np.expm1(epsilon - losses) for epsilon in epsilons
                ],
                "Outputs with a loss below ε make negative terms. Would you put them in the set?",
                "Keeps negative terms",
            ),
            Mistake(
                lambda losses, chances, epsilons: profile(
                    losses[losses < np.inf], chances[losses < np.inf], epsilons
                ),
                "You drop the infinite losses, which are the worst ones. Their whole chance "
                "belongs in δ.",
                "Drops infinite losses",
            ),
            examples=[{"losses": np.log(P / Q), "chances": P, "epsilons": np.log([1, 2, 8])}],
            cases=loss_distributions,
            search=recipes.loss_distribution,
            tries=20,
            atol=1e-12,
            forbidden=[ANY_JOB],
        ),
        hints=[
            "For one ε, the formula above gives each output's term. Which terms did you keep in "
            "3c.1?",
            "`np.exp(epsilon - losses)` is 0 where a loss is infinite, so that case needs no "
            "special code.",
            "For each ε, raise the negative entries of `1 - np.exp(epsilon - losses)` to 0, "
            "multiply by `chances` and sum.",
        ],
        explanation=r"$\delta(\varepsilon) = \mathbb{E}\big[\max(0,\, 1 - e^{\varepsilon - "
        r"L})\big]$. An output counts for nothing if its loss is at most ε, for a little if it is "
        r"just above, and in full only if it is infinite. So the curve falls as ε grows, towards "
        r"the chance of an output that gives the person away outright.",
    ),
    Exercise(
        "3c.4",
        "Rényi divergence",
        Function(
            "renyi_divergence(p, q, alpha)",
            renyi,
            Mistake(
                lambda p, q, alpha: renyi(q, p, alpha),
                "`p` and `q` are swapped: the divergence is not symmetric.",
                "Swaps P and Q",
            ),
            Mistake(
                lambda p, q, alpha: (alpha - 1) * renyi(p, q, alpha),
                r"The division by $\alpha - 1$ is missing.",
                "Does not divide by α − 1",
            ),
            Mistake(
                lambda p, q, alpha: np.log(np.sum(p**alpha * q ** (1 - alpha))) / (alpha - 1),
                "The formula is right, but its powers overflow at high orders. Work with the "
                "logarithm of each term.",
                "Overflows at high orders",
            ),
            examples=[{"p": P, "q": Q, "alpha": 2.0}],
            cases=lambda rng: [
                *({**pair(rng, 6), "alpha": alpha} for alpha in (1.1, 3.5, 32.0)),
                {"p": P, "q": Q, "alpha": float(rng.integers(600, 1000))},
                *varied({"p": P, "q": Q, "alpha": 2}, alpha=(1.001, 3, 1000), q=[P]),
                arrays(p=[1.0], q=[1.0], alpha=2),
                arrays(p=[0.5, 0.5], q=[1e-14, 1 - 1e-14], alpha=2),
                arrays(p=[1e-40, 1], q=[1e-100, 1], alpha=2),
            ],
            search=recipes.pair_and_order,
            tries=16,
            forbidden=[ANY_JOB],
        ),
        hints=[
            r"Write each term of the sum as $e^{x}$. What is $x$?",
            r"The logarithm of a term is $\alpha \ln p + (1 - \alpha) \ln q$. Pass the array of "
            r"those to `logsumexp`, then divide.",
        ],
        explanation="Each term's logarithm is a modest number even when the term is not, and "
        "`logsumexp` takes out the largest before it exponentiates. On the example's arrays the "
        "divergence is 1.35 at order 2 and 1.79 at order 1,000, by then almost the largest loss, "
        "$\\ln 6$. So pure ε-DP is Rényi DP at an infinite order.",
    ),
]
