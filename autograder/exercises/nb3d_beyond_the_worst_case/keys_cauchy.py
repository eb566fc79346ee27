"""The key for 3d's Cauchy mechanism."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from autograder.exercises.nb3d_beyond_the_worst_case import recipes
from autograder.exercises.two_draws import TwoDrawTails
from autograder.keys import (
    ANY_JOB,
    Case,
    Exercise,
    Flaw,
    Formula,
    Inputs,
    Mechanism,
    Mistake,
    Sampler,
    apply,
    is_number,
    read_noise,
    tape_of,
)

# A scale that is read from the draws may be off by this share, which allows for round-off.
SCALE_TOLERANCE = 1e-3
_FAR = 1e6  # scales, which noise made from a single-precision draw still reaches
# An ordinary draw, and draws far out in each tail. A second draw serves a ratio of two.
_TAPES = np.array([[0.3, 0.8], [1e-7, 0.6], [1 - 1e-7, 0.5 + 1e-7]])
_MOST_SUSPECTS = 4  # of the searched inputs, that are judged on their own


@dataclass(frozen=True)
class CauchyNoise:
    """Each output is `value` plus Cauchy noise of this `scale`. Each mistake is a wrong scale.

    Noise that is a multiple of one draw is read exactly. Any other has no mean or variance to
    test, so its samples are tested by their shares of small errors. Under one tape, the noise on
    other `inputs` should be the same, in units of the scale. Those where it is not are judged too.
    """

    cases: Sequence[Case]
    inputs: Inputs[Case]
    scale: Formula
    mistakes: Sequence[Mistake]
    draws: int = 4000  # for each case

    def run(self, sampler: Sampler) -> None:
        self._judge(replace(sampler, alpha=sampler.alpha / 2))
        for case in self._suspects(sampler):
            try:
                alone = replace(self, cases=[case], mistakes=())
                alone._judge(replace(sampler, alpha=sampler.alpha / 2 / _MOST_SUSPECTS))
            except Flaw as flaw:
                flaw.message = f"It goes wrong on some inputs only. {flaw.message}"
                flaw.detail = f"{sampler.form.the_call(case)} {flaw.detail}".strip()
                raise

    def _suspects(self, sampler: Sampler) -> list[Case]:
        batches = self.inputs.batches(sampler.answers, sampler.form.name)
        cases = [*self.cases, *(case for batch in batches for case in batch)]
        tapes = [tape_of(sampler.rng, uniforms) for uniforms in _TAPES]
        runs = sampler.play([(case, tape) for case in cases for tape in tapes])
        outputs = np.reshape(
            [run.output if is_number(run.output) else np.inf for run in runs], (len(cases), -1)
        )
        noise = (outputs - [[case["value"]] for case in cases]) / self._scales(cases, self.scale)
        # The median stands for the usual noise, since a fault may be on any one input.
        usual = np.median(noise, axis=0)
        with np.errstate(all="ignore"):
            gaps = np.nan_to_num(np.abs(noise / usual - 1), posinf=1).clip(max=1).max(axis=1)
        odd = np.argsort(-gaps, kind="stable")[:_MOST_SUSPECTS]
        return [cases[at] for at in odd if gaps[at] > SCALE_TOLERANCE]

    def _judge(self, sampler: Sampler) -> None:
        ratios = [self._read(sampler, case) for case in self.cases]
        wrong = [
            (case, ratio)
            for case, ratio in zip(self.cases, ratios, strict=True)
            if ratio and abs(ratio - 1) > SCALE_TOLERANCE
        ]
        if wrong or not all(ratios):
            self._sample(sampler)
            self._follow_tail(sampler, self.cases[0])
        if wrong:
            raise _wrong_scale(*wrong[0])

    def _read(self, sampler: Sampler, case: Case) -> float | None:
        """The scale as a multiple of the right one, if it is Cauchy noise centred on `value`."""
        reading = read_noise(sampler, case)
        if not (reading and (law := reading.fit.law) and law[0] == "cauchy" and law[1].size == 1):
            return None
        for pinned in reading.branches:
            branch = read_noise(sampler, case, pinned)
            if branch and not len(branch.fit.draws):
                raise Flaw(
                    "At some of your draws no noise is added. That output is then far likelier on "
                    "one table than on its neighbour, which no ε allows.",
                    misconception="Sometimes adds no noise",
                )
        if reading.branches or abs(reading.fit.centre - case["value"]) > SCALE_TOLERANCE * law[1]:
            return None
        if not reading.tails_follow:
            raise _cut_off()
        sampler.log.note("read", [case])
        return float(law[1].item() / apply(self.scale, case))

    def _follow_tail(self, sampler: Sampler, case: Case) -> None:
        """Noise that is a smooth function of one draw has a pole. Close in on it."""

        def sizes(uniforms: np.ndarray) -> np.ndarray:
            runs = sampler.play([(case, tape_of(sampler.rng, np.array([u]))) for u in uniforms])
            outputs = [
                run.output
                if run.draws == 1 and not run.opaque and is_number(run.output)
                else np.nan
                for run in runs
            ]
            return np.asarray(np.abs(np.array(outputs) - case["value"]) / apply(self.scale, case))

        usual = np.linspace(0.03, 0.96, 8)
        if not np.allclose(sizes(usual), sizes(usual + 1e-7), rtol=1e-3):
            return
        low, high = 1e-12, 1 - 1e-12
        while high - low > 1e-10:
            grid = np.linspace(low, high, 32)
            found = sizes(grid)
            if not found.max() < _FAR:
                return
            peak = int(found.argmax())
            low, high = grid[max(peak - 1, 0)], grid[min(peak + 1, len(grid) - 1)]
        raise _cut_off()

    def _sample(self, sampler: Sampler) -> None:
        outputs = np.array([sampler.numbers(case, self.draws, ()) for case in self.cases])
        errors = outputs - [[case["value"]] for case in self.cases]
        if not errors.any():
            raise Flaw(
                "Every call returns the exact answer: no noise is added.",
                misconception="Adds no noise",
            )
        if not np.ptp(outputs, axis=1).any():
            raise Flaw(
                "On each input it returns one constant. Each call needs fresh noise from `rng`.",
                misconception="Does not draw fresh noise",
            )
        # One share of alpha for each case, the cases together, the signs and the tails.
        alpha = sampler.alpha / (len(self.cases) + 3)
        if abs((errors > 0).mean() - 0.5) > _margin(errors.size, alpha):
            raise Flaw(
                "Your outputs are not centred on `value`. Add the noise to it, with either sign.",
                misconception="The outputs are biased",
            )
        sizes = self._sizes(errors, self.scale)
        if not _fits(sizes, alpha):
            raise self._diagnose(errors, alpha)
        if _share_below(sizes.max()) ** sizes.size < alpha:
            raise _cut_off()

    def _sizes(self, errors: np.ndarray, scale: Formula) -> np.ndarray:
        return np.asarray(np.abs(errors) / self._scales(self.cases, scale))

    @staticmethod
    def _scales(cases: Sequence[Case], scale: Formula) -> np.ndarray:
        return np.array([[apply(scale, case)] for case in cases])

    def _diagnose(self, errors: np.ndarray, alpha: float) -> Flaw:
        for mistake in self.mistakes:
            if _fits(self._sizes(errors, mistake.answer), alpha):
                return Flaw(mistake.message, misconception=mistake.message)
        sizes = self._sizes(errors, self.scale)
        ratios = np.median(sizes, axis=1)
        if not ratios.all() or not _fits(sizes / ratios[:, None], alpha):
            return Flaw(
                "Your noise does not have the Cauchy shape, which is what hides a change of "
                "scale. Draw it with `rng.standard_cauchy()`, and do not round or clamp it.",
                misconception="The noise is not Cauchy",
            )
        worst = int(np.abs(np.log(ratios)).argmax())
        return _wrong_scale(self.cases[worst], ratios[worst])


def _cut_off() -> Flaw:
    return Flaw(
        "Your noise is never very large: its tails are cut off. The place of the cut then shows "
        "the scale.",
        misconception="The noise is cut off",
    )


def _wrong_scale(case: Case, ratio: float) -> Flaw:
    amount = "little" if ratio < 1 else "much"
    return Flaw(
        f"There is too {amount} noise at `beta={case['beta']:.9g}` and "
        f"`epsilon={case['epsilon']:.9g}`. Add up what the shift and the stretch cost at your "
        "scale, and compare the total with `epsilon`.",
        detail=f"The scale was about {ratio:.3g} times the right one.",
        misconception=f"Too {amount} noise",
    )


def _share_below(size: np.ndarray) -> np.ndarray:
    """The chance that Cauchy noise of scale 1 is smaller than this in size."""
    share: np.ndarray = np.arctan(size) * 2 / math.pi
    return share


def _margin(count: int, alpha: float) -> float:
    """Dvoretzky–Kiefer–Wolfowitz: how far a sample's distribution function may stray."""
    return math.sqrt(math.log(2 / alpha) / (2 * count))


