"""Outputs that are a centre plus fixed multiples of draws: their families and exact scales."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dp_lib.auditing.outputs import Floats
from dp_lib.auditing.reading.probe import Places, Probe, Unreadable, round_off
from dp_lib.auditing.tapes.families import QUANTILES

_PRECISION = 1e-6  # of a fit, as a share of the noise's scale
RTOL = 1e-5  # of a prediction, as a share of the noise in it
_CHECKS = 24


@dataclass(frozen=True, eq=False)
class Additive:
    """Term k adds `weights[k]` times the `families[k]` quantile of `draws[k]` to `entries[k]`."""

    centre: Floats
    entries: Places
    draws: Places
    families: NDArray[np.str_]
    weights: Floats
    error: Floats  # how far an entry may lie from its prediction

    def predict(self, uniforms: Floats) -> Floats:
        """A row of entries for each row of uniforms."""
        terms = np.empty((len(uniforms), len(self.draws)))
        for family in set(self.families.tolist()):
            among = self.families == family
            terms[:, among] = QUANTILES[family](uniforms[:, self.draws[among]])
        rows = np.tile(self.centre, (len(uniforms), 1))
        np.add.at(rows.T, self.entries, (terms * self.weights).T)
        return rows

    def explains(
        self, uniforms: Floats, rows: Floats, rtol: float | Floats = RTOL
    ) -> NDArray[np.bool_]:
        """Whether each row is as predicted, to `rtol` of its noise."""
        expected = self.predict(uniforms)
        close = np.abs(rows - expected) <= self.error + rtol * np.abs(expected - self.centre)
        return np.asarray(close.all(axis=1))

    @property
    def independent(self) -> bool:
        """No draw moves two entries."""
        return len(np.unique(self.draws)) == len(self.draws)

    @cached_property
    def law(self) -> tuple[str, Floats] | None:
        """The family that the entries' noises share, and the scale of each (0 for no noise).

        Gaussian draws add up to a Gaussian, and the difference of two like exponentials is Laplace.
        """
        kinds = {family.removeprefix("reversed ") for family in self.families.tolist()}
        count, total, size, square = (
            np.bincount(self.entries, self.weights * 0 + weights, len(self.centre)).astype(float)
            for weights in (1, self.weights, np.abs(self.weights), self.weights**2)
        )
        if kinds == {"gaussian"}:
            return "gaussian", np.sqrt(square)
        if len(kinds) <= 1 and count.max() <= 1:
            return min(kinds, default="none"), size
        paired = np.isin(count, (0, 2)).all() and (np.abs(total) <= self.error).all()
        return ("laplace", size / 2) if kinds == {"exponential"} and paired else None

    def matrix(self, draws: int) -> Floats:
        """The weights, with a row for each entry and a column for each draw."""
        matrix = np.zeros((len(self.centre), draws))
        matrix[self.entries, self.draws] = self.weights
        return matrix


def read_additive(probe: Probe) -> Additive:
    """Fit the usual behaviour and verify it on fresh tapes, or raise Unreadable.

    Draws that move nothing stay mid-range, and none is extreme: `extremes` looks there.

    >>> from dp_lib.auditing.tapes import local_player
    >>> player = local_player(lambda x, rng: x + 2 * rng.laplace(scale=1.5))
    >>> family, scales = read_additive(Probe(player, 7, np.random.default_rng(0))).law
    >>> family, scales.round(9).tolist()
    ('laplace', [3.0])
    """
    base, low, high = (
        probe.rng.uniform(start, start + 0.1, probe.draws) for start in (0.52, 0.2, 0.7)
    )
    entries, draws = probe.movers(base, low)
    used = np.isin(np.arange(probe.draws), draws)
    # Draws move together unless an entry has several, whose effects must be told apart.
    if len(np.unique(entries)) == len(entries):
        groups, group_of = used[None], np.zeros_like(draws)
    else:
        groups, group_of = np.diag(used)[used], np.cumsum(used)[draws] - 1
    fitting = probe.tapes(
        [base, *(np.where(group, end, base) for end in (low, high) for group in groups)]
    )
    uniforms = probe.rng.random((_CHECKS, probe.draws))
    uniforms = np.where(used, uniforms, 0.3 + 0.4 * uniforms)
    runs = probe.runs([*fitting, *probe.tapes(uniforms)])
    rows, checks = probe.rows(runs[:-_CHECKS]), probe.rows(runs[-_CHECKS:])
    falls, rises = (half[group_of, entries] for half in np.split(rows[1:] - rows[0], 2))
    families, weights = _best_families(base[draws], low[draws], high[draws], falls, rises)

    zeros = np.zeros(probe.entries)
    noise = Additive(zeros, entries, draws, families, weights, zeros)
    sizes = np.bincount(entries, np.abs(weights), probe.entries)
    rounding = 16 * round_off(np.concatenate([rows, checks]))
    fit = replace(
        noise, centre=rows[0] - noise.predict(base[None])[0], error=_PRECISION * sizes + rounding
    )
    # Noise that is lost in round-off would fit any family.
    if (rounding > 0.01 * sizes)[entries].any() or not fit.explains(uniforms, checks).all():
        raise Unreadable
    return fit


def _best_families(
    base: Floats, low: Floats, high: Floats, falls: Floats, rises: Floats
) -> tuple[NDArray[np.str_], Floats]:
    """The family whose quantiles are spaced as each term's outputs are, and the term's weight."""
    down, up = (
        np.array([quantile(end) - quantile(base) for quantile in QUANTILES.values()])
        for end in (low, high)
    )
    weights = (rises - falls) / (up - down)
    best = np.abs(weights * up - rises).argmin(axis=0)
    return np.array(list(QUANTILES))[best], weights[best, np.arange(len(best))]
