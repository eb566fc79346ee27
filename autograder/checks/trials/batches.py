"""Poisson sampling: each row joins a batch by a coin toss of its own."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from autograder.checks.forms import Case
from autograder.checks.plain import Plain, as_floats, show
from autograder.checks.search.inputs import PATIENCE, Inputs
from autograder.checks.search.picker import Picker
from autograder.checks.training.replay import BatchWay, StepDraws, clear_calls, far_ends, tape_of
from autograder.checks.trials.sampler import Flaw, Sampler
from dp_lib.auditing.tapes import Tape

_PLAIN_SIZE, _PLAIN_RATE = 40, 0.4  # where an answer's way of drawing is learnt
# Sizes and rates at which rounding, a least batch or a largest batch would show.
_SEARCHED = ((1, 0.9), (2, 0.013), (7, 0.5), (150, 1e-8), (33, 1.0), (300, 0.9991), (5000, 0.6123))
# Samples show a rate that is raised or rounded only among this many coins.
_RARE = ((5000, 1e-8), (5000, 0.0007), (5000, 0.0123), (5000, 0.9996))
# Sizes and rates at which a full batch is far above the usual, yet within reach of a rare draw.
_FILLABLE = ((4, 0.01), (12, 0.2))
_SAMPLED_COINS = 100_000  # the most, on each input that cannot be read
_FEWEST_BATCHES, _MOST_BATCHES = 12, 300
# An answer that leaves its usual way of drawing is sampled harder, where the size's spread shows.
_CLOSER_LOOKS, _CLOSER_BATCHES, _CLOSER_COINS, _TELLING_RATE = 2, 600, 4_000_000, 0.25
_ROWS_FOR_ANYONE = 5000  # Only a quick answer is given more.
_MOST_INPUTS = 1000  # of a search, which share half the false alarms
_OTHER_DRAWS = 300  # room on a tape for a step's noise

_NOT_INDEPENDENT = "Rows do not join the batch independently, each with the same chance."
_NOT_EMPTY = (
    "A batch that should be empty has rows in it. Look for a second try, a row that is put in or a "
    "rate that is raised: each row's own coin must decide, even if no row joins."
)


class Batched(Protocol):
    """An answer that draws one batch, whose rows its output shows."""

    def case(self, size: int, sample_rate: float) -> Case: ...

    def counts(self, output: Plain, case: Case) -> np.ndarray:
        """How many rows of each kind were drawn, where row i is of kind i modulo their number.

        Raises Flaw if the output shows no batch.
        """


@dataclass(frozen=True)
class PoissonBatches:
    """Given `size` and `sample_rate`, each output is the row numbers of a Poisson batch.

    Coins are read exactly. If they cannot be, `draws` batches are sampled. Other sizes and rates
    are tried too, unless `search` is False.
    """

    size: int
    sample_rate: float
    draws: int
    search: bool = True

    def run(self, sampler: Sampler) -> None:
        require_batches(sampler, self, self.size, self.sample_rate, self.draws, self.search)

    def case(self, size: int, sample_rate: float) -> Case:
        return {"size": size, "sample_rate": sample_rate}

    def counts(self, output: Plain, case: Case) -> np.ndarray:
        rows, size = as_floats(output), case["size"]
        if rows is not None and rows.ndim == 1:
            if np.asarray(output).dtype == bool and len(rows) == size:
                return rows > 0  # a mask picks the same rows
            if ((rows >= 0) & (rows < size) & (rows == rows.round())).all():
                times = np.bincount(rows.astype(int), minlength=size)
                if (times > 1).any():
                    raise flaw("A row can be in one batch twice, which doubles its sensitivity.")
                return times > 0
        if isinstance(output, tuple) and rows is not None and rows.shape[:-1] == (1,):
            raise flaw(
                "The batch is wrapped in a tuple, as `np.where` and `np.nonzero` return it. Take "
                "the array out with `[0]`."
            )
        raise flaw(
            "A batch should list row numbers, from 0 to `size - 1`.",
            f"It returned `{show(output)}`.",
        )


def _size_and_rate(pick: Picker) -> Case:
    size = pick.size(1, 100, 120_000)  # Samples would not show the loss of one row above a limit.
    return {"size": size + size // 4, "sample_rate": pick.number(1e-8, 0.8, 1)}


_AIMED = Inputs(_size_and_rate, lambda case: (case["size"], case["sample_rate"]))


def require_batches(
    sampler: Sampler,
    answer: Batched,
    size: int,
    sample_rate: float,
    draws: int,
    search: bool = True,
) -> None:
    """The batches are Poisson at this size and rate and, with `search`, at others."""
    way, looks = _way_of(sampler, answer), _CLOSER_LOOKS

    def require(n: int, q: float, times: int, alpha: float) -> None:
        nonlocal looks
        case = answer.case(n, q)
        try:
            if n and way and _read_either_side(sampler, answer, way, case, n):
                sampler.log.note("read", [case])
                return
            if way and looks and n > _PLAIN_SIZE and _TELLING_RATE <= q < 1:
                looks, times = looks - 1, max(times, min(_CLOSER_BATCHES, _CLOSER_COINS // n))
            counts = np.array([answer.counts(each, case) for each in sampler.outputs(case, times)])
            if n:
                require_poisson(counts, n, q, alpha)
        except Flaw as each:
            each.message += f" This was on {n:,} row{'s' * (n != 1)}, at a rate of {q:g}."
            each.detail = f"{each.detail} {sampler.form.the_call(case)}".strip()
            raise

    require(size, sample_rate, draws, sampler.alpha / 2)
    if size and search and sampler.may_search:
        for n, q, most in _other_inputs(sampler, answer, is_read=way is not None):
            times = max(min(most, _SAMPLED_COINS // n), _FEWEST_BATCHES)
            require(n, q, times, sampler.alpha / 2 / _MOST_INPUTS)
        if not way:
            for n, q in _FILLABLE:
                _require_room(sampler, answer, answer.case(n, q), n)


def _require_room(sampler: Sampler, answer: Batched, case: Case, size: int) -> None:
    """However coins are made, if one end of every draw lets no row in, the other lets in all."""
    tapes = [tape for _ in range(3) for tape in far_ends(sampler.rng, size + _OTHER_DRAWS)]
    runs = sampler.play([(case, tape) for tape in tapes])
    try:
        sizes = np.reshape([answer.counts(run.output, case).sum() for run in runs], (-1, 2))
    except Flaw:  # Sampling reports it.
        return
    least, most = sorted(sizes[0])
    if (sizes == sizes[0]).all() and least == 0 < most < size and not runs[0].opaque:
        failure = _wrong_batch(most, size, extreme=True)
        failure.detail = sampler.form.the_call(case)
        raise failure


def _other_inputs(
    sampler: Sampler, answer: Batched, is_read: bool
) -> Iterator[tuple[int, float, int]]:
    """Sizes and rates, each with the most batches to sample there."""
    yield from ((n, q, _MOST_BATCHES) for n, q in (*_SEARCHED, *(() if is_read else _RARE)))
    for batch in _AIMED.aimed(sampler.answers, sampler.form.name):
        for n, q in dict.fromkeys((n, q) for n, rate in batch for q in (rate, _PLAIN_RATE)):
            if n > _ROWS_FOR_ANYONE:
                job = answer.case(n // 3, q), tape_of(sampler.rng)
                if len(sampler.play([job, job], PATIENCE / 10)) < 2:
                    break
            yield n, q, _FEWEST_BATCHES


def _way_of(sampler: Sampler, answer: Batched) -> BatchWay | None:
    case = answer.case(_PLAIN_SIZE, _PLAIN_RATE)
    tapes = [clear_calls(sampler.rng, _PLAIN_SIZE + _OTHER_DRAWS) for _ in range(3)]
    runs = sampler.play([(case, tape) for tape in tapes])
    drawn = [StepDraws.of(run, tape) for run, tape in zip(runs, tapes, strict=True)]
    with suppress(Flaw):  # Sampling reports it.
        seen = [answer.counts(run.output, case) for run in runs]
        for way in BatchWay.candidates(drawn[0], _PLAIN_SIZE):
            batches = (way.batches(draws, _PLAIN_SIZE, _PLAIN_RATE) for draws in drawn)
            if all(
                batch is not None and np.array_equal(counts, _by_kind(batch[0], len(counts)))
                for batch, counts in zip(batches, seen, strict=True)
            ):
                return None if any(run.opaque for run in runs) else way
    return None


def _read_either_side(
    sampler: Sampler, answer: Batched, way: BatchWay, case: Case, size: int
) -> bool:
    """An answer may let a row join on a low draw here, and on a high one there."""
    try:
        return _read(sampler, answer, way, case, size)
    except Flaw:
        with suppress(Flaw):
            other = replace(way, kind="low" if way.kind == "high" else "high")
            if _read(sampler, answer, other, case, size):
                return True
        raise


def _read(sampler: Sampler, answer: Batched, way: BatchWay, case: Case, size: int) -> bool:
    """Whether the answer drew in its usual way here. If so, each batch must be the right one."""
    rng, rate, count = sampler.rng, case["sample_rate"], size + _OTHER_DRAWS
    close = [way.close_calls(rng, np.full(count, joins), rate) for joins in (True, False)]
    ends = far_ends(rng, count)
    tapes: Sequence[Tape] = [*ends, *close, tape_of(rng)]
    read = True
    for tape, run in zip(tapes, sampler.play([(case, tape) for tape in tapes]), strict=True):
        draws = StepDraws.of(run, tape)
        if rate < 1 and not (draws.methods or run.opaque or run.output is None):
            raise flaw("No coin is tossed here. Each row needs one at any rate below 1.")
        batch = way.batches(draws, size, rate)
        if batch is None or run.output is None or run.opaque:
            read = False
            continue
        counts = answer.counts(run.output, case)
        if not np.array_equal(counts, _by_kind(batch[0], len(counts))):
            got, wanted = int(counts.sum()), int(batch.sum())
            failure = _wrong_batch(got, wanted, tape is ends[0] or tape is ends[1])
            failure.message += (
                f" The check chose draws that let {wanted:,} of the rows join, and your batch "
                f"had {got:,}."
            )
            raise failure
    return read


def _by_kind(batch: np.ndarray, kinds: int) -> np.ndarray:
    return np.bincount(np.flatnonzero(batch) % kinds, minlength=kinds)


def _wrong_batch(got: int, wanted: int, extreme: bool) -> Flaw:
    """The check's draws called for `wanted` rows. `extreme` draws decide alike at any rate."""
    if got == wanted:
        return flaw(_NOT_INDEPENDENT)
    if extreme and 0 < got < wanted:
        return flaw(
            "A large batch is cut short. Then one row can push another out, and the sum moves by "
            "more than one gradient. Keep every row that is drawn, however many there are."
        )
    return flaw(_NOT_EMPTY) if extreme and not wanted else _wrong_rate(got > wanted)


