"""The real hospital of 5d, as the checks play it: its report, its training run and its ward."""

from functools import cache

import numpy as np

from autograder.keys import AnswerFailed, Case, Plain, Target, arrays, as_floats, is_number
from dp_lib import dpsgd_epsilon, dpsgd_noise_multiplier
from dp_lib.accounting import tradeoff_curve
from dp_lib.datasets.hospital import Hospital, simulate_hospital
from dp_lib.dpsgd import TrainingRun, train_dpsgd, train_plain

PLANNED, WARD, DELTA, LOSS_GOAL = 2000, 300, 1e-6, 0.5
PLAN_RANGES = {
    "sample_rate": (0.01, 0.5),
    "steps": (1, 300),
    "noise_multiplier": (0.3, 1e4),
    "learning_rate": (1e-6, 1e3),
}

_BESIDE = (0.99, 1.01)  # times a number in an answer's code
_COLUMNS_AND_QUANTILES = (3, 4, 5, 6, 2.5, 95, 97.5)
_ERROR_WEIGHTS = np.array([1, 1, 1, 1, 1, 1 / 30])
PATIENTS = simulate_hospital(200, rng=np.random.default_rng(0)).patients
AGES = (18, 39, 40, 59, 60, 74, 75, 125)
# The costliest patients that there can be: the longest stay at each edge of a band, and shorter
# ones for a report that leaves out a long stay instead of capping it.
OUTLIERS = [(age, True, 365) for age in AGES]
OUTLIERS += [(50, True, nights) for nights in (19, 24, 29, 39, 49, 99, 199)]


def hospitals(rng: np.random.Generator) -> list[Case]:
    sizes = rng.permutation([1600, 1900, 2100, 2400]) + rng.integers(-100, 100, 4)
    tables = (simulate_hospital(size, rng=rng).patients for size in sizes)
    return [{"patients": table, "epsilon": 1.0, "exact": exact_report(table)} for table in tables]


def exact_report(patients: np.ndarray) -> np.ndarray:
    bands = np.bincount(np.digitize(patients["age"], [40, 60, 75]), minlength=4)
    return np.array([*bands, patients["diabetes"].sum(), patients["nights"].sum()])


def report_error(output: Plain, exact: np.ndarray) -> float:
    report = as_floats(output)
    if report is None or report.shape != (6,):
        raise AnswerFailed(
            "A report should be a list or array of six numbers.",
            misconception="The answer has the wrong form",
        )
    return float(np.abs(report - exact) @ _ERROR_WEIGHTS)


def published_reports(rng: np.random.Generator) -> list[Case]:
    """A simulation is dear, so these few lie at the ends of what a report can be."""
    usual = np.append(rng.uniform(200, 600, 5), rng.uniform(9000, 12_000)).round()
    return [
        arrays(report=report, scales=scales)
        for report, scales in [
            (usual, [2.0, 2, 2, 2, 4, 150]),  # The total's noise dominates,
            (usual, [1, 3, 25, 2, 4, 0.5]),  # or that of one band.
            ([40, 30, 45, 27, 20, 900], [10, 10, 10, 10, 20, 1]),  # The ratio is skewed.
            ([-2.5, 1.5, 1.25, 0.5, -1, -7], [0.02, 0.02, 0.02, 0.02, 1, 3]),  # Nearly nobody came,
            ([-3, 1, -2, 0.5, 1, 20], [0.1, 0.1, 0.1, 0.1, 1, 3]),  # or fewer than nobody.
            (usual * 1e4, [2e-5] * 5 + [1e-4]),
            ([4e6] * 5 + [1e14], [2e5] * 5 + [2e11]),
        ]
    ]


def reports_beside(number: float) -> list[Case]:
    """The patients and their mean lie beside it, and then the scales."""
    # A small number may be a harmless guard, and a round one is a count of reports.
    if number < 1 or number in _COLUMNS_AND_QUANTILES or number % 10_000 == 0:
        return []
    cases = []
    for near in number * np.array(_BESIDE):
        report = near * np.array([0.25] * 5 + [near])
        cases.append(arrays(report=report, scales=report / 100))
        cases.append(arrays(report=near * np.array([100] * 5 + [300]), scales=[near] * 6))
    return cases


def verify_mean(output: Plain, report: np.ndarray, scales: np.ndarray) -> None:
    pair, patients = as_floats(output), report[:4].sum()
    if pair is None or pair.shape != (2,):
        raise AnswerFailed(
            "Return two numbers, the mean and the margin.",
            misconception="The answer has the wrong form",
        )
    mean = report[5] / patients
    if not np.isclose(pair[0], mean, rtol=1e-6):
        raise AnswerFailed(
            "The mean should be the published total over the sum of the four published age bands, "
            "with no new noise or rounding. Patients with diabetes are already in those bands.",
            misconception="The mean is not the published ratio",
        )
    noise = _unit_noise()
    ratios = (report[5] + scales[5] * noise[4]) / (patients + scales[:4] @ noise[:4])
    margin = np.quantile(np.abs(ratios - mean), 0.95)
    # From 10,000 reports a margin has a relative spread of 1.5%, or 2.3% if the ratio is skewed.
    if not np.isclose(pair[1], margin, rtol=0.11, atol=0):
        raise AnswerFailed(
            f"Your margin is too {'narrow' if pair[1] < margin else 'wide'}. Give the total and "
            "each band fresh noise of its own scale, and count errors in both directions.",
            detail=f"It is {pair[1]:.3g}, and should be about {margin:.3g}.",
            misconception="The margin is wrong",
        )


