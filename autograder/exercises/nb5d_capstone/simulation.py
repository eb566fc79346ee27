"""The check of 5d.6, whose prompt says how many reports to simulate."""

import numpy as np

from autograder.exercises.nb5d_capstone.named_numbers import BesideNamedNumbers
from autograder.keys import AnswerFailed, Answers, Finding
from dp_lib.auditing.tapes import Tape

_REPORTS, _DRAWS_EACH = 10_000, 5  # The count of diabetes needs no draw.
_SEED_DRAWS = 100  # Fewer than this may only seed a generator whose draws cannot be counted.


class Simulates(BesideNamedNumbers):
    def judge(self, answers: Answers, rng: np.random.Generator) -> Finding:
        finding = super().judge(answers, rng)
        arguments = self.form.arguments(self.form.examples[0].inputs)
        [run] = answers.play(self.name, [(arguments, Tape(0))])
        if not run.opaque and _SEED_DRAWS <= run.draws < _REPORTS * _DRAWS_EACH:
            raise AnswerFailed(
                f"`{self.name}` makes {run.draws:,} draws, which is too few for {_REPORTS:,} "
                "reports with fresh noise on the total and on each band.",
                misconception="Simulates too few reports",
            )
        return finding
