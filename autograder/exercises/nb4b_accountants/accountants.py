"""Models, inputs and verifiers for the exercises that build privacy accountants."""

import math
import re
from collections.abc import Sequence

import numpy as np
from scipy import special

from autograder.keys import (
    AnswerFailed,
    Case,
    Mistake,
    arrays,
    show,
    varied,
)
from dp_lib import dpsgd_epsilon, dpsgd_noise_multiplier
from dp_lib.accounting import advanced_composition_epsilon

_MOST_SIGMA = 1e9  # The accountant takes none larger.
_TINY_BUDGET = 1e-5
Releases = Sequence[tuple[float, float, int]]


def advanced(epsilon: float, k: int, slack: float = 1e-5) -> float:
    return advanced_composition_epsilon(epsilon=epsilon, steps=k, slack=slack) if k else 0.0


def spread(epsilon: float, k: int, slack: float = 1e-5) -> float:
    return epsilon * math.sqrt(-2 * k * math.log(slack))


def plans_of_pure_steps(rng: np.random.Generator) -> list[Case]:
    return [
        *(
            {
                "epsilon": round(rng.uniform(low, 2 * low), 3),
                "k": int(rng.integers(k, 2 * k)),
                "slack": slack,
            }
            for low, k, slack in [(0.01, 5000, 1e-9), (0.2, 3, 1e-6), (1, 40, 1e-3)]
        ),
        {"epsilon": 1, "k": 1, "slack": 0.01},
    ]


def composed_curve(releases: Releases, orders: np.ndarray) -> np.ndarray:
    """The Gaussian's curve is α·ρ, where ρ is its zCDP parameter."""
    rho = sum(times * (size / std) ** 2 / 2 for size, std, times in releases)
    return np.asarray(orders * rho)


def pipelines(rng: np.random.Generator) -> list[Case]:
    releases = [
        (size, round(size * rng.uniform(2, 20), 1), int(rng.integers(2, 50)))
        for size in (1, 0.5, 120)
    ]
    return [
        {"releases": releases, "orders": np.array([1.5, 2, 4.25, 32])},
        {"releases": releases[2:], "orders": np.array([3.0])},
        {"releases": [(1, 10, 25)], "orders": np.array([2, 3, 256])},
        {"releases": [(1, 3, 1), (1, 3, 1), (2, 3, 4)], "orders": np.array([8, 2])},
        {"releases": [(0.01, 20, 1)], "orders": np.array([1.01, 1000])},
        {"releases": [(10**5, 10**6, 10**6)], "orders": np.array([2, 64])},
        {"releases": [], "orders": np.array([2.0, 8.0])},
    ]


def each_epsilon(orders: np.ndarray, curve: np.ndarray, delta: float) -> np.ndarray:
    return np.asarray(curve - np.log(delta * orders) / (orders - 1) + np.log1p(-1 / orders))


def curves(rng: np.random.Generator) -> list[Case]:
    """The best order is in the middle, at the end, and at the start."""
    orders = np.array([1.5, 2, 3, 5, 8, 16, 32, 64])
    return [
        *(
            {
                "orders": orders,
                "curve": (orders * slope * rng.uniform(1, 2)).round(6),
                "delta": delta,
            }
            for slope, delta in [(0.1, 1e-6), (0.001, 1e-9), (50, 1e-3)]
        ),
        arrays(orders=[2], curve=[1], delta=0.01),
        arrays(orders=[8, 2, 4], curve=[8, 2, 4], delta=1e-5),
        arrays(orders=[1.01, 2], curve=[1, 10**5], delta=0.001),
        arrays(orders=[2, 10**7], curve=[2e-12, 1e-5], delta=1e-15),
        # The term for δ is negative at an order above 1/δ.
        arrays(orders=[2, 200], curve=[0.1, 0.1], delta=0.1),
    ]


def step_rdp(q: float, sigma: float, order: int, terms: slice = slice(None)) -> float:
    j = np.arange(order + 1)[terms]
    logs = np.log(special.comb(order, j)) + (order - j) * math.log1p(-q) + j * math.log(q)
    return float(special.logsumexp(logs + (j * j - j) / (2 * sigma**2)) / (order - 1))


def overflowing_rdp(q: float, sigma: float, order: int) -> float:
    j = np.arange(order + 1)
    terms = (
        special.comb(order, j)
        * (1 - q) ** (order - j)
        * q**j
        * np.exp((j * j - j) / (2 * sigma**2))
    )
    return float(np.log(terms.sum()) / (order - 1))


def sampled_steps(rng: np.random.Generator) -> list[Case]:
    return [
        *(
            {
                "q": round(q * rng.uniform(1, 2), 4),
                "sigma": round(sigma * rng.uniform(1, 1.2), 2),
                "order": order,
            }
            for q, sigma, order in [(0.01, 2, 7), (0.4, 5, 20), (0.002, 0.7, 256), (0.003, 6, 200)]
        ),
        *varied({"q": 0.5, "sigma": 1, "order": 2}, order=(2, 3), q=(0.99995, 1 - 1e-9)),
    ]


