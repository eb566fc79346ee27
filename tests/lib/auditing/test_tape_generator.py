"""Under a tape, every way of drawing keeps NumPy's distribution, shapes and errors."""

import random

import numpy as np
import pytest
from scipy import stats

from dp_lib.auditing.tapes import Tape, TapeGenerator, deck, local_player

N = 3000
DRAWS = {
    "random": lambda r, n: r.random(n),
    "float32": lambda r, n: r.random(n, dtype=np.float32),
    "uniform": lambda r, n: r.uniform(-2, high=5, size=n),
    "laplace": lambda r, n: r.laplace(1, 3, n),
    "normal": lambda r, n: r.normal(scale=3, size=n),
    "standard_normal": lambda r, n: r.standard_normal(n),
    "lognormal": lambda r, n: r.lognormal(1, 0.5, n),
    "exponential": lambda r, n: r.exponential(2, n),
    "standard_exponential": lambda r, n: r.standard_exponential(n),
    "gumbel": lambda r, n: r.gumbel(1, 2, n),
    "logistic": lambda r, n: r.logistic(1, 2, n),
    "cauchy": lambda r, n: r.standard_cauchy(n),
    "geometric": lambda r, n: r.geometric(0.3, n),
    "coin": lambda r, n: r.binomial(1, 0.3, n),
    "binomial": lambda r, n: r.binomial(40, 0.3, n),
    "poisson": lambda r, n: r.poisson(3.5, n),
    "integers": lambda r, n: r.integers(-3, 3, n, np.int8, endpoint=True),
    "choice": lambda r, n: r.choice([5, 1, 9], n),
    "weighted choice": lambda r, n: r.choice(3, n, p=[0.1, 0.6, 0.3]),
    "no replacement": lambda r, n: r.choice(10 * N, n, replace=False),
    "items, no replacement": lambda r, n: r.choice(np.arange(5.0 * N), n, replace=False),
    "permutation": lambda r, n: r.permutation(10 * N)[: np.prod(n or 1)],
    "multivariate": lambda r, n: r.multivariate_normal([0, 1], [[2, 1], [1, 2]], n).sum(axis=-1),
    "broadcast": lambda r, n: r.laplace([0, 5], [[1], [2]]),
    "scipy": lambda r, n: stats.laplace.rvs(1, 2, size=n, random_state=r),
    "spawn": lambda r, n: r.spawn(2)[1].normal(size=n),
}


@pytest.mark.parametrize("name", DRAWS)
def test_draws_are_numpy_s_and_come_from_the_tape(name):
    draw, real, taped = DRAWS[name], np.random.default_rng(1), TapeGenerator(Tape(2))
    assert stats.ks_2samp(draw(real, N).ravel(), draw(taped, N).ravel(), method="asymp")[1] > 1e-4
    for size in (None, 1, (2, 3)):
        ours, theirs = draw(taped, size), draw(real, size)
        assert (type(ours), np.shape(ours)) == (type(theirs), np.shape(theirs))
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype
    assert not taped.opaque


def test_bad_arguments_raise_numpy_s_errors():
    with pytest.raises(ValueError, match="scale < 0"):
        TapeGenerator(Tape(0)).laplace(0, -1)


@pytest.mark.parametrize("seeds", [2**31, 2**63])
@pytest.mark.parametrize("uses", [1, 2])
def test_a_child_goes_on_along_the_tape_unless_its_seed_is_used_again(seeds, uses):
    def mechanism(_, rng):
        seed = rng.integers(seeds)
        return [np.random.default_rng(seed).random() for _ in range(uses)]

    (run,) = local_player(mechanism)([(None, Tape.of(0, [0.25, 0.25]))])
    assert (run.output[0], run.opaque) == (0.25, uses > 1)


@pytest.mark.parametrize("draw", [lambda r: r.bytes(4), lambda r: r.integers(2**63)])
def test_raw_bits_repeat_and_are_flagged(draw):
    first, second = TapeGenerator(Tape(0)), TapeGenerator(Tape(0))
    assert draw(first) == draw(second) and first.opaque


def test_the_tape_predicts_draws_however_they_are_grouped():
    tape = Tape(3).setting([1, 70], [0.25, 1e-9])
    rng = TapeGenerator(tape)
    drawn = [rng.random(), *rng.random(40), *(rng.random() for _ in range(59))]
    assert drawn == tape.uniforms(100).tolist() and drawn[70] == 1e-9
    assert rng.calls == [("random", 100)]


def test_global_generators_follow_the_tape_and_are_put_back():
    def mechanism(_, rng):
        fresh = np.random.default_rng()
        return [np.random.rand(), random.random(), fresh.random(), stats.uniform.rvs()]

    before = np.random.laplace, np.random.get_state()[1].tolist(), random.getstate()
    (run,) = local_player(mechanism)([(None, Tape(5))])
    assert run.output == Tape(5).uniforms(4).tolist()
    assert before == (np.random.laplace, np.random.get_state()[1].tolist(), random.getstate())


def test_a_function_imported_under_a_tape_is_random_afterwards():
    with deck() as player:
        make = player.play(lambda rng: np.random.default_rng, Tape(0)).output
    assert type(make()) is np.random.Generator


@pytest.mark.parametrize("way", ["bits", "numpy", "python"])
def test_an_untaped_draw_follows_the_seed_wherever_in_a_batch_it_comes(way):
    def mechanism(is_odd, rng):
        if not is_odd:
            return rng.random()
        return {"bits": rng.beta, "numpy": np.random.beta, "python": random.betavariate}[way](1, 1)

    play = local_player(mechanism)
    [alone], [other] = play([(True, Tape(1))]), play([(True, Tape(2))])
    assert alone.output != other.output and alone.opaque == (way == "bits")
    for before in (1, 63, 64, 200):
        *usual, last = play([(False, Tape(0))] * before + [(True, Tape(1))])
        assert last == alone and not any(run.opaque for run in usual)


def test_a_mechanism_may_itself_play_tapes():
    inner = local_player(lambda _, rng: np.random.random())
    outer = local_player(
        lambda _, rng: [rng.random(), inner([(None, Tape.of(0, [0.5]))])[0].output]
    )
    for _ in range(2):
        assert outer([(None, Tape.of(0, [0.25]))])[0].output == [0.25, 0.5]
        assert inner([(None, Tape.of(0, [0.75]))])[0].output == 0.75
