"""Keys for 3a, proving privacy."""

import math

import numpy as np

from autograder.exercises.nb3a_proofs import recipes
from autograder.keys import Case, Exercise, Function, Mistake, Steps, varied
from dp_lib import laplace_scale


def training_settings(rng: np.random.Generator) -> list[Case]:
    return [
        *(
            {
                "clip_norm": round(rng.uniform(low, 2 * low), 2),
                "noise_multiplier": round(rng.uniform(1.1, 6), 1),
                "batch_size": int(rng.integers(20, 900)),
                "dimension": int(rng.integers(5, 5000)),
            }
            for low in (0.2, 1.5, 6)
        ),
        *varied(
            {"clip_norm": 2, "noise_multiplier": 3, "batch_size": 7, "dimension": 4},
            clip_norm=(0.001, 5000),
            noise_multiplier=(0.3, 200),
            batch_size=(1, 100_000),
            dimension=(1, 10**6),
        ),
    ]


def log_density_gap(
    y: float, value: float, neighbor_value: float, sensitivity: float, epsilon: float
) -> float:
    scale = laplace_scale(sensitivity=sensitivity, epsilon=epsilon)
    here, there = (
        -math.log(2 * scale) - abs(y - centre) / scale for centre in (value, neighbor_value)
    )
    return here - there


def outputs_near_and_far(rng: np.random.Generator) -> list[Case]:
    cases: list[Case] = []
    for shift in (1, -1, 0.5):
        value, sensitivity = int(rng.integers(-50, 50)), int(rng.integers(2, 9))
        pair = {"value": value, "neighbor_value": value + shift * sensitivity}
        settings = {"sensitivity": sensitivity, "epsilon": round(rng.uniform(0.3, 1.9), 1)}
        for place in (-2, 0.25, 0.75, 3, 20_000):
            cases.append({"y": value + place * shift * sensitivity, **pair, **settings})
    return [
        *cases,
        *varied(
            {"y": 3, "value": 0, "neighbor_value": 2, "sensitivity": 3, "epsilon": 1},
            y=(0, 1, 2, -1e6),
            neighbor_value=(0, 0.001),
            sensitivity=(2, 1e4),
            epsilon=(0.001, 50),
        ),
        {"y": 0.0001, "value": 0, "neighbor_value": 0.001, "sensitivity": 0.001, "epsilon": 1},
        # The scales are powers of 2, so every way of writing the loss is exact on these.
        {"y": 0, "value": 10**10, "neighbor_value": 10**10 + 1, "sensitivity": 1, "epsilon": 1},
        {"y": 0, "value": 0, "neighbor_value": 1, "sensitivity": 1, "epsilon": 2048},
    ]


