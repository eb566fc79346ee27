"""The check of a function that trains with Opacus: which runs it asks for, and why."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from autograder.exercises.nb4e_opacus import tables
from autograder.exercises.nb4e_opacus.reading_weights import CHANCE, Run, fault
from autograder.keys import (
    AnswerFailed,
    Answers,
    Case,
    Check,
    CodeRaised,
    Example,
    Finding,
    Form,
    Inputs,
)

# Every answer names these: the classes, the scanner's range, and what `float32` implies.
_STATED = (tables.CLASSES, tables.SCANNER_RANGE, 2**24)
_USUAL_EPOCHS, _MOST_EPOCHS = 18, 2000
_PATIENCE = 2.0  # CPU seconds for one batch of inputs, as even a small run takes milliseconds
_SUSPICIOUS = 0.03  # A total of uses that is this unlikely is worth a long run.


class OpacusRun(Check):
    """A function that trains the notebook's `Classifier`, and returns its `report`.

    If it takes `most_rows` it must keep to that, and if it takes `saved` it must carry on from it.
    """

    def __init__(self, signature: str) -> None:
        form = Form.of_signature(signature)
        example = {name: tables.EXAMPLE[name] for name in form.parameters}
        self.form = replace(form, examples=(Example(example, {}),))
        self._resumes, self._splits = "saved" in form.parameters, "most_rows" in form.parameters
        self._inputs = Inputs(partial(tables.any_run, resumes=self._resumes), dict, tries=14)

    def judge(self, answers: Answers, rng: np.random.Generator) -> Finding:
        self.form.read(answers)
        table = partial(tables.one_feature_each, rng, self._resumes, precise=True)
        self._require_varying_sizes(answers, table(rows=64, batch_size=16, epochs=3))
        self._require_fresh_randomness(answers, table(rows=64, batch_size=40, epochs=2))
        self._require_no_seed(answers)
        self._try_tiny_batches(answers, rng)
        if self._splits:  # Nearly half of these batches are too large, though their average is not.
            case = table(rows=64, batch_size=32, epochs=12, precise=False)
            self._read(answers, case | {"most_rows": 33})
        self._try_to_stop_it(answers)
        self._try(answers, tables.faint(self._resumes))
        self._search(answers)
        return self.correct("The noise, the clipping and the batches are as your ledger says.")

    def confirm(self, answers: Answers, rng: np.random.Generator, finding: Finding) -> None:
        table = partial(tables.one_feature_each, rng, self._resumes, precise=True)
        self._read(answers, table(rows=64, batch_size=32, epochs=1))

    def _require_varying_sizes(self, answers: Answers, case: Case) -> None:
        """Poisson batches can add up to just their average, but not in one run after another."""
        chance = 1.0
        while (run := self._read(answers, case)).uses.sum() == run.rows * case["epochs"]:
            chance *= run.chance_of_average_total
            if chance < CHANCE:
                with self._naming(case):
                    raise fault(
                        "Trains on batches of a fixed size",
                        "Your batches always hold the same number of rows, but the ledger claims "
                        "Poisson sampling. Which loader do they come from?",
                    )

    def _require_fresh_randomness(self, answers: Answers, case: Case) -> None:
        first, second = self._read(answers, case), self._read(answers, case)
        with self._naming(case):
            second.require_unlike(first)

    def _require_no_seed(self, answers: Answers) -> None:
        if answers.sets_a_seed(self.name, self.form.arguments(tables.EXAMPLE)):
            raise fault(
                "Chooses a seed",
                "Your run calls `manual_seed`. Whoever guesses the seed can subtract the noise, "
                "even if it changes from run to run. PyTorch takes a fresh one by itself.",
            )

    def _try_tiny_batches(self, answers: Answers, rng: np.random.Generator) -> None:
        """A third of these batches are empty, and a quarter are larger than `batch_size`."""
        table = partial(tables.one_feature_each, rng, self._resumes, rows=16, batch_size=1)
        run = self._read(answers, table(epochs=3) | {"most_rows": 1})
        # Cutting batches short, or drawing empty ones again, takes many steps to prove.
        if run.tail_of_total < _SUSPICIOUS or (run.largest_batch <= 2 and not self._splits):
            run = self._read(answers, table(epochs=40))
        if run.largest_batch == 2 and not self._splits:  # A cut there loses a tenth of the rows.
            self._read(answers, table(epochs=500))

    def _try_to_stop_it(self, answers: Answers) -> None:
        """One run outlasts each number in the answer's code, in case it is a limit on the steps."""
        named = [n for n in answers.landmarks(self.name) if n <= _MOST_EPOCHS and n not in _STATED]
        epochs = max([_USUAL_EPOCHS, *(int(1.5 * n) for n in named)])
        self._try(answers, tables.drowned_in_noise(self._resumes))
        self._try(answers, tables.learnt_at_once(self._resumes, epochs))

    def _search(self, answers: Answers) -> None:
        for cases in self._inputs.batches(answers, self.name, _STATED):
            calls = [self.form.arguments(case) for case in cases]
            try:
                outputs = answers.call_each(self.name, calls, _PATIENCE)
            except CodeRaised as error:
                outputs = error.outputs
                if not error.is_exhaustion:
                    with self._naming(cases[len(outputs)]):
                        raise
            for case, output in zip(cases, outputs, strict=False):
                with self._naming(case):
                    self._require_settings(Run.of(case, output))

    def _try(self, answers: Answers, case: Case) -> None:
        with self._naming(case):
            self._require_settings(self._run(answers, case))

    def _read(self, answers: Answers, case: Case) -> Run:
        """Judge a run on a table that shows how often each row was used."""
        with self._naming(case):
            run = self._run(answers, case)
            run.require_start()
            self._require_settings(run)
            run.require_poisson()
        return run

    def _run(self, answers: Answers, case: Case) -> Run:
        return Run.of(case, answers.call(self.form.name, self.form.arguments(case)))

    def _require_settings(self, run: Run) -> None:
        run.require_ledger()
        run.require_noise()
        if run.rate == 1:
            run.require_full_batch_steps()
        if self._splits:
            run.require_pieces()

    @contextmanager
    def _naming(self, case: Case) -> Iterator[None]:
        """Add to a failure the input that caused it. The whole table is too large to show."""
        try:
            yield
        except AnswerFailed as failure:
            table = case["raw" if self._resumes else "features"]
            settings = (name for name in self.form.parameters if np.isscalar(case[name]))
            failure.message += (
                f" The table had {len(table)} rows, with values from {table.min():.3g} to "
                f"{table.max():.3g}, and the settings were "
                f"`{', '.join(f'{name}={case[name]:g}' for name in settings)}`."
            )
            raise