def require_poisson(counts: np.ndarray, size: int, sample_rate: float, alpha: float) -> None:
    """`counts` has a row for each batch drawn and a column for each kind of row in the table."""
    draws, kinds = counts.shape
    sizes, each = counts.sum(axis=1), _by_kind(np.ones(size), kinds)
    watched = min(kinds, 3)
    bits = 2 ** np.arange(watched)
    subsets = (np.arange(2**watched)[:, None] & bits) > 0
    absent = (1 - sample_rate) ** each[:watched]
    chances = np.where(subsets, 1 - absent, absent).prod(axis=1)
    seen = np.bincount((counts[:, :watched] > 0) @ bits, minlength=len(subsets))
    first_size = (
        special.bdtr(sizes[0], size, sample_rate)
        + special.bdtrc(sizes[0] - 1, size, sample_rate)
        - 1
    )
    alpha /= 6  # the number of tests
    right_rate = counts_fit(sizes.sum(), draws * size, sample_rate, alpha)
    empty = counts_fit((sizes == 0).sum(), draws, (1 - sample_rate) ** size, alpha)
    varies = np.ptp(sizes) or first_size**draws > alpha / (size + 1)
    varies = varies and _spread_fits(sizes, size, sample_rate, alpha)
    even = counts_fit(counts.sum(axis=0), draws * each, sample_rate, alpha)
    if right_rate and empty and varies and even and counts_fit(seen, draws, chances, alpha):
        return
    if (sizes == size).all() and sample_rate < 0.99:
        raise flaw("Every row is in every batch, so sampling hides nobody.")
    if 0 < sizes[0] < size and (counts == counts[0]).all():
        raise flaw(
            "At a `sample_rate` of 1, each row must count once, even if others are like it, and "
            "however many there are."
            if sample_rate == 1
            else "Every call draws the same batch. Each needs fresh coin tosses from `rng`."
        )
    if not np.ptp(sizes) and 0 < sizes[0] < size:
        if sample_rate == 1:
            raise _wrong_batch(sizes[0], size, extreme=True)
        raise flaw(
            "Every batch has the same size. The accountant assumes that each row tosses its own "
            "coin, so that the size varies, with no upper limit."
        )
    if not empty and sizes.all():
        raise flaw(_NOT_EMPTY)
    if not right_rate:
        share = sizes.mean() / size
        detail = f"They joined with a chance of about {share:.4g}, not {sample_rate:g}."
        raise _wrong_rate(share > sample_rate, detail)
    raise flaw(_NOT_INDEPENDENT)


