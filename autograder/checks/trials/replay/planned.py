"""One input of a replay, with the runs that it can afford."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from autograder.checks.forms import Case
from autograder.checks.handle import CodeRaised
from autograder.checks.plain import as_floats, to_plain
from autograder.checks.search.inputs import PATIENCE
from autograder.checks.trials.part import View
from autograder.checks.trials.replay.layout import Layout
from autograder.checks.trials.replay.model import Model, Prediction, uniforms_of
from autograder.checks.trials.sampler import Sampler
from autograder.checks.verdict import AnswerFailed
from dp_lib.auditing.tapes import Run, Tape

MANY_DRAWS, FEW = 250, 3  # An input with so many draws is costly, and gets so few runs.
MOST_SUSPECTS = 6  # of the searched inputs, that are looked into
REPLAY_PATIENCE = 3 * PATIENCE
_NUMBERS_A_RUN = 2000  # An input with more gets fewer runs.


@dataclass(frozen=True, eq=False)
class Planned:
    """An input, with its model and telling runs, which are the same for every answer."""

    about: str
    case: Case
    model: Model
    view: View
    each: int  # runs of each kind
    most: int  # that are kept, if the runs have many draws
    _jobs: dict[Layout, list[tuple[Case, Tape]]] = field(default_factory=dict, init=False)

    @cached_property
    def predicted(self) -> Prediction:
        rng = np.random.default_rng([self._seed, len(self.about)])
        levels = self.model.telling_levels(rng, self.each)
        return self.model.predict(levels[: self.most] if self.model.size > MANY_DRAWS else levels)

    def jobs(self, layout: Layout) -> list[tuple[Case, Tape]]:
        """The telling runs, for an answer that draws in this way."""
        if layout not in self._jobs:
            rng = np.random.default_rng([self._seed, len(self.about), 1])
            drawn = layout.as_drawn(self.model, self.predicted.levels, rng)
            self._jobs[layout] = jobs_for(self.case, drawn, rng)
        return self._jobs[layout]

    @property
    def _seed(self) -> int:
        return zlib.crc32(np.array([[d.count, d.scale] for d in self.model.draws]).tobytes())

    @cached_property
    def numbers(self) -> int:
        return sum(np.size(value) for value in self.case.values())

    @property
    def effort(self) -> int:
        """The cost of a run, in numbers. A draw counts as fifty."""
        return self.numbers + 50 * self.model.size + 1

    def afforded(self, runs: int, least: int) -> int:
        share = _NUMBERS_A_RUN / self.effort
        # Few draws are cheap to repeat, and many show much in each run.
        return max(int(runs * min(share, 1)), least, 0 if self.model.size > MANY_DRAWS else 4 * FEW)

    def rows(self, runs: Sequence[Run]) -> np.ndarray:
        """NaN for an output of the wrong form."""
        rows = np.full((len(runs), self.model.entries), np.nan)
        for row, run in zip(rows, runs, strict=True):
            with suppress(AnswerFailed):
                numbers = as_floats(self.view(to_plain(run.output), self.case))
                if numbers is not None and numbers.ndim <= 1 and numbers.size == row.size:
                    row[:] = numbers
        return rows


def jobs_for(case: Case, drawn: np.ndarray, rng: np.random.Generator) -> list[tuple[Case, Tape]]:
    seeds = rng.integers(2**62, size=len(drawn)).tolist()
    return [(case, Tape(*each)) for each in zip(seeds, uniforms_of(drawn), strict=True)]


def copes(sampler: Sampler, case: Case) -> bool:
    """False if the answer runs out of memory or stack. Any other error is the thing to report."""
    try:
        sampler.outputs(case, 1)
    except CodeRaised as error:
        if error.is_exhaustion:
            return False
        raise
    return True
