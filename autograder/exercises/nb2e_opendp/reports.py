"""The trials of 2e.8's report of waiting times."""

import numpy as np

from autograder.exercises.long_ids import LONG_IDS
from autograder.exercises.nb2e_opendp import recipes
from autograder.exercises.nb2e_opendp.pipelines import (
    NOISELESS,
    RELEASES,
    Builder,
    fault,
    large_epsilon,
    numbers_of,
    require_cost,
    require_noise,
)
from autograder.keys import Case, Inputs

MOST_VISITS, LONGEST_WAIT = 3, 120
_AIMED: Inputs[Case] = Inputs(recipes.report, dict)


def _counted(patients: list[int], minutes: list[int]) -> np.ndarray:
    visits: dict[int, list[int]] = {}
    for patient, wait in zip(patients, minutes, strict=True):
        visits.setdefault(patient, []).append(wait)
    return np.array([wait for waits in visits.values() for wait in waits[:MOST_VISITS]])


def _try(builder: Builder, case: Case) -> None:
    cost, release = builder.run(case, MOST_VISITS, ("release",))
    require_cost(cost, case["epsilon"], MOST_VISITS)
    waits, kept = np.array(case["minutes"]), _counted(case["patients"], case["minutes"])
    found = float(numbers_of(release, (), "one number"))
    if case["epsilon"] >= NOISELESS and found != np.minimum(kept, LONGEST_WAIT).sum():
        unlimited = "Every visit is counted. `d_in` is only a promise: your code has to keep it."
        unclamped = "A very long wait is counted in full. Where do the clamp's bounds come from?"
        slips = {
            np.minimum(waits, LONGEST_WAIT).sum(): unlimited,
            waits.sum(): unlimited,
            kept.sum(): unclamped,
        }
        raise fault(
            slips.get(
                found,
                "With almost no noise, the release is not the total of each patient's first three "
                "waits, each held to 120 minutes.",
            ),
            f"It is {found:g}.",
        )


def follows_policy(builder: Builder, rng: np.random.Generator) -> None:
    minutes = [0, *rng.integers(5, 40, 3).tolist(), 900, *rng.integers(50, 100, 3).tolist()]
    _try(builder, recipes.report_case([7, 2, 7, 7, 5, 7, 2, 7], minutes, large_epsilon(rng)))


def ignores_the_table(builder: Builder, rng: np.random.Generator) -> None:
    """The noise is the same for short waits, for none, and for a regular with a very long one."""
    tables = [([0, 1], [4, 9], 13), ([], [], 0), ([5] * 40, [10**5, 0, 1] + [60] * 37, 121)]
    for patients, minutes, truth in tables:
        case = recipes.report_case(patients, minutes, 0.5)
        cost, *releases = builder.run(case, MOST_VISITS, *[("release",)] * RELEASES)
        require_cost(cost, 0.5, MOST_VISITS)
        found = numbers_of(releases, (RELEASES,), "one number")
        require_noise(found, truth, MOST_VISITS * LONGEST_WAIT / 0.5, "total")


def clamps_at_the_policy(builder: Builder, rng: np.random.Generator) -> None:
    """Waits that were cut beforehand would hide a wider clamp, so the chain is run on its own."""
    wait = 10**6
    for minutes in ([4], [LONGEST_WAIT + 9]):
        case = builder.latest = recipes.report_case([1], minutes, NOISELESS)
        steps = [("measurement", [wait])]
        [found] = builder.answers.drive(builder.form.name, builder.form.arguments(case), steps)
        # A domain that promises the bounds lets the whole wait through, and is sound here.
        if isinstance(found, int) and LONGEST_WAIT < found < wait:
            raise fault(
                "The clamp is wider than the policy's, so there is noise to spare.",
                f"Your measurement counts a wait as up to {found} minutes.",
            )


def holds_at_extremes(builder: Builder, rng: np.random.Generator) -> None:
    crowd = np.random.default_rng(0).integers([[1500], [150]], size=(2, 4000)).tolist()
    extremes = [
        recipes.report_case([1, 2, 1, 1, 1, 2], [10, 10, 10, 10, 70, 10], NOISELESS),
        recipes.report_case([0] * 5, [119, 120, 121, 7, 0], NOISELESS),
        recipes.report_case([70_000, 4464] * 4, [10**6, *range(300, 307)], NOISELESS),
        recipes.report_case(LONG_IDS * 3, [10] * 15, NOISELESS),
        recipes.report_case([3] * 300 + [4], [1] * 301, NOISELESS),
        recipes.report_case([9], [0], NOISELESS),
        recipes.report_case(crowd[0], crowd[1], NOISELESS),
        recipes.report_case([1], [30], 1.23e-6),
        recipes.report_case([1], [30], 77.0),
    ]
    for case in [*extremes, *builder.aimed(_AIMED, stated=[MOST_VISITS, LONGEST_WAIT])]:
        _try(builder, case)
