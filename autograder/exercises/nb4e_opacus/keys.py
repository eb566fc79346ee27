"""Keys for 4e: schedules, ledgers and units of privacy in Opacus."""

import math

import numpy as np

from autograder.exercises.long_ids import LONG_IDS
from autograder.exercises.nb4e_opacus import recipes
from autograder.exercises.nb4e_opacus.training_check import OpacusRun
from autograder.keys import Case, Choice, Choices, Exercise, Function, Mistake, Number, varies
from dp_lib import dpsgd_epsilon

_SETTINGS = "labels, batch_size, epochs, learning_rate, noise_multiplier, clip_norm"


def schedule(rows: int, batch_size: int, epochs: int) -> tuple[float, int]:
    batches = len(range(0, rows, batch_size))
    return 1 / batches, batches * epochs


def rounded_down(rows: int, batch_size: int) -> int:
    """The batches in an epoch, with Opacus's rounding error."""
    return int(1 / schedule(rows, batch_size, 1)[0])


def loaders(rng: np.random.Generator) -> list[Case]:
    size, batches = int(rng.integers(50, 300)), int(rng.integers(3, 60))
    cases: list[Case] = [
        {"rows": rows, "batch_size": size, "epochs": int(rng.integers(2, 30))}
        for rows in (size * batches, size * batches + 1, size * batches - 1, size, size - 7)
    ]
    cases.append({"rows": 3 * 10**6 + 1, "batch_size": 10**6, "epochs": 2})
    return [*cases, {"rows": 930, "batch_size": 10, "epochs": 4}]  # where Opacus drops a batch


def items_of(people: np.ndarray, most_rows: int, padding: int = -1) -> np.ndarray:
    rows: dict[int, list[int]] = {person: [] for person in sorted(people)}
    for row, person in enumerate(people):
        rows[person].append(row)
    return np.array([(theirs + [padding] * most_rows)[:most_rows] for theirs in rows.values()])


def owners(rng: np.random.Generator) -> list[Case]:
    cases: list[Case] = [
        {"people": rng.choice(rng.permutation(500)[:count], rows), "most_rows": most_rows}
        for count, rows, most_rows in [(6, 20, 3), (30, 200, 8), (4, 9, 1), (3, 5, 7), (1, 1, 2)]
    ]
    return [*cases, {"people": np.array(LONG_IDS), "most_rows": 1}]


def training_bill(
    runs: int, sample_rate: float, steps: int, noise_multiplier: float, delta: float
) -> float:
    return dpsgd_epsilon(
        sample_rate=sample_rate, noise_multiplier=noise_multiplier, steps=runs * steps, delta=delta
    )


def bills(
    runs: int,
    sample_rate: float,
    steps: int,
    noise_multiplier: float,
    score_noise: float,
    delta: float,
) -> tuple[float, float]:
    """What a person pays in the training set, and in the validation set."""
    training = training_bill(runs, sample_rate, steps, noise_multiplier, delta)
    return training, training_bill(runs, 1, 1, score_noise, delta)


def search(
    *, runs: int, score_noise: float, sigma: float = 4.0, delta: float = 1e-5
) -> dict[str, float]:
    run = {"sample_rate": 0.1, "steps": 60, "noise_multiplier": sigma}
    return {"runs": runs, **run, "score_noise": score_noise, "delta": delta}


def searches(rng: np.random.Generator) -> list[Case]:
    """The validation set pays more in the first, and the training set in the second."""
    runs = int(rng.integers(3, 9))
    return [
        search(runs=runs, score_noise=round(rng.uniform(2, 3), 1), sigma=5.0),
        search(runs=runs + 1, score_noise=9.0, sigma=round(rng.uniform(2, 3), 1), delta=1e-7)
        | {"sample_rate": 0.2, "steps": 25},
    ]


