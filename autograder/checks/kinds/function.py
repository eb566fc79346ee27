"""Answers that are a function: tried on public examples, then on other inputs."""

import copy
import hashlib
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from autograder.checks.base import (
    Check,
    Drawn,
    Forbidden,
    Formula,
    Mistake,
    apply,
    drawn,
    watch_for,
)
from autograder.checks.compare import agrees, difference, digits_for, form_problem
from autograder.checks.forms import Case, Example, Form, Mismatch
from autograder.checks.handle import Answers, CodeRaised
from autograder.checks.kinds.cases import effort, fewest, unseen, with_places
from autograder.checks.plain import SCALARS, Plain, as_floats, show, to_plain
from autograder.checks.search.inputs import PATIENCE, TRIES, InputRecipe, Inputs
from autograder.checks.search.own_rows import grown
from autograder.checks.search.round_off import nudged
from autograder.checks.verdict import AnswerFailed, Finding

_UNDEFINED = (ArithmeticError, ValueError, LookupError)  # a formula on an input that it lacks
_SECRET_CASES = 4  # An answer that guesses one of five options gets four right once in 625 times.


class Function(Check):
    """A function with one right output for each input, which `key` computes.

    Each mistake is a wrong formula. `forbidden` lists what `dp_lib` may not do for the answer.
    `rows` names inputs of one length from which any rows may be dropped, to shorten a failing case.
    `verify(output, …)` raises AnswerFailed on an output that is within the tolerance and yet wrong.

    An answer that passes `cases` is tried on inputs of every size and make-up, `tries` small ones
    among them, which the recipe `search` makes with a `Picker`. With no recipe, the tables in
    `cases` are reordered and grown where that looks safe, unless `search` is False. Inputs are also
    aimed at the numbers in an answer's code, except those `stated` by the prompt for all to use.
    """

    def __init__(
        self,
        signature: str,
        key: Formula,
        *mistakes: Mistake,
        examples: Sequence[Case],
        cases: Drawn[Case],
        rtol: float = 1e-6,
        atol: float = 1e-10,
        forbidden: Forbidden = (),
        rows: Sequence[str] = (),
        verify: Formula | None = None,
        search: InputRecipe | bool = True,
        tries: int = TRIES,
        stated: Sequence[float] = (),
    ) -> None:
        self.form = Form.of_signature(signature)
        self.key = key
        self.mistakes = mistakes
        self.examples = examples
        self.cases = cases
        self.tolerance = (rtol, atol)
        self.forbidden = forbidden
        self.rows = rows
        self.verify = verify
        self.search = search
        self.stated = stated
        self._inputs = Inputs(search, self._with_output, tries) if callable(search) else None
        self._judged: list[Case] = []
        self._known: dict[bytes, Plain] = {}

    @cached_property
    def forms(self) -> Sequence[Form]:
        examples = (Example(c, _output(self.key, c), self.tolerance) for c in self.examples)
        return [replace(self.form, examples=tuple(examples))]

    def judge(self, answers: Answers, rng: np.random.Generator) -> Finding:
        self._judged = cases = drawn(self.cases, rng)
        # The examples go first and alone, so that an answer which hangs later is told of them.
        outputs = call_each(answers, self.form, self.examples)
        try:
            for output, example in zip(outputs, self.forms[0].examples, strict=True):
                self.form.compare(output, example)
            watch_for(answers, self.form, self.forbidden)
            tried = [*self.examples[:1], *cases] if self.forbidden else cases
            self._try(answers, tried, self._remembered)
        except Mismatch as failure:
            raise self._diagnosed(failure, answers, [*self.examples, *cases]) from None
        inputs = self._inputs
        for batch in inputs.batches(answers, self.name, self.stated) if inputs else [self._grown]:
            self._search(answers, batch)
        return self.correct()

    def confirm(self, answers: Answers, rng: np.random.Generator, finding: Finding) -> None:
        cases = unseen(drawn(self.cases, rng), self._judged, self.form.arguments)
        self._try(answers, cases, partial(_output, self.key))

    def known_mistakes(self) -> Iterator[Mistake]:
        def as_answer(formula: Formula) -> Formula:
            return lambda *values: apply(
                formula, dict(zip(self.form.parameters, values, strict=True))
            )

        return (replace(m, answer=as_answer(m.answer)) for m in self.mistakes)

    def _remembered(self, case: Case) -> Plain:
        """The key's output on one of the inputs that every answer is given."""
        try:
            digest = hashlib.sha256(pickle.dumps(case)).digest()
        except Exception:  # A case may hold anything for the key's own use, even a lambda.
            return _output(self.key, case)
        if digest not in self._known:
            self._known[digest] = _output(self.key, case)
        return self._known[digest]

    def _try(self, answers: Answers, cases: Sequence[Case], right: Callable[[Case], Plain]) -> None:
        outputs, error = until_error(answers, self.form, cases)
        tried = list(zip(cases, outputs, strict=False))
        wrong = [(c, o) for c, o in tried if not agrees(o, right(c), *self.tolerance)]
        self._conclude(answers, tried, wrong, error)

    def _with_output(self, case: Case) -> tuple[Case, Plain]:
        return case, _output(self.key, case)

    @cached_property
    def _grown(self) -> list[tuple[Case, Plain]]:
        """Further inputs for a key that has no recipe, each with the key's output."""
        own = [*self.examples, *drawn(self.cases, np.random.default_rng(0))]
        found, end = [], time.thread_time() + PATIENCE
        for case in grown(own) if self.search and own else ():
            with suppress(Exception):  # The key need not cover an input that it did not list.
                if _is_finite(output := _output(self.key, case)):
                    found.append((case, output))
            if time.thread_time() > end:
                break
        return found

    def _search(self, answers: Answers, batch: list[tuple[Case, Plain]]) -> None:
        cases = [case for case, _ in batch]
        outputs, error = until_error(answers, self.form, cases, PATIENCE)
        wrong = [
            (case, output)
            for (case, right), output in zip(batch, outputs, strict=False)
            if not agrees(output, right, *self.tolerance) and self._is_steady(case, right)
        ]
        # Only a recipe vouches for an input that the answer refuses.
        if error and (error.is_exhaustion or not callable(self.search)):
            error = None
        self._conclude(answers, list(zip(cases, outputs, strict=False)), wrong, error)

    def _is_steady(self, case: Case, right: Plain) -> bool:
        """The key's output does not hang on the last digits of the input."""
        for near in nudged(case):
            with suppress(Exception):  # A nudge may take an input out of the key's range.
                if not self._gives(self.key, near, right):
                    return False
        return True

    def _conclude(
        self,
        answers: Answers,
        tried: list[tuple[Case, Plain]],
        wrong: list[tuple[Case, Plain]],
        error: CodeRaised | None,
    ) -> None:
        if wrong:
            case, output = min(wrong, key=lambda pair: effort(self.form.arguments(pair[0])))
            case, output = self._shrunk(answers, case, output)
            does, should = difference(output, _output(self.key, case), self.tolerance)
            shown = f"{self.form.show_call(case, digits_for(self.tolerance))} {does}"
            raise Mismatch(
                f"`{self.form.name}` is right on the examples, but not on other inputs: {shown}.",
                detail=f"There it {should}.",
                given=shown.replace("`", ""),
            )
        if error:
            raise error
        if verify := self.verify:
            _verify_each(self.form, lambda o, c: apply(verify, {**c, "output": o}), tried)

    def _gives(self, formula: Formula, case: Case, output: Plain) -> bool:
        return agrees(output, _output(formula, case), *self.tolerance)

    def _shrunk(self, answers: Answers, case: Case, output: Plain) -> tuple[Case, Plain]:
        smallest = case, output

        def fails(places: list[int]) -> bool:
            nonlocal smallest
            fewer = with_places(case, self.rows, places)
            with suppress(AnswerFailed, *_UNDEFINED):
                if not _is_finite(_output(self.key, fewer)):
                    return False
                if not self._gives(self.key, fewer, got := call(answers, self.form, fewer)):
                    smallest = fewer, got
                    return True
            return False

        if self.rows:
            fewest(len(case[self.rows[0]]), fails)
        return smallest

    def _diagnosed(self, failure: Mismatch, answers: Answers, cases: list[Case]) -> AnswerFailed:
        """The failure of a known mistake that does as the answer does on every input, if any."""
        try:
            outputs, error = until_error(answers, self.form, cases)
        except AnswerFailed:
            return failure
        for mistake in self.mistakes:
            if error and _is_defined(mistake.answer, cases[len(outputs)]):
                continue
            with suppress(*_UNDEFINED):
                pairs = zip(cases, outputs, strict=False)
                if all(self._gives(mistake.answer, *pair) for pair in pairs):
                    return mistake.failure(
                        failure.message, detail=failure.detail, given=failure.given
                    )
        return failure


