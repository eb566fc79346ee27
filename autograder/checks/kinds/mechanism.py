"""Answers that are a randomised function, judged by trials that read or sample its noise."""

from dataclasses import replace

import numpy as np

from autograder.checks.base import FALSE_ALARM, Check, Forbidden, watch_for
from autograder.checks.forms import Case, Example, Form
from autograder.checks.handle import Answers
from autograder.checks.plain import Plain
from autograder.checks.trials.additive.rounding import Unrounded
from autograder.checks.trials.privacy import Private, run_trials
from autograder.checks.trials.sampler import Flaw, Sampler, Trial
from autograder.checks.verdict import Finding


class Mechanism(Check):
    """A mechanism that passes every trial. Between them they fail a right one under FALSE_ALARM.

    An audit alone passes a constant, so give it a trial of accuracy or distribution too. Those
    say what is wrong; the audits then add the counterexample. `example` is a public call, whose
    output must have the form of `like`.
    """

    def __init__(
        self,
        signature: str,
        *trials: Trial,
        example: Case,
        like: Plain = 0.0,
        forbidden: Forbidden = (),
    ) -> None:
        if not trials:
            raise ValueError(f"{signature} needs at least one trial, or any answer would pass.")
        self.form = replace(Form.of_signature(signature), examples=(Example(example, like),))
        self.trials = trials
        self.forbidden = forbidden

    def judge(self, answers: Answers, rng: np.random.Generator) -> Finding:
        self.form.read(answers)
        watch_for(answers, self.form, self.forbidden)
        sampler = Sampler(answers, self.form, rng, FALSE_ALARM / len(self.trials))
        # Other trials would see rounded noise only as a wrong shape.
        trials = sorted(self.trials, key=lambda trial: not isinstance(trial, Unrounded))
        try:
            run_trials(trials, sampler)
        except Flaw as flaw:
            flaw.noise = sampler.log.report()
            raise
        audited = any(isinstance(trial, Private) for trial in trials)
        # Passing trials is evidence and no proof, and the message must not claim more.
        message = "The audit found no leak, and the outputs fit." if audited else ""
        return replace(self.correct(message), noise=sampler.log.report())

    def confirm(self, answers: Answers, rng: np.random.Generator, finding: Finding) -> None:
        """A trial whose cases are drawn may have a quick `confirm(sampler)` of its own."""
        for trial in self.trials:
            if confirm := getattr(trial, "confirm", None):
                confirm(Sampler(answers, self.form, rng, FALSE_ALARM))
