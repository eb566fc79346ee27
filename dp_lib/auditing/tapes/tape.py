"""A mechanism's randomness as plain data: the uniforms that its draws take, in order."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dp_lib.auditing.outputs import Floats

_NONE = np.empty(0)


class Tape(NamedTuple):
    """The endless uniforms of `seed`, but it starts with `opening`, and has `values` at `places`.

    The last one given for a place wins.
    """

    seed: int
    opening: Floats = _NONE
    places: Any = ()
    values: Any = ()

    def setting(self, places: ArrayLike, values: ArrayLike) -> "Tape":
        """This tape with more uniforms chosen. One value may serve for all the places."""
        at = np.ravel(places).astype(np.int64)
        return self._replace(
            places=np.concatenate([np.asarray(self.places, np.int64), at]),
            values=np.concatenate([self.values, np.full(at.shape, values, float)]),
        )

    def uniforms(self, count: int) -> Floats:
        """What the first `count` draws take.

        >>> Tape(seed=1).setting([0, 2], 0.5).uniforms(3).round(2).tolist()
        [0.5, 0.95, 0.5]
        """
        uniforms = np.random.Generator(np.random.PCG64(self.seed)).random(count)
        uniforms[: len(self.opening)] = self.opening[:count]
        if len(self.places):
            places = np.asarray(self.places)
            within = places < count
            uniforms[places[within]] = np.asarray(self.values)[within]
        return uniforms

    @classmethod
    def of(cls, seed: int, uniforms: Sequence[float] | Floats) -> "Tape":
        """A tape that starts with these uniforms."""
        return cls(seed, np.array(uniforms, float))
