"""Keys for the histograms and other counts of 2c, queries on real data."""

import math
from functools import partial

import numpy as np

from autograder.exercises.nb2c_queries import recipes, steps, tables
from autograder.keys import (
    AnswerFailed,
    Exercise,
    Frequencies,
    Job,
    Mechanism,
    Mistake,
    Noise,
    Part,
    Private,
    Satisfies,
    with_each_row,
)

NOBODY = np.zeros(0)
JOBS = ["nurse"] * 5 + ["cook"] * 2 + ["astronaut"]
ONE_VISIT = tables.visits([1], [0])


def verify_margin(output: float, bins: int, epsilon: float, confidence: float) -> None:
    least = -math.log(-math.expm1(math.log(confidence) / bins)) / epsilon
    union = math.log(bins / (1 - confidence)) / epsilon
    # A numerical search for the least margin may stop a little above it.
    if least * (1 - 1e-6) <= output <= max(least * (1 + 1e-4), union * (1 + 1e-6)):
        return
    if math.isclose(output, -math.log(1 - confidence) / epsilon):
        message = "That margin holds for one bin at a time. All of them must hold together."
    elif output > least:
        message = (
            "Your margin is wider than it need be. Check the scale, and each bin's chance of "
            "missing."
        )
    else:
        message = (
            "Your margin is too narrow: some bin would miss too often. Count errors of either "
            "sign, and use no approximation."
        )
    detail = f"It returns {output:.7g}; from {least:.7g} to {union:.7g} passes."
    raise AnswerFailed(message, detail=detail, misconception=message)


