"""Recipes for the inputs that the prompts of 5e allow."""

import numpy as np

from autograder.exercises.nb5e_language_models.formulas import Code
from autograder.keys import Case, Picker

_MOST_EXTENSIONS = 3000  # in one beam search, which keeps it quick
_LARGEST_TOTAL = 700  # An answer may multiply chances, which must not round to 0.


def text_with_logits(pick: Picker) -> Case:
    """Logits may be huge, but no token is so unlikely that its chance rounds to 0."""
    length, kinds = pick.size(2, 3000), pick.width(2, 10_000)
    logits = pick.values((length, kinds), 3, 100, integers=True) + pick.one_of(0, 0, 900, -10_000)
    return {"logits": logits, "tokens": pick.codes(length, kinds)}


def ranked_canary(pick: Picker) -> Case:
    losses = pick.values(1 + pick.size(1, 20_000), 14, 1e4, signed=False)
    canary = pick.rng.integers(len(losses))
    return {"canary_loss": float(losses[canary]), "decoy_losses": np.delete(losses, canary)}


def beam(pick: Picker) -> Case | None:
    """Chances from nearly even to all but certain, for only the beginnings that a search keeps."""
    digits, width = pick.width(2, 300), pick.whole(1, 4, 400)
    length = min(pick.size(1, 120), max(2, _MOST_EXTENSIONS // (digits * width)))
    width, spread = min(width, digits**length), pick.number(1e-6, 2, 100)
    next_losses: dict[Code, np.ndarray] = {}
    kept: list[Code] = [()]
    totals = np.zeros(1)
    for _ in range(length):
        logits = pick.rng.normal(0, spread, (len(kept), digits))
        losses = np.logaddexp.reduce(logits, axis=1, keepdims=True) - logits
        next_losses |= zip(kept, losses, strict=True)
        longer = (totals[:, None] + losses).ravel()
        best = np.argsort(longer)[:width].tolist()
        kept, totals = [(*kept[at // digits], at % digits) for at in best], longer[best]
    if totals.max() > _LARGEST_TOTAL:
        return None
    return {"next_losses": next_losses, "length": length, "width": width}


def _texts(pick: Picker) -> list[np.ndarray]:
    lengths = pick.rng.integers(1, 20, pick.width(1, 300))
    lengths[-1] = pick.size(1, 3000)
    lengths[0] = pick.one_of(lengths[0], lengths[0], 100)
    return _losses(pick, lengths)


def _losses(pick: Picker, lengths: np.ndarray) -> list[np.ndarray]:
    losses = pick.values(lengths.sum(), 3, 1000, signed=False, integers=True)
    return np.split(losses, lengths.cumsum()[:-1])


def paired_losses(pick: Picker) -> Case:
    texts = _texts(pick)
    return {
        "target_losses": texts,
        "reference_losses": _losses(pick, np.array([len(text) for text in texts])),
    }


def losses_and_percent(pick: Picker) -> Case:
    """In floats, 29% and 57% of 100 fall just short of a whole number."""
    return {"losses": _texts(pick), "percent": pick.whole(1, 20, 100, 29, 57)}


def secret(pick: Picker) -> Case:
    copies = pick.size(0, 5000, 100_000)
    share = (
        max(1 / copies, 1e-4) if copies > 12 else 1
    )  # Or the bound is 1 long before the last copy.
    return {
        "possibilities": pick.whole(1, 10**6, 10**18),
        "copies": copies,
        "epsilon": pick.number(1e-4, 0.5, 40, 0) * share,
        "delta": pick.number(1e-15, 1e-6, 0.5, 0),
    }
