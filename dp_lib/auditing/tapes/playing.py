"""Runs code under tapes, whether it draws from its `rng`, from `np.random` or from `random`."""

import copy
import random
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from dp_lib.auditing.tapes.generator import TapeGenerator
from dp_lib.auditing.tapes.tape import Tape


class Run(NamedTuple):
    """One call under a tape. `output` is None if the call raised.

    `calls` and `opaque` are the generator's. They say where to look, and only `output` is evidence.
    """

    output: Any
    calls: Sequence[tuple[str, int]] = ()
    opaque: bool = False

    @property
    def draws(self) -> int:
        return sum(count for _, count in self.calls)


# Runs a mechanism on each (input, tape), in one batch.
Player: TypeAlias = Callable[[Sequence[tuple[Any, Tape]]], list[Run]]

_SAME_NAME = (
    "random uniform laplace normal gumbel logistic lognormal exponential standard_normal "
    "standard_exponential standard_cauchy geometric binomial poisson permutation shuffle choice"
)
_NUMPY: dict[str, Callable[..., Any]] = {
    **{name: getattr(TapeGenerator, name) for name in _SAME_NAME.split()},
    "random_sample": TapeGenerator.random,
    "randint": TapeGenerator.integers,
    "rand": lambda rng, *shape: rng.random(shape or None),
    "randn": lambda rng, *shape: rng.standard_normal(shape or None),
}
_PYTHON: dict[str, Callable[..., Any]] = {
    "random": lambda rng: rng.random(),
    "uniform": lambda rng, a, b: a + (b - a) * rng.random(),
    "gauss": lambda rng, mu=0.0, sigma=1.0: mu + sigma * rng.standard_normal(),
    "normalvariate": lambda rng, mu=0.0, sigma=1.0: mu + sigma * rng.standard_normal(),
    "expovariate": lambda rng, lambd=1.0: rng.standard_exponential() / lambd,
    "choices": random.Random.choices,  # It asks its generator for nothing but `random()`.
}
_SCIPY = ("laplace", "norm", "expon", "uniform", "geom", "bernoulli")
# The global generators belong to the whole process, so one thread borrows them at a time.
_BORROWED = threading.RLock()
_IDLE_DECKS: list["Deck"] = []  # To make one takes longer than to play a small batch.


def _idle_draws(count: int) -> list[tuple[Any, ...]]:
    """What the three generators give in turn if nothing else draws from them, in reverse."""
    bits, seed = TapeGenerator(_IDLE_TAPE).bit_generator, _IDLE_TAPE.seed
    numpy, python = np.random.RandomState(seed), random.Random(seed)
    return [(bits.random_raw(), numpy.random(), python.random()) for _ in range(count)][::-1]


_IDLE_TAPE = Tape(1_234_567_891)
_UNTOUCHED = _idle_draws(64)


