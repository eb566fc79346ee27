"""The check of 5e.1, where a right answer may let a tiny chance round to 0."""

import numpy as np

from autograder.keys import AnswerFailed, Answers, CodeRaised, Finding, Function, arrays, as_floats

_HUGE_LOSS = 1e12
_UNLIKELY_TOKEN = arrays(logits=[[_HUGE_LOSS, 0], [0, 1]], tokens=[0, 1])


class Uncapped(Function):
    """Underflow gives an infinite loss or an error, which is excused. A cap gives a finite one."""

    def judge(self, answers: Answers, rng: np.random.Generator) -> Finding:
        finding = super().judge(answers, rng)
        try:
            losses = as_floats(answers.call(self.name, self.form.arguments(_UNLIKELY_TOKEN)))
        except CodeRaised:
            return finding
        if losses is not None and (losses < 0.999 * _HUGE_LOSS).any():
            raise AnswerFailed(
                "A very unlikely token gets too small a loss. Put no cap on a loss or a logit, and "
                f"no floor on a probability. {self.form.the_call(_UNLIKELY_TOKEN)}",
                misconception="Caps the losses",
            )
        return finding
