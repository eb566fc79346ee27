"""A NumPy generator each of whose draws is a quantile of the next uniform on a tape."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special

from dp_lib.auditing.tapes import families
from dp_lib.auditing.tapes.tape import Tape

# Each call is first made on this generator, for NumPy's own errors and the result's shape and type.
_NUMPY = np.random.default_rng(0)
# So wide an integer is a supply of bits or a seed, and one uniform cannot give it evenly.
_WIDEST = 2**32
# A generator that is seeded from so many values is taken to be as good as the one that drew them.
_ENOUGH_SEEDS = 10**9 - 1
_MOST_SEEDS = 64  # in one call


def _binomial(u: Any, n: Any, p: Any) -> Any:
    return _least_count(u, lambda k: special.bdtr(k, np.asarray(n, np.int64), p), n)


def _poisson(u: Any, lam: Any) -> Any:
    return _least_count(u, lambda k: special.pdtr(k, lam), np.ceil(lam + 10 * np.sqrt(lam) + 40))


def _geometric(u: Any, p: Any) -> Any:
    with np.errstate(divide="ignore"):
        return np.clip(np.ceil(np.log1p(-u) / np.log1p(-p)), 1, 2.0**62)


def _least_count(u: Any, cdf: Callable[[Any], Any], most: Any) -> Any:
    """The least k whose cdf reaches u, by bisection."""
    low, high = np.zeros(np.shape(u)), np.broadcast_to(most, np.shape(u))
    for _ in range(int(np.max(most, initial=0)).bit_length()):
        middle = (low + high) // 2
        enough = cdf(middle) >= u
        low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
    return high


def _taped(name: str, quantile: Callable[..., Any], **defaults: Any) -> Any:
    """The method `name`, as `quantile(u, *parameters)`. `defaults` lists those in NumPy's order."""
    like, named, count = getattr(_NUMPY, name), list(defaults.items()), len(defaults)

    def method(self: "TapeGenerator", *args: Any, **kwargs: Any) -> Any:
        result = like(*args, **kwargs)
        given: Sequence[Any] = args[:count]
        if len(args) < count:
            given = [*args, *[kwargs.get(*each) for each in named[len(args) :]]]
        if type(result) is float:  # One number, for which Python's arithmetic is quicker.
            return float(quantile(self._take(name, result), *map(float, given)))
        parameters = [x if type(x) is float else np.asarray(x, float)[()] for x in given]
        return _filled(result, quantile(self._take(name, result), *parameters))

    return method


def _seeded_bits(seed: int) -> Any:
    """A state for PCG64, in a tenth of the time that NumPy's own seeding takes."""
    digest = hashlib.blake2s(b"%d" % seed).digest()
    state = {"state": int.from_bytes(digest[:16]), "inc": int.from_bytes(digest[16:]) | 1}
    return {"bit_generator": "PCG64", "state": state, "has_uint32": 0, "uinteger": 0}


def _filled(result: Any, values: Any) -> Any:
    if not isinstance(result, np.ndarray):
        return type(result)(values)
    result[...] = values
    return result


