"""The far tails of noise that is a product or a ratio of two draws, which samples cannot reach."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit

from autograder.keys import Case, Flaw, Sampler, is_number, tape_of

# Points in each half of a draw's range, which crowd towards its ends, to within 2e-11.
_HALF = expit(np.linspace(-24, 24, 49)) / 2
_WIDTHS = np.diff(_HALF)
_OFF_THE_GRID = 1 - (2 * _WIDTHS.sum()) ** 2
_USUAL = np.flatnonzero(np.abs(_HALF - 0.25) < 0.24)  # the points that are not near an end
_ROUND_OFF = 1e-9


@dataclass(frozen=True)
class TwoDrawTails:
    """On a `case` whose true answer is 0, symmetric noise has each size's chance in `tails`.

    A product or ratio is monotone in each half of each draw's range, so it is largest at a corner
    of each cell of a grid. That bounds its tails from above. Noise that is not monotone even at
    usual draws is left to the other trials.
    """

    case: Case
    tails: Mapping[float, float]

    def run(self, sampler: Sampler) -> None:
        # The grid is costly, and a cap or guard is written as a number.
        if not sampler.answers.landmarks(sampler.form.name):
            return
        # A sum of two draws, or one with a coin for its sign, can be read. NaN also ends here.
        near = self._noise(sampler, np.array([0.2, 0.3]), np.array([0.6, 0.8]))
        if not abs(np.diff(np.diff(near), axis=0).item()) > _ROUND_OFF * np.abs(near).max():
            return
        most = dict.fromkeys(product(self.tails, (1, -1)), _OFF_THE_GRID)
        for halves in product([_HALF, 0.5 + _HALF], repeat=2):
            noise = self._noise(sampler, *halves)
            usual = noise[np.ix_(_USUAL, _USUAL)]
            if not (_has_monotone_rows(usual) and _has_monotone_rows(usual.T)):
                return
            for size, side in most:
                far = ~(side * noise <= size)  # A run that is not settled may go anywhere.
                cells = far[1:, 1:] | far[1:, :-1] | far[:-1, 1:] | far[:-1, :-1]
                most[size, side] += _WIDTHS @ cells @ _WIDTHS
        for (size, side), bound in most.items():
            if bound < (chance := self.tails[size] / 2):
                raise Flaw(
                    "Your noise is very large too seldom: its tails are thinned, so a far output "
                    "gives too much away. Put no cap, floor or guard on a draw.",
                    detail=f"{sampler.form.the_call(self.case)} The noise goes beyond "
                    f"{side * size:g} with a chance of at most {bound:.2g}, and should with "
                    f"{chance:.2g}.",
                    misconception="The noise is cut off",
                )

    def _noise(self, sampler: Sampler, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """A row for each of the `first` draws, with NaN where two draws do not settle the run."""
        tapes = (tape_of(sampler.rng, np.array(pair)) for pair in product(first, second))
        outputs = [
            run.output if run.draws == 2 and not run.opaque and is_number(run.output) else np.nan
            for run in sampler.play([(self.case, tape) for tape in tapes])
        ]
        return np.array(outputs, float).reshape(len(first), len(second))


def _has_monotone_rows(noise: np.ndarray) -> bool:
    if not np.isfinite(noise).all():
        return False
    steps, slack = np.diff(noise), _ROUND_OFF * np.abs(noise[:, 1:])
    return bool(((steps >= -slack).all(axis=1) | (steps <= slack).all(axis=1)).all())