def summed_losses(
    losses: np.ndarray, masses: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """By the Fourier transform, under which convolving is multiplying."""
    size = steps * (len(masses) - 1) + 1
    total = np.fft.irfft(np.fft.rfft(masses, size) ** steps, size)
    return steps * losses[0] + (losses[1] - losses[0]) * np.arange(size), np.abs(total).round(14)


def grids_to_compose(rng: np.random.Generator) -> list[Case]:
    """The grids are fixed, so that luck never decides what rounding does to an answer."""
    grids = [([-0.4, -0.1, 0.2], 1), ([-0.3, -0.1, 0.1, 0.3, 0.5], 7), ([-0.2, -0.1, 0, 0.1], 19)]
    return [
        *(
            {
                "losses": np.array(grid),
                "masses": rng.dirichlet(np.full(len(grid), 5)),
                "steps": steps,
            }
            for grid, steps in grids
        ),
        *varied(
            arrays(losses=[-1, 2], masses=[0.25, 0.75], steps=3),
            steps=(1, 4, 64),
            losses=(np.array([0.0001, 0.0002]), np.array([-0.25, 40])),
        ),
        arrays(losses=[0, 1, 2, 3], masses=[0.5, 0, 0, 0.5], steps=2),
        arrays(losses=[-1, 1], masses=[1e-5, 1 - 1e-5], steps=2),
        # The masses at both ends underflow to 0.
        arrays(losses=[-1, 0, 1], masses=[1e-5, 0.99998, 1e-5], steps=70),
    ]


def loss_distribution(rng: np.random.Generator, size: int) -> Case:
    """A true one: the masses under Q, which are these times e^(−loss), also sum to 1."""
    masses = rng.dirichlet(np.full(size, 5))
    losses = rng.uniform(0.2, 0.5) * np.arange(size)
    return {"losses": losses + math.log(masses @ np.exp(-losses)), "masses": masses}


def hockey_stick(losses: np.ndarray, masses: np.ndarray, epsilon: float) -> float:
    under_q = masses * np.exp(-losses)
    return float(np.maximum(masses - math.exp(epsilon) * under_q, 0).sum())


def outgrows_the_accountant(error: str, epsilon: float) -> bool:
    """The prompt sets no upper limit, so a fast search may rightly step past the accountant's."""
    refused = re.search(r"multiplier must lie .+?, not (?:np\.\w+\()?(\d+\.?\d*(e\+\d+)?)", error)
    return bool(epsilon == _TINY_BUDGET and refused and float(refused[1]) > _MOST_SIGMA)


def meets_the_budget(output: float, q: float, steps: int, epsilon: float, delta: float) -> None:
    def overspends(sigma: float) -> bool:
        # The prompt says that 0.5 is too small, and the accountant refuses some smaller values.
        if sigma <= 0.5:
            return True
        spent = dpsgd_epsilon(sample_rate=q, noise_multiplier=sigma, steps=steps, delta=delta)
        return spent > epsilon * (1 + 1e-9)

    if not math.isfinite(output):
        raise AnswerFailed("`calibrate` should return a finite number.")
    if output <= _MOST_SIGMA and not overspends(output) and overspends(output / 1.01):
        return
    least = dpsgd_noise_multiplier(sample_rate=q, steps=steps, epsilon=epsilon, delta=delta)
    if output > 1.005 * least:
        name = "Stops the search too early"
        message = "That σ is safe, but over 1% more than is needed. Narrow the gap further."
    elif output < 0.98 * least:
        name = "Puts a limit on σ"
        message = (
            "That σ overspends by a wide margin. Was the upper end of your search ever shown to be "
            "enough, for the arguments just as they were given?"
        )
    else:
        name = "Returns the end that overspends"
        message = (
            "That σ is close, but overspends slightly. Return a value that the accountant has "
            "approved."
        )
    raise Mistake(None, message, name).failure(
        f"It returned {show(output)}.", detail=f"The least σ is about {show(least)}."
    )


def budgets(rng: np.random.Generator) -> list[Case]:
    """Their answers run from under 1 to nearly 10⁸. Unsampled runs keep it quick.

    The second largest is under 3·10⁴, whose square the accountant still takes.
    """
    plans = [
        (1, 1, 8, 1e-6),
        (1, 1, 9.99, 1e-5),  # Here and on the next two lines, 0.01 is over 1% of σ.
        (1, 1, 9.58, 1e-5),
        (1, 1, 9.76, 1e-5),
        (0.5, 4, 3, 1e-3),
        (0.01, 3000, 2, 1e-8),
        (1, 10**4, 0.02, 1e-6),
        (1, 10**6, _TINY_BUDGET, 1e-6),
        (0.5, 4, round(rng.uniform(4, 9), 3), 1e-6),
    ]
    return [dict(zip(("q", "steps", "epsilon", "delta"), plan, strict=True)) for plan in plans]
