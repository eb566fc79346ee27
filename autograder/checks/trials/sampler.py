"""What a trial works with: the student's mechanism, hidden randomness and a false-alarm rate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Protocol

import numpy as np

from autograder.checks.forms import Case, Form
from autograder.checks.handle import Answers, CodeRaised
from autograder.checks.plain import Plain, as_floats, describe, is_number, show
from autograder.checks.verdict import AnswerFailed, NoiseReport
from dp_lib.auditing.reading import Account
from dp_lib.auditing.tapes import Run, Tape


class Flaw(AnswerFailed):
    """The mechanism runs, but its outputs are not what they should be."""


class Log:
    """The inputs on which the trials have read or sampled the noise, and the account to show."""

    def __init__(self) -> None:
        self.account: Account | None = None
        # Cases are kept, so that the ids that tell them apart are not used again.
        self._cases: dict[str, dict[Plain, Case]] = {"read": {}, "sampled": {}}

    def note(self, way: Literal["read", "sampled"], cases: Iterable[Case]) -> None:
        for case in cases:
            key = tuple(v if is_number(v) else (id(v),) for _, v in sorted(case.items()))
            self._cases[way][key] = case

    def report(self) -> NoiseReport:
        return NoiseReport(len(self._cases["read"]), len(self._cases["sampled"]), self.account)


@dataclass(frozen=True)
class Sampler:
    answers: Answers
    form: Form
    rng: np.random.Generator
    alpha: float  # the most often that one trial may fail a right answer
    log: Log = field(default_factory=Log, kw_only=True)
    # Whether a trial may try inputs that the key did not give.
    may_search: ClassVar[bool] = True
    # Whether trials go on after a flaw, to name the mistake and find a counterexample. That is
    # most of what a wrong answer costs, and the mark is the same without it.
    explains: ClassVar[bool] = True

    def play(self, jobs: Sequence[tuple[Case, Tape]], patience: float | None = None) -> list[Run]:
        """The answer as a Player for `dp_lib.auditing.reading`."""
        calls, previous, arguments = [], None, []
        for case, tape in jobs:
            if case is not previous:
                previous, arguments = case, self.form.arguments(case)
            calls.append((arguments, tape))
        return self.answers.play(self.form.name, calls, patience)

    def outputs(self, case: Case, times: int, patience: float | None = None) -> Plain:
        """With `patience`, there may be fewer: as many as that many CPU seconds allow."""
        self.log.note("sampled", [case])
        try:
            return self.answers.sample(self.form.name, self.form.arguments(case), times, patience)
        except CodeRaised as failure:
            failure.detail = self.form.the_call(case)
            raise

    def numbers(
        self, case: Case, times: int, shape: tuple[int, ...], patience: float | None = None
    ) -> np.ndarray:
        """Outputs that must be finite numbers of this shape, one row a call."""
        outputs = self.outputs(case, times, patience)
        numbers = as_floats(outputs)
        if numbers is None or numbers.shape[1:] != shape:
            odd = next((o for o in outputs if getattr(as_floats(o), "shape", None) != shape), None)
            wanted = f"an array of shape {shape}" if shape else "one number"
            raise AnswerFailed(
                f"`{self.form.name}` returns {describe(odd)}, where {wanted} is wanted.",
                detail=self.form.the_call(case),
                misconception="The answer has the wrong form",
            )
        if not np.isfinite(numbers).all():
            raise AnswerFailed(
                f"`{self.form.name}` sometimes returns NaN or infinity.",
                detail=self.form.the_call(case),
                misconception="Returns NaN or infinity",
            )
        return numbers


class Trial(Protocol):
    def run(self, sampler: Sampler) -> None:
        """Raise Flaw if the outputs are wrong, and at most `sampler.alpha` of the time if not."""


def require_noise(outputs: np.ndarray, truth: Plain) -> None:
    """Name the two ways in which every call on one input can give the same output."""
    if (outputs != outputs[0]).any():
        return
    if np.allclose(outputs[0], truth):
        raise Flaw(
            "Every call on one input returns the exact answer: no noise is added.",
            misconception="Adds no noise",
        )
    raise Flaw(
        f"Every call on one input returns the same `{show(outputs[0])}`. Each call needs fresh "
        "noise from `rng`: a fixed seed, or a draw made once, can be subtracted again.",
        misconception="Does not draw fresh noise",
    )
