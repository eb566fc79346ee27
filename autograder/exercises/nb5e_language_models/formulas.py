"""What 5e's answers should compute, and the inputs that they are tried on."""

import heapq
import itertools
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from autograder.keys import Case

Code = tuple[int, ...]

# Its chance is below the floors that answers set, and a float still holds eight digits of it.
_LARGEST_LOSS = 725.0


def surprises(logits: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    """Each row's loss on the token beside it."""
    chosen = np.take_along_axis(logits, tokens[:, None], axis=1)[:, 0]
    return np.asarray(np.logaddexp.reduce(logits, axis=1) - chosen)


def texts_with_logits(rng: np.random.Generator) -> list[Case]:
    """The fourth has logits that overflow `np.exp`, and the last a chance that is all but 0."""
    cases: list[Case] = [
        {"logits": rng.normal(centre, 3, (length, size)), "tokens": rng.integers(size, size=length)}
        for length, size, centre in [(7, 12, 0), (2, 5, -100), (6, 6, 0), (9, 4, 900)]
    ]
    return [*cases, {"logits": np.array([[_LARGEST_LOSS, 0], [0, 1]]), "tokens": np.array([0, 1])}]


def bits(ahead: int, codes: int) -> float:
    return math.log2(codes) - math.log2(ahead + 1)


def ranked_canaries(rng: np.random.Generator) -> list[Case]:
    decoys = rng.normal(14, 2, int(rng.integers(20, 200)))
    canaries = [rng.uniform(12, 16), decoys.min() - 1, decoys.max() + 1, decoys[0]]
    cases: list[Case] = [{"canary_loss": float(loss), "decoy_losses": decoys} for loss in canaries]
    return [
        *cases,
        {"canary_loss": 3.0, "decoy_losses": np.full(15, 3.0)},
        {"canary_loss": 0.0, "decoy_losses": np.linspace(20, 1, 70_000)},
    ]


def best_codes(
    next_losses: Mapping[Code, np.ndarray],
    length: int,
    width: int,
    judge: Callable[[list[float]], float] = sum,
) -> list[Code]:
    """Beam search, in which `judge` turns a beginning's losses into the number to be kept low."""
    kept: list[tuple[Code, list[float]]] = [((), [])]
    for _ in range(length):
        longer = [
            ((*code, digit), [*losses, loss])
            for code, losses in kept
            for digit, loss in enumerate(next_losses[code].tolist())
        ]
        kept = heapq.nsmallest(width, longer, key=lambda pair: judge(pair[1]))
    return [code for code, _ in kept]


def _tree(rng: np.random.Generator, digits: int, length: int) -> dict[Code, np.ndarray]:
    beginnings = (b for n in range(length) for b in itertools.product(range(digits), repeat=n))
    return {beginning: -np.log(rng.dirichlet(np.ones(digits))) for beginning in beginnings}


def searches(rng: np.random.Generator) -> list[Case]:
    shapes = [
        (10, 2, 4),
        (4, 4, 3),
        (3, 5, 2),
        (3, 4, 1),
        (2, 5, 5),
        (5, 1, 2),
        (26, 2, 120),
        (2, 8, 3),
        (8, 4, 900),
    ]
    cases: list[Case] = [
        {"next_losses": _tree(rng, digits, length), "length": length, "width": width}
        for digits, length, width in shapes
    ]
    # The best code of all begins with the worst digit, so only a search of everything finds it.
    chances = {(): [0.36, 0.34, 0.3], (0,): [0.4, 0.35, 0.25], (1,): [0.45, 0.3, 0.25]}
    trap = {code: -np.log(row) for code, row in (chances | {(2,): [0.9, 0.06, 0.04]}).items()}
    return [*cases, {"next_losses": trap, "length": 2, "width": 2}]


def means(losses: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([text.mean() for text in losses])


def _losses(rng: np.random.Generator) -> list[np.ndarray]:
    return [rng.exponential(2, length) for length in (1, 3, 6, 10, 17, 29)]


def paired_losses(rng: np.random.Generator) -> list[Case]:
    return [{"target_losses": _losses(rng), "reference_losses": _losses(rng)}]


def worst_means(losses: Sequence[np.ndarray], percent: int) -> np.ndarray:
    worst = (heapq.nlargest(len(text) * percent // 100 or 1, text) for text in losses)
    return np.array([np.mean(tokens) for tokens in worst])


def losses_and_percents(rng: np.random.Generator) -> list[Case]:
    return [{"losses": _losses(rng), "percent": int(p)} for p in (rng.integers(40, 70), 33, 5, 100)]


def group_limit(possibilities: int, copies: int, epsilon: float, delta: float) -> float:
    """Group privacy in closed form."""
    growth = np.exp(min(copies * epsilon, 500))
    deltas = (growth - 1) / math.expm1(epsilon) if epsilon else copies
    return float(min(1, growth / possibilities + delta * deltas))


def secrets(rng: np.random.Generator) -> list[Case]:
    # Its first steps are so small that a loop could take them for the end.
    long_secret = {"possibilities": 10**18, "copies": 30, "epsilon": 1.0, "delta": 0.0}
    usual: list[Case] = [
        {
            "possibilities": 10 ** int(rng.integers(5, 9)),
            "copies": copies,
            "epsilon": round(rng.uniform(0.4, 1.5), 2),
            "delta": delta,
        }
        for copies, delta in [(2, 1e-5), (5, 1e-6), (0, 1e-5), (4, 0.0), (60, 1e-5), (5000, 1e-6)]
    ]
    # The bound is still just under 1, so any shortcut to 1 comes too soon.
    nearly_out = [long_secret | {"copies": n, "epsilon": 41.44 / n} for n in (1, 40, 4000)]
    return [*usual, long_secret, *nearly_out]
