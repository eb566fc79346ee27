"""Answers that are a class, tested on sequences of requests."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from autograder.checks.base import Check, Drawn, Forbidden, Mistake, drawn, watch_for
from autograder.checks.compare import agrees
from autograder.checks.forms import Case, Example, Form
from autograder.checks.handle import Answers, Raised
from autograder.checks.host import Host
from autograder.checks.kinds.cases import fewest, unseen
from autograder.checks.plain import Plain, show, show_apart
from autograder.checks.search.inputs import TRIES, InputRecipe, Inputs
from autograder.checks.verdict import AnswerFailed, Finding

_DIGITS = 14  # A request may be too large by one part in very many.
_ENDS_SHOWN = 5  # steps at each end of a long script


@dataclass(frozen=True)
class Script:
    """How to make one object, and the steps `(method or attribute, *arguments)` to take on it.

    A step that names the class makes a second object, which shows any state that the two share.
    """

    inputs: Case
    steps: Sequence[tuple[Plain, ...]]


class _Departure(NamedTuple):
    script: Script  # up to the step that went wrong
    got: Plain
    expected: Plain

    @property
    def way(self) -> tuple[Plain, ...]:
        kinds = (r.kinds if isinstance(r, Raised) else None for r in (self.got, self.expected))
        return self.script.steps[-1][0], *kinds


class Behaviour(Check):
    """A class whose objects return and raise what those of `key` do. Mistakes are wrong classes.

    Where the key returns None, any return passes. `example` is tried first, and may be shown.
    `search` is a recipe for further scripts, each a case with its `steps` beside the inputs.
    """

    def __init__(
        self,
        signature: str,
        key: type,
        *mistakes: Mistake,
        example: Script,
        scripts: Drawn[Script],
        atol: float = 1e-9,
        forbidden: Forbidden = (),
        search: InputRecipe | None = None,
        tries: int = TRIES,
    ) -> None:
        form = Form.of_signature(signature, "class")
        self.form = replace(form, examples=(Example(example.inputs),))
        self.key = key
        self.mistakes = mistakes
        self.example = example
        self.scripts = scripts
        self.atol = atol
        self.forbidden = forbidden
        self._judged: list[Script] = []
        self._inputs = Inputs(search, self._with_results, tries) if search else None

    def judge(self, answers: Answers, rng: np.random.Generator) -> Finding:
        self._judged = scripts = drawn(self.scripts, rng)
        watch_for(answers, self.form, self.forbidden)
        self._try(answers, [self.example, *scripts])
        for batch in self._inputs.batches(answers, self.name) if self._inputs else ():
            for script, results in batch:
                if not all(map(self._same, self._play(answers, script), results)):
                    self._try(answers, [*scripts, script])  # All of them, to tell mistakes apart.
        return self.correct()

    def confirm(self, answers: Answers, rng: np.random.Generator, finding: Finding) -> None:
        self._try(answers, unseen(drawn(self.scripts, rng), self._judged, self._requests))

    def known_mistakes(self) -> Iterator[Mistake]:
        return iter(self.mistakes)

    def _with_results(self, case: Case) -> tuple[Script, list[Plain]]:
        script = Script({name: case[name] for name in self.form.parameters}, case["steps"])
        return script, self._play(self._serving(self.key), script)

    def _serving(self, model: type) -> Answers:
        return Answers(Host({self.name: model}).serve, seed=0)

    def _try(self, answers: Answers, scripts: list[Script]) -> None:
        played = [(script, self._play(answers, script)) for script in scripts]
        if not (departure := self._departure(self.key, played)):
            return
        script, got, expected = self._shrunk(answers, departure)
        steps = _show_steps(script.steps)
        shown, wanted = show_apart(got, expected)
        did = f"raised {got}" if isinstance(got, Raised) else f"gave `{shown}`"
        observation = (
            f"`{self.name}` goes wrong on a sequence of requests to "
            f"{self.form.show_call(script.inputs, _DIGITS)}: {steps}. The last {did}."
        )
        detail = f"It should {_wanted(expected, wanted)}."
        given = f"{steps} {did}".replace("`", "")
        for mistake in self.mistakes:
            if not self._departure(mistake.answer, played):
                raise mistake.failure(observation, detail=detail, given=given)
        raise AnswerFailed(observation, detail=detail, given=given)

    def _requests(self, script: Script) -> Plain:
        return self.form.arguments(script.inputs), script.steps

    def _play(self, answers: Answers, script: Script) -> list[Plain]:
        return answers.drive(self.name, *self._requests(script), any_result=True)

    def _departure(
        self, model: type, played: list[tuple[Script, list[Plain]]]
    ) -> _Departure | None:
        """The first place where the results leave those of `model`."""
        models = self._serving(model)
        for script, outputs in played:
            pairs = zip(outputs, self._play(models, script), strict=True)
            for place, (got, expected) in enumerate(pairs):
                if not self._same(got, expected):
                    return _Departure(
                        replace(script, steps=script.steps[: place + 1]), got, expected
                    )
        return None

    def _shrunk(self, answers: Answers, first: _Departure) -> _Departure:
        """Drop steps for as long as the last one goes wrong in the same way."""
        smallest = first

        def fails(places: list[int]) -> bool:
            nonlocal smallest
            script = replace(first.script, steps=[first.script.steps[at] for at in places])
            with suppress(AnswerFailed):
                found = self._departure(self.key, [(script, self._play(answers, script))])
                if found and found.way == first.way:
                    smallest = found
                    return True
            return False

        fewest(len(first.script.steps), fails)
        return smallest

    def _same(self, got: Plain, expected: Plain) -> bool:
        if isinstance(expected, Raised):
            return isinstance(got, Raised) and expected.kinds[0] in got.kinds
        return not isinstance(got, Raised) and (
            expected is None or agrees(got, expected, atol=self.atol)
        )


def _show_steps(steps: Sequence[tuple[Plain, ...]]) -> str:
    shown = [f"`{step[0]}({', '.join(show(a, _DIGITS) for a in step[1:])})`" for step in steps]
    if len(shown) > 3 * _ENDS_SHOWN:
        shown[_ENDS_SHOWN:-_ENDS_SHOWN] = [f"{len(shown) - 2 * _ENDS_SHOWN:,} more"]
    return ", ".join(shown)


def _wanted(expected: Plain, shown: str) -> str:
    if isinstance(expected, Raised):
        return f"raise `{expected.kinds[0]}`"
    return "succeed" if expected is None else f"give `{shown}`"
