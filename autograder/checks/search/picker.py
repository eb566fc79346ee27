"""Inputs of every size and make-up, within the limits that a key's recipe states."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias, TypeVar

import numpy as np

from autograder.checks.plain import Plain
from autograder.checks.search.plans import SMALL, Axis, Plan

T = TypeVar("T")
Shape: TypeAlias = int | tuple[int, ...]

_MAKE_UPS = ("spread", "ties", "equal", "sparse", "outlier", "tiny", "huge", "close", "marks")
_TINIEST = 1e-7  # of the usual size
_MOST_SLACK = 0.01  # A smaller landmark may be added to one side of a comparison.
_DIGITS, _ALL_DIGITS = 3, 12  # Few are easier to follow by hand, but do not show rounding.
_NEAR = (0.999, 1.001, 0.7, 1.4, 0.2, 5)  # times a landmark


class Picker:
    """Makes the parts of one input. Over a search, each part takes all its forms in turn."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self._decks: dict[Plain, list[int]] = defaultdict(list)
        self._utmost: dict[Axis, int] = defaultdict(int)
        self._reached: dict[Axis, int] = defaultdict(int)
        self.start(Plan())

    def start(self, plan: Plan) -> bool:
        """Begin an input, unless the earlier ones show that the recipe allows none of use."""
        self._plan, self._parts = plan, 0
        self.parameters = 0  # that this input has had so far
        self.followed = not plan.axis  # whether it has been made as planned
        if not (plan.axis and plan.count):
            return True
        reached, self._reached[plan.axis] = self._reached[plan.axis], plan.count
        return max(plan.past, reached) < self._utmost[plan.axis]

    def one_of(self, *options: T) -> T:
        """Each option comes up once before any comes up again."""
        self._parts += 1
        deck = self._decks[self._parts, len(options)]
        if not deck:
            deck += self.rng.permutation(len(options)).tolist()
        return options[deck.pop()]

    def size(self, least: int, most: int, utmost: int = 0) -> int:
        """A number of rows. Choose a `most` whose square would fit in memory, if it might.

        An answer whose code names a larger number is given up to `utmost`.
        """
        return self._count("size", least, most, utmost)

    def width(self, least: int, most: int, utmost: int = 0) -> int:
        """A second size, such as a number of columns. It is large only when `size` is small."""
        return self._count("width", least, most, utmost)

    def number(
        self, low: float, usual: float, high: float, *also: float, reach: Sequence[float] = ()
    ) -> float:
        """A positive parameter: an end of its range, near `usual`, between, or one of `also`.

        An answer whose code names a number outside the range is given ones as far as `reach`.
        """
        near = (usual / 2, usual * 2)
        spans = [(low, low), (high, high), (low, usual), (usual, high), (usual, usual), near, near]
        span = self.one_of(*spans, *((value,) for value in also))
        if self._plan.plain:
            span = near
        elif self._plan.corner is not None:
            span = spans[self._plan.corner >> self.parameters % 4 & 1]
        elif aim := self._aim(min([low, *reach]), max([high, *reach])):
            span = (aim,)
        self.parameters += 1
        value = span[0]
        if len(span) == 2:
            digits = _ALL_DIGITS if self._plan.grain and span[0] < span[1] else _DIGITS
            value = float(f"{math.exp(self.rng.uniform(*np.log(span))):.{digits}g}")
            value = min(max(value, low), high)
        return int(value) if value % 1 == 0 else value

    def whole(self, low: int, usual: int, high: int, *also: int) -> int:
        return round(self.number(low, usual, high, *also))

    def values(
        self,
        shape: Shape,
        usual: float,
        most: float,
        *,
        signed: bool = True,
        integers: bool = False,
        marks: Sequence[float] = (),
    ) -> np.ndarray:
        """Numbers of about the `usual` size or up to `most`: tied, sparse, tiny, with an outlier.

        `integers` lets the array have an integer type. `marks` are values to land on or beside.
        """
        count = int(np.prod(shape))
        make_up, order = self.one_of(*_MAKE_UPS), self.one_of(0, 0, 0, 1, -1)
        as_integers = self.one_of(False, False, integers) and self._plan.share < 1
        slack = self._plan.landmark or 1
        if len(marks) and slack < _MOST_SLACK and self.one_of(False, True):
            marks = [mark + side * slack / 2 for mark in marks for side in (-1, 1)]
            make_up = "marks"
        elif self._plan.grain and self.one_of(False, False, True):
            make_up = "closer"
        elif aim := self._aim(_TINIEST * usual, most):
            marks = [aim, -aim, usual]
            make_up = "marks" if aim == self._plan.landmark else "around"
        if self._plan.plain:
            kinds = ["spread"] * 4 + ["ties", "sparse", "marks"]
            pool = [self._made_up(kind, count // 7 + 1, usual, most, marks) for kind in kinds]
            values = self.rng.permutation(np.concatenate(pool))[:count]
            values[:1] = min(30 * usual, most)
        else:
            values = self._made_up(make_up, count, usual, most, marks)
        values = (values if signed else np.abs(values)).clip(-most, most)
        values = np.sort(values)[::order] if order else values
        return (values.astype(int) if as_integers else values).reshape(shape)

    def chances(self, count: int, *, least: float = 1e-14, zeros: bool = True) -> np.ndarray:
        """Probabilities that sum to 1: equal, tied, skewed, or nearly all as small as `least`."""
        make_up = self.one_of("spread", "equal", "ties", "skewed", "peak", "zeros" if zeros else "")
        weights = self.rng.integers(1, 4 if make_up == "ties" else 100, count).astype(float)
        if make_up == "equal" and not self._plan.plain:
            weights[:] = 1
        elif make_up == "skewed":
            weights = least ** self.rng.random(count)
        elif make_up == "peak" and not self._plan.plain:
            weights *= least ** self.rng.uniform(0.4, 1) / 50
        elif make_up == "zeros":
            weights *= self.rng.random(count) < 0.5
        if aim := self._aim(least, 0.1):
            weights[self.rng.random(count) < 0.5] = aim * weights.sum()
        if weights.max() < 1:
            weights[self.rng.integers(count)] = 1
        return np.asarray(weights / weights.sum())

    def codes(self, shape: Shape, kinds: int) -> np.ndarray:
        """Whole numbers below `kinds`: balanced, nearly all alike, all alike, or in order."""
        make_up = self.one_of("even", "even", "skewed", "rare", "first", "last", "sorted")
        codes = self.rng.integers(kinds, size=shape)
        if make_up == "sorted":
            return np.sort(codes, axis=0)
        if make_up == "even":
            return codes
        common = {"first": 0, "last": kinds - 1}.get(make_up, self.rng.integers(kinds))
        others = 0.3 if self._plan.plain else {"skewed": 0.3, "rare": 0.08}.get(make_up, 0)
        return np.where(self.rng.random(shape) < others, codes, common)

    def flags(self, shape: Shape) -> np.ndarray:
        return self.codes(shape, 2).astype(bool)

    def _count(self, axis: Axis, least: int, most: int, utmost: int) -> int:
        plan, extra = self._plan, self.one_of(0, 1, 2, 2, 3, 4, 5, 6, 8, 11)
        self._utmost[axis] = max(self._utmost[axis], most, utmost)
        if axis == plan.axis and most > SMALL:
            self.followed = True
            count = plan.count or round(SMALL * (most / SMALL) ** plan.share)
            return max(least, min(count, max(most, utmost)))
        if plan.axis:
            extra = 2 + extra % 3 if plan.across is None else plan.across
        return min(least + extra, most)

    def _aim(self, low: float, high: float) -> float | None:
        """In turn: nothing, the landmark, or a value near it, its inverse or its gap to 1."""
        if not (landmark := self._plan.landmark):
            return None
        centres = (landmark, 1 / landmark, *([1 - landmark] if 0.5 < landmark < 1 else []))
        near = [float(f"{centre * factor:.6g}") for centre in centres for factor in _NEAR]
        aims = [aim for aim in self.one_of([], [], [landmark], near, near) if low <= aim <= high]
        return self.rng.choice(aims).item() if aims else None

    def _made_up(
        self, make_up: str, count: int, usual: float, most: float, marks: Sequence[float]
    ) -> np.ndarray:
        spread = self.rng.normal(0.3, 1, count).round(_ALL_DIGITS if self._plan.grain else _DIGITS)
        match make_up:
            case "ties":
                return usual * spread.round()
            case "equal":
                return usual * spread[:1].repeat(count)
            case "sparse":
                return usual * spread * (self.rng.random(count) < 0.3)
            case "outlier" if count:
                spread[self.rng.integers(count)] = self.rng.choice([-1, 1]) * most / usual
            case "tiny":
                return usual * spread * 10.0 ** -self.rng.integers(2, 8)
            case "huge":
                return most / 3 * spread
            case "close":
                return usual * (1 + spread * 10.0 ** -self.rng.integers(2, 6))
            case "closer":
                return usual + spread * self._plan.grain * self.one_of(usual / 4, 0.02)
            case "around":
                return marks[0] * spread
            case "marks" if len(marks):
                beside = self.rng.choice([0, 0, 1e-3, -1e-3, 1e-7, -1e-7], count)
                return np.asarray(self.rng.choice(marks, count) * (1 + beside))
        return usual * spread
