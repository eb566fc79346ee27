"""The check of 3c.1, where one right formula subtracts two numbers of the size of exp(ε)."""

import numpy as np

from autograder.exercises.nb3c_privacy_loss import recipes
from autograder.exercises.nb3c_privacy_loss.divergences import P, Q, best_prefix
from autograder.keys import Answers, CodeRaised, Finding, Function, is_number

# A round answer, such as 0.5, would survive cancelling.
_PROBE = recipes.with_losses_near(25, np.array([0.4, 0.6]), np.array([0.7, 0.3]))
_DIVERGENCE = best_prefix(**_PROBE)
# Cancelling costs about 1e-6 there. Other formulas lose far less, and a lower cap far more.
_LEAST_LOST, _MOST_LOST = 1e-9, 1e-3
_STEEP = Function(
    "hockey_stick(p, q, epsilon)",
    best_prefix,
    examples=[],
    cases=[recipes.with_losses_near(40, P, Q)],  # Q's chances are below any guard.
    search=recipes.steep_pair,
    tries=0,
    atol=1e-12,
)


class SteepUnlessCancelling(Function):
    """Tries a large ε only on an answer that keeps its digits, since round-off is excused."""

    def judge(self, answers: Answers, rng: np.random.Generator) -> Finding:
        finding = super().judge(answers, rng)
        if not self._cancels(answers):
            _STEEP.judge(answers, rng)
        return finding

    def _cancels(self, answers: Answers) -> bool:
        try:
            output = answers.call(self.name, self.form.arguments(_PROBE))
        except CodeRaised:
            return False
        return is_number(output) and bool(_LEAST_LOST < abs(output - _DIVERGENCE) < _MOST_LOST)
