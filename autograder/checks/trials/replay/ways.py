"""The ways in which code makes a group of draws: with coins among them, or each out of two."""

from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

from autograder.checks.trials.replay.model import FARTHEST, uniforms_of
from dp_lib.auditing.tapes.families import QUANTILES

# Beyond this level the smaller exponential stays small, or a guarded logarithm would cut the other.
_FAR, _SMALL = 6, 0.3
_LEAST = 1e-9  # An exponential of 0 would need a uniform of 0.
_COIN_LEVELS = np.array([-FARTHEST, -0.5, 0.5, FARTHEST])


class Way(Protocol):
    def width(self, count: int) -> int:
        """How many numbers the answer draws for `count` of the key's."""

    def joined(self, drawn: np.ndarray) -> np.ndarray:
        """The key's levels that these draws stand for."""

    def parted(self, levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draws that join to these levels."""


@dataclass(frozen=True)
class AfterCoins:
    """The key's draws, after so many `coins` that the steps have no use for."""

    coins: int

    def width(self, count: int) -> int:
        return self.coins + count

    def joined(self, drawn: np.ndarray) -> np.ndarray:
        return drawn[:, self.coins :]

    def parted(self, levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if not self.coins:
            return levels
        return np.hstack([coin_levels(rng, (len(levels), self.coins)), levels])


@dataclass(frozen=True)
class CoinEach:
    """Each draw has such a coin, as number `coin` of their pair."""

    coin: int
    in_turn: bool

    def width(self, count: int) -> int:
        return 2 * count

    def joined(self, drawn: np.ndarray) -> np.ndarray:
        return _unpaired(drawn, self.in_turn)[1 - self.coin]

    def parted(self, levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        pair = [levels]
        # All fall alike, since one rare coin among many would seldom decide the output.
        pair.insert(self.coin, coin_levels(rng, (len(levels), 1)) * np.ones_like(levels))
        return _paired(pair, self.in_turn)


@dataclass(frozen=True)
class Pairing:
    """An exponential times the sign of draw number `coin`, or with no coin one less another.

    The exponentials rise with their uniforms if `slope` is 1, and fall if it is -1, as `-log(u)`
    does.
    """

    coin: int | None
    slope: int
    in_turn: bool

    def width(self, count: int) -> int:
        return 2 * count

    def joined(self, drawn: np.ndarray) -> np.ndarray:
        pair = _unpaired(drawn, self.in_turn)
        sizes = [-np.log(uniforms_of(-self.slope * each)) for each in pair]
        if self.coin is None:
            return np.asarray(sizes[0] - sizes[1])
        return np.asarray(np.sign(pair[self.coin]) * sizes[1 - self.coin])

    def parted(self, levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Ordinary levels give ordinary, independent draws."""
        free = rng.exponential(size=levels.shape)
        if self.coin is None:
            # The smaller of two exponentials has half their scale, whatever their difference.
            smaller = np.minimum(free / 2, np.where(np.abs(levels) < _FAR, np.inf, _SMALL))
            pair = [self._level(np.maximum(sign * levels, 0) + smaller) for sign in (1, -1)]
        else:
            pair = [self._level(np.abs(levels))]
            pair.insert(self.coin, np.copysign(free, levels))
        return _paired(pair, self.in_turn)

    def _level(self, exponential: np.ndarray) -> np.ndarray:
        return np.asarray(-self.slope * QUANTILES["laplace"](np.exp(-exponential - _LEAST)))


AS_KEYED, COIN_FIRST = AfterCoins(0), AfterCoins(1)
PAIRINGS = [Pairing(*each) for each in product((None, 0, 1), (1, -1), (True, False))]


def ways_for(count: int, with_pairs: bool) -> list[Way]:
    """For a single draw, a loop and an array are the same."""
    coins = [CoinEach(*each) for each in product((0, 1), (True, False))]
    twos: list[CoinEach | Pairing] = [*coins, *(PAIRINGS if with_pairs else [])]
    return [AS_KEYED, COIN_FIRST, *(way for way in twos if way.in_turn or count > 1)]


def coin_levels(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Often at an end of their range, where a rare branch would be."""
    return _COIN_LEVELS[rng.integers(len(_COIN_LEVELS), size=shape)]


def _paired(pair: list[np.ndarray], in_turn: bool) -> np.ndarray:
    """A loop makes the two of each pair `in_turn`, and arrays make all the first ones first."""
    return np.stack(pair, axis=2 if in_turn else 1).reshape(len(pair[0]), -1)


def _unpaired(drawn: np.ndarray, in_turn: bool) -> list[np.ndarray]:
    return [drawn[:, ::2], drawn[:, 1::2]] if in_turn else np.hsplit(drawn, 2)
