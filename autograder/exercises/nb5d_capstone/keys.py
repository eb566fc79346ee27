"""Keys for 5d, a synthetic hospital's whole release."""

import math
from collections import defaultdict

import numpy as np

from autograder.exercises.long_ids import LONG_IDS
from autograder.exercises.nb5d_capstone import real_hospital, recipes
from autograder.exercises.nb5d_capstone.counted import EveryoneCounted
from autograder.exercises.nb5d_capstone.named_numbers import BesideNamedNumbers
from autograder.exercises.nb5d_capstone.recipes import STAY
from autograder.exercises.nb5d_capstone.simulation import Simulates
from autograder.keys import (
    Attack,
    Case,
    Choice,
    Choices,
    Exercise,
    Function,
    Goal,
    Mistake,
    Private,
    Release,
    WithinBudget,
    with_each_row,
)


def yearly_nights(stays: np.ndarray, each_stay: float = math.inf) -> list[float]:
    totals = defaultdict[int, float](float)
    for patient, nights in stays.tolist():
        totals[patient] += min(nights, each_stay)
    return [totals[patient] for patient in sorted(totals)]


def nights_of_every_id(stays: np.ndarray, cap: int) -> np.ndarray:
    if (stays["patient"] >= min(LONG_IDS)).any():
        raise OverflowError("No array is that long.")
    return np.asarray(np.minimum(np.bincount(stays["patient"], stays["nights"]), cap))


def tables_of_stays(rng: np.random.Generator) -> list[Case]:
    rows = list(zip(rng.choice(rng.permutation(90)[:9], 25), rng.integers(1, 25, 25), strict=True))
    # Totals on either side of the cap, repeated stays, the ID 0, and a very frequent patient.
    edges = [(100, 10), (0, 4), (9, 11), (0, 5), (20, 5), (20, 5), (3, 365), *[(70_000, 1)] * 300]
    boundaries: list[Case] = [{"stays": np.array(edges, STAY), "cap": cap} for cap in (1, 10, 365)]
    long_ids = [(patient, 1 + place) for place, patient in enumerate(LONG_IDS)]
    return boundaries + [
        {"stays": np.array(some, STAY), "cap": int(rng.integers(12, 22))}
        for some in (rows, rows[:1], [], long_ids)
    ]


