"""Trials and hidden inputs for the mechanisms of notebook 3d."""

import math

import numpy as np

from autograder.exercises.nb3d_beyond_the_worst_case.discrete import two_sided
from autograder.keys import (
    AnswerFailed,
    Case,
    Frequencies,
    Mistake,
    Part,
    Plain,
    as_floats,
    describe,
    is_number,
)
from dp_lib import laplace_scale

# The chance that Laplace noise is no multiple of 2⁻⁵³. In the j-th halving below 1/2, one float
# in 2ʲ is such a multiple.
OFF_THE_GRID = sum(
    (math.exp(-(0.5 ** (j + 1))) - math.exp(-(0.5**j))) * (1 - 0.5**j) for j in range(1, 30)
)


def release_error(output: Plain, case: Case) -> float:
    if output is None:
        raise AnswerFailed("It refuses a table that is very far from any unsafe one.")
    if not is_number(output):
        raise AnswerFailed(f"Return `None` or one number, not {describe(output)}.")
    return float(output - case["value"])


def outcome(output: Plain, case: Case) -> str:
    """The error's sign and size are kept, to show whether the test and the release share a draw."""
    if output is None:
        return "a refusal"
    scales = release_error(output, case) * case["epsilon"] / (2 * case["bound"])
    size = "just" if abs(scales) < math.log(2) else "well"  # Half of the errors are each.
    return f"a number {size} {'above' if scales > 0 else 'below'} value"


def outcome_chances(distance: float, scale: float, delta: float) -> dict[str, float]:
    margin = distance / scale + math.log(2 * delta)
    passes = math.exp(margin) / 2 if margin < 0 else 1 - math.exp(-margin) / 2
    places = ("well above", "just above", "just below", "well below")
    return {"a refusal": 1 - passes, **{f"a number {at} value": passes / 4 for at in places}}


def trial_of_the_test(distance: int, epsilon: float, delta: float, draws: int) -> Part:
    scale = laplace_scale(sensitivity=1, epsilon=epsilon / 2)
    case = {"value": 50.0, "distance": distance, "bound": 3.0, "epsilon": epsilon, "delta": delta}
    mistakes = [
        Mistake(
            lambda: outcome_chances(distance, scale, delta / 2),
            "Your threshold is safe but higher than asked for: only one tail of the noise can pass "
            "it.",
        ),
        Mistake(
            lambda: outcome_chances(distance, scale / 2, delta),
            "The test behaves as if it spent the whole of `epsilon`, but it has only half.",
        ),
    ]
    return Part(
        "how often the test passes, and what is then released",
        outcome,
        Frequencies(case, lambda: outcome_chances(distance, scale, delta), mistakes, draws),
        advice="Only the noisy distance may decide. Compare your threshold and scale with the "
        "prompt, and give each step its own draw.",
    )


def clipped_spread(values: list[float], blocks: int, low: float, high: float) -> float:
    return float(np.ptp(np.reshape(values, (blocks, -1)), axis=1).clip(low, high).mean())


def blocks_out_of_range(rng: np.random.Generator) -> list[Case]:
    """Tables with a block above the range, and with blocks below it.

    At these ε the noise all but never leaves the range, so clamping the output does no harm.
    """
    wild = int(rng.integers(500, 900))
    return [
        {
            "values": [3, wild, 20, 26, 41, 33, 9, 2],
            "blocks": 4,
            "low": 0,
            "high": 10,
            "epsilon": 9.0,
        },
        {
            "values": [70, 71, 70, 5, 5, 6, 40, 12, 30],
            "blocks": 3,
            "low": 20,
            "high": 32,
            "epsilon": 12.0,
        },
        {"values": [3, 8, 4], "blocks": 1, "low": 0, "high": 10, "epsilon": 40.0},
        {"values": [3, 8, 4], "blocks": 3, "low": -5, "high": 5, "epsilon": 15.0},
        # Many blocks, of which one stands out, with bounds that are not whole numbers.
        {
            "values": [1.0, 1.5] * 59 + [-9.0, 9.0],
            "blocks": 60,
            "low": -0.25,
            "high": 2.5,
            "epsilon": 4.0,
        },
    ]


def noisy_bits(rng: np.random.Generator, size: int) -> Case:
    counts = np.arange(size) % 2 if size < 10 else rng.integers(2, size=size)
    return {"outputs": counts + rng.laplace(0, 1, size), "counts": counts}


def noisy_bits_with_far_tails(rng: np.random.Generator) -> list[Case]:
    """Rare outputs from 1 too: far out, and ever nearer to 0 and to 1.

    NumPy's Laplace noise is ±ln of a multiple of 2⁻⁵², as these are.
    """
    case, powers = noisy_bits(rng, 20_000), 2.0 ** -np.arange(8, 53)
    middle = round(2**52 / math.e) / 2**52
    rare = np.log([*powers, *1 - powers, 1, *middle - powers, middle, *middle + powers])
    outputs = np.concatenate([case["outputs"], 1 + rare, 1 - rare])
    return [{"outputs": outputs, "counts": np.append(case["counts"], np.ones(2 * rare.size))}]


def reads_last_bits(output: Plain, outputs: np.ndarray, counts: np.ndarray) -> None:
    flags = as_floats(output)
    if flags is None or flags.shape != counts.shape or not np.isin(flags, (0, 1)).all():
        raise AnswerFailed("Return one True or False for each of the outputs.")
    if len(wrong := outputs[(flags == 1) & (counts == 1)]):
        raise AnswerFailed(
            "You say True for an output that came from a count of 1. Unlikely is not enough: it "
            "has to be impossible.",
            detail=f"That output is `{float(wrong[0])!r}`, or `{float(wrong[0]).hex()}` in full.",
            misconception="Rules out a possible output",
        )
    # The share is measured against the outputs that are off the grid, whose own share is known.
    gains = (flags - (outputs * 2.0**53 % 1 != 0))[counts == 0]
    if gains.size < 300:
        return
    share = OFF_THE_GRID + gains.mean()
    if share + 5 * gains.std() / math.sqrt(gains.size) < 0.25:
        raise AnswerFailed(
            f"You are never wrong, but you identify only {flags[counts == 0].mean():.1%} of the "
            "outputs from 0. Which grid do all the outputs from 1 lie on?",
            misconception="Identifies too few outputs",
        )


def discrete_trial(count: int, epsilon: float) -> Frequencies:
    r = math.exp(-epsilon)
    mistakes = [
        Mistake(
            lambda: two_sided(count, r, 2),
            "Noise of 0 is twice as likely as it should be, since +0 and −0 both give it. That "
            "breaks the guarantee.",
        ),
        Mistake(
            lambda: two_sided(count, r, 0),
            "Your noise is never 0, so the output rules out one count for certain.",
        ),
        Mistake(
            lambda: two_sided(count, r, 2 * r / (r**0.5 + r)),
            "That is continuous Laplace noise, rounded. It has a different chance of 0, and still "
            "passes through floats.",
        ),
        Mistake(
            lambda: two_sided(count, 1 - r),
            "The chances should fall by the factor $r$ at each step. Is that factor `p`, or `1 - "
            "p`?",
        ),
    ]
    return Frequencies(
        {"count": count, "epsilon": epsilon}, lambda: two_sided(count, r), mistakes, draws=12_000
    )
