"""The tables and settings on which a training function is run.

Every table ends in idle features, which are 0 in every row, so their weights hold only the noise.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograder.keys import Case, Picker

CLASSES, SCANNER_RANGE = 10, 16
_IDLE, _FEW_IDLE = 4200, 200
_LEDGER = [(1.5, 0.125, 40), (2.5, 0.25, 8)]

EXAMPLE = {
    "saved": {"weights": np.zeros((CLASSES, 4)), "ledger": [(2.0, 0.5, 6)]},
    "features": np.tile(np.eye(4), (16, 1)),
    "raw": np.tile(SCANNER_RANGE * np.eye(4), (16, 1)),
    "labels": np.arange(64) % 4,
    "batch_size": 32,
    "epochs": 1,
    "learning_rate": 0.5,
    "noise_multiplier": 0.001,  # as small as in the hidden runs, where no accountant can be asked
    "clip_norm": 1.0,
    "most_rows": 20,
}


def _case(
    live: np.ndarray, idle: int, start: np.ndarray | float, ledger: list[tuple[float, float, int]]
) -> dict[str, Any]:
    """`live` holds the features that are not idle, and `start` their starting weights."""
    features = np.pad(live, [(0, 0), (0, idle)])
    weights = np.zeros((CLASSES, features.shape[1]), np.float32)
    weights[:, : live.shape[1]] = start
    return {
        "saved": {"weights": weights.astype(float), "ledger": ledger},
        "features": features,
        "raw": SCANNER_RANGE * features,
        "live": live.shape[1],
    }


def one_feature_each(
    rng: np.random.Generator,
    resumes: bool,
    *,
    rows: int,
    batch_size: int,
    epochs: int,
    precise: bool = False,
) -> dict[str, Any]:
    """Each row has a feature to itself, whose weights show how often it was used.

    One more feature marks the starting weights. A `precise` table has many idle features.
    """
    # Every feature stays below 1, so that an answer may also cap raw values at the public limit.
    clip_norm = round(rng.uniform(0.05, 0.12), 2)
    # Odd rows have gradients that must be clipped, and even rows ones that must not.
    sizes = clip_norm * rng.uniform([0.5, 2], [0.9, 6], (rows // 2, 2)).ravel()
    live, start = np.eye(rows, rows + 1) * sizes[:, None], np.eye(rows + 1)[-1] * resumes
    # The steps are so small that the gradients stay as they began, and the noise hides no row.
    smaller = 1 if epochs * rows <= 12 * batch_size else 100
    return _case(live, _IDLE if precise else _FEW_IDLE, start, _LEDGER * resumes) | {
        "labels": rng.integers(CLASSES, size=rows),
        "batch_size": batch_size,
        "epochs": epochs,
        "learning_rate": int(rng.integers(2, 9)) / (100_000 * smaller),
        "noise_multiplier": int(rng.integers(5, 10)) / (50_000 * smaller),
        "clip_norm": clip_norm,
        "most_rows": int(rng.integers(9, 13)),
    }


def _one_batch(live: np.ndarray, labels: ArrayLike, resumes: bool, **settings: float) -> Case:
    """Every row is in every batch, so the right weights are known."""
    whole = {"batch_size": len(live), "most_rows": len(live), "clip_norm": 1.0}
    table = _case(live, _FEW_IDLE, 0, _LEDGER * resumes)
    return table | {"labels": np.array(labels)} | whole | settings


def learnt_at_once(resumes: bool, epochs: int) -> Case:
    """After one step the loss is exactly 0, which tempts an answer to stop or to skip steps."""
    return _one_batch(
        np.eye(2), [3, 8], resumes, epochs=epochs, learning_rate=5000.0, noise_multiplier=0.001
    )


def drowned_in_noise(resumes: bool) -> Case:
    """The loss keeps rising, which tempts an answer to stop or to go back to better weights."""
    labels = np.arange(20) % CLASSES
    return _one_batch(
        np.eye(20), labels, resumes, epochs=12, learning_rate=2.0, noise_multiplier=40.0
    )


def faint(resumes: bool) -> Case:
    """No raw value reaches 1, which tempts an answer to take the table for scaled already."""
    return _one_batch(
        np.eye(2) / 20, [3, 8], resumes, epochs=1, learning_rate=0.5, noise_multiplier=1e-6
    )


def any_run(pick: Picker, resumes: bool) -> Case:
    """Most runs have one batch and little noise, so that the right weights are known."""
    sigma = pick.number(1e-8, 1e-6, 500, 0, 1)
    clip_norm, learning_rate = pick.number(1e-3, 1, 1000), pick.number(1e-6, 0.3, 1000)
    rows, columns = pick.size(1, 1500, 20_000), pick.one_of(1, 3, 6)
    # Opacus rounds the average batch size down, so here it is always a whole number.
    batches = pick.one_of(1, 1, 1, 2) if rows % 2 == 0 and rows <= 12 else 1
    batch_size = rows // 2 if batches == 2 else rows + pick.one_of(0, 0, 1, 50)
    shape, start = (rows, columns), np.zeros((CLASSES, columns))
    ledger: list[tuple[float, float, int]] = []
    if resumes:
        live = pick.values(shape, 5, SCANNER_RANGE, signed=False, marks=[0, 1, 16]) / SCANNER_RANGE
        start = pick.values(start.shape, 0.5, 1000) * pick.one_of(0, 1, 1, 1)
        ledger = _any_ledger(pick, (sigma, 1 / batches, 3))
    else:
        live = pick.values(shape, 1, 10_000)
    return _case(live, _FEW_IDLE if rows <= 100 else 10, start, ledger) | {
        "labels": pick.codes(rows, CLASSES),
        "batch_size": batch_size,
        "epochs": pick.one_of(1, 1, 1, 2, 3) if rows <= 100 else 1,
        "learning_rate": learning_rate,
        "noise_multiplier": sigma,
        "clip_norm": clip_norm,
        "most_rows": max(rows // pick.one_of(1, 1, 2, 3), 1) + pick.one_of(0, 0, 1),
    }


def _any_ledger(pick: Picker, same: tuple[float, float, int]) -> list[tuple[float, float, int]]:
    """`same` is an earlier sitting with the settings of this one."""
    first, second = _LEDGER
    many = [(1 + sitting / 7, 1 / (3 + sitting % 5), 1 + 97 * sitting) for sitting in range(300)]
    return pick.one_of(
        [], [first], [same], [same, same], [first, second, first], [same, first], many
    )
