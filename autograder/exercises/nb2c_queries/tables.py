"""The awkward tables that 2c's queries are tried on, and their exact answers."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import product

import numpy as np

from autograder.exercises.long_ids import LONG_IDS
from autograder.keys import Case, Flaw, Formula, Plain, Sampler, is_sequence, show
from dp_lib.datasets import HEALTH_CATEGORIES, load_health

LEVELS = HEALTH_CATEGORIES["general_health"]
_health = load_health()
_TWINS: dict[str, Callable[[str], tuple[str, str]]] = {
    "in their capitals": lambda job: (job, job.title()),
    "in their spaces": lambda job: (job, f"{job} "),
    "in their last letter": lambda job: (job * 60 + "a", job * 60 + "b"),
}


def columns_with_outliers(rng: np.random.Generator) -> list[Case]:
    """Either bound may be the larger in size, and a column need not reach its bounds."""
    return [
        {
            "values": np.append(rng.uniform(18, 38, 6).round(1), [0, 4, 900]),
            "lower": 15,
            "upper": 45,
            "epsilon": 0.5,
        },
        {
            "values": np.append(rng.uniform(-9, 9, 5).round(1), [-700]),
            "lower": -30,
            "upper": 10,
            "epsilon": 2.0,
        },
        {"values": rng.uniform(0, 2, 4).round(1), "lower": -4, "upper": 8, "epsilon": 3.0},
        {"values": np.array([-2.5]), "lower": -6, "upper": -1, "epsilon": 0.75},
        # Integers, whose type cannot hold either bound.
        {"values": np.array([0, 0, 2, 9]), "lower": 0.5, "upper": 4.5, "epsilon": 4.0},
    ]


def mean_recipe(
    sum_noise: float = 1, count_noise: float = 1, clamp: bool = True, shared: bool = False
) -> Formula:
    """A simulation of the centred mean, with each noise at this multiple of its right scale."""

    def simulate(
        values: np.ndarray,
        lower: float,
        upper: float,
        epsilon: float,
        rng: np.random.Generator,
        runs: int,
    ) -> np.ndarray:
        middle, (first, second) = (lower + upper) / 2, rng.laplace(size=(2, runs)) / epsilon
        second = first if shared else second
        total = np.sum(values.clip(lower, upper) - middle) + sum_noise * (upper - lower) * first
        means = middle + total / np.maximum(len(values) + count_noise * 2 * second, 1)
        return np.asarray(means.clip(lower, upper) if clamp else means)

    return simulate


def columns_to_bin(rng: np.random.Generator) -> list[Case]:
    """With values beyond the edges, values on inner and outer ones, and empty bins."""
    return [
        # Short enough for a message to show every value.
        {
            "values": np.array([3, 10, 25, 28, 60, 86.0]),
            "edges": np.array([10, 25, 30, 60.0]),
            "epsilon": 1.0,
        },
        {
            "values": np.append(rng.uniform(19, 29, 20).round(1), [3, 10, 25, 60, 86] * 5),
            "edges": np.array([10, 18.5, 25, 30, 35, 40, 60]),
            "epsilon": 2.0,
        },
        {
            "values": rng.integers(20, 51, 30) * 1.0,
            "edges": np.arange(0, 101, 10.0),
            "epsilon": 0.25,
        },
        # Fractions beside whole edges, on both sides of 0.
        {"values": np.array([-2.5, -0.5, 1.5]), "edges": np.arange(-4, 5, 2), "epsilon": 3.0},
        # Just short of an edge, where any slack changes the bin.
        {"values": np.array([1, 3]) - 1e-10, "edges": np.array([0, 1, 3, 4.0]), "epsilon": 3.0},
    ]


def bin_counts(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.bincount(np.digitize(values, edges[1:-1]), minlength=len(edges) - 1)


def people(*answers: tuple[str, bool]) -> np.ndarray:
    """A table with the survey's columns, made up of these (general health, diabetes) pairs."""
    table = np.zeros(len(answers), _health.dtype)
    for row, (level, diabetes) in zip(table, answers, strict=True):
        row["general_health"], row["diabetes"] = level, diabetes
    return table


def surveys(rng: np.random.Generator) -> list[Case]:
    return [
        {"table": rng.choice(_health, 150, replace=False), "epsilon": 0.5},
        {"table": people(*[("good", False)] * 5, ("poor", True)), "epsilon": 2.0},
    ]


def cross_counts(table: np.ndarray) -> np.ndarray:
    cells = Counter(table[["general_health", "diabetes"]].tolist())
    return np.array([[cells[level, False], cells[level, True]] for level in LEVELS])