class Deck:
    """Plays one call at a time. Get one from `deck()`."""

    def __init__(self) -> None:
        self._rng, self._is_playing = TapeGenerator(Tape(0)), False
        self._thread = 0
        self._reseeded = self._seeds_each = False
        self._untouched: list[tuple[Any, ...]] = []
        self._draw_bits = self._rng.bit_generator.random_raw
        self._draw_numpy, self._draw_python = np.random.random, random.random
        self._seed_numpy, self._seed_python = np.random.seed, random.seed
        self._modules = list(self._replacements())
        self._system_methods = {name: self._system_method(name) for name in _PYTHON}

    def play(self, call: Callable[[np.random.Generator], Any], tape: Tape) -> Run:
        """Whatever draws in some other way, here or from the global generators, at least repeats.

        To seed all three takes longer than most calls do. So that waits until a call has moved one
        of them, and that call is then made again.
        """
        rng = self._rng
        if self._seeds_each:
            self._seed(tape)
        else:
            if not self._untouched:
                self._seed(_IDLE_TAPE)
                self._untouched = list(_UNTOUCHED)
            rng.rewind(tape)
        self._is_playing, self._reseeded = True, False
        try:
            output = call(rng)
        finally:
            self._is_playing = False
        if self._seeds_each:
            return Run(output, rng.calls, rng.opaque or self._reseeded)
        if (self._draw_bits(), self._draw_numpy(), self._draw_python()) == self._untouched.pop():
            return Run(output, rng.calls, rng.reuses_a_seed or self._reseeded)
        self._seeds_each = True
        return self.play(call, tape)

    def _seed(self, tape: Tape) -> None:
        self._rng.load(tape)
        self._seed_numpy(tape.seed % 2**32)
        self._seed_python(tape.seed)

    @contextmanager
    def _installed(self) -> Iterator[None]:
        self._thread, stats = threading.get_ident(), sys.modules.get("scipy.stats")
        self._seeds_each, self._untouched = False, []
        distributions = [getattr(stats, name) for name in _SCIPY] if stats else []
        states = {each: each.random_state for each in distributions}
        modules = [(names, {name: names[name] for name in new}) for names, new in self._modules]
        methods = {name: getattr(random.SystemRandom, name) for name in _PYTHON}
        try:
            _put(dict.fromkeys(states, self._rng), self._modules, self._system_methods)
            yield
        finally:
            _put(states, modules, methods)

    def _playing(self) -> bool:
        return self._is_playing and threading.get_ident() == self._thread

    def _diverted(self, original: Any, taped: Callable[..., Any]) -> Any:
        def draw(*args: Any, **kwargs: Any) -> Any:
            if self._playing() and not self._reseeded:
                return taped(self._rng, *args, **kwargs)
            return original(*args, **kwargs)

        return draw

    def _watched(self, original: Any) -> Any:
        """Code that seeds a global generator must get that seed's draws, and not fresh ones."""

        def seed(*args: Any, **kwargs: Any) -> Any:
            self._reseeded |= self._playing()
            return original(*args, **kwargs)

        return seed

    def _replacements(self) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        """The names in each module, and what is to stand in for some of them."""
        make = np.random.default_rng

        def child(rng: TapeGenerator, seed: Any = None) -> np.random.Generator:
            return rng if seed is None or rng.stands_for(seed) else make(seed)

        for names, draws, seeders in [
            (vars(np.random), _NUMPY | {"default_rng": child}, ["seed", "set_state"]),
            (vars(random), _PYTHON, ["seed", "setstate"]),
        ]:
            diverted = {name: self._diverted(names[name], taped) for name, taped in draws.items()}
            yield names, diverted | {name: self._watched(names[name]) for name in seeders}

    def _system_method(self, name: str) -> Any:
        original = getattr(random.SystemRandom, name)

        def draw(source: random.SystemRandom, *args: Any, **kwargs: Any) -> Any:
            if self._playing():
                return _PYTHON[name](self._rng, *args, **kwargs)
            return original(source, *args, **kwargs)

        return draw


def _put(states: dict[Any, Any], modules: list[tuple[Any, Any]], methods: dict[str, Any]) -> None:
    for distribution, state in states.items():
        distribution.random_state = state
    for names, values in modules:
        names.update(values)
    for name, method in methods.items():
        setattr(random.SystemRandom, name, method)


@contextmanager
def globals_restored() -> Iterator[None]:
    """Afterwards, `np.random` and `random` go on as if nothing had drawn from them."""
    numpy_state: Any = np.random.get_state(legacy=False)
    python_state = random.getstate()
    if numpy_state["bit_generator"] == "MT19937":  # NumPy reads a list far faster than an array.
        numpy_state["state"]["key"] = numpy_state["state"]["key"].tolist()
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)


@contextmanager
def deck() -> Iterator[Deck]:
    """Divert the global generators to a Deck. It reseeds them, so use `globals_restored` too."""
    with _BORROWED:
        player = _IDLE_DECKS.pop() if _IDLE_DECKS else Deck()
        try:
            with player._installed():
                yield player
        finally:
            _IDLE_DECKS.append(player)


def local_player(mechanism: Callable[[Any, np.random.Generator], Any]) -> Player:
    """A Player for a `mechanism(data, rng)` in this process."""

    def play_all(jobs: Sequence[tuple[Any, Tape]]) -> list[Run]:
        def play(data: Any, tape: Tape) -> Run:
            try:
                # A copy, in case the mechanism fills the same array on every call.
                return player.play(lambda rng: copy.copy(mechanism(data, rng)), tape)
            except Exception:  # An extreme draw may overflow. Such a run explains nothing.
                return Run(None)

        with _BORROWED, globals_restored(), deck() as player, np.errstate(all="ignore"):
            return [play(data, tape) for data, tape in jobs]

    return play_all
