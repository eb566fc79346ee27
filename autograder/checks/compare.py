"""Whether plain data agrees with a key, whichever container or number type it came in."""

import math

import numpy as np

from autograder.checks.plain import (
    ALL_DIGITS,
    DIGITS,
    Plain,
    as_floats,
    describe,
    is_sequence,
    show,
    show_apart,
)

_FINE = 1e-9  # A relative tolerance below this makes an exercise one on the last digits.


def agrees(got: Plain, expected: Plain, rtol: float = 1e-6, atol: float = 1e-10) -> bool:
    if type(got) is float is type(expected) and math.isfinite(expected):  # NumPy is slow on one.
        return abs(got - expected) <= atol + rtol * abs(expected)
    if isinstance(expected, dict):
        return (
            isinstance(got, dict)
            and got.keys() == expected.keys()
            and all(agrees(got[key], expected[key], rtol, atol) for key in expected)
        )
    if isinstance(expected, set):
        if not (is_sequence(got) or isinstance(got, set)):
            return False
        return len(got) == len(expected) and set(map(hashable, got)) == expected
    if (wanted := as_floats(expected)) is not None:
        numbers = as_floats(got)
        return (
            numbers is not None
            and (numbers.shape == wanted.shape or numbers.size == wanted.size == 0)
            and (
                numbers.tobytes() == wanted.tobytes()  # far quicker, and the usual case
                or bool(np.allclose(numbers, wanted, rtol, atol, equal_nan=True))
            )
        )
    if is_sequence(expected):
        return (
            is_sequence(got)
            and len(got) == len(expected)
            and all(
                agrees(*pair, rtol, atol)
                for pair in zip(_items(got), _items(expected), strict=True)
            )
        )
    return isinstance(got, str | None | np.void) and bool(hashable(got) == hashable(expected))


def digits_for(tolerance: tuple[float, float] | None) -> int:
    return ALL_DIGITS if tolerance and max(tolerance) < _FINE else DIGITS


def difference(got: Plain, expected: Plain, tolerance: tuple[float, float]) -> tuple[str, str]:
    """What "returns …" and what it "should return …", down to an entry if the whole hides it."""
    shown, wanted = show_apart(got, expected, digits_for(tolerance))
    whole = f"returns `{shown}`", f"should return `{wanted}`"
    cut = any(mark in text for text in (shown, wanted) for mark in ("...", "an array of shape"))
    if not cut and (shown != wanted and show(got) != show(expected) or not is_sequence(got)):
        return whole
    if isinstance(expected, dict | set) and (isinstance(got, dict | set) or is_sequence(got)):
        keys = set(map(hashable, got))
        if extra := keys - set(expected):
            return f"includes `{min(map(show, extra))}`", "should leave that out"
        if missing := set(expected) - keys:
            return "leaves something out", f"should include `{min(map(show, missing))}`"
    if isinstance(got, dict) and isinstance(expected, dict):
        entries = [(f"key `{show(key)}`", got[key], expected[key]) for key in expected]
    elif is_sequence(got) and is_sequence(expected) and len(got) == len(expected):
        entries = [(f"index {at}", got[at], expected[at]) for at in range(len(got))]
    elif is_sequence(got) and (is_sequence(expected) or isinstance(expected, set)):
        return f"returns {len(got)} entries", f"should return {len(expected)}"
    else:
        return whole
    for place, entry, right in entries:
        if not agrees(entry, right, *tolerance):
            does, should = difference(entry, right, tolerance)
            link = " and, within it, " if does.startswith("at ") else " "
            return f"at {place}{link}{does}", should
    return whole


def form_problem(got: Plain, expected: Plain) -> str | None:
    """What is wrong with the form of a value, as "… where … is wanted", if anything is."""
    wanted, numbers = as_floats(expected), as_floats(got)
    if wanted is not None and wanted.ndim == 0:
        fits = numbers is not None and numbers.ndim == 0
        form = "True or False" if isinstance(expected, bool) else "one number"
    elif wanted is not None and wanted.size:
        fits = numbers is not None and numbers.ndim == wanted.ndim
        form = "a list or array of numbers" if wanted.ndim == 1 else f"a {wanted.ndim}-D array"
        if isinstance(expected, tuple):
            parts = "numbers" if wanted.ndim == 1 else "arrays of one shape"
            form = f"a tuple of {len(expected)} {parts}"
    elif isinstance(expected, set) or is_sequence(expected):
        fits = is_sequence(got) or isinstance(got, set) and isinstance(expected, set)
        form = f"a tuple of {len(expected)} values" if isinstance(expected, tuple) else "a list"
    else:
        fits = expected is None or isinstance(got, type(expected))
        form = "text" if isinstance(expected, str) else "a dict"
    return None if fits else f"{describe(got)}, where {form} is wanted"


def hashable(value: Plain) -> Plain:
    """A value that can be counted or put in a set, with every sequence as a tuple."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, dict):
        return frozenset((key, hashable(item)) for key, item in value.items())
    if isinstance(value, set):
        return frozenset(value)
    return tuple(map(hashable, value)) if is_sequence(value) else value


def _items(sequence: Plain) -> Plain:
    return sequence.tolist() if isinstance(sequence, np.ndarray) else sequence
