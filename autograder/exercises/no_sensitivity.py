"""A trial for mechanisms whose parameters can make the sensitivity 0."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from autograder.keys import Case, CodeRaised, Flaw, Sampler

_GUARD = 1e-4  # Noise below this may come from a guard on the scale.


@dataclass(frozen=True, eq=False)
class NoSensitivity:
    """`exact` comes back as it is. An answer may refuse the call instead, as some libraries do."""

    case: Case
    exact: float

    def run(self, sampler: Sampler) -> None:
        with suppress(CodeRaised):
            if np.abs(sampler.numbers(self.case, 3, ()) - self.exact).max() > _GUARD:
                raise Flaw(
                    "It adds noise at a sensitivity of 0, where the formula calls for none.",
                    detail=sampler.form.the_call(self.case),
                    misconception="Replaces a sensitivity of 0",
                )
