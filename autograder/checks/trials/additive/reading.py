"""An answer's additive noise on one input, read at the usual draws and at the rare ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from autograder.checks.forms import Case
from autograder.checks.trials.sampler import Sampler
from dp_lib.auditing.reading import Additive, Probe, Unreadable, read_additive, some_draws
from dp_lib.auditing.reading.additive import RTOL
from dp_lib.auditing.tapes import Tape

# Tails are followed to this chance: 22.9 Laplace scales, or 6.4 standard deviations. Further out,
# the 1e-10 with which code often guards a logarithm would count as a cut.
RAREST = 2.0**-34
TAIL_TOLERANCE = 0.05  # that guard shortens the rarest draw by 3%
_COIN_LEVELS = (RAREST, 0.01, 0.2, 0.8, 0.99, 1 - RAREST)
_OFF_CENTRE = (1e-8, 1e-5, 1e-3)  # from the median draw, at which noise is nearly 0


@dataclass(frozen=True, eq=False)
class Reading:
    probe: Probe
    fit: Additive
    landmarks: Sequence[float] = ()

    @property
    def tails_follow(self) -> bool:
        """The draws that make the noise still do so at both ends of their range."""
        return self._rarely[0]

    @property
    def keeps_small_noise(self) -> bool:
        """Noise that happens to be nearly 0 is not dropped, enlarged or drawn again."""
        return self._rarely[1]

    @property
    def branches(self) -> list[dict[int, float]]:
        """Values of the other draws at which the outputs do something else."""
        return self._rarely[2]

    @property
    def whole(self) -> bool:
        """The fit is all that the answer does on this input."""
        follows = self.tails_follow and self.keeps_small_noise
        return follows and not self.branches and not self.probe.opaque

    def simulated(self, times: int) -> np.ndarray:
        """Rows of outputs as the fit gives them, which costs no calls."""
        draws, places = np.unique(self.fit.draws, return_inverse=True)
        fit = replace(self.fit, draws=places)
        return fit.predict(self.probe.rng.random((times, len(draws))))

    def tapes(self) -> list[Tape]:
        """An ordinary tape, then one at each extreme, to compare other inputs on."""
        count = self.probe.draws
        return [
            self.probe.tape(self.probe.rng.uniform(0.05, 0.4, count)),
            *(self.probe.tape(np.resize([u, 0.3, u], count)) for u in (RAREST, 1 - RAREST)),
        ]

    @cached_property
    def _rarely(self) -> tuple[bool, bool, list[dict[int, float]]]:
        """All the rare draws are played in one request."""
        used = np.isin(np.arange(self.probe.draws), self.fit.draws)
        far, near, (pins, pinned) = self._far(used), self._near(used), self._pinned(used)
        uniforms = np.concatenate([far, near, pinned])
        tolerance = np.where(np.arange(len(uniforms)) < len(far), TAIL_TOLERANCE, RTOL)[:, None]
        fits = self.fit.explains(uniforms, self.probe.at(uniforms), tolerance).tolist()
        others = len(far) + len(near)
        branches = [pin for pin, same in zip(pins, fits[others:], strict=True) if not same]
        return all(fits[: len(far)]), all(fits[len(far) : others]), branches

    def _far(self, used: np.ndarray) -> np.ndarray:
        ends = [used, *(np.arange(len(used)) == draw for draw in self._some(used, 4))]
        usual = self.probe.rng.uniform(0.35, 0.65, len(used))
        uniforms = np.array([np.where(at, u, usual) for at in ends for u in (RAREST, 1 - RAREST)])
        # Two exponentials that are both extreme cancel, so the first rows suit single draws only.
        return uniforms[0 if len(set(self.fit.entries)) == len(self.fit.entries) else 2 :]

    def _near(self, used: np.ndarray) -> np.ndarray:
        spread = self.probe.rng.uniform(0.5, 1, len(used))
        return np.array([np.where(used, 0.5 + gap * spread, 0.4) for gap in _OFF_CENTRE])

    def _pinned(self, used: np.ndarray) -> tuple[list[dict[int, float]], np.ndarray]:
        idle = [draw for draw in self._some(~used, 8) if draw not in self.probe.pinned]
        levels = [*_COIN_LEVELS, *_named_uniforms(self.landmarks)]
        pins = [(draw, u) for draw in idle for u in levels]
        uniforms = self.probe.rng.uniform(0.3, 0.45, (len(pins), len(used)))
        for row, (draw, u) in zip(uniforms, pins, strict=True):
            row[draw] = u
        return [{draw: u} for draw, u in pins], uniforms

    def _some(self, among: np.ndarray, most: int) -> list[int]:
        return some_draws(self.probe, np.flatnonzero(among), most)


def read(sampler: Sampler, case: Case, pinned: dict[int, float] | None = None) -> Reading | None:
    """None if the outputs are not a centre plus fixed multiples of the draws."""
    try:
        probe = Probe(sampler.play, case, sampler.rng, pinned)
        return Reading(probe, read_additive(probe), sampler.answers.landmarks(sampler.form.name))
    except Unreadable:
        return None


def _named_uniforms(landmarks: Sequence[float]) -> list[float]:
    """Those at which a draw is a number in the code, as in `rng.integers(1000) == 7`."""
    wholes = [number for number in landmarks if number % 1 == 0]
    values = [(k + half) / n for n in wholes for k in (2, *wholes) if k < n for half in (-0.5, 0.5)]
    beside = [share * (1 + gap) for share in landmarks if share < 1 for gap in (-1e-9, 1e-9)]
    return [u for u in values + beside if u < 1]


def centres(sampler: Sampler, known: Reading, cases: Sequence[Case]) -> list[np.ndarray | None]:
    """Each case's centre if it has the very noise of `known`, as three calls each will show."""
    tapes = known.tapes()
    runs = sampler.play([(case, tape) for case in [known.probe.data, *cases] for tape in tapes])
    rows = known.probe.rows(runs).reshape(len(cases) + 1, len(tapes), -1)
    found = rows[1:] - rows[0] + known.fit.centre
    error = known.fit.error + 1e-14 * np.abs(found[:, 0])
    same = (np.ptp(found, axis=1) <= error).all(axis=1)
    return [each[0] if fits else None for each, fits in zip(found, same, strict=True)]
