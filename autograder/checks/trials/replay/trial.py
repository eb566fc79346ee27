"""The trial: on the same draws, the answer gives what the prompt's steps give."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from autograder.checks.base import Formula, apply
from autograder.checks.forms import Case
from autograder.checks.plain import show
from autograder.checks.search.inputs import TRIES, InputRecipe, Inputs
from autograder.checks.trials.additive.inputs import shrink
from autograder.checks.trials.part import View
from autograder.checks.trials.privacy import run_trials
from autograder.checks.trials.replay import departures, unfollowed
from autograder.checks.trials.replay.departures import ADVICE, DEPARTS
from autograder.checks.trials.replay.layout import (
    RUNS,
    Layout,
    find_layout,
    most_drawn,
    shows_every_draw,
)
from autograder.checks.trials.replay.model import Model
from autograder.checks.trials.replay.planned import (
    FEW,
    MANY_DRAWS,
    MOST_SUSPECTS,
    REPLAY_PATIENCE,
    Planned,
    copes,
    jobs_for,
)
from autograder.checks.trials.sampler import Flaw, Sampler, Trial
from dp_lib.auditing.reading import Account, AccountLine
from dp_lib.auditing.tapes import Tape

_QUICK, _THOROUGH = 4, 400  # runs of each of four kinds on an input, and on one that departs
_LARGE = 15_000  # the effort from which a searched input is large
_MOST_NUMBERS = 5_000_000  # in the arguments of all the runs on one input
_RARE = 5  # the level from which a draw is called rare: one in 150
_BOTH_WAYS = {"Too little noise", "Too much noise"}
_ERRS_BOTH_WAYS = "On another input it errs the other way, so look for a rounded or capped number."


@dataclass(frozen=True, eq=False)
class Replay:
    """On the same draws the answer gives what `steps` gives. If that cannot be told, `otherwise`.

    `draws` is a formula for a list of `Draws`. `steps` is a formula of a case's inputs and `noise`,
    which has an array for each of them. Those and its result have a row for each run. `view` turns
    one of the answer's outputs into such a row.

    `cases` are keyed by words that follow "It goes wrong". In the first, every draw should often
    decide the output. A case that fails is shrunk by dropping rows of the parameter `table`.

    `search` is a recipe for further inputs, `tries` small ones among them, as in `Function`. Keep
    their gaps within about 20 scales of the noise, so that the draws matter. On each input, all
    natural answers must give the same draw to the same part. An answer that cannot be followed is
    sampled on them, and each entry of its rows is compared with a simulation of `steps`.
    """

    draws: Formula
    steps: Formula
    cases: Mapping[str, Case]
    otherwise: Sequence[Trial]
    view: View = lambda output, case: output
    table: str | None = None
    search: InputRecipe | None = None
    tries: int = TRIES

    def run(self, sampler: Sampler) -> None:
        departure, suspects = None, None
        try:
            if (suspects := self._unsettled(sampler)) == []:
                return
        except Flaw as flaw:
            if not sampler.explains:
                raise
            departure = flaw
        shares = len(self.otherwise) + bool(self.search)
        shared = replace(sampler, alpha=sampler.alpha / max(shares, 1))
        try:
            # These know the common mistakes by name, and can add a counterexample.
            run_trials(list(self._naming()) if departure else self.otherwise, shared)
        except Flaw as flaw:
            if departure and departure.message not in flaw.message:
                opposed = {flaw.misconception, departure.misconception} == _BOTH_WAYS
                flaw.message += f"\n\n{_ERRS_BOTH_WAYS if opposed else departure.message}"
            raise
        if departure:
            raise departure
        if self.search:
            # An inner replay has sampled its own search already.
            inner = any(isinstance(trial, Replay) and trial.search for trial in self.otherwise)
            batches = [] if inner else [self._listed, *self._batches(shared)]
            unfollowed.sample(shared, suspects or [], batches)

    def _naming(self) -> Iterator[Trial]:
        """`otherwise` without its own replays, which add nothing once a departure is known."""
        for trial in self.otherwise:
            yield from trial._naming() if isinstance(trial, Replay) else [trial]

    def _model(self, case: Case) -> Model:
        return Model(apply(self.draws, case), lambda z: apply(self.steps, {**case, "noise": z}))

    def _planned(self, case: Case, about: str = "on some inputs only", each: int = 1) -> Planned:
        most = FEW if about in self.cases else 4 * each
        return Planned(about, case, self._model(case), self.view, each, most)

    def _planned_for_search(self, case: Case) -> Planned:
        """The largest inputs are few, and are made only for an answer that names their size."""
        planned = self._planned(case)
        is_large = planned.effort > _LARGE
        return replace(planned, each=_QUICK, most=4 * _QUICK) if is_large else planned

    @cached_property
    def _listed(self) -> list[Planned]:
        return [self._planned(case, about, _QUICK) for about, case in self.cases.items()]

    @cached_property
    def _inputs(self) -> Inputs[Planned] | None:
        return Inputs(self.search, self._planned_for_search, self.tries) if self.search else None

    def _unsettled(self, sampler: Sampler) -> list[Planned] | None:
        """The inputs on which the answer departs from the steps, or None if it cannot be followed.

        Raises a Flaw if the departures show that it is distributed otherwise.
        """
        first = next(iter(self.cases.values()))
        model = self._model(first)
        drawn = sampler.rng.laplace(size=(RUNS, most_drawn(model)))
        runs = sampler.play(jobs_for(first, drawn, sampler.rng))
        outputs = self._listed[0].rows(runs)
        layout = find_layout(model, drawn, outputs, max(run.draws for run in runs))
        if not layout:
            return None
        suspects = self._departing(sampler, self._listed, layout)
        everywhere = self._listed[0].about in (each.about for each in suspects)
        if not everywhere and model.predict(layout.as_keyed(model, drawn)).differs(outputs).any():
            suspects, everywhere = [self._listed[0], *suspects], True
        if not suspects or shows_every_draw(model, sampler.rng):
            # Every one, since a wrong scale departs both ways on all but a few inputs.
            for suspect in suspects:
                self._look_into(sampler, suspect, layout, everywhere)
            searched = list(islice(self._searched(sampler, layout), MOST_SUSPECTS))
            if searched and shows_every_draw(model, sampler.rng):
                for suspect in searched:
                    self._look_into(sampler, suspect, layout, everywhere=False)
            suspects = searched + suspects
        if not suspects:
            sampler.log.account = _account(model) or sampler.log.account
        return suspects

    def _batches(self, sampler: Sampler) -> Iterator[list[Planned]]:
        if self._inputs:
            yield from self._inputs.batches(sampler.answers, sampler.form.name)

    def _searched(self, sampler: Sampler, layout: Layout) -> Iterator[Planned]:
        for batch in self._batches(sampler):
            yield from self._departing(sampler, batch, layout, REPLAY_PATIENCE)

    def _departing(
        self,
        sampler: Sampler,
        planned: list[Planned],
        layout: Layout,
        patience: float | None = None,
    ) -> list[Planned]:
        jobs = [job for each in planned for job in each.jobs(layout)]
        runs, found = iter(sampler.play(jobs, patience)), []
        for each in planned:
            own = list(islice(runs, len(each.predicted.levels)))
            if len(own) < len(each.predicted.levels):
                break
            if each.predicted.differs(each.rows(own)).any():
                found.append(each)
            else:
                sampler.log.note("read", [each.case])
        return found

    def _look_into(
        self, sampler: Sampler, suspect: Planned, layout: Layout, everywhere: bool
    ) -> None:
        """One-sided departures are put down to a scale only if it shows `everywhere`."""
        about, case, model = suspect.about, suspect.case, suspect.model
        most = _THOROUGH // 4 if model.size > MANY_DRAWS else _THOROUGH
        each = int(np.clip(_MOST_NUMBERS // (4 * suspect.numbers), _THOROUGH // 4, most))
        levels = model.telling_levels(sampler.rng, each)
        jobs = jobs_for(case, layout.as_drawn(model, levels, sampler.rng), sampler.rng)
        # A slow answer on a large input is left to the samples.
        patience = None if suspect.about in self.cases else 2 * REPLAY_PATIENCE
        outputs = suspect.rows(sampler.play(jobs, patience))
        if len(outputs) < len(levels):
            return
        differs = model.predict(levels).differs(outputs)
        # An entry that mostly differs may be drawn in another way on this input, and only the
        # ordinary runs are fair to it.
        differs[each:, differs[:each].mean(axis=0) > 0.5] = False
        runs = departures.one_sided(outputs, model.at(levels), differs)
        scale = None
        if runs is None:
            scale = departures.rescaled(model, levels[:each], outputs[:each], differs[:each])
            runs = np.flatnonzero(differs[:each].any(axis=1)) if scale else None
        if runs is None or not copes(sampler, case):
            return
        sampler.log.note("read", [case])
        rarity = np.abs(levels).max(axis=1, initial=0)
        run = runs[rarity[runs].argmin()]
        if scale or (everywhere and (scale := departures.wrong_scale(model, levels, outputs))):
            cause = f"Too {'little' if scale[1] < 1 else 'much'} noise"
            message = (
                f"It goes wrong {about}. There is {cause.lower()} on {scale[0]}: about "
                f"{scale[1]:.{3 if scale[1] < 1 else 4}g} times the scale that the prompt's steps "
                "call for."
            )
        else:
            cause = DEPARTS
            message = (
                f"It goes wrong {about}: on the same draws, the prompt's steps give another "
                "output. "
            ) + (
                "This happens at rare draws. A shortcut, a cap or rounding that rules out an "
                "unlikely output leaks, since a neighbour may still give that output."
                if rarity[run] > _RARE
                else ADVICE
            )
        detail = self._example(sampler, case, levels[run : run + 1], jobs[run][1])
        raise Flaw(message, detail=detail, misconception=cause)

    def _example(self, sampler: Sampler, case: Case, levels: np.ndarray, tape: Tape) -> str:
        def departs(smaller: Case) -> bool:
            planned = self._planned(smaller)
            rows = planned.rows(sampler.play([(smaller, tape)]))
            return bool(planned.model.predict(levels).differs(rows).any())

        case = shrink(case, [self.table] if self.table else [], departs)
        model = self._model(case)
        drew = " and ".join(
            f"`{show([float(f'{z:.5g}') for z in part[0]])}` for {each.name}"
            for each, part in zip(model.draws, model.noise(levels), strict=True)
        )
        output = sampler.play([(case, tape)])[0].output
        return (
            f"{sampler.form.the_call(case)} It returned `{show(output)}` where the steps would "
            f"have drawn {drew}."
        )


def _account(model: Model) -> Account | None:
    lines = tuple(
        AccountLine(each.name, each.family, each.scale, each.moved, each.moved / each.scale)
        for each in model.draws
        if each.moved is not None
    )
    spent = sum(line.epsilon or 0 for line in lines)
    # The key's steps spend the whole budget.
    return Account(lines, spent, round(spent, 9)) if lines else None
