"""Keys for 4c, training with DP-SGD."""

import numpy as np

from autograder.exercises.nb4c_dpsgd import recipes
from autograder.exercises.nb4c_dpsgd.clipping import (
    batches_to_clip,
    clipped_along,
    expected_error,
    gradients_to_noise,
    is_clipped,
    squared_bias,
)
from autograder.exercises.nb4c_dpsgd.training_runs import (
    all_spent,
    each_spent,
    gradients_of,
    labelled_rows,
    plan,
    plan_is_private_and_accurate,
    run_on,
)
from autograder.exercises.nb4c_dpsgd.whole_run import WholeRun
from autograder.keys import (
    ANY_JOB,
    Case,
    Choice,
    Exercise,
    Frequencies,
    Function,
    Job,
    Mechanism,
    Mistake,
    Part,
    PoissonBatches,
    TrainingStep,
    Witness,
    clip_rows,
    lengths,
)

SMALL_BATCH = np.array(
    [[[3.0, 0.0], [0.0, 4.0]], [[0.3, 0.4], [0.0, 0.0]], [[2.0, 2.0], [2.0, 2.0]]]
)
SMALL_STEP: Case = {
    "gradients": SMALL_BATCH,
    "clip_norm": 2.5,
    "noise_multiplier": 2.0,
    "divisor": 4,
}