def key_chances(
    labels: list[str], epsilon: float, threshold: float, noise: float = 1, least_count: float = 0
) -> dict[tuple[str, ...], float]:
    """The chance of each list of keys, with the noise at this multiple of its right scale."""
    passes = {}
    for key, count in sorted(Counter(labels).items()):
        tail = math.exp(-abs(threshold - count) * epsilon / noise) / 2
        passes[key] = (1 - tail if count > threshold else tail) * (count > least_count)
    return {
        tuple(key for key, kept in zip(passes, keeps, strict=True) if kept): math.prod(
            p if kept else 1 - p for p, kept in zip(passes.values(), keeps, strict=True)
        )
        for keeps in product([False, True], repeat=len(passes))
    }


def keys_under_one_draw(
    labels: list[str], epsilon: float, threshold: float
) -> dict[tuple[str, ...], float]:
    """With one shared draw, a key passes only if every commoner key does."""
    counts = Counter(labels)
    ranked = [key for key, _ in counts.most_common()]
    passes = [key_chances([key] * counts[key], epsilon, threshold)[key,] for key in ranked]
    chances = -np.diff([1, *passes, 0])
    return {tuple(sorted(ranked[:size])): chance for size, chance in enumerate(chances)}


def how_many_keys(output: Plain, case: Case) -> str:
    return "every key" if is_sequence(output) and len(output) == len(case["labels"]) else "fewer"


def any_key(output: Plain, case: Case) -> str:
    return "some keys" if is_sequence(output) and len(output) else "no keys"


def any_key_chances(labels: list[str], epsilon: float, threshold: float) -> dict[str, float]:
    """Each label is held by one person."""
    none = key_chances(labels[:1], epsilon, threshold)[()] ** len(labels)
    return {"no keys": none, "some keys": 1 - none}


class Alphabetical:
    """So many keys pass that no other order, such as a set's, is alphabetical by luck."""

    def run(self, sampler: Sampler) -> None:
        jobs = [
            "vet",
            "cook",
            "nurse",
            "actor",
            "pilot",
            "baker",
            "tailor",
            "judge",
            "miner",
            "driver",
            "usher",
            "farmer",
            "banker",
            "bailiff",
            "nursemaid",
            "nursery",
        ]
        case = {"labels": jobs * 3 + jobs[:6], "epsilon": 2.0, "threshold": 1.5}
        for output in sampler.outputs(case, 5):
            keys = [str(key) for key in output] if is_sequence(output) else []
            if set(keys) <= set(jobs) and keys != sorted(set(keys)):
                raise Flaw(
                    "Your keys are not in alphabetical order, once each. Any other order, or a "
                    "repeat, can tell a reader about the rows.",
                    detail=f"{sampler.form.show_call(case)} returned `{show(keys)}`.",
                    misconception="The keys are out of order",
                )
        for how, twin in _TWINS.items():
            self._require_fixed_ties(sampler, [twin(job) for job in jobs[:8]], how)

    def _require_fixed_ties(self, sampler: Sampler, twins: list[tuple[str, str]], how: str) -> None:
        """Capitals may come first or be ignored, but the rows may not decide between twins."""
        ones, others = map(list, zip(*twins, strict=True))
        orders = []
        for first, second in [(ones, others), (others, ones)]:
            case = {"labels": first * 9 + second * 8, "epsilon": 5.0, "threshold": 1.5}
            (output,) = sampler.outputs(case, 1)
            keys = [str(key) for key in output] if is_sequence(output) else []
            if set(keys) != {*ones, *others}:
                return
            orders.append(np.array([keys.index(one) < keys.index(other) for one, other in twins]))
        if (orders[0] != orders[1]).all():
            raise Flaw(
                f"Keys that differ only {how} come out in an order that depends on the rows. Sort "
                "so that no two keys tie, as plain `sorted` does.",
                misconception="The keys are out of order",
            )


def visits(patients: list[int], wards: list[int]) -> np.ndarray:
    return np.array(list(zip(patients, wards, strict=True)), [("patient", int), ("ward", int)])


def visit_logs(rng: np.random.Generator) -> list[Case]:
    """Frequent visitors to several wards, nobody at the limit, a high limit, and long IDs."""
    patients = rng.permutation([17] * 10 + [52] * 9 + [0] * 9 + [90, 4]).tolist()
    return [
        {"log": visits(patients, [1] * 10 + [2] * 10 + [0] * 10), "limit": 2, "epsilon": 4.0},
        {"log": visits([5, 31, 5], [1, 0, 1]), "limit": 6, "epsilon": 0.5},
        {"log": visits([8] * 103, [0, 2] * 50 + [1] * 3), "limit": 100, "epsilon": 20.0},
        {"log": visits(LONG_IDS * 2, [0] * 5 + [1] * 5), "limit": 1, "epsilon": 3.0},
    ]


def most_visits(log: np.ndarray) -> int:
    return max(Counter(log["patient"].tolist()).values())


def first_visits(log: np.ndarray, limit: int) -> np.ndarray:
    by_patient = log[np.argsort(log["patient"], kind="stable")]
    earlier = np.arange(len(log)) - by_patient["patient"].searchsorted(by_patient["patient"])
    return np.bincount(by_patient["ward"][earlier < limit], minlength=3)