EXERCISES = [
    Exercise(
        "3.1",
        "The Laplace mechanism is ε-DP",
        Steps(
            "laplace_proof",
            needs={"F": "", "B": "", "H": "", "A": "FBH", "E": "A"},
            false={
                "C": "That would make the ratio the same at every output. But the log ratio "
                "changes with $y$ and even changes sign.",
                "D": "The scale is the noise's mean size, not a limit on it. Laplace noise can "
                "take any value.",
                "G": "A difference of probabilities is at most 1, and a difference of answers can "
                "be anything. Means say little about the chance of a set.",
            },
            names={
                "C": "Takes the ratio for constant",
                "D": "Takes the scale for a bound on the noise",
                "G": "Argues from the means",
            },
        ),
        hints=[
            "Work backwards. The last step is about a set, and the one before it about a single "
            "output.",
            "To bound the ratio at one output you need a formula for it, and two inequalities that "
            "bound its exponent.",
            r"Five steps are true. Divide $p(y)$ by $p'(y)$, use the reverse triangle inequality, "
            r"bring in $\Delta f$, substitute $b$, and integrate.",
        ],
        explanation=r"The factors $1/(2b)$ cancel, which leaves a difference of two distances in "
        r"the exponent (F). The reverse triangle inequality removes $y$ from it (B), and the "
        r"sensitivity removes the tables (H). These three can come in any order. The exponent is "
        r"then at most $\Delta f / b = \varepsilon$ (A), and an inequality between densities "
        r"survives integration (E). Nothing depended on which table was the larger, so the other "
        r"direction is proved too.",
    ),
    Exercise(
        "3.3",
        "The noise in an update",
        Function(
            "gradient_sum_sensitivity(clip_norm, batch_size, dimension)",
            lambda clip_norm: clip_norm,
            Mistake(
                lambda clip_norm: 2 * clip_norm,
                "That is for replacing an example. Here one is added or removed.",
                "Uses the replace-one sensitivity",
            ),
            Mistake(
                lambda clip_norm, batch_size: clip_norm / batch_size,
                "The sum in step 2 has not been divided yet.",
                "Divides by the batch size too early",
            ),
            Mistake(
                lambda clip_norm, batch_size: clip_norm * batch_size,
                "That bounds the whole sum. Sensitivity is about the part that one example "
                "changes.",
                "Bounds the whole sum",
            ),
            Mistake(
                lambda clip_norm, dimension: clip_norm * math.sqrt(dimension),
                "Clipping limits the length of the whole vector, not each coordinate separately.",
                "Clips each coordinate",
            ),
            examples=[{"clip_norm": 1.0, "batch_size": 1, "dimension": 1}],
            cases=training_settings,
            search=recipes.training,
            tries=14,
        ),
        Function(
            "update_noise_std(clip_norm, noise_multiplier, batch_size)",
            lambda clip_norm, noise_multiplier, batch_size: (
                noise_multiplier * clip_norm / batch_size
            ),
            Mistake(
                lambda clip_norm, noise_multiplier: noise_multiplier * clip_norm,
                "That is the noise on the sum. Step 4 divides the noise too.",
                "Does not divide the noise",
            ),
            Mistake(
                lambda clip_norm, noise_multiplier, batch_size: (
                    noise_multiplier * clip_norm / math.sqrt(batch_size)
                ),
                r"$\sqrt{B}$ belongs to an average of $B$ independent noises. Here the noise is "
                r"drawn once.",
                "Divides by the root of the batch size",
            ),
            Mistake(
                lambda noise_multiplier, batch_size: noise_multiplier / batch_size,
                "σ is a multiplier, not yet a standard deviation. What does it multiply?",
                "Leaves out the clip norm",
            ),
            Mistake(
                lambda clip_norm, noise_multiplier, batch_size: (
                    (noise_multiplier * clip_norm / batch_size) ** 2
                ),
                "That is the variance.",
                "Gives the variance",
            ),
            Mistake(
                lambda clip_norm, noise_multiplier, batch_size: (
                    2 * noise_multiplier * clip_norm / batch_size
                ),
                "That uses the replace-one sensitivity.",
                "Uses the replace-one sensitivity",
            ),
            examples=[{"clip_norm": 1.0, "noise_multiplier": 1.0, "batch_size": 1}],
            cases=training_settings,
            search=recipes.update,
            tries=18,
            atol=0,
        ),
        hints=[
            "Write out the sum with and without one more example, and subtract. What is left?",
            "One clipped gradient is left. How long can it be?",
            "Step 3 multiplies that length by σ. Dividing a random variable by $B$ divides its "
            "standard deviation by $B$.",
        ],
        explanation=r"One example adds one clipped gradient to the sum, so the sensitivity is $C$, "
        r"whatever the batch's size and the model's dimension. The noise on the sum has standard "
        r"deviation $\sigma C$, and on the update $\sigma C / B$. The signal, an average of "
        r"gradients, does not shrink as $B$ grows, so a larger batch makes each update less noisy.",
    ),
    Exercise(
        "3.3-why",
        "Deriving it",
        Steps(
            "gradient_proof",
            needs={"D": "", "B": "D", "G": "", "E": "BG"},
            false={
                "A": "Dividing a random variable by a constant divides its variance by that "
                "constant's square.",
                "C": "Clipping scales the whole vector at once. In two dimensions it lands in a "
                "circle, not a square.",
                "F": "Look at the formula for a clipped gradient: which examples appear in it?",
            },
            names={
                "A": "Divides the variance by the batch size, unsquared",
                "C": "Clips each coordinate",
                "F": "Thinks clipping couples the examples",
            },
        ),
        hints=[
            "Settle the sensitivity first, and the noise afterwards.",
            "Four steps are true: what the two sums differ by, what that says about Δ, how long a "
            "clipped gradient can be, and what becomes of the noise.",
        ],
        explanation=r"The sums differ by one clipped gradient (D), so $\Delta$ is that gradient's "
        r"greatest length (B), which is $C$ (G). The noise is then $\sigma C$ before the division "
        r"and $\sigma C / B$ after it (E). Step D is the fragile one in practice: batch "
        r"normalisation makes each gradient depend on the whole batch, and so breaks this proof.",
    ),
    Exercise(
        "3.5",
        "Post-processing is free",
        Steps(
            "post_processing_proof",
            needs={"E": "", "G": "E", "B": "E", "C": "GB"},
            false={
                "A": "Rounding has no inverse, and the theorem has to cover it.",
                "D": "Multiplying by 1,000 stretches distances, and is harmless: it stretches the "
                "noise too.",
                "F": "$g$'s input still depends on the table. If $g$ changes nothing, this claims "
                "that $M$ reveals nothing at all.",
            },
            names={
                "A": "Assumes an inverse",
                "D": "Assumes that distances cannot grow",
                "F": "Thinks the result ignores the table",
            },
        ),
        hints=[
            "All that you know is an inequality about sets of $M$'s outputs. Which set should you "
            "apply it to?",
            "Define that set before any step uses it. Then you need one fact linking it to $T$, "
            "one from $M$'s guarantee, and a conclusion.",
        ],
        explanation="Every event about $g$'s result is an event about $M$'s output (E, G). The "
        "guarantee covers all of those (B), so it covers this one (C). This is why the definition "
        "speaks of *every* set. The proof fails at E if $g$ reads the table, since the two tables "
        "then have different sets $S$. A randomised $g$ is covered too: fix its own coin flips, "
        "apply this proof, and average over them.",
    ),
    Exercise(
        "3.7",
        "The loss of a Laplace release",
        Function(
            "laplace_loss(y, value, neighbor_value, sensitivity, epsilon)",
            log_density_gap,
            Mistake(
                lambda y, value, neighbor_value, sensitivity, epsilon: (
                    -log_density_gap(y, value, neighbor_value, sensitivity, epsilon)
                ),
                "The sign is reversed. An output close to `value` is evidence for $D$, so its loss "
                "is positive.",
                "Reverses the loss's sign",
            ),
            Mistake(
                lambda y, value, neighbor_value, sensitivity, epsilon: abs(
                    log_density_gap(y, value, neighbor_value, sensitivity, epsilon)
                ),
                "The loss has a sign: it is negative where the output points to $D'$.",
                "Drops the loss's sign",
            ),
            Mistake(
                lambda y, value, neighbor_value, sensitivity, epsilon: math.exp(
                    log_density_gap(y, value, neighbor_value, sensitivity, epsilon)
                ),
                "That is the ratio of the densities. The loss is its logarithm.",
                "Gives the ratio, not its logarithm",
            ),
            Mistake(
                lambda value, neighbor_value, sensitivity, epsilon: (
                    epsilon * abs(value - neighbor_value) / sensitivity
                ),
                "That is the bound on the loss. The loss itself depends on `y`.",
                "Gives the bound, not the loss",
            ),
            Mistake(
                lambda y, value, neighbor_value, epsilon: log_density_gap(
                    y, value, neighbor_value, 1, epsilon
                ),
                "The noise's scale depends on `sensitivity` too.",
                "Leaves out the sensitivity",
            ),
            examples=[
                {"y": 18.0, "value": 20, "neighbor_value": 21, "sensitivity": 1, "epsilon": 0.5},
                {"y": 20.75, "value": 20, "neighbor_value": 21, "sensitivity": 1, "epsilon": 0.5},
            ],
            cases=outputs_near_and_far,
            search=recipes.laplace_output,
        ),
        hints=[
            r"Write down $\ln p(y)$ and $\ln p'(y)$ from the densities at the top of the notebook.",
            r"Each is $-\ln(2b)$ minus a distance over $b$. Subtract them: neither `exp` nor `log` "
            r"is left.",
            "Take the distance from `y` to `neighbor_value`, subtract its distance to `value`, and "
            "divide by the scale.",
        ],
        explanation=r"$L(y) = (|y - f(D')| - |y - f(D)|)/b$. It is constant on each side of the "
        r"two true answers and linear between them, and the reverse triangle inequality keeps it "
        r"within $\pm\varepsilon$. So even a wildly unlikely output is no stronger evidence than "
        r"an ordinary one. Working with logarithms is also what keeps the code right where the "
        r"densities underflow.",
    ),
    Exercise(
        "3.8",
        "Basic composition, adaptively",
        Steps(
            "composition_proof",
            needs={"F": "", "H": "", "C": "", "D": "FHC", "A": "D"},
            false={
                "B": "The noises are independent, but the outputs are not: $y_1$ decides which "
                "question $y_2$ answers.",
                "E": "The choice of mechanism is post-processing, but running it reads the table "
                "again.",
                "G": "Ratios do not add. It is their logarithms, the privacy losses, that do.",
            },
            names={
                "B": "Takes the outputs for independent",
                "E": "Takes a second release for post-processing",
                "G": "Adds the ratios",
            },
        ),
        hints=[
            "The shape is that of 3.1: bound the ratio at one output, which is now a pair, and "
            "then pass to sets.",
            "Split the chance of a pair into two factors, without assuming independence. Then "
            "bound each factor.",
        ],
        explanation="The chain rule splits the pair's chance into two factors (F), and each has "
        "its own bound (H, C). Multiplying them (D) and summing (A) ends the proof. Adaptivity "
        "does no harm because we compare the tables at the *same* $y_1$, where the analyst makes "
        "the same choice. That would fail if the choice also used the raw table. In terms of 3.7, "
        "the pair's privacy loss is the sum of the two losses.",
    ),
    Exercise(
        "3.9",
        "Referee a proof",
        hints=[
            "Write down the two densities when the added person earns more than everyone else. Do "
            "they have the same $b$?",
            "What could an observer learn from the size of the noise alone? For the repair, think "
            "of 3.8.",
        ],
        explanation="**Rubric.** One point: the scale depends on the table, so the two densities "
        "do not share $b$ (or: $C$ is no bound over all neighbours). One point: neighbours that "
        "differ by a very high earner, with an output far likelier on one of them. One point: a "
        "bound fixed in advance, or chosen privately and paid for, *with* clipping to it.",
    ),
]