class Satisfies(Check):
    """A function with many right outputs.

    `verify(output, …)` names the inputs that it needs, and raises AnswerFailed on a wrong output.
    Outputs must have the form of `like`. `example` is public. A case on which the answer raises is
    passed over if `excused(error, …)` holds of the error's message and the inputs. `search` is a
    recipe for further inputs, as in `Function`.
    """

    def __init__(
        self,
        signature: str,
        verify: Formula,
        *,
        like: Plain,
        example: Case,
        cases: Drawn[Case],
        forbidden: Forbidden = (),
        excused: Formula = lambda: False,
        search: InputRecipe | None = None,
        tries: int = TRIES,
    ) -> None:
        self._inputs = Inputs(search, dict, tries) if search else None
        self.excused = excused
        self.form = replace(Form.of_signature(signature), examples=(Example(example, like),))
        self.verify = verify
        self.cases = cases
        self.forbidden = forbidden
        self._judged: list[Case] = []

    def judge(self, answers: Answers, rng: np.random.Generator) -> Finding:
        self._judged = cases = drawn(self.cases, rng)
        watch_for(answers, self.form, self.forbidden)
        [example] = self.form.examples
        output = call(answers, self.form, example.inputs)
        self.form.compare(output, example)
        _verify_each(self.form, self._verify, [(example.inputs, output)])
        self._try(answers, cases)
        for batch in self._inputs.batches(answers, self.name) if self._inputs else ():
            self._try(answers, batch, PATIENCE)
        return self.correct()

    def confirm(self, answers: Answers, rng: np.random.Generator, finding: Finding) -> None:
        self._try(
            answers,
            unseen(drawn(self.cases, rng), self._judged, self.form.arguments)[-_SECRET_CASES:],
        )

    def _try(self, answers: Answers, cases: Sequence[Case], patience: float | None = None) -> None:
        outputs, error = until_error(answers, self.form, cases, patience)
        _verify_each(self.form, self._verify, list(zip(cases, outputs, strict=False)))
        if error and not (patience and error.is_exhaustion):
            if not apply(self.excused, {**cases[len(outputs)], "error": error.message}):
                raise error
            self._try(answers, cases[len(outputs) + 1 :], patience)

    def _verify(self, output: Plain, case: Case) -> None:
        if problem := form_problem(output, self.form.examples[0].output):
            raise AnswerFailed(f"`{self.form.name}` returns {problem}.")
        apply(self.verify, {**case, "output": output})