class TapeGenerator(np.random.Generator):
    """Draws with NumPy's distributions, one uniform of the tape for each number drawn.

    Other methods, such as `bytes` and `dirichlet`, use bits seeded by the tape, and set `opaque`.
    `calls` lists each method that took uniforms, with how many it took.

    >>> TapeGenerator(Tape.of(0, [0.5, 0.25])).laplace(10, 1, size=2).round(3).tolist()
    [10.0, 9.307]
    """

    def __init__(self, tape: Tape) -> None:
        super().__init__(np.random.PCG64(0))
        self.load(tape)

    def load(self, tape: Tape) -> None:
        """Start again on `tape`, which is much quicker than making another generator."""
        self._start = self.bit_generator.state = _seeded_bits(tape.seed)
        self.rewind(tape)

    def rewind(self, tape: Tape) -> None:
        """Quicker still, for a caller that will see for itself that the bits go unused."""
        self._tape = tape
        self._uniforms = tape.opening[:0] if len(tape.places) else tape.opening
        self._taken = 0
        self.calls: list[tuple[str, int]] = []
        self._seeds: dict[int, int] = {}  # integers that could be seeds, and the uses left of each
        self._bits: list[int] = []  # those of them that did not come from the tape

    @property
    def reuses_a_seed(self) -> bool:
        return bool(self._seeds) and min(self._seeds.values()) < 0

    @property
    def opaque(self) -> bool:
        unexplained = any(self._seeds[number] for number in self._bits)
        return self.reuses_a_seed or unexplained or bool(self.bit_generator.state != self._start)

    def stands_for(self, seed: Any) -> bool:
        """Whether this is the first use of a seed drawn here, so its child may share the tape."""
        numbers = np.ravel(seed).tolist()
        if not numbers or not all(type(n) is int and n in self._seeds for n in numbers):
            return False
        for number in numbers:
            self._seeds[number] -= 1
        return all(self._seeds[number] >= 0 for number in numbers)

    def _take(self, name: str, like: Any) -> Any:
        """The next uniforms, in the shape of `like`."""
        shaped = isinstance(like, np.ndarray)
        start, count = self._taken, like.size if shaped else 1
        self._taken += count
        if self._taken > len(self._uniforms):
            self._uniforms = self._tape.uniforms(2 * start + count + 16)
        earlier = self.calls.pop()[1] if self.calls and self.calls[-1][0] == name else 0
        self.calls.append((name, earlier + count))
        if shaped:
            return self._uniforms[start : self._taken].reshape(like.shape)
        return self._uniforms[start]

    uniform = _taped("uniform", lambda u, low, high: low + (high - low) * u, low=0, high=1)
    laplace = _taped("laplace", lambda u, m, s: m + s * families.laplace(u), loc=0, scale=1)
    normal = _taped("normal", lambda u, m, s: m + s * special.ndtri(u), loc=0, scale=1)
    gumbel = _taped("gumbel", lambda u, m, s: m + s * families.gumbel(u), loc=0, scale=1)
    logistic = _taped("logistic", lambda u, m, s: m + s * special.logit(u), loc=0, scale=1)
    lognormal = _taped(
        "lognormal", lambda u, m, s: np.exp(m + s * special.ndtri(u)), mean=0, sigma=1
    )
    exponential = _taped("exponential", lambda u, s: s * families.exponential(u), scale=1)
    standard_normal = _taped("standard_normal", special.ndtri)
    standard_exponential = _taped("standard_exponential", families.exponential)
    standard_cauchy = _taped("standard_cauchy", families.cauchy)
    geometric = _taped("geometric", _geometric, p=None)
    binomial = _taped("binomial", _binomial, n=None, p=None)
    poisson = _taped("poisson", _poisson, lam=1)

    def random(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        result = _NUMPY.random(size, dtype, out)
        u = self._take("random", result)
        # Rounding to the nearest float32 could give 1.
        return _filled(result, np.floor(u * 2**24) / 2**24 if np.dtype(dtype).itemsize < 8 else u)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> Any:
        result = _NUMPY.integers(low, high, size, dtype, endpoint)
        ends = (0, low) if high is None else (low, high)
        first, last = (np.trunc(np.asarray(end, float)) for end in ends)
        may_seed = np.size(result) <= _MOST_SEEDS and (last - first >= _ENOUGH_SEEDS).all()
        if (np.abs(first) + np.abs(last) < _WIDEST).all():
            offsets = np.floor(self._take("integers", result) * (last - first + endpoint))
            result = _filled(result, first + offsets)
        else:
            untouched = self.bit_generator.state == self._start
            result = super().integers(low, high, size, dtype, endpoint)
            if may_seed and untouched:
                self._start = self.bit_generator.state
                self._bits += np.ravel(result).tolist()
        if may_seed:
            for number in np.ravel(result).tolist():
                self._seeds[number] = self._seeds.get(number, 0) + 1
        return result

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """NumPy's `permutation` calls this."""
        if isinstance(x, np.ndarray) and x.ndim:
            x[...] = x.take(self._order(x.shape[axis]), axis)
        elif isinstance(x, list) and axis == 0:
            x[:] = [x[place] for place in self._order(len(x))]
        else:
            super().shuffle(x, axis)

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """NumPy's other ways of choosing call `random` or `integers`."""
        if replace or p is not None:
            return super().choice(a, size, replace, p, axis, shuffle)
        result = _NUMPY.choice(a, size, replace, p, axis, shuffle)
        items = np.asarray(a)
        count = items.shape[axis] if items.ndim else int(a)
        if count > 10**6:  # too many to give each a uniform
            return super().choice(a, size, replace, p, axis, shuffle)
        chosen = np.resize(self._order(count), () if size is None else size)
        return items.take(chosen, axis) if items.ndim else _filled(result, chosen)

    def spawn(self, n_children: int) -> list[np.random.Generator]:
        """Children go on along the same tape, which keeps their draws independent."""
        return [self] * n_children

    def _order(self, count: int) -> Any:
        return np.argsort(self._take("shuffle", np.empty(count)))
