"""The exact probabilities of 2d's mechanisms, and the inputs that they are tried on."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit

from autograder.keys import Case, Plain, Sampler, as_floats, counts_fit, flaw, tape_of
from dp_lib.mechanisms import exponential_probabilities


def chances_at(scores: np.ndarray, rate: float) -> np.ndarray:
    """Proportional to exp(rate · score)."""
    return exponential_probabilities(scores, sensitivity=1, epsilon=2 * rate)


def small_scores(rng: np.random.Generator) -> list[Case]:
    return [
        {"scores": rng.integers(0, 40, 6), "sensitivity": 1, "epsilon": 0.3},
        {"scores": rng.uniform(-200, 200, 4).round(1), "sensitivity": 50, "epsilon": 2.0},
        {"scores": np.array([7.0]), "sensitivity": 2, "epsilon": 1.0},
        {"scores": np.zeros(3, int), "sensitivity": 1, "epsilon": 1.0},
        {"scores": np.array([-3, 4, 4, 0]), "sensitivity": 3, "epsilon": 0.001},
        {"scores": np.array([0.0, 0.3, 0.05]), "sensitivity": 0.25, "epsilon": 15.0},
        {"scores": np.arange(500) % 37, "sensitivity": 1, "epsilon": 0.5},
        # Every weight is tiny, as with the scores of a median.
        {"scores": np.array([-60, -58, -64]), "sensitivity": 1, "epsilon": 1.0},
    ]


def huge_scores(rng: np.random.Generator) -> list[Case]:
    close = rng.integers(0, 9, 4).astype(float)
    return [
        {"scores": close + 3e6, "sensitivity": 1, "epsilon": 0.5},
        {"scores": close - 3e6, "sensitivity": 2, "epsilon": 3.0},
        {"scores": np.append(close, [-2e6, -5000]), "sensitivity": 0.5, "epsilon": 1.0},
        {"scores": np.array([-4e5]), "sensitivity": 1, "epsilon": 1.0},
        {"scores": np.array([9000, 9000, 0]), "sensitivity": 3, "epsilon": 1},
        {"scores": np.array([0.0, 1.0, 0.99]), "sensitivity": 0.01, "epsilon": 40.0},
        {"scores": np.arange(500.0), "sensitivity": 20, "epsilon": 0.001},
    ]


def unshifted_logs(scores: np.ndarray, sensitivity: float, epsilon: float) -> np.ndarray:
    weights = np.exp(epsilon * scores / (2 * sensitivity))
    return np.asarray(np.log(weights / weights.sum()))


def ticks_of(counts: Plain) -> np.ndarray:
    """A table whose columns add up to these counts."""
    return np.asarray(np.arange(max(counts))[:, None] < np.array(counts), int)


def winners_ticks(output: Plain, case: Case) -> Plain:
    index = as_floats(output)
    if index is None or index.ndim or index not in np.arange(case["ticks"].shape[1]):
        return output
    return f"a column with {'a tick' if case['ticks'][:, int(index)].any() else 'no ticks'}"


def winning_chances(ticks: np.ndarray, scale: float) -> np.ndarray:
    """Integrate each noisy count's density times the chance that the rest are lower."""
    counts = ticks.sum(axis=0)[:, None] / scale
    gaps = np.arange(counts.min() - 25, counts.max() + 25, 0.005) - counts
    density = np.exp(-np.abs(gaps)) / 2
    below = np.where(gaps < 0, density, 1 - density)
    wins = (density / below * below.prod(axis=0)).sum(axis=1)
    return np.asarray(wins / wins.sum())


def median_chances(
    values: np.ndarray, candidates: np.ndarray, epsilon: float, rate: float = 0.5, ties: int = 0
) -> dict[float, float]:
    gaps = values[:, None] - candidates
    imbalance = np.abs(np.where(gaps == 0, ties, np.sign(gaps)).sum(axis=0))
    chances = chances_at(-imbalance * rate, epsilon)
    return dict(zip(candidates.tolist(), chances, strict=True))


def surveys(rng: np.random.Generator) -> list[Case]:
    """Few yeses give an estimate below 0, and many give one above 1."""
    sizes = [(200, 0.6, 2.0), (15, 0.5, 0.7), (100, 0.1, 0.2), (12_000, 0.4, 0.001)]
    ends = [(1, 0, 1.0), (1, 1, 1.0), (30, 1, 0.5), (30, 0, 15.0)]
    return [
        {"reports": rng.random(size) < share, "epsilon": epsilon}
        for size, share, epsilon in sizes + ends
    ]


def debiased(reports: np.ndarray, epsilon: float) -> float:
    return float(0.5 + (reports.mean() - 0.5) / math.tanh(epsilon / 2))


def bit_chances(answer: int, k: int, p: float, q: float) -> dict[tuple[int, ...], float]:
    ones = np.where(np.arange(k) == answer, p, q)
    return {
        bits: float(np.where(bits, ones, 1 - ones).prod()) for bits in product([0, 1], repeat=k)
    }


def unary_chances(answer: int, k: int, epsilon: float) -> dict[tuple[int, ...], float]:
    return bit_chances(answer, k, 0.5, expit(-epsilon))


@dataclass(frozen=True)
class EachBit:
    """Exact binomial tests of a unary report's two chances, p and q."""

    answer: int
    k: int
    epsilon: float
    draws: int

    def run(self, sampler: Sampler) -> None:
        case = {"answer": self.answer, "k": self.k, "epsilon": self.epsilon}
        ones = sampler.numbers(case, self.draws, (self.k,)) == 1
        for name, bits, chance in [
            ("the answer's own place", ones[:, self.answer], 0.5),
            ("the other places", np.delete(ones, self.answer, axis=1), expit(-self.epsilon)),
        ]:
            if not counts_fit(bits.sum(), bits.size, chance, sampler.alpha / 2):
                raise flaw(
                    f"A 1 comes up too {'often' if bits.mean() > chance else 'seldom'} in {name}.",
                    f"Its share is {bits.mean():.1%}, and should be {chance:.1%}. "
                    f"{sampler.form.the_call(case)}",
                )


class NearlyFairCoin:
    """At a tiny ε, q is too near 1/2 for samples to show a floor on ε, so its edge is read.

    With every draw at one value, a bit turns over at q, or at 1 − q. An answer that does so at
    the larger ε must do the same at the tiny one.
    """

    def run(self, sampler: Sampler) -> None:
        cases = [{"answer": 0, "k": 2, "epsilon": epsilon} for epsilon in (1.0, 0.01, 4e-6)]
        margin = cases[-1]["epsilon"] / 8
        jobs = [
            (case, tape_of(sampler.rng, np.full(8, expit(side * case["epsilon"]) + step)))
            for case in cases
            for side in (-1, 1)
            for step in (-margin, margin)
        ]
        runs = sampler.play(jobs)
        reports = as_floats([run.output for run in runs])
        if reports is None or reports.shape != (len(jobs), 2) or any(run.opaque for run in runs):
            return
        usual, small, tiny = reports[:, 1].reshape(len(cases), -1).tolist()
        if usual == small != tiny and usual in ([1, 0, 0, 0], [0, 0, 0, 1]):
            # Coins that are not from the tape could have fallen so by luck.
            again = as_floats([run.output for run in sampler.play(jobs * 10)])
            if again is not None and np.array_equal(again, np.tile(reports, (10, 1))):
                raise flaw(
                    "At a tiny ε, a 1 has the wrong chance in the other places. Look for a floor "
                    "on ε, or for rounding.",
                    sampler.form.the_call(cases[-1]),
                )