def call(answers: Answers, form: Form, case: Case) -> Plain:
    return call_each(answers, form, [case])[0]


def call_each(
    answers: Answers, form: Form, cases: Sequence[Case], patience: float | None = None
) -> list[Plain]:
    """The answer's output on each case. If it raises, the message names the call."""
    try:
        calls = list(map(form.arguments, cases))
        return answers.call_each(form.name, calls, patience) if calls else []
    except CodeRaised as failure:
        failure.message += f" {form.the_call(cases[len(failure.outputs)])}"
        raise


def until_error(
    answers: Answers, form: Form, cases: Sequence[Case], patience: float | None = None
) -> tuple[list[Plain], CodeRaised | None]:
    try:
        return call_each(answers, form, cases, patience), None
    except CodeRaised as error:
        return error.outputs, error


def _verify_each(
    form: Form, verify: Callable[[Plain, Case], object], tried: Sequence[tuple[Case, Plain]]
) -> None:
    for case, output in tried:
        try:
            verify(output, case)
        except AnswerFailed as failure:
            failure.message += f" {form.the_call(case)}"
            failure.given = f"{form.show_call(case)} returns {show(output)}".replace("`", "")
            raise


def _is_finite(output: Plain) -> bool:
    numbers = as_floats(output)
    return numbers is None or bool(np.isfinite(numbers).all())


def _is_defined(formula: Formula, case: Case) -> bool:
    try:
        _output(formula, case)
    except _UNDEFINED:
        return False
    return True


def _output(formula: Formula, case: Case) -> Plain:
    with np.errstate(all="ignore"):
        return to_plain(apply(formula, {name: _copied(v) for name, v in case.items()}))


def _copied(value: Plain) -> Plain:
    """A formula may work in place. `deepcopy` alone would take longer than most of them."""
    if type(value) in SCALARS:
        return value
    is_plain_array = type(value) is np.ndarray and not value.dtype.hasobject
    return value.copy("K") if is_plain_array else copy.deepcopy(value)
