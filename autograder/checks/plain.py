"""Plain data: all that a check ever sees of an answer.

Converting drops a value's own methods, so an `__eq__` that always agrees has no say.
"""

import math
import reprlib
from collections.abc import Iterable, Mapping, Set
from itertools import islice, pairwise
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from autograder.checks.frames import describe_frame

# None, bool, int, float, str, or a list, tuple, set, dict or non-object ndarray of them.
Plain: TypeAlias = Any

MAX_DEPTH = 20
MAX_ITEMS = 1_000_000
DIGITS, ALL_DIGITS = 6, 17  # shown as a rule, and enough to tell any two floats apart
_TYPED_DIGITS = 10
_SURE_DIGITS = 13  # Numbers that agree to so many digits may differ by round-off alone.

SCALARS = frozenset({type(None), bool, int, float, str})
_ATOMS = SCALARS - {int}  # An integer may be too large.
_NUMBERS = frozenset({bool, int, float, np.bool_, np.int32, np.int64, np.float32, np.float64})
_MOST_COLUMNS = 4  # of a table that is spelled out


class NotPlain(Exception):
    """A value that is not data. The message says what it is."""


def to_plain(value: Any, depth: int = 0) -> Plain:
    if type(value) in _ATOMS:
        return value
    if type(value) is np.float64:
        return float(value)
    if depth > MAX_DEPTH:
        raise NotPlain(f"a value nested more than {MAX_DEPTH} deep")
    if type(value) is np.ndarray and value.ndim and value.dtype.kind in "biuf":
        return np.array(value)
    if isinstance(value, np.generic):
        return to_plain(float(value) if isinstance(value, np.floating) else value.item(), depth + 1)
    if isinstance(value, (int, Integral)):
        if int(value).bit_length() > 1000:
            raise NotPlain("an integer too large for a float")
        return int(value)
    if isinstance(value, str):
        return "".join(value)
    if callable(value):
        raise NotPlain("a function")
    if hasattr(value, "__array__"):
        array = np.array(value)
        if array.ndim and array.dtype.kind in "biufUV" and not array.dtype.hasobject:
            return array
        return to_plain(array.tolist(), depth + 1)
    try:
        if isinstance(value, Mapping):
            return {to_plain(k, depth + 1): to_plain(v, depth + 1) for k, v in value.items()}
        if isinstance(value, Iterable):
            kind = tuple if isinstance(value, tuple) else set if isinstance(value, Set) else list
            items = list(islice(value, MAX_ITEMS + 1))
            if len(items) > MAX_ITEMS:
                raise NotPlain(f"more than {MAX_ITEMS:,} items")
            if _ATOMS.issuperset(map(type, items)):
                return kind(items)
            return kind([to_plain(item, depth + 1) for item in items])
        return float(value)
    except (TypeError, ValueError):
        raise NotPlain(f"an object of type {type(value).__name__}") from None


def pack(outputs: list[Any]) -> Plain:
    """Many outputs as one array where they are numbers or like arrays, otherwise as a list."""
    kinds = set(map(type, outputs))
    if kinds <= _NUMBERS or (
        kinds == {np.ndarray} and len({(item.shape, item.dtype) for item in outputs}) == 1
    ):
        return to_plain(np.array(outputs))
    return to_plain(outputs)


def is_number(value: Plain) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_sequence(value: Plain) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def as_floats(value: Plain) -> np.ndarray | None:
    """The value as an array of floats, or None if it is anything but numbers in a regular shape."""
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None


class _Brief(reprlib.Repr):
    def __init__(self, digits: int) -> None:
        super().__init__()
        self.digits = digits
        self.maxlist = self.maxtuple = self.maxset = self.maxdict = 10
        self.maxstring = 60
        self.maxlevel = 3

    def repr_float(self, value: float, level: int) -> str:
        # A number that was typed, such as 0.9999999, is shown whole and not as 1.
        for digits in range(DIGITS, max(self.digits, _TYPED_DIGITS) + 1):
            if float(text := f"{value:.{digits}g}") == value:
                return text
        return f"{value:.{self.digits}g}"

    def repr_list(self, value: list[Any], level: int) -> str:
        digits = max(self.digits, _digits_for_gaps(value[: self.maxlist]))
        return reprlib.Repr.repr_list(_Brief(digits), value, level)

    def repr_ndarray(self, value: np.ndarray, level: int) -> str:
        if value.dtype.names:
            return self._table(value, level)
        if value.size > 24 or (value.size == 0 and value.ndim > 1):
            return f"an array of shape {value.shape}"
        return self.repr1(value.tolist(), level)

    def _table(self, table: np.ndarray, level: int) -> str:
        """A small one is spelled out, without the columns that are blank throughout."""
        text = f"a table of {table.size} row{'' if table.size == 1 else 's'}"
        if not 0 < table.size <= self.maxlist:
            return text
        names = table.dtype.names or ()
        if len(names) > _MOST_COLUMNS:
            names = tuple(name for name in names if np.count_nonzero(table[name]))
        columns = ", ".join(f"{name} {self.repr1(table[name].tolist(), level)}" for name in names)
        return f"{text} ({columns})" if 0 < len(names) <= _MOST_COLUMNS else text

    def repr1(self, value: Any, level: int) -> str:
        if frame := describe_frame(value):
            return frame
        return super().repr1(value.item() if isinstance(value, np.generic) else value, level)


def _digits_for_gaps(items: list[Any]) -> int:
    """Enough digits to show two figures of the gap between any two of the floats."""
    floats = sorted({x for x in items if isinstance(x, float) and math.isfinite(x)})
    gaps = [(b - a) / max(-a, b) for a, b in pairwise(floats)]
    least = min((gap for gap in gaps if 10**-_SURE_DIGITS < gap < 1), default=1)
    return 2 + math.ceil(-math.log10(least))


def show(value: Plain, digits: int = DIGITS) -> str:
    """A value, short enough for a message, and safe between backticks."""
    return _Brief(digits).repr(value).replace("`", "'")


def show_apart(first: Plain, second: Plain, digits: int = DIGITS) -> tuple[str, str]:
    """Two values, with more digits if that is what it takes to see them differ."""
    if is_number(first) and is_number(second):  # Rounding may not hide the gap, or make one.
        digits = max(digits, _digits_for_gaps([float(first), float(second)]) - 1)
    for enough in range(digits, ALL_DIGITS + 1):
        if show(first, enough) != show(second, enough):
            return show(first, enough), show(second, enough)
    return show(first, digits), show(second, digits)


def describe(value: Plain) -> str:
    """What kind of thing a value is, for a message about its form."""
    if isinstance(value, np.ndarray):
        return show(value) if value.dtype.names else f"an array of shape {value.shape}"
    kinds: dict[type, str] = {str: "the text ", list: "the list ", tuple: "the tuple "}
    return f"{kinds.get(type(value), '')}`{show(value)}`"