EXERCISES = [
    Exercise(
        "2c.4",
        "A histogram",
        Mechanism(
            "noisy_histogram(values, edges, epsilon, rng)",
            Noise(
                "laplace",
                tables.columns_to_bin,
                truth=tables.bin_counts,
                scale=lambda epsilon: 1 / epsilon,
                search=recipes.column_to_bin,
                mistakes=[
                    Mistake(
                        lambda edges, epsilon: (len(edges) - 1) / epsilon,
                        "You split ε among the bins. How many bins can one person change?",
                    ),
                    Mistake(
                        lambda epsilon: 2 / epsilon,
                        "That suits replace-one, where a person leaves one bin and enters another. "
                        "Here they only arrive or leave.",
                    ),
                ],
            ),
            Private(
                "values",
                [*with_each_row(NOBODY, [25.0]), *with_each_row([25.0], [1e6, 30.0])],
                {"edges": np.array([10.0, 30.0, 50.0]), "epsilon": 1.0},
                pilot=300,
                trials=2000,
            ),
            example={
                "values": np.array([22.0, 31.5, 86.0]),
                "edges": np.array([10.0, 25.0, 30.0, 60.0]),
                "epsilon": 1.0,
            },
            like=[0.0],
            forbidden=[Job.NOISE],
        ),
        hints=[
            "Clipping the values to the first and last edge puts the outliers into the end bins.",
            "One person changes one count by 1, so the whole array has L1 sensitivity 1.",
            "Add `rng.laplace(0, 1 / epsilon, len(counts))`: a separate draw for each bin, empty "
            "or not.",
        ],
        explanation="A newcomer lands in exactly one bin, so each bin gets the noise of a single "
        "count, however many bins there are. Finer bins still have a price: the counts get smaller "
        "while the noise does not.",
    ),
    Exercise(
        "2c.5",
        "Repair a contingency table",
        Mechanism(
            "health_by_diabetes(table, epsilon, rng)",
            Noise(
                "laplace",
                tables.surveys,
                truth=tables.cross_counts,
                scale=lambda epsilon: 1 / epsilon,
                search=recipes.survey,
                mistakes=[
                    Mistake(
                        lambda epsilon: 2 / epsilon,
                        "A person answers two questions, but is counted in only one cell.",
                    ),
                    Mistake(
                        lambda epsilon: 12 / epsilon,
                        "The twelve cells are disjoint, so they need not split ε.",
                    ),
                ],
            ),
            Private(
                "table",
                [
                    (tables.people(), tables.people(("poor", True))),
                    (
                        tables.people(("good", False)),
                        tables.people(("good", False), ("good", True)),
                    ),
                ],
                {"epsilon": 1.0},
                pilot=200,
                trials=1000,
            ),
            example={"table": tables.people(("good", False), ("poor", True)), "epsilon": 1.0},
            like=[[0.0]],
            forbidden=[Job.NOISE],
        ),
        hints=[
            "Picture a table in which nobody is in poor health, and then add one such person. What "
            "changes in the output?",
            "The list of rows must not come from the table, and a count of 0 must not be "
            "recognisable.",
            "Loop over `HEALTH_LEVELS`, and add noise to all twelve cells.",
        ],
        explanation="Both faults reveal an empty group. With `np.unique`, a row exists only if "
        "somebody is in it. With `if n else 0`, an exact 0 means that nobody is there and anything "
        "else means that somebody is. Either way, one person turns an impossible output into a "
        "certain one. Tests on the full survey miss both, because none of its cells is empty.",
    ),
    Exercise(
        "2c.8",
        "Publishing the common keys",
        Mechanism(
            "common_keys(labels, epsilon, threshold, rng)",
            tables.Alphabetical(),
            steps.common_keys(
                Frequencies(
                    {"labels": JOBS, "epsilon": 0.5, "threshold": 3.5},
                    tables.key_chances,
                    [
                        Mistake(
                            lambda labels, threshold: tables.key_chances(labels, 1e3, threshold),
                            "You compare the true count with the threshold, so one person can "
                            "decide for certain whether a key appears.",
                        ),
                        Mistake(
                            partial(tables.key_chances, least_count=3.5),
                            "A key's true count also has to pass your test. Only the noisy count "
                            "may decide.",
                        ),
                        Mistake(
                            lambda labels, epsilon, threshold: tables.key_chances(
                                labels, 1 / epsilon, threshold
                            ),
                            "Your noise has scale ε. Which way up is the ratio?",
                        ),
                        Mistake(
                            tables.keys_under_one_draw,
                            "Your keys share one draw, so those that pass are always the "
                            "commonest. That reveals their true ranking.",
                        ),
                        Mistake(
                            partial(tables.key_chances, noise=3),
                            "You split ε among the keys. Each person holds only one, and the "
                            "number of keys is private.",
                        ),
                    ],
                    draws=3000,
                ),
                Frequencies(
                    {"labels": JOBS, "epsilon": 1.5, "threshold": 2}, tables.key_chances, draws=1000
                ),
                Frequencies(
                    {"labels": ["cook"] + ["nurse"] * 25, "epsilon": 1.0, "threshold": 13.5},
                    tables.key_chances,
                    draws=100,
                ),
                # With many rare keys, a tenth less noise moves the share by nine standard errors.
                Part(
                    "keys that one person holds",
                    tables.any_key,
                    Frequencies(
                        {"labels": list("abcdefghijklmnop"), "epsilon": 1.5, "threshold": 3},
                        tables.any_key_chances,
                        draws=2700,
                    ),
                    advice="Each needs its own Laplace draw, of scale 1/ε.",
                ),
                Part(
                    "the number of keys, when over a thousand should pass",
                    tables.how_many_keys,
                    Frequencies(
                        steps.holders([1] * 1200, epsilon=80.0, threshold=0.5),
                        lambda: {"every key": 1.0},
                        [Mistake(lambda: {"fewer": 1.0}, "Some of them are always left out.")],
                        draws=2,
                    ),
                    advice="Test every key. On a shortlist, one person's key can push another out.",
                ),
                Private(
                    "labels",
                    [([], ["cook"]), (["cook"] * 3, ["cook"] * 4)],
                    {"epsilon": 1.0, "threshold": 3.5},
                    delta=math.exp(-2.5) / 2,
                    pilot=200,
                    trials=1500,
                ),
            ),
            example={"labels": JOBS, "epsilon": 0.5, "threshold": 3.5},
            like=["key"],
            forbidden=[Job.NOISE],
        ),
        hints=[
            "`sorted(set(labels))` gives each key once, in order, and `labels.count(key)` its "
            "count.",
            "Draw fresh noise for each key, and compare the count plus that noise with the "
            "threshold.",
        ],
        explanation="Only the noisy count may decide. Under a rule such as 'drop groups of five or "
        "fewer', the sixth holder makes a key appear for certain. You could publish the same noisy "
        "counts beside the keys that pass at no further cost, but not their true counts, and fresh "
        "noise would be a second release.",
    ),
    Exercise(
        "2c.9",
        "Visits to each ward",
        Mechanism(
            "ward_visits(log, limit, epsilon, rng)",
            Noise(
                "laplace",
                tables.visit_logs,
                truth=tables.first_visits,
                scale=lambda limit, epsilon: limit / epsilon,
                search=recipes.visit_log,
                mistakes=[
                    Mistake(
                        lambda epsilon: 1 / epsilon,
                        "That noise hides one visit. How many kept visits can a patient have?",
                    ),
                    Mistake(
                        lambda limit, epsilon: 3 * limit / epsilon,
                        "The limit covers a patient's visits to all wards together, so the wards "
                        "need not split ε.",
                    ),
                    Mistake(
                        lambda log, limit, epsilon: min(limit, tables.most_visits(log)) / epsilon,
                        "Your noise depends on the most frequent visitor in this log. Use the "
                        "public limit.",
                    ),
                ],
            ),
            Private(
                "log",
                [
                    (ONE_VISIT[:0], ONE_VISIT),
                    (ONE_VISIT, tables.visits([1] + [2] * 9, [0] + [0, 1, 2] * 3)),
                    (ONE_VISIT, tables.visits([2] * 9 + [1], [1] * 9 + [0])),
                ],
                {"limit": 2, "epsilon": 1.0},
                pilot=300,
                trials=2000,
            ),
            example={
                "log": tables.visits([17, 52, 17, 17, 8, 17, 52], [0, 2, 0, 1, 1, 2, 2]),
                "limit": 2,
                "epsilon": 1.0,
            },
            like=[0.0],
            forbidden=[Job.NOISE],
        ),
        hints=[
            "Go through the log with `for patient, ward in log`, and keep a dict of how many rows "
            "each patient has had.",
            "Start from three zeros, so that a ward with no visits still has a count.",
            "A patient's kept rows add at most `limit` to the three counts together. That is the "
            "L1 sensitivity.",
        ],
        explanation="Whether a row is kept depends only on its own patient's rows, so a newcomer "
        "displaces nobody and adds at most `limit` in all. A limit for each ward separately would "
        "let them add three times that. The limit is a clipping bound in another form, with the "
        "same trade: a low one undercounts frequent visitors, and a high one needs more noise.",
    ),
    Exercise(
        "2c.10",
        "Intervals that all hold",
        Satisfies(
            "joint_margin(bins, epsilon, confidence)",
            verify_margin,
            like=0.0,
            example={"bins": 40, "epsilon": 0.5, "confidence": 0.95},
            cases=lambda rng: (
                [
                    {
                        "bins": bins,
                        "epsilon": round(rng.uniform(0.1, 3), 2),
                        "confidence": confidence,
                    }
                    for bins, confidence in [
                        (1, 0.9),
                        (2, 0.5),
                        (7, 0.99),
                        (30, 0.9999),
                        (5000, 0.8),
                        (10**6, 0.95),
                    ]
                ]
                + [{"bins": 3, "epsilon": epsilon, "confidence": 0.9} for epsilon in (0.001, 40)]
            ),
            search=recipes.histogram_size,
            tries=12,
            forbidden=[Job.ESTIMATION],
        ),
        hints=[
            r"One bin is within $t$ with probability $1 - e^{-\varepsilon t}$. What is the chance "
            r"that all of them are?",
            "The draws are independent, so each bin must hold with probability `confidence ** (1 / "
            "bins)`. Solve for $t$.",
        ],
        explanation=r"For $k$ bins and confidence $c$, solving $(1 - e^{-\varepsilon t})^k = c$ "
        r"gives $t = -\ln(1 - c^{1/k})/\varepsilon$. Adding up the chances of a miss (the union "
        r"bound) gives $\ln(k/(1-c))/\varepsilon$, barely more. For 40 bins at ε = 0.5 the "
        r"margin grows from 6.0 to 13.3, and for 4,000 only to 22.5: the worst error grows as the "
        r"logarithm of the number of bins.",
    ),
]
