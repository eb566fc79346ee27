"""Keys for 5c, auditing a privacy claim."""

import numpy as np
from scipy import special

from autograder.exercises.nb5c_auditing import audit_targets, recipes
from autograder.exercises.nb5c_auditing.formulas import (
    FIRST,
    SECOND,
    WHOLE,
    beta_limits,
    counts_of_hits,
    log_odds_shown,
    pairs_of_counts,
    recorded_runs,
    right_guesses,
    scored_canaries,
    searched,
    shown,
    wrong_search,
)
from autograder.exercises.nb5c_auditing.ties import BlindToTies
from autograder.keys import (
    ANY_JOB,
    Attack,
    Choices,
    Except,
    Exercise,
    Function,
    Goal,
    Job,
    Mistake,
    Satisfies,
)
from dp_lib.auditing import clopper_pearson, epsilon_lower_bound

EXERCISES = [
    Exercise(
        "5c.1",
        "Exact limits on a probability",
        Function(
            "binomial_limits(hits, runs, alpha)",
            lambda hits, runs, alpha: clopper_pearson(hits, runs, alpha=alpha),
            Mistake(
                lambda hits, runs, alpha: beta_limits(hits, runs, alpha),
                "Each end may be wrong only half of `alpha` of the time.",
                "Does not halve α",
            ),
            Mistake(
                lambda hits, runs, alpha: beta_limits(hits, runs, alpha / 2, step=0),
                "The high end is off by one: “k or fewer” is the opposite of “k + 1 or more”.",
                "Is off by one at the high end",
            ),
            Mistake(
                lambda hits, runs, alpha: tuple(
                    special.betaincinv(
                        [hits, hits + 1], [runs - hits + 1, runs - hits], [alpha / 2, 1 - alpha / 2]
                    )
                ),
                "The formula does not cover no hits or all hits. Treat those ends separately.",
                "Fails on no hits or all hits",
            ),
            examples=[{"hits": 3, "runs": 20, "alpha": 0.05}],
            cases=counts_of_hits,
            search=recipes.counts_of_hits,
            rtol=9e-6,
            forbidden=[ANY_JOB],
        ),
        hints=[
            r"The low end is the equation as it stands, with $j = k$ and $t = \alpha/2$.",
            r"For the high end, $\Pr[X \le k] = \alpha/2$ says the same as $\Pr[X \ge k + 1] = 1 - "
            r"\alpha/2$.",
            "Put `hits + 1` for `j` in both places, and use an `if` for each of the two edge "
            "cases.",
        ],
        explanation=r"The interval keeps every $p$ under which the count would not be a surprise. "
        r"With no hits the high end solves $(1 - p)^n = \alpha/2$, which is about $3.7/n$ at α = "
        r"0.05. So an event that you never saw in 1,000 runs may still have a probability of "
        r"0.0037.",
    ),
    Exercise(
        "5c.2",
        "A lower bound on ε",
        Function(
            "epsilon_shown(hits, other_hits, runs, delta, alpha)",
            lambda hits, other_hits, runs, delta, alpha: epsilon_lower_bound(
                hits, other_hits, runs, delta=delta, alpha=alpha
            ),
            Mistake(
                lambda hits, other_hits, runs, alpha: shown(
                    beta_limits(hits, runs, alpha / 2)[0],
                    beta_limits(other_hits, runs, alpha / 2)[1],
                    0,
                ),
                "δ is missing. It excuses that much of the first probability.",
                "Leaves out δ",
            ),
            Mistake(
                lambda hits, other_hits, runs, delta, alpha: shown(
                    beta_limits(hits, runs, alpha / 4)[0],
                    beta_limits(other_hits, runs, alpha / 4)[1],
                    delta,
                ),
                "You halved `alpha`, but `clopper_pearson` already gives each end half of it.",
                "Halves α twice",
            ),
            Mistake(
                lambda hits, other_hits, runs, delta, alpha: shown(
                    beta_limits(hits, runs, alpha / 2)[1],
                    beta_limits(other_hits, runs, alpha / 2)[1],
                    delta,
                ),
                "You use the high end of both intervals. Which end of each is kindest to the "
                "mechanism?",
                "Uses both high ends",
            ),
            examples=[{"hits": 750, "other_hits": 250, "runs": 1000, "delta": 0.0, "alpha": 0.05}],
            cases=pairs_of_counts,
            search=recipes.counts_of_hits,
            rtol=1e-4,
            forbidden=[Job.AUDIT, Except("clopper_pearson")],
        ),
        hints=[
            r"Rearranged, the definition says $\varepsilon \ge \ln\frac{p - \delta}{p'}$.",
            "That is smallest with $p$ at its low end and $p'$ at its high end.",
            "The ratio can be below 1, zero or negative. Raise it to 1 before you take the "
            "logarithm.",
        ],
        explanation=r"Each of the two ends that we use is wrong with probability at most "
        r"$\alpha/2$. If both are right, the true ratio is at least ours, so a correct mechanism "
        r"is accused at most α of the time. The high end of $p'$ is never 0, so even an event that "
        r"was never seen on the neighbour gives a finite bound.",
    ),
    Exercise(
        "5c.3",
        "Repair the search",
        BlindToTies(
            "audit_values(outputs, other_outputs, values, alpha)",
            lambda outputs, other_outputs, values, alpha: searched(
                (outputs, other_outputs), values, alpha, FIRST, SECOND
            ),
            wrong_search(WHOLE, WHOLE, "That still chooses and tests on the same runs."),
            wrong_search(
                FIRST, FIRST, "That reports the bound from the half that chose the value."
            ),
            wrong_search(
                SECOND,
                SECOND,
                "That lets the second halves help to choose the value. They must meet only one.",
            ),
            wrong_search(
                FIRST,
                WHOLE,
                "That tests on all the runs, so the first half's luck is still in the result.",
            ),
            examples=[
                {
                    "outputs": np.repeat([0, 1, 0, 1], [10, 90, 30, 70]),
                    "other_outputs": np.repeat([0, 1, 0, 1], [80, 20, 75, 25]),
                    "values": 2,
                    "alpha": 0.05,
                }
            ],
            cases=recorded_runs,
            search=recipes.recorded_runs,
            tries=10,
            rtol=1e-4,
        ),
        hints=[
            "Write a helper that gives the bound for one value on one half. How many runs does a "
            "half have?",
            "`max(range(values), key=...)` returns the best value itself, rather than its bound.",
            "Call the helper once more, with that value and the second halves.",
        ],
        explanation="The second halves are independent of the choice, so for them the event was "
        "named in advance, and the guarantee of 5c.2 holds. A value that was only lucky falls back "
        "to a bound near 0. The other cure is to divide α by the number of events tried. Splitting "
        "has the advantage that the search may be anything, even a trained classifier.",
    ),
    Exercise(
        "5c.4",
        "Find the broken box",
        Satisfies(
            "broken_box(outputs, other_outputs)",
            audit_targets.verify_box,
            like=0,
            example=audit_targets.line_up(
                audit_targets.too_little, 1, 1, 3, np.random.default_rng(0)
            ),
            cases=audit_targets.line_ups,
            forbidden=[Job.AUDIT, Except("clopper_pearson"), Except("epsilon_lower_bound")],
        ),
        hints=[
            "Give each box one number, the largest ε that any tail shows, and return the box with "
            "the largest.",
            "Take thresholds from the box's own outputs, such as 17 values of `np.quantile` from "
            "0.02 to 0.98. That makes its units irrelevant.",
            "For each threshold and each tail, count the hits on both tables. Pass the larger "
            "count first to `epsilon_lower_bound`, with a small `alpha`.",
        ],
        explanation="The faults were too little noise, bounded or clamped noise, and noise of one "
        "sign only. All but the first have plenty of variance, but near the edge of their range "
        "one table gives outputs that the other never can. Raw ratios would be fooled by a sound "
        "box's far tail, where 3 hits against 0 is chance. Ranking suspects needs no fresh runs, "
        "but before you publish an ε for the culprit, confirm it as in 5c.3.",
    ),
    Exercise(
        "5c.5",
        "Design a canary",
        Satisfies(
            "canary_gradient(gradients, clip_norm)",
            audit_targets.verify_canary,
            like=[0.0],
            example={"gradients": np.array([[1.0, 0, 2], [-1, 0, 1]]), "clip_norm": 1.0},
            cases=audit_targets.sparse_gradients,
            search=recipes.sparse_gradients,
            tries=20,
        ),
        hints=[
            "Find a column in which every entry is zero. A column can sum to zero without that.",
            "Start from `np.zeros`, and put at least `clip_norm` in that one place.",
        ],
        explanation="Along that coordinate the step's sum is pure noise without the canary, and "
        "noise plus $C$ when it is in the batch. That is exactly the pair of distributions that "
        "the accountant assumes, so nothing but the noise hides it. Any length from $C$ up passes. "
        "A much longer canary is the better test: a correct trainer clips it to $C$, and one that "
        "forgets to clip is exposed at once.",
    ),
    Exercise(
        "5c.6",
        "ε from one run",
        Function(
            "one_run_bound(scores, included, k, alpha)",
            lambda scores, included, k, alpha: log_odds_shown(
                right_guesses(scores, included, k), 2 * k, alpha
            ),
            Mistake(
                lambda scores, included, k, alpha: log_odds_shown(
                    right_guesses(scores, included, k), 2 * k, alpha / 2
                ),
                "That is valid but weaker than asked: `clopper_pearson` gives its low end only "
                "half of the `alpha` that you pass.",
                "Uses a two-sided limit",
            ),
            Mistake(
                lambda scores, included, k, alpha: log_odds_shown(
                    right_guesses(-scores, included, k), 2 * k, alpha
                ),
                "Your guesses are the wrong way round. `np.argsort` puts the lowest scores first.",
                "Reverses the guesses",
            ),
            Mistake(
                lambda scores, included, k, alpha: special.logit(
                    beta_limits(right_guesses(scores, included, k), 2 * k, alpha)[0]
                ),
                "Guesses that may be no better than chance show nothing: return 0 for those.",
                "Returns a negative ε",
            ),
            examples=[
                {"scores": np.arange(20.0), "included": np.arange(20) >= 9, "k": 8, "alpha": 0.05}
            ],
            cases=scored_canaries,
            search=recipes.scored_canaries,
            tries=20,
            rtol=1e-4,
            atol=1e-6,
            forbidden=[Job.AUDIT, Except("clopper_pearson"), Except("epsilon_lower_bound")],
        ),
        hints=[
            "Sort `included` by score. Count the `True` among the last `k` and the `False` among "
            "the first `k`.",
            "For a low end that is wrong with probability `alpha`, pass `2 * alpha` to "
            "`clopper_pearson`.",
            r"Solve $p = e^{\varepsilon}/(1 + e^{\varepsilon})$ for ε. If $p \le 1/2$, return 0.",
        ],
        explanation=r"If the guesses are right with probability at least $p$, then $\varepsilon "
        r"\ge \ln\frac{p}{1 - p}$. Skipping the middle scores matters because ε is about the most "
        r"revealing outputs, and doubtful guesses dilute those. Too few guesses, though, leave a "
        r"wide interval, so the best number of guesses lies in between.",
    ),
    Exercise(
        "5c.8",
        "Write the audit's conclusion",
        Choices(
            "justified",
            right={
                "B": "What does a lower bound above the claim mean?",
                "D": "Could X have a leak on tables or events that this audit did not try?",
            },
            wrong={
                "A": "The audit shows that ε is at least 0.7, not at most.",
                "C": "Two lower bounds do not order the true values. The attack may just suit Y "
                "better.",
                "E": "2.6 is only what this attack showed. The true ε may be far higher.",
            },
            names={
                "A": "Takes a lower bound for a guarantee",
                "B": "Misses that the claim is refuted",
                "C": "Ranks programs by lower bounds",
                "D": "Takes a passed audit for a finite ε",
                "E": "Relabels with the audited ε",
            },
        ),
        hints=[
            "Write each result as an inequality about the true ε. Which way does it point?",
            "Test each option against the program of 5c.7 that sometimes prints its table.",
        ],
        explanation="Y is refuted (B), and needs its bug found, not a new label. About X we know "
        "only that one attack, on the tables tried, did not refute it, which is also true of a "
        "program that sometimes prints its table (D). An honest report says “no violation found”, "
        "and lists what was tried.",
    ),
    Exercise(
        "5c.9",
        "Reconstruct the patient list",
        Attack(
            "reconstruct(groups, answers)",
            audit_targets.clinic,
            candidates=audit_targets.TOWN,
            # Least squares measures 0.998 ± 0.002 even if rounded; correlation, 0.94 ± 0.01.
            goals=[
                Goal(
                    0.8, 0.5, "Look for the values of all the unknowns that fit the answers best."
                ),
                Goal(
                    0.98,
                    1,
                    "Judging one person at a time leaves everyone else as noise. Solve for all of "
                    "them together.",
                ),
            ],
            example=audit_targets.clinic(np.array([True, False]), np.random.default_rng(0)).inputs,
            search=recipes.small_town,
            tries=8,
            defended=audit_targets.private_clinic,
        ),
        hints=[
            "No $x$ fits all the noisy answers exactly. Which one comes closest?",
            "`np.linalg.lstsq(A, y, rcond=None)` minimises the squared error. The solution is the "
            "first thing that it returns.",
        ],
        explanation=r"Each person is in about 250 groups, so least squares finds each entry with a "
        r"standard error near 0.17, and rounding gets almost all 200 right. To be $(1, "
        r"10^{-5})$-DP, 500 such answers need noise with a standard deviation of $3.73\sqrt{500} = "
        r"83$, larger than the counts themselves. A real clinic should answer far fewer "
        r"questions.",
    ),
]
