"""A trial for mechanisms that are told their sensitivity, which may be 0."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from autograder.keys import Case, CodeRaised, Flaw, Sampler

_GUARD = 1e-4  # Noise below this may come from a guard on the scale.


@dataclass(frozen=True, eq=False)
class NoSensitivity:
    """`value` comes back as it is. An answer may refuse the call instead, as some libraries do."""

    case: Case

    def run(self, sampler: Sampler) -> None:
        case = {**self.case, "sensitivity": 0}
        with suppress(CodeRaised):
            if np.abs(sampler.numbers(case, 3, ()) - case["value"]).max() > _GUARD:
                raise Flaw(
                    "It adds noise at a sensitivity of 0, where the formula calls for none.",
                    detail=sampler.form.the_call(case),
                    misconception="Replaces a sensitivity of 0",
                )