def _spread_fits(sizes: np.ndarray, size: int, sample_rate: float, alpha: float) -> bool:
    """The right share of batches lie within one and a half deviations of the expected size."""
    mean = size * sample_rate
    reach = 1.5 * np.sqrt(mean * (1 - sample_rate))
    low, high = max(int(np.ceil(mean - reach)), 0), min(int(mean + reach), size)
    outside = special.bdtrc(high, size, sample_rate)
    outside += special.bdtr(low - 1, size, sample_rate) if low else 0
    return counts_fit(((sizes < low) | (sizes > high)).sum(), len(sizes), outside, alpha)


def _wrong_rate(too_often: bool, detail: str = "") -> Flaw:
    return flaw(
        f"Rows join the batch {'more' if too_often else 'less'} often than `sample_rate` says. "
        "Each needs a coin with just that chance, whatever the table's size.",
        detail,
    )


def counts_fit(seen: ArrayLike, draws: ArrayLike, chances: ArrayLike, alpha: float) -> bool:
    """Exact binomial tests, which between them reject true chances at most `alpha` of the time."""
    seen, chances = np.asarray(seen), np.clip(chances, 0, 1)
    tails = np.minimum(special.bdtr(seen, draws, chances), special.bdtrc(seen - 1, draws, chances))
    return bool(tails.min() >= alpha / (2 * seen.size))


def flaw(message: str, detail: str = "") -> Flaw:
    return Flaw(message, detail=detail, misconception=message)