def label_term(weights: np.ndarray, features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.asarray(features[:, :, None] * np.eye(weights.shape[1])[labels][:, None, :])


def trained_rows(rng: np.random.Generator) -> list[Case]:
    shapes = [(1, 3, 2), (4, 3, 4), (9, 6, 10), (3, 2, 3), (2, 0, 12), (300, 2, 3)]
    cases = [labelled_rows(rng, *shape) for shape in shapes]
    cases = [{**case, "weights": 10 * case["weights"]} for case in cases]
    square = cases[1]
    return [
        *cases,
        {**square, "labels": np.zeros(4, int)},  # the last class is absent
        {**square, "labels": np.full(4, 3)},
        {**square, "features": square["features"].round().astype(int)},
        {**square, "features": square["features"][[0, 0, 1, 1]], "labels": np.array([1, 1, 0, 2])},
        {**square, "weights": 30 * square["weights"]},  # sure of itself, and mostly wrong
    ]


def searches(rng: np.random.Generator) -> list[Case]:
    mixed = [
        plan(q, int(rng.integers(50, 400)), round(rng.uniform(2, 6), 1)) for q in (0.02, 0.1, 0.3)
    ]
    return [
        {"plans": mixed, "delta": 1e-7},
        {"plans": [plan(1, 3000, 0.06), plan(1, 1, 900)], "delta": 1e-17},
        {"plans": [plan(1, 50_000, 9000)], "delta": 1e-12},
        {"plans": [plan(1e-7, 1, 0.2)], "delta": 1e-12},
        {"plans": [{**plan(1, 20, 1.5), "clip_norm": 0.2}], "delta": 0.3},
        {"plans": [plan(1, 1, 0.8), plan(1, 1, 0.8)], "delta": 1e-3},
    ]


ONE_ROW = PoissonBatches(size=1, sample_rate=1 / 123, draws=0)

EXERCISES = [
    Exercise(
        "4c.1",
        "Per-example gradients",
        Function(
            "per_example_gradients(weights, features, labels)",
            gradients_of,
            Mistake(
                lambda weights, features, labels: -gradients_of(weights, features, labels),
                "The sign is reversed: the error is the prediction minus the truth.",
            ),
            Mistake(
                lambda weights, features, labels: (
                    gradients_of(weights, features, labels) / len(labels)
                ),
                "Each gradient is divided by the batch's size. That makes it depend on who else is "
                "there.",
            ),
            Mistake(
                lambda weights, features, labels: (
                    gradients_of(weights, features, labels) + label_term(weights, features, labels)
                ),
                "The labels play no part. Subtract 1 from the probability of the true class.",
            ),
            Mistake(
                lambda weights, features, labels: gradients_of(weights, features, labels).swapaxes(
                    1, 2
                ),
                "The last two axes are swapped: features come first, then classes.",
            ),
            examples=[
                {
                    "weights": np.zeros((3, 2)),
                    "features": np.array([[2.0, 0.0, 1.0], [0.0, 4.0, 1.0]]),
                    "labels": np.array([0, 1]),
                }
            ],
            cases=trained_rows,
            search=recipes.labelled_batch,
            tries=20,
            forbidden=[ANY_JOB],
        ),
        hints=[
            "Start with one example. Its error is its row of `probabilities`, with 1 taken from "
            "the entry of the true class.",
            "`np.outer(x, error)` has shape `(d, k)`. Collect one for each example.",
            "Without a loop: `np.eye(k)[labels]` marks the true classes, and `features[:, :, None] "
            "* errors[:, None, :]` makes all the outer products.",
        ],
        explanation="Each example's gradient depends on that example and the weights alone. The "
        "privacy proof needs this: removing a row must remove one term of the sum and leave the "
        "rest as they were. Layers that mix a batch's examples, such as batch normalisation, break "
        "it.",
    ),
    Exercise(
        "4c.2",
        "Clip each example",
        Function(
            "clip_each(gradients, clip_norm)",
            clip_rows,
            Mistake(
                lambda gradients, clip_norm: np.clip(gradients, -clip_norm, clip_norm),
                "`np.clip` limits each entry. That turns the gradient, and its norm can still be "
                "far above $C$.",
            ),
            Mistake(
                lambda gradients, clip_norm: (
                    gradients * clip_norm / np.maximum(lengths(gradients), 1e-12)
                ),
                "Short gradients are stretched to $C$. The factor should never exceed 1.",
            ),
            Mistake(
                lambda gradients, clip_norm: clip_rows(gradients[None], clip_norm)[0],
                "One norm is taken over the whole batch, so one example changes how the others are "
                "scaled.",
            ),
            Mistake(
                lambda gradients, clip_norm: clipped_along(gradients, clip_norm, 1),
                "Each column is clipped by itself, so the whole gradient can reach $C\\sqrt{k}$. "
                "Take the norm over both axes.",
            ),
            Mistake(
                lambda gradients, clip_norm: clipped_along(gradients, clip_norm, 2),
                "Each row of a gradient is clipped by itself, so the whole can reach $C\\sqrt{d}$. "
                "Take the norm over both axes.",
            ),
            Mistake(
                lambda gradients, clip_norm: clipped_along(gradients, clip_norm, (1, 2)),
                "For a matrix, `np.linalg.norm(g, 2)` is the largest singular value, which can be "
                "well below the norm over all entries. Leave out the 2.",
            ),
            Mistake(
                lambda gradients, clip_norm: (
                    gradients * clip_norm / np.maximum(lengths(gradients) ** 2, clip_norm)
                ),
                "The norm is missing its square root.",
            ),
            Mistake(
                lambda gradients, clip_norm: np.where(
                    lengths(gradients) > 0, clip_rows(gradients, clip_norm), np.nan
                ),
                "A gradient of zeros becomes NaN, from dividing 0 by 0.",
            ),
            examples=[{"gradients": SMALL_BATCH, "clip_norm": 2.5}],
            cases=lambda rng: [
                *batches_to_clip(rng),
                {"gradients": 1e-10 * SMALL_BATCH, "clip_norm": 2.5e-10},
                {"gradients": np.full((1, 1, 1), 1.05e-10), "clip_norm": 1e-10},
            ],
            search=recipes.batch_to_clip,
            # Room for the small constant that libraries add to the norm. `verify` is stricter.
            rtol=1e-4,
            atol=2e-4,
            verify=is_clipped,
            rows=["gradients"],
        ),
        hints=[
            "You need $n$ norms, one for each example, and then $n$ factors.",
            "`(gradients**2).sum(axis=(1, 2), keepdims=True)` has shape `(n, 1, 1)`, which "
            "broadcasts against the gradients.",
            "The factor equals `clip_norm / np.maximum(norms, clip_norm)`, which never divides by "
            "zero.",
        ],
        explanation="One factor for each example keeps its direction and caps its length. Writing "
        "the factor as $C / \\max(\\lVert g \\rVert, C)$ avoids 0/0. That matters for privacy too: "
        "a NaN survives any noise, and would announce that such an example was present.",
    ),
    Exercise(
        "4c.4",
        "A Poisson batch",
        Mechanism(
            "draw_batch(size, sample_rate, rng)",
            PoissonBatches(size=3, sample_rate=0.35, draws=2500),
            PoissonBatches(size=400, sample_rate=0.045, draws=600, search=False),
            PoissonBatches(size=0, sample_rate=0.5, draws=2),
            # At a low rate, samples cannot tell a coin from a count that is Poisson.
            Part(
                "the number of rows in a batch",
                lambda output, case: int(ONE_ROW.counts(output, case).sum()),
                Frequencies(
                    {"size": 1, "sample_rate": ONE_ROW.sample_rate},
                    lambda sample_rate: [1 - sample_rate, sample_rate],
                    draws=200,
                ),
            ),
            example={"size": 10, "sample_rate": 0.5},
            like=[],
            forbidden=[Job.NOISE],
        ),
        hints=[
            "Do not decide the batch's size. Decide for each row whether it is in.",
            "`rng.random(size) < sample_rate` is one coin toss for each row.",
            "`np.flatnonzero` turns an array of True and False into the positions of the Trues.",
        ],
        explanation="With a coin for each row, the batch on the larger of two neighbouring tables "
        "is the batch on the smaller, plus the extra row with probability $q$. That is exactly the "
        "pair that the accountant analyses. Drawing the size from a binomial, and then that many "
        "distinct rows, gives the same distribution.",
    ),
    Exercise(
        "4c.5",
        "Clip, sum, add noise, divide",
        TrainingStep(
            "noisy_gradient(gradients, clip_norm, noise_multiplier, divisor, rng)",
            table=gradients_to_noise,
            gradients=lambda gradients: gradients,
            search=recipes.batch_to_noise,
        ),
        hints=[
            "Follow the title's order. Only one of the four operations uses `divisor`.",
            "`.sum(axis=0)` of an empty batch is a `(d, k)` array of zeros, so that needs no "
            "special case. `.mean` will not do.",
            "Add `rng.normal(0, noise_multiplier * clip_norm, total.shape)` to the sum, then "
            "divide.",
        ],
        explanation="The clipped sum has sensitivity $C$, so noise of standard deviation $\\sigma "
        "C$ on each entry is the Gaussian mechanism with multiplier σ. Dividing by the batch's "
        "real size would scale the noise by that size, and with hundreds of entries to measure it "
        "on, an observer could read the size off.",
    ),
    Exercise(
        "4c.6",
        "Repair a step",
        TrainingStep(
            "dpsgd_step(weights, features, labels, sample_rate, clip_norm, noise_multiplier, "
            "divisor, learning_rate, rng)",
            table=labelled_rows,
            gradients=gradients_of,
            search=recipes.table_for_a_step,
            forbidden=[Job.TRAINING],
        ),
        hints=[
            "Ask of each line what an observer of the new weights could learn through it. Which "
            "argument is never used?",
            "Look at how the batch is drawn, at what an empty one does, at how many random numbers "
            "the noise has, and at `expected`.",
            "Draw a Poisson batch, delete the early return, give `rng.normal` a shape, and divide "
            "by `divisor`.",
        ],
        explanation="A batch of fixed size is not the sampling that was accounted for. Weights "
        "that do not move reveal an empty batch. One noise value shared by all entries cancels "
        "when two are subtracted, which exposes the gradients exactly. And `expected` is computed "
        "from the table's size, which differs between neighbours.",
    ),
    Exercise(
        "4c.7",
        "Train within a budget",
        Mechanism(
            "train_private(features, labels, epsilon, delta, sample_rate, steps, clip_norm, "
            "divisor, learning_rate, rng)",
            WholeRun(),
            example=run_on(np.eye(2), np.array([0, 9])),
            like=np.zeros((3, 10)),
            forbidden=[Job.TRAINING],
        ),
        hints=[
            "There are three parts: find σ once, make the starting weights, and loop.",
            "Give `dpsgd_noise_multiplier` the whole `epsilon` and all the `steps`. It does the "
            "composing, so do not divide ε by anything.",
            "Start from `np.zeros((features.shape[1], 10))`, and in the loop set `weights = "
            "dpsgd_step(weights, ...)`.",
        ],
        explanation="The accountant and the loop must agree on $q$, σ and $T$, so it is safest for "
        "one function to own both. Each step depends on earlier ones only through the noisy "
        "weights, which composition allows. The check reads your σ from a run on an empty table, "
        "where the weights are pure noise.",
    ),
    Exercise(
        "4c.8",
        "Bias against noise",
        Function(
            "step_error(gradients, clip_norm, noise_multiplier, divisor)",
            expected_error,
            Mistake(squared_bias, "That is the squared bias alone. Add the noise's share."),
            Mistake(
                lambda gradients, clip_norm, noise_multiplier, divisor: expected_error(
                    clip_rows(gradients, clip_norm), clip_norm, noise_multiplier, divisor
                ),
                "That is the noise's share alone. If your clipping works in place, it has "
                "overwritten the plain gradients, and the bias comes out as 0.",
            ),
            Mistake(
                lambda gradients, clip_norm, noise_multiplier, divisor: (
                    squared_bias(gradients, clip_norm, divisor)
                    + (noise_multiplier * clip_norm / divisor) ** 2
                ),
                "That counts the noise of one entry. Every entry has its own.",
            ),
            Mistake(
                lambda gradients, clip_norm, noise_multiplier, divisor: expected_error(
                    gradients, clip_norm, noise_multiplier * divisor, divisor
                ),
                "The noise is divided by $B$ too, so its variance is divided by $B^2$.",
            ),
            Mistake(
                lambda gradients, clip_norm, noise_multiplier, divisor: expected_error(
                    gradients, clip_norm, noise_multiplier * len(gradients) ** 0.5, divisor
                ),
                "That counts noise for every example. It is added once, to the sum.",
            ),
            Mistake(
                lambda gradients, clip_norm, noise_multiplier, divisor: expected_error(
                    gradients, clip_norm, noise_multiplier / clip_norm, divisor
                ),
                "The noise's standard deviation should grow with $C$.",
            ),
            examples=[SMALL_STEP],
            cases=lambda rng: [*batches_to_clip(rng), {**SMALL_STEP, "noise_multiplier": 0}],
            search=recipes.batch_to_measure,
            rtol=1e-4,
            atol=0,
        ),
        hints=[
            "The bias is what $\\tilde g$ would be with no noise, minus the plain gradient. It has "
            "shape `(d, k)`.",
            "One entry of $\\tilde g$ has standard deviation $\\sigma C / B$. How many entries are "
            "there?",
            "Return `(bias**2).sum()` plus `bias.size` times one entry's variance.",
        ],
        explanation="The error is $\\lVert \\sum (\\mathrm{clip}(g) - g) \\rVert^2 / B^2 + "
        "dk\\,(\\sigma "
        "C/B)^2$. The first term vanishes once $C$ passes the longest gradient, while the second "
        "keeps growing. It also grows with the number of weights, which is one reason why private "
        "training favours small models. The bias reads raw gradients, so choosing $C$ by it is "
        "free only on public data.",
    ),
    Exercise(
        "4c.9",
        "Four in five at ε = 1",
        Witness(plan_is_private_and_accurate, my_plan={}),
        hints=[
            "Let `dpsgd_noise_multiplier` set the noise for whatever sample rate and steps you "
            "try. Then only the accuracy is left to find.",
            "In the first plan, each row is drawn about once in all. Try a plan where $qT$ is 20 "
            "or more.",
            "Take $q = 0.1$, 200 steps and $C = 1$, and try learning rates from 0.1 to 3.",
        ],
        explanation="With q = 0.1, 200 steps, σ = 5.43, $C = 1$ and η = 1, accuracy is about "
        "83%, against 91% with no privacy. Many plans work. Among them the product $\\eta C T$, "
        "which bounds how far the signal can carry the weights, is usually between about 100 and "
        "400: with less the model is undertrained, and with more the noise builds up.",
    ),
    Exercise(
        "4c.10",
        "The bill for a search",
        Function(
            "search_epsilon(plans, delta)",
            all_spent,
            Mistake(
                lambda plans, delta: max(each_spent(plans, delta)),
                "That is the dearest single run. The runs read the same rows, so their costs "
                "compose.",
            ),
            Mistake(
                lambda plans, delta: sum(each_spent(plans, delta)),
                "That adds the runs' εs, which is loose, and would add their δs too. Record them "
                "all in one accountant.",
            ),
            Mistake(
                lambda plans, delta: each_spent(plans, delta)[-1],
                "Only the last run is counted. Make the accountant once, before the loop.",
            ),
            Mistake(lambda plans: all_spent(plans, 1e-5), "That ignores `delta`."),
            examples=[{"plans": [plan(0.25, 400, 4), plan(0.1, 100, 2)], "delta": 1e-5}],
            cases=searches,
            search=recipes.search_of_plans,
            tries=0,  # Each costs the accountant milliseconds.
            rows=["plans"],
            rtol=2e-3,  # the accountant's own tolerance, either way
            atol=2e-3,
        ),
        hints=[
            "To an accountant, several runs on one table are one long run whose settings change.",
            "Make one `PLDAccountant`, call `step` for each plan with the three settings that "
            "affect privacy, and call `get_epsilon` at the end.",
        ],
        explanation="Steps compose in the same way whether or not the weights are reset between "
        "them. Five runs at ε = 1 cost about 2.4 together: well below 5, but well above the 1 that "
        "a paper might report. The clip norm and learning rate do not enter the bill, yet trying "
        "another value of either is another run.",
    ),
    Exercise(
        "4c.11",
        "Why more rows help",
        Choice(
            "more_rows",
            "C",
            wrong={
                "A": "The accountant is never told the table's size. The same $q$, $T$, ε and δ "
                "give the same σ.",
                "B": "Each person is drawn with probability $q$ at each step, however many others "
                "there are.",
                "D": "Each gradient is clipped to $C$ whatever the batch's size, so the sum's "
                "sensitivity stays $C$.",
            },
            names={
                "A": "Has σ depend on the table's size",
                "B": "Has more rows amplify privacy",
                "D": "Has sensitivity fall with more rows",
            },
        ),
        hints=[
            "List the inputs of `dpsgd_noise_multiplier`. Does any of them differ between the two "
            "curves?",
            "Write down the noise in $\\tilde g$. Which of its three factors differs?",
        ],
        explanation="Both runs add noise of the same size, $\\sigma C$, to the sum. After dividing "
        "by $B$ the signal is about the same in both, and the noise is four times smaller for the "
        "larger table. So at small ε, four times the rows are worth roughly as much as four times "
        "the budget. Collecting more data is often the best way to improve a private model.",
    ),
]