EXERCISES = [
    Exercise(
        "5d.1",
        "The unit of privacy",
        Choice(
            "privacy_unit",
            "B",
            wrong={
                "A": "That hides one stay. A patient with eight stays would get eight times the ε.",
                "C": "A guarantee is for everyone, and the frequent patients are far above the "
                "average.",
                "D": "That hides a diagnosis, but treats the list of patients as public.",
            },
            names={
                "A": "Protects a stay, not a patient",
                "C": "Scales by the average number of stays",
                "D": "Protects only the diagnosis",
            },
        ),
        hints=[
            "Picture the year's table with you in it, and as it would be had you never come.",
            "Now picture the same two tables for a patient who was admitted eight times.",
        ],
        explanation="Neighbours must differ by exactly the secret, which here is a person's whole "
        "presence. With the stay as the unit, group privacy gives a patient with eight stays only "
        "ε = 24. Those who come most often tend to be the sickest, so the weakest protection would "
        "go to "
        "those who need it most.",
    ),
    Exercise(
        "5d.2",
        "From stays to people",
        Function(
            "capped_nights(stays, cap)",
            lambda stays, cap: [min(total, cap) for total in yearly_nights(stays)],
            Mistake(
                lambda stays, cap: np.minimum(stays["nights"], cap),
                "That still gives a number for each stay, not for each patient.",
            ),
            Mistake(
                lambda stays, cap: yearly_nights(stays, cap),
                "That caps each stay before adding, so a frequent patient can still exceed the "
                "cap.",
            ),
            Mistake(
                lambda stays: yearly_nights(stays), "Those are the yearly totals, with no cap."
            ),
            Mistake(
                nights_of_every_id,
                "That has an entry for every ID up to the largest, even those of nobody in the "
                "table.",
            ),
            examples=[
                {"stays": np.array([(7, 12), (2, 3), (7, 6), (4, 9), (2, 1)], STAY), "cap": 10}
            ],
            cases=tables_of_stays,
            search=recipes.stays,
            tries=20,
        ),
        hints=[
            "Which has to come first, adding up a patient's stays or applying the cap?",
            '`np.unique(stays["patient"])` gives the IDs in order. For each, sum the nights of its '
            "rows, then take the `min` with `cap`.",
        ],
        explanation="Add first, then cap. Each patient is then one number of at most `cap`, which "
        "depends on nobody else's rows, so the sum of these numbers has sensitivity `cap`. Capping "
        "each stay bounds nothing while the number of stays is unbounded.",
    ),
    Exercise(
        "5d.3",
        "Where may the cap come from?",
        Choices(
            "free_caps",
            right={
                "B": "Does general knowledge change when one patient joins this year's table?",
                "D": "Whose privacy could any number of trials on public data cost?",
            },
            wrong={
                "A": "An unpublished cap still shapes the published total and its noise, and one "
                "patient can move it.",
                "C": "Picking the nearest reads the true total, and five runs are not one.",
                "E": "That is a sound method, but it is a private query and has an ε of its own.",
            },
            names={
                "A": "Takes a secret percentile to be free",
                "B": "Charges for general knowledge",
                "C": "Takes picking the best release to be free",
                "D": "Charges for tuning on public data",
                "E": "Takes a private percentile to be free",
            },
        ),
        hints=[
            "For each way, ask whether adding one real patient could change the cap that is "
            "chosen.",
            "The question asks what is free, not only what is allowed.",
        ],
        explanation="A choice is free exactly when it does not depend on the private table (B and "
        "D). E is sound if its ε is charged. A and C read the real data outside any mechanism, so "
        "the stated ε no longer covers the release, even though the cap itself stays secret.",
    ),
    Exercise(
        "5d.5",
        "The report",
        Release(
            "publish_report(patients, epsilon, rng)",
            WithinBudget(
                "patients",
                {"patients": real_hospital.PATIENTS, "epsilon": 0.4},
                real_hospital.OUTLIERS,
                entries=6,
                draws=20_000,
            ),
            EveryoneCounted(),
            Private(
                "patients",
                with_each_row(real_hospital.PATIENTS[:0], real_hospital.OUTLIERS[:1]),
                {"epsilon": 1.0},
                pilot=300,
                trials=1000,
            ),
            error=real_hospital.report_error,
            cases=real_hospital.hospitals,
            draws=250,
            # The score of the five counts alone, if they get the whole budget as 2/3 and 1/3.
            floor=9,
            # Measured scores: the best design, 16.3 ± 0.4; ε split into equal thirds, 19 ± 0.4;
            # into equal sixths, 36 ± 0.7.
            goals=[
                Goal(
                    65,
                    0.5,
                    "Check each statistic against the table in the prompt, and use the rehearsal "
                    "to choose the cap.",
                ),
                Goal(
                    22,
                    1,
                    "How many age bands can one patient change? And is your cap near the top of "
                    "the rehearsal's nights?",
                ),
            ],
            example={"patients": real_hospital.PATIENTS[:8], "epsilon": 1.0},
            like=[0.0],
        ),
        hints=[
            "There are three queries, not six. What is the most that one patient can change in "
            "each?",
            "A patient is in one age band, so all four bands can use the histogram's whole share. "
            "For the cap, find a number of nights that few of the rehearsal's patients exceed.",
            "Split `epsilon` into three shares. The scales are one over the share for the bands "
            "and the count, and the cap over the share for the capped total.",
        ],
        explanation=r"The bands are disjoint, so the histogram has sensitivity 1 and is paid for "
        r"once. A cap of 30 cuts off few nights, and needs a twelfth of the noise that 365 would. "
        r"The expected score is then about $4/\varepsilon_1 + 1/\varepsilon_2 + 1/\varepsilon_3$. "
        r"Equal slopes, as in 5.5, put the shares in the ratio 2 : 1 : 1, for a score near 16. "
        r"Even thirds give 18, and paying for each band separately gives 36.",
    ),
    Exercise(
        "5d.6",
        "A mean with an error bar",
        Simulates(
            "mean_nights(report, scales, rng)",
            real_hospital.verify_mean,
            like=(0.0, 0.0),
            example={
                "report": np.array([330.0, 610, 490, 570, 485, 11_000]),
                "scales": np.array([2.0, 2, 2, 2, 4, 120]),
            },
            cases=real_hospital.published_reports,
            beside=real_hospital.reports_beside,
        ),
        hints=[
            "`rng.laplace(report, scales, size=(10_000, 6))` gives 10,000 simulated reports, one "
            "in each row.",
            "Work out each row's ratio, just as for the real report.",
            "Take `np.quantile` of the absolute differences from `mean`, at 0.95.",
        ],
        explanation="This is a parametric bootstrap. It carries the noise of both the numerator "
        "and the denominator into the ratio, and is accurate while the number of patients is far "
        "above its noise. The margin covers the privacy noise only: the nights lost to the cap are "
        "a bias that it cannot see, and the report should say so.",
    ),
    Exercise(
        "5d.7",
        "A training plan",
        BesideNamedNumbers(
            "training_plan(epsilon, delta)",
            real_hospital.verify_plan,
            like={},
            example={"epsilon": 2.0, "delta": real_hospital.DELTA},
            cases=real_hospital.budgets,
            beside=real_hospital.budgets_beside,
        ),
        hints=[
            "Fix the sample rate and the steps first. The budget then decides the noise, and only "
            "the learning rate is left to tune.",
            "Try learning rates a factor of 3 apart, from 0.01 to 3, with `rehearse`.",
            "A sample rate of 0.1 and 100 steps will do, with a learning rate well below 1.",
        ],
        explanation="The sample rate, the steps and the noise settle ε. The learning rate has no "
        "effect on it, and decides most of the accuracy: every step adds noise to all 607 weights, "
        "of which few matter, so it pays to move only as far as those few need. Doing the search "
        "on the rehearsal leaves the whole ε = 2 for one run on the real patients.",
    ),
    Exercise(
        "5d.8",
        "Read the weights",
        Attack(
            "weight_attack(weights, bias, features, needs_care)",
            real_hospital.ordinary_ward,
            candidates=real_hospital.WARD,
            rounds=5,
            # Right attacks measure 0.93 ± 0.009, and the loss attack 0.68 ± 0.017.
            goals=[
                Goal(0.58, 0.5, "Look at the weights of each candidate's own procedures."),
                Goal(
                    0.85,
                    1,
                    "Many procedures keep a weight of exactly 0. What does that say about a "
                    "candidate who had one of them?",
                ),
            ],
            example=real_hospital.example_ward(),
            defended=real_hospital.private_ward,
            defended_rounds=2,
        ),
        hints=[
            "What is the gradient for a procedure that no member had? Where does its weight end "
            "up?",
            "If one of a candidate's procedures has a weight of exactly 0, can they be a member?",
            "Count each candidate's procedures whose weight is 0, and return minus that count.",
        ],
        explanation="A procedure that no member had keeps its weight of exactly 0, so the model "
        "lists which procedures took place. Every member passes the test, and about six in seven "
        "non-members fail it. For a procedure that only one member had, the weight's sign also "
        "tells whether they needed care. DP-SGD adds noise to every weight, used or not. An "
        "implementation that saved time by adding it only to the weights that a batch touched "
        "would leak just as this model does.",
    ),
    Exercise(
        "5d.10",
        "The public notice",
        Choices(
            "notice",
            right={
                "A": "A notice needs the guarantee itself, with its unit and period.",
                "C": "Readers need to know of any error that the error bars leave out.",
                "E": "Think about who is still trusted with the exact records.",
            },
            wrong={
                "B": "The model exists to predict health from features. DP limits only what your "
                "own record adds to that.",
                "D": "One failed attack is no proof. The guarantee comes from the accounting.",
                "F": "Code and scales are safe to publish. With the seed, anyone can redraw the "
                "noise and subtract it.",
            },
            names={
                "A": "Leaves out the guarantee",
                "B": "Promises that nothing can be inferred",
                "C": "Leaves out the cap's bias",
                "D": "Takes a failed attack for proof",
                "E": "Leaves out what is not covered",
                "F": "Publishes the random seed",
            },
        ),
        hints=[
            "For each sentence, ask whether it is true, and whether publishing it would break "
            "anything.",
            "DP assumes that the attacker knows the algorithm. What is the one thing, besides the "
            "data, that they must not know?",
        ],
        explanation="An honest notice gives the parameters with their unit and period (A), the "
        "errors that were introduced (C), and the limits of the promise (E). It does not promise "
        "that nothing can be inferred, since patterns in the population apply to you whether or "
        "not you took part. Everything about the mechanism may be public except its random draws.",
    ),
]