def _fits(sizes: np.ndarray, alpha: float) -> bool:
    """Whether each row, and all the rows together, look like sizes of standard Cauchy noise."""
    return all(
        np.abs(_share_below(np.sort(sample)) - (np.arange(sample.size) + 0.5) / sample.size).max()
        <= _margin(sample.size, alpha)
        for sample in [*sizes, sizes.ravel()]
    )


EXERCISES = [
    Exercise(
        "3d.5-noise",
        "The Cauchy mechanism",
        Mechanism(
            "cauchy_release(value, smooth, beta, epsilon, rng)",
            CauchyNoise(
                [
                    {"value": 41.5, "smooth": 3.0, "beta": 0.45, "epsilon": 0.5},
                    {"value": -7.0, "smooth": 0.02, "beta": 0.3, "epsilon": 4.0},
                    {"value": 900.0, "smooth": 60.0, "beta": 0.01, "epsilon": 0.05},
                    {"value": 0.0, "smooth": 0.7, "beta": 1.5, "epsilon": 2.0},
                ],
                Inputs(recipes.smooth_release, dict),
                scale=lambda smooth, beta, epsilon: smooth / (epsilon - beta),
                mistakes=[
                    Mistake(
                        lambda smooth, epsilon: 2 * smooth / epsilon,
                        "That scale suits an even split. How much of `epsilon` is left for the "
                        "shift when `beta` is not half of it?",
                    ),
                    Mistake(
                        lambda smooth, epsilon: smooth / epsilon,
                        "The shift alone spends the whole of `epsilon`. The stretch costs too.",
                    ),
                    Mistake(
                        lambda smooth, beta: smooth / beta,
                        "`beta` is what the stretch costs. The scale sets what the shift costs.",
                    ),
                    Mistake(
                        lambda smooth, beta, epsilon: 2 * smooth / (epsilon - beta),
                        "That is too much noise, by a factor of 2. In the example, the 2 came "
                        "from the split, which you have already allowed for.",
                    ),
                ],
            ),
            TwoDrawTails(
                {"value": 0.0, "smooth": 1.0, "beta": 1.0, "epsilon": 2.0},
                {size: 2 / math.pi * math.atan(1 / size) for size in (1e4, _FAR)},
            ),
            example={"value": 50.0, "smooth": 8.48, "beta": 0.5, "epsilon": 1.0},
            forbidden=[ANY_JOB],
        ),
        hints=[
            "The stretch costs `beta`, whatever scale you choose. What is left for the shift?",
            r"The shift costs $S(D)/s$. Solve $S(D)/s + \beta = \varepsilon$ for $s$, and test "
            r"your formula on the even split.",
        ],
        explanation=r"The stretch costs β and the shift $S(D)/s$, so $s = S(D)/(\varepsilon - "
        r"\beta)$. That makes β a trade-off. A small one leaves nearly all of ε for the shift, but "
        r"hardly discounts distant cliffs, so $S(D)$ is large. A β near ε brings $S(D)$ down, and "
        r"leaves almost nothing for the shift. Choose β beforehand: picking the one that gives "
        r"the least noise on this table would read the table again.",
    ),
]