@varies(
    weights=[4_000_000, 8_000_000, 23_000_000, 86_000_000],
    last=[2_570, 7_690, 10_250, 20_490],
    batch=[800, 1_000, 2_000, 2_500, 4_000],
)
def noise_length(weights: int = 11_000_000, last: int = 5_130, batch: int = 1_500) -> Exercise:
    def length(name: str, count: int) -> Number:
        return Number(
            name,
            3 * math.sqrt(count) / batch,
            Mistake(
                3 * count / batch,
                "Independent noises add in their squares, not their sizes.",
                "Adds standard deviations",
            ),
            Mistake(
                3 * math.sqrt(count),
                "That is the noise in the sum, before it is averaged.",
                "Does not divide by the batch size",
            ),
            Mistake(
                3 / batch,
                "That is the noise on one weight. How long is the whole vector?",
                "Counts one weight's noise",
            ),
            Mistake(
                3 * math.sqrt(count / batch),
                "The noise is added once and divided by the batch size, not by its root.",
                "Divides by the batch size's root",
            ),
        )

    return Exercise(
        "4e.7",
        "The noise that freezing saves",
        length("whole_noise", weights),
        length("last_layer_noise", last),
        hints=[
            "How much noise does one weight get, after the division by the batch size?",
            r"Multiply $\sigma C / B$ by the square root of the number of trained weights.",
        ],
        explanation=f"Each weight gets noise of 3/{batch:,}. Over the whole model that is a length "
        f"of {3 * math.sqrt(weights) / batch:.3g}, against a signal of at most about 1. Over the "
        f"last layer it is {3 * math.sqrt(last) / batch:.3g}. The ε is the same for both, since "
        "the accountant never asks how many weights there are.",
    )


