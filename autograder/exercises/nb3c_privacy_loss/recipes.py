"""Recipes for the inputs that the prompts of 3c allow."""

import math

import numpy as np

from autograder.exercises.nb3c_privacy_loss.divergences import P, Q, shuffle_gap
from autograder.keys import Case, Picker


def _pair(pick: Picker, least: float, zeros: bool, most: int = 13_000) -> dict[str, np.ndarray]:
    """Two distributions that are unrelated, or nearly the same."""
    size = pick.size(1, most, 250_000)
    p, other = (pick.chances(size, least=least, zeros=zeros) for _ in range(2))
    share = pick.one_of(1, 1, 1, 1e-3 if size < 20 else 1)
    return {"p": p, "q": share * other + (1 - share) * p}


def pair_with_zeros(pick: Picker) -> Case:
    p, q = _pair(pick, 1e-14, zeros=True).values()
    epsilon = pick.number(1e-7, 0.3, 8, 0)
    return with_losses_near(epsilon, p, q) if epsilon > 5 else {"p": p, "q": q, "epsilon": epsilon}


def steep_pair(pick: Picker) -> Case | None:
    """Only for code that names a number near so large an ε."""
    epsilon = 2 * pick.number(4, 4, 4, reach=[300])
    return with_losses_near(epsilon, P, Q) if epsilon > 8 else None


def with_losses_near(epsilon: float, p: np.ndarray, q: np.ndarray) -> Case:
    """Q gets an output of its own, which raises the loss of each other one by ε."""
    p, q = np.append(p, 0), np.append(q * math.exp(-epsilon), -math.expm1(-epsilon))
    return {"p": p, "q": q, "epsilon": epsilon}


def gaussian(pick: Picker) -> Case:
    sigma, ratio = pick.number(5e-6, 2, 1e7), pick.number(1e-7, 0.5, 1e5, 0)
    if sigma < 2e-3:  # The loss is kept so small that a guard on σ² does not matter.
        ratio = 100 * sigma**2
    return {"sensitivity": float(sigma * ratio), "sigma": sigma}


def loss_distribution(pick: Picker) -> Case:
    """Raising every loss only gives Q an output of its own."""
    p, q = _pair(pick, 1e-14, zeros=True, most=5000).values()
    with np.errstate(divide="ignore"):
        losses = np.log(p[p > 0] / q[p > 0])
    epsilons = pick.values(pick.width(1, 100, 5000), 0.5, 30, signed=False, integers=True)
    rise = pick.one_of(0, 1) * pick.whole(1, 2, 300)
    return {"losses": losses + rise, "chances": p[p > 0], "epsilons": epsilons + rise}


def pair_and_order(pick: Picker) -> Case:
    """An order near 1 magnifies round-off, of which a long sum has more."""
    pair = _pair(pick, pick.one_of(1e-14, 1e-14, 1e-60), zeros=False)
    return {**pair, "alpha": 1 + pick.number(2e-5 if len(pair["p"]) < 20 else 0.1, 3, 999)}


def guarantee(pick: Picker) -> Case:
    """Some rates lie beside the corner where the two floors cross, or where the floor ends."""
    fpr = pick.number(1e-14, 0.2, 1, 0, 0.999)
    epsilon, delta = pick.number(1e-7, 1, 60, 0), pick.number(1e-11, 0.01, 0.9999, 0)
    corner = (1 - delta) / (1 + math.exp(epsilon))
    near = [float(f"{corner * times:.6g}") for times in (0.5, 1 - delta / 2, 1 + delta / 2)]
    fpr = pick.one_of(fpr, fpr, fpr, *near, max(1 - 2 * delta, 0))
    return {"fpr": fpr, "epsilon": epsilon, "delta": delta}


def pair_and_rate(pick: Picker) -> Case:
    return {**_pair(pick, 1e-13, zeros=False, most=3000), "fpr": pick.number(1e-13, 0.3, 1, 0)}


def shuffled_pass(pick: Picker) -> Case | None:
    """The threshold is near a mean, or near where the largest of the other batches will be."""
    sigma, batches = pick.number(2e-5, 0.7, 1e7), pick.whole(1, 30, 2_000_000)
    epsilon, largest = pick.number(1e-6, 1, 200, 0), round(math.sqrt(2 * math.log(batches)), 1)
    threshold = pick.one_of(0, 1, 2) + sigma * pick.one_of(-1, 0.5, 2, 4.5, *[largest] * 3)
    # A power of a chance near 1 has this much round-off, which has to be within the tolerance.
    round_off = 1e-15 * batches * math.exp(epsilon)
    if round_off > 1e-10 + 1e-6 * abs(shuffle_gap(threshold, batches - 1, sigma, epsilon)):
        return None
    return {"threshold": threshold, "batches": batches, "sigma": sigma, "epsilon": epsilon}