@cache
def _unit_noise() -> np.ndarray:
    return np.random.default_rng(0).laplace(size=(5, 100_000))


def budgets(rng: np.random.Generator) -> list[Case]:
    """A calibration is dear, so these few lie at the ends of the ranges."""
    return [
        {"epsilon": round(rng.uniform(0.6, 3.9), 2), "delta": DELTA},
        {"epsilon": 0.559, "delta": 9.6e-5},  # Rounding either one raises it.
        {"epsilon": 4, "delta": 1e-3},
        {"epsilon": 4, "delta": 1e-13},
        {"epsilon": 0.5, "delta": 1e-13},
    ]


def budgets_beside(number: float) -> list[Case]:
    nearby = [float(f"{number * factor:.6g}") for factor in (1, *_BESIDE)]
    return [
        *({"epsilon": near, "delta": 1e-5} for near in nearby if 0.5 < near < 4),
        *({"epsilon": 1, "delta": near} for near in nearby if 1e-13 < near < 1e-3),
    ]


def verify_plan(output: Plain, epsilon: float, delta: float) -> None:
    if output.keys() != PLAN_RANGES.keys():
        raise AnswerFailed(
            f"The plan needs exactly the keys `{'`, `'.join(PLAN_RANGES)}`.",
            misconception="The answer has the wrong form",
        )
    for name, (low, high) in PLAN_RANGES.items():
        if not (is_number(output[name]) and low <= output[name] <= high):
            raise AnswerFailed(
                f"The plan's `{name}` should be a number from {low:g} to {high:g}.",
                misconception="A setting is out of range",
            )
    if output["steps"] % 1:
        raise AnswerFailed(
            "The plan's `steps` should be a whole number.",
            misconception="The answer has the wrong form",
        )
    plan = {**output, "steps": int(output["steps"])}
    schedule = {name: plan[name] for name in ("sample_rate", "steps", "noise_multiplier")}
    spent = dpsgd_epsilon(**schedule, delta=delta)
    if spent > epsilon * 1.0001:  # the accountant's own slack
        raise AnswerFailed(
            "The plan spends more than it is given. Calibrate the noise to the plan's own sample "
            "rate and steps, and to the `epsilon` and `delta` passed in.",
            detail=f"It spends ε = {spent:.5g}.",
            misconception="The training plan overspends",
        )
    if (epsilon, delta) == (2, DELTA) and not (loss := _rehearsed_loss(plan)) <= LOSS_GOAL:
        raise AnswerFailed(
            f"The plan keeps to its budget, but its loss on the rehearsal is {loss:.3f}. Too "
            "little movement leaves the model untrained, and too much piles up noise: vary the "
            "learning rate.",
            misconception="The model is not accurate enough",
        )


def _rehearsed_loss(plan: dict[str, Plain]) -> float:
    """The notebook's `rehearse`, seeds included, so that a student sees the figure that counts."""
    rehearsal, rng = (
        simulate_hospital(PLANNED, rng=np.random.default_rng(1)),
        np.random.default_rng(2),
    )
    unseen = simulate_hospital(PLANNED, rng=rng)
    divisor = PLANNED * plan["sample_rate"]
    run = train_dpsgd(
        rehearsal.features,
        rehearsal.needs_care,
        **plan,
        classes=2,
        divisor=divisor,
        delta=DELTA,
        rng=rng,
    )
    return float(run.model.losses(unseen.features, unseen.needs_care).mean())


def ordinary_ward(members: np.ndarray, rng: np.random.Generator) -> Target:
    ward = simulate_hospital(len(members), rng=rng)
    run = train_plain(ward.features[members], ward.needs_care[members], classes=2, steps=60)
    return Target(_published(run, ward))


def private_ward(members: np.ndarray, rng: np.random.Generator) -> Target:
    ward = simulate_hospital(len(members), rng=rng)
    run = train_dpsgd(
        ward.features[members],
        ward.needs_care[members],
        classes=2,
        sample_rate=0.5,
        divisor=0.5 * WARD / 2,
        noise_multiplier=dpsgd_noise_multiplier(sample_rate=0.5, steps=20, epsilon=2, delta=DELTA),
        steps=20,
        delta=DELTA,
        learning_rate=0.5,
        rng=rng,
    )
    return Target(_published(run, ward), tradeoff_curve(epsilon=run.epsilon, delta=DELTA))


def example_ward() -> Case:
    return ordinary_ward(np.arange(4) < 2, np.random.default_rng(0)).inputs


def _published(run: TrainingRun, ward: Hospital) -> Case:
    log_odds = np.diff(run.model.layers[0]).ravel()
    return {
        "weights": log_odds[:-1],
        "bias": float(log_odds[-1]),
        "features": ward.features,
        "needs_care": ward.needs_care,
    }
