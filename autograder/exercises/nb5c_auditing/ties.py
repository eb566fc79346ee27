"""An audit is unsound if the runs that test an event also settle a tie between events."""

import numpy as np

from autograder.keys import AnswerFailed, Answers, Finding, Function, is_number

# An answer that picks among the tied values at random finds all five about once in 3 × 10⁷ checks.
_VALUES, _LEAKS = 40, (3, 11, 20, 28, 36)


class BlindToTies(Function):
    """Every value ties on the first halves. On the second, a different one leaks in each call."""

    def judge(self, answers: Answers, rng: np.random.Generator) -> Finding:
        finding = super().judge(answers, rng)
        even = np.arange(_VALUES).repeat(2)
        # A value that only the second halves hold must not become a candidate either.
        for first in (even, np.zeros_like(even), np.full_like(even, _VALUES - 1)):
            calls = [
                [np.append(first, np.full_like(first, leak)), np.tile(first, 2), _VALUES, 0.05]
                for leak in _LEAKS
            ]
            if all(is_number(bound) and bound > 0 for bound in answers.call_each(self.name, calls)):
                raise AnswerFailed(
                    "When values tie on the first halves, the second halves decide between them. "
                    "Then they meet more than one event, and luck gets back into the bound.",
                    misconception="Breaks ties with the test runs",
                )
        return finding
