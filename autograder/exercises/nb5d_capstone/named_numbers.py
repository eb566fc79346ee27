"""A short search, for answers that are too costly to call on the usual 50 inputs or more."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograder.keys import Answers, Case, Finding, Satisfies

_PATIENCE = 0.5  # CPU seconds, after which the remaining inputs are left out


class BesideNamedNumbers(Satisfies):
    """Also tries the inputs that `beside` makes from each number in the answer's code."""

    def __init__(self, *args: Any, beside: Callable[[float], list[Case]], **options: Any) -> None:
        super().__init__(*args, **options)
        self.beside = beside

    def judge(self, answers: Answers, rng: np.random.Generator) -> Finding:
        finding = super().judge(answers, rng)
        cases = [case for number in answers.landmarks(self.name) for case in self.beside(number)]
        self._try(answers, cases, _PATIENCE)
        return finding
