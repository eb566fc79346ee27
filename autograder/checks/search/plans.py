"""What each input of a search is for: which size it stretches, and where it aims."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

from autograder.checks.landmarks import SINGLE_PRECISION

Axis: TypeAlias = Literal["size", "width"]

SMALL = 12
# Shares of the way from SMALL to the most, on a log scale. Up to 40,000 each step about triples
# the size, so a quadratic answer's last call takes at most ten times as long as the one before.
_STEPS: dict[Axis, list[float]] = {
    "width": [0.3, 0.55, 0.8, 1],
    "size": [n / 7 for n in range(1, 8)],
}
_GROWTH = 3
_MOST_CORNERS = 16
_BESIDE_A_LANDMARK = 20  # small inputs
_ROWS_AT_A_LANDMARK, _MOST_REPEATS = 20_000, 6  # A size is repeated until it has had so many rows.
# A limit may hold for each of several groups, or for a share of the rows.
_MULTIPLES = (1, 3, 12)
_COARSEST_GRAIN = 1e-6


@dataclass(frozen=True)
class Plan:
    """With no `axis` the input is small. That axis gets `count`, or goes `share` of its way.

    A `plain` input has ordinary parameters and mixed values, so that every row counts. The bits of
    `corner` say which end of its range each parameter takes.
    """

    axis: Axis | None = None
    share: float = 0
    count: int = 0
    past: int = 0  # the size that the search sets out to get beyond
    across: int | None = None  # how far above its least the other axis is
    plain: bool = False
    corner: int | None = None
    landmark: float | None = None

    @property
    def grain(self) -> float:
        """The gap below which the answer may take two numbers for equal, or else 0."""
        gap = 1 / SINGLE_PRECISION if self.landmark == SINGLE_PRECISION else self.landmark or 0
        return gap if gap <= _COARSEST_GRAIN else 0


def corners(parameters: int) -> list[Plan]:
    count = min(2**parameters, _MOST_CORNERS) if parameters > 1 else 0
    return [Plan(corner=corner) for corner in range(count)]


def slim() -> list[Plan]:
    """Tables such as one column of many kinds of value, or one row."""
    return [Plan(axis, 0.1, across=across, plain=True) for axis in _STEPS for across in (0, 0, 1)]


def ever_larger() -> list[Plan]:
    return [Plan(axis, share, plain=True) for axis, shares in _STEPS.items() for share in shares]


def beside(landmark: float) -> Iterator[Plan]:
    """Small inputs with numbers near the landmark, then ones of about its size in rows."""
    yield from [Plan(landmark=landmark)] * _BESIDE_A_LANDMARK
    if landmark % 1:
        return
    whole = int(landmark)
    # The steps up to it show if an answer is too slow to be given so many.
    steps = range(int(math.log(max(whole / SMALL, 1), _GROWTH)), 0, -1)
    for axis in _STEPS:
        sized = partial(Plan, axis, past=whole)
        yield from (sized(count=whole // _GROWTH**step, plain=True) for step in [*steps, 0])
        for count in (times * whole + 1 for times in _MULTIPLES):
            yield sized(count=count, plain=True)
            yield from [sized(count=count)] * min(_ROWS_AT_A_LANDMARK // count, _MOST_REPEATS)