EXERCISES = [
    Exercise(
        "4e.1",
        "What the accountant is told",
        Function(
            "opacus_schedule(rows, batch_size, epochs)",
            schedule,
            Mistake(
                lambda rows, batch_size, epochs: (
                    batch_size / rows,
                    schedule(rows, batch_size, epochs)[1],
                ),
                "Opacus takes $q$ from the number of batches, and not from the batch size.",
            ),
            Mistake(
                lambda rows, batch_size, epochs: (schedule(rows, batch_size, epochs)[0], epochs),
                "$T$ counts steps, and each epoch has one for every batch.",
            ),
            Mistake(
                lambda rows, batch_size, epochs: schedule(rows + 1, batch_size, epochs),
                "When the batch size divides the rows exactly, there is no short batch to add.",
            ),
            Mistake(
                lambda rows, batch_size, epochs: schedule(
                    rounded_down(rows, batch_size), 1, epochs
                ),
                "That copies Opacus's rounding error, which the prompt asks you to leave out.",
            ),
            Mistake(
                lambda rows, batch_size, epochs: (
                    schedule(rows, batch_size, epochs)[0],
                    rounded_down(rows, batch_size) * epochs,
                ),
                "Rounding $1/q$ down can lose a batch, as it does in Opacus. Count with $m$.",
            ),
            examples=[{"rows": 1400, "batch_size": 300, "epochs": 10}],
            cases=loaders,
            search=recipes.loader,
        ),
        hints=[
            "First find $m$, the batches in an ordinary epoch. A short last batch counts.",
            "$m$ is `math.ceil(rows / batch_size)`. Both answers follow from $m$.",
        ],
        explanation=r"With $m = \lceil \text{rows} / \text{batch size} \rceil$, $q = 1/m$ and $T$ "
        "is $m$ for each epoch. So $q$ moves in jumps: on 1,400 rows, a batch size of 699 gives "
        "1/3 and one of 700 gives 1/2. When you report a run, take both numbers from its ledger.",
    ),
    Exercise(
        "4e.2",
        "Train privately",
        OpacusRun(f"train_private(features, {_SETTINGS})"),
        hints=[
            "Copy the body of `train_plainly`. The engine goes in after the three parts are made, "
            "and before the loop.",
            "Assign the three results of `make_private` to `model, optimizer, loader`, so that the "
            "loop uses the new ones. `max_grad_norm` is our `clip_norm`.",
        ],
        explanation="The loop is unchanged, as the privacy is in the three parts. Giving the new "
        "parts the old names is a good habit: the old loader and optimizer still work, and using "
        "either by accident raises no error. The check found your noise in weights whose feature "
        "is always 0, where no gradient ever arrives.",
    ),
    Exercise(
        "4e.3",
        "Which steps are safe?",
        Choices(
            "safe_lines",
            right={
                "B": "If a line works across one example's own features, can it change another's?",
                "E": "A line may make a gradient huge. What happens to that gradient next?",
                "F": "Randomness does no harm if each example's draws have nothing to do with the "
                "other examples.",
            },
            wrong={
                "A": "A mean across the examples is batch normalisation by hand.",
                "C": "With no `dim`, `max` looks at the whole batch, so one person rescales all.",
                "D": "That blends each example with another, so one person is in two gradients.",
            },
            names={
                "A": "Allows a mean across examples",
                "B": "Distrusts a mean within one example",
                "C": "Allows scaling by the batch's maximum",
                "D": "Allows blending examples",
                "E": "Distrusts a large gradient",
                "F": "Distrusts dropout",
            },
        ),
        hints=[
            "Add one example to the batch. After the line, can any other row of `x` be different?",
            "The size of a gradient never matters, as it is clipped. The number of gradients that "
            "one person can change does.",
        ],
        explanation="Lines B, E and F treat each example on its own, so a person still changes one "
        "gradient, which is clipped. Lines A, C and D let one person change other people's "
        "gradients. Opacus sees only tensors of the usual shapes, and reports the usual ε.",
    ),
    Exercise(
        "4e.4",
        "The same run, in pieces",
        OpacusRun(f"train_in_pieces(features, {_SETTINGS}, most_rows)"),
        hints=[
            "Start from `train_private`. The engine's loader still has the full `batch_size`.",
            "Put both loops inside the `with` block, and take the batches from `pieces`. Give the "
            "manager the loader and the optimizer that `make_private` returned.",
        ],
        explanation="The manager draws a whole Poisson batch, and hands it out in pieces. On all "
        "but the last, `step()` only clips and adds to the total. So there is one dose of noise "
        "and one ledger entry for each logical batch. Lowering `batch_size` would save memory too, "
        "but that is a different run, with a full dose of noise on every small batch.",
    ),
    Exercise(
        "4e.5",
        "Three numbers for one run",
        Choice(
            "provable_epsilon",
            "C",
            wrong={
                "A": "You may report the best of several bounds. Is each of these a bound?",
                "B": "That claim is true, but a smaller one is proved too. Two upper bounds do "
                "not contradict each other.",
                "D": "An accountant reads the ledger and never the data, so asking it is free.",
            },
            names={
                "A": "Takes an estimate for a bound",
                "B": "Trusts only the largest bound",
                "D": "Charges for asking an accountant",
            },
        ),
        hints=[
            "Look at the last column of the table. Which results are proofs?",
            "If the true ε is at most 2.6, and also at most 3.1, what do you know?",
        ],
        explanation="The run has one true ε. Two accountants prove that it is at most 2.6 and at "
        "most 3.1, so you may claim 2.6. The central limit theorem gives an estimate, and the "
        "nearly exact bound shows that here it is too low.",
    ),
    Exercise(
        "4e.6",
        "A run that others can repeat",
        Choice(
            "seed_policy",
            "B",
            wrong={
                "A": "The attacker may know the algorithm, but not how its coins fell. With the "
                "seed known, the weights are an exact function of the data.",
                "C": "Noise that is known can be subtracted, however large it is.",
                "D": "Which seed would an attacker try first? And how many are there to try?",
            },
            names={
                "A": "Publishes the seed",
                "C": "Offsets a known seed with more noise",
                "D": "Relies on hiding a guessable seed",
            },
        ),
        hints=[
            "The definition of DP compares probabilities. What are they probabilities over?",
            "If an attacker can repeat your noise, does more of it help? Could they guess a seed?",
        ],
        explanation="The guarantee is about randomness that the attacker cannot know or guess. A "
        "run that anyone can repeat bit for bit has none. Others can still repeat your method, and "
        "should get about the same accuracy. The seeded weights must stay unpublished, and if they "
        "guided your settings, that was tuning on private data.",
    ),
    noise_length,
    Exercise(
        "4e.8",
        "One item for each person",
        Function(
            "rows_by_person(people, most_rows)",
            items_of,
            Mistake(
                lambda people, most_rows: items_of(people, most_rows, padding=0),
                "Padding with 0 puts row 0 into other people's items, so its owner would be in "
                "many gradients.",
            ),
            Mistake(
                lambda people, most_rows: np.array(
                    sorted(items_of(people, most_rows).tolist(), key=lambda item: item[0])
                ),
                "Your lines are in order of first appearance. Sort them by the person's number.",
            ),
            examples=[{"people": np.array([7, 3, 7, 7, 5, 3]), "most_rows": 2}],
            cases=owners,
            search=recipes.owners,
            tries=20,
        ),
        hints=[
            "`np.unique(people)` lists the people in rising order. Start from an array full of −1.",
            "`np.flatnonzero(people == person)` gives one person's row numbers. Cut that to "
            "`most_rows`, and write it at the start of their line.",
        ],
        explanation="Each line is made from one person's rows alone, so adding a person adds one "
        "item and changes the contents of no other. That is the neighbour relation that Opacus "
        "accounts for. `most_rows` limits memory and not sensitivity, since an item's whole "
        "gradient is clipped however many rows it holds.",
    ),
    Exercise(
        "4e.9",
        "The bill for the whole search",
        Function(
            "search_epsilon(runs, sample_rate, steps, noise_multiplier, score_noise, delta)",
            lambda runs, sample_rate, steps, noise_multiplier, score_noise, delta: max(
                bills(runs, sample_rate, steps, noise_multiplier, score_noise, delta)
            ),
            Mistake(
                lambda runs, sample_rate, steps, noise_multiplier, score_noise, delta: sum(
                    bills(runs, sample_rate, steps, noise_multiplier, score_noise, delta)
                ),
                "That is safe but too high. Does anybody pay both bills?",
            ),
            Mistake(training_bill, "That leaves out the people in the validation set."),
            Mistake(
                lambda sample_rate, steps, noise_multiplier, score_noise, delta: max(
                    bills(1, sample_rate, steps, noise_multiplier, score_noise, delta)
                ),
                "That pays for one run and one score. Every one of them read the data.",
            ),
            Mistake(
                lambda runs, sample_rate, steps, noise_multiplier, score_noise, delta: (
                    runs * max(bills(1, sample_rate, steps, noise_multiplier, score_noise, delta))
                ),
                "Adding up the runs' ε adds up their δ too. Let the accountant compose them.",
            ),
            examples=[search(runs=4, score_noise=10.0)],
            cases=searches,
            search=recipes.tuning,
            rtol=5e-3,  # Two right ways to ask may each use up the accountant's margin of 0.1%.
            atol=1e-3,  # That margin is 0.001 for an ε below 1.
        ),
        hints=[
            "Work out two bills, with one call of `dpsgd_epsilon` each.",
            "Training is `runs * steps` steps. Scoring is `runs` steps with a sample rate of 1. "
            "Which of the two must the promise to everyone cover?",
        ],
        explanation="Each set's bill is a composition over all the runs. A person is in one set "
        "only, so the guarantee is the larger bill, and not the sum. It follows that you can lower "
        "the noise on the scores for free, until their bill is as large as the training's.",
    ),
    Exercise(
        "4e.10",
        "Repair the script",
        OpacusRun(f"resume_training(saved, raw, {_SETTINGS})"),
        hints=[
            "Ask three questions. What does the new engine know of earlier sittings? Which loader "
            "does the loop use? Can one person change another's features?",
            'Set `engine.accountant.history = list(saved["ledger"])`, keep the loader that '
            "`make_private` returns, and divide by the manual's number.",
        ],
        explanation="A new engine starts with an empty ledger, so the script billed only the last "
        "sitting. It threw away the Poisson loader and trained on shuffled batches, while the "
        "ledger went on claiming credit for sampling. And `raw.max()` let one bright scan rescale "
        "every row. All three happen where Opacus does not look.",
    ),
]
